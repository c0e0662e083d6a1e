//! `semantic_retry::adapter`, as the author of another adapter uses it.

use semantic_retry::{
    Classify, Hedge, Operation,
    adapter::{Request, Retrier},
    testing::VirtualClock,
};
use std::{fs, io, path::Path, time::Duration};

struct Read(&'static str);

impl Request for Read {
    type Outcome = io::Result<()>;

    fn destination(&self) -> &str {
        self.0
    }

    fn operation(&self) -> Operation<'_> {
        Operation::new("GET", "kv://cache/a").idempotent()
    }

    fn failure(&self, outcome: &io::Result<()>) -> Option<impl Classify> {
        outcome.as_ref().err()
    }

    fn is_read(&self) -> bool {
        true
    }
}

#[tokio::test]
async fn no_credential_becomes_the_name_of_a_destination() {
    let retrier = Retrier::new().hedged(Hedge::after(Duration::from_secs(1)));
    for destination in ["ann:secret@db:1", "db:1;password=secret", "kv://ann:secret/1", "a=secret"]
    {
        retrier.run_async(&Read(destination), |_| async { Ok(()) }).await.unwrap();
    }
    assert_eq!(Vec::from_iter(retrier.hedges().into_keys()), ["", "db:1"]);
}

#[test]
fn the_users_of_one_host_share_its_budget() {
    let retrier = Retrier::new().budget_per_destination(0.0, 2);
    let attempts = ["ann:a@db:1", "bob:b@db:1", "ann:a@db:2"].map(|destination| {
        let mut last = 0;
        let fail = |attempt: semantic_retry::adapter::Attempt| {
            last = attempt.number();
            Err(io::ErrorKind::TimedOut.into())
        };
        VirtualClock::new().run(|| retrier.run(&Read(destination), fail)).unwrap_err();
        last
    });
    assert_eq!(attempts, [3, 1, 3]);
}

#[test]
fn our_adapters_do_not_reach_into_the_core() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../src");
    let mut paths = ["reqwest", "shared", "sqlx", "tonic", "tower"].map(|it| src.join(it)).to_vec();
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else {
            let code = fs::read_to_string(&path).unwrap();
            let is_public = !code.contains("semantic_retry_core") && !code.contains("__private");
            assert!(is_public, "{} uses a name that other adapters cannot", path.display());
        }
    }
}

#[test]
fn the_guides_adapter_is_under_sixty_lines() {
    let example = include_str!("../../../../docs/adapters.md").split("```").nth(1).unwrap();
    let shown = example.lines().skip(1).filter(|line| *line != "#" && !line.starts_with("# "));
    assert!(shown.count() < 60);
}
