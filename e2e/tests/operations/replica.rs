//! One of the operator's pods, reached directly.

use std::sync::Arc;

use podtailor::operator::webhook::certificates::{Pem, crypto};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use crate::harness::*;

pub const HOST: &str = "podtailor.podtailor-system.svc";
pub const SECRET: &str = "podtailor-tls";

pub struct Replica {
    pub name: String,
    pub address: String,
    pod: Value,
}

pub async fn secret(t: &Sandbox, name: &str) -> Result<Pem> {
    Ok(Pem::from_data(&t.operator().get("Secret", name).await?["data"]))
}

pub async fn lease_holder(t: &Sandbox) -> Result<String> {
    Ok(t.operator().get("Lease", "podtailor").await?["spec"]["holderIdentity"].text().to_owned())
}

pub async fn on_node(t: &Sandbox, command: &[&str]) -> Result<String> {
    t.run(repository("e2e/cluster/cluster"), &[&["node"], command].concat()).await?.success()
}

/// Sends SIGTERM to an operator that runs outside the cluster, which must then exit 0.
pub async fn terminate(t: &Sandbox, process: tokio::process::Child) -> Result<()> {
    let kill = format!("kill -TERM {}", process.id().context("it has ended")?);
    t.run("sh", &["-c", &kill]).await?.success()?;
    Output::from(process.wait_with_output().await?).success().map(drop)
}

/// Returns when exactly that many pods are left, and all are ready.
pub async fn scale(t: &Sandbox, replicas: usize) -> Result<()> {
    t.operator().patch("Deployment", "podtailor", json!({"spec": {"replicas": replicas}})).await?;
    settled(t).await
}

pub async fn settled(t: &Sandbox) -> Result<()> {
    let deployment = t.operator().wait_ready("Deployment", "podtailor").await?;
    eventually("the old pods to go", async || {
        let pods = t.operator().list("Pod", OPERATOR_PODS).await?.len();
        ensure!(deployment["spec"]["replicas"] == pods, "there are {pods}");
        Ok(())
    })
    .await
}

/// The most memory that a process has had resident, in KiB, from its `/proc/PID/status`.
pub fn peak_memory(status: &str) -> Option<f64> {
    kibibytes(status, "VmHWM:")
}

fn kibibytes(status: &str, field: &str) -> Option<f64> {
    status.lines().find_map(|line| line.strip_prefix(field))?.split_whitespace().next()?.parse().ok()
}

impl Replica {
    pub async fn all(t: &Sandbox) -> Result<Vec<Self>> {
        let pods = t.operator().pods(OPERATOR_PODS).await?;
        ensure!(!pods.is_empty(), "the operator has no pods");
        let replica = |pod: Value| Self { name: pod.name().into(), address: pod["status"]["podIP"].text().into(), pod };
        Ok(pods.into_iter().map(replica).collect())
    }

    pub async fn leader(t: &Sandbox) -> Result<Self> {
        eventually("a leader", async || {
            let holder = lease_holder(t).await?;
            Self::all(t).await?.into_iter().find(|replica| replica.name == holder).context(holder)
        })
        .await
    }

    pub fn restarts(&self) -> u64 {
        self.pod["status"]["containerStatuses"][0]["restartCount"].as_u64().unwrap_or_default()
    }

    pub fn container(&self) -> &str {
        self.pod["status"]["containerStatuses"][0]["containerID"].text().trim_start_matches("containerd://")
    }

    pub async fn signal(&self, t: &Sandbox, signal: &str) -> Result<()> {
        on_node(t, &["ctr", "tasks", "kill", "--signal", signal, self.container()]).await.map(drop)
    }

    /// Leaves it no time to give up the Lease.
    pub async fn kill(&self, t: &Sandbox) -> Result<()> {
        self.signal(t, "SIGKILL").await?;
        // Or the kubelet would start it again, and it would take its own Lease back.
        t.operator().kubectl(&["delete", "pod", &self.name, "--force", "--wait=false"]).await.map(drop)
    }

    /// The most that it has had resident, in KiB.
    pub async fn peak_memory(&self, t: &Sandbox) -> Result<f64> {
        let status = on_node(t, &["cat", &format!("/proc/{}/status", self.process(t).await?)]).await?;
        peak_memory(&status).context(status)
    }

    /// The same without the program's own code, which the kernel reads in as it first runs and can drop at any time. A
    /// debug build has tens of MiB of that.
    pub async fn peak_memory_without_code(&self, t: &Sandbox) -> Result<f64> {
        let status = on_node(t, &["cat", &format!("/proc/{}/status", self.process(t).await?)]).await?;
        Ok(self.peak_memory(t).await? - kibibytes(&status, "RssFile:").context(status)?)
    }

    /// Has the kernel count the peak anew, from what is resident now.
    pub async fn forget_peak_memory(&self, t: &Sandbox) -> Result<()> {
        on_node(t, &["sh", "-c", &format!("echo 5 >/proc/{}/clear_refs", self.process(t).await?)]).await.map(drop)
    }

    /// Its ID on the node.
    async fn process(&self, t: &Sandbox) -> Result<String> {
        let tasks = on_node(t, &["ctr", "tasks", "list"]).await?;
        let id = tasks.lines().find_map(|line| line.strip_prefix(self.container())?.split_whitespace().next());
        id.map(str::to_owned).context("the replica is not running")
    }

    pub async fn metrics(&self, t: &Sandbox) -> Result<String> {
        Ok(t.operator().get("Pod", &format!("{}:8080/proxy/metrics", self.name)).await?.text().to_owned())
    }

    pub async fn connect(&self, authorities: &str, protocol: &str) -> Result<TlsStream<TcpStream>> {
        connect((&self.address, 10250), authorities, protocol).await
    }
}

/// Fails unless one of `authorities` vouches for the certificate that is served.
pub async fn connect(server: (&str, u16), authorities: &str, protocol: &str) -> Result<TlsStream<TcpStream>> {
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(CertificateDer::pem_slice_iter(authorities.as_bytes()).flatten());
    let mut config = rustls::ClientConfig::builder_with_provider(Arc::new(crypto()))
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth();
    config.alpn_protocols = vec![protocol.into()];
    let socket = TcpStream::connect(server).await?;
    socket.set_nodelay(true)?;
    Ok(TlsConnector::from(Arc::new(config)).connect(ServerName::try_from(HOST)?, socket).await?)
}
