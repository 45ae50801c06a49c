//! Argo CD's own controller syncs a repository in the manual's order, with pruning and self-heal.

use std::process::Stdio;

use tokio::process::Child;

use super::ARGO_CD_BIN;
use crate::harness::*;

/// Its programs run for as long as this lives.
struct ArgoCd<'a> {
    t: &'a Sandbox,
    repository: String,
    _programs: Vec<Child>,
}

impl<'a> ArgoCd<'a> {
    /// With one Application, whose repository is empty.
    async fn start(t: &'a Sandbox) -> Result<Self> {
        t.kubectl(&["apply", "-f", "e2e/tests/world/argo_cd.yaml"]).await?;
        t.kubectl(&["patch", "configmap", "argocd-cm", "--patch-file", "config/gitops/argocd-cm.yaml"]).await?;
        let folder = t.folder().display().to_string();
        let repository = format!("{folder}/git");
        t.run("git", &["init", &repository]).await?.success()?;

        let everything = json!({
            "sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}],
            "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
        });
        let application = json!({
            "project": "default",
            "source": {"repoURL": format!("file://{repository}"), "path": ".", "targetRevision": "HEAD"},
            "destination": {"server": "https://kubernetes.default.svc", "namespace": t.namespace},
            "syncPolicy": {"automated": {"prune": true, "selfHeal": true}, "retry": {"limit": 0}},
        });
        for (kind, name, spec) in [("AppProject", "default", everything), ("Application", "platform", application)] {
            let object =
                json!({"apiVersion": "argoproj.io/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec});
            let file = t.file("object.json", &object.to_string())?;
            eventually("the kind to be served", async || t.kubectl(&["apply", "-f", &file]).await).await?;
        }

        let bin = std::env::var(ARGO_CD_BIN)?;
        let start = |program: &str, role: &str, arguments: &str| {
            let mut command = t.command(format!("{bin}/{program}"), &Vec::from_iter(arguments.split(' ')))?;
            let places =
                ["HOME", "TMPDIR", "ARGOCD_TLS_DATA_PATH", "ARGOCD_SSH_DATA_PATH", "ARGOCD_PLUGINSOCKFILEPATH"];
            command.envs(places.map(|name| (name, &folder))).env("ARGOCD_ASK_PASS_SOCK", format!("{folder}/ask.sock"));
            command.envs([
                ("ARGOCD_BINARY_NAME", role),
                ("ARGOCD_FAKE_IN_CLUSTER", "true"),
                ("ARGOCD_GPG_ENABLED", "false"),
            ]);
            // Argo CD takes this for one file, where kubectl takes a list.
            command.env("KUBECONFIG", std::env::var("KUBECONFIG")?);
            Ok::<_, anyhow::Error>(command.current_dir(&folder).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?)
        };
        let controller = format!(
            "--namespace {} --redis 127.0.0.1:6379 --repo-server 127.0.0.1:8081 --repo-server-plaintext",
            t.namespace
        );
        let programs = vec![
            start("redis-server", "", "--bind 127.0.0.1")?,
            start("argocd", "argocd-repo-server", "--address 127.0.0.1 --redis 127.0.0.1:6379 --disable-tls")?,
            start("argocd", "argocd-application-controller", &controller)?,
        ];
        Ok(Self { t, repository, _programs: programs })
    }

    /// Adds objects to the next commit, in one of the manual's waves.
    fn write(&self, wave: i32, objects: &[Value]) -> Result<()> {
        let mark = json!({"metadata": {"annotations": {"argocd.argoproj.io/sync-wave": wave.to_string()}}});
        for (number, object) in objects.iter().enumerate() {
            std::fs::write(
                format!("{}/wave{wave}-{number}.json", self.repository),
                object.with(mark.clone()).to_string(),
            )?;
        }
        Ok(())
    }

    /// Commits a source, a policy and a workload, and waits for a sync that ends with this health.
    async fn commit(&self, objects: [Value; 3], health: &str) -> Result<()> {
        for (wave, object) in (-2..).zip(objects) {
            self.write(wave, &[object])?;
        }
        let git = async |arguments: &[&str]| {
            let identity = ["-C", &self.repository, "-c", "user.name=e2e", "-c", "user.email=e2e@example.com"];
            self.t.run("git", &[&identity, arguments].concat()).await?.success()
        };
        git(&["add", "."]).await?;
        git(&["commit", "-m", "Edit"]).await?;
        let commit = git(&["rev-parse", "HEAD"]).await?;
        eventually(&format!("the Application to be {health}"), async || {
            self.t
                .kubectl(&["annotate", "--overwrite", "application/platform", "argocd.argoproj.io/refresh=normal"])
                .await?;
            let application: Value =
                serde_json::from_str(&self.t.kubectl(&["get", "application/platform", "-o=json"]).await?)?;
            let status = &application["status"];
            let has_ended = status["operationState"]["syncResult"]["revision"] == commit.trim()
                && status["operationState"]["phase"] != "Running";
            ensure!(
                has_ended && status["sync"]["status"] == "Synced" && status["health"]["status"] == health,
                "{status}"
            );
            Ok(())
        })
        .await
    }
}

pub async fn commits_sync_suspend_rotate_halt_and_revert(t: &Sandbox) -> Result<()> {
    let shop = t.another_namespace("shop", json!({})).await?;
    let name = t.name("trust");
    let objects = |ca: &str, is_suspended: bool, mode: &str| {
        let variables = json!([{"name": "MODE", "value": mode}, {"name": "CA", "valueFrom": {"configMapKeyRef": {"name": "ca", "key": "ca"}}}]);
        let spec = json!({
            "namespaces": [shop.namespace], "suspend": is_suspended,
            "copies": [{"kind": "ConfigMap", "namespace": t.namespace, "name": "ca"}],
            "rollout": {"restart": {"soakSeconds": 3, "patienceSeconds": 5}},
            "template": {"spec": {"containers": [{"name": "default", "env": variables}]}},
        });
        let command = ["sh", "-c", "test $MODE = good || exit 1; trap exit TERM; sleep 3600 & wait"];
        let labels = json!({"app": "web"});
        let template = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "main", "image": BUSYBOX, "command": command}]}});
        Ok::<_, anyhow::Error>([
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "ca"}, "data": {"ca": ca}}),
            t.policy("trust", spec)?.with(json!({"apiVersion": "podtailor.dev/v1alpha1"})),
            json!({
                "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web", "namespace": shop.namespace},
                "spec": {"selector": {"matchLabels": labels}, "template": template},
            }),
        ])
    };
    let expect_ca = async |ca: &str| {
        eventually("the workload to have the CA", async || {
            ensure!(shop.exec("deploy/web", "main", "echo $CA $MODE").await?.trim() == format!("{ca} good"));
            Ok(())
        })
        .await
    };

    // The first commit brings podtailor itself, to a cluster that has not even its CRDs.
    let operator = t.operator().helm(&["get", "manifest", "podtailor"]).await?;
    t.uninstall_operator().await?;
    t.kubectl(&["delete", "-f", "crds"]).await?;
    let argo_cd = ArgoCd::start(t).await?;
    argo_cd.write(-3, &operator.objects("")?)?;
    argo_cd.commit(objects("first", false, "good")?, "Healthy").await?;
    expect_ca("first").await?;
    let copy = shop.list("ConfigMap", "podtailor.dev/copy").await?.remove(0);
    for is_suspended in [true, false] {
        argo_cd.commit(objects("first", is_suspended, "good")?, "Healthy").await?;
    }
    assert_eq!(
        shop.get("ConfigMap", copy.name()).await?["metadata"],
        copy["metadata"],
        "the copy was pruned or claimed"
    );

    argo_cd.commit(objects("second", false, "good")?, "Healthy").await?;
    expect_ca("second").await?;
    t.wait_ready("PodDefaults", &name).await?;
    argo_cd.commit(objects("second", false, "bad")?, "Degraded").await?;
    t.wait_condition("PodDefaults", &name, "Stalled=True", "RolloutHalted").await?;
    argo_cd.commit(objects("second", false, "good")?, "Healthy").await?;
    expect_ca("second").await
}
