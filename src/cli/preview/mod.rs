//! What `render` and `explain` share: the objects of the input, and the policies and namespaces that they meet.

mod contents;
mod controller;
mod plugins;
mod reader;
mod workload;
mod world;

pub use contents::{BuiltEnvironment, Contents, Item, PackedItem};
pub use reader::Reader;
pub use workload::{KINDS_IN_WORDS, Workload};
pub use world::World;

use super::Error;
use super::cluster::{Connection, Namespace};
use super::input::{Files, Validate};

/// The flags that say what to read, to be flattened into a command's arguments.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Sources {
    #[command(flatten)]
    pub files: Files,
    #[command(flatten)]
    pub namespace: Namespace,
    /// What to do with an unknown field in a PodDefaults or an Environment
    #[arg(long, value_enum, default_value = "strict", value_name = "MODE")]
    validate: Validate,
    /// Also read the cluster's policies, namespaces, LimitRanges and RuntimeClasses; the input's take their place by name
    #[arg(long, help_heading = "Cluster")]
    live: bool,
    #[command(flatten)]
    pub connection: Connection,
}

impl Sources {
    /// Reads the files, and with `--live` the cluster.
    pub async fn load(&self) -> Result<(Vec<PackedItem>, World), Error> {
        if !self.live && (self.connection.context.is_some() || self.connection.kubeconfig.is_some()) {
            return Err(Error::message("with -f, --context and --kubeconfig are for --live; add it, or remove them"));
        }
        let client = if self.live { Some(self.connection.client().await?) } else { None };
        let namespace = client.as_ref().map_or(self.namespace.offline(), |client| self.namespace.in_cluster(client));
        let unknown = self.validate.into();
        let mut contents =
            self.files.read(|objects, findings| Contents::read(objects, namespace, unknown, findings))?;
        let items = std::mem::take(&mut contents.items);
        if let Some(tool) = contents.other_tool.filter(|_| items.is_empty()) {
            let message =
                format!("the input is written for {tool}; pipe `podtailor convert -f FILE` into this command");
            return Err(Error::Message(message));
        }
        let world = match client {
            Some(client) => World::of_cluster(&Reader(client), None, contents).await?,
            None => World::of_input(contents),
        };
        Ok((items, world))
    }
}
