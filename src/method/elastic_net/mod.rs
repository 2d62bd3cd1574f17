//! The elastic net, of which the Lasso is the case alpha = 1.
//!
//! It minimises `L/n + lambda (alpha |b|_1 + (1 - alpha) |b|^2 / (2 s))` on standardised columns, as glmnet does.
//! The path is followed by an active-set method: solutions are extrapolated from one penalty to the next, and
//! corrected with a Cholesky factor that is updated as columns come and go. Every model meets the optimality
//! conditions on all columns to a stated share of its penalty.

mod active;
mod by_rows;
mod cholesky;
mod kernels;
mod least_squares;
mod likelihood;
mod linear;
mod refits;
mod screen;
mod secants;
mod system;
mod walk;

pub(crate) use refits::refits;
pub(crate) use walk::Accuracy;

use active::Active;
use walk::Walk;

use super::{Model, Path, Selector};
use crate::data::Sample;
use crate::{Control, Error, Progress, Result};

/// Rounds at one penalty after which a solver gives up.
const MOST_ROUNDS: usize = 1000;

/// A penalty `l1 |b|_1 + l2 |b|^2 / 2`, and the violation of the optimality conditions that is accepted.
#[derive(Clone, Copy, Debug, Default)]
struct Penalty {
    l1: f64,
    l2: f64,
    tolerance: f64,
}

/// A solver that moves from one penalty to another. Penalties are on glmnet's scale.
trait Descent {
    /// The least `l1` at which no penalised column is active.
    fn largest_l1(&self) -> f64;

    /// Moves to the solution at this penalty, and says whether it got there.
    fn solve(&mut self, penalty: Penalty) -> bool;

    fn active(&self) -> &Active;

    /// The columns, coefficients and fit of the present solution.
    fn fit(&self) -> Model;
}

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
        let mut walk = Walk::new(sample, self.alpha, self.accuracy, control)?;
        let mut supports: Vec<Vec<usize>> = Vec::new();
        for lambda in self.penalties(&walk, sample) {
            if walk.go_to(lambda)? {
                let terms = walk.terms();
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
        let mut walk = Walk::new(sample, self.alpha, self.accuracy, control)?;
        let penalties = self.penalties(&walk, sample);
        if let Some(sizes) = &self.sizes {
            return walk.first_of_each_size(&penalties, sizes);
        }
        let (mut models, total) = (Vec::new(), penalties.len());
        for lambda in penalties {
            match walk.go_to(lambda) {
                Err(Error::Interrupted) if !models.is_empty() => break,
                moved => moved?,
            };
            let model = walk.model();
            if model.terms.len() > most_terms && !models.is_empty() {
                break;
            }
            models.push(model);
            control.report(Progress { unit: "penalties", done: models.len(), total });
        }
        Ok(models)
    }

    /// The grid, descending.
    fn penalties(&self, walk: &Walk, sample: &Sample) -> Vec<f64> {
        let mut penalties = match self.grid {
            Grid::Given(ref given) => given.clone(),
            Grid::Automatic { length, last_share } => {
                let last_share =
                    last_share.unwrap_or(if sample.n() < sample.data().p() { 1e-2 } else { 1e-4 });
                let (largest, step) = (walk.largest_penalty(), last_share.ln() / (length - 1) as f64);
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

/// A column's weight in the penalty: its standard deviation, or its root mean square if it is constant.
fn spread(mean_square: f64, mean: f64) -> f64 {
    let variance = mean_square - mean * mean;
    if variance > 1e-12 * mean_square { variance.sqrt() } else { 1.0 }
}

fn free_forced_columns(sample: &Sample, weights: &mut [f64]) {
    let forced = sample.data().terms().iter().filter(|term| term.forced);
    forced.for_each(|term| weights[term.columns.clone()].fill(0.0));
}
