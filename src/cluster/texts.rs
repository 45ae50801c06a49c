//! One copy of a text that many records hold.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;

static TEXTS: LazyLock<Mutex<HashSet<Arc<str>>>> = LazyLock::new(Mutex::default);

pub(super) fn share(text: &mut Arc<str>) {
    let mut texts = TEXTS.lock();
    if let Some(known) = texts.get(text) {
        *text = known.clone();
        return;
    }
    // Before the set would grow, it drops what no record holds any more, and makes room for as many again.
    if texts.len() == texts.capacity() {
        texts.retain(|text| Arc::strong_count(text) > 1);
        let held = texts.len();
        texts.shrink_to(2 * held);
        texts.reserve(held);
    }
    texts.insert(text.clone());
}
