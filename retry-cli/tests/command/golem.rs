//! Rules that Golem reads, but would not follow as they are meant.

use super::*;

/// A folder whose manifest has one rule, in Golem's form.
fn with_rule(predicate: &str, policy: &str) -> Folder {
    let folder = Folder::new();
    let rule = format!("{{ priority: 1, predicate: {predicate}, policy: {policy} }}");
    folder.write("golem.yaml", format!("retryPolicyDefaults: {{ prod: {{ api: {rule} }}, dev: }}"));
    folder
}

#[test]
fn check_refuses_what_convert_mends() {
    let twice = "{ countBox: { maxRetries: 2, inner: immediate } }";
    let cases = [
        (
            with_rule("true", "{ timeBox: { limit: 30s, inner: { periodic: 50ms } } }"),
            "prod.api: Golem does not keep the limit of `within`",
            "periodic(50ms).within(30s).max_retries(600)",
        ),
        (
            with_rule("{ propEq: { property: status-code, value: 503 } }", twice),
            "prod.api: a test of a missing property is an error on Golem",
            "exists(status_code) && status_code == 503",
        ),
        (
            with_rule("{ propNeq: { property: status-code, value: 404 } }", twice),
            "prod.api: Golem would resend requests that succeeded",
            "exists(status_code) && status_code != 404 && status_code >= 400",
        ),
    ];
    for (folder, error, mended) in cases {
        folder.expect(&["check"], 0, "OK");
        folder.expect(&["check", "--target", "golem"], 1, error);
        folder.expect(&["check", "--target", "golem", "-e", "dev"], 0, "OK");
        assert!(!folder.stdout(&["convert"]).contains(mended));

        folder.expect(&["convert", "--format", "yaml"], 0, "prod.api: mended, because");
        let converted = folder.stdout(&["convert", "--format", "yaml"]);
        folder.write("golem.yaml", &converted);
        folder.expect(&["check", "--target", "golem", "--deny-warnings"], 0, "OK");
        folder.expect(&["convert"], 0, mended);
        assert_eq!(folder.stdout(&["convert", "--format", "yaml"]), converted);
    }
}

#[test]
fn a_limit_that_no_count_fits_is_an_error_that_convert_cannot_mend() {
    let folder = with_rule("true", "{ timeBox: { limit: 1s, inner: immediate } }");
    let error = "prod.api: a Golem host needs a count for `within`, and none fits";
    folder.expect(&["check", "--target", "golem"], 1, error);
    folder.expect(&["convert", "--format", "yaml"], 0, error);
}

#[test]
fn convert_mends_a_policy_and_a_predicate_too() {
    let folder = Folder::new();
    for (text, mended) in [
        ("verb == GET", "exists(verb) && verb == GET"),
        ("periodic(1s).within(3s)", "periodic(1s).within(3s).max_retries(3)"),
        (
            "immediate().only_when(!transient)",
            "immediate().only_when(!transient).only_when(!exists(status_code) || status_code >= 400)",
        ),
    ] {
        let json = folder.stdout(&["convert", text, "--format", "json"]);
        assert_eq!(folder.stdout(&["convert", &json]), folder.stdout(&["convert", mended]));
    }
}
