//! The choice of a rule with its reasons, for `retry-policy resolve`.

use super::{Registry, Situation, offer::is_offered};
use crate::{
    Mismatch, NamedPolicy, Predicate, Prop, Properties, Value,
    model::{Halt, Junction, PredicateNode},
    rules::target::Target,
    step::{Lookup, Truth},
};

pub use crate::classify::implied_error_type;

/// What a managed operation would do with one failure.
#[derive(Debug)]
pub struct Trace {
    /// The rules that were tried first, in order.
    pub passed_over: Vec<(NamedPolicy, PassedOver)>,
    /// The rule that takes the failure, which may be the default.
    pub choice: Result<Option<NamedPolicy>, Mismatch>,
    /// Whether the choice is the default, since no rule of the registry takes the failure.
    pub is_default: bool,
    /// The halts that stop the retry.
    pub halts: Vec<Halt>,
}

/// Why a rule does not take a failure.
#[derive(Debug)]
pub enum PassedOver {
    /// This part of its predicate is false, given these values.
    False(Predicate, Properties),
    /// Its predicate is unknown, for want of this property.
    Missing(Prop),
    /// It does not ask for a failure of this kind.
    NotOffered,
}

impl Registry {
    /// Chooses a rule as a managed operation would, and keeps the reasons.
    #[doc(hidden)]
    pub fn trace(&self, verb: &str, uri: &str, failure: &Properties) -> Trace {
        let mut subject = Situation::new(failure);
        subject.target = Some(Target::new(verb, uri));
        self.read(|rules| {
            let all = rules.policies();
            let reason = |rule: &NamedPolicy| Some((rule.clone(), passed_over(rule, &subject)?));
            let passed_over: Vec<_> = all.iter().map_while(reason).collect();
            let choice = rules.choose(&subject, None).map(Option::<&_>::cloned);
            Trace {
                is_default: passed_over.len() == all.len() && matches!(choice, Ok(Some(_))),
                passed_over,
                choice,
                halts: rules.halts(&subject).cloned().collect(),
            }
        })
    }
}

fn passed_over(rule: &NamedPolicy, subject: &Situation<'_>) -> Option<PassedOver> {
    let predicate = rule.applicability();
    match predicate.truth(subject) {
        Truth::Unknown(prop) => Some(PassedOver::Missing(prop.clone())),
        Truth::Known(false) => {
            let is_false = |part: &&Predicate| matches!(part.truth(subject), Truth::Known(false));
            let part = predicate.operands(Junction::And).into_iter().find(is_false)?;
            let mut values = Vec::new();
            collect_values(part, subject, &mut values);
            Some(PassedOver::False(part.clone(), values.into_iter().collect()))
        }
        _ => (!is_offered(rule, subject)).then_some(PassedOver::NotOffered),
    }
}

fn collect_values<'s>(
    part: &Predicate,
    subject: &'s Situation<'_>,
    into: &mut Vec<(Prop, Value<'s>)>,
) {
    part.visit_tests(false, &mut |node, _| match node {
        PredicateNode::Test(test) => {
            into.extend(subject.get(&test.prop).map(|value| (test.prop.clone(), value)));
        }
        _ => collect_values(Predicate::transient_spelt_out(), subject, into),
    });
}
