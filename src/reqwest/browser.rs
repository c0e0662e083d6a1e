//! What differs in a browser, where reqwest calls `fetch`. `native.rs` has the same items for every
//! other target.

use crate::{ResponseView, shared::http::Exchange};
use http::{Extensions, HeaderMap, Uri};
use reqwest::{Body, Request, Response};
use reqwest_middleware::{Error, Result};
use std::{cell::Cell, task::Context};

/// A request body that reqwest cannot clone. In a browser that is a multipart form, which cannot be
/// read either, so it is sent once.
pub(super) struct Upload(Cell<Option<Body>>);

impl Upload {
    pub fn new(body: Body, _: &HeaderMap, _max_replay_bytes: usize) -> Self {
        Self(Cell::new(Some(body)))
    }

    pub fn next_body(&self) -> Option<Body> {
        self.0.take()
    }

    pub fn reserve_replay(&self) -> bool {
        false
    }
}

/// Here reqwest drops the extensions of an `http` request.
pub(super) fn came_marked_idempotent(_: &Request) -> bool {
    false
}

/// No part of a body is read, since reqwest cannot put a response back together here.
pub(super) struct Reading;

impl Reading {
    pub fn new(_max_error_body: usize, _: &mut Extensions) -> Self {
        Self
    }

    pub fn is_download(&self) -> bool {
        false
    }

    pub fn take_broken_off(&self) -> Option<Error> {
        None
    }

    pub fn apply_revision(&self, _: &mut Uri, _: &mut HeaderMap) {}

    pub fn keep_revision(&self, _: &Uri, _: &HeaderMap) {}

    pub async fn answer(&self, result: Result<Response>) -> Answer {
        Answer(result)
    }
}

/// The outcome of one attempt.
pub(super) struct Answer(Result<Response>);

impl Answer {
    pub fn result(&self) -> &Result<Response> {
        &self.0
    }

    pub fn view<'a>(&'a self, response: &'a Response) -> ResponseView<'a> {
        ResponseView { status: response.status(), headers: response.headers(), body: &[] }
    }

    /// There is nothing to do, because the browser buffers responses and owns the connections.
    pub fn read_ahead(&mut self, _: &mut Context<'_>) {}

    /// A response has no extensions here.
    pub fn into_result(self, _: &Exchange) -> Result<Response> {
        self.0
    }
}

pub(super) fn is_marked_permanent(_: &Response) -> bool {
    false
}
