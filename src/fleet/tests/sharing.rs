use std::sync::Arc;

use proptest::prelude::*;
use serde::Deserialize;

use super::owned::build;
use super::*;
use crate::admission::tests::scope::{labels, selector};
use crate::api::Selector;
use crate::fleet::owned::{Caller, CoScopedWebhooks, Configuration, Stamp, WebhookPath, keep_narrowing_additions};
use crate::inventory::is_pod_entry;
use crate::pod::items;
use crate::policy::SharedScope;

fn numbered(specs: impl IntoIterator<Item = Value>) -> PolicySet {
    policy_set(specs.into_iter().enumerate().map(|(index, spec)| try_policy(&format!("p{index}"), spec).unwrap()))
}

fn shared(policies: &PolicySet) -> Value {
    build(&Configuration::Shared(policies.shared().collect()), true)
}

fn of_key(key: impl ToString) -> Value {
    json!({"namespaceSelector": {"matchLabels": {key.to_string(): "on"}}})
}

#[test]
fn shared_configuration() {
    let gpu = yaml("{namespaces: [lab], selector: {matchExpressions: [{key: gpu, operator: Exists}]}}");
    let task = yaml("{namespaceSelector: {matchLabels: {team: ml}}, selector: {matchLabels: {role: task}}}");
    insta::assert_snapshot!(crate::manifest::to_yaml(&shared(&numbered([gpu, task]))));
}

#[test]
fn who_shares() {
    let sharing = |specs: &[&str]| {
        Vec::from_iter(numbered(specs.iter().map(|it| yaml(it))).shared().map(|it| it.name().to_owned()))
    };
    let closed = "{namespaces: [a], webhook: {failurePolicy: Fail}}";
    assert!(sharing(&["{}", closed, "webhook: {enabled: false}"]).is_empty());
    assert_eq!(sharing(&["{}", "webhook: {dedicated: true}"]), ["p0"]);
    assert_eq!(sharing(&["{}", "suspend: true", "webhook: {dedicated: false}", closed]), ["p0", "p2"]);
}

#[test]
fn additions_reach_every_entry_when_the_entries_change() {
    let addition = json!({"key": "control-plane", "operator": "DoesNotExist"});
    let mut live = shared(&numbered(["a", "b"].map(of_key)));
    for entry in live["webhooks"].as_array_mut().unwrap().iter_mut().filter(|entry| is_pod_entry(entry)) {
        entry["namespaceSelector"]["matchExpressions"].as_array_mut().unwrap().push(addition.clone());
    }
    for keys in [&["a", "b"][..], &["c", "b", "d"]] {
        let mut wanted = shared(&numbered(keys.iter().map(of_key)));
        let own = wanted.clone();
        keep_narrowing_additions(&mut wanted, &live);
        let rules = |configuration: &Value, index: usize| {
            items(&configuration["webhooks"][index]["namespaceSelector"]["matchExpressions"]).to_vec()
        };
        (0..keys.len())
            .for_each(|index| assert_eq!(rules(&wanted, index), [rules(&own, index), vec![addition.clone()]].concat()));
    }
}

#[test]
fn any_number_of_keys_fits_in_an_object() {
    for (keys, entries) in [(64, 64), (65, 1), (1000, 1)] {
        let configuration = shared(&numbered((0..keys).map(|key| of_key(format!("key-{key}")))));
        assert_eq!(items(&configuration["webhooks"]).len(), entries + 1);
        assert!(configuration.to_string().len() < 512 << 10);
    }
}

#[test]
fn stamp_stays_until_a_generation_changes() {
    let stamp = |generation, version, path: &str| {
        let mut resource = resource("a", yaml("namespaces: [a]"));
        resource.metadata.generation = Some(generation);
        let live = json!({"webhooks": [{"clientConfig": {"service": {"path": path}}}]});
        let stamp = Stamp::of(&[&AcceptedPolicy::accept(&resource).unwrap()], [version, 7], &live);
        WebhookPath { caller: Caller::Shared, stamp }.to_string()
    };
    let first = stamp(1, 10, "");
    let hash = crate::api::names::short_hash(r#"[["",1]]"#, 10);
    assert_eq!(first, format!("/pods/00-podtailor/0/shared.{hash}.10"));
    assert_eq!(stamp(1, 20, &first), first);
    assert_eq!(stamp(1, 10, &format!("{first}x")), first);
    assert!(stamp(2, 30, &first).ends_with(".30"));
    let of_a_team = Stamp::of(&[&team_policy("a", "{}")], [30, 7], &Value::Null).unwrap();
    assert_eq!((of_a_team.cluster_version, of_a_team.team_version), (30, Some(7)));
}

#[test]
fn path_is_written_as_it_is_read() {
    for (policy, generation, last, own_policy, versions) in [
        ("web", 3, "0123456789", Some("web"), None),
        ("web", 3, "0123456789.abc.30", Some("web"), Some((30, None))),
        ("00-podtailor", 0, "shared.abc.30.7", None, Some((30, Some(7)))),
    ] {
        let path = WebhookPath::from((policy.to_owned(), generation, last.to_owned()));
        assert_eq!(path.to_string(), format!("/pods/{policy}/{generation}/{last}"));
        assert_eq!(path.own_policy(), own_policy);
        assert_eq!(path.stamp.map(|stamp| (stamp.cluster_version, stamp.team_version)), versions);
    }
}

#[test]
fn only_timeouts_that_one_pod_can_meet_add_up() {
    let warned = |specs: &[String]| {
        let policies = numbered(specs.iter().map(|it| yaml(it)));
        let namespaces = [Arc::new(shop().clone())];
        CoScopedWebhooks::all(&policies, &namespaces)
            .iter()
            .find_map(CoScopedWebhooks::long_timeouts)
            .map_or(0, |(policies, _)| policies.len())
    };
    let slow = |webhook: &str, rest: &str| {
        format!("{{webhook: {{timeoutSeconds: 9, {webhook}}}, namespaces: [shop], {rest}}}")
    };
    let shared = slow("", "");
    let own = |app| slow("dedicated: true", &format!("selector: {{matchLabels: {{app: {app}}}}}"));
    assert_eq!(warned(&vec![shared.clone(); 30]), 0);
    assert_eq!(warned(&[shared.clone(), shared.clone(), slow("failurePolicy: Fail", "")]), 0);
    assert_eq!(warned(&[own("a"), own("b")]), 0);
    assert_eq!(warned(&[own("a"), own("a")]), 2);
    assert_eq!(warned(&[own("a"), shared]), 1);
}

proptest! {
    #![proptest_config(crate::test_support::seeded(1000))]

    #[test]
    fn every_matching_pod_meets_one_entry_and_no_pod_two(
        scopes in prop::collection::vec((prop::option::of("shop|lab"), selector(), selector()), 2..7),
        teams in prop::collection::vec(("shop|other", selector()), 0..3),
        places in prop::collection::vec(("shop|lab|other|kube-system", labels(), labels()), 12),
    ) {
        let policies = numbered(scopes.into_iter().map(|(name, namespaces, pods)| {
            json!({"namespaces": name.map(|name| [name]), "namespaceSelector": namespaces, "selector": pods})
        }));
        let teams = Vec::from_iter(teams.into_iter().map(|(team, pods)| try_team_policy(&team, "ours", json!({"selector": pods})).unwrap()));
        let of_pods = SharedScope::of_pods(policies.shared());
        let policies = policy_set(policies.shared().cloned().chain(teams.clone()));
        let configuration = shared(&policies);
        let selector = |entry: &Value, field: &str| Selector::deserialize(&entry[field]).unwrap();
        for (name, of_namespace, labels) in places {
            let namespace = Namespace::new(&name, &of_namespace);
let pod = json!({"metadata": {"labels": labels}});
            let mut met = 0;
            for entry in items(&configuration["webhooks"]).iter().filter(|entry| is_pod_entry(entry)) {
                let namespaces = selector(entry, "namespaceSelector");
let pods = selector(entry, "objectSelector");
                prop_assert!(namespaces.problems("").is_empty() && pods.problems("").is_empty());
                met += usize::from(namespaces.matches(&namespace) && pods.matches(&labels));
            }
            // The condition is made of the same rules, and the cluster's tests run it.
            let has_team = teams.iter().any(|policy| policy.team() == Some(&name));
            let is_sent = met == 1 && (has_team || of_pods.holds(&labels));
            prop_assert!(met <= 1 && (is_sent || policies.matching(&namespace, &Candidate::new_pod(&pod)).is_empty()));
            prop_assert!(met == 0 || policies.shared_scope_holds(&namespace));

            let meets_a_rule = |rules: Vec<crate::api::selector::Requirement>, labels: &dyn crate::api::selector::HasLabels| {
                rules.is_empty() || rules.iter().any(|rule| rule.holds(labels))
            };
            let is_needed = name != "kube-system"
                && policies.shared().any(|policy| meets_a_rule(policy.namespace_rules().collect(), &namespace))
                && policies.shared().any(|policy| meets_a_rule(policy.pod_rules().collect(), &labels));
            prop_assert!(is_needed || has_team || !is_sent);
        }
    }
}
