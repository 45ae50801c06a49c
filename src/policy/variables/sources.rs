//! Where a variable's value comes from.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::Value;

use crate::api::selector::HasLabels;
use crate::api::tailoring::{AmountFormat, Field, Variable, VariableSource};
use crate::inventory::{AccountLookup, Namespace, workload_of};
use crate::pod::{LimitRange, Quantity, name_of, text};

/// What there is to read. A PodTemplate has only a namespace.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    pub namespace: &'a Namespace,
    pub labels: Option<&'a dyn HasLabels>,
    /// With the API server's defaults.
    pub pod: Option<&'a Value>,
    pub container: Option<&'a Value>,
    pub accounts: AccountLookup<'a>,
    /// They give amounts to a container that a policy adds. The pod's own containers have theirs already.
    pub limit_ranges: &'a [Arc<LimitRange>],
}

impl<'a> Sources<'a> {
    pub fn new(namespace: &'a Namespace, pod: Option<&'a Value>) -> Self {
        let labels = pod.map(|pod| &pod["metadata"]["labels"] as &dyn HasLabels);
        Self { namespace, labels, pod, container: None, accounts: &|_| None, limit_ranges: &[] }
    }

    #[must_use]
    pub fn with_accounts(self, accounts: AccountLookup<'a>) -> Self {
        Self { accounts, ..self }
    }

    /// None also when a source cannot be read, since no later one may stand in for it.
    pub fn value_of(self, variable: &'a Variable) -> Option<Cow<'a, str>> {
        for source in &variable.from {
            let value = self.read(source)?;
            if !value.is_empty() {
                let amount = source.amount().filter(|_| variable.adjusts_an_amount());
                return match amount {
                    Some((_, resource)) => adjusted(&value, resource, variable).map(Cow::from),
                    None => Some(value),
                };
            }
        }
        variable.default.as_deref().map(Cow::from)
    }

    /// The length of the longest value that it can have, apart from the sources that read a container.
    pub fn longest_value_of(self, variable: &'a Variable) -> usize {
        let values = variable.from.iter().filter_map(|source| self.read(source)).map(|value| value.len());
        values.chain(variable.default.as_ref().map(String::len)).max().unwrap_or_default()
    }

    /// A request or a limit as the API server will store it.
    fn amount_in(self, resources: &Value, side: &str, resource: &str) -> Value {
        let by_default = || {
            let (requests, limits) = LimitRange::joined(self.limit_ranges).missing_from(resources);
            if side == "limits" { limits } else { requests }.remove(resource)
        };
        let written = [side, "limits"].into_iter().find_map(|side| resources[side].get(resource));
        written.cloned().or_else(by_default).unwrap_or_default()
    }

    pub(super) fn read(self, source: &VariableSource) -> Option<Cow<'a, str>> {
        let amount = |side: &str, resource: &str| {
            let amount = self.amount_in(&self.pod.and(self.container)?["resources"], side, resource);
            // The spelling is the API server's, so that a manifest's preview gives what admission does. To the kubelet
            // a limit of 0 is no limit.
            let spelling = Quantity::spelling(&amount).filter(|amount| side != "limits" || amount != "0");
            Some(spelling.unwrap_or_default().into())
        };
        let value = match source {
            VariableSource { pod_label: Some(key), .. } => self.labels?.label(key).unwrap_or_default(),
            VariableSource { pod_annotation: Some(key), .. } => text(&self.pod?["metadata"]["annotations"][key]),
            VariableSource { namespace_label: Some(key), .. } => self.namespace.label(key).unwrap_or_default(),
            VariableSource { namespace_annotation: Some(key), .. } => {
                self.namespace.annotations.get(key).unwrap_or_default()
            }
            VariableSource { service_account_annotation: Some(key), .. } => {
                let account = (self.accounts)(text(&self.pod?["spec"]["serviceAccountName"]));
                return Some(
                    account.and_then(|it| it.annotations.get(key).map(str::to_owned)).unwrap_or_default().into(),
                );
            }
            VariableSource { container_request: Some(resource), .. } => return amount("requests", resource),
            VariableSource { container_limit: Some(resource), .. } => return amount("limits", resource),
            VariableSource { field, .. } => match (*field)? {
                Field::Namespace => &self.namespace.name,
                Field::ServiceAccount => text(&self.pod?["spec"]["serviceAccountName"]),
                Field::Workload => workload_of(self.pod?),
                Field::ContainerName => name_of(self.pod.and(self.container)?),
                Field::ContainerImage => text(&self.pod.and(self.container)?["image"]),
            },
        };
        Some(value.into())
    }
}

/// A container's amount of a resource after the variable's `percent`, `min`, `max` and `format`.
fn adjusted(amount: &str, resource: &str, variable: &Variable) -> Option<String> {
    let share = Quantity::of(&amount.into())?.percent(variable.percent.unwrap_or(100));
    // Only a core can be divided.
    let share = if resource == "cpu" { share.as_stored() } else { share.ceil() };
    let [min, max] = [&variable.min, &variable.max].map(|bound| bound.as_ref().and_then(Quantity::of));
    let bounded = share.max(min.unwrap_or(share));
    let bounded = bounded.min(max.unwrap_or(bounded));
    Some(match variable.format {
        Some(AmountFormat::Integer) => bounded.whole_units().to_string(),
        None => bounded.to_string(),
    })
}
