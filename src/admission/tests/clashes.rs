//! Reads `clashes.yaml`. The e2e tests use this file too.

use serde_json::{Value, json};

use super::merge::{Layer, Winner, merge};

pub struct Clash {
    /// The row of the table.
    pub row: Value,
    /// Valid by itself.
    pub pod: Value,
    pub template: Value,
}

pub fn all() -> Vec<Clash> {
    let table = include_str!("clashes.yaml").replace("$LONG", &"a".repeat(250));
    let rows: Vec<Value> = serde_saphyr::from_str(&table).expect("clashes.yaml");
    let sides = |row: &Value| match &row["halves"] {
        Value::Null => vec![(row["pod"].clone(), row["policy"].clone())],
        halves => vec![(halves[0].clone(), halves[1].clone()), (halves[1].clone(), halves[0].clone())],
    };
    let clashes = rows.iter().flat_map(|row| sides(row).into_iter().map(move |sides| (row.clone(), sides)));
    clashes.map(|(row, (own, template))| Clash { row, pod: laid(&web(), &own, Winner::Template), template }).collect()
}

/// The merge alone, which leaves nothing out for validity's sake.
pub fn laid(pod: &Value, half: &Value, winner: Winner) -> Value {
    let mut pod = pod.clone();
    merge(&mut pod, &[Layer::new("half", half)], winner);
    pod
}

fn web() -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "web"},
        "spec": {"initContainers": [{"name": "setup", "image": "setup"}], "containers": [{"name": "app", "image": "app"}]},
    })
}
