//! A policy never makes a valid pod invalid: `failurePolicy: Ignore` does not cover a bad patch.
//!
//! Rules look at the merged pod and name the paths that cannot stand together. The weakest policy that set one of them
//! is blamed, and the merge runs again without that change. A fault of the pod's own is for the API server to report.

mod blame;
mod culprit;
mod effort;
mod growth;
mod guard;
mod host;
mod lifecycle;
mod mounts;
mod names;
mod operating_system;
mod pod;
mod resources;
mod security;
mod selectors;
mod sizes;
mod volumes;

use serde_json::Value;

use self::blame::Cases;
pub use self::effort::Effort;
pub use self::growth::size_of_json;
pub use self::guard::Reliance;
use self::pod::Pod;
pub use self::pod::Surroundings;
pub use self::sizes::has_room_for;
use crate::merge::{Detail, Guard, Layer, Note, Vetoes, Winner, merge, merge_except};

type Rule = fn(&Pod<'_>, &mut Violations);

/// Each with its reason, which is a label of `podtailor_policy_skipped_total`.
const RULES: [(&str, Rule); 39] = [
    ("NodeChosen", host::node_selection_on_a_pod_with_a_node),
    ("RuntimeClassClash", host::runtime_class_that_selects_other_nodes),
    ("NameInUse", names::container_in_both_lists),
    ("NameInUse", names::port_named_twice),
    ("NameInUse", names::probe_of_another_containers_port),
    ("Undefined", names::probe_of_a_missing_port),
    ("HostPortInUse", names::host_port_used_twice),
    ("Undefined", volumes::use_of_something_undefined),
    ("Undefined", volumes::sub_path_of_a_missing_variable),
    ("VolumeClash", volumes::misused_device),
    ("VolumeClash", volumes::device_at_the_tokens_path),
    ("VolumeClash", volumes::claim_named_like_an_ephemeral_volume),
    ("VolumeClash", volumes::ephemeral_claim_with_too_long_a_name),
    ("VolumeClash", volumes::recursive_read_only_that_cannot_be),
    ("VolumeClash", volumes::bind_options_on_an_image),
    ("NestedMount", mounts::mount_with_no_mount_point),
    ("SecurityClash", volumes::unprivileged_bidirectional_mount),
    ("SecurityClash", security::privilege_without_escalation),
    ("SecurityClash", security::non_root_as_user_zero),
    ("SecurityClash", security::profile_against_its_annotation),
    ("SecurityClash", security::unmasked_proc_with_host_users),
    ("HostClash", host::namespaces_that_exclude_each_other),
    ("HostClash", host::settings_against_a_host_namespace),
    ("OperatingSystem", operating_system::fields_of_another_system),
    ("OperatingSystem", operating_system::mixed_host_processes),
    ("ResourceClash", resources::amounts_that_need_another),
    ("RequestAboveLimit", resources::request_above_the_default_limit),
    ("ResourceClash", resources::containers_beyond_the_pod),
    ("ResourceClash", resources::amount_outside_a_limit_range),
    ("Refilled", resources::removed_request_that_comes_back),
    ("LifecycleClash", lifecycle::restart_that_cannot_happen),
    ("LifecycleClash", lifecycle::probe_or_hook_on_a_plain_init_container),
    ("LifecycleClash", lifecycle::sleep_beyond_the_grace_period),
    ("LifecycleClash", lifecycle::eviction_responders_in_a_scheduling_group),
    ("SelectorClash", selectors::label_key_that_is_selected_twice),
    ("SizeLimit", sizes::dns),
    ("SizeLimit", sizes::eviction_responders),
    ("SizeLimit", sizes::annotations),
    ("SizeLimit", growth::pod_past_its_size),
];

/// Parts of a pod that cannot stand together.
#[derive(Debug)]
struct Violation {
    reason: &'static str,
    message: String,
    /// Leaving out any one of these mends it. Between equals, the first goes.
    suspects: Vec<String>,
    nature: Nature,
}

#[derive(Debug, PartialEq)]
enum Nature {
    Clash,
    /// Between containers, which in a template may be two entries for one.
    AcrossContainers,
    /// It would be valid beside this part of a pod spec.
    Lack(Value),
}

/// Hands each on as it is found.
struct Violations<'a> {
    reason: &'static str,
    report: &'a mut dyn FnMut(Violation),
}

impl Violations<'_> {
    fn add(&mut self, nature: Nature, suspects: impl Into<Vec<String>>, message: impl Into<String>) {
        (self.report)(Violation { reason: self.reason, message: message.into(), suspects: suspects.into(), nature });
    }

    fn clash(&mut self, suspects: impl Into<Vec<String>>, message: impl Into<String>) {
        self.add(Nature::Clash, suspects, message);
    }

    fn lack(&mut self, suspect: String, message: impl Into<String>, remedy: Value) {
        self.add(Nature::Lack(remedy), [suspect], message);
    }
}

fn check(pod: &Pod<'_>, report: &mut dyn FnMut(Violation)) {
    for (reason, rule) in RULES {
        rule(pod, &mut Violations { reason, report });
    }
}

pub struct Guarded {
    pub pod: Value,
    pub notes: Vec<Note>,
}

/// Merges `layers` onto what `own` gives, without the parts that would make it invalid.
pub fn merge_valid(
    own: impl Fn() -> Value,
    layers: &[Layer<'_>],
    surroundings: &Surroundings<'_>,
    guard: Option<&dyn Guard>,
    effort: &mut Effort,
) -> Guarded {
    merge_until(own, layers, surroundings, guard, effort, |_| true)
}

/// A template for the API server to judge whole: it gets stand-ins for what it leaves to a pod, such as a volume that it
/// mounts, where [`merge_valid`] would take the mount out unjudged.
pub fn with_stand_ins(own: impl Fn() -> Value, layer: Layer<'_>) -> Value {
    let across_containers = |found: &Violation| found.nature == Nature::AcrossContainers;
    let (layers, surroundings) = (std::slice::from_ref(&layer), &Surroundings::default());
    let mut pod = merge_until(own, layers, surroundings, None, &mut Effort::new(Detail::Brief), across_containers).pod;
    let mut violations = Vec::new();
    check(&Pod::new(&pod, surroundings, &[], &[]), &mut |found| violations.push(found));
    for violation in violations {
        if let Nature::Lack(spec) = violation.nature {
            let template = serde_json::json!({"spec": spec});
            merge(&mut pod, &[Layer { template: &template, ..layer.clone() }], Winner::Own);
        }
    }
    pod
}

fn merge_until(
    own: impl Fn() -> Value,
    layers: &[Layer<'_>],
    surroundings: &Surroundings<'_>,
    guard: Option<&dyn Guard>,
    effort: &mut Effort,
    counts: impl Fn(&Violation) -> bool,
) -> Guarded {
    let (mut vetoes, mut round) = (Vetoes::default(), 0);
    (vetoes.guard, vetoes.fence) = (guard, Some(&surroundings.fence));
    // Each round vetoes a change that was made, and the layers hold only so many.
    loop {
        let mut pod = own();
        let notes = merge_except(&mut pod, layers, Winner::Own, &vetoes, effort.detail);
        if effort.is_exhausted() {
            return Guarded { pod, notes };
        }
        if surroundings.fence.veto_what_is_removed(&notes, &mut vetoes) {
            effort.affords(&pod);
            continue;
        }
        let (mut cases, mut has_unblamed) = (Cases::new(&notes, layers, &surroundings.fence), false);
        let merged = Pod::new(&pod, surroundings, &notes, layers);
        check(&merged, &mut |found| has_unblamed |= counts(&found) && !cases.add(&found));
        if !cases.is_empty() {
            cases.veto(effort.allows_care(round, &pod), &mut vetoes);
        } else if !has_unblamed || !culprit::veto(&own, &merged, round, effort, &mut vetoes) {
            return Guarded { pod, notes };
        }
        round += 1;
    }
}
