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
        #[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
        if name == "connected" && self.is_connect() {
            return Some(false.into());
        }
        if name != "error-type" {
            return Chain(self.source()?).property(name);
        }
        // A browser's `fetch` gives one error for every failure of the network, and hides the cause.
        let is_browser = cfg!(all(target_family = "wasm", target_os = "unknown"));
        if self.is_timeout() || (is_browser && (self.is_request() || is_cut_off(self))) {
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

/// Whether a browser failed to read a response's body. reqwest calls that a decoding error, as it
/// does bad JSON, and only the source's text shows that it came from JavaScript.
fn is_cut_off(error: &reqwest::Error) -> bool {
    error.is_decode()
        && error.source().is_some_and(|cause| cause.to_string().starts_with("JsValue("))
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
