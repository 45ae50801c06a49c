//! What a policy does, in the form that the merge takes: to a new pod, and to the containers of `kubectl debug`.

use serde_json::{Value, json};

use crate::api::PodDefaultsSpec;
use crate::api::poddefaults::PolicyTemplate;
use crate::merge::Removal;
use crate::pod::extension::Extension;
use crate::pod::{ContainerList, EPHEMERAL, FieldSet, adds_a_container, is_unset, items};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Effect {
    /// `{metadata, spec}`.
    pub template: Value,
    pub removals: Vec<Removal>,
    /// Null without an override.
    pub overlay: Value,
    /// The fields of a pod that it can change.
    pub fields: FieldSet,
    /// Those of them that it fills in only where they are empty.
    pub filled_fields: FieldSet,
    /// Whether an `env` entry refers to its own name.
    pub extends: bool,
}

impl Effect {
    pub fn on_pods(spec: &PodDefaultsSpec) -> Self {
        let removals = removals(spec).filter(|removal| !removal.is_in_spec(EPHEMERAL)).collect();
        let overlay = if spec.r#override.is_empty() { Value::Null } else { for_pods(&spec.r#override) };
        Self::new(spec, for_pods(&spec.template), removals, overlay)
    }

    /// As an effect on a pod that has those as its only containers. None if the policy has none.
    pub fn on_debug_containers(spec: &PodDefaultsSpec) -> Option<Self> {
        let plain = ContainerList::PLAIN;
        let as_default = |mut removal: Removal| {
            (removal.0[1].field, removal.0[1].key) = (plain.field.to_owned(), Some(plain.every.to_owned()));
            removal
        };
        let removals = removals(spec).filter(|removal| removal.is_in_spec(EPHEMERAL)).map(as_default).collect();
        let [template, overlay] = [&spec.template, &spec.r#override].map(|template| {
            let Some(Value::Object(mut entry)) = items(&template.spec[EPHEMERAL]).first().cloned() else {
                return Value::Null;
            };
            entry.insert("name".into(), plain.every.into());
            json!({"spec": {plain.field: [entry]}})
        });
        Some(Self::new(spec, template, removals, overlay)).filter(|effect| {
            !(effect.template.is_null()
                && effect.overlay.is_null()
                && effect.removals.is_empty()
                && spec.images.is_empty())
        })
    }

    fn new(spec: &PodDefaultsSpec, template: Value, removals: Vec<Removal>, overlay: Value) -> Self {
        let parts = [&template, &overlay];
        let adds_one = parts.iter().flat_map(|part| ContainerList::all_in(&part["spec"])).any(adds_a_container);
        let added = if adds_one { FieldSet::of_a_bare_container() } else { FieldSet::NONE };
        let images =
            if spec.images.is_empty() { FieldSet::NONE } else { FieldSet::named("container.image spec.volumes") };
        let filled_fields = FieldSet::in_pod(&template) | added;
        let fields =
            filled_fields | removals.iter().map(Removal::fields).collect() | FieldSet::in_pod(&overlay) | images;
        let variables =
            parts.iter().flat_map(|part| ContainerList::all_in(&part["spec"])).flat_map(|it| items(&it["env"]));
        let extends = variables.filter_map(Extension::of).next().is_some();
        Self { template, removals, overlay, fields, filled_fields, extends }
    }
}

fn removals(spec: &PodDefaultsSpec) -> impl Iterator<Item = Removal> {
    spec.remove.iter().filter_map(|path| Removal::parse(path))
}

pub fn for_pods(template: &PolicyTemplate) -> Value {
    let mut template = json!(template);
    if let Some(Value::Object(pod)) = template.get_mut("spec") {
        pod.retain(|field, value| field != EPHEMERAL || is_unset(value));
        if let Some(account) = pod.remove("serviceAccount").filter(|account| !is_unset(account)) {
            pod.insert("serviceAccountName".into(), account);
        }
    }
    template
}
