//! A TCP proxy that breaks one connection at a chosen point.

use crate::refusing;
use std::{
    io,
    net::SocketAddr,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, copy, sink},
    net::TcpStream,
    sync::Notify,
    task::JoinSet,
};

/// The first byte of a TLS record of the kinds `change_cipher_spec` and `handshake`.
const HANDSHAKE_RECORDS: [u8; 2] = [20, 22];

/// What happens to the connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// It is closed in good order, but with no goodbye from TLS or HTTP.
    Close,
    /// It is reset.
    Reset,
    /// It stays open, and nothing more gets through.
    Stall,
    /// One byte is changed on the way.
    Corrupt,
    /// Everything gets through, but the server is told to shut its connections down gracefully.
    Drain,
}

/// When it happens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Point {
    /// At once, to a connection that is open or else to the next.
    Now,
    /// Halfway through the next bytes from the client, other than those of a TLS handshake.
    InClientBytes,
    /// Before the next bytes from the server.
    BeforeServerBytes,
    /// Halfway through the next bytes from the server.
    InServerBytes,
}

/// One fault, which strikes once.
#[derive(Debug, Default)]
pub struct Trap {
    waiting: Mutex<Option<(Point, Fault)>>,
    has_struck: AtomicBool,
    now: Notify,
    /// Wakes its waiters when [`Fault::Drain`] strikes.
    pub drain: Notify,
}

impl Trap {
    /// Makes `fault` strike at `point`, unless one has struck already.
    pub fn set(&self, point: Point, fault: Fault) {
        let mut waiting = self.waiting.lock().unwrap();
        if !self.has_struck() {
            *waiting = Some((point, fault));
        }
        if point == Point::Now {
            self.now.notify_one();
        }
    }

    /// Whether the fault has happened.
    pub fn has_struck(&self) -> bool {
        self.has_struck.load(SeqCst)
    }

    fn spring(&self, points: &[Point]) -> Option<(Point, Fault)> {
        let mut waiting = self.waiting.lock().unwrap();
        let sprung = waiting.take_if(|(point, _)| points.contains(point))?;
        self.has_struck.store(true, SeqCst);
        Some(sprung)
    }
}

/// Relays connections until it is dropped.
#[derive(Debug)]
pub struct Proxy {
    /// Where it listens.
    pub address: SocketAddr,
    _task: JoinSet<()>,
}

impl Proxy {
    /// Relays to `server`. With an `opening`, it refuses connections until that is notified.
    pub async fn start(server: SocketAddr, trap: Arc<Trap>, opening: Option<Arc<Notify>>) -> Self {
        let ((socket, address), mut task) = (refusing(), JoinSet::new());
        let (listening, is_listening) = tokio::sync::oneshot::channel();
        let opens_at_once = opening.is_none();
        task.spawn(async move {
            if let Some(opening) = opening {
                opening.notified().await;
            }
            let (listener, mut relays) = (socket.listen(1024).unwrap(), JoinSet::new());
            let _ = listening.send(());
            loop {
                let (client, _) = listener.accept().await.unwrap();
                relays.spawn(relay(client, server, Arc::clone(&trap)));
            }
        });
        if opens_at_once {
            is_listening.await.unwrap();
        }
        Self { address, _task: task }
    }
}

async fn relay(mut client: TcpStream, server: SocketAddr, trap: Arc<Trap>) -> io::Result<()> {
    let mut server = TcpStream::connect(server).await?;
    for socket in [&client, &server] {
        socket.set_nodelay(true)?;
        // Dropping it then resets it, so a long run does not use up the ports in TIME_WAIT.
        socket.set_zero_linger()?;
    }
    let (mut up, mut down) = (vec![0; 16 << 10], vec![0; 16 << 10]);
    loop {
        let (bytes, receiver, points): (&mut [u8], _, &[Point]) = tokio::select! {
            biased;
            () = trap.now.notified() => (&mut [], &mut client, &[Point::Now]),
            read = client.read(&mut up) => match read? {
                0 => return Ok(()),
                length if HANDSHAKE_RECORDS.contains(&up[0]) => (&mut up[..length], &mut server, &[]),
                length => (&mut up[..length], &mut server, &[Point::InClientBytes]),
            },
            read = server.read(&mut down) => match read {
                Ok(0) | Err(_) => return close(client).await,
                Ok(length) => {
                    let points = &[Point::BeforeServerBytes, Point::InServerBytes];
                    (&mut down[..length], &mut client, points)
                }
            },
        };
        match trap.spring(points) {
            None => {}
            Some((_, Fault::Drain)) => trap.drain.notify_waiters(),
            Some((_, Fault::Corrupt)) => *bytes.last_mut().expect("a byte to corrupt") ^= 1,
            Some((point, fault)) => {
                let passed = if point == Point::BeforeServerBytes { 0 } else { bytes.len() / 2 };
                receiver.write_all(&bytes[..passed]).await?;
                return match fault {
                    Fault::Close => close(client).await,
                    Fault::Stall => ignore(client).await,
                    _ => Ok(()),
                };
            }
        }
        receiver.write_all(bytes).await?;
    }
}

async fn close(mut client: TcpStream) -> io::Result<()> {
    client.shutdown().await?;
    ignore(client).await
}

/// Discards what the client sends until it hangs up.
async fn ignore(mut client: TcpStream) -> io::Result<()> {
    copy(&mut client, &mut sink()).await.map(drop)
}
