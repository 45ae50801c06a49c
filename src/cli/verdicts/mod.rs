//! What `status` and `wait` share: choosing objects, getting their records from files or a cluster, and showing verdicts.

mod choice;
mod judge;
mod local;
mod operands;
mod plan;
mod report;
mod selection;
mod selector;
mod watches;

pub use choice::Choice;
pub use judge::{Judge, Row};
pub use local::read_saved;
pub use report::{Format, Report, exit_for};
pub use selection::{Address, Scope, Selection};
pub use watches::Watches;
