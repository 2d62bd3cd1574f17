//! A family's loss as the solver's Newton method and bounds see it.

use std::borrow::BorrowMut;

use bestsub_solver::{Expansion, Splits};

use super::{Derivatives, Family};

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
