//! The rows for a policy's copies, and for which content of each a pod has.

use serde_json::Value;

use super::display::{Fate, Row};
use crate::cli::preview::PolicyContext;
use crate::inventory::record::AppliedPolicies;
use crate::pod::{PodPath, named_objects};
use crate::policy::{AcceptedPolicy, PolicyCopy};

/// `running` is a pod that exists. Without it, the rows are for a new one.
pub fn rows(policy: &AcceptedPolicy, running: Option<&Value>, context: &PolicyContext) -> Vec<Row> {
    let row = |copy: &PolicyCopy| {
        let content = running.map_or(copy.content_hash.clone(), |pod| content_of(pod, policy, copy, context));
        let (fate, reason) = match &copy.content_hash {
            None if copy.is_tracked => (Fate::Copied, Some("its source has not been seen".to_owned())),
            None => (Fate::Copied, Some("it follows its source, and no pod is restarted for that".to_owned())),
            Some(_) if content == copy.content_hash => (Fate::Copied, None),
            Some(newest) => (Fate::Differs, Some(format!("a new pod gets the content {newest}"))),
        };
        let value = content.map_or_else(|| copy.entry.to_string(), |hash| format!("content {hash} of {}", copy.entry));
        Row {
            fate,
            path: PodPath::from("copies").key(&copy.entry.name),
            whole: value.clone().into(),
            value,
            reason,
            code: None,
        }
    };
    policy.copies().iter().map(row).collect()
}

/// A ConfigMap's content is in the name that the pod refers to. Of a Secret only the pod's revision tells.
fn content_of(pod: &Value, policy: &AcceptedPolicy, copy: &PolicyCopy, context: &PolicyContext) -> Option<String> {
    if copy.is_versioned() {
        let kind = copy.entry.kind.kind();
        let mut versions =
            named_objects(&pod["spec"]).into_iter().filter(|it| it.kind == kind.name && copy.provides(kind, it.name));
        return versions.find_map(|it| it.name.strip_prefix(&copy.entry.name)?.strip_prefix('-')).map(str::to_owned);
    }
    let given =
        context.policies.get(policy.name())?.versions().find(|version| AppliedPolicies::of(pod).was_given(version))?;
    given.copies().iter().find(|given| given.has_source_of(copy))?.content_hash.clone()
}
