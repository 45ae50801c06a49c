//! Keeps costly pods off the threads that answer everyone else's, and the probes.
//!
//! An ordinary pod is decided where its request arrives. A costly one waits for its namespace's turn, and is decided on
//! one thread of its own. That also bounds the memory, since only one such pod is parsed at a time.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::RwLock;
use tokio::runtime::Handle;

use crate::operator::turns::Turns;

/// An ordinary pod takes a tenth of a millisecond. One that takes this long is costly in a way that its size did not show.
const SLOW: Duration = Duration::from_millis(20);
/// A replica that is throttled or has just started makes any pod slow, so a namespace is allowed so many.
const SLOW_PODS_ALLOWED: usize = 2;
/// After one more, every pod of that namespace is treated as costly for so long.
const SLOW_LANE_FOR: Duration = Duration::from_secs(60);

pub struct Lanes {
    slow_thread: Handle,
    turns: Turns,
    /// When each namespace last had a pod that was slow, and how many it has had without a pause of [`SLOW_LANE_FOR`].
    slow_namespaces: RwLock<HashMap<String, (Instant, usize)>>,
}

impl Lanes {
    pub fn new(slow_thread: Handle) -> Self {
        Self { slow_thread, turns: Turns::new(1), slow_namespaces: RwLock::default() }
    }

    pub fn was_slow(&self, namespace: &str) -> bool {
        let slow = self.slow_namespaces.read();
        slow.get(namespace).is_some_and(|(when, count)| *count > SLOW_PODS_ALLOWED && when.elapsed() < SLOW_LANE_FOR)
    }

    pub fn fast<T>(&self, namespace: &str, decide: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let decision = decide();
        if started.elapsed() > SLOW {
            self.count_slow_pod(namespace);
        }
        decision
    }

    fn count_slow_pod(&self, namespace: &str) {
        let mut slow = self.slow_namespaces.write();
        slow.retain(|_, (when, _)| when.elapsed() < SLOW_LANE_FOR);
        let count = slow.get(namespace).map_or(0, |(_, count)| *count);
        slow.insert(namespace.to_owned(), (Instant::now(), count + 1));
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

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn third_slow_pod_moves_only_its_own_namespace_to_the_slow_lane() {
        let lanes = Lanes::new(Handle::current());
        let after_each = [(); 3].map(|()| {
            lanes.count_slow_pod("shop");
            lanes.was_slow("shop")
        });
        assert_eq!((after_each, lanes.was_slow("other")), ([false, false, true], false));
    }
}
