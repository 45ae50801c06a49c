//! Wires the parts together, and starts and stops them in order.

use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::runtime::{Handle, Runtime};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tracing::{error, info};

use super::context::Context;
use super::policies::PolicyControllers;
use super::process::health::{self, ReplicaHealth};
use super::process::leader::{Election, Lost};
use super::process::{self, listener, logging, shutdown};
use super::reconcile::controller::{Controller, Reconciler};
use super::reconcile::events::EventRecorder;
use super::webhook::admission;
use super::webhook::certificates::{self, Keeper, Serving};
use super::webhook::server::{self, Drain};
use crate::cluster::Api;

pub use super::settings::OperatorSettings;

/// Why the operator stopped without being asked to.
#[derive(Debug, thiserror::Error)]
enum Fatal {
    #[error("cannot listen on port {port}: {source}; choose another with {flag}")]
    Listen { port: u16, flag: &'static str, source: io::Error },
    #[error("stopping, so that two replicas never reconcile at once: {0}")]
    LostLease(#[from] Lost),
    #[error("stopping, because a task that must always run has ended")]
    TaskEnded,
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Runs until SIGTERM or Ctrl-C, and says whether it ended so. Any other end is in the log.
pub fn run<E: From<io::Error>>(
    settings: OperatorSettings,
    connect: impl AsyncFn() -> Result<kube::Client, E>,
) -> Result<bool, E> {
    logging::start(settings.log_format);
    let runtime = process::runtime()?;
    let background = process::side_thread("background")?;
    let slow_lane = process::side_thread("slow-lane")?;
    let outcome = runtime.block_on(async {
        let served =
            serve(settings, [connect().await?, connect().await?], background.handle(), slow_lane.handle()).await;
        Ok(served.inspect_err(|fatal| error!("{fatal}")).is_ok())
    });
    [runtime, background, slow_lane].into_iter().for_each(Runtime::shutdown_background);
    outcome
}

async fn serve(
    settings: OperatorSettings,
    [client, urgent_client]: [kube::Client; 2],
    background: &Handle,
    slow_lane: &Handle,
) -> Result<(), Fatal> {
    let mut stop = pin!(shutdown::signal()?);
    info!(version = env!("CARGO_PKG_VERSION"), identity = settings.identity, "starting");
    let listen = |port, flag| {
        listener::listen(settings.bind_address, port).map_err(|source| Fatal::Listen { port, flag, source })
    };
    let (events, send_events) = EventRecorder::new(Api::new(client.clone()), settings.identity.clone());
    let context = Arc::new(Context::new(settings.clone(), client, urgent_client, events, background.clone()));

    // These subscribe to the cache, so they come before it starts.
    let drain = Drain::default();
    let router = admission::router(context.clone(), slow_lane.clone(), drain.clone());
    let policies = PolicyControllers::new(&context);
    let environments = super::environment::controller(&context);

    let (serving, certificate) = watch::channel(Serving::default());

    let health = Arc::new(ReplicaHealth {
        context: context.clone(),
        certificate: certificate.clone(),
        drain: drain.clone(),
        is_listening: AtomicBool::new(false),
    });
    let mut tasks = JoinSet::new();
    let probes = health::serve(listen(settings.metrics_port, "--metrics-port")?, health.clone());
    tasks.spawn(async { drop(probes.await) });
    tasks.spawn(send_events);
    tasks.spawn(Keeper::new(context.clone(), serving).run());
    context.cache.start(&context, &mut tasks);
    tokio::select! {
        () = warm(&context) => {}
        () = &mut stop => return Ok(()),
        _ = tasks.join_next() => return Err(Fatal::TaskEnded),
    }

    // Only now: a caller that comes too early is then refused at once, and does not wait out its timeout.
    let listener = listen(settings.webhook_port, "--webhook-port")?;
    let mut webhook = tokio::spawn(server::serve(listener, certificate, router, drain.clone()));
    health.is_listening.store(true, Ordering::Relaxed);
    info!(port = settings.webhook_port, "answering admission requests");

    let mut election = Election::new(context.urgent_api.clone(), &settings);
    let outcome = tokio::select! {
        fatal = lead(&context, &mut election, &policies, &environments) => Err(fatal),
        () = &mut stop => Ok(()),
        _ = tasks.join_next() => Err(Fatal::TaskEnded),
        _ = &mut webhook => Err(Fatal::TaskEnded),
    };

    info!("stopping");
    context.metrics.leader.set(0);
    drain.begin();
    // A replica that has lost the Lease must be gone before it passes on, so it only finishes its answers.
    if !matches!(outcome, Err(Fatal::LostLease(_))) {
        election.release().await;
    }
    if outcome.is_ok() {
        shutdown::endpoint_gone(&context).await;
    }
    drain.finish();
    if !webhook.is_finished() {
        webhook.await.map_err(io::Error::other)??;
    }
    outcome
}

/// Returns once the cache has what admission reads, and there is a certificate.
async fn warm(context: &Context) {
    // The context holds the sender, so the channel cannot close.
    _ = context.ca_bundle.subscribe().wait_for(|bundle| !bundle.is_empty()).await;
    context.cache.ready_for_admission().await;
}

/// Waits for the Lease, then reconciles for as long as it is held.
async fn lead(
    context: &Context,
    election: &mut Election,
    policies: &PolicyControllers,
    environments: &Controller<impl Reconciler>,
) -> Fatal {
    // A leader that had not looked yet would report causes and counts that are not so.
    context.cache.tried_all().await;
    election.acquire().await;
    context.metrics.leader.set(1);
    let work = async {
        tokio::select! {
            () = policies.run() => {}
            () = environments.run() => {}
            () = certificates::bundles::keep_right(context) => {}
        }
    };
    tokio::select! {
        // After a long pause of the whole process, the deadline must be seen before any more work starts.
        biased;
        lost = election.hold() => lost.into(),
        () = work => Fatal::TaskEnded,
    }
}
