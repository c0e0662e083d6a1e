//! Scripted servers on loopback, for the adapters' tests and examples.

pub mod files;
pub mod grpc;
pub mod http;
pub mod matrix;
pub mod proxy;
pub mod raw;
pub mod tls;
pub mod weather;

/// The pages of the manual whose code needs this package's dependencies.
#[cfg(doctest)]
mod guides {
    #[doc = include_str!("../../../docs/grpc.md")]
    mod grpc {}
    #[doc = include_str!("../../../docs/http.md")]
    mod http {}
    #[doc = include_str!("../../../docs/postgres.md")]
    mod postgres {}
}

use std::{
    net::SocketAddr,
    sync::{Arc, Mutex},
    time::Duration,
};
use tokio::net::{TcpListener, TcpSocket};

/// A list that several tasks add to.
#[derive(Debug)]
pub struct Log<T>(Arc<Mutex<Vec<T>>>);

impl<T: Clone> Log<T> {
    /// Adds an entry, and gives its place.
    pub fn push(&self, entry: T) -> usize {
        let mut entries = self.0.lock().unwrap();
        entries.push(entry);
        entries.len() - 1
    }

    /// The entries so far.
    pub fn all(&self) -> Vec<T> {
        self.0.lock().unwrap().clone()
    }

    /// The number of entries so far.
    pub fn count(&self) -> usize {
        self.0.lock().unwrap().len()
    }

    /// Waits until there are `count` entries, and panics if they never come.
    pub async fn reaches(&self, count: usize) {
        for _ in 0..6000 {
            if self.count() >= count {
                return;
            }
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        panic!("only {} of {count} entries came", self.count());
    }
}

impl<T> Clone for Log<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> Default for Log<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

/// Adds to a log when it is dropped.
struct OnDrop(Log<usize>, usize);

impl Drop for OnDrop {
    fn drop(&mut self) {
        self.0.push(self.1);
    }
}

/// A listener on a free port of loopback.
pub async fn listen() -> (TcpListener, SocketAddr) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    (listener, address)
}

/// An address of loopback that refuses connections for as long as the socket lives.
pub fn refusing() -> (TcpSocket, SocketAddr) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = socket.local_addr().unwrap();
    (socket, address)
}

/// The script's entry for the request at `place`. The last entry serves all later requests.
fn scripted<T>(script: &[T], place: usize) -> &T {
    &script[place.min(script.len() - 1)]
}
