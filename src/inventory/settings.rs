//! The settings of a pod that can keep it from running, and which of them a workload's own template makes.
//!
//! A record keeps no spec. This is just enough of one to tell a workload's own value from one that a policy filled in.

use std::collections::BTreeMap;

use serde_json::Value;

use super::fingerprint;
use crate::pod::{ContainerList, Quantity, entries, is_unset, items, name_of, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PodSetting {
    NodeSelection,
    Tolerations,
    PodAffinity,
    PodAntiAffinity,
    Spread,
    HostPort,
    HostNamespaces,
    Claims,
    RuntimeClass,
    PullSecrets,
    User,
    Privileges,
    Seccomp,
    AppArmor,
    Command,
    PostStart,
    ReadinessProbe,
    LivenessProbe,
    StartupProbe,
    MemoryLimit,
    StorageLimit,
}

/// Paths as [`values_at`] takes them.
type Paths = &'static [&'static str];

/// Each setting with its fields in a pod's spec, and its fields in a container.
const FIELDS: [(PodSetting, Paths, Paths); 21] = [
    (
        PodSetting::NodeSelection,
        &["nodeSelector", "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution"],
        &[],
    ),
    (PodSetting::Tolerations, &["tolerations"], &[]),
    (PodSetting::PodAffinity, &["affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution"], &[]),
    (PodSetting::PodAntiAffinity, &["affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution"], &[]),
    (PodSetting::Spread, &["topologySpreadConstraints"], &[]),
    (PodSetting::HostPort, &["hostNetwork"], &["ports.hostPort"]),
    (PodSetting::HostNamespaces, &["hostNetwork", "hostPID", "hostIPC"], &[]),
    (PodSetting::Claims, &["volumes.persistentVolumeClaim", "volumes.ephemeral"], &[]),
    (PodSetting::RuntimeClass, &["runtimeClassName"], &[]),
    (PodSetting::PullSecrets, &["imagePullSecrets"], &[]),
    (
        PodSetting::User,
        &["securityContext.runAsNonRoot", "securityContext.runAsUser"],
        &["securityContext.runAsNonRoot", "securityContext.runAsUser"],
    ),
    (PodSetting::Privileges, &[], &["securityContext.privileged", "securityContext.capabilities.add"]),
    (PodSetting::Seccomp, &["securityContext.seccompProfile"], &["securityContext.seccompProfile"]),
    (PodSetting::AppArmor, &["securityContext.appArmorProfile"], &["securityContext.appArmorProfile"]),
    (PodSetting::Command, &[], &["command", "args"]),
    (PodSetting::PostStart, &[], &["lifecycle.postStart"]),
    (PodSetting::ReadinessProbe, &[], &["readinessProbe"]),
    (PodSetting::LivenessProbe, &[], &["livenessProbe"]),
    (PodSetting::StartupProbe, &[], &["startupProbe"]),
    (PodSetting::MemoryLimit, &["resources.limits.memory"], &["resources.limits.memory"]),
    (PodSetting::StorageLimit, &[], &["resources.limits.ephemeral-storage"]),
];

impl PodSetting {
    /// Its fields in a pod's spec, and in a container.
    pub fn fields(self) -> (Paths, Paths) {
        let row = FIELDS.iter().find(|(setting, ..)| *setting == self);
        row.map_or((&[], &[]), |(_, of_pod, of_container)| (of_pod, of_container))
    }

    /// Whether the values of the pod and of every policy add up. For the other settings, only the strongest value
    /// counts.
    pub fn adds_up(self) -> bool {
        matches!(
            self,
            Self::NodeSelection
                | Self::PodAffinity
                | Self::PodAntiAffinity
                | Self::Spread
                | Self::HostPort
                | Self::Claims
                | Self::PullSecrets
        )
    }

    pub fn is_in_pod(self, spec: &Value) -> bool {
        has_any(spec, self.fields().0)
    }

    pub fn is_in_container(self, container: &Value) -> bool {
        has_any(container, self.fields().1)
    }
}

/// `false` is left out, since each switch among the fields restricts a pod only while it is on.
fn has_any(object: &Value, paths: Paths) -> bool {
    paths.iter().flat_map(|path| values_at(object, path)).any(|value| !is_unset(value) && *value != false)
}

/// What lies at a path of field names with dots between them. It leads through every entry of a list on its way.
fn values_at<'a>(object: &'a Value, path: &str) -> Vec<&'a Value> {
    match (object, path.split_once('.')) {
        (Value::Array(list), _) => list.iter().flat_map(|entry| values_at(entry, path)).collect(),
        (_, Some((field, rest))) => object.get(field).map(|inner| values_at(inner, rest)).unwrap_or_default(),
        (_, None) => Vec::from_iter(object.get(path)),
    }
}

/// The fields of a pod's spec or a container whose values a cause can point to. `readiness` has the phrase for each.
const QUOTED: Paths = &[
    "env.valueFrom.configMapKeyRef.key",
    "env.valueFrom.configMapKeyRef.name",
    "env.valueFrom.secretKeyRef.key",
    "env.valueFrom.secretKeyRef.name",
    "envFrom.configMapRef.name",
    "envFrom.secretRef.name",
    "imagePullPolicy",
    "priorityClassName",
    "readinessGates.conditionType",
    "runtimeClassName",
    "schedulerName",
    "securityContext.sysctls.name",
    "serviceAccountName",
    "volumeMounts.mountPath",
    "volumeMounts.name",
    "volumes.persistentVolumeClaim.claimName",
    "workingDir",
];

/// The texts at a path, without optional references, which cannot fail. A key is given as `NAME:KEY`.
pub fn quotable_at(holder: &Value, path: &str) -> Vec<String> {
    let (parents, field) = match path.rsplit_once('.') {
        Some((parents, field)) => (values_at(holder, parents), field),
        None => (vec![holder], path),
    };
    let parents = parents.into_iter().flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
    let quoted = parents.filter(|parent| parent["optional"] != true).filter_map(|parent| {
        let value = parent[field].as_str()?;
        Some(if field == "key" { format!("{}:{value}", name_of(parent)) } else { value.to_owned() })
    });
    quoted.collect()
}

/// The fingerprint of each such field with each of its values.
fn quotable_in(holder: &Value) -> Box<[u64]> {
    let of_field = |path: &'static str| quotable_at(holder, path).into_iter().map(move |it| fingerprint(&(path, &*it)));
    QUOTED.iter().copied().flat_map(of_field).collect()
}

/// One bit for each setting.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct SettingBits(u32);

impl SettingBits {
    fn that(is_made: impl Fn(PodSetting) -> bool) -> Self {
        let made = FIELDS.iter().map(|(setting, ..)| *setting).filter(|setting| is_made(*setting));
        Self(made.fold(0, |bits, setting| bits | 1 << setting as u32))
    }

    fn has(self, setting: PodSetting) -> bool {
        self.0 & 1 << setting as u32 != 0
    }
}

/// What a workload's pod template sets by itself. Names are kept as their fingerprints.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OwnSettings {
    of_pod: SettingBits,
    quotable: Box<[u64]>,
    containers: Box<[OwnContainer]>,
    volumes: Box<[u64]>,
    /// The sum over its containers, by a name such as `requests.cpu`.
    amounts: Box<[(u64, Quantity)]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct OwnContainer {
    name: u64,
    image: u64,
    settings: SettingBits,
    quotable: Box<[u64]>,
}

impl OwnSettings {
    pub fn of(spec: &Value) -> Self {
        let container = |container: &Value| OwnContainer {
            name: fingerprint(name_of(container)),
            image: fingerprint(text(&container["image"])),
            settings: SettingBits::that(|setting| setting.is_in_container(container)),
            quotable: quotable_in(container),
        };
        let mut totals = BTreeMap::<u64, Quantity>::new();
        for (name, amount) in ContainerList::all_in(spec).chain([spec]).flat_map(amounts_in) {
            let total = totals.entry(fingerprint(&*name)).or_default();
            *total = *total + amount;
        }
        Self {
            of_pod: SettingBits::that(|setting| setting.is_in_pod(spec)),
            quotable: quotable_in(spec),
            containers: ContainerList::all_in(spec).map(container).collect(),
            volumes: items(&spec["volumes"]).iter().map(|volume| fingerprint(name_of(volume))).collect(),
            amounts: totals.into_iter().collect(),
        }
    }

    /// Whether the pod or the named container has the setting. With no name, any container counts.
    pub fn makes(&self, setting: PodSetting, container: Option<&str>) -> bool {
        self.of_pod.has(setting) || self.meant(container).any(|own| own.settings.has(setting))
    }

    /// Whether the pod or that container has the value in the field, as [`quotable_at`] gives it.
    pub fn gives(&self, field: &str, value: &str, container: Option<&str>) -> bool {
        let wanted = fingerprint(&(field, value));
        self.quotable.contains(&wanted) || self.meant(container).any(|own| own.quotable.contains(&wanted))
    }

    fn meant(&self, container: Option<&str>) -> impl Iterator<Item = &OwnContainer> {
        let name = container.map(fingerprint);
        self.containers.iter().filter(move |own| name.is_none_or(|name| name == own.name))
    }

    pub fn has_container(&self, name: &str) -> bool {
        let name = fingerprint(name);
        self.containers.iter().any(|own| own.name == name)
    }

    pub fn has_image(&self, image: &str) -> bool {
        let image = fingerprint(image);
        self.containers.iter().any(|own| own.image == image)
    }

    pub fn has_volume(&self, name: &str) -> bool {
        self.volumes.contains(&fingerprint(name))
    }

    /// The total for a name such as `requests.cpu`.
    pub fn amount(&self, name: &str) -> Option<Quantity> {
        let name = fingerprint(name);
        self.amounts.iter().find_map(|(own, amount)| (*own == name).then_some(*amount))
    }
}

/// The requests and limits of a container or a pod, by the names that a quota gives them, such as `requests.cpu`. A
/// limit with no request is a request too, as it is to the API server.
pub fn amounts_in(holder: &Value) -> impl Iterator<Item = (String, Quantity)> {
    let requests = &holder["resources"]["requests"];
    let limits = &holder["resources"]["limits"];
    let implied = entries(limits).filter(|(resource, _)| requests[resource].is_null());
    let requested = entries(requests).chain(implied).map(|entry| ("requests", entry));
    let all = requested.chain(entries(limits).map(|entry| ("limits", entry)));
    all.filter_map(|(side, (resource, amount))| Some((format!("{side}.{resource}"), Quantity::of(amount)?)))
}
