//! Which policies gave the part of a pod in which a workload's cause lies.
//!
//! A verdict names the suspects. A suspect is a policy's if the pod's record says that the policy added it, if the
//! policy holds the very value that Kubernetes quotes, or if the policy sets a field that the workload leaves open.
//! Where the workload has a say too and nothing tells the two apart, the cause is the workload's.

use std::cmp::Reverse;

use serde_json::Value;

use crate::inventory::record::{self, AppliedPolicies};
use crate::inventory::{OwnSettings, PodSetting, amounts_in, quotable_at};
use crate::merge::{Removal, glob};
use crate::pod::image::{Image, rest_under};
use crate::pod::{ContainerList, Quantity, adds_a_container, items, name_of, text};
use crate::policy::AcceptedPolicy;
use crate::policy::variables::references;
use crate::readiness::{Site, SiteContainer, Suspect};

/// The names of the policies that are to blame. `matching` has the strongest policy first.
pub fn policies_behind<'a>(site: &Site, own: &OwnSettings, matching: &[&'a AcceptedPolicy]) -> Vec<&'a str> {
    let record = site.pod.as_ref().map(|pod| AppliedPolicies::new(&pod.applied));
    // A pod that could not be created would have got them all.
    let was_applied = |policy: &&AcceptedPolicy| {
        record.map_or(policy.settings().webhook.enabled, |record| record.revision_of(policy.name()).is_some())
    };
    let applied = Vec::from_iter(matching.iter().copied().filter(was_applied));
    let pod = TailoredPod { own, record, container: site.container.as_ref(), applied: &applied };
    let is_behind = |policy: &&AcceptedPolicy| site.suspects.iter().any(|suspect| pod.got_from(policy, suspect));
    applied.iter().copied().filter(is_behind).map(AcceptedPolicy::name).collect()
}

/// Whether a cause lies in what an `edit` changes. `after` are the workload's policies with the edit, and `before` are
/// those with its settled spec.
pub fn lies_in_edit(
    site: &Site,
    own: &OwnSettings,
    edit: &AcceptedPolicy,
    [before, after]: [&[&AcceptedPolicy]; 2],
) -> bool {
    if !policies_behind(site, own, after).contains(&edit.name()) {
        return false;
    }
    let Some(settled) = before.iter().find(|policy| policy.name() == edit.name()) else { return true };
    let is_edited = |suspect: &Suspect| entries_named(settled, suspect) != entries_named(edit, suspect);
    // The pod's record tells what the edit added, and nothing of what the settled spec would have.
    let without_record = Site { pod: None, ..site.clone() };
    site.suspects.iter().any(is_edited) || !policies_behind(&without_record, own, before).contains(&edit.name())
}

/// A policy's entries for the container or the volume that a suspect names.
fn entries_named<'a>(policy: &'a AcceptedPolicy, suspect: &Suspect) -> Vec<&'a Value> {
    let specs = specs(policy).into_iter();
    match suspect {
        Suspect::Container(name) => specs.flat_map(ContainerList::all_in).filter(|it| name_of(it) == name).collect(),
        Suspect::Volume(name) => {
            specs.flat_map(|spec| items(&spec["volumes"])).filter(|it| name_of(it) == name).collect()
        }
        _ => Vec::new(),
    }
}

/// What is known of the pod in which a cause lies.
struct TailoredPod<'a> {
    own: &'a OwnSettings,
    record: Option<AppliedPolicies<'a>>,
    /// The container that the cause is about. Without one, a setting of any container counts.
    container: Option<&'a SiteContainer>,
    applied: &'a [&'a AcceptedPolicy],
}

impl TailoredPod<'_> {
    fn got_from(&self, policy: &AcceptedPolicy, suspect: &Suspect) -> bool {
        match suspect {
            Suspect::Container(name) => self.got_container(policy, name),
            Suspect::Volume(name) => self.got_volume(policy, name),
            Suspect::Image(image) => self.got_image(policy, image),
            Suspect::Setting(setting) => self.got_setting(policy, *setting) || self.lost(policy, *setting),
            Suspect::Lacking(setting) => self.lost(policy, *setting),
            Suspect::Value(fields, value) => self.got_value(policy, fields, value),
            Suspect::Amount(name) => self.got_most_of(policy, name),
        }
    }

    /// Whether the pod's record says that the policy added this entry. None if there is no pod, and so no record.
    fn recorded_as_added(&self, policy: &AcceptedPolicy, list: &str, name: &str) -> Option<bool> {
        Some(self.record?.added().any(|it| (it.policy, it.list, it.name) == (policy.name(), list, name)))
    }

    fn got_container(&self, policy: &AcceptedPolicy, name: &str) -> bool {
        self.recorded_as_added(policy, record::CONTAINERS, name).unwrap_or_else(|| {
            let mut entries = specs(policy).into_iter().flat_map(ContainerList::all_in);
            entries.any(|entry| name_of(entry) == name && self.is_added(entry))
        })
    }

    fn is_added(&self, entry: &Value) -> bool {
        adds_a_container(entry) && !self.own.has_container(name_of(entry))
    }

    fn got_volume(&self, policy: &AcceptedPolicy, name: &str) -> bool {
        let [template, overlay] = specs(policy);
        let has_it = |spec: &Value| items(&spec["volumes"]).iter().any(|volume| name_of(volume) == name);
        let would_add = || has_it(template) && !self.own.has_volume(name);
        has_it(overlay) || self.recorded_as_added(policy, record::VOLUMES, name).unwrap_or_else(would_add)
    }

    fn got_image(&self, policy: &AcceptedPolicy, image: &str) -> bool {
        let is_mirrored = Image::parse(image)
            .is_some_and(|image| policy.rules().images.iter().any(|rule| rest_under(&image.name, &rule.to).is_some()));
        // A workload that never pulls relies on the node's copy, so any failed pull is that of whoever made it pull.
        let is_made_to_pull = self.is_own("imagePullPolicy", "Never")
            && self
                .entries(policy, specs(policy)[1])
                .any(|entry| matches!(text(&entry["imagePullPolicy"]), "Always" | "IfNotPresent"));
        is_made_to_pull || !self.own.has_image(image) && (is_mirrored || self.got_value(policy, &["image"], image))
    }

    fn got_value(&self, policy: &AcceptedPolicy, fields: &[&str], value: &str) -> bool {
        let holders = specs(policy).into_iter().flat_map(|spec| self.entries(policy, spec).chain([spec]));
        let mut given = holders.flat_map(|holder| fields.iter().flat_map(|field| quotable_at(holder, field)));
        // The kubelet writes some names with their namespace in front.
        let spellings = [value, value.split_once('/').map_or(value, |(_, name)| name)];
        // With the same value of its own, the workload would fail without the policy too.
        let is_own = fields.iter().any(|field| spellings.iter().any(|value| self.is_own(field, value)));
        !is_own && given.any(|given| spellings.iter().any(|value| can_become(policy, &given, value)))
    }

    fn is_own(&self, field: &str, value: &str) -> bool {
        self.own.gives(field, value, self.container.map(|container| &*container.name))
    }

    /// An override beats the workload's own value, and that beats a template.
    fn got_setting(&self, policy: &AcceptedPolicy, setting: PodSetting) -> bool {
        let sets = |policy: &AcceptedPolicy, spec: &Value| {
            setting.is_in_pod(spec) || self.entries(policy, spec).any(|entry| setting.is_in_container(entry))
        };
        let is_open = !self.own.makes(setting, self.container.map(|container| &*container.name));
        let fills = |policy: &AcceptedPolicy| is_open && sets(policy, specs(policy)[0]);
        if setting.adds_up() {
            return fills(policy) || sets(policy, specs(policy)[1]);
        }
        let overriding = self.applied.iter().filter(|policy| sets(policy, specs(policy)[1]));
        let strongest = overriding.min_by_key(|policy| Reverse(policy.tier()));
        strongest
            .or_else(|| self.applied.iter().find(|policy| fills(policy)))
            .is_some_and(|it| it.name() == policy.name())
    }

    /// Whether the policy removes a setting that the workload makes.
    fn lost(&self, policy: &AcceptedPolicy, setting: PodSetting) -> bool {
        let (of_pod, of_container) = setting.fields();
        let takes_it = |removal: &Removal| {
            let is_in_a_container = ContainerList::BOTH.iter().any(|list| removal.is_in_spec(list.field));
            let (fields, start) = if is_in_a_container { (of_container, 2) } else { (of_pod, 1) };
            let removed = || removal.0.iter().skip(start).map(|segment| &*segment.field);
            fields.iter().any(|field| removed().zip(field.split('.')).all(|(one, other)| one == other))
        };
        // Taking a probe, a limit or a selector away cannot make it fail.
        let is_needed = matches!(
            setting,
            PodSetting::Tolerations
                | PodSetting::PullSecrets
                | PodSetting::User
                | PodSetting::Seccomp
                | PodSetting::Command
        );
        is_needed
            && self.own.makes(setting, self.container.map(|container| &*container.name))
            && policy.effect().removals.iter().any(takes_it)
    }

    /// Whether the policy replaces the workload's amount, or adds more than the workload asks for by itself.
    fn got_most_of(&self, policy: &AcceptedPolicy, name: &str) -> bool {
        let own = self.own.amount(name);
        let [template, overlay] = specs(policy);
        let amount = |holder: &Value| amounts_in(holder).find_map(|(it, amount)| (it == name).then_some(amount));
        let holders = |spec| ContainerList::all_in(spec).chain([spec]);
        let replaces = holders(overlay).any(|holder| !self.is_added(holder) && amount(holder).is_some());
        let adding = holders(template).chain(holders(overlay)).filter(|holder| own.is_none() || self.is_added(holder));
        replaces || adding.filter_map(amount).sum::<Quantity>() > own.unwrap_or_default()
    }

    /// The container entries of a policy's template or override that reach the container in question.
    fn entries<'v>(&self, policy: &AcceptedPolicy, spec: &'v Value) -> impl Iterator<Item = &'v Value> {
        ContainerList::all_in(spec).filter(move |entry| {
            let Some(container) = self.container else { return true };
            let list = if container.is_init { ContainerList::INIT } else { ContainerList::PLAIN };
            let is_excluded = || policy.rules().exclude_containers.iter().any(|it| glob::fits(it, &container.name));
            match name_of(entry) {
                name if name == list.every => !is_excluded(),
                name if name == list.main => container.is_primary,
                name => *name == *container.name,
            }
        })
    }
}

/// The pod specs of its template and of its override.
fn specs(policy: &AcceptedPolicy) -> [&Value; 2] {
    [&policy.effect().template["spec"], &policy.effect().overlay["spec"]]
}

/// Whether a text of the policy can be that value once its variables are filled in.
fn can_become(policy: &AcceptedPolicy, given: &str, value: &str) -> bool {
    let mut pattern = given.to_owned();
    for (place, _) in references(given, &policy.rules().variables).into_iter().rev() {
        pattern.replace_range(place, "*");
    }
    glob::fits(&pattern, value)
}
