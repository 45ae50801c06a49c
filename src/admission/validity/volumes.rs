//! Mounts, devices and claims.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde_json::{Value, json};

use super::Violations;
use super::pod::MergedPod;
use crate::merge::env_references;
use crate::pod::defaults::TOKEN_PATH;
use crate::pod::{PodPath, is_unset, items, name_of, text};

const MAX_CLAIM_NAME: usize = 253;

/// Mirrors `ValidateVolumeMounts` in Kubernetes.
pub fn use_of_an_undefined_volume(pod: &MergedPod<'_>, found: &mut Violations) {
    let no_volume = |name: &str| format!("the pod has no volume named {name:?}");
    for container in &pod.containers {
        for list in ["volumeMounts", "volumeDevices"] {
            for user in container.entries(list).iter().filter(|user| pod.volume(name_of(user)).is_none()) {
                let volume = json!({"name": user["name"], "persistentVolumeClaim": {"claimName": "stand-in"}});
                found.lack(container.entry_path(list, user), no_volume(name_of(user)), json!({"volumes": [volume]}));
            }
        }
    }
}

/// Mirrors `validateFileKeyRefVolumes` in Kubernetes.
pub fn variable_from_an_undefined_volume(pod: &MergedPod<'_>, found: &mut Violations) {
    for container in &pod.containers {
        for variable in container.entries("env") {
            let Some(name) = variable["valueFrom"]["fileKeyRef"]["volumeName"].as_str() else { continue };
            if pod.volume(name).is_none_or(|volume| volume["emptyDir"].is_null()) {
                let message = format!("the pod has no emptyDir volume named {name:?}");
                let remedy = json!({"volumes": [{"name": name, "emptyDir": {}}]});
                found.lack(container.entry_path("env", variable), message, remedy);
            }
        }
    }
}

/// Mirrors `validateResourceClaimNames` in Kubernetes.
pub fn use_of_an_undefined_claim(pod: &MergedPod<'_>, found: &mut Violations) {
    let defined_claims: HashSet<&str> = items(&pod.spec["resourceClaims"]).iter().map(name_of).collect();
    for container in &pod.containers {
        let claims = items(&container.fields["resources"]["claims"]).iter().map(name_of);
        for name in claims.filter(|name| !defined_claims.contains(name)) {
            let message = format!("the pod has no resource claim named {name:?}");
            let remedy = json!({"resourceClaims": [{"name": name, "resourceClaimName": "stand-in"}]});
            found.lack(container.path(&format!("resources.claims[{name}]")), message, remedy);
        }
    }
}

/// Mirrors `ExpandContainerVolumeMounts` in Kubernetes.
/// The API server takes it, and the kubelet does not start the container. It has no suspects, so that only a removal or
/// an override is given up: a template's mount may count on a later webhook's variable.
pub fn sub_path_of_a_missing_variable(pod: &MergedPod<'_>, found: &mut Violations) {
    for container in pod.containers.iter().filter(|container| container.entries("envFrom").is_empty()) {
        let mounts = container.entries("volumeMounts").iter();
        let mut missing = BTreeSet::from_iter(mounts.flat_map(|mount| env_references(&mount["subPathExpr"])));
        if missing.is_empty() {
            continue;
        }
        for variable in container.entries("env") {
            if !is_unset(&variable["value"]) || !is_unset(&variable["valueFrom"]) {
                missing.remove(name_of(variable));
            }
        }
        for name in missing {
            found.clash([], format!("a subPathExpr of the container {} needs a value for $({name})", container.name));
        }
    }
}

/// Mirrors `ValidateVolumeDevices` in Kubernetes.
pub fn misused_device(pod: &MergedPod<'_>, found: &mut Violations) {
    for container in pod.containers.iter().filter(|container| !container.entries("volumeDevices").is_empty()) {
        let devices = container.entries("volumeDevices");
        let mounts = container.entries("volumeMounts");
        // One violation for all that share something, the last first: pair by pair there can be millions.
        let paths = |list: &str, users: &[&Value]| {
            Vec::from_iter(users.iter().rev().map(|user| container.entry_path(list, user)))
        };
        for (of_device, of_mount) in [("name", "name"), ("devicePath", "mountPath")] {
            let mounts = grouped(mounts, of_mount);
            for (shared, devices) in grouped(devices, of_device) {
                let Some(mounts) = mounts.get(shared) else { continue };
                let suspects = [paths("volumeDevices", &devices), paths("volumeMounts", mounts)].concat();
                found.clash(suspects, "a device and a mount cannot share a volume or a path");
            }
        }
        for (name, devices) in grouped(devices, "name") {
            if devices.len() > 1 {
                let message = format!("the volume {name:?} is a device of this container already");
                found.clash(paths("volumeDevices", &devices), message);
            }
            let volume = pod.volume(name);
            if volume.is_some_and(|volume| volume["persistentVolumeClaim"].is_null() && volume["ephemeral"].is_null()) {
                let message = format!("the volume {name:?} is not a claim, so it cannot be a device");
                found.clash(paths("volumeDevices", &devices), message);
            }
        }
    }
}

fn grouped<'a>(users: &'a [Value], field: &str) -> BTreeMap<&'a str, Vec<&'a Value>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for user in users {
        groups.entry(text(&user[field])).or_default().push(user);
    }
    groups
}

/// Mirrors `ValidateVolumeDevices` in Kubernetes.
/// The API server mounts the token in each container that has no mount at its path, also in an added one.
pub fn device_at_the_tokens_path(pod: &MergedPod<'_>, found: &mut Violations) {
    if pod.spec["automountServiceAccountToken"] == false {
        return;
    }
    for container in &pod.containers {
        for device in container.entries("volumeDevices").iter().filter(|device| device["devicePath"] == TOKEN_PATH) {
            let suspects = [container.entry_path("volumeDevices", device)];
            found.clash(suspects, "the service account's token is mounted at that path");
        }
    }
}

/// Mirrors `validateMountPropagation` in Kubernetes.
pub fn unprivileged_bidirectional_mount(pod: &MergedPod<'_>, found: &mut Violations) {
    for container in pod.containers.iter().filter(|container| container.security["privileged"] != true) {
        for mount in
            container.entries("volumeMounts").iter().filter(|mount| mount["mountPropagation"] == "Bidirectional")
        {
            let remedy = container.with(json!({"securityContext": {"privileged": true}}));
            let message = "only a privileged container can have a Bidirectional mount";
            found.lack(container.entry_path("volumeMounts", mount), message, remedy);
        }
    }
}

/// Mirrors `validateMountRecursiveReadOnly` in Kubernetes.
/// It has no suspects, so that only a removal of `readOnly` is given up: a policy's own mount is judged in its dry run.
pub fn recursive_read_only_that_cannot_be(pod: &MergedPod<'_>, found: &mut Violations) {
    for mount in pod.containers.iter().flat_map(|container| container.entries("volumeMounts")) {
        if matches!(text(&mount["recursiveReadOnly"]), "Enabled" | "IfPossible") && mount["readOnly"] != true {
            found.clash([], "a mount with recursiveReadOnly must be readOnly");
        }
    }
}

/// Mirrors `ValidateVolumeMounts` in Kubernetes.
pub fn bind_options_on_an_image(pod: &MergedPod<'_>, found: &mut Violations) {
    for container in &pod.containers {
        for mount in container.entries("volumeMounts").iter().filter(|mount| !is_unset(&mount["bindMountOptions"])) {
            let name = name_of(mount);
            if pod.volume(name).is_some_and(|volume| !volume["image"].is_null()) {
                let suspects =
                    [container.entry_path("volumeMounts", mount), PodPath::spec(&format!("volumes[{name}]"))];
                found.clash(
                    suspects,
                    format!("the volume {name:?} is an image, so its mount cannot have bindMountOptions"),
                );
            }
        }
    }
}

/// Mirrors `ValidateVolumes` in Kubernetes.
/// An ephemeral volume's claim is named after the pod and the volume.
pub fn claim_named_like_an_ephemeral_volume(pod: &MergedPod<'_>, found: &mut Violations) {
    for volume in items(&pod.spec["volumes"]) {
        let claim = text(&volume["persistentVolumeClaim"]["claimName"]);
        let rest = claim.strip_prefix(name_of(pod.metadata)).and_then(|rest| rest.strip_prefix('-'));
        if let Some(other) = rest.and_then(|name| pod.volume(name)).filter(|other| !other["ephemeral"].is_null()) {
            let suspects = [volume, other].map(|volume| PodPath::spec(&format!("volumes[{}]", name_of(volume))));
            found.clash(suspects, format!("the claim {claim:?} is also the one that an ephemeral volume would make"));
        }
    }
}

/// Mirrors `validateVolumeSource` in Kubernetes.
pub fn ephemeral_claim_with_too_long_a_name(pod: &MergedPod<'_>, found: &mut Violations) {
    let ephemeral = items(&pod.spec["volumes"]).iter().filter(|volume| !volume["ephemeral"].is_null());
    for name in ephemeral.map(name_of).filter(|name| name_of(pod.metadata).len() + 1 + name.len() > MAX_CLAIM_NAME) {
        let message =
            format!("its claim is named after the pod, and the name would have over {MAX_CLAIM_NAME} characters");
        found.clash([PodPath::spec(&format!("volumes[{name}]"))], message);
    }
}
