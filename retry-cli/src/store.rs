//! Editing the store: under a lock, and by replacing the file atomically and durably, or by adding a
//! revision to the database.

use crate::{
    failure::{CommandError, CommandResult, Exit},
    fleet::Fleet,
    format, output,
};
use semantic_retry_core::manifest::{HALTS_KEY, HaltsEdit, Reader, RuleFile, Tier, read_text};
use std::{
    ffi::OsString,
    fs::{self, File, TryLockError},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

const LOCK_PATIENCE: Duration = Duration::from_secs(30);

/// The store's contents, which no other writer changes while this lasts.
pub struct Store<'a> {
    /// All that could be read of it.
    pub file: RuleFile,
    pub text: String,
    home: Home<'a>,
}

enum Home<'a> {
    /// `target` is past any symlinks, so that they survive and every writer takes the same lock.
    File {
        target: PathBuf,
        _lock: File,
    },
    Database(&'a Fleet),
}

impl<'a> Store<'a> {
    pub fn lock_database(fleet: &'a Fleet) -> CommandResult<Self> {
        let text = fleet.lock()?;
        Ok(Self {
            file: Reader::salvage(fleet.name(), Some(&text))?,
            text,
            home: Home::Database(fleet),
        })
    }

    pub fn lock_file(path: &Path, manifest: Option<&Path>) -> CommandResult<Self> {
        let target = resolve(path).map_err(|error| cannot_write(path, &error))?;
        let not_a_store = |why: String| {
            let help = "give the store a file of its own, such as `--store retry-store.yaml`";
            Err(Exit::Usage.because(format_args!("{} {why}", path.display()), help))
        };
        if manifest.is_some_and(|manifest| resolve(manifest).is_ok_and(|it| it == target)) {
            return not_a_store("is the manifest, which is never written".into());
        }
        if target.exists() && !target.is_file() {
            return not_a_store("is not a regular file".into());
        }
        let lock_file = beside(&target, ".lock");
        if !lock_file.exists() {
            // A file that is refused gets no lock file beside it.
            read(path)?;
        }
        let lock = lock(&lock_file).map_err(|error| cannot_write(path, &error))?;
        let (file, text) = read(path)?;
        Ok(Self { file, text, home: Home::File { target, _lock: lock } })
    }

    /// Writes [`file`](Self::file), which must have had no fault.
    pub fn save(self) -> CommandResult<()> {
        let text = format::text_of(&self.file)?;
        // What a service could not load, such as one rule past the limit, is never written.
        let written = Reader::new(Tier::Store).read(&self.file.path, Some(&text))?;
        if written.environments != self.file.environments {
            let help = "nothing has changed; try a simpler name";
            return Err(Exit::Invalid.because("the edit would not read back as written", help));
        }
        self.replace(&text)
    }

    /// Writes the halts of one environment into a store that has faults, and keeps the rest.
    pub fn save_halts(self, environment: &str, keeps_faulty: bool) -> CommandResult<()> {
        let halts = &self.file.environments[environment].halts;
        let reads_back = |text: &String| {
            Reader::salvage(&self.file.path, Some(text))
                .is_ok_and(|written| written.environments == self.file.environments)
        };
        let text = HaltsEdit { environment, halts, keeps_faulty }.apply(&self.text);
        let text = text.filter(reads_back).ok_or_else(|| {
            let help = "mend the fault, which `retry-policy check` shows, and try again";
            Exit::Invalid
                .because("the halts cannot be rewritten without losing a faulty part", help)
        })?;
        self.replace(&text)
    }

    pub fn replace(&self, text: &str) -> CommandResult<()> {
        match &self.home {
            Home::File { target, .. } => self.replace_file(target, text),
            Home::Database(fleet) => fleet.save(&self.text, text),
        }
    }

    fn replace_file(&self, target: &Path, text: &str) -> CommandResult<()> {
        let path = &self.file.path;
        let is_new = !target.exists();
        // One name will do under the lock, and so killed writers leave at most one file behind.
        let draft = beside(target, ".new");
        let replace = write(&draft, text, target).and_then(|()| fs::rename(&draft, target));
        if let Err(error) = replace {
            let _ = fs::remove_file(&draft);
            return Err(cannot_write(path, &error));
        }
        #[cfg(unix)]
        if let Some(Err(error)) = target.parent().map(|it| File::open(it)?.sync_all()) {
            output::warning(format_args!("the edit is made, but may not survive a crash: {error}"));
        }
        if is_new {
            let target = target.display();
            output::warning(format_args!(
                "{target} is a new store: is it the one the service watches?"
            ));
        }
        Ok(())
    }
}

pub fn read(path: &Path) -> CommandResult<(RuleFile, String)> {
    let text = read_text(path)?.unwrap_or_default();
    let file = Reader::salvage(path, Some(&text))?;
    if format::may_be_a_manifest(&file, &text) {
        return Err(Exit::Usage.because(
            format_args!("{} may be a manifest, which is never written", path.display()),
            format_args!(
                "if it is one, pass it as `--manifest`; if it is the store, mark it with the top-level key `\"{HALTS_KEY}\": {{}}`"
            ),
        ));
    }
    Ok((file, text))
}

/// The real path of a file that may not exist yet.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    match (fs::canonicalize(path), path.file_name()) {
        (Err(error), Some(name)) if error.kind() == ErrorKind::NotFound => {
            let folder = std::path::absolute(path)?.with_file_name("");
            match fs::read_link(path) {
                Ok(destination) => resolve(&folder.join(destination)),
                Err(_) => Ok(fs::canonicalize(folder)?.join(name)),
            }
        }
        (real, _) => real,
    }
}

fn beside(target: &Path, suffix: &str) -> PathBuf {
    let parts = [".".as_ref(), target.file_name().unwrap_or_default(), suffix.as_ref()];
    target.with_file_name(parts.into_iter().collect::<OsString>())
}

/// The system lets go of the lock when its holder dies, so the file can stay.
fn lock(path: &Path) -> io::Result<File> {
    // Another operator's lock file may be read-only to this one.
    let file = File::options().append(true).create(true).open(path);
    let file = file.or_else(|error| File::open(path).map_err(|_| error))?;
    let start = Instant::now();
    let mut has_said = false;
    loop {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) if start.elapsed() < LOCK_PATIENCE => {}
            outcome => return outcome.map(|()| file).map_err(io::Error::from),
        }
        if start.elapsed().as_secs() >= 1 && !std::mem::replace(&mut has_said, true) {
            output::note(format_args!("waiting for another writer to release {}", path.display()));
        }
        thread::sleep(Duration::from_millis(5));
    }
}

fn write(draft: &Path, text: &str, like: &Path) -> io::Result<()> {
    let _ = fs::remove_file(draft);
    let mut file = File::create_new(draft)?;
    // The service must still be able to read the store after root has edited it.
    if let Ok(old) = fs::metadata(like) {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            let _ = fchown(&file, None, Some(old.gid()));
            let _ = fchown(&file, Some(old.uid()), None);
        }
        file.set_permissions(old.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.sync_all()
}

fn cannot_write(path: &Path, error: &io::Error) -> CommandError {
    let help = match error.kind() {
        ErrorKind::NotFound => "its folder does not exist; check the path",
        ErrorKind::PermissionDenied => "run this as a user who may write to the store's folder",
        ErrorKind::ReadOnlyFilesystem => {
            "if this is a mounted ConfigMap, edit a copy and apply that"
        }
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => "free some space, and try again",
        ErrorKind::WouldBlock => "another writer has held the lock for 30 s; end it, and try again",
        _ => "check the disk and the store's folder, and try again",
    };
    let message = format!("cannot write {}, so nothing has changed: {error}", path.display());
    Exit::Write.because(message, help)
}
