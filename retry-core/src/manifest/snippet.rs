//! One policy, predicate or rule by itself, as text, YAML or JSON: what a command line gives.

use super::{Dialect, LoadError, error::render, file::check_size, lint, names::Names, yaml};
use crate::{
    NamedPolicy, Policy, Predicate,
    form::{At, Problem, Read, listed_rule, rule_named, tree::Node},
    syntax::{Goal, Holes, parse_policy},
};
use std::path::Path;

/// A value, and its findings as messages.
pub type Checked<T> = (T, Vec<String>);

/// Whatever a snippet holds.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs)]
pub enum Snippet {
    Policy(Policy),
    Predicate(Predicate),
    Rule(NamedPolicy),
    /// One or more rules under their names, as they stand in a manifest.
    Fragment(Vec<NamedPolicy>),
}

/// Reads a policy. Messages name `origin` where they would a file.
///
/// # Errors
///
/// The first fault.
pub fn read_policy(origin: &str, text: &str) -> Result<Checked<Policy>, LoadError> {
    read(origin, text, policy)
}

/// [`read_policy`] for a predicate.
///
/// # Errors
///
/// The first fault.
pub fn read_predicate(origin: &str, text: &str) -> Result<Checked<Predicate>, LoadError> {
    read(origin, text, predicate)
}

/// [`read_policy`] for a policy, a predicate, a rule or a fragment of a manifest.
///
/// # Errors
///
/// The first fault, in what the text looks most like.
pub fn read_snippet(origin: &str, text: &str) -> Result<Checked<Snippet>, LoadError> {
    read(origin, text, |at| {
        if at
            .entries()
            .into_iter()
            .flatten()
            .flatten()
            .any(|entry| has_parts_of_a_rule(entry.value))
        {
            return fragment(at);
        }
        let keys: Vec<_> = at.entries().into_iter().flatten().flatten().map(|it| it.name).collect();
        let (is_rule, is_predicate) = match at.spelling() {
            Some(text) => (
                parse_policy(text, Goal::PolicyOrRule, Holes::Refused).0.is_rule(),
                text.parse::<Predicate>().is_ok() || looks_like_a_test(text),
            ),
            None => (
                keys.iter().any(|key| matches!(*key, "name" | "priority" | "policy")),
                keys.iter()
                    .any(|key| key.starts_with("prop") || ["and", "or", "not"].contains(key)),
            ),
        };
        if is_rule {
            let (rule, places) = listed_rule(&at)?;
            let found = lint::rule(places, &rule);
            Ok((Snippet::Rule(rule), found))
        } else if is_predicate {
            predicate(at).map(|(predicate, found)| (Snippet::Predicate(predicate), found))
        } else {
            policy(at).map(|(policy, found)| (Snippet::Policy(policy), found))
        }
    })
}

/// No node of a policy or a predicate has these keys.
fn has_parts_of_a_rule(at: At<'_>) -> bool {
    at.entries().into_iter().flatten().flatten().any(|it| matches!(it.name, "priority" | "policy"))
}

fn fragment(at: At<'_>) -> Read<(Snippet, Vec<Problem>)> {
    let (mut rules, mut found, mut names) = (Vec::new(), Vec::new(), Names::default());
    for entry in at.entries().into_iter().flatten() {
        let entry = entry?;
        names.add("rule", entry.name, Path::new(""), entry.key)?;
        let (rule, places) = rule_named(&entry)?;
        found.extend(lint::rule(places, &rule));
        rules.push(rule);
    }
    Ok((Snippet::Fragment(rules), found))
}

/// A policy has operators only inside brackets.
fn looks_like_a_test(text: &str) -> bool {
    text.split('(').next().is_some_and(|start| start.contains(['=', '<', '>', '!', '&', '|', '[']))
}

fn policy(at: At<'_>) -> Read<(Policy, Vec<Problem>)> {
    let policy = at.read()?;
    let found = lint::policy(at, &policy);
    Ok((policy, found))
}

fn predicate(at: At<'_>) -> Read<(Predicate, Vec<Problem>)> {
    let predicate = at.read()?;
    let found = lint::predicate(at, &predicate);
    Ok((predicate, found))
}

fn read<T>(
    origin: &str,
    text: &str,
    read: impl FnOnce(At<'_>) -> Read<(T, Vec<Problem>)>,
) -> Result<Checked<T>, LoadError> {
    let origin = Path::new(origin);
    check_size(origin, text.len())?;
    let text = text.trim_start_matches('\u{feff}');
    let tree =
        if is_structured(text) { sole_document(text) } else { Ok(Node::scalar(text.trim(), true)) };
    let (value, found) = tree
        .and_then(|tree| read(At::root(&tree, Dialect::Any)))
        .map_err(|problem| LoadError::at(origin, problem))?;
    Ok((value, found.iter().map(|problem| render(origin, problem)).collect()))
}

/// The text syntax starts with a word, `!` or `(`, and no `:` follows its first words.
fn is_structured(text: &str) -> bool {
    let text = text.trim_start();
    let is_in_a_key = |c: char| c.is_alphanumeric() || "-_. ".contains(c);
    text.starts_with(['{', '[', '"', '\'', '#', '-', '%'])
        || text.trim_start_matches(is_in_a_key).trim_start().starts_with(':')
}

fn sole_document(text: &str) -> Read<Node<'_>> {
    let mut documents = yaml::documents(text)?.into_iter().filter(|it| !it.is_null());
    let first = documents.next().unwrap_or(Node::scalar("", false));
    match documents.next() {
        Some(second) => Err(Problem::new(second.place, "a second document", "give one at a time")),
        None => Ok(first),
    }
}
