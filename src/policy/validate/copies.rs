//! The rules for `copies`.

use crate::api::copies::{CopyEntry, CopyKind, MOST_COPIES, ONE_ENTRY_PER_NAME};
use crate::api::{FieldProblem, PodDefaultsSpec, names};
use crate::policy::PolicyCopy;

/// It leaves room for a hash within the 253 characters of a name.
const LONGEST_TRACKED_NAME: usize = 240;
/// A right on Secrets of this name would reach the webhook's private key, whichever namespace the source is in.
const OWN_CERTIFICATE: &str = "podtailor-tls";

pub fn problems(spec: &PodDefaultsSpec) -> Vec<FieldProblem> {
    if spec.copies.len() > MOST_COPIES {
        return vec![FieldProblem::new("spec.copies", format!("it may have {MOST_COPIES} entries; split the policy"))];
    }
    let mut problems = Vec::new();
    for (index, copy) in PolicyCopy::all_of(spec, &[]).iter().enumerate() {
        let CopyEntry { kind, namespace, name, keys, .. } = &copy.entry;
        let mut refuse = |field: &str, message: String| {
            problems.push(FieldProblem::new(format!("spec.copies[{index}]{field}"), message));
        };
        if !names::is_dns_label(namespace) {
            refuse(".namespace", format!("{namespace:?} is not a namespace's name; {}", names::DNS_LABEL_RULE));
        }
        if !names::is_dns_subdomain(name) {
            refuse(".name", format!("{name:?} is not a valid name; {}", names::DNS_SUBDOMAIN_RULE));
        } else if copy.is_versioned() && name.len() > LONGEST_TRACKED_NAME {
            let advice = "since its copies get a hash behind it; rename it, or set tracked: false";
            refuse(".name", format!("a tracked ConfigMap's name may have {LONGEST_TRACKED_NAME} characters, {advice}"));
        } else if *kind == CopyKind::Secret && name == OWN_CERTIFICATE {
            refuse(
                ".name",
                "that is the name of podtailor's own certificate, which is never copied; use another".into(),
            );
        }
        if spec.copies[..index].iter().any(|earlier| earlier.kind == *kind && earlier.name == *name) {
            refuse("", ONE_ENTRY_PER_NAME.into());
        }
        if keys.as_ref().is_some_and(Vec::is_empty) {
            refuse(".keys", "the list is empty; name a key, or remove the list to copy all".into());
        }
        let is_a_key =
            |key: &str| !key.is_empty() && key.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_.".contains(&it));
        for key in keys.iter().flatten().filter(|key| !is_a_key(key)) {
            refuse(".keys", format!("{key:?} is not a key; give each one whole, in letters, digits, '-', '_' and '.'"));
        }
    }
    problems
}
