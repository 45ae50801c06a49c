//! `override` and `remove` beside whatever else has a say in a pod: its controller, a LimitRange, another webhook.

use super::*;

/// Keeps a controller that has lost sight of its pods from filling the node.
async fn limit_pods(t: &Sandbox) -> Result<()> {
    t.create("{kind: ResourceQuota, metadata: {name: pods}, spec: {hard: {pods: '6'}}}").await?;
    t.wait_for("ResourceQuota", "pods", "count", |quota| quota["status"]["used"]["pods"] == "0").await.map(drop)
}

fn with_resources(resources: Value) -> Value {
    json!({"spec": {"containers": [{"name": "main", "image": BUSYBOX, "resources": resources}]}})
}

pub async fn replica_set_keeps_sight_of_its_pods(t: &Sandbox) -> Result<()> {
    limit_pods(t).await?;
    let labels = json!({"app": "other", "zone": "north"});
    let spec = json!({"override": {"metadata": {"labels": labels}}, "remove": ["labels[pod-template-hash]"]});
    t.apply_policy("relabel", spec).await?;

    t.create(deployment("web", BUSYBOX, 2)).await?;
    t.wait_ready("Deployment", "web").await?;

    assert_eq!(t.list("Pod", "").await?.len(), 2);
    assert_eq!(t.list("Pod", "app=web,zone=north,pod-template-hash").await?.len(), 2);
    let bare = admitted(t, json!({"metadata": {"labels": {"app": "web", "pod-template-hash": "a"}}})).await?;
    assert_eq!(bare["metadata"]["labels"], labels);
    Ok(())
}

pub async fn stateful_set_keeps_its_pods_claim_and_name(t: &Sandbox) -> Result<()> {
    limit_pods(t).await?;
    let spec = "override:
      metadata: {annotations: {example.com/reached: 'yes'}}
      spec: {hostname: other, subdomain: other, volumes: [{name: data, emptyDir: {}}]}";
    t.apply_policy("scratch", spec).await?;

    t.create(
        "
kind: PersistentVolume
metadata: {name: $NAMESPACE-data}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Mi}
  hostPath: {path: /tmp}
  claimRef: {namespace: $NAMESPACE, name: data-db-0}
---
kind: StatefulSet
metadata: {name: db}
spec:
  serviceName: db
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: main, image: 'local/busybox:1', volumeMounts: [{name: data, mountPath: /data}]}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
",
    )
    .await?;
    let first = t.wait_exists("Pod", "db-0").await?;
    t.wait_ready("StatefulSet", "db").await?;

    let spec = &first["spec"];
    assert_eq!(first["metadata"]["annotations"]["example.com/reached"], "yes");
    assert_eq!((spec["hostname"].text(), spec["subdomain"].text()), ("db-0", "db"));
    assert_eq!(spec["volumes"].named("data")["persistentVolumeClaim"]["claimName"], "data-db-0");
    let pods = t.list("Pod", "").await?;
    assert_eq!(Vec::from_iter(pods.iter().map(|pod| &pod["metadata"]["uid"])), [&first["metadata"]["uid"]]);
    Ok(())
}

pub async fn limit_ranges_default_takes_the_place_of_a_removed_limit(t: &Sandbox) -> Result<()> {
    t.create("{kind: LimitRange, metadata: {name: sizes}, spec: {limits: [{type: Container, default: {cpu: 50m}}]}}")
        .await?;
    t.apply_policy("unthrottled", recipe("no-cpu-limits")?).await?;

    // The pod's own limit, then the limit and request that it ends up with, and whether the removal is skipped.
    for (own, limit, request, is_skipped) in
        [(None, "50m", "50m", true), (Some("20m"), "50m", "20m", false), (Some("80m"), "80m", "80m", true)]
    {
        let resources = own.map_or(json!({}), |cpu| json!({"limits": {"cpu": cpu}}));
        let sent = pod(&format!("limit-{}", own.unwrap_or("none"))).with(with_resources(resources));
        // Each replica learns of the LimitRange by its own watch.
        eventually(&format!("the outcome for {}", sent.name()), async || {
            let Reply { object, warnings, .. } = t.dry_run(&sent).await?;
            let resources = &object["spec"]["containers"][0]["resources"];
            ensure!(*resources == json!({"limits": {"cpu": limit}, "requests": {"cpu": request}}), "{resources}");
            let skip = "skipped spec.containers[main].resources.limits[cpu]";
            ensure!(warnings.concat().contains(skip) == is_skipped, "{warnings:?}");
            Ok(())
        })
        .await?;
        t.create(&sent).await?;
        t.wait_ready("Pod", sent.name()).await?;
    }
    Ok(())
}

pub async fn late_sidecar_loses_its_limit_and_a_limit_put_back_alone_stays(t: &Sandbox) -> Result<()> {
    injector::install(t).await?;
    let mirror = json!({"images": [{"from": "quay.io", "to": "docker.io/local"}]});
    let policy = t.apply_policy("unthrottled", recipe("no-cpu-limits")?.with(mirror)).await?;
    let proxy = json!({
        "name": "proxy",
        "image": "quay.io/busybox:2",
        "resources": {"limits": {"cpu": "5m"}},
    });
    let later = injector::asking_for(json!([
        {"op": "replace", "path": "/spec/containers/0", "value": proxy},
        {"op": "add", "path": "/spec/containers/1/resources/limits", "value": {"cpu": "30m"}},
    ]));
    let sent = with_resources(json!({"limits": {"cpu": "10m"}})).with(later);

    t.create(pod("web").with(sent.clone())).await?;
    let containers = t.wait_ready("Pod", "web").await?["spec"]["containers"].take();

    assert_eq!(containers.named("proxy")["image"], "docker.io/local/busybox:2");
    assert_eq!(containers.named("proxy")["resources"], json!({"requests": {"cpu": "5m"}}));
    assert_eq!(containers.named("main")["resources"], json!({"requests": {"cpu": "10m"}}));

    let sent = sent.with(injector::asking_for(json!([
        {"op": "remove", "path": "/spec/containers/0"},
        {"op": "add", "path": "/spec/containers/0/resources/limits", "value": {"cpu": "30m"}},
    ])));
    let not_judged_again = admitted(t, sent.clone()).await?;
    assert_eq!(not_judged_again["spec"]["containers"].named("main")["resources"]["limits"], json!({"cpu": "30m"}));

    edit(t, &policy, json!({"allowOptOut": false})).await?;
    t.wait_ready(KIND, &policy).await?;
    let judged_again = admitted(t, sent).await?;
    assert_eq!(judged_again["spec"]["containers"].named("main")["resources"], json!({"requests": {"cpu": "10m"}}));
    Ok(())
}

pub async fn no_record_or_opt_out_excuses_a_pod_from_a_policy_that_forbids_it(t: &Sandbox) -> Result<()> {
    let forced = json!({
        "allowOptOut": false,
        "match": [{"spec": {"containers": [{"image": "*busybox*"}]}}],
        "override": with_variable("STATE", "forced")["template"],
    });
    // With configurations of their own first, whose conditions read the record, and then in the shared one.
    for is_dedicated in [true, false] {
        let specs = [forced.clone(), with_variable("OPTIONAL", "given")];
        let policies =
            apply_all(t, specs.map(|spec| spec.with(json!({"webhook": {"dedicated": is_dedicated}})))).await?;
        let sent = async |metadata: &Value| {
            let main = json!({"name": "main", "image": BUSYBOX, "env": [{"name": "STATE", "value": "own"}]});
            admitted(t, json!({"metadata": metadata, "spec": {"containers": [main]}})).await
        };
        let plain = sent(&json!({})).await?;
        assert_eq!([variable(&plain, "STATE"), variable(&plain, "OPTIONAL")], ["forced", "given"]);

        let record = plain["metadata"]["annotations"][RECORD].text();
        let entry = format!("{}={}", policies[0], t.get(KIND, &policies[0]).await?["status"]["revision"].text());
        ensure!(record.contains(&entry), "{record}");
        for record in [record.to_owned(), record.replace(&entry, &format!("{entry}+not"))] {
            let pod = sent(&json!({"annotations": {RECORD: record}})).await?;
            assert_eq!(variable(&pod, "STATE"), "forced", "{record}, dedicated: {is_dedicated}");
        }
        for opt_out in [
            json!({"labels": {"podtailor.dev/skip": "true"}}),
            json!({"annotations": {"podtailor.dev/skip-policies": policies.join(",")}}),
        ] {
            let pod = sent(&opt_out).await?;
            let variables = [variable(&pod, "STATE").text(), variable(&pod, "OPTIONAL").text()];
            assert_eq!(variables, ["forced", ""], "{opt_out}, dedicated: {is_dedicated}");
        }
    }
    Ok(())
}

pub async fn container_still_starts_with_a_variable_in_its_sub_path(t: &Sandbox) -> Result<()> {
    let mount =
        |name: &str| json!({"name": "data", "mountPath": format!("/{name}"), "subPathExpr": format!("$({name})")});
    let shard =
        json!({"name": "default", "env": [{"name": "SHARD", "value": "$(V)"}], "volumeMounts": [mount("SHARD")]});
    let spec = json!({
        "variables": [{"name": "V", "from": [{"podLabel": "shard"}]}],
        "template": {"spec": {"containers": [shard]}},
        "remove": ["containers[default].env[OWN*]"],
    });
    t.apply_policy("shards", spec).await?;
    let with_env = |name: &str, env: Value| {
        let main = json!({"name": "main", "image": BUSYBOX, "env": env, "volumeMounts": [mount("OWN")]});
        pod(name).with(json!({"spec": {"containers": [main], "volumes": [{"name": "data", "emptyDir": {}}]}}))
    };

    t.create(with_env("web", json!([{"name": "OWN", "value": "a"}, {"name": "OWNER", "value": "b"}]))).await?;
    let web = t.wait_ready("Pod", "web").await?;
    assert_eq!(web["spec"]["containers"][0]["env"], json!([{"name": "OWN", "value": "a"}]));

    let opts_out = json!({"metadata": {"labels": {"podtailor.dev/skip": "true"}}});
    t.create(with_env("empty", json!([{"name": "OWN", "value": ""}])).with(opts_out)).await?;
    let waiting = |pod: &Value| pod["status"]["containerStatuses"][0]["state"]["waiting"].clone();
    t.wait_for("Pod", "empty", "be refused by the kubelet", |pod| waiting(pod)["message"] == "missing value for OWN")
        .await?;
    Ok(())
}

pub async fn preview_spells_a_variables_amount_as_the_api_server_does(t: &Sandbox) -> Result<()> {
    let mut spec = with_variable("LIMIT", "$(V)");
    spec["variables"] = json!([{"name": "V", "from": [{"containerLimit": "memory"}]}]);
    t.apply_policy("limits", spec).await?;
    let amounts = ["0.5", "2000m", "0.0001", "1024Mi", "1.5Gi", "1000Mi", "1000M", "1048576"].iter().enumerate();
    let container =
        |(n, it)| json!({"name": format!("c{n}"), "image": BUSYBOX, "resources": {"limits": {"memory": it}}});
    let sent = pod("web").with(json!({"spec": {"containers": Vec::from_iter(amounts.map(container))}}));

    let stored = t.dry_run(&sent).await?.object;
    let preview =
        t.podtailor(&["render", "--live", "-o", "json", "-f", &t.file("web.json", &sent.to_string())?]).await?;

    let each = |pod: &Value, at: &str| {
        Vec::from_iter(pod["spec"]["containers"].items().iter().map(|it| it.pointer(at).cloned()))
    };
    let previewed: Value = serde_json::from_str(&preview.stdout)?;
    assert_eq!(each(&previewed["items"][0], "/env/0/value"), each(&stored, "/resources/limits/memory"), "{preview}");
    assert_eq!(each(&stored, "/env/0/value"), each(&stored, "/resources/limits/memory"));
    Ok(())
}
