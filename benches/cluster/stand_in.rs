//! An API server on loopback whose objects never change, so that an operator which uses it does nothing but admit pods.

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use http::{StatusCode, Uri};
use parking_lot::Mutex;
use podtailor::operator::webhook::certificates::Pem;
use tokio::task::JoinHandle;

use crate::harness::*;

pub struct StandIn {
    address: SocketAddr,
    objects: Arc<Objects>,
    server: JoinHandle<std::io::Result<()>>,
}

struct Objects {
    /// By the resource's plural. Every other resource has no objects.
    lists: HashMap<&'static str, Vec<Value>>,
    /// From the Secret that the operator creates.
    authority: Mutex<Option<String>>,
}

impl StandIn {
    pub fn start(lists: HashMap<&'static str, Vec<Value>>) -> Result<Self> {
        let objects = Arc::new(Objects { lists, authority: Mutex::default() });
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let address = listener.local_addr()?;
        let router = Router::new().route("/{*path}", get(read).post(create)).with_state(objects.clone());
        let server = tokio::spawn(axum_server::from_tcp(listener)?.serve(router.into_make_service()));
        Ok(Self { address, objects, server })
    }

    pub fn kubeconfig(&self) -> Value {
        json!({
            "current-context": "stand-in",
            "clusters": [{"name": "stand-in", "cluster": {"server": format!("http://{}", self.address)}}],
            "contexts": [{"name": "stand-in", "context": {"cluster": "stand-in", "user": "stand-in"}}],
            "users": [{"name": "stand-in", "user": {}}],
        })
    }

    /// The CA of the operator's webhook.
    pub fn authority(&self) -> Result<String> {
        self.objects.authority.lock().clone().context("the operator has not stored a certificate")
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn read(State(objects): State<Arc<Objects>>, uri: Uri) -> Response {
    if uri.query().is_some_and(|query| query.contains("watch=true")) {
        return Body::from_stream(futures::stream::pending::<Result<Bytes, Infallible>>()).into_response();
    }
    if uri.path().contains("/leases/") {
        // Another replica leads, so this one runs no controller.
        let spec = json!({"holderIdentity": "another", "leaseDurationSeconds": 100_000});
        let metadata = json!({"name": "podtailor"});
        let lease =
            json!({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": metadata, "spec": spec});
        return reply(StatusCode::OK, &lease);
    }
    let plural = uri.path().rsplit('/').next().unwrap_or_default();
    let items = objects.lists.get(plural).map_or(&[][..], Vec::as_slice);
    reply(StatusCode::OK, &json!({"metadata": {"resourceVersion": "1"}, "items": items}))
}

async fn create(State(objects): State<Arc<Objects>>, uri: Uri, body: Bytes) -> Response {
    let Ok(object) = serde_json::from_slice::<Value>(&body) else { return StatusCode::BAD_REQUEST.into_response() };
    if uri.path().ends_with("/secrets") {
        *objects.authority.lock() = Some(Pem::from_data(&object["data"]).authority);
    }
    reply(StatusCode::CREATED, &object.with(json!({"metadata": {"resourceVersion": "2", "uid": "created"}})))
}

fn reply(status: StatusCode, body: &Value) -> Response {
    (status, [("content-type", "application/json")], body.to_string()).into_response()
}
