//! Documents as trees that remember each value's line, and how each scalar was written.

use std::collections::{HashMap, HashSet};
use std::num::NonZeroU32;
use std::sync::Arc;

use serde_json::Value;

use super::Diagnostic;
use super::diagnostic::clip;
use super::events::{NO_BREAK_SPACE, SyntaxEvent, events};
use super::limits::Budget;
use super::scalar::{self, Typing};
use super::source::SourceFile;

/// How many strings are remembered, so that the same keys in each item of a long List are held once.
const SHARED_STRINGS: usize = 4096;
const MERGE_KEY: &str = "<<";

#[derive(Clone, Debug)]
pub struct YamlNode {
    /// For a map's entry, the line of its key.
    pub line: u32,
    /// For an entry whose key was written before in its map, the first line that has it.
    pub repeats: Option<NonZeroU32>,
    pub content: NodeContent,
}

/// A node's value. It is cheap to clone, so that an alias can share the value that it names.
#[derive(Clone, Debug)]
pub enum NodeContent {
    String(Arc<str>),
    /// A scalar whose value is not its text.
    Literal(Arc<Literal>),
    List(Arc<[YamlNode]>),
    /// Sorted by key.
    Map(Arc<[(Arc<str>, YamlNode)]>),
}

#[derive(Debug)]
pub struct Literal {
    pub value: Value,
    pub written: Box<str>,
}

impl YamlNode {
    pub fn to_value(&self) -> Value {
        match &self.content {
            NodeContent::String(text) => Value::String(text.to_string()),
            NodeContent::Literal(literal) => literal.value.clone(),
            NodeContent::List(items) => items.iter().map(YamlNode::to_value).collect(),
            NodeContent::Map(entries) => entries.iter().map(|(key, node)| (key.to_string(), node.to_value())).collect(),
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(&self.content, NodeContent::Literal(literal) if literal.value.is_null())
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.content {
            NodeContent::String(text) => Some(text),
            NodeContent::Literal(literal) => literal.value.as_str(),
            _ => None,
        }
    }

    pub fn get(&self, key: &str) -> Option<&YamlNode> {
        let NodeContent::Map(entries) = &self.content else { return None };
        entries.binary_search_by(|(known, _)| (**known).cmp(key)).ok().map(|at| &entries[at].1)
    }

    /// What the value is, for a message.
    pub fn describe(&self) -> String {
        match &self.content {
            NodeContent::String(text) if text.len() > 40 => {
                format!("the string {:?}…", &text[..text.floor_char_boundary(40)])
            }
            NodeContent::String(text) => format!("the string {text:?}"),
            NodeContent::Literal(literal) => match literal.value {
                Value::Bool(_) => format!("the boolean {}", literal.written),
                Value::Number(_) => format!("the number {}", literal.written),
                Value::Null => "nothing".to_owned(),
                _ => "a string".to_owned(),
            },
            NodeContent::List(_) => "a list".to_owned(),
            NodeContent::Map(_) => "a map".to_owned(),
        }
    }

    /// The line of a path such as `spec.containers[0].name`, or of as much of it as exists.
    pub fn line_of(&self, path: &str) -> u32 {
        self.first_step(path).map_or(self.line, |(child, rest)| child.line_of(rest))
    }

    fn first_step<'a>(&self, path: &'a str) -> Option<(&YamlNode, &'a str)> {
        if let Some((inside, rest)) = path.strip_prefix('[').and_then(|path| path.split_once(']')) {
            let child = match &self.content {
                NodeContent::List(items) => match inside.parse::<usize>() {
                    Ok(index) => items.get(index),
                    Err(_) => items.iter().find(|item| item.get("name").and_then(YamlNode::as_str) == Some(inside)),
                },
                _ => self.get(inside.trim_matches('"')),
            };
            return Some((child?, rest));
        }
        // A key may hold dots itself, so each place where it could end is tried.
        let path = path.strip_prefix('.').unwrap_or(path);
        let mut ends = path.match_indices(['.', '[']).map(|(end, _)| end).take(16).chain([path.len()]);
        ends.find_map(|end| Some((self.get(&path[..end])?, &path[end..])))
    }
}

/// Builds the documents of one source after another.
pub struct Documents<'a> {
    pub file: Arc<str>,
    pub budget: Budget,
    sources: std::slice::Iter<'a, SourceFile>,
    events: Box<dyn Iterator<Item = (SyntaxEvent<'a>, u32)> + 'a>,
    anchored: HashMap<String, NodeContent>,
    strings: HashSet<Arc<str>>,
    path: String,
    depth: usize,
    errors: Vec<Diagnostic>,
}

struct MapEntry {
    key: Arc<str>,
    node: YamlNode,
    merged: bool,
}

impl<'a> Documents<'a> {
    pub fn new(sources: &'a [SourceFile]) -> Self {
        Self {
            file: Arc::default(),
            budget: Budget::new(sources.iter().map(|source| source.text.len()).sum()),
            sources: sources.iter(),
            events: Box::new(std::iter::empty()),
            anchored: HashMap::new(),
            strings: HashSet::new(),
            path: String::new(),
            depth: 0,
            errors: Vec::new(),
        }
    }

    /// The next document that is neither empty nor faulty. What is wrong with those before it is added to `errors`.
    pub fn next_root(&mut self, errors: &mut Vec<Diagnostic>) -> Option<YamlNode> {
        loop {
            let Some((event, line)) = self.events.next() else {
                let source = self.sources.next()?;
                self.file = source.name.clone();
                self.events = events(&source.text);
                continue;
            };
            let root = self.node(event, line);
            self.anchored = HashMap::new();
            match root {
                Some(root) if self.errors.is_empty() && !root.is_null() => return Some(root),
                _ => errors.append(&mut self.errors),
            }
        }
    }

    /// Reads no further, since the input is past a limit.
    pub fn refuse(&mut self, line: u32, message: String) -> Diagnostic {
        self.sources = [].iter();
        self.events = Box::new(std::iter::empty());
        Diagnostic::at_line(&self.file, line, message)
    }

    fn within(&mut self, line: u32, limit: impl FnOnce(&mut Budget, usize) -> Result<(), String>) -> Option<()> {
        let Err(message) = limit(&mut self.budget, self.depth) else { return Some(()) };
        self.errors = vec![self.refuse(line, message)];
        None
    }

    /// The value that starts with `event`, or `None` when the document breaks off in it.
    fn node(&mut self, event: SyntaxEvent<'a>, line: u32) -> Option<YamlNode> {
        // A value may cost an error, which is larger than the value.
        self.within(line, |budget, _| budget.take(1024))?;
        let (content, anchor) = match event {
            SyntaxEvent::Scalar(text, typing, anchor) => (self.scalar(&text, typing, line), anchor),
            SyntaxEvent::List(anchor) => (self.nested(line, Self::list)?, anchor),
            SyntaxEvent::Map(anchor) => (self.nested(line, Self::map)?, anchor),
            SyntaxEvent::Alias(anchor) => {
                let content = self.anchored.get(&anchor).cloned().unwrap_or_else(|| {
                    // The name is left out, since it could be the rest of a password.
                    self.error(
                        line,
                        "the * starts an alias, and no value before it has that anchor; quote it if it is text"
                            .to_owned(),
                    );
                    NodeContent::Map(Arc::default())
                });
                self.within(line, |budget, depth| budget.alias(&content, depth))?;
                (content, None)
            }
            SyntaxEvent::Broken(message) => {
                self.errors.push(Diagnostic::at_line(&self.file, line, message));
                return None;
            }
            SyntaxEvent::End => return None,
        };
        self.anchored.extend(anchor.map(|anchor| (anchor, content.clone())));
        Some(YamlNode { line, repeats: None, content })
    }

    fn nested(&mut self, line: u32, build: fn(&mut Self, u32) -> Option<NodeContent>) -> Option<NodeContent> {
        self.within(line, |_, depth| Budget::nest(depth + 1))?;
        self.depth += 1;
        let content = build(self, line);
        self.depth -= 1;
        content
    }

    /// Checks that there is memory for a list to grow. A full vector doubles, and is copied once more when it is
    /// complete.
    fn room_in<T>(&mut self, line: u32, items: &[T]) -> Option<()> {
        let bytes = if items.len().is_power_of_two() { 3 * size_of_val(items) } else { 0 };
        self.within(line, |budget, _| budget.take(bytes))
    }

    fn child(&mut self, step: std::fmt::Arguments<'_>, event: SyntaxEvent<'a>, line: u32) -> Option<YamlNode> {
        let length = self.path.len();
        _ = std::fmt::write(&mut self.path, step);
        let node = self.node(event, line);
        self.path.truncate(length);
        node
    }

    fn scalar(&mut self, text: &str, typing: Typing, line: u32) -> NodeContent {
        match scalar::resolve(text, typing) {
            Ok(Some(value)) => return NodeContent::Literal(Arc::new(Literal { value, written: text.into() })),
            Ok(None) => {}
            Err(message) => self.error(line, message),
        }
        if self.strings.len() == SHARED_STRINGS {
            self.strings.clear();
        }
        let shared = self.strings.get(text).cloned().unwrap_or_else(|| text.into());
        self.strings.insert(shared.clone());
        NodeContent::String(shared)
    }

    fn list(&mut self, start: u32) -> Option<NodeContent> {
        let mut items = Vec::new();
        loop {
            self.room_in(start, &items)?;
            match self.events.next()? {
                (SyntaxEvent::End, _) => return Some(NodeContent::List(items.into())),
                (event, line) => items.push(self.child(format_args!("[{}]", items.len()), event, line)?),
            }
        }
    }

    fn map(&mut self, start: u32) -> Option<NodeContent> {
        let mut entries = Vec::new();
        loop {
            self.room_in(start, &entries)?;
            let (event, line) = self.events.next()?;
            let merges = match &event {
                SyntaxEvent::End => return Some(last_of_each_key(entries)),
                SyntaxEvent::Scalar(text, Typing::ByLook, _) => text == MERGE_KEY,
                _ => false,
            };
            let key = self.node(event, line)?;
            let key = self.key(&key);
            let (event, value_line) = self.events.next()?;
            let content = self.child(format_args!(".{}", key.as_deref().map_or("?", clip)), event, value_line)?.content;
            match key {
                _ if merges => self.merge(&content, line, &mut entries),
                Some(key) => {
                    entries.push(MapEntry { key, node: YamlNode { line, repeats: None, content }, merged: false })
                }
                None => {}
            }
        }
    }

    fn key(&mut self, node: &YamlNode) -> Option<Arc<str>> {
        let complaint = match &node.content {
            // Such a line looks indented, but YAML makes it a field of an outer map, and a pod's unknown fields are not
            // reported.
            NodeContent::String(text) if text.starts_with(NO_BREAK_SPACE) => {
                "the line is indented with no-break spaces; use plain spaces"
            }
            NodeContent::String(text) => return Some(text.clone()),
            NodeContent::Literal(literal) if !literal.value.is_null() => {
                return Some(node.as_str().map_or_else(|| literal.value.to_string().into(), Arc::from));
            }
            NodeContent::Literal(_) => "a key is missing, or reads as null; quote it",
            NodeContent::List(_) => "a list stands where a key belongs",
            NodeContent::Map(_) => "a map stands where a key belongs; if this is a {{ template }}, render it first",
        };
        self.error(node.line, complaint);
        None
    }

    fn merge(&mut self, content: &NodeContent, line: u32, entries: &mut Vec<MapEntry>) {
        let maps = match content {
            // Later entries win, but of several merged maps the first does.
            NodeContent::List(items) => items.iter().rev().map(|item| &item.content).collect(),
            single => vec![single],
        };
        for map in maps {
            match map {
                NodeContent::Map(map) => {
                    entries.extend(map.iter().cloned().map(|(key, node)| MapEntry { key, node, merged: true }));
                }
                _ => self.error(line, "<< merges a map, or a list of maps"),
            }
        }
    }

    fn error(&mut self, line: u32, message: impl Into<String>) {
        let path = clip(self.path.strip_prefix('.').unwrap_or(&self.path)).to_owned();
        self.errors.push(Diagnostic { path, ..Diagnostic::at_line(&self.file, line, message) });
    }
}

/// Keeps the last entry for each key. As in kubectl, that is a merged one when `<<` stands later.
fn last_of_each_key(mut entries: Vec<MapEntry>) -> NodeContent {
    entries.sort_by(|a, b| a.key.cmp(&b.key));
    let kept = entries.chunk_by(|a, b| a.key == b.key).filter_map(|same_key| {
        let mut written = same_key.iter().filter(|entry| !entry.merged);
        let repeats = written.next().zip(written.next()).and_then(|(first, _)| NonZeroU32::new(first.node.line));
        let MapEntry { key, node, .. } = same_key.last()?;
        Some((key.clone(), YamlNode { repeats: repeats.or(node.repeats), ..node.clone() }))
    });
    NodeContent::Map(kept.collect())
}
