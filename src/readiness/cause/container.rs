//! Causes that lie in one container.

use k8s_openapi::jiff::SignedDuration;

use super::Clue;
use crate::api::Kind;
use crate::inventory::{
    Container, ContainerRole, ContainerState, EventReason, Exit, Phase, Pod, Timestamp, Waiting, added,
};
use crate::readiness::view::{WorkloadView, newest};

/// A run shorter than this ended in a crash, not in an ordinary restart.
const SHORT_RUN: SignedDuration = SignedDuration::from_secs(60);
/// By how much a container must outlive its last run to be trusted again.
const RECOVERY: SignedDuration = SignedDuration::from_secs(10);

pub(super) fn invalid_image_name(_: &WorkloadView<'_>, pod: &Pod) -> Option<Clue> {
    let (container, waiting) = waiting_for(pod, &["InvalidImageName"])?;
    Some(Clue::quoting(format!("{} has an invalid image name", subject(pod, container)), &waiting.message))
}

pub(super) fn image_pull_failed(_: &WorkloadView<'_>, pod: &Pod) -> Option<Clue> {
    let (container, waiting) = waiting_for(pod, &["ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull"])?;
    // Between tries the kubelet puts "Back-off pulling image" in front. Without that, the message holds still.
    let words = waiting.message.split_once(": ErrImagePull: ").map_or(&*waiting.message, |(_, words)| words);
    Some(Clue::quoting(format!("{} cannot pull {}", subject(pod, container), waiting.image), words))
}

pub(super) fn config_error(_: &WorkloadView<'_>, pod: &Pod) -> Option<Clue> {
    let reasons = ["CreateContainerConfigError", "CreateContainerError", "RunContainerError"];
    let refused = waiting_for(pod, &reasons).map(|(container, waiting)| (container, &waiting.message));
    let (container, words) = refused.or_else(|| {
        pod.containers.iter().find_map(|container| {
            let exit = stopped_by(container).filter(|exit| exit.could_not_start())?;
            Some((container, &exit.message))
        })
    })?;
    Some(Clue::quoting(format!("{} cannot start", subject(pod, container)), words))
}

/// It holds through the whole cycle of running, exiting and backing off, so that the reason does not flicker.
pub(super) fn crash_loop(view: &WorkloadView<'_>, pod: &Pod) -> Option<Clue> {
    pod.containers.iter().find_map(|container| {
        let may_finish = container.role == ContainerRole::Init || view.workload.kind() == Kind::JOB;
        let is_crash = |exit: &Exit| exit.code != 0 || !may_finish;
        let last_exit = container.last_exit.as_deref();
        let (exit, until) = match &container.state {
            ContainerState::Waiting(waiting) if &*waiting.reason == "CrashLoopBackOff" => (last_exit, None),
            ContainerState::Terminated(exit) if container.restarts >= 1 && is_crash(exit) => (Some(&**exit), None),
            ContainerState::Running { since } if container.restarts >= 2 => {
                let trusted = trusted_from((*since)?, last_exit.filter(|exit| is_crash(exit))?)?;
                (last_exit, Some((view.now < trusted).then_some(trusted)?))
            }
            _ => return None,
        };
        let what = format!("{} keeps exiting", subject(pod, container));
        Some(Clue { until, ..Clue::quoting(what, &exit.map(describe).unwrap_or_default()) })
    })
}

/// When a container that is running again has outlived its last run, if that was a short one.
fn trusted_from(running_since: Timestamp, last_exit: &Exit) -> Option<Timestamp> {
    let last_run = last_exit.finished?.duration_since(last_exit.started?);
    (last_run < SHORT_RUN).then(|| running_since.checked_add(last_run + RECOVERY).ok())?
}

pub(super) fn probe_failed(view: &WorkloadView<'_>, pod: &Pod) -> Option<Clue> {
    pod.containers.iter().filter(|container| !container.ready).find_map(|container| {
        let ContainerState::Running { since } = container.state else { return None };
        let failures = view.events(Kind::POD, &pod.meta, EventReason::Unhealthy).filter(|event| {
            event.container.as_ref().is_none_or(|name| *name == container.name)
                && event.last_seen >= since
                && !event.message.contains("Startup probe")
        });
        Some(Clue::from_event(format!("{} is not ready", subject(pod, container)), newest(failures)?))
    })
}

/// How a Job's newest failed pod ended.
pub(in crate::readiness) fn last_failure(view: &WorkloadView<'_>) -> Option<String> {
    let pod = view.pods().filter(|pod| pod.phase == Phase::Failed).max_by_key(|pod| pod.meta.created)?;
    let exits = pod.containers.iter().filter_map(|container| Some((container, stopped_by(container)?)));
    // Sidecars are killed when the others end, so their codes say least.
    let culprit =
        exits.filter(|(_, exit)| exit.code != 0).min_by_key(|(container, _)| container.role == ContainerRole::Sidecar);
    let clue = match (&pod.report, culprit) {
        (Some(report), _) => Clue::quoting(format!("pod {} failed: {}", pod.meta.name, report.reason), &report.message),
        (None, Some((container, exit))) => {
            Clue::quoting(format!("{} failed: {}", subject(pod, container), describe(exit)), &exit.message)
        }
        (None, None) => Clue::new(format!("pod {} failed", pod.meta.name)),
    };
    Some(clue.message)
}

fn waiting_for<'a>(pod: &'a Pod, reasons: &[&str]) -> Option<(&'a Container, &'a Waiting)> {
    pod.containers.iter().find_map(|container| match &container.state {
        ContainerState::Waiting(waiting) if reasons.contains(&&*waiting.reason) => Some((container, &**waiting)),
        _ => None,
    })
}

/// The exit after which a container has not run again.
fn stopped_by(container: &Container) -> Option<&Exit> {
    match &container.state {
        ContainerState::Terminated(exit) => Some(exit),
        ContainerState::Waiting(_) => container.last_exit.as_deref(),
        ContainerState::Running { .. } => None,
    }
}

fn subject(pod: &Pod, container: &Container) -> String {
    let role = if container.role == ContainerRole::Main { "container" } else { "init container" };
    let origin = pod.origin_of(added::CONTAINERS, |name| *name == *container.name);
    format!("{role} {}{origin} of pod {}", container.name, pod.meta.name)
}

fn describe(exit: &Exit) -> String {
    match &*exit.reason {
        "" | "Error" | "Completed" => format!("exit code {}", exit.code),
        reason => format!("{reason}, exit code {}", exit.code),
    }
}
