//! Walks the API server's own schema of a pod spec, so that no field of this Kubernetes can be lost unnoticed.

use futures::{StreamExt, TryStreamExt};
use serde_json::Map;

use super::*;

const POD_SPEC: &str = "PodSpec";
const CONTAINER: &str = "Container";
const AT_ONCE: usize = 4;

/// The OpenAPI schemas that a Deployment is made of.
struct Schemas(Value);

/// A field of a pod spec or of a container, with a value.
struct Field {
    parent: &'static str,
    name: String,
    value: Value,
}

impl Schemas {
    async fn fetch(t: &Sandbox) -> Result<Self> {
        Ok(Self(t.get_path("/openapi/v3/apis/apps/v1").await?["components"]["schemas"].take()))
    }

    fn fields(&self, value: impl Fn(&str, &str, &Value) -> Value) -> Result<Vec<Field>> {
        let mut fields = Vec::new();
        for parent in [POD_SPEC, CONTAINER] {
            let properties =
                self.0[format!("io.k8s.api.core.v1.{parent}")]["properties"].as_object().context(parent)?;
            let field =
                |(name, schema): (&String, _)| Field { parent, name: name.clone(), value: value(parent, name, schema) };
            fields.extend(properties.iter().map(field));
        }
        Ok(fields)
    }

    /// A value in which every field is set, at every depth. No Kubernetes would run it.
    fn filled(&self, schema: &Value) -> Value {
        if let Some(reference) = schema["$ref"].as_str().or(schema["allOf"][0]["$ref"].as_str()) {
            return match reference.trim_start_matches("#/components/schemas/") {
                name if name.ends_with(".Quantity") || name.ends_with(".IntOrString") => json!("1"),
                name if name.ends_with(".Time") => json!("2026-01-01T00:00:00Z"),
                name => self.filled(&self.0[name]),
            };
        }
        match schema["type"].text() {
            "string" => json!("x"),
            "integer" => json!(1),
            "boolean" => json!(true),
            "array" => json!([self.filled(&schema["items"])]),
            _ if schema["additionalProperties"].is_object() => {
                json!({"x": self.filled(&schema["additionalProperties"])})
            }
            _ => {
                let properties = schema["properties"].as_object().into_iter().flatten();
                properties.map(|(name, schema)| (name.clone(), self.filled(schema))).collect::<Map<_, _>>().into()
            }
        }
    }
}

/// A field with an enumeration takes one of its words, since podtailor refuses any other.
fn with_real_words(value: Value, parent: &str, field: &str) -> Value {
    match value {
        Value::Object(fields) => {
            fields.into_iter().map(|(name, it)| (name.clone(), with_real_words(it, field, &name))).collect()
        }
        Value::Array(list) => list.into_iter().map(|it| with_real_words(it, parent, field)).collect(),
        _ => podtailor::pod::enumerations::allowed_values(parent, field).map_or(value, |words| words[0].into()),
    }
}

impl Field {
    fn path(&self) -> String {
        format!("{}.{}", self.parent, self.name)
    }

    /// An Environment that sets this field, and has the volumes that it mounts.
    fn environment(&self) -> Value {
        let mut mounts = [&self.value, &self.value[0]["volumeMounts"]].into_iter().flat_map(|list| list.items());
        let volume = mounts.find(|mount| mount["mountPath"].is_string() || mount["devicePath"].is_string());
        let volumes =
            volume.map(|mount| json!([{"name": mount["name"], "persistentVolumeClaim": {"claimName": "disk"}}]));
        let overlay = if self.parent == CONTAINER { "container" } else { "podspec" };
        let runtime = json!({"podspec": {"volumes": volumes}}).with(json!({overlay: {&self.name: self.value}}));
        let name = if self.name == "name" { self.value.text().to_owned() } else { self.path().replace('.', "-") };
        environment(&name.to_lowercase(), json!({"runtime": runtime}))
    }

    fn ensure_in(&self, deployment: &Value) -> Result<()> {
        let spec = pod_spec(deployment);
        let found = match (self.parent, self.name.as_str()) {
            (CONTAINER, name) => spec["containers"][0][name].clone(),
            (_, "containers") => spec["containers"].items().iter().skip(1).cloned().collect(),
            (_, name) => spec[name].clone(),
        };
        ensure!(covers(&found, &self.value), "{} was {}, and arrived as {found}", self.path(), self.value);
        Ok(())
    }

    fn ensure_refused_by_name(&self, message: &str, allowed: &[Value]) -> Result<()> {
        let path = self.path();
        ensure!(allowed.iter().any(|allowed| *allowed == path), "{path} was refused: {message}");
        // The Environment's name is in lower case, and has no dot or space before the field.
        let is_named = [".", " "].iter().any(|before| message.contains(&format!("{before}{}", self.name)));
        ensure!(is_named, "{path} was refused without being named: {message}");
        Ok(())
    }
}

/// The examples, the fields that must be refused, and those that may be.
fn table() -> Result<(Value, Vec<Value>, Vec<Value>)> {
    let table = include_str!("fields.yaml").objects("")?.pop().context("the table is empty")?;
    let never = table["never"].items().to_vec();
    let refusable = [&never, table["gated"].items()].concat();
    Ok((table, never, refusable))
}

fn refusal(error: anyhow::Error) -> Result<String> {
    Ok(error.downcast::<Refusal>()?.message)
}

/// Through the CRD's schema and the merge. The API server would store few of these values in a Deployment.
pub async fn every_field_at_any_depth_is_rendered_or_refused_by_name(t: &Sandbox) -> Result<()> {
    let (schemas, (_, _, refusable)) = (Schemas::fetch(t).await?, table()?);
    let (mut accepted, mut environments) = (Vec::new(), Vec::new());
    for field in schemas.fields(|parent, name, schema| {
        with_real_words(schemas.filled(schema), if parent == CONTAINER { "container" } else { "spec" }, name)
    })? {
        match t.dry_run(field.environment()).await {
            Ok(Reply { object, .. }) => {
                environments.push(environment(object.name(), object["spec"].clone()));
                accepted.push(field);
            }
            Err(error) => field.ensure_refused_by_name(&refusal(error)?, &refusable)?,
        }
    }
    let deployments = render(t, &json!({"apiVersion": "v1", "kind": "List", "items": environments})).await?;
    assert_eq!(deployments.len(), accepted.len());
    accepted.iter().zip(&deployments).try_for_each(|(field, deployment)| field.ensure_in(deployment))
}

/// Through the operator, into a stored Deployment.
pub async fn every_field_reaches_the_deployment_or_is_refused_by_name(t: &Sandbox) -> Result<()> {
    let (examples, never, refusable) = table()?;
    let fields = Schemas::fetch(t).await?.fields(|parent, name, _| examples[parent][name].clone())?;
    let check = async |field: &Field| {
        ensure!(!field.value.is_null(), "{} is new; give it a value in fields.yaml", field.path());
        let environment = match t.create(field.environment()).await {
            Ok(environment) => environment,
            Err(error) => return field.ensure_refused_by_name(&refusal(error)?, &refusable),
        };
        ensure!(!never.contains(&field.path().into()), "{} was accepted", field.path());
        let is_settled = |it: &Value| ["Ready", "Stalled"].iter().any(|name| it.condition(name)["status"] == "True");
        let settled = t.wait_for(KIND, environment.name(), "be Ready or Stalled", is_settled).await?;
        match settled.condition("Stalled")["message"].as_str() {
            Some(message) => field.ensure_refused_by_name(message, &refusable),
            None => field.ensure_in(&t.get("Deployment", &format!("{}-runtime", environment.name())).await?),
        }
    };
    futures::stream::iter(&fields).map(check).buffer_unordered(AT_ONCE).try_collect().await
}

/// The fields are those of Kubernetes 1.37, which is newer than any local cluster.
pub async fn unknown_field_is_ignored_and_the_pods_run(t: &Sandbox) -> Result<()> {
    let volumes = json!([{"name": "tmp", "emptyDir": {"mode": 0}}]);
    let podspec = json!({"schedulingGroup": {"podGroupName": "gang"}, "volumes": volumes});
    let newer = app(json!({"poolsize": 1, "runtime": {"podspec": podspec}}));
    roll_out(t, &newer).await?;
    let message = eventually("the event FieldIgnored", async || {
        let event = t.events(APP).await?.into_iter().find(|event| event["reason"] == "FieldIgnored");
        Ok(event.context("there is none")?["message"].text().to_owned())
    })
    .await?;
    assert!(message.contains("does not know schedulingGroup, volumes.emptyDir.mode,"), "{message}");

    roll_out(t, &newer.with(json!({"spec": {"runtime": {"image": OTHER_BUSYBOX}}}))).await?;
    let deployment = t.get("Deployment", RUNTIME).await?;
    assert_eq!(image(&deployment), OTHER_BUSYBOX);
    assert_eq!(pod_spec(&deployment)["volumes"], json!([{"name": "tmp", "emptyDir": {}}]));

    // A field that the cluster knows, and drops because its feature gate is off, is refused beside them too.
    let rules = json!([{"action": "Restart", "exitCodes": {"operator": "In", "values": [42]}}]);
    let (runtime, gated) = match t.server_minor_version().await? {
        ..34 => (json!({"podspec": {"hostUsers": false}}), "hostUsers"),
        _ => {
            let sidecar =
                json!({"name": "logs", "image": BUSYBOX, "restartPolicy": "Always", "restartPolicyRules": rules});
            (json!({"podspec": {"initContainers": [sidecar]}}), "initContainers.restartPolicyRules")
        }
    };
    edit(t, json!({"runtime": runtime})).await?;
    let message = stalled_message(t, APP, "Rejected").await?;
    assert!(message.contains(&format!("would drop {gated} from")), "{message}");
    Ok(())
}
