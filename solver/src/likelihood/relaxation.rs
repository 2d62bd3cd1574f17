//! One rough fit on the columns as they are, which is all that most subsets and nodes ever get.

use nalgebra::DVector;

use super::fit::Coefficients;
use super::newton::{Iterate, Newton};

/// The largest condition number at which a Hessian vouches for its own accuracy.
pub(super) const LARGEST_CONDITION: f64 = 1e8;
/// A step this short leaves the bounds close to those of a converged fit.
const SHORT_STEP: f64 = 0.15;
/// An objective below this share of the origin's is heading for 0, and will bound nothing.
const SEPARATED: f64 = 1e-7;

/// A bound less what rounding could have cost a trusted fit, with room to spare.
pub(super) fn with_margin(bound: f64, objective: f64) -> f64 {
    (bound - 1e-7 * objective - 1e-6 * (bound - objective).abs()).max(0.0)
}

/// The quadratic model of the objective near its minimum over some columns.
pub(super) struct Relaxation {
    pub columns: Vec<usize>,
    pub iterate: Iterate,
    /// Whether the columns are far enough from dependent to give bounds. If not, the fit is only a guide.
    pub trusted: bool,
}

impl Relaxation {
    /// Iterates until the bound passes `target`, the objective falls to `floor`, or the steps are short.
    pub fn new(
        newton: &mut Newton,
        columns: Vec<usize>,
        start: DVector<f64>,
        (floor, target): (f64, f64),
    ) -> Option<Self> {
        let design = newton.design;
        let (values, floor) = (design.values(&columns), floor.max(SEPARATED * design.origin));
        // Under separation the Hessian is singular though the columns are not, and the iterations must go on.
        let independent = std::cell::LazyCell::new(|| design.are_independent(&values));
        let enough = |iterate: &Iterate| {
            with_margin(iterate.lower, iterate.objective) > target
                || iterate.objective <= floor
                || iterate.spread <= SHORT_STEP
                || (has_small_pivot(iterate) && !*independent)
        };
        let iterate = newton.minimise(&values, start, enough)?;
        let trusted = design.is_independent
            || iterate.hessian.trace() * iterate.factor.inverse().trace() <= LARGEST_CONDITION
            || *independent;
        Some(Self { columns, iterate, trusted })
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
}

fn has_small_pivot(iterate: &Iterate) -> bool {
    let trace = iterate.hessian.trace();
    iterate.factor.l_dirty().diagonal().iter().any(|root| root * root * LARGEST_CONDITION < trace)
}
