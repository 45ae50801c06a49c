//! What to wait for, as `kubectl wait --for` writes it.

mod path;

use std::str::FromStr;

use derive_more::Display;
use itertools::Itertools;
use serde_json::Value;
use serde_json::json;

use self::path::RulePath;
use super::kinds::staleness::{is_stale, is_unobserved};
use super::kinds::status::{conditions, is_behind};
use super::verdict::one_line;
use super::{ReadyState, Verdict};
use crate::pod::{abridged, text};

const SYNTAX: &str = "write condition=TYPE[=VALUE], jsonpath='{.status.FIELD}'[=VALUE], create or delete";
const QUOTES: [char; 2] = ['\'', '"'];
const STALE: &str = "the status is about an earlier spec";

#[derive(Clone, Debug, Display)]
#[display("{text}")]
pub struct ReadyRule {
    text: String,
    test: RuleTest,
}

#[derive(Clone, Debug)]
enum RuleTest {
    Create,
    Delete,
    Condition {
        r#type: String,
        status: String,
    },
    /// A field must have this value. With no value, any will do.
    Field {
        path: RulePath,
        value: Option<String>,
    },
}

impl FromStr for ReadyRule {
    type Err = String;

    fn from_str(rule: &str) -> Result<Self, String> {
        let rule = rule.trim();
        let (form, rest) = rule.split_once('=').unwrap_or((rule, ""));
        let test = match &*form.to_ascii_lowercase() {
            "create" if form == rule => RuleTest::Create,
            "delete" if form == rule => RuleTest::Delete,
            "condition" => match rest.split_once('=').unwrap_or((rest, "True")) {
                ("", _) | (_, "") => return Err(SYNTAX.to_owned()),
                (r#type, status) => RuleTest::Condition { r#type: r#type.to_owned(), status: status.to_owned() },
            },
            "jsonpath" if !rest.is_empty() => field(rest)?,
            _ => return Err(SYNTAX.to_owned()),
        };
        Ok(Self { text: rule.to_owned(), test })
    }
}

/// The value follows the first `=` that is in no bracket.
fn field(text: &str) -> Result<RuleTest, String> {
    let mut depth = 0;
    let sign = text.find(|character| {
        depth += i32::from("[{".contains(character)) - i32::from("]}".contains(character));
        character == '=' && depth == 0
    });
    let (path, value) = sign.map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])));
    if value == Some("") {
        return Err("a value must follow =; leave both out to wait for any value".to_owned());
    }
    // Outside a shell, as in an annotation, the quotes of kubectl's examples are still there.
    let path = path.trim_matches(QUOTES).parse()?;
    Ok(RuleTest::Field { path, value: value.map(|value| value.trim_matches(QUOTES).trim().to_owned()) })
}

impl ReadyRule {
    /// The rules that an object carries, one on each line.
    pub fn all_in(text: &str) -> Result<Vec<Self>, String> {
        const MOST: usize = 16;
        let lines = Vec::from_iter(text.lines().filter(|line| !line.trim().is_empty()));
        if lines.len() > MOST {
            return Err(format!("there are {} rules; keep to {MOST}", lines.len()));
        }
        let read = |line: &str| {
            let rule: Self = line.parse()?;
            // A rule's message quotes the value, and people who see the verdict may have no right to read the spec.
            if rule.stays_within("status") { Ok(rule) } else { Err("the path must lie under .status".to_owned()) }
        };
        lines.into_iter().map(read).collect()
    }

    pub fn is_creation(&self) -> bool {
        matches!(self.test, RuleTest::Create)
    }

    pub fn is_deletion(&self) -> bool {
        matches!(self.test, RuleTest::Delete)
    }

    /// Whether it reads nothing of an object outside this top-level field.
    pub fn stays_within(&self, field: &str) -> bool {
        match &self.test {
            RuleTest::Create | RuleTest::Delete => true,
            RuleTest::Condition { .. } => field == "status",
            RuleTest::Field { path, .. } => path.lies_under(field),
        }
    }

    /// The error says what is there instead.
    pub fn check(&self, object: Option<&Value>) -> Result<(), String> {
        match (&self.test, object) {
            (RuleTest::Delete, None) | (RuleTest::Create, Some(_)) => Ok(()),
            (RuleTest::Delete, Some(_)) => Err("it still exists".to_owned()),
            (_, None) => Err("it does not exist".to_owned()),
            (RuleTest::Condition { r#type, status }, Some(object)) => {
                let found = conditions(&object["status"]).into_iter().find(|it| it.r#type.eq_ignore_ascii_case(r#type));
                match found {
                    _ if is_unobserved(object) => Err(STALE.to_owned()),
                    None => Err("it has no such condition".to_owned()),
                    Some(found) if is_behind(found.fields, object) => Err(STALE.to_owned()),
                    Some(found) if found.status().eq_ignore_ascii_case(status) => Ok(()),
                    Some(found) => Err(format!("it is {}", found.status())),
                }
            }
            (RuleTest::Field { path, .. }, Some(object)) if path.lies_under("status") && is_stale(object) => {
                Err(STALE.to_owned())
            }
            (RuleTest::Field { path, value }, Some(object)) => match (&path.find(object)[..], value) {
                ([], _) => Err("there is no value".to_owned()),
                (_, None) => Ok(()),
                ([Value::Array(_) | Value::Object(_)], _) => {
                    Err("the path leads to a list or a map, not to one value".to_owned())
                }
                ([found], Some(wanted)) => {
                    let found = if found.is_string() { text(found).trim().to_owned() } else { found.to_string() };
                    if found == *wanted { Ok(()) } else { Err(format!("it is {:?}", abridged(&found, 200))) }
                }
                (several, _) => Err(format!("the path leads to {} values, not to one", several.len())),
            },
        }
    }
}

/// The verdict when all of `rules` take the place of the rule for Ready. `usual` is the verdict without them.
pub fn judge_by_rules(rules: &[ReadyRule], object: Option<&Value>, usual: Verdict) -> Verdict {
    if rules.is_empty() {
        return usual;
    }
    let Some((rule, found)) = rules.iter().find_map(|rule| Some((rule, rule.check(object).err()?))) else {
        return Verdict::ready(&format!("{} holds", rules.iter().join(" and ")));
    };
    let waiting = format!("waiting for {rule}: {found}");
    match usual.state {
        _ if object.is_none() && usual.state != ReadyState::Ready => usual,
        // An object's own trouble does not keep it from being deleted, so a wait for deletion leaves it out.
        ReadyState::Failed | ReadyState::Progressing if !rule.is_deletion() => {
            Verdict { message: one_line(&format!("{waiting}; {}", usual.message)), ..usual }
        }
        _ => Verdict::progressing("Waiting", &waiting),
    }
}

/// [`judge_by_rules`] for a Job that has ended and gone, of which only the outcome is left.
pub fn judge_ended_job_by_rules(rules: &[ReadyRule], outcome: Verdict) -> Verdict {
    let condition = json!({"type": if outcome.is_ready() { "Complete" } else { "Failed" }, "status": "True"});
    let job = json!({"status": {"conditions": [condition]}});
    judge_by_rules(rules, if rules.iter().any(ReadyRule::is_deletion) { None } else { Some(&job) }, outcome)
}
