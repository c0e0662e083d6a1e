//! A self-signed certificate, and rustls set up to show it or to trust it.

use std::sync::{Arc, LazyLock};
use tokio_rustls::rustls::{
    ClientConfig, RootCertStore, ServerConfig,
    crypto::{CryptoProvider, ring},
    pki_types::{CertificateDer, PrivateKeyDer},
    server::{NoClientAuth, WebPkiClientVerifier},
};

/// The certificate of the servers on loopback.
pub static LOOPBACK: LazyLock<Certificate> = LazyLock::new(|| Certificate::new("127.0.0.1"));

/// A certificate and its key.
#[derive(Debug)]
pub struct Certificate {
    /// The certificate in PEM.
    pub pem: String,
    der: CertificateDer<'static>,
    key: PrivateKeyDer<'static>,
}

impl Certificate {
    /// A new one for the host `name`.
    pub fn new(name: &str) -> Self {
        let made = rcgen::generate_simple_self_signed([name.to_owned()]).unwrap();
        let key = PrivateKeyDer::Pkcs8(made.signing_key.serialize_der().into());
        Self { pem: made.cert.pem(), der: made.cert.der().clone(), key }
    }

    /// For a client that trusts only this certificate.
    pub fn client(&self) -> ClientConfig {
        let builder = ClientConfig::builder_with_provider(provider());
        let builder = builder.with_safe_default_protocol_versions().unwrap();
        builder.with_root_certificates(self.roots()).with_no_client_auth()
    }

    /// For a server of HTTP/1 and HTTP/2 that shows this certificate, and may ask clients for it.
    pub fn server(&self, checks_clients: bool) -> Arc<ServerConfig> {
        let verifier = if checks_clients {
            let roots = self.roots().into();
            WebPkiClientVerifier::builder_with_provider(roots, provider()).build().unwrap()
        } else {
            Arc::new(NoClientAuth)
        };
        let builder = ServerConfig::builder_with_provider(provider());
        let builder = builder.with_safe_default_protocol_versions().unwrap();
        let builder = builder.with_client_cert_verifier(verifier);
        let mut config =
            builder.with_single_cert(vec![self.der.clone()], self.key.clone_key()).unwrap();
        config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        config.into()
    }

    fn roots(&self) -> RootCertStore {
        let mut roots = RootCertStore::empty();
        roots.add(self.der.clone()).unwrap();
        roots
    }
}

#[allow(deprecated, reason = "ring has no post-quantum ciphers, but builds in seconds")]
fn provider() -> Arc<CryptoProvider> {
    ring::default_provider().into()
}
