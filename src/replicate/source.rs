//! Where replicates come from.

use std::sync::Arc;

use super::population::Population;
use crate::Result;
use crate::data::{Dataset, Sample};
use crate::family::Model;

/// One simulated data set.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Simulated {
    /// The predictors and the response.
    pub data: Dataset,
    /// The true terms, ascending.
    pub truth: Vec<usize>,
    /// The true coefficient of each column.
    pub coefficients: Vec<f64>,
    /// The true intercept.
    pub intercept: f64,
    pub(crate) population: Arc<Population>,
    /// Each column's place in the design's own order.
    pub(super) order: Vec<usize>,
}

/// A response as columns of numbers: `y`, or `time` and `status`.
pub(crate) fn response_columns(data: &Dataset) -> Vec<(&'static str, Vec<f64>)> {
    let observed = data.response().observed();
    let events = || observed.event.iter().map(|&event| f64::from(event)).collect();
    if data.family().has_baseline {
        return vec![("time", observed.time.to_vec()), ("status", events())];
    }
    vec![("y", if observed.y.is_empty() { events() } else { observed.y.to_vec() })]
}

impl Simulated {
    /// The response as named columns of numbers: `y`, or `time` and `status`.
    pub fn response_columns(&self) -> Vec<(&'static str, Vec<f64>)> {
        response_columns(&self.data)
    }

    /// The mean squared difference between a model's linear predictor and the true one, over the population.
    pub fn risk(&self, model: &Model) -> f64 {
        let mut errors = self.population.coefficients.clone();
        model.columns.iter().zip(&model.coefficients).for_each(|(&j, b)| errors[self.order[j]] -= b);
        self.population.variance_of(&errors) + (model.intercept.unwrap_or(0.0) - self.intercept).powi(2)
    }

    /// The names of the true terms.
    pub fn true_names(&self) -> Vec<&str> {
        self.truth.iter().map(|&term| self.data.terms()[term].name.as_str()).collect()
    }
}

/// Replicates by index. The same index always gives the same data.
pub trait Source: Sync {
    /// How many replicates there are.
    fn count(&self) -> usize;

    /// The data of replicate `index`, which is below [`count`](Self::count).
    fn draw(&self, index: usize) -> Result<Draw<'_>>;
}

/// The data of one replicate.
#[derive(Debug)]
#[non_exhaustive]
pub enum Draw<'a> {
    /// Rows of an existing data set, repeats allowed.
    Rows(&'a Dataset, Vec<u32>),
    /// New data, with their truth.
    Simulated(Box<Simulated>),
}

/// One replicate, as the work of a loop sees it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Replicate<'a> {
    /// Its index in the source.
    pub index: usize,
    /// The rows to train on.
    pub sample: &'a Sample<'a>,
    /// The true terms, ascending; empty where the truth is not known.
    pub truth: &'a [usize],
}

impl Draw<'_> {
    /// Lends the data to `work` as replicate `index`.
    pub fn lend<T>(self, index: usize, work: impl FnOnce(Replicate) -> T) -> T {
        match self {
            Self::Rows(data, rows) => {
                work(Replicate { index, sample: &Sample::of_rows(data, rows), truth: &[] })
            }
            Self::Simulated(drawn) => {
                work(Replicate { index, sample: &Sample::whole(&drawn.data), truth: &drawn.truth })
            }
        }
    }
}
