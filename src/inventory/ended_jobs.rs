//! How deleted Jobs ended. With `ttlSecondsAfterFinished: 0`, a Job and its pods go before anyone can look.

use std::collections::HashMap;
use std::sync::Arc;

use k8s_openapi::jiff::{SignedDuration, Timestamp};

use super::{Key, Meta, PodPhase, SlimPod, Workload};
use crate::api::Kind;

pub struct EndedJobs {
    memory: SignedDuration,
    /// The deleted Jobs, each with the time of its deletion.
    jobs: HashMap<Key, (Arc<Workload>, Timestamp)>,
    /// The newest failed pod of each Job is kept, because only the pod has the exit code.
    failed_pods: HashMap<Key, (Arc<SlimPod>, Timestamp)>,
    swept: Timestamp,
}

impl EndedJobs {
    pub fn kept_for(memory: SignedDuration) -> Self {
        Self { memory, jobs: HashMap::new(), failed_pods: HashMap::new(), swept: Timestamp::UNIX_EPOCH }
    }

    pub fn job_added(&mut self, job: &Workload) {
        self.jobs.remove(&job.meta.key());
    }

    pub fn job_deleted(&mut self, job: &Arc<Workload>, now: Timestamp) {
        self.sweep(now);
        self.jobs.extend(job.ended().map(|_| (job.meta.key(), (job.clone(), now))));
    }

    pub fn pod_deleted(&mut self, pod: &Arc<SlimPod>, now: Timestamp) {
        self.sweep(now);
        let job =
            pod.meta.owner.as_ref().filter(|owner| owner.kind == Some(Kind::JOB) && pod.phase == PodPhase::Failed);
        if let Some(job) = job.map(|job| Key::new(&pod.meta.namespace, &job.name))
            && self.failed_pods.get(&job).is_none_or(|(kept, _)| kept.meta.created <= pod.meta.created)
        {
            self.failed_pods.insert(job, (pod.clone(), now));
        }
    }

    /// The last Job of this name, if it had ended when it was deleted and has no successor.
    pub fn job(&self, key: &Key, now: Timestamp) -> Option<Arc<Workload>> {
        self.jobs.get(key).filter(|(_, deleted)| now.duration_since(*deleted) < self.memory).map(|(job, _)| job.clone())
    }

    pub fn jobs(&self, now: Timestamp) -> impl Iterator<Item = Arc<Workload>> {
        self.jobs.keys().filter_map(move |key| self.job(key, now))
    }

    pub fn failed_pod(&self, job: &Meta) -> Option<Arc<SlimPod>> {
        self.failed_pods.get(&job.key()).map(|(pod, _)| pod.clone())
    }

    fn sweep(&mut self, now: Timestamp) {
        if now.duration_since(self.swept) >= self.memory {
            self.jobs.retain(|_, (_, deleted)| now.duration_since(*deleted) < self.memory);
            self.failed_pods.retain(|_, (_, deleted)| now.duration_since(*deleted) < self.memory);
            self.swept = now;
        }
    }
}
