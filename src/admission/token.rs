//! Mounts the service account's token in the containers that policies add, as the API server is about to.
//!
//! The API server runs its plugins again after a webhook has changed a pod, and calls the webhook a second time if they
//! change anything. So a pod that has these mounts already ends up the same, and is spared that call.

use std::collections::HashSet;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::inventory::AccountLookup;
use crate::pod::defaults::{TOKEN_PATH, TOKEN_VOLUME_PREFIX, containers};
use crate::pod::{ContainerList, FieldSet, items, name_of, text};

pub(super) fn fields_read() -> FieldSet {
    static READ: LazyLock<FieldSet> =
        LazyLock::new(|| FieldSet::named("spec.volumes spec.automountServiceAccountToken spec.serviceAccountName"));
    *READ
}

/// Mirrors `mountServiceAccountToken` in Kubernetes. Whatever is in doubt is left to the API server.
pub(super) fn mount_in_added_containers(tailored: &mut Value, original: &Value, accounts: AccountLookup<'_>) {
    let spec = &tailored["spec"];
    let mut volume_names = items(&spec["volumes"]).iter().map(name_of);
    let Some(volume) = volume_names.find(|name| name.starts_with(TOKEN_VOLUME_PREFIX)) else { return };
    let mount = json!({"name": volume, "readOnly": true, "mountPath": TOKEN_PATH});

    let own_names: HashSet<&str> = ContainerList::all_in(&original["spec"]).map(name_of).collect();
    let needs_the_mount = |name: &Value, mounts: &Value| {
        !own_names.contains(text(name)) && items(mounts).iter().all(|mount| mount["mountPath"] != TOKEN_PATH)
    };
    let is_needed = ContainerList::all_in(spec).any(|it| needs_the_mount(&it["name"], &it["volumeMounts"]));
    if !is_needed || !is_mounted_automatically(spec, accounts) {
        return;
    }
    let Some(Value::Object(spec)) = tailored.get_mut("spec") else { return };
    for container in containers(spec) {
        let field = |name: &str| container.get(name).unwrap_or(&Value::Null);
        if needs_the_mount(field("name"), field("volumeMounts")) {
            let mounts = items(field("volumeMounts")).iter().chain([&mount]).cloned().collect();
            container.insert("volumeMounts".into(), mounts);
        }
    }
}

/// The volume alone proves nothing, since a pod that has switched the token off can bring one under the same name.
fn is_mounted_automatically(spec: &Value, accounts: AccountLookup<'_>) -> bool {
    let of_account = || accounts(text(&spec["serviceAccountName"])).is_some_and(|account| !account.withholds_token);
    spec["automountServiceAccountToken"].as_bool().unwrap_or_else(of_account)
}
