//! Finds a kind by what a person or a manifest calls it.

use super::{Kind, nearest};

/// The kinds that podtailor knows, then those of a cluster or an input, each with its short names. The first to fit is
/// meant, so a group's preferred version comes first.
#[derive(Clone, Debug)]
pub struct Catalog(Vec<(Kind, Vec<String>)>);

impl Default for Catalog {
    fn default() -> Self {
        Self(Kind::all_known().map(|kind| (kind, Vec::new())).collect())
    }
}

impl Catalog {
    pub fn add(&mut self, kind: Kind, short_names: Vec<String>) {
        self.0.push((kind, short_names));
    }

    /// Finds a kind in that version if it is served, and else in any version.
    pub fn of(&self, api_version: &str, name: &str) -> Option<Kind> {
        let versions = self.0.iter().map(|(kind, _)| *kind).filter(|kind| kind.is(api_version, name));
        versions.min_by_key(|kind| kind.api_version != api_version)
    }

    /// The error names a kind that is spelt alike.
    pub fn called(&self, word: &str) -> Result<Kind, String> {
        let found = self.0.iter().find(|(kind, short_names)| kind.is_called(word, short_names));
        found.map(|(kind, _)| *kind).ok_or_else(|| {
            let names = self.0.iter().flat_map(|(kind, _)| [kind.name, kind.plural, kind.short]).filter(|name| name.len() > 2);
            let name = word.split('.').next().unwrap_or_default();
            let alike = nearest(name, names).and_then(|alike| self.0.iter().find(|(kind, _)| kind.is_called(alike, &[])));
            let guess = alike.map(|(kind, _)| format!(" (did you mean {}?)", kind.resource())).unwrap_or_default();
            format!("unknown kind {word:?}{guess}; write KIND/NAME, such as deploy/web; `kubectl api-resources` lists the kinds")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kind_is_found_by_each_name_that_kubectl_takes() {
        let mut catalog = Catalog::default();
        let [new, old] = ["example.com/v2", "example.com/v1"].map(|it| Kind::served(it, "Database", "databases", true));
        let theirs = Kind::served("fission.io/v1", "Environment", "environments", true);
        [new, old, theirs].into_iter().for_each(|kind| catalog.add(kind, vec!["db".into()]));
        for word in ["db", "Database", "databases", "databases.example.com", "database.v2.example.com"] {
            assert_eq!(catalog.called(word), Ok(new), "{word}");
        }
        assert_eq!(catalog.called("databases.v1.example.com"), Ok(old));
        assert_eq!(
            [catalog.of("example.com/v1", "Database"), catalog.of("example.com/v0", "Database")],
            [Some(old), Some(new)]
        );
        assert_eq!(
            [catalog.called("environments"), catalog.called("environments.fission.io")],
            [Ok(Kind::ENVIRONMENT), Ok(theirs)]
        );
        assert!(catalog.called("databse").unwrap_err().contains("did you mean databases.example.com?"));
        assert!(catalog.called("").is_err());
    }
}
