//! What is wrong, where, and how to mend it.

use super::FindingKind;
use std::{error::Error, fmt, ops::Range};

/// A range of bytes in the parsed text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    /// The first byte.
    pub start: usize,
    /// One past the last byte.
    pub end: usize,
}

impl Span {
    /// From the start of this span to the end of `last`.
    #[must_use]
    pub fn to(self, last: Self) -> Self {
        Self { start: self.start, end: last.end.max(self.start) }
    }

    /// The span as an index into the text.
    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }
}

/// One fault or finding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Where it is.
    pub span: Span,
    /// What is wrong.
    pub message: String,
    /// How to mend it.
    pub help: String,
    /// `None` for a fault.
    pub finding: Option<FindingKind>,
}

/// Enough to mend a text with, and few enough that rendering them stays linear in its length.
pub(crate) const MAX_DIAGNOSTICS: usize = 20;

impl Diagnostic {
    /// A fault.
    pub fn new(span: Span, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { span, message: message.into(), help: help.into(), finding: None }
    }

    /// Adds this to `list`, unless its place has one already or the list is full.
    pub(crate) fn report(self, list: &mut Vec<Self>) {
        if list.len() < MAX_DIAGNOSTICS && list.iter().all(|other| other.span != self.span) {
            list.push(self);
        }
    }

    /// The message, the line of `text` with a caret under the place, and the help.
    pub fn render(&self, text: &str) -> String {
        const CONTEXT: usize = 60;
        let (before, rest) = text.split_at(self.span.start);
        let line_before = before.rsplit('\n').next().unwrap_or_default().trim_start();
        let line_rest = rest.lines().next().unwrap_or_default();
        let (marked, after) = line_rest.split_at(self.span.range().len().min(line_rest.len()));

        let lead = match line_before.char_indices().nth_back(CONTEXT) {
            Some((cut, _)) => format!("…{}", &line_before[cut..]),
            None => line_before.to_owned(),
        };
        let marked = abridge(marked, 2 * CONTEXT);
        let line = format!("{lead}{marked}{}", abridge(after, CONTEXT));
        format!(
            "{}\n  {}\n  {}{}\nhelp: {}",
            self.message,
            line.replace(char::is_control, " "),
            " ".repeat(lead.chars().count()),
            "^".repeat(marked.chars().count().max(1)),
            self.help,
        )
    }
}

/// The first `most` characters, and `…` if there were more.
pub(crate) fn abridge(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text.to_owned(),
    }
}

/// The help for a `word` that is none of `known`.
pub fn suggest(word: &str, known: &[&str]) -> String {
    match nearest(word, known.iter().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("expected one of `{}`", known.join("`, `")),
    }
}

/// The candidate that `word` is most likely a slip for. Case, `-` and `_` do not count.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let plain = |text: &str| text.to_lowercase().replace(['-', '_'], "");
    let word = plain(&abridge(word, 64));
    let allowed = word.len().div_ceil(4).min(3);
    candidates
        .into_iter()
        .map(|candidate| (strsim::osa_distance(&word, &plain(candidate)), candidate))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// Text that is not a valid policy, predicate or rule.
///
/// `Display` shows every independent fault, each with a caret under its place and a way to mend it.
///
/// ```
/// let error = "periodic(200)".parse::<semantic_retry::Policy>().unwrap_err();
/// assert_eq!(error.span(), 9..12);
/// assert!(error.to_string().ends_with("help: add a unit: `200ms` or `200s`"));
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct ParseError {
    rendered: String,
    first: Span,
}

impl ParseError {
    pub(crate) fn unless_empty(text: &str, faults: &[Diagnostic]) -> Result<(), Self> {
        let Some(first) = faults.first() else { return Ok(()) };
        let rendered: Vec<_> = faults.iter().map(|fault| fault.render(text)).collect();
        Err(Self { rendered: rendered.join("\n\n"), first: first.span })
    }

    /// The bytes of the text at which the first fault lies.
    pub fn span(&self) -> Range<usize> {
        self.first.range()
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.rendered)
    }
}

/// As `Display`, so that the carets line up after `unwrap` or a `?` in `main`.
impl fmt::Debug for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Error for ParseError {}
