//! The webhook's certificate. The Secret says which one is wanted, and every replica follows it by [`rotation`].
//!
//! Renewal, a deleted Secret and a corrupt one are all the same event: some replica writes a new certificate, and the
//! API server's version check lets only one of them win.

pub(in crate::operator) mod bundles;
mod material;
mod rotation;

use std::sync::Arc;
use std::time::Duration;

use rustls::sign::CertifiedKey;
use serde_json::{Value, json};
use time::OffsetDateTime;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, timeout};
use tracing::{error, info};

use self::material::Unusable;
use self::rotation::Rotation;
use crate::api::{Kind, labels};
use crate::cluster::{Delivery, Error, RawObject, Sink, Store, Watch, Write, wait_until};
use crate::operator::context::Context;

pub use self::material::Pem;

const WHILE_CHANGING: Duration = Duration::from_millis(250);
const WHILE_STEADY: Duration = Duration::from_secs(10);
/// Bounds a fight with anything else that writes the Secret.
const BETWEEN_WRITES: Duration = Duration::from_secs(2);
/// How long a new replica stays unready while the leader has not published its authority.
const FIRST_TRUST: Duration = Duration::from_secs(30);

#[expect(deprecated, reason = "it lacks post-quantum key exchange, but it is the provider that kube is built with")]
pub fn crypto() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// What this replica serves.
#[derive(Clone, Default)]
pub struct Serving {
    pub key: Option<Arc<CertifiedKey>>,
    /// Whether the API server has been told to trust this replica. It never goes back to false.
    pub is_trusted: bool,
}

#[derive(PartialEq)]
struct Secret {
    /// Whole, so that a renewal keeps what others have put on it.
    object: Value,
}

pub(in crate::operator) struct Keeper {
    context: Arc<Context>,
    name: String,
    secret: Arc<Store<Secret>>,
    rotation: Rotation,
    serving: watch::Sender<Serving>,
    first_served: Option<Instant>,
    last_write: Option<Instant>,
    complaint: String,
}

#[derive(Debug, thiserror::Error)]
enum Trouble {
    #[error("cannot use the Secret {0}: {1}; it needs tls.crt, tls.key and ca.crt, as cert-manager writes them")]
    Unusable(String, Unusable),
    #[error("cannot make a certificate: {0}")]
    Issue(#[from] rcgen::Error),
    #[error(transparent)]
    Write(#[from] Error),
}

impl Keeper {
    pub fn new(context: Arc<Context>, serving: watch::Sender<Serving>) -> Self {
        let settings = &context.settings;
        Self {
            name: settings.tls_existing_secret.as_ref().unwrap_or(&settings.tls_secret).clone(),
            secret: Store::new(|object| Ok(Some(Secret { object: serde_json::from_str(object.json)? }))),
            rotation: Rotation::default(),
            serving,
            first_served: None,
            last_write: None,
            complaint: String::new(),
            context,
        }
    }

    pub async fn run(mut self) {
        let context = self.context.clone();
        let changed = Arc::new(Notify::new());
        let notify = changed.clone();
        self.secret.subscribe(move |_| notify.notify_one());
        // With the name in the selector, the right to this one Secret is enough.
        let watch = Watch::new(Kind::SECRET, self.secret.clone())
            .within(&context.settings.namespace)
            .fields(format!("metadata.name={}", self.name));
        let keep = async {
            wait_until(&*self.secret, || self.secret.is_filled()).await;
            context.cache.listed(&[Kind::WEBHOOK_CONFIGURATION]).await;
            loop {
                let is_steady = self.follow_secret().await & self.publish();
                let _ = timeout(if is_steady { WHILE_STEADY } else { WHILE_CHANGING }, changed.notified()).await;
            }
        };
        tokio::join!(watch.run(context.api.client()), keep);
    }

    /// Says whether the Secret is as it should be.
    async fn follow_secret(&mut self) -> bool {
        let outcome = self.adopt_or_replace().await;
        let complaint = outcome.as_ref().err().map(Trouble::to_string).unwrap_or_default();
        if !complaint.is_empty() && complaint != self.complaint {
            error!("{complaint}");
        }
        if !matches!(outcome, Ok(false)) {
            self.complaint = complaint;
        }
        outcome.unwrap_or_default()
    }

    async fn adopt_or_replace(&mut self) -> Result<bool, Trouble> {
        let settings = &self.context.settings;
        let host = settings.webhook_host();
        let now = OffsetDateTime::now_utc();
        let secret = self.secret.get(&settings.namespace, &self.name);
        let pem = secret.as_ref().map(|secret| Pem::from_data(&secret.object["data"]));
        let is_ours = settings.tls_existing_secret.is_none();
        let mut hosts = vec![host.clone()];
        let why = match pem.as_ref().ok_or(Unusable::Missing).and_then(|pem| pem.check(&host, now)) {
            Ok(material) => {
                let is_due = is_ours && material.renewal(settings.certificate_lifetime) <= now;
                self.rotation.offer(material, now);
                if !is_due {
                    return Ok(true);
                }
                "it is due for renewal".to_owned()
            }
            Err(fault) if !is_ours => return Err(Trouble::Unusable(self.name.clone(), fault)),
            Err(fault) => {
                // A replica with other flags may still need its name, and the two must not take turns.
                if matches!(fault, Unusable::WrongHost(_)) {
                    hosts.extend(pem.iter().flat_map(Pem::hosts));
                }
                fault.to_string()
            }
        };
        if self.last_write.is_none_or(|written| written.elapsed() >= BETWEEN_WRITES) {
            self.last_write = Some(Instant::now());
            let pem = Pem::issue(hosts, now, settings.certificate_lifetime)?;
            match self.write(secret.as_deref(), &pem).await {
                Ok(()) => info!(secret = self.name, "made a new certificate, because {why}"),
                // Another replica was first.
                Err(error) if error.is_conflict() => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(false)
    }

    async fn write(&self, old: Option<&Secret>, pem: &Pem) -> Result<(), Error> {
        let Context { api, settings, .. } = &*self.context;
        let answer = match old {
            Some(Secret { object }) => {
                let mut secret = object.clone();
                secret["data"] = pem.to_data();
                api.replace(Kind::SECRET, &secret).await?
            }
            None => {
                let labels = json!({labels::MANAGED_BY: labels::MANAGER});
                let metadata = json!({"namespace": settings.namespace, "name": self.name, "labels": labels});
                let secret = json!({"metadata": metadata, "type": "kubernetes.io/tls", "data": pem.to_data()});
                api.create(Kind::SECRET, &secret, Write::Persist).await?
            }
        };
        RawObject::read(&answer.to_string()).iter().for_each(|object| self.secret.put(object, Delivery::Answer));
        Ok(())
    }

    /// Hands the bundle to the controllers and the certificate to the server. Says whether both have come to rest.
    fn publish(&mut self) -> bool {
        let was_trusted = self.serving.borrow().is_trusted;
        if was_trusted && !self.rotation.is_under_way() {
            return true;
        }
        let bundles = bundles::published(&self.context.cache);
        self.rotation.advance(&bundles, OffsetDateTime::now_utc());
        let Some(material) = self.rotation.serving() else { return false };
        let bundle = self.rotation.bundle();
        self.context.ca_bundle.send_if_modified(|current| std::mem::replace(current, bundle) != *current);

        let waited = self.first_served.get_or_insert_with(Instant::now).elapsed();
        let is_trusted =
            was_trusted || waited >= FIRST_TRUST || bundles.iter().all(|held| material.is_trusted_by(held));
        let old = self.serving.send_replace(Serving { key: Some(material.key.clone()), is_trusted });
        if !old.key.is_some_and(|key| Arc::ptr_eq(&key, &material.key)) {
            self.context.metrics.certificate_expiry.set(material.expires.unix_timestamp());
            info!(expires = %material.expires.date(), "serving a certificate");
        }
        is_trusted && !self.rotation.is_under_way()
    }
}
