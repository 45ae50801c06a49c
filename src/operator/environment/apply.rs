//! Carries out a plan, in as few requests as keep its promises.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::api::conditions::{CONFLICT, Phase, Summary};
use crate::api::{Environment, Kind};
use crate::cluster::{Error, backoff};
use crate::environment::nudge::Nudges;
use crate::environment::status::{APPLY_FAILED, REJECTED};
use crate::environment::{EnvironmentPlan, LiveRole, Observed, Role, RoleObjects, RolePlan, RoleStep, object_name};
use crate::inventory::{Key, fingerprint};
use crate::operator::context::Context;
use crate::operator::reconcile::apply::{Applied, ApplyError};
use crate::operator::reconcile::events::Severity;
use crate::operator::reconcile::resource::{Managed, Owner};
use crate::pod::dropped::{Fields, dropped_fields};

/// Someone else's Service or budget is not watched, so a conflict with one is looked at again.
const CONFLICT_RETRY: Duration = Duration::from_secs(4);
/// A quota or an admission rule can change with no sign to us.
const LONGEST_REJECTION_RETRY: Duration = Duration::from_secs(60);
/// Where on the backoff curve a rejection starts, about 3 s: it seldom heals as quickly as a failed request.
const FIRST_REJECTION_STEP: u32 = 5;
/// Map keys count as fields, so their number has no bound of its own.
const MAX_KEPT_FIELDS: usize = 4096;

/// The pod fields that the API server has been seen to keep. A template made of these needs no dry run to prove it.
#[derive(Default)]
pub(super) struct KeptFields(Mutex<BTreeSet<String>>);

/// What one Environment's reconciles pass on to each other. Losing it costs a request or two, and no more.
#[derive(Default)]
pub(super) struct WriteHistory {
    nudges: HashMap<Role, Nudges>,
    /// By kind and name.
    rejections: HashMap<(String, Key), Rejection>,
}

/// Keeps a rejected object from being sent again on every event.
struct Rejection {
    /// The fingerprint of the object that was rejected.
    object: u64,
    message: String,
    count: u32,
    retry_at: Instant,
}

#[derive(Default)]
pub(super) struct Setbacks {
    /// The first thing that went wrong, for the status.
    pub failure: Option<Summary>,
    /// A request that failed, and is worth repeating soon.
    pub error: Option<Error>,
    pub retry_in: Option<Duration>,
}

pub(super) struct Writer<'a> {
    context: &'a Context,
    owner: Owner,
    kept_fields: &'a KeptFields,
    history: &'a mut WriteHistory,
    setbacks: Setbacks,
}

/// A write did not happen, and the [`Setbacks`] say why.
struct Stopped;

impl<'a> Writer<'a> {
    pub fn new(
        context: &'a Context,
        environment: &Environment,
        kept_fields: &'a KeptFields,
        history: &'a mut WriteHistory,
    ) -> Self {
        Self { context, owner: environment.owner(), kept_fields, history, setbacks: Setbacks::default() }
    }

    pub async fn apply(mut self, plan: &EnvironmentPlan, observed: &Observed) -> Setbacks {
        let mut may_change = self.check(&plan.changes().collect::<Vec<_>>()).await.is_ok();
        for planned @ RolePlan { role, step, .. } in &plan.roles {
            let written = match step {
                RoleStep::Change(part) if may_change => {
                    self.write(&part.deployment).await.inspect_err(|_| may_change = false)
                }
                RoleStep::Maintain(part) => self.write(&part.deployment).await,
                RoleStep::Remove if may_change => self.remove(*role, Kind::DEPLOYMENT).await,
                _ => Err(Stopped),
            };
            // A failure is in the setbacks, and holds up neither the nudge nor the other role.
            match written {
                Ok(()) => self.companions(*role, step.part()).await,
                Err(Stopped) => _ = self.scale(planned, observed.of(*role)).await,
            }
            let _ = self.nudge(*role, observed.of(*role)).await;
        }
        self.setbacks
    }

    /// Writes the objects that go with a role's Deployment, and removes those that are not wanted.
    async fn companions(&mut self, role: Role, part: Option<&RoleObjects>) {
        let service = part.and_then(|part| part.service.as_ref());
        let budget = part.and_then(|part| part.budget.as_ref());
        for (kind, wanted) in [(Kind::SERVICE, service), (Kind::DISRUPTION_BUDGET, budget)] {
            let _ = match wanted {
                Some(object) => self.write(object).await,
                None => self.remove(role, kind).await,
            };
        }
    }

    /// Makes sure that the API server takes every changed Deployment, with each field that it knows, before any is
    /// written.
    async fn check(&mut self, changes: &[&RoleObjects]) -> Result<(), Stopped> {
        changes.iter().try_for_each(|part| self.not_lately_rejected(&part.deployment))?;
        for (index, RoleObjects { role, deployment, .. }) in changes.iter().enumerate() {
            let pod = pod_spec(deployment);
            let mut fields = Fields::of(pod).into_paths().collect();
            // The first is its own test: if it is rejected, nothing has been written.
            if index == 0 && self.kept_fields.has_all(&fields) {
                continue;
            }
            let stored = self.context.dry_run(&self.owner, deployment).await;
            let stored = stored.map_err(|error| self.stop(deployment, error))?;
            let mut dropped = dropped_fields(pod, pod_spec(&stored));
            if !dropped.is_empty() {
                let known = self.without_unknown_fields(*role, deployment).await?;
                dropped = dropped_fields(pod_spec(&known), pod_spec(&stored));
                fields = Fields::of(pod_spec(&known)).into_paths().collect();
            }
            if !dropped.is_empty() {
                let message = format!(
                    "spec.{role}: this cluster would drop {} from the pod, because its feature gate is off or an \
                     admission rule removes it; remove it from the Environment, or have the cluster keep it",
                    dropped.join(", ")
                );
                return Err(self.reject(deployment, message));
            }
            self.kept_fields.add(fields);
        }
        Ok(())
    }

    /// The Deployment as this version of Kubernetes can take it. An event names what that leaves out.
    async fn without_unknown_fields(&mut self, role: Role, deployment: &Value) -> Result<Value, Stopped> {
        let dry_run = self.context.api.dry_run_known_fields(Kind::DEPLOYMENT, deployment).await;
        // A refusal is no setback here, since the Deployment may well exist already.
        if let Err(error) = dry_run.answer
            && matches!(error.failure.code(), None | Some(429 | 500..))
        {
            return Err(self.fail(error));
        }
        let unknown = dropped_fields(pod_spec(deployment), pod_spec(&dry_run.sent));
        if !unknown.is_empty() {
            let message = format!(
                "spec.{role}: this cluster does not know {}, so the pods go without it; upgrade Kubernetes, or remove it",
                unknown.join(", ")
            );
            let occasion = fingerprint(&(role.to_string(), pod_spec(deployment))).to_string();
            self.context.events.warn_once(&self.owner, &occasion, "FieldIgnored", &message);
        }
        Ok(dry_run.sent)
    }

    async fn write(&mut self, object: &Value) -> Result<(), Stopped> {
        self.not_lately_rejected(object)?;
        let applied = self.context.apply(&self.owner, object).await.map_err(|error| self.stop(object, error))?;
        let (kind, key) = identity(object);
        if applied == Applied::Repaired {
            let message = format!(
                "{kind} {} was edited or deleted, and has been put back; change the Environment instead (poolsize, \
                 builder.replicas, image, podspec), or set spec.suspend",
                key.name
            );
            self.context.events.publish(&self.owner, Severity::Warning, "DriftRepaired", &message);
        }
        self.history.rejections.remove(&(kind, key));
        Ok(())
    }

    async fn remove(&mut self, role: Role, kind: Kind) -> Result<(), Stopped> {
        self.context.delete_owned(&self.owner, kind, &self.key(role)).await.map_err(|error| self.fail(error))?;
        Ok(())
    }

    /// Sets only the replicas. It is a patch, since an apply that held only the size would remove every other field of
    /// ours.
    async fn scale(&mut self, planned: &RolePlan, live: &LiveRole) -> Result<(), Stopped> {
        let Some((replicas, deployment)) = planned.scale_to.zip(live.deployment.as_ref()) else { return Ok(()) };
        let patch = json!({"metadata": {"uid": deployment.meta.uid}, "spec": {"replicas": replicas}});
        let answer = self.context.api.merge_patch(Kind::DEPLOYMENT, &self.key(planned.role), &patch).await;
        self.context.cache.absorb(Kind::DEPLOYMENT, &answer.map_err(|error| self.fail(error))?);
        Ok(())
    }

    /// Replaces pods that stay pending. It evicts them, so that the operator needs no right to go past a disruption
    /// budget.
    async fn nudge(&mut self, role: Role, live: &LiveRole) -> Result<(), Stopped> {
        let due = self.history.nudges.entry(role).or_default().due(&live.neighbours.pods);
        for pod in &due {
            if self.context.api.evict(&pod.meta.key(), &pod.meta.uid).await.map_err(|error| self.fail(error))? {
                let message = format!("replaced the pending pod {}, so that the scheduler tries again", pod.meta.name);
                self.context.events.publish(&self.owner, Severity::Normal, "PendingPodReplaced", &message);
            }
        }
        if !due.is_empty() {
            self.history.nudges.entry(role).or_default().done();
        }
        Ok(())
    }

    fn key(&self, role: Role) -> Key {
        Key::new(&self.owner.key.namespace, &object_name(&self.owner.key.name, role))
    }

    fn not_lately_rejected(&mut self, object: &Value) -> Result<(), Stopped> {
        let Some(rejection) = self.history.rejections.get(&identity(object)) else { return Ok(()) };
        let wait = rejection.retry_at.saturating_duration_since(Instant::now());
        if wait.is_zero() || rejection.object != fingerprint(object) {
            return Ok(());
        }
        Err(self.setbacks.record(Summary::new(Phase::Stalled, REJECTED, &rejection.message), Some(wait)))
    }

    fn stop(&mut self, object: &Value, error: ApplyError) -> Stopped {
        match error {
            ApplyError::Conflict { .. } => {
                self.setbacks.record(Summary::new(Phase::Stalled, CONFLICT, error.to_string()), Some(CONFLICT_RETRY))
            }
            ApplyError::Rejected { .. } => self.reject(object, error.to_string()),
            ApplyError::Failed(error) => self.fail(error),
        }
    }

    fn reject(&mut self, object: &Value, message: String) -> Stopped {
        let identity = identity(object);
        let object = fingerprint(object);
        let earlier = self.history.rejections.get(&identity).filter(|earlier| earlier.object == object);
        let count = earlier.map_or(FIRST_REJECTION_STEP, |earlier| earlier.count.saturating_add(1));
        let wait = backoff::delay(count, LONGEST_REJECTION_RETRY);
        let failure = Summary::new(Phase::Stalled, REJECTED, &message);
        self.history.rejections.insert(identity, Rejection { object, message, count, retry_at: Instant::now() + wait });
        self.setbacks.record(failure, Some(wait))
    }

    fn fail(&mut self, error: Error) -> Stopped {
        let stopped = self.setbacks.record(Summary::new(Phase::Reconciling, APPLY_FAILED, error.to_string()), None);
        // The Environment goes with its namespace, so there is nothing to try again.
        if !error.is_namespace_gone() {
            self.setbacks.error.get_or_insert(error);
        }
        stopped
    }
}

impl Setbacks {
    fn record(&mut self, failure: Summary, retry_in: Option<Duration>) -> Stopped {
        self.failure.get_or_insert(failure);
        self.retry_in = self.retry_in.into_iter().chain(retry_in).min();
        Stopped
    }
}

impl KeptFields {
    fn has_all(&self, fields: &BTreeSet<String>) -> bool {
        fields.is_subset(&self.0.lock())
    }

    fn add(&self, fields: BTreeSet<String>) {
        let mut kept = self.0.lock();
        if kept.len() > MAX_KEPT_FIELDS {
            kept.clear();
        }
        kept.extend(fields);
    }
}

fn pod_spec(deployment: &Value) -> &Value {
    &deployment["spec"]["template"]["spec"]
}

fn identity(object: &Value) -> (String, Key) {
    (object["kind"].as_str().unwrap_or_default().to_owned(), Key::of(object))
}
