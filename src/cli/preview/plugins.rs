//! The LimitRanges, quotas and RuntimeClasses that a preview knows, from the input and from a cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};
use kube::api::ListParams;
use serde_json::{Value, json};

use super::if_allowed;
use crate::api::Kind;
use crate::cli::CommandError;
use crate::cluster::Api;
use crate::manifest::schema::{self, known};
use crate::manifest::{Findings, Manifest};
use crate::pod::{LimitRange, Quantity, ResourceQuota, RuntimeClass, entries, items, name_of, text};

const AMOUNTS: [&str; 5] = ["default", "defaultRequest", "max", "maxLimitRequestRatio", "min"];
const LISTS_AT_ONCE: usize = 8;

#[derive(Clone, Default)]
pub struct PluginObjects {
    /// By namespace and name.
    limit_ranges: BTreeMap<String, BTreeMap<String, Arc<LimitRange>>>,
    /// By namespace and name.
    quotas: BTreeMap<String, BTreeMap<String, Arc<ResourceQuota>>>,
    runtime_classes: BTreeMap<String, Arc<RuntimeClass>>,
}

impl PluginObjects {
    /// Says whether the object is of one of the three kinds. Of two with one name the later stands.
    pub fn add(&mut self, object: &Manifest, namespace: &str, findings: &mut Findings) -> bool {
        let mut check = |schema: Value| schema::check_built_in(object, &schema, findings);
        match (object.group(), object.kind()) {
            ("", "LimitRange") => {
                let item = known::object(AMOUNTS.map(|field| (field, json!({"type": "object"}))));
                let spec = known::object([("limits", json!({"type": "array", "items": item}))]);
                let Some(range) = check(known::resource("spec", spec)) else { return true };
                findings.errors.extend(malformed_amounts(&range).into_iter().map(|(path, amount)| {
                    object.diagnose(&path, format!("{amount} is not a quantity; write it like 500m, 2, 128Mi or 1G"))
                }));
                let in_namespace = self.limit_ranges.entry(namespace.to_owned()).or_default();
                in_namespace.insert(object.name().to_owned(), LimitRange::read(&range).into());
            }
            ("", "ResourceQuota") => {
                let list = json!({"type": "array", "items": {"type": "string"}});
                let rule = known::object([("values", list.clone())]);
                let selector = known::object([("matchExpressions", json!({"type": "array", "items": rule}))]);
                let fields = [("hard", json!({"type": "object"})), ("scopes", list), ("scopeSelector", selector)];
                let mut schema = known::resource("spec", known::object(fields));
                schema["required"] = json!(["metadata"]);
                let named = check(schema).map(|quota| (object.name().to_owned(), ResourceQuota::read(&quota).into()));
                self.quotas.entry(namespace.to_owned()).or_default().extend(named);
            }
            ("node.k8s.io", "RuntimeClass") => {
                let mut schema = known::named_object().clone();
                schema["properties"]["scheduling"] = known::object([("nodeSelector", known::string_map())]);
                let class = check(schema).map(|class| (object.name().to_owned(), RuntimeClass::read(&class).into()));
                self.runtime_classes.extend(class);
            }
            _ => return false,
        }
        true
    }

    /// Adds those of a cluster that the input does not replace, as far as a field of a pod `matters`. Each namespace
    /// is listed by itself, since its users seldom may list them all.
    pub async fn add_stored(
        &mut self,
        api: &Api,
        namespaces: &BTreeSet<String>,
        matters: &dyn Fn(&str) -> bool,
    ) -> Result<(), CommandError> {
        let is_set = |fields: &[&str]| fields.iter().any(|field| matters(field));
        let list = async |kind: Kind| {
            let list_one =
                async |namespace: &String| if_allowed(api.list(kind, namespace, ListParams::default()).await);
            stream::iter(namespaces).map(list_one).buffered(LISTS_AT_ONCE).try_concat().await
        };
        let changes_amounts = is_set(&["containers", "initContainers", "resources"]);
        if changes_amounts || is_set(&["activeDeadlineSeconds", "affinity", "priorityClassName"]) {
            for quota in list(Kind::QUOTA).await? {
                let in_namespace = self.quotas.entry(text(&quota["metadata"]["namespace"]).into()).or_default();
                in_namespace.entry(name_of(&quota["metadata"]).into()).or_insert(ResourceQuota::read(&quota).into());
            }
        }
        if changes_amounts || self.has_scoped_quotas() {
            for range in list(Kind::LIMIT_RANGE).await? {
                let in_namespace = self.limit_ranges.entry(text(&range["metadata"]["namespace"]).into()).or_default();
                in_namespace.entry(name_of(&range["metadata"]).into()).or_insert(LimitRange::read(&range).into());
            }
        }
        if !namespaces.is_empty() && is_set(&["runtimeClassName", "nodeSelector", "affinity"]) {
            for class in if_allowed(api.list(Kind::RUNTIME_CLASS, "", ListParams::default()).await)? {
                let class = RuntimeClass::read(&class);
                self.runtime_classes.entry(class.name.clone()).or_insert(class.into());
            }
        }
        Ok(())
    }

    pub fn limit_ranges(&self, namespace: &str) -> Vec<Arc<LimitRange>> {
        self.limit_ranges.get(namespace).into_iter().flat_map(BTreeMap::values).cloned().collect()
    }

    /// Those that require an amount.
    pub fn quotas(&self, namespace: &str) -> Vec<Arc<ResourceQuota>> {
        let all = self.quotas.get(namespace).into_iter().flat_map(BTreeMap::values);
        all.filter(|quota| !quota.required.is_empty()).cloned().collect()
    }

    pub fn has_scoped_quotas(&self) -> bool {
        self.quotas.values().flat_map(BTreeMap::values).any(|quota| !quota.scopes.is_empty())
    }

    pub fn runtime_classes(&self) -> Vec<Arc<RuntimeClass>> {
        self.runtime_classes.values().cloned().collect()
    }
}

fn malformed_amounts(range: &Value) -> Vec<(String, &Value)> {
    let mut malformed = Vec::new();
    for (index, item) in items(&range["spec"]["limits"]).iter().enumerate() {
        for field in AMOUNTS {
            let amounts = entries(&item[field]).filter(|(_, amount)| Quantity::of(amount).is_none());
            malformed.extend(amounts.map(|(name, amount)| (format!("spec.limits[{index}].{field}.{name}"), amount)));
        }
    }
    malformed
}
