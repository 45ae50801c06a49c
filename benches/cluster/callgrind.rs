//! A program that runs under valgrind's callgrind, which counts the instructions that it executes in user space.

use std::ffi::OsStr;
use std::fs::File;
use std::path::PathBuf;

use tempfile::TempDir;
use tokio::process::{Child, Command};

use crate::harness::*;

/// The program is killed when this is dropped.
pub struct Counted {
    process: Child,
    /// Holds the program's log, callgrind's dumps and the pipes that vgdb talks through.
    folder: TempDir,
    dumps: usize,
}

pub fn valgrind() -> Result<PathBuf> {
    let path = std::env::var_os("VALGRIND").map(PathBuf::from).filter(|path| path.is_file());
    path.context("VALGRIND does not name valgrind's program; run `make bench FILTER=instructions`, which fetches it")
}

impl Counted {
    /// The program gets only these environment variables, so that the user's, such as `RUST_LOG`, change no count.
    pub fn start(t: &Sandbox, program: impl AsRef<OsStr>, arguments: &[&str], env: &[(&str, &str)]) -> Result<Self> {
        let folder = tempfile::tempdir_in(t.folder())?;
        let log = File::create(folder.path().join("log"))?;
        let process = Command::new(valgrind()?)
            .args(["--tool=callgrind", "--callgrind-out-file=counts", &pipes_option(&folder)])
            .arg(program)
            .args(arguments)
            .env_clear()
            .envs(env.iter().copied())
            .current_dir(&folder)
            .stdout(log.try_clone()?)
            .stderr(log)
            .kill_on_drop(true)
            .spawn()
            .context("cannot run valgrind")?;
        Ok(Self { process, folder, dumps: 0 })
    }

    /// What the program and valgrind have printed.
    pub fn log(&self) -> String {
        std::fs::read_to_string(self.folder.path().join("log")).unwrap_or_default()
    }

    /// The instructions of all threads since the last call, or since the start.
    pub async fn take_count(&mut self) -> Result<f64> {
        let process = format!("--pid={}", self.process.id().context("the program has ended")?);
        let mut vgdb = Command::new(valgrind()?.with_file_name("vgdb"));
        Output::of(vgdb.args([&pipes_option(&self.folder), &process, "dump"])).await?.success()?;
        self.dumps += 1;
        let dump = std::fs::read_to_string(self.folder.path().join(format!("counts.{}", self.dumps)))?;
        let total = dump.lines().find_map(|line| line.strip_prefix("totals:")).context("the dump has no total")?;
        Ok(total.trim().parse()?)
    }
}

fn pipes_option(folder: &TempDir) -> String {
    format!("--vgdb-prefix={}/vgdb", folder.path().display())
}
