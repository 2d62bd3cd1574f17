//! What the solvers of all families share: the problem at one penalty.

use super::active::Active;
use crate::data::Sample;
use crate::family::Model;

/// Rounds at one penalty after which a solver gives up. A few are usual.
pub(super) const MOST_ROUNDS: usize = 1000;

/// A penalty `l1 |b|_1 + l2 |b|^2 / 2`, and the violation of the optimality conditions that is accepted.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Penalty {
    pub l1: f64,
    pub l2: f64,
    pub tolerance: f64,
}

/// A solver that moves from one penalty to another. Penalties are on glmnet's scale.
pub(super) trait Solver {
    /// The least `l1` at which no penalised column is active.
    fn largest_l1(&self) -> f64;

    /// Moves to the solution at this penalty, and says whether it got there.
    fn solve(&mut self, penalty: Penalty) -> bool;

    fn active(&self) -> &Active;

    /// The columns, coefficients and fit of the present solution.
    fn fit(&self) -> Model;
}

/// A column's weight in the penalty: its standard deviation, or its root mean square if it is constant.
pub(super) fn spread(mean_square: f64, mean: f64) -> f64 {
    let variance = mean_square - mean * mean;
    if variance > 1e-12 * mean_square { variance.sqrt() } else { 1.0 }
}

pub(super) fn free_forced_columns(sample: &Sample, weights: &mut [f64]) {
    let forced = sample.data().terms().iter().filter(|term| term.forced);
    forced.for_each(|term| weights[term.columns.clone()].fill(0.0));
}
