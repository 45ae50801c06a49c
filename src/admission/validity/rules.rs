//! The table of validity rules. A new rule is a row here, and one in `tests/clashes.yaml` or `tests/namespaces.yaml`.

use std::sync::LazyLock;

use super::pod::MergedPod;
use super::{
    Demands, Violations, bounds, growth, host, lifecycle, mounts, names, operating_system, pod_security, pulls, quotas,
    resources, security, selectors, sizes, volumes,
};
use crate::merge::SkipReason::{self, *};
use crate::pod::FieldSet;

type Check = fn(&MergedPod<'_>, &mut Violations);

const PROBED: &str =
    "container.ports container.startupProbe container.livenessProbe container.readinessProbe container.lifecycle";
const SECURITY: &str = "spec.securityContext container.securityContext";
const AMOUNTS: &str = "spec.resources container.resources";
/// For a rule that any change can break, and that needs no field in particular to be parsed.
const ANY_CHANGE: &str = "";

/// The reason for skipping a part that breaks the rule, the rule, and every field that it reads. It runs only after a
/// change to one of those, and may rely on no others. A property test finds a field that is missing here.
#[rustfmt::skip]
const TABLE: [(SkipReason, Check, &str); 45] = [
    (NodeChosen, host::node_selection_on_a_pod_with_a_node,
        "spec.nodeName spec.nodeSelector spec.affinity spec.topologySpreadConstraints spec.schedulingGates"),
    (RuntimeClassClash, host::runtime_class_that_selects_other_nodes, "spec.runtimeClassName spec.nodeSelector"),
    (NameInUse, names::container_in_both_lists, "container.name"),
    (NameInUse, names::port_named_twice, "container.ports"),
    (NameInUse, names::probe_of_another_containers_port, PROBED),
    (Undefined, names::probe_of_a_missing_port, PROBED),
    (HostPortInUse, names::host_port_used_twice, "spec.hostNetwork container.ports"),
    (Undefined, volumes::use_of_an_undefined_volume, "spec.volumes container.volumeMounts container.volumeDevices"),
    (Undefined, volumes::variable_from_an_undefined_volume, "spec.volumes container.env"),
    (Undefined, volumes::use_of_an_undefined_claim, "spec.resourceClaims container.resources"),
    (Undefined, volumes::sub_path_of_a_missing_variable, "container.volumeMounts container.env container.envFrom"),
    (VolumeClash, volumes::misused_device, "spec.volumes container.volumeMounts container.volumeDevices"),
    (VolumeClash, volumes::device_at_the_tokens_path, "spec.automountServiceAccountToken container.volumeDevices"),
    (VolumeClash, volumes::claim_named_like_an_ephemeral_volume, "spec.volumes"),
    (VolumeClash, volumes::ephemeral_claim_with_too_long_a_name, "spec.volumes"),
    (VolumeClash, volumes::recursive_read_only_that_cannot_be, "container.volumeMounts"),
    (VolumeClash, volumes::bind_options_on_an_image, "spec.volumes container.volumeMounts"),
    (NestedMount, mounts::mount_with_no_mount_point,
        "spec.os spec.volumes spec.automountServiceAccountToken container.volumeMounts container.terminationMessagePath"),
    (SecurityClash, volumes::unprivileged_bidirectional_mount, "container.securityContext container.volumeMounts"),
    (SecurityClash, security::privilege_without_escalation, "container.securityContext"),
    (SecurityClash, security::non_root_as_user_zero, SECURITY),
    (SecurityClash, security::profile_against_its_annotation,
        "metadata.annotations container.name spec.securityContext container.securityContext"),
    (SecurityClash, security::unmasked_proc_with_host_users, "spec.hostUsers container.securityContext"),
    (HostClash, host::namespaces_that_exclude_each_other,
        "spec.hostNetwork spec.hostPID spec.hostIPC spec.hostUsers spec.shareProcessNamespace spec.hostnameOverride \
         spec.setHostnameAsFQDN container.volumeDevices"),
    (HostClash, host::settings_against_a_host_namespace,
        "spec.hostNetwork spec.hostIPC spec.securityContext container.ports"),
    (OperatingSystem, operating_system::fields_of_another_system,
        "spec.os spec.hostPID spec.hostIPC spec.hostUsers spec.shareProcessNamespace spec.resources \
         spec.securityContext container.securityContext container.lifecycle"),
    (OperatingSystem, operating_system::mixed_host_processes,
        "spec.hostNetwork spec.securityContext container.securityContext"),
    (ResourceClash, resources::amounts_that_need_another, AMOUNTS),
    (RequestAboveLimit, resources::request_above_the_default_limit, AMOUNTS),
    (ResourceClash, resources::containers_beyond_the_pod, "spec.resources container.resources container.restartPolicy"),
    (ResourceClash, resources::amount_outside_a_limit_range, AMOUNTS),
    (ResourceClash, bounds::container_beyond_a_ratio, AMOUNTS),
    (ResourceClash, bounds::limit_in_place_of_a_skipped_request, AMOUNTS),
    (ResourceClash, bounds::pod_outside_a_limit_range, "spec.resources container.resources container.restartPolicy"),
    (Refilled, resources::removed_request_that_comes_back, AMOUNTS),
    (LifecycleClash, lifecycle::restart_that_cannot_happen,
        "spec.restartPolicy container.resizePolicy container.restartPolicy container.restartPolicyRules"),
    (LifecycleClash, lifecycle::probe_or_hook_on_a_plain_init_container,
        "container.restartPolicy container.lifecycle container.startupProbe container.livenessProbe container.readinessProbe"),
    (LifecycleClash, lifecycle::sleep_beyond_the_grace_period,
        "spec.terminationGracePeriodSeconds container.lifecycle"),
    (LifecycleClash, lifecycle::eviction_responders_in_a_scheduling_group,
        "spec.schedulingGroup spec.evictionResponders"),
    (SelectorClash, selectors::label_key_that_is_selected_twice,
        "metadata.labels spec.topologySpreadConstraints spec.affinity"),
    (SizeLimit, sizes::dns, "spec.dnsConfig spec.dnsPolicy"),
    (SizeLimit, sizes::eviction_responders, "spec.evictionResponders"),
    (SizeLimit, sizes::annotations, "metadata.annotations"),
    // A policy with `images` has the fields parsed that this one reads.
    (NotPulled, pulls::rewrite_of_an_image_that_is_not_pulled, ANY_CHANGE),
    (SizeLimit, growth::pod_past_its_size, ANY_CHANGE),
];

/// What a namespace must have for a rule to hold there.
#[derive(Clone, Copy)]
pub(super) enum DemandKind {
    Level,
    /// One that counts every pod.
    Quota,
    ScopedQuota,
}

/// The rules that only some namespaces have. Elsewhere they do not run, and no field is parsed for them.
#[rustfmt::skip]
const OF_NAMESPACES: [(DemandKind, SkipReason, Check, &str); 8] = [
    (DemandKind::Level, PodSecurity, pod_security::security_contexts,
        "spec.os spec.hostUsers spec.securityContext container.securityContext"),
    (DemandKind::Level, PodSecurity, pod_security::host_namespaces_and_ports,
        "spec.hostNetwork spec.hostPID spec.hostIPC container.ports"),
    (DemandKind::Level, PodSecurity, security::user_removed_while_non_root_stays, SECURITY),
    (DemandKind::Level, PodSecurity, pod_security::volume_types, "spec.volumes"),
    (DemandKind::Level, PodSecurity, pod_security::hosts_of_probes_and_hooks,
        "container.startupProbe container.livenessProbe container.readinessProbe container.lifecycle"),
    (DemandKind::Level, PodSecurity, pod_security::profile_annotations, "metadata.annotations container.name"),
    (DemandKind::Quota, Quota, quotas::amount_missing_for_a_quota, AMOUNTS),
    (DemandKind::ScopedQuota, Quota, quotas::amount_missing_for_a_scoped_quota,
        "spec.resources container.resources spec.activeDeadlineSeconds spec.priorityClassName spec.affinity"),
];

pub(super) struct ValidityRule {
    pub reason: SkipReason,
    pub check: Check,
    reads: FieldSet,
}

impl ValidityRule {
    fn new(reason: SkipReason, check: Check, reads: &str) -> Self {
        Self { reason, check, reads: FieldSet::named(reads) }
    }

    /// Whether a change to these fields can break it.
    pub fn concerns(&self, changed: FieldSet) -> bool {
        changed.overlaps(if self.reads == FieldSet::NONE { FieldSet::ALL } else { self.reads })
    }
}

/// The rules that hold everywhere.
pub(super) fn of_validity() -> impl Iterator<Item = &'static ValidityRule> {
    static RULES: LazyLock<[ValidityRule; TABLE.len()]> =
        LazyLock::new(|| TABLE.map(|(reason, check, reads)| ValidityRule::new(reason, check, reads)));
    RULES.iter()
}

/// The further rules of a namespace with these demands.
pub(super) fn demanded(demands: Demands<'_>) -> impl Iterator<Item = &'static ValidityRule> {
    static RULES: LazyLock<[(DemandKind, ValidityRule); OF_NAMESPACES.len()]> = LazyLock::new(|| {
        OF_NAMESPACES.map(|(demand, reason, check, reads)| (demand, ValidityRule::new(reason, check, reads)))
    });
    RULES.iter().filter(move |(demand, _)| demands.include(*demand)).map(|(_, rule)| rule)
}

/// The fields that must be parsed to check a change to these.
pub fn fields_read_to_check(changed: FieldSet, demands: Demands<'_>) -> FieldSet {
    of_validity().chain(demanded(demands)).filter(|rule| rule.concerns(changed)).map(|rule| rule.reads).collect()
}
