//! `status --outdated`: the workloads with pods that lack a policy's current revision.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use serde_json::json;

use crate::api::Kind;
use crate::cli::preview::PolicyContext;
use crate::cli::verdicts::{Judge, ObjectSelection, ReportFormat, SelectionScope, VerdictReport, VerdictRow};
use crate::cli::{CommandError, output};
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

pub fn show(
    report: VerdictReport,
    judge: &Judge,
    selection: &ObjectSelection,
    context: &PolicyContext,
) -> Result<(), CommandError> {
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
    match report.format {
        ReportFormat::Table if found.is_empty() => {
            output::note("no workload has outdated pods");
            Ok(())
        }
        ReportFormat::Table => output::print(&table(report, &found)),
        ReportFormat::Json | ReportFormat::Yaml => {
            output::print(&report.items(found.iter().map(OutdatedPods::item).collect()))
        }
        ReportFormat::Name => {
            let rows = found.into_iter().map(|outdated| outdated.row);
            let (jobs, restartable): (Vec<_>, Vec<_>) = rows.partition(|row| row.key.kind == Kind::JOB);
            jobs.iter().for_each(|job| output::note(format!("leaving out {}: a Job cannot be restarted", job.key)));
            output::print(&report.of(&restartable))
        }
    }
}

fn note_unread(judge: &Judge, context: &PolicyContext) {
    let records = BTreeSet::from_iter(judge.pods().filter_map(|pod| pod.applied.clone()));
    let names = records.iter().flat_map(|record| AppliedPolicies::new(record).policies()).map(|(name, _)| name);
    let unread = Vec::from_iter(BTreeSet::from_iter(names.filter(|name| !context.can_read(name))));
    if !unread.is_empty() {
        output::note(format!(
            "the pods also have {}, which you may not read, and so are not judged by",
            unread.join(", ")
        ));
    }
}

/// Notes the outdated pods that belong to no workload. A policy's own count includes them, so an empty list of
/// workloads must not read as "none".
fn note_strays(pods: impl Iterator<Item = Arc<SlimPod>>) {
    let names: BTreeSet<_> = pods.map(|pod| format!("{}/{}", pod.meta.namespace, pod.meta.name)).collect();
    let more = (names.len() > NAMED).then(|| format!("and {} more", names.len() - NAMED));
    let named: Vec<_> = names.into_iter().take(NAMED).chain(more).collect();
    if !named.is_empty() {
        output::note(format!("these pods are outdated too, and belong to no such workload: {}", named.join(", ")));
    }
}

fn table(report: VerdictReport, found: &[OutdatedPods<'_>]) -> String {
    let body = found.iter().map(|OutdatedPods { row, pods, of_pods, policies, missed }| {
        let marked =
            policies.iter().map(|name| format!("{name}{}", if missed.contains(&**name) { " (missed)" } else { "" }));
        let policies = Vec::from_iter(marked).join(",");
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
