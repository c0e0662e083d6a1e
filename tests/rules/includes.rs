//! A manifest whose rules are in the files that it includes.

use crate::{
    folder::{Folder, eventually, many_rules},
    in_prod, rule,
};
use semantic_retry::{LoadError, Registry, Source, include_rules};
use std::fs;

fn only(name: &str) -> String {
    in_prod(&[&rule(name, 1)])
}

/// Makes folders as the names need them.
fn with_files(files: &[(&str, &str)]) -> Folder {
    let folder = Folder::new();
    for (name, text) in files {
        fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
        folder.write(name, text);
    }
    folder
}

fn source(folder: &Folder) -> Source {
    Source::new("prod").manifest(folder.path("app/golem.yaml")).store(folder.path("app/store.yaml"))
}

fn names(folder: &Folder) -> Result<String, LoadError> {
    let registry = Registry::new();
    registry.load(&source(folder)).map(|()| registry.policy_names().join(" "))
}

#[test]
fn patterns_start_at_the_manifest_and_each_file_counts_once() {
    let folder = with_files(&[
        ("app/a.yaml", &only("a")),
        ("app/parts/b/golem.yaml", &only("b")),
        ("app/parts/c.yml", &only("c")),
        ("app/parts/blank.yml", "# nothing yet"),
        ("app/parts/component.yml", "components: {}"),
        ("app/store.yaml", "retryHalts: {}"),
        ("app/others/template.txt", "{% if x %}: ["),
        ("app/others/nested.txt", &format!("includes: [../a.yaml]\n{}", only("n"))),
        ("shared/d.yaml", &only("d")),
    ]);
    #[cfg(unix)]
    std::os::unix::fs::symlink("nowhere", folder.path("app/others/.#lock")).unwrap();
    let absolute = format!("['{}/parts/c.yml']", folder.path("app").display());
    for (includes, expected) in [
        ("[a.yaml]", "a m"),
        ("a.yaml", "a m"),
        ("['*.yaml', ./a.yaml, ../app/a.yaml]", "a m"),
        ("['**/golem.yaml']", "b m"),
        ("['parts/**/*.{yaml,yml}']", "b c m"),
        ("['parts/*']", "c m"),
        ("['../shared/*.yaml', 'nowhere/../a.yaml']", "a d m"),
        (&absolute, "c m"),
        ("[missing.yaml, 'missing/*.yaml', a.yaml/b]", "m"),
        ("[]", "m"),
        ("", "m"),
        ("{ of: another tool }", "m"),
        ("[a.yaml, 'https://x/y.yaml', '**.yaml', '{a', a/../../b, '<a*:1,99999999999>']", "a m"),
        (&format!("['{}']", "{".repeat(1000)), "m"),
        ("['others/*']", "m n"),
    ] {
        folder.write("app/golem.yaml", format!("includes: {includes}\n{}", only("m")));
        assert_eq!(names(&folder).unwrap(), expected, "{includes}");
    }
    folder.write("app/golem.yaml", only("m"));
    assert_eq!(names(&folder).unwrap(), "m");
}

#[test]
fn an_error_names_the_included_file_and_its_line() {
    let folder = with_files(&[("app/golem.yaml", &format!("includes: [a.yaml]\n{}", only("m")))]);
    for (text, line, expected) in [
        (only("a").replace("periodic", "periodc"), 3, "periodic"),
        (only("m"), 3, "golem.yaml:4; rename or remove one"),
        ("retryHalts: {}".into(), 1, "a manifest cannot halt retries"),
    ] {
        let file = folder.write("app/a.yaml", text);
        let error = names(&folder).unwrap_err();
        assert_eq!((error.file(), error.place().unwrap().0), (&*file, line), "{error}");
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn limits_hold_for_all_the_files_together() {
    let environments = |prefix| {
        let names: String = (0..5001).map(|n| format!("{prefix}{n}: {{}},")).collect();
        format!("retryPolicyDefaults: {{ {names} }}")
    };
    let aliases = format!("a: &a [{}]\nb: [{}]", "1,".repeat(1000), "*a,".repeat(1001));
    let twice = |text: String| [text.clone(), text];
    for ([first, second], expected) in [
        (twice("#".repeat(5 << 20)), "limit of 8 MiB"),
        (twice(aliases), "limit of 2,000,000 values"),
        (twice(format!("a: [{}]", "&a 1,".repeat(50_001))), "limit of 100,000 anchors"),
        ([environments("a"), environments("b")], "limit of 10,000 environments"),
        ([only("a"), many_rules(10_000)], "limit of 10,000 in one environment"),
    ] {
        let (manifest, second) = (format!("includes: [b.yaml]\n{first}"), second + " # retry");
        let folder = with_files(&[("app/golem.yaml", &manifest), ("app/b.yaml", &second)]);
        let error = names(&folder).unwrap_err().to_string();
        assert!(error.contains("b.yaml") && error.contains(expected), "{error}");
    }
}

#[test]
fn a_watch_follows_edited_new_and_removed_files() {
    let folder = with_files(&[
        ("app/golem.yaml", "includes: ['rules/**/*.yaml']"),
        ("app/rules/a.yaml", &only("a")),
        ("app/other.yaml", &only("other")),
    ]);
    let registry = Registry::new();
    let watch = registry.watch(source(&folder)).unwrap().on_error(|_| {});
    assert_eq!(registry.policy_names(), ["a"]);
    folder.write("app/rules/a.yaml", only("b"));
    eventually(|| registry.policy_names() == ["b"]);
    fs::create_dir(folder.path("app/rules/new")).unwrap();
    folder.replace("app/rules/new/c.yaml", &only("c"));
    eventually(|| registry.policy_names() == ["b", "c"]);

    for (text, expected) in
        [("retryPolicyDefaults: [", "not valid YAML"), ("", "the file is empty")]
    {
        folder.replace("app/rules/a.yaml", text);
        eventually(|| watch.error().is_some_and(|it| it.to_string().contains(expected)));
        assert_eq!(watch.error().unwrap().file(), folder.path("app/rules/a.yaml"));
        assert_eq!(registry.policy_names(), ["b", "c"]);
    }
    fs::remove_file(folder.path("app/rules/a.yaml")).unwrap();
    eventually(|| registry.policy_names() == ["c"] && watch.error().is_none());

    folder.replace("app/golem.yaml", "includes: [other.yaml]");
    eventually(|| registry.policy_names() == ["other"]);
    folder.replace("app/other.yaml", &only("d"));
    eventually(|| registry.policy_names() == ["d"]);
}

#[test]
fn the_macro_builds_in_the_included_rules() {
    let rules = include_rules!("tests/rules/fixtures/including.yaml", "staging");
    assert_eq!(rules.map(|rule| rule.name().to_owned()).join(" "), "included own");
}
