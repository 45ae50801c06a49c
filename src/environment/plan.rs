//! Decides what to write, from an Environment and what the cluster holds.

use std::sync::Arc;

use super::dependencies::{self, JudgedDependency, Sighting};
use super::strategy::{self, Neighbours};
use super::{Role, RoleObjects};
use crate::api::conditions::{CONFLICT, INVALID_SPEC, Phase, Summary};
use crate::api::{Environment, FieldProblem, Kind};
use crate::inventory::{Deployment, Meta, Strategy, Workload, WorkloadDetail, resource_of};
use crate::readiness::Verdict;

/// What the cluster holds for one Environment.
#[derive(Clone, Debug)]
pub struct Observed {
    pub runtime: LiveRole,
    pub builder: LiveRole,
    /// What the cluster shows of each dependency, in the order of `dependsOn`.
    pub dependencies: Vec<Sighting>,
}

/// What the cluster holds for one role.
#[derive(Clone, Debug)]
pub struct LiveRole {
    /// The Deployment of its name, whoever owns it.
    pub deployment: Option<Arc<Workload>>,
    pub verdict: Verdict,
    /// It holds no pods unless the Deployment is this Environment's.
    pub neighbours: Neighbours,
}

impl Observed {
    pub fn of(&self, role: Role) -> &LiveRole {
        match role {
            Role::Runtime => &self.runtime,
            Role::Builder => &self.builder,
        }
    }

    pub fn of_mut(&mut self, role: Role) -> &mut LiveRole {
        match role {
            Role::Runtime => &mut self.runtime,
            Role::Builder => &mut self.builder,
        }
    }

    /// Whether a change to `parts` would go out now because the dependencies look ready.
    pub fn releases_a_change(&self, environment: &Environment, parts: &[RoleObjects]) -> bool {
        let dependencies = dependencies::judge(environment, &self.dependencies);
        !dependencies.is_empty()
            && dependencies.iter().all(|dependency| dependency.verdict.is_ready())
            && !parts.iter().all(|part| self.of(part.role).has_revision_of(part, environment))
    }
}

impl LiveRole {
    /// The Deployment, if it is this Environment's.
    pub fn owned_by(&self, environment: &Environment) -> Option<&Deployment> {
        let workload = self.deployment.as_deref()?;
        let is_owned = Some(&*workload.meta.owner.as_ref()?.uid) == environment.metadata.uid.as_deref();
        match &workload.detail {
            WorkloadDetail::Deployment(deployment) if is_owned => Some(deployment),
            _ => None,
        }
    }

    pub(super) fn has_revision_of(&self, part: &RoleObjects, environment: &Environment) -> bool {
        self.owned_by(environment).and_then(|deployment| deployment.environment_revision.as_deref())
            == Some(&part.revision)
    }
}

#[derive(Clone, Debug)]
pub struct EnvironmentPlan {
    /// The list is empty while the Environment is suspended.
    pub roles: Vec<RolePlan>,
    pub dependencies: Vec<JudgedDependency>,
    /// Why no change can be made, whatever the dependencies do.
    pub obstacle: Option<Summary>,
}

#[derive(Clone, Debug)]
pub struct RolePlan {
    pub role: Role,
    pub step: RoleStep,
    /// The size to give the Deployment if the step does not write it. Nothing holds scaling back.
    pub scale_to: Option<i32>,
}

#[derive(Clone, Debug)]
pub enum RoleStep {
    /// Create or change the objects. Both roles change, or neither.
    Change(RoleObjects),
    /// The Deployment has this revision already: repair any drift, and keep its size and strategy right.
    Maintain(RoleObjects),
    /// Leave the objects as they are, since the change has to wait.
    Hold,
    /// The role is not wanted: delete what it owns.
    Remove,
}

impl EnvironmentPlan {
    pub fn changes(&self) -> impl Iterator<Item = &RoleObjects> {
        self.roles
            .iter()
            .filter_map(|planned| if let RoleStep::Change(part) = &planned.step { Some(part) } else { None })
    }
}

impl RoleStep {
    pub fn part(&self) -> Option<&RoleObjects> {
        match self {
            RoleStep::Change(part) | RoleStep::Maintain(part) => Some(part),
            RoleStep::Hold | RoleStep::Remove => None,
        }
    }
}

/// `built` is what [`build`](super::build) gave.
pub fn plan(
    environment: &Environment,
    built: Result<Vec<RoleObjects>, Vec<FieldProblem>>,
    observed: &Observed,
) -> EnvironmentPlan {
    let dependencies = dependencies::judge(environment, &observed.dependencies);
    if environment.spec.is_suspended() {
        return EnvironmentPlan { roles: Vec::new(), dependencies, obstacle: None };
    }
    let obstacle = match &built {
        Ok(parts) => parts.iter().find_map(|part| name_taken(environment, part.role, observed.of(part.role))),
        Err(problems) => Some(Summary::new(Phase::Stalled, INVALID_SPEC, FieldProblem::join(problems))),
    };
    let may_change = obstacle.is_none() && dependencies.iter().all(|dependency| dependency.verdict.is_ready());

    let mut parts = built.unwrap_or_default().into_iter();
    let roles = Role::ALL.map(|role| {
        let live = observed.of(role);
        let wanted = role.wanted(&environment.spec);
        let current = live.owned_by(environment);
        let part = parts.next().map(|part| with_strategy(environment, part, live));
        let step = match part {
            Some(part) if live.has_revision_of(&part, environment) => RoleStep::Maintain(part),
            Some(part) if may_change => RoleStep::Change(part),
            None if obstacle.is_none() => RoleStep::Remove,
            _ => RoleStep::Hold,
        };
        let replicas = wanted.map(|wanted| wanted.replicas).filter(|replicas| *replicas >= 0);
        let scale_to = replicas.filter(|replicas| current.is_some_and(|deployment| deployment.want != *replicas));
        RolePlan { role, step, scale_to }
    });
    EnvironmentPlan { roles: roles.into(), dependencies, obstacle }
}

fn with_strategy(environment: &Environment, mut part: RoleObjects, live: &LiveRole) -> RoleObjects {
    let wanted = part.role.wanted(&environment.spec);
    let Some(wanted) = wanted.filter(|wanted| strategy::given(&wanted.pod.strategy).is_none()) else { return part };
    // Only a change may raise `maxUnavailable`. If it rose during a rollout, each pod that goes would let the next go
    // too.
    let ceiling = match live.owned_by(environment).map(|deployment| &deployment.strategy) {
        Some(_) if !live.has_revision_of(&part, environment) => i32::MAX,
        Some(Strategy::Rolling { max_unavailable }) => (*max_unavailable).max(1),
        _ => 1,
    };
    let max_unavailable = strategy::one_running_pod(wanted.replicas, &live.neighbours).min(ceiling);
    let deployment = &mut part.deployment;
    deployment["spec"]["strategy"] =
        strategy::choose(&deployment["metadata"], &deployment["spec"]["template"], &live.neighbours, max_unavailable);
    part
}

fn name_taken(environment: &Environment, role: Role, live: &LiveRole) -> Option<Summary> {
    let Workload { meta: Meta { name, owner, .. }, labels, .. } = live.deployment.as_deref()?;
    let is_ours = resource_of(owner.as_deref(), labels) == Some((Kind::ENVIRONMENT, super::name(environment)));
    let message = format!(
        "the {role} needs the name of Deployment {name}, which is not this Environment's; delete that Deployment, or rename the Environment"
    );
    (!is_ours).then(|| Summary::new(Phase::Stalled, CONFLICT, message))
}
