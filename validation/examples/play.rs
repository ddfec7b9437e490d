//! The player is an example because `cargo install --git URL` refuses to choose between two
//! packages with binaries.

fn main() -> std::process::ExitCode {
    validation::main()
}
