//! A generated gRPC client that outlasts an unavailable server, and honours its pushback.
//!
//! `cargo run -p semantic-retry-examples --example grpc`

use semantic_retry::tonic::RetryChannel;
use semantic_retry_adapter_tests::grpc::{Answer, Server};
use std::time::Duration;
use tonic::{Code, Request, Status};
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Status> {
    let script = [Answer::Fail(Code::Unavailable), Answer::PushBack("700"), Answer::Serving];
    let endpoint = Server::start(script).await.endpoint;

    let channel = RetryChannel::new(endpoint.connect_lazy(), endpoint.uri())
        .read_only("grpc.health.v1.Health/Check")
        .on_event(|event| println!("{event}"));

    let mut request = Request::new(HealthCheckRequest::default());
    request.set_timeout(Duration::from_secs(5));
    let response = HealthClient::new(channel).check(request).await?;
    println!("{:?}", response.into_inner().status());
    Ok(())
}
