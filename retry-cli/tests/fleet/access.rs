//! Roles and TLS.

use crate::support::{
    cluster::Cluster,
    database::{Database, create},
    eventually,
    replica::Replica,
    succeed,
};
use std::process::Command;
use test_support::folder::Folder;

/// A new role, with those of the manual's grants to `name` that do not mention `except`.
fn role(database: &Database, name: &str, except: Option<&str>) -> Database {
    let (user, to_name) = (format!("{}_{name}", database.name), format!("TO {name};"));
    database.sql(&format!("CREATE ROLE {user} LOGIN PASSWORD '{}'", database.password));
    let grants = include_str!("../../../docs/fleet.md").lines();
    let grants = grants.filter(|it| it.starts_with("GRANT ") && it.contains(&to_name));
    for grant in grants.filter(|grant| except.is_none_or(|it| !grant.contains(it))) {
        database.sql(&grant.replace(&to_name, &format!("TO {user};")));
    }
    Database { user, ..database.clone() }
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn the_manuals_grants_let_a_replica_follow_but_not_edit() {
    let database = Database::fresh();
    database.expect(&create("api"), 0, "revision 1");
    let shop = role(&database, "shop", None);
    let replica = Replica::start(&shop, "shop");
    eventually(|| database.replica_states() == ["current"]);
    role(&database, "ops", None).expect(&["halt", "--wait"], 0, "In force");
    assert!(replica.is_halted() && replica.has_rule("api"));
    eventually(|| replica.watch.error().is_none());

    for edit in [&["resume"][..], &["delete", "api"], &["rollback", "1"]] {
        shop.expect(edit, 4, "permission denied");
    }
    assert_eq!(database.json(&["status"])["revision"], 2);
    drop(replica);
    eventually(|| database.replica_states().is_empty());
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn a_replica_that_cannot_write_its_row_obeys_halts() {
    let database = Database::fresh();
    database.expect(&create("api"), 0, "revision 1");
    let replica = Replica::start(&role(&database, "shop", Some("replicas")), "shop");
    eventually(|| replica.error().contains("permission denied for table replicas"));
    database.expect(&["halt"], 0, "revision 2");
    eventually(|| replica.is_halted());

    // Also when the notice is lost.
    database.sql(
        "INSERT INTO semantic_retry.revisions
        SELECT 3, made_at + 1, '', '', '', 'retryHalts: {}' FROM semantic_retry.revisions WHERE revision = 2",
    );
    eventually(|| !replica.is_halted());
    assert!(database.replica_states().is_empty());
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn verify_full_accepts_only_the_right_certificate() {
    let folder = Folder::new();
    let certify = |name: &str, more: &str| {
        let arguments = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 \
            -subj /CN={name} -keyout {name}.key -out {name}.crt {more}"
        );
        succeed(Command::new("openssl").current_dir(&folder.0).args(arguments.split_whitespace()));
    };
    certify("ours", "");
    certify("theirs", "");
    certify(
        "server",
        "-CA ours.crt -CAkey ours.key \
        -addext subjectAltName=DNS:localhost -addext basicConstraints=critical,CA:FALSE",
    );
    let mut cluster = Cluster::new("password", "fsync = off\nssl = on");
    cluster.write("server.crt", &folder.read("server.crt"));
    cluster.write("server.key", &folder.read("server.key"));
    cluster.write("pg_hba.conf", "hostssl all all 127.0.0.1/32 scram-sha-256\n");
    cluster.start();
    let trusting = |authority: &str, host| {
        let root = folder.path(authority);
        let parameters = format!("sslmode=verify-full&sslrootcert={}", root.display());
        Database { host, parameters, ..cluster.database.clone() }
    };

    let right = trusting("ours.crt", "localhost");
    let fleet = Replica::fleet(&right, 1);
    right.expect(&["halt", "--wait"], 0, "In force");
    assert!(fleet[0].is_halted());

    let on_system_roots = Database { parameters: "sslmode=verify-full".into(), ..right.clone() };
    for (wrong, why) in [
        (trusting("theirs.crt", "localhost"), "UnknownIssuer"),
        (on_system_roots, "UnknownIssuer"),
        (trusting("ours.crt", "127.0.0.1"), "not valid for name"),
        (cluster.database.clone(), "no encryption"),
    ] {
        wrong.expect(&["resume"], 4, why);
        let replica = Replica::start(&wrong, "fooled");
        eventually(|| replica.error().contains(why));
        assert!(replica.changes().is_empty());
    }
}

#[test]
#[ignore = "needs PostgreSQL: run .ci/postgres"]
fn verify_full_refuses_a_server_without_tls() {
    let database = Database { parameters: "sslmode=verify-full".into(), ..Database::fresh() };
    database.expect(&["halt"], 4, "TLS");
    let replica = Replica::start(&database, "shop");
    eventually(|| replica.error().contains("TLS"));
}

#[test]
fn a_slip_in_sslmode_is_refused() {
    let source = semantic_retry::Source::new("prod")
        .store_url("postgres://127.0.0.1/ops?sslmod=verify-full");
    let error = semantic_retry::Registry::new().watch(source).unwrap_err();
    assert!(error.to_string().contains("unknown parameter"), "{error}");
}
