//! The upgrade from a release to the working tree. `make upgrade-check` runs it alone, with that release installed.

mod fixtures;
mod kept;
mod load;
mod rollouts;
mod scene;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use self::kept::Kept;
use self::load::Load;
use crate::harness::*;
use crate::operations::replica::Replica;

/// The variable that holds the installed release's format version.
const FORMAT: &str = "UPGRADE_FROM_FORMAT";
const CONFIGURATION: &str = "MutatingWebhookConfiguration";
const OWNED: &str = "app.kubernetes.io/managed-by=podtailor";
/// Longer than the operator's longest pause before it tries a policy again.
const QUIET: Duration = Duration::from_secs(10);

/// The installed release's format version, which says what the scene can hold.
#[derive(Clone, Copy)]
struct Format(u32);

impl Format {
    fn installed() -> Result<Self> {
        Ok(Self(std::env::var(FORMAT)?.parse().with_context(|| format!("{FORMAT} is no number"))?))
    }

    /// Whether it has what came with format 2: tailoring, team policies, rollouts, the shared configuration, and an
    /// Environment's Service settings and disruption budget.
    fn has_tailoring(self) -> bool {
        self.0 >= 2
    }
}

pub fn is_asked_for() -> bool {
    std::env::var_os(FORMAT).is_some()
}

pub fn tests() -> Vec<Test> {
    // After a serial test, the harness would install the release again.
    vec![Test::parallel(upgrade_under_load_disturbs_no_pod_and_keeps_what_was_stored)]
}

async fn upgrade_under_load_disturbs_no_pod_and_keeps_what_was_stored(t: &Sandbox) -> Result<()> {
    let format = Format::installed()?;
    scene::set_up(t, format).await?;
    fixtures::capture_if_missing(t, format).await?;
    let (before, standings) = (Kept::read(t, format).await?, standings(t, format).await?);
    let load = Load::new(t, format).await?;

    let upgrade = async {
        upgrade(t).await?;
        // The release's last statuses still say Ready, so each resource is given something new to report.
        load.store_one_of_each().await?;
        scene::wait_until_counted(t, format).await?;
        scale_environments(t).await?;
        wait_until_configurations_rest(t).await?;
        let configurations = t.list(CONFIGURATION, OWNED).await?;
        let expected = [
            SHARED_CONFIGURATION.to_owned(),
            configuration_of(&t.name("closed")),
            configuration_of(&t.name("suspended")),
        ];
        ensure!(
            configurations.iter().map(Value::name).eq(&expected),
            "other configurations than {expected:?} are left"
        );
        eventually("each resource to stand as it did under the release", async || {
            let now = self::standings(t, format).await?;
            ensure!(now == standings, "before: {standings:#?}\nnow: {now:#?}");
            Ok(())
        })
        .await
    };
    let created = load.during(upgrade).await?;
    scene::wait_until_counted(t, format).await?;
    before.expect_in(&Kept::read(t, format).await?)?;
    if format.has_tailoring() {
        rollouts::finish(t).await?;
    }
    for replica in Replica::all(t).await? {
        ensure!(replica.restarts() == 0, "the new replica {} has restarted", replica.name);
    }
    eprintln!("note: {created} pods were admitted during the upgrade, each as under the release");
    Ok(())
}

/// Returns when the release's pods are gone, and a new one leads.
async fn upgrade(t: &Sandbox) -> Result<()> {
    let (old_tag, old_replicas) = (t.operator_image_tag().await?, Replica::all(t).await?);
    // As a user would: with the values written for the release, and forcing nothing.
    let values = format!("--values={}/e2e/values.yaml", std::env::var("INSTALL_FROM")?);
    let mut install =
        t.command(repository("e2e/install"), &[&values, "--force-conflicts=false", "--take-ownership=false"])?;
    install.env_remove("INSTALL_FROM").env("PODTAILOR", env!("CARGO_BIN_EXE_podtailor"));
    Output::of(&mut install).await?.success().context("the upgrade failed")?;

    ensure!(t.operator_image_tag().await? != old_tag, "the image is still the release's");
    let leader = Replica::leader(t).await?;
    ensure!(old_replicas.iter().all(|old| old.name != leader.name), "a replica of the release still leads");
    Ok(())
}

async fn scale_environments(t: &Sandbox) -> Result<()> {
    let environments = t.list("Environment", "").await?;
    for environment in &environments {
        t.patch("Environment", environment.name(), json!({"spec": {"poolsize": 2}})).await?;
    }
    for environment in &environments {
        t.wait_ready("Environment", environment.name()).await?;
    }
    Ok(())
}

/// A new leader may move policies between configurations, and the load must outlast that.
async fn wait_until_configurations_rest(t: &Sandbox) -> Result<()> {
    let (mut seen, mut since) = (Vec::new(), Instant::now());
    eventually("the webhook configurations to stop changing", async || {
        let configurations = t.list(CONFIGURATION, OWNED).await?;
        if configurations != seen {
            (seen, since) = (configurations, Instant::now());
        }
        ensure!(since.elapsed() >= QUIET, "the last change was {:?} ago", since.elapsed());
        Ok(())
    })
    .await
}

/// Which of these conditions hold, for each resource.
async fn standings(t: &Sandbox, format: Format) -> Result<BTreeMap<String, Vec<&'static str>>> {
    let resources = [scene::policies(t, format).await?, t.list("Environment", "").await?].concat();
    let standing = |resource: &Value| {
        let conditions = ["Ready", "Reconciling", "Stalled", "Suspended", "WorkloadsHealthy"].into_iter();
        (resource.name().to_owned(), conditions.filter(|name| resource.condition(name)["status"] == "True").collect())
    };
    Ok(resources.iter().map(standing).collect())
}
