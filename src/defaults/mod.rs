//! Policies and a pod give a tailored pod with notes; a policy gives the objects that it owns and its status.

mod applied;
mod attribution;
pub mod census;
mod debug;
mod derived;
pub mod edit;
mod effect;
mod layers;
mod limits;
pub mod owned;
mod patch;
mod plugins;
mod policy;
mod received;
mod reinvocation;
pub mod rollout;
mod scope;
mod server_defaults;
pub mod status;
mod tailor;
pub mod teams;
#[cfg(test)]
mod tests;
mod validate;
mod validity;
mod variables;

pub use applied::{AppliedPolicies, Standing, is_settled};
pub use debug::tailor_debug_containers;
pub use limits::too_large;
pub use patch::patch;
pub use plugins::{LimitRange, RuntimeClass};
pub use policy::AcceptedPolicy;
pub use scope::{Candidate, Installation, Mismatch, Pin, PolicySet, Selection};
pub use server_defaults::drops_false;
pub use tailor::{Circumstances, Tailored, tailor, tailor_briefly};
pub use validate::validate;
