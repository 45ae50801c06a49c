//! Runs the parallel tests a few at a time, then the serial ones one by one, each in a sandbox of its own.

use std::{
    cell::RefCell,
    panic::AssertUnwindSafe,
    process::ExitCode,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, ensure};
use futures::{FutureExt, future::LocalBoxFuture};
use libtest_mimic::{Arguments, Trial};
use parking_lot::{Condvar, Mutex};
use serde_json::json;
use tokio::runtime::Runtime;

use super::{Sandbox, condition_rules, diagnosis, eventually};

/// Tests mostly wait, so this is more than there are cores. `--test-threads=N` overrides it.
const PARALLEL_TESTS: usize = 6;
const TIME_LIMIT: Duration = Duration::from_secs(600);

/// With a second more for each case of a long property run.
fn time_limit() -> Duration {
    let cases = std::env::var("PROPERTY_CASES").ok().and_then(|cases| cases.parse().ok());
    TIME_LIMIT + Duration::from_secs(cases.unwrap_or_default())
}
const WORTH_A_MENTION: Duration = Duration::from_secs(20);

type Body = Box<dyn FnOnce(Sandbox) -> LocalBoxFuture<'static, Result<()>> + Send>;

/// A test, named after its function's path.
pub struct Test {
    name: &'static str,
    body: Body,
    serial: bool,
    slow: bool,
}

impl Test {
    /// One that keeps to its own namespaces.
    pub fn parallel<F: AsyncFnOnce(&Sandbox) -> Result<()> + Send + 'static>(test: F) -> Self {
        let name = std::any::type_name::<F>().trim_start_matches("e2e::");
        let body: Body = Box::new(|t| Box::pin(async move { test(&t).await }));
        Self { name, body, serial: false, slow: false }
    }

    /// One that disturbs the node, the operator or the API server. Afterwards the node loses its taints, and the
    /// operator is reinstalled if its Deployment changed.
    pub fn serial<F: AsyncFnOnce(&Sandbox) -> Result<()> + Send + 'static>(test: F) -> Self {
        Self { serial: true, ..Self::parallel(test) }
    }

    /// Runs only under `make e2e-slow`.
    pub fn slow(self) -> Self {
        Self { slow: true, ..self }
    }

    fn run(self) -> Result<()> {
        let start = Instant::now();
        let result = runtime()?.block_on(async {
            let t = Sandbox::connect().await?;
            let outcome = match attempt(&t, self.body).await {
                Ok(()) => Ok(()),
                Err(error) => Err(anyhow!("{error:#}{}", diagnosis::describe(&t).await)),
            };
            let cleaned = eventually("the clean-up", async || t.clean_up().await).await;
            let restored = if self.serial { restore(&t).await } else { Ok(()) };
            outcome.and(cleaned).and(restored).and(condition_rules::verdict(t.id()))
        });
        if start.elapsed() > WORTH_A_MENTION {
            eprintln!("note: {} took {} s", self.name, start.elapsed().as_secs());
        }
        result
    }
}

pub fn run(tests: Vec<Test>) -> ExitCode {
    let mut arguments = Arguments::from_args();
    arguments.test_threads.get_or_insert(PARALLEL_TESTS);
    let tests = select(tests, &arguments);
    arguments.filter = None;
    arguments.skip.clear();
    (arguments.ignored, arguments.exact) = (false, false);
    let prepared = if arguments.list { Ok(()) } else { prepare(&tests) };
    if let Err(error) = prepared {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    let mut trials: Vec<Trial> = tests.into_iter().enumerate().map(trial).collect();
    let count = trials.len();
    trials.push(Trial::test("every_other_status_kept_the_condition_rules", move || {
        PROGRESS.wait_for(count);
        Ok(condition_rules::verdict("")?)
    }));
    libtest_mimic::run(&arguments, trials).exit_code()
}

/// The chosen tests, the serial ones last. The filter is any number of words.
fn select(mut tests: Vec<Test>, arguments: &Arguments) -> Vec<Test> {
    let words: Vec<&str> = arguments.filter.as_deref().unwrap_or_default().split_whitespace().collect();
    tests.retain(|test| {
        (words.is_empty() || words.iter().any(|word| test.name.contains(word)))
            && !arguments.skip.iter().any(|word| test.name.contains(word))
            && (test.slow == arguments.ignored || arguments.include_ignored)
    });
    tests.sort_by_key(|test| test.serial);
    tests
}

fn prepare(tests: &[Test]) -> Result<()> {
    ensure!(!tests.is_empty(), "no test matches the filter");
    // Without this, the tests would act on whichever cluster the user's kube context names.
    std::env::var("CLUSTER_STATE").context("these tests need the local cluster; run `make e2e`")?;
    std::panic::set_hook(Box::new(|panic| LAST_PANIC.set(panic.to_string())));
    let runtime = runtime()?;
    let t = runtime.block_on(Sandbox::connect())?;
    runtime.block_on(t.sweep())?;
    let watches = futures::future::join3(
        condition_rules::watch(t.client.clone(), "NamespacedPodDefaults", "namespacedpoddefaults"),
        condition_rules::watch(t.client.clone(), "PodDefaults", "poddefaults"),
        condition_rules::watch(t.client.clone(), "Environment", "environments"),
    );
    std::thread::spawn(move || runtime.block_on(watches));
    Ok(())
}

/// Threads take trials in order, so a serial one is alone once all before it have finished.
fn trial((position, test): (usize, Test)) -> Trial {
    Trial::test(test.name, move || {
        if test.serial {
            PROGRESS.wait_for(position);
        }
        let result = std::panic::catch_unwind(AssertUnwindSafe(|| test.run()));
        PROGRESS.advance();
        result.unwrap_or_else(|_| Err(anyhow!(LAST_PANIC.take()))).map_err(|error| format!("{error:#}").into())
    })
}

async fn attempt(t: &Sandbox, body: Body) -> Result<()> {
    t.create_namespace(json!({})).await?;
    let outcome = tokio::time::timeout(time_limit(), AssertUnwindSafe(body(t.clone())).catch_unwind()).await;
    outcome.context("the test ran out of time")?.unwrap_or_else(|_| Err(anyhow!(LAST_PANIC.take())))
}

async fn restore(t: &Sandbox) -> Result<()> {
    t.restore_node().await?;
    t.install_operator(&[]).await
}

fn runtime() -> Result<Runtime> {
    Ok(tokio::runtime::Builder::new_current_thread().enable_all().build()?)
}

thread_local! {
    /// A failed assertion's message and place, kept for the test's own report.
    static LAST_PANIC: RefCell<String> = const { RefCell::new(String::new()) };
}

static PROGRESS: Progress = Progress { finished: Mutex::new(0), changed: Condvar::new() };

struct Progress {
    finished: Mutex<usize>,
    changed: Condvar,
}

impl Progress {
    fn wait_for(&self, count: usize) {
        self.changed.wait_while(&mut self.finished.lock(), |finished| *finished < count);
    }

    fn advance(&self) {
        *self.finished.lock() += 1;
        self.changed.notify_all();
    }
}
