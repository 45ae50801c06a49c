//! The least that any webhook can cost: podtailor's own server and configuration, answering with a ready-made patch.
//!
//! It runs in a pod behind a Service, as podtailor does, so that a call to either takes the same way.

use base64::prelude::{BASE64_STANDARD, Engine};
use tokio::sync::OnceCell;

use crate::caller::{Caller, Endpoint};
use crate::floor_server::{self, FIRST_REVIEW_PATH, PATCH_PATH, Settings};
use crate::harness::*;
use crate::replica::{self, Replica, SECRET};
use crate::subject;

/// Of the pod, its container and the Service.
const NAME: &str = "floor";
const PORT: u16 = 10250;

pub struct Floor {
    /// Where pods get the ready-made patch.
    pub namespace: Sandbox,
    /// What the API server would send to podtailor for a pod under the policies.
    pub review: Value,
    pub path: String,
    /// The ready-made patch, as an answer holds it.
    pub patch: Value,
    server: Endpoint,
}

impl Floor {
    /// [`Self::imitate_for`] the usual pod.
    pub async fn imitate(t: &Sandbox, configuration: &str) -> Result<Self> {
        Self::imitate_for(&subject::web_pod("web"), t, configuration).await
    }

    /// Copies the entry by which this configuration of podtailor's reaches `t`'s namespace, and the patch that podtailor
    /// makes there for this pod. The namespace's policies must be Ready.
    pub async fn imitate_for(pod: &Value, t: &Sandbox, configuration: &str) -> Result<Self> {
        let namespace = t.another_namespace(NAME, json!({})).await?;
        let server = start_pod(&namespace).await?;

        let ours = t.get("MutatingWebhookConfiguration", configuration).await?["webhooks"][0].take();
        let path = ours["clientConfig"]["service"]["path"].text().to_owned();
        // The shared configuration lists other arms' namespaces too, whose pods must not come to the floor.
        let mut scope = ours["namespaceSelector"].clone();
        let mut rules = scope["matchExpressions"].as_array_mut().into_iter().flatten();
        let names = rules.find(|rule| rule["values"].items().contains(&json!(t.namespace)));
        names.context("the configuration does not list the namespace")?["values"] = json!([namespace.namespace]);
        let entry = ours.with(json!({
            "namespaceSelector": scope,
            "clientConfig": {
                "service": {"namespace": namespace.namespace, "name": NAME},
                "caBundle": BASE64_STANDARD.encode(&server.authority),
            },
        }));
        let name = configuration_of(&t.name(NAME));
        t.create(json!({"kind": "MutatingWebhookConfiguration", "metadata": {"name": name}, "webhooks": [entry]}))
            .await?;

        let review = eventually("the API server to call the floor", async || {
            namespace.dry_run(pod).await?;
            let mut caller = server.caller(FIRST_REVIEW_PATH, &Value::Null).await?;
            let review = String::from_utf8_lossy(caller.post().await?).replace(&namespace.namespace, &t.namespace);
            serde_json::from_str::<Value>(&review).context("it has not")
        })
        .await?;
        let mut floor = Self { namespace, review, path, patch: Value::Null, server };
        let mut answer: Value = serde_json::from_slice(floor.call_podtailor(t).await?.post().await?)?;
        floor.patch = answer["response"]["patch"].take();
        floor.server.caller(PATCH_PATH, &floor.patch).await?.post().await?;
        Ok(floor)
    }

    pub async fn call(&self) -> Result<Caller> {
        self.server.caller(&self.path, &self.review).await
    }

    pub async fn call_podtailor(&self, t: &Sandbox) -> Result<Caller> {
        let authority = replica::secret(t, SECRET).await?.authority;
        Ok(Caller::new(Replica::leader(t).await?.connect(&authority, "http/1.1").await?, &self.path, &self.review))
    }
}

/// The pod takes a replica's resources and security settings, since a CPU share and a seccomp filter both change times.
async fn start_pod(t: &Sandbox) -> Result<Endpoint> {
    static IMAGE: OnceCell<String> = OnceCell::const_new();
    let image = IMAGE.get_or_try_init(|| load_image(t)).await?;
    let settings = Settings::new(&format!("{NAME}.{}.svc", t.namespace), None, PORT)?;
    let replica = t.operator().get("Deployment", "podtailor").await?["spec"]["template"]["spec"].take();
    let container = json!({
        "name": NAME,
        "image": image,
        "imagePullPolicy": "Never",
        "env": [{"name": floor_server::SETTINGS_VARIABLE, "value": serde_json::to_string(&settings)?}],
        "resources": replica["containers"][0]["resources"],
        "securityContext": replica["containers"][0]["securityContext"],
    });
    t.create(json!([
        {
            "kind": "Pod",
            "metadata": {"name": NAME, "labels": {"app": NAME}},
            "spec": {"securityContext": replica["securityContext"], "containers": [container]},
        },
        {
            "kind": "Service",
            "metadata": {"name": NAME},
            "spec": {"selector": {"app": NAME}, "ports": [{"port": 443, "targetPort": PORT}]},
        },
    ]))
    .await?;
    let address = t.wait_ready("Pod", NAME).await?["status"]["podIP"].text().to_owned();
    Ok(Endpoint { address, port: PORT, authority: settings.authority() })
}

/// Packs this program, which `make bench` links statically, and gives it to the node. Returns the image's name.
async fn load_image(t: &Sandbox) -> Result<String> {
    let image = format!("podtailor-floor:{}", t.id());
    let scratch = tempfile::tempdir_in(t.folder())?;
    let root = format!("{}/root", scratch.path().display());
    let archive = format!("{}/floor.tar", scratch.path().display());
    std::fs::create_dir(&root)?;
    std::fs::copy(std::env::current_exe()?, format!("{root}/floor"))?;
    let config = json!({"User": "65532:65532", "Entrypoint": ["/floor", floor_server::FLAG]}).to_string();
    t.run(repository("scripts/pack-image"), &[&root, &config, &archive, &image]).await?.success()?;
    t.run(repository("e2e/cluster/cluster"), &["load", &archive]).await?.success()?;
    Ok(image)
}
