//! Turns other tools' manifests into podtailor's resources. Kyverno's and Gatekeeper's have `peers` to themselves.
//!
//! Each object is read leniently against its tool's schema, rewritten by that tool's module, and then checked as
//! `render` would check it. Errors and notes point into the original.

mod draft;
mod fission;
mod flyte;
mod kubeflow;
mod peers;

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::api::{Environment, FieldProblem, labels};
use crate::environment;
use crate::manifest::schema::{self, Strictness, UnknownFields, resource};
use crate::manifest::{self, Diagnostic, Findings, Manifest, Packed};
use crate::policy;
use draft::Draft;
pub use draft::Placing;

use self::peers::PeerInput;

pub const CONVERTIBLE: &str =
    "Fission Environments, Kubeflow PodDefaults, v1 PodTemplates, Kyverno policies and Gatekeeper mutators";

/// How one tool's manifests are read.
struct Tool {
    name: &'static str,
    api_version: &'static str,
    kind: &'static str,
    schema: fn() -> &'static Value,
    /// Takes the original, as it passed `schema`.
    rewrite: fn(Value, &mut Draft<'_>) -> Value,
}

static TOOLS: [Tool; 3] = [fission::TOOL, kubeflow::TOOL, flyte::TOOL];

fn tool_for(object: &Manifest) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| tool.api_version == object.api_version() && tool.kind == object.kind())
}

/// The name of the tool that `object` is written for, if it can be converted.
pub fn tool_of(object: &Manifest) -> Option<&'static str> {
    tool_for(object).map(|tool| tool.name).or_else(|| peers::tool_of(object))
}

#[derive(Default)]
pub struct Conversion {
    /// The converted resources, in the input's order.
    pub resources: Vec<Packed<Value>>,
    /// Why some of Kyverno's and Gatekeeper's objects do not convert. Other tools' faults are among the findings.
    pub refusals: Vec<Diagnostic>,
    /// How many of those two tools' mutations convert whole, and how many do not.
    pub converted: usize,
    pub refused: usize,
}

/// The resources that `objects` become, in their order.
pub fn convert(
    objects: impl Iterator<Item = Manifest>,
    placing: Placing<'_>,
    unknown: UnknownFields,
    findings: &mut Findings,
) -> Conversion {
    let mut conversion = Conversion::default();
    let mut said = HashSet::new();
    let mut origins = HashMap::new();
    let mut of_peers = PeerInput::default();
    let mut resources = Vec::new();
    for (position, object) in objects.enumerate() {
        let Some(object) = &of_peers.take(position, object) else { continue };
        let Some(tool) = tool_for(object) else {
            let message = format!("passed over, since only {CONVERTIBLE} are converted");
            findings.notes.push(object.diagnose("", message));
            continue;
        };
        let has_label = |key: &str| !object.value["metadata"]["labels"][key].is_null();
        if object.kind() == flyte::TOOL.kind && (has_label(labels::POLICY) || has_label(labels::TEAM_POLICY)) {
            findings.notes.push(object.diagnose("", "passed over, since a policy of podtailor's publishes it"));
            continue;
        }
        let mut draft = Draft::new(object, placing, &mut said);
        let Some(ours) = convert_one(tool, &mut draft, unknown, findings) else { continue };
        findings.errors.extend(claim_name(&mut origins, object, &ours));
        resources.push((position, Packed::new(&ours)));
    }
    let (originals, mut shared) = of_peers.in_running_order();
    for (position, object) in &originals {
        let said_before = said.clone();
        let mut draft = Draft::new(object, placing, &mut said);
        let policies = peers::convert(&mut draft, &mut shared);
        let mut own = draft.findings;
        if own.errors.is_empty() {
            own.errors.extend(policies.iter().filter_map(|ours| claim_name(&mut origins, object, ours)));
        }
        if own.errors.is_empty() {
            conversion.converted += usize::from(!policies.is_empty());
            findings.notes.append(&mut own.notes);
            resources.extend(policies.iter().map(|ours| (*position, Packed::new(ours))));
        } else {
            conversion.refused += 1;
            said = said_before;
            conversion.refusals.append(&mut own.errors);
        }
    }
    resources.sort_by_key(|(position, _)| *position);
    Conversion { resources: resources.into_iter().map(|(_, ours)| ours).collect(), ..conversion }
}

/// Records the result's name in `origins`, or gives an error if an earlier result has that name.
fn claim_name(origins: &mut HashMap<String, String>, object: &Manifest, ours: &Value) -> Option<Diagnostic> {
    let name = &ours["metadata"]["name"];
    let identity = format!("{} {} {name}", ours["kind"], ours["metadata"]["namespace"]);
    if let Some(earlier) = origins.get(&identity) {
        let message = format!("it would be named {name}, and so replace {earlier}; rename or remove one");
        return Some(object.diagnose("metadata.name", message));
    }
    origins.insert(identity, object.diagnose("", "").to_string());
    None
}

fn convert_one(tool: &Tool, draft: &mut Draft<'_>, unknown: UnknownFields, findings: &mut Findings) -> Option<Value> {
    let strictness = Strictness { unknown, lenient: true };
    let checked = schema::check(draft.original, (tool.schema)(), strictness, &mut draft.findings);
    let ours = checked.is_clean().then(|| (tool.rewrite)(checked.value, draft));
    let refusals = ours.iter().flat_map(refusals_of);
    refusals.for_each(|refusal| draft.refuse_result(&refusal.path, refusal.message));
    let own = &mut draft.findings;
    // The notes on a refused object are dropped, since its errors have to be fixed first.
    if !own.errors.is_empty() {
        findings.errors.append(&mut own.errors);
        return None;
    }
    own.notes.sort_by_key(|note| (note.path.is_empty(), note.line));
    findings.notes.append(&mut own.notes);
    ours
}

/// What `render` would say against a converted object, by reading it back.
fn refusals_of(ours: &Value) -> Vec<Diagnostic> {
    let manifest::ParsedFile { objects, errors } = manifest::parse("", ours.to_string());
    let mut findings = Findings { errors, notes: Vec::new() };
    let verdict = |problems: Vec<FieldProblem>| if problems.is_empty() { Ok(()) } else { Err(problems) };
    for object in &objects {
        findings.errors.extend(object.impossible_namespace());
        if object.kind() == fission::TOOL.kind {
            let accept = |it: Environment| verdict(environment::validate(&it));
            resource::read(object, UnknownFields::Refuse, &mut findings, accept);
        } else {
            let accept = |it| verdict(policy::validate(&it));
            resource::read_policy(object, "default", UnknownFields::Refuse, &mut findings, accept);
        }
    }
    findings.errors
}
