//! Objects that are no workloads, with nothing around them.

use super::*;
use crate::cluster::{Objects, Scene, Workloads};
use crate::inventory::{AnyObject, EndedJobs};

#[derive(Deserialize)]
struct Row {
    is: String,
    #[serde(flatten)]
    object: Value,
}

#[test]
fn each_status_gets_its_state_and_reason() {
    let (objects, workloads) =
        (Objects::default(), Workloads::new(Workloads::tainted_nodes(), EndedJobs::kept_for(Default::default())));
    for Row { is, object: given } in serde_saphyr::from_str::<Vec<Row>>(include_str!("kinds.yaml")).unwrap() {
        let name = given["kind"].as_str().unwrap_or("Database");
        let kind = Kind::known("", name).unwrap_or_else(|| {
            Kind::served(given["apiVersion"].as_str().unwrap_or("example.com/v1"), name, "things", true)
        });
        let whole = AnyObject::new(kind, object(name, "db").with(given.clone())).unwrap();
        let verdict = Scene { objects: &objects, workloads: &workloads, now: time(NOW) }.judge(&whole);
        assert_eq!(format!("{} {}", verdict.state, verdict.reason), is, "{given}");
    }
}
