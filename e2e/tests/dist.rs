//! What `make dist` built, installed from a registry on a cluster that has never seen podtailor. `make dist-check` runs it.

use crate::cli::guides;
use crate::harness::*;
use crate::world::registry;

/// The folder of the release.
const DIST: &str = "DIST";
const VERSION: &str = env!("CARGO_PKG_VERSION");
const FIRST_GUIDE: &str = "docs/get-started.md";

pub fn is_asked_for() -> bool {
    std::env::var_os(DIST).is_some()
}

pub fn tests() -> Vec<Test> {
    vec![
        Test::parallel(chart_and_plain_manifest_each_serve_the_first_guide),
        Test::parallel(krew_manifest_names_each_archive_and_the_plugin_works),
    ]
}

async fn chart_and_plain_manifest_each_serve_the_first_guide(t: &Sandbox) -> Result<()> {
    let registry = registry::start(t, Value::Null).await?;
    t.run(repository("scripts/publish"), &[]).await?.success()?;
    let image = format!("{}:{VERSION}", std::env::var("IMAGE")?);
    for architecture in ["amd64", "arm64"] {
        let script = r#"set -o pipefail; ctr content fetch --plain-http --platform "$1" "$0" >/dev/null &&
            ctr images export --platform "$1" --skip-manifest-json /image.tar "$0" && ctr images remove --sync "$0""#;
        t.run(
            repository("e2e/cluster/cluster"),
            &["node", "bash", "-c", script, &image, &format!("linux/{architecture}")],
        )
        .await?
        .success()?;
        expect_the_archives_binary_in(t, architecture).await?;
    }

    let chart = image.replace(&format!("podtailor:{VERSION}"), "charts/podtailor");
    let install = ["install", "podtailor", &format!("oci://{chart}"), "--plain-http", "--create-namespace", "--wait"];
    t.operator().helm(&install).await?;
    assert_eq!(t.operator().pods(OPERATOR_PODS).await?[0]["spec"]["containers"][0]["image"], image);
    guides::follow(t, FIRST_GUIDE).await?;
    t.uninstall_operator().await?;
    t.kubectl(&["delete", "-f", "crds", "-f", "config/default/namespace.yaml"]).await?;

    // This time the node gets the image from the release's archive.
    drop(registry);
    let (folder, cluster) = (std::env::var(DIST)?, repository("e2e/cluster/cluster"));
    t.run(&cluster, &["node", "bash", "-c", "ctr images list -q | grep podtailor | xargs ctr images remove"])
        .await?
        .success()?;
    t.run(&cluster, &["load", &format!("{folder}/podtailor-{VERSION}-image.tar")]).await?.success()?;
    let manifest = format!("{folder}/install.yaml");
    t.kubectl(&["apply", "-f", &manifest]).await?;
    t.podtailor(&["wait", "-f", &manifest]).await?.success()?;
    guides::follow(t, FIRST_GUIDE).await
}

/// The node's `/image.tar` holds what the registry serves for one platform. Only one of them can run here.
async fn expect_the_archives_binary_in(t: &Sandbox, architecture: &str) -> Result<()> {
    let archive = format!("{}/podtailor-{VERSION}-linux-{architecture}.tar.gz", std::env::var(DIST)?);
    let script = r#"for blob in $(tar -tf "$0" | grep 'sha256/.'); do
        tar -xOf "$0" "$blob" | tar -xzO ./podtailor 2>/dev/null; done | cmp - <(tar -xOf "$1" podtailor)"#;
    let image = t.node_path("/image.tar")?.display().to_string();
    t.run("bash", &["-c", script, &image, &archive]).await?.success().map(drop)
}

async fn krew_manifest_names_each_archive_and_the_plugin_works(t: &Sandbox) -> Result<()> {
    let folder = std::env::var(DIST)?;
    let checksums = std::fs::read_to_string(format!("{folder}/checksums.txt"))?;
    let plugin = std::fs::read_to_string(format!("{folder}/krew.yaml"))?.objects("")?.remove(0);
    let platforms = plugin["spec"]["platforms"].items();
    assert_eq!(platforms.len(), checksums.matches(".tar.gz").count());
    for platform in platforms {
        let labels = &platform["selector"]["matchLabels"];
        let file = format!("podtailor-{VERSION}-{}-{}.tar.gz", labels["os"].text(), labels["arch"].text());
        assert_eq!(platform["uri"], format!("{}/releases/download/v{VERSION}/{file}", std::env::var("REPOSITORY")?));
        assert!(checksums.contains(&format!("{}  {file}", platform["sha256"].text())), "{platform}");
    }

    let script = r#"PATH=$(dirname "$0"):$PATH; kubectl podtailor --version &&
        source "$(dirname "$0")/completions/podtailor.bash" && complete -p podtailor"#;
    let printed = t.run("bash", &["-c", script, &podtailor_path()]).await?.success()?;
    assert!(printed.starts_with(&format!("podtailor {VERSION}\ncomplete ")), "{printed}");
    Ok(())
}
