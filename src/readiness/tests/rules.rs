use super::*;
use crate::readiness::{ReadyRule, judge_by_rules};

fn database() -> Value {
    let conditions = json!([{"type": "Ready", "status": "False", "reason": "a=b"}]);
    json!({"metadata": {"generation": 2}, "status": {"observedGeneration": 2, "members": 3, "conditions": conditions}})
}

fn check(rule: &str, object: &Value) -> Result<(), String> {
    rule.parse::<ReadyRule>().unwrap().check(Some(object))
}

#[test]
fn rule_holds_or_says_what_is_there() {
    for (rule, found) in [
        ("create", None),
        ("delete", Some("it still exists")),
        ("condition=ready=false", None),
        ("condition=Ready", Some("it is False")),
        ("condition=Synced", Some("it has no such condition")),
        ("jsonpath={.status.members}=3", None),
        ("jsonpath='{.status.members}'=4", Some("it is \"3\"")),
        ("jsonpath={.status.members}", None),
        ("jsonpath={.status.leader}", Some("there is no value")),
        ("jsonpath={.status.conditions[?(@.type==\"Ready\")].reason}=a=b", None),
    ] {
        assert_eq!(check(rule, &database()).err().as_deref(), found, "{rule}");
    }
}

#[test]
fn stale_status_meets_no_rule_about_it() {
    let edited = database().with(json!({"metadata": {"generation": 3}}));
    for rule in ["condition=Ready=False", "jsonpath={.status.members}=3"] {
        assert_eq!(check(rule, &edited).unwrap_err(), "the status is about an earlier spec");
    }
    assert_eq!(check("jsonpath={.metadata.generation}=3", &edited), Ok(()));
}

#[test]
fn failure_ends_the_wait_unless_all_rules_hold_or_deletion_is_awaited() {
    for (rules, state) in [
        ("create\ncondition=Ready", ReadyState::Failed),
        ("condition=Ready=False", ReadyState::Ready),
        ("delete", ReadyState::Progressing),
    ] {
        let usual = Verdict::new(ReadyState::Failed, "Broken", "");
        assert_eq!(
            judge_by_rules(&ReadyRule::all_in(rules).unwrap(), Some(&database()), usual).state,
            state,
            "{rules}"
        );
    }
}

#[test]
fn what_is_no_rule_is_refused() {
    for text in [
        "",
        "ready",
        "condition=",
        "condition=Ready=",
        "jsonpath=",
        "jsonpath={.status[}",
        "jsonpath={.a}=",
        "create=1",
    ] {
        assert!(text.parse::<ReadyRule>().is_err(), "{text}");
    }
}
