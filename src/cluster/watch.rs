//! Lists a kind page by page, then watches it, and hands each object's JSON to the stores that keep a record of it.
//!
//! kube-runtime's watcher passes over an odd object only inside a `DeserializeGuard`, which builds and copies a tree of
//! each object, where a record is read straight from the text. Nor does it say when a lost connection is back, which
//! `podtailor wait` shows.

use std::sync::Arc;
use std::time::Duration;

use futures::{AsyncBufReadExt, AsyncReadExt, FutureExt};
use kube::Client;
use kube::api::{ListParams, WatchParams};
use kube::core::Request;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tracing::{info, warn};

use super::store::{Delivery, RawObject, Sink, Version, WatchState};
use super::{Api, Error, Failure, api, backoff};
use crate::api::Kind;
use crate::inventory::Key;

/// The server ends each watch after this many seconds, so a connection that stays silent for longer is dead.
const WATCH_SECONDS: u32 = 30;
const SILENCE: Duration = Duration::from_secs(WATCH_SECONDS as u64 + 10);
const LONGEST_RETRY: Duration = Duration::from_secs(3);
/// A missing right or a missing CRD takes a person to fix, so the watch then retries more slowly.
const LONGEST_RETRY_WHEN_REFUSED: Duration = Duration::from_secs(15);
const SHORTEST_WATCH: Duration = Duration::from_millis(500);
/// The largest page, in bytes. A larger one is dropped and asked for again in parts, since a tenant can store many
/// objects of over a megabyte.
const LARGEST_PAGE: u64 = 4 << 20;
/// How many failures in a row are logged. One alone is routine, as when one of several API servers is replaced.
const WORTH_A_WARNING: u32 = 2;

pub struct Watch {
    pub kind: Kind,
    /// Empty for the whole cluster.
    pub namespace: String,
    labels: Option<String>,
    fields: Option<String>,
    /// Whether the API server is asked for only the metadata of each object.
    pub only_metadata: bool,
    sinks: Vec<Arc<dyn Sink>>,
    /// The callers that wait for the next list to finish.
    relists: watch::Sender<Vec<Arc<Notify>>>,
}

#[derive(Deserialize)]
struct Page<'a> {
    metadata: ListMeta,
    #[serde(borrow)]
    items: Option<Vec<&'a RawValue>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ListMeta {
    resource_version: String,
    r#continue: Option<String>,
}

#[derive(Deserialize)]
struct WatchLine<'a> {
    r#type: &'a str,
    #[serde(borrow)]
    object: &'a RawValue,
}

impl Watch {
    /// A relist has a page of every kind in memory at once, and a pod's JSON can take tens of kilobytes.
    pub const PAGE_SIZE: u32 = 50;

    pub fn new(kind: Kind, sink: Arc<dyn Sink>) -> Self {
        Self {
            kind,
            namespace: String::new(),
            labels: None,
            fields: None,
            only_metadata: false,
            sinks: vec![sink],
            relists: watch::Sender::default(),
        }
    }

    #[must_use]
    pub fn within(self, namespace: &str) -> Self {
        Self { namespace: namespace.to_owned(), ..self }
    }

    #[must_use]
    pub fn labels(self, selector: String) -> Self {
        Self { labels: Some(selector), ..self }
    }

    #[must_use]
    pub fn fields(self, selector: String) -> Self {
        Self { fields: Some(selector), ..self }
    }

    /// Watches one object by name, which even a role that is limited to that name allows.
    #[must_use]
    pub fn named(self, name: &str) -> Self {
        self.fields(format!("metadata.name={}", name.replace('\\', "\\\\").replace(',', "\\,").replace('=', "\\=")))
    }

    /// The sink that the watch was created with.
    pub fn sink(&self) -> &dyn Sink {
        &*self.sinks[0]
    }

    pub fn add_sink(&mut self, sink: Arc<dyn Sink>) {
        self.sinks.push(sink);
    }

    /// Returns once every object has been read again.
    pub async fn relist(&self) {
        let done = Arc::new(Notify::new());
        self.relists.send_modify(|waiting| waiting.push(done.clone()));
        done.notified().await;
    }

    /// Keeps the sinks current for as long as it is polled.
    pub async fn run(&self, client: &Client) {
        let mut version = None;
        let mut failures = 0;
        let mut relists = self.relists.subscribe();
        let mut waiting = Vec::new();
        loop {
            let started = Instant::now();
            self.relists.send_if_modified(|asked| {
                waiting.append(asked);
                false
            });
            if !waiting.is_empty() {
                version = None;
            }
            let outcome = match &mut version {
                None => self.list(client).await.map(|listed| {
                    version = Some(listed);
                    waiting.drain(..).for_each(|done| done.notify_one());
                }),
                Some(version) => {
                    let outcome = tokio::select! {
                        outcome = self.follow(client, version, &mut failures) => outcome,
                        _ = relists.wait_for(|asked| !asked.is_empty()).map(drop) => Ok(()),
                    };
                    sleep_until(started + SHORTEST_WATCH).await;
                    outcome
                }
            };
            let Err(failure) = outcome else { continue };
            // 410: the version is too old. 504: it is too new, as after etcd was restored from a backup.
            if matches!(failure.code(), Some(404 | 410 | 504)) || matches!(failure, Failure::Unreadable(_)) {
                version = None;
            }
            if failure.code() == Some(410) {
                sleep(backoff::delay(1, LONGEST_RETRY)).await;
                continue;
            }
            failures += 1;
            sleep(self.note_failure(&failure, failures)).await;
        }
    }

    /// Gives the time to wait before the next try.
    fn note_failure(&self, failure: &Failure, failures: u32) -> Duration {
        if failures >= WORTH_A_WARNING && failures.is_power_of_two() {
            warn!(kind = self.kind.name, failures, "cannot watch: {failure}");
        }
        let (state, limit) = match failure.code() {
            Some(403) => (WatchState::Forbidden(failure.to_string()), LONGEST_RETRY_WHEN_REFUSED),
            Some(404) => (WatchState::NotServed, LONGEST_RETRY_WHEN_REFUSED),
            _ => (WatchState::Unreachable(failure.to_string()), LONGEST_RETRY),
        };
        self.each(|sink| sink.set_state(state.clone()));
        backoff::delay(failures, limit)
    }

    /// Reads the objects of one namespace again, beside the watch.
    pub async fn reread(&self, client: &Client, namespace: &str) -> Result<(), Failure> {
        self.read_pages(client, namespace, Delivery::Reread).await.map(drop)
    }

    /// [`Self::list`], for a caller that will not watch.
    pub async fn list_once(&self, api: &Api) -> Result<(), Error> {
        let action = || api::action("list", self.kind, &Key::new(&self.namespace, ""));
        self.list(api.client()).await.map(drop).map_err(|failure| Error { action: action(), failure })
    }

    /// Fills the sinks once, and gives the version of the list.
    pub async fn list(&self, client: &Client) -> Result<String, Failure> {
        self.each(|sink| sink.begin_list());
        let version = self.read_pages(client, &self.namespace, Delivery::List).await?;
        self.each(|sink| sink.finish_list(Version::parse(&version)));
        Ok(version)
    }

    /// Gives the list's version.
    async fn read_pages(&self, client: &Client, namespace: &str, delivery: Delivery) -> Result<String, Failure> {
        let mut params = ListParams {
            label_selector: self.labels.clone(),
            field_selector: self.fields.clone(),
            limit: Some(Self::PAGE_SIZE),
            ..ListParams::default()
        };
        // All pages share one buffer, because growing a new one each time leaves holes in the heap of every thread.
        let mut body = Vec::new();
        loop {
            let list = if self.only_metadata { Request::list_metadata } else { Request::list };
            let request = list(&Request::new(self.kind.path(namespace)), &params).map_err(kube::Error::BuildRequest)?;
            let limit = params.limit.unwrap_or(Self::PAGE_SIZE);
            let most_bytes = if limit > 1 { LARGEST_PAGE } else { u64::MAX };
            timeout(SILENCE, read_body(client, request, most_bytes, &mut body)).await??;
            if body.len() as u64 == most_bytes {
                params.limit = Some(limit.div_ceil(8));
                continue;
            } else if (body.len() as u64) < LARGEST_PAGE / 4 {
                params.limit = Some(Self::PAGE_SIZE.min(limit * 2));
            }
            let page: Page = serde_json::from_slice(&body)?;
            for item in page.items.unwrap_or_default() {
                let object = RawObject::read(item.get())?;
                self.each(|sink| sink.put(&object, delivery));
                tokio::task::yield_now().await;
            }
            params.continue_token = page.metadata.r#continue.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                return Ok(page.metadata.resource_version);
            }
        }
    }

    async fn follow(&self, client: &Client, version: &mut String, failures: &mut u32) -> Result<(), Failure> {
        let params = WatchParams {
            label_selector: self.labels.clone(),
            field_selector: self.fields.clone(),
            timeout: Some(WATCH_SECONDS),
            ..WatchParams::default()
        };
        let watch = if self.only_metadata { Request::watch_metadata } else { Request::watch };
        let request = watch(&Request::new(self.kind.path(&self.namespace)), &params, version)
            .map_err(kube::Error::BuildRequest)?;
        let mut stream = Box::pin(timeout(SILENCE, client.request_stream(request)).await??);
        self.each(|sink| sink.set_state(WatchState::Synced));
        loop {
            let mut text = String::new();
            let read = timeout(SILENCE, stream.read_line(&mut text)).await?;
            read.map_err(broke_off)?;
            let ended = !text.ends_with('\n');
            if !ended {
                *version = self.deliver(serde_json::from_str(&text)?)?;
            }
            if std::mem::take(failures) >= WORTH_A_WARNING {
                info!(kind = self.kind.name, "watching again");
            }
            if ended {
                return Ok(());
            }
            // A burst arrives in one buffer, and other watches must not wait behind it.
            tokio::task::yield_now().await;
        }
    }

    /// Gives the version to resume from.
    fn deliver(&self, line: WatchLine) -> Result<String, Failure> {
        if line.r#type == "ERROR" {
            return Err(Failure::Refused(serde_json::from_str(line.object.get())?));
        }
        let object = RawObject::read(line.object.get())?;
        match line.r#type {
            "ADDED" | "MODIFIED" => self.each(|sink| sink.put(&object, Delivery::Watch)),
            "DELETED" => self.each(|sink| sink.deleted(&object)),
            _ => {}
        }
        Ok(object.metadata.resource_version)
    }

    pub fn each(&self, action: impl Fn(&dyn Sink)) {
        self.sinks.iter().for_each(|sink| action(sink.as_ref()));
    }
}

/// Reads an answer into `body`. kube's `request_text` would copy it twice.
async fn read_body(
    client: &Client,
    request: http::Request<Vec<u8>>,
    most_bytes: u64,
    body: &mut Vec<u8>,
) -> Result<(), Failure> {
    body.clear();
    let answer = client.request_stream(request).await?.take(most_bytes);
    futures::io::copy_buf(answer, body).await.map(drop).map_err(broke_off)
}

fn broke_off(_: std::io::Error) -> Failure {
    Failure::Unreachable("the connection broke off".to_owned())
}

#[cfg(test)]
mod tests;
