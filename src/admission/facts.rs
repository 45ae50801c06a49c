//! What admission knows beside the pod and the policies.

use std::sync::{Arc, LazyLock};

use serde_json::Value;

use crate::inventory::{AccountLookup, Namespace};
use crate::pod::{ConfigMapLookup, FieldSet, Holder, LimitRange, Plugins, ResourceQuota, RuntimeClass};
use crate::policy::variables::Sources;

/// The pod's namespace, and the objects from which the API server fills in a pod there.
#[derive(Clone, Copy)]
pub struct NamespaceFacts<'a> {
    pub namespace: &'a Namespace,
    /// The class that the cluster gives a pod which names none.
    pub default_priority_class: Option<&'a str>,
    pub limit_ranges: &'a [Arc<LimitRange>],
    pub runtime_classes: &'a [Arc<RuntimeClass>],
    /// Only those that require an amount of each container.
    pub quotas: &'a [Arc<ResourceQuota>],
    /// The 34 of Kubernetes 1.34. Without it, the newest version that podtailor knows is assumed.
    pub kubernetes_minor: Option<u32>,
    /// It is asked only for a ConfigMap on which the result depends.
    pub config_maps: ConfigMapLookup<'a>,
    /// It is asked only if a policy reads the pod's service account.
    pub accounts: AccountLookup<'a>,
}

/// A namespace with no name and nothing in it.
impl Default for NamespaceFacts<'_> {
    fn default() -> Self {
        static NAMELESS: LazyLock<Namespace> = LazyLock::new(Namespace::default);
        Self {
            namespace: &NAMELESS,
            default_priority_class: None,
            limit_ranges: &[],
            runtime_classes: &[],
            quotas: &[],
            kubernetes_minor: None,
            config_maps: &|_| None,
            accounts: &|_| None,
        }
    }
}

impl<'a> NamespaceFacts<'a> {
    pub(super) fn plugins(self) -> Plugins<'a> {
        Plugins::new(self.limit_ranges, self.runtime_classes)
    }

    /// What variables read of a pod that has the API server's defaults.
    pub(super) fn sources(self, pod: Option<&'a Value>) -> Sources<'a> {
        Sources { limit_ranges: self.limit_ranges, ..Sources::new(self.namespace, pod).with_accounts(self.accounts) }
    }

    /// A manifest's pod with what its LimitRanges and its RuntimeClass add before any policy is matched.
    pub fn fill_in(self, pod: Value) -> Value {
        self.plugins().fill_in(&pod).unwrap_or(pod)
    }

    /// For a pod of which only these fields were parsed. A LimitRange would take unparsed amounts for missing ones.
    pub(super) fn for_fields(self, parsed: FieldSet) -> Self {
        if parsed.has(Holder::Container, "resources") { self } else { Self { limit_ranges: &[], ..self } }
    }
}
