//! Kubernetes' rules for names and labels, and names made to fit them.

use sha2::{Digest, Sha256};

/// The length limit of a DNS label, and of a label's value.
pub const MAX_LABEL: usize = 63;
const MAX_SUBDOMAIN: usize = 253;

pub const DNS_LABEL_RULE: &str = "use up to 63 lower-case letters, digits and '-', with a letter or digit at both ends";
pub const DNS_SUBDOMAIN_RULE: &str = "use lower-case letters, digits, '-' and '.', with a letter or digit at both ends";
pub const LABEL_VALUE_RULE: &str =
    "use up to 63 letters, digits, '-', '_' and '.', with a letter or digit at both ends";
pub const LABEL_KEY_RULE: &str = "use a name such as \"team\" or \"example.com/team\"";

pub fn is_dns_label(text: &str) -> bool {
    text.len() <= MAX_LABEL && is_dns_part(text)
}

pub fn is_dns_subdomain(text: &str) -> bool {
    text.len() <= MAX_SUBDOMAIN && text.split('.').all(is_dns_part)
}

pub fn is_label_key(text: &str) -> bool {
    let (prefix, name) = text.split_once('/').map_or((None, text), |(prefix, name)| (Some(prefix), name));
    prefix.is_none_or(is_dns_subdomain) && !name.is_empty() && is_label_value(name)
}

/// Unlike a label's, an annotation's prefix may have capitals.
pub fn is_annotation_key(text: &str) -> bool {
    is_label_key(&text.to_ascii_lowercase())
}

pub fn is_label_value(text: &str) -> bool {
    text.is_empty() || text.len() <= MAX_LABEL && is_made_of(text, u8::is_ascii_alphanumeric, b"-_.")
}

fn is_dns_part(text: &str) -> bool {
    is_made_of(text, |byte| byte.is_ascii_lowercase() || byte.is_ascii_digit(), b"-")
}

fn is_made_of(text: &str, anywhere: fn(&u8) -> bool, inside: &[u8]) -> bool {
    let bytes = text.as_bytes();
    bytes.first().is_some_and(anywhere)
        && bytes.last().is_some_and(anywhere)
        && bytes.iter().all(|byte| anywhere(byte) || inside.contains(byte))
}

/// The first `length` hexadecimal digits of a SHA-256. Stored in clusters, so it must never change.
pub fn short_hash(content: impl AsRef<[u8]>, length: usize) -> String {
    let mut digits: String = Sha256::digest(content).iter().map(|byte| format!("{byte:02x}")).collect();
    digits.truncate(length);
    digits
}

/// `name` and `suffix` in 63 characters: a name that is too long is cut, and a hash keeps it apart from others.
pub fn fit(name: &str, suffix: &str) -> String {
    if name.len() + suffix.len() <= MAX_LABEL {
        return format!("{name}{suffix}");
    }
    let tail = format!("-{}{suffix}", short_hash(name, 8));
    let head = &name[..name.floor_char_boundary(MAX_LABEL.saturating_sub(tail.len()))];
    format!("{}{tail}", head.trim_end_matches(['-', '.']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_follow_kubernetes_rules() {
        assert!(is_dns_label("a-1") && !is_dns_label("a.b") && !is_dns_label("-a") && !is_dns_label(""));
        assert!(is_dns_subdomain("a.b-c") && !is_dns_subdomain("a..b") && !is_dns_subdomain("A"));
        assert!(is_label_key("example.com/Team_1") && !is_label_key("a/b/c") && !is_label_key("a/"));
        assert!(is_annotation_key("Example.com/team") && !is_label_key("Example.com/team"));
        assert!(is_label_value("") && !is_label_value("a b") && !is_label_value(&"a".repeat(64)));
    }

    #[test]
    fn hash_is_a_prefix_of_sha256() {
        assert_eq!(short_hash("abc", 10), "ba7816bf8f");
    }

    #[test]
    fn long_names_are_cut_and_stay_apart() {
        let first = fit(&"a".repeat(60), "-runtime");
        let second = fit(&"a".repeat(61), "-runtime");
        assert!(is_dns_label(&first) && first.ends_with("-runtime") && first != second);
        assert_eq!(fit("ruby", "-runtime"), "ruby-runtime");
    }
}
