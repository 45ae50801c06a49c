//! `explain pdef/NAME`: which workloads and pods have all of one policy, and why the others do not.

use std::collections::BTreeSet;

use console::style;
use derive_more::Display;
use itertools::Itertools;
use serde::Serialize;
use serde_json::json;

use super::ExplainArgs;
use super::display::{Fate, Row, Section};
use super::fields::LOST_TO_ITSELF;
use super::running::is_running_pod;
use super::topic::Topic;
use crate::admission::{Candidate, Mismatch};
use crate::api::Kind;
use crate::cli::output::{self, clean, table};
use crate::cli::preview::population::{self, PodGroup};
use crate::cli::preview::{Contents, Extent, PolicyContext, pod_groups};
use crate::cli::target::Target;
use crate::cli::wording::{count, first_of};
use crate::cli::{CommandError, Exit, connection};
use crate::cluster::Api;
use crate::inventory::Key;
use crate::policy::AcceptedPolicy;

/// How many of a row's paths the table shows.
const NAMED: usize = 3;

/// The first that fits counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Display)]
#[serde(rename_all = "camelCase")]
#[display(rename_all = "camelCase")]
enum PolicyReach {
    OptedOut,
    RuledOut,
    Missed,
    Outdated,
    Partial,
    Complete,
}

#[derive(Serialize)]
struct ReportRow {
    kind: &'static str,
    namespace: String,
    name: String,
    state: PolicyReach,
    /// The parts of the policy that it lacks.
    paths: Vec<String>,
}

pub fn run(target: &Target, args: &ExplainArgs) -> Result<Exit, CommandError> {
    let (name, mut groups, context) = connection::block_on(gather(target, args))?;
    let policy = policy_named(&name, &context)?;
    if !policy.settings().webhook.enabled {
        output::note(format!("{name} changes no pod, since it only copies or its webhook.enabled is false"));
    }
    if let Some(trouble) = context.stored.get(&name).and_then(|stored| stored.trouble.as_ref()) {
        output::note(format!("{name} is not Ready ({trouble}), so the report is about the spec that pods get now"));
    }
    groups.retain(|group| args.sources.namespace.name.as_deref().is_none_or(|only| only == group.source.namespace()));
    let mut rows = Vec::from_iter(groups.into_iter().filter_map(|group| row(group, policy, &context)));
    rows.sort_by(|one, other| (&one.namespace, one.kind, &one.name).cmp(&(&other.namespace, other.kind, &other.name)));
    output::print(&match args.output {
        Some(format) => output::items(format, rows.iter().map(|row| json!(row)).collect()),
        None => text(target, &rows),
    })?;
    Ok(Exit::Done)
}

fn policy_named<'c>(name: &str, context: &'c PolicyContext) -> Result<&'c AcceptedPolicy, String> {
    context.policies.get(name).ok_or_else(|| {
        match context.stored.get(name).and_then(|stored| stored.trouble.as_ref()) {
            Some(trouble) => format!("{name} is not in force ({trouble})"),
            None if !context.can_read(name) => {
                format!("you may not read {name}; the ClusterRole podtailor-reader allows that")
            }
            None => format!("there is no policy {name}; check the name, and -n for a team's"),
        }
    })
}

/// The policy's full name, and what it may reach: the input's pods and workloads, or else the cluster's.
async fn gather(target: &Target, args: &ExplainArgs) -> Result<(String, Vec<PodGroup>, PolicyContext), CommandError> {
    let flags = &args.sources;
    let name_in =
        |namespace: &str| Key::new(if target.kind == Kind::POLICY { "" } else { namespace }, &target.name).to_string();
    let mut input = Contents::default();
    if !flags.files.is_empty() && !flags.live {
        let (items, context) = flags.load(false).await?;
        let of_teams =
            context.policies.all().filter(|policy| policy.team().is_some() && policy.key().name == target.name);
        let only_team =
            of_teams.exactly_one().ok().and_then(|policy| policy.team()).filter(|_| flags.namespace.name.is_none());
        return Ok((name_in(only_team.unwrap_or(flags.namespace.offline())), pod_groups(&items), context));
    }
    let api = Api::new(flags.connection.client().await?);
    let namespace = flags.namespace.in_cluster(api.client());
    if !flags.files.is_empty() {
        input = flags.read(namespace)?;
    }
    let mut groups = pod_groups(&std::mem::take(&mut input.items));
    let is_narrowed = flags.namespace.name.is_some() || target.kind != Kind::POLICY;
    let mut context = PolicyContext::of_cluster(
        &api,
        if is_narrowed { Extent::Namespace(namespace) } else { Extent::Cluster },
        input,
    )
    .await?;
    let name = name_in(namespace);
    if groups.is_empty() {
        let policy = policy_named(&name, &context)?;
        // Whoever may not list namespaces still gets an answer for their own.
        let known = BTreeSet::from_iter(
            context.namespace_names().chain([namespace]).filter(|it| !is_narrowed || *it == namespace),
        );
        let reached =
            known.into_iter().filter(|it| context.policies.installation().reaches(policy, &context.namespace(it)));
        let reached = reached.map(str::to_owned).collect();
        context.read_what_fills_pods(&api, &reached, &|_| true).await?;
        groups = population::of_cluster(&api, &reached).await?;
    }
    context.read_what_pods_name(&api, groups.iter().map(|group| &group.source)).await?;
    Ok((name, groups, context))
}

/// None outside the policy's namespaces and selector.
fn row(PodGroup { source, pods }: PodGroup, policy: &AcceptedPolicy, context: &PolicyContext) -> Option<ReportRow> {
    let namespace = context.namespace(source.namespace());
    if !context.policies.installation().reaches(policy, &namespace) {
        return None;
    }
    let pod = context.received(&source.next_pod(), &namespace.name);
    let accounts = |name: &str| context.accounts.get(&namespace.name, name);
    let candidate = if is_running_pod(&source) { Candidate::existing_pod(&pod) } else { Candidate::new_pod(&pod) }
        .with_accounts(&accounts);
    let (_, mismatch) =
        context.policies.mismatches(&namespace, &candidate).into_iter().find(|(it, _)| it.name() == policy.name())?;
    // These reasons are found before the selector is looked at.
    let is_selected = policy.pod_rules().all(|rule| rule.holds(candidate.labels));
    let running = Vec::from_iter(
        pods.iter().filter(|pod| !pod["metadata"]["uid"].is_null()).map(|pod| context.slim(pod, &namespace.name)),
    );
    let (kind, name) = (source.kind.name, source.name().to_owned());
    let (state, paths) = match mismatch {
        Some(Mismatch::SkipsAll | Mismatch::SkipsThis) if is_selected => (PolicyReach::OptedOut, Vec::new()),
        Some(Mismatch::Match(_) | Mismatch::Excluded(_) | Mismatch::Condition(..) | Mismatch::PassedOver) => {
            (PolicyReach::RuledOut, Vec::new())
        }
        Some(Mismatch::Disabled) if is_selected => (PolicyReach::RuledOut, Vec::new()),
        Some(Mismatch::OutsideShare) => (PolicyReach::Outdated, Vec::new()),
        Some(Mismatch::TooCostly(_)) if is_selected => (PolicyReach::Partial, Vec::new()),
        Some(_) => return None,
        None => {
            let paths = lacking_paths(&Topic::of(source).explain(context).sections, policy);
            let state = if running.iter().any(|pod| context.missed(pod).contains(&policy.name())) {
                PolicyReach::Missed
            } else if running.iter().any(|pod| context.outdated(pod).iter().any(|name| name == policy.name())) {
                PolicyReach::Outdated
            } else if paths.is_empty() {
                PolicyReach::Complete
            } else {
                PolicyReach::Partial
            };
            (state, paths)
        }
    };
    Some(ReportRow { kind, namespace: namespace.name.clone(), name, state, paths })
}

fn lacking_paths(sections: &[Section], policy: &AcceptedPolicy) -> Vec<String> {
    let rows = |of_policy: bool| {
        sections.iter().filter(move |it| (it.name == policy.name()) == of_policy).flat_map(|it| &it.rows)
    };
    let undoing = Vec::from_iter(rows(false).filter(|row| matches!(row.fate, Fate::Replaced | Fate::Removed)));
    let is_lacking = |row: &&Row| match row.fate {
        Fate::Skipped | Fate::Missing | Fate::Differs => true,
        Fate::Lost => !row.reason.as_ref().is_some_and(|reason| reason.starts_with(LOST_TO_ITSELF)),
        // A later step of another policy can undo what a template has set.
        Fate::Set | Fate::Extended => undoing.iter().any(|later| row.path.is_within(&later.path)),
        _ => false,
    };
    rows(true).filter(is_lacking).map(|row| row.path.to_string()).collect()
}

fn text(policy: &Target, rows: &[ReportRow]) -> String {
    let counts = rows
        .iter()
        .map(|row| row.state)
        .counts()
        .into_iter()
        .sorted()
        .rev()
        .map(|(state, number)| format!("{number} {state}"));
    let totals = if rows.is_empty() { String::new() } else { format!(": {}", counts.format(", ")) };
    let heading = format!("{policy} selects {}{totals}", count(rows.len(), "workload or pod", "workloads and pods"));
    let cells = |ReportRow { kind, namespace, name, state, paths }: &ReportRow| {
        let cells = [
            namespace.clone(),
            format!("{}/{name}", kind.to_ascii_lowercase()),
            state.to_string(),
            first_of(paths, NAMED),
        ];
        Vec::from(cells.map(|cell| clean(&cell).into_owned()))
    };
    let listed =
        rows.iter().filter(|row| !matches!(row.state, PolicyReach::Complete | PolicyReach::RuledOut)).map(cells);
    let lines =
        Vec::from_iter([["NAMESPACE", "NAME", "STATE", "LACKS"].map(str::to_owned).into()].into_iter().chain(listed));
    format!(
        "{}\n{}",
        style(heading).bold(),
        if lines.len() > 1 { format!("\n{}", table(&lines)) } else { String::new() }
    )
}
