//! `podtailor diff`: what an edit of policies does to each workload's next pod, and what that would break.

mod checks;
mod display;
mod scene;

use std::collections::HashSet;
use std::path::PathBuf;

use serde_json::Value;

use self::scene::{Edit, Scene};
use super::connection::{self, Connection, NamespaceFlag};
use super::input::Files;
use super::target::Target;
use super::verdicts::Address;
use super::{CommandError, Exit, output};
use crate::api::Kind;
use crate::cluster::Api;
use crate::fleet::edit::Pods;
use crate::inventory::PodSource;
use crate::manifest::ManifestFormat;
use crate::manifest::schema::UnknownFields;
use crate::pod::{Difference, PodPath, differences};

const EXAMPLES: &str = "\
Examples:
  podtailor diff -f policy.yaml
  podtailor diff -n shop --delete pdef/proxy
  podtailor diff -f policy.yaml --against cluster.yaml -o json

Exit codes: 0 no problem is foreseen, 1 one is, 2 an error.";

/// Show what an edit of policies changes in each workload, and what it would break
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("filename", |files| files.required_unless_present("delete")))]
#[command(mut_arg("namespace", |flag| flag.help("Only this namespace [default: every one that the edit concerns]")))]
pub struct DiffArgs {
    #[command(flatten)]
    files: Files,
    /// A policy to go without, such as pdef/proxy; may be repeated
    #[arg(long, value_name = "KIND/NAME", value_parser = policy)]
    delete: Vec<Target>,
    /// Take the policies in force, namespaces, quotas and workloads from this file, and make no dry runs
    #[arg(long, value_name = "FILE", conflicts_with_all = ["kubeconfig", "context", "user"])]
    against: Option<PathBuf>,
    #[command(flatten)]
    namespace: NamespaceFlag,
    /// Print it for programs
    #[arg(short, long, value_enum, value_name = "FORMAT")]
    output: Option<ManifestFormat>,
    /// What to do with an unknown field in a policy
    #[arg(long, value_enum, default_value = "strict", value_name = "MODE")]
    validate: UnknownFields,
    #[command(flatten)]
    connection: Connection,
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
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Problem {
    /// With the API server's words.
    Refused(String),
    /// A whole sentence about the workload's namespace.
    Lack(String),
}

pub fn run(args: DiffArgs) -> Result<Exit, CommandError> {
    let outcomes = match &args.against {
        Some(file) => compare(&Scene::saved(file, Edit::read(&args, args.namespace.offline())?, &args)?),
        None => connection::block_on(async {
            let api = Api::new(args.connection.client().await?);
            let edit = Edit::read(&args, args.namespace.in_cluster(api.client()))?;
            let scene = Scene::live(&api, edit, args.namespace.name.as_deref()).await?;
            let mut outcomes = compare(&scene);
            checks::ask_the_cluster(&api, &scene, &mut outcomes).await?;
            Ok(outcomes)
        })?,
    };
    match args.output {
        Some(format) => output::print(&output::items(format, display::items(&outcomes)))?,
        None => output::print(&display::text(&outcomes))?,
    }
    Ok(if outcomes.iter().all(|outcome| outcome.problems.is_empty()) { Exit::Done } else { Exit::Failed })
}

/// In the order of namespace, kind and name.
fn compare(scene: &Scene) -> Vec<WorkloadChange> {
    let mut outcomes = Vec::from_iter(scene.workloads.iter().map(|workload| outcome(scene, workload)));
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

fn outcome(scene: &Scene, workload: &PodSource) -> WorkloadChange {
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
    // A part that is skipped changes no pod, and would otherwise not be seen.
    let known = HashSet::<_>::from_iter(&before.tailored.warnings);
    for warning in after.tailored.warnings.iter().filter(|warning| !known.contains(warning)) {
        output::note(format!("{}/{}: {warning}", workload.namespace(), Target::of(workload)));
    }
    let always_run = !matches!(workload.kind, Kind::JOB | Kind::CRON_JOB);
    WorkloadChange {
        key: Address::new(workload.kind, workload.namespace(), workload.name()),
        changes,
        pods: Pods { replicas: workload.replicas(), always_run, old, new },
        problems: Vec::new(),
    }
}
