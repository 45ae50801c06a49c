//! What the costliest policies and pods of one namespace do to the others, under default settings.

use crate::figure::{Figure, median, quantile};
use crate::harness::*;
use crate::{Size, costly_tenant, footprint};

const COPIES: usize = 4;

pub async fn measure(t: &Sandbox, size: Size) -> Result<Vec<Figure>> {
    footprint::restart(t).await?;
    let harm = costly_tenant::measure(t, json!({}), size.of(COPIES)).await?;
    let title = format!("pods lost, of {} beside the costliest tenant", harm.waits.len());
    Ok(vec![
        Figure::new(title, "pods", [harm.lost_pods as f64]).at_most(0.0),
        Figure::new("  failed probes, restarts and changes of leader", "times", [harm.failures as f64]).at_most(0.0),
        Figure::new("  memory added to a replica, at its peak", "MiB", [harm.added_mebibytes]).at_most(32.0),
        Figure::new("  creating one of those pods", "ms", [median(&harm.waits) * 1e3]),
        Figure::new("  the slowest, with the API server's own time", "ms", [quantile(&harm.waits, 1.0) * 1e3]),
    ])
}
