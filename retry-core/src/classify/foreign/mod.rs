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
#[cfg(feature = "http")]
mod wording;

#[cfg(feature = "sqlx")]
pub use self::sqlx::{LostCommit, TransactionError};
#[cfg(feature = "tonic")]
pub use self::tonic::with_grpc_status;
#[cfg(feature = "http")]
pub use status::StatusError;

use super::{Classify, chain::Link, registration::Registration};

type Recognise = for<'a> fn(Link<'a>) -> Option<&'a dyn Classify>;

/// The types that implement `Classify`.
pub(super) const BUILT_IN: &[Registration] = &[
    #[cfg(feature = "http")]
    Registration::error::<StatusError>(),
    #[cfg(feature = "reqwest")]
    Registration::error::<::reqwest::Error>(),
    #[cfg(feature = "tonic")]
    Registration::error::<::tonic::Status>(),
    #[cfg(feature = "sqlx")]
    Registration::error::<::sqlx::Error>(),
    #[cfg(feature = "sqlx")]
    Registration::error::<LostCommit>(),
    #[cfg(feature = "sqlx")]
    Registration::error::<TransactionError>(),
];

/// The types that answer only for themselves, as one link of a chain.
const KNOWN_TYPES: &[Recognise] = &[
    #[cfg(all(feature = "tokio", not(target_family = "wasm")))]
    |error| {
        super::chain::downcast::<tokio::time::error::Elapsed>(error).and(Some(&super::TimedOut))
    },
    #[cfg(feature = "http")]
    transport::known_type,
    #[cfg(feature = "reqwest")]
    reqwest::known_type,
    #[cfg(feature = "tonic")]
    tonic::known_type,
];

/// What one link of a source chain says, if its type is known.
pub(super) fn known_type(error: Link<'_>) -> Option<&dyn Classify> {
    KNOWN_TYPES.iter().find_map(|recognise| recognise(error))
}

/// The error inside a transparent wrapper, whose `source` skips it.
pub(super) fn hidden_source(error: Link<'_>) -> Option<Link<'_>> {
    #[cfg(feature = "reqwest")]
    if let Some(error) = super::chain::downcast(error) {
        return Some(reqwest::wrapped(error));
    }
    let _ = error;
    None
}
