//! Which kinds a cluster serves.

use tokio::time::timeout;

use super::api::TIMEOUT;
use super::{Api, Error, Failure};
use crate::api::{Catalog, Kind};

impl Api {
    /// Lists the cluster's kinds. It takes two requests, which every user may make.
    pub async fn catalog(&self) -> Result<Catalog, Error> {
        let core = self.client().list_core_api_versions_aggregated();
        let others = self.client().list_api_groups_aggregated();
        let answers = async { Ok::<_, Failure>(timeout(TIMEOUT, futures::future::try_join(core, others)).await??) };
        let (core, others) =
            answers.await.map_err(|failure| Error { action: "list the cluster's kinds".to_owned(), failure })?;
        let mut catalog = Catalog::default();
        for group in core.items.into_iter().chain(others.items) {
            let prefix = group.metadata.and_then(|it| it.name).filter(|name| !name.is_empty()).map(|name| name + "/");
            for version in group.versions {
                let api_version = prefix.clone().unwrap_or_default() + &version.version.unwrap_or_default();
                for resource in version.resources.into_iter().filter(|it| it.verbs.iter().any(|verb| verb == "list")) {
                    let Some((name, plural)) = resource.response_kind.and_then(|it| it.kind).zip(resource.resource)
                    else {
                        continue;
                    };
                    let is_namespaced = resource.scope.as_deref() == Some("Namespaced");
                    catalog.add(Kind::served(&api_version, &name, &plural, is_namespaced), resource.short_names);
                }
            }
        }
        Ok(catalog)
    }
}
