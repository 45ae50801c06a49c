//! A Kubernetes object that knows where in the input it came from.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::diagnostic::clip;
use super::source::SourceFile;
use super::test_file::TEST_KIND;
use super::tree::{Documents, NodeContent, YamlNode};
use super::{Diagnostic, Findings};
use crate::api::{self, names};

#[derive(Clone, Debug)]
pub struct Manifest {
    /// A JSON object whose `apiVersion` and `kind` are strings.
    pub value: Value,
    file: Arc<str>,
    pub(super) node: YamlNode,
}

impl Manifest {
    pub fn file(&self) -> &str {
        &self.file
    }

    pub fn api_version(&self) -> &str {
        self.value["apiVersion"].as_str().unwrap_or_default()
    }

    /// Empty for the core group.
    pub fn group(&self) -> &str {
        self.api_version().split_once('/').map_or("", |(group, _)| group)
    }

    pub fn kind(&self) -> &str {
        self.value["kind"].as_str().unwrap_or_default()
    }

    /// Empty when it has none.
    pub fn name(&self) -> &str {
        self.value["metadata"]["name"].as_str().unwrap_or_default()
    }

    pub fn namespace(&self) -> Option<&str> {
        self.value["metadata"]["namespace"].as_str().filter(|namespace| !namespace.is_empty())
    }

    /// The error for a namespace that could not exist: the one that it is in, or a Namespace itself.
    pub fn impossible_namespace(&self) -> Option<Diagnostic> {
        let (path, name) = match (self.group(), self.kind()) {
            ("", "Namespace") => ("metadata.name", self.name()),
            _ => ("metadata.namespace", self.namespace()?),
        };
        let message = || format!("{name:?} cannot be a namespace; {}", names::DNS_LABEL_RULE);
        (!names::is_dns_label(name)).then(|| self.diagnose(path, message()))
    }

    /// An error or a note on the field at `path`, such as `spec.containers[0].name`; on the whole object if that is empty.
    pub fn diagnose(&self, path: &str, message: impl Into<String>) -> Diagnostic {
        self.diagnose_at(self.node.line_of(path), path, message.into())
    }

    pub(super) fn diagnose_at(&self, line: u32, path: &str, message: String) -> Diagnostic {
        let name =
            Some(self.name()).filter(|name| !name.is_empty()).or(self.value["metadata"]["generateName"].as_str());
        let kind = clip(self.kind());
        let object = name.map_or_else(|| kind.to_owned(), |name| format!("{kind}/{}", clip(name)));
        Diagnostic { file: self.file.clone(), line: Some(line), object, path: clip(path).to_owned(), message }
    }

    /// Keeps only the type and the metadata, for a command that looks the object up in a cluster.
    pub fn into_heading(mut self) -> Self {
        self.value = ["apiVersion", "kind", "metadata"].into_iter().map(|key| (key, self.value[key].take())).collect();
        let metadata = self.node.get("metadata").map(|node| ("metadata".into(), node.clone()));
        self.node.content = NodeContent::Map(metadata.into_iter().collect());
        self
    }

    /// Reports each key that is given twice, since one value is lost. Charts do this, and kubectl and Helm let them, so
    /// it is an error only in podtailor's own resources, and where a second `kind` would swallow a whole object.
    fn report_repeats(&self, node: &YamlNode, path: &mut String, findings: &mut Findings) {
        let length = path.len();
        if let Some(first) = node.repeats {
            let (list, outcome) = match self.group() {
                _ if path == ".kind" => (&mut findings.errors, "put --- between two objects"),
                api::GROUP => (&mut findings.errors, "keep one"),
                _ => (&mut findings.notes, "the last one counts"),
            };
            let message = format!("this key is given twice, first on line {first}; {outcome}");
            list.push(self.diagnose_at(node.line, path.trim_start_matches('.'), message));
        }
        let mut visit = |step: std::fmt::Arguments<'_>, child| {
            _ = std::fmt::write(path, step);
            self.report_repeats(child, path, findings);
            path.truncate(length);
        };
        match &node.content {
            NodeContent::List(items) => {
                items.iter().enumerate().for_each(|(at, item)| visit(format_args!("[{at}]"), item))
            }
            NodeContent::Map(entries) => entries.iter().for_each(|(key, child)| visit(format_args!(".{key}"), child)),
            _ => {}
        }
    }

    /// The object as a `T`. An error names the field that has the wrong type.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Diagnostic> {
        self.parse_value(&self.value)
    }

    /// [`Self::parse`], for a value that was made of this object's.
    pub fn parse_value<T: DeserializeOwned>(&self, value: &Value) -> Result<T, Diagnostic> {
        serde_path_to_error::deserialize(value)
            .map_err(|error| self.diagnose(error.path().to_string().trim_start_matches('.'), error.inner().to_string()))
    }
}

/// The objects of the input, in order: none for an empty document, and the items of a list.
pub struct Manifests<'a> {
    documents: Documents<'a>,
    /// The lists that are being read, the innermost last, each with the place of its next item.
    lists: Vec<(YamlNode, usize)>,
    pub(super) findings: Findings,
    /// A `Test` may lie beside the policies, and only `podtailor test` wants it.
    gives_tests: bool,
}

#[derive(Clone, Copy)]
struct TypeMeta<'a> {
    api_version: &'a str,
    kind: &'a str,
}

impl Iterator for Manifests<'_> {
    type Item = Manifest;

    fn next(&mut self) -> Option<Manifest> {
        loop {
            let found = match self.lists.pop() {
                Some((list, at)) => self.item(list, at),
                None => {
                    let root = self.documents.next_root(&mut self.findings.errors)?;
                    self.open(&root, None)
                }
            };
            if found.is_some() {
                return found;
            }
        }
    }
}

impl<'a> Manifests<'a> {
    pub(super) fn new(sources: &'a [SourceFile]) -> Self {
        Self {
            documents: Documents::new(sources),
            lists: Vec::new(),
            findings: Findings::default(),
            gives_tests: false,
        }
    }

    pub(super) fn with_tests(self) -> Self {
        Self { gives_tests: true, ..self }
    }

    fn item(&mut self, list: YamlNode, at: usize) -> Option<Manifest> {
        let items = list.get("items").filter(|items| !items.is_null())?;
        let NodeContent::List(entries) = &items.content else {
            return self.error(items, format!("items: expected a list, found {}", items.describe()));
        };
        let item = entries.get(at)?;
        self.lists.push((list.clone(), at + 1));
        // The API server leaves the type off the items of a PodList.
        let implied = type_of(&list, None).ok().and_then(|of_list| {
            Some(TypeMeta { kind: of_list.kind.strip_suffix("List").filter(|kind| !kind.is_empty())?, ..of_list })
        });
        if let Err(message) = self.documents.budget.take(1024) {
            return self.refuse(item, message);
        }
        self.open(item, implied)
    }

    fn open(&mut self, node: &YamlNode, implied: Option<TypeMeta<'_>>) -> Option<Manifest> {
        let TypeMeta { api_version, kind } = match type_of(node, implied) {
            Ok(found) => found,
            Err(message) => return self.error(node, message),
        };
        if (api_version, kind) == (api::API_VERSION, TEST_KIND) && !self.gives_tests {
            return None;
        }
        let file = self.documents.file.clone();
        let items = node.get("items");
        if kind == "List" || kind.ends_with("List") && items.is_some() {
            let twice = "items is given twice, and the last one counts; put --- between two lists";
            let repeated = items.filter(|items| items.repeats.is_some());
            self.findings.notes.extend(repeated.map(|items| Diagnostic::at_line(&file, items.line, twice)));
            self.lists.push((node.clone(), 0));
            return None;
        }
        if let Err(message) = self.documents.budget.object(node) {
            return self.refuse(node, message);
        }
        let mut object = Manifest { value: node.to_value(), file, node: node.clone() };
        object.value["apiVersion"] = api_version.into();
        object.value["kind"] = kind.into();
        object.report_repeats(node, &mut String::new(), &mut self.findings);
        Some(object)
    }

    fn error(&mut self, node: &YamlNode, message: String) -> Option<Manifest> {
        self.findings.errors.push(Diagnostic::at_line(&self.documents.file, node.line, message));
        None
    }

    fn refuse(&mut self, node: &YamlNode, message: String) -> Option<Manifest> {
        self.lists.clear();
        self.findings.errors.push(self.documents.refuse(node.line, message));
        None
    }
}

fn type_of<'a>(node: &'a YamlNode, implied: Option<TypeMeta<'a>>) -> Result<TypeMeta<'a>, String> {
    let NodeContent::Map(entries) = &node.content else {
        return Err(format!("expected a Kubernetes object with apiVersion and kind, found {}", node.describe()));
    };
    let field = |name: &str, implied: Option<&'a str>| match node.get(name).filter(|given| !given.is_null()) {
        Some(given) => (given.as_str().filter(|text| !text.is_empty()))
            .ok_or_else(|| format!("{name}: expected a name, found {}", given.describe())),
        None => implied.ok_or_else(|| {
            match entries.iter().find(|(key, _)| **key != *name && key.eq_ignore_ascii_case(name)) {
                Some((key, _)) => format!("{name} is missing; write {key:?} as {name:?}"),
                None => format!("{name} is missing; a Kubernetes object needs apiVersion and kind"),
            }
        }),
    };
    let api_version = field("apiVersion", implied.map(|implied| implied.api_version))?;
    Ok(TypeMeta { api_version, kind: field("kind", implied.map(|implied| implied.kind))? })
}
