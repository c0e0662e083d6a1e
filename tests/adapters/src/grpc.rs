//! A tonic server of the standard health service, whose code comes generated and needs no `protoc`.

use crate::{Log, OnDrop, listen, scripted};
use futures_util::stream::{self, BoxStream};
use std::{future::pending, sync::Arc, time::Duration};
use tonic::{
    Code, Request, Response, Status,
    metadata::MetadataMap,
    transport::{self, Endpoint, server::TcpIncoming},
};
use tonic_health::pb::{
    HealthCheckRequest, HealthCheckResponse,
    health_check_response::ServingStatus,
    health_server::{Health, HealthServer},
};
use tonic_types::{ErrorDetails, StatusExt};

/// One answer of a script.
#[derive(Clone, Copy, Debug)]
pub enum Answer {
    /// `SERVING`.
    Serving,
    /// This status.
    Fail(Code),
    /// `UNAVAILABLE`, with this `grpc-retry-pushback-ms`.
    PushBack(&'static str),
    /// `UNAVAILABLE`, with this delay in a `google.rpc.RetryInfo`, and perhaps a pushback too.
    RetryInfo(Duration, Option<&'static str>),
    /// None, ever.
    Silence,
}

/// Answers its calls in order from a script, whose last answer repeats. `Watch` sends its response
/// headers first, and the answer in its stream.
#[derive(Clone, Debug)]
pub struct Server {
    /// Where it listens.
    pub endpoint: Endpoint,
    /// Each call's metadata, and the service that it asked about.
    pub seen: Log<(MetadataMap, String)>,
    /// The places of the unanswered calls that the client has dropped.
    pub dropped: Log<usize>,
    script: Arc<[Answer]>,
}

impl Server {
    /// Serves until the runtime ends.
    pub async fn start(script: impl Into<Arc<[Answer]>>) -> Self {
        Self::start_with(transport::Server::builder(), script).await
    }

    /// The same, with the settings of `builder`.
    pub async fn start_with(builder: transport::Server, script: impl Into<Arc<[Answer]>>) -> Self {
        let (listener, address) = listen().await;
        let endpoint = Endpoint::from_shared(format!("http://{address}")).unwrap();
        let (seen, dropped) = Default::default();
        let server = Self { endpoint, seen, dropped, script: script.into() };
        let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
        let service = HealthServer::new(server.clone());
        tokio::spawn(builder.serve_with_incoming(service, incoming));
        server
    }

    async fn answer(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<HealthCheckResponse, Status> {
        let place = self.seen.push((request.metadata().clone(), request.into_inner().service));
        match *scripted(&self.script, place) {
            Answer::Serving => Ok(HealthCheckResponse { status: ServingStatus::Serving.into() }),
            Answer::Fail(code) => Err(Status::new(code, format!("answer {place}"))),
            Answer::PushBack(millis) => {
                let mut status = Status::unavailable(format!("answer {place}"));
                status.metadata_mut().insert("grpc-retry-pushback-ms", millis.parse().unwrap());
                Err(status)
            }
            Answer::RetryInfo(delay, pushback) => {
                let details = ErrorDetails::with_retry_info(Some(delay));
                let mut status = Status::with_error_details(Code::Unavailable, "", details);
                if let Some(millis) = pushback {
                    status.metadata_mut().insert("grpc-retry-pushback-ms", millis.parse().unwrap());
                }
                Err(status)
            }
            Answer::Silence => {
                let _note = OnDrop(self.dropped.clone(), place);
                pending().await
            }
        }
    }
}

#[tonic::async_trait]
impl Health for Server {
    type WatchStream = BoxStream<'static, Result<HealthCheckResponse, Status>>;

    async fn check(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<Response<HealthCheckResponse>, Status> {
        self.answer(request).await.map(Response::new)
    }

    async fn watch(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<Response<Self::WatchStream>, Status> {
        Ok(Response::new(Box::pin(stream::iter([self.answer(request).await]))))
    }
}
