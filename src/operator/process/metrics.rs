//! The Prometheus metrics. Their names and labels are part of the interface.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, NoLabelSet, prometheus_text};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

use crate::api::copies::CopyCounts;
use crate::api::{Kind, PodDefaults, PodDefaultsStatus};
use crate::cluster::StoreChange;
use crate::inventory::Key;
use crate::merge::SkipReason;
use crate::operator::cache::Cache;
use crate::operator::reconcile::resource::{Managed, Owner};

/// In seconds.
const ADMISSION_BUCKETS: [f64; 15] =
    [0.00005, 0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5];
const RECONCILE_BUCKETS: [f64; 11] = [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 2.5, 10.0, 30.0];

/// How long a deleted policy keeps a series after its last pod was healed.
const HEALED_MEMORY: Duration = Duration::from_secs(3600);

type MetricLabels<const N: usize> = [(&'static str, &'static str); N];
type CountsByState = Vec<(&'static str, i32)>;

/// How an admission request ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admission {
    Patched,
    Unchanged,
    Error,
}

impl Admission {
    fn labels(self) -> MetricLabels<1> {
        let result = match self {
            Admission::Patched => "patched",
            Admission::Unchanged => "unchanged",
            Admission::Error => "error",
        };
        [("result", result)]
    }
}

pub struct Metrics {
    registry: Registry,
    admissions: Family<MetricLabels<1>, Counter>,
    admission_seconds: Histogram,
    reconciles: Family<MetricLabels<2>, Counter>,
    reconcile_seconds: Family<MetricLabels<1>, Histogram>,
    policies: Arc<PolicyCounters>,
    pub certificate_expiry: Gauge,
    pub leader: Gauge,
}

impl Metrics {
    pub fn new(cache: &Arc<Cache>) -> Self {
        let mut metrics = Self {
            registry: Registry::default(),
            admissions: Family::default(),
            admission_seconds: Histogram::new(ADMISSION_BUCKETS),
            reconciles: Family::default(),
            reconcile_seconds: Family::new_with_constructor(|| Histogram::new(RECONCILE_BUCKETS)),
            policies: PolicyCounters::new(cache),
            certificate_expiry: Gauge::default(),
            leader: Gauge::default(),
        };
        metrics.register(cache);
        // `rate` misses the first step of a series that does not start at zero.
        for result in [Admission::Patched, Admission::Unchanged, Admission::Error] {
            drop(metrics.admissions.get_or_create(&result.labels()));
        }
        for kind in [Kind::POLICY.name, Kind::TEAM_POLICY.name, Kind::ENVIRONMENT.name] {
            drop(metrics.reconcile_seconds.get_or_create(&[("kind", kind)]));
            for result in ["success", "error"] {
                drop(metrics.reconciles.get_or_create(&[("kind", kind), ("result", result)]));
            }
        }
        metrics
    }

    fn register(&mut self, cache: &Arc<Cache>) {
        let build = Family::<MetricLabels<1>, Gauge>::default();
        build.get_or_create(&[("version", env!("CARGO_PKG_VERSION"))]).set(1);
        self.registry.register_collector(Box::new(Process));
        let ours = self.registry.sub_registry_with_prefix("podtailor");
        ours.register("admission_requests", "Pods that the webhook was asked about", self.admissions.clone());
        ours.register("admission_duration_seconds", "Time to answer for one pod", self.admission_seconds.clone());
        ours.register("reconcile", "Reconciles of one resource", self.reconciles.clone());
        ours.register("reconcile_duration_seconds", "Time to reconcile one resource", self.reconcile_seconds.clone());
        let expiry = self.certificate_expiry.clone();
        ours.register("certificate_expiry_timestamp_seconds", "When the certificate being served expires", expiry);
        ours.register("leader", "1 on the replica that reconciles", self.leader.clone());
        ours.register("build_info", "The version that runs", build);
        ours.register_collector(Box::new(self.policies.clone()));
        ours.register_collector(Box::new(Resources { cache: cache.clone(), leader: self.leader.clone() }));
    }

    pub fn admitted(&self, result: Admission, took: Duration) {
        self.admissions.get_or_create(&result.labels()).inc();
        self.admission_seconds.observe(took.as_secs_f64());
    }

    /// A pod got this policy.
    pub fn policy_applied(&self, policy: &str) {
        self.policies.0.lock().get_mut(policy).into_iter().for_each(|counts| counts.applied += 1);
    }

    pub fn policy_missed(&self, policy: &str) {
        self.policies.0.lock().get_mut(policy).into_iter().for_each(|counts| counts.missed += 1);
    }

    pub fn policy_restarted(&self, policy: &str) {
        self.policies.0.lock().get_mut(policy).into_iter().for_each(|counts| counts.restarts += 1);
    }

    /// A pod that this policy had stranded was deleted. The policy itself may be gone.
    pub fn policy_healed(&self, policy: &str) {
        let mut policies = self.policies.0.lock();
        let now = Instant::now();
        policies.retain(|_, counts| !counts.has_expired(now));
        let deleted = || PolicyCounts { expires: Some(now), ..PolicyCounts::default() };
        let counts = policies.entry(policy.to_owned()).or_insert_with(deleted);
        counts.healed += 1;
        counts.expires = counts.expires.map(|_| now + HEALED_MEMORY);
    }

    /// A part of this policy was left out of a pod.
    pub fn policy_skipped(&self, policy: &str, reason: SkipReason) {
        if let Some(counts) = self.policies.0.lock().get_mut(policy) {
            *counts.skipped.entry(reason).or_default() += 1;
        }
    }

    pub fn reconciled(&self, kind: Kind, result: &'static str, took: Duration) {
        self.reconciles.get_or_create(&[("kind", kind.name), ("result", result)]).inc();
        self.reconcile_seconds.get_or_create(&[("kind", kind.name)]).observe(took.as_secs_f64());
    }

    /// In Prometheus' own text format, which every scraper and `promtool` read.
    pub fn render(&self) -> Result<String, fmt::Error> {
        let mut text = String::new();
        prometheus_text::encode(&mut text, &self.registry).map(|()| text)
    }
}

/// Counts for each policy that exists, so that a deleted one's series go with it.
#[derive(Debug, Default)]
struct PolicyCounters(Mutex<BTreeMap<String, PolicyCounts>>);

#[derive(Clone, Debug, Default)]
struct PolicyCounts {
    applied: u64,
    missed: u64,
    restarts: u64,
    healed: u64,
    skipped: BTreeMap<SkipReason, u64>,
    /// Set only for a policy that was deleted before its pods were healed.
    expires: Option<Instant>,
}

impl PolicyCounts {
    fn has_expired(&self, now: Instant) -> bool {
        self.expires.is_some_and(|expires| expires <= now)
    }
}

impl PolicyCounters {
    fn new(cache: &Cache) -> Arc<Self> {
        let counters = Arc::new(Self::default());
        for store in cache.policy_stores() {
            let shared = counters.clone();
            store.subscribe(move |change| match change {
                StoreChange::Added(policy) => {
                    drop(shared.0.lock().insert(policy.key().to_string(), PolicyCounts::default()))
                }
                StoreChange::Deleted(policy) => drop(shared.0.lock().remove(&policy.key().to_string())),
                StoreChange::Changed { .. } => {}
            });
        }
        counters
    }
}

impl Collector for PolicyCounters {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let mut policies = self.0.lock().clone();
        policies.retain(|_, counts| !counts.has_expired(Instant::now()));
        let counters = [
            ("policy_applied", "Pods that got a policy."),
            ("policy_missed", "Pods that were created without a policy that was in force for them."),
            ("policy_restarts", "Workloads that a policy's rollout restarted."),
            (
                "policy_healed",
                "Pods that were deleted because they could not start with a revision that new pods no longer get.",
            ),
        ];
        for (index, (name, help)) in counters.into_iter().enumerate() {
            let mut counter = encoder.encode_descriptor(name, help, None, MetricType::Counter)?;
            for (policy, PolicyCounts { applied, missed, restarts, healed, .. }) in &policies {
                counter
                    .encode_family(&[("policy", policy)])?
                    .encode_counter::<NoLabelSet, _, u64>([applied, missed, restarts, healed][index], None)?;
            }
        }
        let help = "Parts of a policy that were left out of a pod.";
        let mut skipped = encoder.encode_descriptor("policy_skipped", help, None, MetricType::Counter)?;
        for (policy, counts) in &policies {
            for (reason, count) in &counts.skipped {
                let labels = [("policy", policy.as_str()), ("reason", &reason.to_string())];
                skipped.encode_family(&labels)?.encode_counter::<NoLabelSet, _, u64>(count, None)?;
            }
        }
        Ok(())
    }
}

/// Gauges read from the resources' statuses at each scrape. Only the leader has them, or a sum would count twice.
#[derive(derive_more::Debug)]
#[debug("Resources")]
struct Resources {
    cache: Arc<Cache>,
    leader: Gauge,
}

impl Collector for Resources {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        if self.leader.get() == 0 {
            return Ok(());
        }
        let policies = PodDefaults::all(&self.cache);
        let environments = self.cache.environments.all();
        let mut by_state = |name, help, counts: fn(&PodDefaultsStatus) -> Option<CountsByState>| {
            let mut gauge = encoder.encode_descriptor(name, help, None, MetricType::Gauge)?;
            for policy in &policies {
                for (state, count) in policy.status.as_ref().and_then(counts).unwrap_or_default() {
                    gauge
                        .encode_family(&[("policy", &*policy.key().to_string()), ("state", state)])?
                        .encode_gauge(&count)?;
                }
            }
            Ok(())
        };
        by_state("policy_pods", "Unfinished pods in a policy's scope, by whether they have its revision.", |status| {
            status.pods.map(|pods| vec![("current", pods.current), ("outdated", pods.outdated)])
        })?;
        by_state(
            "policy_rollout_workloads",
            "Workloads in a policy's rollout, by how far they have come.",
            |status| {
                status
                    .rollout
                    .as_ref()
                    .map(|it| vec![("updated", it.updated), ("pending", it.pending), ("left", it.left)])
            },
        )?;
        by_state("policy_copies", "Copies of ConfigMaps and Secrets that a policy wants, by their state.", |status| {
            let CopyCounts { current, conflict, refused, without_source } = status.copy_counts?;
            Some(vec![
                ("current", current),
                ("conflict", conflict),
                ("refused", refused),
                ("without_source", without_source),
            ])
        })?;
        let help = "1 for each condition that a resource has.";
        let mut gauge = encoder.encode_descriptor("resource_condition", help, None, MetricType::Gauge)?;
        let policies = policies.iter().map(|policy| (policy.owner(), policy.conditions()));
        let environments = environments.iter().map(|each| (each.owner(), each.conditions()));
        for (Owner { kind, key: Key { namespace, name }, .. }, conditions) in policies.chain(environments) {
            for condition in conditions {
                let labels = [
                    ("kind", kind.name),
                    ("resource_namespace", &namespace),
                    ("name", &name),
                    ("type", &word(&condition.type_)),
                    ("status", &word(&condition.status)),
                    ("reason", &word(&condition.reason)),
                ];
                gauge.encode_family(&labels)?.encode_gauge(&1)?;
            }
        }
        Ok(())
    }
}

/// Anyone who may write a status can put a quote in it, which must not break the whole page.
fn word(text: &str) -> String {
    text.replace(|character: char| !character.is_ascii_alphanumeric(), "_")
}

/// The CPU time is there on Linux only.
#[derive(Debug)]
struct Process;

impl Collector for Process {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        if let Some(bytes) = memory_stats::memory_stats().map(|stats| stats.physical_mem as u64) {
            let help = "Resident memory size in bytes.";
            encoder
                .encode_descriptor("process_resident_memory_bytes", help, None, MetricType::Gauge)?
                .encode_gauge(&bytes)?;
        }
        if let Some(seconds) = cpu_seconds() {
            let help = "Total user and system CPU time spent in seconds.";
            let mut counter = encoder.encode_descriptor("process_cpu_seconds", help, None, MetricType::Counter)?;
            counter.encode_counter::<NoLabelSet, _, f64>(&seconds, None)?;
        }
        Ok(())
    }
}

fn cpu_seconds() -> Option<f64> {
    /// The kernel reports times in these units on every architecture that Kubernetes runs on.
    const TICKS_PER_SECOND: f64 = 100.0;
    let stat = std::fs::read_to_string("/proc/self/stat").ok()?;
    // User and system time are the 12th and 13th fields after the command's name, which may hold spaces.
    let times = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
    Some(times.map(|ticks| ticks.parse::<f64>().ok()).sum::<Option<f64>>()? / TICKS_PER_SECOND)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::cluster::{RawObject, Sink};

    fn policy() -> String {
        let ready = json!({"type": "Ready", "status": "True", "reason": "a\"b", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"});
        let status = json!({"conditions": [ready], "pods": {"current": 2, "outdated": 1}});
        json!({"apiVersion": Kind::POLICY.api_version, "kind": "PodDefaults", "metadata": {"name": "proxy"}, "spec": {}, "status": status}).to_string()
    }

    fn busy() -> (Arc<Cache>, Metrics) {
        let cache = Arc::new(Cache::new(&[]));
        let metrics = Metrics::new(&cache);
        cache.policies.put(&RawObject::read(&policy()).unwrap(), crate::cluster::Delivery::Watch);
        metrics.policy_applied("proxy");
        metrics.policy_skipped("proxy", SkipReason::HostPortInUse);
        metrics.leader.set(1);
        (cache, metrics)
    }

    #[test]
    fn names_and_labels_stay_as_released() {
        let text = busy().1.render().unwrap().replace(env!("CARGO_PKG_VERSION"), "VERSION");
        let lines = text.lines().filter(|line| !line.contains("process_") && !line.contains("_bucket"));
        let mut lines: Vec<_> = lines.collect();
        lines.sort_unstable();
        insta::assert_snapshot!(lines.join("\n"));
    }

    #[test]
    fn deleted_policy_leaves_no_series() {
        let (cache, metrics) = busy();
        cache.policies.deleted(&RawObject::read(&policy()).unwrap());
        metrics.policy_applied("proxy");
        assert!(!metrics.render().unwrap().contains("proxy"));
    }

    #[test]
    fn standby_has_no_resource_gauges() {
        let (_, metrics) = busy();
        metrics.leader.set(0);
        let text = metrics.render().unwrap();
        assert!(!text.contains("podtailor_resource_condition") && !text.contains("podtailor_policy_pods"), "{text}");
    }
}
