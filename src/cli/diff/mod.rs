//! `podtailor diff`: what an edit of policies does to each workload's next pod, and what that would break.

mod as_written;
mod checks;
mod display;
mod markdown;
mod scene;

use std::collections::HashSet;
use std::path::PathBuf;

use serde_json::Value;

use self::display::DiffSummary;
use self::scene::{Edit, Scene};
use super::connection::{self, Connection, NamespaceFlag};
use super::input::Files;
use super::target::Target;
use super::verdicts::Address;
use super::{CommandError, Exit, output};
use crate::admission::Tailored;
use crate::api::Kind;
use crate::cluster::Api;
use crate::fleet::edit::Pods;
use crate::inventory::{PodSource, workload_of};
use crate::manifest::ManifestFormat;
use crate::manifest::schema::UnknownFields;
use crate::merge::{Note, SkipReason};
use crate::pod::{Difference, PodPath, differences};

const EXAMPLES: &str = "\
Examples:
  podtailor diff -f policy.yaml
  podtailor diff -n shop --delete pdef/proxy
  podtailor diff -f policy.yaml --against cluster.yaml -o json
  podtailor diff --prune -R -f policies --against main -o markdown

Exit codes: 0 no problem is foreseen, 1 one is, 2 an error.";

/// Show what an edit of policies changes in each workload, and what it would break
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("filename", |files| files.required_unless_present("delete")))]
#[command(mut_arg("recursive", |flag| flag.requires(clap::builder::Resettable::Reset)))]
#[command(mut_arg("namespace", |flag| flag.help("Only this namespace [default: every one that the edit concerns]")))]
pub struct DiffArgs {
    #[command(flatten)]
    files: Files,
    /// A policy to go without, such as pdef/proxy; may be repeated
    #[arg(long, value_name = "KIND/NAME", value_parser = policy)]
    delete: Vec<Target>,
    /// Take a policy that is in force and not in -f to be deleted
    #[arg(long, requires = "filename")]
    prune: bool,
    /// Take the policies in force, namespaces, quotas and workloads from this file or folder, and make no dry runs; may be repeated
    #[arg(long, value_name = "FILE", conflicts_with_all = ["kubeconfig", "context", "user"])]
    against: Vec<PathBuf>,
    #[command(flatten)]
    namespace: NamespaceFlag,
    /// Print it for programs, or as a comment for a pull request
    #[arg(short, long, value_enum, value_name = "FORMAT")]
    output: Option<DiffFormat>,
    /// What to do with an unknown field in a policy
    #[arg(long, value_enum, default_value = "strict", value_name = "MODE")]
    validate: UnknownFields,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum DiffFormat {
    Yaml,
    Json,
    Markdown,
}

fn policy(text: &str) -> Result<Target, String> {
    let target: Target = text.parse()?;
    if target.kind.is_policy() { Ok(target) } else { Err("name a policy, such as pdef/proxy".to_owned()) }
}

/// A workload in a namespace that the edit concerns.
struct WorkloadChange {
    key: Address,
    pods: Pods,
    changes: Vec<Difference>,
    problems: Vec<Problem>,
    /// The parts that are newly skipped for the pod's own good, and so are no problem.
    spared: Vec<String>,
    /// Why its namespace would newly refuse the pod, as far as podtailor can tell by itself.
    refusal: Option<String>,
    /// Whether a staged edit reaches it at first. None if no such edit concerns it.
    is_in_share: Option<bool>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Problem {
    /// With the API server's words.
    Refused(String),
    /// A whole sentence about the workload's namespace.
    Lack(String),
    /// With the warning that the webhook would give.
    Skipped(String),
}

pub fn run(args: DiffArgs) -> Result<Exit, CommandError> {
    let outcomes = if !args.against.is_empty() {
        let mut outcomes = compare(&Scene::saved(Edit::read(&args, args.namespace.offline())?, &args)?);
        // With no API server to ask, this is all that is known.
        outcomes.iter_mut().for_each(|outcome| outcome.problems.extend(outcome.refusal.take().map(Problem::Refused)));
        outcomes
    } else {
        connection::block_on(async {
            let api = Api::new(args.connection.client().await?);
            let edit = Edit::read(&args, args.namespace.in_cluster(api.client()))?;
            let scene = Scene::live(&api, edit, args.namespace.name.as_deref()).await?;
            let mut outcomes = compare(&scene);
            checks::ask_the_cluster(&api, &scene, &mut outcomes).await?;
            Ok(outcomes)
        })?
    };
    match args.output {
        Some(DiffFormat::Yaml) => output::print(&output::items(ManifestFormat::Yaml, display::items(&outcomes)))?,
        Some(DiffFormat::Json) => output::print(&output::items(ManifestFormat::Json, display::items(&outcomes)))?,
        Some(DiffFormat::Markdown) => output::print(&markdown::comment(&DiffSummary::of(&outcomes)))?,
        None => output::print(&DiffSummary::of(&outcomes).text())?,
    }
    Ok(if outcomes.iter().all(|outcome| outcome.problems.is_empty()) { Exit::Done } else { Exit::Failed })
}

/// In the order of namespace, kind and name.
fn compare(scene: &Scene) -> Vec<WorkloadChange> {
    let mut outcomes =
        Vec::from_iter(scene.workloads.iter().map(|(workload, replicas)| outcome(scene, workload, *replicas)));
    outcomes.sort_by(|one, other| one.key.cmp(&other.key));
    for quota in &scene.quotas {
        let start = outcomes.partition_point(|outcome| *outcome.key.namespace < *quota.namespace());
        let of_namespace = outcomes[start..].iter().take_while(|outcome| outcome.key.namespace == quota.namespace());
        for (index, problem) in quota.problems(&Vec::from_iter(of_namespace.map(|outcome| &outcome.pods))) {
            outcomes[start + index].problems.push(Problem::Lack(problem));
        }
    }
    outcomes
}

fn outcome(scene: &Scene, workload: &PodSource, replicas: i64) -> WorkloadChange {
    let [before, after] = [&scene.before, &scene.after].map(|context| context.tailor_next_pod(workload));
    let old = scene.before.received(&before.tailored.pod, workload.namespace());
    let new = scene.after.received(&after.tailored.pod, workload.namespace());
    let mut changes = differences(&old, &new);
    for policy in &after.policies {
        let earlier = before.policies.iter().filter(|earlier| earlier.name() == policy.name());
        let secrets = earlier.flat_map(|earlier| policy.changed_secrets_in(&new["spec"], earlier));
        changes.extend(secrets.map(|name| Difference {
            path: PodPath::from("copies").key(name),
            old: Value::Null,
            new: Value::Null,
        }));
    }
    let (spared, skipped): (Vec<_>, Vec<_>) =
        newly_skipped(&before.tailored, &after.tailored).partition(|(reason, _)| {
            matches!(reason, SkipReason::NodeChosen | SkipReason::Controlled | SkipReason::NotPulled)
        });
    let of_skips = after.tailored.notes.iter().filter(|note| note.skip().is_some()).filter_map(Note::warning);
    let known = HashSet::<_>::from_iter(
        of_skips.chain(before.tailored.warnings.iter().chain(&after.tailored.refusal).cloned()),
    );
    for warning in after.tailored.warnings.iter().filter(|warning| !known.contains(*warning)) {
        output::note(format!("{}/{}: {warning}", workload.namespace(), Target::of(workload)));
    }
    let concerning =
        scene.staged.iter().filter(|name| before.policies.iter().chain(&after.policies).any(|it| it.name() == *name));
    let namespace = scene.after.namespace(workload.namespace());
    let shares =
        concerning.filter_map(|name| Some(scene.after.policies.get(name)?.has_in_share(&namespace, workload_of(&new))));
    let is_in_share = shares.reduce(|one, other| one || other);
    // A pod may have passed only thanks to a part that the edit takes away.
    let objection = |pod: &Value| scene.after.objection_of_level(pod, workload.namespace());
    let new_objection = if old == new { None } else { objection(&new).filter(|_| objection(&old).is_none()) };
    let always_run = !matches!(workload.kind, Kind::JOB | Kind::CRON_JOB);
    WorkloadChange {
        key: Address::new(workload.kind, workload.namespace(), workload.name()),
        changes,
        pods: Pods { replicas, always_run, old, new },
        problems: skipped.into_iter().map(|(_, warning)| Problem::Skipped(warning)).collect(),
        spared: spared.into_iter().map(|(_, warning)| warning).collect(),
        refusal: after.tailored.refusal.filter(|_| before.tailored.refusal.is_none()).or(new_objection),
        is_in_share,
    }
}

/// Each with its warning. Those that give none are left out.
fn newly_skipped<'a>(before: &'a Tailored, after: &'a Tailored) -> impl Iterator<Item = (SkipReason, String)> {
    let skips = |pod: &'a Tailored| {
        pod.notes.iter().filter_map(|note| Some((note, note.skip().filter(|skip| !skip.is_quiet())?.reason)))
    };
    let known = HashSet::<_>::from_iter(skips(before).map(|(note, _)| note.part()));
    skips(after)
        .filter(move |(note, _)| !known.contains(&note.part()))
        .filter_map(|(note, reason)| Some((reason, note.warning()?)))
}
