//! The differences from the other tool that remain after a conversion. The manual lists each.

use std::collections::BTreeSet;

use super::ParsedOriginal;
use super::change::FieldAction;
use crate::convert::draft::Draft;

const BESIDE_A_LIMIT: &str = "a container with its own limit and no request gets that limit as its request, where a rule on the \
    workload gave the default: with a limit of 4Gi and a default of 100Mi, the request was 100Mi and is now 4Gi";
const WRITTEN_LIBRARY: &str =
    "a written library/ is dropped: docker.io/library/nginx became MIRROR/library/nginx, and is now MIRROR/nginx";
const UNUSUAL_HOST: &str = "a host with a dash or a port is replaced like any other: under the usual regular expression, \
    my-registry.io:5000/app became MIRROR/my-registry.io:5000/app, and is now MIRROR/app";
const KEPT_HOST: &str = "short names are spelt out, and a port's colon becomes a dash: nginx became MIRROR/nginx or \
    MIRROR/docker.io/nginx, and is now MIRROR/docker.io/library/nginx; host:5000/app is now MIRROR/host-5000/app";
const COPIED: &str = "existing namespaces get the copy too, and it always follows its source";

/// Notes each known difference from the other tool's behaviour, at the first rule where it can arise.
pub fn differences(parsed: &ParsedOriginal, draft: &mut Draft<'_>) {
    let mut said = BTreeSet::new();
    for (part, change) in parsed.parts.iter().flat_map(|part| part.changes.iter().map(move |change| (part, change))) {
        let steps = Vec::from_iter(change.path.0.iter().map(String::as_str));
        let is_fill = matches!(change.action, FieldAction::Fill(_));
        let image_rules = if let FieldAction::Move(rules) = &change.action { &rules[..] } else { &[] };
        let moves_images = !image_rules.is_empty();
        let drops_library = image_rules.iter().any(|rule| rule["from"] == "docker.io/library");
        let fills_the_spec = is_fill && steps.first() == Some(&"spec");
        let changes_labels = !is_fill && steps.starts_with(&["metadata", "labels"]);
        let is_placement = matches!(steps[..], [_, "nodeSelector" | "affinity" | "tolerations", ..]);
        let changes_node_rules = !is_fill && matches!(steps[..], [_, "nodeSelector" | "affinity", ..]);
        let replaces_entries = !is_fill && matches!(steps[..], [.., "volumes" | "volumeMounts" | "ports"]);
        let differences = [
            (change.added_container().is_some(), "the order of containers may differ"),
            (moves_images, "images reaches every kind of container, and keeps tags and digests as written"),
            (drops_library, WRITTEN_LIBRARY),
            (drops_library && super::tool_of(draft.original) == Some(super::KYVERNO), UNUSUAL_HOST),
            (image_rules.iter().any(|rule| rule["keepHost"] == true), KEPT_HOST),
            (is_fill && matches!(steps[..], [.., "requests", _]), BESIDE_A_LIMIT),
            (steps.first() == Some(&"copies"), COPIED),
            (steps.starts_with(&["copies", "Secret"]), "the chart's copies.secrets must list the name of the Secret"),
            (
                fills_the_spec,
                "a default also takes the place of one of the API server's own, such as IfNotPresent, even where the pod has written that",
            ),
            (is_fill && change.path.reaches_every(), "each container is judged by itself"),
            (changes_labels, "a pod that has a controller keeps the labels that it has"),
            (is_placement, "a pod that has its node keeps its node selection and tolerations"),
            (changes_node_rules, "a pod's own node rule on the same label gives way"),
            (replaces_entries, "an entry replaces the pod's own of that name, path or port whole"),
        ];
        for (_, difference) in
            differences.into_iter().filter(|(arises, difference)| *arises && said.insert(*difference))
        {
            draft.note(&parsed.rules[part.rule].1, difference);
        }
    }
    if !parsed.variables.is_empty() {
        draft.note("", "where a variable has no value, its entry is skipped and the rest applies");
    }
    if !parsed.parts.is_empty() {
        draft.note_once(
            "a policy skips what would make a pod invalid, and never reaches kube-system or kube-node-lease",
        );
    }
}
