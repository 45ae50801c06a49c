//! The bounds that keep one team's policies from hurting another team.
//!
//! A namespace's editor chooses both the policies and the pods that meet them. So there is a bound on each policy
//! (`bounds`), on the policies in force in a namespace (`places`), and on the work that they may cause for one pod
//! (`admission/team_work.rs`).

mod bounds;
mod places;

pub use bounds::{counted_size, exceeds_bounds, problems, size_problem};
pub use places::{Applicant, MOST_BYTES_IN_FORCE, Places, is_withdrawn, lacks_a_place, out_of_reach, without_a_place};
