//! What keeps a team policy out of force, and the bounds that keep one team from slowing another.

use serde_json::Value;

use super::variables::{LONGEST_TEXT, references};
use super::{AcceptedPolicy, Installation};
use crate::api::conditions::{self, Phase, Summary};
use crate::api::{PodDefaults, PodDefaultsSpec, Problem};
use crate::merge::{ContainerList, Tier, footprint};

pub const MOST_IN_FORCE: usize = 64;
/// A team chooses both its policies and the values that fill them.
const MOST_VARIABLE_USES: usize = 64;
/// Of what a namespace's policies could build for one pod, in bytes of memory.
const MOST_WORK: usize = 32 << 20;

const DISABLED: &str = "Disabled";
const NAMESPACE_EXCLUDED: &str = "NamespaceExcluded";
const TOO_MANY: &str = "TooMany";

/// Why a team policy cannot be in force, whatever its spec says. `ahead` is how many of its namespace come before it.
pub fn obstacle(installation: &Installation, namespace: &str, ahead: usize) -> Option<Summary> {
    let (reason, message) = if !installation.has_team_policies {
        (DISABLED, "team policies are switched off; the chart's teamPolicies.enabled switches them on".to_owned())
    } else if installation.out_of_reach().any(|name| name == namespace) {
        (NAMESPACE_EXCLUDED, format!("podtailor leaves the namespace {namespace} alone; use another"))
    } else if ahead >= MOST_IN_FORCE {
        (TOO_MANY, format!("only the oldest {MOST_IN_FORCE} policies of a namespace are in force; join or delete some"))
    } else {
        return None;
    };
    Some(Summary::new(Phase::Stalled, reason, message))
}

/// How many of a namespace's policies come before this one. Within one second, those in force do.
pub fn ahead_of<'a>(policy: &PodDefaults, all: impl Iterator<Item = &'a PodDefaults>) -> usize {
    let order = |it: &PodDefaults| (it.metadata.creation_timestamp.clone(), !is_accepted(it), it.metadata.name.clone());
    all.filter(|other| wants_a_place(other) && order(other) < order(policy)).count()
}

/// All do, but one that is being deleted, or was refused or suspended before it was ever in force.
pub fn wants_a_place(policy: &PodDefaults) -> bool {
    let is_idle = policy.spec.suspend || reason(policy) == Some(conditions::INVALID_SPEC);
    policy.metadata.deletion_timestamp.is_none() && (is_accepted(policy) || !is_idle)
}

/// Whether its status tells of an [`obstacle`].
pub fn is_barred(policy: &PodDefaults) -> bool {
    matches!(reason(policy), Some(DISABLED | NAMESPACE_EXCLUDED | TOO_MANY))
}

fn reason(policy: &PodDefaults) -> Option<&str> {
    Some(&conditions::find(&policy.status.as_ref()?.conditions, conditions::READY)?.reason)
}

fn is_accepted(policy: &PodDefaults) -> bool {
    policy.status.as_ref().is_some_and(|status| status.accepted_spec.is_some())
}

pub(super) fn problems(spec: &PodDefaultsSpec) -> Vec<Problem> {
    let uses = variable_uses(spec);
    let message =
        format!("they are used {uses} times, and a team policy may do so {MOST_VARIABLE_USES} times; use fewer");
    Vec::from_iter((uses > MOST_VARIABLE_USES).then(|| Problem::new("spec.variables", message)))
}

fn variable_uses(spec: &PodDefaultsSpec) -> usize {
    let parts = [&spec.template, &spec.r#override].into_iter().filter(|_| !spec.variables.is_empty());
    parts.map(|part| references(&serde_json::json!(part).to_string(), &spec.variables).len()).sum()
}

/// Takes the team's out of a pod's policies if they could build too much for it, and then says so. Each `default` is
/// laid on every container, those that other policies add too.
pub fn drop_if_too_costly(policies: &mut Vec<&AcceptedPolicy>, pod: &Value) -> Option<String> {
    let of_team = || policies.iter().filter(|policy| policy.tier() == Tier::Team);
    let parts = || of_team().flat_map(|policy| [&policy.effect().template, &policy.effect().overlay]);
    let uses: usize = of_team().map(|policy| variable_uses(policy.spec())).sum();
    let entries = || parts().flat_map(|part| ContainerList::all_in(&part["spec"]));
    let added = entries().filter(|entry| !entry["image"].is_null()).count();
    let containers = ContainerList::all_in(&pod["spec"]).count() + added;
    let for_every = entries().filter(|entry| ContainerList::BOTH.iter().any(|list| entry["name"] == list.every));
    let work = containers * (for_every.map(footprint).sum::<usize>() + uses * LONGEST_TEXT);
    (work > MOST_WORK).then(|| {
        policies.retain(|policy| policy.tier() == Tier::Cluster);
        format!("the namespace's own policies are not applied: they are too large for {containers} containers; make them smaller")
    })
}
