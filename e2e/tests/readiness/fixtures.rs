//! Small workloads, and a `podtailor wait` whose lines a test can follow.

use std::time::Duration;

use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout};

use crate::harness::*;

/// Nothing listens on that port, so a pull fails at once.
pub const MISSING_IMAGE: &str = "127.0.0.1:1/missing:1";
/// The wait's own limit, which ends its output if a test goes wrong.
const TIMEOUT: &str = "--timeout=4m";

/// One idle container `app`, with a patch for the pod's spec and one for the container.
pub fn workload(kind: &str, name: &str, pod: Value, container: Value) -> Value {
    let container = json!({"name": "app", "image": BUSYBOX}).with(container);
    let spec =
        json!({"terminationGracePeriodSeconds": 1, "automountServiceAccountToken": false, "containers": [container]});
    let template = json!({"metadata": {"labels": {"app": name}}, "spec": spec.with(pod)});
    let spec = match kind {
        "Job" => json!({"backoffLimit": 0, "template": template.with(json!({"spec": {"restartPolicy": "Never"}}))}),
        _ => json!({"selector": {"matchLabels": {"app": name}}, "template": template}),
    };
    let api_version = if kind == "Job" { "batch/v1" } else { "apps/v1" };
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "labels": {"app": name}}, "spec": spec})
}

pub fn healthy(kind: &str, name: &str) -> Value {
    workload(kind, name, json!({}), json!({}))
}

pub fn script(text: &str) -> Value {
    json!({"command": ["sh", "-c", text]})
}

/// For a container that is ready once [`release`] has been called.
pub fn gated_probe() -> Value {
    json!({"readinessProbe": {"exec": {"command": ["ls", "/dev/shm/go"]}, "periodSeconds": 1, "timeoutSeconds": 10}})
}

/// For a container that exits once [`release`] has been called.
pub fn gated_exit(code: u8) -> Value {
    script(&format!("until [ -e /dev/shm/go ]; do sleep 0.5; done; sleep 2; exit {code}"))
}

pub async fn release(t: &Sandbox, app: &str) -> Result<()> {
    eventually(&format!("a running pod of {app}"), async || {
        let pod = t.pods(&format!("app={app}")).await?.pop().context("there is no pod")?;
        t.exec(pod.name(), "app", "touch /dev/shm/go").await.map(drop)
    })
    .await
}

/// An Environment that runs no pod, and so is Ready as soon as its dependencies are.
pub fn empty_environment(name: &str, depends_on: Value) -> Value {
    let spec = json!({"poolsize": 0, "runtime": {"image": BUSYBOX}, "dependsOn": depends_on});
    json!({"kind": "Environment", "metadata": {"name": name}, "spec": spec})
}

/// The verdict that `podtailor status` gives one object.
pub async fn verdict(t: &Sandbox, target: &str) -> Result<Value> {
    Ok(t.podtailor(&["status", target, "-o", "json"]).await?.json()?["items"][0].clone())
}

pub struct Waiter {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
    seen: Vec<String>,
}

impl Waiter {
    pub fn start(t: &Sandbox, arguments: &[&str]) -> Result<Self> {
        Self::follow(t.podtailor_command(&[&["wait", TIMEOUT], arguments].concat())?.spawn()?)
    }

    /// Waits for `target` in a pseudo-terminal of 160 by 24, with these shell variables.
    pub fn in_terminal(t: &Sandbox, variables: &str, target: &str) -> Result<Self> {
        let podtailor = env!("CARGO_BIN_EXE_podtailor");
        let line = format!("stty rows 24 cols 160; {variables} '{podtailor}' wait {TIMEOUT} {target}");
        Self::follow(t.command("script", &["--quiet", "--return", "--command", &line, "/dev/null"])?.spawn()?)
    }

    fn follow(mut child: Child) -> Result<Self> {
        let lines = BufReader::new(child.stdout.take().context("no standard output")?).lines();
        Ok(Self { child, lines, seen: Vec::new() })
    }

    /// Returns once it has printed a line with all of these parts, now or earlier.
    pub async fn sees(&mut self, parts: &[&str]) -> Result<()> {
        while !self.seen.iter().any(|line| parts.iter().all(|part| line.contains(part))) {
            let line = self.lines.next_line().await?;
            self.seen.push(line.with_context(|| format!("wait ended without {parts:?}:\n{}", self.seen.join("\n")))?);
        }
        Ok(())
    }

    pub async fn goes_on_for(&mut self, period: Duration) -> Result<()> {
        let ended = tokio::time::timeout(period, self.child.wait()).await;
        ensure!(ended.is_err(), "wait ended early with {ended:?}:\n{}", self.seen.join("\n"));
        Ok(())
    }

    pub async fn exits_with(mut self, code: i32) -> Result<Output> {
        while let Some(line) = self.lines.next_line().await? {
            self.seen.push(line);
        }
        let output = Output { stdout: self.seen.join("\n"), ..self.child.wait_with_output().await?.into() };
        ensure!(output.code == code, "expected exit code {code}, found {output}");
        Ok(output)
    }
}

pub async fn wait(t: &Sandbox, arguments: &[&str], code: i32) -> Result<Output> {
    Waiter::start(t, arguments)?.exits_with(code).await
}

/// Defines a kind of `e2e.example.com`, whose status the test itself writes. It stays, since tests share it.
pub async fn define(t: &Sandbox, kind: &str) -> Result<()> {
    define_with(t, kind, json!({})).await
}

/// [`define`], with a patch for the definition's one version.
pub async fn define_with(t: &Sandbox, kind: &str, patch: Value) -> Result<()> {
    let plural = format!("{}s", kind.to_lowercase());
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}});
    let spec = json!({"group": "e2e.example.com", "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": [version.with(patch)]});
    let definition = json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": format!("{plural}.e2e.example.com")}, "spec": spec});
    t.kubectl(&["apply", "--server-side", "-f", &t.file("definition.json", &definition.to_string())?]).await?;
    eventually("the kind to be listed", async || {
        ensure!(t.kubectl(&["api-resources", "--api-group=e2e.example.com"]).await?.contains(kind), "it is not");
        t.list(kind, "").await.map(drop)
    })
    .await
}

pub fn database(name: &str, status: Value) -> Value {
    json!({"apiVersion": "e2e.example.com/v1", "kind": "Database", "metadata": {"name": name}, "status": status})
}

pub fn claim(name: &str, spec: Value) -> Value {
    let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}}).with(spec);
    json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": spec})
}

/// A volume that is kept for the claim of that name.
pub fn volume_for(t: &Sandbox, claim: &str) -> Value {
    let spec = json!({"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Mi"}, "hostPath": {"path": "/tmp"}, "claimRef": {"namespace": t.namespace, "name": claim}});
    json!({"kind": "PersistentVolume", "metadata": {"name": t.name(claim)}, "spec": spec})
}

pub fn mounting(claim: &str) -> Value {
    json!({"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": claim}}]})
}
