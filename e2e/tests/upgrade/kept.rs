//! What an upgrade must leave as it is.

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};

use super::{CONFIGURATION, Format, OWNED};
use crate::harness::*;
use crate::operations::replica::SECRET;

/// The fields to keep, by kind, beside each object's identity and owners.
const FIELDS: [(&str, &[&str]); 4] = [
    ("Pod", &["/metadata/annotations", "/spec", "/status/containerStatuses", "/status/initContainerStatuses"]),
    ("Deployment", &["/metadata/annotations", "/spec/selector", "/spec/strategy", "/spec/template"]),
    ("Service", &["/metadata/annotations", "/metadata/labels", "/spec"]),
    ("PodTemplate", &["/template"]),
];
const IDENTITY: [&str; 3] = ["/metadata/uid", "/metadata/deletionTimestamp", "/metadata/ownerReferences"];

/// The kept fields of each object.
#[derive(Default)]
pub struct Kept(BTreeMap<String, Value>);

impl Kept {
    pub async fn read(t: &Sandbox, format: Format) -> Result<Self> {
        let mut kept = Self::default();
        let mut kinds = FIELDS.to_vec();
        if format.has_tailoring() {
            kinds.push(("PodDisruptionBudget", &["/spec"]));
            // Its content may change, but while it is deleted and made again pods would miss their policies.
            kept.add(CONFIGURATION, &t.get(CONFIGURATION, SHARED_CONFIGURATION).await?, &[]);
        }
        for (kind, fields) in kinds {
            let selector = if matches!(kind, "Pod" | "Deployment") { "" } else { OWNED };
            let mut objects = t.within("").list(kind, selector).await?;
            objects.retain(|object| object["metadata"]["namespace"].text().starts_with(t.id()));
            ensure!(!objects.is_empty(), "there is no {kind}");
            objects.iter().for_each(|object| kept.add(kind, object, fields));
        }
        // Only these two are promised a configuration of their own. The load shows that the others stay in force.
        for (policy, fields) in [("closed", &["/webhooks/0/failurePolicy"]), ("suspended", &["/webhooks"])] {
            kept.add(CONFIGURATION, &t.get(CONFIGURATION, &configuration_of(&t.name(policy))).await?, fields);
        }
        let mut secret = t.operator().get("Secret", SECRET).await?;
        // So that a failure prints no key.
        secret["data"] = format!("{:02x?}", Sha256::digest(secret["data"].to_string()).as_slice()).into();
        kept.add("Secret", &secret, &["/data"]);
        Ok(kept)
    }

    fn add(&mut self, kind: &str, object: &Value, fields: &[&str]) {
        let name = format!("{kind} {}/{}", object["metadata"]["namespace"].text(), object.name());
        let values = IDENTITY.iter().chain(fields).map(|field| (field.replace('/', "."), json!(object.pointer(field))));
        self.0.insert(name, values.collect());
    }

    /// `later` may hold more objects.
    pub fn expect_in(&self, later: &Self) -> Result<()> {
        let loss = |(name, before): (&String, &Value)| match later.0.get(name) {
            None => Some(format!("{name} is gone")),
            Some(now) => (now != before).then(|| format!("{name} changed: {}", json_patch::diff(before, now))),
        };
        let losses: Vec<String> = self.0.iter().filter_map(loss).collect();
        ensure!(losses.is_empty(), "{}", losses.join("\n"));
        Ok(())
    }
}
