//! Another webhook, which runs after podtailor's and puts a sidecar first in the pods labelled `inject`.

use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::routing::post;
use base64::prelude::{BASE64_STANDARD, Engine};
use podtailor::operator::process::listener;
use podtailor::operator::webhook::certificates::{Pem, Serving};
use podtailor::operator::webhook::server;
use time::OffsetDateTime;

use super::*;

const HOST: &str = "127.0.0.1";
const MORE: &str = "injector.example.com/patch";

/// A patch for a pod, which has the injector add its sidecar and then apply these JSON patch operations.
pub fn asking_for(operations: Value) -> Value {
    json!({"metadata": {"labels": {"inject": "true"}, "annotations": {MORE: operations.to_string()}}})
}

/// It serves until the test ends. That test must be serial: another test's policy can move the namespace to another entry of
/// the shared configuration, and the API server calls again only the entry that it called first.
pub async fn install(t: &Sandbox) -> Result<()> {
    let now = OffsetDateTime::now_utc();
    let pem = Pem::issue(vec![HOST.to_owned()], now, Duration::from_secs(3600))?;
    let serving = Serving { key: Some(pem.check(HOST, now)?.key), is_trusted: true };
    let listener = listener::listen(Some(HOST.parse()?), 0)?;
    let url = format!("https://{}/inject", listener.local_addr()?);
    let (certificate, router) = (tokio::sync::watch::channel(serving).1, Router::new().route("/inject", post(inject)));
    tokio::spawn(server::serve(listener, certificate, router, server::Drain::default()));

    let entry = json!({
        "name": "injector.example.com",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"url": url, "caBundle": BASE64_STANDARD.encode(&pem.authority)},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}],
        "namespaceSelector": {"matchLabels": {TEST_LABEL: t.id()}},
        "objectSelector": {"matchLabels": {"inject": "true"}},
    });
    t.create(json!({"kind": CONFIGURATION, "metadata": {"name": t.name("injector")}, "webhooks": [entry]})).await?;
    eventually("the injector to be called", async || {
        let pod = admitted(t, json!({"metadata": {"labels": {"inject": "true"}}})).await?;
        ensure!(pod["spec"]["containers"].names() == ["proxy", "main"]);
        Ok(())
    })
    .await
}

async fn inject(body: Bytes) -> impl axum::response::IntoResponse {
    let review: Value = serde_json::from_slice(&body).unwrap_or_default();
    let asked = review["request"]["object"]["metadata"]["annotations"][MORE].text();
    let mut patch: Vec<Value> = serde_json::from_str(asked).unwrap_or_default();
    patch.insert(0, json!({"op": "add", "path": "/spec/containers/0", "value": {"name": "proxy", "image": BUSYBOX}}));
    let patch = BASE64_STANDARD.encode(Value::Array(patch).to_string());
    let response = json!({"uid": review["request"]["uid"], "allowed": true, "patchType": "JSONPatch", "patch": patch});
    ([("content-type", "application/json")], review.with(json!({"request": null, "response": response})).to_string())
}
