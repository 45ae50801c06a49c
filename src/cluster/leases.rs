//! Whether the operator lives, as far as its Lease can be seen.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

use super::{Sink, Store, StoreChange, WatchState};
use crate::inventory::{Lease, Timestamp};

/// A leader renews more often than this, and a standby takes a free Lease sooner.
const SIGN_OF_LIFE: Duration = Duration::from_secs(3);

pub struct Leases {
    store: Arc<Store<Lease>>,
    renewal_seen: Arc<Mutex<Option<Timestamp>>>,
}

impl Leases {
    pub fn new(store: Arc<Store<Lease>>) -> Self {
        let renewal_seen = Arc::new(Mutex::new(None));
        let seen = renewal_seen.clone();
        store.subscribe(move |change| {
            if matches!(change, StoreChange::Changed { .. }) {
                *seen.lock() = Some(Timestamp::now());
            }
        });
        Self { store, renewal_seen }
    }

    /// Whether no live operator holds a Lease. False for a user who may not read Leases.
    pub fn show_no_operator(&self, now: Timestamp) -> bool {
        let seen = *self.renewal_seen.lock();
        self.store.state() == WatchState::Synced
            && !self.store.all().iter().any(|lease| lease.has_live_holder(seen, now))
    }

    /// Waits briefly for a renewal, so that a change of leader or a wrong clock is not taken for a dead operator.
    pub async fn await_a_sign_of_life(&self) {
        let deadline = Instant::now() + SIGN_OF_LIFE;
        while self.show_no_operator(Timestamp::now()) && !self.store.all().is_empty() && Instant::now() < deadline {
            sleep(SIGN_OF_LIFE / 30).await;
        }
    }
}
