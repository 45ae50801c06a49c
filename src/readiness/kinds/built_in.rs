//! The rules for Kubernetes' own kinds.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::{Value, json};

use super::status::{StatusCondition, conditions, is_behind};
use super::vocabulary::{is_among, is_task};
use super::{RelatedObjects, awaits_controller, cron_job, exists, newest_warning};
use crate::api::Kind;
use crate::inventory::{AnyObject, EventReason, SlimPod};
use crate::pod::{entries, is_blank, items, text};
use crate::readiness::view::newest;
use crate::readiness::{Cause, Finding, ReadyState, Verdict};

/// The groups that the API server itself serves.
const GROUPS: [&str; 22] = [
    "",
    "apps",
    "autoscaling",
    "batch",
    "policy",
    "admissionregistration.k8s.io",
    "apiextensions.k8s.io",
    "apiregistration.k8s.io",
    "certificates.k8s.io",
    "coordination.k8s.io",
    "discovery.k8s.io",
    "events.k8s.io",
    "flowcontrol.apiserver.k8s.io",
    "internal.apiserver.k8s.io",
    "lifecycle.k8s.io",
    "networking.k8s.io",
    "node.k8s.io",
    "rbac.authorization.k8s.io",
    "resource.k8s.io",
    "scheduling.k8s.io",
    "storage.k8s.io",
    "storagemigration.k8s.io",
];
/// The built-in kinds that have no status, or one that never shows any health. Any other kind that has no rule here is
/// judged by the conventions, and so is one that a later Kubernetes adds.
const WITHOUT_HEALTH: &str = "CSIDriver CSIStorageCapacity ClusterRole ClusterRoleBinding ClusterTrustBundle ConfigMap \
    ControllerRevision DeviceClass EndpointSlice Endpoints Event IPAddress IngressClass Lease LimitRange \
    MutatingWebhookConfiguration NetworkPolicy PodTemplate PriorityClass ResourceClaimTemplate ResourceQuota \
    ResourceSlice Role RoleBinding RuntimeClass Secret ServiceAccount StorageClass ValidatingAdmissionPolicyBinding \
    ValidatingWebhookConfiguration VolumeAttributesClass";
/// The built-in kinds whose controller always reports their health sooner or later.
const WITH_HEALTH: &str = "Eviction Node ReplicationController ServiceCIDR VolumeAttachment";

const WANTS_NO_PODS: &str = "it selects only workloads that want no pods";

/// What the selector of a Service or of a disruption budget finds.
#[derive(Clone, Default)]
pub struct Backends {
    /// The pods that have its labels; None if they cannot be seen.
    pub pods: Option<Arc<[Arc<SlimPod>]>>,
    /// How many pods each workload wants whose pods would have them.
    pub wanted: Arc<[i32]>,
}

impl Backends {
    fn want_no_pods(&self) -> bool {
        !self.wanted.is_empty() && self.wanted.iter().all(|pods| *pods == 0)
    }
}

pub fn is_built_in(kind: Kind) -> bool {
    GROUPS.contains(&kind.group())
}

/// Whether an object of the kind is Ready as soon as it exists.
pub fn reads_only_metadata(kind: Kind) -> bool {
    is_built_in(kind) && is_among(kind.name, WITHOUT_HEALTH)
}

/// Whether a status with no sign means that the controller has not answered yet.
pub(super) fn always_reports_health(kind: Kind) -> bool {
    is_built_in(kind) && (is_task(kind.name) || is_among(kind.name, WITH_HEALTH))
}

/// Whether a built-in kind that the conventions judge has a count of ready replicas.
pub(super) fn counts_ready_replicas(kind: Kind) -> bool {
    is_built_in(kind) && kind.name == "ReplicationController"
}

/// None for a kind that has no rule here.
pub(super) fn judge(object: &AnyObject, related: &impl RelatedObjects) -> Option<Verdict> {
    let status = object.status();
    let condition = |r#type: &str| conditions(status).into_iter().find(|condition| condition.r#type == r#type);
    let by_condition = |r#type: &str| match condition(r#type) {
        Some(found) if found.holds() => Verdict::ready(&format!("it is {}", r#type.to_lowercase())),
        Some(found) => quoting(found),
        None => Verdict::progressing("Pending", &format!("it is not {} yet", r#type.to_lowercase())),
    };
    let is_false = |condition: &StatusCondition<'_>| condition.status() == "False";
    Some(match object.kind {
        kind if reads_only_metadata(kind) => exists(),
        Kind::CRON_JOB => cron_job::judge(object, related),
        Kind::CLAIM => claim(object, related),
        Kind::SERVICE => service(object, related),
        Kind::INGRESS => address(object, related),

        Kind::DISRUPTION_BUDGET => budget(object, related),
        Kind::AUTOSCALER => autoscaler(object),
        Kind::DEFINITION => {
            condition("NamesAccepted").filter(is_false).map_or_else(|| by_condition("Established"), quoting)
        }
        Kind::API_SERVICE => by_condition("Available"),
        Kind::NAMESPACE | Kind::VOLUME => match text(&status["phase"]) {
            phase @ ("Active" | "Available" | "Bound") => Verdict::ready(&format!("it is {}", phase.to_lowercase())),
            "Failed" => Verdict::new(ReadyState::Failed, "Failed", text(&status["message"])),
            "" => Verdict::progressing("Pending", "it has no phase yet"),
            phase => Verdict::progressing(phase, text(&status["message"])),
        },
        _ => return None,
    })
}

fn quoting(condition: StatusCondition<'_>) -> Verdict {
    let reason = if condition.reason().is_empty() { "NotReady" } else { condition.reason() };
    Verdict::progressing(reason, condition.message())
}

fn claim(object: &AnyObject, related: &impl RelatedObjects) -> Verdict {
    match text(&object.status()["phase"]) {
        "Bound" => return Verdict::ready("it is bound"),
        "Lost" => {
            let message = "its PersistentVolume is gone; restore that, or create the claim again";
            return Verdict::new(ReadyState::Failed, "Lost", message);
        }
        _ => {}
    }
    let spec = &object.content["spec"];
    let events = related.events(object);
    let warning = newest_warning(&events);
    let said_to_wait =
        newest(events.iter().map(Arc::as_ref).filter(|event| event.reason == EventReason::AwaitsConsumer));
    let class = related.storage_class(text(&spec["storageClassName"]));
    let binds_late = class.is_some_and(|class| class.content["volumeBindingMode"] == "WaitForFirstConsumer")
        || said_to_wait.is_some_and(|event| warning.is_none_or(|warning| warning.last_seen <= event.last_seen));
    let has_consumer = !object.content["metadata"]["annotations"]["volume.kubernetes.io/selected-node"].is_null();
    match warning {
        _ if binds_late && !has_consumer && text(&spec["volumeName"]).is_empty() => {
            Verdict::ready("it waits for its first consumer")
        }
        Some(warning) => Verdict::caused(Finding::new(Cause::VolumeNotReady, &warning.message)),
        None => Verdict::progressing("Pending", "it is not bound yet"),
    }
}

fn service(object: &AnyObject, related: &impl RelatedObjects) -> Verdict {
    let spec = &object.content["spec"];
    let has_selector = spec["selector"].as_object().is_some_and(|selector| !selector.is_empty());
    let endpoints = if has_selector && spec["type"] != "ExternalName" {
        endpoints(object, related)
    } else {
        Verdict::ready("it has no selector")
    };
    if endpoints.is_ready() && spec["type"] == "LoadBalancer" { address(object, related) } else { endpoints }
}

fn endpoints(service: &AnyObject, related: &impl RelatedObjects) -> Verdict {
    let slices = related.endpoint_slices(service);
    let mut endpoints = slices.iter().flatten().flat_map(|slice| items(&slice.content["endpoints"]));
    // The API takes an unknown state for ready.
    if endpoints.any(|endpoint| endpoint["conditions"]["ready"] != false) {
        return Verdict::ready("it has a ready endpoint");
    }
    let backends = related.backends(service);
    if backends.want_no_pods() {
        return Verdict::ready(WANTS_NO_PODS);
    }
    let selector = entries(&service.content["spec"]["selector"]);
    let labels = selector.map(|(key, value)| format!("{key}={}", text(value))).join(",");
    let message = match (backends.pods.as_deref(), slices) {
        (None, None) => return hidden("endpointslices"),
        (Some(pods), None) if pods.iter().any(|pod| pod.ready) => return Verdict::ready("it selects a ready pod"),
        (None, _) => format!("it has no ready endpoint for the labels {labels}"),
        (Some([]), _) => format!("no pod has the labels {labels}"),
        (Some(pods), _) => format!(
            "pods with the labels {labels}: {}, and none is a ready endpoint; check their readiness, and the targetPort",
            pods.len()
        ),
    };
    Verdict::progressing("NoEndpoints", &message)
}

pub(super) fn hidden(plural: &str) -> Verdict {
    let message = format!("it is judged by its {plural}; get the right to list and watch those");
    Verdict::new(ReadyState::Unknown, "Forbidden", &message)
}

fn address(object: &AnyObject, related: &impl RelatedObjects) -> Verdict {
    let entries = items(&object.status()["loadBalancer"]["ingress"]).iter();
    let mut addresses = entries.flat_map(|entry| [text(&entry["ip"]), text(&entry["hostname"])]);
    if let Some(address) = addresses.find(|address| !address.is_empty()) {
        return Verdict::ready(&format!("it has the address {address}"));
    }
    let why = newest_warning(&related.events(object)).map(|event| format!(": {}", event.message));
    Verdict::progressing("NoAddress", &format!("no controller has given it an address{}", why.unwrap_or_default()))
}

fn autoscaler(object: &AnyObject) -> Verdict {
    // The version `autoscaling/v1` keeps the conditions in an annotation.
    let annotation = text(&object.content["metadata"]["annotations"]["autoscaling.alpha.kubernetes.io/conditions"]);
    let of_v1 = serde_json::from_str::<Value>(annotation).map(|listed| json!({"conditions": listed}));
    let conditions = conditions(of_v1.as_ref().unwrap_or(object.status()));
    if conditions.is_empty() || is_behind(object.status(), &object.content) {
        return awaits_controller();
    }
    let find_false = |r#type| conditions.iter().copied().find(|it| it.r#type == r#type && it.status() == "False");
    // The controller gives this reason when the target has been scaled to zero, which is somebody's choice.
    let not_measuring = find_false("ScalingActive").filter(|active| active.reason() != "ScalingDisabled");
    find_false("AbleToScale").or(not_measuring).map_or_else(|| Verdict::ready("nothing keeps it from scaling"), quoting)
}

fn budget(object: &AnyObject, related: &impl RelatedObjects) -> Verdict {
    let status = object.status();
    // The API server gives a new budget counts of zero.
    let is_unseen = status["observedGeneration"].is_null() && !object.content["metadata"]["generation"].is_null();
    if is_blank(status) || is_behind(status, &object.content) || is_unseen {
        return awaits_controller();
    }
    // Pods that the budget counts may belong to a kind of workload that is not known here.
    let is_idle =
        || status["expectedPods"].as_i64().unwrap_or_default() == 0 && related.backends(object).want_no_pods();
    let [healthy, desired] =
        ["currentHealthy", "desiredHealthy"].map(|count| status[count].as_i64().unwrap_or_default());
    let counts = format!("{healthy}/{desired} healthy");
    // After a failed sync the controller leaves the old counts, so they cannot be trusted.
    match conditions(status).into_iter().find(|condition| condition.reason() == "SyncFailed") {
        Some(failure) => quoting(failure),
        None if healthy >= desired => Verdict::ready(&counts),
        None if is_idle() => Verdict::ready(WANTS_NO_PODS),
        None => Verdict::progressing("InsufficientPods", &counts),
    }
}
