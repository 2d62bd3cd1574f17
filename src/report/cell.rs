//! The values in a table.

use super::text::{percent, printable, significant};

/// A value in a table. People see numbers rounded; CSV has them in full.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Cell {
    Missing,
    /// Words, which stay words in every format.
    Text(String),
    Integer(u64),
    /// A number, shown with four significant digits.
    Number(f64),
    /// A number, and how it is shown.
    Rounded(f64, String),
}

impl Cell {
    /// A number shown with this many decimals.
    pub fn fixed(value: impl Into<Option<f64>>, decimals: usize) -> Self {
        Self::rounded(value, |value| format!("{value:.decimals$}"))
    }

    /// A share, shown as a percentage with this many decimals.
    pub fn percent(share: impl Into<Option<f64>>, decimals: usize) -> Self {
        Self::rounded(share, |share| percent(share, decimals))
    }

    /// A number shown in any other way.
    pub fn rounded(value: impl Into<Option<f64>>, show: impl FnOnce(f64) -> String) -> Self {
        value
            .into()
            .filter(|value| !value.is_nan())
            .map_or(Self::Missing, |value| Self::Rounded(value, show(value)))
    }

    pub(super) fn shown(&self) -> String {
        match self {
            Self::Missing => "-".into(),
            Self::Text(text) | Self::Rounded(_, text) => printable(text),
            Self::Integer(value) => value.to_string(),
            Self::Number(value) => significant(*value, 4),
        }
    }
}

impl From<f64> for Cell {
    fn from(value: f64) -> Self {
        if value.is_nan() { Self::Missing } else { Self::Number(value) }
    }
}

impl From<u64> for Cell {
    fn from(value: u64) -> Self {
        Self::Integer(value)
    }
}

impl From<usize> for Cell {
    fn from(value: usize) -> Self {
        Self::Integer(value as u64)
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Missing, Into::into)
    }
}
