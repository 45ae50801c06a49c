//! Fields that belong to Linux or to Windows.

use serde_json::json;

use super::pod::{MergedContainer, MergedPod};
use super::{ViolationKind, Violations};
use crate::pod::{PodPath, is_stored, text};

/// The fields that one operating system refuses.
struct RefusedFields {
    in_spec: &'static [&'static str],
    in_security_context: &'static [&'static str],
}

const ON_LINUX: RefusedFields = RefusedFields { in_spec: &[], in_security_context: &["windowsOptions"] };
const ON_WINDOWS: RefusedFields = RefusedFields {
    in_spec: &["hostPID", "hostIPC", "hostUsers", "shareProcessNamespace", "resources"],
    in_security_context: &[
        "allowPrivilegeEscalation",
        "appArmorProfile",
        "capabilities",
        "fsGroup",
        "fsGroupChangePolicy",
        "privileged",
        "procMount",
        "readOnlyRootFilesystem",
        "runAsGroup",
        "runAsUser",
        "seLinuxChangePolicy",
        "seLinuxOptions",
        "seccompProfile",
        "supplementalGroups",
        "supplementalGroupsPolicy",
        "sysctls",
    ],
};

const HOST_PROCESS: &str = "securityContext.windowsOptions.hostProcess";

/// Mirrors `validateWindows` in Kubernetes.
pub fn fields_of_another_system(pod: &MergedPod<'_>, found: &mut Violations) {
    let system = text(&pod.spec["os"]["name"]);
    for container in &pod.containers {
        let Some(signal) = container.fields["lifecycle"]["stopSignal"].as_str() else { continue };
        let path = container.path("lifecycle.stopSignal");
        if system.is_empty() {
            found.lack(path, "a stop signal needs os.name", json!({"os": {"name": "linux"}}));
        } else if system == "windows" && !matches!(signal, "SIGKILL" | "SIGTERM") {
            found.clash([path, PodPath::spec("os.name")], format!("a windows pod cannot be sent {signal}"));
        }
    }
    let refused = match system {
        "linux" => ON_LINUX,
        "windows" => ON_WINDOWS,
        _ => return,
    };
    let mut refuse = |field: &str, path: PodPath| {
        found.clash([path, PodPath::spec("os.name")], format!("a {system} pod cannot have {field}"));
    };
    for field in refused.in_spec.iter().filter(|field| is_stored("", field, &pod.spec[field])) {
        refuse(field, PodPath::spec(field));
    }
    for field in refused.in_security_context {
        let path = format!("securityContext.{field}");
        if is_stored("", field, &pod.spec["securityContext"][field]) {
            refuse(field, PodPath::spec(&path));
        }
        for container in pod.containers.iter().filter(|container| is_stored("", field, &container.security[field])) {
            refuse(field, container.path(&path));
        }
    }
}

/// Mirrors `validateWindowsHostProcessPod` in Kubernetes.
/// A pod's containers are all host processes or none is, and host processes need the host's network.
pub fn mixed_host_processes(pod: &MergedPod<'_>, found: &mut Violations) {
    let of_pod = pod.spec["securityContext"]["windowsOptions"]["hostProcess"].as_bool();
    let own = |container: &MergedContainer<'_>| container.security["windowsOptions"]["hostProcess"].as_bool();
    let is_host_process = |container: &&MergedContainer<'_>| own(container).or(of_pod) == Some(true);
    let message = "a pod's containers must all be host processes, or none";
    for container in pod.containers.iter().filter(|container| own(container).zip(of_pod).is_some_and(|(a, b)| a != b)) {
        found.clash([container.path(HOST_PROCESS), PodPath::spec(HOST_PROCESS)], message);
    }
    let path = |host_process: &MergedContainer<'_>| match own(host_process) {
        Some(_) => host_process.path(HOST_PROCESS),
        None => PodPath::spec(HOST_PROCESS),
    };
    let (host_processes, ordinary): (Vec<_>, Vec<_>) = pod.containers.iter().partition(is_host_process);
    for host_process in host_processes.iter().filter(|_| !pod.is_on("hostNetwork")) {
        found.lack(path(host_process), "a host process needs hostNetwork", json!({"hostNetwork": true}));
    }
    let (None, [first_host_process, others @ ..], [first_ordinary, ..]) = (of_pod, &*host_processes, &*ordinary) else {
        return;
    };
    // Each against the first of the other kind. What is left of the mix shows in the next merge.
    let pairs = ordinary.iter().map(|ordinary| (first_host_process, ordinary));
    for (host_process, ordinary) in pairs.chain(others.iter().map(|other| (other, first_ordinary))) {
        let other = if own(ordinary).is_some() { ordinary.path(HOST_PROCESS) } else { ordinary.existence() };
        found.add(ViolationKind::AcrossContainers, [path(host_process), other], message);
    }
}
