//! The rows for what an outdated pod will lose, each under the policy that gave it.

use serde_json::Value;

use super::display::{Fate, Row, Section, Tone};
use super::topic::Topic;
use crate::admission::Tailored;
use crate::cli::preview::PolicyContext;
use crate::cli::wording;
use crate::fleet::edit::leftovers;
use crate::inventory::record::{self, Added, AppliedPolicies};
use crate::pod::{ContainerList, Difference, PodPath};

/// An earlier revision's spec is gone. So but for an added container or volume, which the record names, the giver is
/// known only where one recorded policy is outdated. Without a `fresh` pod, only those of the record are known at all.
pub fn add_leftovers(
    sections: &mut Vec<Section>,
    topic: &Topic,
    fresh: Option<&Tailored>,
    outdated: &[String],
    context: &PolicyContext,
) {
    let (pod, record) = (topic.workload.pod(), AppliedPolicies::of(topic.workload.pod()));
    let suspects =
        Vec::from_iter(outdated.iter().map(String::as_str).filter(|name| record.revision_of(name).is_some()));
    if suspects.is_empty() {
        return;
    }
    let parts = Vec::from_iter(record.added().flat_map(|part| paths_of(part).map(move |path| (path, part.policy))));
    let lost = match fresh {
        Some(fresh) => {
            let owner = topic.owner.as_ref().map(|owner| owner.next_pod()).unwrap_or_default();
            let mut lost = leftovers(pod, &context.received(&fresh.pod, topic.workload.namespace()));
            let is_controllers = |path: &PodPath| {
                path.value_in(&owner).is_some()
                    || matches!(&**path, "spec.hostname" | "spec.subdomain") && !owner.is_null()
            };
            lost.retain(|difference| !is_controllers(&difference.path));
            lost
        }
        None => {
            let is_unwanted =
                |policy: &str| sections.iter().any(|section| section.name == policy && section.rows.is_empty());
            let held = parts.iter().filter(|(_, policy)| suspects.contains(policy) && is_unwanted(policy));
            held.filter_map(|(path, _)| {
                Some(Difference { path: path.clone(), old: path.value_in(pod)?.clone(), new: Value::Null })
            })
            .collect()
        }
    };
    for Difference { path, old, .. } in lost {
        let adder = parts.iter().find(|(part, _)| *part == path).map(|(_, policy)| *policy);
        let name = adder.map_or_else(|| suspects.join(" or "), str::to_owned);
        let reason = adder.is_none().then(|| "unless another webhook gives it".to_owned());
        let value = wording::value(&path, old.get("image").filter(|_| adder.is_some()).unwrap_or(&old));
        let row = Row { fate: Fate::Leftover, path: path.short(), value, whole: old, reason, code: None };
        match sections.iter_mut().find(|section| section.name == name) {
            Some(section) => section.rows.insert(section.rows.partition_point(|it| it.fate <= Fate::Leftover), row),
            None => {
                let standing = "gave what a new pod would not get".to_owned();
                sections.push(Section { name, tone: Tone::Attention, standing, rows: vec![row] });
            }
        }
    }
}

fn paths_of(part: Added<'_>) -> impl Iterator<Item = PodPath> {
    let lists = if part.list == record::VOLUMES {
        vec![record::VOLUMES]
    } else {
        ContainerList::BOTH.map(|list| list.field).into()
    };
    lists.into_iter().map(move |list| PodPath::spec(list).key(part.name))
}
