//! What predicates say of a failure.

use semantic_retry::{Predicate, Prop, Properties, Value};

/// `None` is a mismatch, and `Some(None)` unknown.
fn evaluate(text: &str) -> Option<Option<bool>> {
    let failure =
        Properties::from_iter([("n", Value::from(1)), ("n", 42.into()), ("digits", "42".into())])
            .with("word", "acme")
            .with("flag", false)
            .with("flag", true);
    text.parse::<Predicate>().unwrap().evaluate(&failure).ok()
}

#[test]
fn logic_has_three_values_and_goes_left_to_right() {
    for (text, expected) in [
        ("gone == 1", Some(None)),
        ("!(gone == 1)", Some(None)),
        ("gone == 1 || true", Some(Some(true))),
        ("gone == 1 || false", Some(None)),
        ("gone == 1 && false", Some(Some(false))),
        ("gone == 1 && true", Some(None)),
        ("exists(gone)", Some(Some(false))),
        ("true || word == 1", Some(Some(true))),
        ("word == 1 || true", None),
        ("gone == 1 && word == 1", None),
        ("transient", Some(Some(false))),
    ] {
        assert_eq!(evaluate(text), expected, "{text}");
    }
}

#[test]
fn a_property_is_turned_into_the_type_that_it_is_compared_with() {
    for text in [
        "digits > 5",
        "n < '5'",
        "n == '42'",
        "n.matches_glob('4?')",
        "flag > false",
        "word in [1, acme]",
    ] {
        assert_eq!(evaluate(text), Some(Some(true)), "{text}");
    }
    for text in [
        "word > 5",
        "flag == 1",
        "flag == 'true'",
        "n == true",
        "flag.contains(t)",
        "word in [1, other]",
    ] {
        assert_eq!(evaluate(text), None, "{text}");
    }
}

#[test]
fn a_mismatch_names_the_property_and_not_its_value() {
    let mismatch =
        Prop::new("token").gt(5).evaluate(&Properties::new().with("token", "hunter2")).unwrap_err();
    assert_eq!((mismatch.property(), mismatch.rule()), ("token", None));
    assert_eq!(
        mismatch.to_string(),
        "the property `token` is compared with a value of another type"
    );
}

#[test]
fn transient_is_its_spelt_out_form() {
    let spelt_out: Predicate = "exists(error_type) && error_type == transient || false \
        || exists(status_code) && status_code in [408, 429, 502, 503, 504]"
        .parse()
        .unwrap();
    let values = [None, Some("transient".into()), Some("503".into()), Some(true.into())];
    let statuses = (400..=505).map(|status| Some(Value::from(status)));
    for status in statuses.chain(values.clone()) {
        for kind in values.clone() {
            let present = [("status-code", status.clone()), ("error-type", kind)];
            let failure: Properties =
                present.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
            assert_eq!(Predicate::transient().evaluate(&failure), spelt_out.evaluate(&failure));
        }
    }
}

#[test]
fn an_integer_past_i64_keeps_its_digits() {
    assert_eq!(Value::from(u64::MAX), Value::from("18446744073709551615"));
}

#[test]
fn debug_shows_no_value() {
    assert_eq!(
        format!("{:?}", Properties::new().with("token", "hunter2")),
        "Properties {\"token\"}"
    );
}
