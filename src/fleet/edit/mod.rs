//! What a change to a workload's pods asks of its namespace, and what a running pod has that a new one would not.

mod leftovers;
mod quota;

pub use leftovers::leftovers;
pub use quota::{Pods, Quota};
