use super::*;
use crate::api::{Kind, conditions};
use crate::fleet::census::Tally;
use crate::fleet::status::{self, Publication};
use crate::inventory::Workload;

pub const WEB: &str = "{namespaces: [shop], selector: {matchLabels: {app: web}}}";

#[test]
fn a_bad_edit_leaves_the_accepted_generation_in_force() {
    let mut resource = resource("web", yaml(WEB));
    let first = AcceptedPolicy::accept(&resource).unwrap();
    assert_eq!(AcceptedPolicy::in_force(&resource), None);
    resource.status = Some(status::accepted(&resource, &first, noon()));

    (resource.metadata.generation, resource.spec.namespaces) = (Some(2), None);
    let refused = status::with_summary(&resource, &status::refused(&resource, "spec.namespaces: give some"), noon());
    let stalled = conditions::find(&refused.conditions, "Stalled").unwrap();
    assert_eq!(stalled.message, "spec.namespaces: give some. Generation 1 stays in force");
    resource.status = serde_json::from_value(json!(refused)).unwrap();
    let in_force = AcceptedPolicy::in_force(&resource).unwrap();
    assert_eq!((in_force.generation(), in_force.spec(), in_force.accepted()), (1, first.spec(), Some(noon())));
}

#[test]
fn matching_no_namespace_is_ready_and_says_so() {
    let resource = resource("web", yaml(WEB));
    let summary = Publication::default().summary(&policy("web", WEB));
    let status = status::observed(&resource, &summary, 0, &Tally::default(), noon());
    let ready = conditions::find(&status.conditions, "Ready").unwrap();
    assert!(ready.status == "True" && ready.message.ends_with("but no namespace matches"), "{ready:?}");
}

#[test]
fn an_override_that_empties_a_field_is_pointed_to_remove() {
    let spec = "{spec: {tolerations: [], volumes: [{name: a, emptyDir: {}}], containers: [{name: default, args: []}]}}";
    let ignored = |part: &str| policy("a", &format!("{part}: {spec}")).ignored();
    let paths = Vec::from_iter(
        ignored("override").into_iter().filter(|it| it.message.contains("spec.remove")).map(|it| it.path),
    );
    assert_eq!(paths, ["spec.override.spec.tolerations", "spec.override.spec.containers[0].args"]);
    assert!(ignored("template").is_empty());
}

#[test]
fn the_ready_message_names_what_is_ignored() {
    let policy = policy("a", "template: {spec: {hostname: null, initContainers: [{name: default-init, image: a}]}}");
    let message = Publication::default().summary(&policy).message;
    assert!(message.contains("spec.hostname: ignored") && message.contains("[0].image: ignored"), "{message}");
}

#[test]
fn stateful_set_is_in_scope_by_the_labels_that_its_controller_adds() {
    let policies = policy_set([policy("first", "selector: {matchLabels: {statefulset.kubernetes.io/pod-name: db-0}}")]);
    for (name, expected) in [("db", 1), ("cache", 0)] {
        let set = json!({"metadata": {"name": name}, "spec": {"template": {"metadata": {"labels": {"app": "a"}}}}});
        let record = Workload::read(Kind::STATEFUL_SET, &set).unwrap();
        let next_pod = crate::inventory::PodSource::new(Kind::STATEFUL_SET, set).unwrap().next_pod();
        assert_eq!(policies.matching(shop(), &(&record).into()).len(), expected);
        assert_eq!(policies.matching(shop(), &Candidate::new_pod(&next_pod)).len(), expected);
    }
}

#[test]
fn installation_is_read_from_the_lease_that_was_renewed_last() {
    let lease = |namespace: &str, excluded: &str, renewed: &str| {
        let metadata = json!({"namespace": namespace, "annotations": {"podtailor.dev/exclude-namespaces": excluded}});
        serde_json::from_value(json!({"metadata": metadata, "spec": {"holderIdentity": "a", "renewTime": renewed}}))
            .unwrap()
    };
    let leases = [lease("tailor", "mesh,vault", "2026-01-02T00:00:00Z"), lease("old", "", "2026-01-01T00:00:00Z")];
    let expected = Installation {
        namespace: "tailor".into(),
        exclude_namespaces: vec!["mesh".into(), "vault".into()],
        ..Installation::default()
    };
    assert_eq!(Installation::among(leases.into_iter()), expected);
    assert_eq!(Installation::among([].into_iter()), Installation::default());
}
