use super::*;
use crate::environment::dependencies::refusal;

#[test]
fn only_workloads_and_the_allowed_kinds_of_a_namespace_are_read() {
    let allowed = ["services".to_owned(), "issuers.example.com".to_owned()];
    let refused = |kind| refusal(kind, &allowed).map(|verdict| verdict.message);
    for kind in [Kind::JOB, Kind::SERVICE, Kind::served("example.com/v1", "Issuer", "issuers", true)] {
        assert_eq!(refused(kind), None);
    }
    let knative = refused(Kind::served("serving.knative.dev/v1", "Service", "services", true)).unwrap();
    assert!(knative.contains("add services.serving.knative.dev to the chart's value environments.dependencyKinds"));
    assert!(refused(Kind::served("example.com/v1", "Issuer", "issuers", false)).unwrap().contains("in no namespace"));
}

#[test]
fn unknown_holds_a_change_back() {
    let environment =
        ruby("{runtime: {image: ruby}, dependsOn: [{apiVersion: example.com/v1, kind: Database, name: db}]}");
    for (state, changes) in
        [(ReadyState::Unknown, 0), (ReadyState::Progressing, 0), (ReadyState::Failed, 0), (ReadyState::Ready, 1)]
    {
        let observed = Observed { dependencies: vec![Sighting::Other(None, verdict(state, "Any"))], ..empty_cluster() };
        assert_eq!(plan_for(&environment, &observed).changes().count(), changes, "{state}");
    }
}
