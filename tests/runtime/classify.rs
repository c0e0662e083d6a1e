//! The built-in `Classify` impls, and the derived ones.

use crate::failures::{Calls, Failure, secs};
use semantic_retry::{Classify, Permanent, TimedOut, Value};
use std::{
    error::Error,
    fmt,
    io::{self, ErrorKind},
    time::Duration,
};

/// `error-type`, then `!` if permanent and `0` if it had no effect.
fn summary(failure: impl Classify) -> String {
    let kind = failure.property("error-type");
    let kind = kind.as_ref().and_then(Value::as_text).unwrap_or("none");
    format!(
        "{kind}{}{}",
        if failure.is_permanent() { "!" } else { "" },
        if failure.had_no_effect() { "0" } else { "" }
    )
}

#[derive(Debug)]
struct Context<E>(E);

impl<E> fmt::Display for Context<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("connection refused, timed out, transient")
    }
}

impl<E: Error + 'static> Error for Context<E> {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(&self.0)
    }
}

#[test]
fn io_errors_go_by_kind_and_are_never_permanent() {
    for (kind, expected) in [
        (ErrorKind::ConnectionRefused, "transient0"),
        (ErrorKind::ConnectionReset, "transient"),
        (ErrorKind::TimedOut, "transient"),
        (ErrorKind::NotFound, "not-found"),
        (ErrorKind::PermissionDenied, "authentication"),
        (ErrorKind::InvalidData, "validation"),
        (ErrorKind::Other, "other"),
    ] {
        assert_eq!(summary(io::Error::new(kind, "timed out")), expected);
    }
}

#[test]
fn boxes_are_searched_through_their_sources_and_never_by_message() {
    let refused = || io::Error::from(ErrorKind::ConnectionRefused);
    assert_eq!(summary(Box::<dyn Error>::from(Context(refused()))), "transient0");
    assert_eq!(summary(Box::<dyn Error + Send + Sync>::from(Context(TimedOut))), "transient");
    assert_eq!(summary(io::Error::other(Context(refused()))), "transient0");
    assert_eq!(summary(io::Error::new(ErrorKind::TimedOut, refused())), "transient");
    assert_eq!(summary(Box::<dyn Error>::from(Context(fmt::Error))), "none");
    assert_eq!(
        [summary("timed out"), summary(String::from("timed out")), summary(())],
        ["none"; 3]
    );
}

#[test]
fn permanent_is_found_through_boxes_and_source_chains() {
    assert_eq!(summary(Permanent::new("no")), "permanent!");
    assert!(Box::<dyn Error>::from(Context(Context(Permanent::new("no")))).is_permanent());
    let marked = io::Error::from(Permanent::new(io::Error::new(ErrorKind::TimedOut, "late")));
    assert_eq!(
        (marked.kind(), marked.to_string(), marked.is_permanent()),
        (ErrorKind::TimedOut, "late".into(), true)
    );
}

#[cfg(feature = "anyhow")]
#[test]
fn anyhow_is_searched_through_its_context() {
    assert_eq!(
        summary(anyhow::Error::from(io::Error::from(ErrorKind::TimedOut)).context("loading")),
        "transient"
    );
    assert!(anyhow::Error::from(Permanent::new("no")).context("loading").is_permanent());
}

#[test]
fn variants_say_what_they_are() {
    let failures = [
        Failure::Flaky,
        Failure::Refused,
        Failure::Fatal,
        Failure::Status(503),
        Failure::Status(429),
        Failure::Denied,
        Failure::Slow,
    ];
    assert_eq!(
        failures.map(summary),
        [
            "transient",
            "transient0",
            "permanent!",
            "http-status",
            "http-status",
            "authentication",
            "other"
        ]
    );
    let throttled = Failure::Throttled(secs(3));
    assert_eq!(
        (throttled.retry_hint(), throttled.property("status-code")),
        (Some(secs(3)), Some(429.into()))
    );
}

#[test]
fn a_variant_overrides_its_enum_and_may_pass_on_its_cause() {
    #[derive(Classify)]
    #[classify(transient, no_effect)]
    enum Layered<E> {
        Busy,
        #[classify(permanent)]
        Gone,
        #[classify(transparent)]
        Inner(E),
        #[classify(permanent)]
        Overruled(#[classify(transparent)] E, #[classify(prop = "shard")] u64),
    }
    assert_eq!(
        [Layered::Busy, Layered::Gone, Layered::Inner(Failure::Denied)].map(summary),
        ["transient0", "permanent!0", "authentication"]
    );
    assert!(Layered::Inner(Failure::Fatal).is_permanent());
    let overruled = Layered::Overruled(Failure::Throttled(secs(3)), 7);
    assert_eq!(
        ["shard", "status-code"].map(|name| overruled.property(name)),
        [Some(7.into()), Some(429.into())]
    );
    assert_eq!(
        (overruled.retry_hint(), summary(overruled).as_str()),
        (Some(secs(3)), "permanent!0")
    );
}

#[test]
fn fields_supply_properties_and_hints() {
    #[derive(Clone, Copy)]
    struct StatusCode(u16);
    impl From<StatusCode> for u16 {
        fn from(status: StatusCode) -> Self {
            status.0
        }
    }
    #[derive(Classify)]
    struct Response<'a, T> {
        #[classify(status_code)]
        status: Option<StatusCode>,
        #[classify(retry_after)]
        wait: Option<Duration>,
        #[classify(prop = "tenant", prop = "sql_state")]
        tenant: &'a str,
        #[classify(prop = "extra")]
        extra: T,
    }
    #[derive(Classify)]
    enum Impossible {}

    let full = Response {
        status: Some(StatusCode(503)),
        wait: Some(secs(1)),
        tenant: "acme",
        extra: Some(true),
    };
    let found =
        ["status-code", "tenant", "sql-state", "extra", "other"].map(|name| full.property(name));
    assert_eq!(
        found,
        [Some(503.into()), Some("acme".into()), Some("acme".into()), Some(true.into()), None]
    );
    assert_eq!(full.retry_hint(), Some(secs(1)));
    let bare = Response { status: None, wait: None, tenant: "", extra: None::<String> };
    assert_eq!(
        (bare.property("status-code"), bare.property("extra"), bare.retry_hint()),
        (None, None, None)
    );
    assert_eq!(summary(bare), "other");
    assert!(semantic_retry::Policy::never().retry(|| Ok::<_, Impossible>(())).is_ok());
}

#[test]
fn a_mark_survives_a_transparent_wrapper() {
    assert!(Permanent::new("no").source().unwrap().is_permanent());
}

#[test]
fn an_unmarked_cause_stays_permanent_and_keeps_its_hint_but_not_its_properties() {
    #[derive(Classify)]
    enum Wrapper {
        Only(Failure),
        #[classify(transient)]
        Named {
            source: Context<Permanent>,
            _detail: u8,
        },
        Text(String),
    }
    let named = Wrapper::Named { source: Context(Permanent::new("no")), _detail: 0 };
    let wrapped = [
        Wrapper::Only(Failure::Fatal),
        Wrapper::Only(Failure::Refused),
        named,
        Wrapper::Text(String::new()),
    ];
    assert_eq!(wrapped.map(summary), ["other!", "other", "transient!", "other"]);
    assert_eq!(Wrapper::Only(Failure::Throttled(secs(3))).retry_hint(), Some(secs(3)));
}

#[test]
fn any_error_does_not_retry_a_known_type_that_is_permanent() {
    let (schedule, calls) = (
        semantic_retry::Policy::immediate().max_retries(3).schedule().any_error(),
        Calls::default(),
    );
    schedule.retry(|| calls.fail(Box::<dyn Error>::from(Permanent::new("no")))).unwrap_err();
    schedule.retry(|| calls.fail(io::Error::from(Permanent::new("no")))).unwrap_err();
    assert_eq!(calls.take(), 2);
}

#[test]
fn generic_optional_recursive_and_skipped_causes() {
    #[derive(Classify)]
    #[classify(transient, no_effect)]
    enum Wrapper<'a, E, T> {
        Generic(E),
        Optional { source: Option<Box<dyn Error + Send + Sync>> },
        Recursive(#[classify(transparent)] Box<Wrapper<'a, E, T>>),
        Io(#[classify(transparent)] io::Error),
        Payload(#[classify(skip)] T),
        Borrowed(#[classify(skip)] Box<dyn Error + 'a>),
    }
    let wrapped = [
        Wrapper::Generic(Failure::Fatal),
        Wrapper::Optional { source: Some(Permanent::new("no").into()) },
        Wrapper::Optional { source: None },
        Wrapper::Recursive(Box::new(Wrapper::Io(ErrorKind::TimedOut.into()))),
        Wrapper::Payload(1.5),
        Wrapper::Borrowed("text".into()),
    ];
    assert_eq!(
        wrapped.map(summary),
        ["transient!0", "transient!0", "transient0", "transient", "transient0", "transient0"]
    );
}

#[test]
fn a_failed_name_lookup_is_transient() {
    const EAI_AGAIN: &str =
        "failed to lookup address information: Temporary failure in name resolution";
    // std gives it a kind that has no stable name, and that unknown OS codes have too.
    let uncategorized = io::Error::from_raw_os_error(i32::MAX).kind();

    #[semantic_retry::retry(policy = "immediate().only_when(transient).max_retries(4)", rerun)]
    fn connect(calls: &Calls, kind: ErrorKind) -> io::Result<()> {
        calls.fail(io::Error::new(kind, EAI_AGAIN))
    }
    let calls = Calls::default();
    assert_eq!(summary(connect(&calls, uncategorized).unwrap_err()), "transient0");
    assert_eq!(calls.take(), 5);
    assert_eq!(summary(io::Error::other(EAI_AGAIN)), "other");
    assert_eq!(summary(io::Error::new(uncategorized, "failed")), "other");
}

/// glibc parses this as a numeric address and rejects its zone, so it asks no resolver.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn std_still_words_a_failed_lookup_as_expected() {
    use std::net::ToSocketAddrs;
    assert_eq!(summary(("::1%no-such-zone", 80).to_socket_addrs().unwrap_err()), "transient0");
}

/// Generic code can look inside an `anyhow::Error` only by naming that type, which takes the feature.
#[cfg(feature = "default")]
#[test]
fn by_default_any_error_sees_a_mark_inside_anyhow() {
    let schedule = semantic_retry::Policy::immediate().max_retries(3).schedule().any_error();
    let calls = Calls::default();
    schedule.retry(|| calls.fail(anyhow::Error::new(Permanent::new("no")))).unwrap_err();
    assert_eq!(calls.take(), 1);
}
