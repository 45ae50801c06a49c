//! Requests and limits: merged by resource name, with no request left above its limit.

use std::sync::Arc;

use serde_json::Value;

use super::fields::Merger;
use super::{Layer, Outcome, Skip, SkipReason, Step, Winner};
use crate::pod::{Object, PodPath, Quantity, edit_object, entries, is_indivisible, is_unset};

const SIDES: [(&str, &str); 2] = [("limits", "requests"), ("requests", "limits")];

/// An override's amounts are left to [`force`].
pub fn merge(merger: &mut Merger<'_>, slot: &mut Value, template: &Value) {
    if merger.step != Step::Override {
        merge_amounts(merger, slot, template);
    }
    edit_object(slot, |own| {
        for (name, value) in entries(template).filter(|(name, _)| SIDES.iter().all(|(side, _)| side != name)) {
            merger.field(own, "resources", name, value);
        }
    });
}

/// For [`force`], from an override's container entry or pod spec.
pub fn to_force(merger: &Merger<'_>, layer: &Layer<'_>, owner: &Value) -> Option<(Arc<str>, Value)> {
    let resources = &owner["resources"];
    (merger.step == Step::Override && !is_unset(resources)).then(|| (layer.source.clone(), resources.clone()))
}

/// Lays on the `resources` that overrides give one container or the pod, with their sources. The strongest comes first,
/// so that an amount which loses pushes out none of the pod's own.
pub fn force(merger: &mut Merger<'_>, owner: &mut Object, overrides: impl IntoIterator<Item = (Arc<str>, Value)>) {
    let mut held = Value::Null;
    for (source, mut wanted) in overrides {
        merger.source = source;
        merger.descend(owner, "resources", |merger, slot| {
            for (side, opposite) in SIDES {
                let Some(Value::Object(amounts)) = wanted.get_mut(side) else { continue };
                let rival = OppositeAmounts { side, amounts: &held[opposite], path: merger.path.field(opposite) };
                merger.at_field(side, |merger| {
                    amounts.retain(|resource, amount| {
                        merger.at_key(resource, |merger| rival.admits(merger, resource, amount, &held[side][resource]))
                    });
                });
            }
            merge_amounts(merger, slot, &wanted);
            for (side, _) in SIDES {
                let has_held = |(resource, amount): &(&String, &Value)| {
                    Quantity::of(&slot[side][resource]) == Quantity::of(amount)
                };
                for (resource, amount) in entries(&wanted[side]).filter(has_held) {
                    held[side][resource] = amount.clone();
                }
            }
            edit_object(slot, |own| own.retain(|_, amounts| !is_unset(amounts)));
        });
    }
}

fn merge_amounts(merger: &mut Merger<'_>, slot: &mut Value, template: &Value) {
    // As they are before either side is filled in.
    let opposites = SIDES.map(|(side, opposite)| {
        Value::from_iter(entries(&template[side]).map(|(resource, _)| (resource, slot[opposite][resource].clone())))
    });
    edit_object(slot, |own| {
        for ((side, opposite), amounts) in SIDES.into_iter().zip(&opposites) {
            let path = merger.path.field(opposite);
            merger.descend(own, side, |merger, slot| {
                edit_object(slot, |own| match merger.winner {
                    Winner::Own => fill(merger, own, &template[side], &OppositeAmounts { side, amounts, path }),
                    Winner::Template => replace(merger, own, side, &template[side], &template[opposite], &path),
                });
            });
        }
    });
}

/// The winner's amounts opposite to `side`, and their path.
struct OppositeAmounts<'a> {
    side: &'a str,
    amounts: &'a Value,
    path: PodPath,
}

impl OppositeAmounts<'_> {
    /// Whether a loser's amount may go where the winner has `present`. Notes why not.
    fn admits(&self, merger: &mut Merger<'_>, resource: &str, amount: &Value, present: &Value) -> bool {
        if is_unset(amount) {
            return false;
        }
        if !is_unset(present) {
            merger.keep(if Quantity::of(present) == Quantity::of(amount) { amount } else { present }, amount);
        } else if is_indivisible(resource) && !is_unset(&self.amounts[resource]) {
            merger.lose(amount, self.path.key(resource));
        } else if let Some(skip) = contradiction(self.side, amount, &self.amounts[resource]) {
            merger.note(amount, Outcome::Skipped(skip));
        } else {
            return true;
        }
        false
    }
}

/// Adds the template's amounts of one side, where the own side has none and the own opposite allows it.
fn fill(merger: &mut Merger<'_>, own: &mut Object, template: &Value, rival: &OppositeAmounts<'_>) {
    for (resource, amount) in entries(template) {
        merger.at_key(resource, |merger| {
            if rival.admits(merger, resource, amount, own.get(resource).unwrap_or(&Value::Null)) && merger.set(amount) {
                own.insert(resource.clone(), amount.clone());
            }
        });
    }
}

/// Sets the template's amounts of one side, and removes the own ones that the template's opposite contradicts.
fn replace(
    merger: &mut Merger<'_>,
    own: &mut Object,
    side: &str,
    template: &Value,
    opposite: &Value,
    opposite_path: &PodPath,
) {
    let is_policy = merger.step == Step::Override;
    let is_same = |one: &Value, other: &Value| is_policy && Quantity::of(one) == Quantity::of(other);
    own.retain(|resource, amount| {
        let is_given =
            |amounts: &Value, path: &PodPath| !is_unset(&amounts[resource]) && !merger.is_vetoed(&path.key(resource));
        if is_given(template, &merger.path)
            || !is_given(opposite, opposite_path)
            || is_same(amount, &opposite[resource])
        {
            return true;
        }
        let one_side = || Skip::new(SkipReason::RequestAboveLimit, "its request and limit must come from one place");
        let skip = contradiction(side, amount, &opposite[resource]).or_else(|| is_indivisible(resource).then(one_side));
        let Some(skip) = skip else { return true };
        merger.at_key(resource, |merger| {
            if !is_policy {
                merger.note(amount, Outcome::Skipped(skip));
            }
            !merger.remove(amount)
        })
    });
    for (resource, amount) in entries(template).filter(|(_, amount)| !is_unset(amount)) {
        let spelling = own.get(resource).filter(|own| is_same(own, amount)).cloned();
        merger.map_entry(own, resource, spelling.as_ref().unwrap_or(amount));
    }
}

fn contradiction(side: &str, amount: &Value, opposite: &Value) -> Option<Skip> {
    let (request, limit) = if side == "limits" { (opposite, amount) } else { (amount, opposite) };
    let plain = |amount: &Value| amount.as_str().map_or_else(|| amount.to_string(), str::to_owned);
    (Quantity::of(request)? > Quantity::of(limit)?).then(|| {
        let message = format!("the request of {} would be above the limit of {}", plain(request), plain(limit));
        Skip::new(SkipReason::RequestAboveLimit, message)
    })
}
