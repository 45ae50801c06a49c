//! What a scalar means to kubectl, which follows YAML 1.1 but has no dates and no base 60.

use base64::Engine;
use serde_json::{Number, Value};

/// How a scalar's type is decided.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Typing {
    /// Unquoted, so `yes` is a boolean and `0644` a number.
    ByLook,
    String,
    /// Tagged `!!int`, `!!float`, `!!bool` or `!!null`.
    NotString,
    Base64,
}

impl Typing {
    /// `standard` is the name of one of YAML's own tags. kubectl takes any other tag for a string.
    pub fn of_tag(standard: Option<&str>) -> Self {
        match standard {
            Some("int" | "float" | "bool" | "null") => Self::NotString,
            Some("binary") => Self::Base64,
            Some("merge") => Self::ByLook,
            _ => Self::String,
        }
    }
}

/// The scalar's value, or `None` where that is `text` itself.
pub fn resolve(text: &str, typing: Typing) -> Result<Option<Value>, String> {
    match typing {
        Typing::String => Ok(None),
        Typing::ByLook => by_look(text),
        Typing::NotString => by_look(text)?.map(Some).ok_or_else(|| format!("{text:?} is not what its tag says")),
        Typing::Base64 => {
            let digits: String = text.split_whitespace().collect();
            let bytes = base64::engine::general_purpose::STANDARD.decode(digits);
            let bytes = bytes.map_err(|_| "a !!binary value is not base64")?;
            Ok(Some(String::from_utf8_lossy(&bytes).into()))
        }
    }
}

fn by_look(text: &str) -> Result<Option<Value>, String> {
    Ok(match text {
        "" | "~" | "null" | "Null" | "NULL" => Some(Value::Null),
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => Some(true.into()),
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => Some(false.into()),
        _ if matches!(text, ".nan" | ".NaN" | ".NAN") || matches!(split_sign(text).1, ".inf" | ".Inf" | ".INF") => {
            return Err(format!("{text} is a number that Kubernetes cannot store; quote it if it is text"));
        }
        _ if text.starts_with(|c: char| c.is_ascii_digit() || c == '+' || c == '-') => {
            let digits = text.replace('_', "");
            integer(&digits).or_else(|| float(&digits))
        }
        _ if text.starts_with('.') => float(text),
        _ => None,
    })
}

fn split_sign(text: &str) -> (i128, &str) {
    match text.strip_prefix('-') {
        Some(rest) => (-1, rest),
        None => (1, text.strip_prefix('+').unwrap_or(text)),
    }
}

fn integer(text: &str) -> Option<Value> {
    let (sign, unsigned) = split_sign(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = u64::from_str_radix(digits, radix).ok()?;
    Number::from_i128(sign * i128::from(magnitude)).map(Value::Number)
}

fn float(text: &str) -> Option<Value> {
    let number = text.parse::<f64>().ok().filter(|number| number.is_finite())?;
    // kubectl sends `3.0` as `3`, so it passes for an integer.
    let whole = number.fract() == 0.0 && number.abs() < i64::MAX as f64;
    Some(if whole { (number as i64).into() } else { number.into() })
}
