//! The client, watches and stores through which the operator and the commands reach a cluster.

mod api;
mod backends;
pub mod backoff;
mod discovery;
mod error;
#[cfg(test)]
pub mod fake;
mod leases;
mod objects;
mod pool;
mod store;
mod unknown_fields;
mod watch;
mod workloads;

pub use api::{Api, Write, unless_overtaken};
pub use backends::BackendIndex;
pub use error::{Error, Failure};
pub use leases::Leases;
pub use objects::{ObjectStores, VerdictInputs};
pub use store::{Delivery, RawObject, Sink, Store, StoreChange, Version, WatchState, wait_until};
pub use watch::Watch;
pub use workloads::{ContentJudge, WorkloadKey, Workloads};
