//! Makes the cluster hold the objects of the generation in force.

use std::collections::HashSet;
use std::sync::Arc;

use futures::{StreamExt, stream};
use serde_json::Value;

use super::Memory;
use crate::api::Kind;
use crate::defaults::AcceptedPolicy;
use crate::defaults::census::Census;
use crate::defaults::owned::Template;
use crate::defaults::status::Publication;
use crate::inventory::{Key, Namespace, fingerprint};
use crate::operator::context::Context;
use crate::operator::reconcile::apply::{Applied, ApplyError};
use crate::operator::reconcile::events::Severity;
use crate::operator::reconcile::resource::Owner;

const WRITES_AT_ONCE: usize = 8;
/// The API server gives a whole request about 34 s.
const MOST_TIMEOUT_SECONDS: i32 = 25;

pub struct Publisher<'a> {
    pub context: &'a Context,
    pub owner: Owner,
    pub policy: &'a AcceptedPolicy,
}

impl Publisher<'_> {
    pub async fn publish(&self, namespaces: &[Arc<Namespace>], census: &Census, memory: &mut Memory) -> Publication {
        let template = Template::new(self.policy);
        let (webhook, mut errors) = tokio::join!(
            self.publish_webhook(census, &mut memory.probe),
            self.publish_templates(&template, namespaces)
        );
        let unreachable = webhook.unwrap_or_else(|error| {
            errors.push(error);
            None
        });
        let mut publication = Publication {
            namespaces: namespaces.len(),
            left_out: template.left_out,
            unreachable,
            ..Publication::default()
        };
        for error in errors {
            match error {
                ApplyError::Conflict { .. } => publication.conflicts.push(error.to_string()),
                ApplyError::Failed(error) if error.is_namespace_gone() => {}
                _ => publication.failures.push(error.to_string()),
            }
        }
        self.warn_of_long_timeouts(namespaces, memory);
        publication
    }

    /// One that fails does not hold up the rest.
    async fn publish_templates(&self, template: &Template<'_>, namespaces: &[Arc<Namespace>]) -> Vec<ApplyError> {
        let namespaces = if self.policy.spec().pod_template.enabled { namespaces } else { &[] };
        let wanted: HashSet<Key> =
            namespaces.iter().map(|namespace| Key::new(&namespace.name, template.name())).collect();
        let owned = self.context.cache.pod_templates.owned_by("", &self.owner.key.name);
        let mut keys: Vec<Key> =
            owned.iter().map(|owned| owned.key.clone()).filter(|key| !wanted.contains(key)).collect();
        keys.extend(wanted.iter().cloned());
        let wanted = &wanted;
        let writes = stream::iter(keys).map(|key| async move {
            match template.published_in(&key.namespace).filter(|_| wanted.contains(&key)) {
                Some(object) => self.apply(&object, "spec.template").await.err(),
                None => self.context.delete_owned(&self.owner, Kind::POD_TEMPLATE, &key).await.err().map(Into::into),
            }
        });
        writes.buffer_unordered(WRITES_AT_ONCE).filter_map(std::future::ready).collect().await
    }

    /// `fields` are those of the policy that decide the object, for whoever edited it by hand.
    pub(super) async fn apply(&self, object: &Value, fields: &str) -> Result<Applied, ApplyError> {
        let applied = self.context.apply(&self.owner, object).await?;
        if applied == Applied::Repaired {
            let (kind, key) = (object["kind"].as_str().unwrap_or_default(), Key::of(object));
            let message = format!(
                "{kind} {key} was edited or deleted, and is restored; change {fields} instead, or set spec.suspend"
            );
            self.context.events.publish(&self.owner, Severity::Warning, "DriftRepaired", &message);
        }
        Ok(applied)
    }

    /// Against a webhook that never answers, the API server waits out each matching policy's timeout in turn.
    fn warn_of_long_timeouts(&self, namespaces: &[Arc<Namespace>], memory: &mut Memory) {
        let names: Vec<&str> = namespaces.iter().map(|namespace| namespace.name.as_str()).collect();
        let summed = fingerprint(&(self.policy.generation(), names));
        if std::mem::replace(&mut memory.timeouts_summed, summed) == summed || !self.policy.spec().webhook.enabled {
            return;
        }
        let policies = self.context.policies.set();
        let sums = namespaces.iter().map(|namespace| {
            let webhooks = policies.reaching(namespace).map(|policy| &policy.spec().webhook);
            (
                webhooks.filter(|webhook| webhook.enabled).map(|webhook| webhook.timeout_seconds).sum::<i32>(),
                &namespace.name,
            )
        });
        if let Some((seconds, namespace)) = sums.max().filter(|(seconds, _)| *seconds > MOST_TIMEOUT_SECONDS) {
            let message = format!(
                "the timeouts of the policies in namespace {namespace} add up to {seconds} s, so a pod that they all \
                 match would be refused if the webhook hung; lower spec.webhook.timeoutSeconds, or join policies"
            );
            self.context.events.publish(&self.owner, Severity::Warning, "TimeoutsAddUp", &message);
        }
    }
}
