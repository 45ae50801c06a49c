//! Fields of Kubernetes 1.37 on a cluster that does not know them.

use super::*;

const SPEC: &str = "
  schedulingGroup: {podGroupName: gang}
  volumes:
    - {name: tmp, emptyDir: {mode: 1023}}
    - {name: settings, configMap: {name: settings, optional: true, defaultUser: 0}}
  initContainers:
    - name: watcher
      image: local/busybox:1
      restartPolicy: Always
      restartPolicyRules: [{action: RestartAllContainers, exitCodes: {operator: In, values: [88]}}]
  containers:
    - name: default
      volumeMounts: [{name: tmp, mountPath: /scratch, bindMountOptions: [noexec]}]";

/// What the cluster lacks of [`SPEC`].
const IGNORED: [&str; 5] = [
    "containers.volumeMounts.bindMountOptions",
    "initContainers.restartPolicyRules",
    "schedulingGroup",
    "volumes.configMap.defaultUser",
    "volumes.emptyDir.mode",
];

pub async fn unknown_field_is_ignored_and_the_rest_reaches_pods_and_templates(t: &Sandbox) -> Result<()> {
    let spec = SPEC.objects(&t.namespace)?.pop();
    let policy = t.apply_policy("newer", json!({"template": {"spec": spec}})).await?;
    let message = wait_for_event(t, std::slice::from_ref(&policy), "FieldIgnored").await?;
    let paths = IGNORED.map(|path| format!("spec.template.spec.{path}")).join(", ");
    assert!(message.contains(&format!("drops {paths};")), "{message}");

    // The harness asks for strict validation, which the webhook's additions must not fail.
    t.create(pod("web")).await?;
    let (running, published) = (t.wait_ready("Pod", "web").await?, t.get("PodTemplate", &policy).await?);
    for spec in [&running["spec"], &published["template"]["spec"]] {
        assert_eq!(spec["volumes"].named("tmp")["emptyDir"], json!({}));
        assert_eq!(
            spec["containers"][0]["volumeMounts"].named("tmp"),
            &json!({"name": "tmp", "mountPath": "/scratch"})
        );
        assert_eq!(spec["initContainers"].named("watcher")["restartPolicy"], "Always");
    }
    t.wait_for(KIND, &policy, "count the pod as current", |it| it["status"]["pods"]["current"] == 1).await?;

    let label = json!({"template": {"metadata": {"labels": {"edited": "yes"}}}});
    t.patch(KIND, &policy, json!({"spec": label})).await?;
    let is_edited = |template: &Value| template["template"]["metadata"]["labels"]["edited"] == "yes";
    t.wait_for("PodTemplate", &policy, "follow an edit", is_edited).await.map(drop)
}

pub async fn unknown_field_hides_no_fault_of_the_template(t: &Sandbox) -> Result<()> {
    let spec = json!({"schedulingGroup": {"podGroupName": "gang"}, "dnsPolicy": "Sometimes"});
    let policy = t.apply(t.policy("faulty", json!({"template": {"spec": spec}}))?).await?;
    let stalled = t.wait_condition(KIND, policy.name(), "Stalled", "InvalidSpec").await?;
    assert!(stalled["message"].text().contains("spec.template.spec.dnsPolicy"), "{stalled}");
    Ok(())
}

pub async fn diff_takes_an_unknown_field_for_no_refusal(t: &Sandbox) -> Result<()> {
    let template = json!({"metadata": {"labels": {"app": "web"}}, "spec": pod("web")["spec"]});
    let spec = json!({"replicas": 0, "selector": {"matchLabels": {"app": "web"}}, "template": template});
    t.create(json!({"kind": "Deployment", "metadata": {"name": "web"}, "spec": spec})).await?;
    let policy = t.policy("newer", json!({"template": {"spec": SPEC.objects(&t.namespace)?.pop()}}))?;
    let file = t.file("policy.json", &policy.to_string())?;
    let report = t.podtailor(&["diff", "--filename", &file]).await?.success()?;
    assert!(report.contains("schedulingGroup"), "{report}");
    Ok(())
}
