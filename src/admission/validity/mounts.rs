//! Mounts inside mounts. The API server takes any layout, and the runtime then cannot start some of them.
//!
//! The inner mount needs a mount point in the outer. The runtime makes one where it may write. In a ConfigMap, a Secret
//! and their like the kubelet makes one beforehand, which is always a folder.

use std::cell::{LazyCell, OnceCell};
use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::Value;

use super::Violations;
use super::pod::{MergedContainer, MergedPod};
use crate::pod::defaults::TOKEN_PATH;
use crate::pod::{PodPath, entries, is_unset, items, name_of, text, tidy_path};

/// The volumes whose files the kubelet writes. They are read-only, whatever the mount says.
const PROJECTIONS: [&str; 4] = ["configMap", "secret", "downwardAPI", "projected"];
const HOST_FILES: [&str; 5] = ["File", "FileOrCreate", "Socket", "CharDevice", "BlockDevice"];
/// A longer path or name is not judged, since it would be repeated for each mount below it.
const LONGEST_PATH: usize = 512;

/// Something that is mounted in a container.
struct MountPoint<'a> {
    /// Tidy, and with a slash at its end, so that it starts with each path that it is inside.
    path: String,
    origin: MountSource<'a>,
    /// It is worked out once, since a mount with a long `subPath` can have thousands inside it.
    content: OnceCell<MountedContent>,
}

#[derive(Clone, Copy)]
enum MountSource<'a> {
    Mount(&'a Value),
    /// The API server adds it afterwards, to each container that lacks it.
    Token,
    TerminationLog,
    HostsFile,
}

#[derive(Clone, Copy, PartialEq)]
enum MountedContent {
    File,
    Writable,
    /// A whole ConfigMap or its like.
    Projection,
    /// Read-only, and all that it holds is known.
    Listed,
    /// Read-only, with whatever somebody put there.
    Unknown,
}

pub fn mount_with_no_mount_point(pod: &MergedPod<'_>, found: &mut Violations) {
    if pod.spec["os"]["name"] == "windows" {
        return;
    }
    // Few pods have a mount inside another, and only those need a look at their volumes.
    let volumes = LazyCell::new(|| Volumes::of(pod));
    for container in pod.containers.iter().filter(|container| !container.entries("volumeMounts").is_empty()) {
        let points = points_of(pod, container);
        let mut around: Vec<&MountPoint<'_>> = Vec::new();
        for inner in &points {
            while around.pop_if(|outer| !inner.path.starts_with(&outer.path)).is_some() {}
            if let Some(outer) = around.last()
                && let Some(why) = volumes.obstacle(container, outer, inner)
            {
                let [inside, outside] = [&inner, outer].map(|point| point.path.trim_matches('/'));
                let suspects = [inner, outer].into_iter().filter_map(|point| point.suspect(container));
                let message = format!("the container could not start with /{inside} inside /{outside}, {why}");
                found.clash(Vec::from_iter(suspects), message);
            }
            around.push(inner);
        }
    }
}

/// Each before those inside it.
fn points_of<'a>(pod: &MergedPod<'_>, container: &MergedContainer<'a>) -> Vec<MountPoint<'a>> {
    let log = Some(text(&container.fields["terminationMessagePath"])).filter(|path| !path.is_empty());
    let mounts = container.entries("volumeMounts").iter().filter(|it| name_of(it).len() <= LONGEST_PATH);
    let mounts = mounts.map(|it| (text(&it["mountPath"]), MountSource::Mount(it)));
    let token = (pod.spec["automountServiceAccountToken"] != false).then_some((TOKEN_PATH, MountSource::Token));
    let files =
        [(log.unwrap_or("/dev/termination-log"), MountSource::TerminationLog), ("/etc/hosts", MountSource::HostsFile)];
    let all = mounts.chain(token).chain(files).filter(|(path, _)| path.len() <= LONGEST_PATH);
    let mut points = Vec::from_iter(all.map(|(path, origin)| MountPoint {
        path: [tidy_path(path).trim_end_matches('/'), "/"].concat(),
        origin,
        content: OnceCell::new(),
    }));
    points.sort_by(|one, other| one.path.cmp(&other.path));
    points.dedup_by(|later, earlier| later.path == earlier.path);
    points
}

fn steps(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|step| !matches!(*step, "" | "."))
}

impl MountPoint<'_> {
    fn suspect(&self, container: &MergedContainer<'_>) -> Option<PodPath> {
        match self.origin {
            MountSource::Mount(mount) => Some(container.entry_path("volumeMounts", mount)),
            MountSource::TerminationLog => Some(container.path("terminationMessagePath")),
            MountSource::Token | MountSource::HostsFile => None,
        }
    }
}

struct Volumes<'a> {
    pod: &'a MergedPod<'a>,
    /// The paths that each projection lists.
    files: HashMap<&'a str, BTreeSet<&'a str>>,
    /// Those that a container may write to.
    written: HashSet<&'a str>,
}

impl<'a> Volumes<'a> {
    fn of(pod: &'a MergedPod<'a>) -> Self {
        let files_of = |volume: &'a Value| {
            let source = PROJECTIONS.iter().find_map(|kind| volume.get(kind).filter(|source| !source.is_null()))?;
            let parts = items(&source["sources"]).iter().flat_map(entries).map(|(_, part)| part);
            let listed = parts.chain([source]).flat_map(|part| items(&part["items"]).iter().chain([part]));
            Some((name_of(volume), listed.filter_map(|file| file["path"].as_str()).collect()))
        };
        let mounts = pod.containers.iter().flat_map(|container| container.entries("volumeMounts"));
        let written = mounts.filter(|mount| mount["readOnly"] != true).map(name_of).collect();
        Self { pod, files: items(&pod.spec["volumes"]).iter().filter_map(files_of).collect(), written }
    }

    fn obstacle(
        &self,
        container: &MergedContainer<'_>,
        outer: &MountPoint<'_>,
        inner: &MountPoint<'_>,
    ) -> Option<&'static str> {
        let content_of = |point: &MountPoint<'_>| *point.content.get_or_init(|| self.content(point.origin));
        let is_file = content_of(inner) == MountedContent::File;
        let below = &inner.path[outer.path.len()..];
        let read_only = "which is read-only and may lack the mount point";
        match content_of(outer) {
            MountedContent::Writable => None,
            MountedContent::File => Some("which is a file"),
            MountedContent::Projection => is_file.then_some("where no file can be mounted; use a projected volume"),
            MountedContent::Listed | MountedContent::Unknown if self.holds(outer, below, inner, is_file) => None,
            MountedContent::Listed => Some(read_only),
            MountedContent::Unknown => {
                // One author who brings both knows what the volume holds, and the node's own /etc has a hosts file.
                let paths = inner.suspect(container).zip(outer.suspect(container));
                let is_meant = paths.is_some_and(|(inner, outer)| self.pod.has_one_author([&inner, &outer]));
                (!is_meant && !matches!(inner.origin, MountSource::HostsFile)).then_some(read_only)
            }
        }
    }

    fn content(&self, origin: MountSource<'_>) -> MountedContent {
        let mount = match origin {
            MountSource::Mount(mount) => mount,
            MountSource::Token => return MountedContent::Projection,
            MountSource::TerminationLog | MountSource::HostsFile => return MountedContent::File,
        };
        let name = name_of(mount);
        let sub_path = text(&mount["subPath"]);
        let is_whole = matches!(sub_path, "" | ".") && is_unset(&mount["subPathExpr"]);
        let volume = self.pod.volume(name).unwrap_or(&Value::Null);
        let is_read_only = || {
            // A volume has a name and one source.
            let mut sources = entries(volume).take(2);
            mount["readOnly"] == true || sources.any(|(kind, source)| kind == "image" || source["readOnly"] == true)
        };
        match self.files.get(name) {
            Some(_) if is_whole => MountedContent::Projection,
            Some(files) if has_folder(files, sub_path) => MountedContent::Listed,
            Some(_) => MountedContent::File,
            None if HOST_FILES.contains(&text(&volume["hostPath"]["type"])) => MountedContent::File,
            None if !is_read_only() => MountedContent::Writable,
            None if !volume["emptyDir"].is_null() && !self.written.contains(name) => MountedContent::Listed,
            None => MountedContent::Unknown,
        }
    }

    /// Whether the pod's spec shows that the mount point is there: the projection lists it, or it is the very place
    /// that the inner mount comes from.
    fn holds(&self, outer: &MountPoint<'_>, below: &str, inner: &MountPoint<'_>, is_file: bool) -> bool {
        let (MountSource::Mount(outer), MountSource::Mount(inner)) = (outer.origin, inner.origin) else { return false };
        let (Some((disk, mut place)), Some(source)) = (self.place(outer), self.place(inner)) else { return false };
        place.extend(steps(below));
        match self.files.get(name_of(outer)) {
            Some(files) if is_file => files.contains(place.join("/").as_str()),
            Some(files) => has_folder(files, &place.join("/")),
            None => (disk, place) == source,
        }
    }

    /// The volume, which is none for the node's disk, and the path in it.
    fn place<'m>(&'m self, mount: &'m Value) -> Option<(Option<&'m str>, Vec<&'m str>)> {
        let on_node = self.pod.volume(name_of(mount))?["hostPath"]["path"].as_str();
        let parts = [on_node.unwrap_or_default(), text(&mount["subPath"])];
        let disk = on_node.is_none().then(|| name_of(mount));
        parts.iter().all(|part| part.len() <= LONGEST_PATH).then(|| (disk, parts.into_iter().flat_map(steps).collect()))
    }
}

fn has_folder(files: &BTreeSet<&str>, path: &str) -> bool {
    let prefix = format!("{}/", path.trim_end_matches('/'));
    let bounds = (std::ops::Bound::Included(prefix.as_str()), std::ops::Bound::Unbounded);
    files.range::<str, _>(bounds).next().is_some_and(|file| file.starts_with(&prefix))
}
