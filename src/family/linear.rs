//! Least squares: its loss, its Gaussian likelihood, and its fits as models.

use std::f64::consts::TAU;

use bestsub_solver::{Refit, Standardised, algebra};

use super::cholesky::Cholesky;
use super::degeneracy::aliasing;
use super::estimate::columns_of;
use super::{Derivatives, Family, row_weights};
use crate::Result;
use crate::data::Sample;
use crate::family::Model;

/// An RSS below this share of the total sum of squares is rounding. All such fits get one finite likelihood, so
/// that criteria prefer the smallest.
pub(crate) const EXACT_FIT: f64 = 1e-26;

pub(super) struct Linear {
    rows: Vec<u32>,
    y: Vec<f64>,
    weights: Vec<f64>,
    gaussian: Gaussian,
}

impl Linear {
    pub fn new(sample: &Sample, y: &[f64]) -> Self {
        let rows = sample.row_indices();
        let (y, weights): (Vec<f64>, _) =
            (sample.rows().map(|row| y[row]).collect(), row_weights(sample, &rows));
        let centre = if sample.data().has_intercept() { weighted_mean(&y, &weights) } else { 0.0 };
        let total = y.iter().zip(&weights).map(|(y, weight)| weight * (y - centre).powi(2)).sum();
        Self { rows, y, weights, gaussian: Gaussian::new(sample, total) }
    }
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
struct Gaussian {
    n: f64,
    log_weights: f64,
    least_rss: f64,
}

impl Gaussian {
    fn new(sample: &Sample, total_sum_of_squares: f64) -> Self {
        let weights = sample.data().weights();
        Self {
            n: sample.n() as f64,
            log_weights: weights.map_or(0.0, |weights| sample.rows().map(|row| weights[row].ln()).sum()),
            least_rss: (EXACT_FIT * total_sum_of_squares).max(f64::MIN_POSITIVE),
        }
    }

    fn log_likelihood(&self, rss: f64) -> f64 {
        0.5 * (self.log_weights - self.n * (1.0 + (TAU * rss.max(self.least_rss) / self.n).ln()))
    }
}

/// Turns fits on a sample's unit columns into models.
pub(super) struct LeastSquares<'a> {
    pub data: &'a Standardised,
    gaussian: Gaussian,
}

impl<'a> LeastSquares<'a> {
    pub fn new(sample: &'a Sample) -> Result<Self> {
        let data = sample.standardised()?;
        Ok(Self { data, gaussian: Gaussian::new(sample, data.total_sum_of_squares()) })
    }

    /// The model with these coefficients and this RSS, both on the unit scale.
    pub fn model(&self, terms: Vec<usize>, columns: Vec<usize>, coefficients: &[f64], rss: f64) -> Model {
        let (intercept, coefficients) = self.data.unscale(&columns, coefficients);
        let rss = rss * self.data.total_sum_of_squares();
        Model {
            terms,
            degrees_of_freedom: columns.len() as f64,
            columns,
            coefficients,
            intercept,
            log_likelihood: self.gaussian.log_likelihood(rss),
            rss: Some(rss),
            ..Model::default()
        }
    }

    /// The model of a refit on these columns, which names any that were aliased.
    pub fn refitted(&self, sample: &Sample, terms: Vec<usize>, columns: Vec<usize>, refit: &Refit) -> Model {
        let degeneracy = refit.dependent.first().map(|&position| aliasing(sample, columns[position]));
        let degrees_of_freedom = (columns.len() - refit.dependent.len()) as f64;
        Model { degeneracy, degrees_of_freedom, ..self.model(terms, columns, &refit.coefficients, refit.rss) }
    }
}

/// The linear model of these terms with `ridge` times the squared coefficients of unit-length columns added to
/// its RSS. Its degrees of freedom are the effective ones, `k - ridge trace (X'X + ridge I)^-1`.
pub fn fit_ridge(sample: &Sample, terms: &[usize], ridge: f64) -> Result<Model> {
    let fits = LeastSquares::new(sample)?;
    let columns = columns_of(sample.data(), terms);
    let refit = Refit::new(fits.data, &columns, ridge);
    let mut model = fits.refitted(sample, terms.to_vec(), columns, &refit);
    if ridge > 0.0 {
        let inverse = Cholesky::of_triangle(&refit.triangle).inverse();
        model.degrees_of_freedom -= ridge * inverse.iter().step_by(model.columns.len() + 1).sum::<f64>();
    }
    Ok(model)
}
