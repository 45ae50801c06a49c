//! Pod creation through the API server: podtailor against the floor, and against MutatingAdmissionPolicy.

use std::time::Instant;

use http::Method;

use crate::figure::{self, Figure, median};
use crate::floor::Floor;
use crate::harness::*;
use crate::{Size, machine, replica, subject};

/// Some ratios lie close to their targets, so the median needs many rounds.
const ROUNDS: usize = 21;
const SAMPLES: usize = 100;
const FLOOR_ARM: &str = "a webhook with the patch ready-made";

pub struct Arm {
    name: String,
    namespace: Sandbox,
    changes: usize,
    image: &'static str,
    pod: Value,
    /// The variables that its pod must get, in place of the numbered changes.
    variables: Option<Value>,
}

impl Arm {
    pub fn new(name: impl Into<String>, namespace: Sandbox, changes: usize) -> Self {
        Self { name: name.into(), namespace, changes, image: BUSYBOX, pod: subject::web_pod("web"), variables: None }
    }

    pub fn creating(self, pod: Value) -> Self {
        Self { pod, ..self }
    }

    pub fn expecting(self, variables: Value) -> Self {
        Self { variables: Some(variables), ..self }
    }

    /// In milliseconds.
    async fn create_pod(&self) -> Result<f64> {
        let started = Instant::now();
        let stored = self.namespace.dry_run(&self.pod).await?.object;
        let took = started.elapsed();
        match &self.variables {
            Some(variables) => ensure!(
                stored["spec"]["containers"][0]["env"] == *variables,
                "{}: a pod lacks its variables: {stored}",
                self.name
            ),
            None => subject::expect_changes(&stored, self.changes).context(self.name.clone())?,
        }
        ensure!(
            stored["spec"]["containers"][0]["image"] == self.image,
            "{}: a pod lacks its image: {stored}",
            self.name
        );
        Ok(took.as_secs_f64() * 1e3)
    }
}

/// The two ways in which a MutatingAdmissionPolicy can say change `n`.
fn apply_configuration(n: usize) -> Value {
    let variable = format!("Object.spec.containers.env{{name: 'CHANGE_{n}', value: 'made'}}");
    let containers =
        format!("object.spec.containers.map(c, Object.spec.containers{{name: c.name, env: [{variable}]}})");
    let metadata = format!("Object.metadata{{labels: {{'change-{n}': 'made'}}}}");
    let expression = format!("Object{{metadata: {metadata}, spec: Object.spec{{containers: {containers}}}}}");
    json!({"patchType": "ApplyConfiguration", "applyConfiguration": {"expression": expression}})
}

/// This one is right only for a pod of one container that has labels and variables already, as ours is.
fn json_patch(n: usize) -> Value {
    let label = format!("JSONPatch{{op: 'add', path: '/metadata/labels/change-{n}', value: 'made'}}");
    let variable = format!(
        "JSONPatch{{op: 'add', path: '/spec/containers/0/env/-', value: {{'name': 'CHANGE_{n}', 'value': 'made'}}}}"
    );
    json!({"patchType": "JSONPatch", "jsonPatch": {"expression": format!("[{label}, {variable}]")}})
}

async fn admission_policies(t: &Sandbox, suffix: &str, count: usize, mutation: fn(usize) -> Value) -> Result<Sandbox> {
    let namespace = t.another_namespace(suffix, json!({})).await?;
    for n in 0..count {
        let name = t.name(&format!("{suffix}-{n}"));
        let policy = json!({
            "matchConstraints": {
                "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace.namespace}},
                "resourceRules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}],
            },
            "failurePolicy": "Fail",
            "reinvocationPolicy": "Never",
            "mutations": [mutation(n)],
        });
        for (plural, spec) in
            [("mutatingadmissionpolicies", policy), ("mutatingadmissionpolicybindings", json!({"policyName": name}))]
        {
            let path = format!("/apis/admissionregistration.k8s.io/v1beta1/{plural}");
            let object = json!({"metadata": {"name": name}, "spec": spec});
            t.request(Method::POST, &path, "application/json", &object)
                .await
                .context("this row needs Kubernetes 1.34")?;
            t.delete_afterwards(format!("{path}/{name}"));
        }
    }
    Ok(namespace)
}

/// Starts once every arm makes its change, and with a round that warms up. Gives each arm's median in each round.
pub async fn race(arms: &[Arm], size: Size) -> Result<Vec<Vec<f64>>> {
    for arm in arms {
        eventually(&arm.name, async || arm.create_pod().await).await?;
    }
    machine::quiet(size).await?;
    let sample = async |arm: usize| arms[arm].create_pod().await;
    figure::interleave(arms.len(), 1, size.of(SAMPLES) / 2, sample).await?;
    figure::interleave(arms.len(), ROUNDS, size.of(SAMPLES), sample).await
}

pub fn times<'a>(arms: &'a [Arm], rounds: &'a [Vec<f64>]) -> impl Iterator<Item = Figure> + 'a {
    arms.iter().zip(rounds).map(|(arm, rounds)| Figure::new(format!("  {}", arm.name), "ms", rounds.clone()))
}

/// Podtailor's arm, then the two of as many MAPs.
async fn against_admission_policies(t: &Sandbox, ours: &Sandbox, count: usize) -> Result<Vec<Arm>> {
    let mut arms = vec![Arm::new(format!("{count} of podtailor's"), ours.clone(), count)];
    for (suffix, form, mutation) in
        [("apply", "apply configurations", apply_configuration as fn(_) -> _), ("patch", "JSON patches", json_patch)]
    {
        let namespace = admission_policies(t, &format!("{suffix}-{count}"), count, mutation).await?;
        arms.push(Arm::new(format!("{count} MAPs as {form}"), namespace, count));
    }
    Ok(arms)
}

/// `rounds` starts with the arms of [`against_admission_policies`].
fn faster_admission_policies(rounds: &[Vec<f64>]) -> &[f64] {
    if median(&rounds[1]) < median(&rounds[2]) { &rounds[1] } else { &rounds[2] }
}

fn against_the_faster(count: usize, rounds: &[Vec<f64>]) -> Figure {
    let title = format!("pod creation, {count} against {count} of the faster MAPs");
    Figure::ratio(title, &rounds[0], faster_admission_policies(rounds))
}

pub async fn measure(t: &Sandbox, size: Size) -> Result<Vec<Figure>> {
    let floor = Floor::imitate(t, &configuration_of(&t.apply_policy("one", subject::policy(0)).await?)).await?;
    let mut arms = against_admission_policies(t, t, 1).await?;
    arms.extend([
        Arm::new(FLOOR_ARM, floor.namespace.clone(), 1),
        Arm::new("no admission", t.another_namespace("none", json!({})).await?, 0),
    ]);
    let rounds = race(&arms, size).await?;
    let against_the_floor =
        Figure::ratio("pod creation, 1 policy against the floor", &rounds[0], &rounds[3]).at_most(1.1);
    let mut figures = vec![against_the_floor, against_the_faster(1, &rounds)];
    figures.extend(times(&arms, &rounds));

    for (count, target) in [(2, None), (3, None), (5, None), (10, Some(0.65)), (30, Some(0.3))] {
        // The API server looks at every MAP for every pod, so those of the last count must not stay.
        let t = &Sandbox::connect().await?;
        t.create_namespace(json!({})).await?;
        for n in 0..count {
            t.apply_policy(&n.to_string(), subject::policy(n)).await?;
        }
        machine::only_the_shared_configuration(t).await?;
        let mut arms = against_admission_policies(t, t, count).await?;
        // The floor's own ratio shows whether any webhook could meet the target on this machine.
        if target.is_some() {
            let floor = Floor::imitate(t, SHARED_CONFIGURATION).await?;
            arms.push(Arm::new(FLOOR_ARM, floor.namespace, count));
        }
        let rounds = race(&arms, size).await?;
        figures.push(target.into_iter().fold(against_the_faster(count, &rounds), Figure::at_most));
        if let Some(floor) = rounds.get(3) {
            figures.push(Figure::ratio("  the floor against those MAPs", floor, faster_admission_policies(&rounds)));
            figures.push(Figure::ratio("  podtailor against the floor", &rounds[0], floor));
        }
        figures.extend(times(&arms, &rounds));
        t.clean_up().await?;
    }
    Ok(figures)
}

/// Both arms go through the shared configuration, so they differ in what the webhook does and in the patch.
pub async fn tailoring(t: &Sandbox, size: Size) -> Result<Vec<Figure>> {
    const COUNT: usize = 30;
    let tailored = t.another_namespace("tailored", json!({subject::STATE_LABEL: "made"})).await?;
    let mut policies = vec![t.policy("plain", subject::policy(0))?];
    for n in 0..COUNT {
        policies.push(tailored.policy(&n.to_string(), subject::tailoring_policy(n))?);
    }
    machine::until_ready(t, policies).await?;
    machine::only_the_shared_configuration(t).await?;
    let name = format!("{COUNT} with match, override, images and variables");
    let arms =
        [Arm { image: subject::MIRRORED, ..Arm::new(name, tailored, COUNT) }, Arm::new("1 plain policy", t.clone(), 1)];
    let rounds = race(&arms, size).await?;
    let title = format!("pod creation, {COUNT} tailoring policies against 1 plain one");
    let mut figures = vec![Figure::ratio(title, &rounds[0], &rounds[1]).at_most(1.35)];
    figures.extend(times(&arms, &rounds));
    Ok(figures)
}

/// A cluster cannot have policies and none at once, so with the operator stopped, their configuration comes and goes.
pub async fn unselected(t: &Sandbox, size: Size) -> Result<Vec<Figure>> {
    const KIND: &str = "MutatingWebhookConfiguration";
    const TURNS: usize = 14;
    let count = size.of(500).max(2);
    let scope = |n: usize| match n % 2 {
        0 => json!({"namespaces": [format!("team-{n}")]}),
        _ => json!({"namespaceSelector": {"matchLabels": {format!("a-key-{}", n % 10): format!("team-{n}")}}}),
    };
    machine::until_ready(
        t,
        (0..count).map(|n| t.policy(&n.to_string(), subject::policy(n).with(scope(n)))).collect::<Result<_>>()?,
    )
    .await?;
    machine::only_the_shared_configuration(t).await?;
    replica::scale(t, 0).await?;
    let configuration = t
        .get(KIND, SHARED_CONFIGURATION)
        .await?
        .with(json!({"metadata": {"resourceVersion": null, "managedFields": null, "ownerReferences": null}}));
    let (arm, mut rounds) = (Arm::new("no policy", t.clone(), 0), [Vec::new(), Vec::new()]);
    machine::quiet(size).await?;
    for is_there in [false, true].repeat(TURNS) {
        match is_there {
            true => drop(t.create(&configuration).await?),
            false => t.delete(KIND, SHARED_CONFIGURATION).await?,
        }
        // The first round lets the API server pick up the change.
        let medians = figure::interleave(1, 2, size.of(SAMPLES), async |_| arm.create_pod().await).await?;
        rounds[usize::from(is_there)].push(medians[0][1]);
    }
    t.delete(KIND, SHARED_CONFIGURATION).await?;
    t.clean_up().await?;
    replica::scale(t, 2).await?;
    Ok(vec![
        Figure::ratio(format!("pod creation outside {count} policies, against none"), &rounds[1], &rounds[0])
            .at_most(1.1),
        Figure::new("  with no policies", "ms", &*rounds[0]),
    ])
}
