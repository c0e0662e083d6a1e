//! Which bytes of which version of a resource a download still needs (RFC 9110, 13.1.5 and 14).

use http::{
    HeaderMap, HeaderName, HeaderValue, StatusCode,
    header::{
        CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_RANGE, DATE, ETAG, IF_RANGE, LAST_MODIFIED, RANGE,
    },
};
use reqwest::{Response, Url};
use std::{ops::Range, time::Duration};

/// A date names one version only if the resource had stopped changing when it was sent. This much
/// allows for a file server whose clock differs from the web server's.
const SETTLED_AFTER: Duration = Duration::from_secs(60);

pub(super) struct Remainder {
    pub bytes: Range<u64>,
    /// The length of the whole resource.
    total: u64,
    /// The header that names the version, and its value.
    validator: (HeaderName, HeaderValue),
    encoding: Option<HeaderValue>,
    /// After any redirects. A validator tells versions of one resource apart, and not two resources.
    url: Url,
}

impl Remainder {
    /// All of the response's body, or `None` if there is no safe way to ask for a part of it.
    pub fn of(response: &Response) -> Option<Self> {
        let headers = response.headers();
        // reqwest removes the length when it decompresses, and offsets then mean nothing.
        let length: u64 = text(headers, &CONTENT_LENGTH)?.parse().ok()?;
        let (bytes, total) = match response.status() {
            StatusCode::OK => (0..length, length),
            StatusCode::PARTIAL_CONTENT => content_range(headers)?,
            _ => return None,
        };
        Some(Self {
            bytes,
            total,
            validator: strong_validator(headers)?,
            encoding: headers.get(CONTENT_ENCODING).cloned(),
            url: response.url().clone(),
        })
    }

    /// Makes a request ask for the remainder, if the resource is unchanged.
    pub fn ask(&self, headers: &mut HeaderMap) {
        let range = format!("bytes={}-{}", self.bytes.start, self.bytes.end - 1);
        headers.insert(RANGE, range.try_into().expect("it is ASCII"));
        headers.insert(IF_RANGE, self.validator.1.clone());
    }

    /// Why `response` does not go on from where the download stopped, if it does not.
    pub fn objection_to(&self, response: &Response) -> Option<&'static str> {
        let (headers, (name, version)) = (response.headers(), &self.validator);
        // A 206 must repeat an `ETag`, and may leave a date out.
        let is_same = headers.get(name).map_or(name != ETAG, |it| it == version);
        if !is_same || *response.url() != self.url {
            return Some("the resource has changed");
        }
        if response.status() != StatusCode::PARTIAL_CONTENT {
            return Some("the server did not send a range");
        }
        let fits = |(bytes, total): (Range<u64>, u64)| {
            bytes.start == self.bytes.start && bytes.end <= self.bytes.end && total == self.total
        };
        let is_coded_alike =
            headers.get(CONTENT_ENCODING).is_none_or(|it| Some(it) == self.encoding.as_ref());
        (!content_range(headers).is_some_and(fits) || !is_coded_alike)
            .then_some("the server sent other bytes than were asked for")
    }
}

fn text<'a>(headers: &'a HeaderMap, name: &HeaderName) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// Reads `bytes 10-19/100`.
fn content_range(headers: &HeaderMap) -> Option<(Range<u64>, u64)> {
    let (unit, rest) = text(headers, &CONTENT_RANGE)?.split_once(' ')?;
    let (range, total) = rest.split_once('/').filter(|_| unit.eq_ignore_ascii_case("bytes"))?;
    let (first, last) = range.split_once('-')?;
    let bytes = first.parse().ok()?..last.parse::<u64>().ok()?.checked_add(1)?;
    Some((bytes, total.parse().ok()?)).filter(|(bytes, _)| !bytes.is_empty())
}

fn strong_validator(headers: &HeaderMap) -> Option<(HeaderName, HeaderValue)> {
    if let Some(tag) = headers.get(ETAG) {
        return (!tag.as_bytes().starts_with(b"W/")).then(|| (ETAG, tag.clone()));
    }
    let date = |name: HeaderName| httpdate::parse_http_date(text(headers, &name)?).ok();
    let age = date(DATE)?.duration_since(date(LAST_MODIFIED)?).ok()?;
    (age >= SETTLED_AFTER).then(|| (LAST_MODIFIED, headers[LAST_MODIFIED].clone()))
}
