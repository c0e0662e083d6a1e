//! The rule that stands in for a `rerun` function's own policy: its `rule = "name"`.

use super::{Situation, by_name, offer::interest};
use crate::{
    Classify, NamedPolicy, Policy,
    model::{Combine, Modifier, PolicyNode},
    step::Truth,
};

/// The rule to follow after `failure`. `None` leaves the function's `own` policy in force.
///
/// An operator who tunes the waits has not said that a 400 is worth retrying. So a failure that
/// `own` filters out stays with `own`, unless the rule asks for it.
pub(crate) fn rule(
    name: &str,
    own: &Policy,
    failure: Option<&dyn Classify>,
) -> Option<NamedPolicy> {
    let rule = by_name(name);
    #[cfg(all(feature = "golem", target_family = "wasm"))]
    let rule = rule.or_else(|| (crate::scope::hosted::host_rules()?.by_name)(name));
    let Some(subject) = failure.map(Situation::new) else { return rule };
    rule.filter(|rule| {
        let is_excluded = matches!(rule.applicability().truth(&subject), Truth::Known(false));
        passes_filters(own, &subject) != Some(false)
            || interest(rule, &subject) == Some(true) && !is_excluded
    })
}

/// What `rerun!` follows when it has no policy: the innermost override that applies to `failure`.
pub(crate) fn innermost_override(failure: Option<&dyn Classify>) -> Option<NamedPolicy> {
    let subject = failure.map(Situation::new);
    crate::scope::frame::overrides().into_iter().find(|rule| {
        subject
            .as_ref()
            .is_none_or(|it| matches!(rule.applicability().truth(it), Truth::Known(true)))
    })
}

/// Whether some branch of `policy` retries the failure. `None` for `never()`, which turns every
/// failure away without judging it.
fn passes_filters(policy: &Policy, subject: &Situation<'_>) -> Option<bool> {
    match policy.node() {
        PolicyNode::Never => None,
        PolicyNode::Modified(inner, Modifier::OnlyWhen(filter)) => match filter.truth(subject) {
            Truth::Known(true) => passes_filters(inner, subject),
            _ => Some(false),
        },
        PolicyNode::Modified(inner, Modifier::ExceptWhen(filter)) => match filter.truth(subject) {
            Truth::Known(false) | Truth::Unknown(_) => passes_filters(inner, subject),
            _ => Some(false),
        },
        PolicyNode::Modified(inner, _) => passes_filters(inner, subject),
        PolicyNode::Combined(left, combine, right) => {
            let sides = [left, right].into_iter().filter_map(|side| passes_filters(side, subject));
            if *combine == Combine::Intersect { sides.min() } else { sides.max() }
        }
        _ => Some(true),
    }
}
