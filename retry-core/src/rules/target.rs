//! The properties of what an operation calls.

use crate::{Value, model::Builtin};
use std::{borrow::Cow, net::Ipv6Addr};

/// A verb and a URI, split as Golem splits them.
///
/// A URL library would add more to the build than all the rest of this crate, for normalisations
/// that the adapters' URIs have had already.
#[derive(Debug)]
pub(crate) struct Target<'a> {
    verb: &'a str,
    uri: &'a str,
    parts: Option<UriParts<'a>>,
}

#[derive(Debug)]
struct UriParts<'a> {
    scheme: Cow<'a, str>,
    /// The text between `//` and the path, with any user and password.
    authority: &'a str,
    host: Option<Cow<'a, str>>,
    port: Option<u16>,
    /// The path and all after it.
    rest: &'a str,
}

impl<'a> Target<'a> {
    #[inline]
    pub fn new(verb: &'a str, uri: &'a str) -> Self {
        Self { verb, uri, parts: UriParts::of(uri) }
    }

    /// The host, if it is safe to show. Rules see `uri-host` even where it is not.
    pub fn host(&self) -> Option<&str> {
        let parts = self.parts.as_ref()?;
        let host = parts.host.as_deref()?;
        let is_valid = is_address(host) && !host_and_port(parts.authority).is_empty();
        (is_valid && !parts.may_be_cut_from_a_credential(host)).then_some(host)
    }

    #[inline]
    pub fn get(&self, property: Builtin) -> Option<Value<'_>> {
        Some(Value::text(match property {
            Builtin::Verb => self.verb,
            Builtin::NounUri => self.uri,
            Builtin::UriScheme => &self.parts.as_ref()?.scheme,
            Builtin::UriHost => self.parts.as_ref()?.host.as_deref()?,
            Builtin::UriPath => self.parts.as_ref()?.path(),
            Builtin::UriPort => return self.parts.as_ref()?.port.map(Value::from),
            _ => return None,
        }))
    }
}

impl<'a> UriParts<'a> {
    fn of(uri: &'a str) -> Option<Self> {
        let (scheme, rest) = split_scheme(uri)?;
        let Some(rest) = rest.strip_prefix("//") else {
            return Some(Self { scheme, authority: "", host: None, port: None, rest });
        };
        let default_port = default_port(&scheme);
        let is_web = default_port.is_some();
        let (authority, rest) = split_at_byte(rest, |byte| matches!(byte, b'/' | b'?' | b'#'));
        let address = match authority.split_once(';') {
            // As in JDBC's `sqlserver://db:1433;user=sa`.
            Some((address, rest)) if !is_web && rest.contains('=') && is_address(address) => {
                address
            }
            _ => split_user(authority).1,
        };
        let (host, port) = split_port(address)?;
        let host = if is_web { lower_case(host) } else { host.into() };
        Some(Self {
            scheme,
            authority,
            host: (!host.is_empty()).then_some(host),
            port: port.filter(|_| port != default_port),
            rest,
        })
    }

    fn path(&self) -> &'a str {
        match split_at_byte(self.rest, |byte| matches!(byte, b'?' | b'#')).0 {
            "" if default_port(&self.scheme).is_some() => "/",
            path => path,
        }
    }

    /// A `/`, `?` or `#` in a credential ends the authority early: the "host" of
    /// `amqp://user:12/34@broker` is `user`. The sign of that is an `@` further on.
    fn may_be_cut_from_a_credential(&self, host: &str) -> bool {
        if !self.rest.contains('@') {
            return false;
        }
        // An `@` is common in a web path and in the keys of Golem's own schemes.
        let allows_at = default_port(&self.scheme).is_some()
            || matches!(&*self.scheme, "kv" | "blobstore" | "worker");
        let may_be_a_user =
            self.authority.contains(':') && !host.contains(['.', '[']) && host != "localhost";
        !allows_at || may_be_a_user || self.authority.contains('@') || self.authority.ends_with(':')
    }
}

fn default_port(scheme: &str) -> Option<u16> {
    match scheme {
        "http" | "ws" => Some(80),
        "https" | "wss" => Some(443),
        "ftp" => Some(21),
        _ => None,
    }
}

fn split_scheme(uri: &str) -> Option<(Cow<'_, str>, &str)> {
    let (scheme, rest) =
        split_at_byte(uri, |byte| !(byte.is_ascii_alphanumeric() || b"+-.".contains(&byte)));
    let rest = rest.strip_prefix(':').filter(|_| scheme.starts_with(char::is_alphabetic))?;
    Some((lower_case(scheme), rest))
}

/// An authority without its user and password. It is empty unless what is left is an address,
/// since any other text may be a secret.
pub fn host_and_port(authority: &str) -> &str {
    let (user, address) = split_user(authority);
    match authority.split_once(';') {
        // With an `@`, `a;b=c@d` may be the user `a;b=c` at `d`, or the host `a` with a password.
        Some((address, _)) if user.is_empty() && is_address(address) => address,
        _ if is_address(address) && !has_a_setting(user) => address,
        _ => "",
    }
}

/// The text on each side of the last `@`.
fn split_user(authority: &str) -> (&str, &str) {
    authority.rsplit_once('@').unwrap_or(("", authority))
}

/// Whether this holds a `key=value`, as connection strings do. A password's own `=` does not count.
fn has_a_setting(user_and_password: &str) -> bool {
    let (user, password) = user_and_password.split_once(':').unwrap_or((user_and_password, ""));
    let after_separator = password.split_once([';', ',', '&', ' ']).unwrap_or_default().1;
    user.contains('=') || after_separator.contains('=')
}

/// `None` if the port is not a number, which is most often a password with a `/` in it.
fn split_port(address: &str) -> Option<(&str, Option<u16>)> {
    match address.rsplit_once(':').filter(|(_, port)| !port.contains(']')) {
        None => Some((address, None)),
        Some((host, "")) => Some((host, None)),
        Some((host, port)) => Some((host, Some(port.parse().ok()?))),
    }
}

/// Whether this is a host with an optional port, or a list of them as database drivers take.
fn is_address(text: &str) -> bool {
    text.split(',').all(|member| split_port(member).is_some_and(|(host, _)| is_host(host)))
}

fn is_host(text: &str) -> bool {
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-._~".contains(c))
    };
    let Some(literal) = text.strip_prefix('[').and_then(|it| it.strip_suffix(']')) else {
        return is_name(text);
    };
    let (address, zone) = literal.split_once('%').unzip();
    address.unwrap_or(literal).parse::<Ipv6Addr>().is_ok() && zone.is_none_or(is_name)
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
