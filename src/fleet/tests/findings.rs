use std::time::Duration;

use super::status::WEB;
use super::*;
use crate::api::PodDefaultsStatus;
use crate::api::conditions::{self, Phase, Summary};
use crate::api::poddefaults::{PodCounts, WORKLOADS_HEALTHY};
use crate::fleet::census::Tally;
use crate::fleet::findings::{COUNT_INTERVAL, CountUpdate, PolicyFindings, hold_back_counts};
use crate::fleet::rollout::RolloutPlan;
use crate::fleet::status::Publication;

fn all_well() -> PolicyFindings<'static> {
    let published = Some(Publication::default());
    let tally = Some(Tally::default());
    PolicyFindings {
        is_counted: true,
        webhook: published.clone(),
        templates: published,
        tally,
        ..PolicyFindings::default()
    }
}

fn unreachable() -> Option<Publication> {
    Some(Publication { unreachable: Some("no answer".into()), ..Publication::default() })
}

/// The status that follows from the findings, for a policy that was Ready.
fn status_after(findings: &PolicyFindings<'_>) -> PodDefaultsStatus {
    let mut resource = resource("web", yaml(WEB));
    resource.status = Some(all_well().status(&resource, &policy("web", WEB), noon()));
    findings.status(&resource, &policy("web", WEB), noon())
}

#[test]
fn ready_gives_the_most_pressing_finding() {
    let plan = |phase, reason| {
        let summary = Some(Summary::new(phase, reason, "details"));
        RolloutPlan { status: Default::default(), actions: Vec::new(), is_waiting: false, summary }
    };
    let rolling = plan(Phase::Reconciling, "RollingOut");
    let halted = plan(Phase::Stalled, "RolloutHalted");
    let refused = Some(Summary::new(Phase::Stalled, "InvalidSpec", "details"));
    let conflict = Some(Publication { conflicts: vec!["taken".into()], ..Publication::default() });
    let rows = [
        ("all is well", all_well(), "InForce"),
        ("a new leader has not looked", PolicyFindings::default(), "InForce"),
        ("the configuration is gone", PolicyFindings { lacks_configuration: true, ..all_well() }, "Publishing"),
        (
            "a fault comes in first",
            PolicyFindings { webhook: unreachable(), ..PolicyFindings::default() },
            "WebhookUnreachable",
        ),
        (
            "a conflict",
            PolicyFindings { webhook: unreachable(), templates: conflict, ..all_well() },
            conditions::CONFLICT,
        ),
        ("a rollout", PolicyFindings { rollout: Some(&rolling), ..all_well() }, "RollingOut"),
        (
            "a fault in a rollout",
            PolicyFindings { rollout: Some(&rolling), webhook: unreachable(), ..all_well() },
            "WebhookUnreachable",
        ),
        ("a halt", PolicyFindings { rollout: Some(&halted), webhook: unreachable(), ..all_well() }, "RolloutHalted"),
        ("a bad edit", PolicyFindings { setback: refused, rollout: Some(&halted), ..all_well() }, "InvalidSpec"),
    ];
    for (case, findings, reason) in rows {
        assert_eq!(conditions::find(&status_after(&findings).conditions, "Ready").unwrap().reason, reason, "{case}");
    }
}

#[test]
fn counts_of_part_of_the_scope_are_left_out() {
    for is_counted in [true, false] {
        let status = status_after(&PolicyFindings { is_counted, ..all_well() });
        let health = conditions::find(&status.conditions, WORKLOADS_HEALTHY);
        assert_eq!([status.pods.is_some(), status.workloads.is_some(), health.is_some()], [is_counted; 3]);
    }
}

#[test]
fn new_outdated_pod_or_refused_workload_calls_for_a_probe() {
    let published = || Some(Publication::default());
    for (webhook, newest_outdated, blaming, probed_for, expected) in [
        (published(), None, 0, None, false),
        (published(), Some(noon()), 0, None, true),
        (published(), Some(noon()), 0, Some(noon()), false),
        (published(), None, 1, None, true),
        (unreachable(), Some(noon()), 1, None, false),
    ] {
        let mut tally = Tally::default();
        tally.newest_outdated = newest_outdated;
        tally.blaming_the_webhook = blaming;
        let findings = PolicyFindings { webhook, tally: Some(tally), ..all_well() };
        assert_eq!(findings.calls_for_a_probe(probed_for).is_some(), expected, "{:?}", findings.tally);
    }
}

#[test]
fn counts_are_written_at_most_once_in_an_interval() {
    let second = Duration::from_secs(1);
    let with_pods = |matched: Option<i32>| PodDefaultsStatus {
        pods: matched.map(|matched| PodCounts { matched, ..Default::default() }),
        ..Default::default()
    };
    for (stored, age, update, written) in [
        (Some(2), Some(second), CountUpdate::Unchanged, 2),
        (Some(1), Some(second), CountUpdate::HeldFor(COUNT_INTERVAL - second), 1),
        (Some(1), Some(COUNT_INTERVAL + second), CountUpdate::Written, 2),
        (Some(1), None, CountUpdate::Written, 2),
        (None, Some(second), CountUpdate::Written, 2),
    ] {
        let policy = PodDefaults { status: Some(with_pods(stored)), ..resource("web", yaml(WEB)) };
        let mut status = with_pods(Some(2));
        assert_eq!(hold_back_counts(&mut status, &policy, age), update, "{stored:?}, {age:?}");
        assert_eq!(status, with_pods(Some(written)));
    }
}
