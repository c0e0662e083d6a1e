//! The finding "a test that can never hold".
//!
//! Comparisons of one property with constants of one type cut its values into a few intervals. The
//! checker tries a value from each on the real evaluator, so it is never wrong, though it misses
//! contradictions that span properties or involve patterns.

use super::{Diagnostics, FindingKind};
use crate::{
    Predicate, Prop, Value,
    model::Junction,
    step::{Lookup, Truth},
    syntax::{
        ast::{CheckExpr, Condition, ConditionKind},
        lower,
    },
};
use std::mem::discriminant;

/// Keeps the work on one conjunction small, since it grows with the square of this.
const MAX_CONSTANTS: usize = 64;

pub(super) fn check(condition: &Condition, report: &mut Diagnostics) {
    let parts = match &condition.kind {
        ConditionKind::Join(junction, parts) => {
            parts.iter().for_each(|part| check(part, report));
            if *junction == Junction::Or {
                return;
            }
            parts.as_slice()
        }
        ConditionKind::Not(inner) => {
            check(inner, report);
            std::slice::from_ref(condition)
        }
        _ => return,
    };
    if report.has_any_within(condition.span) {
        return;
    }
    let mut claims: Vec<_> = parts.iter().filter_map(Claim::of).collect();
    claims.sort_by_key(|claim| claim.prop.name());
    let mut groups = claims.chunk_by(|a, b| a.prop == b.prop);
    if let Some([claim, ..]) = groups.find(|group| contradict(group)) {
        let name = claim.prop.builtin().map_or(claim.prop.name().into(), |builtin| builtin.word());
        let help = match parts {
            [_] => "remove the test, or its `!`",
            _ => "did you mean `||` instead of `&&`?",
        };
        let message = format!("this can never hold: no value of `{name}` passes all of it");
        report.add(FindingKind::NeverHolds, condition.span, message, help);
    }
}

/// A condition on one property, with a few constants.
struct Claim<'a> {
    prop: &'a Prop,
    constants: Vec<&'a Value<'static>>,
    predicate: Predicate,
}

impl<'a> Claim<'a> {
    fn of(condition: &'a Condition) -> Option<Self> {
        let (mut prop, mut constants, mut simple) = (None, Vec::new(), true);
        condition.visit(&mut |part| match &part.kind {
            ConditionKind::Transient | ConditionKind::Test(_, CheckExpr::Text(..)) => {
                simple = false
            }
            ConditionKind::Test(subject, check) => {
                simple &= *prop.get_or_insert(&subject.prop) == &subject.prop;
                let values =
                    check.operands().iter().filter_map(|operand| operand.value.as_ref().ok());
                constants.extend(values.take(MAX_CONSTANTS + 1));
            }
            _ => {}
        });
        if !simple || constants.len() > MAX_CONSTANTS {
            return None;
        }
        Some(Self { prop: prop?, constants, predicate: lower::predicate(condition)? })
    }
}

/// The text `"042"` equals both `"042"` and `42`, so each type of constant is judged apart.
fn contradict(claims: &[Claim<'_>]) -> bool {
    [Value::Integer(0), Value::text(""), Value::Boolean(false)].into_iter().any(|sample| {
        let of_this_type = |claim: &&Claim<'_>| {
            claim.constants.iter().all(|constant| discriminant(*constant) == discriminant(&sample))
        };
        let claims: Vec<_> = claims.iter().filter(of_this_type).collect();
        let constants: Vec<_> = claims.iter().flat_map(|claim| &claim.constants).collect();
        let passes_all = |candidate: Candidate| {
            claims
                .iter()
                .all(|claim| matches!(claim.predicate.truth(&candidate), Truth::Known(true)))
        };
        let present =
            constants.iter().flat_map(|constant| neighbours(constant)).chain([sample.clone()]);
        constants.len() <= MAX_CONSTANTS
            && !present.map(Some).chain([None]).map(Candidate).any(passes_all)
    })
}

/// The constant and the nearest value on either side. No text is nearest below, and the empty one
/// serves instead.
fn neighbours(constant: &Value<'static>) -> Vec<Value<'static>> {
    match constant {
        Value::Integer(n) => [n.saturating_sub(1), *n, n.saturating_add(1)].map(Value::from).into(),
        Value::Text(text) => vec![constant.clone(), format!("{text}\0").into()],
        Value::Boolean(_) => vec![Value::Boolean(true)],
    }
}

struct Candidate(Option<Value<'static>>);

impl Lookup for Candidate {
    fn get(&self, _: &Prop) -> Option<Value<'_>> {
        self.0.as_ref().map(Value::borrowed)
    }
}
