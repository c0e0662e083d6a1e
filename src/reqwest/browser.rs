//! Request and response bodies in a browser, where reqwest calls `fetch`. `native.rs` has the same
//! two types for every other target.

use reqwest::{Body, Response};
use reqwest_middleware::Result;
use std::{cell::Cell, task::Context};

/// A request body that reqwest cannot clone. In a browser that is a multipart form, which cannot be
/// read either, so it is sent once.
pub(super) struct Upload(Cell<Option<Body>>);

impl Upload {
    pub fn new(body: Body, _max_replay_bytes: usize) -> Self {
        Self(Cell::new(Some(body)))
    }

    pub fn next_body(&self) -> Option<Body> {
        self.0.take()
    }

    pub fn reserve_replay(&self) -> bool {
        false
    }
}

/// The outcome of one attempt.
pub(super) struct Answer {
    pub result: Result<Response>,
}

impl Answer {
    pub fn new(result: Result<Response>) -> Self {
        Self { result }
    }

    /// There is nothing to do, because the browser buffers responses and owns the connections.
    pub fn read_ahead(&mut self, _: &mut Context<'_>) {}

    pub fn into_result(self) -> Result<Response> {
        self.result
    }
}
