use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use super::*;
use crate::api::labels::SHARED;
use crate::fleet::owned::{CoScopedWebhooks, Configuration};
use crate::fleet::publishing::{Conclusion, HANDOVER, LiveConfigurations, ProbeHistory, Round, stamped};
use crate::fleet::status::Publication;
use crate::inventory::Owned;

impl LiveConfigurations for Vec<Arc<Owned>> {
    fn named(&self, name: &str) -> Option<Arc<Owned>> {
        self.iter().find(|live| live.key.name == name).cloned()
    }
}

const DEDICATED: &str = "webhook: {dedicated: true}";

/// The policies `a`, `b` and so on, in force, each with its name as its UID.
fn lettered(specs: &[&str]) -> PolicySet {
    policy_set(specs.iter().zip(["a", "b", "c"]).map(|(spec, name)| {
        let mut spec = yaml(spec);
        spec["namespaceSelector"] = json!({});
        let mut resource = resource(name, spec);
        resource.metadata.uid = Some(name.into());
        AcceptedPolicy::accept(&resource).unwrap()
    }))
}

/// `a` is the own configuration of that policy, and `[ab]` is the shared one with those two.
fn written(configuration: &Configuration<'_>) -> String {
    let names = String::from_iter(configuration.policies().iter().map(|policy| policy.name()));
    if configuration.holder() == SHARED { format!("[{names}]") } else { names }
}

/// The configurations in the notation of [`written`], as the cluster holds them.
fn cluster(policies: &PolicySet, configurations: &str) -> Vec<Arc<Owned>> {
    let read = |word: &str| match policies.get(word) {
        Some(policy) => Configuration::Own(policy),
        None => Configuration::Shared(policies.all().map(Arc::as_ref).filter(|it| word.contains(it.name())).collect()),
    };
    let build = |word| Arc::new(Owned::from_json(super::owned::build(&read(word), true)));
    configurations.split_whitespace().map(build).collect()
}

#[test]
fn policy_leaves_a_configuration_only_when_the_next_has_taken_over() {
    use Conclusion::{Moving, Withdraw};
    let done = || Conclusion::Report(Publication::default());
    let moment = Duration::from_millis(1);
    // The specs, the live configurations, and which of them has served `a` for how long. Then the writes, and what
    // becomes of `a`.
    let rows = [
        ("a lone policy", &["{}"][..], "", None, "a", done()),
        ("two that fail open", &["{}", "{}"], "", None, "[ab]", done()),
        ("a dedicated one", &[DEDICATED, "{}"], "", None, "a [b]", done()),
        ("joining, unprobed", &["{}", "{}"], "a", None, "[ab]", Moving),
        ("joining, just probed", &["{}", "{}"], "a [ab]", Some((SHARED, moment)), "[ab]", Moving),
        ("joined", &["{}", "{}"], "a [ab]", Some((SHARED, HANDOVER)), "[ab]", Withdraw),
        ("leaving", &[DEDICATED, "{}"], "a [ab]", Some(("a", moment)), "a [ab]", done()),
        ("left", &[DEDICATED, "{}"], "a [ab]", Some(("a", HANDOVER)), "a [b]", done()),
        ("suspended while shared", &["suspend: true", "{}"], "[ab]", None, "a [ab]", Moving),
        ("suspended on its own", &["suspend: true", "{}"], "a [b]", None, "[b]", done()),
        ("switched off", &["webhook: {enabled: false}"], "a", None, "", Withdraw),
        ("off and suspended", &["{suspend: true, webhook: {enabled: false}}"], "a", None, "", done()),
    ];
    for (case, specs, live, served, writes, conclusion) in rows {
        let policies = &lettered(specs);
        let history = || ProbeHistory { serving_since: [("a".into(), Duration::ZERO)].into(), ..Default::default() };
        let probes = &HashMap::from_iter(served.map(|(holder, _)| (holder.to_owned(), history())));
        let now = served.map(|(_, time)| time).unwrap_or_default();
        let round = Round { policies, live: &cluster(policies, live), probes, now };
        assert_eq!(Vec::from_iter(round.configurations().iter().map(written)).join(" "), writes, "{case}");
        assert_eq!(round.conclude(policies.get("a").unwrap(), &HashMap::new()), conclusion, "{case}");
    }
}

#[test]
fn failed_write_withdraws_nothing_and_tells_a_team_nothing_of_other_namespaces() {
    let policies = &policy_set([policy("a", "{}"), team_policy("t", "{}")]);
    let failed = Publication { failures: vec!["namespace lab is refused".into()], ..Publication::default() };
    let outcomes = HashMap::from([(SHARED, failed.clone())]);
    let round = Round { policies, live: &cluster(policies, "a"), probes: &HashMap::new(), now: HANDOVER };
    let conclude = |name| round.conclude(policies.get(name).unwrap(), &outcomes);
    assert_eq!(conclude("a"), Conclusion::Report(failed));
    let Conclusion::Report(of_team) = conclude("shop/t") else { panic!("the team gets no report") };
    assert!(!of_team.is_complete() && !format!("{of_team:?}").contains("lab"), "{of_team:?}");
}

#[test]
fn stamp_covers_the_policies_whose_configurations_are_called_later() {
    let policies = &lettered(&["{}", DEDICATED, DEDICATED]);
    let namespaces = [Arc::new(shop().clone())];
    let groups = CoScopedWebhooks::all(policies, &namespaces);
    let round = Round { policies, live: &Vec::new(), probes: &HashMap::new(), now: Duration::ZERO };
    let describe = |configuration: &Configuration<'_>| {
        let names = String::from_iter(stamped(configuration, policies, &groups).iter().map(|policy| policy.name()));
        format!("{}:{names}", written(configuration))
    };
    assert_eq!(Vec::from_iter(round.configurations().iter().map(describe)), ["b:c", "c:", "[a]:abc"]);
}

#[test]
fn configuration_is_probed_only_on_a_sign_that_it_changed() {
    for (confirmed, was_written, is_due) in
        [(None, false, true), (Some("old"), false, true), (Some("new"), true, true), (Some("new"), false, false)]
    {
        let mut history =
            ProbeHistory { confirmed_hash: confirmed.map(Into::into), is_failing: true, ..Default::default() };
        assert_eq!(history.is_due("new", was_written), is_due, "{confirmed:?}, {was_written}");
        assert_eq!(history.is_failing, !was_written);
    }
}
