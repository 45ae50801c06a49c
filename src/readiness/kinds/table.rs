//! Well-known kinds whose status follows no convention.

use std::sync::LazyLock;

use crate::api::Kind;
use crate::readiness::Rule;

/// The group, its kinds, the rules of which one makes an object Ready, and those of which one makes it Failed. With no
/// rule for Ready, it is Ready unless the conventions find trouble.
type Entry = (&'static str, &'static str, &'static [&'static str], &'static [&'static str]);

/// The state is an enum, written by name or by number, and by newer releases under the controller's namespace.
const GLOO: &[&str] = &[
    "jsonpath={.status.statuses.*.state}=Accepted",
    "jsonpath={.status.statuses.*.state}=1",
    "jsonpath={.status.state}=Accepted",
    "jsonpath={.status.state}=1",
];

const ENTRIES: &[Entry] = &[
    (
        "acid.zalan.do",
        "postgresql",
        &["jsonpath={.status.PostgresClusterStatus}=Running"],
        &["jsonpath={.status.PostgresClusterStatus}=Invalid"],
    ),
    ("apiextensions.crossplane.io", "Composition EnvironmentConfig", &[], &[]),
    ("argoproj.io", "AppProject ClusterWorkflowTemplate CronWorkflow WorkflowTemplate", &[], &[]),
    // The ways of running it that were not chosen have false conditions.
    ("camel.apache.org", "Integration KameletBinding Pipe", &["condition=Ready"], &[]),
    ("cilium.io", "CiliumClusterwideNetworkPolicy CiliumNetworkPolicy", &[], &[]),
    (
        "gateway.solo.io",
        "Gateway MatchableHttpGateway RouteOption RouteTable VirtualHostOption VirtualService",
        GLOO,
        &[],
    ),
    ("gloo.solo.io", "Proxy Settings Upstream UpstreamGroup", GLOO, &[]),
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
    ("notification.toolkit.fluxcd.io", "Alert Provider", &[], &[]),
    ("security.istio.io", "AuthorizationPolicy PeerAuthentication RequestAuthentication", &[], &[]),
    ("operators.coreos.com", "Subscription", &["jsonpath={.status.state}=AtLatestKnown"], &[]),
    // An OCI repository is only data, and gets no status.
    ("source.toolkit.fluxcd.io", "HelmRepository", &["condition=Ready", "jsonpath={.spec.type}=oci"], &[]),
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
