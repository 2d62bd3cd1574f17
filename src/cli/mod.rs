//! The command line: arguments in, a library call, a report out.

mod compare;
mod completions;
mod data_flags;
mod design_flags;
mod external_flags;
mod fit;
mod flags;
mod model_flags;
mod output;
mod predict;
mod proof_flags;
mod session;
mod simulate;
mod stability;
mod study;
mod table_flags;
mod validate;

use std::ffi::OsString;
use std::io::Write;

use clap::error::ErrorKind;
use clap::{Parser, Subcommand};

use crate::{Error, Result};
use session::{INTERRUPTED, Session, SessionFlags, as_flag, in_flags};

const SUCCESS: u8 = 0;
const FAILURE: u8 = 1;
const BAD_INPUT: u8 = 2;

/// Variable selection: best subsets with a proof of optimality, stepwise, elastic net and stability.
#[derive(Parser)]
#[command(name = "bestsub", bin_name = "bestsub", version, max_term_width = 100, disable_help_flag = true)]
#[command(after_help = "Example:\n  bestsub fit data/diabetes.csv -y y --select bic")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    session: SessionFlags,
    /// Print help
    #[arg(long, short, global = true, action = clap::ArgAction::HelpShort)]
    help: (),
}

#[derive(Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is one value in a run")]
enum Command {
    Fit(fit::Arguments),
    Predict(predict::Arguments),
    Compare(compare::Arguments),
    Simulate(simulate::Arguments),
    Stability(Box<stability::Arguments>),
    Validate(Box<validate::Arguments>),
    Study(study::Arguments),
    Completions(completions::Arguments),
}

impl Command {
    fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Fit(arguments) => arguments.run(session),
            Self::Predict(arguments) => arguments.run(session),
            Self::Compare(arguments) => arguments.run(session),
            Self::Simulate(arguments) => arguments.run(session),
            Self::Stability(arguments) => arguments.run(session),
            Self::Validate(arguments) => arguments.run(session),
            Self::Study(arguments) => arguments.run(session),
            Self::Completions(arguments) => arguments.run(session),
        }
    }
}

/// Runs the command with these arguments, the program's name first, and returns its exit status.
///
/// The status is 0 with a result, 2 for bad usage or input, 130 after Ctrl-C and 1 otherwise.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    let command_line: Vec<OsString> = arguments.into_iter().map(Into::into).collect();
    let Arguments { command, session, .. } = match Arguments::try_parse_from(&command_line) {
        Ok(arguments) => arguments,
        Err(usage)
            if usage.use_stderr() && usage.kind() != ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand =>
        {
            return fail(&Error::input(in_one_line(&usage)));
        }
        Err(help) => {
            let _ = help.print();
            return if help.use_stderr() { BAD_INPUT } else { SUCCESS };
        }
    };
    session.run(command_line, |session| command.run(session)).map_or_else(|error| fail(&error), |()| SUCCESS)
}

/// The cause of a usage error and any tip, without the summary of usage.
fn in_one_line(usage: &clap::Error) -> String {
    let text = usage.to_string();
    let parts = text.trim_start_matches("error: ").split("\n\n");
    let parts =
        parts.take_while(|part| !part.starts_with("Usage:") && !part.starts_with("For more information"));
    parts.map(|part| part.split_whitespace().collect::<Vec<_>>().join(" ")).collect::<Vec<_>>().join("; ")
}

/// Tells the user, and gives the exit status.
fn fail(error: &Error) -> u8 {
    let (prefix, status) = match error {
        Error::Interrupted => ("", INTERRUPTED),
        Error::Input(_) | Error::Degenerate { .. } => ("error: ", BAD_INPUT),
        Error::Io { .. } | Error::Failed(_) => ("error: ", FAILURE),
    };
    let _ = writeln!(std::io::stderr(), "{prefix}{}", in_flags(&error.message()));
    status
}
