use super::ReadyState::{Failed, Progressing, Ready};
use super::*;
use crate::readiness::{Cause, Verdict};

fn row(kind: Kind, state: ReadyState, reason: &str) -> VerdictRow {
    let finding = Cause::named(reason).map(|cause| Finding {
        cause,
        message: "why".to_owned(),
        from_event: cause == Cause::InvalidPod,
        culprit: None,
    });
    VerdictRow {
        key: Address::new(kind, "shop", "web"),
        verdict: Verdict { finding, ..Verdict::new(state, reason, "so") },
        restarts: 0,
    }
}

fn web(state: ReadyState, reason: &str) -> VerdictRow {
    row(Kind::STATEFUL_SET, state, reason)
}

/// Plays each row from its second on, and gives the first second with an ending.
fn play(tracker: &mut Tracker, script: &[(u64, VerdictRow)]) -> Option<(u64, WaitEnding)> {
    (0..200).find_map(|second| {
        let (_, row) = script.iter().rfind(|(from, _)| *from <= second)?;
        tracker.observe(vec![row.clone()], Duration::from_secs(second));
        Some((second, tracker.ending(Duration::from_secs(second))?))
    })
}

fn patient() -> Tracker {
    Tracker::new(Patience::default())
}

fn failing_fast() -> Tracker {
    Tracker::new(Patience { fail_fast: Some(Duration::from_secs(10)), ..Patience::default() })
}

fn needing_stable() -> Tracker {
    Tracker::new(Patience { stable: Duration::from_secs(10), ..Patience::default() })
}

#[test]
fn failure_that_rests_on_an_event_stands_for_two_seconds() {
    let invalid = || (0, web(Failed, "InvalidPod"));
    assert_eq!(play(&mut patient(), &[invalid()]), Some((2, WaitEnding::Failed)));
    assert_eq!(play(&mut patient(), &[invalid(), (2, web(Progressing, "RollingOut"))]), None);
    assert_eq!(play(&mut patient(), &[(0, web(Failed, "InvalidImageName"))]), Some((1, WaitEnding::Failed)));
}

#[test]
fn fail_fast_times_any_cause_and_gives_probes_and_pulls_longer() {
    let gives_up_at = |script: &[(u64, VerdictRow)]| play(&mut failing_fast(), script).map(|(second, _)| second);
    let unschedulable = || (0, web(Progressing, "Unschedulable"));
    assert_eq!(gives_up_at(&[unschedulable()]), Some(10));
    assert_eq!(gives_up_at(&[unschedulable(), (8, web(Progressing, "CrashLoop"))]), Some(10));
    assert_eq!(gives_up_at(&[(0, web(Progressing, "ImagePullFailed"))]), Some(30));
    assert_eq!(gives_up_at(&[(0, web(Progressing, "ImagePullFailed")), (15, web(Progressing, "RollingOut"))]), None);
    assert_eq!(gives_up_at(&[(0, web(Progressing, "Queued")), (50, web(Progressing, "WaitingForNode"))]), None);
    assert_eq!(gives_up_at(&[unschedulable(), (9, web(Progressing, "RollingOut"))]), None);
    assert_eq!(gives_up_at(&[(0, web(Progressing, "ProbeFailed"))]), Some(70));
    assert_eq!(play(&mut patient(), &[unschedulable()]), None);
}

#[test]
fn stable_starts_again_after_a_lapse_or_a_restart() {
    let ready = |second| (second, web(Ready, "Ready"));
    let restarted = (7, VerdictRow { restarts: 1, ..web(Ready, "Ready") });
    let lapse = (5, web(Progressing, "RollingOut"));
    assert_eq!(play(&mut needing_stable(), &[ready(0)]), Some((10, WaitEnding::Ready)));
    assert_eq!(play(&mut needing_stable(), &[ready(0), lapse, ready(6)]), Some((16, WaitEnding::Ready)));
    assert_eq!(play(&mut needing_stable(), &[ready(0), restarted]), Some((17, WaitEnding::Ready)));
}

#[test]
fn time_without_a_connection_does_not_count() {
    let mut tracker = needing_stable();
    tracker.observe(vec![web(Ready, "Ready")], Duration::ZERO);
    tracker.restart_clocks(Duration::from_secs(9));
    assert_eq!(tracker.ending(Duration::from_secs(18)), None);
    assert_eq!(tracker.ending(Duration::from_secs(19)), Some(WaitEnding::Ready));
}

#[test]
fn nothing_left_to_wait_for_is_not_ready() {
    assert_eq!(patient().ending(Duration::ZERO), None);
}

#[test]
fn failed_job_keeps_its_last_cause_unless_it_had_healed() {
    let message = |fails_at| {
        let job = |second, state, reason| (second, row(Kind::JOB, state, reason));
        let mut tracker = patient();
        let script = [
            job(0, Progressing, "ImagePullFailed"),
            job(5, Progressing, "Running"),
            job(fails_at, Failed, "DeadlineExceeded"),
        ];
        play(&mut tracker, &script);
        tracker.rows().remove(0).verdict.message
    };
    assert_eq!(message(6), "so; last seen: ImagePullFailed: why");
    assert_eq!(message(30), "so");
}
