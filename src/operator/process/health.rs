//! `/metrics`, `/healthz` and `/readyz`.
//!
//! They are answered by the threads that answer admission requests, and look into every store. So a replica that hangs,
//! on a thread or on a lock, fails its probes.

use std::io;
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use http::{StatusCode, header};
use tokio::sync::watch;

use super::listener;
use crate::operator::context::Context;
use crate::operator::webhook::certificates::Serving;
use crate::operator::webhook::server::Drain;

const LOCK_PATIENCE: Duration = Duration::from_millis(500);

pub struct ReplicaHealth {
    pub context: Arc<Context>,
    pub certificate: watch::Receiver<Serving>,
    pub drain: Drain,
    pub is_listening: AtomicBool,
}

impl ReplicaHealth {
    fn hang(&self) -> Option<String> {
        let hung = self.context.cache.hung(LOCK_PATIENCE);
        (!hung.is_empty()).then(|| format!("the cache of {} hangs", hung.join(", ")))
    }

    /// An API server that cannot be reached is no reason: pods are better served from a cache than not at all.
    fn unreadiness(&self) -> Option<String> {
        let unfilled = self.context.cache.awaited_by_admission();
        let Serving { key, is_trusted } = self.certificate.borrow().clone();
        let reasons = [
            (self.drain.has_begun(), "shutting down".to_owned()),
            (!unfilled.is_empty(), format!("still listing {}", unfilled.join(", "))),
            (key.is_none(), "no certificate yet".to_owned()),
            (!is_trusted, "the webhook configurations do not hold this certificate's CA yet".to_owned()),
            (!self.is_listening.load(Ordering::Relaxed), "the webhook is not listening yet".to_owned()),
        ];
        reasons.into_iter().find_map(|(applies, reason)| applies.then_some(reason))
    }
}

pub async fn serve(listener: TcpListener, health: Arc<ReplicaHealth>) -> io::Result<()> {
    type Shared = State<Arc<ReplicaHealth>>;
    let router = Router::new()
        .route("/healthz", get(async |State(health): Shared| verdict(health.hang())))
        .route("/readyz", get(async |State(health): Shared| verdict(health.hang().or_else(|| health.unreadiness()))))
        .route("/metrics", get(async |State(health): Shared| metrics(&health.context)));
    listener::impatient(listener)?.serve(router.with_state(health).into_make_service()).await
}

fn verdict(fault: Option<String>) -> Response {
    match fault {
        None => "ok\n".into_response(),
        Some(fault) => (StatusCode::SERVICE_UNAVAILABLE, format!("{fault}\n")).into_response(),
    }
}

fn metrics(context: &Context) -> Response {
    match context.metrics.render() {
        Ok(text) => {
            ([(header::CONTENT_TYPE, prometheus_client::encoding::prometheus_text::CONTENT_TYPE)], text).into_response()
        }
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}
