//! What a halt does to running calls, and what an operator's rule does to a `rerun` function.

use crate::folder::Folder;
use semantic_retry::{Classify, Event, Reason, Registry, Source, retry, retry_policy};
use std::{
    cell::{Cell, RefCell},
    io,
    time::Duration,
};
use tokio::time::{Instant, sleep};

struct Operator {
    folder: Folder,
    registry: Registry,
}

impl Operator {
    fn halting(when: &str) -> Self {
        let operator = Self { folder: Folder::new(), registry: Registry::new() };
        operator.write(&format!("[when: {when}]"));
        operator
    }

    fn write(&self, halts: &str) {
        let store = self.folder.write("store.yaml", format!("retryHalts: {{ prod: {halts} }}"));
        self.registry.load(&Source::new("prod").store(store)).unwrap();
    }
}

#[derive(Debug, Classify)]
#[classify(transient)]
struct Down(#[classify(prop = "tenant")] &'static str);

#[tokio::test(start_paused = true)]
async fn an_endless_loop_pauses_and_carries_on_when_the_halt_ends() {
    let (operator, start) = (Operator::halting("prop('tenant') == acme"), Instant::now());
    let (attempts, events) = (RefCell::new(vec![]), RefCell::new(Vec::<Event>::new()));
    let schedule = retry_policy!(periodic(1s).forever()).schedule();
    let schedule = schedule.on_event(|event| events.borrow_mut().push(event.clone()));
    let reconnect = schedule.retry_async(|| async {
        attempts.borrow_mut().push(start.elapsed().as_secs());
        if attempts.borrow().len() < 3 { Err(Down("acme")) } else { Ok(()) }
    });
    let resume = async {
        sleep(Duration::from_secs(600)).await;
        operator.write("[]");
    };
    tokio::join!(operator.registry.enter_async(reconnect), resume).0.unwrap();
    assert_eq!(attempts.take(), [0, 601, 602]);
    let paused: Vec<_> =
        events.take().iter().map(|it| (it.is_paused(), it.reason().cloned())).collect();
    assert_eq!(paused, [(true, None), (false, None)]);
}

#[test]
fn a_blocking_loop_carries_on_when_the_halt_expires() {
    let operator = Operator::halting("true");
    let until = std::time::SystemTime::now() + Duration::from_millis(600);
    operator
        .write(&format!("[{{ when: true, until: '{}' }}]", humantime::format_rfc3339_nanos(until)));
    let mut answers = [Err(Down("")), Ok(())].into_iter();
    let reconnect = || retry_policy!(immediate().forever()).retry(|| answers.next().unwrap());
    operator.registry.enter(reconnect).unwrap();
    assert!(std::time::SystemTime::now() >= until);
}

#[test]
fn a_poll_goes_on_and_a_call_with_a_limit_gives_up() {
    let (operator, polls, last) = (Operator::halting("true"), Cell::new(0), RefCell::new(vec![]));
    let poll = retry_policy!(immediate().max_retries(9))
        .schedule()
        .until(|_: &()| polls.replace(polls.get() + 1) == 3)
        .on_event(|event| last.borrow_mut().push(event.clone()));
    operator.registry.enter(|| poll.retry(|| io::Result::Ok(()))).unwrap();
    assert!(last.take()[0].to_string().ends_with("attempt 1 was not ready; retrying in 0ns"));
    operator.registry.enter(|| poll.retry(|| Err(io::Error::other("down")))).unwrap_err();
    assert_eq!(last.take()[0].reason(), Some(&Reason::Halted));
}

#[test]
fn a_tuned_rule_retries_what_the_function_filters_out_only_if_it_asks_for_it() {
    #[derive(Classify)]
    struct Status(#[classify(status_code)] u16);

    #[retry(policy = "immediate().only_when(transient).max_retries(2)", rerun, rule = "llm")]
    fn complete(status: u16, sent: &mut u32) -> Result<(), Status> {
        *sent += 1;
        Err(Status(status))
    }
    for (rule, for_400, for_503) in [
        ("named('llm', immediate().max_retries(6))", 1, 7),
        ("named('llm', immediate().only_when(status_code >= 400).max_retries(6))", 7, 7),
        ("named('llm', immediate().max_retries(6)).applies_when(status_code == 400)", 7, 7),
        ("named('llm', immediate().max_retries(6)).applies_when(status_code == 503)", 1, 7),
        ("named('llm', never())", 1, 1),
    ] {
        let registry = Registry::new();
        registry.set(rule.parse().unwrap()).unwrap();
        let sent = [400, 503].map(|status| {
            let mut sent = 0;
            assert!(registry.enter(|| complete(status, &mut sent)).is_err());
            sent
        });
        assert_eq!(sent, [for_400, for_503], "{rule}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_halt_reaches_a_backoff_and_a_stop_ends_its_pause() {
    let (operator, start) = (Operator::halting("true"), Instant::now());
    let calls = async {
        assert!(!retry_policy!(periodic(1s).max_retries(3)).backoff().wait(&Down("")).await);
        let stopped = semantic_retry::rerun!(
            policy = "periodic(1s).forever()",
            stop_on = sleep(Duration::from_secs(60)),
            report,
            std::future::ready(Err::<(), _>(Down(""))).await
        );
        assert_eq!((stopped.unwrap_err().attempts(), start.elapsed().as_secs()), (1, 60));
        assert!(retry_policy!(periodic(1s).forever()).backoff().wait(&Down("")).await);
    };
    let resume = async {
        sleep(Duration::from_secs(600)).await;
        operator.write("[]");
    };
    tokio::join!(operator.registry.enter_async(calls), resume);
    assert_eq!(start.elapsed().as_secs(), 601);
}
