//! `podtailor explain`: what each policy does to a pod, or why it does nothing.
//!
//! `subject` and `running` gather the answer from the webhook's own code, `fields` and `mismatch` put it in words, and
//! `display` lays it out.

mod display;
mod fields;
mod mismatch;
mod running;
mod subject;
mod wording;

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use super::preview::{BuiltEnvironment, Contents, Item, KINDS_IN_WORDS, PackedItem, Reader, Sources, Workload, World};
use super::target::{Kind, Target};
use super::{Error, Exit, cluster, output};
use crate::api::{Environment, Problem, Selector};
use crate::merge::text;
use display::Explanation;
use subject::Subject;

const EXAMPLES: &str = "\
Examples:
  podtailor explain pod/web-0
  podtailor explain -n shop deploy/web penv/python
  podtailor explain -f policies.yaml -f pod.yaml";

/// Say what each policy does to a pod, or why it does nothing
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A pod, a workload or an Environment, such as pod/web-0, deploy/web or penv/python; with -f, one of the input's
    #[arg(value_name = "KIND/NAME", value_parser = has_pods, required_unless_present = "filename")]
    targets: Vec<Target>,
    #[command(flatten)]
    sources: Sources,
}

fn has_pods(text: &str) -> Result<Target, String> {
    match text.parse()? {
        Target { kind: Kind::PodDefaults, name } => {
            Err(format!("name a pod or a workload; for the policy's own state, run `podtailor status pdef/{name}`"))
        }
        target => Ok(target),
    }
}

pub fn run(args: Args) -> Result<Exit, Error> {
    if args.sources.files.is_empty() {
        print(cluster::block_on(of_cluster(&args))?.into_iter())?;
    } else {
        let (items, world) = cluster::block_on(args.sources.load())?;
        print(subjects_of(&items, &args.targets)?.map(|subject| subject.explain(&world)))?;
    }
    Ok(Exit::Done)
}

fn print(explanations: impl Iterator<Item = Explanation>) -> Result<(), Error> {
    let width = output::width();
    let gap = |index| if index == 0 { "" } else { "\n" };
    output::print_all(explanations.enumerate().map(|(index, it)| format!("{}{}", gap(index), it.show(width))))
}

/// Those that `targets` name, or all. A saved pod gets its owner, if that was saved with it.
fn subjects_of(items: &[PackedItem], targets: &[Target]) -> Result<impl Iterator<Item = Subject>, Error> {
    let uid = |metadata: &Value| metadata["uid"].as_str().map(str::to_owned);
    let is_named = |subject: &Subject, target: &Target| subject.title == target.to_string();
    let all = || items.iter().flat_map(|item| Subject::all_of(item.unpack()).into_iter().map(move |it| (item, it)));
    let (mut owners, mut absent) = (HashMap::new(), Vec::from_iter(targets));
    for (item, subject) in all() {
        absent.retain(|target| !is_named(&subject, target));
        let Workload { kind, value, .. } = &subject.workload;
        owners.extend(uid(&value["metadata"]).filter(|_| *kind != Kind::Pod).map(|uid| (uid, item)));
    }
    if let Some(absent) = absent.first() {
        return Err(Error::message(format!("the input has no {absent}; to explain the cluster's, leave out -f")));
    }
    if all().next().is_none() {
        return Err(Error::message(format!("nothing to explain; add an Environment, {KINDS_IN_WORDS} with -f")));
    }
    let chosen = all().filter(move |(_, it)| targets.is_empty() || targets.iter().any(|target| is_named(it, target)));
    Ok(chosen.map(move |(_, mut subject)| {
        let owner = running::owner_of(subject.workload.pod()).and_then(|(_, reference)| owners.get(&uid(reference)?));
        subject.owner = owner.and_then(|item| Subject::all_of(item.unpack()).pop()).map(|owner| owner.workload);
        subject
    }))
}

async fn of_cluster(args: &Args) -> Result<Vec<Explanation>, Error> {
    let reader = Reader(args.sources.connection.client().await?);
    let namespace = args.sources.namespace.in_cluster(&reader.0);
    let mut subjects = Vec::new();
    for target in &args.targets {
        let absent =
            || Error::message(format!("there is no {target} in the namespace {namespace}; check the name and -n"));
        let object = reader.get(target.kind, namespace, &target.name).await?.ok_or_else(absent)?;
        subjects.extend(item_of(target, object, namespace)?.into_iter().flat_map(Subject::all_of));
    }
    for subject in &mut subjects {
        look_around(subject, &reader).await?;
    }
    let mut input = Contents::default();
    input.pod_namespaces.insert(namespace.to_owned());
    let world = World::of_cluster(&reader, Some(namespace), input).await?;
    Ok(subjects.iter().map(|subject| subject.explain(&world)).collect())
}

fn item_of(target: &Target, object: Value, namespace: &str) -> Result<Option<Item>, Error> {
    if target.kind != Kind::Environment {
        return Ok(Workload::new(target.kind, object).map(Item::Workload));
    }
    let refused = |why: String| Error::message(format!("{target} is not valid, so its spec has no effect: {why}"));
    let environment = Environment::deserialize(object).map_err(|error| refused(error.to_string()))?;
    let built = BuiltEnvironment::new(environment, namespace).map_err(|problems| refused(Problem::join(&problems)))?;
    Ok(Some(Item::Environment(built)))
}

/// Reads a pod's owner, or a workload's pods.
async fn look_around(subject: &mut Subject, reader: &Reader) -> Result<(), Error> {
    let workload = &subject.workload;
    let namespace = workload.namespace();
    if workload.kind == Kind::Pod {
        let Some((kind, reference)) = running::owner_of(workload.pod()) else { return Ok(()) };
        let owner = Reader::if_allowed(reader.get(kind, namespace, text(&reference["name"])).await)?;
        let owner = owner.filter(|owner| owner["metadata"]["uid"] == reference["uid"]);
        subject.owner = owner.and_then(|owner| Workload::new(kind, owner));
    } else if let Ok(selector) = Selector::deserialize(&workload.value["spec"]["selector"]) {
        subject.pods = Reader::if_allowed(reader.pods(namespace, &selector).await)?;
    }
    Ok(())
}
