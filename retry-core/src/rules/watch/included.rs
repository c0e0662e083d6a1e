//! Following the files that a manifest includes, as they come and go.

use super::Stamp;
use crate::manifest::{Dialect, IncludedTexts, Includes, LoadError, RuleFile, read_included};
use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

/// The least time between two searches for new files.
const SEARCH_PAUSE: Duration = Duration::from_millis(250);
/// A pattern with `**` may walk a large tree, so the pause is this many times the last search too.
const PAUSE_PER_SEARCH_TIME: u32 = 50;

pub(super) struct IncludedFiles {
    store: Option<PathBuf>,
    /// The manifest's text when `includes` was taken from it.
    manifest: String,
    includes: Includes,
    found: Result<Vec<PathBuf>, LoadError>,
    /// Those of `found`, as of the search.
    stamps: Vec<Option<Stamp>>,
    next_search: Instant,
    /// Those that were not blank in the last good reading.
    had_content: HashSet<PathBuf>,
}

impl IncludedFiles {
    pub fn new(store: Option<PathBuf>) -> Self {
        Self {
            store,
            manifest: String::new(),
            includes: Includes::default(),
            found: Ok(Vec::new()),
            stamps: Vec::new(),
            next_search: Instant::now(),
            had_content: HashSet::new(),
        }
    }

    pub fn has_patterns(&self) -> bool {
        self.includes.has_patterns()
    }

    /// One for each file that the patterns match.
    pub fn stamps(&mut self) -> &[Option<Stamp>] {
        // Searching after any change makes a rename one edit.
        if self.next_search <= Instant::now() || self.stamps != self.stamps_now() {
            self.search();
        }
        &self.stamps
    }

    /// The files that the manifest at `path` includes, now that it has this `text`.
    pub fn read(&mut self, path: &Path, text: &str) -> Result<IncludedTexts, LoadError> {
        if self.manifest != text {
            self.includes = Includes::of(path, text, Dialect::Any)?;
            self.manifest = text.into();
            self.search();
        }
        self.stamps();
        read_included(text, self.found.as_ref().map_err(Clone::clone)?)
    }

    /// A file that turns blank is more likely cut short than cleared.
    pub fn refuse_emptied(&mut self, manifest: &RuleFile) -> Result<(), LoadError> {
        let (blank, filled): (Vec<_>, Vec<_>) =
            manifest.included.iter().partition(|it| it.is_blank);
        if let Some(file) = blank.iter().find(|it| self.had_content.contains(&it.path)) {
            let help = "to drop its rules, remove it or write `{}` to it";
            return Err(LoadError::new(&file.path, "the file is empty", help));
        }
        self.had_content = filled.iter().map(|it| it.path.clone()).collect();
        Ok(())
    }

    fn search(&mut self) {
        let start = Instant::now();
        self.found = self.includes.find(self.store.as_deref()).map(|found| found.files);
        self.stamps = self.stamps_now();
        self.next_search =
            Instant::now() + SEARCH_PAUSE.max(start.elapsed() * PAUSE_PER_SEARCH_TIME);
    }

    fn stamps_now(&self) -> Vec<Option<Stamp>> {
        self.found.iter().flatten().map(|path| Stamp::of(path)).collect()
    }
}
