//! What any long-running replica needs, whatever it reconciles.

pub(super) mod health;
pub(super) mod leader;
pub mod listener;
pub(super) mod logging;
pub(super) mod metrics;
pub(super) mod shutdown;

use std::io;

/// Two threads at least, so that a long reconcile cannot hold up admission. Over four would only cost memory.
pub fn runtime() -> io::Result<tokio::runtime::Runtime> {
    let threads = std::thread::available_parallelism().map_or(2, usize::from).clamp(2, 4);
    tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build()
}
