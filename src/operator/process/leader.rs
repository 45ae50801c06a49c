//! Leader election on a Lease. Only this process's own clock is read, so clocks that disagree do no harm.
//!
//! kube-runtime has no leader election.

use std::time::Duration;

use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use serde_json::json;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tracing::{info, warn};

use crate::api::{Kind, labels};
use crate::cluster::{Api, Error, Write};
use crate::inventory::Key;
use crate::operator::settings::OperatorSettings;

/// A standby takes a Lease that has not changed for this long.
const DURATION: Duration = Duration::from_secs(15);
/// A leader stops when it has not renewed for this long, which leaves a margin before anyone can take over.
const RENEW_DEADLINE: Duration = Duration::from_secs(10);
const RENEW_EVERY: Duration = Duration::from_secs(2);
const LOOK_EVERY: Duration = Duration::from_secs(1);
/// Short enough for several tries within the deadline, each on another connection.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Election {
    api: Api,
    key: Key,
    identity: String,
    /// What commands read from the Lease of how podtailor is installed.
    exclude_namespaces: String,
    /// The Lease's spec as last read, and since when it has been so.
    seen: Option<(LeaseSpec, Instant)>,
    /// When the request was sent that last made the Lease ours.
    renewed: Option<Instant>,
}

#[derive(Debug, thiserror::Error)]
pub enum Lost {
    #[error("another replica has taken the Lease")]
    Taken,
    #[error("the Lease could not be renewed for {} s", RENEW_DEADLINE.as_secs())]
    NotRenewed,
}

impl Election {
    pub fn new(api: Api, settings: &OperatorSettings) -> Self {
        let key = Key::new(&settings.namespace, &settings.lease);
        Self {
            api,
            key,
            identity: settings.identity.clone(),
            exclude_namespaces: settings.exclude_namespaces.join(","),
            seen: None,
            renewed: None,
        }
    }

    /// Returns once this replica leads.
    pub async fn acquire(&mut self) {
        let mut failures = 0u32;
        loop {
            match timeout(REQUEST_TIMEOUT, self.try_to_hold()).await {
                Ok(Ok(true)) => return info!(lease = %self.key, "leading"),
                Ok(Err(error)) if !error.is_conflict() => {
                    failures += 1;
                    if failures.is_power_of_two() {
                        warn!(failures, "{error}");
                    }
                }
                _ => failures = 0,
            }
            sleep(LOOK_EVERY).await;
        }
    }

    /// Renews the Lease for as long as it can.
    pub async fn hold(&mut self) -> Lost {
        let mut pause = RENEW_EVERY;
        loop {
            let deadline = self.renewed.map_or_else(Instant::now, |renewed| renewed + RENEW_DEADLINE);
            let renewal = async {
                sleep(pause).await;
                timeout(REQUEST_TIMEOUT, self.try_to_hold()).await
            };
            pause = match timeout_at(deadline, renewal).await {
                Err(_) => return Lost::NotRenewed,
                Ok(Ok(Ok(false))) => return Lost::Taken,
                Ok(Ok(Ok(true))) => RENEW_EVERY,
                Ok(Ok(Err(error))) => {
                    warn!("{error}");
                    LOOK_EVERY
                }
                Ok(Err(_)) => Duration::ZERO,
            };
        }
    }

    /// Lets a standby take over at once. Call it only when nothing reconciles any more.
    pub async fn release(&self) {
        let release = async {
            let is_ours = |lease: &Lease| lease.spec.as_ref().is_some_and(|spec| is_held_by(spec, &self.identity));
            if let Some(mut lease) = self.read().await?.filter(is_ours) {
                lease.spec.get_or_insert_default().holder_identity = Some(String::new());
                self.api.replace(Kind::LEASE, &json!(lease)).await?;
                info!(lease = %self.key, "gave up the Lease");
            }
            Ok::<_, Error>(())
        };
        if let Ok(Err(error)) = timeout(REQUEST_TIMEOUT, release).await {
            warn!("{error}; a standby takes over when the Lease expires");
        }
    }

    async fn read(&self) -> Result<Option<Lease>, Error> {
        let lease = self.api.get(Kind::LEASE, &self.key).await?.map(serde_json::from_value).transpose();
        lease.map_err(|error| Error { action: format!("get Lease {}", self.key), failure: error.into() })
    }

    async fn try_to_hold(&mut self) -> Result<bool, Error> {
        let started = Instant::now();
        let found = self.read().await?;
        let exists = found.is_some();
        let mut lease = found.unwrap_or_default();
        let spec = lease.spec.get_or_insert_default();
        // A deleted Lease may still have a leader, which needs its time to make the Lease again or to stop.
        if self.seen.as_ref().is_none_or(|(seen, _)| exists && seen != spec) {
            self.seen = Some((spec.clone(), Instant::now()));
        }
        if !self.seen.as_ref().is_some_and(|(spec, since)| is_available(spec, since.elapsed(), &self.identity)) {
            return Ok(false);
        }
        *spec = claim(spec, &self.identity, Timestamp::now());
        let claimed = spec.clone();
        (lease.metadata.namespace, lease.metadata.name) =
            (Some(self.key.namespace.clone()), Some(self.key.name.clone()));
        lease.labels_mut().insert(labels::MANAGED_BY.into(), labels::MANAGER.into());
        lease.annotations_mut().insert(labels::EXCLUDE_NAMESPACES.into(), self.exclude_namespaces.clone());
        match exists {
            true => self.api.replace(Kind::LEASE, &json!(lease)).await?,
            false => self.api.create(Kind::LEASE, &json!(lease), Write::Persist).await?,
        };
        (self.seen, self.renewed) = (Some((claimed, started)), Some(started));
        Ok(true)
    }
}

fn is_held_by(spec: &LeaseSpec, identity: &str) -> bool {
    spec.holder_identity.as_deref().unwrap_or_default() == identity
}

fn is_available(spec: &LeaseSpec, unchanged_for: Duration, identity: &str) -> bool {
    let duration =
        spec.lease_duration_seconds.map_or(DURATION, |seconds| Duration::from_secs(seconds.unsigned_abs().into()));
    is_held_by(spec, "") || is_held_by(spec, identity) || unchanged_for >= duration
}

fn claim(spec: &LeaseSpec, identity: &str, now: Timestamp) -> LeaseSpec {
    let now = Some(MicroTime(now));
    let is_renewal = is_held_by(spec, identity);
    LeaseSpec {
        holder_identity: Some(identity.to_owned()),
        lease_duration_seconds: DURATION.as_secs().try_into().ok(),
        acquire_time: if is_renewal { &spec.acquire_time } else { &now }.clone(),
        renew_time: now,
        lease_transitions: Some(spec.lease_transitions.map_or(0, |count| count.saturating_add((!is_renewal).into()))),
        ..LeaseSpec::default()
    }
}

#[cfg(test)]
mod tests;
