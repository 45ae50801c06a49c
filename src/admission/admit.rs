//! The one function that decides what becomes of a pod. The webhook, the commands and the rollouts all call it.

use std::collections::HashSet;

use serde_json::Value;

use super::debug::tailor_debug_containers;
use super::tailor::tailor_within;
use super::team_work::{self, TooCostly};
use super::validity::Effort;
use super::{Candidate, Circumstances, Pin, Selection, Tailored, TooLarge, record};
use crate::inventory::Namespace;
use crate::merge::{Detail, Tier};
use crate::policy::{AcceptedPolicy, PolicySet};

/// A pod that is about to be created, or that is being given debug containers.
#[derive(Clone, Copy)]
pub struct PodRequest<'a> {
    /// `{metadata, spec}`.
    pub pod: &'a Value,
    /// For `kubectl debug`: the names of the ephemeral containers that the running pod has already.
    pub debug_containers: Option<&'a HashSet<String>>,
    /// Gives the pod this version of a staged policy, whatever share it is in.
    pub pin: Option<(&'a str, Pin)>,
    pub detail: Detail,
}

impl<'a> PodRequest<'a> {
    pub fn new(pod: &'a Value, detail: Detail) -> Self {
        Self { pod, debug_containers: None, pin: None, detail }
    }
}

pub struct Decision<'p> {
    pub selection: Selection<'p>,
    /// Why the namespace's own policies were left out, if they were.
    pub too_costly: Option<TooCostly>,
    pub outcome: Outcome,
}

pub enum Outcome {
    /// No policy matches, or the pod's record says that it has them all.
    Unchanged,
    TooLarge(TooLarge),
    Tailored(Tailored),
}

pub fn admit<'p>(
    policies: &'p PolicySet,
    request: PodRequest<'_>,
    namespace: &Namespace,
    circumstances: Circumstances<'_>,
) -> Decision<'p> {
    let attempt = |too_costly| attempt(policies, request, namespace, circumstances, too_costly);
    let with_teams =
        team_work::check_matching(policies.of_team(&namespace.name), request.pod).and_then(|()| attempt(None));
    with_teams.unwrap_or_else(|why| {
        let without_teams = attempt(Some(why));
        // Only team policies can be too costly, so the second attempt cannot fail.
        without_teams.unwrap_or(Decision {
            selection: Selection::default(),
            too_costly: None,
            outcome: Outcome::Unchanged,
        })
    })
}

fn attempt<'p>(
    policies: &'p PolicySet,
    PodRequest { pod, debug_containers, pin, detail }: PodRequest<'_>,
    namespace: &Namespace,
    circumstances: Circumstances<'_>,
    too_costly: Option<TooCostly>,
) -> Result<Decision<'p>, TooCostly> {
    let mut selection = {
        let received = circumstances.fill_in(pod);
        let candidate = match debug_containers {
            Some(_) => Candidate::existing_pod(pod),
            None => Candidate::new_pod(&received),
        };
        let candidate = pin.into_iter().fold(candidate, |candidate, (policy, pin)| candidate.pinned(policy, pin));
        policies.select(namespace, &candidate.without_teams(too_costly))
    };
    if debug_containers.is_some() {
        selection.matching.retain(|policy| policy.reaches_debug_containers());
    }
    let of_team: Vec<&AcceptedPolicy> =
        selection.matching.iter().copied().filter(|policy| policy.tier() == Tier::Team).collect();
    // The shared configuration has no condition on the record, so a pod that another plugin changed comes again.
    let outcome = if selection.matching.is_empty() || debug_containers.is_none() && record::is_settled(pod, &selection)
    {
        Outcome::Unchanged
    } else if let Some(too_large) = TooLarge::check(pod) {
        Outcome::TooLarge(too_large)
    } else {
        let mut effort = Effort::new(detail);
        if !of_team.is_empty() {
            effort.limit_for_teams(team_work::check_merging(&of_team, pod, namespace)?);
        }
        let tailored = match debug_containers {
            Some(existing) => tailor_debug_containers(pod, existing, &selection.matching, namespace, &mut effort),
            None => tailor_within(&mut effort, pod, &selection.matching, circumstances),
        };
        if effort.is_exhausted() {
            return Err(TooCostly::ToMend);
        }
        Outcome::Tailored(tailored)
    };
    Ok(Decision { selection, too_costly, outcome })
}
