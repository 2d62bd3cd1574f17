//! Finds the columns that break the optimality conditions without reading most of them, and never misses one.
//!
//! A 16-bit copy of the unit columns gives every gradient `x'r0` at a quarter of the traffic, to a known error.
//! For a later residual, `|x'r| <= c |x'r0| + |r - c r0|` with any c, so the same estimates rule most columns
//! out until the residual has turned too far. Only the rest get an exact product. The same holds for the length of
//! the gradient of a block of orthonormal columns.

use std::ops::Range;

use bestsub_solver::algebra::dot;
use bestsub_solver::vectorised;

use super::active::{Active, Violator};
use super::kernels::{Columns, exceeding, length};

const RUN: usize = 32;
/// The length of a rounded unit vector. The product of two such vectors fits 32 bits.
const LENGTH: f64 = 32_000.0;
/// Rounded products that cost as much as one exact product.
const ROUNDED_PER_EXACT: usize = 4;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Run([i16; RUN]);

fn round_into(out: &mut Vec<Run>, values: &[f64], scale: f64) {
    // Adding 1.5 * 2^52 leaves the nearest integer in the low bits.
    let round = |value: f64| (value * scale + 6_755_399_441_055_744.0).to_bits() as i16;
    vectorised!(|_simd| {
        for values in values.chunks(RUN) {
            let mut run = Run([0; RUN]);
            run.0.iter_mut().zip(values).for_each(|(out, &value)| *out = round(value));
            out.push(run);
        }
    });
}

#[inline(always)]
fn rounded_product(a: &[Run], b: &[Run]) -> i32 {
    let mut sum = 0_i32;
    for (a, b) in a.iter().zip(b) {
        for k in 0..RUN {
            sum = sum.wrapping_add(i32::from(a.0[k]) * i32::from(b.0[k]));
        }
    }
    sum
}

#[derive(Default)]
pub(super) struct Screen {
    rounded: Vec<Run>,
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
        let mut rounded = Vec::with_capacity(p * x.rows.div_ceil(RUN));
        (0..p).for_each(|j| round_into(&mut rounded, x.get(j), LENGTH / norm));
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
        let mut rounded = Vec::new();
        round_into(&mut rounded, &self.reference, LENGTH);
        self.estimates.resize(self.rounded.len() / rounded.len(), 0.0);
        vectorised!(|_simd| {
            for (estimate, column) in self.estimates.iter_mut().zip(self.rounded.chunks_exact(rounded.len()))
            {
                *estimate = f64::from(rounded_product(column, &rounded)) * (1.0 / (LENGTH * LENGTH));
            }
        });
        if !self.blocks.is_empty() {
            self.estimates = self.blocks.iter().map(|block| length(&self.estimates[block.clone()])).collect();
        }
        self.spent = 0;
    }
}
