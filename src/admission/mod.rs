//! Decides what becomes of a pod, given the policies and what is known of its namespace. Start at [`admit`].

mod admit;
mod candidate;
mod debug;
mod facts;
mod labels;
mod layers;
mod limits;
pub mod patch;
pub mod record;
mod reinvocation;
mod selection;
mod set_aside;
mod tailor;
mod team_work;
#[cfg(test)]
pub(crate) mod tests;
pub mod validity;

pub use self::admit::{Admitted, Decision, Purpose, admit, admit_parsed};
pub use self::candidate::{Candidate, Pin, Restrictions};
pub use self::facts::NamespaceFacts;
pub use self::layers::with_layers;
pub use self::limits::{MOST_CONTAINERS, TooLarge};
pub use self::selection::{Mismatch, Selection};
pub use self::tailor::{Tailored, tailor};
pub use self::team_work::TooCostly;
