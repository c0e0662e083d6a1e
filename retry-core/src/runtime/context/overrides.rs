//! What `#[retry]` without `rerun` puts around a function's body.

use super::{frame::Innermost, hosted::Hosted};
use crate::{NamedPolicy, runtime::advice};
use pin_project_lite::pin_project;
use std::{
    pin::Pin,
    task::{Context, Poll, ready},
};

/// One `#[retry]` without `rerun`.
#[derive(Debug)]
pub struct Override {
    /// Builds the rule. Only a failure calls it, so a first attempt costs the same for any policy.
    pub rule: fn() -> NamedPolicy,
    /// The annotated function, as `name (module:line)`. It names the rule too, unless `name` does.
    pub function: &'static str,
}

impl Override {
    /// Runs the body of a blocking function.
    #[inline]
    pub fn run<R>(&'static self, body: impl FnOnce() -> R) -> R {
        let mut hosted = Hosted::default();
        hosted.begin(self);
        let _innermost = Innermost::set(Some(self));
        let output = body();
        advice::override_ended(self.function);
        output
    }

    /// Wraps the body of an async function.
    #[inline]
    pub fn wrap<F: Future>(&'static self, body: F) -> Overridden<F> {
        Overridden { site: self, body, hosted: Hosted::default() }
    }
}

pin_project! {
    /// See [`Override::wrap`].
    #[derive(Debug)]
    #[must_use = "futures do nothing unless they are awaited"]
    pub struct Overridden<F> {
        site: &'static Override,
        #[pin]
        body: F,
        hosted: Hosted,
    }
}

impl<F: Future> Future for Overridden<F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        this.hosted.begin(this.site);
        let _innermost = Innermost::set(Some(this.site));
        let output = ready!(this.body.poll(cx));
        this.hosted.end();
        advice::override_ended(this.site.function);
        Poll::Ready(output)
    }
}
