//! Two policies over some modelled workloads. The statuses, the staging and both planners are the real ones.

use std::collections::HashSet;

use k8s_openapi::jiff::SignedDuration;

use super::app::{App, ModelPod, Shape, Spec, Specs};
use crate::api::conditions::Summary;
use crate::api::rollout::{PassReason, RolloutEnding, RolloutStatus};
use crate::fleet::healing::{self, HealingPod, HealingWorkload, WithdrawnRevision};
use crate::fleet::rollout::workload::{PodVersion, RestartRisk, RolloutPod, Symptom, SymptomOrigin};
use crate::fleet::rollout::{RolloutAction, RolloutScope, RolloutWorkload, Situation, TemplateFacts, plan};
use crate::fleet::status;
use crate::inventory::{Key, Timestamp};
use crate::readiness::Cause;
use crate::test_support::*;

const TICK: i64 = 3;
pub const DEADLINE: i32 = 45;
pub const SOAK: i32 = 21;
const PATIENCE: i32 = 6;

/// A fact that the planners are not told, which takes out the rule that rests on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlindSpot {
    OwnersChanges,
    LackOfRoom,
    StartupTime,
    StrandedPods,
    /// As in the seconds between a first crash and the verdict on it.
    Causes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeaderState {
    Working,
    /// Some replica does not serve the status yet.
    Publishing,
    /// It stores the status, and dies before it writes a mark.
    Dying,
    Absent,
}

pub struct ModelPolicy {
    resource: PodDefaults,
    in_force: AcceptedPolicy,
    spec: Spec,
    settled: Option<Spec>,
    /// For each workload, what its next pod gets.
    gives: Vec<Option<Spec>>,
    pub summary: Option<Summary>,
    is_waiting: bool,
}

/// What one policy has done to one workload.
#[derive(Clone, Default)]
struct Ledger {
    /// Since the last edit.
    restarts: u32,
    /// Since the last edit or restart.
    restorations: u32,
    /// When it was restarted, if it has not been Ready since.
    unrecovered: Option<i64>,
}

pub struct World {
    pub apps: Vec<App>,
    pub policies: [Option<ModelPolicy>; 2],
    pub now: i64,
    pub blind_spot: Option<BlindSpot>,
    /// The promises that were broken.
    pub faults: Vec<String>,
    max_concurrent: usize,
    ledgers: [Vec<Ledger>; 2],
    last_change: [i64; 2],
    halted: [Option<Spec>; 2],
    /// By policy, spec and workload, where a pod has had that spec beside a bad one of the other policy.
    shared: HashSet<(usize, Spec, usize)>,
}

fn time(second: i64) -> Timestamp {
    noon() + SignedDuration::from_secs(second)
}

impl World {
    /// Both policies have settled on [`Spec::First`]. The workloads are named `a`, `b` and so on.
    pub fn new(shapes: &[(Shape, usize)], max_concurrent: usize) -> Self {
        let app = |(name, (shape, replicas)): (char, &(Shape, usize))| {
            App::new(&name.to_string(), *shape, *replicas, [Some(Spec::First); 2])
        };
        let mut world = Self {
            apps: ('a'..).zip(shapes).map(app).collect(),
            policies: [None, None],
            now: 0,
            blind_spot: None,
            faults: Vec::new(),
            max_concurrent,
            ledgers: [0, 1].map(|_| vec![Ledger::default(); shapes.len()]),
            last_change: [0; 2],
            halted: [None; 2],
            shared: HashSet::new(),
        };
        (0..2).for_each(|policy| world.apply(policy, Spec::First, Value::Null));
        world
    }

    pub fn edit(&mut self, policy: usize, spec: Spec, percent: i32) {
        let pace = json!({"maxConcurrent": self.max_concurrent, "patienceSeconds": PATIENCE, "soakSeconds": SOAK});
        self.apply(policy, spec, json!({"percent": percent, "restart": pace}));
    }

    /// With a null `rollout`, every new pod gets the spec at once.
    pub fn apply(&mut self, policy: usize, spec: Spec, rollout: Value) {
        if rollout.is_null() {
            // The status of a rollout goes with its spec, so a later one knows nothing of these restarts.
            self.ledgers[policy].fill(Ledger::default());
        }
        let earlier = self.policies[policy].take();
        let mut resource = earlier.map_or_else(|| resource(["one", "two"][policy], json!({})), |it| it.resource);
        let written =
            json!({"namespaces": ["shop"], "template": {"spec": {"subdomain": spec.name()}}, "rollout": rollout});
        resource.spec = serde_json::from_value(written).unwrap();
        self.ledgers[policy].iter_mut().for_each(|it| (it.restarts, it.restorations) = (0, 0));
        self.accept(policy, resource);
    }

    /// Sets `webhook.enabled`.
    pub fn switch(&mut self, policy: usize, is_enabled: bool) {
        let mut resource = self.policies[policy].take().unwrap().resource;
        resource.spec.webhook.enabled = is_enabled;
        self.ledgers[policy].fill(Ledger::default());
        self.accept(policy, resource);
    }

    fn accept(&mut self, policy: usize, mut resource: PodDefaults) {
        resource.metadata.generation = resource.metadata.generation.map(|generation| generation + 1);
        resource.status =
            Some(status::accepted(&resource, &AcceptedPolicy::accept(&resource).unwrap(), time(self.now)));
        self.serve(policy, resource);
    }

    pub fn delete(&mut self, policy: usize) {
        self.policies[policy] = None;
        self.last_change[policy] = self.now;
        self.ledgers[policy].fill(Ledger::default());
    }

    /// The workload's owner does something to it, so its health is not the rollouts' doing.
    pub fn owner(&mut self, app: usize) -> &mut App {
        self.ledgers.iter_mut().for_each(|ledgers| ledgers[app].unrecovered = None);
        &mut self.apps[app]
    }

    fn serve(&mut self, policy: usize, resource: PodDefaults) {
        let in_force = AcceptedPolicy::in_force(&resource).unwrap();
        let spec_of = |version: &AcceptedPolicy| {
            let name = &version.effect().template["spec"]["subdomain"];
            Spec::ALL.into_iter().find(|spec| *name == spec.name()).unwrap()
        };
        let gets = |app: &App| {
            let label = match app.shape {
                Shape::Surging | Shape::Recreate => "pod-template-hash",
                Shape::DaemonSet => "pod-template-generation",
                Shape::StatefulSet => "statefulset.kubernetes.io/pod-name",
            };
            let pod = json!({"metadata": {"name": app.name, "labels": {label: "1"}}});
            Candidate::new_pod(&pod)
                .version_of(&in_force, shop())
                .filter(|_| resource.spec.webhook.enabled)
                .map(spec_of)
        };
        let (spec, settled) = (spec_of(&in_force), in_force.settled().map(spec_of));
        let gives = self.apps.iter().map(gets).collect();
        self.policies[policy] =
            Some(ModelPolicy { resource, in_force, spec, settled, gives, summary: None, is_waiting: true });
        self.last_change[policy] = self.now;
    }

    pub fn status(&self, policy: usize) -> Option<&RolloutStatus> {
        self.policies[policy].as_ref()?.resource.status.as_ref()?.rollout.as_ref()
    }

    pub fn given_to(&self, app: usize) -> Specs {
        self.policies.each_ref().map(|policy| policy.as_ref()?.gives[app])
    }

    pub fn tick(&mut self, leader: LeaderState) {
        self.now += TICK;
        for index in 0..self.apps.len() {
            let specs = self.given_to(index);
            self.apps[index].advance(specs, self.now);
            for (pod, policy) in self.apps[index].pods.iter().flat_map(|pod| [(pod, 0), (pod, 1)]) {
                if pod.specs[1 - policy].is_some_and(|other| !other.is_good()) {
                    self.shared.extend(pod.specs[policy].map(|spec| (policy, spec, index)));
                }
            }
            if self.apps[index].is_ready(self.now) || self.apps[index].is_refused() {
                self.owner(index);
            }
        }
        if leader != LeaderState::Absent {
            (0..2).for_each(|policy| self.reconcile(policy, leader));
            self.heal();
        }
    }

    pub fn run_until(&mut self, holds: impl Fn(&Self) -> bool) {
        for _ in 0..1000 {
            if holds(self) {
                return;
            }
            self.tick(LeaderState::Working);
        }
        let statuses =
            [0, 1].map(|policy| self.status(policy).map(|it| RolloutStatus { settled_spec: None, ..it.clone() }));
        self.faults.push(format!("it does not end: {statuses:?}"));
    }

    /// Runs until no rollout has anything to do, and no pod has been made for longer than any takes to crash.
    pub fn run_to_the_end(&mut self) {
        let start = self.now;
        self.run_until(|world| {
            let pods = world.apps.iter().flat_map(|app| &app.pods);
            let is_calm = pods.map(|pod| pod.created).chain(world.last_change).all(|time| world.now - time > 33);
            is_calm && world.now > start + TICK && world.policies.iter().flatten().all(|policy| !policy.is_waiting)
        });
    }

    fn reconcile(&mut self, policy: usize, leader: LeaderState) {
        let is_enabled = self.policies[policy].as_ref().is_some_and(|it| it.resource.spec.webhook.enabled);
        let Some(stored) = self.status(policy).filter(|_| is_enabled).cloned() else {
            return self.policies[policy].iter_mut().for_each(|it| it.is_waiting = false);
        };
        let workloads = (0..self.apps.len()).map(|app| self.observe(policy, app)).collect();
        let scope = RolloutScope { workloads, ..RolloutScope::default() };
        let situation =
            Situation { is_served: leader != LeaderState::Publishing, may_restart: true, now: time(self.now) };
        let mut model = self.policies[policy].take().unwrap();
        let planned = plan(&model.in_force, stored.clone(), &scope, situation);
        self.check(policy, &model, &stored, &planned.status);
        let stage = |it: &RolloutStatus| (it.halt.is_some(), it.canary.clone(), it.settled_revision.clone());
        let is_same_stage = stage(&stored) == stage(&planned.status);
        if planned.status != stored {
            // It goes through JSON, as when a new leader reads it.
            model.resource.status.as_mut().unwrap().rollout = serde_json::from_value(json!(planned.status)).unwrap();
        }
        if is_same_stage {
            self.policies[policy] = Some(model)
        } else {
            self.serve(policy, model.resource)
        }
        let model = self.policies[policy].as_mut().unwrap();
        (model.summary, model.is_waiting) = (planned.summary, planned.is_waiting);
        if leader != LeaderState::Dying {
            planned.actions.into_iter().for_each(|action| self.carry_out(policy, action));
        }
    }

    fn check(&mut self, policy: usize, model: &ModelPolicy, before: &RolloutStatus, after: &RolloutStatus) {
        let spec = model.spec;
        let is_tried = after.ending == Some(RolloutEnding::Done) && before.settled_revision != after.settled_revision;
        if is_tried && spec.breaks(Shape::Surging) {
            self.faults.push(format!("{spec:?} settled as tried"));
        }
        if let (None, Some(halt)) = (&before.halt, &after.halt) {
            self.halted[policy] = Some(spec);
            let app = self.apps.iter().position(|app| halt.contains(&format!("shop/{}:", app.name)));
            if spec.is_good() && !self.shared.contains(&(policy, spec, app.unwrap())) {
                self.faults.push(format!("{spec:?} halted: {halt}"));
            }
        }
    }

    fn carry_out(&mut self, policy: usize, RolloutAction { workload, mark, is_undo }: RolloutAction) {
        let model = self.policies[policy].as_ref().unwrap();
        let is_for_edit = !is_undo && mark.as_ref().is_some_and(|mark| mark.contains(model.in_force.revision()));
        if is_undo {
            let app = self.owner(workload);
            let running = app.pods.iter().find(|pod| pod.template.mark == mark).and_then(|pod| pod.template.marked_for);
            return app.change(|template| (template.mark, template.marked_for) = (mark, running));
        }
        let is_recent =
            |ledger: &&Ledger| ledger.unrecovered.is_some_and(|time| self.now - time <= i64::from(DEADLINE));
        let unrecovered = self.ledgers[policy].iter().filter(is_recent).count();
        let ledger = &mut self.ledgers[policy][workload];
        if is_for_edit {
            *ledger = Ledger { restarts: ledger.restarts + 1, restorations: 0, unrecovered: Some(self.now) };
        } else {
            ledger.restorations += 1;
        }
        // One that got the edit with no restart can be restored twice: from the edit before, and from this one.
        let promises = [
            (ledger.restarts <= 1 && ledger.restarts + ledger.restorations <= 2, "was restarted too often"),
            (!is_for_edit || unrecovered < self.max_concurrent, "was restarted while too many others were unhealthy"),
            (!is_for_edit || model.gives[workload] == Some(model.spec), "was restarted before its pods get the edit"),
        ];
        let app = &mut self.apps[workload];
        self.faults
            .extend(promises.iter().filter(|(is_kept, _)| !is_kept).map(|(_, what)| format!("{} {what}", app.name)));
        app.change(|template| {
            (template.mark, template.marked_for) = (mark, is_for_edit.then_some((policy, model.spec)))
        });
    }

    fn observe(&self, policy: usize, index: usize) -> RolloutWorkload {
        let (model, app) = (self.policies[policy].as_ref().unwrap(), &self.apps[index]);
        let sees = |fact| self.blind_spot != Some(fact);
        let pod_of = |pod: &ModelPod| {
            let is_ready = app.cause_of(pod, self.now).is_none();
            RolloutPod {
                version: match pod.specs[policy] {
                    Some(spec) if spec == model.spec => PodVersion::Edit,
                    None => PodVersion::Nothing,
                    spec if spec == model.settled => PodVersion::Settled,
                    Some(_) => PodVersion::Earlier,
                },
                is_outdated: pod.specs[policy] != model.gives[index],
                is_held: false,
                has_crashed: app.cause_of(pod, self.now) == Some(Cause::CrashLoop),
                has_current_template: app.is_current(pod),
                steady_since: is_ready.then(|| time(pod.created + app.startup)),
                startup_seconds: if is_ready && sees(BlindSpot::StartupTime) {
                    app.startup.try_into().unwrap()
                } else {
                    0
                },
            }
        };
        let found = |is_in_sight: &dyn Fn(&ModelPod) -> bool| {
            let failing = app
                .pods
                .iter()
                .filter(|pod| sees(BlindSpot::Causes) && is_in_sight(pod))
                .filter_map(|pod| Some((app.cause_of(pod, self.now)?, pod)));
            let of = |(cause, pod)| (if app.is_current(pod) { cause } else { Cause::StuckOnOldPod }, Some(pod));
            let all = failing.filter(|(_, pod)| app.is_current(pod) || app.shape == Shape::StatefulSet).map(of);
            all.chain(app.is_refused().then_some((Cause::FailedCreate, None))).min_by_key(|(cause, _)| *cause as u8)
        };
        let has_sidecar_on_trial = |policy: usize, pod: Option<&ModelPod>| {
            let is_on_trial = |it: &ModelPolicy| it.spec == Spec::BadSidecar && it.in_force.staging().is_some();
            self.policies[policy].as_ref().is_some_and(is_on_trial)
                && pod.is_some_and(|pod| pod.specs[policy] == Some(Spec::BadSidecar))
        };
        let symptom = found(&|pod| pod.specs[policy] == Some(model.spec)).map(|(cause, pod)| Symptom {
            cause,
            message: "it fails".to_owned(),
            origin: match [policy, 1 - policy].map(|policy| has_sidecar_on_trial(policy, pod)) {
                [true, _] => SymptomOrigin::ThisEdit,
                [false, true] => SymptomOrigin::AnotherEdit,
                [false, false] => SymptomOrigin::Unknown,
            },
            probed_since: pod
                .filter(|pod| app.cause_of(pod, self.now) == Some(Cause::ProbeFailed))
                .map(|pod| time(pod.created)),
        });
        let others = self.status(1 - policy).into_iter().flat_map(|status| &status.restarts);
        RolloutWorkload {
            kind: app.kind(),
            key: Key::new("shop", &app.name),
            uid: app.name.clone(),
            generation: app.generation,
            is_observed: true,
            is_ready: app.is_ready(self.now),
            cause: found(&|_| true).map(|(cause, _)| cause),
            lacks_room: app.is_refused() && sees(BlindSpot::LackOfRoom),
            symptom,
            deadline_seconds: DEADLINE,
            risk: RestartRisk::Surges,
            is_in_share: model.in_force.has_in_share(shop(), &app.name),
            obstacle: (app.replicas == 0).then_some(PassReason::NoReplicas),
            budgets: Vec::new(),
            wanted_pods: app.replicas,
            pods: app.pods.iter().map(pod_of).collect(),
            template: Some(TemplateFacts {
                hash: if sees(BlindSpot::OwnersChanges) { app.template.release.to_string() } else { String::new() },
                mark: app.template.mark.clone(),
                differs_from_settled: model.settled != Some(model.spec),
                differs_from_nothing: true,
                skips_more: false,
                changes_room: model.spec == Spec::BadSidecar,
            }),
            other_restarts: others.filter(|restart| restart.uid == app.name).cloned().collect(),
        }
    }

    fn for_healing(&self, index: usize, pod: &ModelPod) -> HealingPod {
        let cause = self.apps[index].cause_of(pod, self.now);
        let withdrawn = |policy: usize| {
            let spec = pod.specs[policy].filter(|spec| self.given_to(index)[policy] != Some(*spec))?;
            Some(WithdrawnRevision {
                policy: policy.to_string(),
                since: time(self.last_change[policy] + 1),
                added_failing_container: spec == Spec::BadSidecar,
                was_restarted_for: pod.template.marked_for == Some((policy, spec)),
                was_halted: self.halted[policy] == Some(spec),
            })
        };
        HealingPod {
            created: time(pod.created),
            is_ready: cause.is_none(),
            is_pending: cause == Some(Cause::ImagePullFailed),
            deletion_due: None,
            has_cause: cause.is_some_and(|cause| cause != Cause::ProbeFailed),
            is_successor_served: true,
            withdrawn: (0..2).filter(|_| cause.is_some()).filter_map(withdrawn).collect(),
        }
    }

    fn heal(&mut self) {
        let workload = |(index, app): (usize, &App)| HealingWorkload {
            is_exempt: self.blind_spot == Some(BlindSpot::StrandedPods),
            pods: app.pods.iter().map(|pod| self.for_healing(index, pod)).collect(),
        };
        let mut replacements =
            healing::plan(&Vec::from_iter(self.apps.iter().enumerate().map(workload)), time(self.now));
        replacements.sort_by_key(|it| std::cmp::Reverse(it.pod));
        replacements.into_iter().for_each(|it| drop(self.apps[it.workload].pods.remove(it.pod)));
    }

    /// The owners mend what is theirs. That includes a crashing pod which nothing ties to the spec that it has, since
    /// podtailor neither restarted its workload for that spec nor halted it.
    pub fn let_owners_mend(&mut self) {
        let halted = self.halted;
        for index in 0..self.apps.len() {
            let app = self.owner(index);
            app.is_quota_full = false;
            if app.template.is_broken {
                app.ship(false);
            }
            let shape = app.shape;
            app.pods.retain(|pod| {
                let is_untraceable = |policy: usize| {
                    pod.specs[policy].is_some_and(|spec| {
                        let is_tied = pod.template.marked_for == Some((policy, spec)) || halted[policy] == Some(spec);
                        spec.breaks(shape) && spec != Spec::BadSidecar && !is_tied
                    })
                };
                !pod.template.is_broken && !(0..2).any(is_untraceable)
            });
        }
    }
}
