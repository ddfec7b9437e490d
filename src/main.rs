//! The `stampede` command.

fn main() -> std::process::ExitCode {
    stampede_sim::command_line()
}
