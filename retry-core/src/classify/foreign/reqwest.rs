//! reqwest's and reqwest-middleware's errors.

use super::{Link, status};
use crate::{
    Classify, Value,
    classify::{Chain, chain::downcast, error_type, forward_classify},
};
use std::{error::Error, time::Duration};

/// It never says that an attempt had no effect: a connection that is refused after a redirect gives
/// the same error, with the same URL, as one that is refused at once.
///
/// Its `error-type` comes from the failure beneath it, which says the same under hyper's client and
/// tonic. The manual's page on network failures has the common ones, and these are the rest:
///
/// | Failure | Reported by | `error-type` |
/// |---|---|---|
/// | an unreachable host; tonic's timeout around a custom connector | the connector | `transient` |
/// | a TLS handshake that times out, has a record that does not decrypt, or ends in the alert `internal_error` | rustls, native-tls | `transient` |
/// | any other alert in the handshake | rustls | `validation` |
/// | a proxy's 407 to `CONNECT`; SOCKS credentials refused | hyper-util | `authentication` |
/// | any other answer to `CONNECT`, whose status hyper-util drops | the connector | `transient` |
/// | an unanswered ping; bytes on an idle connection; `Canceled`; the end of the connection's task | hyper, h2 | `transient` |
/// | on an open connection: no `close_notify`, a damaged record, an alert | rustls, native-tls | `transient` |
/// | a response head that is too large; frames that break HTTP/2's rules | hyper, h2 | `other` |
/// | a version or method that the client does not support | hyper, hyper-util | `other` |
///
/// The first five come before there is a connection, so under an adapter they prove that the
/// request had no effect.
///
/// This crate depends on no TLS library, and some of the other types are private, so those failures
/// go by the root cause's message. A failure to connect whose message is unknown is `transient`.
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
