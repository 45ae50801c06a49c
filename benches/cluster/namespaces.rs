//! What the contents of real namespaces cost: a pod's admission, and a replica's memory.

use crate::creation::{Arm, race};
use crate::figure::Figure;
use crate::floor::Floor;
use crate::harness::*;
use crate::{Size, footprint, machine, subject};

const CONFIG_MAPS: usize = 10_000;
const ACCOUNTS: usize = 5_000;
/// Each has as many keys as etcd has room for.
const LARGE_CONFIG_MAPS: usize = 40;

fn config_map(name: &str, keys: usize, bytes_each: usize) -> Value {
    let data = Value::from_iter((0..keys).map(|key| (format!("KEY_{key}"), "x".repeat(bytes_each))));
    json!({"kind": "ConfigMap", "metadata": {"name": name}, "data": data})
}

/// The API server itself takes longer over a pod under a level and a quota. So each namespace is held against one like
/// it, which no policy reaches.
pub async fn guarded(t: &Sandbox, size: Size) -> Result<Vec<Figure>> {
    let mut pod = subject::web_pod("web");
    pod["spec"]["securityContext"] = json!({"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}});
    let main = &mut pod["spec"]["containers"][0];
    main["securityContext"] = json!({"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}});
    main["envFrom"] = json!([{"configMapRef": {"name": "settings"}}]);
    let guarded_arm = async |suffix: &str, name: &str, changes: usize| {
        let namespace =
            t.another_namespace(suffix, json!({"pod-security.kubernetes.io/enforce": "restricted"})).await?;
        let quota = json!({"hard": {"limits.memory": "1Ti", "requests.cpu": "1000"}});
        namespace.create(json!({"kind": "ResourceQuota", "metadata": {"name": "budget"}, "spec": quota})).await?;
        namespace.create(config_map("settings", 20, 20)).await?;
        anyhow::Ok(Arm::new(name, namespace, changes).creating(pod.clone()))
    };
    let arms = [
        guarded_arm("guarded", "restricted, with a quota and an envFrom", 1).await?,
        Arm::new("plain", t.clone(), 1),
        guarded_arm("guarded-alone", "the first with no policy", 0).await?,
        Arm::new("the second with no policy", t.another_namespace("alone", json!({})).await?, 0),
    ];
    let scope = json!({"namespaces": [t.namespace, t.name("guarded")]});
    t.apply_policy("one", subject::policy(0).with(scope)).await?;
    let rounds = race(&arms, size).await?;
    let without_the_servers_share =
        Vec::from_iter((0..rounds[0].len()).map(|round| rounds[0][round] - (rounds[2][round] - rounds[3][round])));
    let mut figures = vec![
        Figure::ratio("pod creation, restricted with a quota and envFrom, to plain", &rounds[0], &rounds[1])
            .at_most(1.1),
        Figure::ratio("  without what those cost the API server itself", &without_the_servers_share, &rounds[1]),
    ];
    figures.extend(crate::creation::times(&arms, &rounds));
    Ok(figures)
}

/// The API server itself takes longer over a pod with one more container. A namespace with no policy shows how much,
/// and the floor shows what any webhook with the recipe's patch can reach.
pub async fn agent(t: &Sandbox, size: Size) -> Result<Vec<Figure>> {
    let java = t.another_namespace("java", json!({})).await?;
    let mut pod = subject::web_pod("web").with(json!({"metadata": {"annotations": {"example.com/otel-java": "true"}}}));
    pod["spec"]["containers"][0]["env"][0] = json!({"name": "JAVA_TOOL_OPTIONS", "value": "-Xmx1g"});
    let recipe = sample("policies/otel-java.yaml")?.objects("")?.remove(0)["spec"].take();
    t.apply_policy("agent", recipe.with(json!({"namespaces": [java.namespace]}))).await?;
    t.apply_policy("one", subject::policy(0).with(json!({"namespaces": [t.namespace]}))).await?;
    // The first policy has a configuration of its own only until the second has come.
    machine::only_the_shared_configuration(t).await?;
    let injected = java.dry_run(&pod).await?.object;
    ensure!(injected.to_string().contains("-Xmx1g -javaagent:"), "a pod lacks the agent: {injected}");
    let variables = &injected["spec"]["containers"][0]["env"];
    let floor = Floor::imitate_for(&pod, &java, SHARED_CONFIGURATION).await?;
    let arms = [
        Arm::new("the OpenTelemetry recipe", java, 0).creating(pod.clone()).expecting(variables.clone()),
        Arm::new("one plain policy", t.clone(), 1),
        Arm::new("the first's patch ready-made", floor.namespace, 0).creating(pod.clone()).expecting(variables.clone()),
        Arm::new("the first's result with no policy", t.another_namespace("injected", json!({})).await?, 0)
            .creating(pod.with(json!({"spec": injected["spec"]})))
            .expecting(variables.clone()),
        Arm::new("the second with no policy", t.another_namespace("bare", json!({})).await?, 0),
    ];
    let rounds = race(&arms, size).await?;
    let mut figures = vec![
        Figure::ratio("pod creation, the OpenTelemetry recipe to one plain policy", &rounds[0], &rounds[1])
            .at_most(1.15),
        Figure::ratio("  the floor with the recipe's patch, to that policy", &rounds[2], &rounds[1]),
        Figure::ratio("  the recipe to that floor", &rounds[0], &rounds[2]),
    ];
    figures.extend(crate::creation::times(&arms, &rounds));
    Ok(figures)
}

pub async fn objects(t: &Sandbox, size: Size) -> Result<Vec<Figure>> {
    footprint::restart(t).await?;
    let mut before = settled_memory(t, size).await?;
    let mut added_for_each = async |count: usize, object: fn(usize) -> Value| {
        machine::concurrently(0..count, async |n| t.create(object(n)).await).await?;
        let after = settled_memory(t, size).await?;
        anyhow::Ok([(after - std::mem::replace(&mut before, after)) / count as f64])
    };
    let config_maps = size.of(CONFIG_MAPS);
    let accounts = size.of(ACCOUNTS);
    let large = size.of(LARGE_CONFIG_MAPS);
    let of_config_maps = added_for_each(config_maps, |n| config_map(&format!("settings-{n}"), 20, 512)).await?;
    let account = |n| json!({"kind": "ServiceAccount", "metadata": {"name": format!("account-{n}")}});
    let of_accounts = added_for_each(accounts, account).await?;
    added_for_each(large, |n| config_map(&format!("large-{n}"), 30_000, 0)).await?;
    Ok(vec![
        Figure::new(format!("memory for each of {config_maps} ConfigMaps of 10 KiB"), "KiB", of_config_maps)
            .at_most(1.0),
        Figure::new(format!("memory for each of {accounts} service accounts"), "KiB", of_accounts).at_most(1.0),
        Figure::new(
            format!("  a replica's peak, with {large} more of 30,000 keys each"),
            "MiB",
            [footprint::peak(t).await? / 1024.0],
        )
        .at_most(64.0),
    ])
}

/// Of the larger replica, in KiB, once the watches have caught up.
async fn settled_memory(t: &Sandbox, size: Size) -> Result<f64> {
    machine::quiet(size).await?;
    Ok(footprint::resident(t).await?.into_iter().fold(0.0, f64::max))
}
