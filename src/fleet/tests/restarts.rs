//! The plan, run against a model of a cluster.

use std::collections::HashSet;
use std::time::Duration;

use proptest::prelude::*;

use super::staging::edit;
use super::*;
use crate::api::Kind;
use crate::api::rollout::{RolloutEnding, RolloutStatus};
use crate::fleet::rollout::{RolloutAction, RolloutPlan, RolloutWorkload, Situation, plan};
use crate::inventory::{Key, Timestamp};
use crate::policy::staging::{is_in_share, status_for};
use crate::readiness::{Cause, Finding, ReadyState, Verdict};

/// A spec whose subdomain starts so makes pods that never start.
const BAD: &str = "bad";
const START_SECONDS: u64 = 4;

struct Workload {
    name: String,
    generation: i64,
    /// The subdomain of its pods.
    has: String,
    restarted: Timestamp,
    is_paused: bool,
}

struct World {
    resource: PodDefaults,
    workloads: Vec<Workload>,
    now: Timestamp,
    most: usize,
    /// By workload and attempt, and whether it was to restore it.
    restarts: HashSet<(usize, String, bool)>,
}

impl World {
    fn new(count: usize, most: usize) -> Self {
        let workload = |number| Workload {
            name: format!("app{number}"),
            generation: 1,
            has: "first".into(),
            restarted: Timestamp::UNIX_EPOCH,
            is_paused: false,
        };
        let resource = super::staging::after_edits(&["{namespaces: [shop], template: {spec: {subdomain: first}}}"]);
        Self { resource, workloads: (0..count).map(workload).collect(), now: noon(), most, restarts: HashSet::new() }
    }

    fn edit(&mut self, subdomain: &str, percent: i32) {
        let rollout = json!({"percent": percent, "restart": {"maxConcurrent": self.most, "patienceSeconds": 5}});
        let attempt = self.resource.status.as_ref().and_then(|status| Some(status.rollout.as_ref()?.attempt.clone()));
        edit(
            &mut self.resource,
            json!({"namespaces": ["shop"], "template": {"spec": {"subdomain": subdomain}}, "rollout": rollout}),
        );
        if attempt.as_ref() != Some(&self.status().attempt) {
            self.restarts.clear();
        }
    }

    fn status(&self) -> &RolloutStatus {
        self.resource.status.as_ref().unwrap().rollout.as_ref().unwrap()
    }

    fn wanted(policy: &AcceptedPolicy, workload: &Workload) -> String {
        let pod = json!({"metadata": {"name": workload.name}});
        crate::pod::text(
            &Candidate::new_pod(&pod).version_of(policy, "shop").unwrap().effect().template["spec"]["subdomain"],
        )
        .to_owned()
    }

    fn verdict(&self, workload: &Workload) -> Verdict {
        let finding =
            Finding { cause: Cause::ImagePullFailed, message: String::new(), from_event: false, culprit: None };
        match workload.has.starts_with(BAD) {
            _ if self.now < workload.restarted + Duration::from_secs(START_SECONDS) => {
                Verdict::new(ReadyState::Progressing, "RollingOut", "")
            }
            true => Verdict {
                finding: Some(finding),
                ..Verdict::new(ReadyState::Progressing, "ImagePullFailed", "no such image")
            },
            false => Verdict::new(ReadyState::Ready, "Ready", ""),
        }
    }

    /// One reconcile. A leader that dies stores the status and carries nothing out.
    fn reconcile(&mut self, is_served: bool, dies: bool) -> RolloutPlan {
        let policy = AcceptedPolicy::in_force(&self.resource).unwrap();
        let subject = |it: &Workload| RolloutWorkload {
            kind: Kind::DEPLOYMENT,
            key: Key::new("shop", &it.name),
            uid: it.name.clone(),
            generation: it.generation,
            verdict: self.verdict(it),
            deadline_seconds: 600,
            is_in_share: is_in_share("fleet", "shop", &it.name, policy.settings().rollout.unwrap().percent),
            is_updated: policy.effect().template["spec"]["subdomain"] == it.has,
            is_outdated: Self::wanted(&policy, it) != it.has,
            is_exempt: it.is_paused,
            would_change: Some(true),
            is_busy: false,
            stuck_pods: Vec::new(),
        };
        let subjects = Vec::from_iter(self.workloads.iter().map(subject));
        let situation = Situation { is_served, may_restart: true, now: self.now };
        let plan = plan(&policy, status_for(&self.resource, &policy).unwrap(), &subjects, situation);
        // Through JSON, as a new leader reads it.
        self.resource.status.as_mut().unwrap().rollout = serde_json::from_value(json!(plan.status)).unwrap();
        for action in if dies { &[][..] } else { &plan.actions } {
            let RolloutAction::Restart { subject, .. } = action else { continue };
            assert!(is_served, "a restart before every replica serves the spec");
            let is_restoring = plan.status.halt.is_some() || !subjects[*subject].is_in_share;
            assert!(
                self.restarts.insert((*subject, plan.status.attempt.clone(), is_restoring)),
                "a restart is repeated"
            );
            let workload = &mut self.workloads[*subject];
            (workload.has, workload.restarted) = (Self::wanted(&policy, workload), self.now);
            workload.generation += 1;
        }
        let unhealthy = self.workloads.iter().filter(|workload| !self.verdict(workload).is_ready()).count();
        assert!(unhealthy <= self.most, "{unhealthy} workloads are unhealthy");
        self.now += Duration::from_secs(2);
        plan
    }

    fn run_to_the_end(&mut self) -> RolloutPlan {
        (0..1000).map(|_| self.reconcile(true, false)).find(|plan| !plan.is_waiting).expect("the rollout does not end")
    }

    fn all_have(&self, subdomain: &str) -> bool {
        self.workloads.iter().all(|workload| workload.has == subdomain && self.verdict(workload).is_ready())
    }
}

#[test]
fn good_edit_reaches_every_workload_and_settles() {
    let mut world = World::new(10, 2);
    world.edit("second", 100);
    let RolloutPlan { status, summary, .. } = world.run_to_the_end();
    assert!(world.all_have("second") && summary.is_none());
    assert_eq!((status.updated, status.pending, status.left, status.ending), (10, 0, 0, Some(RolloutEnding::Done)));
    assert_eq!(status.settled_spec.unwrap().json()["template"]["spec"]["subdomain"], "second");
    assert!(world.now >= noon() + Duration::from_secs(5 * (START_SECONDS + 10)), "each must be Ready for 10 s");
}

#[test]
fn bad_edit_halts_names_its_workload_and_heals() {
    let mut world = World::new(5, 2);
    world.edit(BAD, 100);
    let summary = world.run_to_the_end().summary.unwrap();
    assert_eq!(summary.reason, "RolloutHalted");
    assert!(
        summary.message.starts_with("Deployment shop/app0: ImagePullFailed: no such image. "),
        "{}",
        summary.message
    );
    assert!(world.all_have("first") && world.restarts.len() == 4);
}

#[test]
fn edit_that_fixes_a_bad_one_before_the_halt_heals_what_that_broke() {
    let mut world = World::new(3, 1);
    world.edit(BAD, 100);
    (0..3).for_each(|_| drop(world.reconcile(true, false)));
    assert!(world.workloads[0].has == BAD && world.status().halt.is_none());
    world.edit("first", 100);
    world.run_to_the_end();
    assert!(world.all_have("first"));
}

/// The first workload has been restarted and Ready for a while, and then breaks.
fn world_with_a_late_failure() -> World {
    let mut world = World::new(3, 1);
    world.edit("second", 100);
    while !world.reconcile(true, false).status.restarts.iter().any(|restart| !restart.is_under_way()) {}
    (world.workloads[0].has, world.most) = (BAD.into(), 2);
    world
}

#[test]
fn edit_that_fixes_a_late_failure_heals_that_workload() {
    let mut world = world_with_a_late_failure();
    world.reconcile(true, false);
    world.edit("third", 100);
    world.run_to_the_end();
    assert!(world.all_have("third"));
}

#[test]
fn failure_outside_a_share_that_has_shrunk_halts_nothing() {
    let mut world = world_with_a_late_failure();
    world.edit("second", 0);
    assert_eq!((world.run_to_the_end().status.halt, world.restarts.len()), (None, 2));
}

#[test]
fn audit_restarts_nothing_and_a_spec_that_leaves_all_settles_untried() {
    let mut world = World::new(3, 1);
    world.edit("second", 0);
    assert_eq!((world.run_to_the_end().status.pending, world.restarts.len()), (3, 0));
    world.workloads.iter_mut().for_each(|workload| workload.is_paused = true);
    world.edit("second", 100);
    let status = world.run_to_the_end().status;
    assert_eq!((status.left, status.ending), (3, Some(RolloutEnding::Untried)));
}

#[derive(Clone, Debug)]
enum Happening {
    Edit(&'static str, i32),
    Reconcile {
        is_served: bool,
        dies: bool,
    },
    /// As when a GitOps tool takes the mark off.
    Touch(usize),
}

fn happening() -> impl Strategy<Value = Happening> {
    let edit = (
        prop::sample::select(vec!["first", "second", "third", BAD, "bad-too"]),
        prop::sample::select(vec![0, 40, 100, 100]),
    );
    prop_oneof![
        2 => edit.prop_map(|(subdomain, percent)| Happening::Edit(subdomain, percent)),
        30 => (prop::bool::weighted(0.8), prop::bool::weighted(0.2)).prop_map(|(is_served, dies)| Happening::Reconcile { is_served, dies }),
        1 => (0..6usize).prop_map(Happening::Touch),
    ]
}

proptest! {
    #![proptest_config(crate::test_support::seeded(128))]

    #[test]
    fn never_too_many_at_once_none_twice_and_it_ends_healthy(most in 1..4usize, happenings in prop::collection::vec(happening(), 0..120)) {
        let mut world = World::new(6, most);
        world.edit("second", 100);
        for happening in happenings {
            match happening {
                Happening::Edit(subdomain, percent) => world.edit(subdomain, percent),
                Happening::Reconcile { is_served, dies } => drop(world.reconcile(is_served, dies)),
                Happening::Touch(index) => {
                    let is_unmade = world.status().restarts.iter().any(|it| it.uid == world.workloads[index].name && it.generation == world.workloads[index].generation);
                    world.workloads[index].generation += i64::from(!is_unmade);
                }
            }
        }
        world.run_to_the_end();
        prop_assert!(world.workloads.iter().all(|workload| world.verdict(workload).is_ready()), "{:?}", world.status());
    }
}
