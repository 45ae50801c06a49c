//! The `Test` file of `podtailor test`. It is no resource, so it has no CRD.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Value, json};

use super::schema::known::{self, object};
use crate::merge::SkipReason;

pub const TEST_KIND: &str = "Test";

#[derive(Deserialize)]
pub struct TestFile {
    #[serde(default)]
    pub files: Vec<String>,
    /// An entry that the schema has refused is None.
    #[serde(default)]
    pub cases: Vec<Option<TestCase>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TestCase {
    pub name: String,
    pub object: Option<String>,
    pub pod: Option<Value>,
    pub has: Option<Value>,
    pub lacks: Vec<Value>,
    pub policies: Option<Vec<String>>,
    pub unchanged: Option<bool>,
    pub skips: Option<Vec<SkipReason>>,
}

pub fn schema() -> &'static Value {
    static SCHEMA: LazyLock<Value> = LazyLock::new(|| {
        let text = || json!({"type": "string"});
        let list = |items: Value| json!({"type": "array", "items": items});
        let about = |description: &str, mut schema: Value| {
            schema["description"] = description.into();
            schema
        };
        // Any value may be "*", so a fragment's fields have no types here, and are checked in code.
        let fragment = || object(["metadata", "spec"].map(|part| (part, json!({}))));
        let pod = object([
            ("apiVersion", text()),
            ("kind", text()),
            ("metadata", known::metadata()),
            ("spec", known::pod_spec().clone()),
        ]);
        let reason = json!({"type": "string", "enum": schemars::schema_for!(SkipReason).get("enum")});
        let case = object([
            ("name", about("What the case shows.", text())),
            ("object", about("A pod or workload in the files, as KIND/NAME or NAMESPACE/KIND/NAME.", text())),
            ("pod", about("A pod, in place of object.", known::requiring(&["spec"], pod))),
            ("has", about("A fragment that the tailored pod must fit.", fragment())),
            ("lacks", about("Fragments, of which the tailored pod must fit none.", list(fragment()))),
            ("policies", about("Exactly these policies must apply.", list(text()))),
            ("unchanged", about("Whether the policies must leave the pod as it is.", json!({"type": "boolean"}))),
            (
                "skips",
                about(
                    "Exactly these reasons must occur. Without it, a skip that would warn fails the case.",
                    list(reason),
                ),
            ),
        ]);
        let whole = object([
            ("apiVersion", text()),
            ("kind", text()),
            ("metadata", known::requiring(&["name"], known::metadata())),
            (
                "files",
                about("Files or folders with policies, namespaces and workloads, relative to this file.", list(text())),
            ),
            ("cases", list(known::requiring(&["name"], case))),
        ]);
        known::requiring(&["metadata", "files", "cases"], whole)
    });
    &SCHEMA
}
