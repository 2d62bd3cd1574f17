//! Sets of sizes as users write them: `5`, `1..15`, `2,4,8`. They are stored as that text.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::option;
use crate::options::{Item, Written};
use crate::{Error, Result};

/// No data set has more terms, so a larger size is a slip that would only fill the memory.
const LARGEST_SIZE: usize = 10_000_000;

/// Numbers of terms, ascending and not empty: `5`, `1..15` (ends included), `2,4,8` or a mixture.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "Written<usize>")]
pub struct Sizes(Vec<usize>);

impl Sizes {
    /// The given sizes, in any order.
    pub fn new(sizes: impl IntoIterator<Item = usize>) -> Result<Self> {
        let mut sizes: Vec<usize> = sizes.into_iter().collect();
        sizes.sort_unstable();
        sizes.dedup();
        if sizes.is_empty() {
            Err(Error::input(format!("{} needs at least one size", option("k"))))
        } else {
            Ok(Self(sizes))
        }
    }

    /// The sizes, ascending.
    pub fn as_slice(&self) -> &[usize] {
        &self.0
    }

    /// The largest size.
    pub fn largest(&self) -> usize {
        self.0[self.0.len() - 1]
    }
}

impl fmt::Display for Sizes {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let runs = self.0.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
            [first, .., last] => format!("{first}..{last}"),
            _ => run[0].to_string(),
        });
        formatter.write_str(&runs.collect::<Vec<_>>().join(","))
    }
}

impl FromStr for Sizes {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let unreadable = || Error::input(format!("'{text}' is not a set of sizes: write 5, 1..15 or 2,4,8"));
        let size = |part: &str| part.trim().parse().ok().filter(|size| *size <= LARGEST_SIZE);
        let mut sizes = Vec::new();
        for part in text.split(',') {
            let (first, last) = part.split_once("..").unwrap_or((part, part));
            let ends = size(first).zip(size(last)).filter(|(first, last)| first <= last);
            let (first, last): (usize, usize) = ends.ok_or_else(unreadable)?;
            sizes.extend(first..=last);
        }
        Self::new(sizes)
    }
}

impl Item for Sizes {
    fn read(text: &str) -> Result<Self, String> {
        text.parse().map_err(|error: Error| error.to_string())
    }
}

impl TryFrom<Written<usize>> for Sizes {
    type Error = Error;

    fn try_from(written: Written<usize>) -> Result<Self> {
        written.read("sizes such as 5, \"1..15\" or [2, 4, 8]", Self::new)
    }
}

impl From<Sizes> for String {
    fn from(sizes: Sizes) -> Self {
        sizes.to_string()
    }
}
