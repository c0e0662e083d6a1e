//! A copy of a request's bytes that is cheap to make, since most are never used.

use http::{HeaderMap, HeaderName, HeaderValue};

/// Holds a typical API request.
const INLINE: usize = 256;
const SENSITIVE: u8 = b'!';
const ORDINARY: u8 = b' ';

/// A URL, a body and headers, end to end. It makes one allocation at most, where cloning a
/// `HeaderMap` makes two and then shares each name and value.
///
/// Each header is a mark, its name, `:`, its value and `\n`. A name holds no `:` and a value no `\n`.
pub(crate) struct Packed {
    inline: [u8; INLINE],
    spilled: Vec<u8>,
    /// The lengths of the three parts.
    lengths: [usize; 3],
}

impl Packed {
    #[inline(always)]
    pub fn new(url: &str, body: &[u8], headers: &HeaderMap) -> Self {
        let lengths = [url.len(), body.len(), packed_length(headers)];
        let mut packed = Self { inline: [0; INLINE], spilled: Vec::new(), lengths };
        let total = lengths.iter().sum();
        let mut rest = if total <= INLINE {
            &mut packed.inline[..]
        } else {
            packed.spilled = vec![0; total];
            &mut packed.spilled
        };
        put(&mut rest, url.as_bytes());
        put(&mut rest, body);
        if !headers.is_empty() {
            put_headers(rest, headers);
        }
        packed
    }

    #[inline]
    fn part(&self, place: usize) -> &[u8] {
        let all = if self.spilled.is_empty() { &self.inline[..] } else { &self.spilled };
        &all[self.lengths[..place].iter().sum()..][..self.lengths[place]]
    }

    #[cfg(feature = "reqwest")]
    #[inline]
    pub fn url(&self) -> &str {
        str::from_utf8(self.part(0)).expect("it was text when it was packed")
    }

    #[cfg(feature = "reqwest")]
    pub fn body(&self) -> &[u8] {
        self.part(1)
    }

    pub fn headers(&self) -> HeaderMap {
        self.part(2).split(|byte| *byte == b'\n').filter_map(header).collect()
    }
}

#[inline]
fn packed_length(headers: &HeaderMap) -> usize {
    headers.iter().map(|(name, value)| name.as_str().len() + value.len() + 3).sum()
}

#[inline(always)]
fn put(rest: &mut &mut [u8], bytes: &[u8]) {
    let place;
    (place, *rest) = std::mem::take(rest).split_at_mut(bytes.len());
    place.copy_from_slice(bytes);
}

fn put_headers(mut rest: &mut [u8], headers: &HeaderMap) {
    for (name, value) in headers {
        put(&mut rest, &[if value.is_sensitive() { SENSITIVE } else { ORDINARY }]);
        put(&mut rest, name.as_ref());
        put(&mut rest, b":");
        put(&mut rest, value.as_bytes());
        put(&mut rest, b"\n");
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
