//! An HTTP error status, with its `Retry-After`.

use crate::{
    Classify, Value,
    classify::{codes, error_type},
};
use http::{
    HeaderMap, HeaderName, StatusCode,
    header::{DATE, RETRY_AFTER},
};
use std::{
    error::Error,
    fmt,
    time::{Duration, SystemTime},
};

const RETRY_AFTER_MS: HeaderName = HeaderName::from_static("retry-after-ms");

/// An HTTP status of 400 or more, with the wait that its `retry-after-ms` or `Retry-After` asks for.
///
/// It supplies `status-code`, an `error-type` of `http-status` and the hint, also from inside a
/// `Box<dyn Error>` or an `anyhow::Error`. It holds no URL.
///
/// `Retry-After` is read as seconds (`3`, `1.5`) or as any of HTTP's three date forms. A date
/// counts from the response's `Date`, if it has one. `retry-after-ms` (`1500`, `20.5`) is read in
/// its place where there is one. A value that is malformed or past is ignored.
///
/// ```
/// use semantic_retry::{Classify, StatusError};
/// use std::time::Duration;
///
/// let response = http::Response::builder().status(429).header("retry-after", "3").body(())?;
/// let error = StatusError::of(response.status(), response.headers()).unwrap();
/// assert_eq!(error.retry_hint(), Some(Duration::from_secs(3)));
/// # Ok::<(), http::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StatusError {
    status: StatusCode,
    retry_after: Option<Duration>,
    is_permanent: bool,
}

impl StatusError {
    /// The error that a response stands for. `None` for a status below 400.
    #[inline]
    pub fn of(status: StatusCode, headers: &HeaderMap) -> Option<Self> {
        (status.as_u16() >= 400).then(|| Self {
            status,
            retry_after: retry_after(headers),
            is_permanent: false,
        })
    }

    /// The same error, which no policy retries.
    #[must_use]
    pub fn permanent(self) -> Self {
        Self { is_permanent: true, ..self }
    }

    /// The response's status.
    pub fn status(&self) -> StatusCode {
        self.status
    }
}

/// RFC 9110, 10.2.3: seconds, or a date. A date counts from the response's own `Date` where there
/// is one, so that the two clocks need not agree. APIs that send `retry-after-ms` too give the exact
/// wait there and a rounded one in `Retry-After`, so it comes first.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let millis = text(RETRY_AFTER_MS).and_then(decimal);
    if let Some(seconds) = millis.map(|it| it / 1000.0).or_else(|| decimal(text(RETRY_AFTER)?)) {
        return Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX));
    }
    let value = text(RETRY_AFTER)?;
    let sent = text(DATE).and_then(|date| httpdate::parse_http_date(date).ok());
    httpdate::parse_http_date(value).ok()?.duration_since(sent.unwrap_or_else(now)).ok()
}

/// Digits with at most one point. `parse` alone would also take a sign, an exponent and `inf`.
fn decimal(text: &str) -> Option<f64> {
    text.parse().ok().filter(|_| text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.'))
}

fn now() -> SystemTime {
    // std's clock panics in a browser.
    #[cfg(all(target_family = "wasm", target_os = "unknown"))]
    return web_time::web::SystemTimeExt::to_std(web_time::SystemTime::now());
    #[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
    SystemTime::now()
}

pub(super) fn property(status: StatusCode, name: &str) -> Option<Value<'static>> {
    match name {
        "status-code" => Some(status.as_u16().into()),
        _ => error_type(name, codes::HTTP_STATUS),
    }
}

/// It never says that an attempt had no effect, since the status may have followed a redirect.
#[diagnostic::do_not_recommend]
impl Classify for StatusError {
    fn property(&self, name: &str) -> Option<Value<'_>> {
        property(self.status, name)
    }

    fn retry_hint(&self) -> Option<Duration> {
        self.retry_after
    }

    fn is_permanent(&self) -> bool {
        self.is_permanent
    }
}

impl fmt::Display for StatusError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the server answered {}", self.status)
    }
}

impl Error for StatusError {}
