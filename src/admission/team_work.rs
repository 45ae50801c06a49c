//! How much time and memory a namespace's own policies may take for one pod.
//!
//! The work is estimated from sizes before it is done, and never timed, so that a preview decides as the webhook does.
//! A pod for which it is too much gets only the cluster's policies.

use serde_json::Value;

use super::NamespaceFacts;
use crate::api::tailoring::VariableSource;
use crate::merge::glob;
use crate::pod::{ContainerList, JsonSize, is_unset};
use crate::policy::teams::{MOST_BYTES_IN_FORCE, counted_size};
use crate::policy::variables::{LONGEST_TEXT, Sources, references};
use crate::policy::{AcceptedPolicy, Rules};

/// Passes over the pod, times the bytes that one reads. That many take about a tenth of a second.
const MOST_SEARCHED: usize = 256 << 20;
/// Searching a byte costs about this many times less than merging and checking it.
const SEARCHES_PER_MERGE: usize = 8;
/// In bytes, for the parsed policies and the copies of the pod together.
const MOST_MEMORY: usize = 16 << 20;
/// The pod as it came, the result of one merge, and the result of the next.
const COPIES: usize = 3;
/// What a variable that reads a container can hold: its name, its image or an amount.
const LONGEST_CONTAINER_VALUE: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the namespace's own policies are not applied: {}", self.advice())]
pub enum TooCostly {
    ToMatch,
    ToBuild,
    ToMend,
    /// The pod exists, and its record says so.
    AsRecorded,
}

impl TooCostly {
    pub fn advice(self) -> &'static str {
        match self {
            Self::AsRecorded => "they were too costly for it; `podtailor explain` on its workload says why",
            Self::ToMatch => "they have too many patterns for a pod of this size; use fewer, or a label selector",
            Self::ToBuild => "they are too large for a pod of this size and with so many containers; make them smaller",
            Self::ToMend => {
                "too many of their parts clash with this pod or each other; remove the parts that are skipped"
            }
        }
    }
}

/// Checks all policies of the pod's namespace, before any of them is parsed.
pub fn check_matching<'a>(
    policies: impl Iterator<Item = &'a AcceptedPolicy>,
    pod: impl FnOnce() -> JsonSize,
) -> Result<(), TooCostly> {
    let (mut passes, mut bytes, mut memory) = (0, 0, 0);
    for policy in policies {
        // A pod meets only one version of a staged policy.
        let most = |measure: fn(&AcceptedPolicy) -> usize| policy.versions().map(measure).max().unwrap_or_default();
        passes += most(AcceptedPolicy::matching_passes);
        bytes += most(|version| counted_size(version.spec().size()));
        memory += most(|version| version.spec().size().in_memory());
    }
    if bytes == 0 {
        return Ok(());
    }
    let pod = pod();
    // A namespace is far over its total only until a new leader has withdrawn what an earlier release accepted.
    if bytes > 2 * MOST_BYTES_IN_FORCE || memory + COPIES * pod.in_memory() > MOST_MEMORY {
        Err(TooCostly::ToBuild)
    } else if passes.saturating_mul(pod.to_search()) > MOST_SEARCHED {
        Err(TooCostly::ToMatch)
    } else {
        Ok(())
    }
}

/// Checks the team policies that match the pod. Gives what they add to the cost of each merge, in bytes of memory.
pub fn check_merging(policies: &[&AcceptedPolicy], pod: &Value, facts: NamespaceFacts<'_>) -> Result<usize, TooCostly> {
    let built = could_build(policies, pod, facts);
    let result = JsonSize::of(pod) + built;
    let parsed: JsonSize = policies.iter().map(|policy| policy.spec().size()).sum();
    let passes = |policy: &&AcceptedPolicy| {
        let rules = policy.rules();
        // `matchContainers` also meets the containers that policies add.
        let on_containers = if rules.match_containers.is_some() { policy.matching_passes() } else { 0 };
        rules.merge_patterns().map(glob::passes).sum::<usize>() + rules.images.len() + on_containers
    };
    let searched = policies.iter().map(passes).sum::<usize>().saturating_mul(result.to_search());
    if parsed.in_memory() + COPIES * result.in_memory() > MOST_MEMORY {
        Err(TooCostly::ToBuild)
    } else if searched > MOST_SEARCHED {
        Err(TooCostly::ToMatch)
    } else {
        Ok(built.in_memory() + searched / SEARCHES_PER_MERGE)
    }
}

/// The most that the policies' templates can add to the pod.
fn could_build(policies: &[&AcceptedPolicy], pod: &Value, facts: NamespaceFacts<'_>) -> JsonSize {
    let templates = || {
        policies.iter().flat_map(|policy| {
            let rules = policy.rules();
            let effects = [&rules.on_pods].into_iter().chain(&rules.on_debug_containers);
            effects.flat_map(|effect| [&effect.template, &effect.overlay]).map(move |template| (rules, template))
        })
    };
    let entries = templates().flat_map(|(_, template)| ContainerList::all_in(&template["spec"]));
    let added = entries.filter(|entry| !is_unset(&entry["image"])).count();
    let debug_containers = pod["spec"]["ephemeralContainers"].as_array().map_or(0, Vec::len);
    let containers = ContainerList::all_in(&pod["spec"]).count() + debug_containers + added;
    let sources = facts.sources(Some(pod));
    let of_template = |(rules, template): (&Rules, &Value)| {
        let filled_in = |part: &Value| {
            JsonSize::of(part) + JsonSize { bytes: variable_values(rules, part, sources), ..JsonSize::default() }
        };
        // A `default` entry is laid on every container, also on those that other policies add.
        let is_default = |entry: &&Value| ContainerList::BOTH.iter().any(|list| entry["name"] == list.every);
        let defaults: JsonSize = ContainerList::all_in(&template["spec"]).filter(is_default).map(filled_in).sum();
        filled_in(template) + defaults.times(containers.saturating_sub(1))
    };
    templates().map(of_template).sum()
}

/// The bytes that the policy's variables put into this part of a template.
fn variable_values(rules: &Rules, part: &Value, sources: Sources<'_>) -> usize {
    if rules.variables.is_empty() {
        return 0;
    }
    let uses = references(&part.to_string(), &rules.variables).into_iter().map(|(_, variable)| {
        let of_a_container =
            if variable.from.iter().any(VariableSource::reads_a_container) { LONGEST_CONTAINER_VALUE } else { 0 };
        let longest = sources.longest_value_of(variable).max(of_a_container);
        // In an `env` value each dollar sign is doubled.
        LONGEST_TEXT.min(2 * longest)
    });
    uses.sum()
}
