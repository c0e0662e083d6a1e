//! One reqwest request, as the rules see it.

use super::platform::{Answer, Upload};
use crate::{
    Classify, Operation, StatusError, adapter,
    shared::http::{HttpFailure, Redirects, is_idempotent, is_read, operation},
};
use http::Extensions;
use reqwest::Request;
use std::task::Context;

pub(super) struct ReqwestCall {
    /// Each attempt sends a clone of this.
    original: Request,
    /// The body, if it cannot be cloned and so was taken out of `original`.
    upload: Option<Upload>,
    is_idempotent: bool,
    pub redirects: Redirects,
}

impl ReqwestCall {
    pub fn new(mut original: Request, extensions: &Extensions, max_replay_bytes: usize) -> Self {
        let stream = original.body_mut().take_if(|body| body.as_bytes().is_none());
        let upload = stream.map(|body| Upload::new(body, max_replay_bytes));
        let is_idempotent = is_idempotent(original.method(), original.headers(), extensions);
        Self { original, upload, is_idempotent, redirects: Redirects::new(is_idempotent) }
    }

    /// The request for the next attempt.
    pub fn request(&self) -> Request {
        let mut request = self.original.try_clone().expect("any body it still has is in memory");
        if let Some(upload) = &self.upload {
            *request.body_mut() = upload.next_body();
        }
        request
    }
}

impl adapter::Request for ReqwestCall {
    /// A hedged attempt also gives back its own copy of the caller's extensions.
    type Outcome = (Answer, Option<Extensions>);

    fn destination(&self) -> &str {
        self.original.url().authority()
    }

    fn failure(&self, (answer, _): &Self::Outcome) -> Option<impl Classify> {
        let failure = match &answer.result {
            Ok(response) => {
                HttpFailure::Status(StatusError::of(response.status(), response.headers())?)
            }
            Err(error) => HttpFailure::Error(error),
        };
        Some(failure.witnessed(&self.redirects))
    }

    fn operation(&self) -> Operation<'_> {
        let (method, url) = (self.original.method().as_str(), self.original.url().as_str());
        let is_replayable = self.upload.as_ref().is_none_or(Upload::reserve_replay);
        operation(method, url, self.is_idempotent, is_replayable)
    }

    fn is_read(&self) -> bool {
        is_read(self.original.method(), self.original.headers()) && self.upload.is_none()
    }

    fn poll_release(&self, (answer, _): &mut Self::Outcome, cx: &mut Context<'_>) {
        answer.read_ahead(cx);
    }
}
