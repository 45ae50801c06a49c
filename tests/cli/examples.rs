//! The commands of the manual. Each `$ command` must print the lines after it. `...` stands for any lines, or within a
//! line for any text. The e2e tests share this file.

const ANYTHING: &str = "...";

pub struct Example<'a> {
    pub command: &'a str,
    pub shown: Vec<&'a str>,
}

/// Those in the blocks that open with `fence`.
pub fn examples<'a>(page: &'a str, fence: &str) -> Vec<Example<'a>> {
    let mut examples: Vec<Example<'_>> = Vec::new();
    let mut lines = page.lines();
    // A block in a numbered step is indented.
    while let Some(indent) = lines.find_map(|line| line.strip_suffix(fence)) {
        for line in
            lines.by_ref().map(|line| line.strip_prefix(indent).unwrap_or(line)).take_while(|line| *line != "```")
        {
            match line.strip_prefix("$ ") {
                Some(command) => examples.push(Example { command, shown: Vec::new() }),
                None => examples.last_mut().expect("a console block opens with a command").shown.push(line),
            }
        }
    }
    examples
}

pub fn matches(shown: &[&str], printed: &[&str]) -> bool {
    match shown.split_first() {
        None => printed.is_empty(),
        Some((&ANYTHING, rest)) => (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..])),
        Some((line, rest)) => printed.first().is_some_and(|first| fits(line, first)) && matches(rest, &printed[1..]),
    }
}

fn fits(shown: &str, printed: &str) -> bool {
    let Some((start, rest)) = shown.split_once(ANYTHING) else { return shown == printed };
    printed
        .strip_prefix(start)
        .is_some_and(|tail| (0..=tail.len()).filter_map(|skipped| tail.get(skipped..)).any(|end| fits(rest, end)))
}
