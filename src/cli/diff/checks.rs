//! Asks the cluster whether each changed pod would be admitted, and whether what it needs is there. It writes nothing.

use std::collections::{BTreeMap, BTreeSet};

use console::Term;
use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use serde_json::{Value, json};

use super::scene::Scene;
use super::{Problem, WorkloadChange};
use crate::api::{Kind, labels};
use crate::cli::preview::PolicyContext;
use crate::cli::verdicts::Address;
use crate::cli::{CommandError, output};
use crate::cluster::{Api, Failure};
use crate::fleet::copies::wanted_by;
use crate::inventory::Key;
use crate::policy::needs::newly_needed;

const AT_ONCE: usize = 8;

#[derive(PartialEq)]
enum DryRunAnswer {
    Admitted,
    Refused(String),
    /// The user may not create pods there.
    Unasked,
}

pub async fn ask_the_cluster(api: &Api, scene: &Scene, outcomes: &mut [WorkloadChange]) -> Result<(), CommandError> {
    let mut changed = Vec::from_iter(outcomes.iter_mut().filter(|outcome| !outcome.changes.is_empty()));
    let terminal = Term::stderr();
    let mut answered = 0;
    let answers = stream::iter(&changed).map(|outcome| newly_refused(api, outcome)).buffered(AT_ONCE);
    let show_progress = |_: &DryRunAnswer| {
        answered += 1;
        if terminal.is_term() {
            _ = terminal.write_str(&format!("\rasking the API server: {answered}/{}", changed.len()));
        }
    };
    let answers: Vec<_> = answers.inspect_ok(show_progress).try_collect().await?;
    if terminal.is_term() {
        _ = terminal.clear_line();
    }
    let mut unasked = BTreeSet::new();
    for (outcome, answer) in changed.iter_mut().zip(answers) {
        match answer {
            DryRunAnswer::Admitted => {}
            DryRunAnswer::Refused(words) => outcome.problems.push(Problem::Refused(words)),
            DryRunAnswer::Unasked => _ = unasked.insert(outcome.key.namespace.clone()),
        }
    }
    if !unasked.is_empty() {
        output::note(format!("you may not create pods in {}, so no dry run was made there", unasked.iter().join(", ")));
    }
    note_strict_policies(scene, &changed);
    find_missing_objects(api, &scene.after, &mut changed).await
}

/// A pod that is refused today is no fault of the edit's.
async fn newly_refused(api: &Api, outcome: &WorkloadChange) -> Result<DryRunAnswer, CommandError> {
    match dry_run(api, &outcome.key, &outcome.pods.new).await? {
        DryRunAnswer::Refused(_) if dry_run(api, &outcome.key, &outcome.pods.old).await? != DryRunAnswer::Admitted => {
            Ok(DryRunAnswer::Admitted)
        }
        answer => Ok(answer),
    }
}

/// The pod has its changes already, so it opts out of the webhook.
async fn dry_run(api: &Api, workload: &Address, pod: &Value) -> Result<DryRunAnswer, CommandError> {
    let mut pod = pod.clone();
    let metadata = json!({
        "namespace": workload.namespace,
        "name": null,
        "generateName": format!("{}-", workload.name),
        "ownerReferences": null,
        "labels": {labels::SKIP: "true"},
    });
    json_patch::merge(&mut pod, &json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata}));
    let Err(error) = api.dry_run_known_fields(Kind::POD, &pod).await.answer else { return Ok(DryRunAnswer::Admitted) };
    let Failure::Refused(status) = &error.failure else { return Err(error.into()) };
    let words = [" is forbidden: ", " is invalid: "].iter().find_map(|start| status.message.split_once(start));
    Ok(match words.map_or(&*status.message, |(_, words)| words) {
        _ if matches!(status.code, 401 | 429) => return Err(error.into()),
        words if words.contains("cannot create resource") => DryRunAnswer::Unasked,
        // Quotas are asked last, and are worked out for all replicas instead: the old pod would go.
        words if words.starts_with("exceeded quota: ") || words.starts_with("failed quota: ") => DryRunAnswer::Admitted,
        words => DryRunAnswer::Refused(words.to_owned()),
    })
}

fn note_strict_policies(Scene { before, .. }: &Scene, changed: &[&mut WorkloadChange]) {
    let names = changed.iter().map(|it| &it.key.namespace).sorted().dedup();
    let namespaces = Vec::from_iter(names.map(|name| before.namespace(name)));
    let reaching = namespaces.iter().flat_map(|namespace| before.policies.reaching(namespace));
    let strict = BTreeSet::from_iter(reaching.filter(|policy| policy.forbids_opting_out()).map(|policy| policy.name()));
    if !strict.is_empty() {
        output::note(format!(
            "allowOptOut is false in {}, so the dry runs got what is in force too, and cannot vouch for a change of that",
            strict.iter().join(", ")
        ));
    }
}

async fn find_missing_objects(
    api: &Api,
    after: &PolicyContext,
    changed: &mut [&mut WorkloadChange],
) -> Result<(), CommandError> {
    let mut users = BTreeMap::<_, Vec<_>>::new();
    for (index, WorkloadChange { key, pods, .. }) in changed.iter().map(|outcome| &**outcome).enumerate() {
        let namespace = after.namespace(&key.namespace);
        let copies =
            Vec::from_iter(after.policies.copying().flat_map(|policy| wanted_by(policy, &after.policies, &namespace)));
        let is_copied =
            |kind: Kind, name: &str| copies.iter().any(|it| it.copy.entry.kind.kind() == kind && it.key.name == name);
        for (kind, name) in
            newly_needed(&pods.old, &pods.new).into_iter().filter(|(kind, name)| !is_copied(*kind, name))
        {
            users.entry((kind, Key::new(&key.namespace, name))).or_default().push(index);
        }
    }
    let answers: Vec<_> =
        stream::iter(users.keys()).map(|(kind, key)| api.exists(*kind, key)).buffered(AT_ONCE).collect().await;
    for (((kind, Key { namespace, name }), users), answer) in users.into_iter().zip(answers) {
        if crate::cli::preview::if_allowed(answer.map(Some))? == Some(false) {
            let problem = Problem::Lack(format!("the {kind} {name:?} does not exist in {namespace}"));
            users.into_iter().for_each(|index| changed[index].problems.push(problem.clone()));
        }
    }
    Ok(())
}
