//! Names and ports that may be used only once.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::pod::{MergedContainer, MergedPod};
use super::{ViolationKind, Violations};
use crate::pod::{PROBES, PodPath, is_reserved, name_of, text};

/// Mirrors `validateInitContainers` in Kubernetes.
pub fn container_in_both_lists(pod: &MergedPod<'_>, found: &mut Violations) {
    let (init, plain) = pod.containers.split_at(pod.containers.partition_point(MergedContainer::is_init));
    let plain: HashMap<&str, &MergedContainer<'_>> = plain.iter().map(|plain| (plain.name, plain)).collect();
    for init in init {
        if let Some(plain) = plain.get(init.name) {
            let message = "a container and an init container cannot have the same name";
            found.clash([init.existence(), plain.existence()], message);
        }
    }
}

/// Mirrors `validateContainerPorts` in Kubernetes.
/// Across containers the API server takes it, and a Service then follows whichever stands first.
pub fn port_named_twice(pod: &MergedPod<'_>, found: &mut Violations) {
    let mut in_pod = HashMap::new();
    for container in &pod.containers {
        let mut in_container = HashMap::new();
        for port in named_ports(container) {
            let path = || container.entry_path("ports", port);
            let name = name_of(port);
            let (owner, first) = *in_pod.entry(name).or_insert((container, port));
            if let Some(earlier) = in_container.insert(name, port) {
                let suspects = [path(), container.entry_path("ports", earlier)];
                found.clash(suspects, format!("the container has another port named {name:?}"));
            } else if !std::ptr::eq(first, port) {
                let message = format!("another container has a port named {name:?}, and a Service follows only one");
                found.add(ViolationKind::AcrossContainers, [path(), owner.entry_path("ports", first)], message);
            }
        }
    }
}

/// Without those whose protocol no pod can have, since a path repeats it.
fn named_ports<'a>(container: &MergedContainer<'a>) -> impl Iterator<Item = &'a Value> + use<'a> {
    let is_named = |port: &&Value| !name_of(port).is_empty() && text(&port["protocol"]).len() <= "SCTP".len();
    container.entries("ports").iter().filter(is_named)
}

/// Mirrors `ResolveContainerPort` in Kubernetes.
/// The kubelet looks for the name in the container alone. So a probe whose port was skipped for its name never passes.
pub fn probe_of_another_containers_port(pod: &MergedPod<'_>, found: &mut Violations) {
    let in_pod: HashSet<&str> = pod.containers.iter().flat_map(named_ports).map(name_of).collect();
    for container in pod.containers.iter().filter(|container| !in_pod.is_empty() && !is_reserved(container.name)) {
        for (field, name) in unresolved_ports(container).filter(|(_, name)| in_pod.contains(name)) {
            let message = format!("the port named {name:?} is another container's; give its number");
            found.add(ViolationKind::AcrossContainers, [container.path(field)], message);
        }
    }
}

/// Mirrors `ResolveContainerPort` in Kubernetes.
/// It has no suspects, so that only a change which took the port away is given up.
pub fn probe_of_a_missing_port(pod: &MergedPod<'_>, found: &mut Violations) {
    for container in &pod.containers {
        for (field, name) in unresolved_ports(container) {
            found.clash([], format!("the {field} of {:?} needs the port named {name:?}", container.name));
        }
    }
}

/// The probes and hooks that name a port which their container lacks, each with that name.
fn unresolved_ports<'a>(container: &MergedContainer<'a>) -> impl Iterator<Item = (&'static str, &'a str)> {
    let probes = PROBES.map(|probe| (probe, &container.fields[probe]));
    let hooks = [("lifecycle.postStart", "postStart"), ("lifecycle.preStop", "preStop")];
    let hooks = hooks.map(|(field, hook)| (field, &container.fields["lifecycle"][hook]));
    probes.into_iter().chain(hooks).filter_map(|(field, handler)| {
        let name = ["httpGet", "tcpSocket"].iter().find_map(|kind| handler[kind]["port"].as_str())?;
        named_ports(container).all(|port| name_of(port) != name).then_some((field, name))
    })
}

/// Mirrors `AccumulateUniqueHostPorts` in Kubernetes.
pub fn host_port_used_twice(pod: &MergedPod<'_>, found: &mut Violations) {
    let mut taken = HashMap::new();
    for (index, container) in pod.containers.iter().enumerate() {
        // An init container has the node's ports to itself.
        let turn = container.is_init().then_some(index);
        for port in container.entries("ports") {
            let Some(number) = host_port(port)
                .or_else(|| if pod.is_on("hostNetwork") { port["containerPort"].as_i64() } else { None })
            else {
                continue;
            };
            let protocol = Some(text(&port["protocol"])).filter(|protocol| !protocol.is_empty()).unwrap_or("TCP");
            let socket = (turn, protocol, text(&port["hostIP"]), number);
            let (first_user, first) = *taken.entry(socket).or_insert((container, port));
            if !std::ptr::eq(first, port) {
                let mut suspects = vec![container.entry_path("ports", port), first_user.entry_path("ports", first)];
                if host_port(port).and(host_port(first)).is_none() {
                    suspects.push(PodPath::spec("hostNetwork"));
                }
                found.add(ViolationKind::AcrossContainers, suspects, format!("host port {number} would be used twice"));
            }
        }
    }
}

pub fn host_port(port: &Value) -> Option<i64> {
    port["hostPort"].as_i64().filter(|number| *number != 0)
}
