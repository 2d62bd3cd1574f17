//! The `bestsub` command.

fn main() -> std::process::ExitCode {
    bestsub::cli::run(std::env::args_os()).into()
}
