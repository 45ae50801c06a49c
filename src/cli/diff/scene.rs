//! The edit, and the workloads, quotas and policies that it meets.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use kube::api::ListParams;
use serde::Deserialize;
use serde_json::Value;

use super::DiffArgs;
use crate::api::Kind;
use crate::cli::input::Files;
use crate::cli::preview::{Contents, Extent, KnownSources, PackedItem, PolicyContext, if_allowed};
use crate::cli::{CommandError, output};
use crate::cluster::Api;
use crate::fleet::edit::Quota;
use crate::inventory::{Key, PodSource, Reference, Workload, controller_of};
use crate::policy::AcceptedPolicy;

const WITH_PODS: [Kind; 5] = [Kind::DEPLOYMENT, Kind::STATEFUL_SET, Kind::DAEMON_SET, Kind::JOB, Kind::CRON_JOB];
/// Past so many namespaces, one list of the whole cluster is cheaper.
const MOST_LISTED_ALONE: usize = 8;

const NOTHING_EDITED: &str = "the input has no policy, and no source that one copies; give the edited one with -f";

pub struct Edit {
    policies: Vec<AcceptedPolicy>,
    deleted: Vec<Key>,
    sources: KnownSources,
}

pub struct Scene {
    pub before: PolicyContext,
    pub after: PolicyContext,
    pub workloads: Vec<PodSource>,
    pub quotas: Vec<Quota>,
}

impl Edit {
    /// `namespace` is for a team policy that names none.
    pub fn read(args: &DiffArgs, namespace: &str) -> Result<Self, CommandError> {
        let contents =
            args.files.read(|objects, findings| Contents::read(objects, namespace, args.validate, findings))?;
        if contents.policies.is_empty() && contents.sources.is_empty() && args.delete.is_empty() {
            return Err(NOTHING_EDITED.into());
        }
        if contents.items.iter().any(|item| !matches!(item, PackedItem::Policy(_))) {
            output::note(
                "only the input's policies are read; its workloads count once they are in the cluster, or in --against",
            );
        }
        let deleted =
            args.delete.iter().map(|it| Key::new(if it.kind == Kind::POLICY { "" } else { namespace }, &it.name));
        Ok(Self {
            policies: contents.policies.into_iter().map(AcceptedPolicy::unstaged).collect(),
            deleted: deleted.collect(),
            sources: contents.sources,
        })
    }

    /// New content of a source is an edit of each policy that copies it.
    fn add_copying_policies(&mut self, before: &PolicyContext) -> Result<(), CommandError> {
        let replaced = HashSet::<_>::from_iter(self.keys());
        let copying =
            before.policies.copying().filter(|it| self.sources.has_a_source_of(it) && !replaced.contains(&it.key()));
        for policy in copying {
            if policy.copies().iter().all(|copy| !copy.is_tracked) {
                output::note(format!(
                    "{} tracks no copy, so its copies follow at once and no pod is outdated",
                    policy.name()
                ));
            }
            self.policies.push(policy.clone().unstaged());
        }
        if self.keys().next().is_none() { Err(NOTHING_EDITED.into()) } else { Ok(()) }
    }

    /// `stored` are the sources of the cluster, for which the input's own stand in.
    fn read_sources(&mut self, stored: &KnownSources, before: &PolicyContext) -> Result<(), CommandError> {
        self.sources.add_stored(stored);
        for policy in &mut self.policies {
            self.sources.fill(policy, before.policies.get(policy.name()));
            self.sources.check(policy)?;
        }
        Ok(())
    }

    fn keys(&self) -> impl Iterator<Item = Key> {
        self.policies.iter().map(AcceptedPolicy::key).chain(self.deleted.iter().cloned())
    }

    fn applied_to(&self, before: &PolicyContext) -> Result<PolicyContext, CommandError> {
        if let Some(name) = self.keys().map(|key| key.to_string()).find(|name| !before.can_read(name)) {
            return Err(format!("you may not read what {name} is today, so there is nothing to compare with").into());
        }
        if let Some(absent) = self.deleted.iter().find(|key| before.policies.get(&key.to_string()).is_none()) {
            return Err(format!("no policy {absent} is in force; check the name, and -n for a team's").into());
        }
        let replaced = HashSet::<_>::from_iter(self.keys());
        let kept = before.policies.all().filter(|policy| !replaced.contains(&policy.key()));
        let edited = self.policies.iter().filter(|policy| !self.deleted.contains(&policy.key()));
        Ok(before.under(kept.map(|policy| &**policy).chain(edited).cloned().collect()))
    }

    /// Those of `names` that one of its policies reaches, before or after.
    fn concerned<'a>(&self, contexts: [&PolicyContext; 2], names: impl Iterator<Item = &'a str>) -> BTreeSet<String> {
        let policies =
            Vec::from_iter(self.keys().flat_map(|key| contexts.map(|it| it.policies.get(&key.to_string()))).flatten());
        let is_reached = |name: &&str| {
            let namespace = contexts[1].namespace(name);
            policies.iter().any(|policy| contexts[1].policies.installation().reaches(policy, &namespace))
        };
        BTreeSet::from_iter(names).into_iter().filter(is_reached).map(str::to_owned).collect()
    }
}

impl Scene {
    pub fn saved(file: &Path, mut edit: Edit, args: &DiffArgs) -> Result<Self, CommandError> {
        let (files, namespace) = (Files { paths: vec![file.to_owned()], recursive: false }, args.namespace.offline());
        let mut in_force = Vec::new();
        let mut contents = files.read(|objects, findings| {
            // A saved policy's status says what is in force, whatever has been written to its spec since.
            let others = objects.filter(|object| {
                let is_policy = Kind::of(object.api_version(), object.kind()).is_some_and(Kind::is_policy);
                let accepted = is_policy.then(|| AcceptedPolicy::stored(object.value.clone())).flatten();
                accepted.map(|policy| in_force.push(policy)).is_none()
            });
            Contents::read(others, namespace, args.validate, findings)
        })?;
        contents.policies.append(&mut in_force);
        let quotas = std::mem::take(&mut contents.quotas);
        // Of an Environment that was saved with its Deployments, those count, so they come first.
        let items = contents.items.drain(..).sorted_by_key(|item| matches!(item, PackedItem::Environment(..)));
        let all = items.flat_map(|item| item.unpack().into_workloads());
        let mut workloads = Vec::from_iter(all.unique_by(|it| (it.kind, Key::new(it.namespace(), it.name()))));
        if workloads.is_empty() {
            let advice = "save them there too, as with `kubectl get pdef,ns,quota,deploy,sts,ds,cronjobs -A -o yaml`";
            return Err(format!("{} has no workload to compare; {advice}", file.display()).into());
        }
        let before = PolicyContext::of_input(contents);
        edit.add_copying_policies(&before)?;
        edit.read_sources(&before.sources, &before)?;
        let after = edit.applied_to(&before)?;
        let is_chosen = |name: &&str| args.namespace.name.as_deref().is_none_or(|only| only == *name);
        let names = workloads.iter().map(PodSource::namespace).filter(is_chosen);
        let namespaces = edit.concerned([&before, &after], names);
        workloads.retain(|workload| has_a_next_pod(workload) && namespaces.contains(workload.namespace()));
        Ok(Self { before, after, workloads, quotas })
    }

    pub async fn live(api: &Api, mut edit: Edit, only: Option<&str>) -> Result<Self, CommandError> {
        // A team's own edit takes no rights elsewhere.
        let teams = BTreeSet::from_iter(edit.keys().map(|key| key.namespace));
        let only = only.or(teams.first().map(String::as_str).filter(|team| teams.len() == 1 && !team.is_empty()));
        let mut before =
            PolicyContext::of_cluster(api, only.map_or(Extent::Cluster, Extent::Namespace), Contents::default())
                .await?;
        edit.add_copying_policies(&before)?;
        edit.read_sources(&KnownSources::of_cluster(api, &edit.policies).await?, &before)?;
        let after = edit.applied_to(&before)?;
        let namespaces = edit.concerned([&before, &after], before.namespace_names().chain(only));
        before.read_what_fills_pods(api, &namespaces, &|_| true).await?;
        let mut after = before.under(after.policies.all().map(|policy| (**policy).clone()).collect());
        let mut workloads = Vec::new();
        for kind in WITH_PODS {
            let listed = list(api, kind, &namespaces).await?;
            workloads.extend(listed.into_iter().filter_map(|it| PodSource::new(kind, it)).filter(has_a_next_pod));
        }
        before.read_what_pods_name(api, &workloads).await?;
        after.read_what_pods_name(api, &workloads).await?;
        let quotas = list(api, Kind::QUOTA, &namespaces).await?.into_iter().map(Quota).collect();
        Ok(Self { before, after, workloads, quotas })
    }
}

async fn list(api: &Api, kind: Kind, namespaces: &BTreeSet<String>) -> Result<Vec<Value>, CommandError> {
    let places =
        if namespaces.len() > MOST_LISTED_ALONE { vec![""] } else { namespaces.iter().map(String::as_str).collect() };
    let lists = stream::iter(places).map(async |place| if_allowed(api.list(kind, place, ListParams::default()).await));
    let mut objects = lists.buffered(MOST_LISTED_ALONE).try_concat().await?;
    objects.retain(|object| namespaces.contains(&Key::of(object).namespace));
    Ok(objects)
}

/// What a workload owns is judged with that workload.
fn has_a_next_pod(workload: &PodSource) -> bool {
    let owner = controller_of(&workload.value).and_then(|owner| Reference::deserialize(owner).ok()?.kind);
    let has_ended = || Workload::read(Kind::JOB, &workload.value).is_ok_and(|job| job.ended().is_some());
    WITH_PODS.contains(&workload.kind)
        && !owner.is_some_and(|kind| WITH_PODS.contains(&kind))
        && !(workload.kind == Kind::JOB && has_ended())
}
