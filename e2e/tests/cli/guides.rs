//! Runs the `shell-session` blocks of the manual as a reader would, one page after another.

#[path = "../../../tests/cli/examples.rs"]
mod examples;

use self::examples::{Example, examples, matches};
use crate::harness::{Result, Sandbox, ensure, repository};

pub async fn every_command_prints_what_its_page_shows(t: &Sandbox) -> Result<()> {
    let pages = t.run("grep", &["-rlE", "^ *```shell-session", "docs"]).await?.success()?;
    let podtailor = env!("CARGO_BIN_EXE_podtailor");
    for name in pages.lines() {
        let page = std::fs::read_to_string(repository(name))?;
        for Example { command, shown } in examples(&page, "```shell-session") {
            let script = format!("podtailor() {{ '{podtailor}' \"$@\"; }}; set -o pipefail; exec 2>&1; {command}");
            let output = t.run("bash", &["-c", &script]).await?;
            let printed = Vec::from_iter(output.stdout.lines().map(str::trim_end));
            ensure!(output.code == 0 && matches(&shown, &printed), "{name}: $ {command}\n{output}");
        }
    }
    Ok(())
}
