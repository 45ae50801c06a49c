use parking_lot::Mutex;
use serde_json::json;

use super::*;

#[derive(Debug, PartialEq, Deserialize)]
struct Toy {
    value: i32,
    owner: Option<String>,
}

/// A filled store at version 10, and what its subscriber has heard.
struct Fixture {
    store: Arc<Store<Toy>>,
    heard: Arc<Mutex<Vec<String>>>,
}

impl Fixture {
    fn new() -> Self {
        let store =
            Store::indexed(|object| serde_json::from_str(object.json), |toy: &Toy| Some(("ns", toy.owner.as_deref()?)));
        let heard = Arc::new(Mutex::new(Vec::new()));
        let log = heard.clone();
        store.subscribe(move |change| {
            log.lock().push(match change {
                StoreChange::Added(new) => format!("+{}", new.value),
                StoreChange::Changed { old, new } => format!("{}>{}", old.value, new.value),
                StoreChange::Deleted(last) => format!("-{}", last.value),
            });
        });
        store.begin_list();
        store.finish_list(Version(10));
        Self { store, heard }
    }

    fn feed(&self, how: fn(&Store<Toy>, &RawObject), uid: &str, version: u64, value: impl Into<serde_json::Value>) {
        let metadata = json!({"namespace": "ns", "name": uid[..1], "uid": uid, "resourceVersion": version.to_string()});
        let json = json!({"metadata": metadata, "value": value.into(), "owner": "boss"}).to_string();
        how(&self.store, &RawObject::read(&json).unwrap());
    }

    fn values(&self) -> Vec<i32> {
        let values = |toys: Vec<Arc<Toy>>| toys.iter().map(|toy| toy.value).collect::<Vec<_>>();
        let mut owned = values(self.store.owned_by("ns", "boss"));
        owned.sort_unstable();
        assert_eq!(owned, values(self.store.all()), "the owner index is out of step");
        owned
    }
}

fn changed(store: &Store<Toy>, object: &RawObject) {
    store.put(object, Delivery::Watch);
}

fn listed(store: &Store<Toy>, object: &RawObject) {
    store.put(object, Delivery::List);
}

fn answered(store: &Store<Toy>, object: &RawObject) {
    store.put(object, Delivery::Answer);
}

#[test]
fn change_outside_the_record_triggers_nobody() {
    let fixture = Fixture::new();
    fixture.feed(changed, "a", 11, 1);
    fixture.feed(changed, "a", 12, 1);
    assert_eq!(*fixture.heard.lock(), ["+1"]);
    assert_eq!(fixture.store.get_with_version("ns", "a").unwrap().1, Version(12));
}

#[test]
fn deletion_carries_the_last_state() {
    let fixture = Fixture::new();
    fixture.feed(changed, "a", 11, 1);
    fixture.feed(Store::deleted, "a", 12, 2);
    assert_eq!(*fixture.heard.lock(), ["+1", "1>2", "-2"]);
    assert!(fixture.values().is_empty());
}

#[test]
fn relist_reports_only_what_was_missed() {
    let fixture = Fixture::new();
    for (uid, value) in [("a", 1), ("b", 2), ("c", 3), ("d", 4)] {
        fixture.feed(changed, uid, 11, value);
    }
    fixture.heard.lock().clear();
    fixture.store.begin_list();
    for (uid, value) in [("a", 1), ("b", 5), ("c-again", 6)] {
        fixture.feed(listed, uid, 20, value);
    }
    assert!(fixture.store.get("ns", "d").is_some(), "readers keep their view until the list is whole");
    fixture.store.finish_list(Version(20));
    assert_eq!(*fixture.heard.lock(), ["2>5", "-3", "+6", "-4"]);
    assert_eq!(fixture.values(), [1, 5, 6]);
}

#[test]
fn own_write_is_read_back_and_a_lagging_watch_does_not_undo_it() {
    let fixture = Fixture::new();
    fixture.feed(answered, "a-again", 15, 3);
    fixture.feed(changed, "a", 11, 1);
    fixture.feed(Store::deleted, "a", 12, 1);
    assert_eq!(fixture.values(), [3]);
}

#[test]
fn late_answer_does_not_bring_back_a_deleted_object() {
    let fixture = Fixture::new();
    fixture.feed(changed, "a", 11, 1);
    fixture.feed(Store::deleted, "a", 12, 1);
    fixture.feed(answered, "a", 11, 1);
    assert!(fixture.values().is_empty());
}

#[test]
fn list_from_a_restored_cluster_beats_newer_records() {
    let fixture = Fixture::new();
    fixture.feed(changed, "a", 99, 2);
    fixture.store.begin_list();
    fixture.feed(listed, "a", 5, 1);
    fixture.store.finish_list(Version(5));
    assert_eq!(fixture.values(), [1]);
}

#[test]
fn unreadable_object_does_not_stop_the_others() {
    let fixture = Fixture::new();
    fixture.feed(changed, "a", 11, "not a number");
    fixture.feed(changed, "b", 12, 2);
    assert_eq!(fixture.values(), [2]);
}

#[test]
fn held_lock_shows_as_a_hang() {
    let fixture = Fixture::new();
    let held = fixture.store.records.write();
    assert!(!fixture.store.responds(Duration::from_millis(1)));
    drop(held);
    assert!(fixture.store.responds(Duration::from_millis(1)));
}
