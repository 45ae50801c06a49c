//! Kyverno sees a workload's pod twice: in the workload's template, and then as a pod. Its autogen repeats a rule on
//! pods for such templates. podtailor sees only the pod, so rules whose result depends on the two passes are refused.

use itertools::Itertools;
use serde_json::Value;

use super::matching;
use crate::api::tailoring::Variable;
use crate::convert::peers::OrRefusal;
use crate::convert::peers::assemble::{self, ChangeGroup};
use crate::pod::{is_unset, items};

pub const ANNOTATION: &str = "pod-policies.kyverno.io/autogen-controllers";
/// Those for which Kyverno repeats a rule on pods, unless the annotation names others.
const CONTROLLERS: &str = "DaemonSet,Deployment,Job,StatefulSet,CronJob";

/// The kinds for which Kyverno repeats the policy's rules on pods. One rule that generates, has a JSON patch, or picks by
/// name, label or annotation switches that off for the whole policy.
pub fn controllers(policy: &Value) -> Vec<&str> {
    let allows_it = |rule: &Value| {
        let mutate = &rule["mutate"];
        is_unset(&rule["generate"])
            && items(&mutate["foreach"]).iter().chain([mutate]).all(|it| is_unset(&it["patchesJson6902"]))
            && [&rule["match"], &rule["exclude"]].into_iter().all(matching::allows_autogen)
    };
    let named = policy["metadata"]["annotations"][ANNOTATION].as_str().filter(|it| *it != "all").unwrap_or(CONTROLLERS);
    let is_on = items(&policy["spec"]["rules"]).iter().all(allows_it);
    named.split(',').map(str::trim).filter(|kind| is_on && *kind != "none").collect()
}

/// Refuses a part that changes templates, if an earlier rule on pods would then read that change.
pub fn check_unread(on_pods: &[ChangeGroup], part: &ChangeGroup, variables: &[Variable]) -> OrRefusal<()> {
    match sharing_pods(on_pods, part).find_map(|it| assemble::first_changed(&it.reads(variables), part)) {
        Some(read) => Err(format!(
            "it changes {read} in a workload's template, where an earlier rule reads it for the workload's pods; join the rules"
        )),
        None => Ok(()),
    }
}

/// Refuses a part of a rule on workloads, if an earlier rule on pods changes the same field, since that one runs last.
pub fn check_unchanged(on_pods: &[ChangeGroup], part: &ChangeGroup) -> OrRefusal<()> {
    let mut pairs = sharing_pods(on_pods, part).flat_map(|it| &it.changes).cartesian_product(&part.changes);
    match pairs.find(|(one, other)| one != other && one.path.overlaps(&other.path)) {
        Some((_, change)) => Err(format!(
            "an earlier rule on pods changes {} too, and runs after this one; put the rule on workloads first",
            change.path
        )),
        None => Ok(()),
    }
}

/// The parts of other rules that can reach a pod which `part` reaches.
fn sharing_pods<'a>(others: &'a [ChangeGroup], part: &ChangeGroup) -> impl Iterator<Item = &'a ChangeGroup> {
    others.iter().filter(|it| it.rule != part.rule && !it.scope.excludes(&part.scope))
}
