//! Times contestants side by side, and prints Markdown tables.
//!
//! Contestants take turns, and each keeps its best round. Ratios carry over to other machines better
//! than times do. The aim is half of the best peer's cost. The benchmarks print more rows than the
//! manual keeps.

use std::time::{Duration, Instant};

const ROUNDS: usize = 60;
const ROUND: Duration = Duration::from_millis(2);

/// Runs its work the given number of times.
pub type Contestant<'a> = (&'a str, Box<dyn FnMut(u64) + 'a>);

/// A contestant that repeats `work`, with the loop compiled around it.
pub fn repeat<'a, R>(name: &'a str, mut work: impl FnMut() -> R + 'a) -> Contestant<'a> {
    (name, Box::new(move |times| (0..times).for_each(|_| drop(std::hint::black_box(work())))))
}

/// Nanoseconds per run of each contestant. They take turns, and each keeps its best round, so
/// that other load on the machine favours none.
pub fn race<'a>(mut contestants: Vec<Contestant<'a>>) -> Vec<(&'a str, f64)> {
    let time = |work: &mut dyn FnMut(u64), times| {
        let start = Instant::now();
        work(times);
        start.elapsed()
    };
    let mut times = vec![1_u64; contestants.len()];
    for ((_, work), times) in contestants.iter_mut().zip(&mut times) {
        // One slow run may only have been interrupted.
        while (0..3).any(|_| time(work, *times) < ROUND) {
            *times *= 2;
        }
    }
    let mut best: Vec<_> = contestants.iter().map(|(name, _)| (*name, f64::INFINITY)).collect();
    for _ in 0..ROUNDS {
        for (((_, work), times), (_, best)) in contestants.iter_mut().zip(&times).zip(&mut best) {
            *best = best.min(time(work, *times).as_nanos() as f64 / *times as f64);
        }
    }
    best
}

/// A time in the unit that suits it.
pub fn show(nanos: f64) -> String {
    match nanos {
        ..100.0 => format!("{nanos:.1} ns"),
        ..1e3 => format!("{nanos:.0} ns"),
        ..1e6 => format!("{:.2} µs", nanos / 1e3),
        _ => format!("{:.1} ms", nanos / 1e6),
    }
}

/// Starts a table.
pub fn header(columns: &[&str]) {
    println!("\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

/// Adds a row to the table.
pub fn row(cells: &[String]) {
    println!("| {} |", cells.join(" | "));
}
