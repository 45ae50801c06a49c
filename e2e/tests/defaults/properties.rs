//! Random pods under one to three random policies, with the API server as the judge. Half of the policies only fill in,
//! and half also override, remove, move images and use variables. The namespaces have a random Pod Security level,
//! LimitRange and quota.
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
/// So many namespaces are drawn, and replaced after so many rounds.
const NAMESPACES: usize = 7;
const ROUNDS_PER_NAMESPACE: usize = 4;
/// Few random pods suit a strict namespace. After so many that do not, another namespace gets its turn.
const TRIES_PER_NAMESPACE: usize = 8;
const LEVEL: &str = "pod-security.kubernetes.io/enforce";
const VERSION: &str = "pod-security.kubernetes.io/enforce-version";
const FORBIDDEN_BY_LEVEL: &str = "violates PodSecurity";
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

/// The namespaces of a few rounds.
struct Places {
    names: Vec<String>,
    /// What a preview needs to know of them.
    objects: Vec<Value>,
}

pub async fn random_pods_stay_valid_and_whole_and_match_their_preview(t: &Sandbox) -> Result<()> {
    let fields = fields_of_this_kubernetes(t).await?;
    let minor = t.server_minor_version().await?;
    let runtime_class = create_what_policies_name(t).await?;
    let pods = generate::pod_for_any_namespace(&fields);
    let policies = [generate::policy(&fields), generate::forcing_policy(&fields)];
    let rng_seed = RngSeed::Fixed(setting("PROPERTY_SEED", 7)?);
    let mut random = Random(TestRunner::new(Config { rng_seed, ..Config::default() }));

    let mut places = Places { names: Vec::new(), objects: Vec::new() };
    let mut warnings_by_case = Vec::new();
    let mut failures = Vec::new();
    for round in 0..usize::try_from(setting("PROPERTY_CASES", 100)?)?.div_ceil(PODS_PER_ROUND) {
        if round.is_multiple_of(ROUNDS_PER_NAMESPACE) {
            places = create_namespaces(t, round, &generate::namespace(&fields), minor, &mut random).await?;
        }
        let in_force = put_in_force(t, &policies, &places.names, &mut random).await?;
        let (of_cluster, for_teams) = in_force.split_at(POLICIES_PER_ROUND - OF_TEAMS);
        let of_teams = hand_to_teams(t, for_teams, &places.names).await?;
        let cases = valid_cases(t, &pods, &in_force, &places.names, &mut random).await?;
        let mut objects = [std::slice::from_ref(&runtime_class), &places.objects, of_cluster, &of_teams].concat();
        let previews = render(t, &objects, &cases).await?;
        objects.retain(|object| !matches!(object["kind"].text(), "Namespace" | "ResourceQuota"));
        let unchecked_previews = render(t, &objects, &cases).await?;
        for ((case, preview), unchecked) in cases.iter().zip(previews).zip(unchecked_previews) {
            let outcome = async {
                let warnings = check(t, case, preview).await?.concat();
                // An older API server drops an unmasked /proc before it judges the pod.
                if warnings.contains("Pod Security level") && (minor >= 33 || !warnings.contains("procMount")) {
                    ensure_the_level_forbids(t, &unchecked).await.with_context(|| warnings.clone())?;
                }
                anyhow::Ok(warnings)
            };
            match outcome.await {
                Ok(warnings) => warnings_by_case.push(warnings),
                Err(error) => {
                    let namespace = case.pod["metadata"]["namespace"].text();
                    let is_its = |it: &&Value| it.name() == namespace || it["metadata"]["namespace"] == namespace;
                    let place = json!(Vec::from_iter(places.objects.iter().filter(is_its)));
                    failures.push(format!(
                        "{error:#}\nnamespace: {place}\npod: {}\npolicies: {}",
                        case.pod,
                        json!(case.policies)
                    ));
                }
            }
        }
    }
    let checked = warnings_by_case.len() + failures.len();
    ensure!(failures.is_empty(), "{} of {checked} failed:\n{}", failures.len(), failures.join("\n\n"));
    let [any, level, quota, range] = [": skipped ", "Pod Security level", "ResourceQuota", "a LimitRange needs"]
        .map(|words| warnings_by_case.iter().filter(|warnings| warnings.contains(words)).count());
    eprintln!(
        "note: {checked} random pods, {any} of them with a part skipped: {level} for Pod Security, {quota} for a quota, \
         {range} for a ratio or a pod's bounds"
    );
    ensure!(any > 0, "no case had a clash");
    Ok(())
}

fn named(t: &Sandbox, kind: &str) -> Value {
    json!({"kind": kind, "metadata": {"name": t.namespace}})
}

/// Gives the RuntimeClass.
async fn create_what_policies_name(t: &Sandbox) -> Result<Value> {
    t.create(json!([named(t, "ServiceAccount"), named(t, "PriorityClass").with(json!({"value": 7}))])).await?;
    let runtime = json!({"handler": "runc", "scheduling": {"nodeSelector": {"pool": "a"}}});
    t.create(named(t, "RuntimeClass").with(runtime)).await
}

/// The test's own namespace, which demands nothing, and new ones.
async fn create_namespaces(
    t: &Sandbox,
    round: usize,
    namespaces: &BoxedStrategy<Value>,
    minor: u32,
    random: &mut Random,
) -> Result<Places> {
    let mut places = Places { names: vec![t.namespace.clone()], objects: Vec::new() };
    for index in 0..NAMESPACES {
        let drawn = random.draw(namespaces)?;
        let other = t.another_namespace(&format!("n{round}-{index}"), drawn["labels"].clone()).await?;
        other.create(named(t, "ServiceAccount")).await?;
        for object in drawn["objects"].items() {
            let object = object.with(json!({"metadata": {"name": "budget", "namespace": other.namespace}}));
            if object["kind"] == "ResourceQuota" {
                create_quota(&other, &object["spec"]).await?;
            } else {
                other.create(&object).await?;
            }
            // As written, without what the API server derives.
            places.objects.push(object);
        }
        // A preview from files cannot know the cluster's version, so its label says what the API server makes of it.
        let pinned = drawn["labels"][VERSION].text().trim_start_matches("v1.").parse().unwrap_or(minor).min(minor);
        let labels =
            json!({LEVEL: drawn["labels"][LEVEL].as_str().unwrap_or("privileged"), VERSION: format!("v1.{pinned}")});
        let metadata = json!({"name": other.namespace, "labels": labels});
        places.objects.push(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}));
        places.names.push(other.namespace);
    }
    Ok(places)
}

/// `unchecked` is a pod with what its policies would give it in a namespace with no level and no quota.
async fn ensure_the_level_forbids(t: &Sandbox, unchecked: &Value) -> Result<()> {
    let refusal = t.dry_run(opted_out(unchecked)).await.err().context("a part was skipped needlessly")?;
    ensure!(format!("{refusal:#}").contains(FORBIDDEN_BY_LEVEL), "a part was skipped needlessly: {refusal:#}");
    Ok(())
}

/// Gives the warnings.
async fn check(t: &Sandbox, case: &Case, preview: Value) -> Result<Vec<String>> {
    let Reply { object: admitted, warnings, .. } = match t.dry_run(&case.pod).await {
        // A variable can ask for exabytes. The API server looks for room last, and podtailor does not judge that.
        Err(error) if format!("{error:#}").contains("exceeded quota") => return Ok(Vec::new()),
        reply => reply.context("a valid pod was refused")?,
    };
    let record = admitted["metadata"]["annotations"][RECORD].text();
    ensure!(case.policies.iter().all(|policy| record.contains(&format!("{}=", policy.name()))), "record: {record}");

    let unexpanded = generate::unexpanded_self_references(&admitted);
    ensure!(unexpanded.is_empty(), "a process would get a reference to {unexpanded:?} as text");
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
    // For a pod with a RuntimeClass, the API server drops each toleration that another covers, before any policy sees it.
    let has_class = !case.pod["spec"]["runtimeClassName"].is_null();
    let normalised = |pod: Value| if has_class { without_covered_tolerations(pod) } else { pod };
    let admitted = normalised(admitted);
    ensure_same(&admitted, &normalised(previewed)).context("the preview differs")?;
    let again = t.dry_run(&preview).await.context("a second merge was refused")?.object;
    ensure_same(&admitted, &normalised(again)).context("a second merge changed the pod")?;
    Ok(warnings)
}

fn covers(toleration: &Value, other: &Value) -> bool {
    let is_as_wide = |field: &&str| toleration[field].is_null() || toleration[field] == other[field];
    toleration["operator"] == "Exists" && ["key", "effect", "tolerationSeconds"].iter().all(is_as_wide)
}

fn without_covered_tolerations(mut pod: Value) -> Value {
    let all = pod["spec"]["tolerations"].items().to_vec();
    let is_needed = |it: &&Value| !all.iter().any(|other| other != *it && covers(other, it));
    pod["spec"]["tolerations"] = all.iter().filter(is_needed).cloned().collect();
    pod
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
        for _ in 0..TRIES_PER_NAMESPACE {
            let pod = random.draw(pods)?.with(json!({"metadata": {"labels": labels, "namespace": namespace}}));
            match t.dry_run(opted_out(&pod)).await {
                Ok(reply) => {
                    cases.push(Case { pod, untailored: reply.object, policies: policies.clone() });
                    break;
                }
                Err(error) if error.downcast_ref::<Refusal>().is_some_and(is_the_pods_fault) => {}
                Err(error) => return Err(error),
            }
        }
    }
    Ok(cases)
}

fn is_the_pods_fault(refusal: &Refusal) -> bool {
    let objections = [
        "conflict: runtimeClass.scheduling.nodeSelector",
        FORBIDDEN_BY_LEVEL,
        "failed quota",
        "usage per",
        "ratio per",
    ];
    refusal.code == 422 || objections.iter().any(|words| refusal.message.contains(words))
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
    let known = &schemas["io.k8s.api.core.v1.PodSpec"]["properties"];
    if let Value::Array(parts) = &mut fields["withVariables"] {
        parts.retain(|part| entries(&part["spec"]).all(|(name, _)| !known[name].is_null()));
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
