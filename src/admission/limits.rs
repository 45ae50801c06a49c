//! The pods that are too large to be given policies.

use serde_json::Value;

use crate::pod::{ContainerList, EPHEMERAL, JsonSize, MOST_POD_VALUES, Object, entries, items};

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
    pub fn check(pod: &Value) -> Option<Self> {
        let spec = &pod["spec"];
        let containers = ContainerList::all_in(spec).count() + items(&spec[EPHEMERAL]).len();
        let sides = ContainerList::all_in(spec).chain([spec]).flat_map(|holder| entries(&holder["resources"]));
        let amounts = sides.filter_map(|(_, side)| side.as_object()).map(Object::len).sum();
        let read = ["labels", "annotations", "ownerReferences"].map(|field| &pod["metadata"][field]);
        let values = read.into_iter().chain([spec]).map(|part| JsonSize::of(part).values).sum();
        let counts = [
            Self { count: containers, things: "containers", most: MOST_CONTAINERS },
            Self { count: amounts, things: "requests and limits", most: MOST_AMOUNTS },
            Self::with_values(values),
        ];
        counts.into_iter().find(|it| it.count > it.most)
    }

    /// For a pod that was not even parsed, since it has this many values.
    pub fn with_values(count: usize) -> Self {
        Self { count, things: "fields and list entries", most: MOST_POD_VALUES }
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
        assert_eq!(TooLarge::check(&with(5000)), None);
        assert!(TooLarge::check(&with(5001)).unwrap().to_string().starts_with("it has 5001 requests and limits"));
    }

    #[test]
    fn a_pod_may_have_20000_values_whether_it_is_parsed_or_not() {
        for (count, is_too_large) in [(20_000, false), (20_001, true)] {
            let spec = json!({"containers": [{"args": vec!["a"; count - 4]}]});
            let pod = json!({"metadata": {"name": "a", "labels": {"a": "b"}}, "spec": spec});
            let expected = is_too_large.then(|| TooLarge::with_values(count));
            let text = pod.to_string();
            let unparsed: crate::pod::PodText<'_> = serde_json::from_str(&text).unwrap();
            assert_eq!([TooLarge::check(&pod), unparsed.excess_of_values().map(TooLarge::with_values)], [expected; 2]);
        }
    }
}
