//! Checks and judges `dependsOn`, and remembers how a Job ended once it is gone.

use std::sync::Arc;

use super::{Role, object_name};
use crate::api::environment::{Dependency, DependencyStatus, MAX_DEPENDENCIES, NEEDS_API_VERSION};
use crate::api::{Environment, FieldProblem, Kind, names};
use crate::inventory::Workload;
use crate::readiness::{ReadyRule, ReadyState, Verdict};

/// The operator never reads these for a dependency: a verdict would tell what they hold.
pub const NEVER_READ: [Kind; 2] = [Kind::SECRET, Kind::CONFIG_MAP];

/// What the cluster shows of one dependency.
#[derive(Clone, Debug)]
pub enum Sighting {
    Present(Arc<Workload>, Verdict),
    /// A Job that ended and was deleted a short while ago, perhaps before anyone looked.
    Deleted(Arc<Workload>, Verdict),
    /// An object that is no workload, with its UID if it could be seen.
    Other(Option<String>, Verdict),
    Missing,
}

/// A dependency and its verdict.
#[derive(Clone, Debug)]
pub struct JudgedDependency {
    pub dependency: Dependency,
    pub uid: Option<String>,
    /// None when the verdict comes from the Environment's own status, or the object is missing or no workload.
    pub workload: Option<Arc<Workload>>,
    pub verdict: Verdict,
}

pub(super) fn problems(environment: &Environment) -> Vec<FieldProblem> {
    let all = &environment.spec.depends_on;
    if all.len() > MAX_DEPENDENCIES {
        let message = format!("there are {} entries; keep to {MAX_DEPENDENCIES}", all.len());
        return vec![FieldProblem::new("spec.dependsOn", message)];
    }
    let problems = all.iter().enumerate().filter_map(|(index, dependency)| {
        let (field, message) = fault(environment, dependency).or_else(|| {
            let earlier = all[..index].iter().position(|other| other == dependency)?;
            Some(("", format!("{dependency} is also entry {earlier} of this list; keep one of them")))
        })?;
        Some(FieldProblem::new(format!("spec.dependsOn[{index}]{field}"), message))
    });
    problems.collect()
}

/// What is wrong with an entry, and in which of its fields. Nothing is read for such an entry.
pub fn fault(environment: &Environment, dependency: &Dependency) -> Option<(&'static str, String)> {
    let own_name = super::name(environment);
    let mut roles = Role::ALL.into_iter().filter(|role| role.wanted(&environment.spec).is_some());
    let is_own = match dependency.known_kind() {
        Some(Kind::DEPLOYMENT | Kind::SERVICE | Kind::DISRUPTION_BUDGET) => {
            roles.any(|role| object_name(own_name, role) == dependency.name)
        }
        kind => kind == Some(Kind::ENVIRONMENT) && dependency.name == own_name,
    };
    Some(match dependency.known_kind() {
        None if dependency.api_version().is_empty() => (".kind", NEEDS_API_VERSION.to_owned()),
        Some(kind) if NEVER_READ.contains(&kind) => {
            let advice = "depend on the object that makes it, or mount it, and the pods wait for it";
            (".kind", format!("podtailor never reads a {kind}; {advice}"))
        }
        Some(kind) if !kind.is_namespaced => (".kind", outside_the_namespace(kind)),
        _ if !names::is_dns_subdomain(&dependency.name) => {
            ("", format!("{:?} cannot be the name of an object; {}", dependency.name, names::DNS_SUBDOMAIN_RULE))
        }
        _ if is_own => {
            ("", format!("{dependency} is this Environment's own, so it would wait for itself; remove the entry"))
        }
        _ => (".readyWhen", rules(dependency).err()?),
    })
}

/// The verdict on every dependency of a kind that may not be read. `allowed` holds names such as `services`.
pub fn refusal(kind: Kind, allowed: &[String]) -> Option<Verdict> {
    let message = if !kind.is_namespaced {
        outside_the_namespace(kind)
    } else if Kind::WORKLOADS.contains(&kind) || allowed.contains(&kind.resource()) {
        return None;
    } else {
        let name = kind.resource();
        format!("the operator may not read this kind; add {name} to the chart's value environments.dependencyKinds")
    };
    Some(Verdict::new(ReadyState::Failed, "KindNotAllowed", &message))
}

fn outside_the_namespace(kind: Kind) -> String {
    format!("a {kind} is in no namespace; depend on an object of the Environment's own")
}

/// The rules in `readyWhen`. With none, the kind's own rule for Ready holds.
pub fn rules(dependency: &Dependency) -> Result<Vec<ReadyRule>, String> {
    ReadyRule::all_in(dependency.ready_when.as_deref().unwrap_or_default())
}

/// `sightings` are in the order of `dependsOn`.
pub(super) fn judge(environment: &Environment, sightings: &[Sighting]) -> Vec<JudgedDependency> {
    let wanted = environment.spec.depends_on.iter();
    wanted.zip(sightings).map(|(dependency, sighting)| judge_one(environment, dependency, sighting)).collect()
}

pub(super) fn previous<'a>(environment: &'a Environment, dependency: &Dependency) -> Option<&'a DependencyStatus> {
    // A well-known kind may be written with its apiVersion or without.
    let spelt_out = |it: &Dependency| Dependency {
        api_version: it.known_kind().map(|kind| kind.api_version.to_owned()).or(it.api_version.clone()),
        ..it.clone()
    };
    let statuses = &environment.status.as_ref()?.dependencies;
    statuses.iter().find(|status| spelt_out(&status.dependency) == spelt_out(dependency))
}

fn judge_one(environment: &Environment, dependency: &Dependency, sighting: &Sighting) -> JudgedDependency {
    let judged = |uid: Option<&str>, workload, verdict| JudgedDependency {
        dependency: dependency.clone(),
        uid: uid.map(str::to_owned),
        workload,
        verdict,
    };
    let previous = previous(environment, dependency);
    let previous_uid = previous.and_then(|status| status.uid.as_deref());
    let remembered = previous.and_then(outcome);
    // A failed Job's pods are deleted before or with it, and the exit code goes with them. So the verdict that was
    // stored first says the most.
    let is_remembered = |job: &Workload| remembered.is_some() && previous_uid == Some(&job.meta.uid);
    // A Job that came and went before the Environment was made is no run of this dependency.
    let overlapped = |job: &Workload| {
        let created = environment.metadata.creation_timestamp.as_ref().map(|time| time.0);
        previous_uid == Some(&job.meta.uid) || job.ended() >= created
    };

    match sighting {
        Sighting::Present(workload, verdict) if !(workload.meta.deleting && is_remembered(workload)) => {
            judged(Some(&workload.meta.uid), Some(workload.clone()), verdict.clone())
        }
        // Not seeing a Job for a moment must not wipe how it ended.
        Sighting::Other(uid, verdict) if uid.is_some() || remembered.is_none() || verdict.is_ready() => {
            judged(uid.as_deref(), None, verdict.clone())
        }
        Sighting::Deleted(job, verdict) if !is_remembered(job) && overlapped(job) => {
            judged(Some(&job.meta.uid), None, verdict.clone())
        }
        _ => match remembered {
            Some(verdict) => judged(previous_uid, None, verdict),
            None => judged(None, None, Verdict::not_found()),
        },
    }
}

/// How a Job ended, if the status says that it did.
fn outcome(status: &DependencyStatus) -> Option<Verdict> {
    let state = [ReadyState::Ready, ReadyState::Failed].into_iter().find(|state| state.as_str() == status.state)?;
    (status.dependency.known_kind() == Some(Kind::JOB)).then(|| Verdict::new(state, &status.reason, &status.message))
}
