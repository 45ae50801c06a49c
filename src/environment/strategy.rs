//! Chooses a rollout strategy that can finish.
//!
//! Surging keeps every replica serving, but never ends when the new pod cannot run beside the old one.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::inventory::SlimPod;
use crate::pod::{is_blank, is_unset, items, text};

pub(super) const ROLLING: &str = "RollingUpdate";
pub(super) const RECREATE: &str = "Recreate";
/// The access mode of a claim that only one pod can use.
const SINGLE_POD_ACCESS: &str = "ReadWriteOncePod";

/// What only the cluster knows about a role's pods.
#[derive(Clone, Debug, Default)]
pub struct Neighbours {
    /// The pods of its Deployment, of every revision. A policy may have given them rules that the template lacks.
    pub pods: Vec<Arc<SlimPod>>,
    /// Whether the new template mounts a claim that [`is_exclusive`].
    pub exclusive_claim: bool,
}

/// The user's strategy, if there is one. A rolling one gets both bounds: a bound that the API server filled in would
/// outlive a later switch to `Recreate`, and make that switch fail.
pub(super) fn given(strategy: &Value) -> Option<Value> {
    if strategy["type"] == RECREATE {
        return Some(json!({"type": RECREATE}));
    }
    let bound = |name: &str| {
        let bound = &strategy["rollingUpdate"][name];
        if is_unset(bound) { json!("25%") } else { bound.clone() }
    };
    (!is_blank(strategy)).then(|| rolling(bound("maxSurge"), bound("maxUnavailable")))
}

/// The strategy for a Deployment with this metadata and pod template. If it cannot surge, it gets `max_unavailable`.
pub(super) fn choose(metadata: &Value, template: &Value, neighbours: &Neighbours, max_unavailable: i32) -> Value {
    let pod = json!({
        "metadata": {"namespace": metadata["namespace"], "labels": template["metadata"]["labels"]},
        "spec": template["spec"],
    });
    // A template that does not parse is one that the API server rejects, whatever its strategy.
    let crowded = SlimPod::deserialize(&pod).is_ok_and(|new| {
        // A pod that is on its way out frees its place without help.
        let mut staying = neighbours.pods.iter().filter(|pod| pod.is_active());
        new.excludes_peers() || staying.any(|pod| excludes(pod, &new))
    });
    if crowded || neighbours.exclusive_claim {
        rolling(json!(0), json!(max_unavailable))
    } else {
        rolling(json!("25%"), json!(0))
    }
}

/// The `maxUnavailable` that lets one running pod go: 1, and one more for each replica that has no node. Kubernetes
/// counts those as unavailable, so with 1 a pool that is larger than its cluster could never be changed.
pub(super) fn one_running_pod(replicas: i32, neighbours: &Neighbours) -> i32 {
    match neighbours.pods.iter().filter(|pod| pod.scheduled && !pod.is_finished()).count() {
        0 => 1,
        placed => i32::try_from(placed).map_or(0, |placed| replicas.saturating_sub(placed)).max(0).saturating_add(1),
    }
}

fn excludes(pod: &SlimPod, new: &SlimPod) -> bool {
    // A claim that a policy added is in no template, so only the scheduler tells of it.
    let waits_for_claim = pod.unscheduled.as_ref().is_some_and(|why| why.message.contains(SINGLE_POD_ACCESS));
    pod.excludes_peers() || pod.repels(new) || new.repels(pod) || waits_for_claim
}

fn rolling(max_surge: Value, max_unavailable: Value) -> Value {
    json!({"type": ROLLING, "rollingUpdate": {"maxSurge": max_surge, "maxUnavailable": max_unavailable}})
}

/// The names of the PersistentVolumeClaims that a Deployment's pods share.
pub fn claims(deployment: &Value) -> impl Iterator<Item = &str> {
    let volumes = items(&deployment["spec"]["template"]["spec"]["volumes"]);
    volumes.iter().filter_map(|volume| volume["persistentVolumeClaim"]["claimName"].as_str())
}

/// Whether a new pod may find the claim held by an old one. `volume` is its PersistentVolume, and null while it has none.
pub fn is_exclusive(claim: &Value, volume: &Value) -> bool {
    let has = |wanted: &str| items(&claim["spec"]["accessModes"]).iter().any(|mode| mode == wanted);
    let is_for_one_node = has("ReadWriteOnce") && !has("ReadWriteMany") && !has("ReadOnlyMany");
    has(SINGLE_POD_ACCESS) || is_for_one_node && !is_tied_to_one_node(volume)
}

/// Whether a volume can be used on only one node. The scheduler then puts every pod there, so they can share it. Each
/// driver of local storage has a key of its own for a node's name.
fn is_tied_to_one_node(volume: &Value) -> bool {
    let names_one_node = |requirement: &Value| {
        let key = text(&requirement["key"]).rsplit('/').next().unwrap_or_default();
        ["hostname", "node", "nodename", "metadata.name"].contains(&key)
            && requirement["operator"] == "In"
            && items(&requirement["values"]).len() == 1
    };
    match items(&volume["spec"]["nodeAffinity"]["required"]["nodeSelectorTerms"]) {
        [term] => items(&term["matchExpressions"]).iter().chain(items(&term["matchFields"])).any(names_one_node),
        _ => false,
    }
}
