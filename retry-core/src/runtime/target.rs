//! The properties of what an operation calls.

use crate::{Value, model::Builtin};
use std::borrow::Cow;

/// A verb and a URI, split as Golem splits them.
///
/// A URL library would add more to the build than all the rest of this crate, for normalisations
/// that the adapters' URIs have had already.
#[derive(Debug)]
pub(super) struct Target<'a> {
    verb: &'a str,
    uri: &'a str,
    parts: Option<Parts<'a>>,
}

#[derive(Debug)]
struct Parts<'a> {
    scheme: Cow<'a, str>,
    host: Option<Cow<'a, str>>,
    port: Option<u16>,
    /// The path and all after it. Few rules test the path, so its end is found on demand.
    rest: &'a str,
}

impl<'a> Target<'a> {
    #[inline]
    pub fn new(verb: &'a str, uri: &'a str) -> Self {
        Self { verb, uri, parts: Parts::of(uri) }
    }

    pub fn host(&self) -> Option<&str> {
        self.parts.as_ref()?.host.as_deref()
    }

    #[inline]
    pub fn get(&self, property: Builtin) -> Option<Value<'_>> {
        Some(Value::text(match property {
            Builtin::Verb => self.verb,
            Builtin::NounUri => self.uri,
            Builtin::UriScheme => &self.parts.as_ref()?.scheme,
            Builtin::UriHost => self.host()?,
            Builtin::UriPath => self.parts.as_ref()?.path(),
            Builtin::UriPort => return self.parts.as_ref()?.port.map(Value::from),
            _ => return None,
        }))
    }
}

impl<'a> Parts<'a> {
    #[inline]
    fn of(uri: &'a str) -> Option<Self> {
        let (scheme, rest) = match uri.strip_prefix("https:") {
            Some(rest) => ("https".into(), rest),
            None => split_scheme(uri)?,
        };
        let Some(rest) = rest.strip_prefix("//") else {
            return Some(Self { scheme, host: None, port: None, rest });
        };
        let default_port = match &*scheme {
            "http" | "ws" => Some(80),
            "https" | "wss" => Some(443),
            "ftp" => Some(21),
            _ => None,
        };
        let is_web = default_port.is_some();
        // Most authorities are a lower-case host alone, and take this one pass.
        let (host, port, rest) = match split_at_byte(rest, |byte| !IS_PLAIN[usize::from(byte)]) {
            (host, rest) if rest.bytes().next().is_none_or(ends_authority) => {
                (host.into(), None, rest)
            }
            _ => split_authority(rest, is_web)?,
        };
        Some(Self {
            scheme,
            host: (!host.is_empty()).then_some(host),
            port: port.filter(|_| port != default_port),
            rest: if is_web && !rest.starts_with('/') { "/" } else { rest },
        })
    }

    fn path(&self) -> &'a str {
        split_at_byte(self.rest, |byte| matches!(byte, b'?' | b'#')).0
    }
}

/// The bytes of a host that needs no more work.
static IS_PLAIN: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0_u8);
    while byte.is_ascii() {
        table[byte as usize] = matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-');
        byte += 1;
    }
    table
};

fn ends_authority(byte: u8) -> bool {
    matches!(byte, b'/' | b'?' | b'#')
}

fn split_scheme(uri: &str) -> Option<(Cow<'_, str>, &str)> {
    let (scheme, rest) =
        split_at_byte(uri, |byte| !(byte.is_ascii_alphanumeric() || b"+-.".contains(&byte)));
    let rest = rest.strip_prefix(':').filter(|_| scheme.starts_with(char::is_alphabetic))?;
    Some((lower_case(scheme), rest))
}

/// An authority without its user and password.
#[inline]
pub fn host_and_port(authority: &str) -> &str {
    &authority[authority.bytes().rposition(|byte| byte == b'@').map_or(0, |at| at + 1)..]
}

/// The host, the port, and what follows them.
fn split_authority(text: &str, is_web: bool) -> Option<(Cow<'_, str>, Option<u16>, &str)> {
    let (authority, rest) = split_at_byte(text, ends_authority);
    let address = host_and_port(authority);
    let (host, port) = match address.bytes().rposition(|byte| matches!(byte, b':' | b']')) {
        Some(at) if address.as_bytes()[at] == b':' => (&address[..at], &address[at + 1..]),
        _ => (address, ""),
    };
    // A port that is not a number is most often a password with a `/` in it. Such a URI has no
    // parts, so that none of it reaches an event.
    let port = if port.is_empty() { None } else { Some(port.parse().ok()?) };
    // So is a number, where an `@` comes later in a database's address.
    if port.is_some() && !is_web && !authority.contains('@') && rest.contains('@') {
        return None;
    }
    Some((if is_web { lower_case(host) } else { host.into() }, port, rest))
}

/// Splits before the first byte that `ends` accepts, which must be where a character starts.
#[inline]
fn split_at_byte(text: &str, ends: impl Fn(u8) -> bool) -> (&str, &str) {
    text.split_at(text.bytes().position(ends).unwrap_or(text.len()))
}

#[inline]
fn lower_case(text: &str) -> Cow<'_, str> {
    if text.bytes().any(|byte| byte.is_ascii_uppercase()) {
        text.to_ascii_lowercase().into()
    } else {
        text.into()
    }
}
