//! A logistic or Cox likelihood as the exact search sees it.

use std::borrow::BorrowMut;

use bestsub_solver::{Deviance, Expansion, Solution, Splits, Standardised};

use super::{Derivatives, Family, Likelihood};
use crate::Result;
use crate::data::Sample;

/// Minus twice the log-likelihood, raised if need be so that it is never negative, as the search requires.
///
/// Only a Cox likelihood with weights below 1 needs raising.
pub(crate) struct ShiftedDeviance {
    likelihood: Likelihood,
    shift: f64,
}

impl ShiftedDeviance {
    pub fn new(sample: &Sample) -> Result<Self> {
        let likelihood = Likelihood::new(sample)?;
        let shift = (-2.0 * likelihood.family().least_loss()).max(0.0);
        Ok(Self { shift, likelihood })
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

    fn expansion(&self) -> Box<dyn Expansion + '_> {
        Box::new(FamilyExpansion {
            family: self.likelihood.family(),
            at: Derivatives::default(),
            shift: self.shift,
        })
    }
}

/// Twice a family's loss plus `shift`, with derivatives that it owns or borrows.
pub(super) struct FamilyExpansion<'a, D> {
    pub family: &'a dyn Family,
    pub at: D,
    pub shift: f64,
}

impl<D: BorrowMut<Derivatives>> Expansion for FamilyExpansion<'_, D> {
    fn move_to(&mut self, predictor: &[f64]) -> f64 {
        2.0 * self.family.evaluate(predictor, self.at.borrow_mut()) + self.shift
    }

    fn residuals(&self) -> &[f64] {
        &self.at.borrow().residuals
    }

    fn information(&self, columns: &[&[f64]], out: &mut [f64]) {
        self.family.information(self.at.borrow(), columns, out);
    }

    fn spread(&self, change: &[f64]) -> f64 {
        self.family.reach(change)
    }

    fn splits(&self, splits: &mut Splits) -> bool {
        self.family.splits(self.at.borrow(), splits)
    }
}
