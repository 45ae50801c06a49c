//! `podtailor cleanup`.

use std::sync::Arc;
use std::time::Duration;

use kube::api::ListParams;
use serde::Deserialize;
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::connection::{self, Connection};
use super::{CommandError, Exit, output};
use crate::api::Kind;
use crate::api::conditions::Condition;
use crate::api::copies::CopyKind;
use crate::cluster::{self, Api, Store, Watch, unless_overtaken};
use crate::fleet::status;
use crate::inventory::{Key, Lease, LiveCopy, Owned, Timestamp};
use crate::pod::text;

/// A leader that has not renewed its Lease for this long has stopped.
const RENEW_DEADLINE: Duration = Duration::from_secs(10);
/// The Lease is watched for at least this long, because a live leader renews more often, whatever its clock says.
const SHORTEST_LOOK: Duration = Duration::from_secs(3);

/// Delete podtailor's webhook configurations, and with --copies its copies
///
/// Pods are then created without their defaults, so no policy says Ready any more. An operator that still runs puts each policy that is not suspended back
/// in force, as soon as the API server reaches its webhook.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  # See what would go
  podtailor cleanup --dry-run

  # After `kubectl delete -k config/default`
  podtailor cleanup")]
pub struct CleanupArgs {
    /// Only list them
    #[arg(long)]
    dry_run: bool,
    /// Also delete the copies of ConfigMaps and Secrets, even those that pods still use
    #[arg(long)]
    copies: bool,
    #[command(flatten)]
    connection: Connection,
}

pub fn run(CleanupArgs { dry_run, copies, connection }: CleanupArgs) -> Result<Exit, CommandError> {
    connection::block_on(async {
        let api = Api::new(connection.client().await?);
        let kind = Kind::WEBHOOK_CONFIGURATION;
        let labelled = api.list_ours(kind).await?.into_iter().map(Owned::from_json);
        let ours = labelled.filter(|configuration| configuration.belongs_to(Kind::POLICY).is_some());
        let mut ours = Vec::from_iter(ours.map(|Owned { key, uid, .. }| (kind, key, uid)));
        if ours.is_empty() {
            output::note("podtailor has no webhook configurations in this cluster");
        }
        let mut exit = Exit::Done;
        let copied_kinds: &[CopyKind] = if copies { &CopyKind::BOTH } else { &[] };
        for &kind in copied_kinds {
            match list_copies(&api, kind).await {
                Ok(found) => ours.extend(found.iter().map(|copy| (kind.kind(), copy.key.clone(), copy.uid.clone()))),
                Err(error) => {
                    output::error(error);
                    exit = Exit::Error;
                }
            }
        }
        for (kind, key, uid) in ours {
            // One that cannot be deleted must not keep the others in the way of pods.
            match if dry_run { Ok(true) } else { api.delete(kind, &key, &uid).await } {
                Ok(true) => {
                    let place = if kind.is_namespaced { format!(" from {}", key.namespace) } else { String::new() };
                    let suffix = if dry_run { " (dry run)" } else { "" };
                    output::line(format!("{}/{} deleted{place}{suffix}", kind.name.to_ascii_lowercase(), key.name))?;
                }
                Ok(false) => output::note(format!("{key} was deleted meanwhile; a running operator makes it again")),
                Err(error) => {
                    output::error(error);
                    exit = Exit::Error;
                }
            }
        }
        if !dry_run {
            // The pods are free already, so a missing right is no failure.
            if let Err(error) = mark_policies_unready(&api).await {
                output::note(format!("{error}; policies may go on saying Ready"));
            }
            if let Err(error) = free_abandoned_leases(&api).await {
                output::note(format!("{error}; a new operator may wait 15 s for the Lease"));
            }
        }
        Ok(exit)
    })
}

/// It keeps no content, since a cluster can hold thousands of large copies.
async fn list_copies(api: &Api, kind: CopyKind) -> Result<Vec<Arc<LiveCopy>>, cluster::Error> {
    let store = Store::new(move |object| Ok(Some(LiveCopy::read(kind, object.json)?).filter(|copy| copy.is_ours)));
    Watch::new(kind.kind(), store.clone()).labels(LiveCopy::selector()).list_once(api).await?;
    Ok(store.all())
}

/// A status outlives its operator, and whoever waits for a policy after a reinstall would believe it. A write that is
/// overtaken is no failure: only a live operator writes a status meanwhile, and it knows better.
async fn mark_policies_unready(api: &Api) -> Result<(), cluster::Error> {
    let mut policies = Vec::new();
    for kind in Kind::POLICIES {
        match api.list(kind, "", ListParams::default()).await {
            Err(error) if error.is_not_found() => {}
            listed => policies.extend(listed?.into_iter().map(|policy| (kind, policy))),
        }
    }
    for (kind, policy) in policies {
        let before = Vec::<Condition>::deserialize(&policy["status"]["conditions"]).unwrap_or_default();
        let Some(conditions) = status::withdrawn(&before, Timestamp::now()) else { continue };
        let version = text(&policy["metadata"]["resourceVersion"]);
        let status = json!({"conditions": conditions});
        unless_overtaken(api.patch_status(kind, &Key::of(&policy), version, &status).await)?;
    }
    Ok(())
}

/// An uninstall takes the operator's rights before it can give up the Lease.
async fn free_abandoned_leases(api: &Api) -> Result<(), cluster::Error> {
    for mut lease in api.list_ours(Kind::LEASE).await? {
        let Some(renewed) = Lease::deserialize(&lease).ok().and_then(|lease| lease.renewed) else { continue };
        let age = Duration::try_from(Timestamp::now().duration_since(renewed)).unwrap_or_default();
        let key = Key::of(&lease);
        let deadline = Instant::now() + RENEW_DEADLINE.saturating_sub(age).max(SHORTEST_LOOK);
        let is_unchanged =
            async || Ok(api.get(Kind::LEASE, &key).await?.is_some_and(|live| live["spec"] == lease["spec"]));
        while Instant::now() < deadline && is_unchanged().await? {
            sleep(SHORTEST_LOOK / 6).await;
        }
        // A renewal has changed the version, and then this is refused.
        lease["spec"]["holderIdentity"] = "".into();
        unless_overtaken(api.replace(Kind::LEASE, &lease).await)?;
    }
    Ok(())
}
