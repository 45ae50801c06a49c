//! The policies and namespaces that a pod meets, from the input, from a cluster, or from both.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::Workload;
use super::plugins::PluginObjects;
use super::{Contents, Reader};
use crate::api::labels;
use crate::cli::target::Kind;
use crate::cli::{Error, output};
use crate::defaults::{self, AcceptedPolicy, Circumstances, Installation, Namespace, PolicySet, Subject, Tailored};
use crate::merge::{is_unset, items, text};

pub struct World {
    pub policies: PolicySet,
    /// The cluster's policies that the input does not replace, also those that are not in force.
    pub stored: BTreeMap<String, Stored>,
    /// Each namespace's labels.
    namespaces: BTreeMap<String, Value>,
    default_priority_class: Option<String>,
    plugin_objects: PluginObjects,
    /// The namespaces whose labels are not known, and that have been looked at for a note.
    unknown: RefCell<BTreeSet<String>>,
}

/// What a cluster says about one of its policies.
pub struct Stored {
    /// Why it is not Ready, as `Reason: message`.
    pub trouble: Option<String>,
    /// Whether what is in force is not its latest generation.
    pub is_behind: bool,
    /// In RFC 3339.
    pub accepted_time: String,
}

impl World {
    pub fn of_input(contents: Contents) -> Self {
        Self::new(contents, Installation::default())
    }

    fn new(Contents { policies, namespaces, plugin_objects, .. }: Contents, installation: Installation) -> Self {
        let policies = PolicySet::new(policies, installation);
        Self {
            policies,
            namespaces,
            plugin_objects,
            stored: BTreeMap::new(),
            default_priority_class: None,
            unknown: RefCell::default(),
        }
    }

    /// With one of the cluster's namespaces, or all. What `input` has takes the place of the cluster's.
    pub async fn of_cluster(reader: &Reader, namespace: Option<&str>, mut input: Contents) -> Result<Self, Error> {
        let (policies, namespaces, webhooks) =
            tokio::join!(reader.policies(), reader.namespaces(namespace), reader.webhook_configurations());
        let replaced = BTreeSet::from_iter(input.policies.iter().map(|policy| policy.name().to_owned()));
        let mut stored = BTreeMap::new();
        for object in policies?.iter().filter(|object| !replaced.contains(text(&object["metadata"]["name"]))) {
            input.policies.extend(AcceptedPolicy::stored(object.clone()));
            stored.insert(text(&object["metadata"]["name"]).to_owned(), Stored::of(object));
        }
        for mut namespace in Reader::if_allowed(namespaces)? {
            let name = text(&namespace["metadata"]["name"]).to_owned();
            input.namespaces.entry(name).or_insert_with(|| namespace["metadata"]["labels"].take());
        }
        let sets_a_class = |policy: &AcceptedPolicy| !is_unset(&policy.spec().template.spec["priorityClassName"]);
        let default_priority_class = match input.policies.iter().any(sets_a_class) {
            true => Reader::if_allowed(reader.default_priority_class().await)?,
            false => None,
        };
        input.plugin_objects.add_stored(reader, &input.pod_namespaces, &input.policies).await?;
        let installation = Reader::if_allowed(webhooks)?.iter().find_map(installation_of).unwrap_or_default();
        Ok(Self { stored, default_priority_class, ..Self::new(input, installation) })
    }

    pub fn namespace_names(&self) -> impl Iterator<Item = &str> {
        self.namespaces.keys().map(String::as_str)
    }

    /// One that is not known has only its name. A note says so, once, if a policy asks for more.
    pub fn namespace<'a>(&'a self, name: &'a str) -> Namespace<'a> {
        let labels = self.namespaces.get(name);
        if labels.is_none()
            && self.unknown.borrow_mut().insert(name.to_owned())
            && self.policies.installation().out_of_reach().all(|excluded| excluded != name)
            && let Some(policy) = self.policies.all().iter().find(|policy| asks_for_labels(policy, name))
        {
            output::note(format!(
                "there is no Namespace {name} to read labels from, so the namespaceSelector of {} sees none but its \
                 name; add the Namespace with -f",
                policy.name()
            ));
        }
        Namespace { name, labels: labels.unwrap_or(&Value::Null) }
    }

    /// The policies that a workload's next pod gets, and what they make of it.
    pub fn tailor_next_pod(&self, workload: &Workload) -> (Vec<&AcceptedPolicy>, Tailored) {
        let pod = workload.next_pod();
        let policies = self.policies.matching(self.namespace(workload.namespace()), &Subject::new_pod(&pod));
        let refusal = defaults::too_many_containers(&pod).filter(|_| !policies.is_empty());
        let policies = if refusal.is_some() { Vec::new() } else { policies };
        refusal.iter().for_each(|why| output::note(format!("{}: no policy is applied: {why}", workload.target())));
        let mut tailored = self.tailor(&pod, workload.namespace(), &policies, workload.kind == Kind::DaemonSet);
        tailored.warnings.extend(workload.disowning_label(&tailored));
        (policies, tailored)
    }

    /// A pod or a pod template as the webhook would leave it, but for the record.
    pub fn tailor(&self, pod: &Value, namespace: &str, policies: &[&AcceptedPolicy], of_daemon_set: bool) -> Tailored {
        let circumstances = Circumstances {
            default_priority_class: self.default_priority_class.as_deref(),
            of_daemon_set,
            limit_ranges: &self.plugin_objects.limit_ranges(namespace),
            runtime_classes: &self.plugin_objects.runtime_classes(),
        };
        defaults::tailor(pod, policies, circumstances)
    }
}

fn asks_for_labels(policy: &AcceptedPolicy, namespace: &str) -> bool {
    let spec = policy.spec();
    let mut rules = spec.namespace_selector.iter().flat_map(|selector| selector.requirements());
    spec.namespaces.iter().all(|names| names.iter().any(|name| name == namespace))
        && rules.any(|rule| rule.key != labels::NAMESPACE_NAME)
}

impl Stored {
    fn of(policy: &Value) -> Self {
        let status = &policy["status"];
        let trouble = match items(&status["conditions"]).iter().find(|condition| condition["type"] == "Ready") {
            Some(ready) if ready["status"] == "True" => None,
            Some(ready) => Some(format!("{}: {}", text(&ready["reason"]), text(&ready["message"]))),
            None => Some("the operator has not seen it".to_owned()),
        };
        Self {
            trouble,
            is_behind: status["acceptedGeneration"] != policy["metadata"]["generation"],
            accepted_time: text(&status["acceptedTime"]).to_owned(),
        }
    }
}

/// The operator's settings, read back from a webhook configuration that it wrote: its probe entry selects its own
/// namespace, and its entry for pods leaves out that one and the others.
fn installation_of(configuration: &Value) -> Option<Installation> {
    let [for_pods, probe] = items(&configuration["webhooks"]) else { return None };
    let own = &probe["namespaceSelector"]["matchLabels"][labels::NAMESPACE_NAME];
    let rules = items(&for_pods["namespaceSelector"]["matchExpressions"]).iter();
    let mut exclusions = rules.filter(|rule| rule["key"] == labels::NAMESPACE_NAME && rule["operator"] == "NotIn");
    let left_out = exclusions.rfind(|rule| items(&rule["values"]).contains(own))?;
    Some(Installation {
        namespace: own.as_str()?.to_owned(),
        exclude_namespaces: items(&left_out["values"]).iter().map(|name| text(name).to_owned()).collect(),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::api::PodDefaults;
    use crate::defaults::owned::{Endpoint, Webhook};

    #[test]
    fn an_installation_is_read_back_from_its_webhook_configuration() {
        let own_rule = json!({"key": labels::NAMESPACE_NAME, "operator": "NotIn", "values": ["shop", "tailor"]});
        let spec = serde_json::from_value(json!({"namespaceSelector": {"matchExpressions": [own_rule]}})).unwrap();
        let policy = AcceptedPolicy::accept(&PodDefaults::new("a", spec)).unwrap();
        let installation = Installation { namespace: "tailor".into(), exclude_namespaces: vec!["mesh".into()] };
        let webhook =
            Webhook { policy: &policy, installation: &installation, endpoint: &Endpoint::default(), for_pods: true };
        let read = installation_of(&webhook.configuration("")).unwrap();
        assert_eq!(read.namespace, "tailor");
        assert_eq!(BTreeSet::from_iter(read.out_of_reach()), BTreeSet::from_iter(installation.out_of_reach()));
    }
}
