//! `podtailor convert`: other tools' manifests as podtailor's.

use super::connection::NamespaceFlag;
use super::input::Files;
use super::{CommandError, Exit, output};
use crate::convert::{self, CONVERTIBLE, Conversion, Placing};
use crate::manifest::schema::UnknownFields;
use crate::manifest::{ManifestFormat, Packed};

const EXAMPLES: &str = "\
Examples:
  podtailor convert -f specs/ > environments.yaml
  kubectl get clusterpolicies -o yaml | podtailor convert --partial -f -
  podtailor convert -f poddefault.yaml -n lab | podtailor render --diff -n lab -f - -f notebook-pod.yaml
  kubectl get poddefaults.kubeflow.org -A -o yaml | podtailor convert -f -";

/// Turn Kyverno, Gatekeeper, Fission, Kubeflow and Flyte manifests into podtailor's
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("filename", |files| files.required(true)))]
pub struct ConvertArgs {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    namespace: NamespaceFlag,
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: ManifestFormat,
    /// What to do with a field that the other tool does not have
    #[arg(long, value_enum, default_value = "warn", value_name = "MODE")]
    validate: UnknownFields,

    /// Print the Kyverno and Gatekeeper policies that convert whole although others do not; the exit code is still 2
    #[arg(long)]
    partial: bool,
    /// Make team policies of what lives in a namespace: a PodDefault, a PodTemplate, or Kyverno's Policy
    #[arg(long)]
    namespaced: bool,
}

pub fn run(args: ConvertArgs) -> Result<Exit, CommandError> {
    let placing = Placing { namespace: args.namespace.name.as_deref(), as_team_policies: args.namespaced };
    let Conversion { resources, refusals, converted, refused } =
        args.files.read(|objects, findings| convert::convert(objects, placing, args.validate, findings))?;
    if resources.is_empty() && refusals.is_empty() {
        return Err(format!("nothing to convert in the input; only {CONVERTIBLE} are converted").into());
    }
    let is_printed = refusals.is_empty() || args.partial;
    if is_printed {
        output::print_all(args.output.print(resources.iter().map(Packed::unpack)))?;
    }
    refusals.iter().for_each(output::error);
    if converted + refused > 0 {
        let advice = if is_printed || converted == 0 { "" } else { "; --partial prints those" };
        output::note(format!("{converted} of {} mutating policies convert{advice}", converted + refused));
    }
    Ok(if refusals.is_empty() { Exit::Done } else { Exit::Error })
}
