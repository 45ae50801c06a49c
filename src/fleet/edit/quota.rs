//! Whether a ResourceQuota holds all replicas of its namespace's workloads after a change.

use serde_json::{Value, json};

use crate::pod::quota::ScopedPod;
use crate::pod::{ContainerList, Quantity, ResourceQuota, entries, items, name_of, text, total_requests};

pub struct Quota(pub Value);

/// One workload's pods, before and after the change, each with its LimitRanges' defaults.
pub struct Pods {
    pub replicas: i64,
    /// False for a Job or a CronJob.
    pub always_run: bool,
    pub old: Value,
    pub new: Value,
}

impl Quota {
    pub fn namespace(&self) -> &str {
        text(&self.0["metadata"]["namespace"])
    }

    /// Each problem, with the position of a workload that brings it. `all` are the workloads of the quota's namespace.
    pub fn problems(&self, all: &[&Pods]) -> Vec<(usize, String)> {
        let mut problems = Vec::new();
        let scoped = ResourceQuota::read(&self.0);
        let quota = format!("the quota {:?} of {}", name_of(&self.0["metadata"]), self.namespace());
        for (key, hard) in entries(&self.0["spec"]["hard"]).filter_map(|(key, hard)| Some((key, Quantity::of(hard)?))) {
            let (side, resource) = match key.split_once('.') {
                Some((side @ ("requests" | "limits"), resource)) => (side, resource),
                _ => ("requests", key.as_str()),
            };
            let usage = |pod: &Value, replicas| {
                let each = match key.as_str() {
                    _ if !covers(&scoped, pod) => None,
                    "pods" | "count/pods" => Quantity::of(&json!(1)),
                    _ => Some(amount(&pod["spec"], side, resource)),
                };
                each.unwrap_or_default().times(replicas)
            };
            let (old, new): (Vec<_>, Vec<_>) =
                all.iter().map(|it| (usage(&it.old, it.replicas), usage(&it.new, it.replicas))).unzip();
            let [before, after] = [&old, &new].map(|usages| usages.iter().copied().sum::<Quantity>());
            let used = Quantity::of(&self.0["status"]["used"][key]).unwrap_or(before);
            // Outdated pods can use less today than their workloads' next ones.
            let lasting = all.iter().zip(&new).filter(|(pods, _)| pods.always_run).map(|(_, usage)| *usage).sum();
            let needed = (used + after + before.times(-1)).max(lasting);
            let is_unstated = |pod: &Value| {
                covers(&scoped, pod) && matches!(resource, "cpu" | "memory") && leaves_out(&pod["spec"], side, resource)
            };
            for (index, pods) in all.iter().enumerate() {
                if needed > hard && needed > used && new[index] > old[index] {
                    problems.push((index, format!("{quota} would need {needed} of {hard} for {key}")));
                } else if is_unstated(&pods.new) && !is_unstated(&pods.old) {
                    problems.push((index, format!("{quota} would refuse a container without {key}")));
                }
            }
        }
        problems
    }
}

fn covers(quota: &ResourceQuota, pod: &Value) -> bool {
    let spec = &pod["spec"];
    quota.scopes.is_empty() || {
        let is_best_effort = ["cpu", "memory"].iter().all(|it| amount(spec, "requests", it) == Quantity::default());
        quota.covers(&ScopedPod { spec, priority_class: text(&spec["priorityClassName"]), is_best_effort })
    }
}

fn amount(spec: &Value, side: &str, resource: &str) -> Quantity {
    let total = |spec: &Value| total_requests(spec).get(resource).copied().unwrap_or_default();
    let as_request = |it: &Value| json!({"resources": {"requests": it["resources"]["limits"]}, "restartPolicy": it["restartPolicy"]});
    let limits = || {
        Value::from_iter(
            ContainerList::BOTH
                .map(|list| (list.field, Value::from_iter(items(&spec[list.field]).iter().map(as_request)))),
        )
    };
    Quantity::of(&spec["resources"][side][resource])
        .unwrap_or_else(|| if side == "limits" { total(&limits()) } else { total(spec) })
}

/// A limit with no request is also the request.
fn leaves_out(spec: &Value, side: &str, resource: &str) -> bool {
    let lacks = |holder: &Value| [side, "limits"].iter().all(|side| holder["resources"][side][resource].is_null());
    lacks(spec) && ContainerList::all_in(spec).any(lacks)
}
