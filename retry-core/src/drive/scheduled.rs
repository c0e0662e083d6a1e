//! The judge of a call that has a policy of its own: a schedule, a `rerun` function or a hedge.

use super::{CallSite, Funding, Hooks, Judge, Site, Timing};
use crate::{
    NamedPolicy, Policy,
    engine::{Budget, Call, Description, Failure, Options, Plan, View, nesting},
    event::Decision,
    time::{Mode, Moment},
};
use core::{borrow::Borrow, ops::ControlFlow, time::Duration};

/// Judges an attempt. `site` is built only where it is needed, which a success seldom is.
#[inline]
pub(crate) fn settle<'s, T, E, H: Hooks<T, E>, S: Borrow<Site<'s>>>(
    call: &mut Call,
    site: impl Copy + Fn() -> S,
    (hooks, budget): (&H, Option<&Budget>),
    view: impl FnOnce(&E) -> View<'_>,
    outcome: Result<T, E>,
    decide: impl FnOnce(&mut Call, &Plan<'_>, &Failure<'_>) -> Option<Duration>,
) -> ControlFlow<Result<T, E>, E> {
    // Only the error goes to the cold path, so that a value can stay in registers.
    let (error, is_poll) = match outcome {
        Err(error) => (error, false),
        Ok(value) => match hooks.not_ready(&value) {
            Some(error) => (error, true),
            None => {
                nesting::report_success(move || site().borrow().place.name());
                if budget.is_some() {
                    call.report_success_to(|| budget);
                }
                return ControlFlow::Break(Ok(value));
            }
        },
    };
    settle_error(call, site().borrow(), (hooks, budget), view, error, is_poll, decide)
        .map_break(Err)
}

/// This erases the types, and has one copy for each result type and set of hooks, not for each
/// function.
#[cold]
#[inline(never)]
fn settle_error<T, E, H: Hooks<T, E>>(
    call: &mut Call,
    site: &Site<'_>,
    (hooks, budget): (&H, Option<&Budget>),
    view: impl FnOnce(&E) -> View<'_>,
    error: E,
    is_poll: bool,
    decide: impl FnOnce(&mut Call, &Plan<'_>, &Failure<'_>) -> Option<Duration>,
) -> ControlFlow<E, E> {
    let is_new = budget.is_none() || !call.follows_skip();
    let view = if is_poll { View::OPAQUE } else { view(&error) };
    let describe = |description: &mut Description| hooks.describe(&error, description);
    let wait = call.with_description(is_poll, describe, |call, description| {
        let failure = Failure { view, description, function: site.place.function() };
        with_plan(site, (hooks, budget), &failure, |plan| decide(call, plan, &failure))
    });
    let Some(wait) = wait else { return ControlFlow::Break(error) };
    if is_new {
        hooks.on_retry(&error, wait);
    }
    ControlFlow::Continue(error)
}

#[inline]
fn with_plan<T, E, H: Hooks<T, E>, R>(
    site: &Site<'_>,
    (hooks, budget): (&H, Option<&Budget>),
    failure: &Failure<'_>,
    act: impl FnOnce(&Plan<'_>) -> R,
) -> R {
    let rule = hooks.rule(site.policy, failure);
    let observer = |decision: &Decision<'_>| hooks.on_event(&decision.event());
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
        observer: if H::OBSERVES { Some(&observer) } else { None },
    })
}

/// Each part is generic, so that one that is not in use takes no room in the future.
pub(crate) struct Scheduled<'a, P, O, H, B, V, M> {
    pub policy: &'a Policy,
    pub place: P,
    pub options: O,
    pub hooks: H,
    pub funding: B,
    pub view: V,
    pub timing: M,
}

/// [`Options::NONE`], in no bytes.
pub(crate) struct NoOptions;

impl Borrow<Options> for NoOptions {
    #[inline]
    fn borrow(&self) -> &Options {
        &Options::NONE
    }
}

impl<P: Into<CallSite> + Copy, O: Borrow<Options>, H, B, V, M> Scheduled<'_, P, O, H, B, V, M> {
    #[inline]
    fn site(&self, mode: Mode) -> Site<'_> {
        Site { policy: self.policy, options: self.options.borrow(), mode, place: self.place.into() }
    }
}

impl<T, E, P, O, H, B, V, M> Judge<Result<T, E>> for Scheduled<'_, P, O, H, B, V, M>
where
    P: Into<CallSite> + Copy,
    O: Borrow<Options>,
    H: Hooks<T, E>,
    B: Funding,
    V: Fn(&E) -> View<'_>,
    M: Timing<T, E>,
{
    type Failed = E;
    type Kept = B::Kept<E>;
    type Expiry = M::Expiry;

    #[inline]
    fn start(&self, mode: Mode) -> Call {
        self.site(mode).start(self.funding.budget(), H::FOLLOW.is_some())
    }

    #[inline]
    fn settle(
        &self,
        call: &mut Call,
        mode: Mode,
        outcome: Result<T, E>,
        decide: impl FnOnce(&mut Call, &Plan<'_>, &Failure<'_>) -> Option<Duration>,
    ) -> ControlFlow<Result<T, E>, E> {
        let terms = (&self.hooks, self.funding.budget());
        settle(call, move || self.site(mode), terms, &self.view, outcome, decide)
    }

    fn outcome(error: E) -> Result<T, E> {
        Err(error)
    }

    #[cfg(feature = "hedge")]
    fn plan_for_slow<R>(&self, act: impl FnOnce(&Plan<'_>, &Failure<'_>) -> R) -> R {
        let (site, description) =
            (self.site(Mode::Async), &Description::of(crate::engine::Ending::Slow));
        let failure = Failure { view: View::OPAQUE, description, function: site.place.function() };
        with_plan(&site, (&self.hooks, self.funding.budget()), &failure, |plan| act(plan, &failure))
    }

    fn budget(&self) -> Option<&Budget> {
        self.funding.budget()
    }

    #[inline]
    fn expiry(&self, call: &Call) -> Moment {
        call.expiry(self.options.borrow().timeout)
    }

    #[inline]
    fn expired(&self) -> Option<Result<T, E>> {
        self.timing.expired()
    }
}
