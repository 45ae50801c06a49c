//! Requests and limits: merged by resource name, with no request left above its limit.

use serde_json::Value;

use super::Winner;
use super::fields::Merger;
use super::json::{Object, edit_object, entries, is_unset};
use super::notes::{Outcome, Skip, Step};
use super::quantity::Quantity;

const SIDES: [(&str, &str); 2] = [("limits", "requests"), ("requests", "limits")];

/// Extended resources and huge pages cannot be overcommitted: request and limit must be equal.
pub fn is_indivisible(resource: &str) -> bool {
    resource.starts_with("hugepages-") || resource.contains('/') && !resource.contains("kubernetes.io/")
}

pub fn merge(merger: &mut Merger<'_>, slot: &mut Value, template: &Value) {
    // As they are before either side is filled in.
    let opposites = SIDES.map(|(side, opposite)| {
        Value::from_iter(entries(&template[side]).map(|(resource, _)| (resource, slot[opposite][resource].clone())))
    });
    edit_object(slot, |own| {
        for ((side, opposite), own_opposite) in SIDES.into_iter().zip(&opposites) {
            let opposite_path = format!("{}.{opposite}", merger.path);
            merger.descend(own, side, |merger, slot| {
                edit_object(slot, |own| match merger.winner {
                    Winner::Own => fill(merger, own, side, &template[side], own_opposite, &opposite_path),
                    Winner::Template => {
                        replace(merger, own, side, &template[side], &template[opposite], &opposite_path)
                    }
                });
            });
        }
        if merger.step == Step::Override {
            own.retain(|_, amounts| !is_unset(amounts));
        }
        for (name, value) in entries(template).filter(|(name, _)| SIDES.iter().all(|(side, _)| side != name)) {
            merger.field(own, "resources", name, value);
        }
    });
}

/// Adds the template's amounts of one side, where the own side has none and the own opposite allows it.
fn fill(
    merger: &mut Merger<'_>,
    own: &mut Object,
    side: &str,
    template: &Value,
    opposite: &Value,
    opposite_path: &str,
) {
    for (resource, amount) in entries(template).filter(|(_, amount)| !is_unset(amount)) {
        merger.at_key(resource, |merger| {
            if let Some(own) = own.get(resource).filter(|own| !is_unset(own)) {
                let equal = Quantity::of(own) == Quantity::of(amount);
                merger.keep(if equal { amount } else { own }, amount);
            } else if is_indivisible(resource) && !is_unset(&opposite[resource]) {
                merger.lose(amount, format!("{opposite_path}[{resource}]"));
            } else if let Some(skip) = contradiction(side, amount, &opposite[resource]) {
                merger.note(amount, Outcome::Skipped(skip));
            } else if merger.set(amount) {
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
    opposite_path: &str,
) {
    let is_policy = merger.step == Step::Override;
    let is_same = |one: &Value, other: &Value| is_policy && Quantity::of(one) == Quantity::of(other);
    own.retain(|resource, amount| {
        let is_given = |amounts: &Value, path: &str| {
            !is_unset(&amounts[resource]) && !merger.is_vetoed(&format!("{path}[{resource}]"))
        };
        if is_given(template, &merger.path)
            || !is_given(opposite, opposite_path)
            || is_same(amount, &opposite[resource])
        {
            return true;
        }
        let one_side = || Skip::new("RequestAboveLimit", "its request and limit must come from one place");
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
        Skip::new("RequestAboveLimit", message)
    })
}
