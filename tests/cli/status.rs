//! `podtailor status --local`.

use serde_json::{Value, json};

use crate::shell::{self, Outcome};

fn job(name: &str, condition: Value) -> String {
    let metadata = json!({"name": name, "labels": {"step": name}});
    json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "status": {"conditions": [condition]}})
        .to_string()
}

fn status(arguments: &str) -> Outcome {
    let jobs = [
        job("done", json!({"type": "Complete", "status": "True"})),
        job("held", json!({"type": "Suspended", "status": "True"})),
        job("lost", json!({"type": "Failed", "status": "True", "reason": "Lost", "message": "a\u{1b}[2J\nb"})),
    ];
    shell::feed(&format!("podtailor status --local -f - {arguments}"), jobs.concat())
}

#[test]
fn a_saved_workload_gets_its_cause_from_the_saved_pods() {
    insta::assert_snapshot!(shell::run("podtailor status --local -f tests/cli/fixtures/saved.yaml"));
}

#[test]
fn the_worst_state_gives_the_exit_code() {
    for (choice, code, names) in [
        ("job/done", 0, "job/done\n"),
        ("-l step!=lost", 3, "job/done\njob/held\n"),
        ("job/done job/absent", 3, "job/absent\njob/done\n"),
        ("", 1, "job/done\njob/held\njob/lost\n"),
    ] {
        let outcome = status(&format!("-o name {choice}"));
        assert_eq!((outcome.code, &*outcome.stdout), (Some(code), names), "{choice}: {outcome}");
    }
}

#[test]
fn a_clusters_words_cannot_drive_the_terminal() {
    let table = status("job/lost").stdout;
    assert!(table.ends_with("Failed  Lost    a [2J b\n"), "{table:?}");
}

#[test]
fn nothing_to_judge_is_an_error_that_says_what_was_passed_over() {
    let outcome = shell::run("podtailor status --local --all-kinds=false -f docs/examples/fission.yaml");
    outcome.assert_refused("nothing to judge");
    assert!(outcome.stderr.contains("1 Environment (fission.io/v1)"), "{outcome}");
}

#[test]
fn other_kinds_are_judged_unless_they_are_left_out() {
    let database = |status| json!({"apiVersion": "example.com/v1", "kind": "Database", "metadata": {"name": "db"}, "status": status});
    let judge = |arguments, status| {
        shell::feed(&format!("podtailor status --local -f - {arguments}"), database(status).to_string())
    };
    judge("--all-kinds=false", json!({})).assert_refused("with --all-kinds=false, only Deployments");
    for (arguments, status, code, words) in [
        ("", json!({"phase": "Failed", "message": "no disk"}), 1, "no disk"),
        ("--all-kinds=false database/db", json!({"phase": "Failed"}), 1, "Failed"),
        ("--all-kinds", json!({"phase": "Ready"}), 0, "Ready"),
        ("--all-kinds", json!({"phase": "Failed", "message": "no disk"}), 1, "no disk"),
        ("--all-kinds", json!({"colour": "red"}), 0, "podtailor.dev/ready-when"),
        ("database/db", json!({"colour": "red"}), 2, "Unknown"),
        ("--for 'jsonpath={.status.colour}=green'", json!({"colour": "red"}), 3, "it is \"red\""),
    ] {
        let outcome = judge(arguments, status);
        assert!(outcome.code == Some(code) && outcome.stdout.contains(words), "{arguments}: {outcome}");
    }
}

fn core(kind: &str, name: &str, mut rest: Value) -> String {
    json_patch::merge(&mut rest, &json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}}));
    rest.to_string()
}

#[test]
fn every_object_in_a_file_gets_a_row_but_for_the_evidence() {
    let owner = json!({"apiVersion": "batch/v1", "kind": "Job", "name": "done", "controller": true});
    let node = core("Node", "a", json!({"status": {"conditions": [{"type": "Ready", "status": "False"}]}}));
    let input = [
        job("done", json!({"type": "Complete", "status": "True"})),
        core("Pod", "done-a", json!({"metadata": {"ownerReferences": [owner]}, "status": {"phase": "Succeeded"}})),
        core("PersistentVolumeClaim", "data", json!({"status": {"phase": "Lost"}})),
        core("Secret", "keys", json!({"stringData": {"token": "hunter2"}})),
        core("Event", "e", json!({})),
        node.clone(),
    ];
    let all = "job/done\npersistentvolumeclaim/data\nsecret/keys\n";
    for (arguments, code, names) in [
        ("", 1, all),
        ("--all-kinds", 1, all),
        ("--all-kinds=true", 1, all),
        ("--all-kinds=false", 0, "job/done\n"),
        ("--all-kinds=false --for=create", 0, "job/done\n"),
        ("node/a", 3, "node/a\n"),
    ] {
        let outcome = shell::feed(&format!("podtailor status --local -f - -o name {arguments}"), input.concat());
        assert_eq!((outcome.code, &*outcome.stdout), (Some(code), names), "{arguments}: {outcome}");
    }
    shell::feed("podtailor status --local -f -", node).assert_refused("name any Node");
}

#[test]
fn misspelt_kind_does_not_pass_in_silence() {
    let lost = job("lost", json!({"type": "Failed", "status": "True"}));
    let list = format!(r#"{{"apiVersion": "v1", "kind": "LIST", "items": [{lost}]}}"#);
    shell::feed("podtailor status --local -f -", list).assert_refused("write kind: List");
    let outcome = shell::feed("podtailor status --local -f -", lost.replace(r#""Job""#, r#""Jbo""#));
    assert!(outcome.stderr.contains("did you mean batch/v1 Job?"), "{outcome}");
}

#[test]
fn service_counts_the_running_pods_of_its_namespace_that_have_all_its_labels() {
    let pod = |name, namespace: &str, labels: Value, phase: &str| {
        core("Pod", name, json!({"metadata": {"namespace": namespace, "labels": labels}, "status": {"phase": phase}}))
    };
    let service = |name, selector: Value| core("Service", name, json!({"spec": {"selector": selector}}));
    let web = || json!({"app": "web", "tier": "front"});
    let input = [
        pod("a", "default", web(), "Running"),
        pod("b", "default", json!({"app": "web", "tier": "back"}), "Running"),
        pod("c", "default", json!({"app": "api", "tier": "front"}), "Running"),
        pod("ended", "default", web(), "Failed"),
        pod("elsewhere", "lab", web(), "Running"),
        service("both", web()),
        service("both-again", web()),
        service("none", json!({"app": "api", "tier": "back"})),
        service("one", json!({"app": "web"})),
    ];
    let outcome = shell::feed("podtailor status --local -f - services -o json", input.concat());
    let report: Value = serde_json::from_str(&outcome.stdout).unwrap();
    for (row, words) in ["front: 1, and", "front: 1, and", "no pod has", "app=web: 2, and"].into_iter().enumerate() {
        assert!(report["items"][row]["message"].as_str().unwrap().contains(words), "{outcome}");
    }
}

#[test]
fn cron_job_is_failed_only_by_a_job_from_its_current_template() {
    let spec = |deadline| json!({"activeDeadlineSeconds": deadline, "template": {"spec": {"containers": [{"name": "a", "image": "a"}]}}});
    let owner = json!({"apiVersion": "batch/v1", "kind": "CronJob", "name": "report", "uid": "c", "controller": true});
    let job = json!({
        "apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "report-1", "ownerReferences": [owner]}, "spec": spec(5),
        "status": {"conditions": [{"type": "Failed", "status": "True", "reason": "DeadlineExceeded"}]},
    });
    for (deadline, code) in [(5, 1), (3600, 0)] {
        let cron_job = json!({
            "apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "report", "uid": "c", "generation": 2},
            "spec": {"jobTemplate": {"spec": spec(deadline)}},
        });
        let outcome = shell::feed("podtailor status --local -f - cronjob/report", format!("{cron_job}\n---\n{job}"));
        assert_eq!(outcome.code, Some(code), "{outcome}");
    }
}

#[test]
fn custom_resource_with_no_message_gets_its_warnings() {
    let status = json!({"conditions": [{"type": "Ready", "status": "False"}]});
    let database = json!({"apiVersion": "example.com/v1", "kind": "Database", "metadata": {"name": "db", "uid": "d"}, "status": status});
    let event = json!({
        "apiVersion": "v1", "kind": "Event", "metadata": {"name": "e"}, "type": "Warning", "reason": "FailedCreate", "message": "over quota",
        "involvedObject": {"apiVersion": "example.com/v1", "kind": "Database", "name": "db", "uid": "d"},
    });
    let outcome = shell::feed("podtailor status --local -f - --all-kinds", format!("{database}\n---\n{event}"));
    assert!(outcome.stdout.contains("over quota"), "{outcome}");
}

#[test]
fn slips_on_the_command_line_get_the_right_spelling() {
    shell::run("podtailor wait deploy/web --fail-fast 30s").assert_refused("--fail-fast=30s");
    status("--all-kinds false").assert_refused("--all-kinds=false");
    status("deploymnet/web").assert_refused("did you mean deployments.apps?");
}

#[test]
fn pod_that_never_became_ready_is_on_a_lost_node_only_by_that_nodes_taint() {
    let reason_with = |taint: &str| {
        let node =
            |name: &str| core("Node", name, json!({"spec": {"taints": [{"key": taint, "effect": "NoSchedule"}]}}));
        let spec = json!({"nodeName": "rack-7", "containers": [{"name": "app", "image": "app"}]});
        let pod = core("Pod", "late", json!({"spec": spec, "status": {"phase": "Pending"}}));
        let outcome =
            shell::feed("podtailor status --local -f - -o json", [node("rack-7"), node("rack-8"), pod].join("\n---\n"));
        serde_json::from_str::<Value>(&outcome.stdout).unwrap()["items"][0]["reason"].clone()
    };
    assert_eq!(reason_with("node.kubernetes.io/unreachable"), "NodeLost");
    assert_ne!(reason_with("node.kubernetes.io/not-ready"), "NodeLost");
}
