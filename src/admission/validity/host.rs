//! The node, and the namespaces that a pod can share with it.

use super::Violations;
use super::names::host_port;
use super::pod::MergedPod;
use crate::pod::{Identity, PodPath, is_unset, items};

/// The sysctls that belong to each host namespace, by prefix.
const SYSCTLS: [(&str, &[&str]); 2] =
    [("hostNetwork", &["net."]), ("hostIPC", &["kernel.shm", "kernel.msg", "kernel.sem", "fs.mqueue."])];

/// Mirrors `ValidatePodCreate` in Kubernetes.
/// Such a pod cannot go elsewhere, so a rule that its node fails would leave it Pending or get it rejected.
pub fn node_selection_on_a_pod_with_a_node(pod: &MergedPod<'_>, found: &mut Violations) {
    if pod.context.has_node {
        for field in ["nodeSelector", "affinity", "topologySpreadConstraints"] {
            found.clash([PodPath::spec(field)], "the pod has its node already");
        }
    }
    if !is_unset(&pod.spec["nodeName"]) && !is_unset(&pod.spec["schedulingGates"]) {
        found.clash([PodPath::spec("schedulingGates")], "a pod with a nodeName cannot have scheduling gates");
    }
}

/// Mirrors `setScheduling` in Kubernetes.
/// The API server adds the class's node selector afterwards, and refuses a pod whose own differs on a key.
pub fn runtime_class_that_selects_other_nodes(pod: &MergedPod<'_>, found: &mut Violations) {
    let Some(class) = pod.context.plugins.runtime_class_of(pod.spec) else { return };
    for (key, wanted) in &class.node_selector {
        let selects = || format!("the RuntimeClass {} selects nodes with {key}={wanted}", class.name);
        match pod.spec["nodeSelector"][key].as_str() {
            Some(value) if value == wanted => {}
            Some(_) => {
                let suspects = [PodPath::spec(&format!("nodeSelector[{key}]")), PodPath::spec("runtimeClassName")];
                found.clash(suspects, format!("{}, and the nodeSelector has another value", selects()));
            }
            None if pod.context.has_node => {
                found.clash(
                    [PodPath::spec("runtimeClassName")],
                    format!("{}, and the pod has its node already", selects()),
                );
            }
            None => {}
        }
    }
}

/// Mirrors `validateHostUsers` in Kubernetes.
pub fn namespaces_that_exclude_each_other(pod: &MergedPod<'_>, found: &mut Violations) {
    let own_users = pod.spec["hostUsers"] == false;
    let own_name = !pod.spec["hostnameOverride"].is_null();
    let pairs = [
        ("hostNetwork", "hostUsers", own_users),
        ("hostPID", "hostUsers", own_users),
        ("hostIPC", "hostUsers", own_users),
        ("hostPID", "shareProcessNamespace", pod.is_on("shareProcessNamespace")),
        ("hostNetwork", "hostnameOverride", own_name),
        ("setHostnameAsFQDN", "hostnameOverride", own_name),
    ];
    for (switch, other, _) in pairs.into_iter().filter(|(switch, _, excludes)| *excludes && pod.is_on(switch)) {
        let message = format!("{switch} cannot stand beside {other}: {}", pod.spec[other]);
        found.clash([switch, other].map(PodPath::spec), message);
    }
    if !own_users {
        return;
    }
    for container in &pod.containers {
        for device in container.entries("volumeDevices") {
            let suspects = [container.entry_path("volumeDevices", device), PodPath::spec("hostUsers")];
            found.clash(suspects, "a device cannot stand beside hostUsers: false");
        }
    }
}

/// Mirrors `ValidateHostSysctl` in Kubernetes.
pub fn settings_against_a_host_namespace(pod: &MergedPod<'_>, found: &mut Violations) {
    for (switch, prefixes) in SYSCTLS.into_iter().filter(|(switch, _)| pod.is_on(switch)) {
        for name in items(&pod.spec["securityContext"]["sysctls"]).iter().map(|sysctl| Identity::Sysctl.key(sysctl)) {
            if prefixes.iter().any(|prefix| name.starts_with(prefix)) {
                let suspects = [PodPath::spec(&format!("securityContext.sysctls[{name}]")), PodPath::spec(switch)];
                found.clash(suspects, format!("the sysctl {name} cannot be set with {switch}"));
            }
        }
    }
    for container in pod.containers.iter().filter(|container| !container.is_init() && pod.is_on("hostNetwork")) {
        for port in container.entries("ports") {
            if let Some(number) = host_port(port).filter(|number| port["containerPort"] != *number) {
                let message = format!("with hostNetwork, host port {number} must equal its containerPort");
                found.clash([container.entry_path("ports", port), PodPath::spec("hostNetwork")], message);
            }
        }
    }
}
