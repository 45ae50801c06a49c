//! Well-known kinds whose status follows no convention.

use std::sync::LazyLock;

use crate::api::Kind;
use crate::readiness::Rule;

/// The group, its kinds, the rules of which one makes an object Ready, and those of which one makes it Failed. With no
/// rule for Ready, it is Ready unless the conventions find trouble.
type Entry = (&'static str, &'static str, &'static [&'static str], &'static [&'static str]);

const ENTRIES: &[Entry] = &[
    (
        "acid.zalan.do",
        "postgresql",
        &["jsonpath={.status.PostgresClusterStatus}=Running"],
        &["jsonpath={.status.PostgresClusterStatus}=Invalid"],
    ),
    ("argoproj.io", "AppProject ClusterWorkflowTemplate CronWorkflow WorkflowTemplate", &[], &[]),
    // The controller sums up steps, pauses and replicas in the phase.
    ("argoproj.io", "Rollout", &["jsonpath={.status.phase}=Healthy"], &[]),
    ("cilium.io", "CiliumClusterwideNetworkPolicy CiliumNetworkPolicy", &[], &[]),
    // Active, Fallback and Paused tell of the load, not of health.
    ("keda.sh", "ScaledJob ScaledObject", &["condition=Ready"], &[]),
    (
        "monitoring.coreos.com",
        "AlertmanagerConfig PodMonitor Probe PrometheusRule ScrapeConfig ServiceMonitor",
        &[],
        &[],
    ),
    // Istio writes a status only where that is turned on.
    ("networking.istio.io", "DestinationRule EnvoyFilter Gateway ServiceEntry Sidecar VirtualService", &[], &[]),
    ("security.istio.io", "AuthorizationPolicy PeerAuthentication RequestAuthentication", &[], &[]),
    ("operators.coreos.com", "Subscription", &["jsonpath={.status.state}=AtLatestKnown"], &[]),
    (
        "sparkoperator.k8s.io",
        "SparkApplication",
        &["jsonpath={.status.applicationState.state}=COMPLETED"],
        &["jsonpath={.status.applicationState.state}=FAILED"],
    ),
];

pub(super) struct Row {
    pub ready: Vec<Rule>,
    pub failed: Vec<Rule>,
}

pub(super) fn row(kind: Kind) -> Option<&'static Row> {
    static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
        let rules = |texts: &[&str]| texts.iter().filter_map(|text| text.parse().ok()).collect();
        ENTRIES.iter().map(|(_, _, ready, failed)| Row { ready: rules(ready), failed: rules(failed) }).collect()
    });
    let is_listed =
        |(group, kinds, ..): &Entry| *group == kind.group() && kinds.split(' ').any(|name| name == kind.name);
    ROWS.get(ENTRIES.iter().position(is_listed)?)
}

#[test]
fn every_rule_of_the_table_can_be_read() {
    for text in ENTRIES.iter().flat_map(|(_, _, ready, failed)| ready.iter().chain(*failed)) {
        assert!(text.parse::<Rule>().is_ok(), "{text}");
    }
}
