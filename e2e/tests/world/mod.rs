//! The tests that need several nodes, Argo CD or a registry. `make e2e-world` runs them on a cluster of three nodes.

mod argo_cd;
mod failures;
mod nodes;
pub mod registry;

use crate::harness::Test;

/// The folder of Argo CD's programs, and that of the registry's. Only `make e2e-world` fetches them.
const ARGO_CD_BIN: &str = "ARGO_CD_BIN";
const REGISTRY_BIN: &str = "REGISTRY_BIN";

pub fn is_asked_for() -> bool {
    std::env::var_os(ARGO_CD_BIN).is_some()
}

pub fn tests() -> Vec<Test> {
    vec![
        Test::parallel(registry::new_namespace_pulls_through_a_mirror_with_a_copied_secret),
        Test::serial(argo_cd::commits_sync_suspend_rotate_halt_and_revert),
        Test::serial(nodes::replicas_are_apart_after_each_of_ten_upgrades),
        Test::serial(nodes::drain_costs_no_pod_its_policy),
        Test::serial(nodes::no_pod_slips_through_while_one_node_is_cut_off_or_killed),
        Test::serial(nodes::lost_node_is_named_and_holds_up_no_rollout),
        Test::serial(nodes::pods_get_their_policies_again_after_both_replicas_nodes_are_lost),
    ]
}
