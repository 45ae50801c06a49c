//! A variable with `matches` is a condition: the policy applies only to pods for which its value fits.
//!
//! A pod's slim record keeps no annotations, and its namespace can change while it runs. So the record keeps a
//! [`mark`] for what the pod's own sources gave, and the namespace's are read each time.

use super::Sources;
use crate::api::tailoring::{Variable, VariableSource};
use crate::inventory::{Namespace, fingerprint};
use crate::merge::glob;

pub fn among(variables: &[Variable]) -> impl Iterator<Item = &Variable> {
    variables.iter().filter(|variable| variable.matches.is_some())
}

fn fits(condition: &Variable, value: &str) -> bool {
    condition.matches.iter().flatten().any(|pattern| glob::fits(pattern, value))
}

/// None if the source has no value.
fn verdict(condition: &Variable, source: &VariableSource, sources: Sources<'_>) -> Option<bool> {
    sources.read(source).filter(|value| !value.is_empty()).map(|value| fits(condition, &value))
}

/// The first source that has a value decides, and else the default.
fn decide(condition: &Variable, verdict_of: impl FnMut((usize, &VariableSource)) -> Option<bool>) -> bool {
    let by_default = || condition.default.as_ref().is_some_and(|value| fits(condition, value));
    condition.from.iter().enumerate().find_map(verdict_of).unwrap_or_else(by_default)
}

pub fn holds(condition: &Variable, sources: Sources<'_>) -> bool {
    decide(condition, |(_, source)| verdict(condition, source, sources))
}

fn mark_of(rule: u64, condition: &Variable, position: usize, fits: bool) -> u64 {
    fingerprint(&(rule, &condition.name, position, fits))
}

/// Stands for the first of the pod's own sources that has a value, and for whether that fits. `rule` is the policy's.
pub fn mark(rule: u64, condition: &Variable, sources: Sources<'_>) -> Option<u64> {
    let mut of_pod = condition.from.iter().enumerate().filter(|(_, source)| !source.reads_namespace_metadata());
    of_pod.find_map(|(position, source)| Some(mark_of(rule, condition, position, verdict(condition, source, sources)?)))
}

/// [`holds`], for a pod of which only its `marks` are known.
pub fn holds_by_marks(rule: u64, condition: &Variable, namespace: &Namespace, marks: &[u64]) -> bool {
    decide(condition, |(position, source)| {
        if source.reads_namespace_metadata() {
            verdict(condition, source, Sources::new(namespace, None))
        } else {
            [true, false].into_iter().find(|fits| marks.contains(&mark_of(rule, condition, position, *fits)))
        }
    })
}

/// Whether it holds for a pod that has no value of its own. None if it reads nothing of the namespace.
pub fn holds_for_namespace(condition: &Variable, namespace: &Namespace) -> Option<bool> {
    condition
        .from
        .iter()
        .any(VariableSource::is_of_the_namespace)
        .then(|| holds(condition, Sources::new(namespace, None)))
}

/// Whether it holds for no pod of the namespace.
pub fn rules_out(condition: &Variable, namespace: &Namespace) -> bool {
    let can_be_a_pods = |source: &VariableSource| (!source.is_of_the_namespace()).then_some(true);
    !decide(condition, |(_, source)| {
        can_be_a_pods(source).or_else(|| verdict(condition, source, Sources::new(namespace, None)))
    })
}
