//! The flags that choose a cluster, and the connection to it. Offline commands call nothing here.

use std::env;
use std::fmt::Display;
use std::path::PathBuf;
use std::time::Duration;

use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};

use super::CommandError;
use crate::api::names;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// `--kubeconfig`, `--context` and `--as`, to be flattened into a command's arguments.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(about = None, long_about = None)]
pub struct Connection {
    /// The kubeconfig file [default: $KUBECONFIG, ~/.kube/config, or the pod's service account]
    #[arg(long, value_name = "FILE", help_heading = "Cluster")]
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig context [default: the current one]
    #[arg(long, value_name = "NAME", help_heading = "Cluster")]
    pub context: Option<String>,
    /// The user to act as, such as jane or system:serviceaccount:shop:deployer
    #[arg(long = "as", value_name = "USER", help_heading = "Cluster")]
    user: Option<String>,
    /// A group of that user; may be repeated
    #[arg(long = "as-group", value_name = "GROUP", help_heading = "Cluster", requires = "user")]
    groups: Vec<String>,
}

impl Connection {
    pub fn is_given(&self) -> bool {
        self.kubeconfig.is_some() || self.context.is_some() || self.user.is_some()
    }

    async fn config(&self) -> Result<Config, CommandError> {
        let refusal = |why: &dyn Display| {
            format!("cannot load the kubeconfig: {why}; check --kubeconfig, KUBECONFIG and --context")
        };
        let kubeconfig = self.read_kubeconfig().map_err(|why| refusal(&why))?;
        // The cluster that this pod runs in never stands in for another that was asked for.
        let names_none = self.kubeconfig.is_none()
            && self.context.is_none()
            && kubeconfig.current_context.is_none()
            && kubeconfig.clusters.is_empty();
        let mut config = if names_none {
            Config::incluster()
                .map_err(|error| refusal(&format!("none names a cluster, and there is no pod's own ({error})")))?
        } else {
            let options = KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
            Config::from_custom_kubeconfig(kubeconfig, &options).await.map_err(|error| refusal(&error))?
        };
        config.connect_timeout = Some(CONNECT_TIMEOUT);
        if self.user.is_some() {
            config.auth_info.impersonate = self.user.clone();
            config.auth_info.impersonate_groups = Some(self.groups.clone());
        }
        Ok(config)
    }

    /// The files merged as kubectl merges them. kube's own `Kubeconfig::read` stops at one that is missing.
    fn read_kubeconfig(&self) -> Result<Kubeconfig, String> {
        let listed = env::var_os("KUBECONFIG").unwrap_or_default();
        let paths = if self.kubeconfig.is_some() {
            Vec::from_iter(self.kubeconfig.clone())
        } else if listed.is_empty() {
            Vec::from_iter(env::home_dir().map(|home| home.join(".kube/config")).filter(|path| path.exists()))
        } else {
            let present = Vec::from_iter(env::split_paths(&listed).filter(|path| path.try_exists().unwrap_or(true)));
            if present.is_empty() {
                return Err(format!("no file of KUBECONFIG={} exists", listed.display()));
            }
            present
        };
        paths.iter().try_fold(Kubeconfig::default(), |merged, path| {
            let next = Kubeconfig::read_from(path).and_then(|mut next| {
                next.current_context.take_if(|name| name.is_empty());
                merged.merge(next)
            });
            // Further lines quote the file, which holds credentials.
            next.map_err(|error| {
                format!("{}: {}", path.display(), error.to_string().lines().next().unwrap_or_default())
            })
        })
    }

    /// The client has no read timeout of its own, because requests and watches each notice a silent server by
    /// themselves.
    pub async fn client(&self) -> Result<Client, CommandError> {
        let client = Client::try_from(self.config().await?);
        Ok(client.map_err(|error| format!("cannot set up the connection to the cluster: {error}"))?)
    }
}

/// `-n`, to be flattened into a command's arguments.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(about = None, long_about = None)]
pub struct NamespaceFlag {
    /// The namespace of objects that name none [default: the context's with a cluster, else "default"]
    #[arg(short = 'n', long = "namespace", id = "namespace", value_name = "NAME", value_parser = namespace_name)]
    pub name: Option<String>,
}

impl NamespaceFlag {
    pub fn offline(&self) -> &str {
        self.name.as_deref().unwrap_or("default")
    }

    pub fn in_cluster<'a>(&'a self, client: &'a Client) -> &'a str {
        self.name.as_deref().unwrap_or_else(|| client.default_namespace())
    }
}

fn namespace_name(text: &str) -> Result<String, &'static str> {
    if names::is_dns_label(text) {
        Ok(text.to_owned())
    } else {
        Err("a namespace's name is 1 to 63 lower-case letters, digits and inner dashes")
    }
}

/// Runs a command's cluster work to its end, on this thread.
pub fn block_on<T>(work: impl Future<Output = Result<T, CommandError>>) -> Result<T, CommandError> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(work);
    // A DNS look-up that hangs must not hold up the exit.
    runtime.shutdown_background();
    outcome
}
