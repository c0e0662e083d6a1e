//! One reqwest request: its attempts, and how the rules see it.

use super::{
    RetryMiddleware,
    platform::{Answer, Reading, Upload, came_marked_idempotent},
};
use crate::{
    Classify, Operation, Permanent,
    adapter::{self, Attempt},
    shared::http::{Exchange, HttpFailure, Redirects, is_idempotent, is_read, operation},
};
use http::{Extensions, Uri};
use reqwest::{Request, Url};
use reqwest_middleware::{Error, Next};
use std::task::Context;

pub(super) struct ReqwestCall {
    /// Each attempt sends a clone of this.
    original: Request,
    /// The body, if it cannot be cloned and so was taken out of `original`.
    upload: Option<Upload>,
    is_idempotent: bool,
    redirects: Redirects,
    reading: Reading,
    pub exchange: Exchange,
}

impl ReqwestCall {
    pub fn new(mut original: Request, extensions: &mut Extensions, of: &RetryMiddleware) -> Self {
        let stream = original.body_mut().take_if(|body| body.as_bytes().is_none());
        let is_idempotent = is_idempotent(original.method(), original.headers(), extensions);
        Self {
            upload: stream.map(|body| Upload::new(body, original.headers(), of.max_replay_bytes)),
            original,
            is_idempotent,
            redirects: Redirects::new(is_idempotent),
            reading: Reading::new(of.max_error_body, extensions),
            exchange: Exchange::new(&of.hooks),
        }
    }

    pub async fn attempt(
        &self,
        attempt: Attempt,
        next: Next<'_>,
        extensions: &mut Extensions,
    ) -> Answer {
        self.exchange.begin(attempt);
        let result = match self.reading.take_broken_off() {
            Some(cause) => Err(cause),
            // In a box, so that a first attempt does not carry room for a second request.
            None if self.exchange.revises(attempt) => {
                Box::pin(async {
                    let request = self.revised(attempt).await.map_err(Error::middleware)?;
                    let url = request.url().clone();
                    self.send(next.run(self.with_body(request), extensions), &url).await
                })
                .await
            }
            None => {
                self.send(next.run(self.with_body(self.copy()), extensions), self.original.url())
                    .await
            }
        };
        self.reading.answer(result).await
    }

    async fn send(
        &self,
        sending: impl Future<Output = reqwest_middleware::Result<reqwest::Response>>,
        url: &Url,
    ) -> reqwest_middleware::Result<reqwest::Response> {
        let response = self.redirects.watch(sending).await?;
        if self.redirects.are_ruled_out() && is_elsewhere(response.url(), url) {
            self.redirects.note_followed();
        }
        Ok(response)
    }

    fn copy(&self) -> Request {
        self.original.try_clone().expect("any body it still has is in memory")
    }

    fn with_body(&self, mut request: Request) -> Request {
        if let Some(upload) = &self.upload {
            *request.body_mut() = upload.next_body();
        }
        request
    }

    /// A copy of the request as the `before_retry` hook leaves it.
    async fn revised(&self, attempt: Attempt) -> Result<Request, Permanent> {
        let mut request = self.copy();
        let mut uri: Uri = request.url().as_str().parse().map_err(Permanent::new)?;
        self.reading.apply_revision(&mut uri, request.headers_mut());
        self.exchange.revise(attempt, &mut uri, request.headers_mut()).await?;
        self.reading.keep_revision(&uri, request.headers());
        *request.url_mut() = Url::parse(&uri.to_string()).map_err(Permanent::new)?;
        Ok(request)
    }
}

/// Whether a response came from another place than was asked. The query does not count, since
/// middleware often adds to it.
fn is_elsewhere(answered: &Url, asked: &Url) -> bool {
    // reqwest gives this host to a response that a middleware or a test has made up.
    answered.host_str() != Some("no.url.provided.local")
        && (answered.authority(), answered.path()) != (asked.authority(), asked.path())
}

impl adapter::Request for ReqwestCall {
    /// A hedged attempt also gives back its own copy of the caller's extensions.
    type Outcome = (Answer, Option<Extensions>);

    fn destination(&self) -> &str {
        self.original.url().authority()
    }

    fn failure(&self, (answer, _): &Self::Outcome) -> Option<impl Classify> {
        let outcome = answer.result().as_ref().map(|it| answer.view(it)).map_err(|it| it as _);
        HttpFailure::of(outcome, self.original.headers(), &self.exchange, &self.redirects)
    }

    fn operation(&self) -> Operation<'_> {
        let (method, url) = (self.original.method().as_str(), self.original.url().as_str());
        let is_idempotent = self.is_idempotent || came_marked_idempotent(&self.original);
        let is_replayable = self.upload.as_ref().is_none_or(Upload::reserve_replay);
        operation(method, url, is_idempotent, is_replayable)
    }

    fn is_read(&self) -> bool {
        is_read(self.original.method(), self.original.headers())
            && self.upload.is_none()
            && !self.reading.is_download()
    }

    fn poll_release(&self, (answer, _): &mut Self::Outcome, cx: &mut Context<'_>) {
        answer.read_ahead(cx);
    }
}
