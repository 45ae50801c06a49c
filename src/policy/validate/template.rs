//! The rules for `template` and `override`.

use std::collections::HashSet;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::api::poddefaults::{EVERY_EPHEMERAL, FORBIDDEN_FIELDS, ONLY_DEFAULT_EPHEMERAL, PolicyTemplate};
use crate::api::tailoring::Variable;
use crate::api::{FieldProblem, PodMetadata, labels};
use crate::merge::{lint, names_referred_to, volumes};
use crate::pod::extension::places_of;
use crate::pod::texts::{PlacedText, for_each_text};
use crate::pod::{ContainerList, EPHEMERAL, PROBES, entries, is_blank, is_unset, items, name_of, text};
use crate::policy::variables::{Slot, with_stand_ins};

const MAX_TEMPLATE: usize = 128 * 1024;
/// With the probes, what the API server refuses in an ephemeral container, or what only `kubectl debug` can know.
const NOT_EPHEMERAL: [&str; 8] = [
    "ports",
    "resources",
    "resizePolicy",
    "lifecycle",
    "restartPolicy",
    "restartPolicyRules",
    "image",
    "targetContainerName",
];

pub fn problems(template: &PolicyTemplate, variables: &[Variable], root: &str) -> Vec<FieldProblem> {
    let written = json!(template);
    let filled = with_stand_ins(variables, &written);
    let metadata = PodMetadata::deserialize(&filled["metadata"]).unwrap_or_default();
    let spec = &filled["spec"];
    let mut problems = lint::metadata(&metadata, &format!("{root}.metadata"));
    for (field, map) in [("labels", &metadata.labels), ("annotations", &metadata.annotations)] {
        for key in map.keys().filter(|key| key.starts_with(labels::PREFIX) || *key == labels::MIRROR_POD) {
            let owner = if key == labels::MIRROR_POD { "the kubelet" } else { "podtailor" };
            let message = format!("{key:?} is for {owner} to read, and no policy may set it; use another key");
            problems.push(FieldProblem::new(format!("{root}.metadata.{field}"), message));
        }
    }
    problems.extend(spec_problems(spec, &format!("{root}.spec")));
    let undeclared = undeclared_variables(&filled, variables, root);
    // Another rule has refused the same text, without saying why it is there.
    problems
        .retain(|other| !other.message.contains("$(") || undeclared.iter().all(|it| !it.path.starts_with(&other.path)));
    problems.extend(undeclared);
    let size = written.to_string().len();
    if size > MAX_TEMPLATE {
        let kibibytes = size.div_ceil(1024);
        let message = format!("it takes {kibibytes} KiB, and the limit is 128; move large values to a ConfigMap");
        problems.push(FieldProblem::new(root, message));
    }
    problems
}

/// Each `$(NAME)` that is left in a field where Kubernetes neither expands it nor could use it as text.
fn undeclared_variables(filled: &Value, declared: &[Variable], root: &str) -> Vec<FieldProblem> {
    let mut problems = Vec::new();
    for_each_text(filled, root, |PlacedText { trail, path, text }| {
        let Some(name) = names_referred_to(text).find(|name| declared.iter().all(|it| it.name != *name)) else {
            return;
        };
        let advice = match (Slot::at(trail), trail) {
            (Some(Slot::Annotation | Slot::Env), _) => return,
            (Some(_), _) => "declare it in spec.variables, or correct the name",
            (
                None,
                ["spec", "hostname" | "subdomain"]
                | ["spec", "tolerations", "key"]
                | ["spec", .., "matchExpressions", "key"],
            ) => "no variable can stand here, so write the value out",
            (None, _) => return,
        };
        problems.push(FieldProblem::new(
            path,
            format!("$({name}) is not declared, and Kubernetes does not expand it here; {advice}"),
        ));
    });
    problems
}

fn spec_problems(spec: &Value, root: &str) -> Vec<FieldProblem> {
    let mut problems = Vec::new();
    for (field, _, advice) in FORBIDDEN_FIELDS.iter().filter(|(field, ..)| !is_unset(&spec[field])) {
        let message = format!("a policy cannot set this; {advice}");
        problems.push(FieldProblem::new(format!("{root}.{field}"), message));
    }
    let account = text(&spec["serviceAccountName"]);
    let alias = text(&spec["serviceAccount"]);
    if !account.is_empty() && !alias.is_empty() && account != alias {
        let message = "it is an old name for serviceAccountName, and the two differ; remove it";
        problems.push(FieldProblem::new(format!("{root}.serviceAccount"), message));
    }
    problems.extend(lint::pod_spec(spec, root));
    for list in ContainerList::BOTH {
        for (index, container) in items(&spec[list.field]).iter().enumerate() {
            let path = format!("{root}.{}[{index}]", list.field);
            problems.extend(lint::probes_without_handler(container, &path));
            problems.extend(repeated_references(container, &path));
            // The API server takes this in a template, and refuses it in a pod.
            if text(&container["image"]).trim() != text(&container["image"]) {
                problems.push(FieldProblem::new(
                    format!("{path}.image"),
                    "it starts or ends with white space; remove that",
                ));
            }
        }
    }
    problems.extend(valid_only_in_a_template(spec, root));
    for (index, volume) in items(&spec["volumes"]).iter().enumerate().filter(|(_, it)| volumes::is_for_every(it)) {
        problems.extend(
            fault_of_every_volume(volume).map(|message| FieldProblem::new(format!("{root}.volumes[{index}]"), message)),
        );
    }

    for (index, entry) in items(&spec[EPHEMERAL]).iter().enumerate() {
        problems.extend(ephemeral_problems(entry, index, &format!("{root}.{EPHEMERAL}[{index}]")));
    }
    problems
}

fn fault_of_every_volume(volume: &Value) -> Option<String> {
    let stand_ins = volumes::stand_ins();
    match Vec::from_iter(volumes::sources(volume))[..] {
        [(kind, _)] if stand_ins[kind].is_null() => {
            let kinds = entries(&stand_ins).map(|(kind, _)| kind).join(", ");
            Some(format!("a volume named \"*\" cannot be a {kind}; name the volume, or use one of {kinds}"))
        }
        [(_, fields)]
            if ["dataSource", "dataSourceRef"]
                .iter()
                .any(|it| !fields["volumeClaimTemplate"]["spec"][it].is_null()) =>
        {
            Some("a data source could contradict a volume's own; name the volume".into())
        }
        [(kind, fields)] => {
            is_blank(fields).then(|| format!("it would change nothing; give {kind} a field for every such volume"))
        }
        _ => Some(
            "a volume named \"*\" has one kind of source; write an entry for each, such as emptyDir: {sizeLimit: 1Gi}"
                .into(),
        ),
    }
}

/// The container's own value has only one place in an extension.
fn repeated_references(container: &Value, path: &str) -> Vec<FieldProblem> {
    let repeats = |(_, it): &(usize, &Value)| places_of(name_of(it), text(&it["value"])).nth(1).is_some();
    let refusal = |(index, variable): (usize, &Value)| {
        let name = name_of(variable);
        let message = format!(
            "$({name}) stands for the container's own value, and is there twice; keep one, or write $$({name}) for the text"
        );
        FieldProblem::new(format!("{path}.env[{index}].value"), message)
    };
    items(&container["env"]).iter().enumerate().filter(repeats).map(refusal).collect()
}

fn ephemeral_problems(entry: &Value, index: usize, path: &str) -> Vec<FieldProblem> {
    if name_of(entry) != EVERY_EPHEMERAL {
        return vec![FieldProblem::new(path, ONLY_DEFAULT_EPHEMERAL)];
    } else if index > 0 {
        return vec![FieldProblem::new(path, "the list holds one entry; join this with the first")];
    }
    let fields = NOT_EPHEMERAL.into_iter().chain(PROBES).filter(|field| !is_unset(&entry[field])).map(str::to_owned);
    let mounts = items(&entry["volumeMounts"]).iter().enumerate().flat_map(|(index, mount)| {
        let set = ["subPath", "subPathExpr"].into_iter().filter(|field| !is_unset(&mount[field]));
        set.map(move |field| format!("volumeMounts[{index}].{field}"))
    });
    let refusal = |field| {
        FieldProblem::new(format!("{path}.{field}"), "a policy cannot give this to an ephemeral container; remove it")
    };
    fields
        .chain(mounts)
        .map(refusal)
        .chain(repeated_references(entry, path))
        .chain(lint::container(entry, path))
        .collect()
}

/// What the API server takes in a PodTemplate, so that a dry run does not find it, and refuses in a pod.
fn valid_only_in_a_template(spec: &Value, root: &str) -> Vec<FieldProblem> {
    let mut problems = Vec::new();
    for (index, volume) in items(&spec["volumes"]).iter().enumerate() {
        if !volumes::is_for_every(volume) && volume["image"].is_object() && is_unset(&volume["image"]["reference"]) {
            let message = "it has no reference, which every pod needs; name the image to mount";
            problems.push(FieldProblem::new(format!("{root}.volumes[{index}].image"), message));
        }
    }
    let mut lists = vec![("topologySpreadConstraints".to_owned(), &spec["topologySpreadConstraints"])];
    for kind in ["podAffinity", "podAntiAffinity"] {
        lists.extend(entries(&spec["affinity"][kind]).map(|(list, terms)| (format!("affinity.{kind}.{list}"), terms)));
    }
    for (list, terms) in lists {
        for (index, entry) in items(terms).iter().enumerate() {
            let (step, term) = entry.get("podAffinityTerm").map_or(("", entry), |term| (".podAffinityTerm", term));
            let mut seen = HashSet::new();
            if let Some(key) = items(&term["matchLabelKeys"]).iter().map(text).find(|key| !seen.insert(*key)) {
                let message = format!("{key:?} is there twice, so a pod with that label would be refused; keep one");
                problems.push(FieldProblem::new(format!("{root}.{list}[{index}]{step}.matchLabelKeys"), message));
            }
        }
    }
    problems
}
