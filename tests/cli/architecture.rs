//! Reads the source, and checks the rules of its layout that the compiler does not.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use regex::Regex;

/// The top folders, lowest first. Each may import only those before it, so there can be no circle of imports.
const LAYERS: [&str; 14] = [
    "pod",
    "api",
    "merge",
    "inventory",
    "policy",
    "admission",
    "readiness",
    "environment",
    "fleet",
    "manifest",
    "convert",
    "cluster",
    "operator",
    "cli",
];
/// The other folders only compute, so that their tests need no cluster and no waiting.
const IMPURE_LAYERS: [&str; 3] = ["cluster", "operator", "cli"];
/// The one file in a pure folder that reads the disk and standard input.
const FILE_READER: &str = "manifest/source.rs";

/// A file's code, without its comments, strings and unit tests.
struct SourceFile {
    /// The path below `src/`.
    path: String,
    code: String,
}

impl SourceFile {
    fn new(path: &str, text: &str) -> Self {
        static NOT_CODE: std::sync::LazyLock<Regex> = std::sync::LazyLock::new(|| {
            let unit_tests = r"(?ms:^#\[cfg\(test\)\]\nmod \w+ \{.*?^\})";
            let literals = r##"(?s:\br#".*?"#|\br"[^"]*"|"(\\.|[^"\\])*"|'(\\.|[^'\\])')"##;
            Regex::new(&format!("{unit_tests}|//.*|{literals}")).unwrap()
        });
        Self { path: path.to_owned(), code: NOT_CODE.replace_all(text, "").into_owned() }
    }

    fn folder(&self) -> &str {
        self.path.split('/').next().unwrap()
    }
}

/// Every file in the folders of `src/`, apart from tests, which may import upward.
fn source_files() -> Vec<SourceFile> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut files = Vec::new();
    let mut pending = vec![root.clone()];
    while let Some(path) = pending.pop() {
        if path.file_stem().unwrap() == "tests" {
            continue;
        }
        if path.is_dir() {
            pending.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|it| it == "rs") && path.parent() != Some(&root) {
            let name = path.strip_prefix(&root).unwrap().to_str().unwrap();
            files.push(SourceFile::new(name, &fs::read_to_string(&path).unwrap()));
        }
    }
    assert!(LAYERS.iter().all(|layer| files.iter().any(|file| file.folder() == *layer)), "a layer has no files");
    files
}

fn upward_imports(files: &[SourceFile]) -> Vec<String> {
    let import = Regex::new(r"\b(crate::|(?:super::)+)(\w+|\{|\*)").unwrap();
    let rank = |folder: &str| LAYERS.iter().position(|layer| *layer == folder);
    let mut faults = Vec::new();
    for file in files {
        let Some(own_rank) = rank(file.folder()) else {
            faults.push(format!("{} is in no layer; add its folder to LAYERS", file.path));
            continue;
        };
        let depth = file.path.trim_end_matches("/mod.rs").split('/').count();
        for (_, [start, target]) in import.captures_iter(&file.code).map(|found| found.extract()) {
            let starts_at_the_root = start == "crate::" || start.matches("super").count() >= depth;
            // A group such as `crate::{a, b}` has no rank, and is refused because it could hide any folder.
            if starts_at_the_root && rank(target).is_none_or(|rank| rank > own_rank) {
                faults.push(format!("{} imports {target}, which is not a lower layer", file.path));
            }
        }
    }
    faults
}

fn side_effects(files: &[SourceFile]) -> Vec<String> {
    let client_or_runtime =
        r"\b(tokio|futures|axum|kube_runtime|async|Client)\b|\bkube::(api|client|runtime|Api|Config)\b";
    let clock = r"\b(Instant|SystemTime)\b|::now(_utc)?\b";
    let effect = Regex::new(&format!(r"{client_or_runtime}|{clock}|\bstd::(fs|net|env|process|thread)\b")).unwrap();
    let mut faults = Vec::new();
    for file in files.iter().filter(|file| !IMPURE_LAYERS.contains(&file.folder())) {
        let used = effect.find_iter(&file.code).map(|found| found.as_str());
        let forbidden = used.filter(|name| !(file.path == FILE_READER && *name == "std::fs"));
        faults.extend(forbidden.map(|name| format!("{} uses {name}", file.path)));
    }
    faults
}

/// A type inside a function is indented, and so does not count.
fn types_defined_twice(files: &[SourceFile]) -> Vec<String> {
    let definition = Regex::new(r"(?m)^(?:pub(?:\([^)]*\))? )?(?:struct|enum|trait|type) (\w+)").unwrap();
    let mut places = BTreeMap::<&str, Vec<&str>>::new();
    for file in files {
        for (_, [name]) in definition.captures_iter(&file.code).map(|found| found.extract()) {
            places.entry(name).or_default().push(&file.path);
        }
    }
    places.retain(|_, paths| paths.len() > 1);
    places.into_iter().map(|(name, paths)| format!("{name} is defined in {}", paths.join(" and "))).collect()
}

#[test]
fn a_folder_imports_only_lower_folders() {
    assert_eq!(upward_imports(&source_files()), [""; 0]);
}

#[test]
fn pure_folders_use_no_client_clock_or_runtime() {
    assert_eq!(side_effects(&source_files()), [""; 0]);
}

#[test]
fn no_type_name_is_defined_twice() {
    assert_eq!(types_defined_twice(&source_files()), [""; 0]);
}

#[test]
fn the_checks_find_a_broken_rule_and_pass_over_what_is_allowed() {
    let cases = [
        ("api/a.rs", "use crate::merge::Layer;", 1),
        ("api/a.rs", "fn f() { super::super::cli::main() }", 1),
        ("api/mod.rs", "use super::merge;", 1),
        ("api/a.rs", "use crate::{cli, pod};", 1),
        ("utils/a.rs", "", 1),
        ("api/a.rs", "use crate::pod::text;\nuse super::environment;\n// crate::cli", 0),
        ("api/a.rs", "#[cfg(test)]\nmod tests {\n    use crate::cli;\n}\n", 0),
        ("fleet/a.rs", "let now = Timestamp::now();", 1),
        ("fleet/a.rs", "use std::time::{Duration, Instant};", 1),
        ("fleet/a.rs", "use kube::{Client, ResourceExt};\nuse tokio::sync;", 2),
        ("manifest/a.rs", "use std::fs;", 1),
        (FILE_READER, "use std::fs;", 0),
        ("fleet/a.rs", "let word = \"tokio\";", 0),
        ("cluster/a.rs", "use tokio::sync;", 0),
        ("cli/a.rs", "pub(super) enum Taken {}", 1),
        ("cli/a.rs", "fn f() {\n    struct Taken;\n}", 0),
    ];
    for (path, text, expected) in cases {
        let files = [SourceFile::new("pod/b.rs", "pub struct Taken;"), SourceFile::new(path, text)];
        let faults = [upward_imports(&files), side_effects(&files), types_defined_twice(&files)].concat();
        assert_eq!(faults.len(), expected, "{path}: {text}: {faults:?}");
    }
}
