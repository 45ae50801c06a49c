//! Well-known kinds whose status follows no convention. Each row names the source in its project that it rests on.

use std::sync::LazyLock;

use serde_json::Value;

use super::status::number;
use super::vocabulary::is_among;
use crate::readiness::ReadyRule;

/// What makes an object Ready.
#[derive(Default)]
pub(super) enum Ready {
    #[default]
    ByConventions,
    /// It is configuration that needs no status, so it is Ready unless the conventions find fault with it.
    WithoutAStatus,
    WhenOneHolds(Vec<ReadyRule>),
}

/// One row of the table.
#[derive(Default)]
pub(super) struct KindRules {
    group: &'static str,
    /// The names of the kinds, separated by spaces.
    kinds: &'static str,
    pub ready: Ready,
    /// The object is Failed if one of these holds.
    pub failed_when: Vec<ReadyRule>,
    /// If one of these holds, the object is plain data, for which no controller reports any health.
    pub only_data_when: Vec<ReadyRule>,
    /// Whether a healthy object may never get a status. The row then says nothing of an object that has none.
    pub may_get_no_status: bool,
    /// JSON pointers to a second generation that the controller has seen, and to the one that it should have seen.
    second_generation: Option<(&'static str, &'static str)>,
}

fn entry(group: &'static str, kinds: &'static str, ready: Ready) -> KindRules {
    KindRules { group, kinds, ready, ..KindRules::default() }
}

fn rules(texts: &[&str]) -> Vec<ReadyRule> {
    texts.iter().map(|text| text.parse().expect("a test reads every rule of the table")).collect()
}

fn when(texts: &[&str]) -> Ready {
    Ready::WhenOneHolds(rules(texts))
}

const READY_CONDITION: &[&str] = &["condition=Ready"];

/// `Status.State` in solo-kit's api/v1/status.proto is an enum, written by name or by number. Newer releases write it
/// under the controller's namespace, as `NamespacedStatuses`.
const GLOO_ACCEPTED: &[&str] = &[
    "jsonpath={.status.statuses.*.state}=Accepted",
    "jsonpath={.status.statuses.*.state}=1",
    "jsonpath={.status.state}=Accepted",
    "jsonpath={.status.state}=1",
];

fn table() -> Vec<KindRules> {
    vec![
        // Zalando's postgres-operator, pkg/apis/acid.zalan.do/v1/const.go.
        KindRules {
            failed_when: rules(&["jsonpath={.status.PostgresClusterStatus}=Invalid"]),
            ..entry("acid.zalan.do", "postgresql", when(&["jsonpath={.status.PostgresClusterStatus}=Running"]))
        },
        // Crossplane, the types `Composition` and `EnvironmentConfig` under apis/apiextensions.
        entry("apiextensions.crossplane.io", "Composition EnvironmentConfig", Ready::WithoutAStatus),
        // Argo CD's `AppProjectStatus` holds only tokens.
        entry("argoproj.io", "AppProject", Ready::WithoutAStatus),
        // Argo Workflows, pkg/apis/workflow/v1alpha1: the templates have no status, and `CronWorkflowStatus` has
        // conditions only for errors.
        entry("argoproj.io", "ClusterWorkflowTemplate CronWorkflow WorkflowTemplate", Ready::WithoutAStatus),
        // Argo Rollouts, `RolloutStatus.Abort`, and `isWorkloadGenerationObserved` in utils/rollout/rolloututil.go. The
        // annotation gives the generation of the Deployment that the template comes from.
        KindRules {
            failed_when: rules(&["jsonpath={.status.abort}=true"]),
            second_generation: Some((
                "/status/workloadObservedGeneration",
                "/metadata/annotations/rollout.argoproj.io~1workload-generation",
            )),
            ..entry("argoproj.io", "Rollout", Ready::ByConventions)
        },
        // Camel K, pkg/apis/camel/v1/integration_types.go and pipe_types.go, and `KameletBindingConditionReady`. The ways
        // of running it that were not chosen have false conditions.
        entry("camel.apache.org", "Integration KameletBinding Pipe", when(READY_CONDITION)),
        // cert-manager, pkg/apis/certmanager/v1/types_certificaterequest.go. `Approved` alone means that nothing is issued.
        entry("cert-manager.io", "CertificateRequest", when(READY_CONDITION)),
        // Cilium, pkg/k8s/apis/cilium.io/v2/cnp_types.go. The only condition, `Valid`, is optional.
        entry("cilium.io", "CiliumClusterwideNetworkPolicy CiliumNetworkPolicy", Ready::WithoutAStatus),
        // Gloo, the messages in projects/gateway/api/v1, which carry solo-kit's status.
        entry(
            "gateway.solo.io",
            "Gateway MatchableHttpGateway RouteOption RouteTable VirtualHostOption VirtualService",
            when(GLOO_ACCEPTED),
        ),
        // Gloo, the messages in projects/gloo/api/v1, which carry the same status.
        entry("gloo.solo.io", "Proxy Upstream UpstreamGroup", when(GLOO_ACCEPTED)),
        // A working Gloo leaves its `Settings` without one: https://github.com/solo-io/gloo/issues/10674.
        KindRules { may_get_no_status: true, ..entry("gloo.solo.io", "Settings", when(GLOO_ACCEPTED)) },
        // JobSet, `JobSetConditionType` in api/jobset/v1alpha2. While it runs, a condition tells at most of its start.
        entry("jobset.x-k8s.io", "JobSet", when(&["condition=Completed"])),
        // KEDA, apis/keda/v1alpha1/condition_types.go. `Active` and `Paused` do not tell of health. `Fallback` does.
        entry("keda.sh", "ScaledJob ScaledObject", when(READY_CONDITION)),
        // The Prometheus operator's `ConfigResourceStatus`, in pkg/apis/monitoring/v1, is behind a feature gate.
        entry(
            "monitoring.coreos.com",
            "AlertmanagerConfig PodMonitor Probe PrometheusRule ScrapeConfig ServiceMonitor",
            Ready::WithoutAStatus,
        ),
        // Istio's `IstioStatus`, in meta/v1alpha1/status.proto, and its `ServiceEntryStatus` are written only where that is
        // turned on. This holds for both groups.
        entry(
            "networking.istio.io",
            "DestinationRule EnvoyFilter Gateway ServiceEntry Sidecar VirtualService",
            Ready::WithoutAStatus,
        ),
        entry(
            "security.istio.io",
            "AuthorizationPolicy PeerAuthentication RequestAuthentication",
            Ready::WithoutAStatus,
        ),
        // Flux's notification-controller, api/v1beta3/alert_types.go and provider_types.go: neither has a status.
        entry("notification.toolkit.fluxcd.io", "Alert Provider", Ready::WithoutAStatus),
        // The OpenTelemetry operator, internal/status/collector/collector.go. A sidecar has no replicas of its own.
        KindRules {
            only_data_when: rules(&["jsonpath={.spec.mode}=sidecar"]),
            ..entry("opentelemetry.io", "OpenTelemetryCollector", Ready::ByConventions)
        },
        // The Operator Framework's api, `SubscriptionState` in pkg/operators/v1alpha1/subscription_types.go.
        entry("operators.coreos.com", "Subscription", when(&["jsonpath={.status.state}=AtLatestKnown"])),
        // Flux's source-controller, api/v1/helmrepository_types.go and `HelmRepositoryOCIRequireMigration`. An OCI
        // repository is not reconciled, so its status is empty, or the default of `observedGeneration: -1`.
        KindRules {
            only_data_when: rules(&["jsonpath={.spec.type}=oci"]),
            ..entry("source.toolkit.fluxcd.io", "HelmRepository", when(READY_CONDITION))
        },
        // Kubeflow's spark-operator, `ApplicationStateType`.
        KindRules {
            failed_when: rules(&["jsonpath={.status.applicationState.state}=FAILED"]),
            ..entry(
                "sparkoperator.k8s.io",
                "SparkApplication",
                when(&["jsonpath={.status.applicationState.state}=COMPLETED"]),
            )
        },
    ]
}

impl KindRules {
    /// Whether the object has both second generations, and they differ. The one that was seen may be the greater, if
    /// what it counts was deleted and made again.
    pub fn misses_second_generation(&self, object: &Value) -> bool {
        let Some((seen, wanted)) = self.second_generation else { return false };
        let at = |pointer| number(object.pointer(pointer)?);
        at(seen).zip(at(wanted)).is_some_and(|(seen, wanted)| seen != wanted)
    }
}

pub(super) fn row(group: &str, kind: &str) -> Option<&'static KindRules> {
    static ROWS: LazyLock<Vec<KindRules>> = LazyLock::new(table);
    ROWS.iter().find(|row| row.group == group && is_among(kind, row.kinds))
}

#[test]
fn every_rule_of_the_table_can_be_read() {
    // Building the table parses each rule, and panics at one that is misspelt.
    assert_eq!(row("argoproj.io", "Rollout").map(|row| row.failed_when.len()), Some(1));
}
