//! The `fixpoint` command. All of it is in `cli/`, where it can use the library's insides.

/// Cranelift and stage0 spend much of their time allocating.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    fixpoint::cli::main()
}
