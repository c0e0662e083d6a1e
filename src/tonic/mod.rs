//! Retries for gRPC, around a [tonic] channel.
//!
//! ```
//! use semantic_retry::tonic::RetryChannel;
//! use tonic::transport::Endpoint;
//!
//! # #[tokio::main(flavor = "current_thread")] async fn main() {
//! let endpoint = Endpoint::from_static("http://127.0.0.1:50051");
//! let channel = RetryChannel::new(endpoint.connect_lazy(), endpoint.uri())
//!     .idempotent("grpc.health.v1.Health/Check");
//! // Then `HealthClient::new(channel)`, or any other generated client.
//! # }
//! ```
//!
//! [`tonic::Status`] implements [`Classify`](crate::Classify) with the same `grpc_code`,
//! `error_type` and hints, for `rerun` functions. A rule sees the code that the caller gets, and a
//! `noun_uri` that is the channel's scheme, host and port with the method's path.
//!
//! Without a TLS feature, tonic sends plain HTTP/2 to an `https` address and reports only how the
//! server hung up, which can look `transient`. With a TLS feature and no `tls_config`, the error is
//! a `validation` one.
//!
//! In the repository, `cargo run -p semantic-retry-examples --example grpc` runs a client against a
//! server on loopback.
//!
//! # Calls that the server never began
//!
//! A method that is not declared safe is retried only with one of these proofs.
//!
//! | Proof | Around |
//! |---|---|
//! | No connection was made, or the server refused the stream | any service |
//! | The connection closed while the call was in hyper's queue | a `Channel` |
//! | The call's stream is past the last one in the server's `GOAWAY`, and hyper had begun to read its messages | a `Channel` |
//!
//! The last two come from watching the request's body, which a layer could hide. Put other layers
//! outside
//! `RetryChannel` to keep them.
//!
//! A connection can also close just as hyper takes a call up. Its headers may then have been sent,
//! so it fails with
//! `UNAVAILABLE` unless it is declared. Against a server with `max_connection_age(30ms)`, 59 to 66
//! of 30,000 undeclared calls
//! failed in three runs, and none ran twice
//! (16 tasks on four threads, a debug build, two busy cores):
//!
//! ```sh
//! cargo test -p semantic-retry-adapter-tests --test adapters -- --ignored --nocapture no_call_of_many
//! ```
//!
//! # gRPC's retry design (A6)
//!
//! | Subject | Behaviour |
//! |---|---|
//! | `grpc-retry-pushback-ms` | The wait is at least that long, as for HTTP's `Retry-After`. A negative or unreadable value stops retries and hedges, and the retries of enclosing layers that have a limit |
//! | `google.rpc.RetryInfo` | In a status's details, its delay is a hint like a pushback. A pushback wins if there are both |
//! | `grpc-previous-rpc-attempts` | Set on each attempt after the first |
//! | `grpc-timeout` | Covers all attempts. Each carries the time that is left, no wait starts that would pass it, and the call ends then, whether it waits for room in the channel, a connection, or any part of the response, a stream's included. `Endpoint::timeout` still bounds each attempt |
//! | Response headers | Commit the call. A status that follows them, as in a server's stream, comes back to you |
//! | Messages | Kept for sending again up to the one that passes `max_replay_bytes` (1 MiB), so a unary call is always kept. A longer stream is sent once |
//! | A proxy's 429, 502, 503 or 504 | `UNAVAILABLE` |
//!
//! Unlike A6, the policy comes from the rules and not from a service config, a pushback never
//! shortens the policy's wait, and a [`Budget`](crate::Budget) stands in for retry throttling.
//!
//! [`RetryChannel`] is always ready: a call waits for the channel inside it, where its timeout
//! applies.

mod deadline;
mod rpc;
mod sender;
mod timeout;
mod unsent;

pub use crate::tonic_errors::with_grpc_status;

use crate::{
    adapter::Retrier,
    shared::{
        common_options,
        http::{BoxError, DEFAULT_MAX_REPLAY, UserHooks, replay::Recording},
        http_options,
        service::{self, ResponseFuture},
    },
};
use bytes::Bytes;
use http::{Request, Response, Uri};
use rpc::Rpc;
use sender::Sender;
use std::{
    collections::BTreeMap,
    fmt,
    sync::Arc,
    task::{Context, Poll},
};
use tonic::{body::Body, transport::Channel};
use tower_service::Service;

/// Makes each gRPC call a [managed operation](crate::Operation), retried by whichever rule applies.
///
/// Give it to a generated client in place of the channel. It follows gRPC's retry design (A6): the
/// server's pushback is honoured, `grpc-timeout` covers all attempts together, and nothing is retried
/// once response headers have arrived.
///
/// A method is retried only if it is declared [`idempotent`](Self::idempotent) or
/// [`read_only`](Self::read_only), if the request has the [`Idempotent`](crate::Idempotent)
/// extension, or if the server never began on the call. Clones share their budget.
#[derive(Clone)]
#[must_use]
pub struct RetryChannel<S = Channel> {
    inner: Sender<S>,
    retrier: Arc<Retrier>,
    hooks: UserHooks,
    server: Arc<Server>,
}

/// What the channel was told about the server and its methods.
#[derive(Clone)]
struct Server {
    scheme: String,
    /// It may hold a password, so `Debug` leaves it out.
    authority: String,
    /// By `package.Service/Method`, or by `package.Service`.
    methods: BTreeMap<String, Safety>,
    max_replay_bytes: usize,
}

/// protobuf's `idempotency_level`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Safety {
    Unknown,
    Idempotent,
    ReadOnly,
}

impl Server {
    fn safety(&self, function: &str) -> Safety {
        let of_service = || self.methods.get(function.split_once('/')?.0);
        self.methods.get(function).or_else(of_service).copied().unwrap_or(Safety::Unknown)
    }
}

impl<S> RetryChannel<S> {
    /// Wraps `channel`. A channel does not tell where it leads, so `uri` does: it gives rules and
    /// events their `uri-*` properties, and plays no part in routing.
    pub fn new(channel: S, uri: &Uri) -> Self {
        let server = Server {
            scheme: uri.scheme_str().unwrap_or("http").to_owned(),
            authority: uri.authority().map(ToString::to_string).unwrap_or_default(),
            methods: BTreeMap::new(),
            max_replay_bytes: DEFAULT_MAX_REPLAY,
        };
        Self {
            inner: Sender(channel),
            retrier: Arc::default(),
            hooks: UserHooks::default(),
            server: Arc::new(server),
        }
    }

    /// Declares that calling `package.Service/Method` twice has the effect of calling it once.
    /// `package.Service` declares it of every method that is not named itself.
    pub fn idempotent(self, name: &str) -> Self {
        self.declare(name, Safety::Idempotent)
    }

    /// Declares that a method, or a whole service, has no effect at all. That makes it
    /// [`idempotent`](Self::idempotent), and lets it be hedged.
    pub fn read_only(self, name: &str) -> Self {
        self.declare(name, Safety::ReadOnly)
    }

    /// Keeps a call's encoded messages for sending again, up to the one that passes this size. A
    /// longer stream is sent once. The default is 1 MiB.
    pub fn max_replay_bytes(mut self, most: usize) -> Self {
        Arc::make_mut(&mut self.server).max_replay_bytes = most;
        self
    }

    common_options!();
    http_options!();

    fn declare(mut self, name: &str, safety: Safety) -> Self {
        Arc::make_mut(&mut self.server).methods.insert(name.trim_matches('/').to_owned(), safety);
        self
    }
}

impl<S, R> Service<Request<Body>> for RetryChannel<S>
where
    S: Service<Request<Body>, Response = Response<R>, Error: Into<BoxError>, Future: Send>,
    S: Clone + Send + 'static,
    R: http_body::Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
{
    type Response = Response<Body>;
    type Error = BoxError;
    type Future = ResponseFuture<Response<Body>>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        self.inner.poll_ready(cx)
    }

    fn call(&mut self, request: Request<Body>) -> Self::Future {
        let (parts, body) = request.into_parts();
        let body = Recording::new(body, &parts.headers, self.server.max_replay_bytes);
        let first = Body::new(body.play());
        let rpc = Rpc::new(&parts, body, Arc::clone(&self.server), &self.hooks);
        let request = Request::from_parts(parts, first);
        service::send(Arc::clone(&self.retrier), rpc, &mut self.inner, request, |rpc, attempt| {
            Box::pin(rpc.request(attempt))
        })
    }
}

impl<S> fmt::Debug for RetryChannel<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RetryChannel")
            .field("methods", &self.server.methods)
            .field("retrier", &self.retrier)
            .finish_non_exhaustive()
    }
}
