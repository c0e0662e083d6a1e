//! The commands that write.

use crate::{MANIFEST, PROGRAM, Run, create, finish, folder::many_rules, with_manifest};
use semantic_retry::{Registry, Source};
use serde_json::json;
use std::{fs, process::Stdio, thread, time::Instant};

#[test]
fn rules_are_created_updated_deleted_and_reset() {
    let folder = with_manifest();
    let predicate = "propEq: { property: verb, value: GET }";
    let policy = r#"{ "countBox": { "maxRetries": 2, "inner": "immediate" } }"#;
    let arguments =
        ["create", "new", "--priority", "5", "--predicate", predicate, "--policy", policy];
    folder.expect(&arguments, 0, "immediate().max_retries(2)");
    folder.expect(&arguments, 3, "the store has a rule new already");
    folder.expect(&create("payments"), 3, "the manifest has a rule payments already");
    folder.expect(&["update", "payments", "--priority", "1"], 0, "max_retries(5)");
    folder.expect(&["delete", "catch-all"], 0, "Deleted");
    assert_eq!(folder.listed(), ["new/store", "payments/store"]);
    folder.expect(&["get", "new"], 0, r#"verb == "GET""#);
    folder.expect(&["get", "catch-all"], 3, "it has been deleted");
    folder.expect(&["update", "paymets", "--priority", "1"], 3, "did you mean payments?");
    folder.expect(&["delete", "--id", "7"], 2, "has no ID");
    folder.expect(&["reset", "new"], 3, "no rule new to go back to");

    for [command, name] in [["delete", "new"], ["reset", "payments"], ["reset", "catch-all"]] {
        folder.expect(&[command, name], 0, name);
    }
    assert_eq!(folder.listed(), ["payments/manifest", "catch-all/manifest"]);
    assert_eq!(folder.read("golem.yaml"), MANIFEST);
}

#[test]
fn a_bad_edit_writes_nothing() {
    let folder = with_manifest();
    folder.expect(&["update", "payments", "--policy", "periodic(5)"], 1, "add a unit");
    folder.expect(&create(""), 1, "the name is empty");
    folder.expect(&["halt", "--when", "host == api"], 1, "did you mean `uri_host`?");
    folder.expect(&["halt", "--for", "15"], 1, "this halt is NOT in force");
    folder.expect(&["halt", "--environment", "prd"], 2, "did you mean prod?");
    folder.expect(&["halt", "--store", "golem.yaml"], 2, "is the manifest");
    folder.expect(&["halt", "--store", "no/store.yaml"], 4, "its folder does not exist");
    let (exit, output) = finish(folder.start(PROGRAM).env_remove("RETRY_POLICY_STORE").arg("halt"));
    assert!(exit == Some(2) && output.contains("no store to write to"), "{output}");
    assert!(!folder.path("store.yaml").exists());

    for (text, code, cause) in [
        ("app: shop", 1, "unknown key"),
        ("halts: {}", 1, "retryHalts"),
        ("a: [", 1, "not valid YAML"),
    ] {
        folder.write("store.yaml", text);
        folder.expect(&create("new"), code, cause);
        assert_eq!(folder.read("store.yaml"), text);
    }
    let full: String = (0..10_000).map(|n| format!("r{n}: null, ")).collect();
    folder.write("store.yaml", format!("retryPolicyDefaults: {{ prod: {{ {full} }} }}"));
    folder.expect(&create("new"), 1, "limit of 10,000");
}

#[test]
fn halts_are_set_replaced_and_lifted() {
    let folder = with_manifest();
    folder.write("store.yaml", include_str!("../../../tests/rules/fixtures/store-v1.yaml"));
    folder.expect(&["halt", "--when", "status_code == 429"], 0, "== 429, until resumed");
    let halts =
        json!([{ "when": r#"uri_host == "payments.internal""# }, { "when": "status_code == 429" }]);
    assert_eq!(folder.json(&["list"])["halts"], halts);
    assert!(!folder.read("store.yaml").contains("2020"), "a lapsed halt is dropped");
    folder.expect(&["resume", "--when", "verb == GET"], 3, "no halt has that predicate");
    folder.expect(
        &["resume", "--when", "status_code == 429"],
        0,
        "HALTED prod: retries and hedges where uri_host",
    );
    folder.expect(&["resume"], 0, "Nothing is halted");

    folder.write("golem.yaml", "a: [");
    folder.expect(&["halt"], 2, "pass `--environment NAME`");
    folder.expect(&["halt", "-e", "staging"], 0, "ignoring the manifest");
    folder.write("golem.yaml", "retryPolicyDefaults: { prod: {} }");
    folder.expect(&["check", "--deny-warnings"], 1, "the manifest has no environment staging");
    folder.expect(
        &["halt", "-e", "test", "--new-environment"],
        0,
        "no file had the environment test",
    );
    folder.expect(&["halt", "-e", "test", "--when", "uri_host == a"], 0, "they keep retrying");
    folder.expect(&["resume"], 2, "one of: prod, staging, test");
}

#[test]
fn any_name_round_trips() {
    let long = "long ".repeat(400);
    let names = [
        "a: b",
        "\"quoted\"",
        "it's",
        "two\nlines\n",
        "日本語",
        "עברית",
        "😀",
        "null",
        "~",
        "<<",
        "1.10",
        "true",
        " padded ",
        "#",
        "*a",
        "&a",
        "!a",
        "? a",
        "{a}",
        "\t\r\u{1b}[31m",
        "\u{85}\u{2028}\u{feff}\u{7f}",
        "\\",
        &long,
    ];
    for store in ["store.yaml", "store.json"] {
        let folder = with_manifest();
        for name in names {
            folder.expect(&[&create(name)[..], &["--store", store]].concat(), 0, "Created");
            assert_eq!(folder.json(&["get", name, "--store", store])["name"], name);
        }
        let registry = Registry::new();
        registry.load(&Source::new("prod").store(folder.path(store))).unwrap();
        assert!(names.iter().all(|name| registry.by_name(name).is_some()));
    }
}

#[test]
fn forty_concurrent_creates_lose_nothing() {
    let folder = with_manifest();
    let start = |n| {
        let mut command = folder.start(PROGRAM);
        command.args(create(&format!("r{n}"))).stdout(Stdio::null()).stderr(Stdio::null());
        command.spawn().unwrap()
    };
    let writers: Vec<_> = (0..40).map(start).collect();
    writers.into_iter().for_each(|mut writer| assert!(writer.wait().unwrap().success()));
    assert_eq!(folder.listed().len(), 42);
}

#[test]
fn a_killed_writer_leaves_the_old_store_or_the_new() {
    let (folder, old) = (with_manifest(), many_rules(20) + "retryHalts: {}");
    folder.write("store.yaml", &old);
    let start = Instant::now();
    folder.expect(&create("new"), 0, "Created");
    let (whole_run, new) = (start.elapsed(), folder.read("store.yaml"));
    for step in 0..100 {
        folder.write("store.yaml", &old);
        let mut command = folder.start(PROGRAM);
        let mut writer = command.args(create("new")).stdout(Stdio::null()).spawn().unwrap();
        thread::sleep(whole_run * step / 90);
        writer.kill().unwrap();
        writer.wait().unwrap();
        assert!([&old, &new].contains(&&folder.read("store.yaml")), "killed at step {step}");
    }
    folder.expect(&create("after"), 0, "Created");
}

#[cfg(unix)]
mod unix {
    use super::*;
    use std::os::unix::{
        fs::{MetadataExt, PermissionsExt, symlink},
        process::CommandExt,
    };

    /// A limit on file size makes the write stop part of the way, as a full disk does. The signal
    /// kills the writer at that very point, unless it is ignored.
    #[test]
    fn a_write_that_stops_half_way_leaves_the_store_intact() {
        let (folder, old) = (with_manifest(), many_rules(50) + "retryHalts: {}");
        folder.write("store.yaml", &old);
        let limited = |setup: &str| {
            let script = format!("ulimit -c 0; ulimit -f 1; {setup} exec \"$0\" halt");
            finish(folder.start("sh").args(["-c", &script, PROGRAM]))
        };
        assert_eq!(limited("").0, None);
        assert_eq!(folder.read("store.yaml"), old);
        let (exit, output) = limited("trap '' XFSZ;");
        assert!(exit == Some(4) && output.contains("nothing has changed"), "{output}");
        assert_eq!(folder.read("store.yaml"), old);
        assert!(!folder.path(".store.yaml.new").exists());
    }

    #[test]
    fn a_read_only_folder_is_a_clear_error() {
        let folder = with_manifest();
        folder.expect(&create("old"), 0, "Created");
        let old = folder.read("store.yaml");
        // Root may write anywhere, so it runs a copy that another user can reach, as that user.
        assert_eq!(finish(folder.start("cp").args([PROGRAM, "copy"])).0, Some(0));
        let mut command = folder.start(folder.path("copy").to_str().unwrap());
        if fs::metadata(&folder.0).unwrap().uid() == 0 {
            command.uid(65534).gid(65534);
        }
        fs::set_permissions(&folder.0, PermissionsExt::from_mode(0o555)).unwrap();
        let (exit, output) = finish(command.arg("halt"));
        fs::set_permissions(&folder.0, PermissionsExt::from_mode(0o755)).unwrap();
        assert!(exit == Some(4) && output.contains("may write to the store's folder"), "{output}");
        assert_eq!(folder.read("store.yaml"), old);
    }

    #[test]
    fn a_symlink_and_the_permissions_survive_an_edit() {
        let folder = with_manifest();
        symlink("real.yaml", folder.path("store.yaml")).unwrap();
        folder.expect(&create("a"), 0, "is a new store");
        fs::set_permissions(folder.path("real.yaml"), PermissionsExt::from_mode(0o640)).unwrap();
        folder.expect(&create("b"), 0, "Created");
        assert!(folder.path("store.yaml").is_symlink());
        assert_eq!(fs::metadata(folder.path("real.yaml")).unwrap().mode() & 0o777, 0o640);
    }
}
