//! Runs a policy on virtual time, and compares its waits with another library's.

use semantic_retry::{Policy, rerun, testing::VirtualClock};
use std::time::Duration;
pub use test_support::failures::{Calls, ms, secs};

/// Where our waits saturate: 584 years. The other libraries go further.
pub const LONGEST: Duration = Duration::from_nanos(u64::MAX);
/// A policy that makes this many retries is taken to be endless.
pub const MANY: usize = 12_000;

/// An error from a program that has never heard of `Classify`. It holds the attempt's number.
#[derive(Debug, PartialEq)]
pub struct Down(pub u32);

pub fn fail(calls: &Calls) -> Result<(), Down> {
    Err(Down(calls.next()))
}

/// A policy that the guide must print, word for word.
macro_rules! from_the_guide {
    ($($policy:tt)*) => {{
        let squeezed = |text: &str| text.replace(char::is_whitespace, "");
        let guide = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/migrating.md"));
        assert!(squeezed(guide).contains(&squeezed(stringify!($($policy)*))));
        semantic_retry::retry_policy!($($policy)*)
    }};
}

/// One test for each `name: their iterator => our policy, the number of retries;`.
macro_rules! same_waits {
    ($($name:ident: $theirs:expr => $ours:expr, $retries:expr;)*) => {$(
        #[test]
        fn $name() {
            let ours = $crate::support::waits(&$ours, 0);
            assert_eq!(ours.len(), $retries, "{ours:?}");
            $crate::support::assert_same(&ours, $theirs);
        }
    )*};
}

/// Runs `code` on a clock of its own, and gives its value and its waits.
pub fn timed<R>(code: impl FnOnce() -> R) -> (R, Vec<Duration>) {
    let clock = VirtualClock::new();
    (clock.run(code), clock.sleeps())
}

/// [`timed`] for a future.
pub fn awaited<R>(future: impl Future<Output = R>) -> (R, Vec<Duration>) {
    timed(|| futures_lite::future::block_on(future))
}

/// The waits that a call really makes in an outage that lasts for [`MANY`] attempts.
pub fn waits(policy: &Policy, seed: u64) -> Vec<Duration> {
    let clock = VirtualClock::with_seed(seed);
    let attempt = |n| if n as usize > MANY { Ok(()) } else { Err(Down(n)) };
    let _ = clock.run(|| rerun!(policy = policy, any_error, attempt = n, attempt(n)));
    clock.sleeps()
}

/// Allows for our saturation, and for backon's multiplying in `f32`.
#[track_caller]
pub fn assert_same(ours: &[Duration], theirs: impl IntoIterator<Item = Duration>) {
    let theirs: Vec<_> = theirs.into_iter().take(MANY).map(|wait| wait.min(LONGEST)).collect();
    let is_close = |(a, b): (&Duration, &Duration)| a.abs_diff(*b) <= *b / 1_000_000;
    let is_same = ours.len() == theirs.len() && ours.iter().zip(&theirs).all(is_close);
    assert!(is_same, "ours: {ours:?}\ntheirs: {theirs:?}");
}

/// Over many seeds, each wait fills the range from `low` to `high` times its base, and stays in it.
#[track_caller]
pub fn assert_spread(
    run: impl Fn(u64) -> Vec<Duration>,
    bases: &[Duration],
    (low, high): (f64, f64),
) {
    let runs: Vec<_> = (0..300).map(run).collect();
    assert!(runs.iter().all(|waits| waits.len() == bases.len()), "{runs:?}");
    let tenth = (high - low) / 10.0;
    for (at, base) in bases.iter().enumerate() {
        let factors = runs.iter().map(|waits| waits[at].div_duration_f64(*base));
        let (least, most) = (factors.clone().fold(f64::MAX, f64::min), factors.fold(0.0, f64::max));
        assert!((low..low + tenth).contains(&least), "wait {at} starts at {least}");
        assert!((high - tenth..=high).contains(&most), "wait {at} ends at {most}");
    }
}
