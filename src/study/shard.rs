//! A study divided among machines.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

/// One of several equal parts of a study, written `3/20`. Replicates are dealt to the parts in turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    number: usize,
    of: usize,
}

impl Shard {
    pub(super) const WHOLE: Self = Self { number: 1, of: 1 };

    /// Whether the shard holds the replicate at this place among those of all scenarios.
    pub(super) fn holds(self, place: usize) -> bool {
        place % self.of == self.number - 1
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers = text.split_once('/').and_then(|(number, of)| number.parse().ok().zip(of.parse().ok()));
        match numbers {
            Some((number, of)) if (1..=of).contains(&number) => Ok(Self { number, of }),
            _ => Err(Error::input(format!(
                "'{text}' is not a shard: write i/N with i from 1 to N, as in 3/20"
            ))),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.number, self.of)
    }
}
