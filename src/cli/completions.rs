//! `stampede completions`.

use clap::CommandFactory;

use super::{Cli, Error, Exit, console};

/// Print the script that completes commands and flags in a shell
#[derive(clap::Args)]
pub(super) struct CompletionsArgs {
    shell: clap_complete::Shell,
}

impl CompletionsArgs {
    pub fn execute(self) -> Result<Exit, Error> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "stampede", &mut script);
        console::print(script)?;
        Ok(Exit::Done)
    }
}
