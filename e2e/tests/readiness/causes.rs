//! Each cause that can heal, on real pods: it is named, and it goes.

use super::fixtures::*;
use crate::harness::*;

pub async fn each_cause_is_named_and_goes_when_it_is_fixed(t: &Sandbox) -> Result<()> {
    let none = || json!({});
    let sysctl = json!({"securityContext": {"sysctls": [{"name": "net.ipv4.ip_local_port_range", "value": "wide"}]}});
    let volume = json!({"volumes": [{"name": "files", "configMap": {"name": "files"}}]});
    let mount = json!({"volumeMounts": [{"name": "files", "mountPath": "/files"}]});
    let broken = [
        ("refused", json!({"serviceAccountName": "late"}), none(), "FailedCreate", "\"late\" not found"),
        ("mount", volume, mount, "VolumeNotReady", "\"files\" not found"),
        ("secret", none(), json!({"envFrom": [{"secretRef": {"name": "keys"}}]}), "ContainerConfigError", "\"keys\""),
        ("probe", none(), gated_probe(), "ProbeFailed", "Readiness probe failed"),
        ("picky", json!({"nodeSelector": {"disk": "gold"}}), none(), "Unschedulable", "node affinity/selector"),
        ("sandbox", sysctl, none(), "SandboxFailed", "ip_local_port_range"),
        ("image", none(), json!({"image": MISSING_IMAGE}), "ImagePullFailed", MISSING_IMAGE),
        ("typo", none(), json!({"command": ["/no-such-program"]}), "ContainerConfigError", "no-such-program"),
        ("crash", none(), script("exit 42"), "CrashLoop", "exit code 42"),
    ];
    for (name, pod, container, ..) in &broken {
        t.apply(workload("Deployment", name, pod.clone(), container.clone())).await?;
    }
    let mut waiter = Waiter::start(t, &[])?;
    let (healed_from_outside, healed_by_a_new_spec) = broken.split_at(4);
    let mut sees = async |(name, _, _, reason, words): &(&str, Value, Value, &str, &str)| {
        waiter.sees(&[&format!("deployment/{name}: Progressing ({reason})"), words]).await
    };

    for row in healed_from_outside {
        sees(row).await?;
    }
    for (kind, name) in [("ServiceAccount", "late"), ("ConfigMap", "files"), ("Secret", "keys")] {
        t.create(json!({"kind": kind, "metadata": {"name": name}})).await?;
    }
    release(t, "probe").await?;
    for row in healed_by_a_new_spec {
        sees(row).await?;
        t.apply(healthy("Deployment", row.0)).await?;
    }
    waiter.exits_with(0).await.map(drop)
}

pub async fn deadlocked_rollout_is_named_and_the_advice_ends_it(t: &Sandbox) -> Result<()> {
    let alone = |name, image| {
        let terms = json!([{"labelSelector": {"matchLabels": {"app": name}}, "topologyKey": "kubernetes.io/hostname"}]);
        let affinity = json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}});
        workload("Deployment", name, json!({"affinity": affinity}), json!({"image": image}))
    };
    let on_port = |image| {
        let ports = json!([{"containerPort": 80, "hostPort": 18505}]);
        workload("Deployment", "edge", json!({}), json!({"image": image, "ports": ports}))
    };
    t.apply(json!([alone("injector", BUSYBOX), on_port(BUSYBOX), alone("relaxed", BUSYBOX)])).await?;
    wait(t, &[], 0).await?;

    t.apply(json!([alone("injector", OTHER_BUSYBOX), on_port(OTHER_BUSYBOX), healthy("Deployment", "relaxed")]))
        .await?;
    let mut waiter = Waiter::start(t, &[])?;
    for (name, words) in
        [("injector", "by anti-affinity"), ("edge", "by host port 18505"), ("relaxed", "delete the new pod")]
    {
        let start = format!("deployment/{name}: Progressing (RolloutDeadlock)");
        waiter.sees(&[&start, words, "set maxUnavailable: 1 and maxSurge: 0"]).await?;
        let advice = json!({"rollingUpdate": {"maxUnavailable": 1, "maxSurge": 0}});
        t.patch("Deployment", name, json!({"spec": {"strategy": advice}})).await?;
    }
    let new_pod = eventually("the old pod to go", async || match &t.list("Pod", "app=relaxed").await?[..] {
        [pod] => Ok(pod.name().to_owned()),
        pods => bail!("there are {} pods", pods.len()),
    });
    t.delete("Pod", &new_pod.await?).await?;
    waiter.exits_with(0).await.map(drop)
}

pub async fn stateful_set_stuck_on_an_old_pod_says_which_to_delete(t: &Sandbox) -> Result<()> {
    t.apply(workload("StatefulSet", "cache", json!({}), json!({"image": MISSING_IMAGE}))).await?;
    let mut waiter = Waiter::start(t, &["sts/cache"])?;
    waiter.sees(&["(ImagePullFailed)"]).await?;
    t.apply(healthy("StatefulSet", "cache")).await?;
    waiter.sees(&["(StuckOnOldPod)", "delete pod cache-0"]).await?;
    t.delete("Pod", "cache-0").await?;
    waiter.exits_with(0).await.map(drop)
}

pub async fn taint_that_keeps_a_pod_out_is_named(t: &Sandbox) -> Result<()> {
    let taint = json!({"key": "example.com/pool", "value": "gpu", "effect": "NoSchedule"});
    t.patch("Node", NODE, json!({"spec": {"taints": [taint]}})).await?;
    let mut waiter = Waiter::start(t, &["deploy/web"])?;
    waiter.sees(&["(NotFound)"]).await?;
    t.apply(healthy("Deployment", "web")).await?;
    waiter.sees(&["(Unschedulable)", "example.com/pool"]).await?;

    let saved = t.file("saved.yaml", &t.kubectl(&["get", "deploy,rs,pods,nodes", "-o", "yaml"]).await?)?;
    for source in [&[][..], &["--local", "-f", &saved]] {
        let output = t.podtailor(&[&["status", "deploy/web"], source].concat()).await?;
        ensure!(output.stdout.contains("example.com/pool") && output.stderr.is_empty(), "{output}");
    }
    Ok(())
}

pub async fn refusals_kills_sidecars_and_silent_schedulers_are_named(t: &Sandbox) -> Result<()> {
    let none = || json!({});
    let failing = json!({"exec": {"command": ["false"]}, "periodSeconds": 1, "failureThreshold": 1});
    let forbidden = json!({"securityContext": {"sysctls": [{"name": "kernel.msgmax", "value": "65536"}]}});
    let with_proxy = json!({"containers": [script("exit 3").with(json!({"name": "app", "image": BUSYBOX})), {"name": "proxy", "image": BUSYBOX}]});
    let slow_to_retry = json!({"spec": {"backoffLimit": 6}});
    let broken = [
        (workload("Job", "refused", forbidden, none()).with(slow_to_retry), "PodRejected", "SysctlForbidden"),
        (
            workload("Deployment", "live", none(), json!({"livenessProbe": failing})),
            "CrashLoop",
            "killed by its liveness probe",
        ),
        (
            workload("Deployment", "start", none(), json!({"startupProbe": failing})),
            "CrashLoop",
            "killed by its startup probe",
        ),
        (
            workload(
                "Deployment",
                "hook",
                none(),
                json!({"lifecycle": {"postStart": {"exec": {"command": ["false"]}}}}),
            ),
            "CrashLoop",
            "killed by its postStart hook",
        ),
        (workload("Job", "held", with_proxy, none()), "HeldBySidecar", "exit code 3, but container proxy"),
        (
            workload("Deployment", "orphan", json!({"schedulerName": "absent"}), none()),
            "Unschedulable",
            "the scheduler absent",
        ),
    ];
    for (object, ..) in &broken {
        t.apply(object).await?;
    }
    let mut waiter = Waiter::start(t, &[])?;
    for (object, reason, words) in &broken {
        waiter.sees(&[&format!("/{}: Progressing ({reason})", object.name()), words]).await?;
    }
    Ok(())
}

pub async fn pod_behind_a_scheduling_gate_is_queued_and_fails_nothing(t: &Sandbox) -> Result<()> {
    t.apply(workload("Deployment", "batch", json!({"schedulingGates": [{"name": "example.com/queue"}]}), json!({})))
        .await?;
    let mut waiter = Waiter::start(t, &["deploy/batch", "--fail-fast=1s"])?;
    waiter.sees(&["(Queued)", "example.com/queue"]).await?;
    waiter.goes_on_for(std::time::Duration::from_secs(3)).await?;
    t.patch("Pod", t.pods("").await?[0].name(), json!({"spec": {"schedulingGates": null}})).await?;
    waiter.exits_with(0).await.map(drop)
}

pub async fn readiness_gate_is_named_after_five_minutes(t: &Sandbox) -> Result<()> {
    t.apply(workload("Deployment", "web", json!({"readinessGates": [{"conditionType": "example.com/lb"}]}), json!({})))
        .await?;
    let ended = t.podtailor(&["wait", "deploy/web", "--fail-fast=1s", "--timeout=8m"]).await?;
    ensure!(
        ended.code == 1 && ended.stdout.contains("(ReadinessGate)") && ended.stdout.contains("example.com/lb"),
        "{ended}"
    );
    Ok(())
}

pub async fn pods_that_the_kubelet_keeps_evicting_are_named(t: &Sandbox) -> Result<()> {
    let volumes = json!({"volumes": [{"name": "cache", "emptyDir": {"sizeLimit": "1Ki"}}]});
    let filling = script("trap exit TERM; head -c 1000000 /dev/zero > /cache/full; sleep 600 & wait")
        .with(json!({"volumeMounts": [{"name": "cache", "mountPath": "/cache"}]}))
        .with(gated_probe());
    t.apply(workload("Deployment", "greedy", volumes, filling)).await?;
    let mut waiter = Waiter::start(t, &["deploy/greedy"])?;
    waiter.sees(&["(PodRejected)", "evicted 2 pods", "cache"]).await
}
