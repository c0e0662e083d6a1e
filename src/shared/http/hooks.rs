//! What users' hooks are given, and where the hooks are kept.

use super::BoxError;
use crate::{Classify, shared::BoxFuture};
use http::{HeaderMap, StatusCode, Uri};
use std::{fmt, sync::Arc};

/// A response, as a `classify` hook sees it.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct ResponseView<'a> {
    /// Its status.
    pub status: StatusCode,
    /// Its headers.
    pub headers: &'a HeaderMap,
    /// The start of its body, if the status is 400 or more and the adapter was asked to read error
    /// bodies. Otherwise it is empty.
    pub body: &'a [u8],
}

/// Leaves out the headers and the body, which can hold secrets.
impl fmt::Debug for ResponseView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ResponseView").field("status", &self.status).finish_non_exhaustive()
    }
}

/// The attempt that is about to be made, as a `before_retry` hook sees and changes it.
#[derive(Clone)]
#[non_exhaustive]
pub struct NextAttempt {
    /// Its number within the call, from 2. Hedges count.
    pub number: u32,
    /// The status of the latest attempt that failed, unless that got no response.
    pub last_status: Option<StatusCode>,
    /// Where it goes. The path and the query may change, and rules go on seeing the first ones.
    ///
    /// Naming another server ends the call with an error, since it would get this one's keys.
    pub uri: Uri,
    /// Its headers.
    pub headers: HeaderMap,
}

/// Leaves out the URI and the headers, which can hold secrets.
impl fmt::Debug for NextAttempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NextAttempt")
            .field("number", &self.number)
            .field("last_status", &self.last_status)
            .finish_non_exhaustive()
    }
}

type ClassifyHook = dyn Fn(ResponseView<'_>) -> Option<Box<dyn Classify>> + Send + Sync;
type RetryHook =
    dyn Fn(NextAttempt) -> BoxFuture<'static, Result<NextAttempt, BoxError>> + Send + Sync;

#[derive(Clone, Default)]
pub(crate) struct UserHooks {
    pub(super) classify: Option<Arc<ClassifyHook>>,
    pub(super) before_retry: Option<Arc<RetryHook>>,
}

impl UserHooks {
    pub fn set_classify<C: Classify + 'static>(
        &mut self,
        hook: impl Fn(ResponseView<'_>) -> Option<C> + Send + Sync + 'static,
    ) {
        self.classify = Some(Arc::new(move |response| Some(Box::new(hook(response)?))));
    }

    pub fn set_before_retry<F>(&mut self, hook: impl Fn(NextAttempt) -> F + Send + Sync + 'static)
    where
        F: Future<Output = Result<NextAttempt, BoxError>> + Send + 'static,
    {
        self.before_retry = Some(Arc::new(move |next| Box::pin(hook(next))));
    }
}

impl fmt::Debug for UserHooks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UserHooks").finish_non_exhaustive()
    }
}
