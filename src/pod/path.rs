//! Places in a pod.

/// Whether `path` is `ancestor` or lies below it.
pub fn is_within(path: &str, ancestor: &str) -> bool {
    path.strip_prefix(ancestor).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// The longest first.
pub fn and_ancestors(path: &str) -> impl Iterator<Item = &str> {
    [path].into_iter().chain(path.rmatch_indices(['.', '[']).map(|(end, _)| &path[..end]))
}
