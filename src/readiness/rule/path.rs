//! A path in kubectl's dialect of JSONPath, translated to RFC 9535.

use std::str::FromStr;

use jsonpath_rust::parser::model::JpQuery;
use jsonpath_rust::parser::parse_json_path;
use jsonpath_rust::query::js_path_process;
use serde_json::Value;

/// The operator runs other people's paths, and the parser backtracks in each bracket.
const LONGEST: usize = 256;
const DEEPEST: usize = 3;

#[derive(Clone, Debug)]
pub(super) struct RulePath {
    standard: String,
    query: JpQuery,
}

impl FromStr for RulePath {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.len() > LONGEST {
            return Err(format!("the path has {} bytes; keep to {LONGEST}", text.len()));
        }
        let bare = text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or(text).trim();
        let bare = bare.strip_prefix('$').unwrap_or(bare);
        let standard = translate(&if bare.starts_with(['.', '[']) { bare.to_owned() } else { format!(".{bare}") });
        let parsed = standard.and_then(|standard| Some(Self { query: parse_json_path(&standard).ok()?, standard }));
        parsed.ok_or_else(|| format!("{text:?} is not a path; write one such as {{.status.phase}} or {{.status.conditions[?(@.type==\"Ready\")].reason}}"))
    }
}

impl RulePath {
    pub fn lies_under(&self, field: &str) -> bool {
        self.standard.starts_with(&format!("$['{field}']"))
    }

    pub fn find<'a>(&self, object: &'a Value) -> Vec<&'a Value> {
        let found = js_path_process(&self.query, object).unwrap_or_default().into_iter();
        found.map(|found| found.val()).filter(|value| !value.is_null()).collect()
    }
}

/// kubectl lets a name after a dot hold `-`, `/` and escaped dots. It has no `$` but at the start, so a path reads
/// nothing outside its first field.
fn translate(path: &str) -> Option<String> {
    let mut standard = "$".to_owned();
    let mut rest = path.chars().peekable();
    let mut depth = 0;
    let mut has_descended = false;
    while let Some(character) = rest.next() {
        match character {
            '.' if standard.ends_with(['$', '@', ']']) => {
                if rest.next_if_eq(&'.').is_some() {
                    standard += (!std::mem::replace(&mut has_descended, true)).then_some("..")?;
                }
                let mut name = String::new();
                while let Some(character) = rest.next_if(|next| !" .[](){}=!<>,'\"$".contains(*next)) {
                    name.push(if character == '\\' {
                        rest.next().filter(|escaped| !"'\\".contains(*escaped))?
                    } else {
                        character
                    });
                }
                match &*name {
                    "" if rest.peek() == Some(&'[') => {}
                    "" => return None,
                    "*" => standard += "[*]",
                    name => standard += &format!("['{name}']"),
                }
            }
            '\'' | '"' => {
                let quoted = String::from_iter(rest.by_ref().take_while(|next| *next != character));
                standard += &format!("{character}{}{character}", quoted.replace("\\.", "."));
            }
            '$' | ',' => return None,
            _ => {
                depth = (depth + usize::from("[(".contains(character)))
                    .checked_sub(usize::from("])".contains(character)))?;
                standard.push((depth <= DEEPEST).then_some(character)?);
            }
        }
    }
    Some(standard)
}
