//! Changing the halts in a store's text, and no other part of it.
//!
//! A store with a faulty rule cannot be written again from what was read, since that rule would be
//! lost. So only its `retryHalts` entry is replaced, by one line that is both YAML and JSON.

use super::{Dialect, HALTS_KEY, MAX_RULES, reader, yaml};
use crate::{
    form::{
        At,
        tree::{Kind, Node, Place},
    },
    model::Halt,
};
use std::fmt::Write;

/// New halts for one environment of a store.
#[derive(Clone, Copy, Debug)]
pub struct HaltsEdit<'a> {
    /// Whose halts change.
    pub environment: &'a str,
    /// What its readable halts become.
    pub halts: &'a [Halt],
    /// Whether those that cannot be read stay.
    pub keeps_faulty: bool,
}

impl HaltsEdit<'_> {
    /// The store's text after the edit, or `None` if some of it would be lost. Read the result
    /// before you save it: an unusual layout can spoil it.
    pub fn apply(&self, text: &str) -> Option<String> {
        let text = text.trim_start_matches('\u{feff}');
        let documents = yaml::documents(text).ok()?;
        let entries: Vec<_> = documents.iter().flat_map(entries).collect();
        let start_of = |index: usize| offset(text, entries.get(index)?.0.place);
        let index = entries.iter().position(|(key, _)| is_named(key, HALTS_KEY));
        let section = self.section(index.map(|index| &entries[index].1))?;

        let is_in_braces = without_trailing_comments(&text[..start_of(0)?]).ends_with('{');
        let separator = if is_in_braces { ",\n" } else { "\n" };
        let (start, end, separator) = match index {
            None => (start_of(0)?, start_of(0)?, separator),
            Some(index) => {
                let (start, next) = (start_of(index)?, start_of(index + 1));
                let mut old = without_trailing_comments(&text[start..next.unwrap_or(text.len())]);
                if is_in_braces {
                    old = old.strip_suffix(if next.is_some() { ',' } else { '}' })?.trim_end();
                }
                (start, start + old.len(), "")
            }
        };
        Some(format!("{}\"{HALTS_KEY}\": {section}{separator}{}", &text[..start], &text[end..]))
    }

    fn section(&self, old: Option<&Node<'_>>) -> Option<String> {
        let mut halts: Vec<_> = self.halts.iter().map(halt_text).collect();
        let mut environments = Vec::new();
        for (name, list) in old.into_iter().flat_map(entries) {
            if !is_named(name, self.environment) {
                environments.push(format!("{}: {}", key_text(name)?, node_text(list)?));
            } else if self.keeps_faulty && !list.is_null() {
                let list = At::root(list, Dialect::Any);
                // None of a list that is past the limit was read.
                let items = list.items().filter(|items| items.len() <= MAX_RULES)?;
                for faulty in items.filter(|item| reader::halt(item).is_err()) {
                    halts.push(node_text(faulty.node)?);
                }
            }
        }
        environments.push(format!("{}: [{}]", quoted(self.environment), halts.join(", ")));
        Some(format!("{{{}}}", environments.join(", ")))
    }
}

fn entries<'a, 't>(node: &'a Node<'t>) -> &'a [(Node<'t>, Node<'t>)] {
    match &node.kind {
        Kind::Map(entries) => entries,
        _ => &[],
    }
}

fn is_named(key: &Node<'_>, name: &str) -> bool {
    key.as_scalar().is_some_and(|key| key.text == name)
}

fn offset(text: &str, place: Place) -> Option<usize> {
    let lines_before = text.split_inclusive('\n').take((place.line as usize).checked_sub(1)?);
    let line_start: usize = lines_before.map(str::len).sum();
    let (within, _) = text[line_start..].char_indices().nth(place.column as usize - 1)?;
    Some(line_start + within)
}

/// Leaves out the comments, blank lines and document markers at the end.
fn without_trailing_comments(text: &str) -> &str {
    let mut text = text.trim_end();
    while let Some((before, line)) = text.rsplit_once('\n')
        && (line.trim_start().starts_with('#') || line == "---" || line == "...")
    {
        text = before.trim_end();
    }
    text
}

fn halt_text(halt: &Halt) -> String {
    let until =
        halt.until.map(|time| format!(r#", "until": "{}""#, humantime::format_rfc3339(time)));
    format!(r#"{{"when": {}{}}}"#, quoted(&halt.when.to_string()), until.unwrap_or_default())
}

/// `None` under a YAML tag, where the tree does not keep the text.
fn node_text(node: &Node<'_>) -> Option<String> {
    Some(match &node.kind {
        _ if node.is_null() => "null".into(),
        // Quotes would turn these into text.
        Kind::Scalar(scalar)
            if !scalar.quoted
                && (node.as_bool().is_some() || scalar.text.parse::<f64>().is_ok()) =>
        {
            scalar.text.to_string()
        }
        Kind::Scalar(scalar) => quoted(&scalar.text),
        Kind::List(items) => {
            format!("[{}]", items.iter().map(node_text).collect::<Option<Vec<_>>>()?.join(", "))
        }
        Kind::Map(entries) => {
            let entry = |(key, value): &(Node<'_>, Node<'_>)| {
                Some(format!("{}: {}", key_text(key)?, node_text(value)?))
            };
            format!("{{{}}}", entries.iter().map(entry).collect::<Option<Vec<_>>>()?.join(", "))
        }
        Kind::Tagged => return None,
    })
}

fn key_text(key: &Node<'_>) -> Option<String> {
    Some(quoted(&key.as_scalar()?.text))
}

fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        let _ = match c {
            '"' | '\\' => write!(quoted, "\\{c}"),
            _ if c.is_control() => write!(quoted, "\\u{:04x}", u32::from(c)),
            _ => write!(quoted, "{c}"),
        };
    }
    quoted + "\""
}
