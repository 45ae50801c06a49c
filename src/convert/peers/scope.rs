//! The pods that a rule is for, and where it finds a pod in the objects that it was written for.

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use super::OrRefusal;
use super::condition::{PodCondition, pattern};
use crate::api::selector::{Operator, Requirement};
use crate::api::{Kind, Selector, labels};
use crate::inventory::PodSource;
use crate::merge::glob;
use crate::pod::{ContainerList, is_unset, items, text};
use crate::policy::fragment;

#[derive(Clone, Debug, PartialEq)]
pub struct PeerScope {
    pub namespace_rules: Vec<Requirement>,
    pub pod_rules: Vec<Requirement>,
    pub pods: PodCondition,
}

/// A kind that has a pod.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MatchedKind(pub Kind);

impl MatchedKind {
    const ALL: [Kind; 6] =
        [Kind::POD, Kind::DEPLOYMENT, Kind::STATEFUL_SET, Kind::DAEMON_SET, Kind::JOB, Kind::CRON_JOB];

    /// Those of the named kinds that have a pod, and the names of the others. `*` is every kind.
    pub fn among<'a>(kinds: impl Iterator<Item = &'a str>) -> OrRefusal<(Vec<Self>, Vec<&'a str>)> {
        let mut subjects = Vec::new();
        let mut others = Vec::new();
        for name in kinds {
            let subject =
                Self::ALL.into_iter().find(|kind| kind.name == name).or((name == "*").then_some(Kind::POD)).map(Self);
            others.extend((subject.is_none() || name == "*").then_some(name));
            subjects.extend(subject.filter(|subject| !subjects.contains(subject)));
        }
        let has_pods =
            |name: &&str| glob::is_glob(name) && *name != "*" || ["ReplicaSet", "ReplicationController"].contains(name);
        let is_only_for_workloads = !subjects.contains(&Self(Kind::POD));
        if subjects.is_empty() || others.iter().any(has_pods) || !others.is_empty() && is_only_for_workloads {
            let kinds = others.join(", ");
            return Err(format!(
                "it is for the kind {kinds}, and podtailor changes only pods; keep that with the old tool"
            ));
        }
        Ok((subjects, others))
    }

    pub fn is_pod(self) -> bool {
        self.0 == Kind::POD
    }

    /// The fields that lead to its pod.
    pub fn root(self) -> Vec<&'static str> {
        let paths = PodSource::POD_PATHS.iter().filter(|(kinds, _)| kinds.contains(&self.0));
        paths.flat_map(|(_, path)| path.split('/').skip(1)).collect()
    }

    /// The rest of a path in such an object, from its pod on.
    pub fn within_pod<S: AsRef<str>>(self, steps: &[S]) -> OrRefusal<&[S]> {
        let root = self.root();
        if steps.len() < root.len() || root.iter().zip(steps).any(|(root, step)| *root != step.as_ref()) {
            return Err(self.own_field(&steps.iter().map(S::as_ref).join(".")));
        }
        Ok(&steps[root.len()..])
    }

    pub fn own_field(self, what: &str) -> String {
        format!(
            "{what} belongs to the {} itself, and podtailor sees only pods; use the pod template's, or keep the rule",
            self.0.name
        )
    }

    /// Whether the built-in kind of this name is in that group and version. Either may be `*`.
    pub fn is_built_in(name: &str, group: &str, version: &str) -> bool {
        Self::ALL
            .into_iter()
            .any(|kind| kind.name == name && glob::fits(group, kind.group()) && glob::fits(version, "v1"))
    }

    /// Tells its pods from those of another project's kind of the same name, such as OpenKruise's StatefulSet.
    pub fn of_its_group(self) -> PodCondition {
        match self.0 {
            Kind::STATEFUL_SET | Kind::DAEMON_SET | Kind::JOB => PodCondition::one_of([
                json!({"metadata": {"ownerReferences": [{"apiVersion": self.0.api_version, "kind": self.0.name}]}}),
            ]),
            _ => PodCondition::always(),
        }
    }

    /// Refuses a condition on a field that a template may lack, and that the API server gives each of its pods.
    pub fn check_reading(self, condition: &PodCondition) -> OrRefusal<()> {
        let is_filled_later = |fragment: &Value| {
            let spec = &fragment["spec"];
            let lists = ["tolerations", "volumes"].into_iter().find(|list| spec[list] == "*");
            let fields = ["serviceAccountName", "priority", "preemptionPolicy", "enableServiceLinks"].into_iter();
            let containers = || ContainerList::all_in(spec).chain([fragment]);
            let amounts = containers().any(|it| !it["resources"]["requests"].is_null()).then_some("resources.requests");
            let mounts = containers().any(|it| it["volumeMounts"] == "*").then_some("volumeMounts");
            lists.or(fields.into_iter().find(|field| !spec[field].is_null())).or(amounts).or(mounts)
        };
        match condition.any.iter().chain(&condition.none).find_map(is_filled_later).filter(|_| !self.is_pod()) {
            Some(field) => Err(format!(
                "it reads {field} of a template, which the API server fills in for its pods; select them by a label"
            )),
            None => Ok(()),
        }
    }

    /// The pods of such objects whose name fits one of the globs.
    pub fn named(self, names: &[&str]) -> OrRefusal<PodCondition> {
        let mut fragments = Vec::new();
        for name in names {
            let name = pattern("name", &json!(name))?;
            let owned = |kind: Kind, name: &Value| {
                let mut owner = json!({"kind": kind.name, "name": name, "controller": true});
                owner.as_object_mut().into_iter().for_each(|owner| owner.retain(|_, value| value != "*"));
                json!({"metadata": {"ownerReferences": [owner]}})
            };
            match self.0 {
                Kind::POD => fragments.push(if name == "*" { json!({}) } else { json!({"metadata": {"name": name}}) }),
                Kind::CRON_JOB if name != "*" => return Err(self.own_field("the name")),
                Kind::CRON_JOB => fragments.push(owned(Kind::JOB, &name)),
                Kind::DEPLOYMENT => {
                    // Its ReplicaSets end in a hash of up to ten characters, which a label of their pods repeats.
                    let hashes = if name == "*" {
                        vec!["*".to_owned()]
                    } else {
                        (6..=10).map(|length| "?".repeat(length)).collect()
                    };
                    fragments.extend(hashes.into_iter().map(|hash| {
                        let set = if name == "*" { name.clone() } else { format!("{}-{hash}", text(&name)).into() };
                        let mut fragment = owned(Kind::REPLICA_SET, &set);
                        fragment["metadata"]["labels"] = json!({"pod-template-hash": hash});
                        fragment
                    }));
                }
                kind => fragments.push(owned(kind, &name)),
            }
        }
        Ok(PodCondition::one_of(fragments))
    }
}

impl PeerScope {
    pub fn of(pods: PodCondition) -> Self {
        Self { namespace_rules: Vec::new(), pod_rules: Vec::new(), pods }
    }

    /// Names become a rule, which the API server can judge, and globs become fragments.
    pub fn of_namespaces(names: &[&str]) -> OrRefusal<Self> {
        if names.is_empty() || names.iter().any(|name| glob::is_glob(name)) {
            return in_namespaces(names).map(Self::of);
        }
        let named = Requirement::new(labels::NAMESPACE_NAME, Operator::In, names.iter().copied());
        Ok(Self { namespace_rules: vec![named], ..Self::of(PodCondition::always()) })
    }

    pub fn and(mut self, other: Self) -> OrRefusal<Self> {
        self.namespace_rules.extend(other.namespace_rules);
        self.pod_rules.extend(other.pod_rules);
        Ok(Self { pods: self.pods.and(other.pods)?, ..self })
    }

    /// Whether it is plain that no pod is in both.
    pub fn excludes(&self, other: &Self) -> bool {
        let clash = |own: &[Requirement], others: &[Requirement]| {
            own.iter().any(|own| others.iter().any(|it| own.excludes(it)))
        };
        clash(&self.namespace_rules, &other.namespace_rules)
            || clash(&self.pod_rules, &other.pod_rules)
            || self.is_only_where_left_out_by(other)
            || other.is_only_where_left_out_by(self)
            || self.pods.clone().and(other.pods.clone()).is_ok_and(|both| both.is_never())
    }

    /// Whether it lists its namespaces, and the other's fragments rule out each of them.
    fn is_only_where_left_out_by(&self, other: &Self) -> bool {
        let is_left_out = |name: &String| {
            let fits = |fragment: &Value| fragment::only_namespace(fragment).map(|pattern| glob::fits(pattern, name));
            other.pods.none.iter().any(|it| fits(it) == Some(true))
                || other.pods.any.iter().all(|it| fits(it) == Some(false))
        };
        let mut lists = self
            .namespace_rules
            .iter()
            .filter(|rule| rule.key == labels::NAMESPACE_NAME && rule.operator == Operator::In);
        lists.any(|rule| rule.values.iter().all(is_left_out))
    }
}

/// The condition that a pod's namespace fits one of the globs. With no globs, it always holds.
pub fn in_namespaces(globs: &[&str]) -> OrRefusal<PodCondition> {
    if globs.is_empty() || globs.contains(&"*") {
        return Ok(PodCondition::always());
    }
    let fragments =
        globs.iter().map(|name| Ok(json!({"metadata": {"namespace": pattern("namespace", &json!(name))?}})));
    fragments.collect::<OrRefusal<Vec<_>>>().map(PodCondition::one_of)
}

pub fn rules_of(selector: &Value) -> OrRefusal<Vec<Requirement>> {
    only_fields(selector, &["matchLabels", "matchExpressions"])?;
    only_fields_in_each(&selector["matchExpressions"], &["key", "operator", "values"])?;
    let selector = Option::<Selector>::deserialize(selector)
        .map_err(|error| format!("the selector cannot be read: {error}; mend it"))?;
    Ok(selector.iter().flat_map(Selector::requirements).collect())
}

/// A list of texts, or one, or none.
pub fn texts(value: &Value) -> OrRefusal<Vec<&str>> {
    let entries =
        value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter(|entry| !entry.is_null());
    entries.map(|entry| entry.as_str().ok_or_else(|| format!("{entry} is not a string; quote it"))).collect()
}

/// [`only_fields`], for a list of maps.
pub fn only_fields_in_each(list: &Value, known: &[&str]) -> OrRefusal<()> {
    if !list.is_array() && !list.is_null() {
        return Err(format!("expected a list, found {list}; mend it"));
    }
    items(list).iter().try_for_each(|entry| only_fields(entry, known))
}

/// Refuses a field that is not `known`, since it could change what the rest means.
pub fn only_fields(object: &Value, known: &[&str]) -> OrRefusal<()> {
    let Value::Object(fields) = object else {
        return if object.is_null() { Ok(()) } else { Err(format!("expected a map, found {object}; mend it")) };
    };
    let unknown = fields.iter().find(|(name, value)| !known.contains(&name.as_str()) && !is_unset(value));
    let Some((name, _)) = unknown else { return Ok(()) };
    let why = match name.as_str() {
        "subjects" | "roles" | "clusterRoles" => {
            "asks who the requesting user is, which a policy cannot; select by namespace or label"
        }
        "targets" => "changes existing objects, and podtailor only new pods; keep that with Kyverno",
        "celPreconditions" | "matchConditions" => "is CEL; write it as match and exclude",
        "assignTag" | "assignPath" => {
            "changes more than the registry; write images entries, or override a named container's image"
        }
        "foreach" => "is nested, and a policy goes only over containers; name each entry",
        "preconditions" | "annotations" => {
            "cannot choose the namespaces that get a copy; select those by name or label"
        }
        "conditions" => "are not converted in an exception; say the same in its match",
        "externalData" => "is a look-up; put the value in a namespace label, and use variables",
        _ => return Err(format!("podtailor has nothing like {name}; remove it, or keep the rule with the old tool")),
    };
    Err(format!("{name} {why}"))
}
