//! A file to its text.

use super::{LoadError, MAX_BYTES};
use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

/// The text of a file, or `None` if there is no such file.
///
/// # Errors
///
/// It cannot be read, is not UTF-8, or is past the size limit, beyond which nothing is read.
pub fn read_text(path: &Path) -> Result<Option<String>, LoadError> {
    match File::open(path) {
        Ok(file) => read_from(path, file).map(Some),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(unreadable(path, &error)),
    }
}

/// The text of a stream, which errors call `path`.
///
/// # Errors
///
/// As [`read_text`].
pub fn read_from(path: &Path, stream: impl Read) -> Result<String, LoadError> {
    let mut bytes = Vec::new();
    let size = stream.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes);
    check_size(path, size.map_err(|error| unreadable(path, &error))?)?;
    String::from_utf8(bytes).map_err(|error| LoadError::new(path, error, "save the file as UTF-8"))
}

pub(super) fn no_such_file(path: &Path) -> LoadError {
    LoadError::new(path, "there is no such file", "check the path")
}

pub(super) fn unreadable(path: &Path, error: &io::Error) -> LoadError {
    let help = "check the path and its permissions";
    LoadError::new(path, format_args!("cannot read it: {error}"), help)
}

pub(super) fn check_size(path: &Path, size: usize) -> Result<(), LoadError> {
    if size > MAX_BYTES {
        let help = "write the rules in the text syntax, or give each environment its own manifest";
        return Err(LoadError::new(path, "larger than the limit of 8 MiB", help));
    }
    Ok(())
}

/// Whether what was given as a path is meant for a database, and so may hold a password: a URL, even
/// a mistyped one, or libpq's `host=… password=…`.
pub fn is_url(path: &Path) -> bool {
    let text = path.to_string_lossy().to_ascii_lowercase();
    let is_setting =
        |word: &str| ["host=", "password=", "dbname="].iter().any(|it| word.starts_with(it));
    text.contains("://")
        || text.starts_with("postgres:")
        || text.starts_with("postgresql:")
        || text.split_whitespace().any(is_setting) && !path.exists()
}
