//! Events from concatenated JSON. serde_json judges the syntax but tells no lines, so valid text is then split here.

use std::borrow::Cow;

use serde::de::IgnoredAny;

use super::events::SyntaxEvent;
use super::scalar::Typing;

pub fn validate(text: &str) -> Result<(), serde_json::Error> {
    serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>().try_for_each(|value| value.map(drop))
}

pub struct JsonEvents<'a> {
    rest: &'a str,
    line: u32,
}

impl<'a> JsonEvents<'a> {
    /// `text` has passed [`validate`].
    pub fn new(text: &'a str) -> Self {
        Self { rest: text, line: 1 }
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (token, rest) = self.rest.split_at(length);
        self.rest = rest;
        token
    }

    fn string(&mut self) -> SyntaxEvent<'a> {
        let mut escaped = false;
        let inner = self.rest.bytes().skip(1).take_while(|&byte| {
            let inside = escaped || byte != b'"';
            escaped = !escaped && byte == b'\\';
            inside
        });
        let length = inner.count();
        let token = self.take(length + 2);
        if !token.contains('\\') {
            return SyntaxEvent::Scalar(Cow::Borrowed(&token[1..=length]), Typing::String, None);
        }
        match serde_json::from_str(token) {
            Ok(text) => SyntaxEvent::Scalar(Cow::Owned(text), Typing::String, None),
            Err(_) => {
                self.rest = "";
                SyntaxEvent::Broken("broken JSON: a \\u escape is half of a surrogate pair".to_owned())
            }
        }
    }
}

impl<'a> Iterator for JsonEvents<'a> {
    type Item = (SyntaxEvent<'a>, u32);

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let byte = self.rest.bytes().next()?;
            if byte == b'"' {
                return Some((self.string(), self.line));
            }
            let word = self.rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte));
            let token = self.take(word.count().max(1));
            let event = match byte {
                b'{' => SyntaxEvent::Map(None),
                b'[' => SyntaxEvent::List(None),
                b'}' | b']' => SyntaxEvent::End,
                b',' | b':' | b' ' | b'\t' | b'\r' | b'\n' => {
                    self.line += u32::from(byte == b'\n');
                    continue;
                }
                _ => SyntaxEvent::Scalar(Cow::Borrowed(token), Typing::ByLook, None),
            };
            return Some((event, self.line));
        }
    }
}
