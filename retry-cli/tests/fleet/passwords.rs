//! The password works, and never shows.

use crate::support::{
    database::{Database, expect},
    eventually,
    replica::Replica,
};
use semantic_retry::{Registry, Source};
use test_support::folder::Folder;

const SECRET: &str = "hunter2";

#[track_caller]
fn assert_hidden(secret: &str, output: &str) {
    assert!(!output.contains(secret), "{output}");
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn a_right_password_does_not_show() {
    let database = Database::fresh();
    let source = Source::new("prod").store_url(database.url());
    assert_hidden(&database.password, &format!("{source:?}"));
    let replica = Replica::of(source);
    database.expect(&["halt"], 0, "HALTED");
    // Errors in a store name the database.
    database.insert_revision("retryPolicyDefaults: { prod: { api: nonsense } }");
    eventually(|| replica.error().contains("nonsense"));
    let told = format!("{:?} {:?} {:?}", replica.watch, replica.registry, replica.changes());
    assert_hidden(&database.password, &told);

    eventually(|| {
        database.column(&["status"], "replicas", "reason").iter().any(|it| it.is_string())
    });
    for command in ["--help", "-h", "halt --help", "status", "history", "list", "check", "bogus"] {
        for format in ["text", "json"] {
            let arguments: Vec<_> =
                ["--format", format].into_iter().chain(command.split(' ')).collect();
            let output = database.command(&arguments).output().unwrap();
            assert!(!output.stdout.is_empty() || !output.stderr.is_empty());
            assert_hidden(&database.password, &format!("{output:?}"));
        }
    }
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn a_wrong_password_does_not_show() {
    let wrong = Database { password: SECRET.into(), ..Database::fresh() };
    assert_hidden(SECRET, &wrong.expect(&["halt"], 4, "check the user, and the password"));
    let replica = Replica::start(&wrong, "shop");
    eventually(|| replica.error().contains("password authentication failed"));
    assert_hidden(SECRET, &format!("{} {:?}", replica.error(), replica.watch));
    let error = Registry::new().load(&Source::new("prod").store_url(wrong.url())).unwrap_err();
    assert_hidden(SECRET, &format!("{error} {error:?}"));
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn the_password_of_a_bad_url_does_not_show() {
    let database = Database::fresh();
    let server = format!("127.0.0.1:{}", database.port);
    for url in [
        format!("postgres://test:{SECRET}@127.0.0.1:port/ops"),
        format!("postgres://test:{SECRET}@{server}/ops?sslmode=sometimes"),
        format!("postgres://test:{SECRET}@{server}/no_such_database"),
        format!("postgres://test:1/{SECRET}@{server}/ops"),
        format!("postgres://test:1#{SECRET}@{server}/ops"),
        format!("postgres://test:1?{SECRET}@{server}/ops"),
        format!("postgres://test:a@{SECRET}@{server}/ops"),
        format!("postgres://test@{server}/ops?password={SECRET}"),
        format!("postgres://test@{server}/ops&password={SECRET}"),
        format!("postgres://test@{server}/ops?pasword={SECRET}"),
        format!("postgress://test:{SECRET}@{server}/ops"),
        format!(" POSTGRES://test:{SECRET}@{server}/ops"),
        format!("postgres:/test:{SECRET}@{server}/ops"),
        format!("host=127.0.0.1 port={} user=test password={SECRET}", database.port),
    ] {
        let folder = Folder::new();
        let mut halt = database.command(&["halt"]);
        let output = halt.current_dir(&folder.0).env("RETRY_POLICY_STORE", &url).output().unwrap();
        assert!(!output.status.success(), "{url}: {output:?}");
        assert_hidden(SECRET, &format!("{output:?}"));

        let source = Source::new("prod").store_url(&url);
        assert_hidden(SECRET, &format!("{source:?}"));
        let error = Registry::new().load(&source).unwrap_err();
        assert_hidden(SECRET, &format!("{error} {error:?}"));
    }
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn the_password_of_a_url_in_the_wrong_place_does_not_show() {
    let database = Database::fresh();
    let url = database.url();
    for before in ["list --manifest", "import", "export", "check", "status", "rollback", ""] {
        let arguments: Vec<_> = before.split_whitespace().chain([&*url]).collect();
        let output = expect(&mut database.command(&arguments), 2, "--store");
        assert_hidden(&database.password, &output);
    }
    for source in [Source::new("prod").store(&url), Source::new("prod").manifest(&url)] {
        let error = Registry::new().watch(source).unwrap_err();
        assert_hidden(&database.password, &format!("{error} {error:?}"));
    }
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn the_password_can_come_from_the_environment() {
    let database = Database::fresh();
    let url = database.url().replace(&format!(":{}", database.password), "");
    let mut halt = database.command(&["halt", "--store", &url]);
    expect(&mut halt, 4, "PGPASSWORD");
    assert_hidden(SECRET, &expect(halt.env("PGPASSWORD", SECRET), 4, "authentication failed"));
    expect(halt.env("PGPASSWORD", &database.password), 0, "Saved as revision 1");
}
