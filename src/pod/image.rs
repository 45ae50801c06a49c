//! Image references.

use container_image_dist_ref::ImgRef;

pub const ANY_HOST: &str = "*";
const HUB: &str = "docker.io";

/// A valid image reference.
pub struct Image<'a> {
    /// With its host, as `docker.io/library/nginx`.
    pub name: String,
    /// Its tag and digest as they were written, each with its sign.
    pub version: &'a str,
}

impl<'a> Image<'a> {
    pub fn parse(reference: &'a str) -> Option<Self> {
        let parsed = ImgRef::new(reference).ok()?;
        let (name, version) = reference.split_at_checked(parsed.name().to_str().len())?;
        let (host, path) = name.split_once('/').filter(|(first, _)| is_host(first)).unwrap_or((HUB, name));
        let library = if canonical(host) == HUB && !path.contains('/') { "library/" } else { "" };
        Some(Self { name: format!("{}/{library}{path}", canonical(host)), version })
    }

    /// As a runtime pulls it.
    pub fn in_full(&self) -> String {
        format!("{}{}", self.name, if self.version.is_empty() { ":latest" } else { self.version })
    }
}

/// As opposed to a user of Docker Hub.
pub fn is_host(first_part: &str) -> bool {
    first_part.contains(['.', ':']) || first_part == "localhost"
}

/// Of a name, or of the start of one.
fn canonical(name: &str) -> &str {
    let short = name.strip_prefix("index.").or_else(|| name.strip_prefix("registry-1."));
    short.filter(|rest| rest.split('/').next() == Some(HUB)).unwrap_or(name)
}

/// What follows `prefix` in a name, if it ends at a `/` or at the name's end.
pub fn rest_under<'n>(name: &'n str, prefix: &str) -> Option<&'n str> {
    match prefix {
        ANY_HOST => name.find('/').map(|end| &name[end..]),
        _ => canonical(name).strip_prefix(canonical(prefix)).filter(|rest| rest.is_empty() || rest.starts_with('/')),
    }
}

/// Whether two starts of names, or `*`, mean the same images.
pub fn is_same_prefix(one: &str, other: &str) -> bool {
    canonical(one) == canonical(other)
}
