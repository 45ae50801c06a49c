//! Runs a command line in bash, from the repository's root, with the built binary on the PATH and no cluster.

use std::fmt;
use std::io::{Read, Seek, Write};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// Far more than anything takes: only a command that hangs waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// Every command that reads manifests with no cluster.
pub const OFFLINE_COMMANDS: [&str; 5] = ["render", "render --diff", "explain", "convert", "status --local"];

#[derive(Debug, PartialEq)]
pub struct Outcome {
    /// None when a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(line: &str) -> Outcome {
    feed(line, "")
}

/// [`run`], with this standard input.
pub fn feed(line: &str, input: impl AsRef<[u8]>) -> Outcome {
    let [mut stdin, stdout, stderr] = [(); 3].map(|()| tempfile::tempfile().unwrap());
    stdin.write_all(input.as_ref()).unwrap();
    stdin.rewind().unwrap();
    // `make dist-check` names the binary of a release.
    let binary = std::env::var("PODTAILOR_CLI").unwrap_or(env!("CARGO_BIN_EXE_podtailor").to_owned());
    let folder = Path::new(&binary).parent().unwrap();
    let mut child = Command::new("bash")
        .args(["-o", "pipefail", "-c", line])
        .current_dir(ROOT)
        .env("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()))
        .env("KUBECONFIG", "tests/cli/no-such-kubeconfig")
        .env_remove("KUBERNETES_SERVICE_HOST")
        .stdin(stdin)
        .stdout(stdout.try_clone().unwrap())
        .stderr(stderr.try_clone().unwrap())
        .spawn()
        .unwrap();
    let start = Instant::now();
    while child.try_wait().unwrap().is_none() && start.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(2));
    }
    child.kill().unwrap();
    let code = child.wait().unwrap().code();
    let [stdout, stderr] = [stdout, stderr].map(|mut file| {
        let mut text = String::new();
        file.rewind().unwrap();
        file.read_to_string(&mut text).unwrap();
        text
    });
    Outcome { code, stdout, stderr }
}

pub fn read(path: &str) -> String {
    std::fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

impl Outcome {
    /// The items that `-o json` printed.
    #[track_caller]
    pub fn items(&self) -> Vec<Value> {
        assert_eq!(self.code, Some(0), "{self}");
        serde_json::from_str::<Value>(&self.stdout).unwrap()["items"].as_array().unwrap().clone()
    }

    /// Asserts that the command refused its input in these words, and printed no result.
    #[track_caller]
    pub fn assert_refused(&self, words: &str) {
        assert!(self.code == Some(2) && self.stdout.is_empty() && self.stderr.contains(words), "{words:?} in {self}");
    }
}

/// The form of the golden files.
impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let code = self.code.map_or("none: a signal ended it".to_owned(), |code| code.to_string());
        write!(formatter, "exit code {code}\n--- stderr\n{}--- stdout\n{}", self.stderr, self.stdout)
    }
}
