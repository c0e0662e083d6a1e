//! The rows of docs/failures.md, each from the real client's error.

use bytes::Bytes;
use http_body_util::Empty;
use hyper_util::{client::legacy, rt::TokioExecutor};
use semantic_retry::Classify;
use semantic_retry_adapter_tests::{
    listen,
    matrix::server::{CALL, Server},
    proxy::{Fault, Point, Proxy, Trap},
    raw::{self, Act},
    refusing,
    tls::{Certificate, LOOPBACK},
};
use std::{error::Error, future::pending, io, net::SocketAddr, sync::Arc, time::Duration};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tonic::transport::{Channel, ClientTlsConfig, Endpoint};
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};

/// reqwest's error never claims to have had no effect, so the one beneath it is asked.
#[track_caller]
fn assert_says(error: &(dyn Error + 'static), error_type: &str, had_no_effect: bool) {
    let stated = error.property("error-type");
    let beneath = error.downcast_ref::<reqwest::Error>().and_then(Error::source).unwrap_or(error);
    let says = (stated.as_ref().and_then(|it| it.as_text()), beneath.had_no_effect());
    assert_eq!(says, (Some(error_type), had_no_effect), "{error:?}");
}

fn builder() -> reqwest::ClientBuilder {
    reqwest::Client::builder().no_proxy().retry(reqwest::retry::never())
}

/// reqwest on rustls and on native-tls.
fn trusting(certificate: &Certificate) -> [reqwest::Client; 2] {
    let root = reqwest::Certificate::from_pem(certificate.pem.as_bytes()).unwrap();
    let rustls = builder().tls_backend_preconfigured(certificate.client());
    let native = builder().tls_backend_native().tls_certs_only([root]);
    [rustls, native].map(|builder| builder.build().unwrap())
}

async fn post(client: &reqwest::Client, server: SocketAddr) -> reqwest::Error {
    client.post(format!("https://{server}")).header(CALL, 0).send().await.unwrap_err()
}

async fn check(channel: Channel) -> tonic::Status {
    HealthClient::new(channel).check(HealthCheckRequest::default()).await.unwrap_err()
}

/// Answers each connection's first bytes with `reply`.
async fn answering(reply: &'static [u8]) -> SocketAddr {
    let (listener, address) = listen().await;
    tokio::spawn(async move {
        while let Ok((mut socket, _)) = listener.accept().await {
            let _ = socket.read(&mut [0; 4096]).await;
            let _ = socket.write_all(reply).await;
            let _ = socket.shutdown().await;
            let _ = socket.read_to_end(&mut Vec::new()).await;
        }
    });
    address
}

#[tokio::test]
async fn a_bad_certificate_is_not_transient() {
    let (stranger, misnamed) = (Certificate::new("127.0.0.1"), Certificate::new("other.test"));
    for (shown, trusted) in [(&stranger, &*LOOPBACK), (&misnamed, &misnamed)] {
        let server = Server::start(Some(shown.server(false)), Arc::default(), || {}).await;
        for client in trusting(trusted) {
            assert_says(&post(&client, server.address).await, "validation", true);
        }
        let root = tonic::transport::Certificate::from_pem(&trusted.pem);
        let endpoint = Endpoint::from_shared(format!("https://{}", server.address)).unwrap();
        let endpoint = endpoint.tls_config(ClientTlsConfig::new().ca_certificate(root)).unwrap();
        assert_says(&check(endpoint.connect_lazy()).await, "validation", true);
    }
}

/// In TLS 1.3 the client learns of it only after its own part of the handshake.
#[tokio::test]
async fn a_missing_client_certificate_is_not_transient() {
    let server = Server::start(Some(LOOPBACK.server(true)), Arc::default(), || {}).await;
    // The proxy keeps the client's late bytes from turning the server's alert into a reset.
    let proxy = Proxy::start(server.address, Arc::default(), None).await;
    for client in trusting(&LOOPBACK) {
        let error = post(&client, proxy.address).await;
        assert_eq!(error.property("error-type"), Some("authentication".into()), "{error:?}");
    }
}

#[tokio::test]
async fn a_failed_handshake_is_transient_unless_the_two_sides_disagree() {
    const INTERNAL_ERROR: &[u8] = &[21, 3, 3, 0, 2, 2, 80];
    const HANDSHAKE_FAILURE: &[u8] = &[21, 3, 3, 0, 2, 2, 40];
    const PROTOCOL_VERSION: &[u8] = &[21, 3, 3, 0, 2, 2, 70];
    let clients = trusting(&LOOPBACK);
    for (reply, error_type) in [
        (&b""[..], "transient"),
        (INTERNAL_ERROR, "transient"),
        (HANDSHAKE_FAILURE, "validation"),
        (PROTOCOL_VERSION, "validation"),
        (b"HTTP/1.1 400 Bad Request\r\n\r\n", "validation"),
    ] {
        for client in &clients {
            assert_says(&post(client, answering(reply).await).await, error_type, true);
        }
    }
}

#[tokio::test]
async fn an_established_tls_connection_that_breaks_is_transient() {
    let clients = trusting(&LOOPBACK);
    for fault in [Fault::Close, Fault::Reset, Fault::Corrupt] {
        for client in &clients {
            let (trap, tls) = (Arc::new(Trap::default()), Some(LOOPBACK.server(false)));
            let servers_trap = Arc::clone(&trap);
            let on_run = move || servers_trap.set(Point::InServerBytes, fault);
            let server = Server::start(tls, Arc::default(), on_run).await;
            let proxy = Proxy::start(server.address, trap, None).await;
            assert_says(&post(client, proxy.address).await, "transient", false);
        }
    }
}

#[test]
fn a_damaged_record_on_a_bare_rustls_stream_is_transient() {
    use tokio_rustls::rustls::{AlertDescription, CertificateError, Error::*};
    for (error, error_type) in [
        (DecryptError, "transient"),
        (PeerSentOversizedRecord, "transient"),
        (AlertReceived(AlertDescription::BadRecordMac), "transient"),
        (InvalidCertificate(CertificateError::Expired), "validation"),
    ] {
        assert_says(&io::Error::new(io::ErrorKind::InvalidData, error), error_type, false);
    }
}

#[tokio::test]
async fn a_proxy_that_wants_a_password_is_not_transient() {
    let (_socket, server) = refusing();
    for (reply, error_type) in [
        (&b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n"[..], "authentication"),
        (b"HTTP/1.1 502 Bad Gateway\r\n\r\n", "transient"),
    ] {
        let proxy = reqwest::Proxy::all(format!("http://{}", answering(reply).await)).unwrap();
        let client = builder().proxy(proxy).build().unwrap();
        assert_says(&post(&client, server).await, error_type, true);
    }
}

#[tokio::test]
async fn https_on_a_client_without_tls_is_not_transient() {
    let (_listener, address) = listen().await;
    let url = format!("https://{address}");
    let channel = Endpoint::from_shared(url.clone()).unwrap().connect_lazy();
    assert_says(&check(channel).await, "validation", true);

    let hyper = legacy::Client::builder(TokioExecutor::new()).build_http::<Empty<Bytes>>();
    assert_says(&hyper.get(url.parse().unwrap()).await.unwrap_err(), "validation", true);
}

#[tokio::test(start_paused = true)]
async fn tonics_connect_timeout_around_a_custom_connector_had_no_effect() {
    type Socket = hyper_util::rt::TokioIo<tokio::net::TcpStream>;
    let connector = tower::service_fn(|_| pending::<io::Result<Socket>>());
    let endpoint =
        Endpoint::from_static("http://127.0.0.1").connect_timeout(Duration::from_secs(1));
    assert_says(&check(endpoint.connect_with_connector_lazy(connector)).await, "transient", true);
}

#[tokio::test]
async fn a_response_that_is_not_http_is_not_transient() {
    const BAD_CHUNK: &str = "HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\nxyz\r\n";
    let script = &[Act::SendAndStall("SSH-2.0\r\n"), Act::SendAndStall(BAD_CHUNK)];
    let (server, client) = (raw::Server::start(script).await, builder().build().unwrap());
    assert_says(&client.get(&server.url).send().await.unwrap_err(), "other", false);
    let response = client.get(&server.url).send().await.unwrap();
    assert_says(&response.bytes().await.unwrap_err(), "validation", false);
}

#[tokio::test]
async fn a_reset_is_transient_unless_it_asks_for_another_kind_of_connection() {
    use h2::Reason;
    for (reason, error_type, had_no_effect) in [
        (Reason::REFUSED_STREAM, "transient", true),
        (Reason::INTERNAL_ERROR, "transient", false),
        (Reason::HTTP_1_1_REQUIRED, "other", false),
        (Reason::INADEQUATE_SECURITY, "other", false),
    ] {
        let (listener, address) = listen().await;
        tokio::spawn(async move {
            let socket = listener.accept().await.unwrap().0;
            let mut connection = h2::server::handshake(socket).await.unwrap();
            while let Some(Ok((_, mut response))) = connection.accept().await {
                response.send_reset(reason);
            }
        });
        let client = builder().http2_prior_knowledge().build().unwrap();
        let error = client.post(format!("http://{address}")).send().await.unwrap_err();
        assert_says(&error, error_type, had_no_effect);
    }
}
