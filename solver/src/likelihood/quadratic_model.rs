//! What the fit of all a node's terms says of the subsets below it: an order, starting points, and bounds.
//!
//! With `V = H^-1` and `b` the model's minimiser, holding the coefficients J at 0 takes the multipliers
//! `m = (V_JJ)^-1 b_J`, and has the Wald statistic `q = m'b_J`. The step for the bound in `newton` is the Newton
//! step less a share `t` of `V m`. Then `g + H d = -t m`, which meets only coefficients that are known to be 0.

use nalgebra::{DMatrix, DVector};

use super::fit::{Coefficients, Fitter};
use super::newton::{Iterate, LARGEST_SPREAD, hidden_gain, psi, solved};
use super::rough_fit::{LARGEST_CONDITION, RoughFit, with_margin};
use crate::algebra::Cholesky;

/// The shares of the longest allowed step that are tried for a bound. The best lies between 1/2 and 1, as psi does.
const STEP_SHARES: [f64; 3] = [1.0, 0.85, 0.7];
/// What may be left of `g + H d` on the other coefficients, relative to the slopes.
pub(super) const RESIDUAL: f64 = 1e-11;

pub(super) struct QuadraticModel {
    fit: RoughFit,
    inverse: DMatrix<f64>,
}

impl QuadraticModel {
    pub fn new(mut fit: RoughFit) -> Self {
        // A step that answers mere rounding may be long, and the bound holds without it.
        if fit.iterate.is_stationary {
            fit.iterate.step.fill(0.0);
            (fit.iterate.decrement, fit.iterate.spread) = (0.0, 0.0);
        }
        Self { inverse: fit.iterate.inverse(), fit }
    }

    /// Where the model is least over some of its columns: a starting point for them.
    pub fn minimiser_on(&self, columns: Vec<usize>) -> Coefficients {
        let Iterate { point, gradient, hessian, damping, .. } = &self.fit.iterate;
        let at = self.positions(columns.iter().copied());
        let right = at.iter().map(|&j| hessian.column(j).dot(point) + damping * point[j] - gradient[j]);
        let right = DVector::from_iterator(at.len(), right);
        let values = solve_part(hessian, &at, *damping, right).unwrap_or_else(|| point.select_rows(&at));
        Coefficients { columns, values: values.as_slice().to_vec() }
    }

    /// The model's estimate of the rise in the objective when these columns are left out.
    pub fn cost_of_leaving(&self, columns: impl Iterator<Item = usize>) -> f64 {
        0.5 * self.multipliers(&self.positions(columns)).1
    }

    /// Whether one of these columns is dependent or separates rows. Its cost then means nothing.
    pub fn is_degenerate(&self, columns: impl Iterator<Item = usize>) -> bool {
        let trace = self.fit.iterate.hessian.trace();
        self.positions(columns).into_iter().any(|j| self.inverse[(j, j)] * trace > LARGEST_CONDITION)
    }

    /// No subset of the other columns has a lower objective.
    pub fn bound_without(&self, fitter: &mut Fitter, columns: impl Iterator<Item = usize>) -> f64 {
        let Iterate { point, objective, gradient, hessian, step, decrement, spread, lower, .. } =
            &self.fit.iterate;
        let at = self.positions(columns);
        let (multipliers, wald) = self.multipliers(&at);
        let direction = self.inverse.select_columns(&at) * &multipliers;
        let mut error = hessian * &direction;
        at.iter().zip(&multipliers).for_each(|(&j, multiplier)| error[j] -= multiplier);
        let residual =
            (gradient + hessian * step).norm() + error.norm() + self.fit.iterate.damping * direction.norm();
        if !(residual <= RESIDUAL * fitter.design.magnitudes.slope_length && self.fit.bound() > 0.0) {
            return self.fit.bound();
        }
        let extra_spread =
            fitter.newton.spread(&fitter.design.values(&self.fit.columns), direction.as_slice());
        let along = |vector: &DVector<f64>| multipliers.dot(&vector.select_rows(&at));
        let (along_point, along_step) = (along(point), along(step));
        let start = objective - hidden_gain(residual, point.as_slice());
        let longest = ((LARGEST_SPREAD - spread) / extra_spread).min(1.0);
        let bound = |share: f64| {
            let t = share * longest;
            let curvature = decrement - 2.0 * t * along_step + t * t * wald;
            start + t * along_point - psi(spread + t * extra_spread) * curvature
        };
        with_margin(STEP_SHARES.map(bound).into_iter().fold(*lower, f64::max), *objective)
    }

    fn positions(&self, columns: impl Iterator<Item = usize>) -> Vec<usize> {
        columns.filter_map(|j| self.fit.columns.iter().position(|&own| own == j)).collect()
    }

    /// `m` and `q` for the coefficients at these positions.
    fn multipliers(&self, at: &[usize]) -> (DVector<f64>, f64) {
        let Iterate { point, step, .. } = &self.fit.iterate;
        let coefficients = DVector::from_iterator(at.len(), at.iter().map(|&j| point[j] + step[j]));
        let multipliers = match at {
            &[j] => &coefficients / self.inverse[(j, j)],
            _ => solve_part(&self.inverse, at, 0.0, coefficients.clone())
                .unwrap_or_else(|| DVector::zeros(at.len())),
        };
        let wald = multipliers.dot(&coefficients);
        (multipliers, wald)
    }
}

/// Solves with the rows and columns `at` of a matrix, damped, if those are positive definite.
fn solve_part(
    matrix: &DMatrix<f64>,
    at: &[usize],
    damping: f64,
    right: DVector<f64>,
) -> Option<DVector<f64>> {
    let part = DMatrix::from_fn(at.len(), at.len(), |i, j| matrix[(at[i], at[j])]);
    Some(solved(&Cholesky::damped(part.as_slice(), at.len(), damping)?, right))
}
