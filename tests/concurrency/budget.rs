//! Two threads that share budgets.
//!
//! They go through a long row of budgets in the same order. The thread behind is refused its retries,
//! so it catches up, and the two keep meeting at the same budget.

use semantic_retry::{Budget, Policy};
use std::{sync::Barrier, thread};

const BUDGETS: usize = 10_000;

/// Makes a call that always fails and may retry once, and gives the retries that it made.
fn retries(budget: &Budget) -> u32 {
    let schedule = Policy::immediate().max_retries(1).schedule().any_error().with_budget(budget);
    let mut attempts = 0;
    let outcome = schedule.retry(|| {
        attempts += 1;
        Err::<(), _>("down")
    });
    assert_eq!(outcome, Err("down"));
    attempts - 1
}

/// Each thread makes one call on each budget. Gives the retries that each budget paid for.
fn race(budgets: &[Budget]) -> Vec<u32> {
    let start = Barrier::new(2);
    let calls = || {
        start.wait();
        budgets.iter().map(retries).collect::<Vec<_>>()
    };
    thread::scope(|threads| {
        let other = threads.spawn(calls);
        calls().into_iter().zip(other.join().unwrap()).map(|(ours, theirs)| ours + theirs).collect()
    })
}

#[test]
fn one_thread_gets_the_last_token() {
    let budgets: Vec<_> = (0..BUDGETS).map(|_| Budget::new(0.0, 1)).collect();
    for (paid, budget) in race(&budgets).into_iter().zip(&budgets) {
        assert_eq!((paid, budget.available()), (1, 0));
    }
}

#[test]
fn spending_while_another_thread_earns_neither_overdraws_nor_loses_income() {
    // Each starts empty, and the two calls earn one token between them.
    let budgets: Vec<_> = (0..BUDGETS).map(|_| Budget::new(0.5, 1)).collect();
    assert!(budgets.iter().all(|budget| retries(budget) == 1));
    for (paid, budget) in race(&budgets).into_iter().zip(&budgets) {
        assert_eq!((paid, budget.available()), (1, 0));
    }
}
