//! The record of a Pod.

mod raw;

use std::sync::Arc;

use serde::Deserialize;

use super::record::AppliedPolicies;
use super::{Condition, Meta, PackedLabels, Timestamp, Toleration, workload_name};
use crate::api::Selector;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "raw::RawPod")]
pub struct SlimPod {
    pub meta: Meta,
    pub labels: PackedLabels,
    /// The policies in the annotation `podtailor.dev/applied`, what they added, and the hashes of what they read.
    pub applied: Option<Arc<str>>,
    /// The policies whose `match` and `exclude` the pod passes. The record keeps no spec, so the code that reads the
    /// pod's JSON has to fill this in.
    pub content_rules: Arc<[u64]>,
    /// Whether it stands for a kubelet's static pod.
    pub mirror: bool,
    pub phase: PodPhase,
    pub ready: bool,
    /// When it last became Ready, while it is.
    pub ready_since: Option<Timestamp>,
    /// Whether it has a node.
    pub scheduled: bool,
    /// `PodReadyToStartContainers`, which is absent until the kubelet has seen the pod.
    pub has_sandbox: Option<bool>,
    pub unscheduled: Option<Box<Unscheduled>>,
    /// None while the pod is ready, and once it has succeeded.
    pub not_ready: Option<Box<NotReadyDetail>>,
    /// `status.reason` and `status.message`, which say why a node refused or evicted it.
    pub report: Option<Box<Condition>>,
    /// The containers that have a status, init containers first.
    pub containers: Box<[ContainerStatus]>,
    pub rare: Option<Box<RareFields>>,
}

/// The fields that few pods have. They are boxed together, so that the other pods pay for only one pointer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RareFields {
    skip_policies: Option<Box<str>>,
    /// Kept for a pod with no controller, because the pod had no other name when it was admitted.
    generate_name: Option<Box<str>>,
    deletion_due: Option<Timestamp>,
    repels: Box<[Selector]>,
    host_ports: Box<[HostPort]>,
}

/// The details that are needed only to explain why a pod is not ready.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NotReadyDetail {
    pub scheduling_gate: Option<Box<str>>,
    /// The name of the pod's scheduler, for as long as that has said nothing about the pod.
    pub silent_scheduler: Option<Arc<str>>,
    pub nominated_node: Option<Box<str>>,
    /// Its node, until the pod ends.
    pub node: Option<Box<str>>,
    pub claims: Box<[Box<str>]>,
    /// A readiness gate that is not true, and since when all the containers are ready.
    pub readiness_gate: Option<(Box<str>, Timestamp)>,
    /// The default container, or else the first.
    pub main_container: Option<Arc<str>>,
    /// The annotation `podtailor.dev/restarted`, which the pod has from its template.
    pub restart_mark: Option<Arc<str>>,
    /// The last time that any condition of the pod changed.
    pub last_change: Option<Timestamp>,
}

/// A pod that its scheduler has found no node for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unscheduled {
    /// The scheduler's words.
    pub message: Box<str>,
    pub tolerations: Box<[Toleration]>,
}

impl Unscheduled {
    /// Whether the scheduler blames taints without naming them.
    pub fn blames_unnamed_taints(&self) -> bool {
        self.message.contains("untolerated taint(s)")
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum PodPhase {
    #[default]
    Pending,
    Running,
    Succeeded,
    Failed,
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ContainerStatus {
    pub name: Arc<str>,
    pub role: ContainerRole,
    pub ready: bool,
    pub restarts: u32,
    pub state: ContainerState,
    /// How its previous run ended.
    pub last_exit: Option<Box<ContainerExit>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContainerRole {
    Init,
    /// An init container that keeps running.
    Sidecar,
    Main,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ContainerState {
    Waiting(Box<ContainerWaiting>),
    Running { since: Option<Timestamp> },
    Terminated(Box<ContainerExit>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ContainerWaiting {
    pub reason: Box<str>,
    pub message: Box<str>,
    pub image: Box<str>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ContainerExit {
    pub code: i32,
    pub reason: Arc<str>,
    /// The runtime's words for a container that could not start. A container's own last words may be secret, and are
    /// not kept.
    pub message: Box<str>,
    pub started: Option<Timestamp>,
    pub finished: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HostPort {
    pub number: i32,
    protocol: Protocol,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Protocol {
    Udp,
    Sctp,
    #[default]
    #[serde(other)]
    Tcp,
}

impl SlimPod {
    /// The texts that the pods of one workload have in common, and that are most of a record's size.
    pub fn common_texts(&mut self) -> impl Iterator<Item = &mut Arc<str>> {
        let not_ready = self
            .not_ready
            .iter_mut()
            .flat_map(|it| [&mut it.silent_scheduler, &mut it.main_container, &mut it.restart_mark])
            .flatten();
        let containers = self.containers.iter_mut().flat_map(ContainerStatus::common_texts);
        let own = [&mut self.labels.0, &mut self.meta.namespace];
        own.into_iter().chain(&mut self.applied).chain(not_ready).chain(containers)
    }

    /// The annotation `podtailor.dev/skip-policies`.
    pub fn skip_policies(&self) -> &str {
        self.rare.as_ref().and_then(|it| it.skip_policies.as_deref()).unwrap_or_default()
    }

    /// The selectors of its required anti-affinity, as far as that reaches its own namespace.
    pub fn anti_affinity(&self) -> &[Selector] {
        self.rare.as_ref().map_or(&[], |it| &it.repels)
    }

    /// For a pod that is being deleted, when its grace period ends.
    pub fn deletion_due(&self) -> Option<Timestamp> {
        self.rare.as_ref().and_then(|it| it.deletion_due)
    }

    pub fn host_ports(&self) -> &[HostPort] {
        self.rare.as_ref().map_or(&[], |it| &it.host_ports)
    }

    /// The name of the pod's workload, as [`workload_of`](super::workload_of) gave it at admission.
    pub fn workload(&self) -> &str {
        let generate_name = self.rare.as_ref().and_then(|it| it.generate_name.as_deref());
        let Some(owner) = &self.meta.owner else { return generate_name.unwrap_or(&self.meta.name) };
        workload_name(owner.kind.map_or("", |kind| kind.name), &owner.name, self.labels.get("pod-template-hash"))
    }

    pub fn record(&self) -> AppliedPolicies<'_> {
        AppliedPolicies::new(self.applied.as_deref().unwrap_or_default())
    }

    /// Says which policy added a container or volume, as in " (added by the policy logs)". Empty if none did.
    pub fn origin_of(&self, list: &str, is_meant: impl Fn(&str) -> bool) -> String {
        let mut parts = self.record().added();
        let part = parts.find(|part| part.list == list && is_meant(part.name));
        part.map(|part| format!(" (added by the policy {})", part.policy)).unwrap_or_default()
    }

    pub fn is_finished(&self) -> bool {
        matches!(self.phase, PodPhase::Succeeded | PodPhase::Failed)
    }

    /// When the last of its running containers started.
    pub fn last_start(&self) -> Option<Timestamp> {
        self.containers.iter().filter_map(ContainerStatus::running_since).max()
    }

    /// The node controller marks the pods of a silent node as not Ready, and leaves their containers' statuses alone. A
    /// kubelet never reports that, except behind a readiness gate.
    pub fn shows_a_lost_node(&self) -> bool {
        let is_ungated = self.not_ready.as_ref().is_some_and(|it| it.readiness_gate.is_none());
        let mut lasting = self.containers.iter().filter(|container| container.role != ContainerRole::Init).peekable();
        self.phase == PodPhase::Running && is_ungated && lasting.peek().is_some() && lasting.all(|it| it.ready)
    }

    /// The node on which it is not Ready. If it was not Ready before that node was lost, nothing in it shows the loss.
    pub fn unready_on(&self) -> Option<&str> {
        self.not_ready.as_ref()?.node.as_deref()
    }

    /// Whether only the nodes can tell why it is not scheduled.
    pub fn is_kept_out_by_a_taint(&self) -> bool {
        self.unscheduled.as_deref().is_some_and(Unscheduled::blames_unnamed_taints)
    }

    /// The pod's claims while the scheduler refuses it, since one of them may be the reason.
    pub fn suspect_claims(&self) -> &[Box<str>] {
        if self.unscheduled.is_some() { self.not_ready.as_ref().map_or(&[], |it| &it.claims) } else { &[] }
    }

    /// Whether it is neither finished nor being deleted.
    pub fn is_active(&self) -> bool {
        !self.is_finished() && !self.meta.deleting
    }

    /// Whether a copy of this pod could not run beside it: by required anti-affinity against its own labels, a host
    /// port, or a port on the host network.
    pub fn excludes_peers(&self) -> bool {
        self.repels(self) || !self.host_ports().is_empty()
    }

    /// Whether this pod's required anti-affinity selects another pod of its namespace.
    pub fn repels(&self, other: &SlimPod) -> bool {
        self.anti_affinity().iter().any(|selector| selector.matches(&other.labels))
    }
}

impl ContainerStatus {
    /// In this run or the one before.
    pub fn has_exited_with_an_error(&self) -> bool {
        let exit =
            if let ContainerState::Terminated(exit) = &self.state { Some(exit) } else { self.last_exit.as_ref() };
        exit.is_some_and(|exit| exit.code != 0)
    }

    pub fn running_since(&self) -> Option<Timestamp> {
        if let ContainerState::Running { since } = self.state { since } else { None }
    }

    fn common_texts(&mut self) -> impl Iterator<Item = &mut Arc<str>> {
        let exit = if let ContainerState::Terminated(exit) = &mut self.state { Some(exit) } else { None };
        exit.into_iter().chain(&mut self.last_exit).map(|exit| &mut exit.reason).chain([&mut self.name])
    }
}

impl ContainerExit {
    pub fn could_not_start(&self) -> bool {
        is_start_failure(&self.reason)
    }
}

fn is_start_failure(reason: &str) -> bool {
    matches!(reason, "StartError" | "ContainerCannotRun")
}
