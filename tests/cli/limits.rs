//! Input past each limit is refused before it can use much memory.

use crate::shell::{self, OFFLINE_COMMANDS};

/// Only Linux lets a shell cap a process's memory.
const CAP: &str = if cfg!(target_os = "linux") { "ulimit -v 1048576;" } else { "" };
const POD: &str = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  containers: [{name: a, image: a}]\n";

#[track_caller]
fn assert_all_refuse(input: &str, words: &str) {
    for command in OFFLINE_COMMANDS {
        shell::feed(&format!("{CAP} podtailor {command} -f -"), input).assert_refused(words);
    }
}

#[test]
fn an_endless_stream_is_refused() {
    shell::run(&format!("{CAP} podtailor render -f - < <(yes '# padding')")).assert_refused("limit of 256 MiB");
    shell::run(&format!("{CAP} podtailor convert -f /dev/zero")).assert_refused("limit of 256 MiB");
}

#[test]
fn the_size_limit_is_for_all_files_together() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let path = file.path().display();
    for (mebibytes, files) in [(4096, format!("-f {path}")), (129, format!("-f {path} -f {path}"))] {
        file.as_file().set_len(mebibytes << 20).unwrap();
        shell::run(&format!("{CAP} podtailor status --local {files}")).assert_refused("limit of 256 MiB");
    }
}

#[test]
fn deep_nesting_is_refused_in_every_syntax() {
    let indented: String = (1..200).map(|depth| format!("{}a:\n", "  ".repeat(depth))).collect();
    let json = format!("{{\"a\": {}{}}}", "[".repeat(100_000), "]".repeat(100_000));
    let yaml = [indented, format!("  a: {}", "[".repeat(100_000)), format!("  a:\n  {}x", "- ".repeat(100_000))];
    for input in yaml.map(|deep| format!("{POD}{deep}")).into_iter().chain([json]) {
        assert_all_refuse(&input, "limit of 100 levels");
    }
}

#[test]
fn nesting_at_the_limit_is_rendered() {
    let input = format!("{POD}  a: {}{}", "[".repeat(98), "]".repeat(98));
    assert_eq!(shell::feed(&format!("{CAP} podtailor render -f - -o json"), input).items().len(), 1);
}

#[test]
fn runaway_aliases_are_refused() {
    let tower = |level: fn(usize) -> String| -> String { (1..40).map(level).collect() };
    let of_lists = tower(|n| format!("  k{n}: &k{n} [*k{0}, *k{0}, *k{0}]\n", n - 1));
    let of_merges = tower(|n| format!("  k{n}: &k{n} {{a: {{<<: *k{0}}}, b: {{<<: *k{0}}}}}\n", n - 1));
    let of_one_string = format!("  a: &a {}\n  b: [{}]", "x".repeat(100_000), "*a,".repeat(20_000));
    for aliases in [of_lists, of_merges, of_one_string] {
        assert_all_refuse(&format!("{POD}  k0: &k0 {{a: b}}\n{aliases}"), "limit of 100 times the input's size");
    }
}

#[test]
fn padding_buys_no_more_than_two_million_aliased_values() {
    let tower: String = (1..8).map(|n| format!("  k{n}: &k{n} [{}]\n", format!("*k{},", n - 1).repeat(10))).collect();
    let input = format!("#{}\n{POD}  k0: &k0 {{a: 1}}\n{tower}", "0".repeat(1_000_000));
    assert_all_refuse(&input, "limit of 2000000 values");
}

#[test]
fn one_object_that_would_fill_the_memory_is_refused_before_it_is_built() {
    let maps = format!("  a: &a [{}]\n  b: [{}]", "{a: {a: {}}},".repeat(1000), "*a,".repeat(400));
    assert_all_refuse(&format!("#{}\n{POD}{maps}", "0".repeat(100_000)), "limit of 3 GiB");
}

/// Held all at once, these pods take over 300 MiB.
#[test]
#[cfg(target_os = "linux")]
fn objects_are_not_all_held_at_once() {
    let pod = format!("{POD}  a: &a [{}]\n  b: [{}]\n---\n", "{a: 1},".repeat(50), "*a,".repeat(9));
    for command in ["render", "explain"] {
        let outcome = shell::feed(&format!("ulimit -d 102400; podtailor {command} -f - | wc -l"), pod.repeat(1000));
        assert!(outcome.code == Some(0) && outcome.stdout.trim().parse::<u32>().unwrap() >= 1000, "{outcome}");
    }
}
