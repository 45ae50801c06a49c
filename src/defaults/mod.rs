//! Policies and a pod give a tailored pod with notes; a policy gives the objects that it owns and its status.

mod admit;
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
mod rules;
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

pub use admit::{Decision, Outcome, PodRequest, admit};
pub use applied::{AppliedPolicies, Standing};
pub use limits::TooLarge;
pub use patch::patch;
pub use plugins::{LimitRange, RuntimeClass};
pub use policy::AcceptedPolicy;
pub use scope::{Candidate, Installation, Mismatch, Pin, PolicySet, Selection};
pub use server_defaults::drops_false;
pub use tailor::{Circumstances, Tailored, tailor};
pub use validate::validate;
