//! Chosen histories, and how each must end. The world also checks its standing promises in each.

use super::app::{Shape, Spec};
use super::world::{BlindSpot, DEADLINE, LeaderState, SOAK, World};
use crate::api::rollout::{PassReason, RestartStep, RolloutEnding};

const THREE: [(Shape, usize); 3] = [(Shape::Surging, 1), (Shape::Surging, 2), (Shape::StatefulSet, 1)];

/// How the first policy's rollout ends.
#[derive(Debug, PartialEq)]
enum End {
    Settled(RolloutEnding, Vec<PassReason>),
    /// The start of the reason.
    Halted(String),
}

fn done(passed_over: &[PassReason]) -> End {
    End::Settled(RolloutEnding::Done, passed_over.to_vec())
}

fn halted(why: &str) -> End {
    End::Halted(why.to_owned())
}

fn end_of(world: &mut World, policy: usize) -> End {
    world.run_to_the_end();
    assert_eq!(world.faults, [""; 0]);
    let status = world.status(policy).unwrap();
    match &status.halt {
        Some(halt) => halted(halt.trim_end_matches(": it fails")),
        None => End::Settled(status.ending.unwrap(), status.passed_over.iter().map(|it| it.reason).collect()),
    }
}

fn until_restarted(world: &mut World, app: usize) {
    world.run_until(|world| world.apps[app].template.mark.is_some());
}

fn until_canary_has_taken_it(world: &mut World) {
    world.run_until(|world| world.status(0).unwrap().restarts.iter().any(|it| it.step == RestartStep::Restarted));
}

#[test]
fn each_history_ends_as_its_pods_say() {
    type Story = fn(&mut World);
    let cases: [(&str, Spec, Story, End); 14] = [
        ("a good edit", Spec::Second, |_| {}, done(&[])),
        ("a bad sidecar", Spec::BadSidecar, |_| {}, halted("Deployment shop/a: ImagePullFailed")),
        ("a crash after a while", Spec::LateCrash, |_| {}, halted("Deployment shop/a: CrashLoop")),
        ("a fault that the canary lacks", Spec::BadForSome, |_| {}, halted("StatefulSet shop/c: CrashLoop")),
        ("a slow start", Spec::Second, |world| world.apps[0].startup = 30, done(&[])),
        ("a full quota", Spec::Second, |world| world.apps[0].is_quota_full = true, done(&[PassReason::NoRoom])),
        (
            "a full quota, and an edit that needs more room",
            Spec::BadSidecar,
            |world| world.apps[0].is_quota_full = true,
            halted("Deployment shop/a: FailedCreate"),
        ),
        (
            "a steady rollout that outlasts the deadline",
            Spec::Second,
            |world| {
                world.apps[0].scale(usize::try_from(DEADLINE).unwrap());
                world.tick(LeaderState::Absent);
            },
            done(&[]),
        ),
        (
            "an undo while the new pod has a cause",
            Spec::Crash,
            |world| {
                until_restarted(world, 0);
                world.tick(LeaderState::Working);
                world.owner(0).undo();
            },
            halted("Deployment shop/a: its restart was undone while its new pod was failing"),
        ),
        (
            "an undo before any cause",
            Spec::Crash,
            |world| {
                until_restarted(world, 0);
                world.owner(0).undo();
            },
            halted("Deployment shop/b: CrashLoop"),
        ),
        (
            "a canary that is scaled to zero",
            Spec::Crash,
            |world| {
                until_restarted(world, 0);
                world.owner(0).scale(0);
            },
            halted("Deployment shop/b: CrashLoop"),
        ),
        (
            "an owner's bad image while the canary rests",
            Spec::Second,
            |world| {
                until_canary_has_taken_it(world);
                world.owner(0).ship(true);
            },
            done(&[]),
        ),
        (
            "a new pod that the webhook missed",
            Spec::Second,
            |world| {
                until_restarted(world, 0);
                world.tick(LeaderState::Working);
                world.apps[0].pods[1].specs[0] = None;
            },
            done(&[PassReason::Outdated]),
        ),
        (
            "no workload to try",
            Spec::Crash,
            |world| (0..3).for_each(|app| world.owner(app).scale(0)),
            End::Settled(RolloutEnding::Untried, Vec::new()),
        ),
    ];
    for (name, spec, story, expected) in cases {
        let mut world = World::new(&THREE, 2);
        world.edit(0, spec, 100);
        story(&mut world);
        assert_eq!(end_of(&mut world, 0), expected, "{name}");
        assert!(world.apps.iter().all(|app| app.template.is_broken || app.is_ready(world.now)), "{name}");
    }
}

#[test]
fn nothing_that_an_owner_does_to_the_only_workload_lets_a_bad_edit_settle() {
    type Deed = fn(&mut World);
    let deeds: [(&str, Deed); 5] = [
        ("an undo", |world| world.owner(0).undo()),
        ("a restart", |world| world.owner(0).change(|template| template.restarted_by_owner = true)),
        ("a new template", |world| world.owner(0).ship(false)),
        ("scaling to zero", |world| world.owner(0).scale(0)),
        ("switching the policy off and on", |world| {
            world.switch(0, false);
            (0..20).for_each(|_| world.tick(LeaderState::Working));
            world.switch(0, true);
        }),
    ];
    for ((name, deed), leader) in
        deeds.into_iter().flat_map(|it| [(it, LeaderState::Working), (it, LeaderState::Absent)])
    {
        let mut world = World::new(&[(Shape::StatefulSet, 1)], 1);
        world.edit(0, Spec::Crash, 100);
        until_restarted(&mut world, 0);
        world.tick(leader);
        deed(&mut world);
        world.run_to_the_end();
        let (status, case) =
            (world.status(0).unwrap(), format!("{name}, with the leader {leader:?} at the first crash"));
        assert_eq!(world.faults, [""; 0], "{case}");
        match (name, leader) {
            // Nothing is left of the pod that nobody saw crash.
            ("scaling to zero", LeaderState::Absent) => assert_eq!(status.ending, Some(RolloutEnding::Untried)),
            // The new template may be at fault, so the edit neither halts nor settles.
            ("a new template", LeaderState::Absent) => {
                let message = &world.policies[0].as_ref().unwrap().summary.as_ref().unwrap().message;
                assert!(
                    message.ends_with("a pod of StatefulSet shop/a has it and is not Ready (StuckOnOldPod)"),
                    "{message}"
                );
                assert_eq!((status.ending, &status.halt), (None, &None));
            }
            _ => assert!(status.halt.is_some() && world.apps[0].is_ready(world.now), "{case}: {status:?}"),
        }
    }
}

#[test]
fn deleting_a_failing_canary_halts_the_edit() {
    let mut world = World::new(&[(Shape::Surging, 1)], 1);
    world.edit(0, Spec::Crash, 100);
    world.run_until(|world| world.status(0).unwrap().restarts.iter().any(|it| it.cause_since.is_some()));
    world.apps.clear();
    assert_eq!(end_of(&mut world, 0), halted("Deployment shop/a: it was deleted while its new pod was failing"));
}

#[test]
fn only_the_canary_gets_the_edit_until_it_has_soaked() {
    let mut world = World::new(&THREE, 3);
    world.edit(0, Spec::Second, 100);
    let given = |world: &World| [0, 1, 2].map(|app| world.given_to(app)[0].unwrap());
    assert_eq!(given(&world), [Spec::First; 3]);
    until_canary_has_taken_it(&mut world);
    assert_eq!(given(&world), [Spec::Second, Spec::First, Spec::First]);
    until_restarted(&mut world, 1);
    assert!(world.now > i64::from(SOAK) && given(&world) == [Spec::Second; 3]);
    assert_eq!(world.status(0).unwrap().proved_by.as_deref(), Some("Deployment shop/a"));
}

#[test]
fn evicted_pod_halts_the_edit_although_its_workload_was_not_restarted() {
    let mut world = World::new(&[(Shape::Surging, 1), (Shape::Surging, 30), (Shape::StatefulSet, 2)], 1);
    world.edit(0, Spec::BadForSome, 100);
    until_restarted(&mut world, 1);
    world.owner(2).pods.pop();
    assert_eq!(end_of(&mut world, 0), halted("StatefulSet shop/c: CrashLoop"));
    assert!(world.apps[2].template.mark.is_none() && world.apps[2].is_ready(world.now));
}

#[test]
fn of_two_edits_only_the_one_with_the_bad_sidecar_halts() {
    let mut world = World::new(&THREE, 1);
    world.edit(0, Spec::Second, 100);
    world.edit(1, Spec::BadSidecar, 100);
    assert_eq!(
        [0, 1].map(|policy| end_of(&mut world, policy)),
        [done(&[]), halted("Deployment shop/a: ImagePullFailed")]
    );
}

#[test]
fn run_of_edits_breaks_no_more_workloads_than_one_edit_can() {
    let mut world = World::new(&[(Shape::Recreate, 1); 6], 1);
    for (spec, percent) in [(Spec::First, 0), (Spec::Crash, 40)].repeat(4) {
        world.edit(0, spec, percent);
        for _ in 0..4 {
            world.tick(LeaderState::Working);
            assert!(world.apps.iter().filter(|app| !app.is_ready(world.now)).count() <= 1);
        }
    }
    world.run_to_the_end();
    assert!(world.faults.is_empty() && world.apps.iter().all(|app| app.is_ready(world.now)));
}

#[test]
fn audit_restarts_nothing() {
    let mut world = World::new(&THREE, 1);
    world.edit(0, Spec::Second, 0);
    world.run_to_the_end();
    assert_eq!((world.status(0).unwrap().pending, world.apps.iter().map(|app| app.generation).max()), (3, Some(1)));
    assert!(world.policies[0].as_ref().unwrap().summary.is_none());
}

#[test]
fn what_an_owner_does_at_the_first_crash_does_not_hide_it() {
    type Move = fn(&mut World);
    let moves: [(Move, &str); 2] =
        [(|world| world.owner(0).scale(0), "scaled to zero"), (|world| world.owner(0).undo(), "undone")];
    for (owners_move, words) in moves {
        let mut world = World::new(&[(Shape::Surging, 1)], 1);
        world.blind_spot = Some(BlindSpot::Causes);
        world.edit(0, Spec::Crash, 100);
        until_restarted(&mut world, 0);
        world.tick(LeaderState::Working);
        assert!(world.status(0).unwrap().restarts[0].cause_since.is_none());
        owners_move(&mut world);
        world.blind_spot = None;
        assert!(matches!(end_of(&mut world, 0), End::Halted(why) if why.contains(words)), "{words}");
    }
}
