//! What a single team policy may hold.

use serde_json::Value;

use crate::api::stored::StoredSpec;
use crate::api::{FieldProblem, PodDefaultsSpec};
use crate::merge::glob;
use crate::pod::JsonSize;
use crate::policy::rules::Rules;
use crate::policy::variables::references;

const MOST_BYTES: usize = 128 << 10;
/// Once parsed, a spec of tiny objects takes a hundred times its text. One of ordinary `env` entries takes under this.
const MOST_MEMORY_PER_BYTE: usize = 16;
/// A team chooses both its policies and the values that fill them.
const MOST_VARIABLE_USES: usize = 64;

/// What a spec counts towards [`MOST_BYTES`], and towards its namespace's total.
pub fn counted_size(spec: JsonSize) -> usize {
    spec.bytes.max(spec.in_memory() / MOST_MEMORY_PER_BYTE)
}

pub fn size_problem(spec: JsonSize) -> Option<FieldProblem> {
    let excess = if spec.bytes > MOST_BYTES {
        format!("it takes {} KiB as JSON, and a team policy may take {}", spec.bytes.div_ceil(1024), MOST_BYTES >> 10)
    } else if counted_size(spec) > MOST_BYTES {
        let most = MOST_BYTES * MOST_MEMORY_PER_BYTE;
        let [takes, most] = [spec.in_memory(), most].map(|bytes| bytes.div_ceil(1024));
        format!("its {} small entries take {takes} KiB once parsed, and a team policy may take {most}", spec.values)
    } else {
        return None;
    };
    Some(FieldProblem::new("spec", format!("{excess}; move large values to a ConfigMap, or split the policy")))
}

pub fn problems(spec: &PodDefaultsSpec) -> Vec<FieldProblem> {
    let templates = [&spec.template, &spec.r#override].into_iter().filter(|_| !spec.variables.is_empty());
    let texts = templates.filter_map(|template| serde_json::to_string(template).ok());
    let uses: usize = texts.map(|text| references(&text, &spec.variables).len()).sum();
    let message =
        format!("they are used {uses} times, and a team policy may do so {MOST_VARIABLE_USES} times; use fewer");
    let too_many_uses = (uses > MOST_VARIABLE_USES).then(|| FieldProblem::new("spec.variables", message));
    let message = "a team policy has none, since it could read another namespace; ask for a PodDefaults";
    too_many_uses
        .into_iter()
        .chain((!spec.copies.is_empty()).then(|| FieldProblem::new("spec.copies", message)))
        .collect()
}

/// Whether a spec that an earlier release accepted is too large, or has a glob that is too long.
pub fn exceeds_bounds(spec: &StoredSpec) -> bool {
    let has_long_globs = || {
        let rules = Rules::from(spec.read_again::<PodDefaultsSpec>());
        rules.fragments().any(has_long_glob) || rules.merge_patterns().any(glob::is_too_long)
    };
    size_problem(spec.size()).is_some() || spec.size().bytes > glob::LONGEST && has_long_globs()
}

fn has_long_glob(fragment: &Value) -> bool {
    match fragment {
        Value::String(pattern) => glob::is_too_long(pattern),
        Value::Array(entries) => entries.iter().any(has_long_glob),
        Value::Object(fields) => fields.values().any(has_long_glob),
        _ => false,
    }
}
