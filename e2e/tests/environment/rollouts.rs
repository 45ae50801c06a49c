//! Rollouts that finish on one node. One that waits for the scheduler's five-minute flush fails these tests.

use super::*;
use crate::readiness::fixtures::{claim, mounting, volume_for};

const SURGE: &str = "25%";

fn sample_environment(name: &str) -> Result<Value> {
    sample(name)?.objects("")?.pop().context("the sample is empty")
}

/// Its pods are slow to stop, so that the scheduler meets the new pod while the old one is still in its way.
fn one_per_node() -> Result<Value> {
    let slow = json!({"lifecycle": {"preStop": {"sleep": {"seconds": 1}}}});
    let sample = sample_environment("scenarios/4-one-per-node.yaml")?;
    Ok(sample.with(json!({"spec": {"runtime": {"container": slow}}})))
}

fn with_runtime(environment: &Value, runtime: Value) -> Value {
    environment.with(json!({"spec": {"runtime": runtime}}))
}

/// Rolls to a spec, and returns the only pod, which must be new.
async fn roll_one(t: &Sandbox, environment: &Value) -> Result<Value> {
    let before = pod_names(t).await?;
    roll_out(t, environment).await?;
    let mut pods = t.pods("").await?;
    assert_eq!(pods.len(), 1, "{pods:?}");
    assert!(!before.contains(pods[0].name()));
    Ok(pods.remove(0))
}

async fn wait_bounds(t: &Sandbox, deployment: &str, max_surge: impl Into<Value>, max_unavailable: i32) -> Result<()> {
    let bounds = json!({"maxSurge": max_surge.into(), "maxUnavailable": max_unavailable});
    let holds = |deployment: &Value| deployment["spec"]["strategy"]["rollingUpdate"] == bounds;
    t.wait_for("Deployment", deployment, &format!("have {bounds}"), holds).await.map(drop)
}

pub async fn no_request_fails_across_an_image_change(t: &Sandbox) -> Result<()> {
    // With one pod, any gap shows.
    let web = sample_environment("environments/web.yaml")?.with(json!({"spec": {"poolsize": 1}}));
    let old = roll_one(t, &web).await?;
    let address = t.get("Service", "web-runtime").await?["spec"]["clusterIP"].text().to_owned();
    let fetch = format!("wget -q -O- http://{address}:8080/");
    let script = format!(
        "trap exit TERM; until {fetch} 2>/dev/null; do sleep 0.2; done; while :; do {fetch} 2>&1 || echo failed; sleep 0.1; done"
    );
    let mut client = pod("client");
    client["spec"]["containers"][0]["command"] = json!(["sh", "-c", script]);
    t.create(client).await?;
    let answers = async |at_least: usize| {
        eventually("the client to be answered", async || {
            let answers: Vec<_> = t.logs("client", "").await?.lines().map(str::to_owned).collect();
            ensure!(answers.len() >= at_least, "{answers:?}");
            Ok(answers)
        })
        .await
    };
    answers(1).await?;

    roll_out(t, &with_runtime(&web, json!({"image": OTHER_BUSYBOX}))).await?;
    t.wait_gone("Pod", old.name()).await?;
    let so_far = answers(1).await?.len();
    let answered_by: BTreeSet<_> = answers(so_far + 5).await?.into_iter().collect();
    let mut servers = pod_names(t).await?;
    servers.insert(old.name().to_owned());
    assert_eq!((answered_by.len(), answered_by), (2, servers));
    Ok(())
}

pub async fn anti_affinity_rolls_to_a_new_image_and_to_no_rule(t: &Sandbox) -> Result<()> {
    let injector = one_per_node()?;
    roll_one(t, &injector).await?;
    wait_bounds(t, "injector-runtime", 0, 1).await?;

    let injector = with_runtime(&injector, json!({"image": OTHER_BUSYBOX}));
    assert_eq!(roll_one(t, &injector).await?["spec"]["containers"][0]["image"], OTHER_BUSYBOX);

    let pod = roll_one(t, &with_runtime(&injector, json!({"podspec": null}))).await?;
    assert_eq!(pod["spec"]["affinity"], Value::Null);
    wait_bounds(t, "injector-runtime", SURGE, 0).await
}

pub async fn host_port_rolls_to_a_new_image_and_to_no_port(t: &Sandbox) -> Result<()> {
    let ports = json!([{"containerPort": 8080, "hostPort": 18080}]);
    let edge = app(json!({"poolsize": 1, "runtime": {"container": {"ports": ports}}}));
    roll_one(t, &edge).await?;
    wait_bounds(t, RUNTIME, 0, 1).await?;

    let edge = with_runtime(&edge, json!({"image": OTHER_BUSYBOX}));
    let pod = roll_one(t, &edge).await?;
    assert!(covers(&pod["spec"]["containers"], &json!([{"image": OTHER_BUSYBOX, "ports": ports}])), "{pod}");

    let pod = roll_one(t, &with_runtime(&edge, json!({"container": null}))).await?;
    assert_eq!(pod["spec"]["containers"][0]["ports"], Value::Null);
    wait_bounds(t, RUNTIME, SURGE, 0).await
}

pub async fn rule_from_a_policy_rolls_when_given_kept_and_withdrawn(t: &Sandbox) -> Result<()> {
    let rule = one_per_node()?["spec"]["runtime"]["podspec"].take();
    let plain = with_runtime(&one_per_node()?, json!({"podspec": null}));
    let other_image = with_runtime(&plain, json!({"image": OTHER_BUSYBOX}));
    roll_one(t, &plain).await?;

    t.apply_policy("spread", json!({"template": {"spec": rule}})).await?;
    for environment in [&other_image, &plain] {
        assert_eq!(roll_one(t, environment).await?["spec"]["affinity"], rule["affinity"]);
        wait_bounds(t, "injector-runtime", 0, 1).await?;
    }

    let ports = json!([{"containerPort": 8080, "hostPort": 18081, "protocol": "TCP"}]);
    t.apply_policy("spread", json!({"template": {"spec": {"containers": [{"name": "primary", "ports": ports}]}}}))
        .await?;
    for environment in [&other_image, &plain] {
        let spec = roll_one(t, environment).await?["spec"].take();
        assert_eq!((&spec["affinity"], &spec["containers"][0]["ports"]), (&Value::Null, &ports));
    }
    Ok(())
}

pub async fn pool_larger_than_the_cluster_rolls_to_no_rule(t: &Sandbox) -> Result<()> {
    let crowded = one_per_node()?.with(json!({"spec": {"poolsize": 2}}));
    t.apply(&crowded).await?;
    t.wait_for(KIND, "injector", "run one pod of two", |it| it["status"]["runtime"]["pods"] == "1/2").await?;
    t.wait_condition(KIND, "injector", "Ready=False", "Unschedulable").await?;

    let grown = with_runtime(&crowded, json!({"podspec": null})).with(json!({"spec": {"poolsize": 3}}));
    assert_eq!(roll_out(t, &grown).await?["status"]["readyReplicas"], 3);
    wait_bounds(t, "injector-runtime", SURGE, 0).await
}

pub async fn single_pod_claim_rolls_to_a_new_image(t: &Sandbox) -> Result<()> {
    t.apply(
        "
kind: PersistentVolume
metadata: {name: $NAMESPACE-data}
spec: {accessModes: [ReadWriteOncePod], capacity: {storage: 1Mi}, hostPath: {path: /tmp}, claimRef: {namespace: $NAMESPACE, name: data}}
---
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOncePod], resources: {requests: {storage: 1Mi}}, volumeName: $NAMESPACE-data}
",
    )
    .await?;
    let volumes = json!([{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]);
    let store = app(json!({"poolsize": 1, "runtime": {"podspec": {"volumes": volumes}}}));
    roll_one(t, &store).await?;
    wait_bounds(t, RUNTIME, 0, 1).await?;
    roll_one(t, &with_runtime(&store, json!({"image": OTHER_BUSYBOX}))).await.map(drop)
}

pub async fn given_strategy_that_cannot_finish_is_a_deadlock_until_it_is_removed(t: &Sandbox) -> Result<()> {
    let injector = one_per_node()?;
    roll_one(t, &injector).await?;
    let injector = with_runtime(&injector, json!({"image": OTHER_BUSYBOX}));
    t.apply(with_runtime(&injector, json!({"strategy": {"type": "RollingUpdate"}}))).await?;
    t.wait_condition(KIND, "injector", "Ready=False", "RolloutDeadlock").await?;
    roll_out(t, &injector).await.map(drop)
}

pub async fn claim_for_one_node_stops_the_surge_unless_its_volume_is_tied_to_one(t: &Sandbox) -> Result<()> {
    let term = json!({"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": [NODE]}]});
    let tied = json!({"spec": {"nodeAffinity": {"required": {"nodeSelectorTerms": [term]}}}});
    t.apply(json!([volume_for(t, "disk"), volume_for(t, "local").with(tied)])).await?;
    for (name, max_surge, max_unavailable) in [("disk", json!(0), 1), ("local", json!(SURGE), 0)] {
        t.apply(claim(name, json!({"volumeName": t.name(name)}))).await?;
        roll_one(t, &app(json!({"poolsize": 1, "runtime": {"podspec": mounting(name)}}))).await?;
        wait_bounds(t, RUNTIME, max_surge, max_unavailable).await?;
    }
    Ok(())
}
