//! Why a file of rules was not loaded.

use crate::form::{Problem, tree::Place};
use std::{
    error::Error,
    fmt,
    path::{Path, PathBuf},
};

/// Why a manifest or a store was not loaded.
///
/// It lists up to 20 faults.
///
/// `Display` gives each bad rule's file, line, column and key, and the way to mend it:
///
/// ```text
/// golem.yaml:7:9: retryPolicyDefaults.prod.api.policy.countbox: unknown policy `countbox`
/// help: did you mean `countBox`?
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct LoadError {
    file: PathBuf,
    /// Never empty.
    problems: Vec<Problem>,
}

impl LoadError {
    pub(super) fn unless_empty(file: &Path, problems: Vec<Problem>) -> Result<(), Self> {
        if problems.is_empty() { Ok(()) } else { Err(Self { file: file.into(), problems }) }
    }

    pub(super) fn at(file: &Path, problem: Problem) -> Self {
        Self { file: file.into(), problems: vec![problem] }
    }

    /// A problem of the whole file.
    pub(crate) fn new(file: &Path, message: impl fmt::Display, help: impl fmt::Display) -> Self {
        Self::at(file, Problem::new(Place::default(), message, help))
    }

    /// The file at fault.
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// The line and the column of the first fault, counted from 1, if it has a place.
    pub fn place(&self) -> Option<(u32, u32)> {
        let Place { line, column } = self.problems.first()?.place;
        (line != 0).then_some((line, column))
    }

    /// One message for each fault.
    #[doc(hidden)]
    pub fn messages(&self) -> Vec<String> {
        self.problems.iter().map(|problem| render(&self.file, problem)).collect()
    }
}

pub(super) fn render(file: &Path, problem: &Problem) -> String {
    match problem.place {
        Place { line: 0, .. } => format!("{}: {problem}", file.display()),
        Place { line, column } => format!("{}:{line}:{column}: {problem}", file.display()),
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.messages().join("\n\n"))
    }
}

/// As `Display`, so that it reads well after `unwrap` or a `?` in `main`.
impl fmt::Debug for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Error for LoadError {}
