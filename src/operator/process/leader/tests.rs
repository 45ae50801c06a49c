use serde_json::Value;

use super::*;
use crate::cluster::fake::FakeServer;

fn election() -> (FakeServer, Election) {
    let (server, client) = FakeServer::start();
    (server, Election::new(Api::new(client), &OperatorSettings::of("--identity me --exclude-namespaces a,b").unwrap()))
}

/// By a clock that is decades behind.
fn held_by(holder: &str, renewal: i64) -> Value {
    json!(Lease {
        spec: Some(claim(&LeaseSpec::default(), holder, Timestamp::from_second(renewal).unwrap())),
        ..Lease::default()
    })
}

/// Answers each look with the Lease of that second, until it is written. Gives that second, and the write.
async fn until_taken(lease_at: impl Fn(u64) -> Option<Value>) -> (u64, Value) {
    let (mut server, mut election) = election();
    let started = Instant::now();
    let play = async {
        loop {
            let call = server.next().await;
            match lease_at(started.elapsed().as_secs()) {
                _ if !call.line.starts_with("GET") => {
                    let written = call.body.clone();
                    call.reply(&written);
                    return (started.elapsed().as_secs(), written);
                }
                Some(lease) => call.reply(&lease),
                None => call.refuse(404),
            }
        }
    };
    tokio::join!(election.acquire(), play).1
}

#[tokio::test(start_paused = true)]
async fn anothers_lease_is_taken_15_s_after_its_last_renewal_whatever_its_clock_says() {
    let (second, written) = until_taken(|second| Some(held_by("other", second.min(30).try_into().unwrap()))).await;
    assert_eq!(
        (second, &written["spec"]["holderIdentity"], &written["spec"]["leaseTransitions"]),
        (45, &json!("me"), &json!(1))
    );
    assert_eq!(written["metadata"]["annotations"][labels::EXCLUDE_NAMESPACES], "a,b");
}

#[tokio::test(start_paused = true)]
async fn own_released_or_missing_lease_is_taken_at_once() {
    for lease in [Some(held_by("me", 0)), Some(held_by("", 0)), None] {
        assert_eq!(until_taken(|_| lease.clone()).await.0, 0);
    }
}

#[tokio::test(start_paused = true)]
async fn deleted_lease_leaves_its_holder_the_rest_of_its_time() {
    assert_eq!(until_taken(|second| (second < 3).then(|| held_by("other", 0))).await.0, 15);
}

#[test]
fn renewal_is_no_transition() {
    let first = claim(&LeaseSpec::default(), "a", Timestamp::UNIX_EPOCH);
    let renewed = json!(claim(&first, "a", Timestamp::from_second(2).unwrap()));
    assert_eq!((&renewed["leaseTransitions"], &renewed["acquireTime"]), (&json!(0), &json!(first.acquire_time)));
    assert_eq!(renewed["renewTime"], "1970-01-01T00:00:02.000000Z");
}

#[tokio::test(start_paused = true)]
async fn leader_outlasts_a_spell_of_429s_and_stops_before_a_standby_can_take_over() {
    let (mut server, mut election) = election();
    let started = Instant::now();
    let mut unanswered = Vec::new();
    let mut last_renewal = 0;
    let play = async {
        loop {
            let call = server.next().await;
            let second = started.elapsed().as_secs();
            match second {
                3..9 => call.refuse(429),
                20.. => unanswered.push(call),
                _ => {
                    last_renewal = second;
                    call.reply(&held_by("me", 0));
                }
            }
        }
    };
    let lead = async {
        election.acquire().await;
        election.hold().await
    };
    let lost = tokio::select! { lost = lead => lost, never = play => never };
    assert!(matches!(lost, Lost::NotRenewed) && last_renewal >= 18, "{lost} after {last_renewal} s");
    assert!(started.elapsed().as_secs() <= last_renewal + 10);
}
