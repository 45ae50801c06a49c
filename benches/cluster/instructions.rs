//! The user-space instructions of one admission request, which hardly depend on the machine or its load.

use std::collections::HashMap;
use std::net::{Ipv4Addr, TcpListener};

use crate::caller::{Caller, Endpoint};
use crate::callgrind::{self, Counted};
use crate::figure::Figure;
use crate::floor::Floor;
use crate::floor_server::{self, Settings};
use crate::harness::*;
use crate::stand_in::StandIn;
use crate::{Size, subject};

const ROUNDS: usize = 3;
const REQUESTS: usize = 200;
/// The first requests of a connection grow buffers and fill caches.
const WARM_UP: usize = 5;
const LOOPBACK: Ipv4Addr = Ipv4Addr::LOCALHOST;
const SHARED_PATH: &str = "/pods/00-podtailor/0/shared";

/// A kind of request. Its policies reach only the namespace of its name.
struct Case {
    name: &'static str,
    description: &'static str,
    specs: Vec<Value>,
    /// How many of the subject's changes the pod must get.
    changes: usize,
    /// In thousands of instructions.
    target: Option<f64>,
}

fn cases() -> [Case; 4] {
    let case = |name, description, specs, changes, target| Case { name, description, specs, changes, target };
    let tailoring = |count| (0..count).map(subject::tailoring_policy).collect();
    [
        case("empty", "a policy with an empty spec", vec![json!({})], 0, None),
        case("plain", "a label and a variable", vec![subject::policy(0)], 1, Some(330.0)),
        case("full", "match, variable, override and images", tailoring(1), 1, Some(600.0)),
        case("thirty", "30 full policies", tailoring(30), 30, Some(2200.0)),
    ]
}

impl Case {
    /// As the API server holds them once the leader has accepted them.
    fn policies(&self) -> impl Iterator<Item = Value> {
        self.specs.iter().enumerate().map(|(number, spec)| {
            let name = format!("{}-{number}", self.name);
            let spec = spec.with(json!({"namespaces": [self.name]}));
            json!({
                "apiVersion": "podtailor.dev/v1alpha1",
                "kind": "PodDefaults",
                "metadata": {"name": name, "uid": name, "generation": 1, "resourceVersion": "1"},
                "spec": spec,
                "status": {"acceptedGeneration": 1, "acceptedSpec": spec},
            })
        })
    }

    fn namespace(&self) -> Value {
        json!({"metadata": {
            "name": self.name,
            "uid": self.name,
            "resourceVersion": "1",
            "creationTimestamp": "2020-01-01T00:00:00Z",
            "labels": {"kubernetes.io/metadata.name": self.name, subject::STATE_LABEL: "made"},
        }})
    }
}

pub async fn measure(t: &Sandbox, size: Size) -> Result<Vec<Figure>> {
    // Without valgrind the row should fail before it has started anything.
    callgrind::valgrind()?;
    // The floor's pod records a review as the real API server sends it.
    let floor = Floor::imitate(t, &configuration_of(&t.apply_policy("one", subject::policy(0)).await?)).await?;
    let mut figures = count_podtailor(t, &floor.review, size).await?;
    figures.push(count_floor(t, &floor, size).await?);
    Ok(figures)
}

async fn count_podtailor(t: &Sandbox, review: &Value, size: Size) -> Result<Vec<Figure>> {
    let cases = cases();
    let api_server = StandIn::start(HashMap::from([
        ("poddefaults", cases.iter().flat_map(Case::policies).collect()),
        ("namespaces", cases.iter().map(Case::namespace).collect()),
    ]))?;
    let kubeconfig = t.file("stand-in.json", &api_server.kubeconfig().to_string())?;
    let [port, metrics_port] = free_ports()?;
    let arguments = [
        "run",
        &format!("--bind-address={LOOPBACK}"),
        &format!("--webhook-port={port}"),
        &format!("--metrics-port={metrics_port}"),
    ];
    let env = [("KUBECONFIG", kubeconfig.as_str()), ("POD_NAMESPACE", OPERATOR_NAMESPACE)];
    let mut operator = Counted::start(t, podtailor_path(), &arguments, &env)?;

    let mut figures = Vec::new();
    for case in cases {
        let review: Value = serde_json::from_str(&review.to_string().replace(&t.namespace, case.name))?;
        let caller = eventually("the operator to patch a pod", async || {
            let server = Endpoint { address: LOOPBACK.to_string(), port, authority: api_server.authority()? };
            let mut caller = server.caller(SHARED_PATH, &review).await?;
            subject::expect_answer(&review, caller.post().await?, case.changes)?;
            Ok(caller)
        });
        let caller =
            caller.await.with_context(|| format!("{}: the operator's log is:\n{}", case.name, operator.log()))?;
        let title = format!("instructions, {}: {}", case.name, case.description);
        let figure = Figure::new(title, "k", count(&mut operator, caller, size).await?);
        figures.push(case.target.into_iter().fold(figure, Figure::at_most));
    }
    Ok(figures)
}

async fn count_floor(t: &Sandbox, floor: &Floor, size: Size) -> Result<Figure> {
    let [port, _] = free_ports()?;
    let settings = Settings::new(&LOOPBACK.to_string(), Some(LOOPBACK.into()), port)?;
    let env = [(floor_server::SETTINGS_VARIABLE, &*serde_json::to_string(&settings)?)];
    let mut process = Counted::start(t, std::env::current_exe()?, &[floor_server::FLAG], &env)?;
    let server = Endpoint { address: LOOPBACK.to_string(), port, authority: settings.authority() };
    let patching =
        eventually("the floor to listen", async || server.caller(floor_server::PATCH_PATH, &floor.patch).await);
    patching.await.with_context(|| format!("the floor's log is:\n{}", process.log()))?.post().await?;
    let mut caller = server.caller(SHARED_PATH, &floor.review).await?;
    subject::expect_answer(&floor.review, caller.post().await?, 1)?;
    Ok(Figure::new("instructions, the floor", "k", count(&mut process, caller, size).await?))
}

/// Thousands of instructions for one request, in each round.
async fn count(server: &mut Counted, mut caller: Caller, size: Size) -> Result<Vec<f64>> {
    let expected = caller.post().await?.to_vec();
    let mut send = async |requests| {
        for _ in 0..requests {
            ensure!(caller.post().await? == expected, "the answer changed");
        }
        server.take_count().await
    };
    send(WARM_UP).await?;
    let requests = size.of(REQUESTS);
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        rounds.push(send(requests).await? / requests as f64 / 1e3);
    }
    Ok(rounds)
}

/// Both are held until the second is found, so that they differ.
fn free_ports() -> Result<[u16; 2]> {
    let first = TcpListener::bind((LOOPBACK, 0))?;
    let second = TcpListener::bind((LOOPBACK, 0))?;
    Ok([first.local_addr()?.port(), second.local_addr()?.port()])
}
