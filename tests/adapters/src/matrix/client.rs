//! Each client behind its adapter, with one way to call them all.

use super::server::CALL;
use crate::tls::LOOPBACK;
use bytes::Bytes;
use http::{Method, Request};
use http_body_util::Full;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_timeout::TimeoutConnector;
use hyper_util::{
    client::legacy::{self, connect::HttpConnector},
    rt::{TokioExecutor, TokioTimer},
};
use reqwest_middleware::{ClientBuilder, ClientWithMiddleware};
use semantic_retry::{
    Event, Idempotent,
    reqwest::RetryMiddleware,
    tonic::RetryChannel,
    tower::{Retry, RetryLayer},
};
use std::{net::SocketAddr, time::Duration};
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint};
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};
use tower::{BoxError, Layer, ServiceExt, timeout::Timeout};

/// The library that sends the calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs)]
pub enum Library {
    Reqwest,
    Tower,
    Tonic,
}

/// A way to reach a server.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs)]
pub struct Route {
    pub library: Library,
    pub is_http2: bool,
    pub is_tls: bool,
}

impl Route {
    /// Every combination that exists.
    pub fn all() -> impl Iterator<Item = Self> {
        use Library::*;
        [(Reqwest, false), (Reqwest, true), (Tower, false), (Tower, true), (Tonic, true)]
            .into_iter()
            .flat_map(|(library, is_http2)| {
                [false, true].map(|is_tls| Self { library, is_http2, is_tls })
            })
    }
}

/// How long a client waits before it takes a connection for dead.
#[derive(Clone, Copy, Debug)]
pub struct Patience {
    /// For a connection, with its TLS handshake.
    pub connect: Duration,
    /// For an HTTP/1 response, or an HTTP/2 ping. A timeout of the request would leave a dead
    /// HTTP/2 connection in use.
    pub answer: Duration,
}

const NEVER: Duration = Duration::from_secs(3600);

impl Patience {
    /// Longer than any run.
    pub const ENDLESS: Self = Self { connect: NEVER, answer: NEVER };

    fn request(self, route: Route) -> Duration {
        if route.is_http2 { NEVER } else { self.answer }
    }
}

type Hyper = legacy::Client<TimeoutConnector<HttpsConnector<HttpConnector>>, Full<Bytes>>;

#[derive(Clone, Debug)]
enum Adapter {
    Reqwest(ClientWithMiddleware),
    Tower(Box<Retry<Timeout<Hyper>>>),
    Tonic(RetryChannel),
}

/// A client of one server. It has no budget, so only the policy limits its retries.
#[derive(Clone, Debug)]
pub struct Client {
    adapter: Adapter,
    url: String,
}

impl Client {
    /// It connects at the first call.
    pub fn new(
        route: Route,
        server: SocketAddr,
        patience: Patience,
        observer: impl Fn(&Event) + Send + Sync + 'static,
    ) -> Self {
        let url = format!("{}://{server}/", if route.is_tls { "https" } else { "http" });
        let adapter = match route.library {
            Library::Reqwest => {
                let retry = RetryMiddleware::new().without_budget().on_event(observer);
                Adapter::Reqwest(ClientBuilder::new(reqwest(route, patience)).with(retry).build())
            }
            Library::Tower => {
                let retry = RetryLayer::new().without_budget().on_event(observer);
                Adapter::Tower(retry.layer(hyper(route, patience)).into())
            }
            Library::Tonic => {
                let endpoint = endpoint(&url, route, patience);
                let channel = endpoint.connect_with_connector_lazy(tcp());
                let channel = RetryChannel::new(channel, endpoint.uri());
                Adapter::Tonic(channel.without_budget().on_event(observer))
            }
        };
        Self { adapter, url }
    }

    /// Makes one call, which the server counts if it has a number.
    pub async fn call(&self, number: Option<usize>, is_idempotent: bool) -> Result<(), BoxError> {
        let method = if is_idempotent { Method::PUT } else { Method::POST };
        let headers = number.map(|number| (CALL.parse().unwrap(), number.into()));
        let headers = http::HeaderMap::from_iter(headers);
        match self.adapter.clone() {
            Adapter::Reqwest(client) => {
                client.request(method, &self.url).headers(headers).body("tea").send().await?;
            }
            Adapter::Tower(client) => {
                let request = Request::builder().method(method).uri(&self.url);
                let mut request = request.body(Full::from("tea"))?;
                *request.headers_mut() = headers;
                client.oneshot(request).await?;
            }
            Adapter::Tonic(channel) => {
                let mut request = tonic::Request::new(HealthCheckRequest { service: "tea".into() });
                *request.metadata_mut() = tonic::metadata::MetadataMap::from_headers(headers);
                if is_idempotent {
                    request.extensions_mut().insert(Idempotent);
                }
                let status = HealthClient::new(channel).check(request).await.unwrap_err();
                if status.code() != tonic::Code::NotFound {
                    return Err(status.into());
                }
            }
        }
        Ok(())
    }
}

fn reqwest(route: Route, patience: Patience) -> reqwest::Client {
    let mut tls = LOOPBACK.client();
    tls.alpn_protocols = vec![if route.is_http2 { "h2" } else { "http/1.1" }.into()];
    let builder = reqwest::Client::builder()
        .no_proxy()
        .retry(reqwest::retry::never())
        .tls_backend_preconfigured(tls)
        .connect_timeout(patience.connect)
        .timeout(patience.request(route))
        .http2_keep_alive_interval(patience.answer / 4)
        .http2_keep_alive_timeout(patience.answer);
    let builder = if route.is_http2 { builder.http2_prior_knowledge() } else { builder };
    builder.build().unwrap()
}

fn hyper(route: Route, patience: Patience) -> Timeout<Hyper> {
    let tls = HttpsConnectorBuilder::new().with_tls_config(LOOPBACK.client()).https_or_http();
    let connector = match route.is_http2 {
        true => tls.enable_http2().wrap_connector(tcp()),
        false => tls.enable_http1().wrap_connector(tcp()),
    };
    let mut connector = TimeoutConnector::new(connector);
    connector.set_connect_timeout(Some(patience.connect));
    let client = legacy::Client::builder(TokioExecutor::new())
        .timer(TokioTimer::new())
        .http2_only(route.is_http2)
        .http2_keep_alive_interval(patience.answer / 4)
        .http2_keep_alive_timeout(patience.answer)
        .build(connector);
    Timeout::new(client, patience.request(route))
}

fn endpoint(url: &str, route: Route, patience: Patience) -> Endpoint {
    let endpoint = Endpoint::from_shared(url.to_owned())
        .unwrap()
        .connect_timeout(patience.connect)
        .http2_keep_alive_interval(patience.answer / 4)
        .keep_alive_timeout(patience.answer);
    if !route.is_tls {
        return endpoint;
    }
    let tls = ClientTlsConfig::new().ca_certificate(Certificate::from_pem(&LOOPBACK.pem));
    endpoint.tls_config(tls).unwrap()
}

fn tcp() -> HttpConnector {
    let mut connector = HttpConnector::new();
    connector.enforce_http(false);
    connector.set_nodelay(true);
    connector
}
