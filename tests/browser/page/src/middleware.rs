//! The reqwest middleware, over `fetch`.

use crate::Server;
use reqwest::multipart::Form;
use reqwest_middleware::{ClientBuilder, ClientWithMiddleware};
use semantic_retry::{Hedge, reqwest::RetryMiddleware};
use std::time::Duration;
use web_time::Instant;

fn client_with(middleware: RetryMiddleware) -> ClientWithMiddleware {
    ClientBuilder::new(reqwest::Client::new()).with(middleware).build()
}

fn client() -> ClientWithMiddleware {
    client_with(RetryMiddleware::new())
}

pub async fn an_idempotent_request_is_sent_again_whole(server: &Server) {
    let response = client().put(server.play("put", "503,broken,200")).body("tea").send().await;
    assert_eq!(response.unwrap().text().await.unwrap(), "3");
    assert_eq!(server.seen("put").await, ["PUT tea"; 3]);
}

pub async fn no_failure_proves_that_a_post_had_no_effect(server: &Server) {
    for script in ["429", "503", "broken"] {
        let _ = client().post(server.play(script, script)).send().await;
        assert_eq!(server.seen(script).await, ["POST"], "{script}");
    }

    // The page sees only a 429 from the URL that it asked for, yet the POST has run.
    let url = server.play("redirected", "redirect,429");
    let response = client().post(&url).send().await.unwrap();
    assert_eq!((response.status().as_u16(), response.url().as_str()), (429, &*url));
    assert_eq!(server.seen("redirected").await, ["POST", "GET"]);

    // The page sees only a network error, yet the POST has run.
    client().post(format!("{}/play/cors/200", server.other_origin)).send().await.unwrap_err();
    assert_eq!(server.seen("cors").await, ["POST"]);
}

pub async fn a_post_with_a_key_is_retried(server: &Server) {
    let request = client().post(server.play("key", "broken,200")).header("idempotency-key", "7");
    assert_eq!(request.body("tea").send().await.unwrap().status(), 200);
    assert_eq!(server.seen("key").await, ["POST tea"; 2]);
}

pub async fn a_form_is_sent_once(server: &Server) {
    let request = client().put(server.play("form", "503,200"));
    let response = request.multipart(Form::new().text("drink", "tea")).send().await.unwrap();
    assert_eq!(response.status(), 503);
    assert!(server.seen("form").await.contains(&"tea".to_owned()));
}

pub async fn a_timeout_is_retried(server: &Server) {
    let request = reqwest::Client::new().put(server.play("timeout", "slow,200"));
    let request = request.timeout(Duration::from_secs(2)).build().unwrap();
    assert_eq!(client().execute(request).await.unwrap().text().await.unwrap(), "2");
}

pub async fn hints_are_honoured(server: &Server) {
    for hint in ["wait-seconds", "wait-until"] {
        let start = Instant::now();
        let response = client().get(server.play(hint, &format!("{hint},200"))).send().await;
        assert_eq!(response.unwrap().status(), 200);
        assert!(start.elapsed() >= Duration::from_millis(990), "{hint}");
    }
}

pub async fn a_budget_runs_out(server: &Server) {
    let client = client_with(RetryMiddleware::new().budget_per_destination(0.0, 2));
    for last_attempt in ["3", "4"] {
        let response = client.get(server.play("budget", "503")).send().await.unwrap();
        assert_eq!(response.text().await.unwrap(), last_attempt);
    }
}

pub async fn a_slow_read_is_hedged(server: &Server) {
    let hedge = Hedge::after(Duration::from_millis(200));
    let request = client_with(RetryMiddleware::new().hedged(hedge));
    // The browser's cache would hold the hedge back until the first request had its answer.
    let read = reqwest::Client::new().get(server.play("hedge", "slow,200")).fetch_cache_no_store();
    let response = request.execute(read.build().unwrap()).await.unwrap();
    assert_eq!(response.text().await.unwrap(), "2");
}
