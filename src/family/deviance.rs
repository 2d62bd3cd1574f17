//! A logistic or Cox likelihood as the exact search sees it.

use bestsub_solver::{Deviance, Solution, Standardised};

use super::{Derivatives, Likelihood};
use crate::Result;
use crate::data::Sample;

/// Minus twice the log-likelihood, raised if need be so that it is never negative, as the search requires.
///
/// Only a Cox likelihood with weights below 1 needs raising.
pub(crate) struct ShiftedDeviance {
    likelihood: Likelihood,
    shift: f64,
    widest_spread: f64,
}

impl ShiftedDeviance {
    pub fn new(sample: &Sample) -> Result<Self> {
        let likelihood = Likelihood::new(sample)?;
        let shift = (-2.0 * likelihood.family().least_loss()).max(0.0);
        // A reach is a largest magnitude or a range, and opposite signs make either as large as it can be.
        let opposed: Vec<f64> = [1.0, -1.0].into_iter().cycle().take(sample.n()).collect();
        Ok(Self { shift, widest_spread: likelihood.family().reach(&opposed), likelihood })
    }

    /// Turns the search's objectives into minus twice the log-likelihood. The gap stays as it is.
    pub fn shift_back(&self, solution: &mut Solution) {
        let Solution { best, runners_up, certificate } = solution;
        let objectives = runners_up.iter_mut().chain([best]).map(|subset| &mut subset.objective);
        let trace =
            certificate.trace.iter_mut().flat_map(|point| [&mut point.incumbent, &mut point.lower_bound]);
        objectives.chain(trace).chain([&mut certificate.lower_bound]).for_each(|value| *value -= self.shift);
    }
}

impl Deviance for ShiftedDeviance {
    fn design(&self) -> &Standardised {
        self.likelihood.design()
    }

    fn has_intercept(&self) -> bool {
        self.likelihood.leading() > 0
    }

    fn expand(&self, predictor: &[f64], columns: &[&[f64]], slopes: &mut [f64], hessian: &mut [f64]) -> f64 {
        let (family, mut at) = (self.likelihood.family(), Derivatives::default());
        let loss = family.evaluate(predictor, &mut at);
        slopes.iter_mut().zip(&at.residuals).for_each(|(slope, residual)| *slope = -2.0 * residual);
        if !columns.is_empty() {
            family.information(&at, columns, hessian);
            hessian.iter_mut().for_each(|entry| *entry *= 2.0);
        }
        2.0 * loss + self.shift
    }

    fn spread(&self, change: &[f64]) -> f64 {
        self.likelihood.family().reach(change)
    }

    fn widest_spread(&self) -> f64 {
        self.widest_spread
    }
}
