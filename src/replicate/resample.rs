//! Bootstrap samples and subsamples.

use rand::Rng;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::units::Units;
use super::{Draw, Source, random_stream};
use crate::data::{Dataset, Sample};
use crate::{Error, Result};

/// How rows are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Scheme {
    /// n rows with replacement.
    Bootstrap,
    /// This fraction of the rows, rounded down, without replacement.
    Subsample(f64),
}

/// Random resamples of a sample's rows, or of its clusters if it has any.
#[derive(Clone, Debug)]
pub struct Resamples<'a> {
    data: &'a Dataset,
    units: Units<'a>,
    scheme: Scheme,
    strata: Vec<Vec<u32>>,
    size: usize,
    count: usize,
    seed: u64,
}

impl<'a> Resamples<'a> {
    /// `count` resamples of the sample, which may itself be a resample.
    pub fn new(sample: &Sample<'a>, scheme: Scheme, count: usize, seed: u64) -> Result<Self> {
        let (units, all) = Units::of(sample.data(), sample.row_indices());
        let (n, name) = (all.len(), units.name());
        let size = match scheme {
            Scheme::Bootstrap => n,
            // The nudge keeps 0.29 of 100 rows from being 28.
            Scheme::Subsample(fraction) if fraction > 0.0 && fraction < 1.0 => {
                (fraction * n as f64 * (1.0 + 4.0 * f64::EPSILON)) as usize
            }
            Scheme::Subsample(fraction) => {
                return Err(Error::input(format!("the fraction must lie between 0 and 1, not {fraction}")));
            }
        };
        if size < 2 {
            return Err(Error::input(format!("a resample would hold {size} of the {n} {name}: too few")));
        }
        Ok(Self { data: sample.data(), units, scheme, strata: vec![all], size, count, seed })
    }

    /// Draws within each class, or within events and censored rows, so that their shares are kept.
    pub fn stratified(mut self) -> Self {
        self.strata = self.units.by_event(self.strata.concat());
        self
    }

    /// The data set's rows in resample `index`.
    pub fn rows(&self, index: usize) -> Vec<u32> {
        let purpose = if self.scheme == Scheme::Bootstrap { "bootstrap" } else { "subsample" };
        let mut random = random_stream(self.seed, purpose, index);
        let total: usize = self.strata.iter().map(Vec::len).sum();
        let (mut rows, mut passed) = (Vec::with_capacity(self.size), 0);
        for stratum in &self.strata {
            // Rounding the running total makes the strata's shares add up to the size.
            passed += stratum.len();
            let share = (self.size * passed + total / 2) / total - rows.len();
            if self.scheme == Scheme::Bootstrap {
                rows.extend((0..share).map(|_| stratum[random.random_range(0..stratum.len())]));
            } else {
                rows.extend_from_slice(stratum.clone().partial_shuffle(&mut random, share).0);
            }
        }
        self.units.rows(rows)
    }
}

impl Source for Resamples<'_> {
    fn count(&self) -> usize {
        self.count
    }

    fn draw(&self, index: usize) -> Result<Draw<'_>> {
        Ok(Draw::Rows(self.data, self.rows(index)))
    }
}
