//! The tests that run inside the browser, on its real clock. The first failure ends the run.

mod middleware;
mod runtime;

use std::panic;
use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen]
extern "C" {
    /// Sends a line to the host.
    fn report(line: &str);
}

/// One of the host's flaky servers.
pub struct Server {
    origin: String,
    /// The same server, at an origin whose responses CORS keeps from the page.
    other_origin: String,
}

impl Server {
    /// A URL that answers with each step of `script` in turn.
    fn play(&self, name: &str, script: &str) -> String {
        format!("{}/play/{name}/{script}", self.origin)
    }

    /// The method and the body of each request to the script called `name`.
    async fn seen(&self, name: &str) -> Vec<String> {
        let response = reqwest::get(format!("{}/seen/{name}", self.origin)).await.unwrap();
        response.text().await.unwrap().lines().map(|line| line.trim().to_owned()).collect()
    }
}

macro_rules! run_each {
    ($($module:ident::$test:ident($($argument:expr)?);)*) => {$(
        $module::$test($($argument)?).await;
        report(concat!("ok ", stringify!($module), "::", stringify!($test)));
    )*};
}

#[wasm_bindgen]
pub async fn run(origin: String, other_origin: String) {
    panic::set_hook(Box::new(|panic| report(&format!("FAILED: {panic}"))));
    let server = &Server { origin, other_origin };
    run_each! {
        runtime::a_schedule_waits_and_lets_the_page_run();
        runtime::a_blocking_schedule_waits();
        runtime::jitter_differs_between_calls();
        runtime::a_timeout_cancels_an_attempt_and_a_long_one_does_not();
        runtime::a_derived_error_is_found_inside_anyhow();
        runtime::singleflight_shares_one_call();
        runtime::loading_a_store_gives_no_halt_and_no_panic();
        runtime::rerun_repeats_a_download(server);
        middleware::an_idempotent_request_is_sent_again_whole(server);
        middleware::no_failure_proves_that_a_post_had_no_effect(server);
        middleware::a_post_with_a_key_is_retried(server);
        middleware::a_form_is_sent_once(server);
        middleware::a_timeout_is_retried(server);
        middleware::hints_are_honoured(server);
        middleware::a_budget_runs_out(server);
        middleware::a_slow_read_is_hedged(server);
    }
}
