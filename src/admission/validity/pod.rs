//! A merged pod as the rules read it, with the paths that the merge's notes use.

use std::cell::OnceCell;
use std::collections::HashMap;

use serde_json::{Value, json};

use super::Demands;
use crate::admission::tailor::Coverage;
use crate::merge::{Fence, Layer, Note, Origins, Outcome, SkipReason};
use crate::pod::{ContainerList, Plugins, PodPath, identity_of, items, name_of, runs_alone};

/// What the rules need to know beside the pod. The default is for a template, which is no pod yet.
#[derive(Default)]
pub struct ValidationContext<'a> {
    /// Whether its node is chosen already.
    pub has_node: bool,
    pub plugins: Plugins<'a>,
    /// The pod before any policy, with the fields that were parsed.
    pub original: Option<&'a Value>,
    pub coverage: Coverage,
    pub origins: Origins<'a>,
    pub fence: Fence,
    pub demands: Demands<'a>,
    /// For a pod that is sent again: the reason for which its namespace can have refused a container the first time.
    pub earlier_refusal: Option<SkipReason>,
    /// The names of the policies that a pod must get whole, or be refused.
    pub mandatory: Vec<&'a str>,
}

/// The layer behind a change. The lower is the stronger.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Author {
    can_give_way_to_a_team: bool,
    rank: usize,
}

pub struct MergedPod<'a> {
    pub whole: &'a Value,
    pub metadata: &'a Value,
    pub spec: &'a Value,
    /// Init containers first.
    pub containers: Vec<MergedContainer<'a>>,
    pub context: &'a ValidationContext<'a>,
    volumes: HashMap<&'a str, &'a Value>,
    pub notes: &'a [Note],
    pub layers: &'a [Layer<'a>],
    authors: OnceCell<HashMap<PodPath, Author>>,
}

impl<'a> MergedPod<'a> {
    /// `notes` and `layers` are those of the merge that gave it.
    pub fn new(
        whole: &'a Value,
        context: &'a ValidationContext<'a>,
        notes: &'a [Note],
        layers: &'a [Layer<'a>],
    ) -> Self {
        let spec = &whole["spec"];
        Self {
            whole,
            metadata: &whole["metadata"],
            spec,
            containers: containers_of(spec),
            context,
            volumes: items(&spec["volumes"]).iter().map(|volume| (name_of(volume), volume)).collect(),
            notes,
            layers,
            authors: OnceCell::new(),
        }
    }

    /// Whoever set exactly this path.
    pub fn author_of(&self, path: &str) -> Option<Author> {
        let authors = self.authors.get_or_init(|| {
            let ranks: HashMap<_, _> = self.layers.iter().zip(0..).map(|(layer, rank)| (&layer.source, rank)).collect();
            let changes = self.notes.iter().filter(|note| note.outcome == Outcome::Set);
            let author = |note: &Note| {
                Some(Author {
                    can_give_way_to_a_team: !self.context.fence.upholds(note),
                    rank: *ranks.get(&note.source)?,
                })
            };
            changes.filter_map(|note| Some((note.path.clone(), author(note)?))).collect()
        });
        authors.get(path).copied()
    }

    /// Whether one layer set both paths.
    pub fn has_one_author(&self, paths: [&str; 2]) -> bool {
        matches!(paths.map(|path| self.author_of(path)), [Some(one), Some(other)] if one.rank == other.rank)
    }

    pub fn is_on(&self, field: &str) -> bool {
        self.spec[field] == true
    }

    pub fn volume(&self, name: &str) -> Option<&'a Value> {
        self.volumes.get(name).copied()
    }

    /// A security field as it holds for a container: its own, or else the pod's.
    pub fn security(&self, container: &'a MergedContainer<'a>, field: &'a str) -> SecuritySetting<'a> {
        match &container.security[field] {
            Value::Null => SecuritySetting { value: &self.spec["securityContext"][field], container: None, field },
            value => SecuritySetting { value, container: Some(container), field },
        }
    }
}

fn containers_of(spec: &Value) -> Vec<MergedContainer<'_>> {
    let of =
        |list: ContainerList| items(&spec[list.field]).iter().map(move |fields| MergedContainer::new(list, fields));
    ContainerList::BOTH.into_iter().flat_map(of).collect()
}

pub struct SecuritySetting<'a> {
    pub value: &'a Value,
    /// None if the value is the pod's.
    pub container: Option<&'a MergedContainer<'a>>,
    field: &'a str,
}

impl SecuritySetting<'_> {
    pub fn path(&self) -> PodPath {
        let field = format!("securityContext.{}", self.field);
        self.container.map_or_else(|| PodPath::spec(&field), |container| container.path(&field))
    }
}

pub struct MergedContainer<'a> {
    pub list: ContainerList,
    pub name: &'a str,
    pub fields: &'a Value,
    pub security: &'a Value,
}

impl<'a> MergedContainer<'a> {
    fn new(list: ContainerList, fields: &'a Value) -> Self {
        Self { list, name: name_of(fields), fields, security: &fields["securityContext"] }
    }

    pub fn is_init(&self) -> bool {
        self.list == ContainerList::INIT
    }

    /// An init container that ends before the next starts, unlike a native sidecar.
    pub fn runs_alone(&self) -> bool {
        runs_alone(self.list, self.fields)
    }

    pub fn entries(&self, list: &str) -> &'a [Value] {
        items(&self.fields[list])
    }

    pub fn path(&self, field: &str) -> PodPath {
        PodPath::container(self.list, self.name).field(field)
    }

    /// Blames the policy that added the container, and nobody if it is the pod's own.
    pub fn existence(&self) -> PodPath {
        self.path("name")
    }

    pub fn entry_path(&self, list: &str, entry: &Value) -> PodPath {
        let key = identity_of("container", list).map(|identity| identity.key(entry)).unwrap_or_default();
        self.path(list).key(&key)
    }

    /// A part of a pod spec that gives this container `fields`.
    pub fn with(&self, mut fields: Value) -> Value {
        fields["name"] = self.name.into();
        json!({self.list.field: [fields]})
    }
}
