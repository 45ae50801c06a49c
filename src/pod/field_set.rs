//! A set of a pod's fields, so that a request pays only for those that its policies touch.
//!
//! It goes one level deep: into the metadata, the spec and the containers. It does not tell containers apart.

use std::sync::LazyLock;

use derive_more::BitOr;
use serde_json::Value;

use super::{ContainerList, entries, is_unset};

/// The object that a field belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    Metadata,
    Spec,
    Container,
}

/// The fields that the code knows by name. All other fields of a holder share one place in a set, so a field of a newer
/// Kubernetes is read too often and never too seldom.
const KNOWN: [(&str, &str); 3] = [
    ("metadata", "labels annotations"),
    (
        "spec",
        "activeDeadlineSeconds affinity automountServiceAccountToken dnsConfig dnsPolicy evictionResponders hostIPC \
         hostNetwork hostPID hostUsers hostnameOverride nodeName nodeSelector os overhead preemptionPolicy priority \
         priorityClassName resourceClaims resources restartPolicy runtimeClassName schedulingGates schedulingGroup \
         securityContext serviceAccount serviceAccountName setHostnameAsFQDN shareProcessNamespace \
         terminationGracePeriodSeconds tolerations topologySpreadConstraints volumes",
    ),
    (
        "container",
        "args command env envFrom image imagePullPolicy lifecycle livenessProbe name ports readinessProbe resizePolicy \
         resources restartPolicy restartPolicyRules securityContext startupProbe terminationMessagePath volumeDevices \
         volumeMounts",
    ),
];
const BITS_PER_HOLDER: usize = 42;

/// When one of the fields on the left is read or changed, so may be those on the right. The API server derives one from
/// the other, or the merge looks at one to decide about the other. A row may rest on those above it.
const ENTANGLED: [(&str, &str); 11] = [
    ("spec.resources container.resources", "spec.resources container.resources"),
    ("container.image", "container.imagePullPolicy container.command container.args"),
    ("container.command container.args", "container.command container.args"),
    ("spec.securityContext container.securityContext", "spec.securityContext container.securityContext"),
    ("spec.serviceAccountName spec.serviceAccount", "spec.serviceAccountName spec.serviceAccount"),
    ("spec.priorityClassName", "spec.priority spec.preemptionPolicy"),
    (
        "spec.runtimeClassName spec.nodeSelector spec.affinity",
        "spec.runtimeClassName spec.nodeSelector spec.affinity spec.overhead",
    ),
    ("container.env container.envFrom", "container.env container.envFrom"),
    ("spec.hostNetwork container.ports", "spec.hostNetwork container.ports"),
    ("spec.automountServiceAccountToken", "spec.volumes"),
    ("spec.volumes", "container.volumeMounts container.volumeDevices"),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, BitOr)]
pub struct FieldSet(u128);

impl FieldSet {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u128::MAX);

    pub fn of(holder: Holder, field: &str) -> Self {
        static NAMES: LazyLock<[Vec<&str>; 3]> = LazyLock::new(|| KNOWN.map(|(_, names)| names.split(' ').collect()));
        let known = &NAMES[holder as usize];
        let position = known.iter().position(|name| *name == field).unwrap_or(known.len());
        Self(1 << (holder as usize * BITS_PER_HOLDER + position))
    }

    /// From names such as `spec.volumes container.env`, for the tables in the code.
    pub fn named(names: &str) -> Self {
        let holders = [Holder::Metadata, Holder::Spec, Holder::Container];
        let sets = names.split_whitespace().map(|name| {
            let field_of = |holder: Holder| name.strip_prefix(KNOWN[holder as usize].0)?.strip_prefix('.');
            let set = holders.into_iter().find_map(|holder| Some(Self::of(holder, field_of(holder)?)));
            debug_assert!(holders.iter().all(|holder| set.is_some_and(|set| set != Self::of(*holder, ""))), "{name}");
            set.unwrap_or(Self::ALL)
        });
        sets.collect()
    }

    pub fn of_every_container_field() -> Self {
        Self(u128::MAX << (Holder::Container as usize * BITS_PER_HOLDER))
    }

    /// What adding a container changes if it has only a name and an image. Its amounts and its security settings count
    /// too, since it takes those of its namespace and its pod.
    pub fn of_a_bare_container() -> Self {
        static FIELDS: LazyLock<FieldSet> = LazyLock::new(|| {
            FieldSet::named("container.name container.image container.resources container.securityContext")
        });
        *FIELDS
    }

    /// The fields that one container, or a fragment of one, has beside its name.
    pub fn in_container(container: &Value) -> Self {
        let fields = entries(container).filter(|(field, _)| *field != "name");
        fields.map(|(field, _)| Self::of(Holder::Container, field)).collect()
    }

    /// The fields that a `{metadata, spec}` has, such as a template or a fragment.
    pub fn in_pod(pod: &Value) -> Self {
        let of_metadata = entries(&pod["metadata"]).filter(|(_, value)| !is_unset(value));
        let of_spec = entries(&pod["spec"]).filter(|(field, _)| !ContainerList::is_named(field));
        (of_metadata.map(|(field, _)| Self::of(Holder::Metadata, field)))
            .chain(of_spec.map(|(field, _)| Self::of(Holder::Spec, field)))
            .chain(ContainerList::all_in(&pod["spec"]).map(Self::in_container))
            .collect()
    }

    /// Whether it has nothing of the spec, not even the containers' names.
    pub fn is_within_metadata(self) -> bool {
        self.0 >> (Holder::Spec as usize * BITS_PER_HOLDER) == 0
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn has(self, holder: Holder, field: &str) -> bool {
        self.overlaps(Self::of(holder, field))
    }

    /// With the fields that are entangled with these.
    #[must_use]
    pub fn and_entangled(self) -> Self {
        static ROWS: LazyLock<[(FieldSet, FieldSet); ENTANGLED.len()]> =
            LazyLock::new(|| ENTANGLED.map(|(these, those)| (FieldSet::named(these), FieldSet::named(those))));
        ROWS.iter().fold(self, |all, (these, those)| if all.overlaps(*these) { all | *those } else { all })
    }
}

impl FromIterator<Self> for FieldSet {
    fn from_iter<I: IntoIterator<Item = Self>>(sets: I) -> Self {
        sets.into_iter().fold(Self::NONE, |all, set| all | set)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::embedded::pod_spec_fields;

    #[test]
    fn known_fields_are_a_pods_and_fit_their_bits() {
        let spec = pod_spec_fields();
        for ((_, names), schema) in KNOWN[1..].iter().zip([spec, &spec["properties"]["containers"]["items"]]) {
            assert!(names.split(' ').count() < BITS_PER_HOLDER);
            names.split(' ').for_each(|name| assert!(schema["properties"][name].is_object(), "{name}"));
        }
    }

    #[test]
    fn one_pass_finds_every_entangled_field() {
        for (these, _) in ENTANGLED {
            let once = FieldSet::named(these).and_entangled();
            assert_eq!(once.and_entangled(), once, "{these}");
        }
    }
}
