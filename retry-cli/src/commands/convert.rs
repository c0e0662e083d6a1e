//! `convert`.

use crate::{
    arguments::{Format, Location},
    document::{self, Syntax},
    failure::{CommandResult, Exit},
    golem,
    output::{self, Printout},
};
use semantic_retry_core::manifest::{
    HALTS_KEY, RULES_KEY, Reader, RuleFile, Snippet, Tier, has_includes, read_from, read_snippet,
    read_text,
};
use serde_json::json;
use std::{io, path::Path};

pub fn convert(
    location: &Location,
    input: Option<&str>,
    format: Format,
) -> CommandResult<Printout> {
    let (origin, text) = match (input, &location.manifest) {
        (None, Some(path)) => {
            return file(location, location.manifest_reader().open(path)?, format);
        }
        (None, None) => {
            let help = "give a policy, a predicate, a rule or a file, or `-` to read stdin";
            return Err(Exit::Usage.because("there is nothing to convert", help));
        }
        (Some("-"), _) => ("stdin", read_from(Path::new("stdin"), io::stdin())?),
        (Some(path), _) if is_a_path(path) => match read_text(Path::new(path))? {
            Some(text) => (path, text),
            None => {
                return Err(Exit::Invalid
                    .because(format_args!("{path}: there is no such file"), "check the path"));
            }
        },
        (Some(text), _) => ("input", text.into()),
    };
    if text.contains(RULES_KEY) || text.contains(HALTS_KEY) || has_includes(&text) {
        return file(location, store_or_manifest(location, Path::new(origin), &text)?, format);
    }
    let mut snippet = read_snippet(origin, &text)?.0;
    if format != Format::Text {
        snippet = golem::mend_snippet(origin, snippet);
    }
    let (text, data) = match snippet {
        Snippet::Policy(policy) => (policy.to_string(), json!(policy)),
        Snippet::Predicate(predicate) => (predicate.to_string(), json!(predicate)),
        Snippet::Rule(rule) => (rule.to_string(), json!(rule)),
        Snippet::Fragment(rules) => {
            let lines: Vec<_> = rules.iter().map(ToString::to_string).collect();
            let data = rules.iter().map(|rule| (rule.name(), document::parts(rule, Syntax::Golem)));
            (lines.join("\n"), data.collect())
        }
    };
    Ok(Printout::new(vec![text], data))
}

/// Only a store has halts and removals, and only a manifest has `includes` and other tools' keys.
fn store_or_manifest(location: &Location, path: &Path, text: &str) -> CommandResult<RuleFile> {
    let is_a_store = Reader::salvage(path, Some(text)).is_ok()
        || text.lines().any(|line| line.starts_with(HALTS_KEY));
    Ok(match is_a_store {
        true => Reader::new(Tier::Store).read(path, Some(text))?,
        false => location.manifest_reader().read_and_include(path, text)?,
    })
}

fn is_a_path(input: &str) -> bool {
    let path = Path::new(input);
    path.is_file() || path.extension().is_some_and(|it| it == "yaml" || it == "yml" || it == "json")
}

/// As text, a file is YAML whose policies and predicates are in the text syntax.
fn file(location: &Location, mut file: RuleFile, format: Format) -> CommandResult<Printout> {
    if let Some(only) = &location.environment {
        file.environment(only)?;
        file.environments.retain(|name, _| name == only);
    }
    if !file.other_keys.is_empty() {
        output::note(format_args!("left out, as they hold no rules: {:?}", file.other_keys));
    }
    if format != Format::Text {
        golem::mend_file(&mut file);
    }
    let text = output::yaml(&document::file(&file.environments, Syntax::Text))?;
    Ok(Printout::new(vec![text], document::file(&file.environments, Syntax::Golem)))
}
