//! The loss of any family, as fits and searches see it.

use std::ops::Range;

use bestsub_solver::Splits;
use bestsub_solver::algebra::weighted_gram;

use super::cox::RiskSets;

/// The loss of a sample, and its derivatives in the linear predictor `eta`.
///
/// The loss is half the weighted RSS, or minus the log-likelihood. Every vector has an entry for each of
/// [`rows`](Self::rows), in that order. The loss adds any offsets to `eta` itself.
pub trait Family: Send + Sync {
    /// The sample's rows in the data set: by stratum and falling time for Cox, otherwise in the sample's own order.
    fn rows(&self) -> &[u32];

    /// The loss at `eta`. Its derivatives there are left in `at`, whose memory is reused.
    fn evaluate(&self, eta: &[f64], at: &mut Derivatives) -> f64;

    /// The loss alone, with `at` only as room to work in.
    fn loss(&self, eta: &[f64], at: &mut Derivatives) -> f64 {
        self.evaluate(eta, at)
    }

    /// The best constant `eta`, or with offsets a good start for it.
    fn null_intercept(&self) -> f64;

    /// A value that the loss is never below.
    fn least_loss(&self) -> f64 {
        0.0
    }

    /// The log-likelihood of a fit with this loss.
    fn log_likelihood(&self, loss: f64) -> f64 {
        -loss
    }

    /// `out = H v`, with `H` the Hessian of the loss in `eta`, in time linear in n.
    fn curvature_times(&self, at: &Derivatives, v: &[f64], out: &mut [f64]) {
        out.iter_mut().zip(v.iter().zip(&at.weights)).for_each(|(out, (v, weight))| *out = v * weight);
    }

    /// `out = X'HX` for the given columns.
    fn information(&self, at: &Derivatives, columns: &[&[f64]], out: &mut [f64]) {
        weighted_gram(&at.weights, columns, out);
    }

    /// Each row's own contribution to the score along a column, of which robust variances are made.
    fn scores(&self, at: &Derivatives, column: &[f64]) -> Vec<f64> {
        column.iter().zip(&at.residuals).map(|(x, residual)| x * residual).collect()
    }

    /// If the loss only compares rows with each other, the runs of rows within which it does. A constant added to
    /// `eta` in one of them changes nothing, nor does `eta` after the last.
    fn blocks(&self) -> Option<&[Range<usize>]> {
        None
    }

    /// Each row's share `r` in a running mean `m` of any `v`, such that `v'Hv` is the sum of `w (1 - r) (v - m)^2`,
    /// with `w` the derivatives' weights and `m` taken before the row. Empty where `H` is diagonal. Under Efron's
    /// rule it holds only roughly.
    fn running_shares(&self, _at: &Derivatives) -> Vec<f64> {
        Vec::new()
    }

    /// Describes the loss as two-way splits, if it can be, for the exact search's perspective bound.
    fn splits(&self, _at: &Derivatives, _splits: &mut Splits) -> bool {
        false
    }

    /// How far a change in `eta` reaches: along it, curvature changes by at most a factor `exp(reach)`.
    fn reach(&self, change: &[f64]) -> f64;
}

/// The derivatives of a loss at one linear predictor.
#[derive(Clone, Debug, Default)]
pub struct Derivatives {
    /// Minus the gradient: weighted residuals, or martingale residuals for Cox.
    pub residuals: Vec<f64>,
    /// The diagonal Hessian. For Cox, whose Hessian is dense, a diagonal matrix that bounds it from above.
    pub weights: Vec<f64>,
    /// Each row's, or each event's, part of the loss.
    pub(super) losses: Vec<f64>,
    pub(super) risk_sets: RiskSets,
}

impl Derivatives {
    pub(super) fn resize(&mut self, n: usize) {
        for values in [&mut self.residuals, &mut self.weights, &mut self.losses] {
            values.resize(n, 0.0);
        }
    }
}
