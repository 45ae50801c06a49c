//! `podtailor convert`: other tools' manifests as podtailor's.

use super::connection::NamespaceFlag;
use super::input::{Files, Validate};
use super::{Error, Exit, output};
use crate::convert::{self, CONVERTIBLE};
use crate::manifest::{Format, Packed};

const EXAMPLES: &str = "\
Examples:
  podtailor convert -f specs/ > environments.yaml
  podtailor convert -f poddefault.yaml -n lab | podtailor render --diff -n lab -f - -f notebook-pod.yaml
  kubectl get poddefaults.kubeflow.org -A -o yaml | podtailor convert -f -";

/// Turn Fission, Kubeflow and Flyte manifests into podtailor's
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("filename", |files| files.required(true)))]
pub struct Args {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    namespace: NamespaceFlag,
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: Format,
    /// What to do with a field that the other tool does not have
    #[arg(long, value_enum, default_value = "warn", value_name = "MODE")]
    validate: Validate,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let (namespace, unknown) = (args.namespace.name.as_deref(), args.validate.into());
    let converted = args.files.read(|objects, findings| convert::convert(objects, namespace, unknown, findings))?;
    if converted.is_empty() {
        return Err(Error::message(format!("nothing to convert in the input; only {CONVERTIBLE} are converted")));
    }
    output::print_all(args.output.print(converted.iter().map(Packed::unpack)))?;
    Ok(Exit::Done)
}
