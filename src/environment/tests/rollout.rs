use super::*;
use crate::environment::nudge::Nudges;
use crate::environment::strategy::Neighbours;

const SURGE: &str = "{maxSurge: 25%, maxUnavailable: 0}";
const ONE_AT_A_TIME: &str = "{maxSurge: 0, maxUnavailable: 1}";
const WITH_BUILDER: &str = "{runtime: {image: ruby}, builder: {image: build}}";

fn anti_affinity(labels: Value) -> Value {
    let term = json!({"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": labels}});
    json!({"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}})
}

fn against_itself() -> Value {
    anti_affinity(json!({"podtailor.dev/role": "runtime"}))
}

fn blocker(uid: &str) -> Arc<SlimPod> {
    let mut spec = against_itself();
    spec["nodeName"] = json!("node");
    pod(uid, json!({"spec": spec, "status": {"phase": "Running"}}))
}

fn pending(uid: &str, message: &str) -> Arc<SlimPod> {
    let condition = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message});
    pod(uid, json!({"status": {"conditions": [condition]}}))
}

fn repelled(uid: &str) -> Arc<SlimPod> {
    pending(uid, "0/1 nodes are available: 1 node(s) didn't satisfy existing pods anti-affinity rules.")
}

fn bounds(settings: Value, neighbours: Neighbours) -> Value {
    let mut spec = json!({"runtime": {"image": "ruby"}});
    json_patch::merge(&mut spec["runtime"], &settings);
    let observed = Observed { runtime: LiveRole { neighbours, ..absent() }, ..empty_cluster() };
    let plan = plan_for(&named("ruby", spec), &observed);
    plan.roles[0].step.part().unwrap().deployment["spec"]["strategy"]["rollingUpdate"].clone()
}

fn among(pods: &[Arc<SlimPod>]) -> Neighbours {
    Neighbours { pods: pods.to_vec(), exclusive_claim: false }
}

#[test]
fn template_whose_pods_exclude_each_other_does_not_surge() {
    for (settings, expected) in [
        (json!({}), SURGE),
        (json!({"podspec": against_itself()}), ONE_AT_A_TIME),
        (json!({"podspec": anti_affinity(json!({"app": "other"}))}), SURGE),
        (json!({"podspec": anti_affinity(json!({"app": "a"})), "metadata": {"labels": {"app": "a"}}}), ONE_AT_A_TIME),
        (yaml("container: {ports: [{containerPort: 80, hostPort: 80}]}"), ONE_AT_A_TIME),
        (yaml("{port: 80, podspec: {hostNetwork: true}}"), ONE_AT_A_TIME),
        (yaml("podspec: {hostNetwork: true}"), SURGE),
    ] {
        assert_eq!(bounds(settings.clone(), among(&[])), yaml(expected), "{settings}");
    }
}

#[test]
fn running_pod_with_a_rule_that_the_template_lacks_stops_the_surge_until_it_leaves() {
    assert_eq!(bounds(json!({}), among(&[blocker("old")])), yaml(ONE_AT_A_TIME));
    let leaving = pod("old", json!({"metadata": {"deletionTimestamp": CREATED}, "spec": against_itself()}));
    let evicted = pod("old", json!({"spec": against_itself(), "status": {"phase": "Failed"}}));
    assert_eq!(bounds(json!({}), among(&[leaving, evicted])), yaml(SURGE));
}

#[test]
fn rule_between_old_and_new_labels_stops_the_surge_either_way() {
    let old = pod("old", json!({"spec": anti_affinity(json!({"track": "new"}))}));
    assert_eq!(bounds(json!({"metadata": {"labels": {"track": "new"}}}), among(&[old])), yaml(ONE_AT_A_TIME));
    let old = pod("old", json!({"metadata": {"labels": {"track": "old"}}}));
    assert_eq!(bounds(json!({"podspec": anti_affinity(json!({"track": "old"}))}), among(&[old])), yaml(ONE_AT_A_TIME));
}

#[test]
fn single_pod_claim_stops_the_surge_also_when_only_the_scheduler_tells_of_it() {
    assert_eq!(bounds(json!({}), Neighbours { pods: Vec::new(), exclusive_claim: true }), yaml(ONE_AT_A_TIME));
    let waiting = pending(
        "new",
        "1 node has pod using PersistentVolumeClaim with the same name and ReadWriteOncePod access mode",
    );
    assert_eq!(bounds(json!({}), among(&[waiting])), yaml(ONE_AT_A_TIME));
}

#[test]
fn change_lets_one_running_pod_go_however_many_have_no_node() {
    let spec = |image: &str, poolsize: i32| {
        named("ruby", json!({"poolsize": poolsize, "runtime": {"image": image, "podspec": against_itself()}}))
    };
    let max_unavailable = |environment: Environment, live: i32, pods: &[Arc<SlimPod>]| {
        let patch = json!({"spec": {"strategy": {"rollingUpdate": {"maxUnavailable": live}}}});
        let runtime = LiveRole { neighbours: among(pods), ..deployed(&runtime(&spec("old", 3)), patch) };
        let plan = plan_for(&environment, &Observed { runtime, ..empty_cluster() });
        plan.roles[0].step.part().unwrap().deployment["spec"]["strategy"]["rollingUpdate"]["maxUnavailable"].clone()
    };
    let crowded = [blocker("a"), repelled("b"), repelled("c")];
    let roomy = [blocker("a"), blocker("b"), blocker("c")];
    assert_eq!(max_unavailable(spec("new", 3), 1, &roomy), 1);
    assert_eq!(max_unavailable(spec("new", 3), 1, &crowded), 3);
    assert_eq!(max_unavailable(spec("new", 5), 1, &roomy), 3, "the old pods are scaled up first");
    assert_eq!(max_unavailable(spec("old", 3), 1, &crowded), 1, "a rollout under way is not sped up");
    assert_eq!(max_unavailable(spec("old", 3), 3, &crowded), 3);
    assert_eq!(max_unavailable(spec("old", 3), 3, &roomy), 1);
}

#[test]
fn given_strategy_stays_whatever_runs() {
    let settings = yaml("strategy: {rollingUpdate: {maxSurge: 2}}");
    assert_eq!(bounds(settings, among(&[blocker("old")])), yaml("{maxSurge: 2, maxUnavailable: 25%}"));
}

fn nudged(nudges: &mut Nudges, pods: &[Arc<SlimPod>]) -> Vec<String> {
    let due: Vec<_> = nudges.due(pods).iter().map(|pod| pod.meta.name.to_string()).collect();
    if !due.is_empty() {
        nudges.done();
    }
    due
}

#[test]
fn repelled_pod_is_replaced_once_for_each_blocker_that_goes() {
    let mut nudges = Nudges::default();
    assert!(nudged(&mut nudges, &[blocker("a"), blocker("b")]).is_empty());
    assert!(nudged(&mut nudges, &[blocker("a"), blocker("b"), repelled("first")]).is_empty());
    assert_eq!(nudged(&mut nudges, &[blocker("b"), repelled("first")]), ["first"]);
    assert!(nudged(&mut nudges, &[blocker("b"), repelled("second")]).is_empty());
    assert_eq!(nudged(&mut nudges, &[repelled("second")]), ["second"]);
    assert!(nudged(&mut nudges, &[repelled("by-a-stranger")]).is_empty());
}

#[test]
fn nudge_waits_for_a_late_verdict_and_survives_a_restart() {
    let mut nudges = Nudges::default();
    nudged(&mut nudges, &[blocker("old")]);
    assert!(nudged(&mut nudges, &[pod("new", json!({}))]).is_empty());
    assert_eq!(nudged(&mut nudges, &[repelled("new")]), ["new"]);
    assert_eq!(nudged(&mut Nudges::default(), &[repelled("new"), pending("big", "Insufficient cpu")]), ["new"]);
}

/// Each role's step, with the size that it is scaled to regardless.
fn steps(environment: &Environment, observed: &Observed) -> Vec<String> {
    let describe = |planned: &RolePlan| {
        let step = match planned.step {
            RoleStep::Change(_) => "change",
            RoleStep::Maintain(_) => "maintain",
            RoleStep::Hold => "hold",
            RoleStep::Remove => "remove",
        };
        planned.scale_to.map_or_else(|| step.to_owned(), |size| format!("{step} at {size}"))
    };
    plan_for(environment, observed).roles.iter().map(describe).collect()
}

#[test]
fn only_the_role_that_was_edited_changes() {
    let observed = running(&ruby(WITH_BUILDER));
    assert_eq!(steps(&ruby(WITH_BUILDER), &empty_cluster()), ["change", "change"]);
    assert_eq!(steps(&ruby("{runtime: {image: ruby}, builder: {image: new}}"), &observed), ["maintain", "change"]);
    assert_eq!(steps(&ruby("{runtime: {image: ruby}, poolsize: 0}"), &observed), ["maintain at 0", "remove"]);
}

#[test]
fn unready_dependency_holds_creation_and_changes_but_not_scaling_or_repair() {
    let waiting = |observed| Observed { dependencies: vec![Sighting::Missing], ..observed };
    let edited =
        ruby("{runtime: {image: new}, poolsize: 5, builder: {image: build}, dependsOn: [{kind: Job, name: a}]}");
    assert_eq!(steps(&edited, &waiting(empty_cluster())), ["hold", "hold"]);
    assert_eq!(steps(&edited, &waiting(running(&ruby(WITH_BUILDER)))), ["hold at 5", "maintain"]);
}

#[test]
fn invalid_spec_keeps_both_deployments_and_still_scales() {
    let invalid = ruby("{runtime: {image: new}, poolsize: 5, builder: {command: make}}");
    assert_eq!(steps(&invalid, &running(&ruby(WITH_BUILDER))), ["hold at 5", "hold"]);
}

#[test]
fn suspended_environment_writes_nothing() {
    let suspended = ruby("{runtime: {image: new}, poolsize: 5, suspend: true}");
    assert!(steps(&suspended, &running(&ruby(WITH_BUILDER))).is_empty());
}

#[test]
fn strangers_deployment_is_a_conflict_and_a_predecessors_is_taken_over() {
    let environment = ruby(WITH_BUILDER);
    let builder = &build(&environment).unwrap()[1];
    let with_owners = |owners: Value| {
        let live = deployed(builder, json!({"metadata": {"ownerReferences": owners}, "spec": {"replicas": 7}}));
        Observed { builder: live, ..empty_cluster() }
    };
    let fissions =
        json!([{"apiVersion": "fission.io/v1", "kind": "Environment", "name": "ruby", "uid": "a", "controller": true}]);
    let unlabelled = deployed(builder, json!({"metadata": {"ownerReferences": null, "labels": null}}));
    for stranger in [with_owners(fissions), Observed { builder: unlabelled, ..empty_cluster() }] {
        assert_eq!(steps(&environment, &stranger), ["hold", "hold"]);
        assert_eq!(plan_for(&environment, &stranger).obstacle.unwrap().reason, "Conflict");
    }
    assert_eq!(
        steps(&environment, &with_owners(json!([]))),
        ["change", "change"],
        "an orphan with our labels is adopted"
    );
    let predecessor = json!([{"kind": "Environment", "name": "ruby", "uid": "earlier", "controller": true}]);
    assert_eq!(steps(&environment, &with_owners(predecessor)), ["change", "change"]);
}
