//! Sums up the runtime, the builder and the dependencies in an Environment's status.

use itertools::Itertools;
use k8s_openapi::jiff::SignedDuration;

use super::dependencies::{self, JudgedDependency};
use super::{EnvironmentPlan, LiveRole, Observed, Role};
use crate::api::conditions::{Conditions, Phase, Summary, stored_time};
use crate::api::environment::{DEPENDENCIES_READY, DependencyStatus, RoleStatus, Waiting};
use crate::api::{Environment, EnvironmentStatus, names};
use crate::inventory::{Timestamp, Workload, WorkloadDetail};
use crate::readiness::{ReadyState, Verdict};

/// The API server refused one of the owned objects.
pub const REJECTED: &str = "Rejected";
/// An owned object could not be written, and will be tried again.
pub const APPLY_FAILED: &str = "ApplyFailed";
const WAITING_FOR_DEPENDENCIES: &str = "WaitingForDependencies";
const DEADLINE_EXCEEDED: &str = "ProgressDeadlineExceeded";

#[derive(Clone, Debug)]
pub struct StatusUpdate {
    pub status: EnvironmentStatus,
    /// When the status changes even if nothing in the cluster does.
    pub changes_at: Option<Timestamp>,
}

/// `observed` is from after the plan was carried out, and `failure` is what went wrong in doing so.
pub fn summarise(
    environment: &Environment,
    plan: &EnvironmentPlan,
    observed: &Observed,
    failure: Option<&Summary>,
    now: Timestamp,
) -> StatusUpdate {
    let obstacle = plan.obstacle.as_ref().or(failure);
    let mut clock = DeadlineClock { now, deadline: super::progress_deadline(&environment.spec), changes_at: None };
    let (dependencies, healths): (Vec<_>, Vec<_>) =
        plan.dependencies.iter().map(|judged| dependency(environment, judged, &mut clock)).unzip();
    let dependencies_health = worst(&healths).cloned();
    let roles = Role::ALL.map(|role| {
        let live = observed.of(role);
        let replicas = role.wanted(&environment.spec)?.replicas;
        let (waiting, health) = if is_applied(environment, plan, role, live) {
            clock.assess(&live.verdict, live.deployment.as_deref().map(progress), previous_wait(environment, role))
        } else {
            (None, unapplied(obstacle, plan))
        };
        let ready = live.owned_by(environment).map_or(0, |deployment| deployment.ready);
        Some((role, RoleStatus { pods: format!("{ready}/{replicas}"), waiting }, health))
    });

    let generation = environment.metadata.generation.unwrap_or_default();
    let previous = environment.status.as_ref().map_or(&[][..], |status| &status.conditions);
    let mut conditions = Conditions::new(previous, generation, now);
    let conditions = if environment.spec.is_suspended() {
        conditions.suspended()
    } else {
        let labelled = roles.iter().flatten().map(|(role, _, health)| health.clone().about(role.as_str()));
        conditions = conditions.summary(&overall(obstacle, dependencies_health.as_ref(), labelled.collect()));
        for (role, _, health) in roles.iter().flatten() {
            conditions = health.add_to(conditions, role.condition());
        }
        if let Some(mut health) = dependencies_health {
            if health.urgency() == Urgency::Ready {
                health.summary = Summary::new(Phase::Ready, "Ready", format!("{0}/{0} ready", healths.len()));
            }
            conditions = health.add_to(conditions, DEPENDENCIES_READY);
        }
        conditions.finish()
    };

    let deployment = observed.runtime.owned_by(environment);
    let selector = Role::Runtime.selector(super::name(environment));
    let [runtime, builder] = roles.map(|role| role.map(|(_, status, _)| status));
    let status = EnvironmentStatus {
        observed_generation: Some(generation),
        conditions,
        replicas: Some(deployment.map_or(0, |deployment| deployment.replicas)),
        ready_replicas: Some(deployment.map_or(0, |deployment| deployment.ready)),
        selector: Some(selector.iter().map(|(key, value)| format!("{key}={value}")).join(",")),
        runtime,
        builder,
        dependencies,
    };
    StatusUpdate { status, changes_at: clock.changes_at }
}

/// Whether the Deployment that was judged is the one that this generation asks for. However stale the cache, a verdict
/// on any other says nothing about it.
fn is_applied(environment: &Environment, plan: &EnvironmentPlan, role: Role, live: &LiveRole) -> bool {
    let part = plan.roles.iter().find(|planned| planned.role == role).and_then(|planned| planned.step.part());
    part.zip(live.owned_by(environment)).is_some_and(|(part, deployment)| {
        live.has_revision_of(part, environment) && part.deployment["spec"]["replicas"] == deployment.want
    })
}

fn unapplied(obstacle: Option<&Summary>, plan: &EnvironmentPlan) -> ComponentHealth {
    let is_held = plan.dependencies.iter().any(|dependency| !dependency.verdict.is_ready());
    let (reason, message) = if is_held {
        (WAITING_FOR_DEPENDENCIES, "it is rolled out once all of dependsOn are ready")
    } else {
        ("RollingOut", "waiting to see its Deployment")
    };
    let summary = obstacle.cloned().unwrap_or_else(|| Summary::new(Phase::Reconciling, reason, message));
    ComponentHealth { summary, has_cause: false }
}

fn previous_wait(environment: &Environment, role: Role) -> Option<&Waiting> {
    let status = environment.status.as_ref()?;
    match role {
        Role::Runtime => status.runtime.as_ref()?.waiting.as_ref(),
        Role::Builder => status.builder.as_ref()?.waiting.as_ref(),
    }
}

fn dependency(
    environment: &Environment,
    judged: &JudgedDependency,
    clock: &mut DeadlineClock,
) -> (DependencyStatus, ComponentHealth) {
    let JudgedDependency { dependency, uid, workload, verdict } = judged;
    let previous = dependencies::previous(environment, dependency).and_then(|status| status.waiting.as_ref());
    let incarnation = || uid.as_ref().map(|uid| names::short_hash(uid, 8));
    let (waiting, health) = clock.assess(verdict, workload.as_deref().map(progress).or_else(incarnation), previous);
    let status = DependencyStatus {
        dependency: dependency.clone(),
        uid: uid.clone(),
        state: verdict.state.to_string(),
        reason: verdict.reason.clone(),
        message: verdict.message.clone(),
        waiting,
    };
    (status, health.about(&dependency.to_string()))
}

fn overall(obstacle: Option<&Summary>, dependencies: Option<&ComponentHealth>, roles: Vec<ComponentHealth>) -> Summary {
    if let Some(obstacle) = obstacle {
        return obstacle.clone();
    }
    let mut dependencies = dependencies.cloned();
    // A dependency's bare `Running` or `NotFound` would read as if it were said of the Environment.
    if let Some(health) = dependencies.as_mut().filter(|health| health.urgency() == Urgency::Working) {
        health.summary.reason = WAITING_FOR_DEPENDENCIES.into();
    }
    let all_ready = roles.iter().map(|role| &role.summary.message).join("; ");
    let all: Vec<_> = dependencies.into_iter().chain(roles).collect();
    match worst(&all) {
        Some(health) if health.urgency() > Urgency::Ready => health.summary.clone(),
        _ => Summary::new(Phase::Ready, "Ready", all_ready),
    }
}

/// How one workload is doing.
#[derive(Clone)]
struct ComponentHealth {
    summary: Summary,
    has_cause: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    Ready,
    Working,
    HeldUp,
    Stalled,
}

impl ComponentHealth {
    fn urgency(&self) -> Urgency {
        match self.summary.phase {
            Phase::Ready => Urgency::Ready,
            Phase::Reconciling if self.has_cause => Urgency::HeldUp,
            Phase::Reconciling => Urgency::Working,
            Phase::Stalled => Urgency::Stalled,
        }
    }

    fn about(mut self, subject: &str) -> Self {
        self.summary.message = format!("{subject}: {}", self.summary.message);
        self
    }

    fn add_to<'a>(&self, conditions: Conditions<'a>, type_: &str) -> Conditions<'a> {
        conditions.with(type_, self.summary.phase == Phase::Ready, &self.summary.reason, &self.summary.message)
    }
}

/// The most urgent component. Of several that are equally urgent, the first is taken.
fn worst(healths: &[ComponentHealth]) -> Option<&ComponentHealth> {
    healths.iter().rev().max_by_key(|health| health.urgency())
}

/// Applies `progressDeadlineSeconds`. Kubernetes starts no deadline for pods that break after a rollout, and has none
/// for the other kinds.
struct DeadlineClock {
    now: Timestamp,
    deadline: i32,
    changes_at: Option<Timestamp>,
}

impl DeadlineClock {
    fn assess(
        &mut self,
        verdict: &Verdict,
        progress: Option<String>,
        previous: Option<&Waiting>,
    ) -> (Option<Waiting>, ComponentHealth) {
        self.look_again(verdict.changes_at);
        let Verdict { state, reason, message, .. } = verdict;
        let waiting = matches!(state, ReadyState::Progressing | ReadyState::Unknown)
            .then(|| self.wait(progress.unwrap_or_default(), previous));
        // `since` is rounded down to a whole second, so one more keeps the deadline from passing early.
        let allowed = SignedDuration::from_secs(i64::from(self.deadline) + 1);
        let expires = waiting.as_ref().and_then(|waiting| waiting.since.0.checked_add(allowed).ok());
        self.look_again(expires);

        let summary = match state {
            ReadyState::Ready => Summary::new(Phase::Ready, reason, message),
            ReadyState::Failed => Summary::new(Phase::Stalled, reason, message),
            _ if expires.is_some_and(|expires| expires <= self.now) => {
                let message = format!("not ready for over {} s; {reason}: {message}", self.deadline);
                Summary::new(Phase::Stalled, DEADLINE_EXCEEDED, message)
            }
            ReadyState::Progressing | ReadyState::Unknown => Summary::new(Phase::Reconciling, reason, message),
        };
        (waiting, ComponentHealth { summary, has_cause: verdict.cause().is_some() })
    }

    fn wait(&self, progress: String, previous: Option<&Waiting>) -> Waiting {
        let now = || stored_time(self.now);
        let since = previous.filter(|previous| previous.progress == progress).map(|previous| previous.since.clone());
        Waiting { since: since.unwrap_or_else(now), progress }
    }

    fn look_again(&mut self, at: Option<Timestamp>) {
        self.changes_at = self.changes_at.into_iter().chain(at.filter(|at| *at > self.now)).min();
    }
}

/// A hash whose change restarts the deadline. It changes with a new spec, and as a long but healthy rollout moves on.
fn progress(workload: &Workload) -> String {
    let done = match &workload.detail {
        WorkloadDetail::Deployment(deployment) => deployment.updated,
        WorkloadDetail::StatefulSet(set) => set.updated,
        WorkloadDetail::DaemonSet(set) => set.updated,
        WorkloadDetail::Job(job) => job.succeeded,
        WorkloadDetail::ReplicaSet(set) => set.available,
        WorkloadDetail::Pod { .. } => 0,
    };
    names::short_hash(format!("{}/{}/{done}", workload.meta.uid, workload.generation), 8)
}
