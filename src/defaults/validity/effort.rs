//! How much work one pod is worth, since it is waiting and its author chose its size.

use serde_json::Value;

use crate::merge::{Detail, footprint};

/// After this many merges every suspect goes at once.
const CAREFUL_ROUNDS: usize = 32;
/// So they do once the merges that had to be done again have made this many bytes. An ordinary pod takes a thousandth.
const BUDGET: usize = 32 << 20;

pub struct Effort {
    pub(super) detail: Detail,
    spent: usize,
}

impl Effort {
    pub fn new(detail: Detail) -> Self {
        Self { detail, spent: 0 }
    }

    /// Pays for another merge of `pod`, and says whether the budget covered it.
    pub fn affords(&mut self, pod: &Value) -> bool {
        if self.spent <= BUDGET {
            self.spent += footprint(pod);
        }
        self.spent <= BUDGET
    }

    /// Whether to give up only one suspect of each violation. The first round always does, and mends nearly all.
    pub(super) fn allows_care(&mut self, round: usize, pod: &Value) -> bool {
        self.affords(pod) && round < CAREFUL_ROUNDS || round == 0
    }
}
