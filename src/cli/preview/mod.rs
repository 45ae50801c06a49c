//! What `render` and `explain` share: the objects of the input, and the policies and namespaces that they meet.

mod accounts;
mod config_maps;
mod contents;

mod copies;
mod live;
mod plugins;

mod policy_context;
pub mod population;
mod workload;

pub use contents::{BuiltEnvironment, Contents, Item, PackedItem, meant_type, pod_groups};

pub use copies::KnownSources;
pub use live::{Extent, if_allowed};
pub use policy_context::{NextPod, PolicyContext};
pub use workload::KINDS_IN_WORDS;

use super::CommandError;
use super::connection::{Connection, NamespaceFlag};
use super::input::Files;
use crate::cluster::Api;
use crate::manifest::schema::UnknownFields;

/// The flags that say what to read, to be flattened into a command's arguments.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct PreviewFlags {
    #[command(flatten)]
    pub files: Files,
    #[command(flatten)]
    pub namespace: NamespaceFlag,
    /// What to do with an unknown field in a policy or an Environment
    #[arg(long, value_enum, default_value = "strict", value_name = "MODE")]
    validate: UnknownFields,
    /// Also read the cluster's policies, namespaces, LimitRanges, RuntimeClasses and ConfigMaps; the input's take their place by name
    #[arg(long, help_heading = "Cluster")]
    pub live: bool,
    #[command(flatten)]
    pub connection: Connection,
}

impl PreviewFlags {
    /// `namespace` is for objects that name none.
    pub fn read(&self, namespace: &str) -> Result<Contents, CommandError> {
        self.files.read(|objects, findings| Contents::read(objects, namespace, self.validate, findings))
    }

    /// Reads the files, and with `--live` the cluster. `has_targets` is for pods that are in that, and not in the files.
    pub async fn load(&self, has_targets: bool) -> Result<(Vec<PackedItem>, PolicyContext), CommandError> {
        if !self.live && self.connection.is_given() {
            return Err("with -f, --as, --context and --kubeconfig are for --live; add it, or remove them".into());
        }
        let client = if self.live { Some(self.connection.client().await?) } else { None };
        let namespace = client.as_ref().map_or(self.namespace.offline(), |client| self.namespace.in_cluster(client));
        let mut contents = self.read(namespace)?;
        let items = std::mem::take(&mut contents.items);
        contents.pod_namespaces.extend(has_targets.then(|| namespace.to_owned()));
        if let Some(tool) = contents.other_tool.filter(|_| items.is_empty()) {
            let message =
                format!("the input is written for {tool}; pipe `podtailor convert -f FILE` into this command");
            return Err(message.into());
        }
        let context = match client {
            Some(client) => {
                let api = Api::new(client);
                let mut context = PolicyContext::of_cluster(&api, Extent::Input, contents).await?;
                context.read_what_pods_name(&api, items.iter().flat_map(|item| item.unpack().into_workloads())).await?;
                context
            }
            None => PolicyContext::of_input(contents),
        };
        for item in &items {
            let PackedItem::Policy(name) = item else { continue };
            context.policies.get(name).map_or(Ok(()), |policy| context.sources.check(policy))?;
        }
        Ok((items, context))
    }
}
