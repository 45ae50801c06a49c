//! The pods that are too large to be given policies.

use serde_json::Value;

use super::effect::EPHEMERAL;
use crate::merge::{ContainerList, Object, entries, items};

/// Each policy's `default` is laid on every container, so their number multiplies the work.
pub const MOST_CONTAINERS: usize = 500;

/// Of requests and limits together: ten for each of those containers. Each is parsed and summed several times.
const MOST_AMOUNTS: usize = 5000;

/// Says why, if the pod is.
pub fn too_large(pod: &Value) -> Option<String> {
    let spec = &pod["spec"];
    let containers = ContainerList::all_in(spec).count() + items(&spec[EPHEMERAL]).len();
    let sides = ContainerList::all_in(spec).chain([spec]).flat_map(|holder| entries(&holder["resources"]));
    let amounts = sides.filter_map(|(_, side)| side.as_object()).map(Object::len).sum();
    let counts = [(containers, MOST_CONTAINERS, "containers"), (amounts, MOST_AMOUNTS, "requests and limits")];
    let (count, most, things) = counts.into_iter().find(|(count, most, _)| count > most)?;
    Some(format!("it has {count} {things}, and podtailor shapes pods of up to {most}"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pod_may_have_5000_amounts() {
        let with = |count: usize| {
            let limits = Value::from_iter((1..count).map(|number| (format!("a.io/{number}"), 1)));
            json!({"spec": {"resources": {"requests": {"cpu": 1}}, "containers": [{"resources": {"limits": limits}}]}})
        };
        assert_eq!(too_large(&with(5000)), None);
        assert!(too_large(&with(5001)).unwrap().starts_with("it has 5001 requests and limits"));
    }
}
