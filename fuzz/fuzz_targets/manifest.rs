//! The reader neither panics nor hangs, and whatever it accepts survives both written forms.
#![no_main]

use semantic_retry_core::{
    NamedPolicy,
    manifest::{Dialect, Reader, Snippet, Tier, read_snippet},
};
use std::path::Path;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for (tier, dialect) in [(Tier::Store, Dialect::Any), (Tier::Manifest, Dialect::Golem)] {
        let reader = Reader { check: Some(dialect), ..Reader::new(tier) };
        let file = match reader.read(Path::new("input"), Some(text)) {
            Ok(file) => file,
            Err(error) => return check_snippet(text, &error.to_string()),
        };
        for environment in file.environments.values() {
            environment.rules.values().flatten().for_each(round_trip);
            for halt in &environment.halts {
                assert_eq!(halt.when.to_string().parse().as_ref(), Ok(&halt.when));
            }
        }
    }
});

fn check_snippet(text: &str, file_error: &str) {
    assert!(file_error.contains("\nhelp: "), "{file_error}");
    if let Ok((Snippet::Rule(rule), _)) = read_snippet("input", text) {
        round_trip(&rule);
    }
}

fn round_trip(rule: &NamedPolicy) {
    assert_eq!(rule.to_string().parse().as_ref(), Ok(rule));
    let tree = serde_json::to_value(rule).unwrap();
    // YAML wants these escaped, and JSON does not.
    let escape = |c| match c {
        '\u{7f}'..='\u{9f}' | '\u{fffe}' | '\u{ffff}' => format!("\\u{:04x}", c as u32),
        _ => c.into(),
    };
    let json: String = tree.to_string().chars().map(escape).collect();
    let (from_json, _) = read_snippet("json", &json).unwrap();
    assert_eq!(from_json, Snippet::Rule(rule.clone()));
    assert_eq!(&serde_json::from_value::<NamedPolicy>(tree).unwrap(), rule);
}
