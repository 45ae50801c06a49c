//! Slim records of the objects that readiness and the policy census read.
//!
//! Each deserializes straight from the API's JSON, taking an absent field and a null alike. The operator keeps one for
//! every pod and workload, so they hold only what some rule reads. They leave out what changes for no reason that
//! matters here, such as `resourceVersion`: two equal records give the same verdict.

mod event;
mod lease;
mod meta;
mod node;
mod pod;
mod resource;
mod workload;

pub use event::{Event, EventReason};
pub use k8s_openapi::jiff::Timestamp;
pub use lease::Lease;
pub use meta::{Condition, Labels, Meta, Owner};
pub use node::{Node, Taint, Toleration};
pub use pod::{Container, ContainerRole, ContainerState, Exit, HostPort, Phase, Pod, Unscheduled, Waiting};
pub use resource::Resource;
pub use workload::{
    DaemonSet, Deployment, Job, Kind, ReplicaSet, StatefulSet, Strategy, TemplateHash, Workload, WorkloadDetail,
};

/// The most of a message that a record keeps, in bytes. Validation errors and scheduler messages have no bound.
const MESSAGE_LIMIT: usize = 1024;

fn message(text: Option<String>) -> Box<str> {
    let mut text = text.unwrap_or_default();
    if text.len() > MESSAGE_LIMIT {
        text.truncate(text.floor_char_boundary(MESSAGE_LIMIT));
        text.push('…');
    }
    // A copy, since shrinking in place may leave the long allocation behind.
    text.as_str().into()
}
