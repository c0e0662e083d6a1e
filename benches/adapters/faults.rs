//! The long form of the fault matrix, for a million calls or as many as the argument says:
//!
//! `cargo bench -p semantic-retry-adapter-benches --bench faults -- 1000000`

use semantic_retry_adapter_tests::matrix::{self, Case, Load};
use std::{env, hint, process::ExitCode, thread, time::Instant};

const LOAD: Load = Load { callers: 8, calls_each: 8 };

fn main() -> ExitCode {
    // Cargo adds `--bench`.
    let argument = env::args().skip(1).find(|argument| !argument.starts_with("--"));
    let Ok(calls) = argument.as_deref().map_or(Ok(1_000_000), str::parse::<usize>) else {
        eprintln!("the argument is a number of calls, such as 1000000");
        return ExitCode::FAILURE;
    };

    // Races show when a thread is paused in the middle of sending, so the cores are overbooked.
    let cores = thread::available_parallelism().map_or(1, usize::from);
    for _ in 0..cores {
        thread::spawn(|| {
            loop {
                hint::spin_loop();
            }
        });
    }
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    let runtime = runtime.worker_threads(4 * cores).enable_all().build().unwrap();

    let mut cases = Case::all();
    fastrand::Rng::with_seed(0).shuffle(&mut cases);
    let faults = calls.div_ceil(LOAD.callers * LOAD.calls_each);
    let (kinds, start) = (cases.len().min(faults), Instant::now());
    let tally = runtime.block_on(matrix::run(cases.into_iter().cycle().take(faults), LOAD, 8));

    for violation in &tally.violations {
        println!("{violation}");
    }
    println!(
        "{} calls met {faults} faults, in {kinds} cases, in {:.0?}",
        tally.calls,
        start.elapsed()
    );
    println!("{} idempotent calls ran more than once", tally.repeated);
    println!("{} other calls ended in an error, since they might have run", tally.given_up);
    println!("{} broken promises", tally.violations.len());
    if tally.violations.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
