//! The coefficients of one model when a few rows are left out, far cheaper than by a fresh fit.
//!
//! For least squares let `X = Z R` with Z orthonormal, any intercept among its columns. Without the rows G, whose
//! residuals are e, the coefficients fall by `R^-1 (I - Z_G'Z_G)^-1 Z_G'e`. A likelihood is maximised again from the
//! whole sample's estimates.

use bestsub_solver::Refit;
use bestsub_solver::algebra::{Cholesky, add_scaled, dot};

use super::{Derivatives, Likelihood, Model, estimate_columns, fit_terms, is_least_squares};
use crate::Result;
use crate::data::Sample;

/// Rows that hold all but this share of the information in some direction get a fresh fit, which can name the cause.
const LEAST_SHARE_LEFT: f64 = 1e-4;

/// The model of all a data set's columns, none of them aliased.
pub(crate) struct LeavingOut<'a> {
    whole: &'a Sample<'a>,
    model: Model,
    /// In the family's own order, in which a Cox model's rows need no sorting again.
    rows: Vec<u32>,
    /// The least-squares fit, and its `R'`.
    factored: Option<(Refit, Cholesky)>,
}

impl<'a> LeavingOut<'a> {
    pub fn new(whole: &'a Sample<'a>) -> Result<Self> {
        let model = fit_terms(whole, &Vec::from_iter(0..whole.data().terms().len()))?;
        let data = is_least_squares(whole).then(|| whole.standardised()).transpose()?;
        let factored = data.map(|data| Refit::new(data, &model.columns, 0.0)).map(|refit| {
            let factor = Cholesky::of_triangle(&refit.triangle);
            (refit, factor)
        });
        Ok(Self { whole, model, rows: super::of(whole).rows().to_vec(), factored })
    }

    /// The coefficients without these ascending rows. A model that is then degenerate is an error.
    pub fn coefficients(&self, left_out: &[usize]) -> Result<Vec<f64>> {
        if let Some(coefficients) = self.downdated(left_out) {
            return Ok(coefficients);
        }
        let rows = self.rows.iter().copied().filter(|&row| left_out.binary_search(&(row as usize)).is_err());
        let (sample, columns) = (Sample::of_rows(self.whole.data(), rows.collect()), &self.model.columns);
        if !is_least_squares(&sample) {
            let likelihood = Likelihood::unpenalised(&sample)?;
            let fit =
                likelihood.fit(columns, Some(&likelihood.rescale(&self.model)), &mut Derivatives::default());
            if fit.degeneracy.is_none() && fit.aliased.is_empty() {
                return Ok(likelihood.unscale(columns, &fit.coefficients).1);
            }
        }
        Ok(estimate_columns(&sample, columns)?.into_sound()?.model.coefficients)
    }

    fn downdated(&self, left_out: &[usize]) -> Option<Vec<f64>> {
        let ((refit, factor), data) = (self.factored.as_ref()?, self.whole.standardised().ok()?);
        let (p, size) = (data.p(), data.p() + usize::from(data.has_intercept()));
        (data.n() > size + left_out.len()).then_some(())?;
        let (mut rest, mut fall) = (vec![0.0; size * size], vec![0.0; size]);
        rest.iter_mut().step_by(size + 1).for_each(|entry| *entry = 1.0);
        let total_weight = self.whole.total_weight();
        for &row in left_out {
            let mut z = Vec::from_iter((0..p).map(|j| data.column(j)[row]));
            let residual = data.y()[row] - dot(&z, &refit.coefficients);
            factor.forward(&mut z);
            z.resize(size, (self.whole.weight_of(row) / total_weight).sqrt());
            rest.chunks_mut(size).zip(&z).for_each(|(column, along)| add_scaled(column, -along, &z));
            add_scaled(&mut fall, residual, &z);
        }
        let rest = Cholesky::new(&rest, size, |_| LEAST_SHARE_LEFT);
        rest.dependent().next().is_none().then(|| {
            rest.solve(&mut fall);
            factor.backward(&mut fall[..p]);
            let unit = Vec::from_iter(refit.coefficients.iter().zip(&fall).map(|(b, fall)| b - fall));
            data.unscale(&self.model.columns, &unit).1
        })
    }
}
