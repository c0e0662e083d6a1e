//! Policies in a program's own configuration.

use crate::generate::Generator;
use semantic_retry::Policy;
use serde::{Deserialize, Serialize};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Config {
    #[serde(with = "semantic_retry::as_text")]
    retry: Policy,
    #[serde(with = "semantic_retry::as_text", default)]
    reconnect: Option<Policy>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Strict {
    #[serde(with = "semantic_retry::as_text::strict")]
    retry: Policy,
    #[serde(with = "semantic_retry::as_text::strict", default)]
    reconnect: Option<Policy>,
}

#[test]
fn each_policy_is_one_line() {
    let text = "retry = \"waits([1s, 5s])\"\nreconnect = \"periodic(1s).forever()\"\n";
    assert_eq!(toml::to_string(&toml::from_str::<Config>(text).unwrap()).unwrap(), text);
    assert_eq!(toml::to_string(&toml::from_str::<Strict>(text).unwrap()).unwrap(), text);
}

#[test]
fn random_policies_round_trip_in_toml_and_json() {
    for seed in 0..500 {
        let mut generator = Generator::new(seed);
        let reconnect = (seed % 2 == 0).then(|| generator.policy(2));
        let config = Config { retry: generator.policy(4), reconnect };
        let (toml, json) = (toml::to_string(&config), serde_json::to_string(&config));
        assert_eq!(toml::from_str::<Config>(&toml.unwrap()).unwrap(), config);
        assert_eq!(serde_json::from_str::<Config>(&json.unwrap()).unwrap(), config);
    }
}

#[test]
fn what_a_plain_field_wrote_is_still_read() {
    #[derive(Serialize)]
    struct Plain {
        retry: Policy,
    }
    let retry: Policy = "exponential(1s).only_when(transient).max_retries(3)".parse().unwrap();
    let written = toml::to_string(&Plain { retry: retry.clone() }).unwrap();
    assert!(written.contains("countBox"), "{written}");
    assert_eq!(toml::from_str::<Strict>(&written).unwrap().retry, retry);
}

#[test]
fn an_invalid_policy_is_not_written() {
    let config = Config { retry: Policy::never().with_jitter(-1.0), reconnect: None };
    assert!(toml::to_string(&config).unwrap_err().to_string().contains("jitter must be"));
}

#[test]
fn only_strict_refuses_findings() {
    for (text, expected) in [
        ("retry = 'periodic(1s)'", "never gives up"),
        ("retry = 'immediate'", "never gives up"),
        ("retry = { periodic = '1s' }", "never gives up"),
        ("retry = 'never().only_when(status == 503)'", "did you mean `status_code`?"),
        ("retry = 'never'\nreconnect = 'periodic(9s).within(1s)'", "allows no retry"),
    ] {
        assert!(toml::from_str::<Config>(text).is_ok(), "{text}");
        let error = toml::from_str::<Strict>(text).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn errors_give_the_line_and_no_advice_in_yaml() {
    for (value, expected) in [
        ("'periodc(1s)'", "did you mean `periodic`?"),
        ("['1s']", "or a map with one key, such as `periodic`"),
        ("{ periodic = '1s', countBox = 3 }", "nest it under"),
        ("{ exponential = { baseDelay = '1s', factor = 0 } }", "write a factor such as `2`"),
        ("{ filteredOn = { predicate = [], inner = 'never' } }", "such as `propEq`"),
    ] {
        let error = toml::from_str::<Config>(&format!("retry = {value}")).unwrap_err();
        assert!(error.to_string().contains("line 1, column 9"), "{error}");
        let help = error.message().rsplit("help: ").next().unwrap();
        assert!(help.contains(expected) && !help.contains(": "), "{error}");
    }
}
