//! The rule for a CronJob, which is as well as its last run.

use super::RelatedObjects;
use super::built_in::hidden;
use crate::inventory::{AnyObject, Timestamp};
use crate::pod::{items, text};
use crate::readiness::{ReadyState, Verdict};

/// The newest Job from a CronJob's current template.
pub struct NewestJob {
    pub name: Box<str>,
    pub created: Option<Timestamp>,
    pub verdict: Verdict,
}

pub(super) fn judge(cron_job: &AnyObject, related: &impl RelatedObjects) -> Verdict {
    if cron_job.content["spec"]["suspend"] == true {
        return Verdict::ready("it is suspended");
    }
    let time = |field: &str| text(&cron_job.status()[field]).parse::<Timestamp>().ok();
    let scheduled = time("lastScheduleTime");
    let has_succeeded = scheduled.is_some() && time("lastSuccessfulTime") >= scheduled;
    let is_active = !items(&cron_job.status()["active"]).is_empty();
    let unsuccessful_run = scheduled.filter(|run| !has_succeeded && !is_active && !was_edited_since(cron_job, *run));

    let Some(NewestJob { name, created, verdict: job }) = related.newest_job(cron_job) else {
        if related.are_jobs_hidden() && scheduled.is_some() {
            return hidden("jobs");
        }
        return unsuccessful_run
            .map_or_else(|| Verdict::ready("it has no Job from its current template"), did_not_succeed);
    };
    // Jobs that failed and Jobs that succeeded have separate history limits, so an older Job can outlive the last one.
    let is_from_an_earlier_run = created.is_some() && created < scheduled;
    let message = format!("job {name}: {}", job.message);
    match unsuccessful_run {
        _ if is_from_an_earlier_run && has_succeeded && job.state == ReadyState::Failed => {
            Verdict::ready("its last run succeeded")
        }
        _ if job.state == ReadyState::Failed || job.cause().is_some() => Verdict { message, ..job },
        Some(run) if is_from_an_earlier_run => did_not_succeed(run),
        _ => Verdict { changes_at: job.changes_at, ..Verdict::ready(&message) },
    }
}

/// Whether the spec was edited after a run. The edit may be the fix, and only the next run can tell.
fn was_edited_since(cron_job: &AnyObject, run: Timestamp) -> bool {
    let generation = cron_job.content["metadata"]["generation"].as_i64();
    match cron_job.spec_written {
        // A manager's time also moves when it changes only a label, which leaves the generation at 1.
        Some(written) => written > run && generation != Some(1),
        None => generation > Some(1),
    }
}

fn did_not_succeed(run: Timestamp) -> Verdict {
    let message =
        format!("its run of {run} did not succeed, and that Job is gone; see its events, or start a run by hand");
    Verdict::progressing("LastRunFailed", &message)
}
