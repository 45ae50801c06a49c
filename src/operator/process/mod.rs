//! What any long-running replica needs, whatever it reconciles.

pub(super) mod health;
pub(super) mod leader;
pub mod listener;
pub(super) mod logging;
pub(super) mod metrics;
pub(super) mod shutdown;

use std::io;

use tokio::runtime::{Builder, Runtime};

/// For admission, the probes and the Lease. Over four threads would only cost memory.
pub fn runtime() -> io::Result<Runtime> {
    let threads = std::thread::available_parallelism().map_or(2, usize::from).clamp(2, 4);
    Builder::new_multi_thread().worker_threads(threads).enable_all().build()
}

/// One thread for work that a tenant can make slow. However long that takes, the kernel keeps the others running.
pub(super) fn side_thread(name: &str) -> io::Result<Runtime> {
    Builder::new_multi_thread().worker_threads(1).thread_name(name).enable_all().build()
}
