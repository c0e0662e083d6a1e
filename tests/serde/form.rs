//! What serde writes, reads and refuses.

use crate::generate::Generator;
use semantic_retry::{NamedPolicy, Policy, Predicate, Prop, Properties, Value};
use serde_json::{Value as Json, from_value, json, to_value};

#[test]
fn a_rule_is_written_in_golems_form() {
    let rule: NamedPolicy = "named('api', exponential(200ms).max_delay(1m30s).max_retries(5))
        .with_priority(7).applies_when(verb == GET && !exists(db_type) && uri_port in [81])"
        .parse()
        .unwrap();
    let written = json!({
        "name": "api",
        "priority": 7,
        "predicate": { "and": [
            { "and": [
                { "propEq": { "property": "verb", "value": "GET" } },
                { "not": { "propExists": "db-type" } },
            ] },
            { "propIn": { "property": "uri-port", "values": [81] } },
        ] },
        "policy": { "countBox": { "maxRetries": 5, "inner": { "clamp": {
            "minDelay": "0s",
            "maxDelay": "1m 30s",
            "inner": { "exponential": { "baseDelay": "200ms", "factor": 2.0 } },
        } } } },
    });
    assert_eq!(to_value(&rule).unwrap(), written);
    assert_eq!(from_value::<NamedPolicy>(written).unwrap(), rule);
    assert_eq!(from_value::<NamedPolicy>(json!(rule.to_string())).unwrap(), rule);
}

#[test]
fn transient_is_spelt_out_and_read_back() {
    let predicate: Predicate = "verb == GET || transient || verb == PUT".parse().unwrap();
    let written = serde_json::to_string(&predicate).unwrap();
    assert!(written.contains("[408,429,502,503,504]"), "{written}");
    assert_eq!(serde_json::from_str::<Predicate>(&written).unwrap(), predicate);
}

#[test]
fn every_spelling_is_read() {
    let filtered =
        |predicate| json!({ "filteredOn": { "predicate": predicate, "inner": "never" } });
    let typed = |value| filtered(json!({ "propEq": { "property": "x", "value": value } }));
    let spellings = [
        (json!({ "periodic": { "secs": 1, "nanos": 500_000_000 } }), "periodic(1.5s)"),
        (json!({ "exponential": { "base_delay": "1s", "factor": "3" } }), "exponential(1s, 3)"),
        (json!({ "fullJitter": { "inner": "periodic(1s)" } }), "periodic(1s).with_full_jitter()"),
        (
            json!({ "exponentialBetween": { "baseDelay": "1s", "minFactor": 1.5, "maxFactor": 2 } }),
            "exponential_between(1s, 1.5, 2)",
        ),
        (
            json!({ "decorrelatedBy": { "baseDelay": "1s", "maxDelay": "9s", "factor": 2 } }),
            "decorrelated_by(1s, 9s, 2)",
        ),
        (json!({ "linear": { "first": "1s", "step": "2s" } }), "linear(1s, 2s)"),
        (json!({ "waits": ["1s", { "secs": 2, "nanos": 0 }] }), "waits([1s, 2s])"),
        (
            json!({ "decorrelated": { "baseDelay": "1s", "maxDelay": "2s" } }),
            "decorrelated(1s, 2s)",
        ),
        (
            json!({ "jitterBetween": { "minFactor": 0.5, "maxFactor": 2, "inner": "never" } }),
            "never().with_jitter_between(0.5, 2)",
        ),
        (json!({ "addJitter": { "maxDelay": "1s", "inner": "never" } }), "never().add_jitter(1s)"),
        (json!({ "tryFor": { "limit": "1s", "inner": "never" } }), "never().try_for(1s)"),
        (json!({ "delayBox": { "limit": "1s", "inner": "never" } }), "never().max_total_delay(1s)"),
        (
            json!({ "exceptWhen": { "predicate": true, "inner": "never" } }),
            "never().except_when(true)",
        ),
        (filtered(json!("true")), "never().only_when(true)"),
        (
            filtered(json!({ "propExists": { "property": "verb" } })),
            "never().only_when(exists(verb))",
        ),
        (
            filtered(json!({ "or": [false, "transient", true] })),
            "never().only_when(false || transient || true)",
        ),
        (typed(json!({ "integer": 5 })), "never().only_when(x == 5)"),
        (typed(json!({ "text": "5" })), "never().only_when(x == '5')"),
        (typed(json!({ "boolean": true })), "never().only_when(x == true)"),
    ];
    for (json, text) in spellings {
        assert_eq!(from_value::<Policy>(json).unwrap(), text.parse().unwrap());
    }
}

#[test]
fn properties_are_a_json_object() {
    let object = json!({ "status-code": 503, "tenant": "42", "replica": true });
    let properties: Properties = from_value(object.clone()).unwrap();
    assert_eq!(properties.get("tenant"), Some(&Value::text("42")));
    assert_eq!(to_value(properties).unwrap(), object);
    assert_eq!(from_value::<Properties>(json!({ "tenant": null })).unwrap(), Properties::new());
    assert!(from_value::<Properties>(json!({ "load": 0.5 })).is_err());
    assert!(from_value::<Value>(json!(u64::MAX)).is_err());
}

#[test]
fn errors_give_the_path_the_cause_and_the_fix() {
    let boxed = |inner| json!({ "countBox": { "maxRetries": 1, "inner": inner } });
    let cases = [
        (boxed(json!({ "periodic": 200 })), "countBox.inner.periodic: `200` is a number"),
        (json!({ "countbox": {} }), "did you mean `countBox`?"),
        (json!({ "countBox": { "maxRetrys": 1 } }), "did you mean `maxRetries`?"),
        (json!({ "countBox": { "maxRetries": 1 } }), "the key `inner` is missing"),
        (json!({ "countBox": { "maxRetries": -1, "inner": "never" } }), "found `-1`"),
        (json!({ "jitter": { "factor": -1, "inner": "never" } }), "jitter must be finite"),
        (json!({ "waits": ["1s", 5] }), "waits[1]: `5` is a number"),
        (json!({ "decorrelated": { "baseDelay": "2s", "maxDelay": "1s" } }), "swap `baseDelay`"),
        (json!({ "union": ["never"] }), "expected two policies, found 1"),
        (json!({ "periodic": "1s", "union": [] }), "a policy has one key"),
        (json!({ "periodic": { "secs": u64::MAX, "nanos": 0 } }), "out of range"),
        (boxed(json!("periodc(1s)")), "did you mean `periodic`?"),
    ];
    for (json, expected) in cases {
        let error = from_value::<Policy>(json).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    let error = to_value(Policy::never().with_jitter(-1.0)).unwrap_err();
    assert!(error.to_string().contains("jitter must be finite"));
}

#[test]
fn long_and_deep_predicates_round_trip() {
    let test = |n| Prop::STATUS_CODE.eq(n);
    let long = (1..4095).map(test).fold(test(0), Predicate::or);
    let text = serde_json::to_string(&long).unwrap();
    assert_eq!(serde_json::from_str::<Predicate>(&text).unwrap(), long);

    let deep = (0..63).fold(Predicate::transient(), |inner, level| {
        let join = if level % 2 == 0 { Predicate::and } else { Predicate::or };
        (0..30).map(test).chain([inner]).chain((0..30).map(test)).reduce(join).unwrap()
    });
    assert_eq!(from_value::<Predicate>(to_value(&deep).unwrap()).unwrap(), deep);
}

#[test]
fn limits_are_refused_by_name() {
    let nest = |levels, key: &str| {
        let wrap = |inner, _| Json::Object([(key.to_owned(), inner)].into_iter().collect());
        (0..levels).fold(json!(true), wrap)
    };
    assert!(from_value::<Predicate>(nest(63, "not")).is_ok());
    for levels in [64, 319, 1000] {
        let error = from_value::<Predicate>(nest(levels, "not")).unwrap_err();
        assert!(error.to_string().contains("limit of 64 levels"), "{error}");
    }
    let error = from_value::<Predicate>(json!({ "or": vec![false; 5000] })).unwrap_err();
    assert!(error.to_string().contains("limit of 4,096 nodes"), "{error}");
}

#[test]
fn random_values_round_trip() {
    for seed in 0..2000 {
        let mut generator = Generator::new(seed);
        let values = (generator.rule(seed as u32 % 7), generator.predicate(5), generator.failure());
        let text = serde_json::to_string(&values).unwrap();
        assert_eq!(serde_json::from_str(&text).ok(), Some(values), "seed {seed}: {text}");
    }
}
