//! Events for `tracing` and `metrics`, under OpenTelemetry's names where there are some.

use crate::{Event, Reason, event::Decision};
use std::cell::LazyCell;

/// With `tracing` alone, an event that no subscriber wants is not built.
pub(crate) fn publish(decision: &Decision<'_>) {
    let event = &LazyCell::new(|| decision.event());
    #[cfg(feature = "tracing")]
    if tracing::enabled!(target: "semantic_retry", tracing::Level::WARN) {
        trace(event);
    }
    #[cfg(feature = "metrics")]
    meter::record(event);
}

/// Defines [`Attributes`] once, for both consumers.
macro_rules! attributes {
    (|$event:ident| $($field:ident $name:literal = $value:expr,)*) => {
        /// An event's attributes that are text.
        struct Attributes<'a> {
            $($field: Option<&'a str>,)*
        }

        impl<'a> Attributes<'a> {
            fn of($event: &'a Event) -> Self {
                Self { $($field: $value,)* }
            }

            #[cfg(feature = "metrics")]
            fn named(&self) -> impl Iterator<Item = (&'static str, &'a str)> {
                [$(($name, self.$field)),*].into_iter().filter_map(|(name, it)| Some((name, it?)))
            }
        }

        #[cfg(feature = "tracing")]
        macro_rules! emit {
            ($level:ident, $it:ident) => {{
                let attributes = Attributes::of($it);
                let resends = attributes.http_method.map(|_| $it.attempt() - 1).filter(|n| *n > 0);
                tracing::event!(
                    target: "semantic_retry",
                    tracing::Level::$level,
                    {
                        "retry.attempt" = $it.attempt(),
                        "retry.wait" = $it.wait().map(|wait| wait.as_secs_f64()),
                        "retry.site" = $it.site(),
                        "exception.type" = $it.error_name(),
                        "exception.message" = $it.error_message(),
                        $($name = attributes.$field,)*
                        "http.request.resend_count" = resends,
                        "http.response.status_code" = $it.status_code(),
                    },
                    "{}",
                    $it
                )
            }};
        }
    };
}

attributes! { |event|
    reason "retry.reason" = event.reason().map(reason_name),
    rule "retry.rule" = event.rule(),
    verb "retry.verb" = event.verb().filter(|verb| !is_http_method(verb)),
    error_type "error.type" = event.error_type(),
    host "server.address" = event.host(),
    http_method "http.request.method" = event.verb().filter(|verb| is_http_method(verb)),
    rpc_method "rpc.method" = event.function().filter(|_| event.verb().is_some()),
    function "code.function.name" = event.function_path.as_deref(),
    grpc_code "rpc.status_code" = event.grpc_code(),
    db_system "db.system.name" = event.db_type.as_deref().map(db_system),
    sql_state "db.response.status_code" = event.sql_state(),
}

fn is_http_method(verb: &str) -> bool {
    ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "CONNECT", "TRACE", "QUERY"]
        .contains(&verb)
}

fn db_system(db_type: &str) -> &str {
    if db_type == "postgres" { "postgresql" } else { db_type }
}

fn reason_name(reason: &Reason) -> &'static str {
    match reason {
        Reason::Exhausted => "exhausted",
        Reason::Nested => "nested",
        Reason::Filtered => "filtered",
        Reason::MissingProperty(_) => "missing_property",
        Reason::Mismatch(_) => "mismatch",
        Reason::Permanent => "permanent",
        Reason::NotReplaySafe => "not_replay_safe",
        Reason::BodyNotReplayable => "body_not_replayable",
        Reason::Budget => "budget",
        Reason::Hint => "hint",
        Reason::Deadline => "deadline",
        Reason::Halted => "halted",
        Reason::Stopped => "stopped",
        Reason::BeforeRetry => "before_retry",
    }
}

#[cfg(feature = "tracing")]
fn trace(event: &Event) {
    match event.reason() {
        None if event.is_paused() => emit!(WARN, event),
        // A healthy poll is no news, and an outage skips most retries of every call.
        None if event.is_poll() || event.follows_skip() => emit!(DEBUG, event),
        None => emit!(INFO, event),
        // Ordinary answers, such as a 404, end this way.
        Some(Reason::Filtered | Reason::Permanent) => emit!(DEBUG, event),
        Some(Reason::Stopped) => emit!(INFO, event),
        Some(_) => emit!(WARN, event),
    }
}

#[cfg(feature = "metrics")]
mod meter {
    use super::{Attributes, Event};
    use crate::lock::lock;
    use metrics::{Label, counter, histogram};
    use std::{
        collections::{BTreeMap, BTreeSet},
        sync::{Arc, Mutex},
    };

    /// Recorders keep every series for good, and a crawler meets hosts without end.
    const MAX_LABEL_VALUES: usize = 256;

    pub fn record(event: &Event) {
        let status = event.status_code().map(|status| status.to_string());
        let status = status.as_deref().map(|status| ("http.response.status_code", status));
        let labels = bounded(Attributes::of(event).named().chain(status));
        if event.follows_skip() {
            counter!("retry.skips", labels.iter()).increment(1);
        }
        if let Some(wait) = event.wait() {
            counter!("retry.retries", labels.iter()).increment(1);
            histogram!("retry.wait.duration", labels).record(wait);
        } else {
            counter!("retry.give_ups", labels).increment(1);
        }
    }

    fn bounded<'a>(labels: impl Iterator<Item = (&'static str, &'a str)>) -> Vec<Label> {
        static SEEN: Mutex<BTreeMap<&str, BTreeSet<Arc<str>>>> = Mutex::new(BTreeMap::new());
        let mut seen = lock(&SEEN);
        let label = |(name, value): (&'static str, &str)| {
            let values = seen.entry(name).or_default();
            if values.len() < MAX_LABEL_VALUES && !values.contains(value) {
                values.insert(value.into());
            }
            match values.get(value) {
                Some(value) => Label::new(name, Arc::clone(value)),
                None => Label::new(name, "_OTHER"),
            }
        };
        labels.map(label).collect()
    }
}
