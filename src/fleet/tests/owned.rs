use super::*;
use crate::fleet::owned::{Configuration, PublishedTemplate, Route, WebhookEndpoint, keep_narrowing_additions};
use crate::pod::items;

const TASKS: &str = "
    namespaceSelector: {matchLabels: {team: ml}}
    selector: {matchLabels: {role: task}}
    template:
      metadata: {labels: {cost-centre: research}}
      spec:
        initContainers: [{name: fetch, image: alpine, volumeMounts: [{name: creds, mountPath: /creds}]}]
        containers: [{name: primary, volumeMounts: [{name: scratch, mountPath: /tmp}]}]
        volumes: [{name: creds, emptyDir: {}}]
";

pub fn build(configuration: &Configuration<'_>, for_pods: bool) -> Value {
    let installation = &Installation::default();
    let endpoint = &WebhookEndpoint::default();
    configuration.build(Route { installation, endpoint, namespace_uid: "", ca_bundle: "", stamp: None, for_pods }).0
}

fn configuration(spec: &str, for_pods: bool) -> Value {
    build(&Configuration::Own(&policy("tasks", spec)), for_pods)
}

fn namespace_rules(configuration: &mut Value) -> &mut Vec<Value> {
    configuration["webhooks"][0]["namespaceSelector"]["matchExpressions"].as_array_mut().unwrap()
}

fn reconciled(spec: &str, live: &Value) -> Value {
    let mut wanted = configuration(spec, true);
    keep_narrowing_additions(&mut wanted, live);
    wanted
}

#[test]
fn webhook_configuration() {
    insta::assert_snapshot!(crate::manifest::to_yaml(&configuration(TASKS, true)));
}

#[test]
fn before_the_first_probe_no_entry_is_for_pods() {
    let resources = Vec::from_iter(
        items(&configuration(TASKS, false)["webhooks"]).iter().map(|it| it["rules"][0]["resources"].clone()),
    );
    assert_eq!(resources, [json!(["podtemplates"])]);
}

#[test]
fn pod_template() {
    let policy = policy("tasks", TASKS);
    let template = PublishedTemplate::new(&[&policy], shop());
    assert_eq!(Vec::from_iter(template.left_out(&policy)), ["spec.containers[primary].volumeMounts[/tmp]"]);
    insta::assert_snapshot!(crate::manifest::to_yaml(&template.published_in("shop")));
}

#[test]
fn the_api_server_also_judges_what_the_pod_template_leaves_out() {
    let trials = crate::fleet::owned::trials(&policy("tasks", TASKS), "podtailor-system");
    let spec = &trials[0].object["template"]["spec"];
    assert_eq!(spec["containers"][0]["volumeMounts"][0]["name"], "scratch");
    assert_eq!(spec["volumes"][1]["name"], "scratch");
}

#[test]
fn an_addition_that_narrows_stays_also_across_an_edit_of_the_policy() {
    let addition = json!({"key": "control-plane", "operator": "DoesNotExist"});
    let mut live = configuration(TASKS, true);
    namespace_rules(&mut live).push(addition.clone());
    assert_eq!(reconciled(TASKS, &live), live);

    let edited = TASKS.replace("team: ml", "team: data");
    let mut expected = configuration(&edited, true);
    namespace_rules(&mut expected).push(addition);
    assert_eq!(reconciled(&edited, &live), expected);
}

#[test]
fn more_excluded_namespaces_stay_and_fewer_are_repaired() {
    let mut live = configuration(TASKS, true);
    namespace_rules(&mut live)[0]["values"].as_array_mut().unwrap().push("gke-managed".into());
    assert_eq!(reconciled(TASKS, &live), live);
    namespace_rules(&mut live)[0]["values"].as_array_mut().unwrap().remove(0);
    assert_eq!(reconciled(TASKS, &live), configuration(TASKS, true));
}

#[test]
fn a_field_that_the_api_server_drops_is_noticed() {
    let container = "{name: a, lifecycle: {stopSignal: SIGINT, preStop: {sleep: {seconds: 1}}}}";
    let sent = yaml(&format!(
        "{{hostUsers: false, hostPID: false, nodeSelector: {{a.io/b: c, d: e}}, containers: [{container}]}}"
    ));
    let answer =
        yaml("{nodeSelector: {d: e}, containers: [{name: b}, {name: a, lifecycle: {preStop: {sleep: {seconds: 1}}}}]}");
    let expected = ["containers.lifecycle.stopSignal", "hostUsers", "nodeSelector.a.io/b"];
    assert_eq!(crate::pod::dropped::dropped_fields(&sent, &answer), expected);
    assert_eq!(crate::pod::dropped::dropped_fields(&sent, &sent), Vec::<String>::new());
}
