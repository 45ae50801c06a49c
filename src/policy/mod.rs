//! A policy by itself: whether it is valid, its revision, and which namespaces it reaches.

mod accepted;
pub mod clashes;
mod copies;
mod effect;
pub mod fragment;
mod index;
mod installation;
pub mod needs;
mod revision;
mod rules;
mod set;
mod shared_scope;
pub mod slips;
pub mod staging;
pub mod teams;
#[cfg(test)]
pub(crate) mod tests;
mod validate;
pub mod variables;

pub use self::accepted::AcceptedPolicy;
pub use self::copies::PolicyCopy;
pub use self::effect::Effect;
pub use self::installation::{Installation, OutOfScope};
pub use self::rules::Rules;
pub use self::set::PolicySet;
pub use self::shared_scope::{SharedScope, team_namespaces};
pub use self::validate::{pod_fragment_problems, validate};
