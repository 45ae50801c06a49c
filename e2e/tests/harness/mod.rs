//! What every end-to-end test stands on. A test is an `async fn(t: &Sandbox) -> Result<()>`, listed as a [`Test`].

mod api;
mod condition_rules;
mod diagnosis;
mod kinds;
mod manifest;
mod programs;
mod runner;
mod sandbox;
mod wait;

#[allow(unused_imports)]
pub use {
    anyhow::{Context, Result, bail, ensure},
    api::{Refusal, Reply, ensure_forbidden},
    condition_rules::check as check_condition_rules,
    manifest::{
        BUSYBOX, Manifest, OTHER_BUSYBOX, SHARED_CONFIGURATION, ValueExt, configuration_of, dedicated, pod, repository,
        sample,
    },
    programs::{Output, podtailor_path},
    runner::{Test, run},
    sandbox::{EXCLUDED_NAMESPACE, NODE, OPERATOR_NAMESPACE, OPERATOR_PODS, Sandbox, TEST_LABEL},
    serde_json::{Value, json},
    wait::{consistently, eventually},
};
