//! `podtailor explain -f`.

use crate::shell;

#[test]
fn each_policy_and_overlay_is_accounted_for() {
    insta::assert_snapshot!(shell::run("podtailor explain -f tests/cli/fixtures/shop.yaml"));
}

#[test]
fn each_rule_that_keeps_a_policy_out_is_named() {
    insta::assert_snapshot!(shell::run("podtailor explain -f tests/cli/fixtures/mismatches.yaml"));
}

#[test]
fn the_strongest_override_is_shown_against_the_pods_own_value() {
    insta::assert_snapshot!(shell::run("podtailor explain -f tests/cli/fixtures/overrides.yaml"));
}

#[test]
fn a_saved_pod_is_compared_with_todays_policies() {
    insta::assert_snapshot!(shell::run("podtailor explain pod/web-5d-a -f tests/cli/fixtures/saved.yaml"));
}

#[test]
fn json_has_what_the_text_says() {
    insta::assert_snapshot!(shell::run("podtailor explain pod/web-5d-a -f tests/cli/fixtures/saved.yaml -o json"));
}

#[test]
fn a_name_picks_among_the_input() {
    let outcome = shell::run("podtailor explain cj/report -f tests/cli/fixtures/shop.yaml");
    assert!(outcome.stdout.starts_with("cronjob/report") && !outcome.stdout.contains("deployment/"), "{outcome}");
    shell::run("podtailor explain cj/web -f tests/cli/fixtures/shop.yaml").assert_refused("no cronjob/web");
}

#[test]
fn policies_alone_leave_nothing_to_explain() {
    shell::run("podtailor explain -f docs/examples/policies.yaml").assert_refused("nothing to explain");
}
