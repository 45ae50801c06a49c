//! Sums up a workload and its pods for the planner.

use std::sync::Arc;

use super::BudgetAllowance;
use super::workload::{PodVersion, RestartRisk, RolloutPod, RolloutWorkload, Symptom, SymptomOrigin, is_refusal};
use crate::admission::{Candidate, Pin};
use crate::api::Kind;
use crate::api::rollout::PassReason;
use crate::fleet::attribution::lies_in_edit;
use crate::fleet::census::dedup_key;
use crate::fleet::standing::Standing;
use crate::inventory::record::AppliedPolicies;
use crate::inventory::{ContainerStatus, Evidence, Namespace, SlimPod, Strategy, Timestamp, Workload, WorkloadDetail};
use crate::policy::{AcceptedPolicy, PolicySet};
use crate::readiness::{Cause, Finding, PodCauses, Site, Verdict, judge};

/// Kubernetes' own default for a Deployment.
const DEFAULT_DEADLINE: i32 = 600;

/// Looks at one namespace for one policy.
pub struct RolloutObserver<'a> {
    pub policies: &'a PolicySet,
    pub policy: &'a AcceptedPolicy,
    pub namespace: &'a Namespace,
    pub budgets: &'a [BudgetAllowance],
    pub now: Timestamp,
}

/// How a workload's controller replaces pods.
struct UpdateRules {
    strategy: Strategy,
    is_paused: bool,
    deadline_seconds: i32,
    wanted: i32,
    held: i32,
}

impl UpdateRules {
    fn of(workload: &Workload) -> Option<Self> {
        let rules =
            |strategy, wanted| Self { strategy, is_paused: false, deadline_seconds: DEFAULT_DEADLINE, wanted, held: 0 };
        match &workload.detail {
            WorkloadDetail::Deployment(it) => Some(Self {
                is_paused: it.paused,
                deadline_seconds: it.progress_deadline.unwrap_or(DEFAULT_DEADLINE),
                ..rules(it.strategy, it.want)
            }),
            WorkloadDetail::StatefulSet(it) => Some(Self { held: it.partition, ..rules(it.strategy, it.want) }),
            WorkloadDetail::DaemonSet(it) => Some(rules(it.strategy, it.want)),
            WorkloadDetail::Job(_) | WorkloadDetail::ReplicaSet(_) | WorkloadDetail::Pod { .. } => None,
        }
    }

    /// How many pods a restart stops before their successors are Ready.
    fn pods_down(&self) -> i32 {
        match self.strategy {
            Strategy::Rolling { max_unavailable } => max_unavailable.min(self.wanted),
            Strategy::Recreate => self.wanted,
            Strategy::OnDelete => 0,
        }
    }

    fn obstacle(&self, workload: &Workload, evidence: &Evidence, budgets: &[&BudgetAllowance]) -> Option<PassReason> {
        let has_other_controller = workload.meta.owner.as_ref().is_some_and(|it| it.kind != Some(Kind::ENVIRONMENT));
        let obstacles = [
            (workload.forbids_restarts, PassReason::Exempt),
            (self.is_paused, PassReason::Paused),
            (self.strategy == Strategy::OnDelete, PassReason::OnDelete),
            (has_other_controller, PassReason::OtherController),
            (self.wanted == 0 && workload.is_observed(), PassReason::NoReplicas),
            (self.held > 0 && self.held >= self.wanted, PassReason::Partition),
            (evidence.pods.iter().any(|pod| evidence.is_on_a_lost_node(pod)), PassReason::LostNode),
            (budgets.iter().any(|budget| !budget.allows(self.pods_down())), PassReason::DisruptionBudget),
        ];
        obstacles.into_iter().find_map(|(holds, reason)| holds.then_some(reason))
    }
}

impl RolloutObserver<'_> {
    /// None if neither spec concerns the workload, unless the status `has_a_record` of it. Its template and what other
    /// policies have recorded are left for the caller to fill in.
    pub fn workload(&self, workload: &Workload, evidence: &Evidence, has_a_record: bool) -> Option<RolloutWorkload> {
        let rules = UpdateRules::of(workload).filter(|_| !workload.meta.deleting)?;
        let pods = self.pods(workload, evidence);
        let is_in_scope = |pin| self.standing(Candidate::from(workload).pinned(self.policy.name(), pin)).is_some();
        let lacks_edit = pods.iter().any(|pod| pod.version != PodVersion::Edit);
        if !(has_a_record || lacks_edit || is_in_scope(Pin::New) || is_in_scope(Pin::Settled)) {
            return None;
        }
        let verdict = judge(workload, evidence, self.now);
        let budgets = Vec::from_iter(self.budgets.iter().filter(|it| rules.pods_down() > 0 && it.covers(workload)));
        Some(RolloutWorkload {
            kind: workload.kind(),
            key: workload.meta.key(),
            uid: workload.meta.uid.to_string(),
            generation: workload.generation,
            is_observed: workload.is_observed(),
            is_ready: verdict.is_ready(),
            cause: verdict.cause(),
            lacks_room: verdict.finding.as_ref().is_some_and(is_lack_of_room),
            symptom: verdict.cause().and_then(|_| self.symptom(workload, evidence)),
            deadline_seconds: rules.deadline_seconds,
            risk: match workload.kind() {
                Kind::DAEMON_SET => RestartRisk::DaemonSet,
                _ if rules.pods_down() == 0 => RestartRisk::Surges,
                _ => RestartRisk::TakesPodsDown,
            },
            is_in_share: self.policy.has_in_share(self.namespace, &workload.meta.name),
            obstacle: rules.obstacle(workload, evidence, &budgets),
            budgets: budgets.iter().map(|budget| budget.key.to_string()).collect(),
            wanted_pods: usize::try_from(rules.wanted.saturating_sub(rules.held)).unwrap_or_default(),
            pods,
            template: None,
            other_restarts: Vec::new(),
        })
    }

    pub fn lacks_edit(&self, pod: &SlimPod) -> bool {
        self.is_behind(Candidate::from(pod).pinned(self.policy.name(), Pin::New))
    }

    fn standing(&self, pod: Candidate<'_>) -> Option<Standing> {
        let standings = self.policies.standings_of(self.namespace, &pod);
        standings.into_iter().find_map(|(name, standing)| (name == self.policy.name()).then_some(standing))
    }

    fn is_behind(&self, pod: Candidate<'_>) -> bool {
        self.standing(pod).is_some_and(|standing| standing != Standing::Current)
    }

    fn version_of(&self, pod: &SlimPod) -> PodVersion {
        match pod.record().revision_of(self.policy.name()) {
            _ if !self.lacks_edit(pod) => PodVersion::Edit,
            None => PodVersion::Nothing,
            // A pod that the settled spec would not select has something that neither spec would give it.
            Some(_) if self.is_behind(Candidate::from(pod).pinned(self.policy.name(), Pin::Settled)) => {
                PodVersion::Earlier
            }
            Some(_) => PodVersion::Settled,
        }
    }

    fn pods(&self, workload: &Workload, evidence: &Evidence) -> Vec<RolloutPod> {
        let templates = PodCauses::new(workload, evidence, self.now);
        // Matching is the costly part, and most pods are like the one before them.
        let mut last_matched = None;
        let pod_of = |pod: &Arc<SlimPod>| {
            let key = dedup_key(pod);
            last_matched.take_if(|(matched, _, _)| *matched != key);
            let (_, version, is_outdated) = *last_matched
                .get_or_insert_with(|| (key, self.version_of(pod), self.is_behind(Candidate::from(&**pod))));
            let startup =
                pod.ready_since.zip(pod.last_start()).map(|(ready, start)| ready.as_second() - start.as_second());
            let steady_since = pod.ready_since.max(pod.last_start()).max(pod.meta.created).unwrap_or(self.now);
            RolloutPod {
                version,
                is_outdated,
                is_held: matches!(&workload.detail, WorkloadDetail::StatefulSet(set) if set.holds_back(pod)),
                has_current_template: !templates.has_older_template(pod),
                steady_since: pod.ready.then_some(steady_since),
                has_crashed: !pod.ready && pod.containers.iter().any(ContainerStatus::has_exited_with_an_error),
                startup_seconds: startup.and_then(|seconds| i32::try_from(seconds).ok()).unwrap_or_default(),
            }
        };
        evidence.pods.iter().filter(|pod| pod.is_active()).map(pod_of).collect()
    }

    fn symptom(&self, workload: &Workload, evidence: &Evidence) -> Option<Symptom> {
        // A verdict gives one cause, so the failing pods that lack the edit, and those on a lost node, are taken out of its sight.
        let causes = PodCauses::new(workload, evidence, self.now);
        let is_in_sight = |pod: &SlimPod| {
            (!self.lacks_edit(pod) || causes.of(pod).is_none() && !pod.is_finished())
                && !evidence.is_on_a_lost_node(pod)
        };
        let mut evidence = evidence.clone();
        evidence.pods.retain(|pod| is_in_sight(pod));
        let Verdict { finding, site, .. } = judge(workload, &evidence, self.now);
        let (Finding { cause, message, culprit, .. }, site) = finding.zip(site)?;
        if site.pod.is_none() && !is_refusal(cause) {
            return None;
        }
        let probed_since = culprit.and_then(|culprit| {
            let pod = evidence
                .pods
                .iter()
                .find(|pod| pod.meta.name == culprit.pod && causes.of(pod) == Some(Cause::ProbeFailed))?;
            pod.containers.iter().find(|container| container.name == culprit.container)?.running_since()
        });
        Some(Symptom { cause, message, origin: self.origin(workload, &site), probed_since })
    }

    fn origin(&self, workload: &Workload, site: &Site) -> SymptomOrigin {
        let lies_in = |edit: &AcceptedPolicy| {
            let [before, after] = [Pin::Settled, Pin::New]
                .map(|pin| self.policies.matching(self.namespace, &Candidate::from(workload).pinned(edit.name(), pin)));
            edit.staging().is_some() && lies_in_edit(site, &workload.own_settings, edit, [&before, &after])
        };
        let next_pods_policies = self.policies.matching(self.namespace, &Candidate::from(workload));
        let has = |edit: &AcceptedPolicy| match &site.pod {
            Some(pod) => AppliedPolicies::new(&pod.applied).was_given(edit),
            None => next_pods_policies.iter().any(|it| it.name() == edit.name() && !it.is_settled_version()),
        };
        // An edit without `restart` never halts, so this rollout must not go on spreading it.
        let mut others = self.policies.known_in(&self.namespace.name).filter(|other| other.pace().is_some());
        if lies_in(self.policy) {
            SymptomOrigin::ThisEdit
        } else if others.any(|other| has(other) && lies_in(other)) {
            SymptomOrigin::AnotherEdit
        } else {
            SymptomOrigin::Unknown
        }
    }
}

fn is_lack_of_room(finding: &Finding) -> bool {
    match finding.cause {
        Cause::Unschedulable | Cause::RolloutDeadlock => true,
        Cause::FailedCreate => finding.message.contains("exceeded quota"),
        Cause::PodRejected => finding.message.contains("(OutOf"),
        _ => false,
    }
}
