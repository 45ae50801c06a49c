//! Runs the `shell-session` blocks of the manual as a reader would, one page after another.

#[path = "../../../tests/cli/examples.rs"]
mod examples;

use std::path::Path;

use self::examples::{Example, examples, matches};
use crate::harness::*;

/// These wait for whole rollouts.
const LONG_PAGES: [&str; 2] = ["docs/guides/ca-bundle-and-pull-secret.md", "docs/guides/change-a-policy-safely.md"];

pub async fn guides_with_rollouts_print_what_they_show(t: &Sandbox) -> Result<()> {
    for page in LONG_PAGES {
        follow(t, page).await?;
    }
    Ok(())
}

pub async fn every_other_page_prints_what_it_shows(t: &Sandbox) -> Result<()> {
    let pages = t.run("grep", &["-rlE", "^ *```shell-session", "docs"]).await?.success()?;
    for page in pages.lines().filter(|page| !LONG_PAGES.contains(page)) {
        follow(t, page).await?;
    }
    Ok(())
}

/// The commands run in a folder that looks like the repository's root, so that the files which they write go elsewhere.
pub async fn follow(t: &Sandbox, page: &str) -> Result<()> {
    let folder = tempfile::tempdir_in(t.folder())?;
    for name in ["charts", "config", "docs"] {
        std::os::unix::fs::symlink(repository(name), folder.path().join(name))?;
    }
    let podtailor = podtailor_path();
    let programs = Path::new(&podtailor).parent().context("podtailor is in no folder")?.display();
    for Example { command, shown } in examples(&std::fs::read_to_string(repository(page))?, "```shell-session") {
        let script = format!("PATH='{programs}':$PATH; set -o pipefail; exec 2>&1; {command}");
        let output = Output::of(t.command("bash", &["-c", &script])?.current_dir(&folder)).await?;
        let printed = Vec::from_iter(output.stdout.lines().map(str::trim_end));
        ensure!(output.code == 0 && matches(&shown, &printed), "{page}: $ {command}\n{output}");
    }
    Ok(())
}
