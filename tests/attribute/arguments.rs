//! `clone` and `keep` on `mut` arguments.

use crate::failures::{Calls, Failure};
use async_trait::async_trait;
use semantic_retry::{Hedge, retry};
use std::{io::Read, time::Duration};
use tracing::instrument;

#[retry(policy = "immediate().max_retries(1)", rerun, clone(cents))]
fn charge(mut cents: u32, calls: &Calls) -> Result<u32, Failure> {
    cents += 30;
    calls.succeed_at(2).map(|_| cents)
}

#[retry(policy = "immediate().max_retries(1)", rerun, clone(from))]
fn upload(mut from: impl Read + Clone, calls: &Calls) -> Result<usize, Failure> {
    let sent = from.read_to_end(&mut Vec::new()).map_err(|_| Failure::Fatal)?;
    calls.succeed_at(2).map(|_| sent)
}

#[test]
fn clone_starts_each_attempt_from_the_original() {
    assert_eq!(charge(100, &Calls::default()), Ok(130));
    assert_eq!(upload(&b"abc"[..], &Calls::default()), Ok(3));
}

struct Tally(u32);

impl Tally {
    #[instrument(skip_all)]
    #[retry(policy = "immediate().max_retries(1)", rerun, clone(a), keep(self, b))]
    async fn add(mut self, (mut a, mut b): (u32, u32), calls: &Calls) -> Result<[u32; 3], Failure> {
        (self.0, a, b) = (self.0 + 1, a + 1, b + 1);
        calls.succeed_at(2).map(|_| [self.0, a, b])
    }
}

#[async_trait]
trait Boxed {
    async fn add_boxed(self, pair: (u32, u32), text: &str) -> Result<([u32; 3], String), Failure>;
}

#[async_trait]
impl Boxed for Tally {
    #[retry(policy = "immediate().max_retries(1)", rerun, clone(a, text), keep(self, b))]
    async fn add_boxed(
        mut self,
        (mut a, mut b): (u32, u32),
        mut text: &str,
    ) -> Result<([u32; 3], String), Failure> {
        (self.0, a, b, text) = (self.0 + 1, a + 1, b + 1, &text[1..]);
        if self.0 < 2 { Err(Failure::Flaky) } else { Ok(([self.0, a, b], text.into())) }
    }
}

#[tokio::test]
async fn keep_carries_changes_over_also_under_other_macros() {
    assert_eq!(Tally(0).add((0, 0), &Calls::default()).await, Ok([2, 1, 2]));
    assert_eq!(Tally(0).add_boxed((0, 0), "abc").await, Ok(([2, 1, 2], "bc".into())));
}

#[tokio::test]
async fn hedged_attempts_each_change_their_own_clone() {
    static HEDGE: Hedge = Hedge::after(Duration::from_secs(1));
    #[retry(policy = "immediate().max_retries(1)", rerun, hedged = HEDGE, clone(cents))]
    async fn quote(mut cents: u32, calls: &Calls) -> Result<u32, Failure> {
        cents += 30;
        calls.succeed_at(2).map(|_| cents)
    }
    assert_eq!(quote(100, &Calls::default()).await, Ok(130));
}
