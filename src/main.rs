//! The `podtailor` binary.

/// A pod is a tree of small allocations, and the C library's allocator took a third of the webhook's time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    podtailor::cli::main()
}
