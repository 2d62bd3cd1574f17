//! What the solvers of all families share: the problem at one penalty.

use std::ops::Range;

use crate::data::{Dataset, Sample};
use crate::family::Model;

/// Rounds at one penalty after which a solver gives up. A few are usual.
pub(super) const MOST_ROUNDS: usize = 1000;
/// An RSS below this share of the total has lost too many digits in the cross-products.
pub(super) const NEARLY_EXACT: f64 = 1e-4;

/// How a penalty grows with the size of a coefficient.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Shape {
    /// The elastic net.
    Net {
        alpha: f64,
    },
    Ridge,
    /// MCP and SCAD: the Lasso's slope falls to 0 between `knee` and `gamma` times lambda.
    Folded {
        knee: f64,
        gamma: f64,
    },
}

impl Shape {
    pub const LASSO: Self = Self::Net { alpha: 1.0 };

    /// The shares of lambda that are `l1` and `l2`.
    pub fn shares(self) -> (f64, f64) {
        match self {
            Self::Net { alpha } => (alpha, 1.0 - alpha),
            Self::Ridge => (0.0, 1.0),
            Self::Folded { .. } => (1.0, 0.0),
        }
    }
}

/// A penalty but for its strength.
pub(super) struct Form {
    pub shape: Shape,
    pub split_factors: bool,
    /// A factor on each column's penalty, the same within a term that is taken whole.
    pub factors: Option<Vec<f64>>,
}

/// The columns that are penalised together, and whether they are forced.
pub(super) fn blocks_of(data: &Dataset, split_factors: bool) -> impl Iterator<Item = (Range<usize>, bool)> {
    data.terms().iter().flat_map(move |term| {
        let width = if split_factors { 1 } else { term.columns.len() };
        term.columns.clone().step_by(width).map(move |start| (start..start + width, term.forced))
    })
}

/// A penalty `l1 |b|_1 + l2 |b|^2 / 2`, and the violation of the optimality conditions that is accepted.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Penalty {
    pub l1: f64,
    pub l2: f64,
    pub tolerance: f64,
    /// Whether a saturated fit is of no use, so that it need not be finished.
    pub stops_if_saturated: bool,
}

/// A solver that moves from one penalty to another. Penalties are on glmnet's scale.
pub(super) trait Solver {
    /// The least `l1` at which no penalised column is active.
    fn largest_l1(&self) -> f64;

    /// Moves to the solution at this penalty, and says whether it got there.
    fn solve(&mut self, penalty: Penalty) -> bool;

    /// The data's columns that are active, ascending. Forced ones may be left out.
    fn columns(&self) -> Vec<usize> {
        self.fit().columns
    }

    /// Whether they may differ from those of the solution before.
    fn has_changed(&self) -> bool {
        true
    }

    /// Whether the fit is so near to perfect that smaller penalties would only inflate it.
    fn is_saturated(&self) -> bool {
        false
    }

    /// The degrees of freedom of the present solution, where they are not its number of columns.
    fn effective_freedom(&mut self) -> Option<f64> {
        None
    }

    /// The columns, coefficients and fit of the present solution.
    fn fit(&self) -> Model;
}

/// A column's weight in the penalty: its standard deviation, or its root mean square if it is constant.
pub(super) fn spread(mean_square: f64, mean: f64) -> f64 {
    let variance = mean_square - mean * mean;
    if variance > 1e-12 * mean_square { variance.sqrt() } else { 1.0 }
}

/// Applies the penalty's own factors to the columns' weights, and frees the forced columns.
pub(super) fn weigh_columns(sample: &Sample, form: &Form, weights: &mut [f64]) {
    weights.iter_mut().zip(form.factors.iter().flatten()).for_each(|(weight, factor)| *weight *= factor);
    let forced = sample.data().terms().iter().filter(|term| term.forced);
    forced.for_each(|term| weights[term.columns.clone()].fill(0.0));
}
