//! What a cluster holds: slim records of its objects, what belongs to what, and the pod that a workload makes next.
//!
//! A record is read straight from the API's JSON, taking an absent field and a null alike. The operator keeps one for
//! every pod and workload, so they hold only what some rule reads. They leave out what changes for no reason that
//! matters here, such as `resourceVersion`: two equal records give the same verdict.

mod account;
mod any_object;
mod claim;
mod copy;
mod ended_jobs;
mod event;
mod evidence;
mod key;
mod lease;
mod meta;
mod namespace;
mod node;
mod owned;
mod pod;
mod pod_source;
mod priority_class;
pub mod record;
mod resource;
mod settings;
mod workload;

pub use account::{AccountLookup, ServiceAccount};
pub use any_object::{AnyObject, Definition};
pub use claim::Claim;
pub use copy::{CONTENT_HASH_LENGTH, CopyContent, CopySource, LiveCopy, SourceFault};
pub use ended_jobs::EndedJobs;
pub use event::{Event, EventReason};
pub use evidence::Evidence;
pub use k8s_openapi::jiff::Timestamp;
pub use key::{Key, fingerprint};
pub use lease::Lease;
pub use meta::{Condition, Meta, PackedLabels, Reference};
pub use namespace::Namespace;
pub use node::{Node, Taint, Toleration};
pub use owned::{Owned, Webhooks, is_pod_entry, resource_of};
pub use pod::{
    ContainerExit, ContainerRole, ContainerState, ContainerStatus, ContainerWaiting, HostPort, NotReadyDetail,
    PodPhase, SlimPod, Unscheduled,
};
pub use pod_source::{PodSource, controller_of, workload_name, workload_of};
pub use priority_class::PriorityClass;
pub use resource::Resource;
pub use settings::{OwnSettings, PodSetting, amounts_in, quotable_at};
pub use workload::{
    DaemonSet, Deployment, Job, ReplicaSet, Replicas, StatefulSet, Strategy, TemplateHash, Workload, WorkloadDetail,
};

/// The most of a message that a record keeps, in bytes. Validation errors and scheduler messages have no bound.
const MESSAGE_LIMIT: usize = 1024;

fn message(text: Option<String>) -> Box<str> {
    crate::pod::abridged(&text.unwrap_or_default(), MESSAGE_LIMIT).into()
}
