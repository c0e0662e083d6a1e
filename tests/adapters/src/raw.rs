//! A server that breaks HTTP/1 at chosen points.

use crate::{Log, listen, scripted};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, copy, sink},
    net::TcpStream,
};

/// What to do with a connection, once its request's head has arrived.
#[derive(Clone, Copy, Debug)]
pub enum Act {
    /// Resets it.
    Reset,
    /// Sends this, and closes it.
    SendAndClose(&'static str),
    /// Sends this, and reads until the client closes it.
    SendAndStall(&'static str),
}

/// A whole response.
pub const OK: Act =
    Act::SendAndStall("HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 2\r\n\r\nok");

/// Treats its connections in order by a script, whose last act repeats.
#[derive(Clone, Debug)]
pub struct Server {
    /// Where it listens.
    pub url: String,
    /// The head of each request.
    pub heads: Log<String>,
    /// The places of the stalled connections that the client has closed.
    pub closed: Log<usize>,
}

impl Server {
    /// Serves until the runtime ends.
    pub async fn start(script: &'static [Act]) -> Self {
        let (listener, address) = listen().await;
        let (heads, closed) = Default::default();
        let server = Self { url: format!("http://{address}/"), heads, closed };
        let serving = server.clone();
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                tokio::spawn(serving.clone().serve(socket, script));
            }
        });
        server
    }

    async fn serve(self, socket: TcpStream, script: &[Act]) -> std::io::Result<()> {
        let (mut socket, mut head) = (BufReader::new(socket), String::new());
        while socket.read_line(&mut head).await? > "\r\n".len() {}
        let place = self.heads.push(head);
        match *scripted(script, place) {
            Act::Reset => socket.get_ref().set_zero_linger(),
            Act::SendAndClose(text) => socket.write_all(text.as_bytes()).await,
            Act::SendAndStall(text) => {
                socket.write_all(text.as_bytes()).await?;
                let _ = copy(&mut socket, &mut sink()).await;
                self.closed.push(place);
                Ok(())
            }
        }
    }
}
