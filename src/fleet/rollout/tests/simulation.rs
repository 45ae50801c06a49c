//! Random histories over two policies. `PROPERTY_SEED` and `PROPERTY_CASES` steer them.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestError, TestRunner};

use super::app::{Shape, Spec};
use super::world::{BlindSpot, LeaderState, World};
use crate::test_support::{Value, seeded};

const APPS: [(Shape, usize); 5] =
    [(Shape::Surging, 2), (Shape::Surging, 1), (Shape::DaemonSet, 2), (Shape::Recreate, 1), (Shape::StatefulSet, 2)];

#[derive(Clone, Debug)]
enum Happening {
    Edit {
        policy: usize,
        spec: Spec,
        percent: i32,
    },
    /// Back to the first spec, with no `rollout`.
    Revert(usize),
    Delete(usize),
    Evict(usize),
    Undo(usize),
    /// By the owner.
    Restart(usize),
    Scale(usize, usize),
    Ship {
        app: usize,
        is_broken: bool,
    },
    Pass {
        ticks: usize,
        leader: LeaderState,
    },
}

#[derive(Clone, Debug)]
struct History {
    max_concurrent: usize,
    /// It needs longer than the patience to pass its probe.
    slow_app: usize,
    /// Its quota has no room for a surge.
    cramped_app: usize,
    happenings: Vec<Happening>,
}

fn history() -> impl Strategy<Value = History> {
    use prop::sample::select;
    let (policy, app) = (|| 0..2usize, || 0..APPS.len());
    let edit = (policy(), select(&Spec::ALL[..]), select(&[0, 40, 100, 100, 100][..]));
    let upset = select(&[LeaderState::Publishing, LeaderState::Dying, LeaderState::Absent][..]);
    let happening = prop_oneof![
            8 => edit.prop_map(|(policy, spec, percent)| Happening::Edit { policy, spec, percent }),
            1 => policy().prop_map(Happening::Revert),
            1 => policy().prop_map(Happening::Delete),
            2 => app().prop_map(Happening::Evict),
            2 => app().prop_map(Happening::Undo),
    1 => app().prop_map(Happening::Restart),
            2 => (app(), 0..4usize).prop_map(|(app, replicas)| Happening::Scale(app, replicas)),
            3 => (app(), any::<bool>()).prop_map(|(app, is_broken)| Happening::Ship { app, is_broken }),
            14 => (1..9usize).prop_map(|ticks| Happening::Pass { ticks, leader: LeaderState::Working }),
            4 => (1..3usize, upset).prop_map(|(ticks, leader)| Happening::Pass { ticks, leader }),
        ];
    (1..4usize, app(), app(), prop::collection::vec(happening, 1..24)).prop_map(
        |(max_concurrent, slow_app, cramped_app, happenings)| History {
            max_concurrent,
            slow_app,
            cramped_app,
            happenings,
        },
    )
}

fn play(history: History, blind_spot: Option<BlindSpot>) -> Result<(), TestCaseError> {
    let mut world = World::new(&APPS, history.max_concurrent);
    world.blind_spot = blind_spot;
    world.apps[history.slow_app].startup = 15;
    world.apps[history.cramped_app].is_quota_full = true;
    for happening in history.happenings {
        match happening {
            Happening::Edit { policy, spec, percent } => world.edit(policy, spec, percent),
            Happening::Revert(policy) => world.apply(policy, Spec::First, Value::Null),
            Happening::Delete(policy) => world.delete(policy),
            Happening::Evict(app) => drop(world.owner(app).pods.pop()),
            Happening::Undo(app) => world.owner(app).undo(),
            Happening::Restart(app) => world.owner(app).change(|template| template.restarted_by_owner ^= true),
            Happening::Scale(app, replicas) => world.owner(app).scale(replicas),
            Happening::Ship { app, is_broken } => world.owner(app).ship(is_broken),
            Happening::Pass { ticks, leader } => (0..ticks).for_each(|_| world.tick(leader)),
        }
    }
    world.run_to_the_end();
    // A bad spec that no workload could try has settled, or is staged. Only its author can take that back.
    for policy in 0..2 {
        if (0..APPS.len()).any(|app| world.given_to(app)[policy].is_some_and(|spec| !spec.is_good())) {
            world.apply(policy, Spec::First, Value::Null);
        }
    }
    world.let_owners_mend();
    world.run_to_the_end();
    let unhealthy = world.apps.iter().filter(|app| !app.is_ready(world.now));
    let faults =
        Vec::from_iter(world.faults.iter().cloned().chain(unhealthy.map(|app| format!("unhealthy: {:?}", app.pods))));
    prop_assert!(faults.is_empty(), "{faults:#?}");
    Ok(())
}

#[test]
fn bad_edits_never_settle_as_tried_good_ones_never_halt_alone_and_all_ends_healthy() {
    if let Err(failure) = TestRunner::new(seeded(100)).run(&history(), |history| play(history, None)) {
        panic!("{failure}");
    }
}

#[test]
fn simulation_fails_when_a_rule_of_blame_or_healing_is_taken_out() {
    let cases = [
        (BlindSpot::OwnersChanges, "halted"),
        (BlindSpot::LackOfRoom, "halted"),
        (BlindSpot::StartupTime, "halted"),
        (BlindSpot::StrandedPods, "unhealthy"),
    ];
    for (blind_spot, expected) in cases {
        let config = Config { rng_seed: RngSeed::Fixed(7), cases: 2000, max_shrink_iters: 0, ..seeded(0) };
        let outcome = TestRunner::new(config).run(&history(), |history| play(history, Some(blind_spot)));
        let is_found = matches!(&outcome, Err(TestError::Fail(why, _)) if why.message().contains(expected));
        assert!(is_found, "{blind_spot:?}: {outcome:?}");
    }
}

#[test]
fn undo_during_a_stateful_sets_slow_start_halts_no_good_edit() {
    let pass = |ticks, leader| Happening::Pass { ticks, leader };
    let edit = Happening::Edit { policy: 0, spec: Spec::Second, percent: 100 };
    let happenings = vec![edit, pass(1, LeaderState::Publishing), pass(20, LeaderState::Working), Happening::Undo(4)];
    play(History { max_concurrent: 3, slow_app: 4, cramped_app: 2, happenings }, None).unwrap();
}

#[test]
fn workload_that_two_bad_edits_have_broken_is_restored_once_from_each() {
    let work = |ticks| Happening::Pass { ticks, leader: LeaderState::Working };
    let edit = |policy, spec, percent| Happening::Edit { policy, spec, percent };
    let happenings = vec![
        edit(0, Spec::Second, 100),
        work(8),
        Happening::Restart(1),
        work(6),
        edit(1, Spec::Second, 40),
        edit(0, Spec::LateCrash, 100),
        work(4),
        Happening::Pass { ticks: 2, leader: LeaderState::Publishing },
        work(4),
        edit(1, Spec::LateCrash, 40),
        work(8),
        edit(0, Spec::Third, 100),
        Happening::Ship { app: 4, is_broken: true },
        work(8),
        Happening::Scale(0, 3),
        Happening::Ship { app: 3, is_broken: false },
        edit(0, Spec::Second, 100),
    ];
    play(History { max_concurrent: 1, slow_app: 2, cramped_app: 1, happenings }, None).unwrap();
}
