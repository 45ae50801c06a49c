//! How much work one pod is worth, since it is waiting and its author chose its size.

use serde_json::Value;

use crate::merge::Detail;
use crate::pod::footprint;

/// After this many merges every suspect goes at once.
const CAREFUL_ROUNDS: usize = 32;
/// So they do once the merges that had to be done again have made this many bytes. An ordinary pod takes a thousandth.
const BUDGET: usize = 32 << 20;

/// Past this the merge is abandoned, if team policies take part in it.
const MOST_WITH_TEAMS: usize = 3 * BUDGET;

pub struct Effort {
    pub detail: Detail,
    spent: usize,
    /// What team policies add to the cost of each merge. None if none take part.
    team_cost: Option<usize>,
}

impl Effort {
    pub fn new(detail: Detail) -> Self {
        Self { detail, spent: 0, team_cost: None }
    }

    pub fn limit_for_teams(&mut self, cost_per_merge: usize) {
        self.team_cost = Some(cost_per_merge);
    }

    /// Whether the merge was cut short, so that its result may be invalid and must not be used.
    pub fn is_exhausted(&self) -> bool {
        self.team_cost.is_some() && self.spent > MOST_WITH_TEAMS
    }

    /// Pays for another merge of `pod`, and says whether the budget covered it.
    pub fn affords(&mut self, pod: &Value) -> bool {
        self.spent += footprint(pod) + self.team_cost.unwrap_or_default();
        self.spent <= BUDGET
    }

    /// Whether to give up only one suspect of each violation. The first round always does, and mends nearly all.
    pub(super) fn allows_care(&mut self, round: usize, pod: &Value) -> bool {
        self.affords(pod) && round < CAREFUL_ROUNDS || round == 0
    }
}
