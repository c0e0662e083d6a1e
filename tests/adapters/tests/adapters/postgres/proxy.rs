//! A proxy for PostgreSQL's protocol, which breaks one connection at a chosen message.

use semantic_retry_adapter_tests::listen;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use std::{
    io,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::Duration,
};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    net::{TcpStream, UnixListener},
    task::JoinSet,
    time::sleep,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    BeforeTheServerHasIt,
    BeforeItsAnswer,
}

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// Both sides are closed at once.
    Cut,
    /// Nothing moves, and then the client's side is closed. The server is not told, so its
    /// transaction stays open beside the retry.
    Stall,
    /// The client gets the error of a server that is shutting down, and then both sides are closed.
    Drain,
    /// The client gets bytes that are no message, and then both sides are closed.
    Garble,
}

/// The first message that contains the text meets the fault, at that moment.
pub type Plan = (&'static str, Moment, Fault);

/// Dropping it closes its listener and its connections.
pub struct Proxy {
    has_struck: Arc<AtomicBool>,
    _task: JoinSet<()>,
}

impl Proxy {
    /// A proxy on loopback, and the options that reach `upstream` through it.
    pub async fn before(upstream: &PgConnectOptions, plan: Plan) -> (Self, PgConnectOptions) {
        let (listener, address) = listen().await;
        let clients = futures_util::stream::poll_fn(move |cx| {
            listener.poll_accept(cx).map(|accepted| accepted.ok().map(|(client, _)| client))
        });
        let options = upstream.clone().host("127.0.0.1").port(address.port());
        (Self::serve(clients, upstream, Some(plan)), options.ssl_mode(PgSslMode::Disable))
    }

    /// A proxy on the Unix socket at `path`, in place of any earlier one.
    pub fn on_socket(path: &Path, upstream: &PgConnectOptions, plan: Option<Plan>) -> Self {
        use std::os::unix::fs::PermissionsExt;
        let _ = std::fs::remove_file(path);
        let listener = UnixListener::bind(path).unwrap();
        // PgBouncer can run as another user. The directory keeps everyone else out.
        std::fs::set_permissions(path, PermissionsExt::from_mode(0o666)).unwrap();
        let clients = futures_util::stream::poll_fn(move |cx| {
            listener.poll_accept(cx).map(|accepted| accepted.ok().map(|(client, _)| client))
        });
        Self::serve(clients, upstream, plan)
    }

    pub fn has_struck(&self) -> bool {
        self.has_struck.load(SeqCst)
    }

    fn serve(
        mut clients: impl futures_util::Stream<Item: Socket> + Send + Unpin + 'static,
        upstream: &PgConnectOptions,
        plan: Option<Plan>,
    ) -> Self {
        let upstream = (upstream.get_host().to_owned(), upstream.get_port());
        let (has_struck, mut task) = (Arc::<AtomicBool>::default(), JoinSet::new());
        let shared = Arc::clone(&has_struck);
        task.spawn(async move {
            let mut connections = JoinSet::new();
            while let Some(client) = futures_util::StreamExt::next(&mut clients).await {
                let server = TcpStream::connect(upstream.clone()).await.unwrap();
                connections.spawn(relay(client, server, plan, Arc::clone(&shared)));
            }
        });
        Self { has_struck, _task: task }
    }
}

trait Socket: AsyncRead + AsyncWrite + Send + Unpin + 'static {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin + 'static> Socket for T {}

async fn relay(
    mut client: impl Socket,
    mut server: TcpStream,
    plan: Option<Plan>,
    has_struck: Arc<AtomicBool>,
) -> io::Result<()> {
    let (mut up, mut down) = ([0; 8192], [0; 8192]);
    let fault = loop {
        tokio::select! {
            length = client.read(&mut up) => {
                let sent = &up[..length?];
                if sent.is_empty() {
                    return Ok(());
                }
                let due = plan.filter(|(text, ..)| {
                    String::from_utf8_lossy(sent).contains(text) && !has_struck.swap(true, SeqCst)
                });
                match due {
                    None => server.write_all(sent).await?,
                    Some((_, Moment::BeforeTheServerHasIt, fault)) => break fault,
                    Some((_, Moment::BeforeItsAnswer, fault)) => {
                        server.write_all(sent).await?;
                        server.read_u8().await?;
                        break fault;
                    }
                }
            }
            length = server.read(&mut down) => match length? {
                0 => return Ok(()),
                length => client.write_all(&down[..length]).await?,
            }
        }
    };
    match fault {
        Fault::Cut => Ok(()),
        Fault::Stall => {
            sleep(Duration::from_millis(50)).await;
            drop(client);
            std::future::pending().await
        }
        Fault::Drain => client.write_all(&error_message("FATAL", "57P01", "shutting down")).await,
        Fault::Garble => client.write_all(b"?????").await,
    }
}

/// An `ErrorResponse` with only the fields that PgBouncer sends.
pub fn error_message(severity: &str, state: &str, text: &str) -> Vec<u8> {
    let fields = format!("S{severity}\0C{state}\0M{text}\0\0");
    let length = u32::try_from(fields.len() + 4).unwrap();
    [b"E".as_slice(), &length.to_be_bytes(), fields.as_bytes()].concat()
}
