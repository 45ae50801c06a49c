//! A merged pod as the rules read it, with the paths that the merge's notes use.

use std::cell::OnceCell;
use std::collections::HashMap;

use serde_json::{Value, json};

use crate::merge::{Fence, Layer, Note, Outcome};
use crate::pod::{ContainerList, Plugins, identity_of, items, name_of, runs_alone};

/// What the rules need to know beside the pod. The default is for a template, which is no pod yet.
#[derive(Default)]
pub struct Surroundings<'a> {
    /// Whether its node is chosen already.
    pub has_node: bool,
    pub plugins: Plugins<'a>,
    /// In bytes of JSON, before any policy.
    pub own_size: usize,
    pub fence: Fence,
}

/// The layer behind a change. The lower is the stronger.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Author {
    can_give_way_to_a_team: bool,
    rank: usize,
}

pub struct Pod<'a> {
    pub whole: &'a Value,
    pub metadata: &'a Value,
    pub spec: &'a Value,
    /// Init containers first.
    pub containers: Vec<Container<'a>>,
    pub surroundings: &'a Surroundings<'a>,
    volumes: HashMap<&'a str, &'a Value>,
    pub notes: &'a [Note],
    pub layers: &'a [Layer<'a>],
    authors: OnceCell<HashMap<String, Author>>,
}

impl<'a> Pod<'a> {
    /// `notes` and `layers` are those of the merge that gave it.
    pub fn new(
        whole: &'a Value,
        surroundings: &'a Surroundings<'a>,
        notes: &'a [Note],
        layers: &'a [Layer<'a>],
    ) -> Self {
        let (metadata, spec) = (&whole["metadata"], &whole["spec"]);
        let volumes = items(&spec["volumes"]).iter().map(|volume| (name_of(volume), volume)).collect();
        let (containers, authors) = (containers_of(spec), OnceCell::new());
        Self { whole, metadata, spec, containers, surroundings, volumes, notes, layers, authors }
    }

    /// Whoever set exactly this path.
    pub fn author_of(&self, path: &str) -> Option<Author> {
        let authors = self.authors.get_or_init(|| {
            let ranks: HashMap<_, _> = self.layers.iter().zip(0..).map(|(layer, rank)| (&layer.source, rank)).collect();
            let changes = self.notes.iter().filter(|note| note.outcome == Outcome::Set);
            let author = |note: &Note| {
                Some(Author {
                    can_give_way_to_a_team: !self.surroundings.fence.upholds(note),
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
    pub fn security(&self, container: &'a Container<'a>, field: &'a str) -> Setting<'a> {
        match &container.security[field] {
            Value::Null => Setting { value: &self.spec["securityContext"][field], container: None, field },
            value => Setting { value, container: Some(container), field },
        }
    }
}

pub fn containers_of(spec: &Value) -> Vec<Container<'_>> {
    let of = |list: ContainerList| items(&spec[list.field]).iter().map(move |fields| Container::new(list, fields));
    ContainerList::BOTH.into_iter().flat_map(of).collect()
}

pub fn spec_path(field: &str) -> String {
    format!("spec.{field}")
}

pub fn annotation_path(key: &str) -> String {
    format!("metadata.annotations[{key}]")
}

pub struct Setting<'a> {
    pub value: &'a Value,
    container: Option<&'a Container<'a>>,
    field: &'a str,
}

impl Setting<'_> {
    pub fn path(&self) -> String {
        let field = format!("securityContext.{}", self.field);
        self.container.map_or_else(|| spec_path(&field), |container| container.path(&field))
    }
}

pub struct Container<'a> {
    pub list: ContainerList,
    pub name: &'a str,
    pub fields: &'a Value,
    pub security: &'a Value,
}

impl<'a> Container<'a> {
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

    pub fn path(&self, field: &str) -> String {
        format!("spec.{}[{}].{field}", self.list.field, self.name)
    }

    /// Blames the policy that added the container, and nobody if it is the pod's own.
    pub fn existence(&self) -> String {
        self.path("name")
    }

    pub fn entry_path(&self, list: &str, entry: &Value) -> String {
        let key = identity_of("container", list).map(|identity| identity.key(entry)).unwrap_or_default();
        self.path(&format!("{list}[{key}]"))
    }

    /// A part of a pod spec that gives this container `fields`.
    pub fn with(&self, mut fields: Value) -> Value {
        fields["name"] = self.name.into();
        json!({self.list.field: [fields]})
    }
}
