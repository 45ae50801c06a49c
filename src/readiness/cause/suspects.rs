//! Which parts of a pod's spec a cause points to, going by the words that Kubernetes has for it.
//!
//! Nothing here knows of policies. `fleet::attribution` decides whether the workload or a policy set a part.

use std::sync::Arc;

use super::Cause;
use crate::inventory::{ContainerRole, ContainerState, ContainerStatus, PodSetting, SlimPod};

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
    Setting(PodSetting),
    /// A setting that the pod would need, and lacks.
    Lacking(PodSetting),
    /// A value that Kubernetes quotes, and the fields of a pod or a container that can hold it.
    Value(&'static [&'static str], String),
    /// There is no room for so much of something such as `requests.cpu`.
    Amount(String),
}

/// What a phrase says of a pod.
#[derive(Clone, Copy)]
enum PhraseMeaning {
    Setting(PodSetting),
    Lacking(PodSetting),
    /// The name that follows the phrase is a value of one of these fields.
    Value(&'static [&'static str]),
    /// `KEY in KIND NAME` follows, of a Secret or a ConfigMap.
    Key,
    /// The registry gave no answer about the image, which a node's own copy would have made up for.
    RegistryDown,
    /// A list of containers follows, or one.
    Containers,
    Volumes,
    /// A list of resources follows, or one. Without a prefix such as `limits.`, each is a request.
    Amounts,
    /// The resource follows whose limit is at fault.
    Limit,
}

const SECRETS: PhraseMeaning = PhraseMeaning::Value(&["env.valueFrom.secretKeyRef.name", "envFrom.secretRef.name"]);
const CONFIG_MAPS: PhraseMeaning =
    PhraseMeaning::Value(&["env.valueFrom.configMapKeyRef.name", "envFrom.configMapRef.name"]);
const CLAIMS: PhraseMeaning = PhraseMeaning::Value(&["volumes.persistentVolumeClaim.claimName"]);

type Phrases = &'static [(&'static str, PhraseMeaning)];

/// These phrases come from the API server's admission plugins and validation.
const REFUSALS: Phrases = &[
    ("serviceaccount \"", PhraseMeaning::Value(&["serviceAccountName"])),
    ("no PriorityClass with name ", PhraseMeaning::Value(&["priorityClassName"])),
    ("RuntimeClass \"", PhraseMeaning::Value(&["runtimeClassName"])),
    (", requested: ", PhraseMeaning::Amounts),
    ("maximum ", PhraseMeaning::Limit),
    ("minimum ", PhraseMeaning::Amounts),
    ("must be less than or equal to ", PhraseMeaning::Amounts),
    (" for: ", PhraseMeaning::Containers),
    ("container \"", PhraseMeaning::Containers),
    ("containers \"", PhraseMeaning::Containers),
    ("volume \"", PhraseMeaning::Volumes),
    ("volumes \"", PhraseMeaning::Volumes),
    ("host namespaces (", PhraseMeaning::Setting(PodSetting::HostNamespaces)),
    ("hostPort (", PhraseMeaning::Setting(PodSetting::HostPort)),
    ("must not set securityContext.privileged", PhraseMeaning::Setting(PodSetting::Privileges)),
    ("in securityContext.capabilities.add", PhraseMeaning::Setting(PodSetting::Privileges)),
    ("must not set runAsUser=0", PhraseMeaning::Setting(PodSetting::User)),
    ("must set securityContext.runAsNonRoot", PhraseMeaning::Lacking(PodSetting::User)),
    ("must set securityContext.seccompProfile", PhraseMeaning::Lacking(PodSetting::Seccomp)),
];
/// The scheduler's filters, the last to run first. It gives each node the first filter that refused it, so the one that
/// stands highest here turned away the nodes that all the others had let through.
const FILTERS: Phrases = &[
    ("didn't match pod anti-affinity rules", PhraseMeaning::Setting(PodSetting::PodAntiAffinity)),
    ("didn't satisfy existing pods anti-affinity rules", PhraseMeaning::Setting(PodSetting::PodAntiAffinity)),
    ("didn't match pod affinity rules", PhraseMeaning::Setting(PodSetting::PodAffinity)),
    ("didn't match pod topology spread constraints", PhraseMeaning::Setting(PodSetting::Spread)),
    ("didn't match PersistentVolume's node affinity", PhraseMeaning::Setting(PodSetting::Claims)),
    ("volume node affinity conflict", PhraseMeaning::Setting(PodSetting::Claims)),
    ("did not have enough free storage", PhraseMeaning::Setting(PodSetting::Claims)),
    ("Insufficient ", PhraseMeaning::Amounts),
    ("didn't have free ports", PhraseMeaning::Setting(PodSetting::HostPort)),
    ("didn't match Pod's node affinity/selector", PhraseMeaning::Setting(PodSetting::NodeSelection)),
    ("untolerated taint", PhraseMeaning::Lacking(PodSetting::Tolerations)),
    ("the scheduler ", PhraseMeaning::Value(&["schedulerName"])),
];
const DEADLOCKS: Phrases = &[
    ("out by anti-affinity", PhraseMeaning::Setting(PodSetting::PodAntiAffinity)),
    ("out by host port", PhraseMeaning::Setting(PodSetting::HostPort)),
    ("out by holding its volume", PhraseMeaning::Setting(PodSetting::Claims)),
];
const VOLUMES: Phrases = &[
    ("volume \"", PhraseMeaning::Volumes),
    ("persistentvolumeclaim \"", CLAIMS),
    ("waits for the claim ", CLAIMS),
    // These name a PersistentVolume or nothing, and no part of the pod.
    ("AttachVolume.", PhraseMeaning::Setting(PodSetting::Claims)),
    ("Volume is already", PhraseMeaning::Setting(PodSetting::Claims)),
    ("nodes are available", PhraseMeaning::Setting(PodSetting::Claims)),
];
const REJECTIONS: Phrases = &[
    ("enough resource: ", PhraseMeaning::Amounts),
    ("forbidden sysctl: \"", PhraseMeaning::Value(&["securityContext.sysctls.name"])),
    ("Predicate NodeAffinity failed", PhraseMeaning::Setting(PodSetting::NodeSelection)),
    ("Cannot enforce AppArmor", PhraseMeaning::Setting(PodSetting::AppArmor)),
    ("EmptyDir volume \"", PhraseMeaning::Volumes),
    ("ephemeral storage limit", PhraseMeaning::Setting(PodSetting::StorageLimit)),
    ("exceeds the total limit of containers", PhraseMeaning::Setting(PodSetting::StorageLimit)),
];
const SANDBOXES: Phrases = &[
    ("no runtime for", PhraseMeaning::Setting(PodSetting::RuntimeClass)),
    ("runtime handler", PhraseMeaning::Setting(PodSetting::RuntimeClass)),
    ("RuntimeClass", PhraseMeaning::Setting(PodSetting::RuntimeClass)),
    ("sysctl \"", PhraseMeaning::Value(&["securityContext.sysctls.name"])),
    ("seccomp", PhraseMeaning::Setting(PodSetting::Seccomp)),
    ("memory limit too low", PhraseMeaning::Setting(PodSetting::MemoryLimit)),
];
const PULLS: Phrases = &[
    ("pull policy of ", PhraseMeaning::Value(&["imagePullPolicy"])),
    ("401 Unauthorized", PhraseMeaning::Setting(PodSetting::PullSecrets)),
    ("403 Forbidden", PhraseMeaning::Setting(PodSetting::PullSecrets)),
    ("no basic auth credentials", PhraseMeaning::Lacking(PodSetting::PullSecrets)),
    ("failed to do request", PhraseMeaning::RegistryDown),
    ("dial tcp", PhraseMeaning::RegistryDown),
    ("Too Many Requests", PhraseMeaning::RegistryDown),
    ("toomanyrequests", PhraseMeaning::RegistryDown),
    ("Service Unavailable", PhraseMeaning::RegistryDown),
];
const STARTS: Phrases = &[
    ("secret \"", SECRETS),
    ("configmap \"", CONFIG_MAPS),
    ("couldn't find key ", PhraseMeaning::Key),
    ("container has runAsNonRoot", PhraseMeaning::Setting(PodSetting::User)),
    ("breaks non-root policy", PhraseMeaning::Setting(PodSetting::User)),
    ("exec: \"", PhraseMeaning::Setting(PodSetting::Command)),
    ("chdir to cwd (\"", PhraseMeaning::Value(&["workingDir"])),
    ("to rootfs at \"", PhraseMeaning::Value(&["volumeMounts.mountPath"])),
    ("for volumeMount \"", PhraseMeaning::Value(&["volumeMounts.name"])),
    ("seccomp", PhraseMeaning::Setting(PodSetting::Seccomp)),
    ("apparmor", PhraseMeaning::Setting(PodSetting::AppArmor)),
    ("memory limit too low", PhraseMeaning::Setting(PodSetting::MemoryLimit)),
    ("PostStartHook", PhraseMeaning::Setting(PodSetting::PostStart)),
    ("lifecycle hook", PhraseMeaning::Setting(PodSetting::PostStart)),
];
/// The first that fits decides, since a probe's output comes last and can say anything.
const EXITS: Phrases = &[
    ("killed by its liveness probe", PhraseMeaning::Setting(PodSetting::LivenessProbe)),
    ("killed by its startup probe", PhraseMeaning::Setting(PodSetting::StartupProbe)),
    ("killed by its postStart hook", PhraseMeaning::Setting(PodSetting::PostStart)),
    ("OOMKilled", PhraseMeaning::Setting(PodSetting::MemoryLimit)),
    ("exit code", PhraseMeaning::Setting(PodSetting::Command)),
];
const PROBES: Phrases = &[
    ("is not ready: Readiness probe", PhraseMeaning::Setting(PodSetting::ReadinessProbe)),
    ("is not ready: Liveness probe", PhraseMeaning::Setting(PodSetting::LivenessProbe)),
];
const GATES: Phrases = &[("readiness gate ", PhraseMeaning::Value(&["readinessGates.conditionType"]))];

impl Site {
    pub(super) fn in_pod(self, pod: &SlimPod) -> Self {
        Self { pod: Some(SitePod { applied: pod.applied.clone().unwrap_or_default() }), ..self }
    }

    pub(super) fn in_container(pod: &SlimPod, container: &ContainerStatus) -> Self {
        let is_init = container.role != ContainerRole::Main;
        let default = if is_init { None } else { pod.not_ready.as_ref().and_then(|it| it.main_container.as_ref()) };
        let first = pod.containers.iter().find(|other| (other.role != ContainerRole::Main) == is_init);
        let is_primary = default.or(first.map(|first| &first.name)) == Some(&container.name);
        let suspects = vec![Suspect::Container(container.name.to_string())];
        let container = Some(SiteContainer { name: container.name.clone(), is_init, is_primary });
        Self { pod: None, container, suspects }.in_pod(pod)
    }

    /// The site of a container that cannot get its image.
    pub(super) fn in_image(pod: &SlimPod, container: &ContainerStatus) -> Self {
        let mut site = Self::in_container(pod, container);
        if let ContainerState::Waiting(waiting) = &container.state {
            site.suspects.push(Suspect::Image(waiting.image.to_string()));
        }
        site
    }

    /// Adds the suspects that a cause's message names.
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
            // The sites of these causes are complete already. An old pod's site was read with that pod's own cause.
            Cause::InvalidImageName | Cause::NodeLost | Cause::HeldBySidecar | Cause::StuckOnOldPod => return self,
        };
        for (phrase, reading) in phrases.iter().filter(|(phrase, _)| message.contains(phrase)).take(most) {
            self.suspects.extend(message.split(phrase).skip(1).flat_map(|rest| reading.of(rest)));
        }
        self
    }
}

impl PhraseMeaning {
    /// `rest` is what follows the phrase.
    fn of(self, rest: &str) -> Vec<Suspect> {
        let first = || names(rest).take(1);
        match self {
            PhraseMeaning::Setting(setting) => vec![Suspect::Setting(setting)],
            PhraseMeaning::Lacking(setting) => vec![Suspect::Lacking(setting)],
            PhraseMeaning::Value(fields) => first().map(|name| Suspect::Value(fields, name.to_owned())).collect(),
            PhraseMeaning::Key => {
                let Some((key, holder)) = rest.split_once(" in ") else { return Vec::new() };
                let (fields, name): (&[&str], _) = match holder.split_once(' ') {
                    Some(("Secret", name)) => (&["env.valueFrom.secretKeyRef.key"], name),
                    Some(("ConfigMap", name)) => (&["env.valueFrom.configMapKeyRef.key"], name),
                    _ => return Vec::new(),
                };
                names(name).take(1).map(|name| Suspect::Value(fields, format!("{name}:{key}"))).collect()
            }
            PhraseMeaning::RegistryDown => vec![Suspect::Value(&["imagePullPolicy"], "Always".to_owned())],
            PhraseMeaning::Containers => names(rest).map(|name| Suspect::Container(name.to_owned())).collect(),
            PhraseMeaning::Volumes => names(rest).map(|name| Suspect::Volume(name.to_owned())).collect(),
            PhraseMeaning::Limit => first().map(|resource| Suspect::Amount(format!("limits.{resource}"))).collect(),
            PhraseMeaning::Amounts => names(rest).map(|entry| Suspect::Amount(amount_name(entry))).collect(),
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
