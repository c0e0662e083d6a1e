//! A server of HTTP and gRPC that counts how often it runs each call.

use crate::{Log, listen, proxy::Trap};
use bytes::Bytes;
use http::{Request, Response};
use http_body_util::{BodyExt, Empty};
use hyper::{body::Incoming, service::service_fn};
use hyper_util::{
    rt::{TokioExecutor, TokioIo},
    server::conn::auto,
};
use std::{net::SocketAddr, pin::pin, sync::Arc};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    task::JoinSet,
};
use tokio_rustls::{TlsAcceptor, rustls::ServerConfig};

/// The header that numbers a call. A request without it is answered but not counted.
pub const CALL: &str = "call-number";

/// Serves until it is dropped.
#[derive(Debug)]
pub struct Server {
    /// Where it listens.
    pub address: SocketAddr,
    /// The number of each call that it ran.
    pub ran: Log<usize>,
    _task: JoinSet<()>,
}

#[derive(Clone)]
struct Handler {
    ran: Log<usize>,
    trap: Arc<Trap>,
    on_run: Arc<dyn Fn() + Send + Sync>,
}

impl Server {
    /// Calls `on_run` between running a call and answering it, and drains when `trap` says so.
    pub async fn start(
        tls: Option<Arc<ServerConfig>>,
        trap: Arc<Trap>,
        on_run: impl Fn() + Send + Sync + 'static,
    ) -> Self {
        let ((listener, address), ran, mut task) = (listen().await, Log::default(), JoinSet::new());
        let handler = Handler { ran: ran.clone(), trap, on_run: Arc::new(on_run) };
        task.spawn(async move {
            let mut connections = JoinSet::new();
            loop {
                let (socket, _) = listener.accept().await.unwrap();
                let _ = socket.set_nodelay(true);
                let (tls, handler) = (tls.clone(), handler.clone());
                connections.spawn(async move {
                    let Some(tls) = tls else { return handler.serve(socket).await };
                    if let Ok(socket) = TlsAcceptor::from(tls).accept(socket).await {
                        handler.serve(socket).await;
                    }
                });
            }
        });
        Self { address, ran, _task: task }
    }
}

impl Handler {
    async fn serve(self, socket: impl AsyncRead + AsyncWrite + Unpin + Send + 'static) {
        let (builder, handler) = (auto::Builder::new(TokioExecutor::new()), self.clone());
        let service = service_fn(move |request| {
            handler.run(&request);
            answer(request)
        });
        let mut connection = pin!(builder.serve_connection(TokioIo::new(socket), service));
        tokio::select! {
            _ = &mut connection => return,
            () = self.trap.drain.notified() => connection.as_mut().graceful_shutdown(),
        }
        let _ = connection.await;
    }

    /// A call has run once its head has arrived, since a handler need not read the body.
    fn run(&self, request: &Request<Incoming>) {
        if let Some(number) = request.headers().get(CALL) {
            self.ran.push(number.to_str().unwrap().parse().unwrap());
            (self.on_run)();
        }
    }
}

/// The whole answer is its head, since the adapters' work ends there. For gRPC that takes a status
/// with no message, so it is what a health service says of a name that it does not know.
async fn answer(request: Request<Incoming>) -> hyper::Result<Response<Empty<Bytes>>> {
    request.into_body().collect().await?;
    let response = Response::builder().header("content-type", "application/grpc");
    Ok(response.header("grpc-status", tonic::Code::NotFound as i32).body(Empty::new()).unwrap())
}
