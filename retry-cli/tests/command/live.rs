//! The command, as a process of its own, governs an operation that is running in this one.

use crate::{Run, folder::eventually, with_manifest};
use semantic_retry::{Event, Operation, Reason, Registry, Source};
use std::{
    fs, io,
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

#[test]
fn an_edit_and_then_a_halt_take_hold_in_one_running_operation() {
    let folder = with_manifest();
    folder.write("golem.yaml", "retryPolicyDefaults: { prod: ['named(\"api\", periodic(7ms))'] }");
    let registry = Registry::new();
    let source = Source::new("prod").manifest(folder.path("golem.yaml"));
    let _watch = registry.watch(source.store(folder.path("store.yaml"))).unwrap();

    let events = Arc::new(Mutex::new(Vec::<Event>::new()));
    let record = Arc::clone(&events);
    let service = thread::spawn(move || {
        let operation = Operation::new("GET", "https://api.internal/")
            .idempotent()
            .on_event(move |event| record.lock().unwrap().push(event.clone()));
        registry.enter(|| operation.run(|| Err::<(), _>(io::Error::from(io::ErrorKind::TimedOut))))
    });
    let is_waiting = |millis| {
        events.lock().unwrap().last().and_then(Event::wait) == Some(Duration::from_millis(millis))
    };
    eventually(|| is_waiting(7));
    folder.expect(&["halt", "--when", "uri_host == 'other.internal'"], 0, "HALTED prod");
    folder.expect(&["update", "api", "--policy", "periodic(11ms).forever()"], 0, "Updated api");
    eventually(|| is_waiting(11));
    folder.expect(&["halt", "--for", "15m"], 0, "HALTED prod: all retries and hedges");
    eventually(|| events.lock().unwrap().last().is_some_and(Event::is_paused));
    folder.expect(&["update", "api", "--policy", "periodic(13ms).within(1h)"], 0, "Updated api");
    folder.expect(&["resume"], 0, "RESUMED prod");
    eventually(|| is_waiting(13));
    folder.expect(&["halt"], 0, "HALTED prod");
    eventually(|| service.is_finished());

    assert!(service.join().unwrap().is_err());
    let events = events.lock().unwrap();
    assert_eq!(events.last().unwrap().reason(), Some(&Reason::Halted));
    assert!(events.iter().map(Event::attempt).eq(1..=events.len() as u32), "one unbroken count");
}

#[test]
fn resume_lifts_a_halt_whose_store_was_removed() {
    let (folder, registry) = (with_manifest(), Registry::new());
    folder.expect(&["halt"], 0, "HALTED");
    let source = Source::new("prod").store(folder.path("store.yaml"));
    let watch = registry.watch(source).unwrap().on_error(|_| {});
    let is_halted = || registry.enter(test_support::halt::is_halted);
    fs::remove_file(folder.path("store.yaml")).unwrap();
    eventually(|| watch.error().is_some());
    assert!(is_halted());
    folder.expect(&["resume"], 0, "Nothing is halted");
    eventually(|| !is_halted());
}
