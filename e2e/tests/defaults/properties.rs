//! Random pods under one to three random policies and a LimitRange or none, with the API server as the judge. Half of
//! the policies only fill in, and half also override, remove, move images and use variables.
//! `PROPERTY_CASES` and `PROPERTY_SEED` choose a longer run, or another one.

use std::collections::BTreeMap;

use podtailor::pod::{Quantity, entries};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::*;

/// A round's pods choose among its policies by their labels.
const POLICIES_PER_ROUND: usize = 8;
/// So many of them are team policies.
const OF_TEAMS: usize = 2;
const PODS_PER_ROUND: usize = 50;
/// Set by the API server alone, or for all containers by the generator.
const NOT_GENERATED: [&str; 8] = [
    "containers",
    "initContainers",
    "ephemeralContainers",
    "overhead",
    "preemptionPolicy",
    "priority",
    "name",
    "image",
];

struct Case {
    pod: Value,
    /// As the API server would store it with no policy.
    untailored: Value,
    policies: Vec<Value>,
}

fn setting(name: &str, default: u64) -> Result<u64> {
    std::env::var(name).map_or(Ok(default), |value| value.parse().with_context(|| format!("{name} is no number")))
}

pub async fn random_pods_stay_valid_and_whole_and_match_their_preview(t: &Sandbox) -> Result<()> {
    let fields = fields_of_this_kubernetes(t).await?;
    let (namespaces, objects) = prepare_namespaces(t, fields["limitRanges"].items()).await?;
    let (pods, policies) = (generate::pod(&fields), [generate::policy(&fields), generate::forcing_policy(&fields)]);
    let rng_seed = RngSeed::Fixed(setting("PROPERTY_SEED", 7)?);
    let mut random = Random(TestRunner::new(Config { rng_seed, ..Config::default() }));

    let (mut checked, mut with_skips, mut failures) = (0, 0, Vec::new());
    while checked < setting("PROPERTY_CASES", 100)? {
        let in_force = put_in_force(t, &policies, &namespaces, &mut random).await?;
        let of_teams = hand_to_teams(t, &in_force[POLICIES_PER_ROUND - OF_TEAMS..], &namespaces).await?;
        let cases = valid_cases(t, &pods, &in_force, &namespaces, &mut random).await?;
        for (case, preview) in cases
            .iter()
            .zip(render(t, &[&objects, &in_force[..POLICIES_PER_ROUND - OF_TEAMS], &of_teams].concat(), &cases).await?)
        {
            match check(t, case, preview).await {
                Ok(warnings) => with_skips += usize::from(warnings.concat().contains(": skipped ")),
                Err(error) => {
                    failures.push(format!("{error:#}\npod: {}\npolicies: {}", case.pod, json!(case.policies)))
                }
            }
            checked += 1;
        }
    }
    ensure!(failures.is_empty(), "{} of {checked} failed:\n{}", failures.len(), failures.join("\n\n"));
    eprintln!("note: {checked} random pods, {with_skips} of them with a part skipped");
    ensure!(with_skips > 0, "no case had a clash");
    Ok(())
}

/// One namespace with no LimitRange and one for each. Gives their names, and the objects that a preview needs.
async fn prepare_namespaces(t: &Sandbox, ranges: &[Value]) -> Result<(Vec<String>, Vec<Value>)> {
    let named = |kind: &str| json!({"kind": kind, "metadata": {"name": t.namespace}});
    t.create(json!([named("ServiceAccount"), named("PriorityClass").with(json!({"value": 7}))])).await?;
    let runtime = json!({"handler": "runc", "scheduling": {"nodeSelector": {"pool": "a"}}});
    let mut objects = vec![t.create(named("RuntimeClass").with(runtime)).await?];
    let mut namespaces = vec![t.namespace.clone()];
    for (index, range) in ranges.iter().enumerate() {
        let other = t.another_namespace(&format!("n{index}"), json!({})).await?;
        let spec = json!({"spec": {"limits": [range.with(json!({"type": "Container"}))]}});
        other.create(json!([named("ServiceAccount"), named("LimitRange").with(spec.clone())])).await?;
        // As written, without what the API server derives.
        let place = json!({"apiVersion": "v1", "metadata": {"namespace": other.namespace}});
        objects.push(named("LimitRange").with(spec).with(place));
        namespaces.push(other.namespace);
    }
    Ok((namespaces, objects))
}

/// Gives the warnings.
async fn check(t: &Sandbox, case: &Case, preview: Value) -> Result<Vec<String>> {
    let Reply { object: admitted, warnings, .. } = t.dry_run(&case.pod).await.context("a valid pod was refused")?;
    let record = admitted["metadata"]["annotations"][RECORD].text();
    ensure!(case.policies.iter().all(|policy| record.contains(&format!("{}=", policy.name()))), "record: {record}");

    let mut own = case.pod.clone();
    // With a RuntimeClass that schedules, the API server drops each toleration that another covers.
    if let Some(Value::Array(tolerations)) = own["spec"].get_mut("tolerations")
        && !admitted["spec"]["runtimeClassName"].is_null()
    {
        tolerations.retain(|own| {
            !admitted["spec"]["tolerations"].items().iter().any(|other| other != own && covers(other, own))
        });
    }
    let (mut lost, lost_anyway) = (generate::lost(&own, &admitted), generate::lost(&own, &case.untailored));
    lost.retain(|path| !lost_anyway.contains(path));
    let may_take_away = case.policies.iter().any(|policy| !policy["spec"]["remove"].is_null());
    ensure!(lost.is_empty() || may_take_away, "lost {lost:?}");

    let previewed = t.dry_run(opted_out(&preview)).await.context("the preview was refused")?.object;
    ensure_same(&admitted, &previewed).context("the preview differs")?;
    let again = t.dry_run(&preview).await.context("a second merge was refused")?.object;
    ensure_same(&admitted, &again).context("a second merge changed the pod")?;
    Ok(warnings)
}

fn covers(toleration: &Value, other: &Value) -> bool {
    let is_as_wide = |field: &&str| toleration[field].is_null() || toleration[field] == other[field];
    toleration["operator"] == "Exists" && ["key", "effect", "tolerationSeconds"].iter().all(is_as_wide)
}

fn ensure_same(one: &Value, other: &Value) -> Result<()> {
    let difference = json_patch::diff(&comparable(one), &comparable(other));
    ensure!(difference.is_empty(), "{difference}\nadmitted: {}", comparable(one));
    Ok(())
}

/// The API server adds its token and tolerations after a preview's entries and before admission's, and names the token
/// at random.
fn comparable(pod: &Value) -> Value {
    let metadata = json!({"labels": pod["metadata"]["labels"], "annotations": pod["metadata"]["annotations"]});
    let metadata = metadata.with(json!({"labels": {"podtailor.dev/skip": null}, "annotations": {RECORD: null, "kubernetes.io/limit-ranger": null}}));
    let mut pod = json!({"metadata": metadata, "spec": pod["spec"]});
    // A sum keeps the notation of its parts.
    let resources = pod["spec"].get_mut("resources").and_then(Value::as_object_mut).into_iter().flatten();
    for amount in resources.filter_map(|(_, side)| side.as_object_mut()).flat_map(|side| side.values_mut()) {
        *amount = Quantity::of(amount).into();
    }
    let mut pending = vec![&mut pod];
    while let Some(value) = pending.pop() {
        match value {
            Value::String(name) if name.starts_with("kube-api-access-") => *name = "token".into(),
            Value::Object(fields) => pending.extend(fields.values_mut()),
            Value::Array(list) => {
                list.sort_by_key(|it| {
                    let is_added = it["name"].text().starts_with("kube-api-access-") || it["tolerationSeconds"] == 300;
                    is_added.then(|| it["key"].to_string())
                });
                pending.extend(list);
            }
            _ => {}
        }
    }
    pod
}

fn opted_out(pod: &Value) -> Value {
    pod.with(json!({"metadata": {"labels": {"podtailor.dev/skip": "true"}}}))
}

struct Random(TestRunner);

impl Random {
    fn draw<S: Strategy>(&mut self, strategy: S) -> Result<S::Value> {
        Ok(strategy.new_tree(&mut self.0).map_err(|why| anyhow::anyhow!("{why}"))?.current())
    }
}

/// Draws each policy again until it is accepted.
async fn put_in_force(
    t: &Sandbox,
    specs: &[BoxedStrategy<Value>; 2],
    namespaces: &[String],
    random: &mut Random,
) -> Result<Vec<Value>> {
    let is_accepted = async |policy: &Value| {
        t.apply(policy).await?;
        let is_settled = |it: &Value| {
            let is_observed = it["status"]["observedGeneration"] == it["metadata"]["generation"];
            is_observed && ["Ready", "Stalled"].iter().any(|name| it.condition(name)["status"] == "True")
        };
        anyhow::Ok(
            t.wait_for(KIND, policy.name(), "be Ready or Stalled", is_settled).await?.condition("Stalled").is_null(),
        )
    };
    let mut in_force = BTreeMap::new();
    while in_force.len() < POLICIES_PER_ROUND {
        let mut drawn = Vec::new();
        for place in (0..POLICIES_PER_ROUND).filter(|place| !in_force.contains_key(place)) {
            let suffix = format!("p{place}");
            let scope = json!({"namespaces": namespaces, "selector": {"matchLabels": {t.name(&suffix): "yes"}}, "podTemplate": {"enabled": false}});
            drawn.push((place, t.policy(&suffix, random.draw(&specs[place % 2])?.with(scope))?));
        }
        let verdicts = futures::future::try_join_all(drawn.iter().map(|(_, policy)| is_accepted(policy))).await?;
        in_force
            .extend(drawn.into_iter().zip(verdicts).filter_map(|(policy, is_accepted)| is_accepted.then_some(policy)));
    }
    Ok(in_force.into_values().collect())
}

/// Puts a team policy in each namespace in the place of each of these.
async fn hand_to_teams(t: &Sandbox, policies: &[Value], namespaces: &[String]) -> Result<Vec<Value>> {
    let mut copies = Vec::new();
    for policy in policies {
        t.delete(KIND, policy.name()).await?;
        for team in namespaces.iter().map(|namespace| t.within(namespace)) {
            copies.push(team.team_policy(policy.name(), policy["spec"].with(json!({"namespaces": null})))?);
        }
    }
    t.apply(json!(copies)).await?;
    for copy in &copies {
        t.within(copy["metadata"]["namespace"].text()).wait_ready("NamespacedPodDefaults", copy.name()).await?;
    }
    Ok(copies)
}

async fn valid_cases(
    t: &Sandbox,
    pods: &BoxedStrategy<Value>,
    all: &[Value],
    namespaces: &[String],
    random: &mut Random,
) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    while cases.len() < PODS_PER_ROUND {
        let policies = random.draw(proptest::sample::subsequence(all.to_vec(), 1..=3))?;
        let labels = BTreeMap::from_iter(policies.iter().map(|policy| (policy.name(), "yes")));
        let namespace = random.draw(proptest::sample::select(namespaces.to_vec()))?;
        let pod = random.draw(pods)?.with(json!({"metadata": {"labels": labels, "namespace": namespace}}));
        match t.dry_run(opted_out(&pod)).await {
            Ok(reply) => cases.push(Case { pod, untailored: reply.object, policies }),
            Err(error) if error.downcast_ref::<Refusal>().is_some_and(is_invalid) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(cases)
}

fn is_invalid(refusal: &Refusal) -> bool {
    refusal.code == 422 || refusal.message.contains("conflict: runtimeClass.scheduling.nodeSelector")
}

async fn render(t: &Sandbox, objects: &[Value], cases: &[Case]) -> Result<Vec<Value>> {
    let items = Vec::from_iter(objects.iter().chain(cases.iter().map(|case| &case.pod)));
    let file = t.file("cases.json", &json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string())?;
    let output = t.podtailor(&["render", "--output=json", "--filename", &file]).await?;
    let pods = Vec::from_iter(output.json()?["items"].items().iter().filter(|item| item["kind"] == "Pod").cloned());
    ensure!(pods.len() == cases.len(), "{output}");
    Ok(pods)
}

/// The generator's table without the fields that this API server lacks. One that the table lacks is an error.
async fn fields_of_this_kubernetes(t: &Sandbox) -> Result<Value> {
    let schemas = t.get_path("/openapi/v3/api/v1").await?["components"]["schemas"].take();
    let mut fields = generate::fields(&t.namespace);
    for (kind, common, rest) in [("PodSpec", "spec", "podOnly"), ("Container", "container", "initOnly")] {
        let schema = &schemas[format!("io.k8s.api.core.v1.{kind}")];
        for (name, _) in entries(&schema["properties"]) {
            let is_known = [common, rest].iter().any(|table| !fields[table][name].is_null());
            ensure!(is_known || NOT_GENERATED.contains(&name.as_str()), "{kind}.{name} is new; add it to fields.yaml");
        }
        keep_known(&mut fields[common], schema, &schemas);
    }
    // Its entries had another shape, behind a feature gate, until 1.31.
    if t.server_minor_version().await? < 31 {
        fields = fields.with(json!({"spec": {"resourceClaims": null}, "container": {"resources": {"claims": null}}}));
    }
    Ok(fields)
}

fn keep_known(fields: &mut Value, schema: &Value, schemas: &Value) {
    let (Value::Object(fields), Value::Object(known)) = (fields, &schema["properties"]) else { return };
    fields.retain(|name, _| known.contains_key(name));
    for (name, field) in fields {
        let reference = known[name]["allOf"][0]["$ref"].text().trim_start_matches("#/components/schemas/");
        keep_known(field, &schemas[reference], schemas);
    }
}
