//! Least-squares fits as models.

use bestsub_solver::algebra::Cholesky;
use bestsub_solver::{Refit, Standardised};

use super::Model;
use super::degeneracy::aliasing;
use super::model::columns_of;
use crate::Result;
use crate::data::Sample;
use crate::response::Gaussian;

/// Turns fits on a sample's unit columns into models.
#[derive(Clone)]
pub(super) struct LeastSquares<'a> {
    pub data: &'a Standardised,
    gaussian: Gaussian,
}

impl<'a> LeastSquares<'a> {
    pub fn new(sample: &'a Sample) -> Result<Self> {
        let data = sample.standardised()?;
        Ok(Self { data, gaussian: Gaussian::new(&sample.response(), data.total_sum_of_squares()) })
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
pub(super) fn fit_ridge(sample: &Sample, terms: &[usize], ridge: f64) -> Result<Model> {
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
