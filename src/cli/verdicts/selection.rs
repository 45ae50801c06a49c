//! The objects that a command judges, and by which rules.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use itertools::Itertools;

use crate::api::{Kind, Selector};
use crate::cli::CommandError;
use crate::inventory::{Definition, Meta, PackedLabels};
use crate::readiness::{ReadyRule, reads_only_metadata};

/// The kinds that are judged when nobody asks for others.
pub(super) const USUAL: [Kind; 7] = [
    Kind::DEPLOYMENT,
    Kind::STATEFUL_SET,
    Kind::DAEMON_SET,
    Kind::JOB,
    Kind::ENVIRONMENT,
    Kind::TEAM_POLICY,
    Kind::POLICY,
];

/// An object's namespace, kind and name. A cluster-scoped object has an empty namespace.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub namespace: String,
    pub kind: Kind,
    pub name: String,
}

impl Address {
    pub fn new(kind: Kind, namespace: &str, name: &str) -> Self {
        Self { namespace: namespace_of(kind, namespace).to_owned(), kind, name: name.to_owned() }
    }

    pub fn of(kind: Kind, meta: &Meta) -> Self {
        Self::new(kind, &meta.namespace, &meta.name)
    }
}

/// Prints the address as kubectl takes it. Another project's kind gets its group, since Kubernetes may have a kind of
/// the same name.
impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain = self.kind.group().is_empty() || Kind::known(self.kind.api_version, self.kind.name).is_some();
        let (dot, group) = if is_plain { ("", "") } else { (".", self.kind.group()) };
        write!(formatter, "{}{dot}{group}/{}", self.kind.name.to_ascii_lowercase(), self.name)
    }
}

#[derive(Clone, Debug)]
pub struct ObjectSelection {
    pub scope: SelectionScope,
    /// The kinds that were typed, as opposed to found in a file.
    pub(super) asked_kinds: BTreeSet<Kind>,
    /// The `--for` rules, which take the place of the rule for Ready.
    pub(super) rules: Vec<ReadyRule>,
    /// The CustomResourceDefinitions in the files, which count where the cluster's own cannot be read.
    pub(super) definitions: Vec<Arc<Definition>>,
}

#[derive(Clone, Debug)]
pub enum SelectionScope {
    /// Each of these objects gets a verdict, whether it exists or not.
    Named(BTreeSet<Address>),
    /// Whatever exists in a namespace, or with an empty one in the whole cluster.
    Matching { namespace: String, selector: Option<Selector> },
}

impl ObjectSelection {
    pub fn includes(&self, key: &Address, labels: &PackedLabels) -> bool {
        match &self.scope {
            SelectionScope::Named(keys) => keys.contains(key),
            SelectionScope::Matching { selector, .. } => {
                self.matched_kinds().any(|kind| kind == key.kind)
                    && selector.as_ref().is_none_or(|it| it.matches(labels))
            }
        }
    }

    fn matched_kinds(&self) -> impl Iterator<Item = Kind> {
        let usual = USUAL.into_iter().filter(|kind| self.asked_kinds.is_empty() && kind.is_namespaced);
        usual.chain(self.asked_kinds.iter().copied())
    }

    pub fn asks_for(&self, kind: Kind) -> bool {
        self.asked_kinds.contains(&kind)
    }

    /// Whether only the files bring this kind in, and nobody asks for its objects by a rule.
    pub(super) fn merely_holds(&self, kind: Kind) -> bool {
        !USUAL.contains(&kind) && !self.asks_for(kind) && self.rules.is_empty()
    }

    /// Whether the others are judged even if these objects may not be read. Most releases hold a Secret or a Role, which
    /// the role `view` does not show, and which have no health that could be missed.
    pub(super) fn can_do_without(&self, kind: Kind) -> bool {
        self.merely_holds(kind) && reads_only_metadata(kind)
    }

    pub fn awaits_deletion(&self) -> bool {
        self.rules.iter().any(ReadyRule::is_deletion)
    }

    pub fn awaits_creation(&self) -> bool {
        self.rules.iter().any(ReadyRule::is_creation)
    }

    /// For each namespace and kind to read, the names wanted there; none means all.
    pub(super) fn places(&self) -> BTreeMap<(&str, Kind), Vec<&str>> {
        let mut places: BTreeMap<_, Vec<_>> = BTreeMap::new();
        match &self.scope {
            SelectionScope::Named(keys) => {
                keys.iter().for_each(|key| places.entry((&*key.namespace, key.kind)).or_default().push(&*key.name))
            }
            SelectionScope::Matching { namespace, .. } => {
                places.extend(self.matched_kinds().map(|kind| ((namespace_of(kind, namespace), kind), Vec::new())));
            }
        }
        places
    }

    pub(super) fn is_cluster_wide(&self) -> bool {
        matches!(&self.scope, SelectionScope::Matching { namespace, .. } if namespace.is_empty())
    }

    pub fn spans_namespaces(&self) -> bool {
        self.is_cluster_wide() || self.namespaces().len() > 1
    }

    pub fn only_namespace(&self) -> Option<&str> {
        if self.spans_namespaces() { None } else { self.namespaces().pop_first() }
    }

    fn namespaces(&self) -> BTreeSet<&str> {
        self.places().into_keys().map(|(namespace, _)| namespace).filter(|name| !name.is_empty()).collect()
    }

    /// The error for a selection that turned out to hold nothing.
    pub fn nothing_found(&self) -> CommandError {
        let SelectionScope::Matching { selector, .. } = &self.scope else {
            return CommandError::from("nothing to judge");
        };
        let kinds = self.asked_kinds.iter().map(|kind| kind.plural).join(" or ");
        let kinds = if kinds.is_empty() { "workloads" } else { &kinds };
        let labelled = with_labels(selector.as_ref());
        let place = place(self.only_namespace().unwrap_or_default());
        format!("nothing to judge: no {kinds}{labelled} {place}; check -n, or name one as KIND/NAME").into()
    }
}

fn namespace_of(kind: Kind, namespace: &str) -> &str {
    if kind.is_namespaced { namespace } else { "" }
}

pub(super) fn place(namespace: &str) -> String {
    if namespace.is_empty() { "in the cluster".to_owned() } else { format!("in the namespace {namespace}") }
}

pub(super) fn with_labels(selector: Option<&Selector>) -> String {
    selector.map(|selector| format!(" with the labels {selector}")).unwrap_or_default()
}
