//! The Environment controller.

mod apply;
mod followed;
mod observe;
#[cfg(test)]
mod tests;
mod triggers;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use parking_lot::Mutex;

use self::apply::{KeptFields, WriteHistory, Writer};
use self::followed::{Followed, RECHECK, is_cached};
use self::observe::Observer;
use super::context::Context;
use super::reconcile::cached::Cached;
use super::reconcile::controller::{Controller, Next, Queue, Reconciler};
use super::reconcile::resource::Managed;
use crate::api::conditions::{Phase, Summary};
use crate::api::{Environment, Kind};
use crate::cluster::Error;
use crate::environment::{self, status};
use crate::inventory::Key;

pub struct EnvironmentReconciler {
    context: Arc<Context>,
    kept_fields: KeptFields,
    followed: Followed,
    /// Only one reconcile of a resource runs at a time, so it takes its entry out and puts it back.
    histories: Mutex<HashMap<Key, WriteHistory>>,
}

pub fn controller(context: &Arc<Context>) -> Controller<EnvironmentReconciler> {
    let queue = Queue::default();
    triggers::subscribe(&context.cache, queue.clone());
    Controller::new(context, queue.clone(), EnvironmentReconciler::new(context, queue))
}

impl EnvironmentReconciler {
    fn new(context: &Arc<Context>, queue: Queue) -> Self {
        let followed = Followed::new(queue);
        Self { context: context.clone(), followed, kept_fields: KeptFields::default(), histories: Mutex::default() }
    }
}

impl Reconciler for EnvironmentReconciler {
    type Resource = Environment;

    const NEEDS: &[Kind] = &[
        Kind::ENVIRONMENT,
        Kind::SERVICE,
        Kind::DISRUPTION_BUDGET,
        Kind::DEPLOYMENT,
        Kind::STATEFUL_SET,
        Kind::DAEMON_SET,
        Kind::JOB,
        Kind::REPLICA_SET,
        Kind::POD,
    ];
    const AT_ONCE_IN_A_NAMESPACE: usize = 2;

    async fn reconcile(&self, environment: Arc<Cached<Environment>>) -> Result<Next, Error> {
        let context = &*self.context;
        if let Some(why) = environment.too_large() {
            return context.report_unusable(&**environment, why).await.map(|_| Next::AwaitChange);
        }
        let Some(environment) = environment.whole(&context.api).await? else { return Ok(Next::AwaitChange) };
        let observer = Observer { context, followed: &self.followed, environment: &environment };
        let built = environment::build(&environment);
        let fetched = async {
            context.adopt_orphans(&environment.owner()).await?;
            observer.for_plan(built.as_deref().unwrap_or_default()).await
        };
        let observed = match fetched.await {
            Ok(observed) => observed,
            Err(error) => {
                let observed = observer.cached(Timestamp::now());
                let plan = environment::plan(&environment, built, &observed);
                let failure = Summary::new(Phase::Reconciling, status::APPLY_FAILED, error.to_string());
                let report = status::summarise(&environment, &plan, &observed, Some(&failure), Timestamp::now());
                return context.report(&*environment, &report.status).await.and(Err(error));
            }
        };
        let plan = environment::plan(&environment, built, &observed);

        let mut history = self.histories.lock().remove(&environment.key()).unwrap_or_default();
        let setbacks =
            Writer::new(context, &environment, &self.kept_fields, &mut history).apply(&plan, &observed).await;
        self.histories.lock().insert(environment.key(), history);

        // The cache holds what was just written, so a Deployment that changed is not judged by its old status.
        let now = Timestamp::now();
        let observed = observer.cached(now);
        let report = status::summarise(&environment, &plan, &observed, setbacks.failure.as_ref(), now);
        context.report(&*environment, &report.status).await?;

        let status_changes_in = report.changes_at.and_then(|at| Duration::try_from(at.duration_since(now)).ok());
        // A verdict also rests on objects that trigger nothing, such as a CronJob's pods or a kind's definition.
        let followed = plan.dependencies.iter().filter(|it| !is_cached(&it.dependency));
        let rechecks = followed.map(|it| if it.verdict.is_ready() { RECHECK * 6 } else { RECHECK });
        let next = status_changes_in.into_iter().chain(setbacks.retry_in).chain(rechecks).min();
        setbacks.error.map_or(Ok(next.map_or(Next::AwaitChange, Next::After)), Err)
    }

    fn forget(&self, key: &Key) {
        self.histories.lock().remove(key);
        self.followed.keep_only(key, &BTreeSet::new());
    }
}
