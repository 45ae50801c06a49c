//! Every field of Kyverno 1.17's policy and of Gatekeeper's mutators is converted, harmless or refused.

use serde_json::{Value, json};

use crate::shell;

#[test]
fn every_field_changes_the_result_or_cannot_or_is_refused() {
    let table: Value = serde_saphyr::from_str(&shell::read("tests/cli/fixtures/peer-fields.yaml")).unwrap();
    let mut wrong = Vec::new();
    for group in table.as_array().unwrap() {
        let convert = |object: &Value| shell::feed("podtailor convert -f -", object.to_string());
        let plain = convert(&group["object"]);
        assert_eq!(plain.code, Some(0), "{plain}");
        for expected in ["converted", "harmless", "refused"] {
            let unknown = (expected == "refused").then(|| json!({"fieldOfALaterVersion": "a"}));
            for fields in group[expected].as_array().into_iter().flatten().cloned().chain(unknown) {
                let mut object = group["object"].clone();
                json_patch::merge(object.pointer_mut(group["at"].as_str().unwrap()).unwrap(), &fields);
                let outcome = convert(&object);
                let found = match outcome.code {
                    Some(0) if outcome.stdout == plain.stdout => "harmless",
                    Some(0) => "converted",
                    _ => "refused",
                };
                wrong.extend((found != expected).then(|| format!("{} {fields} is {found}: {outcome}", group["at"])));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
