//! Well-known kinds whose status follows no convention. Each row names the source in its project that it rests on.

use std::sync::LazyLock;

use serde_json::Value;

use super::status::number;
use crate::readiness::ReadyRule;

/// What makes an object Ready.
#[derive(Clone, Copy)]
pub(super) enum Ready<Rules> {
    ByConventions,
    /// It is configuration that needs no status, so it is Ready unless the conventions find fault with it.
    WithoutAStatus,
    WhenOneHolds(Rules),
}

type Texts = &'static [&'static str];

struct KindEntry {
    group: &'static str,
    /// Separated by spaces.
    kinds: &'static str,
    ready: Ready<Texts>,
    /// One of these makes it Failed.
    failed_when: Texts,
    /// One of these makes it plain data, for which no controller reports any health.
    only_data_when: Texts,
    /// Whether a healthy one may never get a status. The row then says nothing of an object that has none.
    may_get_no_status: bool,
    /// JSON pointers to a second generation that the controller has seen, and to the one that it should have seen.
    second_generation: Option<(&'static str, &'static str)>,
}

const fn entry(group: &'static str, kinds: &'static str, ready: Ready<Texts>) -> KindEntry {
    KindEntry {
        group,
        kinds,
        ready,
        failed_when: &[],
        only_data_when: &[],
        may_get_no_status: false,
        second_generation: None,
    }
}

const READY_CONDITION: Ready<Texts> = Ready::WhenOneHolds(&["condition=Ready"]);

/// `Status.State` in solo-kit's api/v1/status.proto is an enum, written by name or by number. Newer releases write it
/// under the controller's namespace, as `NamespacedStatuses`.
const GLOO_ACCEPTED: Ready<Texts> = Ready::WhenOneHolds(&[
    "jsonpath={.status.statuses.*.state}=Accepted",
    "jsonpath={.status.statuses.*.state}=1",
    "jsonpath={.status.state}=Accepted",
    "jsonpath={.status.state}=1",
]);

const ENTRIES: &[KindEntry] = &[
    // Zalando's postgres-operator, pkg/apis/acid.zalan.do/v1/const.go.
    KindEntry {
        failed_when: &["jsonpath={.status.PostgresClusterStatus}=Invalid"],
        ..entry(
            "acid.zalan.do",
            "postgresql",
            Ready::WhenOneHolds(&["jsonpath={.status.PostgresClusterStatus}=Running"]),
        )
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
    KindEntry {
        failed_when: &["jsonpath={.status.abort}=true"],
        second_generation: Some((
            "/status/workloadObservedGeneration",
            "/metadata/annotations/rollout.argoproj.io~1workload-generation",
        )),
        ..entry("argoproj.io", "Rollout", Ready::ByConventions)
    },
    // Camel K, pkg/apis/camel/v1/integration_types.go and pipe_types.go, and `KameletBindingConditionReady`. The ways
    // of running it that were not chosen have false conditions.
    entry("camel.apache.org", "Integration KameletBinding Pipe", READY_CONDITION),
    // cert-manager, pkg/apis/certmanager/v1/types_certificaterequest.go. `Approved` alone means that nothing is issued.
    entry("cert-manager.io", "CertificateRequest", READY_CONDITION),
    // Cilium, pkg/k8s/apis/cilium.io/v2/cnp_types.go. The only condition, `Valid`, is optional.
    entry("cilium.io", "CiliumClusterwideNetworkPolicy CiliumNetworkPolicy", Ready::WithoutAStatus),
    // Gloo, the messages in projects/gateway/api/v1, which carry solo-kit's status.
    entry(
        "gateway.solo.io",
        "Gateway MatchableHttpGateway RouteOption RouteTable VirtualHostOption VirtualService",
        GLOO_ACCEPTED,
    ),
    // Gloo, the messages in projects/gloo/api/v1, which carry the same status.
    entry("gloo.solo.io", "Proxy Upstream UpstreamGroup", GLOO_ACCEPTED),
    // A working Gloo leaves its `Settings` without one: https://github.com/solo-io/gloo/issues/10674.
    KindEntry { may_get_no_status: true, ..entry("gloo.solo.io", "Settings", GLOO_ACCEPTED) },
    // KEDA, apis/keda/v1alpha1/condition_types.go. `Active` and `Paused` do not tell of health. `Fallback` does.
    entry("keda.sh", "ScaledJob ScaledObject", READY_CONDITION),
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
    entry("security.istio.io", "AuthorizationPolicy PeerAuthentication RequestAuthentication", Ready::WithoutAStatus),
    // Flux's notification-controller, api/v1beta3/alert_types.go and provider_types.go: neither has a status.
    entry("notification.toolkit.fluxcd.io", "Alert Provider", Ready::WithoutAStatus),
    // The OpenTelemetry operator, internal/status/collector/collector.go. A sidecar has no replicas of its own.
    KindEntry {
        only_data_when: &["jsonpath={.spec.mode}=sidecar"],
        ..entry("opentelemetry.io", "OpenTelemetryCollector", Ready::ByConventions)
    },
    // The Operator Framework's api, `SubscriptionState` in pkg/operators/v1alpha1/subscription_types.go.
    entry("operators.coreos.com", "Subscription", Ready::WhenOneHolds(&["jsonpath={.status.state}=AtLatestKnown"])),
    // Flux's source-controller, api/v1/helmrepository_types.go and `HelmRepositoryOCIRequireMigration`. An OCI
    // repository is not reconciled, so its status is empty, or the default of `observedGeneration: -1`.
    KindEntry {
        only_data_when: &["jsonpath={.spec.type}=oci"],
        ..entry("source.toolkit.fluxcd.io", "HelmRepository", READY_CONDITION)
    },
    // Kubeflow's spark-operator, `ApplicationStateType`.
    KindEntry {
        failed_when: &["jsonpath={.status.applicationState.state}=FAILED"],
        ..entry(
            "sparkoperator.k8s.io",
            "SparkApplication",
            Ready::WhenOneHolds(&["jsonpath={.status.applicationState.state}=COMPLETED"]),
        )
    },
];

/// An [`KindEntry`] with its rules read.
pub(super) struct KindRules {
    pub ready: Ready<Vec<ReadyRule>>,
    pub failed_when: Vec<ReadyRule>,
    pub only_data_when: Vec<ReadyRule>,
    pub may_get_no_status: bool,
    second_generation: Option<(&'static str, &'static str)>,
}

impl KindRules {
    fn new(entry: &KindEntry) -> Self {
        let rules = |texts: Texts| Vec::from_iter(texts.iter().filter_map(|text| text.parse().ok()));
        Self {
            ready: match entry.ready {
                Ready::ByConventions => Ready::ByConventions,
                Ready::WithoutAStatus => Ready::WithoutAStatus,
                Ready::WhenOneHolds(texts) => Ready::WhenOneHolds(rules(texts)),
            },
            failed_when: rules(entry.failed_when),
            only_data_when: rules(entry.only_data_when),
            may_get_no_status: entry.may_get_no_status,
            second_generation: entry.second_generation,
        }
    }

    /// Whether the object has both second generations, and they differ. The one that was seen may be the greater, if
    /// what it counts was deleted and made again.
    pub fn misses_second_generation(&self, object: &Value) -> bool {
        let at = |pointer| number(object.pointer(pointer)?);
        self.second_generation
            .and_then(|(seen, wanted)| at(seen).zip(at(wanted)))
            .is_some_and(|(seen, wanted)| seen != wanted)
    }
}

pub(super) fn row(group: &str, kind: &str) -> Option<&'static KindRules> {
    static ROWS: LazyLock<Vec<KindRules>> = LazyLock::new(|| ENTRIES.iter().map(KindRules::new).collect());
    let is_listed = |entry: &KindEntry| entry.group == group && entry.kinds.split(' ').any(|name| name == kind);
    ROWS.get(ENTRIES.iter().position(is_listed)?)
}

#[test]
fn every_rule_of_the_table_can_be_read() {
    for entry in ENTRIES {
        let ready_when = if let Ready::WhenOneHolds(texts) = entry.ready { texts } else { &[] };
        for text in [ready_when, entry.failed_when, entry.only_data_when].concat() {
            assert!(text.parse::<ReadyRule>().is_ok(), "{text}");
        }
    }
}
