//! Judges one attempt of a call that has a policy of its own, with that call's hooks.

use super::{Hooks, Site};
use crate::{
    NamedPolicy,
    engine::{Budget, Call, Description, Failure, Plan, View, nesting},
    event::{Decision, ErrorLabel},
    model::nanos,
};
use core::{any::type_name, borrow::Borrow, cell::Cell, ops::ControlFlow, time::Duration};

/// A call's hooks and its budget.
pub type Terms<'a, H> = (&'a H, Option<&'a Budget>);

/// An attempt that needs a decision.
pub(super) struct Setback<'a, E> {
    /// A poll has none if its `E` cannot be made from `NotReady`.
    pub error: Option<&'a E>,
    pub is_poll: bool,
}

/// `site` is built only where it is needed, which a success seldom is.
#[inline]
pub(super) fn result<'s, T, E, H: Hooks<T, E>, S: Borrow<Site<'s>>>(
    call: &mut Call,
    site: impl Copy + Fn() -> S,
    (hooks, budget): Terms<'_, H>,
    view: impl FnOnce(&E) -> View<'_>,
    outcome: Result<T, E>,
    decide: impl FnOnce(&mut Call, &Plan<'_>, &Failure<'_>) -> Option<Duration>,
) -> ControlFlow<Result<T, E>, Result<T, E>> {
    // Only the error goes to the cold path, so that a value can stay in registers.
    let (error, is_poll) = match outcome {
        Err(error) => (error, false),
        Ok(value) => match (!hooks.is_ready(&value)).then(|| hooks.not_ready()).flatten() {
            Some(error) => (error, true),
            None => {
                success(call, site, budget);
                return ControlFlow::Break(Ok(value));
            }
        },
    };
    owned_error(call, site().borrow(), (hooks, budget), view, error, is_poll, decide)
        .map_break(Err)
        .map_continue(Err)
}

#[inline]
pub(super) fn success<'s, S: Borrow<Site<'s>>>(
    call: &mut Call,
    site: impl Copy + Fn() -> S,
    budget: Option<&Budget>,
) {
    nesting::report_success(move || site().borrow().place.name());
    if budget.is_some() {
        call.report_success_to(|| budget);
    }
}

/// This has one copy for each result type and set of hooks, not for each function.
#[cold]
#[inline(never)]
fn owned_error<T, E, H: Hooks<T, E>>(
    call: &mut Call,
    site: &Site<'_>,
    terms: Terms<'_, H>,
    view: impl FnOnce(&E) -> View<'_>,
    error: E,
    is_poll: bool,
    decide: impl FnOnce(&mut Call, &Plan<'_>, &Failure<'_>) -> Option<Duration>,
) -> ControlFlow<E, E> {
    match setback(call, site, terms, view, Setback { error: Some(&error), is_poll }, decide) {
        true => ControlFlow::Continue(error),
        false => ControlFlow::Break(error),
    }
}

/// Erases the types, and asks `decide`. True means that a wait and a retry follow.
#[inline]
pub(super) fn setback<T, E, H: Hooks<T, E>>(
    call: &mut Call,
    site: &Site<'_>,
    (hooks, budget): Terms<'_, H>,
    view: impl FnOnce(&E) -> View<'_>,
    Setback { error, is_poll }: Setback<'_, E>,
    decide: impl FnOnce(&mut Call, &Plan<'_>, &Failure<'_>) -> Option<Duration>,
) -> bool {
    let is_new = budget.is_none() || !call.follows_skip();
    let view = error.filter(|_| !is_poll).map_or(View::OPAQUE, view);
    let made_progress = Cell::new(false);
    let describe = |description: &mut Description| {
        if let Some(error) = error {
            hooks.describe(error, description);
            made_progress.set(hooks.made_progress(error));
        }
    };
    let wait = call.with_description(is_poll, describe, |call, description| {
        if made_progress.get() {
            call.start_afresh(site.mode);
        }
        let failure = Failure { view, description, function: site.place.function() };
        with_plan(site, (hooks, budget), error, &failure, |plan| decide(call, plan, &failure))
    });
    if let (Some(wait), Some(error), true) = (wait, error, is_new) {
        hooks.on_retry(error, wait);
    }
    wait.is_some()
}

#[inline]
pub(super) fn with_plan<T, E, H: Hooks<T, E>, R>(
    site: &Site<'_>,
    (hooks, budget): Terms<'_, H>,
    error: Option<&E>,
    failure: &Failure<'_>,
    act: impl FnOnce(&Plan<'_>) -> R,
) -> R {
    let rule = hooks.rule(site.policy, failure);
    let observer = |decision: &Decision<'_>| hooks.on_event(error, &decision.event());
    let wait_from = |planned| hooks.wait_from(error?, Duration::from_nanos(planned)).map(nanos);
    let has_reader = H::OBSERVES || cfg!(feature = "tracing");
    let label = (error.filter(|_| has_reader && !failure.is_poll()))
        .map(|error| ErrorLabel { type_name: type_name::<E>(), message: hooks.message(error) });
    act(&Plan {
        policy: Ok(rule.as_ref().map_or(site.policy, NamedPolicy::strategy)),
        rule: rule.as_ref(),
        follow: H::FOLLOW,
        subject: &failure,
        host: None,
        name: &|| site.place.name(),
        options: site.options,
        mode: site.mode,
        budget,
        wait_from: if H::SETS_WAITS { Some(&wait_from) } else { None },
        error: label.as_ref(),
        observer: if H::OBSERVES { Some(&observer) } else { None },
    })
}

/// For a loop of the user's own, which has only failures to show.
pub(crate) fn failure<E, H: Hooks<(), E>>(
    call: &mut Call,
    site: &Site<'_>,
    hooks: &H,
    error: &E,
    view: impl FnOnce(&E) -> View<'_>,
) -> bool {
    let failed = Setback { error: Some(error), is_poll: false };
    setback(call, site, (hooks, None), view, failed, Call::decide)
}
