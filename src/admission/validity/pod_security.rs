//! The Pod Security Standards. They mirror the checks in `k8s.io/pod-security-admission/policy`, up to Kubernetes 1.37.
//! A number beside a rule is the minor version from which it holds.

use serde_json::Value;

use super::Violations;
use super::pod::{MergedContainer, MergedPod};
use super::security::{APP_ARMOR_OF_CONTAINER, SECCOMP_OF_CONTAINER, SECCOMP_OF_POD};
use super::suspects::{Fault, Suspects};
use crate::api::labels;
use crate::inventory::Namespace;
use crate::merge::SkipReason;
use crate::pod::{Identity, PROBES, PodPath, entries, is_unset, items, name_of, text};

const BASELINE_CAPABILITIES: [&str; 13] = [
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];
const RESTRICTED_VOLUMES: [&str; 9] = [
    "configMap",
    "csi",
    "downwardAPI",
    "emptyDir",
    "ephemeral",
    "image",
    "persistentVolumeClaim",
    "projected",
    "secret",
];
const SELINUX_TYPES: [(u32, &[&str]); 2] =
    [(0, &["", "container_t", "container_init_t", "container_kvm_t"]), (31, &["container_engine_t"])];
#[rustfmt::skip]
const SYSCTLS: [(u32, &[&str]); 5] = [
    (0, &["kernel.shm_rmid_forced", "net.ipv4.ip_local_port_range", "net.ipv4.ip_unprivileged_port_start",
          "net.ipv4.ping_group_range", "net.ipv4.tcp_syncookies"]),
    (27, &["net.ipv4.ip_local_reserved_ports"]),
    (29, &["net.ipv4.tcp_fin_timeout", "net.ipv4.tcp_keepalive_intvl", "net.ipv4.tcp_keepalive_probes",
           "net.ipv4.tcp_keepalive_time"]),
    (32, &["net.ipv4.tcp_rmem", "net.ipv4.tcp_wmem"]),
    (37, &["net.ipv4.tcp_notsent_lowat", "net.ipv4.tcp_slow_start_after_idle"]),
];
/// Before this, seccomp is judged by its annotations alone.
const SECCOMP_FIELD_SINCE: u32 = 19;
const PROBE_HOSTS_SINCE: u32 = 34;
/// From these on, a Windows pod and a pod with `hostUsers: false` are spared some of the checks.
const WINDOWS_SPARED_SINCE: u32 = 25;
const OWN_USERS_SPARED_SINCE: u32 = 35;

/// `baseline` or `restricted`, as one version of Kubernetes defines it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SecurityLevel {
    is_restricted: bool,
    minor: u32,
}

impl SecurityLevel {
    /// Mirrors `PolicyToEvaluate` in Kubernetes: a malformed level means `restricted`, and a malformed version `latest`.
    pub fn of(namespace: &Namespace, kubernetes_minor: u32) -> Option<Self> {
        let level = namespace.labels.get(labels::POD_SECURITY).filter(|level| *level != "privileged")?;
        let version = namespace.labels.get(labels::POD_SECURITY_VERSION);
        let pinned = version.and_then(|version| version.strip_prefix("v1.")?.parse::<u32>().ok());
        Some(Self { is_restricted: level != "baseline", minor: pinned.unwrap_or(u32::MAX).min(kubernetes_minor) })
    }

    fn is_restricted_since(self, minor: u32) -> bool {
        self.is_restricted && self.minor >= minor
    }

    fn allows(self, table: &[(u32, &[&str])], name: &str) -> bool {
        table.iter().any(|(since, names)| self.minor >= *since && names.contains(&name))
    }

    fn objector(self) -> &'static str {
        if self.is_restricted { "the Pod Security level restricted" } else { "the Pod Security level baseline" }
    }
}

/// Collects the faults of a pod's spec, or of one container.
struct Inspection<'a> {
    pod: &'a MergedPod<'a>,
    level: SecurityLevel,
    container: Option<&'a MergedContainer<'a>>,
    faults: Vec<Fault>,
}

/// Calls `inspect` for the pod's spec and for each container, and reports their faults.
fn inspect_each(pod: &MergedPod<'_>, found: &mut Violations, inspect: impl Fn(&mut Inspection<'_>)) {
    let Some(level) = pod.context.demands.level else { return };
    let suspects = Suspects::new(pod, SkipReason::PodSecurity);
    for container in [None].into_iter().chain(pod.containers.iter().map(Some)) {
        let mut inspection = Inspection { pod, level, container, faults: Vec::new() };
        inspect(&mut inspection);
        match container {
            _ if inspection.faults.is_empty() => {}
            Some(container) => suspects.report(container, &inspection.faults, level.objector(), found),
            None => {
                for Fault { paths, words } in inspection.faults {
                    found.clash(suspects.fields(&paths), format!("{} {words}", level.objector()));
                }
            }
        }
    }
}

pub fn security_contexts(pod: &MergedPod<'_>, found: &mut Violations) {
    inspect_each(pod, found, |inspection| {
        let security = inspection.container.map_or(&pod.spec["securityContext"], |container| container.security);
        inspection.fields_of_pods_and_containers(security);
        if inspection.container.is_some() {
            inspection.fields_of_containers(security);
            inspection.confinement(security);
            return;
        }
        for sysctl in items(&security["sysctls"]) {
            if !inspection.level.allows(&SYSCTLS, name_of(sysctl)) {
                let field = format!("securityContext.sysctls[{}]", Identity::Sysctl.key(sysctl));
                inspection.forbid(&field, &format!("the sysctl {}", name_of(sysctl)));
            }
        }
    });
}

pub fn host_namespaces_and_ports(pod: &MergedPod<'_>, found: &mut Violations) {
    inspect_each(pod, found, |inspection| {
        let Some(container) = inspection.container else {
            for field in ["hostNetwork", "hostPID", "hostIPC"].into_iter().filter(|field| pod.is_on(field)) {
                inspection.forbid(field, field);
            }
            return;
        };
        for port in container.entries("ports").iter().filter(|port| port["hostPort"].as_i64().unwrap_or(0) != 0) {
            let field = format!("ports[{}]", Identity::Port.key(port));
            inspection.forbid(&field, &format!("hostPort: {}", port["hostPort"]));
        }
    });
}

pub fn volume_types(pod: &MergedPod<'_>, found: &mut Violations) {
    inspect_each(pod, found, |inspection| {
        if inspection.container.is_some() {
            return;
        }
        let is_restricted = inspection.level.is_restricted;
        let is_forbidden = |source: &str| {
            if is_restricted { source != "name" && !RESTRICTED_VOLUMES.contains(&source) } else { source == "hostPath" }
        };
        for volume in items(&pod.spec["volumes"]) {
            if let Some((source, _)) = entries(volume).find(|(source, value)| is_forbidden(source) && !value.is_null())
            {
                inspection.forbid(&format!("volumes[{}]", name_of(volume)), &format!("{source} volumes"));
            }
        }
    });
}

pub fn hosts_of_probes_and_hooks(pod: &MergedPod<'_>, found: &mut Violations) {
    inspect_each(pod, found, |inspection| {
        let Some(container) = inspection.container else { return };
        if inspection.level.minor < PROBE_HOSTS_SINCE {
            return;
        }
        let probes = PROBES.map(|probe| ("", probe, &container.fields[probe]));
        let hooks = ["postStart", "preStop"].map(|hook| ("lifecycle.", hook, &container.fields["lifecycle"][hook]));
        for (parent, name, action) in probes.into_iter().chain(hooks) {
            for handler in ["httpGet", "tcpSocket"].into_iter().filter(|handler| !is_unset(&action[handler]["host"])) {
                let field = format!("{parent}{name}.{handler}.host");
                inspection.forbid(&field, &field);
            }
        }
    });
}

/// The annotations that came before the fields `appArmorProfile` and `seccompProfile`.
pub fn profile_annotations(pod: &MergedPod<'_>, found: &mut Violations) {
    inspect_each(pod, found, |inspection| {
        let annotations = &pod.metadata["annotations"];
        let is_confined = |profile: &Value, other: &str| {
            ["runtime/default", other].contains(&text(profile)) || text(profile).starts_with("localhost/")
        };
        if inspection.container.is_none() {
            for (key, profile) in entries(annotations) {
                if key.starts_with(APP_ARMOR_OF_CONTAINER) && !is_confined(profile, "") {
                    inspection.add(vec![PodPath::annotation(key)], format!("forbids the AppArmor profile {profile}"));
                }
            }
        }
        if inspection.level.minor < SECCOMP_FIELD_SINCE {
            let key = inspection.container.map_or(SECCOMP_OF_POD.into(), |it| [SECCOMP_OF_CONTAINER, it.name].concat());
            if let Some(profile) = annotations.get(&key).filter(|profile| !is_confined(profile, "docker/default")) {
                inspection.add(vec![PodPath::annotation(&key)], format!("forbids the seccomp profile {profile}"));
            }
        }
    });
}

impl Inspection<'_> {
    fn path(&self, field: &str) -> PodPath {
        self.container.map_or_else(|| PodPath::spec(field), |container| container.path(field))
    }

    fn add(&mut self, paths: Vec<PodPath>, words: String) {
        self.faults.push(Fault { paths, words });
    }

    fn forbid(&mut self, field: &str, what: &str) {
        self.add(vec![self.path(field)], format!("forbids {what}"));
    }

    /// A fault in the security context. `exemption` would have spared the pod this check.
    fn object(&mut self, field: &str, words: String, exemption: Option<Exemption>) {
        let mut paths = vec![self.path("securityContext").field(field)];
        // A policy may have taken the exemption away.
        let was_exempt = |exemption: &Exemption| {
            self.pod.context.original.is_some_and(|original| exemption.holds(&original["spec"], self.level))
        };
        paths.extend(exemption.filter(was_exempt).map(Exemption::path));
        self.add(paths, words);
    }

    fn forbid_value(&mut self, field: &str, value: &Value, exemption: Option<Exemption>) {
        self.object(field, format!("forbids securityContext.{field}: {value}"), exemption);
    }

    /// For a field that a container can also take from its pod.
    fn require_of_either(&mut self, field: &str, value: &str, exemption: Exemption) {
        self.object(field, format!("requires securityContext.{field}{value}"), Some(exemption));
        let of_pod = PodPath::spec("securityContext").field(field);
        self.faults.last_mut().into_iter().for_each(|fault| fault.paths.insert(1, of_pod.clone()));
    }

    fn is_exempt(&self, exemption: Exemption) -> bool {
        exemption.holds(self.pod.spec, self.level)
    }

    fn fields_of_pods_and_containers(&mut self, security: &Value) {
        let level = self.level;
        let is_unconfined =
            |profile: &Value| !profile.is_null() && !matches!(text(&profile["type"]), "RuntimeDefault" | "Localhost");
        if is_unconfined(&security["appArmorProfile"]) {
            self.forbid_value("appArmorProfile.type", &security["appArmorProfile"]["type"], None);
        }
        if level.minor >= SECCOMP_FIELD_SINCE
            && is_unconfined(&security["seccompProfile"])
            && !(level.is_restricted && self.is_exempt(Exemption::Windows))
        {
            self.forbid_value("seccompProfile.type", &security["seccompProfile"]["type"], None);
        }
        for (field, value) in entries(&security["seLinuxOptions"]) {
            let is_allowed = match field.as_str() {
                "type" => level.allows(&SELINUX_TYPES, text(value)),
                "user" | "role" => is_unset(value),
                _ => true,
            };
            if !is_allowed {
                self.forbid_value(&format!("seLinuxOptions.{field}"), value, None);
            }
        }
        if security["windowsOptions"]["hostProcess"] == true {
            self.forbid_value("windowsOptions.hostProcess", &true.into(), None);
        }
        if level.is_restricted && !self.is_exempt(Exemption::OwnUsers) {
            if security["runAsNonRoot"] == false {
                self.forbid_value("runAsNonRoot", &false.into(), Some(Exemption::OwnUsers));
            }
            if level.is_restricted_since(23) && security["runAsUser"] == 0 {
                self.forbid_value("runAsUser", &0.into(), Some(Exemption::OwnUsers));
            }
        }
    }

    fn fields_of_containers(&mut self, security: &Value) {
        if security["privileged"] == true {
            self.forbid_value("privileged", &true.into(), None);
        }
        let exemption = if self.level.is_restricted { None } else { Some(Exemption::OwnUsers) };
        if !matches!(text(&security["procMount"]), "" | "Default") && !exemption.is_some_and(|it| self.is_exempt(it)) {
            self.forbid_value("procMount", &security["procMount"], exemption);
        }
        let (allowed, exemption) = if self.level.is_restricted_since(22) {
            (&["NET_BIND_SERVICE"][..], Some(Exemption::Windows))
        } else {
            (&BASELINE_CAPABILITIES[..], None)
        };
        for added in items(&security["capabilities"]["add"]).iter().map(text) {
            if !allowed.contains(&added) && !exemption.is_some_and(|it| self.is_exempt(it)) {
                self.object(
                    &format!("capabilities.add[{added}]"),
                    format!("forbids the capability {added}"),
                    exemption,
                );
            }
        }
    }

    /// What `restricted` wants each container to say.
    fn confinement(&mut self, security: &Value) {
        let level = self.level;
        let spec = self.pod.spec;
        let neither_has = |field: &str| security[field].is_null() && spec["securityContext"][field].is_null();
        if level.is_restricted && neither_has("runAsNonRoot") && !self.is_exempt(Exemption::OwnUsers) {
            self.require_of_either("runAsNonRoot", ": true", Exemption::OwnUsers);
        }
        if !level.is_restricted || self.is_exempt(Exemption::Windows) {
            return;
        }
        if level.is_restricted_since(8) && security["allowPrivilegeEscalation"] != false {
            let words = "requires securityContext.allowPrivilegeEscalation: false";
            self.object("allowPrivilegeEscalation", words.into(), Some(Exemption::Windows));
        }
        if level.is_restricted_since(22) && items(&security["capabilities"]["drop"]).iter().all(|name| name != "ALL") {
            let words = "requires securityContext.capabilities.drop: [ALL]";
            self.object("capabilities.drop[ALL]", words.into(), Some(Exemption::Windows));
        }
        if level.is_restricted_since(SECCOMP_FIELD_SINCE) && neither_has("seccompProfile") {
            self.require_of_either("seccompProfile", ".type: RuntimeDefault or Localhost", Exemption::Windows);
        }
    }
}

#[derive(Clone, Copy)]
enum Exemption {
    Windows,
    /// The pod has a user namespace, in which root is not the node's.
    OwnUsers,
}

impl Exemption {
    fn holds(self, spec: &Value, level: SecurityLevel) -> bool {
        match self {
            Self::Windows => level.minor >= WINDOWS_SPARED_SINCE && spec["os"]["name"] == "windows",
            Self::OwnUsers => level.minor >= OWN_USERS_SPARED_SINCE && spec["hostUsers"] == false,
        }
    }

    fn path(self) -> PodPath {
        match self {
            Self::Windows => PodPath::spec("os"),
            Self::OwnUsers => PodPath::spec("hostUsers"),
        }
    }
}
