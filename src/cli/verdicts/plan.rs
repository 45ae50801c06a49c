//! Which watches a selection needs: one for each kind and namespace, and none that it can do without.

use std::collections::BTreeMap;

use super::selection::USUAL;
use super::{Judge, ObjectSelection, SelectionScope};
use crate::api::Kind;
use crate::cluster::{ObjectStores, Watch};
use crate::readiness::reads_only_metadata;

/// How much a command needs a watch. The greatest need stands first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    /// There is no answer without it.
    Required,
    /// Causes come from it.
    Evidence,
    /// The command can answer without it. This is for our own resources that nobody named, whose Deployments are judged
    /// anyway, and for a file's kinds that have no health.
    Optional,
    /// It only adds detail. Without it, the verdict's message says how to find out more.
    Detail,
}

/// What a verdict on an object of that kind reads besides the object.
fn evidence(kind: Kind) -> Vec<(Kind, Need)> {
    let (causes, details): (&[Kind], &[Kind]) = match kind {
        Kind::DEPLOYMENT => (&[Kind::REPLICA_SET, Kind::POD, Kind::EVENT], &[]),
        Kind::STATEFUL_SET | Kind::DAEMON_SET | Kind::JOB | Kind::REPLICA_SET => (&[Kind::POD, Kind::EVENT], &[]),
        Kind::CRON_JOB => (&[Kind::JOB, Kind::POD, Kind::EVENT], &[]),
        Kind::POD => (&[Kind::EVENT], &[]),
        Kind::CLAIM => (&[Kind::EVENT], &[Kind::STORAGE_CLASS]),
        Kind::SERVICE => {
            (&[Kind::ENDPOINT_SLICE], &[Kind::POD, Kind::EVENT, Kind::DEPLOYMENT, Kind::STATEFUL_SET, Kind::DAEMON_SET])
        }
        Kind::DISRUPTION_BUDGET => (&[], &[Kind::EVENT, Kind::DEPLOYMENT, Kind::STATEFUL_SET, Kind::DAEMON_SET]),
        _ if USUAL.contains(&kind) || reads_only_metadata(kind) => (&[], &[]),
        _ => (&[], &[Kind::EVENT]),
    };
    let causes = causes.iter().map(|kind| (*kind, Need::Evidence));
    causes.chain(details.iter().map(|kind| (*kind, Need::Detail))).collect()
}

/// Makes the stores in `judge` that the watches fill.
pub(super) fn watches(judge: &mut Judge, selection: &ObjectSelection) -> Vec<(Watch, Need)> {
    let places = selection.places();
    let mut as_evidence = BTreeMap::new();
    for &(namespace, kind) in places.keys() {
        let home = if namespace.is_empty() && !selection.is_cluster_wide() {
            ObjectStores::EVENTS_OF_THE_CLUSTER
        } else {
            namespace
        };
        judge.workloads_in(home);
        let needed = if selection.awaits_deletion() { Vec::new() } else { evidence(kind) };
        for (kind, need) in needed {
            let place = (if kind.is_namespaced { home } else { "" }, kind);
            as_evidence.entry(place).and_modify(|greatest: &mut Need| *greatest = need.min(*greatest)).or_insert(need);
        }
    }
    let mut watches = Vec::new();
    let has_pods =
        places.keys().any(|(_, kind)| *kind == Kind::POD || evidence(*kind).contains(&(Kind::POD, Need::Evidence)));
    for (&(namespace, kind), names) in &places {
        let mut watch = feeding(judge, kind, namespace, !USUAL.contains(&kind) || !selection.rules.is_empty());
        let is_evidence = as_evidence.remove(&(namespace, kind)).is_some();
        let reads_more = is_evidence || selection.rules.iter().any(|rule| !rule.stays_within("metadata"));
        watch.only_metadata = kind == Kind::SECRET || reads_only_metadata(kind) && !reads_more && kind != Kind::EVENT;
        let watch = match (&names[..], &selection.scope) {
            _ if is_evidence => watch,
            // A pod may wait for any other claim.
            _ if kind == Kind::CLAIM && has_pods => watch,
            ([name], _) => watch.named(name),
            (_, SelectionScope::Matching { selector: Some(labels), .. }) => watch.labels(labels.to_string()),
            _ => watch,
        };
        let is_optional =
            matches!(kind, Kind::ENVIRONMENT | Kind::TEAM_POLICY) && names.is_empty() && !selection.asks_for(kind)
                || selection.can_do_without(kind);
        watches.push((watch, if is_optional { Need::Optional } else { Need::Required }));
    }
    watches.extend(
        as_evidence.into_iter().map(|((namespace, kind), need)| (feeding(judge, kind, namespace, false), need)),
    );
    watches
}

/// A watch that fills the kind's slim records, and whole objects if it has none or if they are wanted too.
pub(super) fn feeding(judge: &mut Judge, kind: Kind, namespace: &str, keeps_whole: bool) -> Watch {
    let slim = match kind {
        Kind::ENVIRONMENT | Kind::POLICY | Kind::TEAM_POLICY => {
            Some(Watch::new(kind, judge.resources_in(namespace, kind).clone()))
        }
        _ => judge.workloads_in(namespace).watch(kind),
    };
    let Some(mut watch) = slim else { return Watch::new(kind, judge.objects.store(kind, namespace)).within(namespace) };
    if keeps_whole {
        watch.add_sink(judge.objects.store(kind, namespace));
    }
    watch.within(namespace)
}
