//! What a node's fit says of the subsets below it: an order, starting points, and bounds without further fits.
//!
//! With `V = H^-1` and `b` the model's minimiser, holding the coefficients J at 0 takes the multipliers
//! `m = (V_JJ)^-1 b_J`, and has the Wald statistic `q = m'b_J`. The step for the bound in `newton` is the Newton
//! step less a share `t` of `V m`. Then `g + H d = -t m`, which meets only coefficients that are known to be 0.

use nalgebra::{DMatrix, DVector};

use super::design::Design;
use super::newton::{Iterate, LARGEST_SPREAD, Newton, hidden_gain, psi};
use super::relaxation::{LARGEST_CONDITION, Relaxation, with_margin};

/// The shares of the longest allowed step that are tried for a bound.
const STEP_SHARES: [f64; 3] = [1.0, 0.85, 0.7];
/// What may be left of `g + H d` on the other coefficients, relative to the slopes.
const RESIDUAL: f64 = 1e-11;

pub(super) struct Guide {
    relaxation: Relaxation,
    inverse: DMatrix<f64>,
}

impl Guide {
    pub fn new(relaxation: Relaxation) -> Self {
        Self { inverse: relaxation.iterate.factor.inverse(), relaxation }
    }

    /// Where the model is least over some of its columns: a starting point for them.
    pub fn minimiser_on(&self, columns: &[usize]) -> DVector<f64> {
        let Iterate { point, gradient, hessian, .. } = &self.relaxation.iterate;
        let at = self.positions(columns.iter().copied());
        let right =
            DVector::from_iterator(at.len(), at.iter().map(|&j| hessian.column(j).dot(point) - gradient[j]));
        submatrix(hessian, &at)
            .cholesky()
            .map_or_else(|| point.select_rows(&at), |factor| factor.solve(&right))
    }

    /// The model's estimate of the rise in the objective when these columns are left out.
    pub fn cost_of_leaving(&self, columns: impl Iterator<Item = usize>) -> f64 {
        0.5 * self.multipliers(&self.positions(columns)).1
    }

    /// Whether one of these columns is dependent or separates rows. Its cost then means nothing.
    pub fn is_degenerate(&self, columns: impl Iterator<Item = usize>) -> bool {
        let trace = self.relaxation.iterate.hessian.trace();
        self.positions(columns).into_iter().any(|j| self.inverse[(j, j)] * trace > LARGEST_CONDITION)
    }

    /// No subset of the other columns has a lower objective.
    pub fn bound_without(&self, newton: &mut Newton, columns: impl Iterator<Item = usize>) -> f64 {
        let Iterate { point, objective, hessian, damping, step, decrement, spread, residual, lower, .. } =
            &self.relaxation.iterate;
        let at = self.positions(columns);
        let (multipliers, wald) = self.multipliers(&at);
        let direction = self.inverse.select_columns(&at) * &multipliers;
        let mut error = hessian * &direction;
        at.iter().zip(&multipliers).for_each(|(&j, multiplier)| error[j] -= multiplier);
        let residual = residual + error.norm() + damping * direction.norm();
        if !(residual <= RESIDUAL * newton.design.slope_length && self.relaxation.bound() > 0.0) {
            return self.relaxation.bound();
        }
        let extra_spread =
            newton.spread(&newton.design.values(&self.relaxation.columns), direction.as_slice());
        let along = |vector: &DVector<f64>| multipliers.dot(&vector.select_rows(&at));
        let (along_point, along_step) = (along(point), along(step));
        let start = objective - hidden_gain(residual, point);
        let longest = ((LARGEST_SPREAD - spread) / extra_spread).min(1.0);
        let bound = |share: f64| {
            let t = share * longest;
            let curvature = decrement - 2.0 * t * along_step + t * t * wald;
            start + t * along_point - psi(spread + t * extra_spread) * curvature
        };
        with_margin(STEP_SHARES.map(bound).into_iter().fold(*lower, f64::max), *objective)
    }

    /// For each of these terms, its part in a lower bound on the Wald statistic of any `count` of them.
    ///
    /// A matrix of correlations lies below the diagonal matrix of its absolute row sums, and a row of `V_JJ` has
    /// only as many entries as J has columns.
    pub fn least_statistics(&self, design: &Design, terms: &[usize], count: usize) -> Vec<f64> {
        let Iterate { point, step, .. } = &self.relaxation.iterate;
        let blocks: Vec<Vec<usize>> =
            terms.iter().map(|&term| self.positions(design.live_columns(term))).collect();
        let all = blocks.concat();
        let entries =
            sum_of_largest(&mut Vec::from_iter(blocks.iter().map(|block| block.len() as f64)), count);
        let scales: Vec<f64> = all.iter().map(|&i| self.inverse[(i, i)].sqrt().recip()).collect();
        let mut row = Vec::new();
        let mut least = |&j: &usize| {
            row.clear();
            row.extend(all.iter().zip(&scales).map(|(&i, scale)| self.inverse[(i, j)].abs() * scale));
            (point[j] + step[j]).powi(2)
                / (sum_of_largest(&mut row, entries as usize) * self.inverse[(j, j)].sqrt())
        };
        blocks.iter().map(|block| block.iter().map(&mut least).sum()).collect()
    }

    /// The most spread of a step `V m` of unit length in H, over all multipliers on these terms: from the largest
    /// leverage of a row on them. `None` unless the Hessian is accurate.
    pub fn largest_spread(&self, newton: &mut Newton, terms: &[usize]) -> Option<f64> {
        let (design, Relaxation { columns, iterate, .. }) = (newton.design, &self.relaxation);
        if self.relaxation.bound() == 0.0
            || iterate.hessian.trace() * self.inverse.trace() > LARGEST_CONDITION
        {
            return None;
        }
        let at = self.positions(terms.iter().flat_map(|&term| design.live_columns(term)));
        let factor = submatrix(&self.inverse, &at).cholesky()?;
        let steps = factor.l_dirty().solve_lower_triangular(&self.inverse.select_rows(&at))?;
        let leverage = newton.largest_leverage(&design.values(columns), &steps);
        Some(design.deviance.widest_spread() * leverage.sqrt())
    }

    /// A bound for every J with a Wald statistic of at least `wald`, given [`Self::largest_spread`] for them.
    ///
    /// For a step `t V m` of length `s` in H, the gain `t q` is `s sqrt(q)`, and its product in H with the Newton
    /// step is at most `s` times that step's length.
    pub fn bound_for_statistic(&self, wald: f64, largest_spread: f64) -> f64 {
        let Iterate { objective, decrement, spread, lower, .. } = self.relaxation.iterate;
        let longest = ((LARGEST_SPREAD - spread).max(0.0) / largest_spread).min(wald.sqrt());
        let bound = |share: f64| {
            let s = share * longest;
            let (psi, cross) = (psi(spread + s * largest_spread), s * decrement.sqrt());
            objective + s * wald.sqrt() - psi * (decrement + s * s) - (2.0 * psi - 1.0) * cross
        };
        with_margin(STEP_SHARES.map(bound).into_iter().fold(lower, f64::max), objective)
    }

    fn positions(&self, columns: impl Iterator<Item = usize>) -> Vec<usize> {
        columns.filter_map(|j| self.relaxation.columns.iter().position(|&own| own == j)).collect()
    }

    /// `m` and `q` for the coefficients at these positions.
    fn multipliers(&self, at: &[usize]) -> (DVector<f64>, f64) {
        let Iterate { point, step, .. } = &self.relaxation.iterate;
        let coefficients = DVector::from_iterator(at.len(), at.iter().map(|&j| point[j] + step[j]));
        let multipliers = match at {
            &[j] => &coefficients / self.inverse[(j, j)],
            _ => submatrix(&self.inverse, at)
                .cholesky()
                .map_or_else(|| DVector::zeros(at.len()), |factor| factor.solve(&coefficients)),
        };
        let wald = multipliers.dot(&coefficients);
        (multipliers, wald)
    }
}

/// The sum of the `count` largest values, which it reorders.
pub(super) fn sum_of_largest(values: &mut [f64], count: usize) -> f64 {
    if count < values.len() {
        values.select_nth_unstable_by(count, |a, b| b.total_cmp(a));
    }
    values.iter().take(count).sum()
}

fn submatrix(matrix: &DMatrix<f64>, at: &[usize]) -> DMatrix<f64> {
    DMatrix::from_fn(at.len(), at.len(), |i, j| matrix[(at[i], at[j])])
}
