//! The one function that decides what becomes of a pod. The webhook, the commands and the rollouts all call it.
//!
//! ```text
//! admit   1. select   which policies match the pod's labels and content     selection.rs
//!         2. parse    the fields that those policies touch                   pod/text.rs
//!         3. tailor   merge the policies, without what would break the pod   tailor.rs, merge/, validity/
//!         4. record   write the policies' revisions on the pod               record.rs
//!         5. patch    say how the result differs from what came              patch.rs
//! ```

use std::cell::LazyCell;
use std::collections::HashSet;

use serde_json::Value;

use super::debug::tailor_debug_containers;
use super::tailor::{Coverage, Tailoring, effects_on_pods};
use super::validity::{self, Demands, Effort};
use super::{
    Candidate, NamespaceFacts, Pin, Restrictions, Selection, Tailored, TooCostly, TooLarge, patch, record, team_work,
};
use crate::merge::{Detail, Tier};
use crate::pod::defaults::with_server_defaults;
use crate::pod::{FieldSet, LazyPod, PodText};
use crate::policy::PolicySet;

/// Who asks, and about what.
#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    /// The API server is creating the pod.
    Creation,
    /// The API server is adding debug containers to a running pod, which has those with these names already.
    Debugging(&'a HashSet<String>),
    /// A command or a rollout asks about a pod that would be created. It gets a note on every part of every policy, and
    /// no record. With a pin, the pod gets that version of a staged policy, whatever share it is in.
    Preview(Option<(&'a str, Pin)>),
}

pub struct Decision<'p> {
    pub selection: Selection<'p>,
    pub restrictions: Restrictions,
    pub result: Admitted,
}

pub enum Admitted {
    /// No policy matches, or the pod's record says that it has them all.
    Unchanged,
    TooLarge(TooLarge),
    /// Both pods have only the fields that were parsed. The JSON patch is None if there turned out to be no change.
    Tailored {
        before: Value,
        tailored: Tailored,
        patch: Option<String>,
    },
}

pub fn admit<'p>(
    policies: &'p PolicySet,
    pod: &PodText<'_>,
    facts: NamespaceFacts<'_>,
    purpose: Purpose<'_>,
) -> Decision<'p> {
    let mut restrictions = Restrictions::default();
    if let Some(too_large) = TooLarge::to_parse(pod) {
        return Decision { selection: Selection::default(), restrictions, result: Admitted::TooLarge(too_large) };
    }
    restrictions.too_costly = team_work::check_matching(policies.of_team(&facts.namespace.name), || pod.size()).err();
    // Fragments and variables see the pod with the API server's defaults. Most policies have neither, and
    // many read only labels and annotations, which have no defaults.
    let defaulted = LazyCell::new(|| {
        let read = policies.fields_read_in(&facts.namespace.name);
        if read.is_within_metadata() {
            return pod.parse_metadata();
        }
        with_server_defaults(facts.for_fields(read).fill_in(pod.parse(read)))
    });
    let request = PodToAdmit { text: pod, defaulted: &defaulted, facts, purpose };
    // Each further round has one more restriction. Nearly every pod needs only the first.
    loop {
        let metadata = pod.parse_metadata();
        let selection = request.select(policies, &metadata, &restrictions);
        let result = match request.apply(&selection, metadata, &restrictions) {
            Ok(result) => result,
            Err(why) => {
                restrictions.too_costly = Some(why);
                continue;
            }
        };
        // A policy may have matched on a label that another policy was to give, and that was skipped.
        if let Admitted::Tailored { tailored, .. } = &result
            && let Some(stricter) = restrictions.with_skipped_labels(&tailored.notes)
            && request.select(policies, &pod.parse_metadata(), &stricter) != selection
        {
            restrictions = stricter;
            continue;
        }
        return Decision { selection, restrictions, result };
    }
}

/// [`admit`] for a pod that is parsed already. The tailored pod in its decision is whole.
pub fn admit_parsed<'p>(
    policies: &'p PolicySet,
    pod: &Value,
    facts: NamespaceFacts<'_>,
    purpose: Purpose<'_>,
) -> Decision<'p> {
    let json = pod.to_string();
    let mut decision = admit(policies, &serde_json::from_str(&json).unwrap_or_default(), facts, purpose);
    if let Admitted::Tailored { tailored, patch, .. } = &mut decision.result {
        tailored.pod = patch::applied(pod, patch.as_deref());
    }
    decision
}

/// What stays the same through the rounds of [`admit`].
struct PodToAdmit<'a> {
    text: &'a PodText<'a>,
    defaulted: LazyPod<'a>,
    facts: NamespaceFacts<'a>,
    purpose: Purpose<'a>,
}

impl PodToAdmit<'_> {
    fn select<'p>(&self, policies: &'p PolicySet, metadata: &Value, restrictions: &Restrictions) -> Selection<'p> {
        let candidate = match self.purpose {
            Purpose::Debugging(_) => Candidate::existing_pod(metadata),
            Purpose::Preview(Some((policy, pin))) => Candidate::new_pod(metadata).pinned(policy, pin),
            Purpose::Creation | Purpose::Preview(None) => Candidate::new_pod(metadata),
        };
        let mut selection = policies.select(
            self.facts.namespace,
            &candidate.with_content(self.defaulted).with_accounts(self.facts.accounts).restricted(restrictions),
        );
        if matches!(self.purpose, Purpose::Debugging(_)) {
            selection.matching.retain(|policy| policy.reaches_debug_containers());
        }
        selection
    }

    /// `pod` has only its metadata so far.
    fn apply(
        &self,
        selection: &Selection<'_>,
        mut pod: Value,
        restrictions: &Restrictions,
    ) -> Result<Admitted, TooCostly> {
        let policies = &selection.matching;
        // The record also names the policies that were too costly, or the pod would later count as having missed them.
        if policies.is_empty() && selection.too_costly.is_empty() {
            return Ok(Admitted::Unchanged);
        }
        let fields = self.fields_to_parse(selection, &pod);
        self.text.add_spec(&mut pod, fields);
        // The shared configuration has no condition on the record, so a pod that another webhook changed comes again.
        if !matches!(self.purpose, Purpose::Debugging(_)) && record::is_up_to_date(&pod, selection) {
            return Ok(Admitted::Unchanged);
        }
        if let Some(too_large) = TooLarge::to_tailor(&pod) {
            return Ok(Admitted::TooLarge(too_large));
        }
        let mut effort =
            Effort::new(if matches!(self.purpose, Purpose::Preview(_)) { Detail::Full } else { Detail::Brief });
        let of_team = Vec::from_iter(policies.iter().copied().filter(|policy| policy.tier() == Tier::Team));
        if !of_team.is_empty() {
            effort.limit_for_teams(team_work::check_merging(&of_team, &pod, self.facts)?);
        }
        let mut tailored = match self.purpose {
            Purpose::Debugging(existing) => tailor_debug_containers(&pod, existing, policies, self.facts, &mut effort),
            Purpose::Creation | Purpose::Preview(_) => {
                let whole = LazyCell::new(|| self.text.parse(FieldSet::ALL));
                let tailoring = Tailoring {
                    whole: &whole,
                    effects: &effects_on_pods(policies),
                    pod: &pod,
                    defaulted: self.defaulted,
                    facts: self.facts.for_fields(fields),
                    coverage: Coverage::TouchedFields { bytes_of_whole_pod: self.text.bytes() },
                    skipped: &restrictions.skipped_labels,
                };
                tailoring.run(&mut effort)
            }
        };
        if effort.is_exhausted() {
            return Err(TooCostly::ToMend);
        }
        if matches!(self.purpose, Purpose::Creation) {
            record::write(&mut tailored.pod, selection, &tailored.notes, self.facts, self.defaulted);
        }
        Ok(Admitted::Tailored { patch: patch::between(&pod, &tailored.pod), before: pod, tailored })
    }

    /// The fields that the policies can change, and those that the merge and the validity rules read to judge that.
    fn fields_to_parse(&self, selection: &Selection<'_>, metadata: &Value) -> FieldSet {
        if matches!(self.purpose, Purpose::Debugging(_)) {
            return FieldSet::ALL;
        }
        let written: FieldSet = selection.matching.iter().map(|policy| policy.effect().fields).collect();
        // A team's work is estimated from the values of its variables.
        let of_accounts =
            selection.matching.iter().any(|policy| policy.team().is_some() && policy.reads_service_accounts());
        let needed = written
            | FieldSet::named(if of_accounts { "spec.serviceAccountName" } else { "" })
            | validity::fields_read_to_check(written.and_entangled(), Demands::of(self.facts))
            | Tailoring::fields_read(&selection.matching)
            | record::fields_read(metadata)
            | TooLarge::fields_read(self.text);
        needed.and_entangled()
    }
}
