//! The floor's process: podtailor's own runtime and server, with a handler that reads one field and sends fixed bytes.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::extract::State;
use axum::response::IntoResponse;
use axum::routing::post;
use parking_lot::Mutex;
use podtailor::operator::process::{self, listener};
use podtailor::operator::webhook::certificates::{Pem, Serving};
use podtailor::operator::webhook::server;
use serde::{Deserialize, Serialize};
use time::OffsetDateTime;

use crate::harness::*;
use crate::replica::HOST;

/// Makes the benchmark's program run this server.
pub const FLAG: &str = "--serve-floor";
/// The environment variable that holds the [`Settings`], as JSON.
pub const SETTINGS_VARIABLE: &str = "FLOOR_SETTINGS";
/// A POST here gives the first review that the server got, or nothing if there was none yet.
pub const FIRST_REVIEW_PATH: &str = "/floor/first-review";
/// A POST here, of a patch in base64 as a JSON string, makes it the patch of every later answer.
pub const PATCH_PATH: &str = "/floor/patch";

#[derive(Serialize, Deserialize)]
pub struct Settings {
    /// With none, it listens on every address.
    address: Option<IpAddr>,
    port: u16,
    /// In the form of a Secret's `data`.
    certificate: Value,
}

impl Settings {
    /// The certificate is for `host`, and for podtailor's own name, which direct callers ask for.
    pub fn new(host: &str, address: Option<IpAddr>, port: u16) -> Result<Self> {
        let hosts = vec![host.to_owned(), HOST.to_owned()];
        let pem = Pem::issue(hosts, OffsetDateTime::now_utc(), Duration::from_secs(3600))?;
        Ok(Self { address, port, certificate: pem.to_data() })
    }

    pub fn authority(&self) -> String {
        Pem::from_data(&self.certificate).authority
    }
}

#[derive(Default)]
struct Exchange {
    first_review: Option<Bytes>,
    /// The answer's fields after `allowed`.
    patch: String,
}

type SharedExchange = State<Arc<Mutex<Exchange>>>;

/// Serves until the process is killed.
pub fn run() -> Result<()> {
    let settings: Settings = serde_json::from_str(&std::env::var(SETTINGS_VARIABLE).context(SETTINGS_VARIABLE)?)?;
    let key = Pem::from_data(&settings.certificate).check(HOST, OffsetDateTime::now_utc())?.key;
    let (_sender, certificate) = tokio::sync::watch::channel(Serving { key: Some(key), is_trusted: true });
    let router = Router::new()
        .route(FIRST_REVIEW_PATH, post(first_review))
        .route(PATCH_PATH, post(set_patch))
        .route("/{*path}", post(answer))
        .with_state(Arc::default());
    let listener = listener::listen(settings.address, settings.port)?;
    let runtime = process::runtime()?;
    let server = runtime.spawn(server::serve(listener, certificate, router, server::Drain::default()));
    Ok(runtime.block_on(server)??)
}

async fn first_review(State(exchange): SharedExchange) -> Bytes {
    exchange.lock().first_review.clone().unwrap_or_default()
}

async fn set_patch(State(exchange): SharedExchange, patch: String) {
    exchange.lock().patch = format!(r#","patchType":"JSONPatch","patch":{patch}"#);
}

async fn answer(State(exchange): SharedExchange, body: Bytes) -> impl IntoResponse {
    #[derive(Deserialize)]
    struct Review {
        request: Request,
    }
    #[derive(Deserialize)]
    struct Request {
        uid: String,
    }
    let uid = serde_json::from_slice::<Review>(&body).map(|review| review.request.uid).unwrap_or_default();
    let mut exchange = exchange.lock();
    exchange.first_review.get_or_insert(body);
    let response = format!(r#"{{"uid":"{uid}","allowed":true{}}}"#, exchange.patch);
    let review = format!(r#"{{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{response}}}"#);
    ([("content-type", "application/json")], review)
}
