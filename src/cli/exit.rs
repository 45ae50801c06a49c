//! How a command ends: its exit code, or the error that stopped it.

use std::process::ExitCode;

use itertools::Itertools;

use super::output;
use crate::cluster::{self, Failure};
use crate::manifest::Diagnostic;

/// The documented exit codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// Done; everything is Ready.
    Done = 0,
    /// Something is Failed.
    Failed = 1,
    /// Bad arguments or input, or the cluster cannot be reached or refuses.
    Error = 2,
    /// Not ready yet, or the time ran out.
    NotReady = 3,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        ExitCode::from(exit as u8)
    }
}

/// What stopped a command. Every error is exit code 2.
#[derive(Debug, thiserror::Error)]
pub enum CommandError {
    /// Says what is wrong, where, and what to do.
    #[error("{0}")]
    Message(String),
    #[error("{}", .0.iter().join("\n"))]
    Input(Vec<Diagnostic>),
    #[error("{0}{advice}", advice = advice(.0))]
    Cluster(#[from] cluster::Error),
    #[error("cannot start the I/O runtime: {0}")]
    Runtime(#[from] std::io::Error),
    #[error("cannot write to standard output: {0}")]
    Output(std::io::Error),
}

impl From<String> for CommandError {
    fn from(message: String) -> Self {
        Self::Message(message)
    }
}

impl From<&str> for CommandError {
    fn from(message: &str) -> Self {
        Self::Message(message.to_owned())
    }
}

impl CommandError {
    pub(super) fn report(self) -> Exit {
        match self {
            Self::Input(errors) => errors.iter().for_each(output::error),
            other => output::error(other),
        }
        Exit::Error
    }
}

fn advice(error: &cluster::Error) -> &'static str {
    if matches!(error.failure, Failure::Unreachable(_)) { "; check --context and --kubeconfig" } else { "" }
}
