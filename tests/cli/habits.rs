//! What holds for every command.

use crate::shell;

#[test]
fn each_commands_help_has_an_example() {
    let help = shell::run("podtailor --help").stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands = Vec::from_iter(listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next()));
    assert!(commands.contains(&"explain"), "{help}");
    for command in commands.into_iter().filter(|command| !["help", ""].contains(command)) {
        let help = shell::run(&format!("podtailor {command} --help")).stdout;
        let examples = help.split_once("\nExample").unwrap_or_default().1;
        assert!(examples.contains(&format!("podtailor {command}")), "{help}");
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    // Each prints more than a pipe holds.
    for command in ["crds", "render $(printf -- '-f docs/examples/web.yaml %.0s' {1..300})"] {
        let outcome = shell::run(&format!("podtailor {command} | true"));
        assert_eq!((outcome.code, &*outcome.stderr), (Some(0), ""), "{command}");
    }
}

#[test]
fn bash_completes_a_command() {
    let script = "source <(podtailor completions bash); COMP_WORDS=(podtailor exp); COMP_CWORD=1; \
                  _podtailor podtailor exp podtailor; echo \"${COMPREPLY[@]}\"";
    assert_eq!(shell::run(script).stdout, "explain\n");
}

#[test]
fn a_command_that_needs_a_cluster_says_so() {
    for command in ["explain pod/web", "render --live -f docs/examples/web.yaml"] {
        shell::run(&format!("podtailor {command}")).assert_refused("kubeconfig");
    }
}

#[test]
fn colour_follows_the_usual_variables() {
    let diff = "podtailor render --diff -f docs/examples/policies.yaml -f docs/examples/web.yaml";
    assert!(shell::run(&format!("CLICOLOR_FORCE=1 {diff}")).stdout.contains("\u{1b}[32m+"));
    assert!(!shell::run(&format!("env -u CLICOLOR_FORCE {diff}")).stdout.contains('\u{1b}'));
}

#[test]
fn commands_take_nothing_from_the_operator_but_run() {
    let uses = shell::run("grep -rhoE 'operator::[a-zA-Z_{]+' src/cli | sort -u");
    assert_eq!(uses.stdout, "operator::run\n");
}
