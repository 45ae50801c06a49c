//! The rules for `images`.

use crate::api::FieldProblem;
use crate::api::tailoring::ImageRule;
use crate::pod::image::{ANY_HOST, Image, is_host, is_same_prefix, rest_under};

pub fn problems(rules: &[ImageRule]) -> Vec<FieldProblem> {
    let mut problems = Vec::new();
    for (index, ImageRule { from, to, keep_host }) in rules.iter().enumerate() {
        let keeps = is_same_prefix(from, to);
        let is_same = |earlier: &ImageRule| is_same_prefix(&earlier.from, from);
        let of_from = if from == ANY_HOST { None } else { fault(from) }.or_else(|| {
            let earlier =
                rules[..index].iter().position(is_same).map(|earlier| format!("entry {earlier} has it too; keep one"));
            let is_left = !keeps && to != ANY_HOST && rest_under(from, to).is_some();
            earlier.or(is_left
                .then(|| format!("it lies under {to:?}, and images there are left as they are; choose another to")))
        });
        let of_to = if keeps { None } else { fault(to) };
        let of_keep_host = (keeps && *keep_host).then(|| {
            "to is the same as from, so these images stay as they are; remove keepHost, or name a mirror in to"
                .to_owned()
        });
        for (field, message) in [("from", of_from), ("to", of_to), ("keepHost", of_keep_host)] {
            problems.extend(message.map(|message| FieldProblem::new(format!("spec.images[{index}].{field}"), message)));
        }
    }
    problems
}

fn fault(prefix: &str) -> Option<String> {
    let advice = if prefix.contains("://") {
        "leave out the scheme"
    } else if prefix.contains(['*', '?']) {
        "it is no glob, and only a whole from may be \"*\""
    } else if !prefix.split('/').next().is_some_and(is_host) {
        "begin with a host, such as docker.io or docker.io/library/nginx"
    } else if Image::parse(&format!("{prefix}/a")).is_none() {
        "give a host and any part of a path in lower case, with no tag, digest or final /"
    } else {
        return None;
    };
    Some(format!("{prefix:?} is not the start of an image's full name; {advice}"))
}
