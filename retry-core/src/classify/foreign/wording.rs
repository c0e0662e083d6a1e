//! Failures that can be told apart only by their words.
//!
//! Their types are private, or belong to a TLS library that this crate must not add to a program.
//! A message that is not listed leaves a failure to connect transient.

use super::Link;
use crate::classify::Chain;

/// The server does not accept our certificate. In TLS 1.3 this arrives after the handshake.
const CERTIFICATE_REFUSED: &[&str] = &[
    // rustls
    "received fatal alert: AccessDenied",
    "received fatal alert: BadCertificate",
    "received fatal alert: Certificate",
    "received fatal alert: UnknownCA",
    "received fatal alert: UnsupportedCertificate",
    // OpenSSL
    "alert access denied",
    "alert bad certificate",
    "alert certificate",
    "alert unknown ca",
    "alert unsupported certificate",
];

/// hyper-util's words for a proxy that does not accept our credentials.
const PROXY_REFUSED: &[&str] = &[
    "tunnel error: proxy authorization required",
    "credentials not accepted",
    "server does not support user/pass authentication",
];

/// The two sides cannot connect as they are set up. rustls needs no entry, since tokio-rustls gives
/// its errors the kind `InvalidData`.
const MISCONFIGURED: &[&str] = &[
    // OpenSSL
    "certificate verify failed",
    "alert handshake failure",
    "alert insufficient security",
    "alert no application protocol",
    "alert protocol version",
    "unrecognized name",
    "dh key too small",
    "no protocols available",
    "packet length too long",
    "unsafe legacy renegotiation disabled",
    "unsupported protocol",
    "wrong version number",
    // Apple's Security framework
    "certificate is not trusted",
    "certificate was not trusted",
    "certificate is expired",
    "expired certificate",
    "host name mismatch",
    // Windows translates its messages, so these are its codes: the `CERT_E_` range, and
    // `SEC_E_WRONG_PRINCIPAL`, `SEC_E_UNTRUSTED_ROOT` and `SEC_E_CERT_EXPIRED`.
    "(os error -21467624",
    "(os error -2146893022)",
    "(os error -2146893019)",
    "(os error -2146893016)",
    // hyper-util, hyper-rustls, rustls-pki-types and reqwest
    "invalid URL, ",
    "missing destination host",
    "missing scheme",
    "unsupported scheme",
    "invalid dns name",
    "Invalid Server Name",
    // tonic
    "Connecting to HTTPS without TLS enabled",
    "HTTP/2 was not negotiated",
];

/// Whether the server or a proxy does not accept who we are.
pub(super) fn is_unauthenticated(error: Link<'_>) -> bool {
    says_any(error, CERTIFICATE_REFUSED) || says_any(error, PROXY_REFUSED)
}

/// Whether a failure to connect will last until someone changes a setting or a certificate.
pub(super) fn is_misconfigured(error: Link<'_>) -> bool {
    says_any(error, MISCONFIGURED)
}

/// Only the root cause is read, since the errors around it may quote a URL.
fn says_any(error: Link<'_>, phrases: &[&str]) -> bool {
    let message = Chain(error).root_cause().to_string();
    phrases.iter().any(|phrase| message.contains(phrase))
}
