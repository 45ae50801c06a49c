use std::sync::Arc;
use std::time::Duration;

use super::*;
use crate::api::conditions::{self, Phase};
use crate::api::poddefaults::DEPENDENCIES_READY;
use crate::api::{Kind, PodDefaultsStatus, labels};
use crate::fleet::dependencies::{Availability, MissingObjects, PendingEdit, WaitingEdit};
use crate::fleet::status;
use crate::inventory::SlimPod;

const PLAIN: &str = "template: {metadata: {labels: {team: red}}}";
const CA: &str = "template: {spec: {volumes: [{name: ca, configMap: {name: ca}}]}}";
const CLASS: &str = "template: {spec: {priorityClassName: batch}}";

/// The cluster has only the objects named `there`, and the operator may not read service accounts.
fn exists(kind: Kind, _: &str, name: &str) -> Option<bool> {
    (kind != Kind::SERVICE_ACCOUNT).then_some(name == "there")
}

fn pod(app: &str, record: &str) -> Arc<SlimPod> {
    let metadata = json!({"namespace": "shop", "labels": {"app": app}, "annotations": {labels::APPLIED: record}});
    SlimPod::of_manifest(&json!({"metadata": metadata, "spec": {"containers": [{"name": "main"}]}})).into()
}

fn awaited(in_force: Option<AcceptedPolicy>, edit: &AcceptedPolicy, pods: &[Arc<SlimPod>]) -> String {
    let pending = PendingEdit::new(edit, &Arc::new(policy_set(in_force)));
    let mut missing = MissingObjects::default();
    if !pending.restores(pods) {
        missing.add(pending.awaited_from_cluster(&exists), "");
        missing.add(pending.awaited_for(shop(), pods, pending.missing_from(shop(), &exists)), "shop");
    }
    missing.to_string()
}

#[test]
fn policy_needs_what_it_names_by_a_fixed_name_and_does_not_mark_optional() {
    let policy = policy(
        "all",
        "variables: [{name: TEAM, from: [{namespaceLabel: team}]}]
template:
  spec:
    priorityClassName: batch
    serviceAccount: robot
    imagePullSecrets: [{name: pull}]
    containers:
      - name: default
        env: [{name: A, valueFrom: {configMapKeyRef: {name: keyed, key: a}}}]
        envFrom: [{configMapRef: {name: maybe, optional: true}}, {configMapRef: {name: of-$(TEAM)}}, {secretRef: {name: keys}}]
    volumes:
      - {name: data, persistentVolumeClaim: {claimName: data}}
      - {name: ca, projected: {sources: [{configMap: {name: ca}}]}}
override: {spec: {runtimeClassName: sandbox}}",
    );
    assert_eq!(
        Vec::from_iter(policy.needs().iter().map(|(kind, name)| format!("{kind} {name}"))).join(", "),
        "ConfigMap ca, ConfigMap keyed, PersistentVolumeClaim data, PriorityClass batch, RuntimeClass sandbox, \
         Secret keys, ServiceAccount robot"
    );
}

#[test]
fn edit_waits_only_for_what_existing_pods_would_newly_need() {
    let with = |spec: &str, more: &str| format!("{spec}\n{more}");
    let for_db = with(CA, "selector: {matchLabels: {app: db}}");
    let other_ca = with(CA, "override: {metadata: {labels: {edit: two}}}");
    let other_class = with(CLASS, "override: {metadata: {labels: {edit: two}}}");
    let elsewhere = with(CA, "namespaces: [other]");
    let web = || vec![pod("web", "")];
    let given = || vec![pod("web", &format!("p={}", policy("p", CA).revision()))];
    let ended = json!({"metadata": {"namespace": "shop"}, "status": {"phase": "Succeeded"}});
    let ca = "ConfigMap ca in shop";
    let rows = [
        ("a new policy", None, CA.to_owned(), web(), ca),
        ("a new need", Some(PLAIN), CA.to_owned(), web(), ca),
        ("the object exists", None, CA.replace("{name: ca}", "{name: there}"), web(), ""),
        ("no pod", None, CA.to_owned(), vec![], ""),
        ("the pod has ended", None, CA.to_owned(), vec![SlimPod::of_manifest(&ended).into()], ""),
        ("the pod is not selected", None, for_db.clone(), web(), ""),
        ("the namespace is out of scope", None, elsewhere.clone(), web(), ""),
        ("the webhook is off", Some(PLAIN), with(CA, "webhook: {enabled: false}"), web(), ""),
        ("an old need", Some(CA), other_ca, web(), ""),
        ("a wider selector", Some(&for_db), CA.to_owned(), web(), ca),
        ("a further namespace", Some(&elsewhere), CA.to_owned(), web(), ca),
        ("a staged edit", Some(PLAIN), with(CA, "rollout: {percent: 0}"), web(), ca),
        ("a restore", None, CA.to_owned(), given(), ""),
        ("a return to what pods have", Some(PLAIN), CA.to_owned(), given(), ""),
        ("a class, even with no pod", None, CLASS.to_owned(), vec![], "PriorityClass batch in the cluster"),
        ("an old class", Some(CLASS), other_class, web(), ""),
        ("a kind that cannot be read", None, "template: {spec: {serviceAccountName: robot}}".to_owned(), web(), ""),
    ];
    for (what, in_force, edit, pods, expected) in rows {
        assert_eq!(awaited(in_force.map(|spec| policy("p", spec)), &policy("p", &edit), &pods), expected, "{what}");
    }
    assert_eq!(awaited(Some(team_policy("p", PLAIN)), &team_policy("p", CA), &web()), ca);
    assert_eq!(awaited(Some(team_policy("p", CA)), &team_policy("p", &with(CA, "priority: 1")), &web()), "");
}

#[test]
fn return_to_the_settled_spec_never_waits() {
    for settled in [CA, CLASS] {
        let settled = policy("p", settled);
        let mut edited = resource("p", yaml(&format!("{PLAIN}\nnamespaceSelector: {{}}\nrollout: {{percent: 50}}")));
        edited.status = Some(status::accepted(&edited, &settled, noon()));
        let staged = AcceptedPolicy::accept(&edited).unwrap();
        assert!(staged.staging().is_some());
        assert_eq!(awaited(Some(staged), &settled, &[pod("web", "")]), "");
    }
}

#[test]
fn wait_stalls_after_a_minute_and_ends_with_a_new_retry_value() {
    let mut missing = MissingObjects::default();
    missing.add([(Kind::CONFIG_MAP, "ca")], "shop");
    let with_retry = |mut resource: PodDefaults, retry: Option<&str>| {
        resource.metadata.annotations = retry.map(|retry| [(labels::RETRY.to_owned(), retry.to_owned())].into());
        resource
    };
    let mut waiting = with_retry(resource("p", yaml(CA)), Some("old"));
    let first = WaitingEdit::of(&waiting, &missing, noon()).unwrap();
    assert_eq!(first.summary.reason, "WaitingForDependencies");
    assert!(first.summary.message.contains("ConfigMap ca in shop"));
    waiting.status = Some(PodDefaultsStatus { dependency_wait: Some(first.record), ..Default::default() });
    let rows = [
        (1, Some("old"), 59, Some(Phase::Reconciling)),
        (1, Some("old"), 60, Some(Phase::Stalled)),
        (1, None, 60, Some(Phase::Stalled)),
        (2, Some("old"), 90, Some(Phase::Reconciling)),
        (1, Some("new"), 1, None),
        (2, Some("new"), 90, None),
    ];
    for (generation, retry, seconds, expected) in rows {
        let mut resource = with_retry(waiting.clone(), retry);
        resource.metadata.generation = Some(generation);
        let later = WaitingEdit::of(&resource, &missing, noon() + Duration::from_secs(seconds));
        assert_eq!(later.map(|it| it.summary.phase), expected, "{generation} {retry:?} {seconds}");
    }
    assert_eq!(WaitingEdit::of(&waiting, &MissingObjects::default(), noon()), None);
}

#[test]
fn condition_names_up_to_five_missing_objects_in_scope() {
    let mut namespaces = Vec::from_iter("a b c d e f g".split(' ').map(|name| Namespace::new(name, &Value::Null)));
    namespaces[1].terminating = true;
    let namespaces = Vec::from_iter(namespaces.into_iter().map(Arc::new));
    let rows = [
        (PLAIN.to_owned(), "True Found", "nothing"),
        (format!("{CA}\nnamespaces: [b, z]"), "True Found", "nothing"),
        (format!("{CA}\nnamespaces: [a, b]"), "False Missing", "needs ConfigMap ca in a;"),
        (format!("{CA}\nnamespaces: [a, b]\nexclude: [{{metadata: {{namespace: a}}}}]"), "True Found", "nothing"),
        (format!("{CA}\nwebhook: {{enabled: false}}\npodTemplate: {{enabled: false}}"), "True Found", "nothing"),
        (CA.to_owned(), "False Missing", "ca in e, ConfigMap ca in f, and more;"),
        (CLASS.to_owned(), "False Missing", "needs PriorityClass batch in the cluster;"),
        ("template: {spec: {serviceAccountName: robot}}".to_owned(), "Unknown Unreadable", "list serviceaccounts"),
    ];
    for (spec, expected, words) in rows {
        let availability = Availability::of(&policy("p", &spec), &Installation::default(), &namespaces, &exists);
        let status = status::with_dependencies(
            Default::default(),
            &resource("p", yaml(&spec)),
            &availability,
            &Default::default(),
            noon(),
        );
        let condition = conditions::find(&status.conditions, DEPENDENCIES_READY).unwrap();
        assert_eq!(format!("{} {}", condition.status, condition.reason), expected, "{spec}");
        assert!(condition.message.contains(words), "{}", condition.message);
    }
}
