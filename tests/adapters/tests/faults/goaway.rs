//! Why a `GOAWAY` with an error code is no proof that a request had no effect.

use bytes::Bytes;
use http::Request;
use http_body_util::Empty;
use hyper_util::{client::legacy::Client, rt::TokioExecutor};
use semantic_retry_adapter_tests::{Log, listen};
use std::{
    error::Error,
    iter,
    time::{Duration, Instant},
};
use tokio::net::TcpStream;

/// Logs the path of each request that runs, and ends the connection with an error at the fifth.
async fn serve(socket: TcpStream, ran: Log<String>) -> Result<(), h2::Error> {
    let (mut connection, mut count) = (h2::server::handshake(socket).await?, 0);
    while let Some((request, mut response)) = connection.accept().await.transpose()? {
        ran.push(request.uri().path().to_owned());
        count += 1;
        if count == 5 {
            connection.abrupt_shutdown(h2::Reason::ENHANCE_YOUR_CALM);
        } else {
            response.send_response(http::Response::new(()), true)?;
        }
    }
    Ok(())
}

fn is_goaway(error: &(dyn Error + 'static)) -> bool {
    iter::successors(Some(error), |error| (*error).source())
        .filter_map(|error| error.downcast_ref::<h2::Error>())
        .any(|error| error.is_go_away() && error.is_remote())
}

/// When this no longer finds such a request, see whether hyper's error has become a proof.
// More threads than cores, so that one is often paused in the middle of sending.
#[tokio::test(flavor = "multi_thread", worker_threads = 16)]
#[ignore = "it waits for a race, and keeps the cores busy for 20 seconds"]
async fn hyper_reports_an_error_goaway_for_some_requests_that_ran() {
    let ((listener, address), ran) = (listen().await, Log::default());
    let log = ran.clone();
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            socket.set_nodelay(true).unwrap();
            tokio::spawn(serve(socket, log.clone()));
        }
    });
    let client = Client::builder(TokioExecutor::new()).http2_only(true).build_http();
    let (end, disowned) = (Instant::now() + Duration::from_secs(20), Log::default());
    let senders = (0..8).map(|task| {
        let (client, disowned) = (client.clone(), disowned.clone());
        tokio::spawn(async move {
            for call in (0..).take_while(|_| Instant::now() < end) {
                let path = format!("/{task}/{call}");
                let request = Request::post(format!("http://{address}{path}"));
                let outcome = client.request(request.body(Empty::<Bytes>::new()).unwrap()).await;
                if outcome.is_err_and(|error| is_goaway(&error)) {
                    disowned.push(path);
                }
            }
        })
    });
    futures_util::future::try_join_all(senders).await.unwrap();

    let ran: std::collections::HashSet<_> = ran.all().into_iter().collect();
    let wrongly = disowned.all().into_iter().filter(|path| ran.contains(path)).count();
    println!("{wrongly} of the {} requests that failed with a GOAWAY had run", disowned.count());
    assert!(wrongly > 0);
}
