//! The part of a pod's record that says which policy added which container or volume:
//! `;added=containers/shipper:logs,volumes/scratch:logs`.

pub const START: &str = "added=";
pub const CONTAINERS: &str = "containers";
pub const VOLUMES: &str = "volumes";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Added<'a> {
    /// [`CONTAINERS`], for init containers too, or [`VOLUMES`].
    pub list: &'a str,
    pub name: &'a str,
    pub policy: &'a str,
}

pub fn in_record(record: &str) -> impl Iterator<Item = Added<'_>> {
    let section = record.split(';').skip(1).find_map(|section| section.strip_prefix(START));
    section.unwrap_or_default().split(',').filter_map(|entry| {
        let (part, policy) = entry.split_once(':')?;
        part.split_once('/').map(|(list, name)| Added { list, name, policy })
    })
}

impl std::fmt::Display for Added<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}/{}:{}", self.list, self.name, self.policy)
    }
}
