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
    path: &'a str,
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
            Builtin::UriPath => self.parts.as_ref()?.path,
            Builtin::UriPort => return self.parts.as_ref()?.port.map(Value::from),
            _ => return None,
        }))
    }
}

impl<'a> Parts<'a> {
    fn of(uri: &'a str) -> Option<Self> {
        let (scheme, rest) =
            split_at_byte(uri, |byte| !(byte.is_ascii_alphanumeric() || b"+-.".contains(&byte)));
        let rest = rest.strip_prefix(':').filter(|_| scheme.starts_with(char::is_alphabetic))?;
        let scheme = lower_case(scheme);
        let path_of = |rest| split_at_byte(rest, |byte| matches!(byte, b'?' | b'#')).0;
        let Some(rest) = rest.strip_prefix("//") else {
            return Some(Self { scheme, host: None, port: None, path: path_of(rest) });
        };

        let (authority, rest) = split_at_byte(rest, |byte| matches!(byte, b'/' | b'?' | b'#'));
        let address =
            &authority[authority.bytes().rposition(|byte| byte == b'@').map_or(0, |at| at + 1)..];
        let (host, port) = match address.bytes().rposition(|byte| matches!(byte, b':' | b']')) {
            Some(at) if address.as_bytes()[at] == b':' => (&address[..at], &address[at + 1..]),
            _ => (address, ""),
        };
        // A port that is not a number is most often a password with a `/` in it. Such a URI has no
        // parts, so that none of it reaches an event.
        let port = if port.is_empty() { None } else { Some(port.parse().ok()?) };
        let default_port = match &*scheme {
            "http" | "ws" => Some(80),
            "https" | "wss" => Some(443),
            "ftp" => Some(21),
            _ => None,
        };
        let is_web = default_port.is_some();
        Some(Self {
            scheme,
            host: (!host.is_empty()).then(|| if is_web { lower_case(host) } else { host.into() }),
            port: port.filter(|_| port != default_port),
            path: match path_of(rest) {
                "" if is_web => "/",
                path => path,
            },
        })
    }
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
