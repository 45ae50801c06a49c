//! Fission's Environment. Ours has the same fields, so what changes is what they mean.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::Tool;
use super::draft::{Draft, pod_metadata, take};
use crate::api;
use crate::manifest::schema::known;
use crate::pod::{ContainerList, is_unset, name_of, set_field, text};

pub const TOOL: Tool =
    Tool { name: "Fission", api_version: "fission.io/v1", kind: "Environment", schema: || &SCHEMA, rewrite };

/// The container that Fission adds to each pod, and podtailor does not.
const FETCHER: &str = "fetcher";
/// From this version on Fission reads `poolsize`.
const POOLSIZE_VERSION: i64 = 3;
const FIXED_POOLSIZE: i64 = 3;

/// podtailor's schema without the fields that Fission lacks. Those had no effect there, and must not silently gain one.
static SCHEMA: LazyLock<Value> = LazyLock::new(|| {
    let ours = known::ours(TOOL.kind).map_or(&Value::Null, |schema| &schema["properties"]["spec"]);
    let mut spec = known::only(
        ours,
        &[
            "version",
            "poolsize",
            "resources",
            "terminationGracePeriod",
            "imagepullsecret",
            "allowAccessToExternalNetwork",
            "allowedFunctionsPerContainer",
            "keeparchive",
        ],
    );
    let roles: [(_, &[_]); 2] =
        [("runtime", &["image", "container", "podspec"]), ("builder", &["image", "command", "container", "podspec"])];
    for (role, fields) in roles {
        spec["properties"][role] = known::only(&ours["properties"][role], fields);
    }
    known::resource("spec", spec)
});

fn rewrite(mut theirs: Value, draft: &mut Draft<'_>) -> Value {
    let metadata = draft.metadata(&theirs["metadata"]);
    let mut spec = take(&mut theirs, "spec");
    if spec["version"] == 1 && !is_unset(&spec["builder"]["image"]) {
        draft.note("spec.builder", "Fission ran no builder at version 1, but podtailor does; remove it to run none");
    }
    if spec["version"].as_i64().unwrap_or(0) == 0 {
        draft.note("spec.version", "written as 1, since only a version gives Fission's images their port and volumes");
        spec["version"] = 1.into();
    }
    convert_poolsize(&mut spec, draft);
    note_single_pod(&spec, draft);
    if spec["terminationGracePeriod"].as_i64().unwrap_or(0) == 0 {
        draft.note_once(
            "with no terminationGracePeriod, or 0, a pod gets Kubernetes' 30 s to stop, not Fission's default; set it \
             where requests run longer",
        );
    }
    draft.note_once(
        "Fission drained a pod by sleeping through its grace period, where podtailor sends SIGTERM at once; to let \
         requests finish, set runtime.drainSeconds",
    );
    for (role, main) in [("runtime", text(&metadata["name"])), ("builder", "builder")] {
        if let Some(settings) = spec.get_mut(role) {
            convert_containers(settings, &format!("spec.{role}.podspec"), main, draft);
        }
    }
    set_field(&mut spec["runtime"], "metadata", pod_metadata(&metadata));
    draft.came_from("spec.runtime.metadata", "metadata");
    json!({"apiVersion": api::API_VERSION, "kind": TOOL.kind, "metadata": metadata, "spec": spec})
}

fn convert_poolsize(spec: &mut Value, draft: &mut Draft<'_>) {
    let is_read = spec["version"].as_i64() >= Some(POOLSIZE_VERSION);
    let message = match (is_read, spec["poolsize"].as_i64()) {
        (true, None) => {
            spec["poolsize"] = 0.into();
            "written as 0, which is what Fission took it for; podtailor starts no pod on demand".to_owned()
        }
        (true, Some(0)) => {
            "0 runs no pod, and podtailor starts none on demand; raise it, or add an autoscaler".to_owned()
        }
        (false, Some(0)) => {
            take(spec, "poolsize");
            format!(
                "dropped, since below version 3 Fission ran {FIXED_POOLSIZE} pods, and so does podtailor without it"
            )
        }
        (false, Some(size)) if size != FIXED_POOLSIZE => {
            format!("podtailor runs {size}, where below version 3 Fission ran {FIXED_POOLSIZE} pods whatever this said")
        }
        _ => return,
    };
    draft.note("spec.poolsize", message);
}

fn note_single_pod(spec: &Value, draft: &mut Draft<'_>) {
    let size = spec["poolsize"].as_i64().unwrap_or(FIXED_POOLSIZE);
    if spec["allowedFunctionsPerContainer"] == "infinite" && size != 1 {
        let message = format!("with infinite Fission ran 1 pod, where podtailor runs {size}; for 1, set poolsize");
        draft.note("spec.allowedFunctionsPerContainer", message);
    }
}

fn convert_containers(settings: &mut Value, podspec_path: &str, main: &str, draft: &mut Draft<'_>) {
    let alias = name_of(&settings["container"]).to_owned();
    for ContainerList { field, .. } in ContainerList::BOTH {
        draft.refuse_reserved(&settings["podspec"][field], &format!("{podspec_path}.{field}"), &[main, &alias]);
    }
    let Some(Value::Array(containers)) = settings.pointer_mut("/podspec/containers") else { return };
    let path = |index: usize| format!("{podspec_path}.containers[{index}]");
    for (index, container) in std::mem::take(containers).into_iter().enumerate() {
        if name_of(&container) == FETCHER && main != FETCHER {
            draft.note(&path(index), "dropped, since podtailor runs no fetcher container");
        } else {
            draft.came_from(path(containers.len()), path(index));
            containers.push(container);
        }
    }
}
