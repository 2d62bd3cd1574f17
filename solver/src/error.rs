/// Why a problem could not be solved. Reaching a limit is a [`Status`](crate::Status), not an error.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The data or the request make no sense, or the back end cannot express them.
    #[error("{0}")]
    Invalid(String),
    /// The back end itself failed.
    #[error("{0}")]
    Backend(String),
}

impl Error {
    pub(crate) fn no_subset() -> Self {
        Self::Backend("the search found no subset".into())
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid(message.into())
    }
}
