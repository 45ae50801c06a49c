//! The policies and namespaces that a pod meets, from the input, from a cluster, or from both.

use std::borrow::{Borrow, Cow};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use kube::api::ListParams;
use serde::Deserialize;
use serde_json::Value;

use super::Contents;
use super::accounts::Accounts;
use super::config_maps::ConfigMaps;
use super::copies::KnownSources;
use super::live::{Extent, Live, if_allowed};
use super::plugins::PluginObjects;
use crate::admission::{Admitted, Decision, NamespaceFacts, Purpose, Restrictions, Tailored, admit_parsed, tailor};
use crate::api::poddefaults::{CAUSED_BY_POLICY, WORKLOADS_HEALTHY};
use crate::api::{Kind, labels};
use crate::cli::target::Target;
use crate::cli::{CommandError, output};
use crate::cluster::Api;
use crate::fleet::copies::keys_of_coming_copy;
use crate::fleet::standing::Standing;
use crate::inventory::{Key, Lease, Namespace, PodSource, PriorityClass, SlimPod, Timestamp};
use crate::pod::{Holder, items, text};
use crate::policy::teams::{self, Places};
use crate::policy::{AcceptedPolicy, Installation, PolicySet};

#[derive(Clone)]
pub struct PolicyContext {
    pub policies: Arc<PolicySet>,
    /// The cluster's policies that the input does not replace, also those that are not in force.
    pub stored: BTreeMap<String, Stored>,
    /// The kinds of policy that the user may not read.
    unread: Vec<Kind>,
    namespaces: BTreeMap<String, Namespace>,
    priority_classes: Vec<Arc<PriorityClass>>,
    plugin_objects: PluginObjects,
    kubernetes_minor: Option<u32>,
    config_maps: ConfigMaps,
    pub accounts: Accounts,
    pub sources: KnownSources,
    /// The namespaces whose labels are not known, and that have been looked at for a note.
    unknown: Rc<RefCell<BTreeSet<String>>>,
}

/// What the webhook would make of a workload's next pod.
pub struct NextPod<'a> {
    pub policies: Vec<&'a AcceptedPolicy>,
    pub tailored: Tailored,
    pub restrictions: Restrictions,
}

/// What a cluster says about one of its policies.
#[derive(Clone)]
pub struct Stored {
    /// Why it is not Ready, as `Reason: message`.
    pub trouble: Option<String>,
    /// Which workloads fail by something that it gave, and how.
    pub harm: Option<String>,
    /// Whether what is in force is not its latest generation.
    pub is_behind: bool,
    pub served_since: Option<Timestamp>,
}

impl PolicyContext {
    pub fn of_input(contents: Contents) -> Self {
        Self::new(contents, Installation::default())
    }

    fn new(contents: Contents, installation: Installation) -> Self {
        let Contents { policies, namespaces, plugin_objects, config_maps, accounts, sources, .. } = contents;
        let policies = Arc::new(PolicySet::new(without_barred(policies, &installation), installation));
        Self {
            policies,
            namespaces,
            plugin_objects,
            config_maps,
            accounts,
            sources,
            stored: BTreeMap::new(),
            unread: Vec::new(),
            priority_classes: Vec::new(),
            kubernetes_minor: None,
            unknown: Rc::default(),
        }
    }

    /// What `input` has takes the place of the cluster's.
    pub async fn of_cluster(api: &Api, extent: Extent<'_>, mut input: Contents) -> Result<Self, CommandError> {
        let places = std::mem::take(&mut input.pod_namespaces);
        let named = if let Extent::Namespace(name) = extent { [name.to_owned()].into() } else { places.clone() };
        let Live { policies, unread, namespaces, leases } = Live::read(api, extent, &named).await?;
        // A source in the input is new content for the cluster's policies too.
        let has_new_source = |policy: &AcceptedPolicy| input.sources.has_a_source_of(policy);
        let copying = policies.iter().filter(|it| !input.sources.is_empty() && !it["spec"]["copies"].is_null());
        let mut edited = Vec::from_iter(copying.cloned().filter_map(AcceptedPolicy::stored).filter(has_new_source));
        let given_new_sources = BTreeSet::from_iter(edited.iter().map(AcceptedPolicy::key));
        edited.extend(input.policies.iter().filter(|policy| !policy.copies().is_empty()).cloned());
        input.sources.add_stored(&KnownSources::of_cluster(api, &edited).await?);
        input.policies.iter_mut().for_each(|policy| input.sources.fill(policy, None));
        let replaced = BTreeMap::from_iter(input.policies.iter().map(AcceptedPolicy::key).zip(0_usize..));
        let (mut stored, mut in_force) = (BTreeMap::new(), Vec::new());
        for object in policies {
            match replaced.get(&Key::of(&object)).map(|index| &mut input.policies[*index]) {
                Some(edited) => {
                    input.sources.fill(edited, AcceptedPolicy::stored(object.clone()).as_ref());
                    edited.take_the_place_of(object);
                }
                None => {
                    stored.insert(Key::of(&object).to_string(), Stored::of(&object));
                    in_force.extend(AcceptedPolicy::stored(object));
                }
            }
        }
        for policy in in_force.iter_mut().filter(|policy| given_new_sources.contains(&policy.key())) {
            input.sources.fill(policy, None);
        }
        input.policies.splice(..0, in_force);
        for namespace in namespaces.iter().flat_map(Namespace::deserialize) {
            input.namespaces.entry(namespace.name.clone()).or_insert(namespace);
        }
        let installation = Installation::among(leases.iter().flat_map(Lease::deserialize));
        let mut context = Self { stored, unread, ..Self::new(input, installation) };
        let policies = context.policies.clone();
        let matters = |field: &str| policies.all().flat_map(|it| it.versions()).any(|it| it.concerns(field));
        context.read_what_fills_pods(api, &places, &matters).await?;
        Ok(context)
    }

    /// The cluster's version and classes, and those namespaces' LimitRanges and quotas, as far as a field of a pod `matters`.
    pub async fn read_what_fills_pods(
        &mut self,
        api: &Api,
        namespaces: &BTreeSet<String>,
        matters: &dyn Fn(&str) -> bool,
    ) -> Result<(), CommandError> {
        self.plugin_objects.add_stored(api, namespaces, matters).await?;
        let is_demanding = |name: &String| {
            let has_level = self.namespaces.get(name).is_some_and(|it| it.labels.get(labels::POD_SECURITY).is_some());
            has_level || !self.plugin_objects.quotas(name).is_empty()
        };
        if namespaces.iter().any(is_demanding) {
            self.kubernetes_minor = api.minor_version().await;
        }
        if !namespaces.is_empty() && (matters("priorityClassName") || self.plugin_objects.has_scoped_quotas()) {
            let classes = if_allowed(api.list(Kind::PRIORITY_CLASS, "", ListParams::default()).await)?;
            self.priority_classes = classes.iter().map(|class| PriorityClass::read(class).into()).collect();
        }
        Ok(())
    }

    /// Reads the ConfigMaps that these workloads or their policies take `envFrom`, and their service accounts, as far
    /// as a policy needs them.
    pub async fn read_what_pods_name(
        &mut self,
        api: &Api,
        workloads: impl IntoIterator<Item = impl Borrow<PodSource>>,
    ) -> Result<(), CommandError> {
        let (mut wanted, mut namespaces) = (BTreeSet::new(), BTreeSet::new());
        for workload in workloads {
            wanted.extend(ConfigMaps::named_in(&workload.borrow().pod()["spec"], workload.borrow().namespace()));
            namespaces.insert(workload.borrow().namespace().to_owned());
        }
        let effects_in = |namespace: &str| {
            Vec::from_iter(
                self.policies.known_in(namespace).flat_map(AcceptedPolicy::versions).map(AcceptedPolicy::effect),
            )
        };
        for namespace in &namespaces {
            let extending = effects_in(namespace).into_iter().filter(|effect| effect.extends);
            let parts = extending.flat_map(|effect| [&effect.template, &effect.overlay]);
            wanted.extend(parts.flat_map(|part| ConfigMaps::named_in(&part["spec"], namespace)));
        }
        wanted.retain(|key| {
            effects_in(&key.namespace)
                .iter()
                .any(|effect| effect.extends || effect.filled_fields.has(Holder::Container, "env"))
        });
        self.config_maps.add_stored(api, wanted).await?;
        self.read_accounts(api, namespaces).await
    }

    pub async fn read_accounts(&mut self, api: &Api, mut namespaces: BTreeSet<String>) -> Result<(), CommandError> {
        namespaces.retain(|name| {
            self.policies.known_in(name).flat_map(AcceptedPolicy::versions).any(AcceptedPolicy::reads_service_accounts)
        });
        self.accounts.add_stored(api, &namespaces).await
    }

    /// The same cluster under other policies.
    pub fn under(&self, policies: Vec<AcceptedPolicy>) -> Self {
        let installation = self.policies.installation();
        let policies = PolicySet::new(without_barred(policies, installation), installation.clone());
        Self { policies: policies.into(), ..self.clone() }
    }

    /// Whether it can be known if a policy of that name exists.
    pub fn can_read(&self, policy: &str) -> bool {
        !self.unread.contains(&Kind::of_policy(&Key::of_policy(policy).namespace))
    }

    pub fn can_read_all(&self) -> bool {
        self.unread.is_empty()
    }

    /// The cluster's policies that concern a namespace and are not in force.
    pub fn idle(&self, namespace: &str) -> impl Iterator<Item = (&str, &Stored)> {
        let concerns = move |name: &str| ["", namespace].contains(&&*Key::of_policy(name).namespace);
        let all = self.stored.iter().map(|(name, stored)| (name.as_str(), stored));
        all.filter(move |(name, _)| concerns(name) && self.policies.get(name).is_none())
    }

    pub fn namespace_names(&self) -> impl Iterator<Item = &str> {
        self.namespaces.keys().map(String::as_str)
    }

    /// One that is not known has only its name. A note says so, once, if a policy asks for more.
    pub fn namespace(&self, name: &str) -> Cow<'_, Namespace> {
        let known = self.namespaces.get(name);
        if known.is_none()
            && self.unknown.borrow_mut().insert(name.to_owned())
            && self.policies.installation().out_of_reach().all(|excluded| excluded != name)
            && let Some(policy) = self.policies.known_in(name).find(|policy| asks_for_labels(policy, name))
        {
            output::note(format!(
                "there is no Namespace {name} to read labels from, so the {} of {} sees none but its name; \
                 add the Namespace with -f",
                if policy.reads_namespace_metadata() { "from of a variable" } else { "namespaceSelector" },
                policy.name()
            ));
        }
        known.map_or_else(|| Cow::Owned(Namespace::new(name, &Value::Null)), Cow::Borrowed)
    }

    /// The policies that a workload's next pod gets, and what they make of it.
    pub fn tailor_next_pod(&self, workload: &PodSource) -> NextPod<'_> {
        let pod = workload.next_pod();
        let Decision { selection, restrictions, result } = self
            .within(workload.namespace(), |facts| admit_parsed(&self.policies, &pod, facts, Purpose::Preview(None)));
        restrictions.too_costly.iter().for_each(|why| output::note(format!("{}: {why}", Target::of(workload))));
        let unchanged = Tailored { pod, notes: Vec::new(), warnings: Vec::new(), refusal: None };
        let (policies, mut tailored) = match result {
            Admitted::Tailored { tailored, .. } => (selection.matching, tailored),
            Admitted::Unchanged => (selection.matching, unchanged),
            Admitted::TooLarge(why) => {
                output::note(format!("{}: no policy is applied: {why}", Target::of(workload)));
                (Vec::new(), unchanged)
            }
        };
        tailored.warnings.extend(super::workload::disowning_label(workload, &tailored));
        NextPod { policies, tailored, restrictions }
    }

    /// Gives a pod's ephemeral containers their policies, as if `kubectl debug` had just added them.
    pub fn tailor_debug_containers(&self, running: &mut Tailored, namespace: &str) {
        let none_before = HashSet::new();
        let decision = self.within(namespace, |facts| {
            admit_parsed(&self.policies, &running.pod, facts, Purpose::Debugging(&none_before))
        });
        if let Admitted::Tailored { mut tailored, .. } = decision.result {
            running.pod = tailored.pod;
            running.notes.append(&mut tailored.notes);
        }
    }

    /// A pod or a pod template as the webhook would leave it, but for the record.
    pub fn tailor(&self, pod: &Value, namespace: &str, policies: &[&AcceptedPolicy]) -> Tailored {
        self.within(namespace, |facts| tailor(pod, policies, facts))
    }

    /// A manifest's pod as policies are matched against it.
    pub fn received(&self, pod: &Value, namespace: &str) -> Value {
        self.within(namespace, |facts| facts.fill_in(pod.clone()))
    }

    /// Why the namespace's Pod Security level would refuse a pod.
    pub fn objection_of_level(&self, pod: &Value, namespace: &str) -> Option<String> {
        self.within(namespace, |facts| crate::admission::validity::objection_of_level(pod, facts))
    }

    /// The policies for which a running pod needs a restart.
    pub fn outdated(&self, pod: &SlimPod) -> Vec<String> {
        self.policies_where(pod, |standing| standing != Standing::Current)
    }

    /// Those of them that read a label or annotation of the namespace which has changed since.
    pub fn with_changed_values(&self, pod: &SlimPod) -> Vec<String> {
        self.policies_where(pod, |standing| standing == Standing::ValuesChanged)
    }

    fn policies_where(&self, pod: &SlimPod, holds: impl Fn(Standing) -> bool) -> Vec<String> {
        let mut standings = self.policies.standings(&self.namespace(&pod.meta.namespace), pod);
        // A namespace that was not read only seems to have lost its values.
        if !self.namespaces.contains_key(&*pod.meta.namespace) {
            standings.retain(|(_, standing)| *standing != Standing::ValuesChanged);
        }
        standings.retain(|(name, standing)| holds(*standing) && self.can_read(name));
        standings.into_iter().map(|(name, _)| name.to_owned()).collect()
    }

    /// The policies that were in force for a pod when it was created, and that it did not get.
    pub fn missed(&self, pod: &SlimPod) -> Vec<&str> {
        let served_since = |policy: &AcceptedPolicy| self.stored.get(policy.name())?.served_since;
        let missed = self.policies.missed(&self.namespace(&pod.meta.namespace), pod, served_since);
        missed.into_iter().map(AcceptedPolicy::name).collect()
    }

    /// The record of a whole pod, for those two.
    pub fn slim(&self, pod: &Value, namespace: &str) -> SlimPod {
        let content_rules =
            self.policies.content_rules_met(pod.clone(), namespace, &|name| self.accounts.get(namespace, name));
        let mut slim = SlimPod { content_rules, ..SlimPod::of_manifest(pod) };
        slim.meta.namespace = namespace.into();
        slim
    }

    fn within<T>(&self, namespace: &str, work: impl FnOnce(NamespaceFacts<'_>) -> T) -> T {
        let stored = |namespace: &str, name: &str| self.config_maps.get(namespace, name);
        let coming = |name: &str| keys_of_coming_copy(&self.policies, &self.namespace(namespace), name, stored);
        work(NamespaceFacts {
            default_priority_class: PriorityClass::default_among(&self.priority_classes),
            namespace: &self.namespace(namespace),
            limit_ranges: &self.plugin_objects.limit_ranges(namespace),
            runtime_classes: &self.plugin_objects.runtime_classes(),
            quotas: &self.plugin_objects.quotas(namespace),
            kubernetes_minor: self.kubernetes_minor,
            config_maps: &|name| stored(namespace, name).or_else(|| coming(name)),
            accounts: &|name| self.accounts.get(namespace, name),
        })
    }
}

/// A note says why each team policy is left out that the operator would not put in force.
fn without_barred(policies: Vec<AcceptedPolicy>, installation: &Installation) -> Vec<AcceptedPolicy> {
    // As with `kubectl apply`, a later policy of the same name is an edit, and keeps the earlier one's age.
    let keys = Vec::from_iter(policies.iter().map(AcceptedPolicy::key));
    let mut latest = HashMap::<_, _>::from_iter(keys.iter().zip(policies));
    let mut oldest_first = Vec::from_iter(keys.iter().filter_map(|key| latest.remove(key)));
    let mut places = HashMap::<String, Places>::new();
    oldest_first.retain(|policy| {
        let Some(team) = policy.team() else { return true };
        let obstacle = teams::out_of_reach(installation, team)
            .or_else(|| places.entry(team.to_owned()).or_default().take(policy.spec().size()).err());
        obstacle.iter().for_each(|it| output::note(format!("{} would not be in force: {}", policy.name(), it.message)));
        obstacle.is_none()
    });
    oldest_first
}

fn asks_for_labels(policy: &AcceptedPolicy, namespace: &str) -> bool {
    let spec = policy.settings();
    let mut rules = spec.namespace_selector.iter().flat_map(|selector| selector.requirements());
    spec.namespaces.iter().all(|names| names.iter().any(|name| name == namespace))
        && (rules.any(|rule| rule.key != labels::NAMESPACE_NAME) || policy.reads_namespace_metadata())
}

impl Stored {
    fn of(policy: &Value) -> Self {
        let status = &policy["status"];
        let condition = |name: &str| items(&status["conditions"]).iter().find(|condition| condition["type"] == name);
        let harm = condition(WORKLOADS_HEALTHY).filter(|health| health["reason"] == CAUSED_BY_POLICY);
        let trouble = match condition("Ready") {
            Some(ready) if ready["status"] == "True" => None,
            Some(ready) => Some(format!("{}: {}", text(&ready["reason"]), text(&ready["message"]))),
            None => Some("the operator has not seen it".to_owned()),
        };
        Self {
            trouble,
            harm: harm.map(|health| text(&health["message"]).to_owned()),
            is_behind: status["acceptedGeneration"] != policy["metadata"]["generation"],
            served_since: text(&status["servedTime"]).parse().ok(),
        }
    }
}
