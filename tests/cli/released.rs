//! The objects that each release stored, in `tests/released/`, still open and mean the same.
//!
//! A failure here is a break for users who upgrade: mend the code or add a migration, and leave the fixtures alone.

use podtailor::api::{Environment, PodDefaults};
use podtailor::operator::webhook::certificates::Pem;
use podtailor::policy::{AcceptedPolicy, staging};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use time::OffsetDateTime;

use crate::shell::{self, Outcome};

/// The kinds that format 1 did not store.
const SINCE_FORMAT_2: [&str; 2] = ["NamespacedPodDefaults", "PodDisruptionBudget"];

/// By its format version.
struct Release(u32);

fn releases() -> Vec<Release> {
    let list = shell::read("e2e/releases");
    let formats = list.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_whitespace().next());
    let releases = Vec::from_iter(formats.map(|format| Release(format.parse().unwrap())));
    assert!(!releases.is_empty());
    releases
}

impl Release {
    fn stored(&self, kind: &str) -> Vec<Value> {
        if self.0 < 2 && SINCE_FORMAT_2.contains(&kind) {
            return Vec::new();
        }
        let list: Value =
            serde_json::from_str(&shell::read(&format!("tests/released/{}/{kind}.json", self.0))).unwrap();
        let objects = list["items"].as_array().unwrap().clone();
        assert!(!objects.is_empty(), "format {} has no {kind}", self.0);
        objects
    }

    fn policies(&self) -> Vec<Value> {
        [self.stored("PodDefaults"), self.stored("NamespacedPodDefaults")].concat()
    }

    /// The objects of these kinds that Environments made.
    fn of_environments(&self, kinds: &[&str]) -> Vec<Value> {
        kinds.iter().flat_map(|kind| self.stored(kind)).filter(is_of_an_environment).collect()
    }

    /// The namespaces, and each policy with the spec that is in force.
    fn world(&self) -> Vec<Value> {
        let mut policies = self.policies();
        for policy in &mut policies {
            if policy["status"]["acceptedGeneration"] != policy["metadata"]["generation"] {
                policy["spec"] = policy["status"]["acceptedSpec"].clone();
            }
        }
        [self.stored("Namespace"), policies].concat()
    }
}

fn podtailor(arguments: &str, input: &[Value]) -> Outcome {
    shell::feed(&format!("podtailor {arguments} -f -"), String::from_iter(input.iter().map(Value::to_string)))
}

fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

fn is_of_an_environment(object: &Value) -> bool {
    object["metadata"]["labels"]["podtailor.dev/environment"].is_string()
}

/// The rollout in mid-flight gives this label another value.
fn awaits_a_rollout(pod: &Value) -> bool {
    pod["metadata"]["labels"]["moving"] == "earlier"
}

#[track_caller]
fn counterpart<'a>(stored: &Value, rendered: &'a [Value]) -> &'a Value {
    let identity = |object: &Value| json!([object["kind"], object["metadata"]["namespace"], name(object)]);
    let found = rendered.iter().find(|object| identity(object) == identity(stored));
    found.unwrap_or_else(|| panic!("{} is no longer built", identity(stored)))
}

/// Asserts that `whole` says all that `part` does. It may have more fields, such as defaults.
#[track_caller]
fn assert_holds(whole: &Value, part: &Value, path: &str) {
    match (whole, part) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().for_each(|(field, value)| assert_holds(&whole[field], value, &format!("{path}.{field}")));
        }
        (Value::Array(all), Value::Array(entries)) if all.len() == entries.len() => {
            all.iter().zip(entries).for_each(|(whole, part)| assert_holds(whole, part, &format!("{path}[]")));
        }
        _ => assert_eq!(whole, part, "{path}"),
    }
}

fn assert_opens_whole<T: DeserializeOwned + Serialize>(stored: &Value) {
    let opened: T = serde_json::from_value(stored.clone()).unwrap();
    let mut opened = json!(opened);
    // Both kinds of policy open as one type, which does not keep the kind.
    opened["kind"] = stored["kind"].clone();
    assert_holds(&opened, stored, name(stored));
}

#[test]
fn resources_open_whole_with_their_status() {
    for release in releases() {
        release.policies().iter().for_each(assert_opens_whole::<PodDefaults>);
        release.stored("Environment").iter().for_each(assert_opens_whole::<Environment>);
    }
}

#[test]
fn policies_stay_in_force_with_their_revision() {
    for stored in releases().iter().flat_map(Release::policies) {
        let policy = AcceptedPolicy::stored(stored.clone()).unwrap();
        assert_eq!(policy.revision(), stored["status"]["revision"], "{}", name(&stored));
        assert_eq!(policy.generation(), stored["status"]["acceptedGeneration"], "{}", name(&stored));
    }
}

/// Another `attempt` would end a halt, and forget which workloads were restarted.
#[test]
fn rollouts_stay_in_their_attempt_with_their_settled_spec() {
    let mut policies = Vec::from_iter(releases().iter().flat_map(Release::policies));
    policies.retain(|policy| policy["status"]["rollout"].is_object());
    assert!(!policies.is_empty());
    for stored in policies {
        let (resource, was) = (serde_json::from_value(stored.clone()).unwrap(), &stored["status"]["rollout"]);
        let policy = AcceptedPolicy::in_force(&resource).unwrap();
        assert_holds(&json!(staging::status_for(&resource, &policy)), was, name(&stored));
        assert_eq!(policy.settled().unwrap().revision(), was["settledRevision"], "{}", name(&stored));
        let percent = if was["halt"].is_string() { 0 } else { 100 };
        assert_eq!(policy.staging().unwrap().percent, percent, "{}", name(&stored));
        assert_eq!(policy.staging().unwrap().canary, None, "{}", name(&stored));
    }
}

#[test]
fn pods_count_as_current_unless_they_await_a_rollout() {
    for release in releases() {
        for pod in release.stored("Pod") {
            let expected = if awaits_a_rollout(&pod) { ": outdated" } else { ": up to date" };
            let outcome = podtailor("explain", &[release.world(), vec![pod]].concat());
            assert!(outcome.stdout.lines().next().is_some_and(|answer| answer.contains(expected)), "{outcome}");
        }
    }
}

#[test]
fn workloads_get_the_same_pods() {
    let mut compared = 0;
    for release in releases() {
        let mut deployments = release.stored("Deployment");
        deployments.retain(|deployment| !is_of_an_environment(deployment));
        let rendered = podtailor("render -o json", &[release.world(), deployments].concat()).items();
        for pod in release.stored("Pod").iter().filter(|pod| !awaits_a_rollout(pod)) {
            let (metadata, path) = (&pod["metadata"], name(pod));
            let Some(app) = metadata["labels"]["app"].as_str() else { continue };
            let owner = json!({"kind": "Deployment", "metadata": {"namespace": metadata["namespace"], "name": app}});
            let template = &counterpart(&owner, &rendered)["spec"]["template"];
            let mut labels = metadata["labels"].clone();
            json_patch::merge(&mut labels, &json!({"pod-template-hash": null}));
            assert_eq!(template["metadata"]["labels"], labels, "{path}");
            for list in ["initContainers", "containers"] {
                assert_eq!(template["spec"][list], pod["spec"][list], "{path}");
            }
            compared += 1;
        }
    }
    assert!(compared > 0);
}

#[test]
fn environments_build_the_same_deployments_services_and_budgets() {
    for release in releases() {
        let rendered = podtailor("render -o json", &release.stored("Environment")).items();
        let owned = release.of_environments(&["Deployment", "Service", "PodDisruptionBudget"]);
        assert_eq!(rendered.len(), owned.len());
        for stored in &owned {
            // That includes a Deployment's revision, a hash of its pod template, so a field that is lost shows too.
            assert_holds(stored, counterpart(stored, &rendered), name(stored));
        }
    }
}

#[test]
fn environments_and_their_deployments_are_ready() {
    for release in releases() {
        let saved = [release.stored("Environment"), release.of_environments(&["Deployment", "Pod"])].concat();
        let outcome = podtailor("status --local", &saved);
        assert_eq!(outcome.code, Some(0), "{outcome}");
    }
}

#[test]
fn policies_build_the_same_pod_templates() {
    for release in releases() {
        let rendered = podtailor("render -o json", &release.world()).items();
        // The suspended policy's was edited by hand.
        for stored in release.stored("PodTemplate").iter().filter(|stored| !name(stored).ends_with("-suspended")) {
            assert_holds(stored, counterpart(stored, &rendered), name(stored));
        }
    }
}

#[test]
fn fail_closed_configuration_keeps_its_name_and_scope() {
    for release in releases() {
        let rendered = podtailor("render -o json", &release.world()).items();
        let configurations = release.stored("MutatingWebhookConfiguration");
        let stored = configurations.iter().find(|stored| stored["webhooks"][0]["failurePolicy"] == "Fail").unwrap();
        let built = counterpart(stored, &rendered);
        // The namespaceSelector's later rule holds the chart's excludeNamespaces, which `render` does not know.
        for field in ["/name", "/failurePolicy", "/objectSelector", "/namespaceSelector/matchExpressions/0"] {
            assert_eq!(built["webhooks"][0].pointer(field), stored["webhooks"][0].pointer(field), "{field}");
        }
    }
}

#[test]
fn shared_configuration_keeps_its_name_and_fails_open() {
    for release in releases().iter().filter(|release| release.0 >= 2) {
        let rendered = podtailor("render -o json", &release.world()).items();
        let configurations = release.stored("MutatingWebhookConfiguration");
        let stored = configurations.iter().find(|stored| name(stored) == "00-podtailor").unwrap();
        let webhooks = counterpart(stored, &rendered)["webhooks"].as_array().unwrap();
        assert!(!webhooks.is_empty() && webhooks.iter().all(|webhook| webhook["failurePolicy"] == "Ignore"));
    }
}

#[test]
fn certificate_is_usable_and_every_configuration_trusts_it() {
    for release in releases() {
        let secret = release.stored("Secret").remove(0);
        let created: k8s_openapi::jiff::Timestamp =
            secret["metadata"]["creationTimestamp"].as_str().unwrap().parse().unwrap();
        let then = OffsetDateTime::from_unix_timestamp(created.as_second()).unwrap();
        let material = Pem::from_data(&secret["data"]).check("podtailor.podtailor-system.svc", then).unwrap();
        for configuration in release.stored("MutatingWebhookConfiguration") {
            let bundle = configuration["webhooks"][0]["clientConfig"]["caBundle"].as_str().unwrap();
            assert!(material.is_trusted_by(bundle), "{}", name(&configuration));
        }
    }
}
