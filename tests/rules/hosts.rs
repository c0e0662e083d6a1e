//! What events and `Debug` show of a URI.

use semantic_retry::{NamedPolicy, Operation, Policy, Properties, Registry};
use std::sync::Mutex;

/// The host in the operation's event, and all the text that is shown of the operation.
fn shown(uri: &str) -> (Option<String>, String) {
    let seen = Mutex::new(None);
    let operation = Operation::new("query", uri).on_event(|event| {
        *seen.lock().unwrap() = Some(event.clone());
    });
    Registry::new().enter(|| operation.run(|| Err::<(), _>(()))).unwrap_err();
    let event = seen.lock().unwrap().take().unwrap();
    (event.host().map(Into::into), format!("{operation:?} {event:?} {event}"))
}

#[test]
fn no_part_of_a_credential_is_shown_as_a_host() {
    let leaks: Vec<_> = [
        "sqlserver://db;user=zq;password=zq",
        "sqlserver://db:1433;password=zq@zq",
        "sqlserver://db;password=zq:1",
        "sqlserver://db;password={zq/zq@zq}",
        "sqlserver://db:port;password=zq@zq",
        "sqlserver://db;zq",
        "sqlserver://;password=zq",
        "jdbc:sqlserver://db;password=zq",
        "jdbc:oracle:thin:zq/zq@//db:1521/x",
        "odbc://Driver={SQL Server};Uid=zq;Pwd=zq",
        "odbc://Pwd=zq@zq",
        "Server=tcp://db;Password=zq",
        "redis://cache:6379,password=zq@zq",
        "redis://cache,password=zq",
        "postgres://host=db password=zq",
        "mysql://zq:zq@tcp(db:3306)/shop?password=zq",
        "amqp://zq:/zq@h",
        "amqp://zq:?zq@h",
        "amqp://zq:#zq@h",
        "amqp://zq:12/zq@h",
        "amqp://zq/zq:zq@h",
        "amqp://zq:zq@zq/zq@h",
        "amqp://zq:zq:5672",
        "amqp://zq%3Azq%40h",
        "amqp://[zq]",
        "amqp://[::1%zq=zq]",
        "nats://zq/zq@h",
        "https://zq:/zq@h",
        "https://zq:12/zq@h",
        "https://zq:zq@zq.zq/zq@h",
        "https://h&key=zq",
        "https://h\\zq",
        "https://h\nzq",
    ]
    .into_iter()
    .filter(|uri| shown(uri).1.contains("zq"))
    .collect();
    assert_eq!(leaks, [""; 0]);
}

#[test]
fn real_hosts_are_shown() {
    for (uri, host) in [
        ("https://me:p%40ss@API.example.com:8443/a", "api.example.com"),
        ("https://example.com/@me?to=a@b", "example.com"),
        ("http://localhost:8080/users/a@b", "localhost"),
        ("http://127.0.0.1:8080/users/a@b", "127.0.0.1"),
        ("http://my_service./", "my_service."),
        ("http://[::ffff:10.0.0.1]:81", "[::ffff:10.0.0.1]"),
        ("http://[fe80::1%25eth0]/", "[fe80::1%25eth0]"),
        ("postgres://me@corp:p@ssw==@db:5432/shop", "db"),
        ("postgres://a,b/shop", "a,b"),
        ("mongodb://me:pw@a:27017,[::1]:27018/shop", "a:27017,[::1]"),
        ("sqlserver://db:1433;user=sa;password=x", "db"),
        ("kv://Bücket", "Bücket"),
        ("kv://users/a@b", "users"),
        ("worker://0b5f-4c1e/cart(\"a@b\")", "0b5f-4c1e"),
    ] {
        assert_eq!(shown(uri).0.unwrap_or_default(), host, "{uri}");
    }
}

#[test]
fn rules_match_a_host_that_is_too_doubtful_to_show() {
    for uri in ["sqlserver://db;password=p@ss", "postgres://db:5432/shop?user=a@b"] {
        let registry = Registry::new();
        let on_db = "uri_host == db".parse().unwrap();
        registry.set(NamedPolicy::named("a", Policy::never()).applies_when(on_db)).unwrap();
        assert!(registry.resolve("query", uri, &Properties::new()).unwrap().is_some(), "{uri}");
        assert_eq!(shown(uri).0, None);
    }
}
