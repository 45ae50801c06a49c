//! A MutatingWebhookConfiguration: entries for pods, and one that proves the way to the webhook.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use k8s_openapi::ByteString;
use k8s_openapi::api::admissionregistration::v1::{
    MatchCondition, MutatingWebhook, MutatingWebhookConfiguration, RuleWithOperations, ServiceReference,
    WebhookClientConfig,
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference};
use serde_json::{Value, json};

use super::{Caller, NAME_PREFIX, Stamp, WebhookPath, additions};
use crate::admission::{MOST_CONTAINERS, record};
use crate::api::poddefaults::FailurePolicy;
use crate::api::selector::{Operator, Requirement};
use crate::api::{GROUP, Kind, Selector, labels, names};
use crate::policy::{AcceptedPolicy, Installation, SharedScope, team_namespaces};

/// Where the API server reaches the operator.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WebhookEndpoint {
    /// A Service in the operator's namespace.
    Service {
        name: String,
        port: u16,
    },
    Url(String),
}

impl Default for WebhookEndpoint {
    fn default() -> Self {
        Self::Service { name: "podtailor".into(), port: 443 }
    }
}

/// How a configuration leads to the operator.
#[derive(Clone, Copy)]
pub struct Route<'a> {
    pub installation: &'a Installation,
    pub endpoint: &'a WebhookEndpoint,
    /// The UID of the operator's namespace. It is empty in a preview.
    pub namespace_uid: &'a str,
    /// The CA certificates, in base64. It is empty in a preview.
    pub ca_bundle: &'a str,
    /// Ends the path, and tells a replica how far its cache must have come.
    pub stamp: Option<&'a Stamp>,
    /// False until a probe has come through, so that a webhook which cannot be reached slows no pod.
    pub for_pods: bool,
}

#[derive(Clone)]
pub enum Configuration<'a> {
    /// One policy's own configuration, with its exact selectors.
    Own(&'a AcceptedPolicy),
    /// The configuration that fail-open policies share.
    /// A pod meets at most one of its entries, so a webhook that hangs costs it one timeout.
    Shared(Vec<&'a AcceptedPolicy>),
}

/// `holder` is a policy's name, or [`labels::SHARED`].
pub fn configuration_name(holder: &str) -> String {
    if holder == labels::SHARED { NAME_PREFIX.to_owned() } else { format!("{NAME_PREFIX}-{holder}") }
}

impl<'a> Configuration<'a> {
    pub fn holder(&self) -> &'a str {
        match self {
            Self::Own(policy) => policy.name(),
            Self::Shared(_) => labels::SHARED,
        }
    }

    pub fn policies(&self) -> &[&'a AcceptedPolicy] {
        match self {
            Self::Own(policy) => std::slice::from_ref(policy),
            Self::Shared(policies) => policies,
        }
    }

    /// The object, and a hash of its entries for pods. The answer to a probe repeats that hash.
    pub fn build(&self, route: Route<'_>) -> (Value, String) {
        let mut selectors = Vec::new();
        let mut webhooks = Vec::new();
        for (part, of_part) in self.parts(route.installation) {
            let entry = part.pod_entry(route, false);
            for selector in of_part {
                webhooks.extend(route.for_pods.then(|| MutatingWebhook {
                    name: match &part {
                        Self::Own(policy) if policy.is_settled_version() => {
                            format!("{}.settled.{GROUP}", policy.name())
                        }
                        Self::Own(policy) => format!("{}.{GROUP}", policy.name()),
                        Self::Shared(_) => format!("shared-{}.{GROUP}", selectors.len()),
                    },
                    namespace_selector: Some(selector.clone().into()),
                    ..entry.clone()
                }));
                selectors.push(selector);
            }
        }
        let for_debugging = if route.for_pods { self.debug_entries(route) } else { Vec::new() };
        let entries = Vec::from_iter(webhooks.iter().chain(&for_debugging));
        let config_hash = names::short_hash(json!(entries).to_string() + route.ca_bundle, 10);
        webhooks.push(self.probe_entry(route, &config_hash));
        webhooks.extend(for_debugging);
        let metadata = ObjectMeta {
            name: Some(configuration_name(self.holder())),
            labels: Some(super::owner_labels(self.holder())),
            annotations: Some([(additions::OWN_RULES.to_owned(), additions::own_rules(&selectors))].into()),
            owner_references: self.owners(route),
            ..ObjectMeta::default()
        };
        (json!(MutatingWebhookConfiguration { metadata, webhooks: Some(webhooks) }), config_hash)
    }

    /// A PodTemplate that only this configuration's probe entry matches, for a dry run.
    pub fn probe(&self, installation: &Installation) -> Value {
        json!({
            "apiVersion": "v1",
            "kind": "PodTemplate",
            "metadata": {"generateName": "probe-", "namespace": installation.namespace, "labels": {labels::PROBE: self.holder()}},
            "template": {"spec": {"containers": [{"name": "probe", "image": "probe"}]}},
        })
    }

    /// Its policies own the shared configuration, so that it is deleted with the last of them even while the operator
    /// is down. A team policy cannot own it, so the operator's namespace stands in for those. A preview's policies have
    /// no UIDs.
    fn owners(&self, route: Route<'_>) -> Option<Vec<OwnerReference>> {
        let Self::Shared(policies) = self else { return None };
        let (of_teams, of_cluster): (Vec<_>, Vec<_>) = policies.iter().partition(|policy| policy.team().is_some());
        let mut owners = super::owned_by_all(&of_cluster);
        owners.extend((!of_teams.is_empty()).then(|| OwnerReference {
            api_version: Kind::NAMESPACE.api_version.into(),
            kind: Kind::NAMESPACE.name.into(),
            name: route.installation.namespace.clone(),
            uid: route.namespace_uid.into(),
            ..OwnerReference::default()
        }));
        owners.iter().all(|owner| !owner.uid.is_empty()).then_some(owners)
    }

    /// The policies that entries stand for, each group with its entries' namespace selectors. Teams' namespaces have an
    /// entry to themselves, so that their policies widen nothing for any other.
    fn parts(&self, installation: &Installation) -> Vec<(Self, Vec<Selector>)> {
        let of_rules = |match_expressions| Selector { match_expressions, ..Selector::default() };
        let mut parts = Vec::new();
        match self {
            Self::Own(policy) => {
                for version in policy.versions().filter(|version| version.settings().webhook.enabled) {
                    let mut selector = version.settings().namespace_selector.clone().unwrap_or_default();
                    if version.namespaces().is_some() {
                        // The first rule is the list of names.
                        selector.match_expressions.extend(version.namespace_rules().next());
                    }
                    parts.push((Self::Own(version), vec![selector]));
                }
            }
            Self::Shared(policies) => {
                let policies = Vec::from_iter(policies.iter().flat_map(|policy| policy.versions()));
                let teams = team_namespaces(policies.iter().copied());
                let of_cluster = Vec::from_iter(policies.iter().copied().filter(|policy| policy.team().is_none()));
                let partition = SharedScope::of_namespaces(of_cluster.iter().copied(), teams.as_ref()).partition();
                let not_teams = || teams.iter().map(Requirement::negated);
                let selectors =
                    partition.into_iter().map(|rules| of_rules(rules.into_iter().chain(not_teams()).collect()));
                parts.push((Self::Shared(of_cluster), selectors.collect()));
                parts.extend(teams.map(|teams| (Self::Shared(policies), vec![of_rules(vec![teams])])));
            }
        }
        let left_out =
            Requirement::new(labels::NAMESPACE_NAME, Operator::NotIn, BTreeSet::from_iter(installation.out_of_reach()));
        let selectors = parts.iter_mut().flat_map(|(_, selectors)| selectors);
        selectors.for_each(|selector| selector.match_expressions.push(left_out.clone()));
        parts
    }

    /// The entry for pods, without its name and namespace selector.
    ///
    /// The API server evaluates the condition itself, so it holds while the operator is down. It evaluates every
    /// condition in a list, so there is one, which starts with the test that most often ends it. A loop in CEL takes
    /// time by the square of its length, so none runs over what a pod's author can make long.
    fn pod_entry(&self, route: Route<'_>, is_for_debugging: bool) -> MutatingWebhook {
        let not_mirrored = format!("!(object.metadata.?annotations[?'{}'].hasValue())", labels::MIRROR_POD);
        let (mut pods, name, expression, caller);
        match self {
            Self::Own(policy) => {
                let containers =
                    "size(object.spec.?containers.orValue([])) + size(object.spec.?initContainers.orValue([]))";
                let applied = format!("{containers} <= {MOST_CONTAINERS} && {}", record::cel_is_current(policy));
                let skipped = record::cel_annotation(labels::SKIP_POLICIES);
                let pattern = policy.name().replace('.', r"\.");
                let opted_out = format!(r"{skipped}.matches(r'(^|,)[\s\pZ]*{pattern}[\s\pZ]*(,|$)')");
                pods = policy.rules().selector.clone().unwrap_or_default();
                (name, expression) = match (policy.forbids_opting_out(), is_for_debugging) {
                    (true, _) => ("not-mirrored", not_mirrored),
                    (false, true) => ("not-mirrored-or-opted-out", format!("{not_mirrored} && !({opted_out})")),
                    (false, false) => (
                        "not-applied-mirrored-or-opted-out",
                        format!("!({applied}) && {not_mirrored} && !({opted_out})"),
                    ),
                };
                caller = Caller::Own {
                    policy: policy.name().into(),
                    generation: policy.generation(),
                    revision: policy.revision().into(),
                };
            }
            Self::Shared(policies) => {
                let (match_expressions, selected) =
                    SharedScope::of_pods(policies.iter().copied()).rules_and_condition();
                (pods, name) = (Selector { match_expressions, ..Selector::default() }, "selected-and-not-mirrored");
                expression =
                    selected.map_or(not_mirrored.clone(), |selected| format!("({selected}) && {not_mirrored}"));
                caller = Caller::Shared;
            }
        }
        if !self.policies().iter().any(|policy| policy.forbids_opting_out()) {
            pods.match_expressions.push(Requirement::new(labels::SKIP, Operator::NotIn, ["true"]));
        }
        let fails_closed =
            matches!(self, Self::Own(policy) if policy.settings().webhook.failure_policy == FailurePolicy::Fail);
        MutatingWebhook {
            failure_policy: Some(if fails_closed { "Fail" } else { "Ignore" }.into()),
            reinvocation_policy: Some("IfNeeded".into()),
            object_selector: Some(pods.into()),
            match_conditions: Some(vec![MatchCondition { name: name.into(), expression }]),
            ..self.entry(route, Kind::POD, WebhookPath { caller, stamp: route.stamp.cloned() }.to_string())
        }
    }

    /// The entries for the ephemeral containers of running pods, in the scope of only those policies that reach them.
    fn debug_entries(&self, route: Route<'_>) -> Vec<MutatingWebhook> {
        let mut needing = self.policies().to_vec();
        needing.retain(|policy| policy.versions().any(AcceptedPolicy::reaches_debug_containers));
        let narrowed = match self {
            _ if needing.is_empty() => return Vec::new(),
            Self::Own(_) => self.clone(),
            Self::Shared(_) => Self::Shared(needing),
        };
        let mut entries = Vec::new();
        for (part, selectors) in narrowed.parts(route.installation) {
            let mut entry = part.pod_entry(route, true);
            for rule in entry.rules.iter_mut().flatten() {
                (rule.operations, rule.resources) =
                    (Some(vec!["UPDATE".into()]), Some(vec!["pods/ephemeralcontainers".into()]));
            }
            for selector in selectors {
                entries.push(MutatingWebhook {
                    name: format!("debug-{}.{}.{GROUP}", entries.len(), self.holder().to_lowercase()),
                    namespace_selector: Some(selector.into()),
                    // No record would tell a second call what the first has done.
                    reinvocation_policy: Some("Never".into()),
                    ..entry.clone()
                });
            }
        }
        entries
    }

    fn probe_entry(&self, route: Route<'_>, config_hash: &str) -> MutatingWebhook {
        let labelled = |key: &str, value: &str| {
            Some(Selector { match_labels: [(key.into(), value.into())].into(), ..Selector::default() }.into())
        };
        MutatingWebhook {
            name: format!("probe.{}.{GROUP}", self.holder().to_lowercase()),
            namespace_selector: labelled(labels::NAMESPACE_NAME, &route.installation.namespace),
            object_selector: labelled(labels::PROBE, self.holder()),
            ..self.entry(route, Kind::POD_TEMPLATE, format!("/probe/{config_hash}"))
        }
    }

    fn entry(&self, route: Route<'_>, kind: Kind, path: String) -> MutatingWebhook {
        let one = |text: &str| Some(vec![text.to_owned()]);
        let ca_bundle =
            BASE64_STANDARD.decode(route.ca_bundle).ok().filter(|bundle| !bundle.is_empty()).map(ByteString);
        let (url, service) = match route.endpoint {
            WebhookEndpoint::Url(url) => (Some(format!("{url}{path}")), None),
            WebhookEndpoint::Service { name, port } => {
                let namespace = route.installation.namespace.clone();
                let name = name.clone();
                (None, Some(ServiceReference { namespace, name, port: Some((*port).into()), path: Some(path) }))
            }
        };
        MutatingWebhook {
            admission_review_versions: vec!["v1".into()],
            client_config: WebhookClientConfig { ca_bundle, service, url },
            rules: Some(vec![RuleWithOperations {
                api_groups: one(""),
                api_versions: one("v1"),
                operations: one("CREATE"),
                resources: one(kind.plural),
                scope: Some("Namespaced".into()),
            }]),
            failure_policy: Some("Ignore".into()),
            match_policy: Some("Equivalent".into()),
            reinvocation_policy: Some("Never".into()),
            side_effects: "None".into(),
            timeout_seconds: self.policies().iter().map(|policy| policy.settings().webhook.timeout_seconds).max(),
            ..MutatingWebhook::default()
        }
    }
}
