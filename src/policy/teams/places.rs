//! Which of a namespace's policies are in force: the oldest, for as long as there is room.

use super::counted_size;
use crate::api::PodDefaults;
use crate::api::conditions::{self, Condition, Phase, Summary};
use crate::pod::JsonSize;
use crate::policy::Installation;

const MOST_IN_FORCE: usize = 64;
pub const MOST_BYTES_IN_FORCE: usize = 512 << 10;

const DISABLED: &str = "Disabled";
const NAMESPACE_EXCLUDED: &str = "NamespaceExcluded";
const TOO_MANY: &str = "TooMany";

/// Why no team policy can be in force in this namespace, whatever its spec says.
pub fn out_of_reach(installation: &Installation, namespace: &str) -> Option<Summary> {
    let (reason, message) = if !installation.has_team_policies {
        (DISABLED, "team policies are switched off; the chart's teamPolicies.enabled switches them on".to_owned())
    } else if installation.out_of_reach().any(|name| name == namespace) {
        (NAMESPACE_EXCLUDED, format!("podtailor leaves the namespace {namespace} alone; use another"))
    } else {
        return None;
    };
    Some(Summary::new(Phase::Stalled, reason, message))
}

/// What the older policies of one namespace have taken.
#[derive(Default)]
pub struct Places {
    policies: usize,
    bytes: usize,
}

impl Places {
    /// Gives a place to the next oldest policy, or says why there is none. A smaller one may still fit after that.
    pub fn take(&mut self, spec: JsonSize) -> Result<(), Summary> {
        let bytes = self.bytes + counted_size(spec);
        let message = if self.policies == MOST_IN_FORCE {
            format!("only the oldest {MOST_IN_FORCE} policies of a namespace are in force; join or delete some")
        } else if bytes > MOST_BYTES_IN_FORCE {
            let most = MOST_BYTES_IN_FORCE >> 10;
            format!("a namespace's policies may take {most} KiB together, the oldest first; shrink or delete some")
        } else {
            *self = Self { policies: self.policies + 1, bytes };
            return Ok(());
        };
        Err(Summary::new(Phase::Stalled, TOO_MANY, message))
    }
}

/// A team policy in the cluster, with the size of its newest spec.
#[derive(Clone, Copy)]
pub struct Applicant<'a> {
    pub policy: &'a PodDefaults,
    /// None if that spec cannot be read.
    pub spec: Option<JsonSize>,
}

impl Applicant<'_> {
    /// The room that it asks for: that of the spec in force, or else of the one that is about to be tried. A policy asks
    /// for none while it is being deleted, or if it is refused or suspended and has nothing in force.
    pub fn claim(self) -> Option<JsonSize> {
        let Self { policy, spec } = self;
        let is_refused = ready(policy).is_some_and(|ready| {
            ready.reason == conditions::INVALID_SPEC && ready.observed_generation == policy.metadata.generation
        });
        let will_be_tried =
            |spec: &JsonSize| !is_refused && !policy.spec.suspend && super::size_problem(*spec).is_none();
        let in_force = policy.status.as_ref().and_then(|status| status.accepted_spec.as_ref());
        match in_force {
            _ if policy.metadata.deletion_timestamp.is_some() => None,
            Some(in_force) => Some(in_force.size()),
            None => spec.filter(will_be_tried),
        }
    }
}

/// Those of one namespace's policies for which there is no room, each with the reason.
pub fn without_a_place<'a>(all: impl Iterator<Item = Applicant<'a>>) -> Vec<(&'a PodDefaults, Summary)> {
    let mut claims = Vec::from_iter(all.filter_map(|applicant| Some((applicant.policy, applicant.claim()?))));
    // Creation times are in whole seconds. Within one second, the policies that are in force already come first.
    claims
        .sort_by_key(|(policy, _)| (&policy.metadata.creation_timestamp, !is_accepted(policy), &policy.metadata.name));
    let mut places = Places::default();
    let refusal = |(policy, size): (&'a PodDefaults, JsonSize)| {
        let mut why = places.take(size).err()?;
        // A suspended policy is never accepted anew, so room alone does not bring it back.
        why.message += if policy.spec.suspend { ", and then resume this one" } else { "" };
        Some((policy, why))
    };
    claims.into_iter().filter_map(refusal).collect()
}

/// Whether its status says that its namespace had no room for it.
pub fn lacks_a_place(policy: &PodDefaults) -> bool {
    ready(policy).is_some_and(|ready| ready.reason == TOO_MANY)
}

/// Whether this is a team policy with nothing in force, and whose status says why.
pub fn is_withdrawn(policy: &PodDefaults) -> bool {
    let reasons = [DISABLED, NAMESPACE_EXCLUDED, TOO_MANY, conditions::INVALID_SPEC];
    policy.team().is_some() && !is_accepted(policy) && ready(policy).is_some_and(|it| reasons.contains(&&*it.reason))
}

fn ready(policy: &PodDefaults) -> Option<&Condition> {
    conditions::find(&policy.status.as_ref()?.conditions, conditions::READY)
}

fn is_accepted(policy: &PodDefaults) -> bool {
    policy.status.as_ref().is_some_and(|status| status.accepted_spec.is_some())
}
