//! Each way to retry without std, with the attempts and waits that it must make.

use crate::clock::{RecordingClock, Wait, set_random, take_waits};
use alloc::vec::Vec;
use core::{
    pin::pin,
    task::{Context, Poll, Waker},
    time::Duration,
};
use semantic_retry::{Classify, Policy, retry, retry_policy, time};

#[derive(Clone, Copy, Debug, PartialEq, Classify)]
enum BusError {
    #[classify(transient)]
    Busy,
    #[classify(transient)]
    Warming(#[classify(retry_after)] Duration),
    #[classify(permanent)]
    Missing,
}
use BusError::{Busy, Missing, Warming};

/// Fails with each of its errors in turn, and then gives the number of the attempt.
struct Sensor<'a> {
    errors: &'a [BusError],
    attempts: usize,
}

impl<'a> Sensor<'a> {
    fn failing(errors: &'a [BusError]) -> Self {
        Self { errors, attempts: 0 }
    }

    fn read(&mut self) -> Result<usize, BusError> {
        self.attempts += 1;
        self.errors.get(self.attempts - 1).map_or(Ok(self.attempts), |error| Err(*error))
    }
}

static STEADY: Policy = retry_policy!(exponential(10ms).only_when(transient).max_retries(3));

#[retry(policy = "exponential(10ms).only_when(transient).max_retries(3)", rerun)]
fn read(sensor: &mut Sensor<'_>) -> Result<usize, BusError> {
    sensor.read()
}

#[retry(policy = "exponential(10ms).only_when(transient).max_retries(3)", rerun)]
async fn read_async(sensor: &mut Sensor<'_>) -> Result<usize, BusError> {
    sensor.read()
}

pub fn run() {
    assert!(time::install(RecordingClock).is_ok());
    assert!(time::install(RecordingClock).is_err(), "a second clock is refused");

    follows_steady(Wait::Sleep, |sensor| STEADY.retry(|| sensor.read()));
    follows_steady(Wait::Sleep, read);
    follows_steady(Wait::Timer, |sensor| block_on(read_async(sensor)));
    follows_steady(Wait::Timer, |sensor| {
        block_on(STEADY.retry_async(|| core::future::ready(sensor.read())))
    });
    when_classifies_an_error_that_has_no_impl();
    a_time_limit_is_read_from_the_clock();
    jitter_is_drawn_from_the_clock();
}

fn follows_steady(wait: fn(Duration) -> Wait, call: fn(&mut Sensor) -> Result<usize, BusError>) {
    let check = |errors: &[BusError], outcome, millis: &[u64]| {
        let mut sensor = Sensor::failing(errors);
        assert_eq!(call(&mut sensor), outcome);
        assert_eq!(sensor.attempts, millis.len() + 1);
        assert_eq!(take_waits(), millis.iter().map(|it| wait(ms(*it))).collect::<Vec<_>>());
    };
    check(&[], Ok(1), &[]);
    check(&[Busy, Busy], Ok(3), &[10, 20]);
    check(&[Busy; 9], Err(Busy), &[10, 20, 40]);
    check(&[Busy, Missing], Err(Missing), &[10]);

    assert_eq!(call(&mut Sensor::failing(&[Warming(ms(500))])), Ok(2));
    let [Wait::Sleep(hinted) | Wait::Timer(hinted)] = take_waits()[..] else {
        panic!("one failure makes one wait")
    };
    assert!(hinted >= ms(500), "{hinted:?} is shorter than the hint");
}

fn when_classifies_an_error_that_has_no_impl() {
    #[derive(Debug, PartialEq)]
    struct Code(u8);

    let schedule = retry_policy!(periodic(5ms).max_retries(9)).schedule();
    let mut codes = [1, 1, 2, 1].into_iter().map(Code);
    let schedule = schedule.when(|code: &Code| code.0 == 1);
    assert_eq!(schedule.retry(|| Err::<(), _>(codes.next().unwrap())), Err(Code(2)));
    assert_eq!(take_waits(), [Wait::Sleep(ms(5)); 2]);
}

fn a_time_limit_is_read_from_the_clock() {
    use time::Clock;

    // Each attempt takes 40 ms, so the second ends at 90 ms, and the third at 140 ms.
    let mut sensor = Sensor::failing(&[Busy; 99]);
    let outcome = retry_policy!(periodic(10ms).within(120ms)).retry(|| {
        RecordingClock.sleep(ms(40));
        sensor.read()
    });
    assert_eq!((outcome, sensor.attempts), (Err(Busy), 3));
    assert_eq!(take_waits(), [40, 10, 40, 10, 40].map(|it| Wait::Sleep(ms(it))));
}

fn jitter_is_drawn_from_the_clock() {
    let waits = |random| {
        set_random(random);
        let mut sensor = Sensor::failing(&[Busy]);
        let policy = retry_policy!(periodic(1s).with_full_jitter().max_retries(1));
        assert_eq!(policy.retry(|| sensor.read()), Ok(2));
        take_waits()
    };
    assert_eq!(waits(u64::MAX / 3), waits(u64::MAX / 3));
    assert_ne!(waits(u64::MAX / 3), waits(u64::MAX / 7));
}

fn block_on<T>(future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    for _ in 0..100 {
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return output;
        }
    }
    panic!("the future is still pending after 100 polls")
}

const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}
