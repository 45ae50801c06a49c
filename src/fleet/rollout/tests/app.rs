//! A model of a workload, of its controller, and of what each spec does to its pods.

use crate::api::Kind;
use crate::readiness::Cause;

/// What a pod has of each of the two policies.
pub type Specs = [Option<Spec>; 2];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Spec {
    First,
    Second,
    Third,
    /// It adds a container whose image does not exist.
    BadSidecar,
    /// The application crashes at once.
    Crash,
    /// The application is Ready for a while, and then crashes.
    LateCrash,
    /// Only StatefulSets crash.
    BadForSome,
}

impl Spec {
    pub const ALL: [Self; 7] =
        [Self::First, Self::Second, Self::Third, Self::BadSidecar, Self::Crash, Self::LateCrash, Self::BadForSome];

    pub fn is_good(self) -> bool {
        matches!(self, Self::First | Self::Second | Self::Third)
    }

    pub fn breaks(self, shape: Shape) -> bool {
        !self.is_good() && (self != Self::BadForSome || shape == Shape::StatefulSet)
    }

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Surging,
    DaemonSet,
    Recreate,
    StatefulSet,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PodTemplate {
    pub release: u32,
    /// Whether its owner gave it an image that does not exist.
    pub is_broken: bool,
    pub mark: Option<String>,
    /// Whether it has the annotation of `kubectl rollout restart`.
    pub restarted_by_owner: bool,
    /// The policy and the spec that the mark names.
    pub marked_for: Option<(usize, Spec)>,
}

#[derive(Clone, Debug)]
pub struct ModelPod {
    pub created: i64,
    pub template: PodTemplate,
    pub specs: Specs,
}

pub struct App {
    pub name: String,
    pub shape: Shape,
    pub replicas: usize,
    /// How long a pod fails its probe before it is Ready.
    pub startup: i64,
    /// Whether its namespace's quota has no room for more pods than `replicas`.
    pub is_quota_full: bool,
    pub generation: i64,
    pub template: PodTemplate,
    earlier_template: PodTemplate,
    pub pods: Vec<ModelPod>,
}

const LATE_CRASH_SECONDS: i64 = 15;

impl App {
    pub fn new(name: &str, shape: Shape, replicas: usize, specs: Specs) -> Self {
        let template = PodTemplate::default();
        Self {
            name: name.to_owned(),
            shape,
            replicas,
            startup: 3,
            is_quota_full: false,
            generation: 1,
            pods: vec![ModelPod { created: -1000, template: template.clone(), specs }; replicas],
            earlier_template: template.clone(),
            template,
        }
    }

    pub fn kind(&self) -> Kind {
        match self.shape {
            Shape::Surging | Shape::Recreate => Kind::DEPLOYMENT,
            Shape::DaemonSet => Kind::DAEMON_SET,
            Shape::StatefulSet => Kind::STATEFUL_SET,
        }
    }

    pub fn change(&mut self, change: impl FnOnce(&mut PodTemplate)) {
        self.earlier_template = self.template.clone();
        change(&mut self.template);
        self.generation += 1;
    }

    pub fn ship(&mut self, is_broken: bool) {
        let release = u32::try_from(self.generation).unwrap();
        self.change(|template| (template.release, template.is_broken) = (release, is_broken));
    }

    pub fn undo(&mut self) {
        let earlier = self.earlier_template.clone();
        self.change(|template| *template = earlier);
    }

    pub fn scale(&mut self, replicas: usize) {
        self.replicas = replicas;
        self.generation += 1;
    }

    pub fn is_current(&self, pod: &ModelPod) -> bool {
        pod.template == self.template
    }

    /// None for a pod that is Ready.
    pub fn cause_of(&self, pod: &ModelPod, now: i64) -> Option<Cause> {
        let age = now - pod.created;
        let crashes = |spec: &Spec| {
            spec.breaks(self.shape) && (*spec != Spec::LateCrash || age >= self.startup + LATE_CRASH_SECONDS)
        };
        if pod.template.is_broken || pod.specs.contains(&Some(Spec::BadSidecar)) {
            Some(Cause::ImagePullFailed)
        } else if pod.specs.iter().flatten().any(crashes) {
            Some(Cause::CrashLoop)
        } else {
            (age < self.startup).then_some(Cause::ProbeFailed)
        }
    }

    pub fn is_ready(&self, now: i64) -> bool {
        self.pods.len() == self.replicas
            && self.pods.iter().all(|pod| self.is_current(pod) && self.cause_of(pod, now).is_none())
    }

    pub fn is_refused(&self) -> bool {
        let is_rolling = self.pods.iter().any(|pod| !self.is_current(pod));
        self.shape == Shape::Surging && self.is_quota_full && is_rolling && self.pods.len() == self.replicas
    }

    /// One step of its controller. A new pod gets `specs`.
    pub fn advance(&mut self, specs: Specs, now: i64) {
        let is_down = |app: &Self, pod: &ModelPod| app.cause_of(pod, now).is_some();
        let old = |app: &Self| app.pods.iter().position(|pod| !app.is_current(pod));
        let broken_old = self.pods.iter().position(|pod| !self.is_current(pod) && is_down(self, pod));
        let ready = self.pods.iter().filter(|pod| !is_down(self, pod)).count();
        let leaving = match self.shape {
            Shape::Surging => broken_old.or(old(self).filter(|_| ready > self.replicas)),
            Shape::DaemonSet => broken_old.or(old(self).filter(|_| ready == self.replicas)),
            // It waits for ever for a pod that is not Ready, of whatever template.
            Shape::StatefulSet => old(self).filter(|_| ready == self.replicas),
            Shape::Recreate => {
                let template = &self.template;
                self.pods.retain(|pod| pod.template == *template);
                None
            }
        };
        leaving.map(|index| self.pods.remove(index));
        let surges = self.shape == Shape::Surging && !self.is_quota_full && old(self).is_some();
        let most = self.replicas + usize::from(surges && self.replicas > 0);
        self.pods.truncate(most);
        let current = |app: &Self| app.pods.iter().filter(|pod| app.is_current(pod)).count();
        if current(self) >= self.replicas && ready > self.replicas {
            old(self).map(|index| self.pods.remove(index));
        }
        while self.pods.len() < most && current(self) < self.replicas {
            self.pods.push(ModelPod { created: now, template: self.template.clone(), specs });
        }
    }
}
