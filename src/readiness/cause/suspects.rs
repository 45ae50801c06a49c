//! Which parts of a pod's spec a cause points to, going by the words that Kubernetes has for it.
//!
//! Nothing here knows of policies. Whose a part is, the workload's or a policy's, is for `defaults::attribution` to say.

use std::sync::Arc;

use super::Cause;
use crate::inventory::{Container, ContainerRole, ContainerState, Pod, Setting};

/// Where a cause lies.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Site {
    /// None for a pod that could not be created.
    pub pod: Option<SitePod>,
    /// None for a cause that lies in the pod as a whole.
    pub container: Option<SiteContainer>,
    pub suspects: Vec<Suspect>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SitePod {
    /// Its annotation `podtailor.dev/applied`.
    pub applied: Arc<str>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SiteContainer {
    pub name: Arc<str>,
    pub is_init: bool,
    /// Whether it is the pod's default container, or its first init container.
    pub is_primary: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Suspect {
    /// All of the container of this name.
    Container(String),
    Volume(String),
    Image(String),
    /// A setting whose value Kubernetes does not quote.
    Setting(Setting),
    /// A setting that the pod would need, and lacks.
    Lacking(Setting),
    /// A value that Kubernetes quotes, and the fields of a pod or a container that can hold it.
    Value(&'static [&'static str], String),
    /// There is no room for so much of something such as `requests.cpu`.
    Amount(String),
}

/// What a phrase says of a pod.
#[derive(Clone, Copy)]
enum Reading {
    Setting(Setting),
    Lacking(Setting),
    /// The name that follows the phrase is a value of one of these fields.
    Value(&'static [&'static str]),
    /// A list of containers follows, or one.
    Containers,
    Volumes,
    /// A list of resources follows, or one. Without a prefix such as `limits.`, each is a request.
    Amounts,
    /// The resource follows whose limit is at fault.
    Limit,
}

const SECRETS: Reading = Reading::Value(&["env.valueFrom.secretKeyRef.name", "envFrom.secretRef.name"]);
const CONFIG_MAPS: Reading = Reading::Value(&["env.valueFrom.configMapKeyRef.name", "envFrom.configMapRef.name"]);
const CLAIMS: Reading = Reading::Value(&["volumes.persistentVolumeClaim.claimName"]);

type Phrases = &'static [(&'static str, Reading)];

/// From the API server's admission plugins and validation.
const REFUSALS: Phrases = &[
    ("serviceaccount \"", Reading::Value(&["serviceAccountName"])),
    ("no PriorityClass with name ", Reading::Value(&["priorityClassName"])),
    ("RuntimeClass \"", Reading::Value(&["runtimeClassName"])),
    (", requested: ", Reading::Amounts),
    ("maximum ", Reading::Limit),
    ("minimum ", Reading::Amounts),
    ("must be less than or equal to ", Reading::Amounts),
    (" for: ", Reading::Containers),
    ("container \"", Reading::Containers),
    ("containers \"", Reading::Containers),
    ("volume \"", Reading::Volumes),
    ("volumes \"", Reading::Volumes),
    ("host namespaces (", Reading::Setting(Setting::HostNamespaces)),
    ("hostPort (", Reading::Setting(Setting::HostPort)),
    ("must not set securityContext.privileged", Reading::Setting(Setting::Privileges)),
    ("in securityContext.capabilities.add", Reading::Setting(Setting::Privileges)),
    ("must not set runAsUser=0", Reading::Setting(Setting::User)),
    ("must set securityContext.runAsNonRoot", Reading::Lacking(Setting::User)),
    ("must set securityContext.seccompProfile", Reading::Lacking(Setting::Seccomp)),
];
/// The scheduler's filters, the last to run first. It gives each node the first filter that refused it, so the one that
/// stands highest here turned away the nodes that all the others had let through.
const FILTERS: Phrases = &[
    ("didn't match pod anti-affinity rules", Reading::Setting(Setting::PodAntiAffinity)),
    ("didn't satisfy existing pods anti-affinity rules", Reading::Setting(Setting::PodAntiAffinity)),
    ("didn't match pod affinity rules", Reading::Setting(Setting::PodAffinity)),
    ("didn't match pod topology spread constraints", Reading::Setting(Setting::Spread)),
    ("didn't match PersistentVolume's node affinity", Reading::Setting(Setting::Claims)),
    ("volume node affinity conflict", Reading::Setting(Setting::Claims)),
    ("did not have enough free storage", Reading::Setting(Setting::Claims)),
    ("Insufficient ", Reading::Amounts),
    ("didn't have free ports", Reading::Setting(Setting::HostPort)),
    ("didn't match Pod's node affinity/selector", Reading::Setting(Setting::NodeSelection)),
    ("untolerated taint", Reading::Lacking(Setting::Tolerations)),
    ("the scheduler ", Reading::Value(&["schedulerName"])),
];
const DEADLOCKS: Phrases = &[
    ("out by anti-affinity", Reading::Setting(Setting::PodAntiAffinity)),
    ("out by host port", Reading::Setting(Setting::HostPort)),
    ("out by holding its volume", Reading::Setting(Setting::Claims)),
];
const VOLUMES: Phrases = &[
    ("volume \"", Reading::Volumes),
    ("persistentvolumeclaim \"", CLAIMS),
    ("waits for the claim ", CLAIMS),
    // These name a PersistentVolume or nothing, and no part of the pod.
    ("AttachVolume.", Reading::Setting(Setting::Claims)),
    ("Volume is already", Reading::Setting(Setting::Claims)),
    ("nodes are available", Reading::Setting(Setting::Claims)),
];
const REJECTIONS: Phrases = &[
    ("enough resource: ", Reading::Amounts),
    ("forbidden sysctl: \"", Reading::Value(&["securityContext.sysctls.name"])),
    ("Predicate NodeAffinity failed", Reading::Setting(Setting::NodeSelection)),
    ("Cannot enforce AppArmor", Reading::Setting(Setting::AppArmor)),
    ("EmptyDir volume \"", Reading::Volumes),
    ("ephemeral storage limit", Reading::Setting(Setting::StorageLimit)),
    ("exceeds the total limit of containers", Reading::Setting(Setting::StorageLimit)),
];
const SANDBOXES: Phrases = &[
    ("no runtime for", Reading::Setting(Setting::RuntimeClass)),
    ("runtime handler", Reading::Setting(Setting::RuntimeClass)),
    ("RuntimeClass", Reading::Setting(Setting::RuntimeClass)),
    ("sysctl \"", Reading::Value(&["securityContext.sysctls.name"])),
    ("seccomp", Reading::Setting(Setting::Seccomp)),
    ("memory limit too low", Reading::Setting(Setting::MemoryLimit)),
];
const PULLS: Phrases = &[
    ("pull policy of ", Reading::Value(&["imagePullPolicy"])),
    ("401 Unauthorized", Reading::Setting(Setting::PullSecrets)),
    ("403 Forbidden", Reading::Setting(Setting::PullSecrets)),
    ("no basic auth credentials", Reading::Lacking(Setting::PullSecrets)),
];
const STARTS: Phrases = &[
    ("secret \"", SECRETS),
    (" in Secret ", SECRETS),
    ("configmap \"", CONFIG_MAPS),
    (" in ConfigMap ", CONFIG_MAPS),
    ("container has runAsNonRoot", Reading::Setting(Setting::User)),
    ("breaks non-root policy", Reading::Setting(Setting::User)),
    ("exec: \"", Reading::Setting(Setting::Command)),
    ("chdir to cwd (\"", Reading::Value(&["workingDir"])),
    ("to rootfs at \"", Reading::Value(&["volumeMounts.mountPath"])),
    ("for volumeMount \"", Reading::Value(&["volumeMounts.name"])),
    ("seccomp", Reading::Setting(Setting::Seccomp)),
    ("apparmor", Reading::Setting(Setting::AppArmor)),
    ("memory limit too low", Reading::Setting(Setting::MemoryLimit)),
    ("PostStartHook", Reading::Setting(Setting::PostStart)),
    ("lifecycle hook", Reading::Setting(Setting::PostStart)),
];
/// The first that fits decides, since a probe's output comes last and can say anything.
const EXITS: Phrases = &[
    ("killed by its liveness probe", Reading::Setting(Setting::LivenessProbe)),
    ("killed by its startup probe", Reading::Setting(Setting::StartupProbe)),
    ("killed by its postStart hook", Reading::Setting(Setting::PostStart)),
    ("OOMKilled", Reading::Setting(Setting::MemoryLimit)),
    ("exit code", Reading::Setting(Setting::Command)),
];
const PROBES: Phrases = &[
    ("is not ready: Readiness probe", Reading::Setting(Setting::ReadinessProbe)),
    ("is not ready: Liveness probe", Reading::Setting(Setting::LivenessProbe)),
];
const GATES: Phrases = &[("readiness gate ", Reading::Value(&["readinessGates.conditionType"]))];

impl Site {
    pub(super) fn in_pod(self, pod: &Pod) -> Self {
        Self { pod: Some(SitePod { applied: pod.applied.clone().unwrap_or_default() }), ..self }
    }

    pub(super) fn in_container(pod: &Pod, container: &Container) -> Self {
        let is_init = container.role != ContainerRole::Main;
        let default = pod.holdup.as_ref().and_then(|holdup| holdup.main_container.as_ref()).filter(|_| !is_init);
        let first = pod.containers.iter().find(|other| (other.role != ContainerRole::Main) == is_init);
        let is_primary = default.or(first.map(|first| &first.name)) == Some(&container.name);
        let site = Self {
            pod: None,
            container: Some(SiteContainer { name: container.name.clone(), is_init, is_primary }),
            suspects: vec![Suspect::Container(container.name.to_string())],
        };
        site.in_pod(pod)
    }

    /// For a container that cannot get its image.
    pub(super) fn in_image(pod: &Pod, container: &Container) -> Self {
        let mut site = Self::in_container(pod, container);
        if let ContainerState::Waiting(waiting) = &container.state {
            site.suspects.push(Suspect::Image(waiting.image.to_string()));
        }
        site
    }

    /// With the suspects that a cause's message names.
    pub(super) fn reading(mut self, cause: Cause, message: &str) -> Self {
        // What follows is about the pods that could make room, and not about this one.
        let message = message.split_once("preemption:").map_or(message, |(own, _)| own);
        let (phrases, most) = match cause {
            Cause::InvalidPod | Cause::FailedCreate => (REFUSALS, usize::MAX),
            Cause::RolloutDeadlock => (DEADLOCKS, 1),
            Cause::VolumeNotReady => (VOLUMES, usize::MAX),
            Cause::Unschedulable => (FILTERS, 1),
            Cause::PodRejected => (REJECTIONS, 1),
            Cause::SandboxFailed => (SANDBOXES, 1),
            Cause::ImagePullFailed => (PULLS, 1),
            Cause::ContainerConfigError => (STARTS, 1),
            Cause::CrashLoop => (EXITS, 1),
            Cause::ProbeFailed => (PROBES, 1),
            Cause::ReadinessGate => (GATES, 1),
            // Their sites are complete. That of an old pod was read with the pod's own cause.
            Cause::InvalidImageName | Cause::HeldBySidecar | Cause::StuckOnOldPod => return self,
        };
        for (phrase, reading) in phrases.iter().filter(|(phrase, _)| message.contains(phrase)).take(most) {
            self.suspects.extend(message.split(phrase).skip(1).flat_map(|rest| reading.of(rest)));
        }
        self
    }
}

impl Reading {
    /// `rest` is what follows the phrase.
    fn of(self, rest: &str) -> Vec<Suspect> {
        let first = || names(rest).take(1);
        match self {
            Reading::Setting(setting) => vec![Suspect::Setting(setting)],
            Reading::Lacking(setting) => vec![Suspect::Lacking(setting)],
            Reading::Value(fields) => first().map(|name| Suspect::Value(fields, name.to_owned())).collect(),
            Reading::Containers => names(rest).map(|name| Suspect::Container(name.to_owned())).collect(),
            Reading::Volumes => names(rest).map(|name| Suspect::Volume(name.to_owned())).collect(),
            Reading::Limit => first().map(|resource| Suspect::Amount(format!("limits.{resource}"))).collect(),
            Reading::Amounts => names(rest).map(|entry| Suspect::Amount(amount_name(entry))).collect(),
        }
    }
}

/// The names at the start of a text, written as `a,b` or, after the opening quote, as `a", "b"`.
fn names(text: &str) -> impl Iterator<Item = &str> {
    let quoted = text.split_inclusive("\", \"").scan(true, |goes_on, part| {
        let (name, after) = part.split_at(part.find(['"', ' ', ';']).unwrap_or(part.len()));
        std::mem::replace(goes_on, after == "\", \"").then_some(name)
    });
    quoted
        .flat_map(|list| list.split(','))
        .map(|name| name.trim_end_matches(['.', ':']))
        .filter(|name| !name.is_empty())
}

/// `requests.cpu`, from that or from `cpu`, with or without `=2` after it.
fn amount_name(entry: &str) -> String {
    let name = entry.split_once('=').map_or(entry, |(name, _)| name);
    if name.starts_with("requests.") || name.starts_with("limits.") {
        name.to_owned()
    } else {
        format!("requests.{name}")
    }
}
