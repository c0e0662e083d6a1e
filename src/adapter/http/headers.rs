//! A copy of a request's headers that is cheap to make, since most are never used.

use http::{HeaderMap, HeaderName, HeaderValue};

const SENSITIVE: u8 = b'!';
const ORDINARY: u8 = b' ';

/// One allocation, where cloning a `HeaderMap` makes two and then shares each name and value.
///
/// Each header is a mark, its name, `:`, its value and `\n`. A name holds no `:` and a value no `\n`.
pub(crate) struct PackedHeaders(Vec<u8>);

impl PackedHeaders {
    #[inline]
    pub fn new(headers: &HeaderMap) -> Self {
        let length = headers.iter().map(|(name, value)| name.as_str().len() + value.len() + 3);
        let mut packed = Vec::with_capacity(length.sum());
        for (name, value) in headers {
            packed.push(if value.is_sensitive() { SENSITIVE } else { ORDINARY });
            packed.extend_from_slice(name.as_ref());
            packed.push(b':');
            packed.extend_from_slice(value.as_bytes());
            packed.push(b'\n');
        }
        Self(packed)
    }

    pub fn unpack(&self) -> HeaderMap {
        self.0.split(|byte| *byte == b'\n').filter_map(header).collect()
    }
}

fn header(line: &[u8]) -> Option<(HeaderName, HeaderValue)> {
    let (mark, line) = line.split_first()?;
    let mut parts = line.splitn(2, |byte| *byte == b':');
    // The one constructor that accepts every name, since HTTP/2 allows a `"` in one.
    let name = HeaderName::from_lowercase(parts.next()?).ok()?;
    let mut value = HeaderValue::from_bytes(parts.next()?).ok()?;
    value.set_sensitive(*mark == SENSITIVE);
    Some((name, value))
}
