//! The flags of `podtailor run`.

use std::net::IpAddr;
use std::time::Duration;

use http::Uri;

use crate::api::names;
use crate::environment::dependencies::NEVER_READ;

const SHORTEST_LIFETIME: Duration = Duration::from_secs(60);
const LONGEST_LIFETIME: Duration = Duration::from_secs(20 * 365 * 24 * 3600);

#[derive(clap::Args, Clone, Debug)]
#[command(about = None, long_about = None)]
pub struct OperatorSettings {
    /// The operator's own namespace, which holds its Service, Secret and Lease
    #[arg(short, long, env = "POD_NAMESPACE", value_name = "NAME", default_value = "podtailor-system", value_parser = label)]
    pub namespace: String,
    /// Namespaces that no policy reaches, besides kube-system, kube-node-lease and the operator's own
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', value_parser = label)]
    pub exclude_namespaces: Vec<String>,
    /// Put no NamespacedPodDefaults in force
    #[arg(long)]
    pub no_team_policies: bool,
    /// Restart workloads for a policy's spec.rollout.restart, which takes the rights to patch them and to delete pods
    #[arg(long)]
    pub restarts: bool,
    /// Delete the pods that a withdrawn revision of a policy has stranded, which takes the right to delete pods
    #[arg(long)]
    pub healing: bool,
    /// The names of the Secrets that policies may copy, which takes the rights on Secrets of those names
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', value_parser = subdomain)]
    pub copy_secrets: Vec<String>,
    /// Let no policy copy ConfigMaps
    #[arg(long)]
    pub no_config_map_copies: bool,
    /// The kinds besides workloads that an Environment may depend on, such as clusters.postgresql.cnpg.io
    #[arg(long, value_name = "PLURAL.GROUP,...", value_delimiter = ',', default_value = "persistentvolumeclaims,services", value_parser = dependency_kind)]
    pub dependency_kinds: Vec<String>,

    /// How many resources of each kind are reconciled at once
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = clap::value_parser!(u16).range(1..))]
    pub concurrency: u16,
    /// The form of log lines; RUST_LOG filters them
    #[arg(long, value_name = "FORMAT", value_enum, default_value_t)]
    pub log_format: LogFormat,

    /// This replica's name in the Lease; in a cluster, its pod's name [default: the host's name and the process ID]
    #[arg(long, env = "POD_NAME", value_name = "NAME", help_heading = "Replicas", default_value_t = local_identity(), hide_default_value = true,
          value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub identity: String,
    /// The Lease that the reconciling replica holds
    #[arg(long, value_name = "NAME", default_value = "podtailor", help_heading = "Replicas", value_parser = subdomain)]
    pub lease: String,

    /// The Service through which the API server calls the webhook
    #[arg(long, value_name = "NAME", default_value = "podtailor", help_heading = "Serving", value_parser = label)]
    pub service: String,
    /// That Service's port
    #[arg(long, value_name = "PORT", default_value_t = 443, help_heading = "Serving")]
    pub service_port: u16,
    /// Where the API server reaches this process, in place of the Service: for running outside the cluster
    #[arg(long, value_name = "URL", help_heading = "Serving", value_parser = webhook_url)]
    pub webhook_url: Option<String>,
    /// The port of the HTTPS webhook
    #[arg(long, value_name = "PORT", default_value_t = 10250, help_heading = "Serving")]
    pub webhook_port: u16,
    /// The port of /metrics, /healthz and /readyz
    #[arg(long, value_name = "PORT", default_value_t = 8080, help_heading = "Serving")]
    pub metrics_port: u16,
    /// The address to listen on [default: all, IPv4 and IPv6]
    #[arg(long, value_name = "IP", help_heading = "Serving")]
    pub bind_address: Option<IpAddr>,

    /// The Secret in which the operator keeps the certificate that it makes
    #[arg(long, value_name = "NAME", default_value = "podtailor-tls", help_heading = "Certificate", value_parser = subdomain)]
    pub tls_secret: String,
    /// Serve from this Secret (tls.crt, tls.key and ca.crt) and never write to it
    #[arg(long, value_name = "NAME", help_heading = "Certificate", conflicts_with = "tls_secret", value_parser = subdomain)]
    pub tls_existing_secret: Option<String>,
    /// How long a certificate of the operator's making is valid; it is replaced after two thirds of that
    #[arg(long, value_name = "DURATION", default_value = "8760h", help_heading = "Certificate", value_parser = lifetime)]
    pub certificate_lifetime: Duration,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

impl OperatorSettings {
    /// The name or address that the API server expects in the webhook's certificate.
    pub fn webhook_host(&self) -> String {
        let url = self.webhook_url.as_deref().and_then(|url| url.parse::<Uri>().ok());
        match url.as_ref().and_then(Uri::host) {
            Some(host) => host.trim_matches(['[', ']']).to_owned(),
            None => format!("{}.{}.svc", self.service, self.namespace),
        }
    }
}

#[cfg(test)]
impl OperatorSettings {
    pub fn of(flags: &str) -> Result<Self, clap::Error> {
        use clap::{Args, Command, FromArgMatches};
        let command = Self::augment_args(Command::new("run").no_binary_name(true));
        Self::from_arg_matches(&command.try_get_matches_from(flags.split_whitespace())?)
    }
}

fn local_identity() -> String {
    let host = std::fs::read_to_string("/etc/hostname").unwrap_or_else(|_| "localhost".to_owned());
    format!("{}_{}", host.trim(), std::process::id())
}

fn label(text: &str) -> Result<String, &'static str> {
    names::is_dns_label(text).then(|| text.to_owned()).ok_or(names::DNS_LABEL_RULE)
}

fn subdomain(text: &str) -> Result<String, &'static str> {
    names::is_dns_subdomain(text).then(|| text.to_owned()).ok_or(names::DNS_SUBDOMAIN_RULE)
}

/// An empty value is accepted, and allows no kind.
fn dependency_kind(text: &str) -> Result<String, &'static str> {
    if NEVER_READ.iter().any(|kind| kind.resource() == text) {
        return Err("podtailor never reads Secrets or ConfigMaps; remove it");
    }
    (text.is_empty() || names::is_dns_subdomain(text))
        .then(|| text.to_owned())
        .ok_or("write the plural and the group in lower case, as `kubectl api-resources -o name` lists them")
}

/// Returns the URL without a closing slash.
fn webhook_url(text: &str) -> Result<String, &'static str> {
    let url = text.parse::<Uri>().ok().filter(|url| url.scheme_str() == Some("https") && url.path() == "/");
    (url.is_some() && !text.contains(['?', '#', '@']))
        .then(|| text.trim_end_matches('/').to_owned())
        .ok_or("write https://HOST:PORT with no path, such as https://192.168.1.20:10250")
}

fn lifetime(text: &str) -> Result<Duration, &'static str> {
    let lifetime = humantime::parse_duration(text).ok();
    lifetime
        .filter(|lifetime| (SHORTEST_LIFETIME..=LONGEST_LIFETIME).contains(lifetime))
        .ok_or("write a duration from 1m to 7300d, such as 8760h or 90d")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn certificate_is_for_the_host_that_the_api_server_calls() {
        for (flags, host) in [
            ("--namespace ops --service hook", "hook.ops.svc"),
            ("--webhook-url https://laptop.example:10250/", "laptop.example"),
            ("--webhook-url https://[::1]:10250", "::1"),
        ] {
            assert_eq!(OperatorSettings::of(flags).unwrap().webhook_host(), host);
        }
    }

    #[test]
    fn flags_that_cannot_work_are_refused_at_the_start() {
        for flags in [
            "--webhook-url http://127.0.0.1:10250",
            "--webhook-url https://127.0.0.1/hook",
            "--certificate-lifetime 5s",
            "--concurrency 0",
            "--exclude-namespaces a,B",
            "--tls-secret a --tls-existing-secret b",
        ] {
            assert!(OperatorSettings::of(flags).is_err(), "{flags}");
        }
        assert!(OperatorSettings::of("--tls-existing-secret b --exclude-namespaces a,b").is_ok());
    }
}
