//! Which copies a namespace gets, what is written, when new content counts, and when a copy goes.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::jiff::SignedDuration;

use super::*;
use crate::api::Kind;
use crate::api::copies::{CopyKind, TrackedContent};
use crate::fleet::copies::content::{ContentChange, ContentClock, SourceReading};
use crate::fleet::copies::unused::{CopyUse, CopyUser};
use crate::fleet::copies::{CopyStep, keys_of_coming_copy, wanted_by};
use crate::fleet::status;
use crate::inventory::{CopySource, LiveCopy, SourceFault, Timestamp};
use crate::pod::ConfigMapKeys;

const CA: &str = "{kind: ConfigMap, namespace: platform, name: ca}";
const TRACKING: &str = "{namespaces: [shop], rollout: {restart: {}},
    copies: [{kind: ConfigMap, namespace: platform, name: ca}],
    template: {spec: {containers: [{name: default, envFrom: [{configMapRef: {name: ca}}]}]}}}";

fn at(seconds: i64) -> Timestamp {
    noon() + SignedDuration::from_secs(seconds)
}

fn source(kind: CopyKind, object: &str) -> CopySource {
    CopySource::read(kind, &yaml(object).to_string()).unwrap()
}

fn content(hash: &str) -> Vec<TrackedContent> {
    vec![TrackedContent { kind: CopyKind::ConfigMap, name: "ca".into(), content_hash: hash.repeat(10) }]
}

/// The policy in force after the operator has accepted each of these specs, with that content.
fn after(edits: &[(&str, &str)], halt: Option<&str>) -> AcceptedPolicy {
    let mut policy = resource("trust", json!({}));
    for (spec, hash) in edits {
        policy.spec = serde_json::from_value(yaml(spec)).unwrap();
        let accepted = AcceptedPolicy::accept_with(&policy, &content(hash)).unwrap();
        policy.status = Some(status::accepted(&policy, &accepted, noon()));
        let rollout = policy.status.as_mut().unwrap().rollout.as_mut().unwrap();
        if rollout.settled_spec.is_none() {
            (rollout.settled_spec, rollout.settled_copies) = (Some(accepted.spec().clone()), accepted.contents());
        }
        rollout.halt = halt.map(str::to_owned);
    }
    AcceptedPolicy::in_force(&policy).unwrap()
}

fn claims(policies: &PolicySet, policy: &str, namespace: &str) -> Vec<String> {
    let wanted = wanted_by(policies.get(policy).unwrap(), policies, &Namespace::new(namespace, &Value::Null));
    wanted.iter().map(|it| format!("{} {:?}", it.key.name, it.claim)).collect()
}

#[test]
fn only_the_namespaces_in_scope_get_a_copy() {
    let spec = format!("{{copies: [{CA}], exclude: [{{metadata: {{namespace: 'sandbox-*'}}}}]}}");
    let policies = policy_set([policy("trust", &spec)]);
    assert_eq!(claims(&policies, "trust", "shop"), ["ca Granted"]);
    for namespace in ["platform", "kube-system", "podtailor-system", "sandbox-1"] {
        assert_eq!(claims(&policies, "trust", namespace), [""; 0], "{namespace}");
    }
}

#[test]
fn strongest_policy_decides_what_a_name_holds() {
    let other = "{kind: ConfigMap, namespace: audit, name: ca}";
    let policies = policy_set([
        policy("first", &format!("{{priority: 3, namespaces: [bank], copies: [{CA}]}}")),
        policy("second", &format!("{{priority: 2, namespaces: [bank, shop], copies: [{other}]}}")),
        policy("third", &format!("{{priority: 1, copies: [{CA}]}}")),
        policy("paused", &format!("{{namespaces: [lab], suspend: true, copies: [{CA}]}}")),
    ]);
    assert_eq!(claims(&policies, "second", "bank"), [r#"ca LostTo("first")"#]);
    assert_eq!(claims(&policies, "third", "bank"), ["ca Granted"]);
    assert_eq!(claims(&policies, "third", "shop"), [r#"ca LostTo("second")"#]);
    assert_eq!(claims(&policies, "third", "lab"), [r#"ca Frozen("paused")"#]);
}

#[test]
fn both_versions_of_a_staged_content_are_kept_also_by_the_operator() {
    let policies = policy_set([after(&[(TRACKING, "a"), (TRACKING, "b")], Some("it broke"))]);
    for namespace in ["shop", "podtailor-system"] {
        assert_eq!(claims(&policies, "trust", namespace), ["ca-aaaaaaaaaa Granted", "ca-bbbbbbbbbb Granted"]);
    }
    let pod = stored(&policies, &yaml("{metadata: {name: web}, spec: {containers: [{name: app}]}}"));
    assert_eq!(pod["spec"]["containers"][0]["envFrom"], yaml("[{configMapRef: {name: ca-aaaaaaaaaa}}]"));
}

#[test]
fn only_tracked_content_counts_in_the_revision() {
    let template = "template: {spec: {volumes: [{name: ca, configMap: {name: ca}}]}}";
    let plain = policy("trust", &format!("{{{template}}}"));
    let untracked = policy("trust", &format!("{{{template}, copies: [{CA}]}}"));
    assert_eq!(untracked.with_contents(&content("a")).revision(), plain.revision());
    assert!(untracked.needs().is_empty() && !plain.needs().is_empty());
    assert_ne!(after(&[(TRACKING, "a")], None).revision(), after(&[(TRACKING, "b")], None).revision());
}

#[test]
fn each_state_of_a_copy_has_its_step() {
    let policies = policy_set([policy("trust", "{copies: [{kind: Secret, namespace: platform, name: key}]}")]);
    let wanted = wanted_by(policies.get("trust").unwrap(), &policies, shop()).remove(0);
    let content = source(CopyKind::Secret, "{metadata: {}, stringData: {a: b}}").into_content();
    let step = |edit: &str| {
        let mut object = wanted.object(&content);
        json_patch::merge(&mut object, &yaml(edit));
        wanted.step(Some(&LiveCopy::read(CopyKind::Secret, &object.to_string()).unwrap()), &content, &content.digest())
    };
    assert_eq!(wanted.step(None, &content, &content.digest()), CopyStep::Create);
    for (edit, expected) in [
        ("{metadata: {labels: {team: shop}}}", CopyStep::Keep),
        ("{data: {extra: eA==}}", CopyStep::Update),
        ("{data: {a: null}}", CopyStep::Update),
        ("{immutable: true}", CopyStep::Recreate),
        ("{data: {a: null}, metadata: {deletionTimestamp: now}}", CopyStep::Update),
        ("{immutable: true, metadata: {deletionTimestamp: now}}", CopyStep::Wait),
        ("{type: example.com/other}", CopyStep::Recreate),
        ("{metadata: {labels: {podtailor.dev/copy: null}}}", CopyStep::Yield),
        ("{metadata: {name: duplicate}}", CopyStep::Yield),
    ] {
        assert_eq!(step(edit), expected, "{edit}");
    }
}

#[test]
fn secrets_hash_is_salted_and_its_values_are_recognised() {
    let policy = policy("key", "{copies: [{kind: Secret, namespace: platform, name: key}]}");
    let of =
        |uid: &str| source(CopyKind::Secret, &format!("{{metadata: {{uid: {uid}}}, stringData: {{a: swordfish}}}}"));
    let hash = |uid: &str| of(uid).content_hash(&policy.copies()[0].entry).unwrap();
    assert_ne!(hash("one"), hash("other"));
    let content = of("one").into_content();
    assert!(content.is_revealed_by("denied: swordfish") && content.is_revealed_by("denied: c3dvcmRmaXNo"));
    assert!(!content.is_revealed_by("exceeded quota"));
}

#[test]
fn config_maps_hash_never_changes() {
    let policy = policy("trust", &format!("{{copies: [{CA}]}}"));
    let source = source(CopyKind::ConfigMap, "{metadata: {}, data: {ca.crt: first}}");
    assert_eq!(source.content_hash(&policy.copies()[0].entry).unwrap(), "ae826ea3ae");
}

#[test]
fn missing_source_keeps_the_content_in_force() {
    let in_force = after(&[(TRACKING, "a")], None);
    let read = |in_force| {
        SourceReading::of(&after(&[(TRACKING, "a")], None).spec().read_again(), in_force, |_| {
            Err::<Arc<CopySource>, _>(SourceFault::Missing)
        })
    };
    let (known, new) = (read(Some(&in_force)), read(None));
    assert_eq!((known.contents, known.faults[0].is_new), (content("a"), false));
    assert_eq!((new.contents, new.faults[0].is_new), (Vec::new(), true));
}

#[test]
fn content_counts_once_it_has_been_still() {
    let in_force = after(&[(TRACKING, "a")], None);
    let mut clock = ContentClock::default();
    let mut observe = |hash, seconds| clock.observe(&in_force, false, &content(hash), at(seconds));
    for second in 0..30 {
        assert_ne!(observe(["b", "c", "a"][second % 3], second as i64), ContentChange::Due);
    }
    assert_eq!(observe("b", 30), ContentChange::Unsteady(Duration::from_secs(10)));
    assert_eq!(observe("b", 39), ContentChange::Unsteady(Duration::from_secs(1)));
    assert_eq!(observe("b", 40), ContentChange::Due);
}

#[test]
fn new_content_ends_only_a_halt_that_content_brought_about() {
    let bad_spec = TRACKING.replace("name: default,", "name: default, workingDir: /gone,");
    for (second, is_ended) in
        [((TRACKING, "b"), true), ((bad_spec.as_str(), "a"), false), ((bad_spec.as_str(), "b"), false)]
    {
        let halted = after(&[(TRACKING, "a"), second], Some("it broke"));
        let change = ContentClock::default().observe(&halted, true, &content("c"), noon());
        assert_eq!(change != ContentChange::None, is_ended, "{second:?}");
    }
}

#[test]
fn unwanted_copy_goes_after_a_minute_without_a_user() {
    let user = CopyUser { kind: Kind::POD, name: "web".into(), uid: "1".into(), generation: 0 };
    let used = CopyUse::after_a_list(None, Some(user.clone()), at(0)).unwrap();
    assert!(!used.is_stale(|_| Some(true), at(100_000)) && used.is_stale(|_| Some(false), at(1)));
    assert!(!used.is_stale(|_| None, at(100)) && used.is_stale(|_| None, at(120)));
    let unused = CopyUse::after_a_list(Some(&used), None, at(200)).unwrap();
    assert!(!unused.is_stale(|_| None, at(259)) && unused.is_stale(|_| None, at(260)));
    assert_eq!(CopyUse::after_a_list(Some(&unused), None, at(259)), Some(unused.clone()));
    assert_eq!(CopyUse::after_a_list(Some(&unused), Some(user.clone()), at(260)), Some(CopyUse::By(user, at(260))));
    assert_eq!(CopyUse::after_a_list(Some(&unused), None, at(260)), None);
}

#[test]
fn fragment_for_other_namespaces_keeps_the_copy_out_whatever_else_it_asks() {
    let spec = format!("{{copies: [{CA}], match: [{{metadata: {{namespace: shop, labels: {{app: web}}}}}}]}}");
    let policies = policy_set([policy("trust", &spec)]);
    assert_eq!(["shop", "bank"].map(|namespace| claims(&policies, "trust", namespace).len()), [1, 0]);
}

#[test]
fn copy_has_the_keys_of_both_versions_until_the_edit_settles() {
    let with_key = |key: &str| {
        format!(
            "{{namespaces: [shop], rollout: {{restart: {{}}}}, copies: [{{kind: Secret, namespace: platform, name: ca, keys: [{key}]}}], template: {{spec: {{hostname: {key}}}}}}}"
        )
    };
    let staged = after(&[(&with_key("a"), "a"), (&with_key("b"), "a")], None);
    assert_eq!(staged.with_keys_of_both_versions(&staged.copies()[0]).keys.unwrap(), ["b", "a"]);
}

#[test]
fn copy_that_has_not_arrived_has_its_sources_keys() {
    let policies = policy_set([after(&[(TRACKING, "a")], None)]);
    let stored =
        |namespace: &str, _: &str| (namespace == "platform").then(|| Arc::new(ConfigMapKeys::of(&["A".into()])));
    let keys =
        |namespace| keys_of_coming_copy(&policies, &Namespace::new(namespace, &Value::Null), "ca-aaaaaaaaaa", stored);
    assert!(keys("shop").unwrap().contains("A") && keys("bank").is_none());
}
