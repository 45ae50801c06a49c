//! Reads a cluster's objects as raw JSON, so that fields from a newer Kubernetes survive.

use k8s_openapi::api::admissionregistration::v1::MutatingWebhookConfiguration;
use k8s_openapi::api::core::v1::Namespace;
use k8s_openapi::api::scheduling::v1::PriorityClass;
use kube::Client;
use kube::api::{Api, ApiResource, DynamicObject, ListParams};
use serde_json::{Value, json};

use crate::api::{Selector, labels};
use crate::cli::target::Kind;
use crate::cli::{Error, output};

const PAGE_SIZE: u32 = 500;
const UNFINISHED: &str = "status.phase!=Succeeded,status.phase!=Failed";

pub struct Reader(pub Client);

impl Reader {
    /// For what an answer can do without: a refusal is a note, and gives nothing.
    pub fn if_allowed<T: Default>(outcome: Result<T, Error>) -> Result<T, Error> {
        match outcome {
            Err(Error::Cluster { action, source }) if matches!(&*source, kube::Error::Api(it) if it.code == 403) => {
                output::note(format!("you may not {action}, so the answer may be incomplete"));
                Ok(T::default())
            }
            other => other,
        }
    }

    /// None when there is no such object.
    pub async fn get(&self, kind: Kind, namespace: &str, name: &str) -> Result<Option<Value>, Error> {
        let api = Api::<DynamicObject>::namespaced_with(self.0.clone(), namespace, &kind.resource());
        let object = api.get_opt(name).await.map_err(|error| Error::cluster(format!("read {kind} {name}"), error))?;
        Ok(object.map(|object| json!(object)))
    }

    pub async fn policies(&self) -> Result<Vec<Value>, Error> {
        self.list(&Kind::PodDefaults.resource(), None, ListParams::default()).await.map_err(|error| match error {
            kube::Error::Api(status) if status.code == 404 => {
                Error::message("the cluster has no PodDefaults resource; install podtailor, or check --context")
            }
            error => Error::cluster("list the policies", error),
        })
    }

    /// The one with this name, or all.
    pub async fn namespaces(&self, name: Option<&str>) -> Result<Vec<Value>, Error> {
        let resource = ApiResource::erase::<Namespace>(&());
        let found = match name {
            // Those who may read their own namespace often may not list them.
            Some(name) => (Api::<DynamicObject>::all_with(self.0.clone(), &resource).get_opt(name).await)
                .map(|found| Vec::from_iter(found.map(|namespace| json!(namespace)))),
            None => self.list(&resource, None, ListParams::default()).await,
        };
        found.map_err(|error| Error::cluster("read the labels of namespaces", error))
    }

    pub async fn webhook_configurations(&self) -> Result<Vec<Value>, Error> {
        let resource = ApiResource::erase::<MutatingWebhookConfiguration>(&());
        let ours = ListParams::default().labels(&format!("{}={}", labels::MANAGED_BY, labels::MANAGER));
        self.list(&resource, None, ours).await.map_err(|error| Error::cluster("list the webhook configurations", error))
    }

    pub async fn default_priority_class(&self) -> Result<Option<String>, Error> {
        let classes = self.list(&ApiResource::erase::<PriorityClass>(&()), None, ListParams::default()).await;
        let classes = classes.map_err(|error| Error::cluster("list the priority classes", error))?;
        let default = classes.iter().find(|class| class["globalDefault"] == true);
        Ok(default.and_then(|class| class["metadata"]["name"].as_str()).map(str::to_owned))
    }

    /// Those that still run, and are not on their way out.
    pub async fn pods(&self, namespace: &str, selector: &Selector) -> Result<Vec<Value>, Error> {
        let rules = Vec::from_iter(selector.requirements().map(|rule| rule.to_string()));
        let wanted = ListParams::default().labels(&rules.join(",")).fields(UNFINISHED);
        let pods = self.list(&Kind::Pod.resource(), Some(namespace), wanted).await;
        let mut pods = pods.map_err(|error| Error::cluster(format!("list the pods in {namespace}"), error))?;
        pods.retain(|pod| pod["metadata"]["deletionTimestamp"].is_null());
        Ok(pods)
    }

    /// Every object of a kind, in one namespace or in the cluster.
    pub async fn all(&self, resource: &ApiResource, namespace: Option<&str>) -> Result<Vec<Value>, Error> {
        let place = namespace.map(|namespace| format!(" in {namespace}")).unwrap_or_default();
        let objects = self.list(resource, namespace, ListParams::default()).await;
        objects.map_err(|error| Error::cluster(format!("list the {}{place}", resource.plural), error))
    }

    async fn list(
        &self,
        resource: &ApiResource,
        namespace: Option<&str>,
        wanted: ListParams,
    ) -> kube::Result<Vec<Value>> {
        let api: Api<DynamicObject> = match namespace {
            Some(namespace) => Api::namespaced_with(self.0.clone(), namespace, resource),
            None => Api::all_with(self.0.clone(), resource),
        };
        let (mut objects, mut wanted) = (Vec::new(), wanted.limit(PAGE_SIZE));
        loop {
            let page = api.list(&wanted).await?;
            objects.extend(page.items.iter().map(|object| json!(object)));
            match page.metadata.continue_.filter(|token| !token.is_empty()) {
                Some(token) => wanted = wanted.continue_token(&token),
                None => return Ok(objects),
            }
        }
    }
}
