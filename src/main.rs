//! The `podtailor` binary.

fn main() -> std::process::ExitCode {
    podtailor::cli::main()
}
