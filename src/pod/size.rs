//! How large a piece of JSON is. Its text can be measured without parsing it, which matters because a tree of small
//! objects takes up to a hundred times the memory of its text.

use std::io;

use derive_more::{Add, Sum};
use serde_json::Value;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Add, Sum)]
pub struct JsonSize {
    pub bytes: usize,
    /// The fields of its objects and the entries of its lists, at any depth.
    pub values: usize,
    pub objects: usize,
}

/// What serde_json allocates for even the smallest object: one node of a B-tree.
const BYTES_PER_OBJECT: usize = 640;
/// A value's place in its list or object, and the allocation of a short string.
const BYTES_PER_VALUE: usize = 64;

impl JsonSize {
    pub fn of_text(json: &str) -> Self {
        let mut size = Self { bytes: json.len(), ..Self::default() };
        let (mut is_in_string, mut is_escaped, mut has_just_opened) = (false, false, false);
        for byte in json.bytes().filter(|byte| !byte.is_ascii_whitespace()) {
            if is_in_string {
                is_in_string = is_escaped || byte != b'"';
                is_escaped = !is_escaped && byte == b'\\';
                continue;
            }
            // A value starts after each comma, and after each opening bracket that is not closed at once.
            size.values += usize::from(byte == b',' || has_just_opened && !matches!(byte, b']' | b'}'));
            size.objects += usize::from(byte == b'{');
            has_just_opened = matches!(byte, b'[' | b'{');
            is_in_string = byte == b'"';
        }
        size
    }

    /// The size of a parsed value. Its `bytes` count only keys and strings, without quotes and escapes.
    pub fn of(value: &Value) -> Self {
        let one_value = |key: &str| Self { bytes: key.len(), values: 1, objects: 0 };
        match value {
            Value::String(text) => Self { bytes: text.len(), ..Self::default() },
            Value::Array(list) => list.iter().map(|entry| one_value("") + Self::of(entry)).sum(),
            Value::Object(fields) => {
                let inside: Self = fields.iter().map(|(key, field)| one_value(key) + Self::of(field)).sum();
                Self { objects: inside.objects + 1, ..inside }
            }
            _ => Self::default(),
        }
    }

    /// Roughly the bytes of memory that one parsed copy takes.
    pub fn in_memory(self) -> usize {
        self.to_search() + self.objects * BYTES_PER_OBJECT
    }

    /// The bytes that a search through one parsed copy reads.
    pub fn to_search(self) -> usize {
        self.bytes + self.values * BYTES_PER_VALUE
    }

    #[must_use]
    pub fn times(self, copies: usize) -> Self {
        Self { bytes: self.bytes * copies, values: self.values * copies, objects: self.objects * copies }
    }
}

/// The length of a value's text, without making that text.
pub fn size_of_json(value: &Value) -> usize {
    struct Count(usize);
    impl io::Write for Count {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut count = Count(0);
    serde_json::to_writer(&mut count, value).map_or(0, |()| count.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_and_tree_count_the_same_values_and_objects() {
        for (text, values, objects) in [
            ("1", 0, 0),
            ("[ ]", 0, 0),
            ("[[], {}, [{ }]]", 4, 2),
            (r#"{"a": "{[,", "b\\": ["\"", ","], "c": {"d": null}}"#, 6, 2),
        ] {
            let [of_text, of_tree] = [JsonSize::of_text(text), JsonSize::of(&serde_json::from_str(text).unwrap())];
            assert_eq!([(of_text.values, of_text.objects), (of_tree.values, of_tree.objects)], [(values, objects); 2]);
        }
    }
}
