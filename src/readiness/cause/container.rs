//! Causes that lie in one container.

use k8s_openapi::jiff::SignedDuration;

use super::{Cause, Clue, Site};
use crate::inventory::{
    ContainerExit, ContainerRole, ContainerState, ContainerStatus, ContainerWaiting, EventReason, PodPhase, SlimPod,
    WorkloadDetail, record,
};
use crate::readiness::view::{WorkloadView, newest};

/// A run shorter than this ended in a crash, not in an ordinary restart.
const SHORT_RUN: SignedDuration = SignedDuration::from_secs(60);
/// A clean exit after a longer run is routine, and a probe that kills so late is not waited out.
const LONG_RUN: SignedDuration = SignedDuration::from_mins(10);
/// A sidecar that stops by itself does so within this time.
const SIDECAR_PATIENCE: SignedDuration = SignedDuration::from_secs(30);
/// By how much a container must outlive its last run to be trusted again.
const RECOVERY: SignedDuration = SignedDuration::from_secs(10);

pub(super) fn invalid_image_name(_: &WorkloadView<'_>, pod: &SlimPod) -> Option<Clue> {
    let (container, waiting) = waiting_for(pod, &["InvalidImageName"])?;
    let what = format!("{} has an invalid image name", subject(pod, container));
    Some(Clue::quoting(what, &waiting.message).at(Site::in_image(pod, container)))
}

pub(super) fn image_pull_failed(_: &WorkloadView<'_>, pod: &SlimPod) -> Option<Clue> {
    let reasons = [
        "ErrImagePull",
        "ImagePullBackOff",
        "ErrImageNeverPull",
        "ImageInspectError",
        "RegistryUnavailable",
        "SignatureValidationFailed",
    ];
    let (container, waiting) = waiting_for(pod, &reasons)?;
    // Between tries the kubelet puts "Back-off pulling image" in front. Without that, the message holds still.
    let last_try = reasons.iter().find_map(|reason| waiting.message.split_once(&format!("\": {reason}: ")));
    let words = last_try.map_or(&*waiting.message, |(_, words)| words);
    let what = format!("{} cannot pull {}", subject(pod, container), waiting.image);
    Some(Clue::quoting(what, words).at(Site::in_image(pod, container)))
}

pub(super) fn config_error(_: &WorkloadView<'_>, pod: &SlimPod) -> Option<Clue> {
    let reasons = [
        "CreateContainerConfigError",
        "CreateContainerError",
        "RunContainerError",
        "PreCreateHookError",
        "PreStartHookError",
        "PostStartHookError",
    ];
    let refused = waiting_for(pod, &reasons).map(|(container, waiting)| (container, &waiting.message));
    let (container, words) = refused.or_else(|| {
        pod.containers.iter().find_map(|container| {
            let exit = stopped_by(container).filter(|exit| exit.could_not_start())?;
            Some((container, &exit.message))
        })
    })?;
    let what = format!("{} cannot start", subject(pod, container));
    Some(Clue::quoting(what, words).at(Site::in_container(pod, container)))
}

/// Finds a container that keeps crashing. The cause holds through the whole cycle of running, exiting and backing off,
/// so that the reason does not flicker.
pub(super) fn crash_loop(view: &WorkloadView<'_>, pod: &SlimPod) -> Option<Clue> {
    pod.containers.iter().find_map(|container| {
        let may_finish = container.role == ContainerRole::Init || view.workload.runs_to_its_end();
        let is_crash = |exit: &ContainerExit| exit.code != 0 || !(may_finish || is_routine(exit));
        let killer_of = |exit: &ContainerExit| killer(view, pod, container, exit);
        let last_exit = container.last_exit.as_deref();
        let was_routine = last_exit.is_some_and(is_routine);
        let exit = match &container.state {
            ContainerState::Waiting(waiting) if &*waiting.reason == "CrashLoopBackOff" && !was_routine => last_exit,
            ContainerState::Terminated(exit) if container.restarts >= 1 && is_crash(exit) && !was_routine => {
                Some(&**exit)
            }
            ContainerState::Running { since } if container.restarts >= 2 => {
                let exit = last_exit.filter(|exit| is_crash(exit))?;
                let last_run =
                    run_time(exit).filter(|run| *run < if killer_of(exit).is_some() { LONG_RUN } else { SHORT_RUN })?;
                Some((!view.has_passed(last_run + RECOVERY, (*since)?)).then_some(exit)?)
            }
            _ => return None,
        };
        let subject = subject(pod, container);
        let ending = exit.map(describe).unwrap_or_default();
        let clue = match exit.and_then(killer_of) {
            Some((killer, words)) => {
                Clue::quoting(format!("{subject} keeps being killed by its {killer} ({ending})"), words)
            }
            None => Clue::quoting(format!("{subject} keeps exiting"), &ending),
        };
        Some(clue.blaming(pod, container))
    })
}

fn run_time(exit: &ContainerExit) -> Option<SignedDuration> {
    Some(exit.finished?.duration_since(exit.started?))
}

fn is_routine(exit: &ContainerExit) -> bool {
    exit.code == 0 && run_time(exit).is_some_and(|run| run > LONG_RUN)
}

/// The probe or hook that ended a run, and what a probe saw.
fn killer<'a>(
    view: &WorkloadView<'a>,
    pod: &SlimPod,
    container: &ContainerStatus,
    exit: &ContainerExit,
) -> Option<(&'static str, &'a str)> {
    if &*exit.reason == "OOMKilled" {
        return None;
    }
    let events = |reason| view.container_events(pod, container, reason);
    let kill = newest(events(EventReason::Killing))?;
    // The kubelet holds back repeated events for minutes, so an earlier one also explains a later SIGKILL or SIGTERM,
    // which a program may answer with 0.
    let is_alike = matches!(exit.code, 0 | 137 | 143) && exit.finished?.duration_since(kill.last_seen?) < LONG_RUN;
    if kill.last_seen < exit.started && !is_alike {
        return None;
    }
    let probe = ["liveness probe", "startup probe"].into_iter().find(|probe| kill.message.contains(probe));
    let failures = events(EventReason::Unhealthy)
        .filter(|event| probe.is_some_and(|probe| event.message.to_lowercase().starts_with(probe)));
    Some((probe.unwrap_or("postStart hook"), newest(failures).map_or("", |failure| &failure.message)))
}

pub(super) fn held_by_sidecar(view: &WorkloadView<'_>, pod: &SlimPod) -> Option<Clue> {
    let WorkloadDetail::Job(job) = &view.workload.detail else { return None };
    let plain = || pod.containers.iter().filter(|container| container.role == ContainerRole::Main);
    let main_name = pod.not_ready.as_ref()?.main_container.as_deref()?;
    let main = plain().find(|container| &*container.name == main_name)?;
    let ContainerState::Terminated(exit) = &main.state else { return None };
    let mut running = plain().filter(|container| matches!(container.state, ContainerState::Running { .. }));
    let sidecar = running.find(|container| exit.code != 0 || !job.containers.contains(&container.name))?;
    let message = format!(
        "{} has ended with {}, but container {} keeps the pod running; make that an init container with restartPolicy: Always",
        subject(pod, main),
        describe(exit),
        sidecar.name
    );
    let clue = Clue::new(message).blaming(pod, main).at(Site::in_container(pod, sidecar));
    view.has_passed(SIDECAR_PATIENCE, exit.finished?).then_some(clue)
}

pub(super) fn probe_failed(view: &WorkloadView<'_>, pod: &SlimPod) -> Option<Clue> {
    pod.containers.iter().filter(|container| !container.ready).find_map(|container| {
        let ContainerState::Running { since } = container.state else { return None };
        let failures = view.container_events(pod, container, EventReason::Unhealthy);
        let failure =
            newest(failures.filter(|event| event.last_seen >= since && !event.message.contains("Startup probe")))?;
        Some(Clue::from_event(format!("{} is not ready", subject(pod, container)), failure).blaming(pod, container))
    })
}

/// How the newest failed pod ended, and in which container.
pub(in crate::readiness) fn last_failure(view: &WorkloadView<'_>) -> Option<Clue> {
    let pod = view.pods().filter(|pod| pod.phase == PodPhase::Failed).max_by_key(|pod| pod.meta.created)?;
    let exits = pod.containers.iter().filter_map(|container| Some((container, stopped_by(container)?)));
    // Sidecars are killed when the others end, so their codes say least.
    let culprit =
        exits.filter(|(_, exit)| exit.code != 0).min_by_key(|(container, _)| container.role == ContainerRole::Sidecar);
    let clue = match (&pod.report, culprit) {
        (Some(report), _) => Clue::quoting(format!("pod {} failed: {}", pod.meta.name, report.reason), &report.message),
        (None, Some((container, exit))) => {
            Clue::quoting(format!("{} failed: {}", subject(pod, container), describe(exit)), &exit.message)
                .blaming(pod, container)
        }
        (None, None) => Clue::new(format!("pod {} failed", pod.meta.name)),
    };
    // The suspects are those of the cause that this failure would have in a pod that is restarted.
    let cause = match culprit {
        _ if pod.report.is_some() => Cause::PodRejected,
        Some((_, exit)) if exit.could_not_start() => Cause::ContainerConfigError,
        _ => Cause::CrashLoop,
    };
    Some(Clue { site: clue.site.in_pod(pod).reading(cause, &clue.message), ..clue })
}

fn waiting_for<'a>(pod: &'a SlimPod, reasons: &[&str]) -> Option<(&'a ContainerStatus, &'a ContainerWaiting)> {
    pod.containers.iter().find_map(|container| match &container.state {
        ContainerState::Waiting(waiting) if reasons.contains(&&*waiting.reason) => Some((container, &**waiting)),
        _ => None,
    })
}

/// The exit after which a container has not run again.
fn stopped_by(container: &ContainerStatus) -> Option<&ContainerExit> {
    match &container.state {
        ContainerState::Terminated(exit) => Some(exit),
        ContainerState::Waiting(_) => container.last_exit.as_deref(),
        ContainerState::Running { .. } => None,
    }
}

fn subject(pod: &SlimPod, container: &ContainerStatus) -> String {
    let role = if container.role == ContainerRole::Main { "container" } else { "init container" };
    let origin = pod.origin_of(record::CONTAINERS, |name| *name == *container.name);
    format!("{role} {}{origin} of pod {}", container.name, pod.meta.name)
}

fn describe(exit: &ContainerExit) -> String {
    match &*exit.reason {
        "" | "Error" | "Completed" => format!("exit code {}", exit.code),
        reason => format!("{reason}, exit code {}", exit.code),
    }
}
