//! Each row is a policy, a change to ordinary inputs, and the verdicts of one call in turn.

use super::{Occasion::*, Reason::*, Verdict::*, *};
use crate::Properties;

const MS: Nanos = 1_000_000;
const S: Nanos = 1000 * MS;

type Change = fn(&mut Inputs<'_>);

/// The verdicts on a 503 that keeps coming. Attempts take no time, and `change` is applied to the
/// inputs of decision number `from` and later.
fn verdicts(policy: &str, from: usize, change: Change, count: usize) -> Vec<Verdict> {
    let policy: Policy = policy.parse().unwrap();
    let failure = &Properties::new().with("status-code", 503);
    let (mut state, mut elapsed) = (CallState::default(), 0);
    let next = |number| {
        let mut inputs = Inputs {
            occasion: Failure,
            policy: Ok(&policy),
            failure: Some(&failure),
            is_permanent: false,
            hint: None,
            hints: Hints::Honoured(None),
            elapsed,
            attempt_took: 0,
            until_deadline: None,
            wait_from: None,
            seed: 1,
            is_halted: false,
            is_cut_short: false,
            is_affordable: true,
        };
        if number >= from {
            change(&mut inputs);
        }
        let verdict = decide(&mut state, &inputs);
        if let Retry(wait) | Pause(wait) = verdict {
            elapsed += wait;
        }
        verdict
    };
    (0..count).map(next).collect()
}

#[track_caller]
fn check(from: usize, rows: &[(&str, Change, &[Verdict])]) {
    for (row, (policy, change, expected)) in rows.iter().enumerate() {
        assert_eq!(
            verdicts(policy, from, *change, expected.len()),
            *expected,
            "row {row}: {policy}"
        );
    }
}

const TWICE: &str = "periodic(1s).max_retries(2)";
const ENDLESS: &str = "periodic(1s).forever()";

#[test]
fn the_policy_and_what_comes_before_it() {
    let missing = GiveUp(MissingProperty("verb".into()));
    check(
        0,
        &[
            (TWICE, |_| {}, &[Retry(S), Retry(S), GiveUp(Exhausted)]),
            ("exponential(1s).within(5s)", |_| {}, &[Retry(S), Retry(2 * S), GiveUp(Exhausted)]),
            ("periodic(1s).only_when(status_code == 429)", |_| {}, &[GiveUp(Filtered)]),
            ("periodic(1s).only_when(verb == GET)", |_| {}, &[missing]),
            ("periodic(1s).only_when(verb == GET)", |it| it.failure = None, &[Retry(S)]),
            (ENDLESS, |it| it.is_permanent = true, &[GiveUp(Permanent)]),
            (ENDLESS, |it| it.policy = Err(&NotReplaySafe), &[GiveUp(NotReplaySafe)]),
            (ENDLESS, |it| it.until_deadline = Some(S + 1), &[Retry(S)]),
            (ENDLESS, |it| it.until_deadline = Some(S), &[GiveUp(Deadline)]),
            (TWICE, |it| it.is_affordable = false, &[GiveUp(Budget)]),
            (TWICE, |it| it.occasion = Hedge, &[Retry(0), Retry(0), GiveUp(Exhausted)]),
        ],
    );
}

#[test]
fn halts_and_nesting_hold_back_only_a_retry_that_the_policy_gives() {
    check(
        0,
        &[
            (TWICE, |it| it.is_halted = true, &[GiveUp(Halted)]),
            (ENDLESS, |it| it.is_halted = true, &[Pause(S), Pause(S)]),
            (
                ENDLESS,
                |it| (it.is_halted, it.until_deadline) = (true, Some(9 * S)),
                &[GiveUp(Halted)],
            ),
            (ENDLESS, |it| (it.is_halted, it.occasion) = (true, Hedge), &[GiveUp(Halted)]),
            (TWICE, |it| (it.is_halted, it.occasion) = (true, NotReady), &[Retry(S)]),
            ("never()", |it| it.is_halted = true, &[GiveUp(Exhausted)]),
            (TWICE, |it| it.is_cut_short = true, &[GiveUp(Nested)]),
            (TWICE, |it| (it.is_cut_short, it.occasion) = (true, NotReady), &[Retry(S)]),
            ("never()", |it| it.is_cut_short = true, &[GiveUp(Exhausted)]),
        ],
    );
}

#[test]
fn hints_that_end_a_call_or_change_nothing() {
    check(
        0,
        &[
            (TWICE, |it| it.hint = Some(S), &[Retry(S)]),
            (TWICE, |it| it.hint = Some(61 * S), &[GiveUp(Hint)]),
            (TWICE, |it| (it.hint, it.hints) = (Some(61 * S), Hints::Ignored), &[Retry(S)]),
            (
                TWICE,
                |it| (it.hint, it.hints) = (Some(3 * S), Hints::Honoured(Some(S))),
                &[GiveUp(Hint)],
            ),
            ("periodic(1s).within(90s)", |it| it.hint = Some(90 * S), &[Retry(90 * S)]),
            ("periodic(1s).within(5s)", |it| it.hint = Some(6 * S), &[GiveUp(Hint)]),
            ("never()", |it| it.hint = Some(2 * S), &[GiveUp(Exhausted)]),
            (ENDLESS, |it| it.hint = Some(Nanos::MAX), &[Retry(3600 * S)]),
            (
                ENDLESS,
                |it| (it.hint, it.hints) = (Some(9 * S), Hints::Honoured(Some(2 * S))),
                &[Retry(2 * S)],
            ),
            (
                ENDLESS,
                |it| (it.hint, it.until_deadline) = (Some(9 * S), Some(9 * S)),
                &[GiveUp(Hint)],
            ),
        ],
    );
}

#[test]
fn a_hint_is_spread_holds_through_a_skip_and_lapses_with_the_next_attempt() {
    let is_hinted =
        |verdict: &Verdict| matches!(*verdict, Retry(wait) if wait > 61 * S && wait < 74 * S);
    let only_first: Change = |it| it.hint = (it.elapsed == 0).then_some(61 * S);
    let verdicts_of = |change| verdicts(ENDLESS, 0, change, 2);
    assert!(is_hinted(&verdicts_of(only_first)[0]));
    assert_eq!(verdicts_of(only_first)[1], Retry(S));
    let then_skip: Change =
        |it| if it.elapsed == 0 { it.hint = Some(61 * S) } else { it.occasion = Skip };
    assert!(verdicts_of(then_skip).iter().all(is_hinted));
}

#[test]
fn skipped_retries_count_against_the_policy() {
    let skip: Change = |it| it.occasion = Skip;
    let after_slow_answer: Change = |it| (it.occasion, it.attempt_took) = (Skip, 200 * MS);
    check(
        1,
        &[
            (TWICE, skip, &[Retry(S), Retry(S), GiveUp(Budget)]),
            ("immediate().max_retries(2)", skip, &[Retry(0), Retry(100 * MS), GiveUp(Budget)]),
            (
                "immediate().max_total_delay(30ms)",
                skip,
                &[Retry(0), Retry(15 * MS), Retry(7_500_000)],
            ),
            ("periodic(1s).max_total_delay(1s)", after_slow_answer, &[Retry(S), GiveUp(Budget)]),
            ("immediate().within(30ms)", skip, &[Retry(0), Retry(15 * MS), Retry(7_500_000)]),
            (TWICE, after_slow_answer, &[Retry(S), Retry(S), Retry(400 * MS), GiveUp(Budget)]),
            (
                "periodic(1s).within(2100ms)",
                after_slow_answer,
                &[Retry(S), Retry(S), GiveUp(Budget)],
            ),
            (ENDLESS, |it| (it.occasion, it.is_halted) = (Skip, true), &[Retry(S), Pause(S)]),
        ],
    );
}
