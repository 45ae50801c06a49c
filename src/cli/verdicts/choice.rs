//! The flags that choose objects: by name, by kind, by label, from manifests, or all in a namespace.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use clap::builder::BoolishValueParser;
use itertools::Itertools;
use serde_json::Value;

use super::operands::{Operands, impossible_name};
use super::selection::{USUAL, with_labels};
use super::{Address, ObjectSelection, SelectionScope, selector};
use crate::api::{Catalog, Kind, Selector, names};
use crate::cli::connection::NamespaceFlag;
use crate::cli::input::Files;
use crate::cli::{CommandError, output};
use crate::cluster::Api;
use crate::inventory::{Definition, controller_of};
use crate::manifest::{Diagnostic, Manifest};
use crate::pod::{items, name_of, text};
use crate::readiness::ReadyRule;

/// This advice follows an error about an object that `--all-kinds=false` would pass over.
pub(super) const OR_ONLY_WORKLOADS: &str = "; or judge only the workloads, with --all-kinds=false";

/// To be flattened into a command's arguments.
#[derive(clap::Args, Debug)]
#[command(about = None, long_about = None)]
pub struct SelectionArgs {
    /// Of any kind, as for kubectl: deploy/web svc/web, or pvc data logs, or cronjobs [default: the namespace's workloads]
    #[arg(value_name = "KIND/NAME")]
    pub targets: Vec<String>,
    #[command(flatten)]
    pub files: Files,
    /// Judge every object in -f; =false judges only workloads, Environments and policies [default: true]
    #[arg(long, requires = "filename", value_name = "BOOL", value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    pub all_kinds: Option<bool>,
    /// In place of Ready: condition=TYPE[=VALUE], jsonpath='{.PATH}'[=VALUE], create or delete; may be repeated
    #[arg(long = "for", value_name = "RULE")]
    pub rules: Vec<ReadyRule>,
    /// Only objects with these labels, such as app=web,tier!=db
    #[arg(short = 'l', long, value_parser = selector::parse)]
    pub selector: Option<Selector>,
    /// Every object of KIND, as KIND alone does
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    pub namespace: NamespaceFlag,
    /// Look in every namespace
    #[arg(short = 'A', long)]
    pub all_namespaces: bool,
}

/// What is known before a cluster is asked.
pub struct ParsedSelection<'a> {
    operands: Operands<'a>,
    /// The headings of the objects in `-f` that get a row.
    objects: Vec<Manifest>,
    /// The kinds that the CustomResourceDefinitions in `-f` define. The cluster may not serve them yet.
    defined: Vec<(Kind, Arc<Definition>)>,
}

impl SelectionArgs {
    pub(super) fn operands(&self) -> Result<Operands<'_>, CommandError> {
        if let Some(word) =
            self.targets.iter().find(|word| self.all_kinds.is_some() && matches!(word.as_str(), "true" | "false"))
        {
            return Err(format!("write --all-kinds={word}, with the =").into());
        }
        let operands = Operands::read(&self.targets)?;
        let widens = self.selector.is_some() || self.all || self.all_namespaces;
        if widens && matches!(&operands, Operands::Named(named) if !named.is_empty()) {
            return Err("a name cannot be used with -l, -A or --all; give the KIND alone".into());
        }
        if self.rules.len() > 1 && self.rules.iter().any(ReadyRule::is_deletion) {
            return Err("--for=delete cannot hold together with another --for; wait twice".into());
        }
        Ok(operands)
    }

    pub fn input(&self) -> Result<ParsedSelection<'_>, CommandError> {
        let operands = self.operands()?;
        if matches!(operands, Operands::Kinds(_)) && !self.files.is_empty() {
            let advice = "write KIND/NAME, or give each file a -f of its own";
            return Err(format!("{:?} cannot be used with -f; {advice}", self.targets[0]).into());
        }
        let mut defined = Vec::new();
        let headings = self.files.read(|objects, _| {
            let heading = |object: Manifest| {
                if known_kind(&object) == Some(Kind::DEFINITION) {
                    let definition = Arc::new(Definition::of(&object.value));
                    defined.extend(kinds_defined_by(&object.value).map(|kind| (kind, definition.clone())));
                }
                object.into_heading()
            };
            objects.map(heading).collect()
        })?;
        Ok(ParsedSelection { operands, objects: self.with_a_row(headings, |_| false), defined })
    }

    pub async fn selection(
        &self,
        ParsedSelection { operands, objects, defined }: &ParsedSelection<'_>,
        client: &kube::Client,
    ) -> Result<ObjectSelection, CommandError> {
        let mut catalog = Catalog::default();
        let namespace = self.namespace.in_cluster(client);
        let are_known = operands.kinds().iter().all(|word| catalog.called(word).is_ok())
            && objects.iter().all(|object| catalog.of(object.api_version(), object.kind()).is_some());
        if !are_known {
            catalog = Api::new(client.clone()).catalog().await?;
            defined.iter().for_each(|(kind, _)| catalog.add(*kind, Vec::new()));
        }
        let asked_kinds = operands.kinds().into_iter().map(|word| catalog.called(word)).try_collect()?;
        let named = match operands {
            Operands::Named(named) if !named.is_empty() || !self.files.is_empty() => named,
            _ => {
                let namespace = if self.all_namespaces { "" } else { namespace }.to_owned();
                let scope = SelectionScope::Matching { namespace, selector: self.selector.clone() };
                return self.selecting(scope, asked_kinds);
            }
        };
        let mut keys = BTreeSet::new();
        for (kind, name) in named {
            keys.insert(Address::new(catalog.called(kind)?, namespace, name));
        }
        let mut errors = Vec::new();
        for object in objects {
            let kind = catalog.of(object.api_version(), object.kind());
            // What is no object at all, such as a kustomization, has no name either. One error is enough for it.
            errors.extend(kind.and_then(|_| unaddressable(object)));
            match kind {
                Some(kind) => {
                    _ = keys.insert(Address::new(kind, object.namespace().unwrap_or(namespace), object.name()))
                }
                // The kind's definition has been deleted, and its objects went with it.
                None if self.rules.iter().any(ReadyRule::is_deletion) => {}
                None => errors.push(unserved(object)),
            }
        }
        if !errors.is_empty() {
            return Err(CommandError::Input(errors));
        }
        if keys.is_empty() && objects.is_empty() {
            return Err(self.nothing_in_the_input());
        }
        let definitions = defined.iter().map(|(_, definition)| definition.clone()).collect();
        Ok(ObjectSelection { definitions, ..self.selecting(SelectionScope::Named(keys), asked_kinds)? })
    }

    pub(super) fn selecting(
        &self,
        scope: SelectionScope,
        asked_kinds: BTreeSet<Kind>,
    ) -> Result<ObjectSelection, CommandError> {
        let selection = ObjectSelection { scope, asked_kinds, rules: self.rules.clone(), definitions: Vec::new() };
        match self.rules.iter().find(|rule| !rule.stays_within("metadata")) {
            Some(rule) if selection.places().keys().any(|(_, kind)| *kind == Kind::SECRET) => {
                let advice = "use --for=create, or leave the Secret out";
                Err(format!("--for={rule} cannot be used on a Secret, of which only the metadata is read; {advice}")
                    .into())
            }
            _ => Ok(selection),
        }
    }

    pub(super) fn takes_all_kinds(&self) -> bool {
        self.all_kinds.unwrap_or(true)
    }

    /// Keeps the objects that are judged without being named. A note counts the others, apart from those that serve as
    /// evidence.
    pub(super) fn with_a_row(&self, mut objects: Vec<Manifest>, is_evidence: fn(Kind) -> bool) -> Vec<Manifest> {
        let place = |object: &Manifest, kind: &str, name: &str| {
            [object.namespace().unwrap_or_default(), kind, name].map(str::to_owned)
        };
        let present: HashSet<_> = objects.iter().map(|object| place(object, object.kind(), object.name())).collect();
        let mut passed_over = BTreeMap::<_, usize>::new();
        objects.retain(|object| {
            let has_its_controller = || {
                controller_of(&object.value)
                    .is_some_and(|owner| present.contains(&place(object, text(&owner["kind"]), name_of(owner))))
            };
            let has_row = match known_kind(object) {
                Some(kind) if USUAL.contains(&kind) => true,
                Some(Kind::EVENT | Kind::NODE | Kind::ENDPOINT_SLICE) => false,
                kind if !self.takes_all_kinds() => {
                    if !kind.is_some_and(is_evidence) {
                        *passed_over.entry(format!("{} ({})", object.kind(), object.api_version())).or_default() += 1;
                    }
                    false
                }
                Some(Kind::POD | Kind::REPLICA_SET) => !has_its_controller(),
                _ => true,
            };
            has_row && self.admits(object)
        });
        let counts = passed_over.iter().map(|(kind, count)| format!("{count} {kind}")).join(", ");
        if !counts.is_empty() {
            output::note(format!("passing over {counts}; only workloads, Environments and policies are judged"));
        }
        objects
    }

    pub(super) fn admits(&self, object: &Manifest) -> bool {
        self.selector.as_ref().is_none_or(|selector| selector.matches(&object.value["metadata"]["labels"]))
    }

    pub(super) fn nothing_in_the_input(&self) -> CommandError {
        let advice = if !self.targets.is_empty() {
            ""
        } else if self.takes_all_kinds() {
            "; check -f, or name any Node, Event or EndpointSlice in it as KIND/NAME"
        } else {
            "; with --all-kinds=false, only Deployments, StatefulSets, DaemonSets, Jobs, Environments and policies have a verdict"
        };
        format!("nothing to judge in the input{}{advice}", with_labels(self.selector.as_ref())).into()
    }
}

pub(super) fn known_kind(object: &Manifest) -> Option<Kind> {
    let is_event = (object.group(), object.kind()) == ("events.k8s.io", Kind::EVENT.name);
    if is_event { Some(Kind::EVENT) } else { Kind::known(object.api_version(), object.kind()) }
}

/// One kind for each version that a CustomResourceDefinition serves. Its names become parts of a URL, so a version with
/// an unsafe name is left out.
fn kinds_defined_by(definition: &Value) -> impl Iterator<Item = Kind> {
    let spec = &definition["spec"];
    let served = items(&spec["versions"]).iter().filter(|version| version["served"] != false);
    served.filter_map(|version| {
        let parts @ [group, version, plural] = [text(&spec["group"]), name_of(version), text(&spec["names"]["plural"])];
        let name = text(&spec["names"]["kind"]);
        let is_namespaced = spec["scope"] != "Cluster";
        let fits_a_url = parts.into_iter().all(names::is_dns_subdomain);
        fits_a_url.then(|| Kind::served(&format!("{group}/{version}"), name, plural, is_namespaced))
    })
}

fn unserved(object: &Manifest) -> Diagnostic {
    let advice = "check the spelling, or install its CustomResourceDefinition";
    let version = object.api_version();
    object.diagnose("kind", format!("the cluster has no such kind in {version}; {advice}{OR_ONLY_WORKLOADS}"))
}

/// The error for an object whose namespace or name cannot be part of a URL.
fn unaddressable(object: &Manifest) -> Option<Diagnostic> {
    let problem = match object.name() {
        "" => Some("it has no name to look up; give the created object as KIND/NAME"),
        name => impossible_name(known_kind(object), name),
    };
    problem.map(|problem| object.diagnose("metadata.name", problem)).or_else(|| object.impossible_namespace())
}
