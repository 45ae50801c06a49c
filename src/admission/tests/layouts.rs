//! Mounts inside mounts, and whether the container starts. The e2e tests use this file too, on the real runtime.

use serde_json::{Value, json};

/// Each kind's volume, and what its mount says.
const KINDS: &str = "
configMap: [{configMap: {name: files}}, {}]
secret: [{secret: {secretName: files}}, {}]
projected: [{projected: {sources: [{configMap: {name: files}}]}}, {}]
file: [{configMap: {name: files}}, {subPath: a}]
configFolder: [{configMap: {name: files, items: [{key: a, path: d/a}]}}, {subPath: d}]
emptyDir: [{emptyDir: {}}, {}]
emptyDirFolder: [{emptyDir: {}}, {subPath: s}]
readOnlyEmptyDir: [{emptyDir: {}}, {readOnly: true}]
readOnlyHost: [{hostPath: {path: /usr}}, {readOnly: true}]
hostFolder: [{hostPath: {path: /usr/bin}}, {readOnly: true}]
";

/// The outer kind and path, the inner ones, and whether the container starts. Kubernetes mounts the inner of no kind.
const LAYOUTS: [(&str, &str, &str, &str, bool); 22] = [
    ("configMap", "/x", "file", "/x/new", false),
    ("configMap", "/x/", "file", "/x/a", false),
    ("configMap", "/x//y/.", "file", "/x/./y/new", false),
    ("configMap", "/x/z/../y", "file", "/x/y/new", false),
    ("configMap", "/x/.y", "file", "/x/y/new", true),
    ("secret", "/x", "file", "/x/deep/new", false),
    ("projected", "/x", "file", "/x/new", false),
    ("configMap", "/x", "file", "/xy/new", true),
    ("configMap", "/x", "emptyDir", "/x/deep/new", true),
    ("secret", "/x", "configMap", "/x/new", true),
    ("configMap", "/x", "emptyDirFolder", "/x/new", true),
    ("emptyDir", "/x", "file", "/x/deep/new", true),
    ("readOnlyEmptyDir", "/x", "emptyDir", "/x/new", false),
    ("file", "/x", "emptyDir", "/x/new", false),
    ("configFolder", "/x", "emptyDir", "/x/new", false),
    ("configFolder", "/x", "file", "/x/a", true),
    ("readOnlyHost", "/x", "emptyDir", "/x/new", false),
    ("readOnlyHost", "/x", "hostFolder", "/x/bin", true),
    ("readOnlyEmptyDir", "/var/run", "", "the token", false),
    ("configMap", "/var/run/secrets", "", "the token", true),
    ("configMap", "/etc", "", "/etc/hosts", false),
    ("configMap", "/dev", "", "/dev/termination-log", false),
];

pub struct Layout {
    /// The container's, and the start of its volumes'.
    pub name: String,
    /// The outer and the inner, each as a part of a pod with one container.
    pub halves: [Value; 2],
    pub mounts: usize,
    pub starts: bool,
}

pub fn all() -> Vec<Layout> {
    let kinds: Value = serde_saphyr::from_str(KINDS).expect("KINDS");
    let layout = |(number, (outer, outside, inner, inside, starts)): (usize, (&str, &str, &str, &str, bool))| {
        let name = format!("layout-{number}");
        let half = |kind: &str, path: &str, side: &str| {
            let Some([volume, mount]) = kinds[kind].as_array().map(Vec::as_slice) else {
                return json!({"spec": {"containers": [{"name": name}]}});
            };
            let (mut volume, mut mount) = (volume.clone(), mount.clone());
            volume["name"] = format!("{name}-{side}").into();
            json_patch::merge(&mut mount, &json!({"name": volume["name"], "mountPath": path}));
            json!({"spec": {"volumes": [volume], "containers": [{"name": name, "volumeMounts": [mount]}]}})
        };
        let halves = [half(outer, outside, "outer"), half(inner, inside, "inner")];
        Layout { name, halves, mounts: if inner.is_empty() { 1 } else { 2 }, starts }
    };
    LAYOUTS.into_iter().enumerate().map(layout).collect()
}
