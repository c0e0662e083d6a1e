//! Three ways to retry a connection to a local server that is not up yet.

use semantic_retry::{Event, Operation, Policy, retry, retry_policy};
use std::{
    io,
    net::{SocketAddr, TcpListener, TcpStream},
    thread,
    time::Duration,
};

/// A literal: checked at compile time, and free at run time.
static STEADY: Policy =
    retry_policy!(exponential(50ms).with_jitter(15%).only_when(transient).within(10s));

/// With `rerun`, the body itself runs again after a transient failure.
#[retry(policy = "fibonacci(40ms, 80ms).only_when(transient).within(10s)", rerun, on_event = print)]
fn connect(server: SocketAddr) -> io::Result<TcpStream> {
    TcpStream::connect(server)
}

/// A managed operation has no policy of its own: it follows the rules in force.
fn managed_connect(server: SocketAddr) -> io::Result<TcpStream> {
    Operation::new("connect", format!("tcp://{server}"))
        .on_event(print)
        .run(|| TcpStream::connect(server))
}

/// Without `rerun`, the body runs once, and the managed operations inside follow this policy.
#[retry(policy = "periodic(60ms).within(10s)")]
fn connect_eagerly(server: SocketAddr) -> io::Result<TcpStream> {
    managed_connect(server)
}

fn main() -> io::Result<()> {
    demonstrate("A literal", |server| {
        STEADY.schedule().on_event(print).retry(|| TcpStream::connect(server))
    })?;
    demonstrate("A rerun function", connect)?;
    demonstrate("A managed operation, under the default rule", managed_connect)?;
    demonstrate("The same operation, under an override", connect_eagerly)
}

fn print(event: &Event) {
    println!("  {event}");
}

/// Runs `client` against a port that refuses connections for the first 200 ms.
fn demonstrate(title: &str, client: fn(SocketAddr) -> io::Result<TcpStream>) -> io::Result<()> {
    println!("{title}:");
    let server = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
    let late_server = thread::spawn(move || {
        thread::sleep(Duration::from_millis(200));
        TcpListener::bind(server)?.accept()
    });
    println!("  connected to {}", client(server)?.peer_addr()?);
    late_server.join().expect("the server does not panic").map(drop)
}
