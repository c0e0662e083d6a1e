//! Every interleaving of a budget's own arithmetic, which is compiled here with loom's atomics.

#[path = "../../../../retry-core/src/budget/balance.rs"]
mod balance;

use balance::{TOKEN, earn, try_spend};
use loom::{
    sync::{Arc, atomic::AtomicU64},
    thread,
};
use std::sync::atomic::Ordering::Relaxed;

/// Runs the actors side by side, and gives the tokens that they spent and the balance that is left.
fn race(start: u64, actors: &[fn(&AtomicU64) -> bool]) -> (u64, u64) {
    let balance = Arc::new(AtomicU64::new(start));
    let spawn = |&actor: &fn(&AtomicU64) -> bool| {
        let balance = Arc::clone(&balance);
        thread::spawn(move || actor(&balance))
    };
    let threads: Vec<_> = actors.iter().map(spawn).collect();
    let spent = threads.into_iter().map(|thread| u64::from(thread.join().unwrap())).sum();
    (spent, balance.load(Relaxed))
}

#[test]
fn one_thread_gets_the_last_token() {
    loom::model(|| assert_eq!(race(TOKEN, &[try_spend, try_spend]), (1, 0)));
}

#[test]
fn spending_while_others_earn_neither_overdraws_nor_loses_income() {
    fn call(balance: &AtomicU64) -> bool {
        earn(balance, TOKEN / 2, 10 * TOKEN);
        try_spend(balance)
    }
    loom::model(|| assert_eq!(race(TOKEN / 2, &[call, call]), (1, TOKEN / 2)));
}

#[test]
fn earning_never_passes_the_burst() {
    fn call(balance: &AtomicU64) -> bool {
        earn(balance, TOKEN / 2, TOKEN);
        false
    }
    loom::model(|| assert_eq!(race(TOKEN / 4, &[call, call]), (0, TOKEN)));
}
