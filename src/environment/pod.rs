//! Generates one role's pod, and lays the user's overlays on it.

use std::sync::Arc;

use serde_json::{Value, json};

use super::Role;
use super::role::RoleSpec;
use crate::api::Environment;
use crate::merge::{self, Layer, Note, Outcome, Winner};
use crate::pod::{ContainerList, PodPath, identity_of, is_reserved, is_unset, items, name_of, set_field, text};

/// The name of the port that the probe and the Service use.
pub(super) const HTTP: &str = "http";
/// What the main container is called during the merge when the Environment has a reserved name, such as `default`.
const STAND_IN: &str = "podtailor-main";

/// Kubernetes' default for `terminationGracePeriodSeconds`.
const DEFAULT_GRACE_SECONDS: i64 = 30;

pub(super) struct OverlaidPod {
    /// The pod template, with `metadata` and `spec`.
    pub template: Value,
    /// The Service's port for the main container, as an entry of its `ports`.
    pub endpoint: Option<Value>,
    pub notes: Vec<Note>,
}

/// A role's overlays, with every name for the main container made the same.
pub(super) struct Overlays<'a> {
    /// The main container's name in these overlays.
    pub main: &'a str,
    pub container: Value,
    pub podspec: Value,
}

impl<'a> Overlays<'a> {
    pub fn new(environment: &'a Environment, wanted: RoleSpec) -> Self {
        let own_name = wanted.role.main_container(super::name(environment));
        let main = if is_reserved(own_name) { STAND_IN } else { own_name };
        let alias = name_of(&wanted.pod.container);
        // Anything but an object is refused, and would take the place of the whole pod.
        let object = |overlay: &Value| overlay.as_object().cloned().map(Value::Object).unwrap_or_default();
        let mut container = object(&wanted.pod.container);
        let mut podspec = object(&wanted.pod.podspec);
        set_field(&mut container, "name", main.into());
        for entry in podspec.get_mut("containers").and_then(Value::as_array_mut).into_iter().flatten() {
            if !name_of(entry).is_empty() && [own_name, alias].contains(&name_of(entry)) {
                set_field(entry, "name", main.into());
            }
        }
        Self { main, container, podspec }
    }
}

pub(super) fn assemble(environment: &Environment, wanted: RoleSpec) -> OverlaidPod {
    let Overlays { main, container, podspec } = Overlays::new(environment, wanted);
    let mut template = generate(environment, wanted, main);
    let mut served = http_ports(&template).next().cloned();
    let mut notes = Vec::new();
    let overlays = [
        ("metadata", json!({"metadata": wanted.pod.metadata})),
        ("container", json!({"spec": {"containers": [container]}})),
        ("podspec", json!({"spec": podspec})),
    ];
    for (field, overlay) in &overlays {
        let source = Arc::<str>::from(format!("{}.{field}", wanted.role));
        let earlier = http_ports(&template).next().cloned();
        notes.extend(merge::merge(&mut template, &[Layer::new(source.clone(), overlay)], Winner::Template));
        notes.extend(earlier.and_then(|earlier| give_way(&mut template, earlier, source)));
        // An overlay moves the Service's port, but only `port` and `version` ask for a Service.
        served = served.map(|earlier| http_ports(&template).next().cloned().unwrap_or(earlier));
    }

    let endpoint = served.map(|port| endpoint(&mut template, &port));
    write_service_account(&mut template["spec"]);
    if let Some(seconds @ 1..) = wanted.pod.drain_seconds {
        drain(&mut template, seconds);
    }
    let own_name = wanted.role.main_container(super::name(environment));
    if main != own_name {
        main_container(&mut template)["name"] = own_name.into();
        notes.iter_mut().for_each(|note| note.path = note.path.replacen(main, own_name, 1).as_str().into());
    }
    OverlaidPod { template, endpoint, notes }
}

fn generate(environment: &Environment, wanted: RoleSpec, main: &str) -> Value {
    let spec = &environment.spec;
    let contract = spec.version.map(|_| wanted.role.contract());
    let volumes = contract.as_ref().map_or(&[][..], |contract| contract.volumes);

    let mut container = json!({"name": main, "image": wanted.image});
    set_field(&mut container, "command", json!(contract.as_ref().map(|contract| contract.command)));
    let mounts = volumes.iter().map(|(name, path)| json!({"name": name, "mountPath": path}));
    set_field(&mut container, "volumeMounts", mounts.collect());
    if let Some(port) = wanted.pod.port.or(contract.map(|contract| contract.port)).filter(|port| *port != 0) {
        container["ports"] = json!([{"name": HTTP, "containerPort": port, "protocol": "TCP"}]);
        container["readinessProbe"] = json!({"tcpSocket": {"port": HTTP}});
    }
    if wanted.role == Role::Runtime {
        set_field(&mut container, "resources", without_unset(&spec.resources));
    }

    let mut pod = json!({"containers": [container]});
    set_field(&mut pod, "volumes", volumes.iter().map(|(name, _)| json!({"name": name, "emptyDir": {}})).collect());
    let grace_period = spec.termination_grace_period.filter(|seconds| *seconds != 0);
    set_field(&mut pod, "terminationGracePeriodSeconds", json!(grace_period));
    let secrets = spec.imagepullsecret.iter().filter(|name| !name.is_empty());
    set_field(&mut pod, "imagePullSecrets", secrets.map(|name| json!({"name": name})).collect());

    let mut metadata = json!({"labels": wanted.role.selector(super::name(environment))});
    if spec.allow_access_to_external_network == Some(true) {
        metadata["annotations"] = json!({"sidecar.istio.io/inject": "false"});
    }
    json!({"metadata": metadata, "spec": pod})
}

fn without_unset(value: &Value) -> Value {
    let Value::Object(fields) = value else { return value.clone() };
    let mut kept = Value::Null;
    fields.iter().for_each(|(field, value)| set_field(&mut kept, field, without_unset(value)));
    kept
}

/// The merge keeps the generated container first, whatever the overlays hold.
fn main_container(template: &mut Value) -> &mut Value {
    &mut template["spec"]["containers"][0]
}

fn http_ports(template: &Value) -> impl Iterator<Item = &Value> {
    items(&template["spec"]["containers"][0]["ports"]).iter().filter(|port| name_of(port) == HTTP)
}

/// Removes the earlier `http` port if an overlay gave that name to another number. Ports merge by number, so both would
/// stay.
fn give_way(template: &mut Value, earlier: Value, source: Arc<str>) -> Option<Note> {
    http_ports(template).nth(1)?;
    let container = main_container(template);
    let path = PodPath::container(ContainerList::PLAIN, name_of(container)).field("ports");
    container["ports"].as_array_mut()?.retain(|port| *port != earlier);
    let to = path.key(&port_key(http_ports(template).next()?));
    Some(Note::new(source, path.key(&port_key(&earlier)), earlier, Outcome::Lost { to }))
}

fn port_key(port: &Value) -> String {
    identity_of("container", "ports").map(|identity| identity.key(port).to_string()).unwrap_or_default()
}

fn endpoint(template: &mut Value, port: &Value) -> Value {
    let number = &port["containerPort"];
    // The target is the port's name where it has one, so that old pods keep serving on their own number during a
    // rollout.
    let target = if http_ports(template).next().is_some() { HTTP.into() } else { number.clone() };
    let probed = main_container(template).pointer_mut("/readinessProbe/tcpSocket/port");
    probed.filter(|port| *port == HTTP).into_iter().for_each(|port| port.clone_from(&target));
    let protocol = if is_unset(&port["protocol"]) { "TCP".into() } else { port["protocol"].clone() };
    json!({"name": HTTP, "port": number, "targetPort": target, "protocol": protocol})
}

/// Keeps the main container serving for a while. A pod leaves its Service at the moment that it is told to stop, but
/// proxies hear of that later.
fn drain(template: &mut Value, seconds: i32) {
    let container = main_container(template);
    if is_unset(&container["lifecycle"]["preStop"]) {
        json_patch::merge(container, &json!({"lifecycle": {"preStop": {"sleep": {"seconds": seconds}}}}));
    }
    let grace = &mut template["spec"]["terminationGracePeriodSeconds"];
    *grace = grace.as_i64().unwrap_or(DEFAULT_GRACE_SECONDS).saturating_add(seconds.into()).into();
}

fn write_service_account(spec: &mut Value) {
    let fields = ["serviceAccountName", "serviceAccount"];
    match fields.iter().map(|field| text(&spec[field])).find(|name| !name.is_empty()).map(Value::from) {
        // Both fields are written, because the API server copies each to the other. One that we did not write would
        // bring a removed account back.
        Some(name) => fields.iter().for_each(|field| spec[field] = name.clone()),
        None if spec["automountServiceAccountToken"].is_null() => spec["automountServiceAccountToken"] = false.into(),
        None => {}
    }
}
