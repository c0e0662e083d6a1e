//! What the calls of one download tell the middleware, and each other.

use crate::shared::lock;
use http::{
    HeaderMap, Uri,
    header::{IF_RANGE, RANGE},
};
use reqwest_middleware::Error;
use std::sync::{Arc, Mutex};

/// The extension that marks a call as a part of a download.
#[derive(Clone, Default)]
pub(in crate::reqwest) struct DownloadMark(Arc<Mutex<Notes>>);

#[derive(Default)]
struct Notes {
    /// What broke the body off.
    cause: Option<Error>,
    /// The request as the `before_retry` hook last left it, as with a fresh token.
    revised: Option<(Uri, HeaderMap)>,
}

impl DownloadMark {
    /// The mark for the next call.
    pub fn with_cause(&self, cause: Option<Error>) -> Self {
        lock(&self.0).cause = cause;
        self.clone()
    }

    pub fn take_cause(&self) -> Option<Error> {
        lock(&self.0).cause.take()
    }

    pub fn keep_revision(&self, uri: &Uri, headers: &HeaderMap) {
        lock(&self.0).revised = Some((uri.clone(), headers.clone()));
    }

    /// Gives a request what the hook changed in earlier ones. It still asks for its own range.
    pub fn apply_revision(&self, uri: &mut Uri, headers: &mut HeaderMap) {
        let Some((revised_uri, mut revised)) = lock(&self.0).revised.clone() else { return };
        for name in [RANGE, IF_RANGE] {
            if let Some(value) = headers.remove(&name) {
                revised.insert(name, value);
            }
        }
        (*uri, *headers) = (revised_uri, revised);
    }
}
