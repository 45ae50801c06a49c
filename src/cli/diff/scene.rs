//! The edit, and the workloads, quotas and policies that it meets.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use itertools::Itertools;

use super::{DiffArgs, as_written};
use crate::api::Kind;
use crate::api::rollout::EVERY_WORKLOAD;
use crate::cli::input::Files;
use crate::cli::preview::population::{self, PodGroup};
use crate::cli::preview::{Contents, Extent, KnownSources, PackedItem, PolicyContext, pod_groups};
use crate::cli::wording::count;
use crate::cli::{CommandError, output};
use crate::cluster::Api;
use crate::fleet::edit::Quota;
use crate::inventory::{Key, Namespace, PodSource};
use crate::policy::AcceptedPolicy;

const NOTHING_EDITED: &str = "the input has no policy, and no source that one copies; give the edited one with -f";

pub struct Edit {
    policies: Vec<AcceptedPolicy>,
    deleted: Vec<Key>,
    sources: KnownSources,
    namespaces: BTreeMap<String, Namespace>,
    /// Whether a policy that the input lacks is deleted.
    prunes: bool,
}

pub struct Scene {
    pub before: PolicyContext,
    pub after: PolicyContext,
    /// Each with how many pods it runs at once.
    pub workloads: Vec<(PodSource, i64)>,
    /// The names of the edited policies that reach only a share of the workloads at first.
    pub staged: Vec<String>,
    pub quotas: Vec<Quota>,
}

impl Edit {
    /// `namespace` is for a team policy that names none.
    pub fn read(args: &DiffArgs, namespace: &str) -> Result<Self, CommandError> {
        let contents =
            args.files.read(|objects, findings| Contents::read(objects, namespace, args.validate, findings))?;
        if contents.policies.is_empty() && contents.sources.is_empty() && args.delete.is_empty() && !args.prune {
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
            namespaces: contents.namespaces,
            prunes: args.prune,
        })
    }

    /// Deletes the policies that the input lacks, or else says that they stay.
    fn prune(&mut self, before: &PolicyContext) {
        let named = HashSet::<_>::from_iter(self.keys());
        let lacking =
            Vec::from_iter(before.policies.all().map(|policy| policy.key()).filter(|key| !named.contains(key)));
        if self.prunes {
            self.deleted.extend(lacking);
        } else if !lacking.is_empty() && !self.policies.is_empty() {
            let policies = count(lacking.len(), "policy in force is", "policies in force are");
            output::note(format!(
                "{policies} not in the input, and taken to stay; --prune takes such a policy to be deleted"
            ));
        }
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
        if self.keys().next().is_none() && !self.prunes { Err(NOTHING_EDITED.into()) } else { Ok(()) }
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

    /// Refuses a comparison in which a changed policy meets nothing, since that has checked nothing. `known` are the
    /// namespaces that have a workload or a Namespace object.
    fn ensure_each_change_is_met(
        &self,
        contexts: [&PolicyContext; 2],
        known: &BTreeSet<&str>,
    ) -> Result<(), CommandError> {
        for key in self.keys() {
            let versions = contexts.map(|context| context.policies.get(&key.to_string()));
            let [old, new] = versions.map(|version| version.map(|policy| (policy.revision(), policy.spec())));
            let is_met = |name: &&str| {
                versions
                    .iter()
                    .flatten()
                    .any(|it| contexts[1].policies.installation().reaches(it, &contexts[1].namespace(name)))
            };
            if old != new && !known.iter().any(is_met) {
                return Err(format!(
      "--against has no workload in the namespaces of {key}, so nothing would be checked; objects without a \
       namespace need -n. If those namespaces have no workloads, add one of the Namespaces to the input").into());
            }
        }
        Ok(())
    }

    fn staged(&self) -> Vec<String> {
        let has_a_share = |it: &&AcceptedPolicy| {
            it.settings()
                .rollout
                .as_ref()
                .is_some_and(|it| it.percent < EVERY_WORKLOAD || it.namespace_selector.is_some())
        };
        self.policies.iter().filter(has_a_share).map(|policy| policy.name().to_owned()).collect()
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
    pub fn saved(mut edit: Edit, args: &DiffArgs) -> Result<Self, CommandError> {
        let files = Files { paths: args.against.clone(), recursive: args.files.recursive };
        let namespace = args.namespace.offline();
        let mut in_force = Vec::new();
        let mut unplaced = 0;
        let mut contents = files.read(|objects, findings| {
            // A saved policy's status says what is in force, whatever has been written to its spec since.
            let others = objects.filter(|object| {
                let kind = Kind::of(object.api_version(), object.kind());
                if object.value["spec"]["template"]["spec"]["containers"].is_array() {
                    match kind {
                        None => output::note(format!(
                            "{}/{} is not compared, since its kind is not built in; add one of its pods or ReplicaSets",
                            object.kind(),
                            object.name()
                        )),
                        Some(kind) => unplaced += usize::from(!kind.is_policy() && object.namespace().is_none()),
                    }
                }
                let is_policy = kind.is_some_and(Kind::is_policy);
                let accepted = is_policy.then(|| AcceptedPolicy::stored(object.value.clone())).flatten();
                accepted.map(|policy| in_force.push(policy)).is_none()
            });
            Contents::read(others, namespace, args.validate, findings)
        })?;
        // A policy with no status is taken to have finished its rollout.
        contents.policies = contents.policies.into_iter().map(AcceptedPolicy::unstaged).chain(in_force).collect();
        if unplaced > 0 && args.namespace.name.is_none() {
            output::note(format!(
                "{} no namespace, and taken to be in default; -n names another",
                count(unplaced, "workload is in", "workloads are in")
            ));
        }
        let quotas = std::mem::take(&mut contents.quotas);
        let mut groups = pod_groups(&std::mem::take(&mut contents.items));
        contents.namespaces = std::mem::take(&mut edit.namespaces).into_iter().chain(contents.namespaces).collect();
        if groups.iter().all(PodGroup::is_bare_pod) && contents.namespaces.is_empty() {
            let advice = "save them there too, as with `kubectl get pdef,ns,quota,deploy,sts,ds,cronjobs -A -o yaml`. Objects without a namespace need -n";
            return Err(format!(
                "{} has no workload to compare; {advice}",
                args.against.iter().map(|path| path.display()).join(", ")
            )
            .into());
        }
        let before = PolicyContext::of_input(contents);
        edit.prune(&before);
        edit.add_copying_policies(&before)?;
        edit.read_sources(&before.sources, &before)?;
        let after = edit.applied_to(&before)?;
        let is_chosen = |name: &&str| args.namespace.name.as_deref().is_none_or(|only| only == *name);
        let with_workloads = groups.iter().filter(|group| !group.is_bare_pod()).map(|group| group.source.namespace());
        let known = BTreeSet::from_iter(with_workloads.chain(before.namespace_names()));
        if let Some(only) = args.namespace.name.as_deref().filter(|only| !known.contains(only)) {
            return Err(format!("--against has no workload in {only}, and no Namespace of that name; check -n").into());
        }
        edit.ensure_each_change_is_met([&before, &after], &known)?;
        let namespaces =
            edit.concerned([&before, &after], groups.iter().map(|group| group.source.namespace()).filter(is_chosen));
        groups.retain(|group| namespaces.contains(group.source.namespace()));
        Ok(Self { workloads: to_compare(groups, &before), staged: edit.staged(), before, after, quotas })
    }

    pub async fn live(api: &Api, mut edit: Edit, only: Option<&str>) -> Result<Self, CommandError> {
        // A team's own edit takes no rights elsewhere.
        let teams = BTreeSet::from_iter(edit.keys().map(|key| key.namespace));
        let only = only
            .or(teams.first().map(String::as_str).filter(|team| teams.len() == 1 && !team.is_empty() && !edit.prunes));
        let mut before =
            PolicyContext::of_cluster(api, only.map_or(Extent::Cluster, Extent::Namespace), Contents::default())
                .await?;
        edit.prune(&before);
        edit.add_copying_policies(&before)?;
        edit.read_sources(&KnownSources::of_cluster(api, &edit.policies).await?, &before)?;
        let after = edit.applied_to(&before)?;
        let namespaces = edit.concerned([&before, &after], before.namespace_names().chain(only));
        before.read_what_fills_pods(api, &namespaces, &|_| true).await?;
        let mut after = before.under(after.policies.all().map(|policy| (**policy).clone()).collect());
        let groups = population::of_cluster(api, &namespaces).await?;
        before.read_what_pods_name(api, groups.iter().map(|group| &group.source)).await?;
        after.read_what_pods_name(api, groups.iter().map(|group| &group.source)).await?;
        let quotas = population::list(api, Kind::QUOTA, &namespaces).await?.into_iter().map(Quota).collect();
        Ok(Self { workloads: to_compare(groups, &before), staged: edit.staged(), before, after, quotas })
    }
}

fn to_compare(mut groups: Vec<PodGroup>, before: &PolicyContext) -> Vec<(PodSource, i64)> {
    let bare = groups.extract_if(.., |group| group.is_bare_pod()).count();
    if bare > 0 {
        let pods = count(bare, "pod has", "pods have");
        output::note(format!(
            "{pods} no controller, and so no next pod to compare; `podtailor render --diff` shows such a pod"
        ));
    }
    let with_replicas = |PodGroup { source, pods }: PodGroup| match (source.kind, source.replicas()) {
        (Kind::POD, _) => (as_written::of(&source, before), i64::try_from(pods.len()).unwrap_or(i64::MAX)),
        (_, replicas) => (source, replicas),
    };
    groups.into_iter().map(with_replicas).collect()
}
