//! Label selectors as `kubectl -l` takes them.

use crate::api::Selector;
use crate::api::selector::{Operator, Requirement};

const SYNTAX: &str = "write rules such as app=web, tier!=db, 'env in (qa,prod)' or '!legacy', joined by commas";

pub fn parse(text: &str) -> Result<Selector, String> {
    let mut in_parentheses = false;
    let rules = text.split(|character| {
        in_parentheses = character == '(' || (in_parentheses && character != ')');
        character == ',' && !in_parentheses
    });
    let match_expressions = rules.map(|rule| requirement(rule.trim())).collect::<Option<_>>();
    let selector = Selector { match_expressions: match_expressions.ok_or(SYNTAX)?, ..Selector::default() };
    match selector.problems("").into_iter().next() {
        Some(problem) => Err(problem.message),
        None => Ok(selector),
    }
}

fn requirement(rule: &str) -> Option<Requirement> {
    if let Some((head, values)) = rule.split_once('(') {
        let (key, operator) = match head.split_whitespace().collect::<Vec<_>>()[..] {
            [key, "in"] => (key, Operator::In),
            [key, "notin"] => (key, Operator::NotIn),
            _ => return None,
        };
        return Some(Requirement::new(key, operator, values.strip_suffix(')')?.split(',').map(str::trim)));
    }
    for (sign, operator) in [("!=", Operator::NotIn), ("==", Operator::In), ("=", Operator::In)] {
        if let Some((key, value)) = rule.split_once(sign) {
            return Some(Requirement::new(key.trim(), operator, [value.trim()]));
        }
    }
    let (key, operator) = rule.strip_prefix('!').map_or((rule, Operator::Exists), |key| (key, Operator::DoesNotExist));
    (!key.is_empty()).then(|| Requirement::new(key.trim(), operator, [""; 0]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_rule_is_read() {
        let selector = parse("a=1, b==2,c!=,d in (x, y),e notin(z,w),f,!g").unwrap();
        assert_eq!(selector.to_string(), "a=1,b=2,c!=,d in (x,y),e notin (z,w),f,!g");
    }

    #[test]
    fn malformed_selector_is_refused() {
        for text in ["", "a=1,", "a in x", "a in (x", "a within (x)", "=b", "a=b c", "a=b&watch=1"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
