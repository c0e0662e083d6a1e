//! How an HTTP attempt failed, and whether that shows it to have had no effect.

use super::{Exchange, Redirects, ResponseView, exchange::Judged, has_idempotency_key};
use crate::{Classify, StatusError, Value, shared::Witnessed};
use http::{HeaderMap, StatusCode};
use std::{error::Error, sync::atomic::Ordering::Relaxed, time::Duration};

/// The server says with these that it did not act on the request (RFC 9110, 6585 and 8470).
const TURNED_AWAY: [StatusCode; 4] = [
    StatusCode::REQUEST_TIMEOUT,
    StatusCode::MISDIRECTED_REQUEST,
    StatusCode::TOO_EARLY,
    StatusCode::TOO_MANY_REQUESTS,
];

pub(crate) enum HttpFailure<'a> {
    Status(StatusError),
    /// A 409 to a retry with an `Idempotency-Key`: the server is still at work on an earlier attempt.
    StillRunning(StatusError),
    NoResponse(&'a (dyn Error + 'static)),
}

impl<'a> HttpFailure<'a> {
    /// The failure that `outcome` is, if any, for a request that had `request_headers`.
    #[inline]
    pub fn of(
        outcome: Result<ResponseView<'_>, &'a (dyn Error + 'static)>,
        request_headers: &HeaderMap,
        exchange: &Exchange,
        redirects: &Redirects,
    ) -> Option<Witnessed<Judged<Self>>> {
        let of_status = |error: StatusError| {
            let is_running = error.status() == StatusCode::CONFLICT
                && exchange.may_be_running.load(Relaxed)
                && has_idempotency_key(request_headers);
            if is_running { Self::StillRunning(error) } else { Self::Status(error) }
        };
        let own = match outcome {
            Ok(response) => StatusError::of(response.status, response.headers).map(of_status),
            Err(error) => Some(Self::NoResponse(error)),
        };
        let failure = exchange.judge(outcome.ok(), own)?;
        if !failure.had_no_effect() && !outcome.is_ok_and(|it| it.status.is_client_error()) {
            exchange.may_be_running.store(true, Relaxed);
        }
        // A server that redirected may have acted on the request, whatever the next one did.
        Some(Witnessed {
            had_no_effect: redirects.are_ruled_out() && failure.had_no_effect(),
            failure,
        })
    }

    fn cause(&self) -> &dyn Classify {
        match self {
            Self::Status(error) | Self::StillRunning(error) => error,
            Self::NoResponse(error) => error,
        }
    }
}

/// Looks beneath a `reqwest::Error`, which cannot rule out a redirect by itself.
fn transport_error<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    #[cfg(feature = "reqwest")]
    if let Some(reqwest_middleware::Error::Reqwest(error)) = error.downcast_ref() {
        return error.source().unwrap_or(error);
    }
    error
}

impl Classify for HttpFailure<'_> {
    fn property(&self, name: &str) -> Option<Value<'_>> {
        match self {
            Self::StillRunning(_) if name == "error-type" => Some("transient".into()),
            _ => self.cause().property(name),
        }
    }

    fn retry_hint(&self) -> Option<Duration> {
        self.cause().retry_hint()
    }

    fn is_permanent(&self) -> bool {
        self.cause().is_permanent()
    }

    /// This speaks only of the last request of the attempt.
    fn had_no_effect(&self) -> bool {
        match self {
            Self::Status(error) | Self::StillRunning(error) => {
                TURNED_AWAY.contains(&error.status())
            }
            Self::NoResponse(error) => transport_error(*error).had_no_effect(),
        }
    }
}
