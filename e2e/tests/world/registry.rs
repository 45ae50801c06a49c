//! A real pull, from a registry that asks for a password.

use std::process::Stdio;

use tokio::net::TcpStream;
use tokio::process::Child;

use super::REGISTRY_BIN;
use crate::harness::*;

/// containerd speaks plain HTTP to its own machine. That is the first node, whose network the tests share.
const ADDRESS: &str = "127.0.0.1:5000";
const LOGIN: &str = "tenant:sesame";
const HTPASSWD: &str = "tenant:$2b$04$Z2jF.T13ogg6lQEaIQyHY.QvtZyhmJp/i9NljlBgyJBcpsva5tLQS";
const SECRET: &str = "e2e-registry";

/// Starts a registry that lives for as long as the result. `auth` is that section of its settings.
pub async fn start(t: &Sandbox, auth: Value) -> Result<Child> {
    let settings =
        json!({"version": "0.1", "http": {"addr": ADDRESS}, "storage": {"inmemory": {}}}).with(json!({"auth": auth}));
    let program = format!("{}/docker-registry", std::env::var(REGISTRY_BIN)?);
    let mut registry = t.command(program, &["serve", &t.file("registry.json", &settings.to_string())?])?;
    let registry = registry.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    eventually("the registry to listen", async || Ok(TcpStream::connect(ADDRESS).await?)).await?;
    Ok(registry)
}

pub async fn new_namespace_pulls_through_a_mirror_with_a_copied_secret(t: &Sandbox) -> Result<()> {
    let _registry = start(t, json!({"htpasswd": {"realm": "e2e", "path": t.file("htpasswd", HTPASSWD)?}})).await?;
    let mirrored = format!("{ADDRESS}/team/app:1");
    let push =
        ["node", "ctr", "images", "push", "--plain-http", "--user", LOGIN, &mirrored, "docker.io/library/busybox:1"];
    t.run(repository("e2e/cluster/cluster"), &push).await?.success()?;

    let (user, password) = LOGIN.split_once(':').context("the login has no password")?;
    let login = json!({"auths": {ADDRESS: {"username": user, "password": password}}}).to_string();
    t.apply(json!({
        "kind": "Secret", "metadata": {"name": SECRET}, "type": "kubernetes.io/dockerconfigjson",
        "stringData": {".dockerconfigjson": login},
    }))
    .await?;
    let scope = |label: &str| json!({"namespaceSelector": {"matchLabels": {label: t.namespace}}});
    t.apply_policy("mirror", scope("mirrored").with(json!({"images": [{"from": "quay.io", "to": ADDRESS}]}))).await?;
    let bringing = json!({
        "copies": [{"kind": "Secret", "namespace": t.namespace, "name": SECRET}],
        "template": {"spec": {"imagePullSecrets": [{"name": SECRET}]}},
    });
    t.apply_policy("login", scope("trusted").with(bringing)).await?;

    let mut app = pod("app").with(json!({"spec": {"nodeName": NODE}}));
    app["spec"]["containers"][0] = json!({"name": "main", "image": "quay.io/team/app:1", "imagePullPolicy": "Always"});
    let stranger = t.another_namespace("stranger", json!({"mirrored": t.namespace})).await?;
    stranger.create(&app).await?;
    let is_refused = |pod: &Value| pod["status"].to_string().contains("401 Unauthorized");
    stranger.wait_for("Pod", "app", "be refused by the registry", is_refused).await?;

    let shop = t.another_namespace("shop", json!({"mirrored": t.namespace, "trusted": t.namespace})).await?;
    shop.create(&app).await?;
    assert_eq!(shop.wait_ready("Pod", "app").await?["spec"]["containers"][0]["image"], mirrored);
    Ok(())
}
