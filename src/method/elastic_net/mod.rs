//! The elastic net (Zou and Hastie 2005), of which the Lasso (Tibshirani 1996) is the case alpha = 1.
//!
//! It minimises `L/n + lambda (alpha |b|_1 + (1 - alpha) |b|^2 / (2 s))` on standardised columns, as glmnet does
//! (Friedman, Hastie and Tibshirani 2010). The path is followed by an active-set method (Osborne, Presnell and Turlach
//! 2000) in predictor-corrector form (Park and Hastie 2007): solutions are extrapolated from one penalty to the next,
//! and corrected with a Cholesky factor that is updated as columns come and go. Every model meets the optimality
//! conditions on all columns to a stated share of its penalty.

mod active;
mod by_rows;
mod continuation;
mod kernels;
mod least_squares;
mod likelihood;
mod linear;
mod refits;
mod screen;
mod secants;
mod solver;
mod system;

pub(crate) use continuation::Accuracy;
pub(crate) use refits::refits;

use continuation::Continuation;

use super::{Model, Path, Selector};
use crate::data::Sample;
use crate::{Control, Error, Progress, Result};

/// The penalties of a path.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Grid {
    /// Log-spaced from the least penalty that selects nothing down to `last_share` of it.
    Automatic { length: usize, last_share: Option<f64> },
    /// Exactly these, in any order.
    Given(Vec<f64>),
}

/// An elastic-net path, with settings that [`Procedure`](super::Procedure) has checked.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ElasticNet {
    pub alpha: f64,
    pub grid: Grid,
    /// In place of a model for each penalty, the first model with each of these numbers of terms.
    pub sizes: Option<Vec<usize>>,
    pub accuracy: Accuracy,
}

impl ElasticNet {
    /// Each set of terms along the grid, a run of equal ones given once, for as long as `go_on` agrees.
    pub fn supports(
        &self,
        sample: &Sample,
        mut go_on: impl FnMut(&[usize]) -> bool,
        control: &Control,
    ) -> Result<Vec<Vec<usize>>> {
        let mut path = Continuation::new(sample, self.alpha, self.accuracy, control)?;
        let mut supports: Vec<Vec<usize>> = Vec::new();
        for lambda in self.penalties(&path, sample) {
            if path.go_to(lambda)? {
                let terms = path.terms();
                if supports.last() != Some(&terms) {
                    let last = !go_on(&terms);
                    supports.push(terms);
                    if last {
                        break;
                    }
                }
            }
        }
        Ok(supports)
    }

    /// The models along the grid, ending before the first with more than `most_terms`.
    pub fn models(&self, sample: &Sample, most_terms: usize, control: &Control) -> Result<Vec<Model>> {
        let mut path = Continuation::new(sample, self.alpha, self.accuracy, control)?;
        let penalties = self.penalties(&path, sample);
        if let Some(sizes) = &self.sizes {
            return path.first_of_each_size(&penalties, sizes);
        }
        let (mut models, total) = (Vec::new(), penalties.len());
        for lambda in penalties {
            match path.go_to(lambda) {
                Err(Error::Interrupted) if !models.is_empty() => break,
                moved => moved?,
            };
            let model = path.model();
            if model.terms.len() > most_terms && !models.is_empty() {
                break;
            }
            models.push(model);
            control.report(Progress { unit: "penalties", done: models.len(), total });
        }
        Ok(models)
    }

    /// The grid, descending.
    fn penalties(&self, path: &Continuation, sample: &Sample) -> Vec<f64> {
        let mut penalties = match self.grid {
            Grid::Given(ref given) => given.clone(),
            Grid::Automatic { length, last_share } => {
                let last_share =
                    last_share.unwrap_or(if sample.n() < sample.data().p() { 1e-2 } else { 1e-4 });
                let (largest, step) = (path.largest_penalty(), last_share.ln() / (length - 1) as f64);
                (0..length).map(|i| largest * (step * i as f64).exp()).collect()
            }
        };
        penalties.sort_by(|a, b| b.total_cmp(a));
        penalties.dedup();
        penalties
    }
}

impl Selector for ElasticNet {
    fn select(&self, sample: &Sample, control: &Control) -> Result<Path> {
        Ok(Path { models: self.models(sample, usize::MAX, control)?, ..Path::default() })
    }
}
