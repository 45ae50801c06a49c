//! Makes policies into the layers of one merge, with what they read of the pod and its namespace.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::Value;

use crate::merge::{ContainerVariables, Layer, Note, Omission, Outcome, Step};
use crate::pod::{ContainerList, adds_a_container, name_of};
use crate::policy::fragment::container_fits;
use crate::policy::variables::{Filler, Sources};
use crate::policy::{AcceptedPolicy, Effect};

/// Each container before any policy: the pod's own, and an added one as its policy wrote it.
type OriginalContainers<'a> = BTreeMap<&'a str, &'a Value>;

/// A policy's templates, with the variables outside their container entries filled in.
struct FilledPolicy<'a> {
    policy: &'a AcceptedPolicy,
    effect: &'a Effect,
    template: Cow<'a, Value>,
    overlay: Cow<'a, Value>,
    /// The template's first.
    omitted: Vec<Omission>,
    of_template: usize,
}

/// The same, once all containers are known.
struct PolicyWithContainers<'a> {
    parts: &'a FilledPolicy<'a>,
    sources: Sources<'a>,
    originals: &'a OriginalContainers<'a>,
    unfit: Vec<&'a str>,
}

/// Calls `merge` with a layer for each policy, and with a note on each part that a variable keeps out of them.
pub fn with_layers<T>(
    policies: &[(&AcceptedPolicy, &Effect)],
    sources: Sources<'_>,
    merge: impl FnOnce(Vec<Layer<'_>>, Vec<Note>) -> T,
) -> T {
    let parts = Vec::from_iter(policies.iter().map(|(policy, effect)| FilledPolicy::new(policy, effect, sources)));
    let mut originals = OriginalContainers::new();
    if policies.iter().any(|(policy, _)| policy.reads_the_pod()) {
        let templates = parts.iter().map(|it| &*it.template).chain(parts.iter().map(|it| &*it.overlay));
        let entries = templates.flat_map(|template| ContainerList::all_in(&template["spec"]));
        let added = entries.filter(|entry| adds_a_container(entry));
        for container in sources.pod.into_iter().flat_map(|pod| ContainerList::all_in(&pod["spec"])).chain(added) {
            originals.entry(name_of(container)).or_insert(container);
        }
    }
    let reaches = Vec::from_iter(parts.iter().map(|parts| PolicyWithContainers::new(parts, sources, &originals)));
    merge(
        reaches.iter().map(PolicyWithContainers::layer).collect(),
        parts.iter().flat_map(FilledPolicy::notes).collect(),
    )
}

impl<'a> FilledPolicy<'a> {
    fn new(policy: &'a AcceptedPolicy, effect: &'a Effect, sources: Sources<'a>) -> Self {
        let filler = Filler { variables: &policy.rules().variables, sources: Some(sources) };
        let [(template, mut omitted), (overlay, of_overlay)] =
            [&effect.template, &effect.overlay].map(|part| filler.pod(part));
        let of_template = omitted.len();
        omitted.extend(of_overlay);
        Self { policy, effect, template, overlay, omitted, of_template }
    }

    fn notes(&self) -> impl Iterator<Item = Note> {
        self.omitted.iter().enumerate().map(|(index, Omission { path, value, skip })| Note {
            step: if index < self.of_template { Step::Template } else { Step::Override },
            ..Note::new(self.policy.shared_name().clone(), path.clone(), value.clone(), Outcome::Skipped(skip.clone()))
        })
    }
}

impl<'a> PolicyWithContainers<'a> {
    fn new(parts: &'a FilledPolicy<'a>, sources: Sources<'a>, originals: &'a OriginalContainers<'a>) -> Self {
        let unfit = parts.policy.rules().match_containers.iter().flat_map(|fragments| {
            originals
                .iter()
                .filter(|(_, container)| !fragments.iter().any(|fragment| container_fits(fragment, container)))
        });
        Self { parts, sources, originals, unfit: unfit.map(|(name, _)| *name).collect() }
    }

    fn layer(&self) -> Layer<'_> {
        let FilledPolicy { policy, effect, template, overlay, .. } = self.parts;
        let spec = policy.rules();
        Layer {
            tier: policy.tier(),
            removals: &effect.removals,
            overlay,
            as_written: [&effect.template, &effect.overlay],
            images: &spec.images,
            extends: effect.extends,
            variables: (!spec.variables.is_empty()).then_some(self),
            exclude_containers: &spec.exclude_containers,
            unfit_containers: &self.unfit,
            init_container_position: spec.init_container_position,
            ..Layer::new(policy.shared_name().clone(), template)
        }
    }
}

impl ContainerVariables for PolicyWithContainers<'_> {
    fn fill_in<'e>(&self, entry: &'e Value, container: &str) -> (Cow<'e, Value>, Vec<Omission>) {
        let sources = Some(Sources { container: self.originals.get(container).copied(), ..self.sources });
        Filler { variables: &self.parts.policy.rules().variables, sources }.container(entry, &self.parts.omitted)
    }
}
