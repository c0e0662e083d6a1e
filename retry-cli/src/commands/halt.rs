//! `halt` and `resume`.

use crate::{
    arguments::Location,
    document,
    failure::{CommandError, CommandResult, Exit},
    files::{Edit, LoadedRules},
    output::{GREEN, Printout, RED, name, paint, plain, warning},
    reach,
};
use semantic_retry_core::{
    Predicate,
    manifest::read_predicate,
    model::{Builtin, Halt, PredicateNode},
    syntax::parse_duration,
};
use serde_json::{Value as Json, json};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub fn halt(
    location: &Location,
    when: Option<&str>,
    duration: Option<&str>,
) -> CommandResult<Printout> {
    let (rules, ()) = add(location, when, duration).map_err(|mut failure| {
        if failure.exit != Exit::Unconfirmed {
            failure.messages.push("this halt is NOT in force".into());
        }
        failure
    })?;
    let mut lines = banner(&rules);
    // In full, since a bare `resume` would lift other halts too, or those of another environment.
    let mut undo = format!("retry-policy resume -e {}", for_shell(&rules.environment));
    if let [_, .., added] = &rules.store.halts[..] {
        undo += &format!(" --when {}", for_shell(&added.when.to_string()));
    }
    lines.push(format!("First attempts still go. To undo: {undo}"));
    Ok(Printout::new(lines, data(&rules)))
}

fn for_shell(word: &str) -> String {
    if name(word) == word {
        word.into()
    } else {
        format!("'{}'", plain(word).replace('\'', r"'\''"))
    }
}

fn add(
    location: &Location,
    when: Option<&str>,
    duration: Option<&str>,
) -> CommandResult<(LoadedRules, ())> {
    let (when, findings) = read_predicate("--when", when.unwrap_or("true"))?;
    // A halt with a misspelt property would stop nothing, and say that it had.
    if !findings.is_empty() {
        return Err(CommandError { exit: Exit::Invalid, messages: findings });
    }
    if let Some(miss) = reach::miss(&when) {
        return Err(Exit::Invalid.because(format_args!("--when: {}", miss.reason), miss.help));
    }
    let until = duration.map(end_of).transpose()?;
    location.edit(Edit::Halt, |rules| {
        location.check_halted_functions(&rules.environment, &when)?;
        warn_of_narrow_reach(rules, &when);
        rules.store.halts.retain(|halt| halt.when != when);
        rules.store.halts.push(Halt { when, until });
        Ok(())
    })
}

/// Says where a halt that is written may still stop less than it seems to.
fn warn_of_narrow_reach(rules: &LoadedRules, when: &Predicate) {
    if rules.is_new {
        warning(format_args!(
            "no file had the environment {}; check that it is the name that the service gives `Source::new`",
            name(&rules.environment)
        ));
    }
    let mut needs_operation = false;
    when.visit_tests(false, &mut |node, _| {
        let PredicateNode::Test(test) = node else { return };
        needs_operation |=
            test.prop.builtin().is_some_and(|it| !it.is_about_failure() && it != Builtin::Function);
    });
    if needs_operation {
        warning(
            "schedules and `rerun` functions have no verb or URI, so they keep retrying; \
             to stop a function, halt `--when 'function == NAME'`",
        );
    }
}

/// The first whole second by which `duration` has passed.
fn end_of(duration: &str) -> CommandResult<SystemTime> {
    let invalid = |message: &str| {
        let help = "write one such as `90s`, `15m` or `2h`; for no end, leave `--for` out";
        Exit::Invalid.because(format_args!("--for: {message}"), help)
    };
    let duration = parse_duration(duration).map_err(|it| invalid(&it.message))?;
    if duration.is_zero() {
        return Err(invalid("the duration is zero"));
    }
    let now = UNIX_EPOCH.elapsed().unwrap_or_default();
    Ok(UNIX_EPOCH + Duration::from_secs((now + duration).as_secs() + 1))
}

pub fn resume(location: &Location, when: Option<&str>) -> CommandResult<Printout> {
    let when = when.map(|text| read_predicate("--when", text)).transpose()?.map(|(when, _)| when);
    let edit = if when.is_some() { Edit::Resume } else { Edit::ResumeAll };
    let (rules, lifted) = location.edit(edit, |rules| {
        let is_meant = |halt: &mut Halt| when.as_ref().is_none_or(|when| halt.when == *when);
        let lifted: Vec<_> = rules.store.halts.extract_if(.., is_meant).collect();
        if lifted.is_empty() && !rules.store.halts.is_empty() {
            let halts: String = rules.halts().map(|halt| format!("\n  {}", halt.when)).collect();
            let help = format!("leave `--when` out to lift them all, or give one of:{halts}");
            return Err(Exit::Lookup.because("no halt has that predicate", help));
        }
        Ok(lifted)
    })?;
    let environment = name(&rules.environment);
    let line = |halt: &Halt| format!("{} {environment}: {}", paint(GREEN, "RESUMED"), scope(halt));
    let mut lines: Vec<_> = lifted.iter().map(line).chain(banner(&rules)).collect();
    if rules.halts().next().is_none() {
        lines.push(format!("Nothing is halted in {environment}."));
    }
    Ok(Printout::new(lines, data(&rules)))
}

/// A line for each halt in force.
pub fn banner(rules: &LoadedRules) -> Vec<String> {
    rules.halts().map(|halt| describe(rules, halt)).collect()
}

pub fn describe(rules: &LoadedRules, halt: &Halt) -> String {
    let end = halt.until.map_or("until resumed".into(), |until| {
        let left = until.duration_since(SystemTime::now()).unwrap_or_default().as_secs();
        let left = humantime::format_duration(Duration::from_secs(left));
        format!("for {left}, until {}", humantime::format_rfc3339_seconds(until))
    });
    format!("{} {}: {}, {end}", paint(RED, "HALTED"), name(&rules.environment), scope(halt))
}

fn scope(halt: &Halt) -> String {
    match halt.when == Predicate::always() {
        true => "all retries and hedges".into(),
        false => format!("retries and hedges where {}", halt.when),
    }
}

fn data(rules: &LoadedRules) -> Json {
    json!({ "environment": rules.environment, "halts": rules.halts().map(document::halt).collect::<Json>() })
}
