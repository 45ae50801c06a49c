//! The binary's offline commands, run as a user runs them. Those that need a cluster are in `e2e/tests/cli`.

// A test that cannot set itself up has failed.
#![allow(clippy::unwrap_used)]

mod architecture;
mod checks;
mod convert;
mod diff;
mod docs;
mod examples;
mod explain;
mod habits;
mod input;
mod kubeconfig;
mod limits;
mod mangling;
mod peer_fields;
mod peers;
mod released;
mod render;
mod schemas;
mod shell;
mod status;
mod teams;
