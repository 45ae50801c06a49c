//! The Service and the disruption budget of one role.

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use serde_json::{Value, json};

use super::pod::HTTP;
use super::role::RoleSpec;
use crate::api::serving::{
    AFFINITIES, DisruptionBudget, ONE_BOUND, PROTOCOLS, SERVICE_TYPES, ServicePort, ServiceSettings,
};
use crate::api::{FieldProblem, labels, names};
use crate::merge::lint;
use crate::pod::{name_of, text};

/// None when there is no port to serve.
pub(super) fn service(metadata: &Value, selector: &Value, wanted: RoleSpec, endpoint: Option<&Value>) -> Option<Value> {
    let settings = wanted.pod.service.clone().unwrap_or_default();
    let ports = ports(&settings.ports, endpoint);
    if ports.is_empty() {
        return None;
    }
    let mut service = json!({
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": metadata,
        "spec": {"selector": selector, "ports": Vec::from_iter(ports.into_iter().map(|(_, port)| port))},
    });
    // A merge patch leaves out what is null.
    let spec = json!({"type": settings.r#type, "sessionAffinity": settings.session_affinity});
    json_patch::merge(&mut service, &json!({"metadata": settings.metadata(), "spec": spec}));
    Some(service)
}

/// The Service's ports, each with the index of the entry of `service.ports` that it comes from.
fn ports(given: &[ServicePort], endpoint: Option<&Value>) -> Vec<(Option<usize>, Value)> {
    let protocol = |port: &ServicePort| port.protocol.clone().unwrap_or_else(|| "TCP".to_owned());
    let mut ports = Vec::from_iter(given.iter().enumerate().map(|(index, port)| {
        let name = format!("{}-{}", protocol(port).to_lowercase(), port.port.unwrap_or_default());
        (Some(index), json!({"name": name, "protocol": protocol(port)}))
    }));
    if let Some(served) = endpoint {
        let named = given.iter().position(|port| port.name.as_deref() == Some(HTTP));
        let is_served = |port: &ServicePort| served["port"] == json!(port.port) && served["protocol"] == protocol(port);
        let over = named.or_else(|| given.iter().position(is_served));
        ports.retain(|(index, _)| *index != over);
        ports.insert(0, (over, served.clone()));
    }
    for (index, port) in &mut ports {
        index.iter().for_each(|index| json_patch::merge(port, &json!(given[*index])));
    }
    ports
}

pub(super) fn budget(metadata: &Value, selector: &Value, wanted: RoleSpec) -> Option<Value> {
    let mut spec = json!(wanted.pod.disruption_budget.as_ref().filter(|it| **it != DisruptionBudget::default())?);
    spec["selector"] = json!({"matchLabels": selector});
    Some(json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": metadata, "spec": spec}))
}

pub(super) fn problems(wanted: RoleSpec, endpoint: Option<&Value>) -> Vec<FieldProblem> {
    let path = |field: &str| format!("spec.{}.{field}", wanted.role);
    let service = wanted.pod.service.iter().flat_map(|it| service_problems(it, endpoint, &path("service")));
    service
        .chain(wanted.pod.disruption_budget.iter().flat_map(|it| budget_problems(it, &path("disruptionBudget"))))
        .collect()
}

fn service_problems(settings: &ServiceSettings, endpoint: Option<&Value>, path: &str) -> Vec<FieldProblem> {
    let mut problems = lint::metadata(&settings.metadata(), path);
    let reserved = [labels::ENVIRONMENT, labels::ROLE, labels::MANAGED_BY];
    for label in reserved.into_iter().filter(|it| settings.labels.contains_key(*it)) {
        let message = format!("podtailor sets {label} itself, to find its Service; remove it");
        problems.push(FieldProblem::new(format!("{path}.labels"), message));
    }
    problems.extend(one_of(settings.r#type.as_deref(), &SERVICE_TYPES, format!("{path}.type")));
    problems.extend(one_of(settings.session_affinity.as_deref(), &AFFINITIES, format!("{path}.sessionAffinity")));

    let ports = ports(&settings.ports, endpoint);
    if ports.is_empty() && *settings != ServiceSettings::default() {
        let message = "there is no Service without a port, so this would do nothing; give port or service.ports";
        problems.push(FieldProblem::new(path, message));
    }
    let has_node_ports = matches!(settings.r#type.as_deref(), Some("NodePort" | "LoadBalancer"));
    for (position, (index, port)) in ports.iter().enumerate() {
        let Some(path) = index.map(|index| format!("{path}.ports[{index}]")) else { continue };
        let unknown = one_of(port["protocol"].as_str(), &PROTOCOLS, format!("{path}.protocol"));
        let fault = port_fault(port, ports[..position].iter().map(|(_, port)| port), has_node_ports);
        problems.extend(unknown.or(fault.map(|message| FieldProblem::new(path, message))));
    }
    problems
}

fn port_fault<'a>(port: &Value, mut earlier: impl Iterator<Item = &'a Value>, has_node_ports: bool) -> Option<String> {
    let is_out_of_range = |field: &&str| port[field].as_i64().is_some_and(|number| !(1..=65535).contains(&number));
    let name = name_of(port);
    Some(if port["port"].is_null() {
        "it has no port; give the number that clients use".to_owned()
    } else if let Some(field) = ["port", "targetPort", "nodePort"].into_iter().find(is_out_of_range) {
        format!("{field} {} is out of range; use 1 to 65535", port[field])
    } else if !names::is_dns_label(name) {
        format!("{name:?} cannot name a port; {}", names::DNS_LABEL_RULE)
    } else if port["targetPort"].is_string() && !text(&port["targetPort"]).contains(char::is_alphabetic) {
        format!("targetPort {} is no port's name; write a number without quotes", port["targetPort"])
    } else if !port["nodePort"].is_null() && !has_node_ports {
        "nodePort needs the type NodePort or LoadBalancer; set service.type, or remove it".to_owned()
    } else {
        let has_number = |other: &Value| other["port"] == port["port"] && other["protocol"] == port["protocol"];
        let twin = earlier.find(|other| name_of(other) == name || has_number(other))?;
        format!("the port {} has its name or number already; give each its own", name_of(twin))
    })
}

fn one_of(value: Option<&str>, allowed: &[&str], path: String) -> Option<FieldProblem> {
    let value = value.filter(|value| !allowed.contains(value))?;
    Some(FieldProblem::new(path, format!("{value:?} is not allowed here; use {}", allowed.join(" or "))))
}

fn budget_problems(budget: &DisruptionBudget, path: &str) -> Option<FieldProblem> {
    let (field, bound) = match (&budget.min_available, &budget.max_unavailable) {
        (Some(_), Some(_)) => return Some(FieldProblem::new(path, ONE_BOUND)),
        (Some(bound), None) => ("minAvailable", bound),
        (None, bound) => ("maxUnavailable", bound.as_ref()?),
    };
    let is_valid = match bound {
        IntOrString::Int(count) => *count >= 0,
        IntOrString::String(share) => {
            share.strip_suffix('%').and_then(|it| it.parse::<u8>().ok()).is_some_and(|it| it <= 100)
        }
    };
    let message = format!("{} is no count of pods; use 0 or more without quotes, or 0% to 100%", json!(bound));
    (!is_valid).then(|| FieldProblem::new(format!("{path}.{field}"), message))
}
