//! Reads one of podtailor's own resources: its schema first, then the rules of its kind.

use itertools::Itertools;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Strictness, UnknownFields, check, known};
use crate::api::poddefaults::WebhookSettings;
use crate::api::{self, FieldProblem, Kind, PodDefaults, team};
use crate::manifest::test_file::TEST_KIND;
use crate::manifest::{Diagnostic, Findings, Manifest};

/// What `accept` makes of the resource, unless something is wrong with it. Its `status` is left out.
pub fn read<T: DeserializeOwned, Accepted>(
    object: &Manifest,
    unknown: UnknownFields,
    findings: &mut Findings,
    accept: impl FnOnce(T) -> Result<Accepted, Vec<FieldProblem>>,
) -> Option<Accepted> {
    let Some(schema) = known::ours(object.kind()) else {
        findings.errors.push(unknown_kind(object));
        return None;
    };
    if object.api_version() != api::API_VERSION {
        let message = format!("this podtailor does not know {}; use {}", object.api_version(), api::API_VERSION);
        findings.errors.push(object.diagnose("apiVersion", message));
        return None;
    }
    let mut checked = check(object, schema, Strictness { unknown, lenient: false }, findings);
    checked.value["status"].take();
    // What is left after a refusal is validated too, so that all errors are reported together.
    let problems = match object.parse_value(&checked.value).map(accept) {
        Ok(Ok(accepted)) => return checked.is_clean().then_some(accepted),
        Ok(Err(problems)) => problems,
        Err(error) => {
            findings.errors.extend(checked.is_clean().then_some(error));
            return None;
        }
    };
    let new = problems.iter().filter(|problem| !checked.explains(problem));
    findings.errors.extend(new.map(|problem| object.diagnose(&problem.path, &problem.message)));
    None
}

/// [`read`], for either kind of policy. `namespace` is for a team's that names none.
pub fn read_policy<Accepted>(
    object: &Manifest,
    namespace: &str,
    unknown: UnknownFields,
    findings: &mut Findings,
    accept: impl FnOnce(PodDefaults) -> Result<Accepted, Vec<FieldProblem>>,
) -> Option<Accepted> {
    let spec = &object.value["spec"];
    let is_a_teams = object.kind() == Kind::TEAM_POLICY.name;
    let is_given = |path: &&str| is_a_teams && !path.split('.').fold(spec, |value, field| &value[field]).is_null();
    let refused = Vec::from_iter(team::CLUSTER_ONLY.into_iter().filter(is_given));
    let message =
        "a team policy is for its own namespace, and shares the fail-open webhook; remove this, or use a PodDefaults";
    findings.errors.extend(refused.iter().map(|path| object.diagnose(&format!("spec.{path}"), message)));
    let accepted = read(object, unknown, findings, |mut policy: PodDefaults| {
        policy.metadata.namespace = is_a_teams.then(|| object.namespace().unwrap_or(namespace).to_owned());
        // The status is read too, because a rollout goes on from the settled spec in it.
        policy.status = Option::deserialize(&object.value["status"]).unwrap_or_default();
        if is_a_teams {
            policy.spec.pod_template.enabled = spec["podTemplate"]["enabled"] == true;
            policy.spec.webhook =
                WebhookSettings { enabled: policy.spec.webhook.enabled, ..WebhookSettings::default() };
        }
        accept(policy)
    });
    if refused.is_empty() { accepted } else { None }
}

/// The error for an object of podtailor's group whose kind is not one of podtailor's.
pub fn unknown_kind(object: &Manifest) -> Diagnostic {
    let advice = match api::nearest(object.kind(), known::our_kinds().chain([TEST_KIND])) {
        Some(kind) => format!("did you mean {kind:?}?"),
        None => format!("use {}", known::our_kinds().join(" or ")),
    };
    object.diagnose("kind", format!("{} has no such kind; {advice}", api::GROUP))
}
