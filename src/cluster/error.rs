//! Why a request failed.

use kube::core::Status;

/// A request that failed.
#[derive(Debug, thiserror::Error)]
#[error("cannot {action}: {failure}")]
pub struct Error {
    /// Such as "apply Deployment shop/web".
    pub action: String,
    pub failure: Failure,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{}", refusal(.0))]
    Refused(Box<Status>),
    #[error("the API server cannot be reached ({0})")]
    Unreachable(String),
    #[error("the API server's answer cannot be read ({0})")]
    Unreadable(#[from] serde_json::Error),
}

impl Failure {
    /// The HTTP status, if the API server answered.
    pub fn code(&self) -> Option<u16> {
        match self {
            Failure::Refused(status) => Some(status.code),
            _ => None,
        }
    }
}

impl From<kube::Error> for Failure {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => Failure::Refused(status),
            other => Failure::Unreachable(root_cause(&other)),
        }
    }
}

impl From<tokio::time::error::Elapsed> for Failure {
    fn from(_: tokio::time::error::Elapsed) -> Self {
        Failure::Unreachable("no answer in time".to_owned())
    }
}

fn refusal(status: &Status) -> String {
    match status.code {
        401 => "the cluster did not accept your credentials; log in again".to_owned(),
        code if status.message.is_empty() => format!("the cluster answered {code}"),
        _ => status.message.clone(),
    }
}

fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

impl Error {
    pub fn is_not_found(&self) -> bool {
        self.failure.code() == Some(404)
    }

    pub fn is_invalid(&self) -> bool {
        self.failure.code() == Some(422)
    }

    /// Whether a creation failed because the namespace is being deleted, or has been.
    pub fn is_namespace_gone(&self) -> bool {
        let Failure::Refused(status) = &self.failure else { return false };
        status.details.as_ref().is_some_and(|details| {
            status.code == 404 && details.kind == "namespaces"
                || details.causes.iter().any(|cause| cause.reason == "NamespaceTerminating")
        })
    }

    /// The object has changed or gone since it was read.
    pub fn is_overtaken(&self) -> bool {
        self.is_conflict() || self.is_not_found()
    }

    /// The object exists already, or has changed since it was read.
    pub fn is_conflict(&self) -> bool {
        self.failure.code() == Some(409)
    }
}
