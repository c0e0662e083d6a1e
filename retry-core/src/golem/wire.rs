//! The types of `golem:api/retry`, with nothing checked and nothing lost, so that a rule can be put
//! back exactly as it was. A tree is a list of nodes whose first is the root.
#![allow(missing_docs, reason = "each is its namesake in the model, with indices for children")]

use crate::{
    Value,
    model::{Combine, Comparison, Junction, Nanos, Pattern},
};

pub type Index = i32;

#[derive(Clone, Debug, PartialEq)]
pub struct WireRule {
    pub name: String,
    pub priority: u32,
    pub predicate: Vec<WirePredicate>,
    pub policy: Vec<WirePolicy>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum WirePolicy {
    Immediate,
    Never,
    Periodic(Nanos),
    Exponential(Nanos, f64),
    Fibonacci(Nanos, Nanos),
    MaxRetries(Index, u32),
    Within(Index, Nanos),
    Clamp(Index, Nanos, Nanos),
    AddDelay(Index, Nanos),
    Jitter(Index, f64),
    OnlyWhen(Index, Vec<WirePredicate>),
    Combined(Index, Combine, Index),
}

#[derive(Clone, Debug, PartialEq)]
pub enum WirePredicate {
    Constant(bool),
    Exists(String),
    Compare(String, Comparison, Value<'static>),
    OneOf(String, Vec<Value<'static>>),
    Text(String, Pattern, String),
    Not(Index),
    Join(Index, Junction, Index),
}
