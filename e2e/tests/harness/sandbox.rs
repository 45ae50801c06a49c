//! A test's own corner of the cluster: a namespace, policies scoped to it, and their removal afterwards.

use std::{path::PathBuf, sync::Arc};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{Manifest, ValueExt};

pub const OPERATOR_NAMESPACE: &str = "podtailor-system";
/// The label selector of the operator's pods.
pub const OPERATOR_PODS: &str = "app.kubernetes.io/name=podtailor,app.kubernetes.io/component=operator";
/// Named in the chart's `excludeNamespaces`. It exists only if a test makes it.
pub const EXCLUDED_NAMESPACE: &str = "e2e-excluded";
pub const NODE: &str = "node";
/// On each of a test's namespaces, with the name of its first one as the value.
pub const TEST_LABEL: &str = "e2e-test";
/// How the name of everything that a test makes outside its namespace starts.
pub(super) const PREFIX: &str = "e2e-";

/// Acts in one namespace. What it creates anywhere else is deleted when the test ends.
#[derive(Clone)]
pub struct Sandbox {
    pub namespace: String,
    pub client: kube::Client,
    pub(super) user: Option<String>,
    test: Arc<TestState>,
}

struct TestState {
    id: String,
    folder: tempfile::TempDir,
    /// API paths.
    leftovers: Mutex<Vec<String>>,
}

impl Sandbox {
    /// A sandbox whose namespace does not exist yet.
    pub async fn connect() -> Result<Self> {
        let mut config = kube::Config::infer().await?;
        // A retry would hide a refusal that a test is there to see.
        config.default_retry = false;
        // There it goes with the cluster, also after a Ctrl-C.
        let state = std::env::var("CLUSTER_STATE").context("this needs the local cluster")?;
        let folder = tempfile::Builder::new().prefix(PREFIX).rand_bytes(7).tempdir_in(state)?;
        let id = folder.path().file_name().context("no folder name")?.to_string_lossy().to_lowercase();
        let test = Arc::new(TestState { id: id.clone(), folder, leftovers: Mutex::default() });
        Ok(Self { namespace: id, client: config.try_into()?, user: None, test })
    }

    /// The name of the test's first namespace, which starts every name that [`Self::name`] makes.
    pub fn id(&self) -> &str {
        &self.test.id
    }

    /// A name that no other test uses, for a cluster-scoped object.
    pub fn name(&self, suffix: &str) -> String {
        format!("{}-{suffix}", self.id())
    }

    /// The same test, acting in an existing namespace; `""` lists across all.
    pub fn within(&self, namespace: &str) -> Self {
        Self { namespace: namespace.to_owned(), ..self.clone() }
    }

    pub fn operator(&self) -> Self {
        self.within(OPERATOR_NAMESPACE)
    }

    /// The same test, with its API requests made as another user.
    pub fn as_user(&self, user: &str) -> Self {
        Self { user: Some(user.to_owned()), ..self.clone() }
    }

    /// Makes one more namespace for this test, and waits until it can hold pods.
    pub async fn another_namespace(&self, suffix: &str, labels: Value) -> Result<Self> {
        let other = self.within(&self.name(suffix));
        other.create_namespace(labels).await?;
        Ok(other)
    }

    pub async fn create_namespace(&self, labels: Value) -> Result<()> {
        let labels = labels.with(json!({TEST_LABEL: self.id()}));
        self.create(json!({"kind": "Namespace", "metadata": {"name": self.namespace, "labels": labels}})).await?;
        self.wait_exists("ServiceAccount", "default").await.map(drop)
    }

    pub async fn label_namespace(&self, labels: Value) -> Result<()> {
        self.patch("Namespace", &self.namespace, json!({"metadata": {"labels": labels}})).await.map(drop)
    }

    /// A PodDefaults named by [`Self::name`] that cannot reach another test: with no scope it gets this namespace,
    /// and a `namespaceSelector` also asks for [`TEST_LABEL`].
    pub fn policy(&self, suffix: &str, spec: impl Manifest) -> Result<Value> {
        let mut spec = spec.objects(&self.namespace)?.pop().context("the spec is empty")?;
        if !spec["namespaceSelector"].is_null() {
            spec["namespaceSelector"]["matchLabels"][TEST_LABEL] = self.id().into();
        } else if spec["namespaces"].is_null() {
            spec["namespaces"] = json!([self.namespace]);
        }
        let name = self.name(suffix);
        Ok(
            json!({"apiVersion": "podtailor.dev/v1alpha1", "kind": "PodDefaults", "metadata": {"name": name}, "spec": spec}),
        )
    }

    /// A NamespacedPodDefaults in this namespace.
    pub fn team_policy(&self, name: &str, spec: impl Manifest) -> Result<Value> {
        let spec = spec.objects(&self.namespace)?.pop().context("the spec is empty")?;
        let metadata = json!({"name": name, "namespace": self.namespace});
        Ok(
            json!({"apiVersion": "podtailor.dev/v1alpha1", "kind": "NamespacedPodDefaults", "metadata": metadata, "spec": spec}),
        )
    }

    /// A new user with this role in the namespace, once the API server lets them read `kind`.
    pub async fn user_with(&self, role_kind: &str, role: &str, kind: &str) -> Result<Self> {
        let name = self.name(role);
        self.create(json!({
            "kind": "RoleBinding",
            "metadata": {"name": role},
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": role_kind, "name": role},
            "subjects": [{"kind": "User", "name": name}],
        }))
        .await?;
        let user = self.as_user(&name);
        super::eventually("the user's role", async || user.list(kind, "").await).await?;
        Ok(user)
    }

    /// Applies [`Self::policy`], waits until it is Ready, and returns its name.
    pub async fn apply_policy(&self, suffix: &str, spec: impl Manifest) -> Result<String> {
        let policy = self.apply(self.policy(suffix, spec)?).await?;
        self.wait_ready("PodDefaults", policy.name()).await?;
        Ok(policy.name().to_owned())
    }

    /// Writes a file into the test's own folder, and returns its path.
    pub fn file(&self, name: &str, content: &str) -> Result<String> {
        let path = self.folder().join(name);
        std::fs::create_dir_all(path.parent().context("no parent folder")?)?;
        std::fs::write(&path, content)?;
        Ok(path.to_string_lossy().into_owned())
    }

    pub fn folder(&self) -> PathBuf {
        self.test.folder.path().to_owned()
    }

    pub(super) fn owns(&self, namespace: &str) -> bool {
        namespace.starts_with(self.id())
    }

    /// Has the object at this API path deleted when the test ends: for what kubectl or helm made.
    pub fn delete_afterwards(&self, path: String) {
        self.test.leftovers.lock().push(path);
    }

    pub async fn clean_up(&self) -> Result<()> {
        let leftovers = self.test.leftovers.lock().clone();
        for path in leftovers.iter().rev() {
            self.delete_path(path).await?;
            // The namespace controller would wait out each pod's grace period, and the node holds only 110.
            if path.strip_prefix("/api/v1/namespaces/").is_some_and(|name| !name.contains('/')) {
                self.delete_path(&format!("{path}/pods?gracePeriodSeconds=1")).await?;
            }
        }
        Ok(())
    }

    /// Removes what an interrupted run left behind.
    pub(super) async fn sweep(&self) -> Result<()> {
        let kinds = ["PodDefaults", "MutatingWebhookConfiguration", "ValidatingAdmissionPolicyBinding", "Namespace"];
        for kind in kinds.into_iter().chain(["PriorityClass", "PersistentVolume"]) {
            // Under `make dist-check`, the cluster has no PodDefaults yet.
            for object in super::api::unless_missing(self.list(kind, "").await)?.unwrap_or_default() {
                if object.name().contains(PREFIX) && object["metadata"]["deletionTimestamp"].is_null() {
                    self.delete(kind, object.name()).await?;
                }
            }
        }
        self.restore_node().await
    }

    pub(super) async fn restore_node(&self) -> Result<()> {
        self.patch("Node", NODE, json!({"spec": {"taints": null, "unschedulable": null}})).await.map(drop)
    }
}
