//! What the chart renders, and what it grants.

use crate::harness::*;

const OPERATOR_USER: &str = "system:serviceaccount:podtailor-system:podtailor";

async fn template(t: &Sandbox, values: Value) -> Result<Output> {
    let file = t.file("values.json", &values.to_string())?;
    t.run("helm", &["template", "podtailor", "charts/podtailor", "--namespace", &t.namespace, "--values", &file]).await
}

/// Without the CRDs, which are slow to parse.
async fn render(t: &Sandbox, values: Value) -> Result<Vec<Value>> {
    template(t, values.with(json!({"crds": {"enabled": false}}))).await?.success()?.objects("")
}

fn of_kind<'a>(objects: &'a [Value], kind: &str) -> &'a Value {
    objects.iter().find(|object| object["kind"] == kind).unwrap_or(&Value::Null)
}

pub async fn renders_the_same_bytes_every_time(t: &Sandbox) -> Result<()> {
    let first = template(t, json!({})).await?.success()?;
    assert_eq!(first.matches("helm.sh/resource-policy: keep").count(), 3);
    assert!(first == template(t, json!({})).await?.success()?);
    Ok(())
}

pub async fn empty_values_leave_their_fields_empty(t: &Sandbox) -> Result<()> {
    let empty = json!({"affinity": {}, "nodeSelector": {}, "resources": {}, "topologySpreadConstraints": []});
    let paths = ["/nodeSelector", "/topologySpreadConstraints", "/containers/0/resources"];
    for (values, is_set) in [(json!({}), true), (empty, false)] {
        let objects = render(t, values).await?;
        let pod = &of_kind(&objects, "Deployment")["spec"]["template"]["spec"];
        assert_eq!(paths.map(|path| pod.pointer(path).is_some()), [is_set; 3], "{pod}");
        assert!(pod["affinity"].is_null());
    }
    Ok(())
}

/// Released values keep working, so this names each one that shapes the pod.
pub async fn every_pod_value_reaches_a_valid_deployment(t: &Sandbox) -> Result<()> {
    let digest = format!("sha256:{}", "0".repeat(64));
    let preferred = json!([{"weight": 1, "preference": {"matchExpressions": [{"key": "pool", "operator": "Exists"}]}}]);
    let values = json!({
        "image": {"repository": "example.com/podtailor", "digest": digest, "pullPolicy": "Always"},
        "imagePullSecrets": [{"name": "registry"}],
        "replicas": 3,
        "excludeNamespaces": ["a", "b"],
        "hostNetwork": true,
        "ports": {"webhook": 10260, "metrics": 10261},
        "tls": {"existingSecret": "issued"},
        "log": {"format": "text", "level": "debug"},
        "concurrency": 4,
        "extraArgs": ["--lease=podtailor"],
        "extraEnv": [{"name": "EXTRA", "value": "1"}],
        "resources": {"limits": {"memory": "1Gi"}},
        "nodeSelector": {"pool": "system"},
        "affinity": {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": preferred}},
        "tolerations": [{"operator": "Exists"}],
        "priorityClassName": "system-cluster-critical",
        "podLabels": {"team": "platform"},
        "podAnnotations": {"note": "yes"},
    });
    let objects = render(t, values.clone()).await?;
    t.dry_run(of_kind(&objects, "Job")).await?;
    let spec = t.dry_run(of_kind(&objects, "Deployment")).await?.object["spec"].take();
    let (pod, container) = (&spec["template"]["spec"], &spec["template"]["spec"]["containers"][0]);

    for field in ["imagePullSecrets", "hostNetwork", "nodeSelector", "affinity", "tolerations", "priorityClassName"] {
        assert_eq!(pod[field], values[field], "{field}");
    }
    assert_eq!(spec["replicas"], 3);
    assert_eq!(spec["strategy"]["rollingUpdate"], json!({"maxSurge": 0, "maxUnavailable": 1}));
    assert_eq!(spec["template"]["metadata"]["labels"]["team"], "platform");
    assert_eq!(spec["template"]["metadata"]["annotations"], values["podAnnotations"]);
    assert_eq!(container["image"], format!("example.com/podtailor@{digest}"));
    assert_eq!(container["imagePullPolicy"], "Always");
    assert_eq!(container["resources"], values["resources"]);
    assert_eq!(container["env"].names(), ["POD_NAME", "POD_NAMESPACE", "MIMALLOC_PURGE_DELAY", "RUST_LOG", "EXTRA"]);
    let arguments: Vec<&str> = container["args"].items().iter().map(Value::text).collect();
    assert_eq!(
        arguments.join(" "),
        "run --webhook-port=10260 --metrics-port=10261 --log-format=text --concurrency=4 \
         --tls-existing-secret=issued --exclude-namespaces=a,b --healing \
         --dependency-kinds=persistentvolumeclaims,services --lease=podtailor"
    );
    t.podtailor(&[&arguments[..], &["--help"]].concat()).await?.success()?;
    Ok(())
}

pub async fn bad_values_are_refused_by_name(t: &Sandbox) -> Result<()> {
    for (values, named) in [
        (json!({"replica": 1}), "replica"),
        (json!({"log": {"format": "xml"}}), "format"),
        (json!({"excludeNamespaces": ["a,b"]}), "excludeNamespaces"),
        (json!({"hostNetwork": true}), "ports.webhook"),
        (json!({"ports": {"metrics": 10250}}), "ports.metrics"),
    ] {
        let output = template(t, values).await?;
        assert!(output.code != 0 && output.stderr.contains(named), "{named}: {}", output.stderr);
    }
    Ok(())
}

pub async fn monitoring_objects_fit_the_service_and_hold_the_alerts(t: &Sandbox) -> Result<()> {
    let enabled = json!({"enabled": true, "labels": {"release": "prometheus"}});
    let objects = render(t, json!({"monitoring": {"serviceMonitor": enabled, "rules": enabled}})).await?;
    let [service, monitor, rules] = ["Service", "ServiceMonitor", "PrometheusRule"].map(|kind| of_kind(&objects, kind));

    let labels = &service["metadata"]["labels"];
    assert_eq!(&labels.with(monitor["spec"]["selector"]["matchLabels"].clone()), labels);
    assert!(service["spec"]["ports"].names().contains(&monitor["spec"]["endpoints"][0]["port"].text()));
    let alerts = std::fs::read_to_string(repository("config/monitoring/alerts.yaml"))?.objects("")?;
    assert_eq!(rules["spec"], alerts[0]);
    for object in [monitor, rules] {
        assert_eq!(object["metadata"]["labels"]["release"], "prometheus");
    }
    Ok(())
}

pub async fn switches_leave_their_objects_out(t: &Sandbox) -> Result<()> {
    let off = json!({"enabled": false});
    let values = json!({
        "podDisruptionBudget": off, "teamPolicies": off, "cleanupHook": off, "environments": {"admissionPolicy": off, "aggregatedRoles": off},
    });
    let objects = render(t, values).await?;
    let mut kinds: Vec<&str> = objects.iter().map(|object| object["kind"].text()).collect();
    kinds.sort_unstable();
    assert_eq!(
        kinds,
        [
            "ClusterRole",
            "ClusterRole",
            "ClusterRoleBinding",
            "Deployment",
            "Role",
            "RoleBinding",
            "Service",
            "ServiceAccount"
        ]
    );
    let readers = render(t, json!({"policies": {"readableByAll": true}})).await?;
    let binding =
        readers.iter().find(|object| object["roleRef"]["name"] == "podtailor-reader").context("no binding")?;
    assert_eq!(t.dry_run(binding).await?.object["subjects"].names(), ["system:authenticated"]);
    assert!(!template(t, json!({"crds": {"keep": false}})).await?.success()?.contains("resource-policy"));
    Ok(())
}

pub async fn operator_has_no_wildcard_and_reads_no_other_secret(t: &Sandbox) -> Result<()> {
    let objects = render(t, json!({})).await?;
    let rules: Vec<&Value> = objects.iter().flat_map(|object| object["rules"].items()).collect();
    assert!(!rules.is_empty() && rules.iter().all(|rule| !rule.to_string().contains('*')), "{rules:?}");

    for (namespace, verb, resource, allowed) in [
        (OPERATOR_NAMESPACE, "get", "secret/podtailor-tls", true),
        (OPERATOR_NAMESPACE, "get", "secret/another", false),
        (OPERATOR_NAMESPACE, "list", "secrets", false),
        (&t.namespace, "get", "secret/podtailor-tls", false),
        (&t.namespace, "create", "pods", false),
    ] {
        let answer =
            t.within(namespace).run("kubectl", &["auth", "can-i", verb, resource, "--as", OPERATOR_USER]).await?;
        assert_eq!(answer.stdout.trim(), if allowed { "yes" } else { "no" }, "{verb} {resource} in {namespace}");
    }
    Ok(())
}

pub async fn operator_runs_under_the_restricted_level(t: &Sandbox) -> Result<()> {
    let message = t.operator().refusal(pod("unrestricted")).await?;
    assert!(message.contains("restricted"), "{message}");
    let pods = t.operator().pods(OPERATOR_PODS).await?;
    assert_eq!(pods.len(), 2);
    for pod in pods {
        assert_eq!(pod["status"]["phase"], "Running");
        assert_eq!(pod["spec"]["containers"][0]["securityContext"]["readOnlyRootFilesystem"], true);
    }
    Ok(())
}
