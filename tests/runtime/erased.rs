//! An error gives the same answers as itself, and after its type is erased.

use crate::failures::{Calls, secs};
use semantic_retry::{Classify, NotReady, Permanent, Policy, TimedOut, register_classify, retry};
use std::{
    error::Error,
    io::{self, ErrorKind},
    rc::Rc,
    sync::Arc,
    time::Duration,
};

type BoxError = Box<dyn Error + Send + Sync>;

#[derive(Debug, thiserror::Error, Classify)]
#[error("the shop failed")]
enum Shop {
    #[classify(transient, no_effect)]
    Busy,
    #[classify(permanent)]
    Gone,
    Throttled {
        #[classify(status_code)]
        status: u16,
        #[classify(retry_after)]
        wait: Duration,
        #[classify(prop = "tenant")]
        tenant: &'static str,
    },
    Unmarked(#[source] BoxError),
    Skipped(
        #[source]
        #[classify(skip)]
        BoxError,
    ),
    #[error(transparent)]
    #[classify(transparent)]
    Network(io::Error),
    #[error(transparent)]
    Report(anyhow::Error),
    #[classify(transparent)]
    Nested(#[source] Box<Shop>),
}

fn throttled() -> Shop {
    Shop::Throttled { status: 429, wait: secs(3), tenant: "acme" }
}

fn refused() -> io::Error {
    ErrorKind::ConnectionRefused.into()
}

/// A wrapper without `Classify`.
#[derive(Debug, thiserror::Error)]
#[error("while shopping")]
struct Outer<E>(#[source] E);

/// All that an error says, in one line.
fn answers(error: &dyn Classify) -> String {
    let properties = ["error-type", "status-code", "tenant"].map(|name| error.property(name));
    let mut words: Vec<_> = properties.iter().flatten().map(ToString::to_string).collect();
    words.extend(error.retry_hint().map(|hint| format!("{hint:?}")));
    words.extend(error.is_permanent().then(|| "never".into()));
    words.extend(error.had_no_effect().then(|| "no-effect".into()));
    words.join(" ").replace('"', "")
}

#[track_caller]
fn assert_says<E: Classify + Error + Send + Sync + 'static>(make: impl Fn() -> E, expected: &str) {
    let shared = || -> Arc<dyn Error + Send + Sync> { Arc::new(make()) };
    let forms: [(&str, &dyn Classify); 12] = [
        ("typed", &make()),
        ("anyhow", &anyhow::Error::new(make())),
        ("context", &anyhow::Error::new(make()).context("inner").context("outer")),
        ("box", &BoxError::from(make())),
        ("source", &BoxError::from(Outer(Outer(make())))),
        ("io", &io::Error::other(make())),
        ("Arc<dyn Error>", &shared()),
        ("Arc<dyn Error> as a source", &BoxError::from(Outer(shared()))),
        ("Arc in anyhow", &anyhow::Error::new(Arc::new(make()))),
        ("Box as a source", &BoxError::from(Outer(Box::new(make())))),
        ("Arc<io::Error> in anyhow", &anyhow::Error::new(Arc::new(io::Error::other(make())))),
        ("box in anyhow", &anyhow::anyhow!(BoxError::from(make())).context("outer")),
    ];
    for (form, error) in forms {
        assert_eq!(answers(error), expected, "{form}");
    }
}

#[test]
fn a_derived_error_keeps_its_marks() {
    assert_says(|| Shop::Busy, "transient no-effect");
    assert_says(|| Shop::Gone, "permanent never");
    assert_says(throttled, "http-status 429 acme 3s");
    assert_says(|| Shop::Network(refused()), "transient no-effect");
    assert_says(
        || Shop::Nested(Shop::Nested(throttled().into()).into()),
        "http-status 429 acme 3s",
    );
}

#[test]
fn a_derived_error_decides_what_its_sources_add() {
    assert_says(|| Shop::Unmarked(refused().into()), "other");
    assert_says(|| Shop::Unmarked(throttled().into()), "other 3s");
    assert_says(|| Shop::Unmarked(Shop::Gone.into()), "other never");
    assert_says(|| Shop::Report(Shop::Gone.into()), "other never");
    assert_says(|| Shop::Skipped(Permanent::new(throttled()).into()), "other");
}

#[test]
fn a_cause_that_only_source_names_stays_permanent() {
    #[derive(Debug, Classify)]
    struct Step {
        name: &'static str,
        why: BoxError,
    }
    impl std::fmt::Display for Step {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str(self.name)
        }
    }
    impl Error for Step {
        fn source(&self) -> Option<&(dyn Error + 'static)> {
            Some(&*self.why)
        }
    }
    assert_says(|| Step { name: "pay", why: Permanent::new(throttled()).into() }, "other 3s never");
}

#[test]
fn built_in_errors_keep_their_answers() {
    assert_says(refused, "transient no-effect");
    assert_says(|| io::Error::other("odd"), "other");
    assert_says(|| TimedOut, "transient");
    assert_says(|| NotReady, "transient");
    assert_says(|| Permanent::new(throttled()), "http-status 429 acme 3s never");
    assert_eq!(answers(&anyhow::Error::new(Permanent::new("no"))), "permanent never");
}

#[test]
fn a_box_that_is_only_context_does_not_hide_the_error() {
    let error = anyhow::Error::new(Shop::Gone).context(BoxError::from(refused()));
    assert_eq!(answers(&error), "permanent never");
}

#[test]
fn one_line_registers_hand_written_and_generic_impls() {
    #[derive(Debug, thiserror::Error)]
    #[error("later")]
    struct Later;
    impl Classify for Later {
        fn retry_hint(&self) -> Option<Duration> {
            Some(secs(9))
        }
    }
    #[derive(Debug, thiserror::Error, Classify)]
    #[error("wrapped")]
    #[classify(transient)]
    struct Wrapper<E>(E);
    register_classify!(Later, Wrapper<Later>);

    assert_says(|| Wrapper(Later), "transient 9s");
    assert_eq!(answers(&anyhow::Error::new(Later).context("outer")), "9s");
}

#[test]
fn hundreds_of_types_with_one_layout_are_told_apart() {
    #[derive(Debug, thiserror::Error)]
    #[error("later")]
    struct Wait<const SECONDS: u64>;
    impl<const SECONDS: u64> Classify for Wait<SECONDS> {
        fn retry_hint(&self) -> Option<Duration> {
            Some(secs(SECONDS))
        }
    }
    let mut errors: Vec<BoxError> = Vec::new();
    // Each `*` doubles the number of types.
    macro_rules! add {
        ($n:expr;) => {
            register_classify!(Wait<{ $n }>);
            errors.push(Box::new(Wait::<{ $n }>));
        };
        ($n:expr; * $($more:tt)*) => {
            add!($n * 2; $($more)*);
            add!($n * 2 + 1; $($more)*);
        };
    }
    add!(0; * * * * * * * *);

    // The second round is answered from what the thread remembers.
    for _ in 0..2 {
        assert!(errors.iter().map(Classify::retry_hint).eq((0..256).map(secs).map(Some)));
    }
}

#[test]
fn a_type_that_is_generic_only_in_lifetimes_needs_no_line() {
    #[derive(Debug, thiserror::Error, Classify)]
    #[error("{0}")]
    #[classify(permanent)]
    struct Borrowed<'a>(&'a str);
    assert_says(|| Borrowed("no"), "permanent never");
}

#[test]
fn any_error_sees_registered_types_behind_pointers_and_without_error() {
    #[derive(Debug, Classify)]
    #[classify(permanent)]
    struct Plain;

    fn attempts<E: 'static>(make: impl Fn() -> E) -> u32 {
        let mut attempts = 0;
        let schedule = Policy::immediate().max_retries(3).schedule().any_error();
        let _ = schedule.retry(|| Err::<(), E>((attempts += 1, make()).1));
        attempts
    }
    let counts = [
        attempts(|| Plain),
        attempts(|| Box::new(Plain)),
        attempts(|| Arc::new(Plain)),
        attempts(|| Rc::new(Plain)),
        attempts(|| &Plain),
        attempts(|| Arc::new(io::Error::other(Shop::Gone))),
        attempts(|| Arc::new(anyhow::Error::new(Shop::Gone))),
        attempts(|| Arc::<dyn Error + Send + Sync>::from(BoxError::from(Shop::Gone))),
    ];
    assert_eq!((counts, attempts(|| Shop::Busy)), ([1; 8], 4));
}

/// The attribute treats `eyre::Report`, and `anyhow::Error` without its feature, like this type.
#[test]
fn the_attribute_looks_inside_any_report() {
    struct Report(BoxError);
    impl AsRef<dyn Error + Send + Sync> for Report {
        fn as_ref(&self) -> &(dyn Error + Send + Sync + 'static) {
            &*self.0
        }
    }
    #[retry(policy = "immediate().max_retries(3)", rerun, any_error)]
    fn buy(calls: &Calls) -> Result<(), Report> {
        calls.fail(Report(Shop::Gone.into()))
    }
    let calls = Calls::default();
    assert!(buy(&calls).is_err());
    assert_eq!(calls.take(), 1);
}

#[test]
fn permanent_leaves_its_error_in_the_chain() {
    #[derive(Debug, thiserror::Error)]
    #[error(transparent)]
    struct Transparent(Permanent);

    let marked = || Permanent::new(refused());
    for error in [
        anyhow::Error::new(marked()),
        anyhow::Error::new(marked()).context("outer"),
        anyhow::Error::new(Arc::new(marked())),
        anyhow::Error::new(Transparent(marked())),
        anyhow::Error::new(io::Error::from(marked())),
    ] {
        let kind = error.root_cause().downcast_ref().map(io::Error::kind);
        assert_eq!((kind, error.is_permanent()), (Some(ErrorKind::ConnectionRefused), true));
        assert!(BoxError::from(error).is_permanent());
    }
}

#[cfg(feature = "anyhow")]
#[test]
fn a_shared_anyhow_error_is_seen_inside_another() {
    let shared = std::sync::Arc::new(anyhow::Error::new(crate::failures::Failure::Fatal));
    assert!(semantic_retry::Classify::is_permanent(&anyhow::anyhow!(shared)));
}
