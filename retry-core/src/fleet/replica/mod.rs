//! The thread that keeps one registry up to date with the database, through any number of connections.

mod holding;
mod session;

use super::{Address, sql};
use crate::{
    LoadError, Registry, Source,
    rules::{Reporter, Worker},
};
use holding::Holding;
use session::Session;
use std::{future::poll_fn, io::ErrorKind, pin::pin, task::Poll, thread, time::Duration};
use tokio::sync::oneshot;

/// Replicas reconnect at random over this time, so that a database which comes back is not rushed.
const RECONNECT_SPREAD: Duration = Duration::from_secs(2);
/// A larger fleet spreads further, to keep to this many replicas a second. After an outage each
/// logs in twice: see [`Session::open`].
const RECONNECTS_PER_SECOND: f64 = 200.0;
/// A wrong password or a missing right needs a person, so there is no hurry.
const SPREAD_AFTER_REFUSAL: Duration = Duration::from_secs(20);

pub fn start(
    address: Address,
    registry: &Registry,
    source: &Source,
    report: Reporter,
) -> Result<Worker<oneshot::Sender<()>>, LoadError> {
    let holding = Holding::new(address.clone(), registry, source, report);
    let (stop, stopped) = oneshot::channel();
    let thread = thread::Builder::new().name("retry-fleet".into()).spawn(|| run(holding, stopped));
    Ok(Worker::new(stop, thread.map_err(|error| address.error(&error.into()))?))
}

fn run(mut holding: Holding, mut stopped: oneshot::Receiver<()>) {
    let (mut wait, mut was_unreachable) = (Duration::ZERO, false);
    loop {
        // Each connection has a runtime of its own. sqlx closes one in a task, which would hang for
        // good on a silent socket.
        let runtime = match sql::runtime() {
            Ok(runtime) => runtime,
            Err(error) => {
                holding.lose_contact(&error);
                thread::sleep(RECONNECT_SPREAD / 2);
                match stopped.try_recv() {
                    Err(oneshot::error::TryRecvError::Empty) => continue,
                    _ => return,
                }
            }
        };
        let ended = runtime.block_on(async {
            unless(&mut stopped, tokio::time::sleep(wait)).await?;
            let opened = unless(&mut stopped, Session::open(&holding, was_unreachable)).await?;
            was_unreachable = opened.is_err();
            let mut session = match opened {
                Ok(session) => session,
                Err(error) => return Some(error),
            };
            match unless(&mut stopped, session.follow(&mut holding)).await {
                Some(Err(error)) => Some(error),
                None => {
                    session.leave(&holding).await;
                    None
                }
            }
        });
        // A name lookup that hangs must not hold up the next attempt.
        runtime.shutdown_background();
        let Some(error) = ended else { return };
        holding.lose_contact(&error);
        wait = spread_after(&error, holding.fleet_size).mul_f64(fastrand::f64());
    }
}

fn spread_after(error: &sqlx::Error, fleet_size: u64) -> Duration {
    let for_size = Duration::from_secs_f64(fleet_size as f64 / RECONNECTS_PER_SECOND);
    let code = error.as_database_error().and_then(|error| error.code());
    match error {
        // The replicas' pings are spread already, and the timeout has taken its time.
        sqlx::Error::Io(error) if error.kind() == ErrorKind::TimedOut => for_size,
        _ if matches!(code.as_deref(), Some("28P01" | "28000" | "42501" | "3D000")) => {
            SPREAD_AFTER_REFUSAL.max(for_size)
        }
        _ => RECONNECT_SPREAD.max(2 * for_size),
    }
}

/// The output of `work`, or `None` once the guard has been dropped.
async fn unless<T>(
    stopped: &mut oneshot::Receiver<()>,
    work: impl Future<Output = T>,
) -> Option<T> {
    let (mut work, mut stopped) = (pin!(work), pin!(stopped));
    poll_fn(|cx| match stopped.as_mut().poll(cx) {
        Poll::Ready(_) => Poll::Ready(None),
        Poll::Pending => work.as_mut().poll(cx).map(Some),
    })
    .await
}
