//! The files in `config/schemas`, under a JSON Schema validator.

use std::path::Path;

use serde_json::{Value, json};

use crate::shell;

fn validator(kind: &str) -> impl Fn(&Value) -> Result<(), String> + use<> {
    let mut schemas = boon::Schemas::new();
    let path = format!("{}/config/schemas/{}_v1alpha1.json", shell::ROOT, kind.to_lowercase());
    let index = boon::Compiler::new().compile(&path, &mut schemas).unwrap();
    move |object| schemas.validate(object, index).map_err(|error| format!("{error:#}"))
}

fn samples_of(kind: &str) -> Vec<Value> {
    let paths = [Path::new(shell::ROOT).join("config/samples"), Path::new(shell::ROOT).join("docs/examples")];
    let mut is_sound = |name: &str, _: &str| !name.ends_with("mistakes.yaml");
    let (mut objects, _) =
        podtailor::manifest::search(&paths, &mut is_sound, |objects, _| Vec::from_iter(objects.map(|it| it.value)));
    objects.retain(|object| object["kind"] == kind && object["apiVersion"] == "podtailor.dev/v1alpha1");
    objects
}

#[test]
fn schemas_accept_every_sample_and_refuse_a_misspelt_field() {
    let container = |field: &str, value: &str| json!({"spec": {"containers": [{"name": "app", field: value}]}});
    for (kind, slip) in [
        ("PodDefaults", json!({"spec": {"template": container("imagePullPolicy", "Allways")}})),
        ("NamespacedPodDefaults", json!({"spec": {"template": container("imgae", "a")}})),
        ("Environment", json!({"spec": {"poolSize": 1}})),
        ("Test", json!({"cases": [{"name": "a", "pod": container("imgae", "a")}]})),
    ] {
        let (validate, mut samples) = (validator(kind), samples_of(kind));
        samples.iter().for_each(|sample| assert_eq!(validate(sample), Ok(()), "{}", sample["metadata"]));
        json_patch::merge(&mut samples[0], &slip);
        assert!(validate(&samples[0]).is_err(), "{kind} takes {slip}");
    }
}
