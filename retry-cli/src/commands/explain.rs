//! `explain`.

use super::edit::warn;
use crate::{
    arguments::Location,
    failure::{CommandResult, Exit},
    output::{self, BOLD, CYAN, Printout, name, paint},
    timeline::{MAX_RETRIES, Range, TimedRetry, Timeline},
};
use semantic_retry_core::{
    NamedPolicy, Policy,
    manifest::{Snippet, read_snippet},
    model::Modifier,
};
use serde_json::{Value as Json, json};
use std::time::Duration;

const BAR_WIDTH: f64 = 32.0;

pub fn explain(location: &Location, subject: &str, rows: usize) -> CommandResult<Printout> {
    let (policy, rule) = policy_of(location, subject)?;
    let mut lines = Vec::from_iter(rule.as_ref().map(heading));
    let timeline = Timeline::of(&policy);
    let shown = &timeline.retries[..rows.min(timeline.retries.len())];
    lines.extend([paint(BOLD, &policy), String::new()]);
    if !shown.is_empty() {
        lines.extend(chart(shown));
        lines.extend((shown.len() < timeline.retries.len()).then(|| "…".into()));
        lines.push(String::new());
    }
    lines.push(format!("{} {}", paint(BOLD, "Worst case:"), worst_case(&policy, &timeline)));
    let (mut has_only, mut has_except) = (false, false);
    policy.visit_modifiers(&mut |modifier| {
        has_only |= matches!(modifier, Modifier::OnlyWhen(_));
        has_except |= matches!(modifier, Modifier::ExceptWhen(_));
    });
    lines.extend(has_only.then(|| "This assumes that every `only_when` passes.".into()));
    lines.extend(has_except.then(|| "This assumes that no `except_when` holds.".into()));

    let range = |it: Range| json!({ "shortest": it.shortest.as_secs_f64(), "longest": it.longest.as_secs_f64() });
    let retry =
        |it: &TimedRetry| json!({ "waitSeconds": range(it.wait), "totalSeconds": range(it.total) });
    let is_known = !timeline.is_cut_short;
    let data = json!({
        "policy": policy,
        "retries": shown.iter().map(retry).collect::<Json>(),
        "worstCase": {
            "attempts": is_known.then_some(timeline.retries.len() + 1),
            "seconds": is_known.then_some(timeline.longest().as_secs_f64()),
            "sampled": timeline.is_sampled,
        },
    });
    Ok(Printout::new(lines, data))
}

/// The policy that `subject` gives or names, and its rule if it has one.
pub fn policy_of(
    location: &Location,
    subject: &str,
) -> CommandResult<(Policy, Option<NamedPolicy>)> {
    let rule = match find(location, subject)? {
        Snippet::Policy(policy) => return Ok((policy, None)),
        Snippet::Rule(rule) => rule,
        Snippet::Fragment(rules) => match &rules[..] {
            [rule] => rule.clone(),
            _ => return Err(Exit::Usage.because("there are several rules", "give one at a time")),
        },
        Snippet::Predicate(_) => {
            return Err(
                Exit::Invalid.because("a predicate has no waits", "give a policy or a rule")
            );
        }
    };
    Ok((rule.strategy().clone(), Some(rule)))
}

/// A rule's name can be any text, so the files decide what does not parse or is a single word.
fn find(location: &Location, subject: &str) -> CommandResult<Snippet> {
    let is_one_word = !subject.contains(['(', '{', ':']);
    let snippet = match read_snippet("input", subject) {
        Ok(snippet) if !is_one_word => return Ok(warn(snippet)),
        snippet => snippet,
    };
    match (location.read().and_then(|rules| rules.get(subject).cloned()), snippet) {
        (Ok(rule), _) => {
            rule.lints().iter().for_each(output::warning);
            Ok(Snippet::Rule(rule))
        }
        (Err(failure), Err(_)) if is_one_word => Err(failure),
        (Err(_), snippet) => Ok(warn(snippet?)),
    }
}

fn heading(rule: &NamedPolicy) -> String {
    let (priority, predicate) = (rule.priority(), rule.applicability());
    format!("{}, priority {priority}, applies when {predicate}", name(rule.name()))
}

/// A bar is solid up to the shortest wait, and shaded up to the longest.
fn chart(retries: &[TimedRetry]) -> Vec<String> {
    let scale = retries.iter().map(|retry| retry.wait.longest).max().unwrap_or_default();
    let cells = |wait: Duration| (wait.div_duration_f64(scale) * BAR_WIDTH).ceil() as usize;
    let row = |(index, TimedRetry { wait, total }): (usize, &TimedRetry)| {
        let (solid, whole) = (cells(wait.shortest), cells(wait.longest));
        let bar = "█".repeat(solid) + &"░".repeat(whole - solid);
        [(index + 1).to_string(), span(*wait), span(*total), paint(CYAN, bar)]
    };
    let rows: Vec<_> = retries.iter().enumerate().map(row).collect();
    output::table(["RETRY", "WAIT", "TOTAL", ""], &rows)
}

fn worst_case(policy: &Policy, timeline: &Timeline) -> String {
    let (attempts, waited) = (timeline.retries.len() + 1, time(timeline.longest()));
    let about = if timeline.is_sampled { "about " } else { "" };
    if attempts == 1 {
        "1 attempt, and no retry".into()
    } else if !timeline.is_cut_short {
        format!(
            "{attempts} attempts and {about}{waited} of waiting, besides the time that attempts take"
        )
    } else if !policy.has_limit() {
        "it never gives up".into()
    } else {
        format!(
            "more than {MAX_RETRIES} attempts, the first {MAX_RETRIES} within {about}{waited} of waiting"
        )
    }
}

fn span(range: Range) -> String {
    match [range.shortest, range.longest].map(time) {
        [shortest, longest] if shortest == longest => shortest,
        [shortest, longest] => format!("{shortest} – {longest}"),
    }
}

/// A time to about three figures.
pub fn time(time: Duration) -> String {
    let step: u128 = match time.as_millis() {
        0 => 1_000,
        1..100 => 100_000,
        100..1_000 => 1_000_000,
        1_000..60_000 => 10_000_000,
        60_000..86_400_000 => 1_000_000_000,
        _ => 3_600_000_000_000,
    };
    let nanos = (time.as_nanos() + step / 2) / step * step;
    match nanos {
        1..60_000_000_000 => format!("{:?}", Duration::from_nanos(nanos as u64)),
        _ => humantime::format_duration(Duration::from_secs((nanos / 1_000_000_000) as u64))
            .to_string(),
    }
}
