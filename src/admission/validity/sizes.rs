//! Limits on how much a pod may hold.

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::Violations;
use super::pod::MergedPod;
use crate::api::labels;
use crate::merge::Outcome;
use crate::pod::{PodPath, entries, items, name_of, text};

const MAX_ANNOTATIONS: usize = 256 * 1024;
/// Kept free of policies' annotations, for the record.
pub const RECORD_ROOM: usize = 4 * 1024;

const MAX_EVICTION_RESPONDERS: usize = 10;

/// A list of `dnsConfig`, its most entries, and its most characters.
const DNS_LISTS: [(&str, usize, usize); 2] = [("nameservers", 3, usize::MAX), ("searches", 32, 2048)];

/// Mirrors `validatePodDNSConfig` in Kubernetes.
pub fn dns(pod: &MergedPod<'_>, found: &mut Violations) {
    let config = &pod.spec["dnsConfig"];
    for (list, most_entries, most_characters) in DNS_LISTS {
        let (mut kept, mut characters) = (Vec::new(), 0);
        // The pod's come first and then the policies' by priority, so between equals the last is the one that goes.
        for entry in items(&config[list]).iter().map(text) {
            let path = |entry: &&str| PodPath::spec(&format!("dnsConfig.{list}[{entry}]"));
            let suspects = || Vec::from_iter([&entry].into_iter().chain(kept.iter().rev()).map(path));
            if kept.len() == most_entries {
                found.clash(suspects(), format!("a pod can have only {most_entries} {list}"));
            } else if characters + entry.len() > most_characters {
                found.clash(suspects(), format!("a pod's {list} can have only {most_characters} characters"));
            } else {
                kept.push(entry);
                characters += entry.len() + 1;
            }
        }
    }
    if pod.spec["dnsPolicy"] == "None" && items(&config["nameservers"]).is_empty() {
        let remedy = json!({"dnsConfig": {"nameservers": ["192.0.2.1"]}});
        let policy = PodPath::spec("dnsPolicy");
        let servers = PodPath::spec("dnsConfig.nameservers");
        // Of removed ones the first stays, or a template's would take turns from one merge to the next.
        let removed = pod.notes.iter().find(|note| note.outcome == Outcome::Removed && note.path.is_within(&servers));
        let suspect = removed.filter(|_| pod.author_of(&policy).is_none()).map_or(policy, |note| note.path.clone());
        found.lack(suspect, "dnsPolicy: None needs a name server in dnsConfig", remedy);
    }
}

/// Mirrors the `maxItems` of `PodSpec.EvictionResponders` in Kubernetes.
pub fn eviction_responders(pod: &MergedPod<'_>, found: &mut Violations) {
    let Some((kept, excess)) = items(&pod.spec["evictionResponders"]).split_at_checked(MAX_EVICTION_RESPONDERS) else {
        return;
    };
    let path = |responder: &Value| PodPath::spec(&format!("evictionResponders[{}]", name_of(responder)));
    for responder in excess {
        let suspects = Vec::from_iter([responder].into_iter().chain(kept.iter().rev()).map(path));
        found.clash(suspects, format!("a pod can have only {MAX_EVICTION_RESPONDERS} evictionResponders"));
    }
}

/// Mirrors `ValidateAnnotationsSize` in Kubernetes.
pub fn annotations(pod: &MergedPod<'_>, found: &mut Violations) {
    let sizes = || sizes_but(&pod.metadata["annotations"], labels::APPLIED);
    if sizes().map(|(_, size)| size).sum::<usize>() > MAX_ANNOTATIONS - RECORD_ROOM {
        let mut largest_first: Vec<_> = sizes().collect();
        largest_first.sort_by_key(|(_, size)| Reverse(*size));
        let suspects: Vec<_> = largest_first.into_iter().map(|(key, _)| PodPath::annotation(key)).collect();
        found.clash(suspects, "a pod's annotations can take only 256 KiB");
    }
}

pub fn has_room_for(annotations: &Value, key: &str, value: &str) -> bool {
    sizes_but(annotations, key).map(|(_, size)| size).sum::<usize>() + key.len() + value.len() <= MAX_ANNOTATIONS
}

fn sizes_but<'a>(annotations: &'a Value, left_out: &str) -> impl Iterator<Item = (&'a str, usize)> {
    let others = entries(annotations).filter(move |(key, _)| *key != left_out);
    others.map(|(key, value)| (key.as_str(), key.len() + text(value).len()))
}
