//! A file server whose responses break off.

use crate::{Log, scripted};
use std::sync::{Arc, LazyLock};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::{TcpSocket, TcpStream},
};

/// A prime, so that bytes from a wrong offset are all but sure to differ.
const PERIOD: usize = 1_000_003;

/// Up to `most` bytes of the endless file, from `offset`.
pub fn content(offset: u64, most: u64) -> &'static [u8] {
    static PATTERN: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let mut pattern = vec![0; PERIOD];
        fastrand::Rng::with_seed(1).fill(&mut pattern);
        pattern
    });
    let rest = &PATTERN[(offset % PERIOD as u64) as usize..];
    &rest[..rest.len().min(most as usize)]
}

/// Whether the file has `bytes` at `offset`.
pub fn holds(offset: u64, bytes: &[u8]) -> bool {
    let expected = content(offset, bytes.len() as u64);
    let (start, rest) = bytes.split_at(expected.len());
    start == expected && (rest.is_empty() || holds(offset + start.len() as u64, rest))
}

/// How one request is answered.
#[derive(Clone, Debug)]
pub struct Serving {
    /// Header lines, each with its line break. A range is sent only if `If-Range` is among them.
    pub headers: &'static str,
    /// The bytes of the body that are sent before the connection is cut.
    pub cut_after: u64,
    /// Cut it with a reset, and not an orderly close.
    pub resets: bool,
    /// Changes the range that was asked for, as a first and a last byte. `None` ignores it.
    pub range: fn(u64, u64) -> Option<(u64, u64)>,
    /// Send the range whatever `If-Range` says.
    pub ignores_if_range: bool,
    /// Answer with this status alone.
    pub refusal: Option<u16>,
}

/// A correct server.
pub const WHOLE: Serving = Serving {
    headers: "etag: \"v1\"\r\n",
    cut_after: u64::MAX,
    resets: false,
    range: |first, last| Some((first, last)),
    ignores_if_range: false,
    refusal: None,
};

/// A correct server, on a connection that is cut.
pub const fn cut_after(bytes: u64) -> Serving {
    Serving { cut_after: bytes, ..WHOLE }
}

/// Answers its requests in order from a script, whose last entry repeats.
#[derive(Clone, Debug)]
pub struct Server {
    /// Where it listens.
    pub url: String,
    /// The head of each request.
    pub heads: Log<String>,
    /// The bytes of each body that were handed to the network.
    pub sent: Log<u64>,
    length: u64,
    script: Arc<[Serving]>,
}

impl Server {
    /// Serves a file of `length` bytes until the runtime ends.
    pub fn start(length: u64, script: impl Into<Arc<[Serving]>>) -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        // A reset discards this buffer, and those bytes would count as fetched.
        socket.set_send_buffer_size(64 << 10).unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let url = format!("http://{}/file", socket.local_addr().unwrap());
        let (listener, (heads, sent)) = (socket.listen(16).unwrap(), Default::default());
        let server = Self { url, heads, sent, length, script: script.into() };
        let serving = server.clone();
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                tokio::spawn(serving.clone().serve(socket));
            }
        });
        server
    }

    async fn serve(self, socket: TcpStream) -> std::io::Result<()> {
        socket.set_nodelay(true)?;
        let (mut socket, mut head) = (BufReader::new(socket), String::new());
        while socket.read_line(&mut head).await? > "\r\n".len() {}
        let serving = scripted(&self.script, self.heads.push(head.clone()));
        if let Some(status) = serving.refusal {
            let refusal =
                format!("HTTP/1.1 {status} No\r\nconnection: close\r\ncontent-length: 0\r\n\r\n");
            return socket.write_all(refusal.as_bytes()).await;
        }

        let header = |name| head.lines().find_map(|line| line.strip_prefix(name));
        let is_current = |version| serving.ignores_if_range || serving.headers.contains(version);
        let range = header("range: bytes=")
            .filter(|_| header("if-range: ").is_none_or(is_current))
            .and_then(|range| range.split_once('-'))
            .and_then(|(first, last)| {
                (serving.range)(first.parse().unwrap(), last.parse().unwrap())
            });
        let (status, bytes) = match range {
            Some((first, last)) => (
                format!("206 Part\r\ncontent-range: bytes {first}-{last}/{}", self.length),
                first..last + 1,
            ),
            None => ("200 OK".into(), 0..self.length),
        };
        let (length, headers) = (bytes.end - bytes.start, serving.headers);
        let head = format!(
            "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {length}\r\n{headers}\r\n"
        );
        socket.write_all(head.as_bytes()).await?;

        let (mut at, end) = (bytes.start, bytes.start + length.min(serving.cut_after));
        self.sent.push(end - at);
        while at < end {
            at += socket.write(content(at, end - at)).await? as u64;
        }
        if serving.resets { socket.get_ref().set_zero_linger() } else { Ok(()) }
    }
}
