//! Gathers what the cluster holds for one Environment.

use std::sync::Arc;

use k8s_openapi::jiff::Timestamp;

use super::followed::{Followed, is_cached};
use crate::api::environment::Dependency;
use crate::api::names::is_dns_subdomain;
use crate::api::{Environment, Kind};
use crate::cluster::{BackendIndex, Error, VerdictInputs};
use crate::environment::strategy::{self, Neighbours};
use crate::environment::{LiveRole, Observed, Role, RoleObjects, Sighting, dependencies, object_name};
use crate::inventory::Key;
use crate::operator::context::Context;
use crate::operator::reconcile::resource::Managed;
use crate::readiness::{ReadyRule, Verdict, judge_by_rules, judge_ended_job_by_rules};

#[derive(Clone, Copy)]
pub(super) struct Observer<'a> {
    pub context: &'a Context,
    pub followed: &'a Followed,
    pub environment: &'a Environment,
}

impl Observer<'_> {
    /// What the cache holds, and the few things that are worth a request before `parts` are written.
    pub async fn for_plan(self, parts: &[RoleObjects]) -> Result<Observed, Error> {
        self.followed.follow(self.context, self.environment).await?;
        let mut observed = self.cached(Timestamp::now());
        if self.environment.spec.is_suspended() {
            return Ok(observed);
        }
        if observed.releases_a_change(self.environment, parts) {
            self.refresh_dependencies().await?;
            observed = self.cached(Timestamp::now());
        }
        for part in parts {
            observed.of_mut(part.role).neighbours.exclusive_claim = self.has_exclusive_claim(part).await?;
        }
        Ok(observed)
    }

    pub fn cached(self, now: Timestamp) -> Observed {
        let [runtime, builder] = Role::ALL.map(|role| self.live(role, now));
        let sight =
            |dependency| self.sighting(dependency, now).unwrap_or_else(|verdict| Sighting::Other(None, *verdict));
        Observed { runtime, builder, dependencies: self.environment.spec.depends_on.iter().map(sight).collect() }
    }

    fn live(self, role: Role, now: Timestamp) -> LiveRole {
        let Key { namespace, name } = self.environment.key();
        let workloads = &self.context.cache.workloads;
        let deployment = workloads.get(Kind::DEPLOYMENT, &namespace, &object_name(&name, role));
        let verdict =
            deployment.as_ref().map_or_else(Verdict::not_found, |deployment| workloads.judge(deployment, now));
        let mut live = LiveRole { deployment, verdict, neighbours: Neighbours::default() };
        // A pending pod of these may be evicted, so never one of someone else's Deployment.
        if let Some(deployment) = &live.deployment
            && live.owned_by(self.environment).is_some()
        {
            live.neighbours.pods = workloads.evidence(deployment).pods;
        }
        live
    }

    fn sighting(self, dependency: &Dependency, now: Timestamp) -> Result<Sighting, Box<Verdict>> {
        let key = Key::new(&self.environment.key().namespace, &dependency.name);
        let workloads = &self.context.cache.workloads;
        let kind = self.followed.kind(self.context, self.environment, dependency)?;
        let rules = dependencies::rules(dependency).unwrap_or_default();
        let present = if is_cached(dependency) {
            let workload = workloads.get(kind, &key.namespace, &key.name);
            workload.map(|workload| Sighting::Present(workload.clone(), workloads.judge(&workload, now)))
        } else {
            self.followed.find(kind, &key.namespace, dependency)?.map(|object| {
                let backends = &BackendIndex::default();
                let usual = VerdictInputs { objects: &self.followed.objects, workloads, backends, now }.judge(&object);
                let verdict = judge_by_rules(&rules, Some(&object.content), usual);
                match &object.workload {
                    Some(workload) => Sighting::Present(Arc::new(workload.clone()), verdict),
                    None => Sighting::Other(Some(object.meta.uid.to_string()), verdict),
                }
            })
        };
        let ended = if kind == Kind::JOB { workloads.ended_jobs.lock().job(&key, now) } else { None };
        Ok(match (present, ended) {
            (Some(sighting), _) => sighting,
            _ if rules.iter().any(ReadyRule::is_deletion) => {
                Sighting::Other(None, judge_by_rules(&rules, None, Verdict::not_found()))
            }
            (None, Some(job)) => {
                Sighting::Deleted(job.clone(), judge_ended_job_by_rules(&rules, workloads.judge(&job, now)))
            }
            (None, None) => Sighting::Missing,
        })
    }

    /// One sync often changes a dependency and its Environment together. The watches are independent, so the cache can
    /// show the new Environment beside the old, ready dependency.
    async fn refresh_dependencies(self) -> Result<(), Error> {
        let namespace = self.environment.key().namespace;
        for dependency in &self.environment.spec.depends_on {
            if let Ok(kind) = self.followed.kind(self.context, self.environment, dependency)
                && let Some(object) = self.context.api.get(kind, &Key::new(&namespace, &dependency.name)).await?
            {
                self.context.cache.absorb(kind, &object);
                self.followed.absorb(kind, &namespace, &object);
            }
        }
        Ok(())
    }

    /// Few Environments mount a claim, so asking is cheaper than holding every claim and volume of the cluster.
    async fn has_exclusive_claim(self, part: &RoleObjects) -> Result<bool, Error> {
        let api = &self.context.api;
        let namespace = self.environment.key().namespace;
        for name in strategy::claims(&part.deployment) {
            let claim = api.get(Kind::CLAIM, &Key::new(&namespace, name)).await?.unwrap_or_default();
            let volume = match claim["spec"]["volumeName"].as_str().filter(|name| is_dns_subdomain(name)) {
                Some(name) => api.get(Kind::VOLUME, &Key::cluster(name)).await?,
                None => None,
            };
            if strategy::is_exclusive(&claim, &volume.unwrap_or_default()) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
