//! Finding a name that is used twice.

use crate::form::{At, Read, quote};
use std::{collections::HashMap, path::Path};

/// The names seen so far, each with its file and its line.
#[derive(Default)]
pub(super) struct Names<'a>(HashMap<String, (&'a Path, u32)>);

impl<'a> Names<'a> {
    /// Remembers a name, and tells where it was seen before.
    pub fn note(&mut self, name: &str, file: &'a Path, at: At<'_>) -> Option<(&'a Path, u32)> {
        self.0.insert(name.into(), (file, at.node.place.line))
    }

    /// Remembers a name that must be new.
    pub fn add(&mut self, what: &str, name: &str, file: &'a Path, at: At<'_>) -> Read<()> {
        let place = match self.note(name, file, at) {
            None => return Ok(()),
            Some((other, line)) if other == file => format!("on line {line}"),
            Some((other, line)) => format!("at {}:{line}", other.display()),
        };
        Err(at.problem(
            format_args!("duplicate {what} {}", quote(name)),
            format_args!("there is another {place}; rename or remove one"),
        ))
    }
}
