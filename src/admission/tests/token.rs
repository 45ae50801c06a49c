use std::sync::Arc;

use super::*;
use crate::admission::{Admitted, Purpose, admit_parsed};
use crate::inventory::ServiceAccount;
use crate::pod::defaults::TOKEN_PATH;
use crate::pod::{ContainerList, items, name_of};

const SIDECAR: &str = "template: {spec: {initContainers: [{name: logs, image: logs}]}}";

/// The mounts of the container `logs`, in a pod as the webhook gets it. Only `web` and `quiet` are known accounts.
fn mounts_of_sidecar(spec_of_policy: &str, spec_of_pod: &str, purpose: Purpose<'_>) -> Value {
    let mut pod = json!({"metadata": {"name": "web"}, "spec": {
        "serviceAccountName": "web",
        "containers": [{"name": "app", "image": "app", "volumeMounts": [token_mount()]}],
        "volumes": [{"name": "kube-api-access-x7k2p", "projected": {"sources": []}}],
    }});
    json_patch::merge(&mut pod["spec"], &yaml(spec_of_pod));
    let accounts = |name: &str| match name {
        "web" => Some(Arc::new(ServiceAccount::read(&json!({})))),
        "quiet" => Some(Arc::new(ServiceAccount::read(&json!({"automountServiceAccountToken": false})))),
        _ => None,
    };
    let policies = policy_set([policy("logs", &format!("namespaces: [shop]\n{spec_of_policy}"))]);
    let decision = admit_parsed(&policies, &pod, NamespaceFacts { accounts: &accounts, ..in_shop() }, purpose);
    let Admitted::Tailored { tailored, .. } = decision.result else { panic!("the pod was not tailored") };
    let sidecar = ContainerList::all_in(&tailored.pod["spec"]).find(|it| name_of(it) == "logs").unwrap();
    items(&sidecar["volumeMounts"]).into()
}

fn token_mount() -> Value {
    json!({"name": "kube-api-access-x7k2p", "readOnly": true, "mountPath": TOKEN_PATH})
}

#[test]
fn an_added_container_gets_the_token_only_where_the_api_server_would_mount_it() {
    for (pod, gets_it) in [
        ("{}", true),
        ("{automountServiceAccountToken: false}", false),
        ("{serviceAccountName: quiet}", false),
        ("{serviceAccountName: quiet, automountServiceAccountToken: true}", true),
        ("{serviceAccountName: unknown}", false),
        ("{volumes: null, containers: [{name: app, image: app}]}", false),
    ] {
        let expected = Value::from_iter(gets_it.then(token_mount));
        assert_eq!(mounts_of_sidecar(SIDECAR, pod, Purpose::Creation), expected, "{pod}");
    }
}

#[test]
fn a_policys_own_word_on_the_token_stands() {
    for forced in ["automountServiceAccountToken: false", "serviceAccountName: quiet"] {
        let policy = format!("{SIDECAR}\noverride: {{spec: {{{forced}}}}}");
        assert_eq!(mounts_of_sidecar(&policy, "{}", Purpose::Creation), json!([]), "{forced}");
    }
    let mounting = |path: &str| {
        let mount = json!({"name": "blank", "mountPath": path});
        let sidecar = json!({"name": "logs", "image": "logs", "volumeMounts": [mount]});
        let spec = json!({"containers": [sidecar], "volumes": [{"name": "blank", "emptyDir": {}}]});
        (mounts_of_sidecar(&format!("template: {{spec: {spec}}}"), "{}", Purpose::Creation), mount)
    };
    let (mounts, at_the_tokens_path) = mounting(TOKEN_PATH);
    assert_eq!(mounts, json!([at_the_tokens_path]));
    let (mounts, elsewhere) = mounting("/logs");
    assert_eq!(mounts, json!([elsewhere, token_mount()]));
}

#[test]
fn a_preview_shows_no_token() {
    assert_eq!(mounts_of_sidecar(SIDECAR, "{}", Purpose::Preview(None)), json!([]));
}
