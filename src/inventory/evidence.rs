//! What belongs to a workload.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Claim, Event, Meta, Node, ReplicaSet, SlimPod, Workload};
use crate::api::Kind;

/// The objects that belong to a workload, of any revision. Any of them may be missing: with no evidence at all a
/// workload still gets a state, but seldom a cause.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    pub replica_sets: Vec<Arc<ReplicaSet>>,
    pub pods: Vec<Arc<SlimPod>>,
    /// The claims of those pods that the scheduler has refused.
    pub claims: Vec<Arc<Claim>>,
    /// The events about the workload and about any of the objects above.
    pub events: Vec<Arc<Event>>,
    /// The nodes are needed only while the scheduler blames taints that it does not name.
    pub nodes: Vec<Arc<Node>>,
    /// The names of those nodes of its unready pods that are known to be lost.
    pub lost_nodes: BTreeSet<Box<str>>,
    /// Whether it may have pods that cannot be seen.
    pub pods_are_hidden: bool,
}

impl Evidence {
    pub fn is_on_a_lost_node(&self, pod: &SlimPod) -> bool {
        pod.shows_a_lost_node() || pod.unready_on().is_some_and(|node| self.lost_nodes.contains(node))
    }

    /// Collects a workload's evidence. Each look-up gives records by name, so those that belong to another object of
    /// the same name are then left out.
    pub fn gather(
        workload: &Workload,
        replica_sets_of: impl Fn(&Meta) -> Vec<Arc<ReplicaSet>>,
        pods_of: impl Fn(&Meta) -> Vec<Arc<SlimPod>>,
        claim_named: impl Fn(&str) -> Option<Arc<Claim>>,
        events_of: impl Fn(&Meta) -> Vec<Arc<Event>>,
    ) -> Self {
        let mut replica_sets = replica_sets_of(&workload.meta);
        replica_sets.retain(|set| set.meta.is_owned_by(workload.kind(), &workload.meta));
        let sets = replica_sets.iter().map(|set| (Kind::REPLICA_SET, &set.meta));
        let creators = sets.chain([(workload.kind(), &workload.meta)]);
        let pods = Vec::from_iter(creators.clone().flat_map(|(kind, creator)| {
            pods_of(creator).into_iter().filter(move |pod| kind == Kind::POD || pod.meta.is_owned_by(kind, creator))
        }));
        let claims = BTreeSet::from_iter(pods.iter().flat_map(|pod| pod.suspect_claims()));
        let claims = Vec::from_iter(claims.into_iter().filter_map(|name| claim_named(name)));
        let objects = creators.chain(pods.iter().map(|pod| (Kind::POD, &pod.meta)));
        let events = objects.chain(claims.iter().map(|claim| (Kind::CLAIM, &claim.meta))).flat_map(|(kind, object)| {
            let is_about =
                move |event: &Arc<Event>| event.meta.namespace == object.namespace && object.is(kind, &event.about);
            events_of(object).into_iter().filter(is_about)
        });
        Self { events: events.collect(), replica_sets, pods, claims, ..Self::default() }
    }
}
