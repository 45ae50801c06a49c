//! Policies over a whole cluster: the objects that they own, their counts and status, and their rollouts.

mod attribution;
pub mod census;
pub mod copies;
pub mod dependencies;
pub mod edit;
pub mod findings;
pub mod healing;
pub mod owned;
pub mod publishing;
pub mod rollout;
pub mod standing;
pub mod status;
pub mod stranded;
#[cfg(test)]
pub(crate) mod tests;
pub mod withdrawals;
