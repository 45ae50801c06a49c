//! Makes policies of a list of rules. The other tools run rules one after another and podtailor runs steps, so an order
//! that would show in the result is refused.

use itertools::Itertools;
use serde_json::{Value, json};

use super::OrRefusal;
use super::change::{FieldAction, FieldChange, FieldPath, lay_into, nest};
use super::condition::PodCondition;
use super::scope::PeerScope;
use crate::api::selector::{Operator, Requirement};
use crate::api::tailoring::{Field, Variable, VariableSource};
use crate::api::{Selector, labels};
use crate::merge::glob;
use crate::pod::extension::Extension;
use crate::pod::{entries, is_unset, items, name_of, set_field};

/// The changes that one policy will make.
#[derive(Clone, Debug, PartialEq)]
pub struct ChangeGroup {
    /// The position of its first rule.
    pub rule: usize,
    pub scope: PeerScope,
    container: PodCondition,
    pub changes: Vec<FieldChange>,
}

/// A rule's changes, by what they ask of the pod and of containers.
pub fn parts(rule: usize, scope: &PeerScope, changes: &[FieldChange]) -> OrRefusal<Vec<ChangeGroup>> {
    let mut parts = Vec::<ChangeGroup>::new();
    for change in changes {
        let scope = scope.clone().and(PeerScope::of(change.pod.clone()))?;
        if scope.pods.is_never() || change.container.is_never() {
            continue;
        }
        let plain = FieldChange::new(&change.path, change.action.clone());
        match parts.iter_mut().find(|part| part.scope == scope && part.container == change.container) {
            Some(part) => part.changes.push(plain),
            None => parts.push(ChangeGroup { rule, scope, container: change.container.clone(), changes: vec![plain] }),
        }
    }
    Ok(parts)
}

/// Adds `part` to those of the rules before it.
pub fn follow(earlier: &mut Vec<ChangeGroup>, part: ChangeGroup, variables: &[Variable]) -> OrRefusal<()> {
    check_after(earlier, &part, variables)?;
    match earlier.last_mut().filter(|last| last.container == part.container) {
        Some(last) if last.scope == part.scope && !(last.adds().next().is_some() && part.reaches_every()) => {
            last.changes.extend(part.changes)
        }
        Some(last)
            if last.changes == part.changes
                && let Some(scope) = either(&last.scope, &part.scope) =>
        {
            last.scope = scope
        }
        _ => earlier.push(part),
    }
    Ok(())
}

/// Refuses a part that reads what an earlier rule changes, or whose changes come in an order that steps cannot keep.
pub fn check_after(earlier: &[ChangeGroup], part: &ChangeGroup, variables: &[Variable]) -> OrRefusal<()> {
    let reads = part.reads(variables);
    for other in earlier {
        let outcome = match first_changed(&reads, other).filter(|_| other.rule != part.rule) {
            Some(read) => Err(format!(
                "it reads {read}, which an earlier rule changes, and a policy sees the pod as it was sent; join the rules"
            )),
            None => other
                .changes
                .iter()
                .cartesian_product(&part.changes)
                .try_for_each(|(before, after)| check_order(before, after)),
        };
        if outcome.is_err() && !other.scope.excludes(&part.scope) {
            return outcome;
        }
    }
    Ok(())
}

/// The first of the fields in `reads` that `writer` changes.
pub fn first_changed(reads: &[FieldPath], writer: &ChangeGroup) -> Option<FieldPath> {
    let is_changed_by = |read: &FieldPath, change: &FieldChange| {
        // Whether a pod has any containers of a kind changes only when one is added.
        let spares_the_list = change.path.in_container().is_some() && change.added_container().is_none();
        read.overlaps(&change.path) && (read.0.len() > 2 || !spares_the_list)
    };
    reads.iter().find(|read| writer.changes.iter().any(|change| is_changed_by(read, change))).cloned()
}

/// Refuses two changes whose order a policy's steps would reverse. The two may belong to one rule.
pub fn check_order(before: &FieldChange, after: &FieldChange) -> OrRefusal<()> {
    let is_undone = match (&before.action, &after.action) {
        (FieldAction::Set(value), FieldAction::Remove(_)) => !is_unset(value),
        (FieldAction::Remove(_), FieldAction::Fill(_)) => true,
        _ => false,
    };
    if is_undone && before.path.overlaps(&after.path) {
        return Err(format!(
            "{} is changed twice, in an order that podtailor's steps lack; keep only the later change",
            after.path
        ));
    }
    Ok(())
}

fn either(one: &PeerScope, other: &PeerScope) -> Option<PeerScope> {
    let has_its_rules = (&one.namespace_rules, &one.pod_rules) == (&other.namespace_rules, &other.pod_rules);
    if !has_its_rules {
        return None;
    }
    Some(PeerScope { pods: one.pods.clone().or(other.pods.clone()).ok()?, ..one.clone() })
}

/// Each policy's spec, with the position of its first rule. The later value wins, and the earlier default.
pub fn specs(parts: &[ChangeGroup], variables: &[Variable]) -> Result<Vec<(usize, Value)>, (usize, String)> {
    let mut specs = Vec::new();
    for (position, part) in parts.iter().enumerate() {
        let is_fill = |change: &&FieldChange| matches!(change.action, FieldAction::Fill(_));
        let (fills, rest): (Vec<_>, Vec<_>) = part.changes.iter().partition(is_fill);
        let others = parts.iter().filter(|other| !std::ptr::eq(*other, part)).flat_map(|other| &other.changes);
        let competes = others.filter(is_fill).any(|other| fills.iter().any(|fill| fill.path.overlaps(&other.path)));
        let rank = i64::try_from(position).unwrap_or_default();
        let groups =
            if competes { vec![(fills, -rank), (rest, rank)] } else { vec![(part.changes.iter().collect(), rank)] };
        for (changes, priority) in groups.into_iter().filter(|(changes, _)| !changes.is_empty()) {
            let later = if part.reaches_every() { &parts[position..] } else { &[] };
            let added_later = later.iter().flat_map(ChangeGroup::adds);
            let mut spec = part.spec(&changes, added_later.collect(), variables).map_err(|why| (part.rule, why))?;
            set_field(&mut spec, "priority", json!((priority != 0).then_some(priority)));
            specs.push((part.rule, spec));
        }
    }
    Ok(specs)
}

impl ChangeGroup {
    /// The same changes, as of a rule that is none of the present object's.
    pub fn of_another_object(self) -> Self {
        Self { rule: usize::MAX, ..self }
    }

    /// Whether the two differ only in their rule.
    pub fn is_like(&self, other: &Self) -> bool {
        *self == Self { rule: self.rule, ..other.clone() }
    }

    fn adds(&self) -> impl Iterator<Item = &str> {
        self.changes.iter().filter_map(FieldChange::added_container)
    }

    fn reaches_every(&self) -> bool {
        self.changes.iter().any(|change| change.path.reaches_every())
    }

    /// The fields of a pod on which its conditions and variables depend.
    pub fn reads(&self, variables: &[Variable]) -> Vec<FieldPath> {
        let written = format!("{:?}", self.changes);
        let sources =
            variables.iter().filter(|it| written.contains(&format!("$({})", it.name))).flat_map(|it| &it.from);
        let mut of_pod = [&self.scope.pods.any[..], &self.scope.pods.none].concat();
        let mut of_container = [&self.container.any[..], &self.container.none].concat();
        of_pod.extend(self.scope.pod_rules.iter().map(|rule| nest(&["metadata", "labels", &rule.key], true.into())));
        for VariableSource { pod_label, pod_annotation, container_request, container_limit, field, .. } in sources {
            let at = |steps: [&str; 2], key: &Option<String>| key.as_ref().map(|key| nest(&steps, json!({key: true})));
            of_pod.extend(at(["metadata", "labels"], pod_label));
            of_pod.extend(at(["metadata", "annotations"], pod_annotation));
            of_container.extend(at(["resources", "requests"], container_request));
            of_container.extend(at(["resources", "limits"], container_limit));
            of_container.extend((*field == Some(Field::ContainerImage)).then(|| json!({"image": true})));
        }
        let lists = self.changes.iter().filter(|change| change.path.reaches_every()).map(|change| &change.path.0[..2]);
        of_pod.extend(lists.map(|list| nest(list, of_container.clone().into())));
        let mut paths = Vec::new();
        of_pod.iter().for_each(|fragment| leaves(fragment, &FieldPath::default(), &mut paths));
        paths
    }

    fn spec<'a>(
        &'a self,
        changes: &[&FieldChange],
        mut passed_over: Vec<&'a str>,
        variables: &[Variable],
    ) -> OrRefusal<Value> {
        let mut spec = scope_fields(&self.scope);
        let mut container = self.container.clone();
        for fragment in &self.container.none {
            let name = if entries(fragment).count() == 1 { fragment["name"].as_str() } else { None };
            passed_over.push(
                name.ok_or("containers are left out by more than their name; say which to reach, in matchContainers")?,
            );
        }
        container.any.retain(|_| !self.container.is_open());
        set_field(&mut spec, "matchContainers", container.any.into());
        set_field(&mut spec, "excludeContainers", json!(passed_over));
        let mut template = Value::Null;
        let mut overlay = Value::Null;
        let mut remove = Vec::new();
        let mut images = Vec::new();
        let mut copies = Vec::new();
        // The earlier default stands, so those are laid last to first.
        for FieldChange { path, action, .. } in changes.iter().rev() {
            if let FieldAction::Fill(value) = action {
                lay_into(&mut template, path.template(value.clone()), "", "");
            }
        }
        for FieldChange { path, action, .. } in changes {
            match action {
                FieldAction::Set(value) => lay_into(&mut overlay, path.template(value.clone()), "", ""),
                FieldAction::Remove(entry) => remove.push(path.removal(entry.as_deref())),
                FieldAction::Move(rules) => images.extend(rules),
                FieldAction::Copy(entry) => copies.push(entry.clone()),
                FieldAction::Fill(_) => {}
            }
        }
        let lists = ["containers", "initContainers", "ephemeralContainers"];
        let mut entries = lists.iter().flat_map(|list| items(&overlay["spec"][list]));
        let keeps_args =
            |entry: &Value| remove.iter().all(|path| !path.ends_with("].args")) && is_unset(&entry["args"]);
        if entries.any(|entry| !is_unset(&entry["command"]) && is_unset(&entry["image"]) && keeps_args(entry)) {
            return Err(
                "it sets command without args, and an override's command drops a container's args; set both".into()
            );
        }
        let all_entries =
            [&template, &overlay].into_iter().flat_map(|part| lists.iter().flat_map(|list| items(&part["spec"][list])));
        if let Some(name) =
            all_entries.flat_map(|entry| items(&entry["env"])).find(|it| Extension::of(it).is_some()).map(name_of)
        {
            return Err(format!(
                "{name} refers to itself, which in a policy extends the container's own value; if that is meant, write the policy by hand"
            ));
        }
        set_field(&mut spec, "copies", copies.into());
        let written = json!([template, overlay]).to_string();
        let used = variables.iter().filter(|variable| written.contains(&format!("$({})", variable.name)));
        set_field(&mut spec, "variables", json!(Vec::from_iter(used)));
        set_field(&mut spec, "template", template);
        set_field(&mut spec, "remove", remove.into_iter().unique().collect());
        set_field(&mut spec, "override", overlay);
        set_field(&mut spec, "images", images.into_iter().unique().cloned().collect());
        Ok(spec)
    }
}

fn scope_fields(PeerScope { namespace_rules, pod_rules, pods }: &PeerScope) -> Value {
    let mut spec = json!({"allowOptOut": false, "podTemplate": {"enabled": false}});
    let mut rules = namespace_rules.clone();
    let named = |fragment: &Value| {
        let name = fragment["metadata"]["namespace"].as_str()?;
        (!glob::is_glob(name) && *fragment == json!({"metadata": {"namespace": name}})).then(|| name.to_owned())
    };
    let left_out = Vec::from_iter(pods.none.iter().filter_map(named));
    rules.extend((!left_out.is_empty()).then(|| Requirement::new(labels::NAMESPACE_NAME, Operator::NotIn, &left_out)));
    let names = rules.iter().position(|rule| rule.key == labels::NAMESPACE_NAME && rule.operator == Operator::In);
    set_field(&mut spec, "namespaces", json!(names.map(|position| rules.remove(position).values)));
    if names.is_none() || !rules.is_empty() {
        spec["namespaceSelector"] = selector(&rules);
    }
    set_field(&mut spec, "selector", selector(pod_rules));
    set_field(&mut spec, "match", json!((!pods.is_open()).then_some(&pods.any)));
    set_field(&mut spec, "exclude", pods.none.iter().filter(|fragment| named(fragment).is_none()).cloned().collect());
    spec
}

/// Builds a selector as a person would write it, with `matchLabels` wherever that can say the rule.
fn selector(rules: &[Requirement]) -> Value {
    let mut selector = Selector::default();
    for rule in rules {
        match &rule.values[..] {
            [value] if rule.operator == Operator::In && !selector.match_labels.contains_key(&rule.key) => {
                _ = selector.match_labels.insert(rule.key.clone(), value.clone())
            }
            _ => selector.match_expressions.push(rule.clone()),
        }
    }
    json!(selector)
}

/// The paths that a fragment reads. Any entry of a list is the list.
fn leaves(fragment: &Value, path: &FieldPath, found: &mut Vec<FieldPath>) {
    match (fragment, path.entry_for_every()) {
        (Value::Array(list), Some(every)) => {
            list.iter().filter(|it| !is_unset(it)).for_each(|entry| leaves(entry, &path.join(every), found))
        }
        (Value::Object(fields), _) if !fields.is_empty() => {
            fields.iter().for_each(|(name, it)| leaves(it, &path.join(name), found))
        }
        _ => found.extend((!path.0.is_empty()).then(|| path.clone())),
    }
}
