//! Makes costly work take turns by namespace, so that one namespace's flood delays another by one piece of work at most.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::{OwnedMutexGuard, OwnedSemaphorePermit, Semaphore};

type NamespaceQueue = tokio::sync::Mutex<()>;

pub struct Turns {
    by_namespace: Mutex<HashMap<String, Weak<NamespaceQueue>>>,
    /// It serves in order of arrival, and each namespace has only its first request waiting here.
    shared: Arc<Semaphore>,
}

/// Lasts until it is dropped.
pub struct Turn {
    _shared: Option<OwnedSemaphorePermit>,
    _in_its_namespace: OwnedMutexGuard<()>,
}

impl Turns {
    /// So many namespaces can have their turn at once.
    pub fn new(at_once: usize) -> Self {
        Self { by_namespace: Mutex::default(), shared: Semaphore::new(at_once).into() }
    }

    pub async fn wait(&self, namespace: &str) -> Turn {
        let in_its_namespace = self.queue_of(namespace).lock_owned().await;
        // The semaphore is never closed.
        Turn { _shared: self.shared.clone().acquire_owned().await.ok(), _in_its_namespace: in_its_namespace }
    }

    fn queue_of(&self, namespace: &str) -> Arc<NamespaceQueue> {
        let mut queues = self.by_namespace.lock();
        queues.get(namespace).and_then(Weak::upgrade).unwrap_or_else(|| {
            let queue = Arc::default();
            queues.retain(|_, other| other.strong_count() > 0);
            queues.insert(namespace.to_owned(), Arc::downgrade(&queue));
            queue
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn request_behind_another_namespaces_flood_waits_for_one_of_its_requests() {
        let turns = Turns::new(1);
        let served = Mutex::new(Vec::new());
        let request = async |namespace: &'static str| {
            let _turn = turns.wait(namespace).await;
            tokio::task::yield_now().await;
            served.lock().push(namespace);
        };
        futures::future::join_all(["flood", "flood", "flood", "flood", "shop"].map(request)).await;
        assert_eq!(served.into_inner(), ["flood", "shop", "flood", "flood", "flood"]);
    }
}
