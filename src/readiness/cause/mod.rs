//! Why a workload is not ready: a table of causes, searched in order.

mod container;
mod creation;
mod ordinary;
mod placement;
mod pod;
mod suspects;
mod volume;

use derive_more::Display;

use super::verdict::{Culprit, Finding, Verdict};
use super::view::WorkloadView;
use crate::inventory::{ContainerState, ContainerStatus, Event, SlimPod, Strategy, WorkloadDetail};

pub(super) use container::last_failure;
pub(super) use ordinary::ordinary_wait;
pub use suspects::{Site, SiteContainer, Suspect};

/// The name of the variant is the reason that users see.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq)]
pub enum Cause {
    InvalidPod,
    InvalidImageName,
    FailedCreate,
    RolloutDeadlock,
    VolumeNotReady,
    Unschedulable,
    NodeLost,
    PodRejected,
    SandboxFailed,
    ImagePullFailed,
    ContainerConfigError,
    CrashLoop,
    ProbeFailed,
    ReadinessGate,
    HeldBySidecar,
    StuckOnOldPod,
}

/// The first row that finds something is reported.
const CAUSES: [(Cause, Search); 16] = [
    (Cause::InvalidPod, Search::Workload(creation::invalid_pod)),
    (Cause::InvalidImageName, Search::EachPod(container::invalid_image_name)),
    (Cause::FailedCreate, Search::Workload(creation::failed_create)),
    (Cause::RolloutDeadlock, Search::Workload(placement::rollout_deadlock)),
    (Cause::VolumeNotReady, Search::EachPod(volume::not_ready)),
    (Cause::Unschedulable, Search::EachPod(placement::unschedulable)),
    (Cause::NodeLost, Search::Workload(placement::node_lost)),
    (Cause::PodRejected, Search::Workload(pod::rejected)),
    (Cause::SandboxFailed, Search::EachPod(placement::sandbox_failed)),
    (Cause::ImagePullFailed, Search::EachPod(container::image_pull_failed)),
    (Cause::ContainerConfigError, Search::EachPod(container::config_error)),
    (Cause::CrashLoop, Search::EachPod(container::crash_loop)),
    (Cause::ProbeFailed, Search::EachPod(container::probe_failed)),
    (Cause::ReadinessGate, Search::EachPod(pod::readiness_gate)),
    (Cause::HeldBySidecar, Search::EachPod(container::held_by_sidecar)),
    (Cause::StuckOnOldPod, Search::Workload(stuck_on_old_pod)),
];

#[derive(Clone, Copy)]
enum Search {
    Workload(fn(&WorkloadView<'_>) -> Option<Clue>),
    EachPod(fn(&WorkloadView<'_>, &SlimPod) -> Option<Clue>),
}

/// What one row of the table found.
pub(super) struct Clue {
    pub message: String,
    from_event: bool,
    pub culprit: Option<Culprit>,
    pub site: Site,
}

impl Cause {
    pub fn all() -> impl Iterator<Item = Cause> {
        CAUSES.into_iter().map(|(cause, _)| cause)
    }

    pub fn named(reason: &str) -> Option<Cause> {
        Cause::all().find(|cause| cause.to_string() == reason)
    }

    /// Whether waiting cannot heal it.
    pub fn is_final(self) -> bool {
        matches!(self, Cause::InvalidPod | Cause::InvalidImageName)
    }
}

pub(super) fn search(view: &WorkloadView<'_>) -> Option<Verdict> {
    // Until the controller has seen a changed spec, all the evidence is about an earlier one.
    if !view.workload.is_observed() && view.workload.generation > 1 {
        return None;
    }
    CAUSES.into_iter().find_map(|(cause, search)| {
        let clue = match search {
            Search::Workload(find) => find(view),
            Search::EachPod(find) => view.suspects().find_map(|pod| Some(find(view, pod)?.in_pod(pod))),
        };
        clue.map(|clue| clue.shows(cause))
    })
}

/// The first cause that lies in one pod, whichever template it is of.
pub(super) fn search_pod(view: &WorkloadView<'_>, pod: &SlimPod) -> Option<(Cause, Clue)> {
    CAUSES.into_iter().find_map(|(cause, search)| match search {
        Search::EachPod(find) => Some((cause, find(view, pod)?.in_pod(pod))),
        Search::Workload(_) => None,
    })
}

/// A crash loop is the one cause that overrules a workload's own counts, because a container with no probe counts as
/// available after each restart.
pub(super) fn crash_loop(view: &WorkloadView<'_>) -> Option<Verdict> {
    view.suspects().find_map(|pod| container::crash_loop(view, pod)).map(|clue| clue.shows(Cause::CrashLoop))
}

fn stuck_on_old_pod(view: &WorkloadView<'_>) -> Option<Clue> {
    let waits_for_old_pods = match &view.workload.detail {
        // Its controller may only be waiting out a new pod's `minReadySeconds`.
        WorkloadDetail::StatefulSet(set) => !set.has_min_ready_seconds || set.available >= set.ready,
        WorkloadDetail::DaemonSet(set) => set.strategy == Strategy::OnDelete,
        _ => false,
    };
    // With `podManagementPolicy: Parallel` broken pods are replaced too, one after another.
    let is_moving = view.has_leaving_pod() || view.suspects().any(|pod| !pod.ready);
    if !waits_for_old_pods || is_moving {
        return None;
    }
    view.old_pods.iter().filter(|pod| pod.is_active()).find_map(|pod| {
        let (cause, clue) = search_pod(view, pod)?;
        let name = &pod.meta.name;
        let message = format!("delete pod {name}: it has an older revision and holds the rollout ({})", clue.message);
        Some(Clue { message, site: clue.site.reading(cause, &clue.message), ..clue })
    })
}

impl Clue {
    fn new(message: String) -> Self {
        Self { message, from_event: false, culprit: None, site: Site::default() }
    }

    /// Quotes Kubernetes, where it gave any words.
    fn quoting(what: String, words: &str) -> Self {
        Self::new(if words.is_empty() { what } else { format!("{what}: {words}") })
    }

    fn from_event(what: String, event: &Event) -> Self {
        Self { from_event: true, ..Self::quoting(what, &event.message) }
    }

    fn in_pod(self, pod: &SlimPod) -> Self {
        Self { site: self.site.in_pod(pod), ..self }
    }

    fn at(self, site: Site) -> Self {
        Self { site, ..self }
    }

    /// Names the container at fault, so that `wait --logs` can show its log.
    fn blaming(self, pod: &SlimPod, container: &ContainerStatus) -> Self {
        let has_restarted = container.last_exit.is_some() && !matches!(container.state, ContainerState::Terminated(_));
        let culprit = Culprit { pod: pod.meta.name.clone(), container: container.name.clone(), has_restarted };
        Self { culprit: Some(culprit), site: Site::in_container(pod, container), ..self }
    }

    /// The verdict on a workload that this holds up.
    fn shows(self, cause: Cause) -> Verdict {
        let site = self.site.reading(cause, &self.message);
        let finding =
            Finding { from_event: self.from_event, culprit: self.culprit, ..Finding::new(cause, &self.message) };
        Verdict { site: Some(site.into()), ..Verdict::caused(finding) }
    }
}
