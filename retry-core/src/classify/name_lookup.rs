//! Recognising a failed name lookup, for which std has no `ErrorKind`.

use std::io;

/// Whether `error` is from a host name that could not be resolved, for any reason. The text that
/// gives the reason depends on the C library and the locale, and a name that is missing now may
/// belong to a service that is still starting.
pub(super) fn has_failed(error: &io::Error) -> bool {
    if let Some(code) = error.raw_os_error() {
        // From WSAHOST_NOT_FOUND to WSANO_DATA.
        return cfg!(windows) && (11001..=11004).contains(&code);
    }
    // Elsewhere std says it only in words. Its kind, `Uncategorized`, has no stable name, but is
    // also that of an unknown OS code. Testing for it keeps other errors' messages from being read.
    error.kind() == io::Error::from_raw_os_error(i32::MAX).kind()
        && error.to_string().starts_with("failed to lookup address information")
}
