//! The parts of a policy that judge and change a pod, in the form that matching and the merge take.

use serde_json::Value;

use super::effect::Effect;
use crate::api::poddefaults::InitContainerPosition;
use crate::api::tailoring::{Field, ImageRule, Variable};
use crate::api::{PodDefaultsSpec, Selector};
use crate::merge::glob;
use crate::pod::{ContainerList, FieldSet, Holder, entries};

/// The fields are the spec's, except that each [`Effect`] holds its share of `template`, `remove` and `override`.
#[derive(Debug)]
pub struct Rules {
    pub selector: Option<Selector>,
    pub r#match: Option<Vec<Value>>,
    pub exclude: Vec<Value>,
    pub match_containers: Option<Vec<Value>>,
    pub variables: Vec<Variable>,
    pub images: Vec<ImageRule>,
    pub exclude_containers: Vec<String>,
    pub init_container_position: InitContainerPosition,
    pub on_pods: Effect,
    pub on_debug_containers: Option<Effect>,
    /// Whether it has `remove`, `images` or `copies` and no template of either kind, which leaves nothing for a PodTemplate.
    pub only_edits: bool,
}

impl From<PodDefaultsSpec> for Rules {
    fn from(spec: PodDefaultsSpec) -> Self {
        let has_templates = !spec.template.is_empty() || !spec.r#override.is_empty();
        Self {
            on_pods: Effect::on_pods(&spec),
            on_debug_containers: Effect::on_debug_containers(&spec),
            only_edits: !has_templates
                && (!spec.remove.is_empty() || !spec.images.is_empty() || !spec.copies.is_empty()),
            selector: spec.selector,
            r#match: spec.r#match,
            exclude: spec.exclude,
            match_containers: spec.match_containers,
            variables: spec.variables,
            images: spec.images,
            exclude_containers: spec.exclude_containers,
            init_container_position: spec.init_container_position,
        }
    }
}

impl Rules {
    /// Every string, number and flag in `match`, `exclude` and `matchContainers` is compared with the pod.
    pub fn fragments(&self) -> impl Iterator<Item = &Value> {
        self.r#match.iter().flatten().chain(&self.exclude).chain(self.match_containers.iter().flatten())
    }

    /// How many passes over a pod the policy's fragments and conditions can take.
    pub fn matching_passes(&self) -> usize {
        fn passes(wanted: &Value) -> usize {
            match wanted {
                Value::String(pattern) => glob::passes(pattern),
                Value::Array(entries) => entries.iter().map(passes).sum::<usize>().max(1),
                Value::Object(fields) => fields.values().map(passes).sum::<usize>().max(1),
                _ => 1,
            }
        }
        let of_conditions = self.variables.iter().flat_map(|variable| variable.matches.iter().flatten());
        self.fragments().map(passes).chain(of_conditions.map(|pattern| glob::passes(pattern))).sum()
    }

    /// The fields of a pod that its fragments and variables read.
    pub fn fields_read(&self) -> FieldSet {
        let by_fragments = self.r#match.iter().flatten().chain(&self.exclude).map(FieldSet::in_pod);
        let in_containers = self.match_containers.iter().flatten().map(FieldSet::in_container);
        let by_variables = self.variables.iter().flat_map(|variable| &variable.from).map(|source| match source.field {
            Some(Field::ServiceAccount) => FieldSet::named("spec.serviceAccountName"),
            _ if source.service_account_annotation.is_some() => FieldSet::named("spec.serviceAccountName"),
            _ if source.reads_a_container() => FieldSet::named("container.image container.resources"),
            _ => FieldSet::NONE,
        });
        // A fragment can ask for a container by its name alone.
        let lists_containers = |it: &Value| entries(&it["spec"]).any(|(field, _)| ContainerList::is_named(field));
        let asks_for_containers = self.match_containers.is_some() || self.fragments().any(lists_containers);
        let names = FieldSet::named(if asks_for_containers { "container.name" } else { "" });
        let read: FieldSet = by_fragments.chain(in_containers).chain(by_variables).chain([names]).collect();
        // The API server's default pull policy follows from the image.
        let image =
            FieldSet::named(if read.has(Holder::Container, "imagePullPolicy") { "container.image" } else { "" });
        (read | image).and_entangled()
    }

    /// The patterns with which the merge searches a pod: the keys in `remove`, and `excludeContainers`.
    pub fn merge_patterns(&self) -> impl Iterator<Item = &str> {
        let effects = [&self.on_pods].into_iter().chain(&self.on_debug_containers);
        let segments = effects.flat_map(|effect| &effect.removals).flat_map(|removal| &removal.0);
        let keys = segments.filter_map(|segment| segment.key.as_deref());
        keys.chain(self.exclude_containers.iter().map(String::as_str))
    }
}
