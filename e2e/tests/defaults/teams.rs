//! Policies that a team keeps in its own namespace.

use super::*;

const TEAM: &str = "NamespacedPodDefaults";

async fn put_in_force(t: &Sandbox, name: &str, spec: impl Manifest) -> Result<Value> {
    t.apply(t.team_policy(name, spec)?).await?;
    t.wait_ready(TEAM, name).await
}

async fn lacks_variable(t: &Sandbox, name: &str) -> Result<()> {
    let pod = admitted(t, json!({})).await?;
    ensure!(variable(&pod, name).is_null(), "{pod}");
    Ok(())
}

pub async fn admin_of_one_namespace_writes_awaits_explains_and_deletes_a_policy(t: &Sandbox) -> Result<()> {
    const ENDPOINT: &str = "OTEL_EXPORTER_OTLP_ENDPOINT";
    let platform = t.apply_policy("platform", with_variable("PROXY", "on")).await?;
    let (admin, elsewhere) =
        (t.user_with("ClusterRole", "admin", TEAM).await?, t.another_namespace("other", json!({})).await?);
    let user = format!("--as={}", t.name("admin"));
    let podtailor = async |arguments: &[&str]| t.podtailor(&[arguments, &[&user]].concat()).await;

    t.kubectl(&["apply", "-f", "config/samples/teams/tracing.yaml", &user]).await?;
    podtailor(&["wait", "npdef/tracing"]).await?.success()?;
    admin.create(deployment("web", BUSYBOX, 1)).await?;
    podtailor(&["wait", "deploy/web"]).await?.success()?;
    let pod = t.pods("app=web").await?.remove(0);
    assert_eq!(t.exec(pod.name(), "main", &format!("echo ${ENDPOINT} $PROXY")).await?, "http://collector:4318 on\n");
    lacks_variable(&elsewhere, ENDPOINT).await?;
    ensure_forbidden(
        admin.within(&elsewhere.namespace).create(elsewhere.team_policy("a", "{}")?).await,
        "cannot create",
    )?;
    ensure_forbidden(admin.patch(TEAM, "tracing/status", json!({"status": {"revision": "a"}})).await, "cannot patch")?;

    let (target, ours) = (format!("pod/{}", pod.name()), format!("{}/tracing", t.namespace));
    let explained = podtailor(&["explain", &target]).await?;
    let unread = format!("{platform}  applied, by the pod's record; you may not read it");
    ensure!(explained.code == 0 && explained.stderr.contains("podtailor-reader"), "{explained}");
    ensure!([&ours, ENDPOINT, &unread, "up to date"].iter().all(|it| explained.stdout.contains(it)), "{explained}");
    let file = t.file("pod.json", &super::pod("new").to_string())?;
    ensure!(podtailor(&["render", "--live", "-f", &file]).await?.success()?.contains(ENDPOINT));

    put_in_force(&admin, "more", with_variable("MORE", "1")).await?;
    let outdated = podtailor(&["status", "--outdated"]).await?;
    ensure!(
        outdated.stdout.contains(&format!("{}/more", t.namespace)) && outdated.stderr.contains(&platform),
        "{outdated}"
    );

    let role = json!({"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "podtailor-reader"});
    let subjects = json!([{"kind": "User", "name": t.name("admin")}]);
    t.create(json!({"kind": "ClusterRoleBinding", "metadata": {"name": t.name("reader")}, "roleRef": role, "subjects": subjects})).await?;
    eventually("the reader's role", async || {
        let explained = podtailor(&["explain", &target]).await?;
        ensure!(explained.stderr.is_empty() && explained.stdout.contains("env[PROXY]"), "{explained}");
        Ok(())
    })
    .await?;

    admin.delete(TEAM, "tracing").await?;
    eventually("pods to go without it", async || lacks_variable(t, ENDPOINT).await).await
}

pub async fn writing_one_needs_the_right_to_create_deployments(t: &Sandbox) -> Result<()> {
    let rule = json!({"apiGroups": ["podtailor.dev"], "resources": ["namespacedpoddefaults"], "verbs": ["*"]});
    t.create(json!({"kind": "Role", "metadata": {"name": "author"}, "rules": [rule]})).await?;
    let (author, viewer) =
        (t.user_with("Role", "author", TEAM).await?, t.user_with("ClusterRole", "view", TEAM).await?);
    let policy = t.team_policy("ours", with_variable("A", "1"))?;
    ensure_forbidden(author.create(&policy).await, "may create Deployments")?;
    ensure_forbidden(viewer.create(&policy).await, "cannot create")?;
    t.user_with("ClusterRole", "edit", TEAM).await?.create(&policy).await?;
    ensure_forbidden(author.patch(TEAM, "ours", json!({"spec": {"priority": 1}})).await, "may create Deployments")?;
    for (spec, field) in [("namespaces: [a]", "namespaces"), ("webhook: {failurePolicy: Fail}", "failurePolicy")] {
        ensure!(t.refusal(t.team_policy("wide", spec)?).await?.contains(field), "{spec}");
    }
    Ok(())
}

pub async fn team_undoes_nothing_of_the_platforms_also_on_a_second_call(t: &Sandbox) -> Result<()> {
    injector::install(t).await?;
    let platform = "
remove: ['containers[default].env[DEBUG]']
images: [{from: quay.io, to: platform.example.com}]
template: {spec: {volumes: [{name: trail, emptyDir: {}}], containers: [{name: audit, image: 'ghcr.io/audit:1'}]}}
override: {spec: {subdomain: platform, containers: [{name: main, securityContext: {allowPrivilegeEscalation: false}}]}}";
    let labelled = |rule: Value, name| with_variable(name, "1").with(json!({"selector": {"matchExpressions": [rule]}}));
    let trusted = labelled(json!({"key": "trusted", "operator": "Exists"}), "TRUSTED");
    let plain = labelled(json!({"key": "trusted", "operator": "DoesNotExist"}), "PLAIN");
    let policies = apply_all(t, [platform.objects("")?.remove(0), dedicated(trusted), plain]).await?;
    let team = "
priority: 100
template: {metadata: {labels: {trusted: 'true'}}}
remove: ['volumes[trail]']
images: [{from: quay.io/shop, to: team.example.com}, {from: ghcr.io, to: quay.io/team}]
override:
  spec:
    subdomain: team
    containers:
      - {name: default, tty: true, env: [{name: DEBUG, value: '1'}]}
      - {name: main, securityContext: {privileged: true}}
      - {name: audit, image: fake}";
    put_in_force(t, "ours", team).await?;

    let containers =
        json!([{"name": "main", "image": "quay.io/shop/app:1"}, {"name": "logs", "image": "ghcr.io/logs:1"}]);
    let sent = pod("task").with(json!({"spec": {"containers": containers, "schedulerName": "none"}}));
    for sent in [sent.clone(), sent.with(injector::asking_for(json!([])))] {
        let Reply { object: pod, warnings, .. } = t.dry_run(sent).await?;
        let [main, logs, audit] = ["main", "logs", "audit"].map(|name| pod["spec"]["containers"].named(name));
        assert_eq!(
            [&main["image"], &logs["image"]],
            ["platform.example.com/shop/app:1", "platform.example.com/team/logs:1"]
        );
        assert_eq!(
            (&main["tty"], &main["securityContext"]),
            (&json!(true), &json!({"allowPrivilegeEscalation": false}))
        );
        assert_eq!(main["env"].names(), ["PLAIN"]);
        assert_eq!((audit["image"].text(), &audit["tty"]), ("ghcr.io/audit:1", &Value::Null));
        assert_eq!([&pod["spec"]["subdomain"], &pod["metadata"]["labels"]["trusted"]], ["platform", "true"]);
        ensure!(pod["spec"]["volumes"].names().contains(&"trail"), "{pod}");
        ensure!(warnings.iter().any(|it| it.contains("env[DEBUG]") && it.contains("removes it")), "{warnings:?}");
    }
    t.create(sent).await?;
    t.wait_for(KIND, &policies[2], "count the pod", |it| it["status"]["pods"]["current"] == 1).await?;
    assert_eq!(t.get(KIND, &policies[1]).await?["status"]["pods"]["matched"], 0);
    Ok(())
}

pub async fn every_edit_is_in_force_when_it_says_ready(t: &Sandbox) -> Result<()> {
    for edit in 0..10 {
        put_in_force(t, "ours", with_variable("EDIT", &edit.to_string())).await?;
        assert_eq!(variable(&admitted(t, json!({})).await?, "EDIT"), &edit.to_string());
    }
    t.create(pod("running").with(json!({"spec": {"hostname": "old", "schedulerName": "none"}}))).await?;
    put_in_force(t, "later", "match: [{spec: {hostname: old}}]").await?;
    t.wait_for(TEAM, "later", "count the pod", |it| it["status"]["pods"]["outdated"] == 1).await.map(drop)
}

pub async fn pod_template_is_published_on_request_and_shared_with_the_platforms(t: &Sandbox) -> Result<()> {
    put_in_force(t, "quiet", "template: {spec: {hostname: quiet}}").await?;
    put_in_force(t, "tasks", "{podTemplate: {enabled: true, name: flyte}, template: {spec: {subdomain: team}}}")
        .await?;
    assert_eq!(Vec::from_iter(t.list("PodTemplate", "").await?.iter().map(Value::name)), ["flyte"]);
    let spec = |host: &str| json!({"podTemplate": {"name": "flyte"}, "template": {"spec": {"subdomain": "cluster", "hostname": host}}});
    let holds = async |fields: [&str; 2]| {
        let holds = |it: &Value| ["subdomain", "hostname"].map(|field| it["template"]["spec"][field].text()) == fields;
        t.wait_for("PodTemplate", "flyte", &format!("hold {fields:?}"), holds).await
    };
    t.apply_policy("flyte", spec("one")).await?;
    holds(["team", "one"]).await?;
    t.patch(TEAM, "tasks", json!({"spec": {"suspend": true}})).await?;
    t.wait_condition(TEAM, "tasks", "Suspended", "").await?;
    t.apply_policy("flyte", spec("two")).await?;
    holds(["team", "two"]).await?;
    t.delete(TEAM, "tasks").await?;
    holds(["cluster", "two"]).await.map(drop)
}

pub async fn only_64_are_in_force_and_none_in_an_excluded_namespace(t: &Sandbox) -> Result<()> {
    for number in 10..75 {
        t.create(t.team_policy(&format!("p{number}"), with_variable(&format!("V{number}"), "1"))?).await?;
    }
    t.wait_condition(TEAM, "p74", "Stalled", "TooMany").await?;
    t.wait_ready(TEAM, "p73").await?;
    lacks_variable(t, "V74").await?;
    t.delete(TEAM, "p10").await?;
    t.wait_ready(TEAM, "p74").await?;
    assert_eq!(variable(&admitted(t, json!({})).await?, "V74"), "1");

    let (protected, name) = (t.within("kube-node-lease"), t.name("ours"));
    protected.create(protected.team_policy(&name, "{}")?).await?;
    protected.wait_condition(TEAM, &name, "Stalled", "NamespaceExcluded").await.map(drop)
}

pub async fn first_policy_outlives_the_platforms_and_leaves_nothing_behind(t: &Sandbox) -> Result<()> {
    t.wait_gone(CONFIGURATION, SHARED_CONFIGURATION).await?;
    let team = t.another_namespace("team", json!({})).await?;
    put_in_force(&team, "ours", with_variable("OURS", "1")).await?;
    assert_eq!(variable(&admitted(&team, json!({})).await?, "OURS"), "1");

    let platform = t.apply_policy("platform", with_variable("PLATFORM", "1")).await?;
    let shared = t.get(CONFIGURATION, SHARED_CONFIGURATION).await?;
    t.delete(KIND, &platform).await?;
    let is_rewritten = |it: &Value| it["metadata"]["ownerReferences"].items().len() == 1;
    let kept = t.wait_for(CONFIGURATION, SHARED_CONFIGURATION, "lose an owner", is_rewritten).await?;
    assert_eq!(kept["metadata"]["uid"], shared["metadata"]["uid"]);

    t.delete("Namespace", &team.namespace).await?;
    t.wait_gone(CONFIGURATION, SHARED_CONFIGURATION).await?;
    for replica in crate::operations::replica::Replica::all(t).await? {
        ensure!(!replica.metrics(t).await?.contains(&team.namespace), "{} keeps its series", replica.name);
    }
    Ok(())
}

pub async fn switched_off_or_without_their_crd_the_platforms_policies_still_serve(t: &Sandbox) -> Result<()> {
    const CRD: &str = "namespacedpoddefaults.podtailor.dev";
    put_in_force(t, "ours", with_variable("OURS", "1").with(json!({"podTemplate": {"enabled": true}}))).await?;
    t.install_operator(&["--set=teamPolicies.enabled=false"]).await?;
    t.wait_condition(TEAM, "ours", "Stalled", "Disabled").await?;
    t.wait_gone("PodTemplate", "ours").await?;
    lacks_variable(t, "OURS").await?;

    let serve = async |served: bool| {
        t.patch(
            "CustomResourceDefinition",
            CRD,
            json!([{"op": "replace", "path": "/spec/versions/0/served", "value": served}]),
        )
        .await
    };
    serve(false).await?;
    let outcome = async {
        t.operator().kubectl(&["rollout", "restart", "deployment/podtailor"]).await?;
        crate::operations::replica::settled(t).await?;
        t.apply_policy("platform", with_variable("PLATFORM", "1")).await?;
        let file = t.file("pod.json", &pod("new").to_string())?;
        ensure!(t.podtailor(&["render", "--live", "-f", &file]).await?.success()?.contains("PLATFORM"));
        admitted(t, json!({})).await
    }
    .await;
    serve(true).await?;
    assert_eq!(variable(&outcome?, "PLATFORM"), "1");
    t.install_operator(&[]).await?;
    t.wait_ready(TEAM, "ours").await.map(drop)
}
