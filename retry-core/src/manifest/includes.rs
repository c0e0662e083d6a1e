//! A manifest's `includes` to the files that it names, found as Golem's CLI finds them.

use super::{
    Dialect, INCLUDES_KEY, LoadError, MAX_BYTES,
    error::render,
    file::{no_such_file, read_text, unreadable},
    yaml,
};
use crate::form::{At, Problem, Read};
use std::{
    collections::{BTreeSet, HashSet},
    fs,
    io::{self, ErrorKind},
    path::{self, Component, Path, PathBuf},
};
use wax::{Glob, walk::Entry};

const MAX_FILES: usize = 10_000;
const HELP: &str = "write a list of patterns, such as `- rules/*.yaml`";

/// The path and the text of each included file.
pub(crate) type IncludedTexts = Vec<(PathBuf, String)>;

/// The patterns of one manifest.
#[derive(Default)]
pub(crate) struct Includes {
    manifest: PathBuf,
    patterns: Vec<Pattern>,
    /// What stands under the key and is no pattern. It may be another tool's.
    ignored: Vec<Problem>,
}

struct Pattern {
    folder: PathBuf,
    glob: Glob<'static>,
    if_unmatched: Problem,
}

/// What a search found.
pub(crate) struct Found {
    /// In order of path, each once however many links lead to it.
    pub files: Vec<PathBuf>,
    pub warnings: Vec<String>,
}

/// Whether this text is a manifest that includes other files.
pub fn has_includes(text: &str) -> bool {
    let includes = Includes::of(Path::new(""), text, Dialect::Any);
    includes.is_ok_and(|includes| includes.has_patterns())
}

impl Includes {
    pub fn of(manifest: &Path, text: &str, dialect: Dialect) -> Result<Self, LoadError> {
        let mut includes = Self { manifest: manifest.into(), ..Self::default() };
        // Spares most manifests a second parse.
        if text.contains(INCLUDES_KEY) {
            includes.add_all(text, dialect).map_err(|problem| LoadError::at(manifest, problem))?;
        }
        Ok(includes)
    }

    pub fn has_patterns(&self) -> bool {
        !self.patterns.is_empty()
    }

    fn add_all(&mut self, text: &str, dialect: Dialect) -> Read<()> {
        for document in yaml::documents(text)? {
            let root = At::root(&document, dialect);
            let entries = root.entries().into_iter().flatten().flatten();
            for entry in entries.filter(|it| it.name == INCLUDES_KEY && !it.value.node.is_null()) {
                if let Some(mut items) = entry.value.items() {
                    items.try_for_each(|item| self.add(item, dialect))?;
                } else {
                    entry.value.beyond_golem("anything but a list here", HELP)?;
                    self.add(entry.value, dialect)?;
                }
            }
        }
        Ok(())
    }

    /// What is no pattern may be another tool's, so only a check for Golem refuses it.
    fn add(&mut self, at: At<'_>, dialect: Dialect) -> Read<()> {
        match self.pattern(at) {
            Ok(pattern) => self.patterns.push(pattern),
            Err(problem) if dialect == Dialect::Golem => return Err(problem),
            Err(problem) => self.ignored.push(problem),
        }
        Ok(())
    }

    fn pattern(&self, at: At<'_>) -> Read<Pattern> {
        let text = at.spelling().ok_or_else(|| at.expected("a pattern", HELP))?;
        let (folder, expression) =
            split(at, self.manifest.parent().unwrap_or(Path::new("")), text)?;
        if is_too_large(&expression) {
            let help = "keep it to 1,024 bytes, 8 groups and 99 repetitions";
            return Err(at.problem("the pattern is too large", help));
        }
        let glob = Glob::new(&expression).map_err(|error| at.problem(error, HELP))?.into_owned();
        let if_unmatched =
            at.problem("no file matches", "a pattern starts at the manifest's folder");
        Ok(Pattern { folder, glob, if_unmatched })
    }

    /// Leaves out the manifest and the store, which a pattern such as `*.yaml` matches too.
    pub fn find(&self, store: Option<&Path>) -> Result<Found, LoadError> {
        let mut warnings: Vec<_> =
            self.ignored.iter().map(|it| render(&self.manifest, it)).collect();
        let mut matches = BTreeSet::new();
        for pattern in &self.patterns {
            let mut files = pattern.files().peekable();
            if files.peek().is_none() {
                warnings.push(render(&self.manifest, &pattern.if_unmatched));
            }
            for file in files {
                matches.insert(file?);
                if matches.len() > MAX_FILES {
                    let message = "includes more than the limit of 10,000 files";
                    return Err(LoadError::new(&self.manifest, message, "narrow the patterns"));
                }
            }
        }
        let real = |path: &Path| fs::canonicalize(path).unwrap_or_else(|_| path.into());
        let mut seen: HashSet<_> = store.into_iter().chain([&*self.manifest]).map(real).collect();
        let files = matches.into_iter().filter(|file| seen.insert(real(file))).collect();
        Ok(Found { files, warnings })
    }
}

/// wax recurses for each group, and panics if the counts of repetitions such as `<a:1,99>` overflow.
fn is_too_large(pattern: &str) -> bool {
    let is_large_count = |after: &str| after.bytes().take_while(u8::is_ascii_digit).count() > 2;
    pattern.len() > 1024
        || pattern.matches(['{', '<']).count() > 8
        || pattern.contains('<') && pattern.split([':', ',']).skip(1).any(is_large_count)
}

/// The folder that a pattern starts in, and the rest of it with `.` and `..` worked out.
fn split(at: At<'_>, start: &Path, pattern: &str) -> Read<(PathBuf, String)> {
    let pattern = Path::new(pattern);
    let inside = path::absolute(start.join(".")).ok().and_then(|it| pattern.strip_prefix(it).ok());
    if pattern.has_root() && inside.is_none() {
        at.beyond_golem("an absolute path outside the manifest's folder", "start it with `../`")?;
    }
    let (mut folder, mut names, mut is_leading) = (start.to_path_buf(), Vec::new(), true);
    for part in inside.unwrap_or(pattern).components() {
        match part {
            Component::CurDir => {}
            Component::Normal(name) => {
                names.push(name.to_string_lossy());
                is_leading = false;
            }
            _ if is_leading => folder.push(part),
            _ if names.pop().is_some() => {}
            _ => return Err(at.problem("too many `..` in the pattern", "put them at its start")),
        }
    }
    Ok((folder, names.join("/")))
}

impl Pattern {
    fn files(&self) -> impl Iterator<Item = Result<PathBuf, LoadError>> {
        // The folder of a bare `golem.yaml` is empty, which cannot be walked.
        let folder = Path::new(".").join(&self.folder);
        self.glob.walk(folder.clone()).filter_map(move |entry| match entry {
            Ok(entry) => {
                let path = entry.path().strip_prefix(".").unwrap_or(entry.path());
                // A broken link, such as an editor's lock, is no file.
                let is_other = fs::metadata(entry.path())
                    .map_or_else(|error| error.kind() == ErrorKind::NotFound, |it| !it.is_file());
                (!is_other).then(|| Ok(path.into()))
            }
            Err(error) => {
                let (path, depth) = (error.path().unwrap_or(&folder).to_owned(), error.depth());
                let error = io::Error::from(error);
                match error.kind() {
                    ErrorKind::NotFound | ErrorKind::NotADirectory => None,
                    // A wildcard may pass by a folder such as `lost+found`.
                    ErrorKind::PermissionDenied if depth > 0 => None,
                    _ => Some(Err(unreadable(&path, &error))),
                }
            }
        })
    }
}

/// Whether an included file has content, and none of it ours. It may be a template, and not YAML.
pub(super) fn is_another_tools(text: &str) -> bool {
    let has_content = |line: &str| line.trim_start().starts_with(|first| first != '#');
    text.lines().any(has_content) && !text.to_ascii_lowercase().contains("retry")
}

/// Reads the files, which share the size limit with the text of their `manifest`.
pub(crate) fn read_included(manifest: &str, files: &[PathBuf]) -> Result<IncludedTexts, LoadError> {
    let mut size = manifest.len();
    let read = |path: &PathBuf| {
        let text = read_text(path)?.ok_or_else(|| no_such_file(path))?;
        size += text.len();
        if size > MAX_BYTES {
            let message = "takes the manifest and its included files past the limit of 8 MiB";
            return Err(LoadError::new(path, message, "write the rules in the text syntax"));
        }
        Ok((path.clone(), text))
    };
    files.iter().map(read).collect()
}
