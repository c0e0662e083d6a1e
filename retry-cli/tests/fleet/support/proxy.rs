//! A proxy on loopback, which understands enough of PostgreSQL's protocol to fail at a chosen message.

use super::database::Database;
use std::{
    io::{self, BufReader, Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    thread,
};

/// What becomes of a message.
#[derive(Clone, Copy)]
pub enum Verdict {
    Pass,
    /// Its connection is closed.
    Cut,
    /// Nothing more gets through on its connection, which stays open.
    Silence,
}

/// Sees each message of either side, whose first byte is its type.
type Judge = Box<dyn FnMut(&[u8]) -> Verdict + Send>;

pub struct Proxy {
    /// The same database, by way of the proxy.
    pub database: Database,
    state: Arc<Mutex<State>>,
}

struct State {
    judge: Judge,
    links: Vec<Arc<Link>>,
    is_silent: bool,
}

struct Link {
    client: TcpStream,
    server: TcpStream,
    is_silent: AtomicBool,
}

impl Proxy {
    pub fn to(database: &Database) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let judge = Box::new(|_: &[u8]| Verdict::Pass);
        let state = Arc::new(Mutex::new(State { judge, links: Vec::new(), is_silent: false }));
        let (port, shared) = (database.port, Arc::clone(&state));
        let database = database.on_port(listener.local_addr().unwrap().port());
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let _ = link(client, port, &shared);
            }
        });
        Self { database, state }
    }

    pub fn judge(&self, judge: impl FnMut(&[u8]) -> Verdict + Send + 'static) {
        self.state.lock().unwrap().judge = Box::new(judge);
    }

    /// Closes each connection.
    pub fn cut(&self) {
        self.state.lock().unwrap().links.iter().for_each(|link| link.close());
    }

    /// Silences each connection for good, and also those that are made until [`mend`](Self::mend).
    pub fn silence(&self) {
        let mut state = self.state.lock().unwrap();
        state.is_silent = true;
        state.links.iter().for_each(|link| link.is_silent.store(true, Ordering::SeqCst));
    }

    pub fn mend(&self) {
        self.state.lock().unwrap().is_silent = false;
    }
}

pub fn contains(message: &[u8], text: &str) -> bool {
    String::from_utf8_lossy(message).contains(text)
}

fn link(client: TcpStream, port: u16, state: &Arc<Mutex<State>>) -> io::Result<()> {
    let server = TcpStream::connect(("127.0.0.1", port))?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let mut locked = state.lock().unwrap();
    let link = Arc::new(Link { client, server, is_silent: locked.is_silent.into() });
    locked.links.push(Arc::clone(&link));
    for is_from_client in [true, false] {
        let (link, state) = (Arc::clone(&link), Arc::clone(state));
        thread::spawn(move || {
            let _ = link.relay(is_from_client, &state);
            // Silence hides the server's hanging up as well.
            if is_from_client || !link.is_silent.load(Ordering::SeqCst) {
                link.close();
                state.lock().unwrap().links.retain(|it| !Arc::ptr_eq(it, &link));
            }
        });
    }
    Ok(())
}

impl Link {
    fn relay(&self, is_from_client: bool, state: &Mutex<State>) -> io::Result<()> {
        let (from, mut to) = match is_from_client {
            true => (&self.client, &self.server),
            false => (&self.server, &self.client),
        };
        let mut from = BufReader::new(from);
        // Only the client's first message has no type before its length.
        let mut length_at = usize::from(!is_from_client);
        loop {
            let mut message = vec![0; length_at + 4];
            from.read_exact(&mut message)?;
            let length = u32::from_be_bytes(message[length_at..].try_into().unwrap());
            message.resize(length_at + length as usize, 0);
            from.read_exact(&mut message[length_at + 4..])?;
            length_at = 1;
            if self.is_silent.load(Ordering::SeqCst) {
                continue;
            }
            let verdict = (state.lock().unwrap().judge)(&message);
            match verdict {
                Verdict::Pass => to.write_all(&message)?,
                Verdict::Cut => return Ok(()),
                Verdict::Silence => self.is_silent.store(true, Ordering::SeqCst),
            }
        }
    }

    fn close(&self) {
        let _ = self.client.shutdown(Shutdown::Both);
        let _ = self.server.shutdown(Shutdown::Both);
    }
}
