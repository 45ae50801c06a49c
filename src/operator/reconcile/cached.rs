//! One of our resources as the cache holds it.
//!
//! A namespace's editor can store any number of them, each as large as etcd allows. So a large spec is measured before
//! it is parsed, and is left out of the cache: a reconciler that needs it fetches it.

use std::borrow::Cow;

use derive_more::Deref;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::api::ObjectMeta;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::resource::Managed;
use crate::api::labels;
use crate::api::stored::read_whole;
use crate::cluster::{Api, Error, RawObject};
use crate::inventory::{Key, fingerprint};
use crate::pod::{JsonSize, abridged};

/// How much is kept of the annotation `podtailor.dev/retry`, and of the reason why a spec cannot be used.
const LONGEST_TEXT: usize = 512;

#[derive(Debug, PartialEq, Deref)]
pub struct Cached<K> {
    /// Its spec is whole only if `spec_state` says so.
    #[deref]
    resource: K,
    spec_state: SpecState,
    spec_size: JsonSize,
    spec_fingerprint: u64,
}

#[derive(Debug, PartialEq)]
enum SpecState {
    Whole,
    /// Only what [`Managed::slim_down`] keeps is there.
    Slim,
    /// It was not parsed. This is the message for the status.
    TooLarge(String),
    /// It does not parse. This is the message for the status.
    Unreadable(String),
}

#[derive(Deserialize)]
struct UnparsedResource<'a> {
    metadata: Metadata,
    #[serde(borrow)]
    spec: Option<&'a RawValue>,
    status: Option<&'a RawValue>,
}

/// The fields that are read. Each of the others can be as large as the spec.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    name: Option<String>,
    namespace: Option<String>,
    uid: Option<String>,
    resource_version: Option<String>,
    generation: Option<i64>,
    creation_timestamp: Option<Time>,
    deletion_timestamp: Option<Time>,
    annotations: Annotations,
}

#[derive(Default, Deserialize)]
struct Annotations {
    #[serde(rename = "podtailor.dev/retry")]
    retry: Option<String>,
}

impl<K: Managed> Cached<K> {
    /// Reads as much as parses: a bad spec must not lose the status, which says what is in force.
    pub fn read(object: &RawObject) -> serde_json::Result<Option<Self>> {
        let mut cached = Self::read_whole(object.json)?;
        if !cached.resource.slim_down(cached.spec_size) && cached.spec_state == SpecState::Whole {
            cached.spec_state = SpecState::Slim;
        }
        Ok(Some(cached))
    }

    fn read_whole(json: &str) -> serde_json::Result<Self> {
        let UnparsedResource { metadata, spec, status } = serde_json::from_str(json)?;
        let key =
            Key::new(metadata.namespace.as_deref().unwrap_or_default(), metadata.name.as_deref().unwrap_or_default());
        let (spec, spec_state) = match read_spec::<K>(&key, spec.map_or("null", RawValue::get)) {
            Ok(spec) => (spec, SpecState::Whole),
            Err(state) => (K::Spec::default(), state),
        };
        let text = serde_json::to_string(&spec)?;
        // A status that does not parse is written afresh.
        let status = status.and_then(|status| serde_json::from_str(status.get()).ok());
        Ok(Self {
            resource: K::new(metadata.into(), spec, status),
            spec_state,
            spec_size: JsonSize::of_text(&text),
            spec_fingerprint: fingerprint(&text),
        })
    }

    /// Why no reconciler is given this resource.
    pub fn unreadable(&self) -> Option<&str> {
        if let SpecState::Unreadable(why) = &self.spec_state { Some(why) } else { None }
    }

    /// Why its spec is to be refused unseen.
    pub fn too_large(&self) -> Option<&str> {
        if let SpecState::TooLarge(why) = &self.spec_state { Some(why) } else { None }
    }

    /// The size of the spec, unless it was not read.
    pub fn spec_size(&self) -> Option<JsonSize> {
        matches!(self.spec_state, SpecState::Whole | SpecState::Slim).then_some(self.spec_size)
    }

    pub fn has_spec(&self, spec: &impl Serialize) -> bool {
        self.spec_size().is_some()
            && serde_json::to_string(spec).is_ok_and(|text| fingerprint(&text) == self.spec_fingerprint)
    }

    /// The resource with all of its spec. None if the spec has changed since, which brings another reconcile.
    pub async fn whole(&self, api: &Api) -> Result<Option<Cow<'_, K>>, Error> {
        if self.spec_state == SpecState::Whole {
            return Ok(Some(Cow::Borrowed(&self.resource)));
        }
        let owner = self.resource.owner();
        let live = api.get_text(owner.kind, &owner.key).await?.and_then(|json| Self::read_whole(&json).ok());
        let is_the_same =
            |live: &Self| live.spec_state == SpecState::Whole && live.spec_fingerprint == self.spec_fingerprint;
        let Some(mut live) = live.filter(is_the_same) else { return Ok(None) };
        let spec = std::mem::take(live.resource.spec_mut());
        Ok(Some(Cow::Owned(K::new(self.meta().clone(), spec, self.status().cloned()))))
    }
}

fn read_spec<K: Managed>(key: &Key, json: &str) -> Result<K::Spec, SpecState> {
    // The API server writes `<`, `>` and `&` in six bytes each. Validation judges the exact length later.
    let size = JsonSize::of_text(json);
    let least = JsonSize { bytes: size.bytes - 5 * json.matches("\\u00").count(), ..size };
    if let Some(problem) = K::size_problem(key, least) {
        return Err(SpecState::TooLarge(problem.to_string()));
    }
    let stored: Result<Value, String> = serde_json::from_str(json).map_err(|error| error.to_string());
    stored.and_then(|stored| read_whole(&stored)).map_err(|why| {
        let why = abridged(&why, LONGEST_TEXT);
        SpecState::Unreadable(format!(
            "spec: this version of podtailor cannot read it ({why}); correct it, or upgrade podtailor"
        ))
    })
}

impl From<Metadata> for ObjectMeta {
    fn from(metadata: Metadata) -> Self {
        let retry = metadata.annotations.retry.map(|retry| (labels::RETRY.to_owned(), abridged(&retry, LONGEST_TEXT)));
        Self {
            name: metadata.name,
            namespace: metadata.namespace,
            uid: metadata.uid,
            resource_version: metadata.resource_version,
            generation: metadata.generation,
            creation_timestamp: metadata.creation_timestamp,
            deletion_timestamp: metadata.deletion_timestamp,
            annotations: retry.map(|retry| [retry].into()),
            ..Self::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::api::{Environment, PodDefaults};
    use crate::policy::AcceptedPolicy;

    fn cached<K: Managed>(namespace: &str, spec: Value, status: Value) -> Cached<K> {
        let metadata = json!({"name": "a", "namespace": namespace, "labels": {"large": "x".repeat(9000)}});
        let stored = json!({"metadata": metadata, "spec": spec, "status": status});
        Cached::read(&RawObject::read(&stored.to_string()).unwrap()).unwrap().unwrap()
    }

    fn policy(spec: Value, status: Value) -> Cached<PodDefaults> {
        cached("", spec, status)
    }

    fn in_force(spec: &Value) -> Value {
        json!({"observedGeneration": 1, "acceptedGeneration": 1, "acceptedSpec": spec, "revision": "a"})
    }

    fn with_args(arg: &str, count: usize) -> Value {
        json!({"template": {"spec": {"containers": [{"name": "default", "args": vec![arg; count]}]}}})
    }

    #[test]
    fn unreadable_spec_keeps_the_accepted_one() {
        let policy = policy(json!({"priority": "high"}), json!({"acceptedSpec": {"priority": 3}}));
        assert!(policy.unreadable().unwrap().contains("high"));
        assert_eq!(policy.status.as_ref().unwrap().accepted_spec.as_ref().unwrap().json()["priority"], 3);
    }

    #[test]
    fn spec_of_a_later_release_is_neither_reconciled_nor_served() {
        let spec = json!({"namespaces": ["shop"], "onlyOnTuesdays": true});
        let policy = policy(spec.clone(), in_force(&spec));
        assert!(policy.unreadable().unwrap().contains("(it does not know onlyOnTuesdays)"));
        assert_eq!(AcceptedPolicy::in_force(&policy), None);
    }

    #[test]
    fn unreadable_status_is_written_afresh() {
        let policy = policy(json!({"suspend": true}), json!({"conditions": 1}));
        assert_eq!((policy.unreadable(), policy.spec.suspend, &policy.status), (None, true, &None));
    }

    #[test]
    fn policy_that_is_not_in_force_keeps_nothing_large() {
        let refusal = json!({"type": "Ready", "status": "False", "reason": "InvalidSpec", "message": "x".repeat(4000),
            "lastTransitionTime": "2027-01-01T00:00:00Z"});
        for count in [20_000, 200_000] {
            let policy: Cached<PodDefaults> = cached("shop", with_args("a", count), json!({"conditions": [refusal]}));
            assert_eq!(policy.too_large().is_some_and(|why| why.contains("128")), count == 200_000);
            assert_eq!(policy.conditions().len(), 1);
            assert!(json!(*policy).to_string().len() < 700, "{}", json!(*policy));
        }
    }

    #[test]
    fn spec_is_measured_without_the_api_servers_escapes() {
        let json = with_args(&"<".repeat(100_000), 1).to_string().replace('<', "\\u003c");
        assert!(read_spec::<PodDefaults>(&Key::new("shop", "a"), &json).is_ok());
    }

    #[test]
    fn stored_team_policy_past_the_bounds_is_withdrawn_and_a_cluster_policy_stays() {
        let long_glob = json!({"match": [{"metadata": {"name": format!("*{}", "x".repeat(300))}}]});
        let long_key = json!({"remove": [format!("labels[*{}]", "x".repeat(300))]});
        for spec in [long_glob, long_key, with_args("a", 50_000)] {
            let of_team: Cached<PodDefaults> = cached("shop", spec.clone(), in_force(&spec));
            assert_eq!(of_team.status, Some(Default::default()));
            assert!(AcceptedPolicy::in_force(&policy(spec.clone(), in_force(&spec))).is_some());
        }
    }

    #[test]
    fn large_environment_keeps_only_its_dependencies() {
        let state = |count: usize| {
            let runtime = json!({"image": "a", "container": {"args": vec!["a"; count]}});
            let spec = json!({"runtime": runtime, "dependsOn": [{"kind": "Job", "name": "seed"}]});
            let environment: Cached<Environment> = cached("shop", spec, Value::Null);
            (
                environment.spec_state == SpecState::Whole,
                environment.too_large().is_some(),
                environment.spec.depends_on.len(),
            )
        };
        assert_eq!([10, 4000, 6000].map(state), [(true, false, 1), (false, false, 1), (false, true, 0)]);
    }
}
