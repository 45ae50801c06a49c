//! Saves what a release has stored, for `tests/cli/released.rs` to read with no cluster.

use super::{CONFIGURATION, Format, OWNED};
use crate::harness::*;
use crate::operations::replica::SECRET;

/// Fixtures are a record, so those that exist are never written again.
pub async fn capture_if_missing(t: &Sandbox, format: Format) -> Result<()> {
    let folder = repository("tests/released").join(format.0.to_string());
    if folder.exists() {
        return Ok(());
    }
    let secret = format!("--field-selector=metadata.name={SECRET}");
    let owned = format!("--selector={OWNED}");
    let own_namespaces = format!("--selector={TEST_LABEL}");
    let choices: [(&str, &[&str]); 11] = [
        ("Namespace", &[&own_namespaces]),
        ("PodDefaults", &[]),
        ("NamespacedPodDefaults", &[]),
        ("Environment", &[]),
        ("Deployment", &["--field-selector=metadata.namespace!=podtailor-system"]),
        ("Service", &[&owned, "--field-selector=metadata.namespace!=podtailor-system"]),
        ("PodDisruptionBudget", &[&owned, "--field-selector=metadata.namespace!=podtailor-system"]),
        ("PodTemplate", &[&owned]),
        (CONFIGURATION, &[&owned]),
        ("Pod", &["--field-selector=metadata.namespace!=podtailor-system,status.phase=Running"]),
        ("Secret", &[&secret]),
    ];
    let mut lists = Vec::new();
    for (kind, choice) in choices {
        lists.push((kind, t.kubectl(&[&["get", kind, "--all-namespaces", "--output=json"], choice].concat()).await?));
    }
    std::fs::create_dir_all(&folder)?;
    for (kind, list) in lists {
        std::fs::write(folder.join(format!("{kind}.json")), list)?;
    }
    eprintln!("note: saved the release's objects in {}; commit them", folder.display());
    Ok(())
}
