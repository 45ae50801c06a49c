//! A steady load of pod creations in every policy's scope, each held to what the release made of the same pod.

use std::cell::Cell;
use std::convert::Infallible;
use std::time::Duration;

use futures::future::try_join_all;

use super::Format;
use super::rollouts::{self, HALTED, MOVING};
use super::scene::{self, GIVEN};
use crate::harness::*;

const PAUSE: Duration = Duration::from_millis(50);
/// The rest are dry runs, which go through the same admission and leave the cluster less to do.
const STORE_EVERY: usize = 20;
/// Well below the 5 s for which a policy's counts stand.
const STATUS_PAUSE: Duration = Duration::from_millis(500);

pub struct Load<'a> {
    t: &'a Sandbox,
    clients: Vec<Client>,
    /// As the release left them.
    policies: Vec<Value>,
}

/// Creates one sort of pod.
struct Client {
    t: Sandbox,
    pod: Value,
    expected: Value,
    created: Cell<usize>,
}

impl<'a> Load<'a> {
    pub async fn new(t: &'a Sandbox, format: Format) -> Result<Self> {
        let (ml, plain) = (t.within(&t.name("ml")), t.within(&t.name("plain")));
        // A call for one policy applies all that match, and would hide a gap in another's. So each also has a pod that
        // no other reaches, as far as their scopes allow.
        let sorts: [(&Sandbox, Value, &[&str]); 6] = [
            (t, json!({}), &["proxy"]),
            (&ml, json!({}), &["pool"]),
            (&plain, json!({"ship-logs": "yes"}), &["logs"]),
            (&plain, json!({}), &[]),
            (t, json!({"guarded": "yes", "role": "task", "ship-logs": "yes"}), &["closed", "logs", "proxy", "refused"]),
            (&ml, json!({"role": "task"}), &["pool", "refused", "suspended"]),
        ];
        let labelled = |labels: Value| json!({"metadata": {"labels": labels}});
        let mut sorts = Vec::from(sorts.map(|(t, labels, policies)| (t.clone(), labelled(labels), policies)));
        if format.has_tailoring() {
            let within = |suffix: &str| t.within(&t.name(suffix));
            let to_tailor = json!({"spec": {"containers": [scene::container_to_tailor()]}});
            sorts.extend([
                (within("shop"), json!({}), &["tracing"][..]),
                (within("shop"), to_tailor.with(labelled(json!({"spared": "yes"}))), &["tracing"]),
                (within("shop"), to_tailor, &["tailored", "tracing"]),
                (within(MOVING), json!({}), &[MOVING]),
                (within(HALTED), json!({}), &[HALTED]),
            ]);
        }
        let clients = try_join_all(sorts.into_iter().map(|(t, own, policies)| Client::new(t, own, policies))).await?;
        Ok(Self { t, clients, policies: scene::policies(t, format).await? })
    }

    /// Fails at the first pod that is refused or differs, or policy that loses its place. Gives the number of pods.
    pub async fn during(&self, work: impl Future<Output = Result<()>>) -> Result<usize> {
        tokio::select! {
            outcome = work => outcome?,
            Err(fault) = try_join_all(self.clients.iter().map(Client::keep_creating)) => return Err(fault),
            Err(fault) = self.keep_checking_policies() => return Err(fault),
        }
        Ok(self.clients.iter().map(|client| client.created.get()).sum())
    }

    pub async fn store_one_of_each(&self) -> Result<()> {
        try_join_all(self.clients.iter().map(|client| client.t.create(&client.pod))).await.map(drop)
    }

    async fn keep_checking_policies(&self) -> Result<Infallible> {
        loop {
            for before in &self.policies {
                let (name, now) = (before.name(), scene::read_again(self.t, before).await?);
                for field in ["/status/revision", "/status/acceptedGeneration"] {
                    let [was, is] = [before, &now].map(|policy| policy.pointer(field).unwrap_or(&Value::Null));
                    ensure!(was == is, "{name}: {field} went from {was} to {is}");
                }
                let [was, is] = [before, &now].map(rollouts::position);
                ensure!(was == is, "{name}: its rollout has moved: {}", json_patch::diff(&was, &is));
                let [was, is] = [before, &now].map(|policy| policy["status"]["pods"]["outdated"].as_u64().unwrap_or(0));
                ensure!(is <= was, "{name} counts {is} pods as outdated, and the release counted {was}");
            }
            tokio::time::sleep(STATUS_PAUSE).await;
        }
    }
}

impl Client {
    /// `own` is a patch for a plain pod, and `policies` are those that the release must give it.
    async fn new(t: Sandbox, own: Value, policies: &[&str]) -> Result<Self> {
        let pod = pod("").with(own).with(json!({
            "metadata": {"name": null, "generateName": "load-"},
            // The node has no room to run them all, and a token's volume has a random name.
            "spec": {"schedulingGates": [{"name": "example.com/load"}], "automountServiceAccountToken": false},
        }));
        let expected = effect(&t.dry_run(&pod).await?.object);
        let labels = expected["labels"].as_object().into_iter().flatten();
        let given: Vec<&String> = labels.filter(|(_, value)| *value == GIVEN).map(|(policy, _)| policy).collect();
        ensure!(given == policies, "the release gave {given:?} and not {policies:?} to {pod}");
        Ok(Self { t, pod, expected, created: Cell::new(0) })
    }

    async fn keep_creating(&self) -> Result<Infallible> {
        let Self { t, pod, expected, created } = self;
        loop {
            let admitted = match created.get() % STORE_EVERY {
                0 => t.create(pod).await,
                _ => t.dry_run(pod).await.map(|reply| reply.object),
            };
            let got = effect(&admitted.context("a pod was refused")?);
            let difference = json_patch::diff(expected, &got);
            ensure!(got == *expected, "a pod in {} is not as the release made it: {difference}", t.namespace);
            created.set(created.get() + 1);
            tokio::time::sleep(PAUSE).await;
        }
    }
}

/// Without the record, which a later version may write in another way: the policies' counts judge that.
fn effect(pod: &Value) -> Value {
    let annotations = pod["metadata"]["annotations"].with(json!({"podtailor.dev/applied": null}));
    json!({"labels": pod["metadata"]["labels"], "annotations": annotations, "spec": pod["spec"]})
}
