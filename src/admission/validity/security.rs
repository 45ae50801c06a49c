//! Security contexts. When one policy brings both halves of a clash, the half that grants more goes.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::Violations;
use super::pod::MergedPod;
use super::suspects::Suspects;
use crate::merge::{SkipReason, Step};
use crate::pod::{PodPath, entries, items, text};

pub const SECCOMP_OF_POD: &str = "seccomp.security.alpha.kubernetes.io/pod";
pub const SECCOMP_OF_CONTAINER: &str = "container.seccomp.security.alpha.kubernetes.io/";
pub const APP_ARMOR_OF_CONTAINER: &str = "container.apparmor.security.beta.kubernetes.io/";

/// Mirrors `ValidateSecurityContext` in Kubernetes.
pub fn privilege_without_escalation(pod: &MergedPod<'_>, found: &mut Violations) {
    for container in pod.containers.iter().filter(|container| container.security["allowPrivilegeEscalation"] == false) {
        let is_admin = items(&container.security["capabilities"]["add"]).iter().any(|added| added == "CAP_SYS_ADMIN");
        let grants =
            [(container.security["privileged"] == true, "privileged"), (is_admin, "capabilities.add[CAP_SYS_ADMIN]")];
        for (_, grant) in grants.into_iter().filter(|(granted, _)| *granted) {
            let suspects =
                [grant, "allowPrivilegeEscalation"].map(|field| container.path(&format!("securityContext.{field}")));
            found.clash(suspects, format!("allowPrivilegeEscalation: false cannot stand beside {grant}"));
        }
    }
}

/// Mirrors `verifyRunAsNonRoot` in Kubernetes.
/// The API server takes this, and the kubelet then never starts the container.
pub fn non_root_as_user_zero(pod: &MergedPod<'_>, found: &mut Violations) {
    for container in &pod.containers {
        let user = pod.security(container, "runAsUser");
        let non_root = pod.security(container, "runAsNonRoot");
        if user.value == 0 && non_root.value == true {
            let message = format!("container {:?} cannot start as user 0 with runAsNonRoot", container.name);
            // An added container that says nothing of either takes both from the pod.
            let heir = (user.container.is_none() && non_root.container.is_none()).then(|| container.existence());
            found.clash(Vec::from_iter([user.path(), non_root.path()].into_iter().chain(heir)), message);
        }
    }
}

/// Mirrors `validateSeccompAnnotationsAndFields` in Kubernetes.
pub fn profile_against_its_annotation(pod: &MergedPod<'_>, found: &mut Violations) {
    let by_name = LazyCell::new(|| HashMap::<_, _>::from_iter(pod.containers.iter().map(|it| (it.name, it))));
    let container = |name: &str| by_name.get(name).copied();
    for (key, annotation) in entries(&pod.metadata["annotations"]) {
        let (profile, path) = if key == SECCOMP_OF_POD {
            (&pod.spec["securityContext"]["seccompProfile"], PodPath::spec("securityContext.seccompProfile"))
        } else if let Some(container) = key.strip_prefix(SECCOMP_OF_CONTAINER).and_then(container) {
            (&container.security["seccompProfile"], container.path("securityContext.seccompProfile"))
        } else if let Some(name) = key.strip_prefix(APP_ARMOR_OF_CONTAINER) {
            let Some(container) = container(name) else {
                let remedy = json!({"containers": [{"name": name, "image": "stand-in"}]});
                found.lack(PodPath::annotation(key), format!("the pod has no container named {name:?}"), remedy);
                continue;
            };
            // The API server copies an annotation that says something to the container, where it hides the pod's.
            if container.security["appArmorProfile"].is_null() && annotation != "" {
                continue;
            }
            let setting = pod.security(container, "appArmorProfile");
            (setting.value, setting.path())
        } else {
            continue;
        };
        if !profile.is_null() && !means(text(annotation), profile) {
            found
                .clash([PodPath::annotation(key), path], format!("the profile would differ from the annotation {key}"));
        }
    }
}

fn means(annotation: &str, profile: &Value) -> bool {
    match text(&profile["type"]) {
        "Unconfined" => annotation == "unconfined",
        "RuntimeDefault" => matches!(annotation, "runtime/default" | "docker/default"),
        _ => annotation.strip_prefix("localhost/") == Some(text(&profile["localhostProfile"])),
    }
}

/// Mirrors `ValidateSecurityContext` in Kubernetes.
pub fn unmasked_proc_with_host_users(pod: &MergedPod<'_>, found: &mut Violations) {
    for container in pod.containers.iter().filter(|container| container.security["procMount"] == "Unmasked") {
        if pod.spec["hostUsers"] != false {
            let message = "procMount: Unmasked needs hostUsers: false";
            found.lack(container.path("securityContext.procMount"), message, json!({"hostUsers": false}));
        }
    }
}

/// A policy that removes both fields means the image to choose its user, which may be root. If the namespace makes
/// `runAsNonRoot` stay, the kubelet would not start such a container.
pub fn user_removed_while_non_root_stays(pod: &MergedPod<'_>, found: &mut Violations) {
    let suspects = Suspects::new(pod, SkipReason::PodSecurity);
    let kept = pod.notes.iter().filter(|note| note.step == Step::Remove && note.skip().is_some());
    let kept: HashSet<&PodPath> = kept.map(|note| &note.path).collect();
    for container in pod.containers.iter().filter(|container| pod.security(container, "runAsUser").value.is_null()) {
        if kept.contains(&pod.security(container, "runAsNonRoot").path()) {
            let users = [container.path("securityContext.runAsUser"), PodPath::spec("securityContext.runAsUser")];
            found.clash(suspects.fields(&users), "runAsNonRoot stays, and without a user the image may not start");
        }
    }
}
