//! Turns Fission's Environments, Kubeflow's PodDefaults and Flyte's PodTemplates into podtailor's resources.
//!
//! Each object is read leniently against its tool's schema, rewritten by that tool's module, and then checked as
//! `render` would check it. Errors and notes point into the original.

mod draft;
mod fission;
mod flyte;
mod kubeflow;

use std::collections::HashSet;
use std::collections::hash_map::{Entry, HashMap};

use serde_json::Value;

use crate::api::{Environment, PodDefaults, Problem, labels};
use crate::manifest::schema::{self, Rules, Unknown, resource};
use crate::manifest::{self, Diagnostic, Findings, Object, Packed};
use crate::{defaults, environment};
use draft::Draft;

pub const CONVERTIBLE: &str = "Fission Environments, Kubeflow PodDefaults and v1 PodTemplates";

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

fn tool_for(object: &Object) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| tool.api_version == object.api_version() && tool.kind == object.kind())
}

/// The name of the tool that `object` is written for, if it can be converted.
pub fn tool_of(object: &Object) -> Option<&'static str> {
    tool_for(object).map(|tool| tool.name)
}

/// The resources that `objects` become, in their order. `namespace` is for those that name none.
pub fn convert(
    objects: impl Iterator<Item = Object>,
    namespace: Option<&str>,
    unknown: Unknown,
    findings: &mut Findings,
) -> Vec<Packed<Value>> {
    let mut converted = Vec::new();
    let mut said = HashSet::new();
    let mut origins: HashMap<String, String> = HashMap::new();
    for object in objects {
        let object = &object;
        let Some(tool) = tool_for(object) else {
            let message = format!("passed over, since only {CONVERTIBLE} are converted");
            findings.notes.push(object.diagnose("", message));
            continue;
        };
        if object.kind() == flyte::TOOL.kind && !object.value["metadata"]["labels"][labels::POLICY].is_null() {
            findings.notes.push(object.diagnose("", "passed over, since a policy of podtailor's publishes it"));
            continue;
        }
        let mut draft = Draft::new(object, namespace, &mut said);
        let Some(ours) = convert_one(tool, &mut draft, unknown, findings) else { continue };
        match origins.entry(identity(&ours)) {
            Entry::Vacant(free) => _ = free.insert(object.diagnose("", "").to_string()),
            Entry::Occupied(taken) => findings.errors.push(name_taken(object, taken.get(), &ours)),
        }
        converted.push(Packed::new(&ours));
    }
    converted
}

fn convert_one(tool: &Tool, draft: &mut Draft<'_>, unknown: Unknown, findings: &mut Findings) -> Option<Value> {
    let mut own = Findings::default();
    let checked = schema::check(draft.original, (tool.schema)(), Rules { unknown, lenient: true }, &mut own);
    let ours = checked.is_clean().then(|| (tool.rewrite)(checked.value, draft));
    let refusals = ours.iter().flat_map(refusals_of);
    refusals.for_each(|refusal| draft.refuse_result(&refusal.path, refusal.message));
    own.errors.append(&mut draft.findings.errors);
    own.notes.append(&mut draft.findings.notes);
    // What became of an object that is refused is of no interest yet.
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
    let manifest::Input { objects, errors } = manifest::parse("", ours.to_string());
    let mut findings = Findings { errors, notes: Vec::new() };
    let verdict = |problems: Vec<Problem>| if problems.is_empty() { Ok(()) } else { Err(problems) };
    for object in &objects {
        findings.errors.extend(object.impossible_namespace());
        if object.kind() == fission::TOOL.kind {
            resource::read(object, Unknown::Refuse, &mut findings, |it: Environment| {
                verdict(environment::validate(&it))
            });
        } else {
            resource::read(object, Unknown::Refuse, &mut findings, |it: PodDefaults| verdict(defaults::validate(&it)));
        }
    }
    findings.errors
}

fn identity(ours: &Value) -> String {
    format!("{} {} {}", ours["kind"], ours["metadata"]["namespace"], ours["metadata"]["name"])
}

fn name_taken(object: &Object, earlier: &str, ours: &Value) -> Diagnostic {
    let name = &ours["metadata"]["name"];
    object
        .diagnose("metadata.name", format!("it would be named {name}, and so replace {earlier}; rename or remove one"))
}
