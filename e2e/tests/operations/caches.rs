//! The caches: a replica waits for them, and they outlast a bad connection.

use podtailor::api::Kind;
use podtailor::cluster::{Store, Watch};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

use super::replica::terminate;
use crate::harness::*;

/// On the cluster's own network, where nothing else has them.
const METRICS_PORT: u16 = 19081;
const WEBHOOK_PORT: u16 = 19444;

async fn probe(path: &str) -> Result<String> {
    let mut connection = TcpStream::connect(("127.0.0.1", METRICS_PORT)).await?;
    connection.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes()).await?;
    let mut answer = String::new();
    connection.read_to_string(&mut answer).await?;
    Ok(answer)
}

pub async fn replica_that_cannot_list_is_alive_but_unready_and_takes_no_request(t: &Sandbox) -> Result<()> {
    let mut kubeconfig = std::fs::read_to_string(std::env::var("KUBECONFIG")?)?.objects("")?.remove(0);
    kubeconfig["users"][0]["user"]["as"] = json!("someone-with-no-rights");
    let kubeconfig = t.file("no-rights.json", &kubeconfig.to_string())?;
    let flags = format!("--bind-address=127.0.0.1 --metrics-port={METRICS_PORT} --webhook-port={WEBHOOK_PORT}");
    let mut command = t.podtailor_command(&["run", "--kubeconfig", &kubeconfig])?;
    let process = command.args(flags.split(' ')).spawn()?;

    let readiness = eventually("it to listen", async || probe("/readyz").await).await?;
    ensure!(readiness.contains(" 503 ") && readiness.contains("still listing PodDefaults"), "{readiness}");
    let health = probe("/healthz").await?;
    ensure!(health.contains(" 200 "), "{health}");
    ensure!(TcpStream::connect(("127.0.0.1", WEBHOOK_PORT)).await.is_err(), "the webhook listens already");
    terminate(t, process).await
}

/// Passes connections on. At each `silence`, those that are open stay open and carry nothing more.
async fn relay(listener: TcpListener, server: &str, silence: &watch::Sender<()>) -> Result<()> {
    loop {
        let (mut near, mut far) = (listener.accept().await?.0, TcpStream::connect(server).await?);
        let mut silenced = silence.subscribe();
        tokio::spawn(async move {
            tokio::select! {
                biased;
                _ = silenced.changed() => std::future::pending().await,
                _ = tokio::io::copy_bidirectional(&mut near, &mut far) => {}
            }
        });
    }
}

/// As when a load balancer in front of the API server forgets a connection, and tells neither end.
pub async fn watch_leaves_a_connection_that_has_gone_silent(t: &Sandbox) -> Result<()> {
    let (listener, silence) = (TcpListener::bind("127.0.0.1:0").await?, watch::Sender::new(()));
    let mut config = kube::Config::infer().await?;
    let server = config.cluster_url.authority().context("no server")?.to_string();
    config.tls_server_name = Some("kubernetes.default.svc".to_owned());
    config.cluster_url = format!("https://{}", listener.local_addr()?).parse()?;
    let client = config.try_into()?;

    let store = Store::new(|_| Ok(Some(())));
    let watch = Watch::new(Kind::CONFIG_MAP, store.clone()).within(&t.namespace);
    let expect_to_see = async |name: &str| {
        t.create(json!({"kind": "ConfigMap", "metadata": {"name": name}})).await?;
        eventually(name, async || store.get(&t.namespace, name).context("it is not in the cache")).await
    };
    let test = async {
        // The first may come with the list, so only the second proves a watch.
        expect_to_see("listed").await?;
        expect_to_see("watched").await?;
        silence.send_replace(());
        expect_to_see("made-in-the-silence").await.map(drop)
    };
    tokio::select! {
        outcome = test => outcome,
        fault = relay(listener, &server, &silence) => fault,
        () = watch.run(&client) => bail!("the watch ended"),
    }
}
