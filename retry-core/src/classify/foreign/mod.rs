//! `Classify` for other crates' errors, each behind a feature. The orphan rule keeps them here.

#[cfg(feature = "reqwest")]
mod reqwest;
#[cfg(feature = "sqlx")]
mod sqlx;
#[cfg(feature = "http")]
mod status;
#[cfg(feature = "tonic")]
mod tonic;
#[cfg(feature = "http")]
mod transport;

#[cfg(feature = "sqlx")]
pub use self::sqlx::{LostCommit, TransactionError, is_conflict};
#[cfg(feature = "http")]
pub use status::StatusError;

use super::Classify;
use std::error::Error;

type Link<'a> = &'a (dyn Error + 'static);
type Recognise = for<'a> fn(Link<'a>) -> Option<&'a dyn Classify>;

const KNOWN_TYPES: &[Recognise] = &[
    #[cfg(all(feature = "tokio", not(target_family = "wasm")))]
    |error| error.is::<tokio::time::error::Elapsed>().then_some(&super::TimedOut),
    #[cfg(feature = "http")]
    super::chain::cast::<StatusError>,
    #[cfg(feature = "http")]
    transport::known_type,
    #[cfg(feature = "reqwest")]
    reqwest::known_type,
    #[cfg(feature = "tonic")]
    tonic::known_type,
    #[cfg(feature = "sqlx")]
    sqlx::known_type,
];

/// What one link of a source chain says, if its type is known.
pub(super) fn known_type(error: Link<'_>) -> Option<&dyn Classify> {
    KNOWN_TYPES.iter().find_map(|recognise| recognise(error))
}

/// The error inside a transparent wrapper, whose `source` skips it.
pub(super) fn hidden_source(error: Link<'_>) -> Option<Link<'_>> {
    #[cfg(feature = "reqwest")]
    if let Some(error) = error.downcast_ref() {
        return Some(reqwest::wrapped(error));
    }
    let _ = error;
    None
}
