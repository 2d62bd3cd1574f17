//! The distribution of a score over replicates.
//!
//! A score is a ratio of small counts, so it takes few values. Counting each value gives exact quartiles
//! in memory that does not grow with the replicates.

use serde::{Deserialize, Serialize};

use crate::Status;

/// The five numbers of a box plot. Quartiles interpolate as R's `quantile` does.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Quartiles {
    /// The least value.
    pub min: f64,
    /// The first quartile.
    pub lower: f64,
    /// The median.
    pub median: f64,
    /// The third quartile.
    pub upper: f64,
    /// The greatest value.
    pub max: f64,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Distribution {
    /// Ascending values, and how often each was seen.
    counts: Vec<(f64, usize)>,
    total: usize,
}

/// Values that are all at hand need only one sort, however many of them differ.
impl FromIterator<f64> for Distribution {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut values = Vec::from_iter(values);
        values.sort_unstable_by(f64::total_cmp);
        let counts = values.chunk_by(|a, b| a == b).map(|equal| (equal[0], equal.len())).collect();
        Self { counts, total: values.len() }
    }
}

impl Distribution {
    /// Counts the value, unless it is undefined.
    pub fn add(&mut self, value: impl Into<Option<f64>>) {
        let Some(value) = value.into() else { return };
        match self.counts.binary_search_by(|(seen, _)| seen.total_cmp(&value)) {
            Ok(place) => self.counts[place].1 += 1,
            Err(place) => self.counts.insert(place, (value, 1)),
        }
        self.total += 1;
    }

    pub fn count(&self) -> usize {
        self.total
    }

    pub fn mean(&self) -> Option<f64> {
        (self.total > 0).then(|| self.sum_of(|value| value) / self.total as f64)
    }

    pub fn standard_deviation(&self) -> Option<f64> {
        let mean = self.mean().filter(|_| self.total > 1)?;
        let spread = if self.counts.len() == 1 { 0.0 } else { self.sum_of(|value| (value - mean).powi(2)) };
        Some((spread / (self.total - 1) as f64).sqrt())
    }

    /// The Monte Carlo error of the mean.
    pub fn standard_error(&self) -> Option<f64> {
        Some(self.standard_deviation()? / (self.total as f64).sqrt())
    }

    pub fn quartiles(&self) -> Option<Quartiles> {
        let [min, lower, median, upper, max] = [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| self.quantile(share));
        Some(Quartiles { min: min?, lower: lower?, median: median?, upper: upper?, max: max? })
    }

    pub fn quantile(&self, share: f64) -> Option<f64> {
        let rank = share * self.total.checked_sub(1)? as f64;
        let (below, above) = (self.at_rank(rank.floor() as usize)?, self.at_rank(rank.ceil() as usize)?);
        Some(below + rank.fract() * (above - below))
    }

    fn at_rank(&self, rank: usize) -> Option<f64> {
        let mut passed = 0;
        self.counts.iter().find_map(|&(value, count)| {
            passed += count;
            (passed > rank).then_some(value)
        })
    }

    fn sum_of(&self, term: impl Fn(f64) -> f64) -> f64 {
        self.counts.iter().map(|&(value, count)| term(value) * count as f64).sum()
    }
}

/// The share of these searches that were proved optimal, if there was any search.
pub(crate) fn share_proved(statuses: impl IntoIterator<Item = Status>) -> Option<f64> {
    Distribution::from_iter(statuses.into_iter().map(|status| f64::from(status == Status::Optimal))).mean()
}
