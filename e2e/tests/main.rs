//! End-to-end tests, on the local cluster with the operator installed by its chart. Run them with `make e2e`.

mod harness;

mod cli;
mod copies;
mod defaults;
mod dist;
mod environment;
mod install;
mod operations;
mod readiness;
mod rollout;
mod scenarios;
mod upgrade;
mod world;

fn main() -> std::process::ExitCode {
    if upgrade::is_asked_for() {
        return harness::run(upgrade::tests());
    }
    if dist::is_asked_for() {
        return harness::run(dist::tests());
    }
    if world::is_asked_for() {
        return harness::run(world::tests());
    }
    let areas = [
        rollout::tests(),
        copies::tests(),
        readiness::tests(),
        environment::tests(),
        defaults::tests(),
        cli::tests(),
        scenarios::tests(),
        operations::tests(),
        install::tests(),
    ];
    harness::run(areas.into_iter().flatten().collect())
}
