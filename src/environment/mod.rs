//! Turns an Environment into Deployments, Services and disruption budgets.
//!
//! [`build`] needs only the resource. [`plan`] adds what is in the cluster and decides what to write, and
//! [`status::summarise`] says how that went.

pub mod dependencies;

pub mod nudge;
mod objects;
mod plan;
mod pod;
mod role;
mod serving;
pub mod status;
pub mod strategy;
#[cfg(test)]
mod tests;
mod validate;

pub use dependencies::Sighting;
pub use objects::RoleObjects;
pub use plan::{EnvironmentPlan, LiveRole, Observed, RolePlan, RoleStep, plan};
pub use role::{Role, object_name};
pub use validate::size_problem;

use crate::api::{Environment, EnvironmentSpec, FieldProblem};

/// Kubernetes' own default for a Deployment.
const DEFAULT_PROGRESS_DEADLINE: i32 = 600;

/// The objects that an Environment owns, the runtime's first, or everything that is wrong with it.
pub fn build(environment: &Environment) -> Result<Vec<RoleObjects>, Vec<FieldProblem>> {
    let mut problems = validate::settings(environment);
    let mut parts = Vec::new();
    for wanted in Role::ALL.into_iter().filter_map(|role| role.wanted(&environment.spec)) {
        let pod = pod::assemble(environment, wanted);
        problems.extend(validate::pod(environment, wanted, &pod.template["spec"]));
        problems.extend(serving::problems(wanted, pod.endpoint.as_ref()));
        parts.push(objects::part(environment, wanted, pod));
    }
    if problems.is_empty() { Ok(parts) } else { Err(problems) }
}

/// Everything that is wrong with an Environment. Some rules are about the merged pod, so this builds it.
pub fn validate(environment: &Environment) -> Vec<FieldProblem> {
    build(environment).err().unwrap_or_default()
}

fn name(environment: &Environment) -> &str {
    environment.metadata.name.as_deref().unwrap_or_default()
}

fn progress_deadline(spec: &EnvironmentSpec) -> i32 {
    spec.progress_deadline_seconds.unwrap_or(DEFAULT_PROGRESS_DEADLINE)
}
