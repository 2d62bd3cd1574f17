//! Whether the best of several means over the same replicates is ahead of the others by more than chance.
//!
//! The best leads if the 95% t interval of its paired difference from every other lies above 0. Being two-sided
//! pays for having picked the best after the fact (Hung and Fithian 2019, on rank verification).

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::Distribution;

/// Scores are discrete, so a few differences can agree by chance. Six is the least at which signs alone reach 5%.
const FEWEST_PAIRS: usize = 6;

/// The contender with the best mean, against its closest rival.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Lead<T> {
    /// The one with the best mean.
    pub best: T,
    /// The next best that it does not clearly beat, or else the runner-up.
    pub rival: T,
    /// By how much it is better than the rival, replicate by replicate.
    pub difference: f64,
    /// The 95% interval of that difference, which needs six replicates.
    pub interval: Option<[f64; 2]>,
    /// Whether it clearly beats every other.
    pub clear: bool,
}

/// The mean of paired differences.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Difference {
    mean: f64,
    /// That of the mean, or NaN if it cannot be estimated.
    variance: f64,
    degrees_of_freedom: f64,
    pairs: usize,
}

impl Difference {
    pub fn of(differences: &Distribution) -> Option<Self> {
        let (mean, pairs) = (differences.mean()?, differences.count());
        let variance = differences.standard_error().unwrap_or(f64::NAN).powi(2);
        Some(Self { mean, variance, degrees_of_freedom: (pairs - 1) as f64, pairs })
    }

    /// The same with a further, independent error.
    pub fn widened(self, error: f64) -> Self {
        Self { variance: self.variance + error * error, ..self }
    }

    /// The same with this standard error, where the pairs are not independent.
    pub fn with_standard_error(self, error: f64) -> Self {
        Self { variance: error * error, ..self }
    }

    /// The average of independent differences, with Satterthwaite's degrees of freedom.
    pub fn average(parts: &[Self]) -> Option<Self> {
        let (count, sum) = (parts.len() as f64, |term: fn(&Self) -> f64| parts.iter().map(term).sum::<f64>());
        let variance = sum(|part| part.variance);
        (count > 0.0).then(|| Self {
            mean: sum(|part| part.mean) / count,
            variance: variance / (count * count),
            degrees_of_freedom: variance.powi(2)
                / sum(|part| part.variance.powi(2) / part.degrees_of_freedom),
            pairs: parts.iter().map(|part| part.pairs).sum(),
        })
    }

    fn interval(self) -> Option<[f64; 2]> {
        let t = StudentsT::new(0.0, 1.0, self.degrees_of_freedom.max(1.0)).ok()?.inverse_cdf(0.975);
        let reach = t * self.variance.sqrt();
        (self.pairs >= FEWEST_PAIRS && reach.is_finite()).then_some([self.mean - reach, self.mean + reach])
    }
}

impl<T: Clone> Lead<T> {
    /// `means` are better when higher, and `difference(i, j)` is the i-th contender's scores less the j-th's.
    pub(crate) fn among(
        contenders: &[T],
        means: impl IntoIterator<Item = Option<f64>>,
        difference: impl Fn(usize, usize) -> Option<Difference>,
    ) -> Option<Self> {
        let mut ranked: Vec<_> = (0..).zip(means).filter_map(|(place, mean)| Some((place, mean?))).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let (&(best, _), others) = ranked.split_first()?;
        let leads = others.iter().filter_map(|&(other, _)| {
            let difference = difference(best, other)?;
            let interval = difference.interval();
            Some(Self {
                best: contenders[best].clone(),
                rival: contenders[other].clone(),
                difference: difference.mean,
                interval,
                clear: interval.is_some_and(|[low, _]| low > 0.0),
            })
        });
        leads.min_by_key(|lead| lead.clear)
    }
}
