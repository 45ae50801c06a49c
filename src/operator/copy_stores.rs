//! What stands in the cluster under the names of copies: every ConfigMap that is a copy, and every Secret that has a
//! name which the chart allows.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::api::Kind;
use crate::api::copies::CopyKind;
use crate::cluster::{RawObject, Store, Watch};
use crate::inventory::LiveCopy;

pub struct CopyStores {
    config_maps: Arc<Store<LiveCopy>>,
    /// By name, since the right on Secrets allows only a watch of one name.
    secrets: BTreeMap<String, Arc<Store<LiveCopy>>>,
}

impl CopyStores {
    pub fn new(secret_names: &[String]) -> Self {
        let of_name = |name: &String| {
            let own_name = name.clone();
            // Each store is also shown the answers to writes of other names.
            let read = move |object: &RawObject| {
                (object.metadata.name == own_name).then(|| LiveCopy::read(CopyKind::Secret, object.json)).transpose()
            };
            (name.clone(), Store::new(read))
        };
        let config_maps =
            Store::new(|it| Ok(Some(LiveCopy::read(CopyKind::ConfigMap, it.json)?).filter(|it| it.is_ours)));
        Self { config_maps, secrets: secret_names.iter().map(of_name).collect() }
    }

    pub fn join(&self, watches: &mut Vec<Watch>) {
        for config_maps in watches.iter_mut().filter(|watch| watch.kind == Kind::CONFIG_MAP) {
            config_maps.add_sink(self.config_maps.clone());
        }
        watches.extend(self.secrets.iter().map(|(name, store)| Watch::new(Kind::SECRET, store.clone()).named(name)));
    }

    pub fn all(&self) -> impl Iterator<Item = (CopyKind, &Arc<Store<LiveCopy>>)> {
        [(CopyKind::ConfigMap, &self.config_maps)]
            .into_iter()
            .chain(self.secrets.values().map(|it| (CopyKind::Secret, it)))
    }

    /// None for a Secret's name that the chart does not allow.
    pub fn of(&self, kind: CopyKind, name: &str) -> Option<&Arc<Store<LiveCopy>>> {
        if kind == CopyKind::ConfigMap { Some(&self.config_maps) } else { self.secrets.get(name) }
    }
}
