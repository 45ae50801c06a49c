//! Writes and deletes a policy's PodTemplates.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::{Value, json};
use tokio::sync::OnceCell;

use super::publisher::NamespaceWrites;
use super::{faults, owner_of};
use crate::api::{Kind, PodDefaults};
use crate::cluster::Error;
use crate::fleet::owned::PublishedTemplate;
use crate::fleet::status::Publication;
use crate::inventory::{Key, Namespace, Owned};
use crate::operator::context::Context;
use crate::operator::reconcile::apply::{ApplyError, controlled_by};
use crate::operator::reconcile::resource::{Managed, Owner};
use crate::policy::{AcceptedPolicy, teams};

pub struct Templates {
    pub context: Arc<Context>,
    pub writes: Arc<NamespaceWrites>,
}

/// One content of a PodTemplate, which several namespaces can have in common.
struct TemplateVariant<'a> {
    template: PublishedTemplate<'a>,
    /// The fingerprint of what the API server makes of it.
    as_stored: OnceCell<Option<u64>>,
}

impl Templates {
    /// Deletes the PodTemplates of a team policy that is kept out of force. One that it shares passes to its peers.
    pub async fn withdraw(&self, resource: &PodDefaults) -> Result<(), Error> {
        let context = &*self.context;
        let owner = resource.owner();
        let owned = context.cache.pod_templates.owned_by(&owner.key.namespace, &owner.key.name);
        for template in owned.iter().filter(|it| teams::is_withdrawn(resource) && !it.is_shared) {
            context.delete_owned(&owner, Kind::POD_TEMPLATE, &template.key).await?;
        }
        Ok(())
    }

    /// Writes or deletes the policy's PodTemplate in each namespace.
    pub async fn publish(&self, policy: &AcceptedPolicy) -> Publication {
        let context = &*self.context;
        let installation = self.context.policies.installation();
        let namespaces = self.namespaces(policy);
        let key_in = |namespace: &Namespace| {
            let settled = policy.settled().filter(|settled| installation.publishes(settled, namespace))?;
            Some(Key::new(&namespace.name, settled.pod_template_name()))
        };
        let mut keys = BTreeSet::from_iter(namespaces.iter().filter_map(|namespace| key_in(namespace)));
        let Key { namespace, name } = policy.key();
        keys.extend(context.cache.pod_templates.owned_by(&namespace, &name).iter().map(|owned| owned.key.clone()));
        let names = BTreeSet::from_iter(keys.iter().map(|key| key.name.clone()));
        let sharing =
            BTreeMap::from_iter(names.iter().map(|name| (name, context.policies.sharing(name, policy.team()))));
        let mut variants = BTreeMap::new();
        let mut wanted = Vec::new();
        for key in keys {
            let namespace = context.cache.namespaces.get("", &key.namespace).filter(|namespace| !namespace.terminating);
            let variant = namespace.and_then(|namespace| {
                let members = sharing[&key.name].iter().filter_map(|member| member.settled());
                let mut members = Vec::from_iter(members.filter(|member| installation.publishes(member, &namespace)));
                members.sort_by_key(|member| member.precedence());
                let dedup_key = (!members.is_empty()).then(|| PublishedTemplate::dedup_key(&members, &namespace))?;
                let variant = || TemplateVariant {
                    template: PublishedTemplate::new(&members, &namespace),
                    as_stored: OnceCell::new(),
                };
                variants.entry(dedup_key).or_insert_with(variant);
                Some(dedup_key)
            });
            wanted.push((key, variant));
        }
        let variants = &variants;
        let written = self.writes.for_each(wanted, |(key, variant)| async move {
            let Some(variant) = variant else {
                let _turn = self.writes.turn().await;
                return faults(
                    context.delete_owned(&owner_of(policy), Kind::POD_TEMPLATE, &key).await.err().map(Into::into),
                );
            };
            faults(self.write(&key, &variants[&variant]).await.err())
        });
        let left_out = BTreeSet::from_iter(variants.values().flat_map(|variant| variant.template.left_out(policy)));
        Publication {
            namespaces: namespaces.len(),
            left_out: left_out.into_iter().map(str::to_owned).collect(),
            ..written.await
        }
    }

    /// Any of the policies that share a PodTemplate may write it, and all write the same.
    async fn write(&self, key: &Key, variant: &TemplateVariant<'_>) -> Result<(), ApplyError> {
        let context = &*self.context;
        let members = variant.template.policies();
        // A team cannot freeze what a cluster policy publishes.
        let last_word = members.iter().map(|member| member.tier()).max();
        let freezes = |policy: &AcceptedPolicy| policy.settings().suspend && Some(policy.tier()) >= last_word;
        if members.iter().any(|member| freezes(member)) {
            return Ok(());
        }
        let strongest = owner_of(members[0]);
        let mut object = variant.template.published_in(&key.namespace);
        let live = context.cache.pod_templates.get(&key.namespace, &key.name);
        let earlier = live.as_ref().and_then(|live| live.policy()).filter(|key| *key != strongest.key);
        // It passes from one policy to another in place, so that whoever reads it never finds it missing.
        let is_free = |key: &Key| {
            PodDefaults::cached(&context.cache, key).is_none_or(|it| teams::is_withdrawn(&it))
                || context.policies.get(key).is_some_and(|it| !freezes(&it))
        };
        let holder = match earlier.filter(is_free) {
            Some(key) => {
                if members.len() == 1 {
                    object["metadata"]["ownerReferences"] = json!([controlled_by(&strongest)]);
                }
                Owner { kind: Kind::of_policy(&key.namespace), key, ..strongest.clone() }
            }
            None if self.is_in_place(&strongest, variant, &object, live.as_deref()).await => return Ok(()),
            None => strongest.clone(),
        };
        let _turn = self.writes.turn().await;
        super::apply(context, &holder, &strongest, &object, "spec.template").await.map(drop)
    }

    /// A new leader remembers no apply. One dry run shows it what all copies of a variant should be.
    async fn is_in_place(
        &self,
        owner: &Owner,
        variant: &TemplateVariant<'_>,
        object: &Value,
        live: Option<&Owned>,
    ) -> bool {
        let context = &self.context;

        if context.is_applied(owner, object) {
            return true;
        }
        let is_its_own = |live: &&Owned| live.controller.as_ref().is_some_and(|(_, uid)| *uid == owner.uid);
        let Some(live) = live.filter(|live| is_its_own(live) && variant.template.policies().len() == 1) else {
            return false;
        };
        let dry_run = async || {
            let sample = variant.template.sample(&context.settings.namespace);
            let dry_run = context.api.dry_run_known_fields(Kind::POD_TEMPLATE, &sample).await;
            Some(Owned::from_json(dry_run.answer.ok()?).template)
        };
        let is_in_place = *variant.as_stored.get_or_init(dry_run).await == Some(live.template);
        if is_in_place {
            context.take_as_applied(owner, Kind::POD_TEMPLATE, object, live);
        }
        is_in_place
    }

    /// The namespaces that the policy reaches, without those that are being deleted.
    fn namespaces(&self, policy: &AcceptedPolicy) -> Vec<Arc<Namespace>> {
        let store = &self.context.cache.namespaces;
        let installation = self.context.policies.installation();
        let namespaces = match policy.namespaces() {
            // While a cluster policy is staged, its settled spec can name other namespaces.
            Some(names) if policy.staging().is_none() || policy.team().is_some() => {
                BTreeSet::from_iter(names).into_iter().filter_map(|name| store.get("", name)).collect()
            }
            _ => store.all(),
        };
        let reached =
            namespaces.iter().filter(|namespace| !namespace.terminating && installation.reaches(policy, namespace));
        reached.cloned().collect()
    }
}
