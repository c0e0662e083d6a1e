//! Threads that share a budget.
//!
//! Two threads would seldom meet at a single token, so they compete for many. A token that is spent
//! twice, the last or any other, shows in the total.

use semantic_retry::{Budget, Policy};
use std::{iter, sync::Barrier, thread};

const THREADS: usize = 4;

/// Makes a call that always fails, and gives the retries that it made.
fn retries(budget: &Budget, allowed: u32) -> u32 {
    let policy = Policy::immediate().max_retries(allowed);
    let mut attempts = 0;
    let outcome = policy.schedule().any_error().with_budget(budget).retry(|| {
        attempts += 1;
        Err::<(), _>("down")
    });
    assert_eq!(outcome, Err("down"));
    attempts - 1
}

/// Runs `work` on all threads at once, and adds up their results.
fn race(work: impl Fn() -> u32 + Sync) -> u32 {
    let start = Barrier::new(THREADS);
    let run = || {
        start.wait();
        work()
    };
    thread::scope(|scope| {
        let threads = [(); THREADS].map(|()| scope.spawn(run));
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    })
}

#[test]
fn each_token_down_to_the_last_goes_to_one_thread() {
    const TOKENS: u32 = 400_000;
    let budget = Budget::new(0.0, TOKENS);
    let spent = race(|| iter::repeat_with(|| retries(&budget, 500)).take_while(|it| *it > 0).sum());
    assert_eq!((spent, budget.available()), (TOKENS, 0));
}

#[test]
fn spending_while_others_earn_neither_overdraws_nor_loses_income() {
    const CALLS: u32 = 10_000;
    let budget = Budget::new(0.5, 100);
    assert_eq!(retries(&budget, 500), 100);
    let spent = race(|| (0..CALLS).map(|_| retries(&budget, 1)).sum());
    assert_eq!((spent, budget.available()), (THREADS as u32 * CALLS / 2, 0));
}
