//! What the attempts of one HTTP or gRPC call share.

use super::{NextAttempt, ResponseView, UserHooks};
use crate::{Classify, Permanent, Value, adapter::Attempt, shared::lock};
use http::{HeaderMap, StatusCode, Uri};
use std::{
    sync::{
        Mutex,
        atomic::{AtomicBool, AtomicU16, AtomicU32, Ordering::Relaxed},
    },
    time::Duration,
};

/// An extension of every response that an adapter returns: the attempts that its call made.
///
/// Hedges count, and retries that a budget skipped do not. In a browser, reqwest's responses have no
/// extensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attempts(pub u32);

pub(crate) struct Exchange {
    hooks: UserHooks,
    attempts: AtomicU32,
    /// Whether a failed attempt may still be running on the server.
    pub(super) may_be_running: AtomicBool,
    /// 0 if there is none.
    last_status: AtomicU16,
    /// Whether the `classify` hook called the latest failure permanent.
    pub is_permanent: AtomicBool,
    /// What the `before_retry` hook last gave.
    revised: Mutex<Option<Box<NextAttempt>>>,
}

impl Exchange {
    pub fn new(hooks: &UserHooks) -> Self {
        let (attempts, may_be_running, last_status, is_permanent, revised) = Default::default();
        Self { hooks: hooks.clone(), attempts, may_be_running, last_status, is_permanent, revised }
    }

    pub fn begin(&self, attempt: Attempt) {
        self.attempts.store(attempt.number(), Relaxed);
    }

    #[cfg(any(feature = "tower", not(all(target_family = "wasm", target_os = "unknown"))))]
    pub fn attempts(&self) -> Attempts {
        Attempts(self.attempts.load(Relaxed))
    }

    /// The failure of an attempt, if the user's hook or the adapter itself finds one.
    #[inline]
    pub fn judge<F>(
        &self,
        response: Option<ResponseView<'_>>,
        own: Option<F>,
    ) -> Option<Judged<F>> {
        let by_user = self.hooks.classify.as_ref().and_then(|hook| hook(response?));
        if by_user.is_none() && own.is_none() {
            return None;
        }
        self.last_status.store(response.map_or(0, |it| it.status.as_u16()), Relaxed);
        self.is_permanent.store(by_user.as_ref().is_some_and(|it| it.is_permanent()), Relaxed);
        Some(Judged { by_user, own })
    }

    /// Whether `attempt` has to go through [`revise`](Self::revise).
    #[cfg(feature = "reqwest")]
    pub fn revises(&self, attempt: Attempt) -> bool {
        self.hooks.before_retry.is_some() && attempt.number() > 1
    }

    /// Lets the user's hook change the URI and the headers, which come in as the first attempt's.
    pub async fn revise(
        &self,
        attempt: Attempt,
        uri: &mut Uri,
        headers: &mut HeaderMap,
    ) -> Result<(), Permanent> {
        let Some(hook) = &self.hooks.before_retry else { return Ok(()) };
        if let Some(earlier) = &*lock(&self.revised) {
            (*uri, *headers) = (earlier.uri.clone(), earlier.headers.clone());
        }
        let next = NextAttempt {
            number: attempt.number(),
            last_status: StatusCode::from_u16(self.last_status.load(Relaxed)).ok(),
            uri: uri.clone(),
            headers: headers.clone(),
        };
        let next = hook(next).await.map_err(Permanent::new)?;
        // The client adds its default headers later, and would give that server this one's keys.
        if (next.uri.scheme(), next.uri.authority()) != (uri.scheme(), uri.authority()) {
            return Err(Permanent::new(
                "`before_retry` cannot send a request to another server: use a second client",
            ));
        }
        *lock(&self.revised) = Some(Box::new(next.clone()));
        (*uri, *headers) = (next.uri, next.headers);
        Ok(())
    }
}

/// What the user's hook says of a failure, and beneath that what the adapter says.
pub(crate) struct Judged<F> {
    by_user: Option<Box<dyn Classify>>,
    own: Option<F>,
}

impl<F: Classify> Judged<F> {
    fn opinions(&self) -> impl Iterator<Item = &dyn Classify> {
        self.by_user.as_deref().into_iter().chain(self.own.iter().map(|own| own as &dyn Classify))
    }
}

impl<F: Classify> Classify for Judged<F> {
    fn property(&self, name: &str) -> Option<Value<'_>> {
        // A derived type says `other` where it has no mark, and that is no opinion.
        let is_error_type = name == "error-type";
        let mut values = self.opinions().filter_map(|it| it.property(name));
        let stated = values.find(|value| !is_error_type || value.as_text() != Some("other"));
        stated.or_else(|| is_error_type.then(|| "other".into()))
    }

    fn retry_hint(&self) -> Option<Duration> {
        self.opinions().find_map(|it| it.retry_hint())
    }

    fn is_permanent(&self) -> bool {
        self.opinions().any(|it| it.is_permanent())
    }

    fn had_no_effect(&self) -> bool {
        self.opinions().any(|it| it.had_no_effect())
    }
}
