//! `wait --logs`: the program's own last words.

use crate::cli::output;
use crate::cli::verdicts::VerdictRow;
use crate::cluster::Api;
use crate::inventory::Key;
use crate::readiness::Culprit;

/// Prints the logs to standard error, so that `-o json` stays JSON. A log that cannot be read changes no exit code.
pub(super) async fn show(api: &Api, rows: &[VerdictRow], lines: u32) {
    for VerdictRow { key, verdict, .. } in rows.iter().filter(|row| !row.verdict.is_ready()) {
        let Some(Culprit { pod, container, has_restarted }) = &verdict.culprit else { continue };
        let subject =
            format!("container {container} of pod {pod}{}", if *has_restarted { ", in its previous run" } else { "" });
        match api.log(&Key::new(&key.namespace, pod), container, *has_restarted, lines).await {
            Ok(log) if log.trim().is_empty() => output::note(format!("{key}: nothing was printed by {subject}")),
            Ok(log) => {
                output::note(format!("{key}: the last lines of {subject}:"));
                log.lines().for_each(output::quote);
            }
            Err(error) => output::note(format!("{key}: {error}")),
        }
    }
}
