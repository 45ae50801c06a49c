//! Decides what becomes of a pod, given the policies and what is known of its namespace. Start at [`admit`].

mod admit;
mod candidate;
mod debug;
mod labels;
mod layers;
mod limits;
mod patch;
pub mod record;
mod reinvocation;
mod selection;
mod set_aside;
mod tailor;
mod team_work;
#[cfg(test)]
pub(crate) mod tests;
pub mod validity;

pub use self::admit::{Decision, Outcome, PodRequest, admit};
pub use self::candidate::{Candidate, Pin};
pub use self::layers::with_layers;
pub use self::limits::{MOST_CONTAINERS, TooLarge};
pub use self::patch::patch;
pub use self::record::{AppliedPolicies, Standing};
pub use self::selection::{Mismatch, Selection};
pub use self::tailor::{Circumstances, Tailored, tailor, tailor_within};
pub use self::team_work::TooCostly;
