//! One pod, workload or half of an Environment, and the answer for the pod that it would make now.

use itertools::Itertools;
use serde_json::Value;

use super::display::{Explanation, Fate, Outdated, Row, Section, Subject, Tone};
use super::fields::Account;
use super::{mismatch, running};
use crate::admission::{Candidate, Tailored};
use crate::api::Kind;
use crate::cli::preview::{BuiltEnvironment, Item, NextPod, PolicyContext};
use crate::cli::target::Target;
use crate::cli::wording::count;
use crate::environment::{Role, RoleObjects};
use crate::inventory::PodSource;
use crate::inventory::record::AppliedPolicies;
use crate::merge::{Note, Outcome};
use crate::policy::AcceptedPolicy;

pub struct Topic {
    pub title: Target,
    /// For an Environment, one of its Deployments.
    pub workload: PodSource,
    /// For an Environment, which half this is and what its overlays did.
    overlay: Option<(Role, Vec<Note>)>,
    /// What made a running pod, where that is known.
    pub owner: Option<PodSource>,
    /// A workload's running pods, where they are known.
    pub pods: Vec<Value>,
}

impl Topic {
    pub fn of(workload: PodSource) -> Self {
        Self { title: Target::of(&workload), workload, overlay: None, owner: None, pods: Vec::new() }
    }

    pub fn all_of(item: Item) -> Vec<Self> {
        match item {
            Item::Policy(_) => Vec::new(),
            Item::Workload(workload) => vec![Self::of(workload)],
            Item::Environment(BuiltEnvironment { name, parts }) => {
                let half = |RoleObjects { role, deployment, notes, .. }| {
                    let deployment = PodSource::new(Kind::DEPLOYMENT, deployment)?;
                    let title = Target { kind: Kind::ENVIRONMENT, name: name.clone() };
                    Some(Self { title, overlay: Some((role, notes)), ..Self::of(deployment) })
                };
                parts.into_iter().filter_map(half).collect()
            }
        }
    }

    pub fn subject(&self) -> Subject {
        let (Target { kind, name }, role) = (self.title.clone(), self.overlay.as_ref().map(|(role, _)| role.as_str()));
        Subject { kind: kind.name, namespace: self.workload.namespace().to_owned(), name, role }
    }

    pub fn explain(&self, context: &PolicyContext) -> Explanation {
        if running::is_running_pod(&self.workload) {
            return running::explain(self, context);
        }
        let (pod, namespace) = (self.workload.next_pod(), &context.namespace(self.workload.namespace()));
        let received = context.received(&pod, &namespace.name);
        let NextPod { policies, tailored, restrictions } = context.tailor_next_pod(&self.workload);
        let accounts = |name: &str| context.accounts.get(&namespace.name, name);
        let candidate = Candidate::new_pod(&received).with_accounts(&accounts).restricted(&restrictions);

        let mut sections = self.overlay_sections();
        for policy in &policies {
            let mut rows = Account::of(&tailored).rows(policy.name());
            rows.extend(super::copies::rows(policy, None, context));
            sections.push(policy_section(policy, format!("applies{}", priority(policy)), rows, context));
        }
        let lacking = Vec::from_iter(self.pods.iter().map(|pod| context.outdated(&context.slim(pod, &namespace.name))));
        let outdated = lacking.iter().filter(|policies| !policies.is_empty()).count();
        let exemption = mismatch::exemption(context, namespace, &candidate);
        let parts = [
            self.pods_in_words(outdated),
            Some(reach(policies.len(), &namespace.name, context)),
            exemption,
            losses(&sections),
        ];
        sections.extend(unread_sections(&self.pods, context));
        sections.extend(mismatch::sections(context, namespace, &candidate, &tailored.pod));
        let calm = if policies.is_empty() { Tone::Aside } else { Tone::Good };
        let tone = if outdated > 0 || rows_with(Fate::Skipped, &sections) > 0 { Tone::Attention } else { calm };
        let mut advice = surprises(&tailored);
        if outdated > 0 {
            advice.push(restart_advice(&namespace.name, Some(Target::of(&self.workload)), &policies, context));
        }
        let answer = parts.into_iter().flatten().join("; ");
        let outdated = Outdated { pods: outdated, policies: lacking.into_iter().flatten().collect() };
        Explanation { subject: self.subject(), outdated, answer, tone, sections, advice }
    }

    fn overlay_sections(&self) -> Vec<Section> {
        let Some((_, notes)) = &self.overlay else { return Vec::new() };
        // Overlays are laid on one after the other, so the merge does not know that a later one will win.
        let mut settled = notes.clone();
        for (index, note) in settled.iter_mut().enumerate().filter(|(_, note)| note.outcome == Outcome::Set) {
            let replaces = |later: &&Note| later.outcome == Outcome::Set && note.path.is_within(&later.path);
            if let Some(later) = notes[index + 1..].iter().find(replaces) {
                note.outcome = Outcome::Lost { to: later.path.clone() };
            }
        }
        let account = Account { notes: &settled, pod: self.workload.pod() };
        let of_each = settled.chunk_by(|one, other| one.source == other.source).map(|notes| Section {
            name: notes[0].source.to_string(),
            tone: Tone::Good,
            standing: "overlay".to_owned(),
            rows: account.rows(&notes[0].source),
        });
        of_each.collect()
    }

    fn pods_in_words(&self, outdated: usize) -> Option<String> {
        Some(match (outdated, self.pods.len()) {
            (_, 0) => return None,
            (0, 1) => "its pod is up to date".to_owned(),
            (0, all) => format!("its {all} pods are up to date"),
            (_, 1) => "its pod is outdated".to_owned(),
            (1, all) => format!("1 of {all} pods is outdated"),
            (some, all) => format!("{some} of {all} pods are outdated"),
        })
    }
}

/// A line for each policy that the pods' records name, and that the user may not read.
pub fn unread_sections(pods: &[Value], context: &PolicyContext) -> Vec<Section> {
    let recorded = pods.iter().flat_map(|pod| AppliedPolicies::of(pod).policies()).map(|(name, _)| name);
    let unread = recorded.filter(|name| !context.can_read(name)).sorted().dedup();
    let standing = "applied, by the pod's record; you may not read it";
    unread.map(|name| Section::without_rows(name, Tone::Aside, standing)).collect()
}

/// What to do about outdated pods. While one of a new pod's `policies` breaks pods, they may be the only ones that work.
pub fn restart_advice(
    namespace: &str,
    workload: Option<Target>,
    policies: &[&AcceptedPolicy],
    context: &PolicyContext,
) -> String {
    let mut harms = policies.iter().filter_map(|it| Some((it.name(), context.stored.get(it.name())?.harm.as_ref()?)));
    if let Some((policy, harm)) = harms.next() {
        return format!("Restart nothing until {policy} is corrected, since it makes pods fail: {harm}");
    }
    match workload.filter(|it| matches!(it.kind, Kind::DEPLOYMENT | Kind::STATEFUL_SET | Kind::DAEMON_SET)) {
        Some(workload) => format!("To replace outdated pods: kubectl -n {namespace} rollout restart {workload}"),
        None => "A pod gets a policy only when it is created.".to_owned(),
    }
}

/// The section of a policy that reaches the pod. It needs attention if the cluster reports trouble with the policy.
pub fn policy_section(policy: &AcceptedPolicy, standing: String, rows: Vec<Row>, context: &PolicyContext) -> Section {
    let trouble = trouble(policy, context);
    let tone = if trouble.is_some() { Tone::Attention } else { Tone::Good };
    Section { name: policy.name().to_owned(), tone, standing: standing + &trouble.unwrap_or_default(), rows }
}

/// To follow a policy's standing.
pub fn priority(policy: &AcceptedPolicy) -> String {
    let version = if policy.is_settled_version() { " by its spec from before the edit" } else { "" };
    match policy.settings().priority {
        0 => version.to_owned(),
        priority => format!("{version}, with priority {priority}"),
    }
}

/// To follow a policy's standing, when the cluster says that it is not Ready.
fn trouble(policy: &AcceptedPolicy, context: &PolicyContext) -> Option<String> {
    let stored = context.stored.get(policy.name())?;
    let shown =
        if stored.is_behind { format!("; generation {} is in force", policy.generation()) } else { String::new() };
    match &stored.trouble {
        Some(trouble) => Some(format!("{shown}; it is not Ready ({trouble})")),
        None => stored.is_behind.then_some(shown),
    }
}

/// Such as "2 of 3 policies apply".
pub fn reach(applying: usize, namespace: &str, context: &PolicyContext) -> String {
    match (applying, context.policies.known_in(namespace).count()) {
        (0, _) if !context.can_read_all() => "no policy that you may read applies".to_owned(),
        (_, 0) if context.idle(namespace).next().is_none() => "there are no policies".to_owned(),
        (0, _) => "no policy applies".to_owned(),
        (some, all) if some == all => count(some, "policy applies", "policies apply"),
        (1, all) => format!("1 of {all} policies applies"),
        (some, all) => format!("{some} of {all} policies apply"),
    }
}

fn rows_with(fate: Fate, sections: &[Section]) -> usize {
    sections.iter().flat_map(|section| &section.rows).filter(|row| row.fate == fate).count()
}

/// Such as "1 field skipped, 2 lost".
pub fn losses(sections: &[Section]) -> Option<String> {
    let fields = |number| count(number, "field", "fields");
    match (rows_with(Fate::Skipped, sections), rows_with(Fate::Lost, sections)) {
        (0, 0) => None,
        (skipped, 0) => Some(format!("{} skipped", fields(skipped))),
        (0, lost) => Some(format!("{} lost", fields(lost))),
        (skipped, lost) => Some(format!("{} skipped, {lost} lost", fields(skipped))),
    }
}

/// The warnings that no row stands for.
pub fn surprises(tailored: &Tailored) -> Vec<String> {
    let of_rows = Vec::from_iter(tailored.notes.iter().filter_map(Note::warning));
    tailored.warnings.iter().filter(|warning| !of_rows.contains(warning)).map(|it| format!("Warning: {it}")).collect()
}
