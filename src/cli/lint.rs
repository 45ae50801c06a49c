//! `podtailor lint`: what the operator would refuse of policies and Environments, and what is probably a slip.

use std::collections::HashMap;

use console::style;
use itertools::Itertools;

use super::connection::NamespaceFlag;
use super::input::{self, Files};
use super::preview::{Contents, PackedItem, PolicyContext};
use super::wording::count;
use super::{CommandError, Exit, output};
use crate::api::{self, FieldProblem, Kind};
use crate::inventory::Key;
use crate::manifest::schema::{UnknownFields, known};
use crate::manifest::{self, Diagnostic, Manifest};
use crate::pod::{items, name_of};
use crate::policy::clashes::{self, PolicyClash};
use crate::policy::{AcceptedPolicy, slips};

const EXAMPLES: &str = "\
Examples:
  podtailor lint -R -f policies

Exit codes: 0 nothing was found, 1 a warning, 2 an error.";

/// Check policies and Environments for errors and likely slips, with no cluster
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("filename", |files| files.required(true)))]
pub struct LintArgs {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    namespace: NamespaceFlag,
}

pub fn run(args: LintArgs) -> Result<Exit, CommandError> {
    let namespace = args.namespace.offline();
    let mut warnings = Vec::new();
    let mut written = HashMap::new();
    let (mut contents, mut findings) = manifest::read(&args.files.paths, args.files.recursive, |objects, findings| {
        let objects = objects.inspect(|object| {
            let Some(kind) = Kind::of(object.api_version(), object.kind()).filter(|_| object.group() == api::GROUP)
            else {
                return;
            };
            warnings.extend(slips_in(object).into_iter().map(|slip| object.diagnose(&slip.path, slip.message)));
            if kind.is_policy() {
                let team = if kind == Kind::POLICY { "" } else { object.namespace().unwrap_or(namespace) };
                written.insert(Key::new(team, object.name()), object.clone());
            }
        });
        Contents::read(objects, namespace, UnknownFields::Refuse, findings)
    });
    let is_ours = |note: &mut Diagnostic| known::ours(note.object.split('/').next().unwrap_or_default()).is_some();
    warnings.extend(findings.notes.extract_if(.., is_ours));
    // Of two policies with one name, the later counts.
    let policies = Vec::from_iter(contents.policies.iter().rev().unique_by(|policy| policy.key()).cloned());
    warnings.extend(of_policies(&policies, &written));
    warnings.sort();
    warnings.dedup();
    let label = style("warning").yellow().bold();
    output::print_all(warnings.iter().map(|warning| format!("{label}: {}\n", output::clean(&warning.to_string()))))?;
    input::report(findings)?;

    let items = std::mem::take(&mut contents.items);
    let environments = items.iter().filter(|item| matches!(item, PackedItem::Environment(..))).count();
    if policies.is_empty() && environments == 0 {
        return Err("nothing to check; the input has no policy and no Environment".into());
    }
    let context = PolicyContext::of_input(contents);
    if let Some(barred) = policies.iter().find(|policy| context.policies.get(policy.name()).is_none()) {
        return Err(format!("the operator would not put {} in force, as the note above says", barred.name()).into());
    }
    policies.iter().try_for_each(|policy| context.sources.check(policy))?;
    let checked = [count(policies.len(), "policy", "policies"), count(environments, "Environment", "Environments")];
    output::line(format!("{} in {}", count(warnings.len(), "warning", "warnings"), checked.join(" and ")))?;
    Ok(if warnings.is_empty() { Exit::Done } else { Exit::Failed })
}

fn slips_in(object: &Manifest) -> Vec<FieldProblem> {
    let at = |path: &str| path.split('.').fold(&object.value, |value, field| &value[field]);
    let declared = Vec::from_iter(items(at("spec.variables")).iter().map(name_of));
    let specs = ["spec.template.spec", "spec.override.spec", "spec.runtime.podspec", "spec.builder.podspec"];
    let annotations = ["spec.template.metadata.annotations", "spec.override.metadata.annotations"];
    let of_specs = specs.into_iter().flat_map(|path| slips::in_pod_spec(at(path), &declared, path));
    let of_annotations = annotations.into_iter().flat_map(|path| slips::in_annotations(at(path), &declared, path));
    let listed = |path: &'static str| {
        items(at(path)).iter().enumerate().map(move |(index, entry)| (entry, format!("{path}[{index}]")))
    };
    let of_fragments =
        listed("spec.match").chain(listed("spec.exclude")).flat_map(|(entry, path)| slips::in_fragment(entry, &path));
    let of_removals = listed("spec.remove").filter_map(|(entry, path)| slips::in_removal(entry.as_str()?, &path));
    of_specs.chain(of_annotations).chain(of_fragments).chain(of_removals).collect()
}

/// What shows only once the policies are accepted.
fn of_policies(policies: &[AcceptedPolicy], written: &HashMap<Key, Manifest>) -> Vec<Diagnostic> {
    let diagnose =
        |policy: &AcceptedPolicy, it: FieldProblem| Some(written.get(&policy.key())?.diagnose(&it.path, it.message));
    let ignored = policies.iter().flat_map(|policy| policy.ignored().into_iter().filter_map(|it| diagnose(policy, it)));
    let clashing = clashes::among(policies).into_iter().filter_map(|PolicyClash { winner, loser, path }| {
        let message = format!(
            "{} has the same priority and another value here, and wins by its name in a pod that gets both; \
             give one a higher priority, or keep their scopes apart",
            winner.name()
        );
        diagnose(&policies[loser], FieldProblem::new(path, message))
    });
    ignored.chain(clashing).collect()
}
