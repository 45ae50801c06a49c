//! The place in a container that a path stands for. The API server takes `/a`, `//a/`, `a` and `/b/../a` for four paths,
//! and the runtime mounts them all at one place.

use std::borrow::Cow;

use serde_json::Value;

use super::text;

/// The tidy path of a `volumeMounts` entry.
pub fn mount_path_of(mount: &Value) -> Cow<'_, str> {
    tidy_path(text(&mount["mountPath"]))
}

/// From the root, with no empty step, no `.` or `..`, and no slash at its end. A path for Windows only loses that slash.
pub fn tidy_path(path: &str) -> Cow<'_, str> {
    let has_odd_step = || path.as_bytes().windows(2).any(|pair| matches!(pair, b"//" | b"/."));
    if path.starts_with('/') && !path.ends_with('/') && !has_odd_step() {
        return path.into();
    }
    if path.is_empty() || path.contains('\\') || path.as_bytes().get(1) == Some(&b':') {
        return path.trim_end_matches('/').into();
    }
    let mut steps = Vec::new();
    for step in path.split('/') {
        match step {
            "" | "." => {}
            ".." => _ = steps.pop(),
            _ => steps.push(step),
        }
    }
    format!("/{}", steps.join("/")).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_place_are_alike() {
        for (tidy, spellings) in [
            ("/a/b", &["/a/b", "/a/b/", "//a//b", "a/b", "./a/./b/.", "/a/c/../b", "/../a/b"][..]),
            ("/", &["/", "//", ".", "/a/.."]),
            ("/a/.b/..c", &["/a/.b/..c"]),
            ("C:/a", &["C:/a/"]),
            (r"\\.\pipe\a", &[r"\\.\pipe\a"]),
            ("", &[""]),
        ] {
            spellings.iter().for_each(|path| assert_eq!(tidy_path(path), tidy, "{path}"));
        }
    }
}
