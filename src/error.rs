mod message;

use std::fmt::Display;
use std::path::PathBuf;

pub use message::Message;
pub(crate) use message::{as_key, option, option_set, unspelled};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, in one line that names the cause and the place.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The data or the settings are at fault.
    #[error("{0}")]
    Input(Message),
    /// The model cannot be estimated on these rows. Resampling counts these by cause and goes on.
    #[error("{message}")]
    Degenerate {
        /// The kind of trouble.
        cause: Degeneracy,
        /// The trouble in words, with the terms concerned.
        message: Message,
    },
    /// A file could not be written, or could not be read once opened.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        source: std::io::Error,
    },
    /// The work was interrupted before there was anything to return.
    #[error("interrupted")]
    Interrupted,
    /// Anything else, such as a failure in a back end.
    #[error("{0}")]
    Failed(String),
}

/// Why a model cannot be estimated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Degeneracy {
    /// Predictors separate the classes, or a Cox likelihood is monotone: a coefficient is infinite.
    Separation,
    /// No row has an event.
    NoEvents,
    /// Every row is in one class.
    OneClass,
    /// The response does not vary.
    ConstantResponse,
    /// A column is a combination of others.
    Aliased,
    /// No row has some level of a factor.
    MissingLevel,
    /// There are too few rows for the coefficients.
    TooFewRows,
    /// The iterations did not converge.
    NotConverged,
    /// A user's own method gave an error, no answer or nonsense.
    MethodFailed,
}

impl Degeneracy {
    /// Whether it only leaves a redundant column without an estimate, in a fit that is otherwise an ordinary one.
    pub fn is_redundancy(self) -> bool {
        matches!(self, Self::Aliased | Self::MissingLevel)
    }

    /// This trouble as an error, unless all is well.
    pub(crate) fn unless(self, is_well: bool, message: impl Into<Message>) -> Result<()> {
        if is_well { Ok(()) } else { Err(Error::Degenerate { cause: self, message: message.into() }) }
    }
}

impl Error {
    /// Bad data or settings.
    pub fn input(message: impl Into<Message>) -> Self {
        Self::Input(message.into())
    }

    /// The text, for an interface to spell the options in it.
    pub fn message(&self) -> Message {
        match self {
            Self::Input(message) | Self::Degenerate { message, .. } => message.clone(),
            other => other.to_string().into(),
        }
    }

    /// The error as bad input at this place.
    pub(crate) fn within(self, place: impl Display) -> Self {
        Self::input(format!("{place}: {:#}", self.message()))
    }
}

/// Refuses the input with the first of these demands that is not met.
pub(crate) fn require_all(demands: impl IntoIterator<Item = (bool, impl Into<Message>)>) -> Result<()> {
    demands.into_iter().find(|(met, _)| !met).map_or(Ok(()), |(_, demand)| Err(Error::input(demand)))
}

/// Sets apart a degeneracy, which belongs to one data set and so must not stop the work on others.
pub(crate) fn excused<T>(result: Result<T>) -> Result<Result<T, Degeneracy>> {
    match result {
        Err(Error::Degenerate { cause, .. }) => Ok(Err(cause)),
        other => other.map(Ok),
    }
}

impl From<bestsub_solver::Error> for Error {
    fn from(error: bestsub_solver::Error) -> Self {
        match error {
            bestsub_solver::Error::Invalid(message) => Self::input(message),
            bestsub_solver::Error::Backend(message) => Self::Failed(message),
        }
    }
}
