//! The logistic loss: the sum of `w ln(1 + exp(-s eta))`, with `s` = 1 for an event and -1 otherwise.

use bestsub_solver::algebra::lanes;
use bestsub_solver::vectorised;
use pulp::Simd;

use super::elementary::{exp_of_negative, ln};
use super::{Derivatives, Family, row_weights};
use crate::data::Sample;

pub(super) struct Logistic {
    rows: Vec<u32>,
    /// `s w`.
    signed_weights: Vec<f64>,
}

impl Logistic {
    pub fn new(sample: &Sample, event: &[bool]) -> Self {
        let rows = sample.row_indices();
        let mut signed_weights = row_weights(sample, &rows);
        for (weight, &row) in signed_weights.iter_mut().zip(&rows) {
            *weight *= if event[row as usize] { 1.0 } else { -1.0 };
        }
        Self { rows, signed_weights }
    }
}

/// Probabilities come from `exp(-|eta|)`, which neither overflows nor cancels.
#[inline(always)]
fn evaluate<S: Simd>(simd: S, signed_weights: &[f64], eta: &[f64], at: &mut Derivatives) -> f64 {
    let outputs = at.residuals.iter_mut().zip(&mut at.weights).zip(&mut at.losses);
    for (((residual, curvature), loss), (&signed, &eta)) in outputs.zip(signed_weights.iter().zip(eta)) {
        let odds = exp_of_negative::<S>(-eta.abs());
        let total = 1.0 + odds;
        let likelier = 1.0 / total;
        let rarer = odds * likelier;
        let (missed, excess) = if signed * eta < 0.0 { (likelier, eta.abs()) } else { (rarer, 0.0) };
        *residual = signed * missed;
        *curvature = signed.abs() * likelier * rarer;
        // The middle term restores what rounding took from 1 + odds.
        *loss = signed.abs() * (ln::<S>(total) + (odds - (total - 1.0)) * likelier + excess);
    }
    lanes::sum(simd, &at.losses)
}

impl Family for Logistic {
    fn rows(&self) -> &[u32] {
        &self.rows
    }

    fn evaluate(&self, eta: &[f64], at: &mut Derivatives) -> f64 {
        at.resize(self.rows.len());
        vectorised!(|simd| evaluate(simd, &self.signed_weights, eta, at))
    }

    fn null_intercept(&self) -> f64 {
        let class =
            |sign: f64| self.signed_weights.iter().map(|weight| (sign * weight).max(0.0)).sum::<f64>();
        (class(1.0) / class(-1.0)).ln()
    }

    fn reach(&self, change: &[f64]) -> f64 {
        vectorised!(|simd| lanes::largest_magnitude(simd, change))
    }
}
