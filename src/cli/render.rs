//! `podtailor render`: what the operator and its webhook would make of the input.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Write;

use console::Style;
use itertools::Itertools;
use serde_json::Value;
use similar::TextDiff;

use super::preview::{BuiltEnvironment, Item, KINDS_IN_WORDS, NextPod, PackedItem, PolicyContext, PreviewFlags};
use super::target::Target;
use super::{CommandError, Exit, connection, output};
use crate::api::copies::CopyKind;
use crate::api::labels;
use crate::fleet::copies::{CopyClaim, wanted_by};
use crate::fleet::owned::{Configuration, PublishedTemplate, Route, WebhookEndpoint};
use crate::inventory::{Key, PodSource};
use crate::manifest::{ManifestFormat, to_yaml};
use crate::merge::{Note, Skip};
use crate::policy::{AcceptedPolicy, PolicySet};

const EXAMPLES: &str = "\
Examples:
  podtailor render -f environment.yaml
  podtailor render --diff -f policy.yaml -f pod.yaml
  helm template shop ./chart | podtailor render --live --diff -f -";

/// Preview policies, Environments, and pods under policies, with no cluster
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("filename", |files| files.required(true)))]
pub struct RenderArgs {
    /// Print only what the policies change in pods and workloads, as a unified diff
    #[arg(long, conflicts_with = "output")]
    diff: bool,
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: ManifestFormat,
    #[command(flatten)]
    sources: PreviewFlags,
}

pub fn run(args: RenderArgs) -> Result<Exit, CommandError> {
    let (items, context) = connection::block_on(args.sources.load(false))?;
    if items.is_empty() {
        return Err(format!("nothing to render; the input has no PodDefaults, Environment, {KINDS_IN_WORDS}").into());
    }
    let items = items.iter().map(PackedItem::unpack);
    if args.diff {
        print_diff(items, &context)?;
    } else {
        let printed = &mut PrintedOnce::default();
        output::print_all(args.output.print(items.flat_map(|item| objects(item, &context, printed))))?;
    }
    Ok(Exit::Done)
}

/// What several policies share stands with the first of them.
#[derive(Default)]
struct PrintedOnce {
    has_shared_configuration: bool,
    copies: HashSet<(CopyKind, Key)>,
}

fn objects<'a>(
    item: Item,
    context: &'a PolicyContext,
    printed: &mut PrintedOnce,
) -> Box<dyn Iterator<Item = Value> + 'a> {
    match item {
        Item::Policy(name) => {
            let policy = context.policies.get(&name);
            let configuration = policy.and_then(|policy| configuration(policy, &context.policies, printed));
            let copies = policy.map(|policy| copies(policy, context, printed)).into_iter().flatten();
            let settled = policy.and_then(AcceptedPolicy::settled);
            Box::new(
                configuration
                    .into_iter()
                    .chain(copies)
                    .chain(settled.into_iter().flat_map(|it| pod_templates(it, context))),
            )
        }
        Item::Environment(BuiltEnvironment { name, parts }) => Box::new(parts.into_iter().flat_map(move |part| {
            let skipped = part.notes.iter().filter_map(Note::warning);
            skipped.for_each(|warning| output::note(format!("environment/{name}: {warning}")));
            part.into_objects()
        })),
        Item::Workload(workload) => Box::new([tailored(workload, context).value].into_iter()),
    }
}

fn configuration(policy: &AcceptedPolicy, policies: &PolicySet, printed: &mut PrintedOnce) -> Option<Value> {
    let configuration = match policies.is_shared(policy) {
        true => (!std::mem::replace(&mut printed.has_shared_configuration, true))
            .then(|| Configuration::Shared(policies.shared().collect()))?,
        false => policy.settings().webhook.enabled.then_some(Configuration::Own(policy))?,
    };
    let installation = policies.installation();
    let endpoint = &WebhookEndpoint::default();
    let route = Route { installation, endpoint, namespace_uid: "", ca_bundle: "", stamp: None, for_pods: true };
    Some(configuration.build(route).0)
}

/// The namespaces that a preview knows of, and that the policy may reach.
fn namespaces_for<'a>(policy: &'a AcceptedPolicy, context: &'a PolicyContext) -> BTreeSet<&'a str> {
    policy
        .namespaces()
        .map_or_else(|| context.namespace_names().collect(), |names| names.iter().map(String::as_str).collect())
}

fn copies<'a>(
    policy: &'a AcceptedPolicy,
    context: &'a PolicyContext,
    printed: &mut PrintedOnce,
) -> impl Iterator<Item = Value> + use<'a> {
    let mut names =
        if policy.all_copies().next().is_some() { namespaces_for(policy, context) } else { BTreeSet::new() };
    // What the operator keeps for itself is of no interest.
    names.remove(&*context.policies.installation().namespace);
    let mut wanted = Vec::from_iter(
        names.into_iter().flat_map(|name| wanted_by(policy, &context.policies, &context.namespace(name))),
    );
    wanted.retain(|it| {
        matches!(it.claim, CopyClaim::LostTo(_)) || printed.copies.insert((it.copy.entry.kind, it.key.clone()))
    });
    wanted.into_iter().filter_map(|wanted| context.sources.printable(&wanted))
}

fn pod_templates<'a>(policy: &'a AcceptedPolicy, context: &'a PolicyContext) -> impl Iterator<Item = Value> + 'a {
    let (spec, installation) = (policy.settings(), context.policies.installation());
    let candidates = if spec.pod_template.enabled { namespaces_for(policy, context) } else { BTreeSet::new() };
    let sharing = Vec::from_iter(context.policies.sharing(policy.pod_template_name()));
    let mut noted = BTreeSet::new();
    candidates.into_iter().filter_map(move |name| {
        let namespace = context.namespace(name);
        let members =
            Vec::from_iter(sharing.iter().copied().filter(|member| installation.publishes(member, &namespace)));
        let rank = members.iter().position(|member| member.name() == policy.name())?;
        let template = PublishedTemplate::new(&members, &namespace);
        let parts = template.left_out(policy).join(", ");
        if !parts.is_empty() && noted.insert(parts.clone()) {
            let (kind, name) = (policy.kind().plural, policy.name());
            output::note(format!("{kind}/{name}: its PodTemplate leaves out what needs a pod's own fields: {parts}"));
        }
        // A shared one stands with the strongest of its policies.
        (rank == 0).then(|| template.published_in(name))
    })
}

fn tailored(mut workload: PodSource, context: &PolicyContext) -> PodSource {
    let NextPod { policies, tailored, .. } = context.tailor_next_pod(&workload);
    if !policies.is_empty() {
        let quiet =
            tailored.notes.iter().filter(|note| note.skip().is_some_and(Skip::is_quiet)).filter_map(Note::warning);
        for warning in tailored.warnings.iter().cloned().chain(quiet) {
            output::note(format!("{}: {warning}", Target::of(&workload)));
        }
        workload.set_next_pod(tailored.pod);
    }
    without_record(workload)
}

/// A saved pod has one, and it would no longer be true.
fn without_record(mut workload: PodSource) -> PodSource {
    if let Some(Value::Object(metadata)) = workload.pod_mut().and_then(|pod| pod.get_mut("metadata"))
        && let Some(Value::Object(annotations)) = metadata.get_mut("annotations")
        && annotations.remove(labels::APPLIED).is_some()
        && annotations.is_empty()
    {
        metadata.remove("annotations");
    }
    workload
}

fn print_diff(items: impl Iterator<Item = Item>, context: &PolicyContext) -> Result<(), CommandError> {
    let (mut has_change, mut has_workload) = (false, false);
    for item in items {
        let Item::Workload(workload) = item else { continue };
        has_workload = true;
        let name = output::clean(&format!("{}/{}", workload.namespace(), Target::of(&workload))).into_owned();
        let before = to_yaml(&without_record(workload.clone()).value);
        let after = to_yaml(&tailored(workload, context).value);
        has_change |= before != after;
        output::print(&diff(&name, &before, &after))?;
    }
    if !has_workload {
        output::note("the input has no pod or workload for the policies to change; add one with -f");
    } else if !has_change {
        output::note("the policies change nothing; `podtailor explain` with the same input says why");
    }
    Ok(())
}

fn diff(name: &str, before: &str, after: &str) -> String {
    let mut text = String::new();
    let diff = TextDiff::from_lines(before, after);
    let unified = diff.unified_diff().header(&format!("a/{name}"), &format!("b/{name}")).to_string();
    for (number, line) in unified.lines().enumerate() {
        let style = match line.chars().next() {
            _ if number < 2 => Style::new().bold(),
            Some('+') => Style::new().green(),
            Some('-') => Style::new().red(),
            Some('@') => Style::new().cyan(),
            _ => Style::new(),
        };
        _ = writeln!(text, "{}", style.apply_to(line));
    }
    text
}
