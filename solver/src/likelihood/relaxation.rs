//! One rough fit with all of a node's terms, and the bounds that it gives without further fits.

use nalgebra::{DMatrix, DVector};

use super::fit::Coefficients;
use super::newton::{Iterate, LARGEST_SPREAD, Newton, psi};

/// The largest condition number at which a Hessian of the columns themselves is trusted.
const LARGEST_CONDITION: f64 = 1e8;
/// A step this short leaves the bounds close to those of a converged fit.
const SHORT_STEP: f64 = 0.15;
/// An objective below this share of the origin's is heading for 0, and will bound nothing.
const SEPARATED: f64 = 1e-7;
/// The shares of the longest allowed step that are tried for the bound on leaving a term out.
const STEP_SHARES: [f64; 3] = [1.0, 0.85, 0.7];

/// A bound less what rounding could have cost at the largest condition number, with room to spare.
fn with_margin(bound: f64, objective: f64) -> f64 {
    (bound - 1e-7 * objective - 1e-6 * (bound - objective).abs()).max(0.0)
}

/// Whether the pivots already show that the Hessian cannot be trusted, which is cheap to see.
fn has_small_pivot(iterate: &Iterate) -> bool {
    let trace = iterate.hessian.trace();
    iterate.factor.l_dirty().diagonal().iter().any(|root| root * root * LARGEST_CONDITION < trace)
}

/// The quadratic model of the objective near its minimum over some columns.
pub(super) struct Relaxation {
    columns: Vec<usize>,
    iterate: Iterate,
    inverse: DMatrix<f64>,
    /// Whether the Hessian is well enough conditioned to give bounds. If not, it still guides the search.
    pub trusted: bool,
}

impl Relaxation {
    /// Iterates until the bound reaches `target`, the objective falls to `floor`, or the steps are short.
    pub fn new(
        newton: &mut Newton,
        columns: Vec<usize>,
        start: DVector<f64>,
        (floor, target): (f64, f64),
    ) -> Option<Self> {
        let floor = floor.max(SEPARATED * newton.design.origin);
        let enough = |iterate: &Iterate| {
            with_margin(iterate.lower, iterate.objective) > target
                || iterate.objective <= floor
                || iterate.spread <= SHORT_STEP
                || has_small_pivot(iterate)
        };
        let iterate = newton.minimise(&newton.design.values(&columns), start, enough)?;
        let inverse = iterate.factor.inverse();
        let trusted = iterate.hessian.trace() * inverse.trace() <= LARGEST_CONDITION;
        Some(Self { columns, iterate, inverse, trusted })
    }

    /// No subset of these columns has a lower objective.
    pub fn bound(&self) -> f64 {
        if self.trusted { with_margin(self.iterate.lower, self.iterate.objective) } else { 0.0 }
    }

    /// The model's estimate of the minimum.
    pub fn estimate(&self) -> f64 {
        let Iterate { objective, decrement, spread, .. } = self.iterate;
        if spread <= 1.0 { objective - 0.5 * decrement } else { objective }
    }

    /// The best coefficients known.
    pub fn coefficients(&self) -> Coefficients {
        let Iterate { point, step, spread, .. } = &self.iterate;
        let point = if *spread <= 1.0 { point + step } else { point.clone() };
        Coefficients { columns: self.columns.clone(), values: point.as_slice().to_vec() }
    }

    /// Where the model is least over some of its columns: a starting point for them.
    pub fn minimiser_on(&self, columns: &[usize]) -> DVector<f64> {
        let Iterate { point, gradient, hessian, .. } = &self.iterate;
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

    /// No subset of the other columns has a lower objective.
    ///
    /// With `m` the multipliers that hold these coefficients at 0, the step is the Newton step less a share
    /// `t` of `H^-1 m`. Then `g + H d = -t m`, which meets only coefficients that are known to be 0.
    pub fn bound_without(&self, newton: &mut Newton, columns: impl Iterator<Item = usize>) -> f64 {
        let Iterate { point, objective, step, decrement, spread, lower, .. } = &self.iterate;
        if !(self.trusted && *lower > 0.0 && *spread < LARGEST_SPREAD) {
            return self.bound();
        }
        let at = self.positions(columns);
        let (multipliers, wald) = self.multipliers(&at);
        let direction = self.inverse.select_columns(&at) * &multipliers;
        let extra_spread = newton.spread(&newton.design.values(&self.columns), direction.as_slice());
        let along = |vector: &DVector<f64>| multipliers.dot(&vector.select_rows(&at));
        let (along_point, along_step) = (along(point), along(step));
        let longest = ((LARGEST_SPREAD - spread) / extra_spread).min(1.0);
        let bound = |share: f64| {
            let t = share * longest;
            let curvature = decrement - 2.0 * t * along_step + t * t * wald;
            objective + t * along_point - psi(spread + t * extra_spread) * curvature
        };
        with_margin(STEP_SHARES.map(bound).into_iter().fold(*lower, f64::max), *objective)
    }

    fn positions(&self, columns: impl Iterator<Item = usize>) -> Vec<usize> {
        columns.filter_map(|j| self.columns.iter().position(|&own| own == j)).collect()
    }

    /// `m = ((H^-1)_JJ)^-1 b_J` at the model's minimiser `b`, and the Wald statistic `m'b_J`.
    fn multipliers(&self, at: &[usize]) -> (DVector<f64>, f64) {
        let Iterate { point, step, .. } = &self.iterate;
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

fn submatrix(matrix: &DMatrix<f64>, at: &[usize]) -> DMatrix<f64> {
    DMatrix::from_fn(at.len(), at.len(), |i, j| matrix[(at[i], at[j])])
}
