//! Sorts pods and workloads into the things that make pods, each with its running pods.

use std::collections::{BTreeSet, HashMap};

use futures::{StreamExt, TryStreamExt, stream};
use kube::api::ListParams;
use serde::Deserialize;
use serde_json::{Value, json};

use super::if_allowed;
use crate::api::{Kind, labels};
use crate::cli::CommandError;
use crate::cluster::Api;
use crate::inventory::{Key, PodSource, Reference, SlimPod, Workload, controller_of, workload_of};
use crate::pod::{ContainerList, entries, items, text};

/// Past so many namespaces, one list of the whole cluster is cheaper.
const MOST_LISTED_ALONE: usize = 8;

pub struct PodGroup {
    /// A workload, or a ReplicaSet that no Deployment here controls. For any other controller it is one of its pods,
    /// and pods that differ in their [`policy_inputs`] have groups of their own.
    pub source: PodSource,
    /// Those that have neither ended nor are being deleted.
    pub pods: Vec<Value>,
}

impl PodGroup {
    /// Whether it is a pod that nothing would make again.
    pub fn is_bare_pod(&self) -> bool {
        self.source.kind == Kind::POD && controller_of(&self.source.value).is_none()
    }
}

/// A kind's name, and a namespace and name.
type GroupKey = (String, Key);

/// Of two objects with one kind and name, the first counts.
pub fn groups(objects: impl IntoIterator<Item = PodSource>) -> Vec<PodGroup> {
    let (pods, workloads): (Vec<_>, Vec<_>) = objects.into_iter().partition(|it| it.kind == Kind::POD);
    let key_of = |it: &PodSource| (it.kind.name.to_owned(), Key::new(it.namespace(), it.name()));
    let controllers =
        HashMap::<GroupKey, _>::from_iter(workloads.iter().rev().map(|it| (key_of(it), controller_key(it))));
    let topmost = |key: GroupKey| {
        controllers.get(&key).cloned().flatten().filter(|above| controllers.contains_key(above)).unwrap_or(key)
    };
    let mut groups = Vec::new();
    let mut places = HashMap::new();
    for source in workloads.into_iter().filter(|it| topmost(key_of(it)) == key_of(it) && makes_pods(it)) {
        places.entry(key_of(&source)).or_insert_with(|| {
            groups.push(PodGroup { source, pods: Vec::new() });
            groups.len() - 1
        });
    }
    let is_running = |pod: &PodSource| {
        SlimPod::of_manifest(&pod.value).is_active()
            && pod.value["metadata"]["annotations"][labels::MIRROR_POD].is_null()
    };
    for pod in pods.into_iter().filter(is_running) {
        let key = controller_key(&pod).map_or_else(|| key_of(&pod), topmost);
        // The input may have a Deployment and its pods, and not the ReplicaSet between them.
        let deployment = (Kind::DEPLOYMENT.name.to_owned(), Key::new(pod.namespace(), workload_of(&pod.value)));
        let key = if key.0 == Kind::REPLICA_SET.name && !places.contains_key(&key) && places.contains_key(&deployment) {
            deployment
        } else {
            key
        };
        // Without a template, one pod can speak only for those that are like it.
        let key = if places.contains_key(&key) { key } else { (format!("{} {}", key.0, policy_inputs(&pod)), key.1) };
        let place = *places.entry(key).or_insert_with(|| {
            groups.push(PodGroup { source: pod.clone(), pods: Vec::new() });
            groups.len() - 1
        });
        groups[place].pods.push(pod.value);
    }
    groups
}

/// What two pods of one controller must have in common for policies to treat them alike.
fn policy_inputs(pod: &PodSource) -> Value {
    let (metadata, spec) = (&pod.value["metadata"], &pod.value["spec"]);
    let is_only_its_own = |(key, value): &(&String, &Value)| *value == pod.name() || key.ends_with("-index");
    let pod_labels = Value::from_iter(
        entries(&metadata["labels"]).filter(|it| !is_only_its_own(it)).map(|(key, value)| (key, value.clone())),
    );
    let annotations = [labels::APPLIED, labels::SKIP_POLICIES].map(|key| &metadata["annotations"][key]);
    // The names of a pod's claims and of its token's volume are its own, so only each volume's kind is compared.
    let volumes = items(&spec["volumes"]).iter().map(|volume| Vec::from_iter(entries(volume).map(|(field, _)| field)));
    let of_container = |it: &Value| {
        let names = |list: &str, key: &str| Value::from_iter(items(&it[list]).iter().map(|entry| entry[key].clone()));
        json!([it["name"], it["image"], it["resources"], names("env", "name"), names("volumeMounts", "mountPath")])
    };
    json!([
        pod_labels,
        annotations,
        Vec::from_iter(volumes),
        Value::from_iter(ContainerList::all_in(spec).map(of_container))
    ])
}

fn controller_key(object: &PodSource) -> Option<GroupKey> {
    let controller = controller_of(&object.value)?;
    // Another project's kind can have the name of a built-in one.
    let kind = match Reference::deserialize(controller).ok().and_then(|it| it.kind) {
        Some(known) => known.name.to_owned(),
        None => format!("{} {}", text(&controller["apiVersion"]), text(&controller["kind"])),
    };
    Some((kind, Key::new(object.namespace(), text(&controller["name"]))))
}

/// A controller keeps its earlier ReplicaSets, with no replicas.
fn makes_pods(workload: &PodSource) -> bool {
    match workload.kind {
        Kind::JOB => !Workload::read(Kind::JOB, &workload.value).is_ok_and(|job| job.ended().is_some()),
        Kind::REPLICA_SET => workload.replicas() > 0,
        _ => true,
    }
}

/// The [`groups`] in a cluster's namespaces, as far as the user may list them.
pub async fn of_cluster(api: &Api, namespaces: &BTreeSet<String>) -> Result<Vec<PodGroup>, CommandError> {
    let kinds = PodSource::POD_PATHS.iter().flat_map(|(kinds, _)| kinds.iter().copied());
    let of_kind = async |kind: Kind| {
        let objects = list(api, kind, namespaces).await?.into_iter();
        Ok::<_, CommandError>(Vec::from_iter(objects.filter_map(|object| PodSource::new(kind, object))))
    };
    Ok(groups(stream::iter(kinds).map(of_kind).buffered(MOST_LISTED_ALONE).try_concat().await?))
}

pub async fn list(api: &Api, kind: Kind, namespaces: &BTreeSet<String>) -> Result<Vec<Value>, CommandError> {
    let places =
        if namespaces.len() > MOST_LISTED_ALONE { vec![""] } else { namespaces.iter().map(String::as_str).collect() };
    let unfinished = || ListParams::default().fields("status.phase!=Succeeded,status.phase!=Failed");
    let wanted = || if kind == Kind::POD { unfinished() } else { ListParams::default() };
    let lists = stream::iter(places).map(async |place| if_allowed(api.list(kind, place, wanted()).await));
    let mut objects = lists.buffered(MOST_LISTED_ALONE).try_concat().await?;
    objects.retain(|object| namespaces.contains(&Key::of(object).namespace));
    Ok(objects)
}
