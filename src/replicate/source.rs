//! Where replicates come from.

use crate::Result;
use crate::data::{Dataset, Sample};

/// One simulated data set.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Simulated {
    /// The predictors and the response.
    pub data: Dataset,
    /// The terms with a coefficient, ascending.
    pub truth: Vec<usize>,
}

impl Simulated {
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
