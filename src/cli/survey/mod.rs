//! What `status` and `wait` share: choosing objects, getting their records from files or a cluster, and showing verdicts.

mod feed;
mod leases;
mod local;
mod report;
mod selection;
mod selector;
mod snapshot;

pub use feed::{Age, Feed};
pub use local::read_snapshot;
pub use report::{Format, Report, exit_for};
pub use selection::{Choice, Key, Selection};
pub use snapshot::{Row, Snapshot, Subject};
