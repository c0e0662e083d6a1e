//! An HTTP/1 and HTTP/2 server.

use crate::{Log, OnDrop, listen, scripted};
use bytes::Bytes;
use http::{HeaderMap, Method, Request, Response, Uri};
use http_body_util::{BodyExt, Full};
use hyper::{body::Incoming, service::service_fn};
use hyper_util::{
    rt::{TokioExecutor, TokioIo},
    server::conn::auto,
};
use std::{future::pending, net::SocketAddr, sync::Arc, time::Duration};

/// One answer of a script.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    /// `None` never answers.
    status: Option<u16>,
    headers: Vec<(&'static str, String)>,
    body: Option<String>,
    delay: Duration,
}

/// Answers with `status`, and a body that gives the request's place: `reply 0`.
pub fn reply(status: u16) -> Reply {
    Reply { status: Some(status), ..Reply::default() }
}

/// Never answers.
pub fn silence() -> Reply {
    Reply::default()
}

impl Reply {
    /// Adds a header.
    pub fn with(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    /// Gives it another body.
    pub fn saying(self, body: impl Into<String>) -> Self {
        Self { body: Some(body.into()), ..self }
    }

    /// Answers only after this many milliseconds.
    pub fn after(mut self, millis: u64) -> Self {
        self.delay = Duration::from_millis(millis);
        self
    }
}

/// A request that arrived whole.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs)]
pub struct Seen {
    pub method: Method,
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: Bytes,
    pub trailers: Option<HeaderMap>,
}

/// Answers its requests in order from a script, whose last reply repeats.
#[derive(Clone, Debug)]
pub struct Server {
    /// Where it listens.
    pub address: SocketAddr,
    /// Its requests.
    pub seen: Log<Seen>,
    /// The places of the unanswered requests that the client has dropped.
    pub dropped: Log<usize>,
    script: Arc<[Reply]>,
}

impl Server {
    /// Serves until the runtime ends.
    pub async fn start(script: impl Into<Arc<[Reply]>>) -> Self {
        let (listener, address) = listen().await;
        let (seen, dropped) = Default::default();
        let server = Self { address, seen, dropped, script: script.into() };
        let serving = server.clone();
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                socket.set_nodelay(true).unwrap();
                let server = serving.clone();
                tokio::spawn(async move {
                    let service = service_fn(|request| server.clone().answer(request));
                    let builder = auto::Builder::new(TokioExecutor::new());
                    let _ = builder.serve_connection(TokioIo::new(socket), service).await;
                });
            }
        });
        server
    }

    /// The URL of `path` here.
    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    async fn answer(self, request: Request<Incoming>) -> hyper::Result<Response<Full<Bytes>>> {
        let (http::request::Parts { method, uri, headers, .. }, body) = request.into_parts();
        let body = body.collect().await?;
        let trailers = body.trailers().cloned();
        let place = self.seen.push(Seen { method, uri, headers, body: body.to_bytes(), trailers });
        let reply = scripted(&self.script, place);
        let Some(status) = reply.status else {
            let _note = OnDrop(self.dropped, place);
            return pending().await;
        };
        if !reply.delay.is_zero() {
            tokio::time::sleep(reply.delay).await;
        }
        let mut response = Response::builder().status(status);
        for (name, value) in &reply.headers {
            response = response.header(*name, value);
        }
        Ok(response
            .body(reply.body.clone().unwrap_or_else(|| format!("reply {place}")).into())
            .unwrap())
    }
}
