//! Policies and a pod give a tailored pod with notes; a policy gives the objects that it owns and its status.

pub mod census;
mod derived;
mod limits;
pub mod owned;
mod plugins;
mod policy;
mod record;
mod scope;
mod server;
pub mod status;
mod tailor;
#[cfg(test)]
mod tests;
mod validate;
mod validity;

pub use limits::too_many_containers;
pub use plugins::{LimitRange, RuntimeClass};
pub use policy::AcceptedPolicy;
pub use record::Record;
pub use scope::{Installation, Mismatch, Namespace, PolicySet, Subject};
pub use tailor::{Circumstances, Tailored, tailor, tailor_briefly};
pub use validate::validate;
