//! The usual ways to give a container's image another registry.

use serde_json::{Value, json};

use super::OrRefusal;
use super::expression::whole;
use crate::pod::image::is_host;

/// Any host, or none, and then the rest as its second group.
const ANY_HOST: &str = r"^(localhost/|(?:[a-z0-9]+\.)+[a-z0-9]+/)?(.*)$";

/// Entries of `images` that replace any host, and add no `library/` to a short name.
pub fn to_registry(to: &str) -> Vec<Value> {
    ["*", "docker.io/library"].map(|from| json!({"from": from, "to": to})).into()
}

/// The entries of `images` for what is written as the image of the element, in `list`.
pub fn read(written: &str, list: &str) -> OrRefusal<Vec<Value>> {
    let packed = written.replace([' ', '\n'], "");
    let part = |name: &str| format!("{{{{images.{list}.\"{{{{element.name}}}}\".{name}}}}}");
    let without_host = format!("/{}:{}", part("path"), part("tag"));
    let with_host = [
        format!("/{}{without_host}", part("registry")),
        format!("/{}", part("reference")),
        format!("/{}", part("referenceWithTag")),
        "/{{element.image}}".to_owned(),
    ];
    let keeping_host = with_host
        .iter()
        .find_map(|rest| packed.strip_suffix(rest))
        .map(|to| vec![json!({"from": "*", "to": to, "keepHost": true})]);
    let by_parts = keeping_host.or_else(|| packed.strip_suffix(&without_host).map(to_registry));
    let rules = by_parts.or_else(|| by_function(&whole(&packed)?.replace("'{{element.image}}'", "element.image")));
    rules
        .filter(|rules| !json!(rules).to_string().contains("{{"))
        .ok_or_else(|| format!("the image {written:?} is no known way to change a registry; write images entries, whose docker.io also takes short names such as nginx"))
}

fn by_function(call: &str) -> Option<Vec<Value>> {
    let (function, arguments) = call.strip_suffix(')')?.split_once('(')?;
    let arguments = Vec::from_iter(arguments.split(',').map(|argument| argument.trim_matches('\'')));
    let (from, to) = match (function, &arguments[..]) {
        ("regex_replace_all", [ANY_HOST, "element.image", to]) => return to.strip_suffix("/$2").map(to_registry),
        ("regex_replace_all" | "regex_replace_all_literal", [from, "element.image", to]) => {
            let from = from.strip_prefix('^')?.trim_end_matches('$');
            let grouped = from.strip_suffix("/(.*)").zip(to.strip_suffix("/$1").or(to.strip_suffix("/${1}")));
            let plain = from.strip_suffix('/').zip(to.strip_suffix('/'));
            if function == "regex_replace_all" { grouped.or(plain)? } else { plain? }
        }
        ("replace_all", ["element.image", from, to]) | ("replace", ["element.image", from, to, "`1`"]) => {
            from.strip_suffix('/').zip(to.strip_suffix('/')).unwrap_or((from, to))
        }
        _ => return None,
    };
    // Kyverno would leave Docker Hub's short names alone, and podtailor would not.
    let from = from.replace("\\.", ".");
    let host = from.split('/').next().filter(|host| is_host(host) && !host.ends_with("docker.io"));
    host.map(|_| vec![json!({"from": from, "to": to})])
}
