//! Which objects to judge: by name, from manifests, by label, or all in a namespace.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::selector;
use crate::api::{Kind, Selector, names};
use crate::cli::connection::NamespaceFlag;
use crate::cli::input::Files;
use crate::cli::target::Target;
use crate::cli::{Error, output};
use crate::inventory::{Meta, PackedLabels};
use crate::manifest::{Diagnostic, Object};

/// The kinds that have a verdict, the namespaced ones first.
const JUDGED: [Kind; 7] = [
    Kind::DEPLOYMENT,
    Kind::STATEFUL_SET,
    Kind::DAEMON_SET,
    Kind::JOB,
    Kind::ENVIRONMENT,
    Kind::TEAM_POLICY,
    Kind::POLICY,
];
const JUDGED_IN_WORDS: &str = "Deployments, StatefulSets, DaemonSets, Jobs, Environments and policies";

/// The flags that choose objects, to be flattened into a command's arguments.
#[derive(clap::Args, Debug)]
#[command(about = None, long_about = None)]
pub struct Choice {
    /// Such as deploy/web, sts/db, ds/logs, job/migrate, penv/python or pdef/proxy [default: all in the namespace]
    #[arg(value_name = "KIND/NAME", value_parser = judged_target)]
    pub targets: Vec<Target>,
    #[command(flatten)]
    pub files: Files,
    /// Only objects with these labels, such as app=web,tier!=db
    #[arg(short = 'l', long, value_parser = selector::parse, conflicts_with = "targets")]
    pub selector: Option<Selector>,
    #[command(flatten)]
    pub namespace: NamespaceFlag,
    /// Look in every namespace
    #[arg(short = 'A', long, conflicts_with = "targets")]
    pub all_namespaces: bool,
}

fn judged_target(text: &str) -> Result<Target, String> {
    let target: Target = text.parse()?;
    if JUDGED.contains(&target.kind) {
        Ok(target)
    } else {
        Err(format!("a {} has no verdict; only {JUDGED_IN_WORDS} do", target.kind))
    }
}

/// An object's place. A PodDefaults has an empty namespace.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub namespace: String,
    pub kind: Kind,
    pub name: String,
}

impl Address {
    pub fn new(kind: Kind, namespace: &str, name: &str) -> Self {
        let namespace = if kind == Kind::POLICY { "" } else { namespace };
        Self { namespace: namespace.to_owned(), kind, name: name.to_owned() }
    }

    pub fn of(kind: Kind, meta: &Meta) -> Self {
        Self::new(kind, &meta.namespace, &meta.name)
    }
}

/// As `KIND/NAME`.
impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        Target { kind: self.kind, name: self.name.clone() }.fmt(formatter)
    }
}

#[derive(Clone, Debug)]
pub enum Selection {
    /// Each has a verdict, whether it exists or not.
    Named(BTreeSet<Address>),
    /// Whatever exists in a namespace, or with an empty one in the whole cluster.
    Matching { namespace: String, selector: Option<Selector> },
}

impl Choice {
    /// `objects` are those of `-f`, and `namespace` is for those that name none.
    pub fn selection(&self, objects: &[Object], namespace: &str) -> Result<Selection, Error> {
        if self.targets.is_empty() && self.files.is_empty() {
            let namespace = if self.all_namespaces { "" } else { namespace };
            return Ok(Selection::Matching { namespace: namespace.to_owned(), selector: self.selector.clone() });
        }
        let mut passed_over = PassedOver::default();
        objects.iter().filter(|object| judged_kind(object).is_none()).for_each(|object| passed_over.add(object));
        passed_over.note();
        let mut keys: BTreeSet<_> = self.targets.iter().map(|it| Address::new(it.kind, namespace, &it.name)).collect();
        let mut errors = Vec::new();
        for object in objects.iter().filter(|object| self.admits(object)) {
            let Some(kind) = judged_kind(object) else { continue };
            errors.extend(unaddressable(object));
            keys.insert(Address::new(kind, object.namespace().unwrap_or(namespace), object.name()));
        }
        match (errors.is_empty(), keys.is_empty()) {
            (false, _) => Err(Error::Input(errors)),
            (true, true) => Err(self.nothing_in_the_input()),
            (true, false) => Ok(Selection::Named(keys)),
        }
    }

    pub(super) fn admits(&self, object: &Object) -> bool {
        self.selector.as_ref().is_none_or(|selector| selector.matches(&object.value["metadata"]["labels"]))
    }

    pub(super) fn nothing_in_the_input(&self) -> Error {
        let labelled = with_labels(self.selector.as_ref());
        Error::message(format!("nothing to judge in the input{labelled}; only {JUDGED_IN_WORDS} have a verdict"))
    }
}

impl Selection {
    pub fn includes(&self, key: &Address, labels: &PackedLabels) -> bool {
        match self {
            Selection::Named(keys) => keys.contains(key),
            Selection::Matching { selector, .. } => selector.as_ref().is_none_or(|selector| selector.matches(labels)),
        }
    }

    /// For each namespace and kind to read, the names wanted there; none means all.
    pub(super) fn places(&self) -> BTreeMap<(&str, Kind), Vec<&str>> {
        let mut places: BTreeMap<_, Vec<_>> = BTreeMap::new();
        match self {
            Selection::Named(keys) => {
                keys.iter().for_each(|key| places.entry((&*key.namespace, key.kind)).or_default().push(&*key.name));
            }
            Selection::Matching { namespace, .. } => {
                let namespaced = JUDGED.into_iter().filter(|&kind| kind != Kind::POLICY);
                places.extend(namespaced.map(|kind| ((&**namespace, kind), Vec::new())));
            }
        }
        places
    }

    pub fn spans_namespaces(&self) -> bool {
        matches!(self, Selection::Matching { namespace, .. } if namespace.is_empty()) || self.namespaces().len() > 1
    }

    pub fn only_namespace(&self) -> Option<&str> {
        self.namespaces().pop_first().filter(|_| !self.spans_namespaces())
    }

    fn namespaces(&self) -> BTreeSet<&str> {
        self.places().into_keys().map(|(namespace, _)| namespace).filter(|name| !name.is_empty()).collect()
    }

    /// The error for a selection that turned out to hold nothing.
    pub fn nothing_found(&self) -> Error {
        let Selection::Matching { namespace, selector } = self else { return Error::message("nothing to judge") };
        let (labelled, place) = (with_labels(selector.as_ref()), place(namespace));
        Error::message(format!("nothing to judge: no workloads{labelled} {place}; check -n, or name one as KIND/NAME"))
    }
}

pub(super) fn place(namespace: &str) -> String {
    if namespace.is_empty() { "in the cluster".to_owned() } else { format!("in the namespace {namespace}") }
}

fn with_labels(selector: Option<&Selector>) -> String {
    selector.map(|selector| format!(" with the labels {selector}")).unwrap_or_default()
}

pub(super) fn judged_kind(object: &Object) -> Option<Kind> {
    Kind::of(object.api_version(), object.kind()).filter(|kind| JUDGED.contains(kind))
}

/// The namespace and the name become parts of a URL.
fn unaddressable(object: &Object) -> Option<Diagnostic> {
    if object.name().is_empty() {
        Some(object.diagnose("metadata.name", "it has no name to look up; give the created object as KIND/NAME"))
    } else if !names::is_dns_subdomain(object.name()) {
        Some(object.diagnose("metadata.name", names::DNS_SUBDOMAIN_RULE))
    } else {
        object.impossible_namespace()
    }
}

/// How many objects have no verdict, by kind and API version.
#[derive(Default)]
pub(super) struct PassedOver(BTreeMap<(String, String), usize>);

impl PassedOver {
    pub fn add(&mut self, object: &Object) {
        *self.0.entry((object.kind().to_owned(), object.api_version().to_owned())).or_default() += 1;
    }

    pub fn note(self) {
        let counts: Vec<_> =
            self.0.iter().map(|((kind, version), count)| format!("{count} {kind} ({version})")).collect();
        if !counts.is_empty() {
            output::note(format!("passing over kinds that have no verdict: {}", counts.join(", ")));
        }
    }
}
