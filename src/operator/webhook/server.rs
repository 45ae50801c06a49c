//! The HTTPS server in front of the admission handlers: TLS, limits on input, and draining.

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{fmt, io};

use axum::Router;
use axum::body::{Body, HttpBody};
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum_server::Handle;
use axum_server::accept::NoDelayAcceptor;
use axum_server::tls_rustls::{RustlsAcceptor, RustlsConfig};
use http::{HeaderValue, StatusCode, Version, header};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use rustls::ServerConfig;
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use tokio::runtime;
use tokio::sync::{Semaphore, watch};
use tokio::task::block_in_place;
use tokio::time::timeout;

use super::certificates::{self, Serving};
use crate::operator::process::listener;

/// A pod can be 3 MiB, and more as JSON.
const MAX_BODY: usize = 8 << 20;
/// The longest `timeoutSeconds` that a policy can have: after it, nobody waits for the answer.
const BODY_TIMEOUT: Duration = Duration::from_secs(10);
/// Bodies over each size take turns, so many at once, on threads of their own. Each needs many times its size once
/// parsed, and no ordinary pod may wait for one.
const LANES: [(u64, usize); 2] = [(256 << 10, 2), (32 << 10, 4)];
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

struct Guard {
    drain: Drain,
    lanes: [(u64, Semaphore); 2],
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
    let state = Arc::new(Guard { drain, lanes: LANES.map(|(size, at_once)| (size, Semaphore::new(at_once))) });
    let router = router.layer(DefaultBodyLimit::disable()).layer(middleware::from_fn_with_state(state, guard));
    listener::impatient(listener)?.acceptor(acceptor).handle(handle).serve(router.into_make_service()).await
}

async fn guard(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let (head, body) = request.into_parts();
    let can_close = head.version <= Version::HTTP_11;
    let size = body.size_hint();
    let read = async {
        let turn = match guard.lanes.iter().find(|(over, _)| size.upper().is_none_or(|size| size > *over)) {
            Some((_, lane)) => lane.acquire().await.ok(),
            None => None,
        };
        Limited::new(body, MAX_BODY).collect().await.map(|body| (body.to_bytes(), turn))
    };
    let too_large = || (StatusCode::PAYLOAD_TOO_LARGE, "an admission request can be 8 MiB at most\n").into_response();
    let mut response = if size.lower() > MAX_BODY as u64 {
        too_large()
    } else {
        match timeout(BODY_TIMEOUT, read).await {
            Ok(Ok((body, turn))) => {
                let answer = next.run(Request::from_parts(head, Body::from(body)));
                match turn {
                    // Unlike a spawned task, this keeps its turn when the caller gives up.
                    Some(_turn) => block_in_place(|| runtime::Handle::current().block_on(answer)),
                    None => answer.await,
                }
            }
            Ok(Err(error)) if error.is::<LengthLimitError>() => too_large(),
            Ok(Err(_)) => (StatusCode::BAD_REQUEST, "the request broke off\n").into_response(),
            Err(_) => (StatusCode::REQUEST_TIMEOUT, "the request did not arrive within 10 s\n").into_response(),
        }
    };
    if can_close && (guard.drain.has_begun() || response.status().is_client_error()) {
        response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
    }
    response
}

struct CurrentCertificate(watch::Receiver<Serving>);

impl ResolvesServerCert for CurrentCertificate {
    fn resolve(&self, _: ClientHello) -> Option<Arc<CertifiedKey>> {
        self.0.borrow().key.clone()
    }
}

impl fmt::Debug for CurrentCertificate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("CurrentCertificate")
    }
}
