//! reqwest's and reqwest-middleware's errors.

use super::{Link, status};
use crate::{
    Classify, Value,
    classify::{Chain, chain::downcast, error_type, forward_classify},
};
use std::{error::Error, time::Duration};

/// It never says that an attempt had no effect: a connection that is refused after a redirect gives
/// the same error, with the same URL, as one that is refused at once.
#[diagnostic::do_not_recommend]
impl Classify for reqwest::Error {
    fn property(&self, name: &str) -> Option<Value<'_>> {
        if let Some(code) = self.status() {
            return status::property(code, name);
        }
        if name == "connected" && self.is_connect() {
            return Some(false.into());
        }
        if name != "error-type" {
            return Chain(self.source()?).property(name);
        }
        if self.is_timeout() {
            return error_type(name, "transient");
        }
        let fallback = if self.is_builder() { "validation" } else { "other" };
        let cause = self.source().and_then(|cause| Chain(cause).stated_property(name));
        cause.or(Some(Value::text(fallback)))
    }

    fn retry_hint(&self) -> Option<Duration> {
        self.source()?.retry_hint()
    }

    fn is_permanent(&self) -> bool {
        self.source().is_some_and(Classify::is_permanent)
    }
}

forward_classify! {
    [] reqwest_middleware::Error => |error| Chain(error);
}

pub(super) fn wrapped(error: &reqwest_middleware::Error) -> Link<'_> {
    match error {
        reqwest_middleware::Error::Middleware(error) => &**error,
        reqwest_middleware::Error::Reqwest(error) => error,
    }
}

pub(super) fn known_type(error: Link<'_>) -> Option<&dyn Classify> {
    // A middleware can fail after the request was sent, so its error cannot speak for the attempt.
    // Return an empty classifier, so `had_no_effect` is false even for a refused connection inside.
    downcast::<reqwest_middleware::Error>(error).and(Some(&()))
}
