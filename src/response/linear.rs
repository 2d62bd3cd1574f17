//! A measurement with Gaussian errors: the loss is half the weighted RSS.

use std::f64::consts::TAU;

use bestsub_solver::algebra;
use rand::Rng;
use rand_distr::StandardNormal;

use super::{Definition, Derivatives, Family, Proof, Reader, Response, Rows};
use crate::error::option_set;
use crate::{Degeneracy, Result};

pub(super) const DEFINITION: Definition = Definition {
    title: "linear",
    read,
    has_labels: false,
    has_baseline: false,
    may_be_overdispersed: false,
    skewness: None,
    check: |rows| {
        let first = measurements(rows).next().filter(|_| rows.has_intercept).unwrap_or(0.0);
        Degeneracy::ConstantResponse
            .unless(measurements(rows).any(|y| y != first), "the response is constant")
    },
    loss: |rows| Box::new(Linear::new(rows)),
    is_least_squares: true,
    proof: Some(Proof::LeastSquares),
    inverse_link: |eta| eta,
    scale: "response",
    ratio: None,
    divergence: "the loss has no least value",
    simulate: |eta, noise, random| {
        let noisy = |eta: &f64| eta + noise.deviation * random.sample::<f64, _>(StandardNormal);
        Response::Linear(eta.iter().map(noisy).collect())
    },
};

fn read(reader: &mut dyn Reader) -> Result<Response> {
    let (y, name) = (reader.numbers(), reader.name());
    let varies = y.iter().any(|&value| value != y[0]) || (y[0] != 0.0 && !reader.has_intercept());
    let message = format!("the response {name} is constant: it is {} in every row in use", y[0]);
    Degeneracy::ConstantResponse.unless(varies || reader.offsets().is_some(), message)?;
    if y.iter().all(|&value| value == 0.0 || value == 1.0) {
        let logistic = option_set("family", "logistic");
        reader.remark(format!("The response {name} is always 0 or 1, which {logistic} may suit better."));
    }
    Ok(Response::Linear(y))
}

/// An RSS below this share of the total sum of squares is rounding. All such fits get one finite likelihood, so
/// that criteria prefer the smallest.
pub(crate) const EXACT_FIT: f64 = 1e-26;

struct Linear {
    rows: Vec<u32>,
    y: Vec<f64>,
    weights: Vec<f64>,
    gaussian: Gaussian,
}

impl Linear {
    fn new(rows: Rows) -> Self {
        let (y, weights) = (Vec::from_iter(measurements(&rows)), rows.own_weights());
        let centre = if rows.has_intercept { weighted_mean(&y, &weights) } else { 0.0 };
        let total = y.iter().zip(&weights).map(|(y, weight)| weight * (y - centre).powi(2)).sum();
        Self { gaussian: Gaussian::new(&rows, total), rows: rows.indices, y, weights }
    }
}

/// The response less any offset.
fn measurements<'a>(rows: &'a Rows) -> impl Iterator<Item = f64> + 'a {
    rows.indices.iter().map(|&row| rows.observed.y[row as usize] - rows.offset_of(row))
}

fn weighted_mean(values: &[f64], weights: &[f64]) -> f64 {
    algebra::dot(values, weights) / weights.iter().sum::<f64>()
}

impl Family for Linear {
    fn rows(&self) -> &[u32] {
        &self.rows
    }

    fn evaluate(&self, eta: &[f64], at: &mut Derivatives) -> f64 {
        at.resize(self.y.len());
        at.weights.copy_from_slice(&self.weights);
        at.losses.iter_mut().zip(self.y.iter().zip(eta)).for_each(|(error, (y, eta))| *error = y - eta);
        let weighted = at.losses.iter().zip(&self.weights).map(|(error, weight)| error * weight);
        at.residuals.iter_mut().zip(weighted).for_each(|(residual, weighted)| *residual = weighted);
        0.5 * algebra::dot(&at.residuals, &at.losses)
    }

    fn null_intercept(&self) -> f64 {
        weighted_mean(&self.y, &self.weights)
    }

    fn log_likelihood(&self, loss: f64) -> f64 {
        self.gaussian.log_likelihood(2.0 * loss)
    }

    fn reach(&self, _change: &[f64]) -> f64 {
        0.0
    }
}

/// The Gaussian log-likelihood at the best variance: `(sum ln w - n (1 + ln(2 pi RSS / n))) / 2`.
#[derive(Clone)]
pub(crate) struct Gaussian {
    n: f64,
    log_weights: f64,
    least_rss: f64,
}

impl Gaussian {
    pub fn new(rows: &Rows, total_sum_of_squares: f64) -> Self {
        Self {
            n: rows.indices.len() as f64,
            log_weights: rows
                .exposure
                .weights
                .as_ref()
                .map_or(0.0, |weights| rows.of(weights).map(f64::ln).sum()),
            least_rss: (EXACT_FIT * total_sum_of_squares).max(f64::MIN_POSITIVE),
        }
    }

    pub fn log_likelihood(&self, rss: f64) -> f64 {
        0.5 * (self.log_weights - self.n * (1.0 + (TAU * rss.max(self.least_rss) / self.n).ln()))
    }
}
