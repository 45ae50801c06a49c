//! Sorts the input's objects by what a preview does with them, and checks each.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use itertools::Itertools;
use serde_json::Value;

use super::accounts::Accounts;
use super::config_maps::ConfigMaps;
use super::copies::KnownSources;
use super::plugins::PluginObjects;
use super::population::{self, PodGroup};
use super::workload;
use crate::api::copies::CopyKind;
use crate::api::{self, Environment, FieldProblem, Kind, PodDefaults};
use crate::cli::target::Target;
use crate::convert;
use crate::environment::{self, RoleObjects};
use crate::fleet::edit::Quota;
use crate::inventory::{Key, Namespace, PodSource};
use crate::manifest::schema::{self, UnknownFields, known, resource};
use crate::manifest::{Diagnostic, Findings, Manifest, Packed};
use crate::merge::lint;
use crate::policy::AcceptedPolicy;

const OVERLAYS: [&str; 4] =
    ["spec.runtime.container", "spec.runtime.podspec", "spec.builder.container", "spec.builder.podspec"];

/// An object that there is something to say about.
pub enum Item {
    /// By name.
    Policy(String),
    Environment(BuiltEnvironment),
    Workload(PodSource),
}

impl Item {
    /// The objects that make its pods.
    pub fn into_workloads(self) -> Vec<PodSource> {
        match self {
            Self::Policy(_) => Vec::new(),
            Self::Workload(workload) => vec![workload],
            Self::Environment(BuiltEnvironment { parts, .. }) => {
                parts.into_iter().filter_map(|part| PodSource::new(Kind::DEPLOYMENT, part.deployment)).collect()
            }
        }
    }
}

/// An [`Item`] while the rest of the input is read.
pub enum PackedItem {
    Policy(String),
    /// With its namespace.
    Environment(Packed<Environment>, String),
    Workload(Kind, Packed<Value>),
}

impl PackedItem {
    /// With its namespace. None for a policy.
    pub fn address(&self) -> Option<(Target, String)> {
        match self.unpack() {
            Item::Policy(_) => None,
            Item::Workload(workload) => Some((Target::of(&workload), workload.namespace().to_owned())),
            Item::Environment(BuiltEnvironment { name, parts }) => {
                Some((Target { kind: Kind::ENVIRONMENT, name }, Key::of(&parts.first()?.deployment).namespace))
            }
        }
    }

    pub fn unpack(&self) -> Item {
        let item = match self {
            Self::Policy(name) => Some(Item::Policy(name.clone())),
            Self::Environment(it, namespace) => {
                BuiltEnvironment::new(it.unpack(), namespace).ok().map(Item::Environment)
            }
            Self::Workload(kind, value) => PodSource::new(*kind, value.unpack()).map(Item::Workload),
        };
        item.expect("it was built in the same way before it was packed")
    }
}

pub struct BuiltEnvironment {
    pub name: String,
    pub parts: Vec<RoleObjects>,
}

impl BuiltEnvironment {
    pub fn new(mut environment: Environment, namespace: &str) -> Result<Self, Vec<FieldProblem>> {
        environment.metadata.namespace = Some(namespace.to_owned());
        let parts = environment::build(&environment)?;
        Ok(Self { name: environment.metadata.name.unwrap_or_default(), parts })
    }
}

#[derive(Default)]
pub struct Contents {
    /// In the input's order.
    pub items: Vec<PackedItem>,
    pub policies: Vec<AcceptedPolicy>,
    pub namespaces: BTreeMap<String, Namespace>,
    pub plugin_objects: PluginObjects,
    pub config_maps: ConfigMaps,
    pub accounts: Accounts,
    pub sources: KnownSources,
    pub quotas: Vec<Quota>,
    /// Where the pods to be previewed are.
    pub pod_namespaces: BTreeSet<String>,
    /// A tool whose manifests are in the input, and need `convert` first.
    pub other_tool: Option<&'static str>,
    /// Where each policy and namespace stood last, by kind and name.
    places: HashMap<(String, String), Diagnostic>,
}

impl Contents {
    pub fn of_pods_in(namespace: &str) -> Self {
        Self { pod_namespaces: [namespace.to_owned()].into(), ..Self::default() }
    }

    /// `namespace` is for objects that name none.
    pub fn read(
        objects: impl Iterator<Item = Manifest>,
        namespace: &str,
        unknown: UnknownFields,
        findings: &mut Findings,
    ) -> Self {
        let mut contents = Self::default();
        for object in objects {
            let kind = Kind::of(object.api_version(), object.kind());
            let namespace = object.namespace().unwrap_or(namespace);
            if kind.is_some_and(|kind| kind != Kind::POLICY) {
                findings.errors.extend(object.impossible_namespace());
                contents.pod_namespaces.insert(namespace.to_owned());
            }
            match kind {
                Some(Kind::POLICY | Kind::TEAM_POLICY) => contents.add_policy(&object, namespace, unknown, findings),
                Some(Kind::ENVIRONMENT) => {
                    let accept = |it: Environment| {
                        let packed = PackedItem::Environment(Packed::new(&it), namespace.to_owned());
                        BuiltEnvironment::new(it, namespace).map(|_| packed)
                    };
                    contents.items.extend(resource::read(&object, unknown, findings, accept));
                    note_ignored(&object, &OVERLAYS, findings);
                }
                Some(kind) => {
                    let workload = workload::read(kind, &object, namespace, findings);
                    contents.items.extend(workload.map(|it| PackedItem::Workload(kind, Packed::new(&it.value))));
                }
                None if (object.group(), object.kind()) == ("", Kind::QUOTA.name) => {
                    let mut quota = object.value.clone();
                    json_patch::merge(&mut quota, &serde_json::json!({"metadata": {"namespace": namespace}}));
                    contents.quotas.push(Quota(quota));
                    contents.plugin_objects.add(&object, namespace, findings);
                }
                None if (object.group(), object.kind()) == ("", Kind::CONFIG_MAP.name) => {
                    contents.config_maps.add(&object, namespace, findings);
                    contents.sources.add(CopyKind::ConfigMap, &object, namespace, findings);
                }
                None if (object.group(), object.kind()) == ("", Kind::SERVICE_ACCOUNT.name) => {
                    contents.accounts.add(&object, namespace)
                }
                None if (object.group(), object.kind()) == ("", Kind::SECRET.name) => {
                    contents.sources.add(CopyKind::Secret, &object, namespace, findings);
                }
                None if contents.plugin_objects.add(&object, namespace, findings) => {}
                None => contents.add_other(&object, findings),
            }
        }
        contents.policies.iter_mut().for_each(|policy| contents.sources.fill(policy, None));
        contents
    }

    fn add_policy(&mut self, object: &Manifest, namespace: &str, unknown: UnknownFields, findings: &mut Findings) {
        let accept = |policy: PodDefaults| AcceptedPolicy::accept(&policy);
        let Some(policy) = resource::read_policy(object, namespace, unknown, findings, accept) else { return };
        note_ignored(object, &["spec.template.spec", lint::OVERRIDE], findings);
        if object.namespace().is_some() && policy.team().is_none() {
            let message = "ignored, since a policy is cluster-scoped; spec.namespaces says where it applies";
            findings.notes.push(object.diagnose("metadata.namespace", message));
        }
        if self.is_first_of_its_name(object, policy.name(), findings) {
            self.items.push(PackedItem::Policy(policy.name().to_owned()));
        }
        self.policies.push(policy);
    }

    fn add_other(&mut self, object: &Manifest, findings: &mut Findings) {
        if object.group() == api::GROUP {
            findings.errors.push(resource::unknown_kind(object));
        } else if (object.group(), object.kind()) == ("", "Namespace") {
            if let Some(namespace) = schema::check_built_in(object, known::named_object(), findings) {
                findings.errors.extend(object.impossible_namespace());
                self.is_first_of_its_name(object, object.name(), findings);
                self.namespaces.insert(object.name().to_owned(), Namespace::of_manifest(&namespace));
            }
        } else if let Some(meant) = meant_type(object) {
            findings.notes.push(object.diagnose("", format!("passed over; did you mean {meant}?")));
        } else {
            self.other_tool = self.other_tool.or(convert::tool_of(object));
        }
    }

    /// As with `kubectl apply`, the later of two stands. A note says so.
    fn is_first_of_its_name(&mut self, object: &Manifest, name: &str, findings: &mut Findings) -> bool {
        let key = (object.kind().to_owned(), name.to_owned());
        let Some(earlier) = self.places.insert(key, object.diagnose("", "")) else { return true };
        findings.notes.push(object.diagnose("", format!("it takes the place of {earlier}")));
        false
    }
}

/// Reads the templates at `paths` as they were written, since checking them against the schema drops each `null`.
fn note_ignored(object: &Manifest, paths: &[&str], findings: &mut Findings) {
    for path in paths {
        let template = path.split('.').fold(&object.value, |value, field| &value[field]);
        // The check has a note of its own on a map's `null`.
        let ignored = lint::ignored(template, path).into_iter().map(|it| object.diagnose(&it.path, it.message));
        let noted = findings.notes.iter().rev().take_while(|note| note.object == object.diagnose("", "").object);
        let noted: HashSet<String> = noted.map(|note| note.path.clone()).collect();
        findings.notes.extend(ignored.filter(|note| !noted.contains(&note.path)));
    }
}

/// The type that an object of another kind was probably meant to have, when a slip in it would hide the object. What
/// `convert` reads is no slip.
pub fn meant_type(object: &Manifest) -> Option<String> {
    if convert::tool_of(object).is_some() {
        return None;
    }
    Kind::NAMEABLE.into_iter().find_map(|known| {
        let is_near = |typed: &str, name: &str| api::nearest(typed, [name]).is_some() && typed.len() <= name.len() + 1;
        let has_its_group = known.api_version == object.api_version();
        let lacks_its_group = object.group().is_empty() || is_near(object.group(), known.group());
        let is_slip =
            has_its_group && is_near(object.kind(), known.name) || lacks_its_group && object.kind() == known.name;
        is_slip.then(|| format!("{} {}", known.api_version, known.name))
    })
}

/// The input's pods and workloads. An Environment that was saved with its Deployments counts by those.
pub fn pod_groups(items: &[PackedItem]) -> Vec<PodGroup> {
    let items = items.iter().sorted_by_key(|item| matches!(item, PackedItem::Environment(..)));
    population::groups(items.flat_map(|item| item.unpack().into_workloads()))
}
