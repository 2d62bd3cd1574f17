//! One rough fit on the columns as they are, which is all that most subsets ever get.

use super::fit::{Coefficients, Fitter};
use super::newton::{Iterate, Regression};

/// The largest condition number at which a Hessian vouches for its own accuracy: half the digits are left.
pub(super) const LARGEST_CONDITION: f64 = 1e8;
/// A step this short leaves the bounds close to those of a converged fit: psi is within 6% of its limit.
pub(super) const SHORT_STEP: f64 = 0.15;
/// An objective below this share of the origin's is heading for 0, and will bound nothing.
const SEPARATED: f64 = 1e-7;

/// A bound less what rounding could have cost a trusted fit: eps times the largest condition, with room to spare.
pub(super) fn with_margin(bound: f64, objective: f64) -> f64 {
    (bound - 1e-7 * objective - 1e-6 * (bound - objective).abs()).max(0.0)
}

/// An iterate near the minimum over some columns.
pub(super) struct RoughFit {
    pub columns: Vec<usize>,
    pub iterate: Iterate,
    /// Whether the columns are far enough from dependent to give bounds. If not, the fit only gives estimates.
    pub trusted: bool,
}

impl RoughFit {
    /// Iterates until the bound passes `target`, the objective falls to `floor`, or the steps are short.
    pub fn new(fitter: &mut Fitter, start: Coefficients, (floor, target): (f64, f64)) -> Option<Self> {
        let (design, columns) = (fitter.design, start.columns);
        let (values, floor) = (design.values(&columns), floor.max(SEPARATED * design.origin));
        // Under separation the Hessian is singular though the columns are not, and the iterations must go on.
        let independent = std::cell::LazyCell::new(|| design.are_independent(&values));
        let enough = |iterate: &Iterate| {
            with_margin(iterate.lower, iterate.objective) > target
                || iterate.objective <= floor
                || iterate.spread <= SHORT_STEP
                || (has_small_pivot(iterate) && !*independent)
        };
        let regression = Regression { columns: &values, ridge: &design.ridges(&columns), offset: &[] };
        let iterate = fitter.newton.minimise(regression, (&start.values, design.origin), enough)?;
        let trusted = design.is_independent || is_well_conditioned(&iterate) || *independent;
        Some(Self { columns, iterate, trusted })
    }

    /// No subset of these columns has a lower objective.
    pub fn bound(&self) -> f64 {
        if self.trusted { with_margin(self.iterate.lower, self.iterate.objective) } else { 0.0 }
    }

    /// The quadratic model's estimate of the minimum.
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
}

pub(super) fn is_well_conditioned(iterate: &Iterate) -> bool {
    iterate.hessian.trace() * iterate.inverse().trace() <= LARGEST_CONDITION
}

fn has_small_pivot(iterate: &Iterate) -> bool {
    iterate.factor.least_pivot() * LARGEST_CONDITION < iterate.hessian.trace()
}
