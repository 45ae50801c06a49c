//! How containers start, restart and stop.

use serde_json::{Value, json};

use super::Violations;
use super::pod::MergedPod;
use crate::pod::{ContainerList, PROBES, PodPath, is_unset, items, text};

const GRACE_PERIOD: &str = "terminationGracePeriodSeconds";

/// Mirrors `validateResizePolicy` in Kubernetes.
pub fn restart_that_cannot_happen(pod: &MergedPod<'_>, found: &mut Violations) {
    for container in &pod.containers {
        for resize in
            container.entries("resizePolicy").iter().filter(|resize| resize["restartPolicy"] == "RestartContainer")
        {
            let path = container.entry_path("resizePolicy", resize);
            if pod.spec["restartPolicy"] == "Never" {
                found.clash([path], "a pod with restartPolicy: Never cannot restart a container to resize it");
            } else if container.runs_alone() {
                let remedy = container.with(json!({"restartPolicy": "Always"}));
                found.lack(path, "a plain init container cannot be restarted to resize it", remedy);
            }
        }
        if is_unset(&container.fields["restartPolicyRules"]) {
            continue;
        }
        let rules = [container.path("restartPolicyRules")];
        if is_unset(&container.fields["restartPolicy"]) {
            found.clash(rules, "restartPolicyRules need the container's restartPolicy");
        } else if container.is_init()
            && !container.runs_alone()
            && !suit_a_sidecar(pod, container.entries("restartPolicyRules"))
        {
            found.clash(
                rules,
                "these restartPolicyRules were written for another restartPolicy than a native sidecar's",
            );
        }
    }
}

/// Whether a cluster that took the policy's dry run also takes these rules on a native sidecar.
///
/// In `validateInitContainerRestartPolicy`, the feature gate that allows them there also allows the action
/// `RestartAllContainers`. So the dry run has proved the gate, unless it saw plain rules on a container that is no sidecar.
fn suit_a_sidecar(pod: &MergedPod<'_>, rules: &[Value]) -> bool {
    let parts = pod.layers.iter().flat_map(|layer| [layer.template, layer.overlay]);
    let entries = parts.flat_map(|part| items(&part["spec"][ContainerList::INIT.field]));
    let mut no_sidecars = entries.filter(|entry| matches!(text(&entry["restartPolicy"]), "Never" | "OnFailure"));
    rules.iter().any(|rule| rule["action"] == "RestartAllContainers")
        || no_sidecars.all(|entry| items(&entry["restartPolicyRules"]) != rules)
}

/// Mirrors `ValidatePodSpec` in Kubernetes.
pub fn eviction_responders_in_a_scheduling_group(pod: &MergedPod<'_>, found: &mut Violations) {
    if !pod.spec["schedulingGroup"].is_null() && !is_unset(&pod.spec["evictionResponders"]) {
        let suspects = ["evictionResponders", "schedulingGroup"].map(PodPath::spec);
        found.clash(suspects, "a pod in a schedulingGroup cannot have evictionResponders");
    }
}

/// Mirrors `validateInitContainers` in Kubernetes.
pub fn probe_or_hook_on_a_plain_init_container(pod: &MergedPod<'_>, found: &mut Violations) {
    for container in pod.containers.iter().filter(|container| container.runs_alone()) {
        for field in PROBES.into_iter().chain(["lifecycle"]).filter(|field| !container.fields[field].is_null()) {
            let message = "an init container can have probes and hooks only with restartPolicy: Always";
            found.lack(container.path(field), message, container.with(json!({"restartPolicy": "Always"})));
        }
    }
}

/// Mirrors `validateSleepAction` in Kubernetes.
pub fn sleep_beyond_the_grace_period(pod: &MergedPod<'_>, found: &mut Violations) {
    let grace = pod.spec[GRACE_PERIOD].as_i64();
    for container in &pod.containers {
        for hook in ["postStart", "preStop"] {
            let sleep = container.fields["lifecycle"][hook]["sleep"]["seconds"].as_i64();
            let Some(sleep) = sleep.filter(|sleep| *sleep > grace.unwrap_or(30)) else { continue };
            let path = container.path(&format!("lifecycle.{hook}"));
            let message = format!("a sleep of {sleep} s would outlast the grace period of {} s", grace.unwrap_or(30));
            match grace {
                Some(_) => found.clash([path, PodPath::spec(GRACE_PERIOD)], message),
                None => found.lack(path, message, json!({GRACE_PERIOD: i32::MAX})),
            }
        }
    }
}
