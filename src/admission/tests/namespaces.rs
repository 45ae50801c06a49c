//! What a namespace's Pod Security level, quotas and LimitRanges keep a policy from doing. The rows are in
//! `namespaces.yaml`, and the e2e property test has the API server judge the same rules.

use std::collections::HashSet;
use std::sync::Arc;

use super::*;
use crate::pod::{FieldSet, ResourceQuota, items, text};

/// The namespace `shop`, from `{labels, objects, minor}`.
pub struct TestNamespace {
    namespace: Namespace,
    limit_ranges: Vec<Arc<LimitRange>>,
    quotas: Vec<Arc<ResourceQuota>>,
    minor: Option<u32>,
}

impl TestNamespace {
    pub fn new(described: &Value) -> Self {
        let of_kind =
            |kind: &'static str| items(&described["objects"]).iter().filter(move |object| object["kind"] == kind);
        Self {
            namespace: Namespace::of_manifest(&json!({"metadata": {"name": "shop", "labels": described["labels"]}})),
            limit_ranges: of_kind("LimitRange").map(|range| LimitRange::read(range).into()).collect(),
            quotas: of_kind("ResourceQuota").filter_map(ResourceQuota::read_for_admission).map(Arc::new).collect(),
            minor: serde_json::from_value(described["minor"].clone()).unwrap(),
        }
    }

    fn of_row(row: &Value) -> Self {
        let labels = [("enforce", &row["level"]), ("enforce-version", &row["version"])].into_iter();
        let labels = labels.filter(|(_, value)| !value.is_null());
        let labels =
            Value::from_iter(labels.map(|(key, value)| (format!("pod-security.kubernetes.io/{key}"), value.clone())));
        let objects = json!([
            {"kind": "LimitRange", "spec": {"limits": row["limits"]}},
            {"kind": "ResourceQuota", "metadata": {"name": "budget"}, "spec": row["quota"]},
        ]);
        Self::new(&json!({"labels": labels, "objects": objects, "minor": row["minor"]}))
    }

    pub fn facts(&self) -> NamespaceFacts<'_> {
        NamespaceFacts {
            namespace: &self.namespace,
            limit_ranges: &self.limit_ranges,
            quotas: &self.quotas,
            kubernetes_minor: self.minor,
            ..NamespaceFacts::default()
        }
    }
}

/// It passes `restricted`, and has every amount.
fn confined_pod() -> Value {
    yaml(
        "{metadata: {name: web}, spec: {
            securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}},
            containers: [{
                name: app, image: 'app:1',
                securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}},
                resources: {requests: {cpu: 100m, memory: 64Mi}, limits: {cpu: 200m, memory: 128Mi}}}]}}",
    )
}

fn tailored(policies: &PolicySet, pod: &Value, namespace: &TestNamespace, purpose: Purpose<'_>) -> Tailored {
    let Admitted::Tailored { tailored, .. } = admit_parsed(policies, pod, namespace.facts(), purpose).result else {
        panic!("no policy matches {pod}")
    };
    tailored
}

#[test]
fn each_row_skips_what_its_namespace_would_refuse_and_no_more() {
    let mut failures = Vec::new();
    for row in items(&yaml(include_str!("namespaces.yaml"))["rows"]) {
        let mut pod = confined_pod();
        for (part, patch) in [("/spec/containers/0", &row["app"]), ("", &row["pod"])] {
            if !patch.is_null() {
                json_patch::merge(pod.pointer_mut(part).unwrap(), patch);
            }
        }
        let specs = items(&row["policies"]).iter().enumerate();
        let policies = policy_set(specs.map(|(index, spec)| {
            let mut spec = spec.clone();
            spec["namespaces"] = json!(["shop"]);
            try_policy(&format!("p{index}"), spec).unwrap_or_else(|| panic!("{}: a policy is refused", row["name"]))
        }));
        let namespace = TestNamespace::of_row(row);
        let once = tailored(&policies, &pod, &namespace, Purpose::Preview(None));
        let skips = once.notes.iter().filter_map(|note| Some((note.path.short().to_string(), note.skip()?.reason)));
        let skipped = Value::from_iter(skips.map(|(path, reason)| (path, reason.to_string())));
        let twice = tailored(&policies, &once.pod, &namespace, Purpose::Preview(None));
        let is_explained = once.warnings.concat().contains(text(&row["says"]));
        if skipped != row["skipped"] || !is_explained || twice.pod != once.pod {
            failures.push(format!("{}: {skipped} {:?}", row["name"], once.warnings));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn only_a_namespace_with_demands_has_fields_parsed_for_them() {
    let parsed = |row: &str| {
        let namespace = TestNamespace::of_row(&yaml(row));
        let changed = FieldSet::named("spec.activeDeadlineSeconds spec.hostIPC");
        validity::fields_read_to_check(changed, validity::Demands::of(namespace.facts()))
    };
    let amounts = FieldSet::named("container.resources");
    assert_eq!(parsed("{level: privileged, quota: {hard: {pods: 1}, scopes: [Terminating]}}"), parsed("{}"));
    assert!(!parsed("{level: restricted, quota: {hard: {cpu: 1}}}").overlaps(amounts));
    assert!(parsed("{quota: {hard: {cpu: 1}, scopes: [Terminating]}}").overlaps(amounts));
}

#[test]
fn debug_container_meets_the_level_but_no_quota_and_gets_its_mirror_under_any_owner() {
    let spec = "{images: [{from: docker.io, to: mirror.example.com}],
        override: {spec: {ephemeralContainers: [{name: default-ephemeral, tty: true, securityContext: {privileged: true}}]}}}";
    let mut pod = confined_pod();
    pod["metadata"]["ownerReferences"] =
        yaml("[{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, name: db, controller: true}]");
    pod["spec"]["ephemeralContainers"] = yaml("[{name: debug, image: 'shell:1'}]");
    let namespace = TestNamespace::of_row(&yaml("{level: baseline, quota: {hard: {limits.cpu: 1}}}"));

    let debugged =
        tailored(&policy_set([policy("debug", spec)]), &pod, &namespace, Purpose::Debugging(&HashSet::new()));

    let expected = yaml("[{name: debug, image: 'mirror.example.com/library/shell:1', tty: true}]");
    assert_eq!(debugged.pod["spec"]["ephemeralContainers"], expected);
}

#[test]
fn later_webhooks_container_gets_nothing_of_a_skipped_injection() {
    let spec = "{matchContainers: [{name: '*'}], template: {spec: {containers: [
        {name: logs, image: logs}, {name: default, workingDir: /work, env: [{name: LOGS, value: 'localhost:5170'}]}]}}}";
    let policies = policy_set([policy("logs", spec)]);
    let namespace = TestNamespace::of_row(&yaml("{level: restricted}"));
    let mut pod = tailored(&policies, &confined_pod(), &namespace, Purpose::Creation).pod;
    let mut proxy = confined_pod()["spec"]["containers"][0].clone();
    proxy["name"] = json!("proxy");
    pod["spec"]["containers"].as_array_mut().unwrap().push(proxy);
    let proxy = &tailored(&policies, &pod, &namespace, Purpose::Creation).pod["spec"]["containers"][1];
    assert_eq!((&proxy["workingDir"], &proxy["env"]), (&json!("/work"), &Value::Null));
}
