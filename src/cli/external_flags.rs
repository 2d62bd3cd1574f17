//! The user's own methods, as programs.

use crate::error::require_all;
use crate::method::Method;
use crate::{Error, Result};

#[derive(clap::Args)]
#[command(next_help_heading = "Your own method")]
pub struct ExternalFlags {
    /// Add a method that a program computes, as in mine='python3 mine.py'; repeat for more. No shell is used
    #[arg(long, value_name = "NAME=COMMAND")]
    external: Vec<String>,
    /// Seconds for such a program on one data set, after which it counts as failed
    #[arg(
        long,
        value_name = "SECONDS",
        default_value_t = 60.0,
        requires = "external",
        allow_negative_numbers = true
    )]
    external_timeout: f64,
}

/// A built-in method, or a name that `--external` has yet to give a meaning.
pub fn any_method(text: &str) -> Result<Method> {
    Method::stored(text)
}

impl ExternalFlags {
    /// The listed methods, and after them the programs that they do not name.
    pub fn added_to(&self, listed: &[Method]) -> Result<Vec<Method>> {
        require_all([(self.external_timeout > 0.0, "--external-timeout must be positive")])?;
        let mut own: Vec<Method> = Vec::new();
        for text in &self.external {
            let parts =
                text.split_once('=').and_then(|(name, command)| Some((name.trim(), shlex::split(command)?)));
            let (name, words) = parts.ok_or_else(|| {
                Error::input(format!("--external needs NAME=COMMAND, with its quotes closed, not '{text}'"))
            })?;
            require_all([(
                own.iter().all(|other| other.name() != name),
                format!("--external names {name} twice"),
            )])?;
            own.push(Method::external(name, words, self.external_timeout)?);
        }
        let known = |method: &Method| {
            own.iter().find(|own| *own == method).copied().map_or_else(|| method.to_string().parse(), Ok)
        };
        listed
            .iter()
            .map(known)
            .chain(own.iter().filter(|own| !listed.contains(own)).copied().map(Ok))
            .collect()
    }
}
