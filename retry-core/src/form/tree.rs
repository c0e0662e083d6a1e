//! Maps, lists and scalars, with their places.

use std::{borrow::Cow, rc::Rc};

/// Room for the deepest valid rule, whose 64 levels each take several of these.
pub(crate) const MAX_LEVELS: usize = 320;
/// The most maps, lists and scalars in one tree.
pub(crate) const MAX_VALUES: usize = 2_000_000;
pub(crate) const TOO_MANY_VALUES: &str = "larger than the limit of 2,000,000 values";

/// A line and a column, counted from 1. Both are 0 where there is no file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Place {
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Node<'t> {
    pub place: Place,
    pub kind: Kind<'t>,
}

/// Children are shared, so that a YAML alias copies nothing.
#[derive(Clone, Debug)]
pub(crate) enum Kind<'t> {
    Scalar(Scalar<'t>),
    List(Rc<Vec<Node<'t>>>),
    Map(Rc<Vec<(Node<'t>, Node<'t>)>>),
    /// Anything under a YAML tag that we do not know.
    #[cfg(feature = "manifest")]
    Tagged,
}

/// A scalar keeps its spelling, and takes its type from where it stands: a rule may be named `1.10`.
#[derive(Clone, Debug)]
pub(crate) struct Scalar<'t> {
    pub text: Cow<'t, str>,
    /// It is text, whatever it looks like.
    pub quoted: bool,
    /// How many columns after the node's place the text starts, if it stands there unchanged.
    pub inset: Option<u8>,
}

impl<'t> Node<'t> {
    /// A scalar without a place.
    pub fn scalar(text: impl Into<Cow<'t, str>>, quoted: bool) -> Self {
        Kind::Scalar(Scalar { text: text.into(), quoted, inset: None }).into()
    }

    pub fn as_scalar(&self) -> Option<&Scalar<'t>> {
        match &self.kind {
            Kind::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    /// The text of a scalar without quotes.
    pub fn as_bare(&self) -> Option<&str> {
        self.as_scalar().filter(|scalar| !scalar.quoted).map(|scalar| &*scalar.text)
    }

    pub fn is_null(&self) -> bool {
        matches!(self.as_bare(), Some("" | "~" | "null" | "Null" | "NULL"))
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self.as_bare()? {
            "true" | "True" | "TRUE" => Some(true),
            "false" | "False" | "FALSE" => Some(false),
            _ => None,
        }
    }
}

impl<'t> From<Kind<'t>> for Node<'t> {
    fn from(kind: Kind<'t>) -> Self {
        Self { place: Place::default(), kind }
    }
}
