//! A template's variable is a default, so it gives way to one that the container takes from a ConfigMap. Kubernetes
//! would let the `env` entry hide it.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;

use super::fields::Merger;
use super::{Layer, Step, Winner};
use crate::pod::{ConfigMapKeys, ConfigMapSource, Object, config_map_sources, items, name_of, text};

/// Of one container's ConfigMaps. Each of a policy's variables is looked for in each, and a pod's author chooses how many.
const MOST_SOURCES: usize = 32;

/// A container's `envFrom`, as it was before the templates were laid on it.
pub struct OwnEnvFrom<'a> {
    list: &'a Value,
    /// The ConfigMaps are looked up only once a template has a variable that they could hold.
    found: OnceCell<Vec<(ConfigMapSource<'a>, Arc<ConfigMapKeys>)>>,
}

impl<'a> OwnEnvFrom<'a> {
    /// A copy of the container's list, if it has one and this step of the merge gives defaults.
    pub fn list_of(merger: &Merger<'_>, container: &Value) -> Option<Value> {
        let gives_defaults = merger.step == Step::Template && merger.winner == Winner::Own;
        if gives_defaults { container.get("envFrom").cloned() } else { None }
    }

    pub fn new(list: &'a Value) -> Self {
        Self { list, found: OnceCell::new() }
    }

    /// A template's container entry without the variables that lose, which are noted. None if no variable loses.
    pub fn without_losers(
        &self,
        merger: &mut Merger<'_>,
        layer: &Layer<'_>,
        entry: &Value,
        container: &Object,
    ) -> Option<Value> {
        let variables = entry["env"].as_array()?;
        let listed = HashSet::<_>::from_iter(container.get("env").into_iter().flat_map(items).map(name_of));
        let mut kept = Vec::new();
        for variable in variables {
            let name = name_of(variable);
            // A name that the container lists in `env` is an ordinary clash.
            let winner = if listed.contains(name) { None } else { self.config_map_with(name, layer) };
            match winner {
                Some(config_map) => {
                    let to = merger.path.field("envFrom").key(config_map);
                    merger.at_field("env", |merger| merger.at_key(name, |merger| merger.lose(variable, to)));
                }
                None => kept.push(variable),
            }
        }
        (kept.len() < variables.len()).then(|| {
            let mut entry = entry.clone();
            entry["env"] = kept.into_iter().cloned().collect();
            entry
        })
    }

    /// A source from which the container could take this variable, and whose keys are not known: a Secret, or a ConfigMap
    /// that has not arrived.
    pub fn unknown_source_of(&self, variable: &str, layer: &Layer<'_>) -> Option<String> {
        let mut fitting = items(self.list).iter().rev().filter(|source| variable.starts_with(text(&source["prefix"])));
        let absent = || {
            let mut sources = config_map_sources(self.list).take(MOST_SOURCES);
            sources.find(|source| variable.starts_with(source.prefix) && (layer.config_maps)(source.name).is_none())
        };
        match fitting.find_map(|source| source["secretRef"]["name"].as_str()) {
            Some(secret) => Some(format!("Secret {secret}")),
            None => absent().map(|source| format!("ConfigMap {} (not found)", source.name)),
        }
    }

    /// The name of the ConfigMap from which the container takes this variable.
    pub fn config_map_with(&self, variable: &str, layer: &Layer<'_>) -> Option<&'a str> {
        let found = self.found.get_or_init(|| {
            let sources = config_map_sources(self.list).take(MOST_SOURCES);
            sources.filter_map(|source| (layer.config_maps)(source.name).map(|keys| (source, keys))).collect()
        });
        let holds_it = |(source, keys): &&(ConfigMapSource<'a>, Arc<ConfigMapKeys>)| {
            variable.strip_prefix(source.prefix).is_some_and(|key| keys.contains(key))
        };
        found.iter().find(holds_it).map(|(source, _)| source.name)
    }
}
