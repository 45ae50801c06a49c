//! `podtailor explain`: what each policy does to a pod, or why it does nothing.
//!
//! `topic` and `running` gather the answer from the webhook's own code, `fields` and `mismatch` put it in words, and
//! `display` lays it out.

mod copies;
mod display;
mod fields;
mod leftovers;
mod mismatch;
mod report;
mod running;
mod topic;

use std::collections::HashMap;

use kube::api::ListParams;
use serde::Deserialize;
use serde_json::{Value, json};

use self::display::Explanation;
use self::topic::Topic;
use super::preview::{
    BuiltEnvironment, Contents, Extent, Item, KINDS_IN_WORDS, PackedItem, PolicyContext, PreviewFlags, if_allowed,
};
use super::target::Target;
use super::{CommandError, Exit, connection, output};
use crate::api::{Environment, FieldProblem, Kind, Selector};
use crate::cluster::Api;
use crate::inventory::{Key, PodSource, SlimPod};
use crate::manifest::ManifestFormat;
use crate::pod::text;

const EXAMPLES: &str = "\
Examples:
  podtailor explain pod/web-0
  podtailor explain -n shop deploy/web penv/python
  podtailor explain pdef/corporate-ca
  podtailor explain -f policies.yaml -f pod.yaml
  podtailor explain deploy/web --live -f edited-policy.yaml";

/// Say what each policy does to a pod, or which pods have a policy
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct ExplainArgs {
    /// A pod, a workload or an Environment, such as pod/web-0, deploy/web or penv/python, or one policy, such as pdef/proxy; with -f, one of the input's, or with --live the cluster's
    #[arg(value_name = "KIND/NAME", required_unless_present = "filename")]
    targets: Vec<Target>,
    /// Print it for programs
    #[arg(short, long, value_enum, value_name = "FORMAT")]
    output: Option<ManifestFormat>,
    #[command(flatten)]
    sources: PreviewFlags,
}

pub fn run(args: ExplainArgs) -> Result<Exit, CommandError> {
    match &args.targets[..] {
        [target] if target.kind.is_policy() => return report::run(target, &args),
        targets if targets.iter().any(|target| target.kind.is_policy()) => {
            return Err("a policy has a report of its own; name it alone".into());
        }
        _ => {}
    }
    if args.sources.files.is_empty() {
        let (topics, context) = connection::block_on(async {
            let api = Api::new(args.sources.connection.client().await?);
            let namespace = args.sources.namespace.in_cluster(api.client());
            let topics = of_cluster(&api, namespace, &args.targets).await?;
            let input = Contents::of_pods_in(namespace);
            let mut context = PolicyContext::of_cluster(&api, Extent::Namespace(namespace), input).await?;
            context.read_what_pods_name(&api, topics.iter().map(|topic| &topic.workload)).await?;
            Ok((topics, context))
        })?;
        return print(topics.iter().map(|topic| topic.explain(&context)), args.output);
    }
    let (items, mut context) = connection::block_on(args.sources.load(!args.targets.is_empty()))?;
    let (topics, absent) = topics_of(&items, &args.targets)?;
    if !args.sources.live {
        if let Some(absent) = absent.first() {
            return Err(format!("the input has no {absent}; to explain the cluster's, add --live").into());
        }
        return print(topics.map(|topic| topic.explain(&context)), args.output);
    }
    let mut topics = Vec::from_iter(topics);
    connection::block_on(async {
        let api = Api::new(args.sources.connection.client().await?);
        // A piped pod comes without its owner, which tells its own values from the policies'.
        for topic in topics.iter_mut().filter(|topic| topic.owner.is_none() && running::is_running_pod(&topic.workload))
        {
            look_around(topic, &api).await?;
        }
        let live = of_cluster(&api, args.sources.namespace.in_cluster(api.client()), &absent).await?;
        context.read_what_pods_name(&api, live.iter().map(|topic| &topic.workload)).await?;
        topics.extend(live);
        Ok(())
    })?;
    print(topics.iter().map(|topic| topic.explain(&context)), args.output)
}

fn print(
    explanations: impl Iterator<Item = Explanation>,
    format: Option<ManifestFormat>,
) -> Result<Exit, CommandError> {
    let (width, gap) = (output::width(), |index| if index == 0 { "" } else { "\n" });
    match format {
        Some(format) => output::print(&output::items(format, explanations.map(|it| json!(it)).collect()))?,
        None => {
            output::print_all(explanations.enumerate().map(|(index, it)| format!("{}{}", gap(index), it.show(width))))?
        }
    }
    Ok(Exit::Done)
}

/// Those that `targets` name, or all; and the targets that the input lacks.
/// A saved pod gets its owner, if that was saved with it.
fn topics_of<'a>(
    items: &'a [PackedItem],
    targets: &'a [Target],
) -> Result<(impl Iterator<Item = Topic>, Vec<Target>), CommandError> {
    let uid = |metadata: &Value| metadata["uid"].as_str().map(str::to_owned);
    let all = || items.iter().flat_map(|item| Topic::all_of(item.unpack()).into_iter().map(move |it| (item, it)));
    let (mut owners, mut absent) = (HashMap::new(), targets.to_vec());
    for (item, topic) in all() {
        absent.retain(|target| *target != topic.title);
        let PodSource { kind, value, .. } = &topic.workload;
        owners.extend(uid(&value["metadata"]).filter(|_| *kind != Kind::POD).map(|uid| (uid, item)));
    }
    if targets.is_empty() && all().next().is_none() {
        return Err(format!("nothing to explain; add an Environment, {KINDS_IN_WORDS} with -f").into());
    }
    let chosen = all().filter(move |(_, it)| targets.is_empty() || targets.contains(&it.title));
    let topics = chosen.map(move |(_, mut topic)| {
        let owner = running::owner_of(topic.workload.pod()).and_then(|(_, reference)| owners.get(&uid(reference)?));
        topic.owner = owner.and_then(|item| Topic::all_of(item.unpack()).pop()).map(|owner| owner.workload);
        topic
    });
    Ok((topics, absent))
}

async fn of_cluster(api: &Api, namespace: &str, targets: &[Target]) -> Result<Vec<Topic>, CommandError> {
    let mut topics = Vec::new();
    for target in targets {
        let absent = || format!("there is no {target} in the namespace {namespace}; check the name and -n");
        let object = api.get(target.kind, &Key::new(namespace, &target.name)).await?.ok_or_else(absent)?;
        topics.extend(item_of(target, object, namespace)?.into_iter().flat_map(Topic::all_of));
    }
    for topic in &mut topics {
        look_around(topic, api).await?;
    }
    Ok(topics)
}

fn item_of(target: &Target, object: Value, namespace: &str) -> Result<Option<Item>, CommandError> {
    if target.kind != Kind::ENVIRONMENT {
        return Ok(PodSource::new(target.kind, object).map(Item::Workload));
    }
    let refused = |why: String| format!("{target} is not valid, so its spec has no effect: {why}");
    let environment = Environment::deserialize(object).map_err(|error| refused(error.to_string()))?;
    let built =
        BuiltEnvironment::new(environment, namespace).map_err(|problems| refused(FieldProblem::join(&problems)))?;
    Ok(Some(Item::Environment(built)))
}

/// Reads a pod's owner, or a workload's pods.
async fn look_around(topic: &mut Topic, api: &Api) -> Result<(), CommandError> {
    let workload = &topic.workload;
    let namespace = workload.namespace();
    if workload.kind == Kind::POD {
        let Some((kind, reference)) = running::owner_of(workload.pod()) else { return Ok(()) };
        let owner = if_allowed(api.get(kind, &Key::new(namespace, text(&reference["name"]))).await)?;
        let owner = owner.filter(|owner| owner["metadata"]["uid"] == reference["uid"]);
        topic.owner = owner.and_then(|owner| PodSource::new(kind, owner));
    } else if let Ok(selector) = Selector::deserialize(&workload.value["spec"]["selector"]) {
        let unfinished = ListParams::default().fields("status.phase!=Succeeded,status.phase!=Failed");
        let pods = if_allowed(api.list(Kind::POD, namespace, unfinished.labels(&selector.to_string())).await)?;
        topic.pods = pods.into_iter().filter(|pod| SlimPod::of_manifest(pod).is_active()).collect();
    }
    Ok(())
}
