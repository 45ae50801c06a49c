//! Node selection. Both sides must hold, but the winner decides each label key that it names.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::fields::Merger;
use super::{Outcome, Skip, SkipReason, Step, Winner};
use crate::pod::{Object, PodPath, covers, edit_object, entries, footprint, items, text};

const TERMS: [&str; 4] =
    ["affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms"];
const RULE_LISTS: [&str; 2] = ["matchExpressions", "matchFields"];

/// Terms multiply with each policy, so without a bound a few policies could exhaust the webhook's memory.
const MAX_TERMS: usize = 256;
/// The same for a few terms that are large, in bytes of memory.
const MAX_COPIED: usize = 2 << 20;

pub fn merge(merger: &mut Merger<'_>, spec: &mut Value, template: &Value) {
    if entries(&template["nodeSelector"]).next().is_none() && terms(template).is_empty() {
        return;
    }
    match merger.winner {
        Winner::Own => fill(merger, spec, NodeSelection::of(template)),
        Winner::Template => replace(merger, spec, NodeSelection::of(template)),
    }
}

#[derive(Clone, Copy)]
struct NodeSelection<'a> {
    selector: &'a Value,
    terms: &'a [Value],
}

impl<'a> NodeSelection<'a> {
    fn of(spec: &'a Value) -> Self {
        Self { selector: &spec["nodeSelector"], terms: terms(spec) }
    }

    fn selects(self, key: &str) -> bool {
        !self.selector[key].is_null()
    }

    /// The path of what names `key`.
    fn decides(self, key: &str) -> Option<PodPath> {
        if self.selects(key) {
            return Some(PodPath::spec("nodeSelector").key(key));
        }
        self.rules().any(|rule| rule["key"] == key).then(terms_path)
    }

    fn rules(self) -> impl Iterator<Item = &'a Value> {
        self.terms.iter().flat_map(rules)
    }

    /// These terms without the rules that `winner` decides. None are left when one of them then always holds.
    fn terms_beside(self, winner: NodeSelection<'_>) -> Vec<Value> {
        let undecided = |rule: &&Value| winner.decides(text(&rule["key"])).is_none();
        // A term that was written empty matches no node, so it is no alternative.
        let alternatives = self.terms.iter().filter(|term| rules(term).next().is_some());
        let left: Vec<Value> =
            alternatives.map(|term| term_of(|list| items(&term[list]).iter().filter(undecided).collect())).collect();
        if left.iter().any(|term| rules(term).next().is_none()) { Vec::new() } else { left }
    }
}

fn fill(merger: &mut Merger<'_>, spec: &mut Value, template: NodeSelection<'_>) {
    let own = NodeSelection::of(spec);
    let labels = entries(template.selector).filter(|(_, value)| !value.is_null());
    let labels =
        Vec::from_iter(labels.map(|(key, value)| (key, value, if own.selects(key) { None } else { own.decides(key) })));
    let added = template.terms_beside(own);
    let left_out = Vec::from_iter(template.rules().filter_map(|rule| match own.decides(text(&rule["key"])) {
        _ if own.rules().any(|own| covers(own, rule)) => Some((rule, Outcome::Present)),
        Some(to) => Some((rule, Outcome::Lost { to })),
        None => added.is_empty().then(|| (rule, Outcome::Lost { to: terms_path() })),
    }));
    let excess = excess(own.terms, &added);
    edit_object(spec, |spec| {
        merge_selector(merger, spec, |merger, selector| {
            for (key, value, lost_to) in labels {
                match lost_to {
                    Some(to) => merger.at_key(key, |merger| merger.lose(value, to)),
                    None => merger.map_entry(selector, key, value),
                }
            }
        });
        edit_terms(merger, spec, &TERMS, &mut |merger, slot| {
            for (rule, outcome) in &left_out {
                merger.at_key(text(&rule["key"]), |merger| merger.note(rule, outcome.clone()));
            }
            if let Some(message) = &excess {
                merger.note(&json!(added), Outcome::Skipped(Skip::new(SkipReason::TooManyNodeTerms, message)));
            } else if !added.is_empty() && merger.set(&json!(added)) {
                *slot = combine(slot.as_array_mut().map(std::mem::take).unwrap_or_default(), &added).into();
            }
        });
    });
}

/// Why two lists of terms are too much to combine.
fn excess(own: &[Value], added: &[Value]) -> Option<String> {
    if own.len().max(1) * added.len() > MAX_TERMS.max(own.len()).max(added.len()) {
        return Some(format!("combining them would give over {MAX_TERMS} terms"));
    }
    let copies = |terms: &[Value], others: &[Value]| {
        terms.iter().map(footprint).sum::<usize>().saturating_mul(others.len().saturating_sub(1))
    };
    let copied = copies(own, added).saturating_add(copies(added, own));
    (copied > MAX_COPIED).then(|| "combining them would make the terms too large".to_owned())
}

fn replace(merger: &mut Merger<'_>, spec: &mut Value, template: NodeSelection<'_>) {
    let labels =
        entries(template.selector).filter(|(key, _)| !merger.is_vetoed(&PodPath::spec("nodeSelector").key(key)));
    let selector = &labels.map(|(key, value)| (key, value.clone())).collect();
    let kept = NodeSelection::of(spec).terms_beside(NodeSelection { selector, terms: template.terms });
    if merger.step == Step::Override
        && let Some(message) = excess(&kept, template.terms)
    {
        let skip = Outcome::Skipped(Skip::new(SkipReason::TooManyNodeTerms, message));
        return merger.at_field(&TERMS.join("."), |merger| merger.note(&json!(template.terms), skip));
    }
    let merged = combine(template.terms.to_vec(), &kept);
    let are_terms_vetoed = merger.is_vetoed(&terms_path());
    edit_object(spec, |spec| {
        merge_selector(merger, spec, |merger, selector| {
            selector.retain(|key, value| {
                let gives_way = !are_terms_vetoed && !template.selects(key) && template.decides(key).is_some();
                !gives_way || !merger.at_key(key, |merger| merger.remove(value))
            });
            entries(template.selector).for_each(|(key, value)| merger.map_entry(selector, key, value));
        });
        if !merged.is_empty() {
            edit_terms(merger, spec, &TERMS, &mut |merger, slot| merger.whole(slot, &json!(merged)));
        } else if let Some(Value::Object(affinity)) = spec.get_mut(TERMS[0]).and_then(|it| it.get_mut(TERMS[1]))
            && affinity
                .get(TERMS[2])
                .is_some_and(|own| merger.at_field(&TERMS[..3].join("."), |merger| merger.remove(own)))
        {
            // An empty list of terms would be refused.
            affinity.remove(TERMS[2]);
        }
    });
}

/// Terms are alternatives, so each of the winner's is combined with each of the loser's.
fn combine(mut winners: Vec<Value>, losers: &[Value]) -> Vec<Value> {
    if winners.is_empty() || losers.is_empty() {
        winners.extend_from_slice(losers);
        return winners;
    }
    let mut combined = Vec::new();
    for winner in winners {
        if rules(&winner).next().is_none() {
            combined.push(winner);
            continue;
        }
        let both = |loser: &Value| term_of(|list| items(&winner[list]).iter().chain(items(&loser[list])).collect());
        combined.extend(losers.iter().map(both));
    }
    let mut seen = HashSet::new();
    let is_first = Vec::from_iter(combined.iter().map(|term| seen.insert(term)));
    combined.into_iter().zip(is_first).filter_map(|(term, is_first)| is_first.then_some(term)).collect()
}

fn terms_path() -> PodPath {
    PodPath::spec(&TERMS.join("."))
}

fn terms(spec: &Value) -> &[Value] {
    items(TERMS.iter().fold(spec, |value, field| &value[field]))
}

fn rules(term: &Value) -> impl Iterator<Item = &Value> {
    RULE_LISTS.iter().flat_map(|list| items(&term[list]))
}

fn term_of<'v>(rules: impl Fn(&str) -> Vec<&'v Value>) -> Value {
    let lists = RULE_LISTS.map(|list| (list, rules(list)));
    lists
        .into_iter()
        .filter(|(_, rules)| !rules.is_empty())
        .map(|(list, rules)| (list, Value::from_iter(rules.into_iter().cloned())))
        .collect()
}

fn merge_selector<'a>(merger: &mut Merger<'a>, spec: &mut Object, edit: impl FnOnce(&mut Merger<'a>, &mut Object)) {
    merger.descend(spec, "nodeSelector", |merger, slot| edit_object(slot, |selector| edit(merger, selector)));
}

fn edit_terms<'a>(
    merger: &mut Merger<'a>,
    object: &mut Object,
    fields: &[&str],
    edit: &mut dyn FnMut(&mut Merger<'a>, &mut Value),
) {
    let [field, rest @ ..] = fields else { return };
    merger.descend(object, field, |merger, slot| match rest {
        [] => edit(merger, slot),
        _ => edit_object(slot, |object| edit_terms(merger, object, rest, edit)),
    });
}
