//! `status --outdated`: the workloads with pods that lack a policy's current revision.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use itertools::Itertools;
use kube::Client;
use serde_json::json;

use crate::api::Kind;
use crate::cli::preview::{Contents, Extent, PolicyContext};
use crate::cli::verdicts::{Judge, ObjectSelection, ReportFormat, SelectionScope, VerdictReport, VerdictRow, Watches};
use crate::cli::{CommandError, Exit, output, wording};
use crate::cluster::{Api, ContentJudge};
use crate::inventory::record::AppliedPolicies;
use crate::inventory::{SlimPod, Timestamp};
use crate::readiness::Verdict;

/// How many pods a note names.
const NAMED: usize = 5;

struct OutdatedPods<'a> {
    row: VerdictRow,
    pods: usize,
    of_pods: usize,
    policies: BTreeSet<String>,
    /// The lacking policies that were already in force when a pod was created without them.
    missed: BTreeSet<&'a str>,
}

pub async fn show(format: ReportFormat, selection: &ObjectSelection, client: Client) -> Result<Exit, CommandError> {
    if format == ReportFormat::Name && selection.spans_namespaces() {
        // kubectl would restart the workloads of those names in its own namespace.
        return Err("-o name gives no namespaces; take one at a time with -n, or use -o json".into());
    }
    let extent = selection.only_namespace().map_or(Extent::Cluster, Extent::Namespace);
    let api = Api::new(client.clone());
    let mut context = PolicyContext::of_cluster(&api, extent, Contents::default()).await?;
    context.read_accounts(&api, context.namespace_names().map(str::to_owned).collect()).await?;
    let context = &context;
    let (policies, accounts) = (context.policies.clone(), context.accounts.clone());
    let content: ContentJudge = Arc::new(move |pod, namespace| {
        policies.content_rules_met(pod, namespace, &|name| accounts.get(namespace, name))
    });
    let watches = Watches::start(client, selection, Some(content)).await?;
    let judge = &watches.judge;

    let mut found = Vec::new();
    let mut examined = HashSet::new();
    for row in judge.rows(selection, Timestamp::now()) {
        match judge.pods_of(&row.key) {
            Some(pods) => {
                examined.extend(pods.iter().map(|pod| pod.meta.uid.clone()));
                found.extend(OutdatedPods::among(row, &pods, context));
            }
            None if row.verdict == Verdict::not_found_in(&row.key.namespace) => {
                output::note(format!("{} does not exist", row.key))
            }
            None if matches!(selection.scope, SelectionScope::Named(_)) => {
                output::note(format!("passing over {}, which has no pods of its own; name a workload", row.key));
            }
            None => {}
        }
    }
    if matches!(selection.scope, SelectionScope::Matching { selector: None, .. }) {
        note_strays(judge.pods().filter(|pod| !examined.contains(&pod.meta.uid) && !context.outdated(pod).is_empty()));
    }
    note_unread(judge, context);

    let report = VerdictReport::new(format, selection);
    match format {
        ReportFormat::Table if found.is_empty() => output::note("no workload has outdated pods"),
        ReportFormat::Table => output::print(&table(report, &found))?,
        ReportFormat::Json | ReportFormat::Yaml => {
            output::print(&report.items(found.iter().map(OutdatedPods::item).collect()))?
        }
        ReportFormat::Name => {
            let rows = found.into_iter().map(|outdated| outdated.row);
            let (jobs, restartable): (Vec<_>, Vec<_>) = rows.partition(|row| row.key.kind == Kind::JOB);
            jobs.iter().for_each(|job| output::note(format!("leaving out {}: a Job cannot be restarted", job.key)));
            output::print(&report.of(&restartable))?;
        }
    }
    Ok(Exit::Done)
}

fn note_unread(judge: &Judge, context: &PolicyContext) {
    let records = BTreeSet::from_iter(judge.pods().filter_map(|pod| pod.applied.clone()));
    let names = records.iter().flat_map(|record| AppliedPolicies::new(record).policies()).map(|(name, _)| name);
    let unread = names.filter(|name| !context.can_read(name)).sorted().dedup().join(", ");
    if !unread.is_empty() {
        output::note(format!(
            "the pods also have {unread}, which you may not read; pods that only those have outdated are not listed"
        ));
    }
}

/// Notes the outdated pods that belong to no workload. A policy's own count includes them, so an empty list of
/// workloads must not read as "none".
fn note_strays(pods: impl Iterator<Item = Arc<SlimPod>>) {
    let names = Vec::from_iter(pods.map(|pod| format!("{}/{}", pod.meta.namespace, pod.meta.name)).sorted().dedup());
    if !names.is_empty() {
        let named = wording::first_of(&names, NAMED);
        output::note(format!("these pods are outdated too, and belong to no such workload: {named}"));
    }
}

fn table(report: VerdictReport, found: &[OutdatedPods<'_>]) -> String {
    let body = found.iter().map(|OutdatedPods { row, pods, of_pods, policies, missed }| {
        let mark = |name: &str| if missed.contains(name) { " (missed)" } else { "" };
        let policies = policies.iter().map(|name| format!("{name}{}", mark(name))).join(",");
        [report.cells(row), vec![format!("{pods}/{of_pods}"), output::clean(&policies).into_owned()]].concat()
    });
    output::table(&[report.header(&["OUTDATED", "POLICIES"])].into_iter().chain(body).collect::<Vec<_>>())
}

impl<'a> OutdatedPods<'a> {
    fn among(row: VerdictRow, pods: &[Arc<SlimPod>], context: &'a PolicyContext) -> Option<Self> {
        let lacking: Vec<_> =
            pods.iter().map(|pod| context.outdated(pod)).filter(|lacked| !lacked.is_empty()).collect();
        (!lacking.is_empty()).then(|| Self {
            row,
            pods: lacking.len(),
            of_pods: pods.iter().filter(|pod| pod.is_active()).count(),
            policies: lacking.iter().flatten().cloned().collect(),
            missed: pods.iter().filter(|pod| pod.is_active()).flat_map(|pod| context.missed(pod)).collect(),
        })
    }

    fn item(&self) -> serde_json::Value {
        let mut item = VerdictReport::item(&self.row);
        item["outdated"] = json!({"pods": self.pods, "policies": self.policies});
        if !self.missed.is_empty() {
            item["outdated"]["missed"] = json!(self.missed);
        }
        item
    }
}
