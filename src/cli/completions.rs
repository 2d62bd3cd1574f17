//! `bestsub completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::Session;
use crate::Result;

/// Print a script that completes commands and flags in your shell
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  bestsub completions bash > ~/.local/share/bash-completion/completions/bestsub"
)]
pub struct Arguments {
    /// The shell
    shell: Shell,
}

impl Arguments {
    pub fn run(self, session: &Session) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut super::Arguments::command(), "bestsub", &mut script);
        session.print(|out| out.write_all(&script))
    }
}
