//! The leader's work on policies, in five parts of which none waits for another.
//!
//! - `status` accepts a generation, which puts it in force on every replica, and steps its rollout.
//! - `configurations` has the API server send its pods to the webhook.
//! - `publisher` keeps its copies and its PodTemplate in each namespace.
//! - `counting` counts the pods and workloads in its scope.
//! - `healing` deletes the pods that a withdrawn revision has stranded.
//!
//! The three in the middle report to `status`, which alone writes the policy's status.

mod accept;
mod configurations;
mod copies;
mod counting;
mod dependencies;
mod healing;
mod missed;
mod probe;
mod publisher;
mod reports;
mod restarts;
mod rollouts;
mod status;
mod subjects;
mod templates;

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::task::JoinSet;

use self::configurations::Configurations;
use self::counting::Counting;
use self::reports::Reports;
use super::context::Context;
use super::reconcile::apply::{Applied, ApplyError};
use super::reconcile::controller::{Controller, Queue};
use super::reconcile::events::Severity;
use super::reconcile::resource::Owner;
use crate::api::Kind;
use crate::fleet::status::Publication;
use crate::inventory::Key;
use crate::pod::text;
use crate::policy::AcceptedPolicy;

/// The longest pause before a failed write or probe is tried again.
/// No watch tells when someone else's object goes, a quota has room or a firewall opens.
const LONGEST_RETRY: Duration = Duration::from_secs(8);
const NEEDS: &[Kind] = &[Kind::POLICY, Kind::NAMESPACE, Kind::WEBHOOK_CONFIGURATION];

pub struct PolicyControllers {
    context: Arc<Context>,
    status: Controller<status::Reporter>,
    publisher: Controller<publisher::Publisher>,
    copies: Arc<copies::Copies>,
    configurations: Arc<Configurations>,
    counting: Arc<Counting>,
}

impl PolicyControllers {
    /// Called on every replica, before the cache fills.
    pub fn new(context: &Arc<Context>) -> Self {
        let queue = Queue::default();
        let configurations = Configurations::new(context, &queue);
        let counting = Counting::new(context, &queue);
        status::follow_places(context, queue.clone());
        let published = Arc::new(Reports::new(&queue));
        let to_publish = Queue::default();
        publisher::subscribe(context, &to_publish);
        let writes = Arc::<publisher::NamespaceWrites>::default();
        let copies = copies::Copies::new(context, &writes, [queue.clone(), to_publish.clone()]);
        let publisher = publisher::Publisher {
            context: context.clone(),
            templates: templates::Templates { context: context.clone(), writes },
            copies: copies.clone(),
            published: published.clone(),
            setbacks: Default::default(),
        };
        let status = status::Reporter {
            copies: copies.clone(),
            context: context.clone(),
            configurations: configurations.clone(),
            published,
            counting: counting.clone(),
            dependencies: dependencies::Dependencies::new(context, &queue),
            memories: Default::default(),
            turns: Default::default(),
        };
        Self {
            context: context.clone(),
            status: Controller::new(context, queue, status),
            publisher: Controller::new(context, to_publish, publisher),
            copies,
            configurations,
            counting,
        }
    }

    /// Runs on the leader, until it is dropped.
    pub async fn run(&self) {
        self.context.cache.listed(NEEDS).await;
        // These are tasks of their own, so that none keeps the Lease from being renewed.
        let mut tasks = JoinSet::new();
        tasks.spawn(self.configurations.clone().run());
        tasks.spawn_on(self.counting.clone().run(), &self.context.background);
        tasks.spawn_on(self.counting.clone().judge_content(), &self.context.background);
        tasks.spawn_on(copies::sweep(self.copies.clone()), &self.context.background);
        if self.context.settings.healing {
            let healer = healing::Healer::run(self.context.clone(), self.configurations.clone());
            tasks.spawn_on(healer, &self.context.background);
        }
        tokio::select! {
            _ = async { tokio::join!(self.status.run(), self.publisher.run()) } => {}
            _ = tasks.join_next() => {}
        }
    }
}

/// Applies one of a policy's objects. If that undoes a hand edit, an Event on `notified` names the policy's `fields`
/// to change instead.
async fn apply(
    context: &Context,
    owner: &Owner,
    notified: &Owner,
    object: &Value,
    fields: &str,
) -> Result<Applied, ApplyError> {
    let applied = context.apply(owner, object).await?;
    if applied == Applied::Repaired {
        let kind = text(&object["kind"]);
        let key = Key::of(object);
        let message = format!(
            "{kind} {key} was edited or deleted, and is restored; change {fields} instead, or set spec.suspend"
        );
        context.events.publish(notified, Severity::Warning, "DriftRepaired", &message);
    }
    Ok(applied)
}

fn owner_of(policy: &AcceptedPolicy) -> Owner {
    Owner { kind: policy.kind(), key: policy.key(), uid: policy.uid().to_owned() }
}

/// Sorts errors into a report. A namespace that is being deleted is no fault.
fn faults(errors: impl IntoIterator<Item = ApplyError>) -> Publication {
    let mut publication = Publication::default();
    for error in errors {
        match error {
            ApplyError::Conflict { .. } => publication.conflicts.push(error.to_string()),
            ApplyError::Failed(error) if error.is_namespace_gone() => {}
            _ => publication.failures.push(error.to_string()),
        }
    }
    publication
}
