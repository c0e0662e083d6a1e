//! The memory that a million keys leave behind. It is a program of its own because counting
//! allocations slows them.

mod contenders;

use contenders::{Contender, NAMES, each};
use std::{
    future::poll_fn,
    pin::pin,
    task::{Context, Poll, Waker},
};

/// The heap that is still held after a million keys, whose calls finish or are dropped.
fn held<C: Contender>(finish: bool) -> String {
    let (flights, cx) = (C::default(), &mut Context::from_waker(Waker::noop()));
    let heap = allocation_counter::measure(|| {
        for key in 0..1_000_000 {
            let work = poll_fn(move |_| if finish { Poll::Ready(key) } else { Poll::Pending });
            assert_eq!(pin!(flights.call(key, work)).poll(cx).is_ready(), finish);
        }
    });
    format!("{:.1} KB", heap.bytes_current as f64 / 1e3)
}

fn main() {
    let row =
        |label: &str, cells: Vec<String>| bench_support::row(&[vec![label.into()], cells].concat());
    bench_support::header(&[&[""][..], &NAMES].concat());
    row("heap held after a million keys", each!(held(true)));
    row("heap held after a million cancelled keys", each!(held(false)));
}
