//! The Service leads to a socket that never answers, as a firewall that drops packets would.

use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};

use super::*;
use crate::operations::replica::on_node;

fn strict(app: &str) -> Value {
    let webhook = json!({"failurePolicy": "Fail", "timeoutSeconds": 1});
    with_variable("STATE", "reached").with(json!({"webhook": webhook, "selector": {"matchLabels": {"app": app}}}))
}

async fn pod_of(t: &Sandbox, app: &str) -> Result<Value> {
    admitted(t, json!({"metadata": {"labels": {"app": app}}})).await
}

pub async fn webhook_is_reported_slows_no_pod_and_can_be_taken_out_of_the_way(t: &Sandbox) -> Result<()> {
    let old = t.apply_policy("old", strict("old")).await?;
    in_silence(t, async {
        new_policy_gets_no_pod(t).await?;
        policy_in_force_notices_and_frees_pods_when_its_configuration_is_deleted(t, &old).await
    })
    .await?;

    for app in ["old", "new"] {
        t.wait_ready(KIND, &t.name(app)).await?;
        assert_eq!(variable(&pod_of(t, app).await?, "STATE"), "reached");
    }
    Ok(())
}

pub async fn in_silence(t: &Sandbox, test: impl Future<Output = Result<()>>) -> Result<()> {
    let select = async |to: Value| t.operator().patch("Service", "podtailor", json!({"spec": {"selector": to}})).await;
    let service = select(json!({"cut-off": "true"})).await?;
    let outcome = async {
        let _silent = lead_to_silence(t, &service).await?;
        test.await
    };
    let outcome = outcome.await;
    t.operator().delete("EndpointSlice", &t.name("silent")).await?;
    select(json!({"cut-off": null})).await?;
    outcome
}

async fn lead_to_silence(t: &Sandbox, service: &Value) -> Result<TcpListener> {
    let address = t.get("Node", NODE).await?["status"]["addresses"][0]["address"].text().to_owned();
    let silent = TcpListener::bind((address.as_str(), 0)).await?;
    let port = service["spec"]["ports"].items().iter().find(|port| port["port"] == 443).context("no port 443")?;
    let slice = json!({
        "kind": "EndpointSlice",
        "metadata": {"name": t.name("silent"), "labels": {"kubernetes.io/service-name": "podtailor"}},
        "addressType": "IPv4",
        "endpoints": [{"addresses": [address]}],
        "ports": [{"name": port["name"], "port": silent.local_addr()?.port()}],
    });
    t.operator().create(slice).await?;
    eventually("the Service to lead nowhere else", async || {
        for _ in 0..20 {
            let _connection = TcpStream::connect((service["spec"]["clusterIP"].text(), 443)).await?;
            tokio::time::timeout(Duration::from_millis(200), silent.accept()).await??;
        }
        Ok(())
    })
    .await?;
    // Or the connections that the API server has already would go on working.
    on_node(t, &["conntrack", "--delete", "--orig-dst", service["spec"]["clusterIP"].text()]).await?;
    Ok(silent)
}

async fn new_policy_gets_no_pod(t: &Sandbox) -> Result<()> {
    let policy = t.apply(t.policy("new", strict("new"))?).await?.name().to_owned();
    let ready = t.wait_condition(KIND, &policy, "Ready=False", "WebhookUnreachable").await?;
    ensure!(ready["message"].text().contains("no pod is sent to it"), "{ready}");
    ensure!(variable(&pod_of(t, "new").await?, "STATE").is_null());
    ensure!(calls(t).await? == 0, "the API server waited for the webhook");
    // An API server that has missed an update looks the same, and this is what mends that.
    let annotations = t.get(CONFIGURATION, &configuration_of(&policy)).await?["metadata"]["annotations"].take();
    ensure!(annotations["podtailor.dev/reloaded"].is_string(), "{annotations}");
    Ok(())
}

async fn policy_in_force_notices_and_frees_pods_when_its_configuration_is_deleted(
    t: &Sandbox,
    policy: &str,
) -> Result<()> {
    let labels = json!({"app": "old"});
    let template =
        json!({"metadata": {"labels": labels}, "spec": pod("")["spec"].with(json!({"schedulerName": "none"}))});
    let spec = json!({"selector": {"matchLabels": labels}, "template": template});
    t.create(json!({"kind": "Deployment", "metadata": {"name": "old"}, "spec": spec})).await?;
    t.wait_condition(KIND, policy, "Ready=False", "WebhookUnreachable").await?;
    ensure!(pod_of(t, "old").await.is_err(), "a fail-closed policy let a pod pass");

    t.delete(CONFIGURATION, &configuration_of(policy)).await?;
    let made_again = t.wait_exists(CONFIGURATION, &configuration_of(policy)).await?;
    ensure!(made_again["webhooks"].names() == [format!("probe.{policy}.podtailor.dev")], "{made_again}");
    eventually("a pod to be admitted", async || pod_of(t, "old").await).await.map(drop)
}
