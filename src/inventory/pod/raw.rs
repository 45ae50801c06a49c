//! Reads a Pod's JSON into its record.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::{
    ContainerExit, ContainerRole, ContainerState, ContainerStatus, ContainerWaiting, HostPort, NotReadyDetail,
    PodPhase, Protocol, RareFields, SlimPod, Unscheduled, is_start_failure,
};
use crate::api::Selector;
use crate::inventory::meta::{NAME_LIMIT, RawConditions, RawMeta, RawParts, name, within};
use crate::inventory::{Condition, Meta, Timestamp, Toleration, message};
use crate::pod::abridged;

// A pod's author decides how long its lists and texts are, so a record keeps only the start of each.
const MOST_CONTAINERS: usize = 500;
const MOST_TOLERATIONS: usize = 64;
const MOST_CLAIMS: usize = 16;
const MOST_HOST_PORTS: usize = 1024;
/// The most keys and values that are kept of a pod's anti-affinity.
const MOST_SELECTOR_WORDS: usize = 128;

pub(super) type RawPod = RawParts<RawPodSpec, RawPodStatus>;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct RawPodSpec {
    node_name: Option<String>,
    host_network: Option<bool>,
    #[serde(default, deserialize_with = "name")]
    scheduler_name: Option<Box<str>>,
    scheduling_gates: Option<Vec<RawName>>,
    readiness_gates: Option<Vec<RawName>>,
    volumes: Option<Vec<RawVolume>>,
    affinity: Option<RawAffinity>,
    tolerations: Option<Vec<Toleration>>,
    init_containers: Option<Vec<RawContainer>>,
    containers: Option<Vec<RawContainer>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RawAffinity {
    pod_anti_affinity: Option<RawAntiAffinity>,
}

#[derive(Deserialize)]
struct RawName {
    #[serde(default, alias = "conditionType", alias = "claimName", deserialize_with = "name")]
    name: Option<Box<str>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RawVolume {
    #[serde(default, deserialize_with = "name")]
    name: Option<Box<str>>,
    persistent_volume_claim: Option<RawName>,
    ephemeral: Option<serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
struct RawAntiAffinity {
    #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
    required: Option<Vec<RawTerm>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RawTerm {
    label_selector: Option<Selector>,
    namespaces: Option<Vec<Box<str>>>,
    namespace_selector: Option<serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RawContainer {
    name: Option<Box<str>>,
    restart_policy: Option<String>,
    ports: Option<Vec<RawPort>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RawPort {
    container_port: Option<i32>,
    host_port: Option<i32>,
    protocol: Option<Protocol>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct RawPodStatus {
    phase: Option<PodPhase>,
    #[serde(default, deserialize_with = "name")]
    nominated_node_name: Option<Box<str>>,
    #[serde(default, deserialize_with = "name")]
    reason: Option<Box<str>>,
    message: Option<String>,
    #[serde(default)]
    conditions: RawConditions,
    init_container_statuses: Option<Vec<RawContainerStatus>>,
    container_statuses: Option<Vec<RawContainerStatus>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RawContainerStatus {
    #[serde(default, deserialize_with = "name")]
    name: Option<Box<str>>,
    image: Option<String>,
    ready: Option<bool>,
    restart_count: Option<u32>,
    state: Option<RawState>,
    last_state: Option<RawState>,
}

#[derive(Default, Deserialize)]
struct RawState {
    waiting: Option<RawRun>,
    running: Option<RawRun>,
    terminated: Option<RawRun>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct RawRun {
    exit_code: Option<i32>,
    #[serde(default, deserialize_with = "name")]
    reason: Option<Box<str>>,
    message: Option<String>,
    started_at: Option<Timestamp>,
    finished_at: Option<Timestamp>,
}

impl SlimPod {
    /// Reads only the fields that policies need, so that a mistake elsewhere in a saved pod does no harm.
    pub fn of_manifest(pod: &Value) -> Self {
        let metadata = &pod["metadata"];
        let phase = PodPhase::deserialize(&pod["status"]["phase"]).ok();
        let metadata = Value::from_iter(
            ["name", "generateName", "creationTimestamp", "labels", "annotations", "ownerReferences"]
                .map(|it| (it, metadata[it].clone())),
        );
        let mut slim = Self::from(RawPod {
            metadata: RawMeta::deserialize(metadata).ok(),
            spec: None,
            status: Some(RawPodStatus { phase, ..RawPodStatus::default() }),
        });
        slim.meta.deleting = !pod["metadata"]["deletionTimestamp"].is_null();
        slim
    }
}

impl From<RawPod> for SlimPod {
    fn from(raw: RawPod) -> Self {
        let mut metadata = raw.metadata.unwrap_or_default();
        let mut spec = raw.spec.unwrap_or_default();
        let status = raw.status.unwrap_or_default();
        let labels = metadata.bounded_labels();
        let annotations = metadata.take_annotations();
        let generate_name = metadata.generate_name.take();
        let deletion_due = metadata.deletion_timestamp;
        let meta = Meta::from(metadata);
        let ready_condition = status.conditions.find("Ready", "True");
        let ready = ready_condition.is_some();
        let ready_since = ready_condition.and_then(|condition| condition.last_transition_time);
        let is_held_up = !ready && status.phase != Some(PodPhase::Succeeded);
        let not_ready = is_held_up.then(|| {
            Box::new(spec.not_ready_detail(
                &meta.name,
                &status,
                annotations.default_container,
                annotations.restart_mark,
            ))
        });
        let not_scheduled = status.conditions.find("PodScheduled", "False");
        let refusal = not_scheduled.filter(|it| it.reason.as_deref() != Some("SchedulingGated"));
        let sidecars = BTreeSet::from_iter(spec.sidecars().map(|sidecar| &sidecar.name));
        let init = status.init_container_statuses.into_iter().flatten().map(|container| {
            let is_sidecar = sidecars.contains(&container.name);
            container.record(if is_sidecar { ContainerRole::Sidecar } else { ContainerRole::Init })
        });
        let main = status.container_statuses.into_iter().flatten();
        let containers =
            init.chain(main.map(|container| container.record(ContainerRole::Main))).take(MOST_CONTAINERS).collect();
        let rare = RareFields {
            skip_policies: annotations.skip_policies,
            generate_name: if meta.owner.is_none() { generate_name } else { None },
            deletion_due,
            repels: spec.take_anti_affinity(&meta.namespace),
            host_ports: spec.host_ports(),
        };

        Self {
            labels,
            applied: annotations.applied.map(Arc::from),
            content_rules: Arc::default(),
            mirror: annotations.mirror.is_some(),
            phase: status.phase.unwrap_or_default(),
            ready,
            ready_since,
            not_ready,
            scheduled: spec.node_name.as_ref().is_some_and(|node| !node.is_empty()),
            has_sandbox: status.conditions.holds("PodReadyToStartContainers"),
            unscheduled: refusal.map(|condition| {
                let tolerations = spec.tolerations.take().into_iter().flatten().take(MOST_TOLERATIONS).collect();
                Box::new(Unscheduled { message: condition.record().message, tolerations })
            }),
            report: status.reason.map(|reason| Box::new(Condition { reason, message: message(status.message) })),
            containers,
            rare: (rare != RareFields::default()).then(|| rare.into()),
            meta,
        }
    }
}

impl RawPodSpec {
    fn not_ready_detail(
        &self,
        pod: &str,
        status: &RawPodStatus,
        default_container: Option<Box<str>>,
        restart_mark: Option<Box<str>>,
    ) -> NotReadyDetail {
        let conditions = &status.conditions;
        let is_unseen =
            self.node_name.as_ref().is_none_or(String::is_empty) && conditions.holds("PodScheduled").is_none();
        let claims = self.volumes.iter().flatten().filter_map(|volume| match &volume.persistent_volume_claim {
            Some(claim) => claim.name.clone(),
            None => volume.ephemeral.and(volume.name.as_ref()).map(|volume| format!("{pod}-{volume}").into()),
        });
        let mut gates = self.readiness_gates.iter().flatten().filter_map(|gate| gate.name.as_ref());
        let closed = gates.find(|gate| conditions.holds(gate) != Some(true)).cloned();
        let first_container = || Some(abridged(self.containers.as_ref()?.first()?.name.as_ref()?, 63).into());
        NotReadyDetail {
            scheduling_gate: self.scheduling_gates.iter().flatten().find_map(|gate| gate.name.clone()),
            silent_scheduler: is_unseen.then(|| self.scheduler_name.as_deref().unwrap_or("default-scheduler").into()),
            nominated_node: status.nominated_node_name.clone().filter(|node| !node.is_empty()),
            node: self
                .node_name
                .as_deref()
                .filter(|node| !node.is_empty() && matches!(status.phase, Some(PodPhase::Pending | PodPhase::Running)))
                .map(|node| abridged(node, NAME_LIMIT).into()),
            claims: claims.take(MOST_CLAIMS).collect(),
            readiness_gate: closed
                .zip(conditions.find("ContainersReady", "True").and_then(|it| it.last_transition_time)),
            main_container: default_container.map(Arc::from).or_else(first_container),
            restart_mark: restart_mark.map(Arc::from),
            last_change: conditions.last_change(),
        }
    }

    fn sidecars(&self) -> impl Iterator<Item = &RawContainer> {
        self.init_containers.iter().flatten().filter(|container| container.restart_policy.as_deref() == Some("Always"))
    }

    /// The host ports as the scheduler counts them: a plain init container holds no port.
    fn host_ports(&self) -> Box<[HostPort]> {
        let on_host_network = self.host_network == Some(true);
        let containers = self.sidecars().chain(self.containers.iter().flatten());
        let ports = containers.flat_map(|container| container.ports.iter().flatten());
        let host_port = |port: &RawPort| {
            let number = if on_host_network { port.container_port } else { port.host_port }?;
            (number > 0).then(|| HostPort { number, protocol: port.protocol.unwrap_or_default() })
        };
        ports.filter_map(host_port).take(MOST_HOST_PORTS).collect()
    }

    fn take_anti_affinity(&mut self, own_namespace: &str) -> Box<[Selector]> {
        let terms = self.affinity.take().and_then(|affinity| affinity.pod_anti_affinity?.required);
        let reaches_own_namespace = |term: &RawTerm| {
            let named = term.namespaces.as_deref().unwrap_or_default();
            // A namespace's labels are not known here, so a selector is taken to match.
            named.is_empty() || term.namespace_selector.is_some() || named.iter().any(|name| **name == *own_namespace)
        };
        let selectors =
            terms.into_iter().flatten().filter(reaches_own_namespace).filter_map(|term| term.label_selector);
        let words = |selector: &Selector| 1 + selector.requirements().map(|rule| 1 + rule.values.len()).sum::<usize>();
        within(MOST_SELECTOR_WORDS, selectors, words).collect()
    }
}

impl RawContainerStatus {
    fn record(self, role: ContainerRole) -> ContainerStatus {
        let state = match self.state.unwrap_or_default() {
            RawState { running: Some(run), .. } => ContainerState::Running { since: run.started_at },
            RawState { terminated: Some(run), .. } => ContainerState::Terminated(run.exit()),
            RawState { waiting, .. } => {
                let waiting = waiting.unwrap_or_default();
                let reason = waiting.reason.unwrap_or_default();
                let image = message(self.image);
                ContainerState::Waiting(Box::new(ContainerWaiting { reason, message: message(waiting.message), image }))
            }
        };
        ContainerStatus {
            name: self.name.unwrap_or_default().into(),
            role,
            ready: self.ready == Some(true),
            restarts: self.restart_count.unwrap_or_default(),
            state,
            last_exit: self.last_state.and_then(|last| last.terminated).map(RawRun::exit),
        }
    }
}

impl RawRun {
    fn exit(self) -> Box<ContainerExit> {
        let reason = self.reason.unwrap_or_default();
        Box::new(ContainerExit {
            code: self.exit_code.unwrap_or_default(),
            message: if is_start_failure(&reason) { message(self.message) } else { Box::default() },
            reason: reason.into(),
            started: self.started_at,
            finished: self.finished_at,
        })
    }
}
