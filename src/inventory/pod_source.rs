//! An object that is a pod or makes pods, and the pod that a webhook gets from it next.

use serde_json::{Value, json};

use crate::api::Kind;
use crate::merge::{Layer, Winner, merge};
use crate::pod::{Object, edit_field, edit_object, entries, is_unset, items, name_of, text};

const JOB_NAME: [&str; 2] = ["batch.kubernetes.io/job-name", "job-name"];
const JOB_UID: [&str; 2] = ["batch.kubernetes.io/controller-uid", "controller-uid"];
/// Stands for a value that only the cluster knows.
const UNKNOWN: &str = "generated";
/// The fields of a pod's metadata that its controller sets, whatever the template says.
const IDENTITY: [&str; 3] = ["name", "generateName", "ownerReferences"];

/// Whether a pod template gains this label when a controller copies it into a ReplicaSet or a Job.
pub(super) fn is_added_to_copies(label: &str) -> bool {
    label == "pod-template-hash" || JOB_NAME.contains(&label) || JOB_UID.contains(&label)
}

/// The labels that a workload's controller adds to its template.
pub(super) fn controller_labels(kind: Kind, name: &str) -> Vec<(&'static str, String)> {
    let of_job =
        |name: &str| [JOB_NAME.map(|key| (key, name.into())), JOB_UID.map(|key| (key, UNKNOWN.into()))].concat();
    let revision = ("controller-revision-hash", UNKNOWN.into());
    match kind {
        Kind::JOB => of_job(name),
        Kind::CRON_JOB => of_job(UNKNOWN),
        Kind::DEPLOYMENT => vec![("pod-template-hash", UNKNOWN.into())],
        Kind::DAEMON_SET => vec![revision, ("pod-template-generation", "1".into())],
        Kind::STATEFUL_SET => vec![
            revision,
            ("statefulset.kubernetes.io/pod-name", format!("{name}-0")),
            ("apps.kubernetes.io/pod-index", "0".into()),
        ],
        _ => Vec::new(),
    }
}

/// The owner reference that is marked as the pod's controller.
pub fn controller_of(pod: &Value) -> Option<&Value> {
    items(&pod["metadata"]["ownerReferences"]).iter().find(|owner| owner["controller"] == true)
}

/// The name of the workload that a pod belongs to, or else its own.
pub fn workload_of(pod: &Value) -> &str {
    let metadata = &pod["metadata"];
    match controller_of(pod) {
        Some(owner) => {
            workload_name(text(&owner["kind"]), name_of(owner), metadata["labels"]["pod-template-hash"].as_str())
        }
        None => Some(name_of(metadata)).filter(|name| !name.is_empty()).unwrap_or(text(&metadata["generateName"])),
    }
}

/// A workload's name, from the name of its pod's controller. A Deployment adds a hash to the name of a ReplicaSet, and
/// a CronJob adds the minutes since 1970 to the name of a Job. That count began with 20 only before 2010, so a number
/// that does is a date that a person wrote.
pub fn workload_name<'a>(kind: &str, controller: &'a str, template_hash: Option<&str>) -> &'a str {
    const HASH_LETTERS: &str = "bcdfghjklmnpqrstvwxz2456789";
    let is_generated = |suffix: &str| match (kind, template_hash) {
        ("ReplicaSet", Some(hash)) => suffix == hash,
        ("ReplicaSet", None) => (6..=10).contains(&suffix.len()) && suffix.chars().all(|it| HASH_LETTERS.contains(it)),
        ("Job", _) => {
            suffix.len() >= 8 && !suffix.starts_with("20") && suffix.bytes().all(|digit| digit.is_ascii_digit())
        }
        _ => false,
    };
    controller.rsplit_once('-').filter(|(_, suffix)| is_generated(suffix)).map_or(controller, |(name, _)| name)
}

/// The fields of [`IDENTITY`] as a workload's controller sets them.
fn identity(kind: Kind, name: &str) -> Value {
    let (owner, name) = match kind {
        Kind::DEPLOYMENT => (Kind::REPLICA_SET, format!("{name}-{UNKNOWN}")),
        Kind::CRON_JOB => (Kind::JOB, format!("{name}-00000000")),
        _ => (kind, name.to_owned()),
    };
    json!({
        "name": (kind == Kind::STATEFUL_SET).then(|| format!("{name}-0")),
        "generateName": format!("{name}-"),
        "ownerReferences": [{
            "apiVersion": owner.api_version, "kind": owner.name, "name": name, "uid": UNKNOWN,
            "controller": true, "blockOwnerDeletion": true,
        }],
    })
}

fn set_identity(pod: &mut Value, metadata: &Value) {
    let given = IDENTITY.into_iter().filter_map(|field| Some((field.to_owned(), metadata.get(field)?.clone())));
    let replace = |own: &mut Object| {
        own.retain(|field, _| !IDENTITY.contains(&field.as_str()));
        own.extend(given.filter(|(_, value)| !value.is_null()));
    };
    edit_object(pod, |pod| edit_field(pod, "metadata", |slot| edit_object(slot, replace)));
}

#[derive(Clone, Debug)]
pub struct PodSource {
    pub kind: Kind,
    /// The whole object.
    pub value: Value,
    pod_path: &'static str,
}

impl PodSource {
    /// Where each kind has its pod's `metadata` and `spec`.
    pub const POD_PATHS: [(&[Kind], &str); 3] = [
        (&[Kind::POD], ""),
        (&[Kind::DEPLOYMENT, Kind::STATEFUL_SET, Kind::DAEMON_SET, Kind::REPLICA_SET, Kind::JOB], "/spec/template"),
        (&[Kind::CRON_JOB], "/spec/jobTemplate/spec/template"),
    ];

    /// None for a kind that has no pod.
    pub fn new(kind: Kind, value: Value) -> Option<Self> {
        let (_, pod_path) = Self::POD_PATHS.iter().find(|(kinds, _)| kinds.contains(&kind))?;
        Some(Self { kind, value, pod_path })
    }

    pub fn namespace(&self) -> &str {
        text(&self.value["metadata"]["namespace"])
    }

    pub fn name(&self) -> &str {
        let metadata = &self.value["metadata"];
        metadata["name"].as_str().unwrap_or(text(&metadata["generateName"]))
    }

    /// The pod or the pod template: an object with `metadata` and `spec`.
    pub fn pod(&self) -> &Value {
        self.value.pointer(self.pod_path).unwrap_or(&Value::Null)
    }

    pub fn pod_mut(&mut self) -> Option<&mut Value> {
        self.value.pointer_mut(self.pod_path)
    }

    /// How many pods it runs at once. A DaemonSet that is in no cluster counts as one.
    pub fn replicas(&self) -> i64 {
        let path = match self.kind {
            Kind::DAEMON_SET => "/status/desiredNumberScheduled",
            Kind::JOB => "/spec/parallelism",
            Kind::CRON_JOB => "/spec/jobTemplate/spec/parallelism",
            _ => "/spec/replicas",
        };
        self.value.pointer(path).and_then(|count| count.as_i64().or_else(|| count.as_str()?.parse().ok())).unwrap_or(1)
    }

    /// The next pod that it makes, with the name, owner, labels and claim volumes that its controller gives it.
    pub fn next_pod(&self) -> Value {
        let labels = controller_labels(self.kind, self.name());
        let claims = items(&self.value["spec"]["volumeClaimTemplates"]).iter().map(|claim| name_of(&claim["metadata"]));
        let volumes = claims.map(|name| json!({"name": name, "persistentVolumeClaim": {"claimName": UNKNOWN}}));
        let additions =
            json!({"metadata": {"labels": Value::from_iter(labels)}, "spec": {"volumes": Value::from_iter(volumes)}});
        let mut pod = self.pod().clone();
        merge(&mut pod, &[Layer::new("controller", &additions)], Winner::Own);
        if self.kind != Kind::POD {
            set_identity(&mut pod, &identity(self.kind, self.name()));
        }
        pod
    }

    /// Stores a changed [`Self::next_pod`] as the workload's template, without the fields that the controller adds.
    pub fn set_next_pod(&mut self, mut pod: Value) {
        let written = self.pod();
        let next = self.next_pod();
        if self.kind != Kind::POD {
            set_identity(&mut pod, &written["metadata"]);
        }
        if let Some(Value::Object(labels)) = pod.pointer_mut("/metadata/labels") {
            let added =
                entries(&next["metadata"]["labels"]).filter(|(key, _)| written["metadata"]["labels"][key].is_null());
            added.for_each(|(key, _)| drop(labels.remove(key)));
        }
        if let Some(Value::Array(volumes)) = pod.pointer_mut("/spec/volumes") {
            let added = &items(&next["spec"]["volumes"])[items(&written["spec"]["volumes"]).len()..];
            volumes.retain(|volume| !added.contains(volume));
        }
        for (parent, field) in [("/metadata", "labels"), ("/spec", "volumes"), ("", "metadata")] {
            if let Some(Value::Object(holder)) = pod.pointer_mut(parent)
                && holder.get(field).is_some_and(is_unset)
            {
                match written.pointer(parent).and_then(|written| written.get(field)) {
                    Some(as_written) => holder.insert(field.to_owned(), as_written.clone()),
                    None => holder.remove(field),
                };
            }
        }
        if let Some(slot) = self.pod_mut() {
            *slot = pod;
        }
    }
}
