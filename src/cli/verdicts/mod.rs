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

pub use choice::SelectionArgs;
pub use judge::{Judge, VerdictRow};
pub use local::read_saved;
pub use report::{ReportFormat, VerdictReport, exit_for};
pub use selection::{Address, ObjectSelection, SelectionScope};
pub use watches::Watches;
