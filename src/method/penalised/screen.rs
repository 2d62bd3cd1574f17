//! Finds the columns that break the optimality conditions without reading most of them, and never misses one.
//!
//! The [`Rounded`] columns give every gradient `x'r0` to a known error.
//! For a later residual, `|x'r| <= c |x'r0| + |r - c r0|` with any c, so the same estimates rule most columns
//! out until the residual has turned too far. Only the rest get an exact product. The same holds for the length of
//! the gradient of a block of orthonormal columns.

use std::ops::Range;
use std::rc::Rc;

use bestsub_solver::algebra::dot;

use super::active::{Active, Violator};
use super::kernels::{Columns, exceeding, length};
use super::rounded::{LENGTH, Rounded};

/// Rounded products that cost as much as one exact product.
const ROUNDED_PER_EXACT: usize = 4;

#[derive(Default)]
pub(super) struct Screen {
    pub rounded: Rc<Rounded>,
    /// Consecutive columns that are screened together. Empty where each stands alone.
    blocks: Vec<Range<usize>>,
    /// The most by which a column or block lengthens a vector.
    norm: f64,
    /// The error of an estimate.
    rounding: f64,
    /// The residual of the estimates, scaled to unit length.
    reference: Vec<f64>,
    estimates: Vec<f64>,
    /// Exact products since the estimates were made.
    spent: usize,
    suspects: Vec<usize>,
    gradients: Vec<f64>,
}

impl Screen {
    /// A screen for the first `p` columns, none longer than 1.
    pub fn new(x: Columns, p: usize) -> Self {
        Self::of_blocks(x, p, Vec::new(), 1.0)
    }

    pub fn of_blocks(x: Columns, p: usize, blocks: Vec<Range<usize>>, norm: f64) -> Self {
        let rounded = Rc::new(Rounded::new(x, p, norm));
        let (reference, estimates) =
            (vec![0.0; x.rows], vec![0.0; if blocks.is_empty() { p } else { blocks.len() }]);
        let (each, widest) = (0.5 * (x.rows as f64).sqrt() / LENGTH, blocks.iter().map(Range::len).max());
        let rounding = each * (2.0 + each) * (widest.unwrap_or(1) as f64).sqrt();
        Self { rounded, blocks, norm, rounding, reference, estimates, ..Self::default() }
    }

    /// The inactive columns whose product with the residual exceeds their penalty by more than the tolerance.
    pub fn violators(
        &mut self,
        x: Columns,
        residual: &[f64],
        active: &Active,
        l1: f64,
        tolerance: f64,
    ) -> Vec<Violator> {
        self.suspects(residual, active.thresholds(), l1);
        x.products(&self.suspects, residual, &mut self.gradients);
        active.violators(self.suspects.iter().copied().zip(self.gradients.iter().copied()), l1, tolerance)
    }

    /// The columns or blocks whose gradient may be longer than `l1` times their threshold.
    pub fn suspects(&mut self, residual: &[f64], thresholds: &[f64], l1: f64) -> &[usize] {
        let square = dot(residual, residual);
        self.list_suspects(residual, square, thresholds, l1);
        self.spent += self.suspects.len();
        if self.spent > self.estimates.len() / ROUNDED_PER_EXACT && square > 0.0 {
            self.estimate(residual, square.sqrt());
            self.list_suspects(residual, square, thresholds, l1);
        }
        &self.suspects
    }

    fn list_suspects(&mut self, residual: &[f64], square: f64, thresholds: &[f64], l1: f64) {
        let along = dot(residual, &self.reference).abs().max(1e-100);
        let across = ((square - along * along).max(0.0) + 1e-12 * square).sqrt();
        let (thresholds, slack) = (&thresholds[..self.estimates.len()], across / along + self.rounding);
        exceeding(&self.estimates, thresholds, l1 / (self.norm * along), -slack, &mut self.suspects);
    }

    fn estimate(&mut self, residual: &[f64], size: f64) {
        self.reference.iter_mut().zip(residual).for_each(|(unit, value)| *unit = value * (1.0 / size));
        self.rounded.products(0..self.rounded.len(), &self.reference, &mut self.estimates);
        if !self.blocks.is_empty() {
            self.estimates = self.blocks.iter().map(|block| length(&self.estimates[block.clone()])).collect();
        }
        self.spent = 0;
    }
}
