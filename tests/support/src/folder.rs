//! A scratch folder, for tests and benchmarks of files.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process,
    sync::atomic::{AtomicU32, Ordering},
    thread,
    time::{Duration, Instant},
};

/// Removed when dropped.
pub struct Folder(pub PathBuf);

impl Folder {
    #[expect(clippy::new_without_default, reason = "it writes to the disk")]
    pub fn new() -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let number = COUNT.fetch_add(1, Ordering::Relaxed);
        let path = env::temp_dir().join(format!("semantic-retry-{}-{number}", process::id()));
        fs::create_dir(&path).unwrap();
        Self(path)
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.join(name)
    }

    /// Writes in place, as some editors do.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    /// Writes another file and renames it, as other editors do.
    pub fn replace(&self, name: &str, contents: &str) {
        fs::rename(self.write("draft", contents), self.path(name)).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

/// Waits until `holds`, with patience enough for a loaded machine.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never came to hold");
        thread::sleep(Duration::from_micros(500));
    }
}

/// A file with `count` rules in `prod`, each for a host and a set of statuses.
pub fn many_rules(count: usize) -> String {
    let rule = |n| {
        format!(
            "    rule-{n}:
      priority: {n}
      predicate:
        and:
          - propEq: {{ property: uri-host, value: host-{n}.example.com }}
          - propIn: {{ property: status-code, values: [429, 502, 503] }}
      policy:
        countBox: {{ maxRetries: 5, inner: {{ exponential: {{ baseDelay: 200ms, factor: 2 }} }} }}
"
        )
    };
    format!("retryPolicyDefaults:\n  prod:\n{}", (0..count).map(rule).collect::<String>())
}
