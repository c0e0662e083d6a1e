//! The parsed form of the syntax, which keeps places and `{…}` holes.
//!
//! A part with a fault is `Invalid`. The checker assumes nothing about such parts or about holes,
//! which is what keeps one mistake from causing a second error.

use super::{Span, Word};
use crate::{
    Prop, Value,
    model::{Comparison, Junction, Pattern},
};
use std::time::Duration;

/// The index of a `{…}`, counted from the left.
pub type Hole = usize;

/// A policy or a rule.
#[derive(Clone, Debug)]
pub struct Expr {
    /// All of it, with any receiver.
    pub span: Span,
    /// What it is.
    pub kind: ExprKind,
    pub(super) depth: u32,
}

/// See [`Expr`].
#[derive(Clone, Debug)]
pub enum ExprKind {
    /// `word(…)` or `receiver.word(…)`
    Call(WordCall),
    /// `{…}`
    Hole(Hole),
    /// A faulty call, and the receiver that it had.
    Invalid(Option<Box<Expr>>),
}

/// One word with its arguments.
#[derive(Clone, Debug)]
pub struct WordCall {
    /// The word.
    pub word: Word,
    /// The word and its brackets.
    pub span: Span,
    /// What stands to its left.
    pub receiver: Option<Box<Expr>>,
    /// One for each parameter of the word.
    pub args: Vec<Arg>,
}

/// An argument of a [`WordCall`].
#[derive(Clone, Debug)]
pub enum Arg {
    /// `200ms`
    Duration(Duration),
    /// A number of retries, or a priority.
    Count(u32),
    /// A factor or a fraction.
    Number(f64),
    /// A rule's name.
    Name(String),
    /// A policy.
    Policy(Expr),
    /// A predicate.
    Predicate(Condition),
    /// `[1s, 5s]`: each is a duration, a hole or faulty.
    List(Vec<Arg>),
    /// `{…}` in the place of a list, or of one of the first four.
    Hole(Hole),
    /// A faulty one of those.
    Invalid,
}

/// A predicate.
#[derive(Clone, Debug)]
pub struct Condition {
    /// All of it.
    pub span: Span,
    /// What it is.
    pub kind: ConditionKind,
}

/// See [`Condition`].
#[derive(Clone, Debug)]
pub enum ConditionKind {
    /// `true` or `false`
    Constant(bool),
    /// `transient`
    Transient,
    /// A test of one property.
    Test(Subject, CheckExpr),
    /// `!inner`
    Not(Box<Condition>),
    /// Two or more parts, none of them a join of the same kind.
    Join(Junction, Vec<Condition>),
    /// `{…}`
    Hole(Hole),
    /// A faulty part.
    Invalid,
}

/// The property of a test.
#[derive(Clone, Debug)]
pub struct Subject {
    /// Where it is named.
    pub span: Span,
    /// The property.
    pub prop: Prop,
    /// Whether it was a bare word, as opposed to `prop("…")`.
    pub bare: bool,
}

/// What a test asks.
#[derive(Clone, Debug)]
pub enum CheckExpr {
    /// `exists(…)`
    Exists,
    /// `== value` and the like.
    Compare(Comparison, Operand),
    /// `in [values]`
    OneOf(Vec<Operand>),
    /// `in {…}`
    OneOfHole(Hole),
    /// `.starts_with(text)` and the like.
    Text(Pattern, Operand),
}

/// A value in a test.
#[derive(Clone, Debug)]
pub struct Operand {
    /// Where it is.
    pub span: Span,
    /// The value, or the hole that stands for it.
    pub value: Result<Value<'static>, Hole>,
    /// Whether it was written without quotes.
    pub bare: bool,
}

impl Expr {
    /// The call, unless this is a hole or faulty.
    pub fn call(&self) -> Option<&WordCall> {
        match &self.kind {
            ExprKind::Call(call) => Some(call),
            _ => None,
        }
    }

    fn receiver(&self) -> Option<&Self> {
        match &self.kind {
            ExprKind::Call(WordCall { receiver, .. }) | ExprKind::Invalid(receiver) => {
                receiver.as_deref()
            }
            ExprKind::Hole(_) => None,
        }
    }

    /// The calls of a chain, last first.
    pub fn chain(&self) -> impl Iterator<Item = &WordCall> {
        std::iter::successors(Some(self), |expr| expr.receiver()).filter_map(Self::call)
    }

    /// Whether this is `named(…)` with any options.
    pub fn is_rule(&self) -> bool {
        self.chain().any(|call| call.word == Word::Named)
    }

    /// Every call in it, those in arguments too.
    pub fn calls(&self) -> Vec<&WordCall> {
        let mut calls = Vec::new();
        for call in self.chain() {
            calls.push(call);
            if let Some(Arg::Policy(inner)) = call.args.last() {
                calls.extend(inner.calls());
            }
        }
        calls
    }

    /// Every predicate in it.
    pub fn conditions(&self) -> Vec<&Condition> {
        let args = self.calls().into_iter().flat_map(|call| &call.args);
        args.filter_map(|arg| if let Arg::Predicate(it) = arg { Some(it) } else { None }).collect()
    }
}

impl Arg {
    /// The duration, if this is one that is written out.
    pub fn duration(&self) -> Option<Duration> {
        if let Self::Duration(duration) = self { Some(*duration) } else { None }
    }
}

impl Condition {
    /// Visits this condition and every one inside it, parents first.
    pub fn visit<'a>(&'a self, visit: &mut dyn FnMut(&'a Self)) {
        visit(self);
        match &self.kind {
            ConditionKind::Not(inner) => inner.visit(visit),
            ConditionKind::Join(_, parts) => parts.iter().for_each(|part| part.visit(visit)),
            _ => {}
        }
    }
}

impl CheckExpr {
    /// The values that the property is compared with or matched against.
    pub fn operands(&self) -> &[Operand] {
        match self {
            Self::Exists | Self::OneOfHole(_) => &[],
            Self::Compare(_, operand) | Self::Text(_, operand) => std::slice::from_ref(operand),
            Self::OneOf(operands) => operands,
        }
    }
}
