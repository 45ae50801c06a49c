//! The pods that are too large to be given policies.

use serde_json::Value;

use crate::pod::{ContainerList, EPHEMERAL, FieldSet, MOST_POD_VALUES, Object, PodText, entries, items};

/// Each policy's `default` is laid on every container, so their number multiplies the work.
pub const MOST_CONTAINERS: usize = 500;

/// Of requests and limits together: ten for each of those containers. Each is parsed and summed several times.
const MOST_AMOUNTS: usize = 5000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it has {count} {things}, and podtailor shapes pods of up to {most}")]
pub struct TooLarge {
    count: usize,
    things: &'static str,
    most: usize,
}

impl TooLarge {
    pub fn to_parse(pod: &PodText<'_>) -> Option<Self> {
        pod.excess_of_values().map(|count| Self { count, things: "fields and list entries", most: MOST_POD_VALUES })
    }

    /// What must be parsed for [`Self::to_tailor`]. An amount takes more than four bytes, so a short text has few.
    pub fn fields_read(pod: &PodText<'_>) -> FieldSet {
        if pod.bytes() > 4 * MOST_AMOUNTS { FieldSet::named("container.resources") } else { FieldSet::NONE }
    }

    pub fn to_tailor(pod: &Value) -> Option<Self> {
        let spec = &pod["spec"];
        let containers = ContainerList::all_in(spec).count() + items(&spec[EPHEMERAL]).len();
        let sides = ContainerList::all_in(spec).chain([spec]).flat_map(|holder| entries(&holder["resources"]));
        let amounts = sides.filter_map(|(_, side)| side.as_object()).map(Object::len).sum();
        let counts = [
            Self { count: containers, things: "containers", most: MOST_CONTAINERS },
            Self { count: amounts, things: "requests and limits", most: MOST_AMOUNTS },
        ];
        counts.into_iter().find(|it| it.count > it.most)
    }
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
        assert_eq!(TooLarge::to_tailor(&with(5000)), None);
        assert!(TooLarge::to_tailor(&with(5001)).unwrap().to_string().starts_with("it has 5001 requests and limits"));
    }

    #[test]
    fn a_pod_may_have_20000_values() {
        for (count, is_too_large) in [(20_000, false), (20_001, true)] {
            let spec = json!({"containers": [{"args": vec!["a"; count - 4]}]});
            let pod = json!({"metadata": {"name": "a", "labels": {"a": "b"}}, "spec": spec});
            let text = pod.to_string();
            let counted = TooLarge::to_parse(&serde_json::from_str(&text).unwrap()).map(|it| it.count);
            assert_eq!(counted, is_too_large.then_some(count));
        }
    }
}
