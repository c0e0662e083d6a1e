//! Following files as they change.

use crate::{
    folder::{Folder, eventually},
    give_up, in_prod, rule,
};
use semantic_retry::{Reason, Registry, Source, Watch};
use std::{
    fs,
    sync::{Arc, mpsc},
    time::Duration,
};

fn only(name: &str) -> String {
    in_prod(&[&rule(name, 1)])
}

fn watched(folder: &Folder) -> (Registry, Watch) {
    let registry = Registry::new();
    let source = Source::new("prod").manifest(folder.path("golem.yaml"));
    let watch = registry.watch(source.store(folder.path("store.yaml"))).unwrap();
    (registry, watch)
}

#[test]
fn edits_in_place_and_by_rename_arrive() {
    let folder = Folder::new();
    folder.write("golem.yaml", only("a"));
    let (registry, _watch) = watched(&folder);
    assert_eq!(registry.policy_names(), ["a"]);
    for (in_place, renamed) in [("b", "c"), ("d", "e")] {
        folder.write("golem.yaml", only(in_place));
        eventually(|| registry.policy_names() == [in_place]);
        folder.replace("golem.yaml", &only(renamed));
        eventually(|| registry.policy_names() == [renamed]);
    }
    folder.write("store.yaml", only("z"));
    eventually(|| registry.policy_names() == ["e", "z"]);
}

#[test]
fn a_bad_file_keeps_its_last_good_rules_and_is_reported() {
    let folder = Folder::new();
    folder.write("golem.yaml", only("m"));
    folder.write("store.yaml", only("s"));
    let (registry, watch) = watched(&folder);
    let (send, reports) = mpsc::channel();
    let watch = watch.on_error(move |error| drop(send.send(error.to_string())));
    for (file, name) in [("golem.yaml", "m"), ("store.yaml", "s")] {
        for (text, expected) in
            [(Some("a: ["), "not valid YAML"), (Some(""), "empty"), (None, "file")]
        {
            match text {
                Some(text) => folder.replace(file, text),
                None => fs::remove_file(folder.path(file)).unwrap(),
            }
            let report = reports.recv_timeout(Duration::from_secs(60)).unwrap();
            assert!(report.contains(file) && report.contains(expected), "{report}");
            assert_eq!(watch.error().unwrap().to_string(), report);
            assert_eq!(registry.policy_names(), ["m", "s"]);
        }
        folder.replace(file, &only(name));
        eventually(|| watch.error().is_none());
    }
    folder.replace("store.yaml", "{}");
    eventually(|| registry.policy_names() == ["m"]);
}

#[test]
fn a_halt_arrives_past_a_broken_manifest_and_a_panicking_report() {
    let folder = Folder::new();
    folder.write("golem.yaml", only("a"));
    let (registry, watch) = watched(&folder);
    let watch = watch.on_error(|_| panic!("the report fails"));
    folder.replace("golem.yaml", "a: [");
    eventually(|| watch.error().is_some());
    folder.replace("store.yaml", "retryHalts: { prod: [when: true] }");
    eventually(|| give_up(&registry, "https://example.com/", 503).0 == Reason::Halted);
}

#[test]
fn dropping_the_guard_ends_the_watcher_and_keeps_the_rules() {
    let folder = Folder::new();
    folder.write("golem.yaml", only("a"));
    let (registry, watch) = watched(&folder);
    let token = Arc::new(());
    let held = Arc::clone(&token);
    drop(watch.on_error(move |_| drop(Arc::clone(&held))));
    assert_eq!(Arc::strong_count(&token), 1);
    assert_eq!(registry.policy_names(), ["a"]);
}

/// The kubelet writes a new folder, renames a symlink over `..data`, and removes the old folder.
#[cfg(unix)]
#[test]
fn a_config_map_swap_of_both_files_is_one_edit() {
    use std::os::unix::fs::symlink;
    let folder = Folder::new();
    let names = |version| [format!("m{version}"), format!("s{version}")];
    let publish = |version: u32| {
        let data = format!("..{version}");
        fs::create_dir(folder.path(&data)).unwrap();
        for (file, name) in ["golem.yaml", "store.yaml"].iter().zip(names(version)) {
            folder.write(&format!("{data}/{file}"), only(&name));
        }
        symlink(data, folder.path("..data_tmp")).unwrap();
        fs::rename(folder.path("..data_tmp"), folder.path("..data")).unwrap();
    };
    publish(0);
    for file in ["golem.yaml", "store.yaml"] {
        symlink(format!("..data/{file}"), folder.path(file)).unwrap();
    }
    let (registry, watch) = watched(&folder);
    for version in 1..10 {
        publish(version);
        fs::remove_dir_all(folder.path(format!("..{}", version - 1))).unwrap();
        eventually(|| {
            let seen = registry.policy_names();
            assert!(seen == names(version - 1) || seen == names(version), "{seen:?}");
            seen == names(version)
        });
    }
    assert_eq!(watch.error(), None);
}
