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
    let mut bytes = Vec::new();
    let read = |file: File| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes);
    match File::open(path).and_then(read) {
        Ok(size) => check_size(path, size)?,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(error) => {
            let help = "check the path and its permissions";
            return Err(LoadError::new(path, format_args!("cannot read it: {error}"), help));
        }
    }
    let not_utf8 = |error| LoadError::new(path, error, "save the file as UTF-8");
    String::from_utf8(bytes).map(Some).map_err(not_utf8)
}

pub(super) fn check_size(path: &Path, size: usize) -> Result<(), LoadError> {
    if size > MAX_BYTES {
        let help = "write the rules in the text syntax, or give each environment its own file";
        return Err(LoadError::new(path, "larger than the limit of 8 MiB", help));
    }
    Ok(())
}
