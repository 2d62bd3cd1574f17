//! The logistic loss: the sum of `w ln(1 + exp(-s eta))`, with `s` = 1 for an event and -1 otherwise.

use bestsub_solver::algebra::lanes;
use bestsub_solver::{Splits, vectorised};
use pulp::Simd;
use rand::Rng;

use super::elementary::{exp_of_negative, ln};
use super::{Definition, Derivatives, Family, Offsets, Proof, Response, Rows};
use crate::Degeneracy;

pub(super) const DEFINITION: Definition = Definition {
    title: "logistic",
    read: |reader| reader.classes().map(Response::Logistic),
    has_labels: true,
    has_baseline: false,
    may_be_overdispersed: false,
    skewness: Some(|eta| 1.0 - 2.0 * probability(eta)),
    check: |rows| {
        let has = |class| rows.of(rows.observed.event).any(|event| event == class);
        Degeneracy::OneClass.unless(has(true) && has(false), "the response has only one class")
    },
    loss: |rows| Box::new(Logistic::new(rows)),
    is_least_squares: false,
    proof: Some(Proof::Likelihood),
    inverse_link: probability,
    scale: "log odds",
    ratio: Some("odds ratio"),
    divergence: "the classes are separated",
    simulate: |eta, _, random| {
        Response::Logistic(eta.iter().map(|&eta| random.random_bool(probability(eta))).collect())
    },
};

fn probability(eta: f64) -> f64 {
    1.0 / (1.0 + (-eta).exp())
}

struct Logistic {
    rows: Vec<u32>,
    /// `s w`.
    signed_weights: Vec<f64>,
    offsets: Offsets,
}

impl Logistic {
    fn new(rows: Rows) -> Self {
        let signed = |(event, weight): (bool, f64)| if event { weight } else { -weight };
        let signed_weights = rows.of(rows.observed.event).zip(rows.own_weights()).map(signed).collect();
        Self { offsets: rows.own_offsets(), rows: rows.indices, signed_weights }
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
        let eta = &*self.offsets.added_to(eta);
        vectorised!(|simd| evaluate(simd, &self.signed_weights, eta, at))
    }

    fn null_intercept(&self) -> f64 {
        let class =
            |sign: f64| self.signed_weights.iter().map(|weight| (sign * weight).max(0.0)).sum::<f64>();
        (class(1.0) / class(-1.0)).ln() - self.offsets.mean()
    }

    fn splits(&self, at: &Derivatives, splits: &mut Splits) -> bool {
        let probability =
            |(residual, signed): (&f64, &f64)| f64::from(*signed > 0.0) - residual / signed.abs();
        splits.set_rows(&at.weights, at.residuals.iter().zip(&self.signed_weights).map(probability));
        true
    }

    fn reach(&self, change: &[f64]) -> f64 {
        vectorised!(|simd| lanes::largest_magnitude(simd, change))
    }
}
