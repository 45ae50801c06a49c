//! The hash by which a pod's record says which spec of a policy it got.

use serde_json::{Value, json};

use super::effect::for_pods;
use crate::api::copies::TrackedContent;
use crate::api::{PodDefaultsSpec, names};
use crate::pod::{EPHEMERAL, edit_object, is_unset};

/// Running pods hold this hash: if the same policy gave another, an upgrade would call them all outdated. So the fields
/// that the first release lacked count only where they are used.
pub fn revision(spec: &PodDefaultsSpec, contents: &[TrackedContent]) -> String {
    let mut effect = vec![
        for_pods(&spec.template),
        json!(spec.priority),
        json!(spec.exclude_containers),
        json!(spec.init_container_position),
    ];
    let mut later = json!({
        "match": spec.r#match, "exclude": spec.exclude, "matchContainers": spec.match_containers,
        "allowOptOut": spec.allow_opt_out.filter(|allows| !allows), "variables": spec.variables, "remove": spec.remove,
        "override": spec.r#override, "images": spec.images, "copies": contents, EPHEMERAL: spec.template.spec[EPHEMERAL],
    });
    edit_object(&mut later, |fields| fields.retain(|_, value| !is_unset(value)));
    effect.extend((!is_unset(&later)).then_some(later));
    names::short_hash(Value::from(effect).to_string(), 10)
}
