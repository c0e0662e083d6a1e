//! Putting surroundings around a closure or a future: one more rule, or the whole [`Scope`] of
//! another task.

use super::frame::{self, Record, Surrounding};
use crate::NamedPolicy;
use pin_project_lite::pin_project;
use std::{
    fmt,
    future::Future,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

/// Runs `code` with `rule` in force for the managed operations inside it.
///
/// The rule replaces any of the same name, and wins ties of priority.
///
/// # Panics
///
/// If the rule is invalid, which a literal never is.
///
/// ```
/// use semantic_retry::{by_name, retry_policy, with};
///
/// let rule = retry_policy!(named("impatient", never()).with_priority(50));
/// with(&rule, || assert!(by_name("impatient").is_some()));
/// assert!(by_name("impatient").is_none());
/// ```
#[track_caller]
pub fn with<R>(rule: &NamedPolicy, code: impl FnOnce() -> R) -> R {
    frame::enter(Surrounding::Rule(valid(rule).clone()), code)
}

/// [`with`] for a future. The rule follows it across threads, and tasks polled beside it do not
/// see the rule.
///
/// # Panics
///
/// If the rule is invalid, which a literal never is.
///
/// ```
/// use semantic_retry::{by_name, retry_policy, with_async};
///
/// # #[tokio::main(flavor = "current_thread")] async fn main() {
/// let rule = retry_policy!(named("impatient", never()));
/// assert!(with_async(&rule, async { by_name("impatient") }).await.is_some());
/// # }
/// ```
#[track_caller]
pub fn with_async<F: Future>(rule: &NamedPolicy, future: F) -> Scoped<F> {
    Scoped::new(Surrounding::Rule(valid(rule).clone()), future)
}

#[track_caller]
fn valid(rule: &NamedPolicy) -> &NamedPolicy {
    if let Err(fault) = rule.validate() {
        panic!("the rule {:?} is invalid: {fault}", rule.name());
    }
    rule
}

/// All that surrounds the running code, for carrying into another task or thread: its scoped rules,
/// its registry, its virtual clock, and the retry layers that enclose it, with their deadlines.
///
/// ```
/// use semantic_retry::{Scope, by_name, retry_policy, with};
///
/// # #[tokio::main(flavor = "current_thread")] async fn main() {
/// let scope = with(&retry_policy!(named("impatient", never())), Scope::current);
/// let task = tokio::spawn(scope.attach(async { by_name("impatient") }));
/// assert!(task.await.unwrap().is_some());
/// # }
/// ```
#[derive(Clone)]
pub struct Scope(Arc<Record>);

impl Scope {
    /// What surrounds the caller now.
    pub fn current() -> Self {
        Self(Arc::new(Record::current()))
    }

    /// The caller's registry and virtual clock, without its scoped rules, overrides, retry layers
    /// and deadlines: for work that several callers share.
    pub(crate) fn detached() -> Self {
        Self(Arc::new(Record::detached()))
    }

    /// Runs `future` in this scope, and in no other, wherever it is polled.
    pub fn attach<F: Future>(&self, future: F) -> Scoped<F> {
        Scoped { around: Around::Only(Box::new(Record::clone(&self.0))), future }
    }

    /// Runs blocking `code` in this scope, and in no other: for threads and `spawn_blocking`.
    pub fn run<R>(&self, code: impl FnOnce() -> R) -> R {
        Record::clone(&self.0).enter(code)
    }
}

impl fmt::Debug for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope").finish_non_exhaustive()
    }
}

/// What a [`Scoped`] future puts around each poll.
enum Around {
    OneMore(Surrounding),
    Only(Box<Record>),
}

pin_project! {
    /// A future that runs under a rule, a registry or a [`Scope`].
    #[must_use = "futures do nothing unless they are awaited"]
    pub struct Scoped<F> {
        around: Around,
        #[pin]
        future: F,
    }
}

impl<F> Scoped<F> {
    pub(crate) fn new(entry: Surrounding, future: F) -> Self {
        Self { around: Around::OneMore(entry), future }
    }
}

impl<F: Future> Future for Scoped<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        match this.around {
            Around::OneMore(entry) => frame::enter(entry.clone(), || this.future.poll(cx)),
            Around::Only(record) => record.enter(|| this.future.poll(cx)),
        }
    }
}

impl<F> fmt::Debug for Scoped<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scoped").finish_non_exhaustive()
    }
}
