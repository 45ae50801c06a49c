//! Whether what the webhook spends on a pod grows in step with it, however hostile it is.

#[path = "../../src/admission/tests/hostile.rs"]
mod hostile;

use std::time::Instant;

use podtailor::admission::{Admitted, NamespaceFacts, Purpose, admit};
use podtailor::inventory::Namespace;
use podtailor::policy::{AcceptedPolicy, Installation, PolicySet};

use crate::figure::Figure;
use crate::harness::*;
use crate::{Size, machine};

const ROUNDS: usize = 5;
/// The densest shape then has nearly as many fields and list entries as a pod may.
const LARGEST: usize = 160 << 10;
/// The largest pod has 500 containers, where its shape has many.
const BYTES_PER_CONTAINER: usize = LARGEST / 500;

fn peak_mebibytes() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    Ok(crate::replica::peak_memory(&status).context("the kernel gives no peak")? / 1024.0)
}

/// Prints the milliseconds that one pod takes, the MiB that the engine adds, and those together with the pod's text.
/// It needs a process of its own, since a peak never falls.
pub fn sample(shape: &str, bytes: usize) -> Result<()> {
    let shape = hostile::SHAPES.iter().find(|known| known.name == shape).context("there is no such shape")?;
    let mut policies = Vec::new();
    for (name, spec) in hostile::policies() {
        let resource = serde_json::from_value(json!({"metadata": {"name": name}, "spec": spec}))?;
        policies.push(AcceptedPolicy::accept(&resource).ok().context("a policy is refused")?);
    }
    let policies = PolicySet::new(policies, Installation::default());
    let at_rest = peak_mebibytes()?;
    let text = shape.pod(bytes, bytes / BYTES_PER_CONTAINER, usize::MAX);
    let (with_pod, started) = (peak_mebibytes()?, Instant::now());
    let shop = Namespace::new("shop", &Value::Null);
    let facts = NamespaceFacts { namespace: &shop, ..NamespaceFacts::default() };
    let decision = admit(&policies, &serde_json::from_str(&text)?, facts, Purpose::Creation);
    let is_as_meant = match &decision.result {
        Admitted::Tailored { patch, .. } => patch.is_some(),
        Admitted::TooLarge(_) => shape.name == "resources",
        Admitted::Unchanged => false,
    };
    let (took, peak) = (started.elapsed().as_secs_f64() * 1e3, peak_mebibytes()?);
    ensure!(decision.selection.matching.len() == 2 && is_as_meant, "the pod did not meet its policies");
    println!("{}", json!([took, peak - with_pod, peak - at_rest]));
    Ok(())
}

pub async fn measure(t: &Sandbox, size: Size) -> Result<Vec<Figure>> {
    let sizes = [size.of(LARGEST), size.of(LARGEST) / 10];
    machine::quiet(size).await?;
    let mut figures = Vec::new();
    for name in hostile::SHAPES.map(|shape| shape.name) {
        let mut samples: [Vec<[f64; 3]>; 2] = Default::default();
        for arm in [0, 1].repeat(size.of(ROUNDS)) {
            let output = t.run(std::env::current_exe()?, &["--engine-sample", name, &sizes[arm].to_string()]).await?;
            samples[arm].push(serde_json::from_str(&output.success()?)?);
        }
        let [times, added, peaks] = [0, 1, 2]
            .map(|column| samples.each_ref().map(|arm| Vec::from_iter(arm.iter().map(|sample| sample[column]))));
        let large = format!("{} KiB", sizes[0] / 1024);
        figures.extend([
            Figure::ratio(format!("the engine's time, ten times the {name}"), &times[0], &times[1]).at_most(20.0),
            Figure::ratio("  its memory, with the pod's text", &peaks[0], &peaks[1]).at_most(12.0),
            Figure::new(format!("  time for {large}"), "ms", &*times[0]).at_most(1000.0),
            Figure::new(format!("  memory for {large}"), "MiB", &*added[0]).at_most(32.0),
            Figure::new("  the same, with the pod's text", "MiB", &*peaks[0]),
        ]);
    }
    Ok(figures)
}
