//! The interleavings of singleflight's hand-over, on its own source with loom's `Mutex`.

#[path = "../../../retry-core/src/runtime/singleflight/flights.rs"]
mod flights;

use flights::{Flights, Ticket};
use loom::{
    future::block_on,
    sync::{Mutex, MutexGuard},
    thread::{self, JoinHandle},
};
use std::{future::poll_fn, task::Waker};

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap()
}

type List = Mutex<Flights<u8, u8>>;
type Caller = Ticket<'static, u8, u8>;

fn join(list: &'static List) -> Caller {
    Ticket::join(list, 0, 0, Waker::noop())
}

/// The caller's result, which is `own` only if it led.
fn finish(mut ticket: Caller, own: u8) -> u8 {
    block_on(poll_fn(|cx| ticket.poll_result(cx.waker()))).unwrap_or_else(|| {
        assert!(ticket.leads());
        ticket.land(&own);
        own
    })
}

/// Runs `scenario` in every order with up to three preemptions, or `LOOM_MAX_PREEMPTIONS`. Loom itself
/// fails one in which a caller is never woken.
fn model(scenario: fn(&'static List)) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound.get_or_insert(3);
    model.check(move || {
        let list = Box::leak(Box::new(Mutex::new(Flights::new())));
        scenario(list);
        assert_eq!(lock(list).len(), 0, "a key is left");
    });
}

/// Joins the flight now, and runs `then` with the ticket on another thread.
fn waiter<R: 'static>(
    list: &'static List,
    then: impl FnOnce(Caller) -> R + 'static,
) -> JoinHandle<R> {
    let ticket = join(list);
    thread::spawn(move || then(ticket))
}

#[test]
fn exactly_one_of_two_waiters_takes_over() {
    model(|list| {
        let leader = join(list);
        let waiters = [1, 2].map(|own| waiter(list, move |ticket| finish(ticket, own)));
        drop(leader);
        let results = waiters.map(|waiter| waiter.join().unwrap());
        assert!(matches!(results, [1, 1] | [2, 2]), "{results:?}");
    });
}

#[test]
fn an_heir_that_leaves_wakes_the_next() {
    model(|list| {
        let leader = join(list);
        let heir = waiter(list, drop);
        let last = waiter(list, |ticket| finish(ticket, 2));
        drop(leader);
        heir.join().unwrap();
        assert_eq!(last.join().unwrap(), 2);
    });
}

#[test]
fn a_result_reaches_a_waiter_while_another_leaves() {
    model(|list| {
        let leader = join(list);
        let leaver = waiter(list, drop);
        let stayer = waiter(list, |ticket| finish(ticket, 2));
        assert_eq!(finish(leader, 0), 0);
        leaver.join().unwrap();
        assert_eq!(stayer.join().unwrap(), 0);
    });
}

#[test]
fn a_newcomer_during_a_hand_over_leads_or_shares() {
    model(|list| {
        let leader = join(list);
        let heir = waiter(list, |ticket| finish(ticket, 1));
        let newcomer = thread::spawn(move || finish(join(list), 2));
        drop(leader);
        let results = [heir, newcomer].map(|caller| caller.join().unwrap());
        assert!(matches!(results, [1, 1] | [2, 2] | [1, 2]), "{results:?}");
    });
}

#[test]
fn the_key_goes_when_every_caller_leaves_at_once() {
    model(|list| {
        let leader = join(list);
        let waiters = [(); 2].map(|()| waiter(list, drop));
        drop(leader);
        for waiter in waiters {
            waiter.join().unwrap();
        }
    });
}
