//! Gathers what a policy's rollout is about, from the cache and from the API server.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use kube::api::ListParams;
use tokio::time::Instant;

use crate::api::rollout::{Restart, RolloutStatus, parts_of_label, workload_label};
use crate::api::{Kind, PodDefaults};
use crate::cluster::Error;
use crate::fleet::rollout::{BudgetAllowance, RolloutObserver, RolloutScope, RolloutWorkload, TemplateFacts};
use crate::inventory::{Namespace, PodSource, SlimPod, Timestamp, Workload};
use crate::operator::context::Context;
use crate::operator::reconcile::resource::Managed;
use crate::pod::pod_content;
use crate::policy::AcceptedPolicy;

const RESTARTABLE: [Kind; 3] = [Kind::DEPLOYMENT, Kind::STATEFUL_SET, Kind::DAEMON_SET];
/// The most templates that one look fetches, so that a large scope cannot delay a halt.
const MOST_FETCHED: usize = 50;
/// For each budget in it, a list is used for this much longer. A short list is made anew for every look.
const BUDGET_LIFE: Duration = Duration::from_millis(20);

/// The answers of the API server that one look leaves to the next.
#[derive(Default)]
pub struct RolloutFetches {
    /// The policy's generation, revision and settled revision that the templates were judged by.
    judged_by: (i64, String, Option<String>),
    /// By a workload's UID, its generation and what that template showed.
    templates: HashMap<String, (i64, TemplateFacts)>,
    /// The budgets by their namespace, and until when they may be used.
    budgets: HashMap<String, Vec<BudgetAllowance>>,
    budgets_expire: Option<Instant>,
}

/// One policy's rollout, as its status has it.
pub struct RolloutSubject<'a> {
    pub context: &'a Context,
    pub policy: &'a AcceptedPolicy,
    pub status: &'a RolloutStatus,
}

pub struct RolloutLook {
    pub scope: RolloutScope,
    /// Whether some templates are still to be fetched.
    pub is_partial: bool,
    /// How long the scan of the cache took.
    pub cost: Duration,
}

pub async fn gather(subject: &RolloutSubject<'_>, fetched: &mut RolloutFetches) -> Result<RolloutLook, Error> {
    let RolloutSubject { context, policy, status } = *subject;
    let is_restarting = policy.pace().is_some() && status.ending.is_none();
    if is_restarting && (status.halt.is_none() || status.restarts.iter().any(Restart::is_for_the_edit)) {
        fetched.list_budgets(context, policy).await?;
    } else {
        fetched.budgets.clear();
    }
    let started = Instant::now();
    let mut scope = scan(subject, &fetched.budgets).await;
    let cost = started.elapsed();
    let mut is_partial = false;
    if is_restarting || policy.staging().is_some() || !status.restarts.is_empty() {
        fetched.fill_in_templates(subject, &mut scope.workloads).await?;
        is_partial = scope.workloads.iter().any(|workload| workload.template.is_none());
    } else {
        fetched.templates = HashMap::new();
    }
    Ok(RolloutLook { scope, is_partial, cost })
}

async fn scan(subject: &RolloutSubject<'_>, budgets: &HashMap<String, Vec<BudgetAllowance>>) -> RolloutScope {
    let RolloutSubject { context, policy, status } = *subject;
    let cache = &context.cache;
    let policies = context.policies.set();
    let mut other_restarts = restarts_of_others(context, policy);
    let recorded = HashSet::<_>::from_iter(status.restarts.iter().map(|restart| &*restart.uid));
    // An edit can have taken a namespace out of both scopes since one of its workloads was restarted.
    let touched =
        HashSet::<_>::from_iter(status.restarts.iter().filter_map(|it| Some(parts_of_label(&it.workload)?.1)));
    let namespaces = cache.namespaces_of(policy);
    let mut scope = RolloutScope::default();
    for namespace in &namespaces {
        let is_reached = policies.installation().reaches(policy, namespace);
        if !is_reached && !touched.contains(&*namespace.name) {
            continue;
        }
        scope.leaves_out_a_namespace |= is_reached && !namespace.terminating && !policy.rollout_selects(namespace);
        let observer = RolloutObserver {
            policies: &policies.unpacked_for(&namespace.name),
            policy,
            namespace,
            budgets: budgets.get(&namespace.name).map_or(&[], Vec::as_slice),
            now: Timestamp::now(),
        };
        let stores = RESTARTABLE.into_iter().filter_map(|kind| cache.workloads.of(kind));
        for workload in Vec::from_iter(stores.flat_map(|store| store.in_namespace(&namespace.name))) {
            let uid = &*workload.meta.uid;
            if let Some(observed) =
                observer.workload(&workload, &cache.workloads.evidence(&workload), recorded.contains(uid))
            {
                let other_restarts = other_restarts.remove(uid).unwrap_or_default();
                scope.workloads.push(RolloutWorkload { other_restarts, ..observed });
            }
            tokio::task::consume_budget().await;
        }
        scope.foreign_pods.extend(foreign_pods(context, &observer, namespace));
    }
    // The sort is stable, so those of one risk stay in the order of namespace, kind and name.
    scope.workloads.sort_by_key(|workload| workload.risk);
    scope
}

/// By a workload's UID, what the other policies have recorded of it.
fn restarts_of_others(context: &Context, policy: &AcceptedPolicy) -> HashMap<String, Vec<Restart>> {
    let mut by_uid = HashMap::<_, Vec<_>>::new();
    for other in PodDefaults::all(&context.cache) {
        let is_paused = other.spec.suspend || !other.spec.webhook.enabled;
        if !is_paused && other.metadata.uid.as_deref() != Some(policy.uid()) {
            let restarts = other.status.iter().flat_map(|status| &status.rollout).flat_map(|rollout| &rollout.restarts);
            restarts.for_each(|restart| by_uid.entry(restart.uid.clone()).or_default().push(restart.clone()));
        }
    }
    by_uid
}

/// Names one pod that lacks the edit for each controller that keeps pods running and cannot be restarted, such as an
/// Argo Rollout's ReplicaSet.
fn foreign_pods(context: &Context, observer: &RolloutObserver<'_>, namespace: &Namespace) -> Vec<String> {
    let workloads = &context.cache.workloads;
    let sets = workloads.replica_sets.in_namespace(&namespace.name);
    let is_foreign_set = |owner: Option<Kind>| owner != Some(Kind::DEPLOYMENT);
    let foreign_sets = sets.iter().filter(|set| is_foreign_set(set.meta.owner.as_ref().and_then(|owner| owner.kind)));
    let foreign_sets = HashSet::<_>::from_iter(foreign_sets.map(|set| &set.meta.uid));
    let is_foreign = |pod: &Arc<SlimPod>| {
        pod.meta.owner.as_ref().is_some_and(|owner| owner.kind.is_none() || foreign_sets.contains(&owner.uid))
    };
    let mut by_controller = BTreeMap::new();
    for pod in workloads.pods.in_namespace(&namespace.name).into_iter().filter(is_foreign) {
        let controller = pod.workload().to_owned();
        if pod.is_active() && !by_controller.contains_key(&controller) && observer.lacks_edit(&pod) {
            by_controller.insert(controller, workload_label(Kind::POD, &namespace.name, &pod.meta.name));
        }
    }
    by_controller.into_values().collect()
}

impl RolloutFetches {
    /// Only the budgets that podtailor makes are watched, since nothing else needs the others.
    async fn list_budgets(&mut self, context: &Context, policy: &AcceptedPolicy) -> Result<(), Error> {
        if self.budgets_expire.is_some_and(|time| Instant::now() < time) {
            return Ok(());
        }
        let namespace = policy.team().unwrap_or_default();
        let listed = context.api.list(Kind::DISRUPTION_BUDGET, namespace, ListParams::default()).await?;
        self.budgets_expire = Some(Instant::now() + BUDGET_LIFE * u32::try_from(listed.len()).unwrap_or(u32::MAX));
        self.budgets.clear();
        for budget in listed.iter().filter_map(BudgetAllowance::read) {
            self.budgets.entry(budget.key.namespace.clone()).or_default().push(budget);
        }
        Ok(())
    }

    async fn fill_in_templates(
        &mut self,
        subject: &RolloutSubject<'_>,
        workloads: &mut [RolloutWorkload],
    ) -> Result<(), Error> {
        let RolloutSubject { context, policy, status } = *subject;
        let judged_by = (policy.generation(), policy.revision().to_owned(), status.settled_revision.clone());
        if self.judged_by != judged_by {
            self.templates.clear();
            self.judged_by = judged_by;
        }
        let present = HashSet::<_>::from_iter(workloads.iter().map(|workload| &workload.uid));
        self.templates.retain(|uid, _| present.contains(uid));
        let known = |templates: &HashMap<String, (i64, TemplateFacts)>, workload: &RolloutWorkload| {
            let (generation, facts) = templates.get(&workload.uid)?;
            (*generation == workload.generation).then(|| facts.clone())
        };
        workloads.iter_mut().for_each(|workload| workload.template = known(&self.templates, workload));

        // Those that can halt the rollout come first.
        let open = status.restarts.iter().filter(|restart| restart.is_under_way() || restart.awaits_proof());
        let open = HashSet::<_>::from_iter(open.map(|restart| &restart.uid));
        let mut unknown = Vec::from_iter(workloads.iter_mut().filter(|workload| workload.template.is_none()));
        unknown.sort_by_key(|it| (!open.contains(&it.uid) && it.symptom.is_none(), !it.is_in_share));
        for workload in unknown.into_iter().take(MOST_FETCHED) {
            self.templates
                .extend(fetch_template(context, policy, workload).await?.map(|it| (workload.uid.clone(), it)));
            workload.template = known(&self.templates, workload);
        }
        Ok(())
    }
}

/// With the generation that it is of. None for a workload that has gone.
async fn fetch_template(
    context: &Context,
    policy: &AcceptedPolicy,
    workload: &RolloutWorkload,
) -> Result<Option<(i64, TemplateFacts)>, Error> {
    let Some(json) = context.api.get_text(workload.kind, &workload.key).await? else { return Ok(None) };
    let live = pod_content(&json).ok().flatten();
    let source = live.and_then(|live| PodSource::new(workload.kind, live));
    let Some((source, namespace)) = source.zip(context.cache.namespaces.get("", &workload.key.namespace)) else {
        // No policy changes a pod that is too large to be read.
        return Ok(Some((workload.generation, TemplateFacts::default())));
    };
    let policies = context.policies.set().unpacked_for(&namespace.name);
    let facts = context
        .cache
        .within(&namespace, &policies, |facts| TemplateFacts::of(&source, &policies, policy.name(), facts));
    // What is read of a pod's metadata leaves out the generation.
    let record = Workload::read(workload.kind, &mut serde_json::Deserializer::from_str(&json));
    Ok(record.ok().map(|record| (record.generation, facts)))
}
