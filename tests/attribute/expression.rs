//! `rerun!`.

use crate::{
    awaited,
    failures::{Calls, Failure, secs},
    timed,
};
use semantic_retry::{Policy, Reason, rerun, retry, retry_policy, testing::VirtualClock};
use std::{future::ready, io};

struct Shop {
    upload_policy: Policy,
    log: Vec<String>,
}

impl Shop {
    async fn step(&mut self, name: String, failures: usize) -> io::Result<usize> {
        let earlier = self.log.iter().filter(|it| it[..1] == name[..1]).count();
        self.log.push(name);
        if earlier < failures { Err(io::ErrorKind::TimedOut.into()) } else { Ok(earlier) }
    }

    #[retry(policy = "exponential(50ms).max_retries(5)")]
    async fn checkout(&mut self) -> io::Result<usize> {
        self.step("reserve".into(), 0).await?;
        let quote = rerun!(self.step("quote".into(), 2).await)?;
        rerun!(
            policy = self.upload_policy,
            attempt = n,
            self.step(format!("upload {quote} {n}"), 1).await
        )
    }
}

#[test]
fn it_borrows_self_and_follows_the_override_or_its_own_policy() {
    let mut shop = Shop { upload_policy: retry_policy!(periodic(7ms).max_retries(1)), log: vec![] };
    let (outcome, waits) = awaited(shop.checkout());
    assert_eq!((outcome.unwrap(), waits), (1, vec![50, 100, 7]));
    assert_eq!(shop.log, ["reserve", "quote", "quote", "quote", "upload 2 1", "upload 2 2"]);
}

#[test]
fn without_a_policy_it_takes_the_innermost_override_that_applies_or_else_the_default() {
    fn doomed(status: u16) -> Result<(), Failure> {
        rerun!(Err(Failure::Status(status)))
    }
    #[retry(policy = "periodic(2ms).max_retries(1)", applies_when = "status_code == 429")]
    fn inner(status: u16) -> Result<(), Failure> {
        doomed(status)
    }
    #[retry(policy = retry_policy!(periodic(1s).within({ limit })))]
    fn outer(status: u16, limit: std::time::Duration) -> Result<(), Failure> {
        inner(status)
    }
    let limit = crate::failures::ms(2500);
    assert_eq!(timed(|| outer(429, limit)).1, [2]);
    assert_eq!(timed(|| outer(404, limit)).1, [1000, 1000]);
    let waits = timed(|| doomed(404)).1;
    assert!(matches!(waits[..], [100..=115, 300..=345, 900..=1035]), "{waits:?}");
    assert_eq!(timed(|| rerun!(Err::<(), _>(Failure::Fatal))).1, []);
}

#[test]
fn it_is_async_only_if_the_expression_itself_awaits() {
    let calls = Calls::new();
    let blocking =
        || rerun!(futures_lite::future::block_on(async { ready(calls.succeed_at(2)).await }));
    assert_eq!(timed(blocking).0, Ok(2));
    let joined = async { rerun!(tokio::try_join!(ready(calls.succeed_at(4)), ready(Ok(0)))) };
    assert_eq!(awaited(joined).0, Ok((4, 0)));
}

#[test]
fn a_block_may_use_the_question_mark_and_consume_a_clone() {
    let (calls, name) = (Calls::new(), String::from("tea"));
    let (outcome, _): (Result<_, Failure>, _) = timed(|| {
        rerun!(policy = "immediate().max_retries(2)", clone(name), {
            let owned = name + "pot";
            Ok((calls.succeed_at(3)?, owned))
        },)
    });
    assert_eq!(outcome, Ok((3, "teapot".into())));
}

#[test]
fn a_variable_may_have_the_name_of_a_key() {
    let report = Err::<(), _>("down");
    assert_eq!(timed(|| rerun!(policy = "never()", report)).0, Err("down"));
}

#[test]
fn two_on_one_line_are_two_calls_and_nested_ones_add_up() {
    static TWICE: Policy = retry_policy!(immediate().max_retries(2));
    let (calls, mut seen) = (Calls::new(), vec![]);
    let mut note = |event: &semantic_retry::Event| seen.push(event.clone());
    let _ = rerun!(policy = TWICE, rerun!(policy = TWICE, on_event = &mut note, calls.fail(())));
    assert_eq!((calls.take(), seen[4].reason()), (5, Some(&Reason::Nested)));
    assert!(seen[0].site().unwrap().starts_with(file!()));

    let mut sites = vec![];
    macro_rules! site {
        () => {
            rerun!(
                policy = "never()",
                on_event = |it| sites.push(it.site().map(String::from)),
                Err::<(), _>(())
            )
        };
    }
    let _ = (site!(), site!());
    assert_ne!(sites[0], sites[1]);
}

#[tokio::test(start_paused = true)]
async fn async_waits_leave_the_thread_to_other_tasks() {
    let lock = std::sync::Arc::new(tokio::sync::Mutex::new(7));
    let held = lock.clone().lock_owned().await;
    tokio::spawn(async move { drop((tokio::time::sleep(secs(90)).await, held)) });
    let started = tokio::time::Instant::now();
    let guard = rerun!(policy = "periodic(1m).max_retries(5)", async_waits, lock.try_lock());
    assert_eq!((*guard.unwrap(), started.elapsed()), (7, secs(120)));
}

#[test]
fn async_waits_serve_a_macro_that_hides_its_await() {
    macro_rules! fail {
        () => {
            ready(Err::<(), _>(Failure::Flaky)).await
        };
    }
    let call = async { rerun!(policy = "waits([1s])", async_waits, fail!()) };
    assert_eq!(awaited(call), (Err(Failure::Flaky), vec![1000]));
}

#[test]
fn try_for_makes_a_last_attempt_as_its_time_is_up() {
    let clock = VirtualClock::new();
    clock.advance(secs(100));
    let call = |hint| {
        clock.run(|| {
            rerun!(policy = "periodic(3s).try_for(10s)", hint_from = |_| hint, report, {
                clock.advance(secs(1));
                Err::<(), _>(Failure::Flaky)
            })
        })
    };
    assert_eq!(call(None).unwrap_err().attempts(), 4);
    assert_eq!(clock.sleeps(), [3, 3, 1].map(secs));
    // The other side's wait is never cut short.
    assert_eq!(call(Some(secs(20))).unwrap_err().reason(), &Reason::Hint);

    let plain = || rerun!(policy = "periodic(3s).try_for(4s)", Err::<(), _>(Failure::Flaky));
    assert!(clock.run(plain).is_err());
    assert_eq!(clock.sleeps()[3..], [3, 1].map(secs));
}
