//! The record of a Node, and a pod's tolerations for its taints.

use std::fmt;

use serde::Deserialize;

/// Since Kubernetes 1.34 the scheduler does not say which taint keeps a pod out, so that is read from the nodes.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "RawNode")]
pub struct Node {
    /// The taints that keep pods out. `PreferNoSchedule` taints are dropped.
    pub taints: Box<[Taint]>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
pub struct Taint {
    key: Option<Box<str>>,
    value: Option<Box<str>>,
    effect: Option<Box<str>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Toleration {
    key: Option<Box<str>>,
    operator: Option<Box<str>>,
    value: Option<Box<str>>,
    effect: Option<Box<str>>,
}

impl Node {
    /// Whether it has stopped reporting. A node that is only starting has another taint.
    pub fn is_lost(&self) -> bool {
        self.taints.iter().any(|taint| text(&taint.key) == "node.kubernetes.io/unreachable")
    }
}

impl Toleration {
    /// An empty key or effect matches any taint. So does an unknown operator, so that a taint is never blamed by
    /// mistake.
    pub fn covers(&self, taint: &Taint) -> bool {
        let fits = |own, theirs| ["", text(theirs)].contains(&text(own));
        let needs_the_value = matches!(text(&self.operator), "" | "Equal");
        fits(&self.key, &taint.key)
            && fits(&self.effect, &taint.effect)
            && (!needs_the_value || text(&self.value) == text(&taint.value))
    }
}

/// Prints the taint as `kubectl taint` takes it.
impl fmt::Display for Taint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [key, value, effect] = [&self.key, &self.value, &self.effect].map(text);
        write!(formatter, "{key}{}{value}:{effect}", if value.is_empty() { "" } else { "=" })
    }
}

fn text(field: &Option<Box<str>>) -> &str {
    field.as_deref().unwrap_or_default()
}

#[derive(Deserialize)]
struct RawNode {
    spec: Option<RawNodeSpec>,
}

#[derive(Deserialize)]
struct RawNodeSpec {
    taints: Option<Vec<Taint>>,
}

impl From<RawNode> for Node {
    fn from(raw: RawNode) -> Self {
        let taints = raw.spec.and_then(|spec| spec.taints).into_iter().flatten();
        Self { taints: taints.filter(|taint| matches!(text(&taint.effect), "NoSchedule" | "NoExecute")).collect() }
    }
}
