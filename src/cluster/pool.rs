//! One copy of a value that many records hold.

use std::collections::HashSet;
use std::hash::Hash;
use std::sync::Arc;

use parking_lot::Mutex;

pub(super) struct Pool<T: ?Sized>(Mutex<HashSet<Arc<T>>>);

impl<T: ?Sized> Default for Pool<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: ?Sized + Eq + Hash> Pool<T> {
    pub fn share(&self, value: &mut Arc<T>) {
        let mut values = self.0.lock();
        if let Some(known) = values.get(value) {
            *value = known.clone();
            return;
        }
        // Before the set would grow, it drops what no record holds any more, and makes room for as many again.
        if values.len() == values.capacity() {
            values.retain(|value| Arc::strong_count(value) > 1);
            let held = values.len();
            values.shrink_to(2 * held);
            values.reserve(held);
        }
        values.insert(value.clone());
    }
}
