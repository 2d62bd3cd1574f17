//! Linear, logistic and Cox models: their losses, accurate fits, and fitters that add and drop terms.
//!
//! A [`Family`] is the loss of one sample as a function of the linear predictor. Everything that differs
//! between the families is in this module, so that methods are written once for all three.

mod cholesky;
mod cox;
mod degeneracy;
mod deviance;
mod elementary;
mod estimate;
pub(crate) mod fitter;
mod linear;
mod logistic;
mod model;
mod newton;

use bestsub_solver::{Loss, algebra};

pub use degeneracy::check_response;
pub(crate) use degeneracy::{check_rows, lacks_level};
pub(crate) use deviance::ShiftedDeviance;
pub use estimate::{Estimate, Inference, estimate, fit_terms};
pub(crate) use estimate::{estimate_columns, refit_near};
pub(crate) use linear::EXACT_FIT;
pub use linear::fit_ridge;
pub use model::Model;
pub(crate) use newton::{Likelihood, NewtonFit};

use crate::data::{Response, Sample};

/// The loss of a sample, and its derivatives in the linear predictor `eta`.
///
/// The loss is half the weighted RSS, or minus the log-likelihood. Every vector has an entry for each of
/// [`rows`](Self::rows), in that order.
pub trait Family: Send + Sync {
    /// The sample's rows in the data set: by falling time for Cox, otherwise in the sample's own order.
    fn rows(&self) -> &[u32];

    /// The loss at `eta`. Its derivatives there are left in `at`, whose memory is reused.
    fn evaluate(&self, eta: &[f64], at: &mut Derivatives) -> f64;

    /// The best constant `eta`.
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

    /// Each row's share `r` in a running mean `m` of any `v`, such that `v'Hv` is the sum of `w (1 - r) (v - m)^2`,
    /// with `w` the derivatives' weights and `m` taken before the row. Empty where `H` is diagonal. Under Efron's
    /// rule it holds only roughly.
    fn running_shares(&self, _at: &Derivatives) -> Vec<f64> {
        Vec::new()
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
    losses: Vec<f64>,
    risk_sets: cox::RiskSets,
}

impl Derivatives {
    fn resize(&mut self, n: usize) {
        for values in [&mut self.residuals, &mut self.weights, &mut self.losses] {
            values.resize(n, 0.0);
        }
    }
}

/// The family of the sample's response, on the sample's rows.
pub fn of(sample: &Sample) -> Box<dyn Family> {
    match sample.data().response() {
        Response::Linear(y) => Box::new(linear::Linear::new(sample, y)),
        Response::Logistic(event) => Box::new(logistic::Logistic::new(sample, event)),
        Response::Cox { time, event, ties } => Box::new(cox::Cox::new(sample, time, event, *ties)),
    }
}

/// Whether the loss is a sum of squares, so that cross-products say all there is to know.
pub(crate) fn is_least_squares(sample: &Sample) -> bool {
    matches!(sample.data().response(), Response::Linear(_))
}

/// The sample size that criteria charge by: events for Cox, otherwise rows.
pub(crate) fn effective_size(sample: &Sample) -> usize {
    match sample.data().response() {
        Response::Cox { event, .. } => sample.rows().filter(|&row| event[row]).count(),
        _ => sample.n(),
    }
}

/// How an objective (RSS, or deviance) becomes minus twice the log-likelihood, up to a constant.
pub(crate) fn objective_loss(sample: &Sample) -> Loss {
    if is_least_squares(sample) { Loss::Logarithmic(sample.n() as f64) } else { Loss::Proportional(1.0) }
}

fn row_weights(sample: &Sample, rows: &[u32]) -> Vec<f64> {
    match sample.data().weights() {
        Some(weights) => rows.iter().map(|&row| weights[row as usize]).collect(),
        None => vec![1.0; rows.len()],
    }
}

/// `out = X' diag(weights) X`.
fn weighted_gram(weights: &[f64], columns: &[&[f64]], out: &mut [f64]) {
    let n = weights.len();
    let mut scaled = Vec::with_capacity(n * columns.len());
    let mut roots = weights.to_vec();
    bestsub_solver::vectorised!(|_simd| {
        roots.iter_mut().for_each(|root| *root = root.sqrt());
        for column in columns {
            scaled.extend(column.iter().zip(&roots).map(|(x, root)| x * root));
        }
    });
    algebra::gram(&scaled.chunks(n).collect::<Vec<_>>(), out);
}
