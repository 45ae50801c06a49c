//! The JSON patch that makes a pod into its tailored self.

use std::collections::BTreeMap;
use std::iter::successors;

use json_patch::jsonptr::Pointer;
use json_patch::{Patch, PatchOperation, ReplaceOperation};
use serde_json::Value;

use super::validity::size_of_json;

/// Fewer in one list or map save the API server too little to pay for measuring it.
const MANY_OPERATIONS: usize = 4;
/// About the text of a small one.
const BYTES_PER_OPERATION: usize = 64;

/// The API server parses each operation anew, so a list or map with many is replaced whole where that is shorter.
pub fn patch(pod: &Value, tailored: &Value) -> Patch {
    let Patch(operations) = json_patch::diff(pod, tailored);
    let mut counts = BTreeMap::<&Pointer, usize>::new();
    operations.iter().filter_map(|it| it.path().parent()).for_each(|parent| *counts.entry(parent).or_default() += 1);
    // Never the metadata, of which a review is read only in part.
    let crowded = counts.into_iter().filter(|(path, count)| *count >= MANY_OPERATIONS && path.count() > 1);
    let wholes = BTreeMap::from_iter(crowded.filter_map(|(path, count)| {
        let whole = path.resolve(tailored).ok()?;
        (size_of_json(whole) < count * BYTES_PER_OPERATION).then(|| (path.to_buf(), whole))
    }));
    let is_covered = |path: &Pointer| successors(path.parent(), |it| it.parent()).any(|it| wholes.contains_key(it));
    let replacements = wholes
        .iter()
        .map(|(path, value)| PatchOperation::Replace(ReplaceOperation { path: path.clone(), value: (*value).clone() }));
    Patch(operations.into_iter().chain(replacements).filter(|it| !is_covered(it.path())).collect())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn paths(pod: &Value, tailored: &Value) -> Vec<String> {
        let (patch, mut patched) = (patch(pod, tailored), pod.clone());
        json_patch::patch(&mut patched, &patch).unwrap();
        assert_eq!(patched, *tailored);
        patch.iter().map(|it| it.path().to_string()).collect()
    }

    fn keys(names: &str) -> Value {
        names.chars().map(|name| (format!("x/{name}"), "v")).collect()
    }

    #[test]
    fn list_or_map_with_many_changes_is_replaced_whole() {
        let pod = |names: &str, image: &str| {
            let env = Vec::from_iter(names.chars().map(|name| json!({"name": name})));
            json!({"metadata": {"labels": keys(names)}, "spec": {"containers": [{"env": env, "image": image}]}})
        };
        let expected = ["/spec/containers/0/image", "/metadata/labels", "/spec/containers/0/env"];
        assert_eq!(paths(&pod("z", "old"), &pod("abcdz", "new")), expected);
        assert_eq!(paths(&pod("abcdz", "old"), &pod("z", "new")), expected);
        assert_eq!(paths(&pod("a", "old"), &pod("ab", "old")), ["/metadata/labels/x~1b", "/spec/containers/0/env/1"]);
    }

    #[test]
    fn whole_within_a_whole_is_sent_once() {
        let pod = |names| json!({"spec": {"outer": [keys(names)]}});
        let mut tailored = pod("abcde");
        tailored["spec"]["outer"].as_array_mut().unwrap().extend([1, 2, 3, 4].map(Value::from));
        assert_eq!(paths(&pod("a"), &tailored), ["/spec/outer"]);
    }

    #[test]
    fn pods_own_large_value_is_not_sent_back() {
        let mut pods = ["", "abcd"].map(|names| json!({"metadata": {"annotations": keys(names)}}));
        pods.iter_mut().for_each(|pod| pod["metadata"]["annotations"]["own"] = "x".repeat(1000).into());
        assert_eq!(paths(&pods[0], &pods[1]).len(), 4);
    }

    #[test]
    fn metadata_is_never_replaced() {
        assert_eq!(paths(&json!({"metadata": {}}), &json!({"metadata": keys("abcd")})).len(), 4);
    }
}
