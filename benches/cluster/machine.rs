//! What the kernel and the API server say of themselves, and doing many things at once.

use std::time::{Duration, Instant};

use futures::{StreamExt, TryStreamExt};
use podtailor::api::Kind;
use podtailor::cluster::{RawObject, Store, Watch};
use podtailor::inventory::{Key, Resource};

use crate::Size;
use crate::harness::*;

/// The operator's default `--concurrency`.
const CONCURRENCY: usize = 16;

pub async fn concurrently<T>(items: impl IntoIterator<Item = T>, work: impl AsyncFn(T) -> Result<Value>) -> Result<()> {
    futures::stream::iter(items)
        .map(Ok)
        .try_for_each_concurrent(CONCURRENCY, async |item| work(item).await.map(drop))
        .await
}

pub async fn describe(t: &Sandbox) -> Result<String> {
    let cpus = std::fs::read_to_string("/proc/cpuinfo")?;
    let model = cpus.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let (cores, version) = (std::thread::available_parallelism()?, t.get_path("/version").await?);
    let model = model.map_or(std::env::consts::ARCH, |(_, model)| model);
    Ok(format!("Kubernetes {}, on {cores} cores of {model}", version["gitVersion"].text()))
}

/// Waits until the cluster has worked off what came before.
pub async fn quiet(size: Size) -> Result<()> {
    const IDLE_SHARE: f64 = 0.75;
    if !size.is_full() {
        return Ok(());
    }
    let started = Instant::now();
    while started.elapsed() < Duration::from_secs(20) {
        let (idle_before, all_before) = cpu_ticks()?;
        tokio::time::sleep(Duration::from_secs(1)).await;
        let (idle, all) = cpu_ticks()?;
        if idle - idle_before >= IDLE_SHARE * (all - all_before) {
            return Ok(());
        }
    }
    eprintln!("note: the machine is busy, so the next figures are noisier");
    Ok(())
}

fn cpu_ticks() -> Result<(f64, f64)> {
    let stat = std::fs::read_to_string("/proc/stat")?;
    let ticks: Vec<f64> = stat.split_whitespace().skip(1).take(7).map(str::parse).collect::<Result<_, _>>()?;
    Ok((ticks[3] + ticks[4], ticks.iter().sum()))
}

/// The sum of a metric's series that `select` picks by their text.
pub fn sum(page: &str, metric: &str, select: impl Fn(&str) -> bool) -> f64 {
    let series = page.lines().filter_map(|line| line.strip_prefix(metric)).filter(|rest| rest.starts_with(['{', ' ']));
    series.filter(|rest| select(rest)).filter_map(|rest| rest.rsplit(' ').next()?.parse::<f64>().ok()).sum::<f64>()
        + 0.0
}

/// How many requests the API server has had with one of these verbs on one of these resources, dry runs included.
pub async fn requests(t: &Sandbox, verbs: &[&str], resources: &[&str]) -> Result<f64> {
    let has = |series: &str, label: &str, values: &[&str]| {
        values.iter().any(|value| series.contains(&format!(",{label}=\"{value}\"")))
    };
    let page = t.get_path("/metrics").await?;
    Ok(sum(page.text(), "apiserver_request_total", |series| {
        has(series, "verb", verbs) && has(series, "resource", resources)
    }))
}

/// Applies them all. Gives the seconds until they are stored, and until all are Ready.
pub async fn until_ready(t: &Sandbox, policies: Vec<Value>) -> Result<(f64, f64)> {
    // By a watch, since polling a thousand would be a load of its own.
    let is_ready =
        |object: &RawObject| Ok(object.parse::<Resource>()?.filter(|policy| policy.ready.is_some()).map(drop));
    let (ready, started) = (Store::new(is_ready), Instant::now());

    let watch =
        Watch::new(Kind::of_policy(&policies.first().map(Key::of).unwrap_or_default().namespace), ready.clone());
    let work = async {
        concurrently(&policies, async |policy| t.apply(policy).await).await?;
        let applied = started.elapsed().as_secs_f64();
        while !policies.iter().map(Key::of).all(|key| ready.get(&key.namespace, &key.name).is_some()) {
            ensure!(started.elapsed() < Duration::from_secs(900), "only {} are Ready", ready.all().len());
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        Ok((applied, started.elapsed().as_secs_f64()))
    };
    tokio::select! { times = work => times, () = watch.run(&t.client) => bail!("the watch ended") }
}

/// Waits until no policy has a configuration of its own left.
pub async fn only_the_shared_configuration(t: &Sandbox) -> Result<Value> {
    eventually("policies to leave their own configurations", async || {
        let mut all = t.list("MutatingWebhookConfiguration", "app.kubernetes.io/managed-by=podtailor").await?;
        ensure!(all.iter().map(Value::name).eq([SHARED_CONFIGURATION]), "there are {}", all.len());
        Ok(all.remove(0))
    })
    .await
}
