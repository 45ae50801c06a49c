//! The HTTPS server in front of the admission handlers: TLS, limits on input, and draining.

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use axum::body::{Body, HttpBody};
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum_server::Handle;
use axum_server::accept::NoDelayAcceptor;
use axum_server::tls_rustls::{RustlsAcceptor, RustlsConfig};
use http::{HeaderValue, StatusCode, Version, header};
use http_body_util::BodyExt;
use rustls::ServerConfig;
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use tokio::sync::watch;
use tokio::time::timeout;

use super::certificates::{self, Serving};
use super::review;
use crate::operator::process::listener;
use crate::operator::turns::{Turn, Turns};

/// A pod can be 3 MiB, and more as JSON.
const MAX_BODY: usize = 8 << 20;
/// The longest `timeoutSeconds` that a policy can have: after it, nobody waits for the answer.
const BODY_TIMEOUT: Duration = Duration::from_secs(10);
/// A larger body waits for its namespace's turn before it is read, so that a flood of them does not fill the memory.
const LARGEST_ORDINARY_BODY: usize = 32 << 10;
const LARGE_BODIES_AT_ONCE: usize = 4;
/// The API server writes the namespace near the start of a review.
const REVIEW_START: usize = 2 << 10;
const LAST_ANSWERS: Duration = Duration::from_secs(3);

/// Ends the server in two steps.
#[derive(Clone, Default)]
pub struct Drain {
    begun: Arc<AtomicBool>,
    handle: Handle<SocketAddr>,
}

impl Drain {
    /// From now on each answer closes its connection, so that the API server's next one goes to another replica.
    pub fn begin(&self) {
        self.begun.store(true, Ordering::Relaxed);
    }

    pub fn has_begun(&self) -> bool {
        self.begun.load(Ordering::Relaxed)
    }

    /// Takes no more requests. [`serve`] returns once those under way are answered.
    pub fn finish(&self) {
        self.handle.graceful_shutdown(Some(LAST_ANSWERS));
    }
}

struct RequestLimits {
    drain: Drain,
    large_bodies: Turns,
}

/// Handlers get a body that is already whole.
pub async fn serve(
    listener: TcpListener,
    certificate: watch::Receiver<Serving>,
    router: Router,
    drain: Drain,
) -> io::Result<()> {
    let mut tls = ServerConfig::builder_with_provider(Arc::new(certificates::crypto()))
        .with_safe_default_protocol_versions()
        .map_err(io::Error::other)?
        .with_no_client_auth()
        .with_cert_resolver(Arc::new(CurrentCertificate(certificate)));
    tls.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    let acceptor = RustlsAcceptor::new(RustlsConfig::from_config(Arc::new(tls)))
        .handshake_timeout(listener::FIRST_REQUEST)
        .acceptor(NoDelayAcceptor::new());

    let handle = drain.handle.clone();
    let state = Arc::new(RequestLimits { drain, large_bodies: Turns::new(LARGE_BODIES_AT_ONCE) });
    let router = router.layer(DefaultBodyLimit::disable()).layer(middleware::from_fn_with_state(state, guard));
    listener::impatient(listener)?.acceptor(acceptor).handle(handle).serve(router.into_make_service()).await
}

async fn guard(State(guard): State<Arc<RequestLimits>>, request: Request, next: Next) -> Response {
    let (head, body) = request.into_parts();
    let can_close = head.version <= Version::HTTP_11;
    let mut response = match timeout(BODY_TIMEOUT, read(body, &guard.large_bodies)).await {
        Ok(Ok((body, _turn))) => next.run(Request::from_parts(head, Body::from(body))).await,
        Ok(Err(refusal)) => refusal.into_response(),
        Err(_) => (StatusCode::REQUEST_TIMEOUT, "the request did not arrive within 10 s\n").into_response(),
    };
    if can_close && (guard.drain.has_begun() || response.status().is_client_error()) {
        response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
    }
    response
}

/// A large body comes with the turn that it was read in.
async fn read(mut body: Body, turns: &Turns) -> Result<(Vec<u8>, Option<Turn>), (StatusCode, &'static str)> {
    let announced = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
    let mut bytes = Vec::with_capacity(announced.min(LARGEST_ORDINARY_BODY));
    let mut turn = None;
    loop {
        let least = announced.max(bytes.len());
        if least > MAX_BODY {
            return Err((StatusCode::PAYLOAD_TOO_LARGE, "an admission request can be 8 MiB at most\n"));
        }
        if least > LARGEST_ORDINARY_BODY && bytes.len() >= REVIEW_START && turn.is_none() {
            turn = Some(turns.wait(&review::namespace_in_start(&bytes[..REVIEW_START])).await);
            bytes.reserve_exact(least - bytes.len());
        }
        let Some(frame) = body.frame().await else { return Ok((bytes, turn)) };
        let frame = frame.map_err(|_| (StatusCode::BAD_REQUEST, "the request broke off\n"))?;
        bytes.extend_from_slice(&frame.into_data().unwrap_or_default());
    }
}

#[derive(derive_more::Debug)]
#[debug("CurrentCertificate")]
struct CurrentCertificate(watch::Receiver<Serving>);

impl ResolvesServerCert for CurrentCertificate {
    fn resolve(&self, _: ClientHello) -> Option<Arc<CertifiedKey>> {
        self.0.borrow().key.clone()
    }
}
