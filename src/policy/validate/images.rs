//! The rules for `images`.

use crate::api::FieldProblem;
use crate::api::tailoring::ImageRule;
use crate::pod::image::{ANY_HOST, Image, is_host, rest_under};

pub fn problems(rules: &[ImageRule]) -> Vec<FieldProblem> {
    let mut problems = Vec::new();
    for (index, ImageRule { from, to }) in rules.iter().enumerate() {
        let is_same = |earlier: &ImageRule| {
            earlier.from == *from || from != ANY_HOST && rest_under(from, &earlier.from) == Some("")
        };
        let of_from = if from == ANY_HOST { None } else { fault(from) }.or_else(|| {
            let earlier =
                rules[..index].iter().position(is_same).map(|earlier| format!("entry {earlier} has it too; keep one"));
            let is_left = to != ANY_HOST && rest_under(from, to).is_some();
            earlier.or(is_left
                .then(|| format!("it lies under {to:?}, and images there are left as they are; choose another to")))
        });
        for (field, message) in [("from", of_from), ("to", fault(to))] {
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
