//! Running podtailor, kubectl, helm and the cluster's own scripts.

use std::{ffi::OsStr, fmt, path::PathBuf, process::Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tokio::process::Command;

use super::{Sandbox, ValueExt, repository};

/// How a program ended. It prints whole, for a failure's message.
#[derive(Debug)]
pub struct Output {
    /// -1 if a signal ended it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub async fn of(command: &mut Command) -> Result<Self> {
        let output = command.output().await;
        Ok(output.with_context(|| format!("cannot run {:?}", command.as_std().get_program()))?.into())
    }

    /// Standard output, if the program succeeded.
    pub fn success(self) -> Result<String> {
        ensure!(self.code == 0, "{self}");
        Ok(self.stdout)
    }

    pub fn json(&self) -> Result<Value> {
        serde_json::from_str(&self.stdout).with_context(|| self.to_string())
    }
}

impl From<std::process::Output> for Output {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "exit code {}\nstdout: {}\nstderr: {}", self.code, self.stdout, self.stderr)
    }
}

/// The command line under test. `make bench` and `make dist-check` name that of a release.
pub fn podtailor_path() -> String {
    std::env::var("PODTAILOR_CLI").unwrap_or(env!("CARGO_BIN_EXE_podtailor").to_owned())
}

impl Sandbox {
    /// A command whose kube context has this namespace. It runs in the repository's root with its output piped,
    /// and is killed when dropped. kubectl, helm, kustomize, prometheus, promtool and lua5.1 are on its PATH.
    pub fn command(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Result<Command> {
        let context = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "contexts": [{"name": "test", "context": {"cluster": "podtailor", "user": "admin", "namespace": self.namespace}}],
            "current-context": "test",
        });
        let own = self.folder().join(format!("kubeconfig-{}", self.namespace));
        if !own.exists() {
            std::fs::write(&own, context.to_string())?;
        }
        let mut command = Command::new(program);
        command.args(arguments).current_dir(repository("")).kill_on_drop(true);
        command.env("KUBECONFIG", std::env::join_paths([own, std::env::var("KUBECONFIG")?.into()])?);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Ok(command)
    }

    pub async fn run(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Result<Output> {
        Output::of(&mut self.command(program, arguments)?).await
    }

    /// For a podtailor that goes on while the test acts: `spawn` it, and later `wait_with_output().await?.into()`.
    pub fn podtailor_command(&self, arguments: &[&str]) -> Result<Command> {
        self.command(podtailor_path(), arguments)
    }

    pub async fn podtailor(&self, arguments: &[&str]) -> Result<Output> {
        Output::of(&mut self.podtailor_command(arguments)?).await
    }

    /// Standard output of a kubectl command that must succeed.
    pub async fn kubectl(&self, arguments: &[&str]) -> Result<String> {
        self.run("kubectl", arguments).await?.success().with_context(|| format!("kubectl {}", arguments.join(" ")))
    }

    /// Standard output of a helm command that must succeed.
    pub async fn helm(&self, arguments: &[&str]) -> Result<String> {
        self.run("helm", arguments).await?.success().with_context(|| format!("helm {}", arguments.join(" ")))
    }

    /// Standard output of a shell script that must succeed in a container.
    pub async fn exec(&self, pod: &str, container: &str, script: &str) -> Result<String> {
        self.kubectl(&["exec", pod, "--container", container, "--", "sh", "-c", script]).await
    }

    /// For a serial test: `helm upgrade --install` of the operator with these further arguments, such as
    /// `--set=replicas=1`. It returns when the new pods are ready and the old ones gone.
    pub async fn install_operator(&self, helm_arguments: &[&str]) -> Result<()> {
        self.run(repository("e2e/install"), helm_arguments).await?.success().context("e2e/install").map(drop)
    }

    /// The tag of the build under test, for a test that installs it in a way of its own.
    pub async fn operator_image_tag(&self) -> Result<String> {
        let deployment = self.operator().get("Deployment", "podtailor").await?;
        Ok(deployment["spec"]["template"]["spec"]["containers"][0]["image"].text().replace("podtailor:", ""))
    }

    /// For a serial test: `helm uninstall`, with its hook.
    pub async fn uninstall_operator(&self) -> Result<()> {
        self.operator().helm(&["uninstall", "podtailor"]).await.map(drop)
    }

    /// For a serial test: kills the API server, and returns when the next one is ready.
    pub async fn restart_api_server(&self) -> Result<()> {
        self.run(repository("e2e/cluster/cluster"), &["restart-api-server"]).await?.success().map(drop)
    }

    /// Where a `hostPath` really is.
    pub fn node_path(&self, path: &str) -> Result<PathBuf> {
        Ok(PathBuf::from(std::env::var("CLUSTER_STATE")?).join("root").join(path.trim_start_matches('/')))
    }
}
