//! What a pod's record says of an earlier call, and so what each policy may still do.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::inventory::record::AppliedPolicies;
use crate::merge::Layer;
use crate::pod::{ContainerList, name_of};
use crate::policy::{AcceptedPolicy, Effect};

pub struct Reinvocation<'a> {
    record: AppliedPolicies<'a>,
    /// Those that other webhooks have added since, sorted.
    late_containers: Vec<&'a str>,
    /// Whether a policy was given that cannot be worked out again. Then none is, or a weaker one could undo it.
    is_partial: bool,
    /// Whether a policy judges the whole pod all the same.
    has_strict_policy: bool,
}

impl<'a> Reinvocation<'a> {
    pub fn of(pod: &'a Value, policies: &[(&AcceptedPolicy, &Effect)]) -> Self {
        let record = AppliedPolicies::of(pod);
        let given =
            Vec::from_iter(policies.iter().map(|(policy, _)| policy).filter(|policy| record.excuses_from(policy)));
        let mut names = BTreeSet::new();
        if !given.is_empty() {
            names.extend(ContainerList::all_in(&pod["spec"]).map(name_of));
            record.containers().for_each(|known| _ = names.remove(known));
        }
        Self {
            record,
            late_containers: names.into_iter().collect(),
            is_partial: given.iter().any(|policy| policy.reads_the_pod()),
            has_strict_policy: policies.iter().any(|(policy, _)| policy.forbids_opting_out()),
        }
    }

    pub fn late_containers(&self) -> &[&'a str] {
        &self.late_containers
    }

    pub fn narrow(&self, layer: &mut Layer<'_>, policy: &AcceptedPolicy) {
        layer.trusts_the_record = !policy.forbids_opting_out();
        layer.only_late = self.is_partial && self.record.excuses_from(policy);
    }

    /// Whether a policy that forbids opting out may have undone one that sat this call out. Then all must take part.
    pub fn must_be_repeated_in_full(&self, before: &Value, after: &Value) -> bool {
        self.is_partial && self.has_strict_policy && self.without_late(before) != self.without_late(after)
    }

    pub fn in_full(self) -> Self {
        Self { is_partial: false, ..self }
    }

    fn without_late(&self, pod: &Value) -> Value {
        let mut pod = pod.clone();
        for list in ContainerList::BOTH {
            if let Some(Value::Array(containers)) = pod.get_mut("spec").and_then(|spec| spec.get_mut(list.field)) {
                containers.retain(|container| self.late_containers.binary_search(&name_of(container)).is_err());
            }
        }
        pod
    }
}
