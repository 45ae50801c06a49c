//! Keeps costly pods off the threads that answer everyone else's, and the probes.
//!
//! An ordinary pod is decided where its request arrives. A costly one waits for its namespace's turn, and is decided on
//! one thread of its own. That also bounds the memory, since only one such pod is parsed at a time.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::RwLock;
use tokio::runtime::Handle;

use super::turns::Turns;

/// An ordinary pod takes a tenth of a millisecond. One that takes this long is costly in a way that its size did not show.
const SLOW: Duration = Duration::from_millis(20);
/// For so long afterwards, every pod of that namespace is treated as costly.
const SLOW_LANE_FOR: Duration = Duration::from_secs(60);

pub struct Lanes {
    slow_thread: Handle,
    turns: Turns,
    /// When each namespace last had a pod that was slow.
    slow_namespaces: RwLock<HashMap<String, Instant>>,
}

impl Lanes {
    pub fn new(slow_thread: Handle) -> Self {
        Self { slow_thread, turns: Turns::new(1), slow_namespaces: RwLock::default() }
    }

    pub fn was_slow(&self, namespace: &str) -> bool {
        self.slow_namespaces.read().get(namespace).is_some_and(|when| when.elapsed() < SLOW_LANE_FOR)
    }

    pub fn fast<T>(&self, namespace: &str, decide: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let decision = decide();
        if started.elapsed() > SLOW {
            let mut slow = self.slow_namespaces.write();
            slow.retain(|_, when| when.elapsed() < SLOW_LANE_FOR);
            slow.insert(namespace.to_owned(), Instant::now());
        }
        decision
    }

    /// None if the process is stopping.
    pub async fn slow<T: Send + 'static>(
        &self,
        namespace: &str,
        decide: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        let turn = self.turns.wait(namespace).await;
        // The turn goes with the work, which runs to its end even if the caller gives up.
        let work = async move {
            let _turn = turn;
            decide()
        };
        self.slow_thread.spawn(work).await.ok()
    }
}
