//! The words that name objects, in kubectl's forms.

use crate::api::{Catalog, Kind, names};

/// The objects or kinds that a command names. Each kind is spelt as it was typed.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Operands<'a> {
    /// Kinds with names. There may be none.
    Named(Vec<(&'a str, &'a str)>),
    Kinds(Vec<&'a str>),
}

impl<'a> Operands<'a> {
    pub fn read(words: &'a [String]) -> Result<Self, String> {
        let Some((first, rest)) = words.split_first() else { return Ok(Self::Named(Vec::new())) };
        if let Some(odd) = rest.iter().find(|word| word.contains('/') != first.contains('/')) {
            return Err(format!(
                "{odd:?} cannot follow {first:?}; write each as KIND/NAME, or one KIND and then its names"
            ));
        }
        let named = match (first.contains('/'), rest) {
            (true, _) => Vec::from_iter(words.iter().filter_map(|word| word.split_once('/'))),
            (false, []) => return Ok(Self::Kinds(first.split(',').collect())),
            (false, names) => first.split(',').flat_map(|kind| names.iter().map(move |name| (kind, &**name))).collect(),
        };
        let known = Catalog::default();
        for (kind, name) in &named {
            if let Some(rule) = impossible_name(known.called(kind).ok(), name) {
                return Err(format!("{name:?} is not an object's name; {rule}"));
            }
        }
        Ok(Self::Named(named))
    }

    pub fn kinds(&self) -> Vec<&'a str> {
        match self {
            Self::Named(named) => named.iter().map(|(kind, _)| *kind).collect(),
            Self::Kinds(kinds) => kinds.clone(),
        }
    }
}

/// The rule that a name breaks. Some kinds, such as a Role, take nearly any.
pub(super) fn impossible_name(known: Option<Kind>, name: &str) -> Option<&'static str> {
    if known.is_some_and(|kind| kind != Kind::API_SERVICE) {
        return (!names::is_dns_subdomain(name)).then_some(names::DNS_SUBDOMAIN_RULE);
    }
    (matches!(name, "" | "." | "..") || name.contains(['/', '%'])).then_some("give one with no / and no %")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_of_kubectls_forms_is_read() {
        let read = |line: &str| format!("{:?}", Operands::read(&Vec::from_iter(line.split(' ').map(str::to_owned))));
        assert_eq!(read("deploy/web role/system:x"), r#"Ok(Named([("deploy", "web"), ("role", "system:x")]))"#);
        assert_eq!(read("svc,deploy web"), r#"Ok(Named([("svc", "web"), ("deploy", "web")]))"#);
        assert_eq!(read("svc,db"), r#"Ok(Kinds(["svc", "db"]))"#);
        for (line, error) in
            [("deploy/web api", "cannot follow"), ("svc Web", "lower-case"), ("db/../x", "no /"), ("db/", "no /")]
        {
            assert!(read(line).contains(error), "{line}");
        }
    }
}
