//! The AdmissionReview that comes in, and the one that goes back.

use std::collections::HashSet;

use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::{StatusCode, header};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;

use crate::pod::PodText;

/// Only what is read. kube's own type would parse the pod twice, and the rest of the review for nothing.
#[derive(Deserialize)]
pub struct Request<'a> {
    uid: String,
    #[serde(default)]
    pub namespace: String,
    #[serde(default, rename = "dryRun")]
    pub is_dry_run: bool,
    /// A patch leaves the rest of the pod as it is.
    #[serde(borrow)]
    pub object: PodText<'a>,
    /// On an update, the names of the ephemeral containers that the pod has already.
    #[serde(default, rename = "oldObject", deserialize_with = "ephemeral_names")]
    pub existing_debug_containers: Option<HashSet<String>>,
}

fn ephemeral_names<'de, D: Deserializer<'de>>(object: D) -> Result<Option<HashSet<String>>, D::Error> {
    #[derive(Deserialize)]
    struct OldPod {
        spec: OldSpec,
    }
    #[derive(Deserialize)]
    struct OldSpec {
        #[serde(default, rename = "ephemeralContainers")]
        containers: Vec<DebugContainer>,
    }
    #[derive(Deserialize)]
    struct DebugContainer {
        name: String,
    }
    let pod = Option::<OldPod>::deserialize(object)?;
    Ok(pod.map(|pod| pod.spec.containers.into_iter().map(|container| container.name).collect()))
}

/// The namespace in the first bytes of a review as the API server writes it, or else an empty text. It only chooses the
/// queue in which a large request waits.
pub fn namespace_in_start(start: &[u8]) -> String {
    let start = String::from_utf8_lossy(start);
    let value = start.split_once(r#""namespace":""#).and_then(|(_, rest)| rest.split_once('"'));
    value.map(|(namespace, _)| namespace.to_owned()).unwrap_or_default()
}

impl<'a> Request<'a> {
    /// The error says what is wrong without quoting the body, which can hold a pod's variables.
    pub fn read(body: &'a [u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct IncomingReview<'a> {
            #[serde(borrow)]
            request: Request<'a>,
        }
        // Checked here once, or the parser would check each piece of text that it keeps.
        let body = str::from_utf8(body).map_err(|_| "this is not an AdmissionReview: it is not UTF-8")?;
        let IncomingReview { request } = serde_json::from_str(body).map_err(|error| {
            format!(
                "this is not an AdmissionReview with a request and an object: see line {} column {}",
                error.line(),
                error.column()
            )
        })?;
        Ok(request)
    }

    /// Allows the object with that patch, or unchanged.
    pub fn allow(&self, patch: Option<&str>, warnings: &[String]) -> Response {
        let patch = patch.map(|patch| STANDARD.encode(patch));
        let patch_type = patch.as_ref().map(|_| "JSONPatch");
        reply(Reply { uid: &self.uid, allowed: true, patch, patch_type, warnings, status: None })
    }

    pub fn refuse(&self, message: &str) -> Response {
        let status = Some(json!({"code": 500, "reason": "InternalError", "message": message}));
        reply(Reply { uid: &self.uid, allowed: false, patch: None, patch_type: None, warnings: &[], status })
    }
}

#[skip_serializing_none]
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Reply<'a> {
    uid: &'a str,
    allowed: bool,
    patch: Option<String>,
    patch_type: Option<&'static str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    warnings: &'a [String],
    status: Option<Value>,
}

fn reply(response: Reply<'_>) -> Response {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct OutgoingReview<'a> {
        api_version: &'static str,
        kind: &'static str,
        response: Reply<'a>,
    }
    let review = OutgoingReview { api_version: "admission.k8s.io/v1", kind: "AdmissionReview", response };
    ([(header::CONTENT_TYPE, "application/json")], serde_json::to_vec(&review).unwrap_or_default()).into_response()
}

/// Leaves the pod to the failure policy of the entry that called.
pub fn undecided(why: &dyn std::fmt::Display) -> Response {
    (StatusCode::INTERNAL_SERVER_ERROR, format!("podtailor cannot tell which policies apply: {why}\n")).into_response()
}

pub fn malformed(why: String) -> Response {
    (StatusCode::BAD_REQUEST, why + "\n").into_response()
}
