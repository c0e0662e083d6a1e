//! Each command works on a database as on a file.

use crate::support::{
    database::{Database, create},
    eventually,
    replica::Replica,
};
use semantic_retry::{Registry, Source};
use std::{fs, path::Path};
use test_support::folder::{Folder, many_rules};

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn each_command_says_what_it_says_of_a_file() {
    let (database, folder) = (Database::fresh(), Folder::new());
    let file = folder.write("store.yaml", "retryHalts: {}\n");
    let manifest = folder.write("golem.yaml", many_rules(2));
    let steps = [
        ("list", 0),
        ("create api --priority 99 --predicate true --policy periodic(1s).max_retries(2)", 0),
        ("create api --priority 1 --predicate true --policy never", 3),
        ("update api --priority 98", 0),
        ("get api", 0),
        ("explain api", 0),
        ("resolve GET https://api.internal/ --status 503", 0),
        ("update rule-0 --priority 7", 0),
        ("reset rule-0", 0),
        ("delete rule-0", 0),
        ("get rule-0", 3),
        ("halt --when status_code==429", 0),
        ("halt", 0),
        ("list", 0),
        ("resume --when status_code==500", 3),
        ("resume --when true", 0),
        ("check", 0),
        ("convert periodic(1s).max_retries(2)", 0),
        ("completions bash", 0),
    ];
    for (step, code) in steps {
        let arguments: Vec<_> =
            step.split(' ').chain(["--manifest", manifest.to_str().unwrap()]).collect();
        let [of_file, of_database] = [file.to_str().unwrap(), &database.url()].map(|store| {
            let output = database.command(&arguments).args(["--store", store]).output().unwrap();
            assert_eq!(output.status.code(), Some(code), "{step}: {output:?}");
            let name = store.replace(&format!(":{}", database.password), "");
            String::from_utf8(output.stdout).unwrap().replace(name.split('?').next().unwrap(), "")
        });
        let lines = of_database.lines().filter(|it| !it.starts_with("Saved as revision"));
        assert_eq!(Vec::from_iter(lines), Vec::from_iter(of_file.lines()), "{step}");
    }
    assert_eq!(exported(&database), folder.read("store.yaml").as_bytes());
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn history_tells_of_each_edit_and_rollback_undoes_them() {
    let database = Database::fresh();
    database.expect(&["history"], 0, "There are no revisions");
    database.expect(&create("api"), 0, "Saved as revision 1");
    database.expect(&["halt", "--author", "ada", "--reason", "it is down"], 0, "revision 2");
    database.expect(&["halt"], 0, "Nothing has changed since revision 2");
    let latest = &database.json(&["history"])["revisions"][0];
    let note = ["author", "reason", "change"].map(|it| latest[it].as_str().unwrap());
    assert_eq!(note, ["ada", "it is down", "prod: halt all"]);

    let fleet = Replica::fleet(&database, 2);
    assert!(fleet.iter().all(Replica::is_halted));
    database.expect(&["rollback", "1", "--wait"], 0, "In force in all 2 live replicas");
    assert!(fleet.iter().all(|it| !it.is_halted() && it.has_rule("api")));
    database.expect(&["rollback", "9"], 3, "there is no revision 9");
    database.expect(&["rollback", "0", "--wait"], 0, "drop api");
    assert!(fleet.iter().all(|it| !it.has_rule("api")));
    assert_eq!(database.column(&["history", "-n", "3"], "revisions", "revision"), [4, 3, 2]);
    assert!(fleet[0].changes().iter().map(|it| it.revision).eq(2..=4));
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn a_store_of_the_first_release_goes_in_and_comes_out_byte_for_byte() {
    let database = Database::fresh();
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/rules/fixtures");
    for name in ["store-v1.yaml", "store-v1-rules-only.yaml", "store-v1-rules-only.json"] {
        let file = fixtures.join(name);
        database.expect(&["import", file.to_str().unwrap()], 0, "Imported");
        assert_eq!(exported(&database), fs::read(&file).unwrap(), "{name}");

        let prod = || Source::new("prod");
        let [of_file, of_database] =
            [prod().store(&file), prod().store_url(database.url())].map(|source| {
                let registry = Registry::new();
                registry.load(&source).unwrap();
                Vec::from_iter(registry.policy_names().iter().map(|it| registry.by_name(it)))
            });
        assert!(of_file.len() == 2 && of_database == of_file, "{name}");
    }
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn import_and_export_replace_nothing_by_mistake() {
    let (database, folder) = (Database::fresh(), Folder::new());
    database.expect(&["halt"], 0, "revision 1");
    let path = folder.path("store.yaml");
    let path = path.to_str().unwrap();
    database.expect(&["import", path], 1, "missing or empty");
    folder.write("store.yaml", "retryHalts: { prod: [when: 'status_code =='] }");
    database.expect(&["import", path], 1, "store.yaml");
    assert_eq!(database.json(&["status"])["revision"], 1);

    folder.write("store.yaml", "retryHalts: {}");
    database.expect(&["export", path], 3, "holds another store");
    assert_eq!(folder.read("store.yaml"), "retryHalts: {}");
    database.expect(&["export", path, "--force"], 0, "Exported revision 1");
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn text_stays_text() {
    let database = Database::fresh();
    let texts = ["it's", r#"say "no""#, r"back\slash\", r"\'; --", "$$ $1 $a$ %s", "żółć 🦀"];
    for text in texts {
        let replica = Replica::start(&database, text);
        eventually(|| database.column(&["status"], "replicas", "name") == [text]);
        let arguments = [&create(text)[..], &["--reason", text, "--author", text, "--wait"]];
        database.expect(&arguments.concat(), 0, "In force");
        assert!(replica.has_rule(text), "{text}");
        let latest = &database.json(&["history"])["revisions"][0];
        assert_eq!([&latest["author"], &latest["reason"]], [text; 2]);
    }
    for text in texts {
        let source = Source::new(text).store_url(database.url()).replica_name("shop");
        let _replica = Replica::of(source);
        let status = ["status", "--new-environment", "--environment", text];
        eventually(|| database.column(&status, "replicas", "environment") == [text]);
    }
}

fn exported(database: &Database) -> Vec<u8> {
    let folder = Folder::new();
    database.expect(&["export", folder.path("out").to_str().unwrap()], 0, "Exported");
    fs::read(folder.path("out")).unwrap()
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn a_rollback_for_one_environment_lifts_no_halt_in_another() {
    let database = Database::fresh();
    database.expect(&create("api"), 0, "revision 1");
    database.expect(&["halt", "-e", "staging", "--new-environment"], 0, "revision 2");
    database.expect(&["rollback", "1"], 1, "would also lift a halt in staging");
    database.expect(&["rollback", "1", "--force"], 0, "revision 3");
}
