//! Gathers what the cluster holds for one Environment.

use k8s_openapi::jiff::Timestamp;

use crate::api::environment::{Dependency, DependencyKind};
use crate::api::{Environment, Kind};
use crate::cluster::Error;
use crate::environment::strategy::{self, Neighbours, SINGLE_POD_ACCESS};
use crate::environment::{Live, Observed, Part, Role, Sighting, object_name};
use crate::inventory::{Key, Workload};
use crate::operator::cache::Cache;
use crate::operator::context::Context;
use crate::operator::reconcile::resource::Managed;
use crate::readiness::Verdict;

/// What the cache holds, and the few things that are worth a request before `parts` are written.
pub(super) async fn for_plan(context: &Context, environment: &Environment, parts: &[Part]) -> Result<Observed, Error> {
    let look = || cached(&context.cache, environment, Timestamp::now());
    let mut observed = look();
    if environment.spec.is_suspended() {
        return Ok(observed);
    }
    if observed.releases_a_change(environment, parts) {
        refresh_dependencies(context, environment).await?;
        observed = look();
    }
    for part in parts {
        observed.of_mut(part.role).neighbours.single_pod_claim = has_single_pod_claim(context, part).await?;
    }
    Ok(observed)
}

pub(super) fn cached(cache: &Cache, environment: &Environment, now: Timestamp) -> Observed {
    let namespace = environment.key().namespace;
    let [runtime, builder] = Role::ALL.map(|role| live(cache, environment, role, now));
    let dependencies = environment.spec.depends_on.iter();
    Observed { runtime, builder, dependencies: dependencies.map(|it| sighting(cache, &namespace, it, now)).collect() }
}

fn live(cache: &Cache, environment: &Environment, role: Role, now: Timestamp) -> Live {
    let Key { namespace, name } = environment.key();
    let deployment = cache.workloads.get(Kind::DEPLOYMENT, &namespace, &object_name(&name, role));
    let verdict =
        deployment.as_ref().map_or_else(Verdict::not_found, |deployment| cache.workloads.judge(deployment, now));
    let mut live = Live { deployment, verdict, neighbours: Neighbours::default() };
    // A pending pod of these may be evicted, so never one of someone else's Deployment.
    if let Some(deployment) = live.deployment.as_ref().filter(|_| live.owned_by(environment).is_some()) {
        live.neighbours.pods = cache.workloads.evidence(deployment).pods;
    }
    live
}

fn sighting(cache: &Cache, namespace: &str, dependency: &Dependency, now: Timestamp) -> Sighting {
    let Dependency { kind, name } = dependency;
    let judge = |workload: &Workload| cache.workloads.judge(workload, now);
    let ended = cache.workloads.ended_jobs.lock().job(&Key::new(namespace, name), now);
    match (cache.workloads.get((*kind).into(), namespace, name), ended.filter(|_| *kind == DependencyKind::Job)) {
        (Some(workload), _) => Sighting::Present(workload.clone(), judge(&workload)),
        (None, Some(job)) => Sighting::Deleted(job.clone(), judge(&job)),
        (None, None) => Sighting::Missing,
    }
}

/// One sync often changes a dependency and its Environment together. The watches are independent, so the cache can
/// show the new Environment beside the old, ready dependency.
async fn refresh_dependencies(context: &Context, environment: &Environment) -> Result<(), Error> {
    let namespace = environment.key().namespace;
    for Dependency { kind, name } in &environment.spec.depends_on {
        let kind = Kind::from(*kind);
        if let Some(object) = context.api.get(kind, &Key::new(&namespace, name)).await? {
            context.cache.absorb(kind, &object);
        }
    }
    Ok(())
}

/// Few Environments mount a claim, so asking is cheaper than watching every claim in the cluster.
async fn has_single_pod_claim(context: &Context, part: &Part) -> Result<bool, Error> {
    let namespace = Key::of(&part.deployment).namespace;
    for name in strategy::claims(&part.deployment) {
        let claim = context.api.get(Kind::CLAIM, &Key::new(&namespace, name)).await?.unwrap_or_default();
        if claim["spec"]["accessModes"]
            .as_array()
            .is_some_and(|modes| modes.iter().any(|mode| mode == SINGLE_POD_ACCESS))
        {
            return Ok(true);
        }
    }
    Ok(false)
}
