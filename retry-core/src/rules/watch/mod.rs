//! Following the files as they change.
//!
//! This polls each path's metadata. Change notifications follow an inode and not a path, and so
//! miss a rename, a swapped symlink above the file, a folder that does not exist yet, and a writer
//! on another machine.

mod included;
pub(super) mod worker;

use super::{
    Registry, Source,
    source::Layers,
    stores::{Reading, Stores},
};
use crate::{
    lock::lock,
    manifest::{Environment, IncludedTexts, LoadError, Reader, Tier, read_text},
};
use included::IncludedFiles;
use std::{
    fmt, fs,
    hash::{DefaultHasher, Hash, Hasher},
    io::{self, Write},
    panic::{AssertUnwindSafe, catch_unwind},
    path::{self, Path, PathBuf},
    sync::{
        Arc, Mutex,
        mpsc::{self, Receiver, RecvTimeoutError, Sender},
    },
    thread,
    time::{Duration, Instant, SystemTime},
};
use worker::Worker;

const POLL: Duration = Duration::from_millis(25);
/// A file is read once it has been still for this long, since some editors write in place.
const SETTLE: Duration = Duration::from_millis(15);
/// How many times in a row a file that is still waits for the other to be still too.
const PATIENCE: u32 = 3;
/// A second write can leave the metadata as it was for this long, where timestamps are coarse.
const COARSEST_TICK: Duration = Duration::from_secs(2);

type OnError = Arc<dyn Fn(&LoadError) + Send + Sync>;

/// Keeps a registry up to date with its files until it is dropped. See [`Registry::watch`].
#[must_use = "the files are watched only until this is dropped"]
pub struct Watch {
    status: Arc<Mutex<Status>>,
    /// Follows the files.
    _watcher: Worker<Sender<()>>,
    /// Follows the database.
    #[cfg(feature = "fleet")]
    _replica: Option<Box<dyn Send + Sync>>,
}

struct Status {
    /// The files' by [`Tier`], and then the database's.
    errors: [Option<LoadError>; 3],
    report: OnError,
}

impl Status {
    #[cfg(feature = "fleet")]
    const DATABASE: usize = 2;

    fn set(status: &Mutex<Self>, place: usize, error: Option<LoadError>) {
        let mut status = lock(status);
        status.errors[place].clone_from(&error);
        let report = Arc::clone(&status.report);
        drop(status);
        // A panic in the user's callback must not leave the process deaf to a halt.
        let _ = catch_unwind(AssertUnwindSafe(|| error.inspect(|error| report(error))));
    }
}

impl Watch {
    /// Calls `report`, on the watcher's thread, when a file turns invalid, empty or missing, or the
    /// database fails; and at once, if that has happened already. Without this, such an error is written to stderr.
    pub fn on_error(self, report: impl Fn(&LoadError) + Send + Sync + 'static) -> Self {
        let (report, mut status) = (Arc::new(report), lock(&self.status));
        status.report = report.clone();
        let earlier = status.errors.clone();
        drop(status);
        earlier.iter().flatten().for_each(&*report);
        self
    }

    /// Why the rules in force are not those in the files, for a health check.
    pub fn error(&self) -> Option<LoadError> {
        lock(&self.status).errors.iter().flatten().next().cloned()
    }
}

impl fmt::Debug for Watch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Watch").field("error", &self.error()).finish_non_exhaustive()
    }
}

impl Registry {
    /// Loads the source's files, then applies each change to them, from a thread of its own.
    ///
    /// A file that turns invalid, empty or missing keeps its last good rules, and is
    /// [reported](Watch::on_error). The other file is still followed, so a broken manifest does not
    /// hold up a halt. Neither does a faulty rule in the store. Dropping the guard lifts no halt.
    ///
    /// # Errors
    ///
    /// As [`load`](Self::load), or the thread cannot be started.
    ///
    /// ```no_run
    /// use semantic_retry::{Registry, Source};
    ///
    /// let source = Source::new("prod").manifest("golem.yaml").store("retry-store.yaml");
    /// let _watch = Registry::global().watch(source)?;
    /// # Ok::<(), semantic_retry::LoadError>(())
    /// ```
    ///
    /// # How changes are found
    ///
    /// The thread looks at the files' metadata every 25 ms. It follows paths, so it survives editors
    /// that save by rename, swapped symlinks, and a store that appears later. Readers never block,
    /// and see all of an edit or none of it.
    ///
    /// A file is read once it has been still for 15 ms. A tool that writes in place and pauses for
    /// longer can expose a part of its file, so have your own tools write another file and rename
    /// it. A store that is never still can add halts, but lifts none and changes no rule. A manifest
    /// that is never still does not hold up a halt.
    ///
    /// New included files are looked for every 250 ms, or less often where the search is slow.
    /// Removing one drops its rules. One that turns invalid or empty is a fault of the manifest.
    ///
    /// # A fleet, through a ConfigMap
    ///
    /// Put both files in one ConfigMap and mount it as a folder. Kubernetes updates such a folder by
    /// swapping a symlink, and the watcher applies both files as one edit. Do not use `subPath`:
    /// those mounts are never updated.
    ///
    /// ```yaml
    /// containers:
    ///   - name: shop
    ///     volumeMounts: [{ name: retry, mountPath: /etc/retry }]
    /// volumes:
    ///   - name: retry
    ///     configMap: { name: retry-rules }
    /// ```
    ///
    /// The service watches `/etc/retry/golem.yaml` and `/etc/retry/retry-store.yaml`. The mount is
    /// read-only, so edit the copies that you keep in version control, and apply them:
    ///
    /// ```sh
    /// retry-policy halt --for 30m --store retry-store.yaml
    /// kubectl create configmap retry-rules --from-file=golem.yaml --from-file=retry-store.yaml \
    ///   --dry-run=client -o yaml | kubectl apply -f -
    /// ```
    ///
    /// Each node picks the change up at its kubelet's next sync, which by default can take a minute
    /// or more. A ConfigMap holds at most 1 MiB.
    pub fn watch(&self, source: Source) -> Result<Watch, LoadError> {
        let report = |error: &LoadError| {
            let _ = writeln!(io::stderr(), "semantic-retry: keeping the last good rules: {error}");
        };
        let status = Status { errors: Default::default(), report: Arc::new(report) };
        let status = Arc::new(Mutex::new(status));
        let mut files: Vec<_> =
            source.files().map(|(tier, path)| WatchedFile::new(tier, path, &source)).collect();
        let mut stores = lock(&self.0.stores);
        source.begin(&mut stores)?;
        let outcomes = files.iter_mut().map(|file| {
            let text = file.read();
            file.note(&text);
            (file.tier, file.rules(&source, text, &mut stores))
        });
        let last_good = self.publish_first_reading(outcomes.collect(), &mut stores)?;
        drop(stores);
        #[cfg(feature = "fleet")]
        let _replica = {
            let status = Arc::clone(&status);
            let report = Box::new(move |error| Status::set(&status, Status::DATABASE, error));
            source.remote.as_ref().map(|remote| remote.follow(self, &source, report)).transpose()?
        };
        let watcher = Watcher {
            registry: self.clone(),
            source,
            files,
            last_good,
            status: Arc::clone(&status),
        };

        let first_file = watcher.files.first().map(|file| file.path.clone()).unwrap_or_default();
        let (stop, stopped) = mpsc::channel();
        let thread = thread::Builder::new().name("retry-rules".into());
        let thread = thread.spawn(move || watcher.run(&stopped)).map_err(|error| {
            let message = format!("cannot start a thread to watch it: {error}");
            LoadError::new(&first_file, message, "call `load` instead")
        })?;
        Ok(Watch {
            status,
            _watcher: Worker::new(stop, thread),
            #[cfg(feature = "fleet")]
            _replica,
        })
    }
}

struct Watcher {
    registry: Registry,
    source: Source,
    files: Vec<WatchedFile>,
    last_good: Layers,
    status: Arc<Mutex<Status>>,
}

impl Watcher {
    fn run(mut self, stopped: &Receiver<()>) {
        let pause = |time| stopped.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
        let mut restless_rounds = 0_u32;
        while pause(POLL) {
            self.hasten_halts();
            let stamps: Vec<_> = self.files.iter_mut().map(WatchedFile::stamps).collect();
            if self.files.iter().zip(&stamps).all(|(file, stamps)| file.is_current(stamps)) {
                continue;
            }
            let earlier = self.texts();
            if !pause(SETTLE) {
                return;
            }
            let registry = self.registry.clone();
            let mut stores = lock(&registry.0.stores);
            let sight =
                |((stamps, earlier), text)| Sight { stamps, is_still: earlier == text, text };
            let sights: Vec<_> =
                stamps.into_iter().zip(earlier).zip(self.texts()).map(sight).collect();
            let all_still = sights.iter().all(|sight| sight.is_still);
            restless_rounds = if all_still { 0 } else { restless_rounds.saturating_add(1) };
            // Waiting for both files makes a swap of both one edit. But one that never rests must
            // not hold up a halt.
            if all_still || restless_rounds > PATIENCE {
                let outcomes = self.apply(sights, &mut stores);
                drop(stores);
                self.report(outcomes);
            }
        }
    }

    /// Searching for included files can be slow, so the new halts of a store do not wait for it.
    fn hasten_halts(&mut self) {
        let has_includes =
            |file: &WatchedFile| file.included.iter().any(IncludedFiles::has_patterns);
        if self.files.iter().any(has_includes)
            && let Some(store) = self.files.iter_mut().find(|file| file.tier == Tier::Store)
            && store.stamps() != store.stamps
        {
            let (mut stores, text) = (lock(&self.registry.0.stores), store.read());
            store.add_halts(&self.source, text, &mut stores);
            self.registry.publish(None, &mut stores);
        }
    }

    fn texts(&mut self) -> Vec<Text> {
        self.files.iter_mut().map(WatchedFile::read).collect()
    }

    /// Returns the files whose text is new, each with its error.
    fn apply(&mut self, sights: Vec<Sight>, stores: &mut Stores) -> Vec<(Tier, Option<LoadError>)> {
        let mut outcomes = Vec::new();
        for (file, Sight { stamps, text, is_still }) in self.files.iter_mut().zip(sights) {
            if !is_still {
                // With no stamp, it is read again however it ends up.
                (file.stamps, file.look_again) = (Vec::new(), Some(Instant::now()));
                file.add_halts(&self.source, text, stores);
                continue;
            }
            let has_moved = file.stamps != stamps;
            file.stamps = stamps;
            // An error may pass, as when the process runs out of file descriptors.
            file.look_again = (has_moved || text.is_err()).then(|| Instant::now() + COARSEST_TICK);
            let is_new = file.note(&text);
            // Even with the old text: a `load` may have seen a halt that came and went meanwhile.
            if is_new || (has_moved && file.tier == Tier::Store) {
                let rules = file.rules(&self.source, text, stores);
                let error = rules.map(|rules| self.last_good[file.tier as usize] = rules).err();
                outcomes.extend(is_new.then_some((file.tier, error)));
            }
        }
        let has_new_rules = outcomes.iter().any(|(_, error)| error.is_none());
        self.registry.publish(has_new_rules.then_some(&self.last_good), stores);
        outcomes
    }

    fn report(&self, outcomes: Vec<(Tier, Option<LoadError>)>) {
        for (tier, error) in outcomes {
            Status::set(&self.status, tier as usize, error);
        }
    }
}

/// A file's own text, and that of the files which it includes.
type Text = Result<(Option<String>, IncludedTexts), LoadError>;

/// One look at a file.
struct Sight {
    stamps: Vec<Option<Stamp>>,
    text: Text,
    /// It had the same text [`SETTLE`] before.
    is_still: bool,
}

struct WatchedFile {
    tier: Tier,
    path: PathBuf,
    /// A store has none.
    included: Option<IncludedFiles>,
    /// Its own, then those of the included files.
    stamps: Vec<Option<Stamp>>,
    look_again: Option<Instant>,
    /// A hash of what was last read.
    seen: u64,
    had_content: bool,
}

impl WatchedFile {
    fn new(tier: Tier, path: &Path, source: &Source) -> Self {
        // The process may change its folder later.
        let absolute = |path: &Path| path::absolute(path).unwrap_or_else(|_| path.into());
        let (path, store) = (absolute(path), source.store_path().map(absolute));
        let included = (tier == Tier::Manifest).then(|| IncludedFiles::new(store));
        let (stamps, look_again) = (vec![Stamp::of(&path)], Some(Instant::now() + COARSEST_TICK));
        Self { tier, path, included, stamps, look_again, seen: 0, had_content: false }
    }

    fn stamps(&mut self) -> Vec<Option<Stamp>> {
        let own = [Stamp::of(&self.path)];
        [&own[..], self.included.as_mut().map_or(&[][..], IncludedFiles::stamps)].concat()
    }

    fn read(&mut self) -> Text {
        let own = read_text(&self.path)?;
        let included = match (&mut self.included, &own) {
            (Some(included), Some(text)) => included.read(&self.path, text)?,
            _ => Vec::new(),
        };
        Ok((own, included))
    }

    fn is_current(&self, stamps: &[Option<Stamp>]) -> bool {
        self.stamps == stamps && self.look_again.is_none_or(|time| Instant::now() < time)
    }

    /// Remembers what was read, and tells whether it is new.
    fn note(&mut self, text: &Text) -> bool {
        let mut hasher = DefaultHasher::new();
        text.as_ref().map_err(LoadError::to_string).hash(&mut hasher);
        std::mem::replace(&mut self.seen, hasher.finish()) != self.seen
    }

    /// A store that is being written may be cut short, so it can add halts but lift none. Its
    /// errors are reported once it is still.
    fn add_halts(&self, source: &Source, text: Text, stores: &mut Stores) {
        if self.tier == Tier::Store
            && let Ok(store) =
                text.and_then(|(text, _)| Reader::salvage(&self.path, text.as_deref()))
        {
            let _ = stores.update(&store, &source.environment, Reading::Unsettled);
        }
    }

    fn rules(
        &mut self,
        source: &Source,
        text: Text,
        stores: &mut Stores,
    ) -> Result<Environment, LoadError> {
        let (text, included) = text?;
        let file = match self.tier {
            Tier::Manifest => {
                Reader::new(self.tier).read_all(&self.path, text.as_deref(), &included)?
            }
            Tier::Store => source.read_store(&self.path, text.as_deref(), stores)?,
        };
        if let Some(included) = &mut self.included {
            included.refuse_emptied(&file)?;
        }
        if file.is_blank && self.had_content {
            let message = if text.is_some() { "the file is empty" } else { "the file is gone" };
            return Err(LoadError::new(
                &self.path,
                message,
                "to clear the store, write `{}` to it",
            ));
        }
        self.had_content |= !file.is_blank;
        source.select(self.tier, &file)
    }
}

/// What changes when a file is written or replaced, looking through symlinks.
#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    size: u64,
    modified: Option<SystemTime>,
    #[cfg(unix)]
    identity: (u64, u64, i64, i64),
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        let file = fs::metadata(path).ok()?;
        Some(Self {
            size: file.len(),
            modified: file.modified().ok(),
            #[cfg(unix)]
            identity: (file.dev(), file.ino(), file.ctime(), file.ctime_nsec()),
        })
    }
}
