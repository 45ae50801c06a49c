//! Many Environments at once, against applying their Deployments and Services directly.

use std::time::Instant;

use podtailor::api::Environment;
use podtailor::api::Kind;
use podtailor::cluster::{Sink, Store, StoreChange, Watch};

use crate::figure::Figure;
use crate::harness::*;
use crate::{Size, machine};

const ENVIRONMENTS: usize = 500;
const ROUNDS: usize = 3;

pub fn environment(name: &str, spec: Value) -> Value {
    let spec = json!({"poolsize": 0, "runtime": {"image": BUSYBOX, "port": 8888}}).with(spec);
    json!({"apiVersion": "podtailor.dev/v1alpha1", "kind": "Environment", "metadata": {"name": name}, "spec": spec})
}

/// What the operator would make of it.
fn objects(t: &Sandbox, environment: &Value) -> Result<Vec<Value>> {
    let environment: Environment =
        serde_json::from_value(environment.with(json!({"metadata": {"namespace": t.namespace}})))?;
    let parts = podtailor::environment::build(&environment).map_err(|problems| anyhow::anyhow!("{problems:?}"))?;
    Ok(parts.into_iter().flat_map(podtailor::environment::RoleObjects::into_objects).collect())
}

/// Seconds from the first apply until every Deployment and Service exists. Then it removes everything.
async fn time(t: &Sandbox, manifests: &[Value], size: Size) -> Result<f64> {
    let count = size.of(ENVIRONMENTS);
    let existing = tokio::sync::watch::Sender::new(0);
    let stores = [Kind::DEPLOYMENT, Kind::SERVICE].map(|kind| {
        let (store, existing) = (Store::new(|_| Ok(Some(()))), existing.clone());
        store.subscribe(move |change| match change {
            StoreChange::Added(_) => existing.send_modify(|count| *count += 1),
            StoreChange::Deleted(_) => existing.send_modify(|count| *count -= 1),
            StoreChange::Changed { .. } => {}
        });
        (Watch::new(kind, store.clone()).within(&t.namespace), store)
    });
    let round = async {
        eventually("the watches", async || {
            ensure!(stores.iter().all(|(_, store)| store.is_filled()), "they are still listing");
            Ok(())
        })
        .await?;
        machine::quiet(size).await?;
        let started = Instant::now();
        machine::concurrently(manifests, async |manifest| t.apply(manifest).await).await?;
        existing.subscribe().wait_for(|existing| *existing == 2 * count).await?;
        let took = started.elapsed().as_secs_f64();

        let delete =
            async |manifest: &Value| t.delete(manifest["kind"].text(), manifest.name()).await.map(|()| Value::Null);
        machine::concurrently(manifests, delete).await?;
        existing.subscribe().wait_for(|existing| *existing == 0).await?;
        Ok(took)
    };
    tokio::select! {
        took = tokio::time::timeout(std::time::Duration::from_secs(300), round) => took?,
        _ = futures::future::join_all(stores.iter().map(|(watch, _)| watch.run(&t.client))) => bail!("a watch ended"),
    }
}

pub async fn measure(t: &Sandbox, size: Size) -> Result<Vec<Figure>> {
    let count = size.of(ENVIRONMENTS);
    let (mut ours, mut direct) = (Vec::new(), Vec::new());
    for round in 0..size.of(ROUNDS) {
        let named = |arm| (0..count).map(move |n| environment(&format!("{arm}-{round}-{n}"), json!({})));
        let objects = named("direct").map(|environment| objects(t, &environment)).collect::<Result<Vec<_>>>()?;
        direct.push(time(t, &objects.concat(), size).await?);
        ours.push(time(t, &named("ours").collect::<Vec<_>>(), size).await?);
    }
    Ok(vec![
        Figure::ratio(format!("{count} Environments against direct applies"), &ours, &direct).at_most(3.0),
        Figure::new("  Environments, until their Deployments and Services exist", "s", ours),
        Figure::new("  those Deployments and Services, applied directly", "s", direct),
    ])
}
