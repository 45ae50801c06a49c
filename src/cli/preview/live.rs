//! Reads what a preview needs of a cluster, as far as the user's rights go.

use std::collections::BTreeSet;

use futures::{StreamExt, TryStreamExt, stream};
use itertools::concat;
use kube::api::ListParams;
use serde_json::Value;

use crate::api::{Kind, labels};
use crate::cli::{CommandError, output};
use crate::cluster::{self, Api};
use crate::inventory::Key;

const AT_ONCE: usize = 8;

/// Whose pods a command is about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent<'a> {
    Namespace(&'a str),
    /// Those of the input. Its policies can reach any other namespace.
    Input,
    Cluster,
}

pub struct Live {
    /// The cluster's policies, and then the teams'.
    pub policies: Vec<Value>,
    /// The kinds of policy that the user may not read.
    pub unread: Vec<Kind>,
    pub namespaces: Vec<Value>,
    pub leases: Vec<Value>,
}

impl Live {
    /// `named` are the namespaces of the pods, unless they can be in any.
    pub async fn read(api: &Api, extent: Extent<'_>, named: &BTreeSet<String>) -> Result<Self, CommandError> {
        let all = |kind| api.list(kind, "", ListParams::default());
        let namespaces = async {
            let get = async |name: &str| api.get(Kind::NAMESPACE, &Key::cluster(name)).await.map(Vec::from_iter);
            match extent {
                Extent::Cluster => all(Kind::NAMESPACE).await,
                Extent::Namespace(_) => for_each(named, get).await,
                Extent::Input => match all(Kind::NAMESPACE).await {
                    // Those who may read their own namespace often may not list them.
                    refused if is_forbidden(&refused) => for_each(named, get).await,
                    listed => listed,
                },
            }
        };
        let of_teams = async {
            let listed = match extent {
                Extent::Cluster => all(Kind::TEAM_POLICY).await,
                _ => for_each(named, async |name| api.list(Kind::TEAM_POLICY, name, ListParams::default()).await).await,
            };
            // The cluster may not have that CRD yet.
            listed.or_else(|error| if error.is_not_found() { Ok(Vec::new()) } else { Err(error) })
        };
        let leases = async {
            match api.list_ours(Kind::LEASE).await {
                // The ClusterRole podtailor-reader allows the chart's Lease alone.
                refused if is_forbidden(&refused) => {
                    let of_the_chart = ListParams::default().labels(labels::OURS).fields("metadata.name=podtailor");
                    api.list(Kind::LEASE, "", of_the_chart).await
                }
                listed => listed,
            }
        };
        let (of_cluster, of_teams, namespaces, leases) = tokio::join!(all(Kind::POLICY), of_teams, namespaces, leases);
        if of_cluster.as_ref().is_err_and(cluster::Error::is_not_found) {
            return Err("the cluster has no PodDefaults resource; install podtailor, or check --context".into());
        }
        let of_kinds = Kind::POLICIES.into_iter().zip([&of_cluster, &of_teams]);
        let unread = of_kinds.filter(|(_, listed)| is_forbidden(listed)).map(|(kind, _)| kind).collect();
        let mut refused = Vec::new();
        let [of_cluster, of_teams, namespaces, leases] =
            [of_cluster, of_teams, namespaces, leases].map(|outcome| match outcome {
                Err(error) if error.failure.code() == Some(403) => {
                    refused.push(error.action);
                    Ok(Vec::new())
                }
                outcome => outcome,
            });
        if !refused.is_empty() {
            output::note(format!(
                "you may not {}, so the answer may be incomplete; the ClusterRole podtailor-reader grants what the \
                 cluster's policies need, and the chart's policies.readableByAll binds it to everyone",
                refused.join(" or ")
            ));
        }
        Ok(Self { namespaces: namespaces?, leases: leases?, policies: concat([of_cluster?, of_teams?]), unread })
    }
}

async fn for_each(
    namespaces: &BTreeSet<String>,
    read: impl AsyncFn(&str) -> Result<Vec<Value>, cluster::Error>,
) -> Result<Vec<Value>, cluster::Error> {
    stream::iter(namespaces).map(|name| read(name)).buffered(AT_ONCE).try_concat().await
}

fn is_forbidden<T>(outcome: &Result<T, cluster::Error>) -> bool {
    outcome.as_ref().is_err_and(|error| error.failure.code() == Some(403))
}

/// For what an answer can do without: a refusal is a note, and gives nothing.
pub fn if_allowed<T: Default>(outcome: Result<T, cluster::Error>) -> Result<T, CommandError> {
    match outcome {
        Err(error) if error.failure.code() == Some(403) => {
            output::note(format!("you may not {}, so the answer may be incomplete", error.action));
            Ok(T::default())
        }
        other => Ok(other?),
    }
}
