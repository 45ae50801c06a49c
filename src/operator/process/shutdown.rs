//! What a replica waits for before it stops: a signal, and then its removal from the Service.

use std::io;
use std::time::Duration;

use kube::api::ListParams;
use serde_json::Value;
use tokio::time::{sleep, timeout};
use tracing::warn;

use crate::api::Kind;
use crate::operator::context::Context;

/// With the other steps of a shutdown, this fits the usual grace period of 30 s.
const LONGEST_WAIT: Duration = Duration::from_secs(15);
/// The time that kube-proxy and its like get to act on a changed EndpointSlice.
const ENDPOINT_PROPAGATION: Duration = Duration::from_secs(3);
const LOOK_EVERY: Duration = Duration::from_millis(500);

/// Catches SIGTERM and Ctrl-C from now on.
#[cfg(unix)]
pub fn signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
pub fn signal() -> io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}

/// Returns once no new connection will come to this replica.
pub async fn endpoint_gone(context: &Context) {
    let Context { api, settings, .. } = context;
    if settings.webhook_url.is_some() {
        return;
    }
    let removal = async {
        let service = ListParams::default().labels(&format!("kubernetes.io/service-name={}", settings.service));
        loop {
            match api.list(Kind::ENDPOINT_SLICE, &settings.namespace, service.clone()).await {
                Ok(slices) if !takes_traffic(&slices, &settings.identity) => break,
                _ => sleep(LOOK_EVERY).await,
            }
        }
    };
    if timeout(LONGEST_WAIT, removal).await.is_err() {
        warn!(service = settings.service, "stopping without having seen this pod leave the Service");
    }
    sleep(ENDPOINT_PROPAGATION).await;
}

fn takes_traffic(slices: &[Value], pod: &str) -> bool {
    let mut endpoints = slices.iter().filter_map(|slice| slice["endpoints"].as_array()).flatten();
    // An unknown state counts as ready.
    endpoints.any(|endpoint| endpoint["targetRef"]["name"] == pod && endpoint["conditions"]["ready"] != false)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn pod_takes_traffic_until_no_slice_has_it_ready() {
        let slice =
            |pod, ready: Value| json!({"endpoints": [{"targetRef": {"name": pod}, "conditions": {"ready": ready}}]});
        assert!(takes_traffic(&[slice("a", json!(false)), slice("a", Value::Null)], "a"));
        assert!(!takes_traffic(&[slice("a", json!(false)), slice("b", json!(true)), json!({"endpoints": null})], "a"));
    }
}
