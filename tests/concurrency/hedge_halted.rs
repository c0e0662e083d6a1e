//! The operator's brake stops hedges, and first attempts still go.

use crate::{
    folder::Folder,
    hedge_managed::send,
    script::{DOWN, Script, counts, ms},
};
use semantic_retry::{Hedge, Policy, Registry, Source};

fn halted(when: &str) -> Registry {
    let (folder, registry) = (Folder::new(), Registry::new());
    let store = folder.write("store.yaml", format!("retryHalts: {{ prod: [when: {when}] }}"));
    registry.load(&Source::new("prod").store(store)).unwrap();
    registry
}

#[tokio::test(start_paused = true)]
async fn a_halt_stops_hedges_of_every_kind() {
    let (hedge, script) =
        (Hedge::after(ms(10)), Script::new([(30, Ok(1)), (30, Ok(2)), (1, DOWN)]));
    let schedule = Policy::immediate().max_retries(3).schedule().hedged(&hedge);
    let calls = async {
        assert_eq!(hedge.run(|| script.attempt()).await, Ok(1));
        assert_eq!(schedule.retry_async(|| script.attempt()).await, Ok(2));
        assert_eq!(hedge.run(|| script.attempt()).await, DOWN);
    };
    halted("true").enter_async(calls).await;
    assert_eq!((script.starts(), counts(hedge.stats())), (vec![0, 30, 60], [0, 3, 0, 0, 0]));
}

#[tokio::test(start_paused = true)]
async fn a_halt_of_one_host_leaves_the_others_their_hedges() {
    for (host, attempts) in [("replica.test", 1), ("other.test", 2)] {
        let (hedge, script) = (Hedge::after(ms(10)), Script::new([(30, Ok(1))]));
        let registry = halted(&format!("uri_host == '{host}'"));
        assert_eq!(registry.enter_async(send(&hedge, true, &script)).await.0, Ok(1));
        assert_eq!(script.starts().len(), attempts);
    }
}
