//! Logs, on standard error.

use std::io::stderr;

use tracing_subscriber::EnvFilter;

use crate::operator::settings::LogFormat;

/// kube logs each failed request, which the operator reports itself, with its object and at a slowing pace.
const DEFAULT_FILTER: &str = "info,kube_client=off";

pub fn start(format: LogFormat) {
    let wanted = std::env::var("RUST_LOG").unwrap_or_default();
    let filter = EnvFilter::builder().parse_lossy(format!("{DEFAULT_FILTER},{wanted}"));
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(stderr).log_internal_errors(false);
    match format {
        LogFormat::Json => logs.json().flatten_event(true).with_span_list(false).init(),
        LogFormat::Text => logs.with_ansi(console::colors_enabled_stderr()).with_target(false).init(),
    }
}
