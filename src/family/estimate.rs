//! The accurate fit of one given model, with standard errors and the name of any degeneracy.

use bestsub_solver::algebra::{Basis, dot};
use bestsub_solver::{Refit, Scale};
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use super::degeneracy::{check_response, degenerate, describe};
use super::least_squares::LeastSquares;
use super::{Derivatives, Likelihood, fit_ridge, is_least_squares};
use crate::data::{Dataset, Sample};
use crate::family::Model;
use crate::{Degeneracy, Result};
use bestsub_solver::algebra::Cholesky;

/// A coefficient diverges if it drifts at least this share as fast as the fastest.
const DIVERGING_SHARE: f64 = 1e-3;

/// A model fitted as if it had been fixed in advance.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The fit. Its `degeneracy` names any trouble.
    pub model: Model,
    /// The standard error of each coefficient; none for an aliased one, and none at all without a finite fit.
    pub standard_errors: Vec<Option<f64>>,
    /// The standard error of the intercept.
    pub intercept_standard_error: Option<f64>,
    /// The degrees of freedom of a linear model's t statistics. The other families use the normal distribution.
    pub residual_degrees_of_freedom: Option<f64>,
    /// The model's degeneracy in words, with the columns at fault.
    pub trouble: Option<String>,
}

/// A Wald test and 95% interval for one coefficient.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Inference {
    /// The estimate over its standard error.
    pub statistic: f64,
    /// The two-sided p-value.
    pub p_value: f64,
    /// The lower end of the interval.
    pub lower: f64,
    /// The upper end of the interval.
    pub upper: f64,
}

impl Estimate {
    /// The estimate, or its degeneracy as an error.
    pub fn into_sound(self) -> Result<Self> {
        match self.model.degeneracy {
            Some(cause) => Err(degenerate(cause, self.trouble.unwrap_or_default())),
            None => Ok(self),
        }
    }

    /// The test and interval of one of this model's coefficients, unless its standard error is 0.
    pub fn inference(&self, coefficient: f64, standard_error: f64) -> Option<Inference> {
        let statistic = Some(coefficient / standard_error).filter(|statistic| statistic.is_finite())?;
        let of = |law: &dyn ContinuousCDF<f64, f64>| (law.sf(statistic.abs()), law.inverse_cdf(0.975));
        let (tail, quantile) = match self.residual_degrees_of_freedom {
            Some(freedom) => of(&StudentsT::new(0.0, 1.0, freedom).ok()?),
            None => of(&Normal::standard()),
        };
        let margin = quantile * standard_error;
        Some(Inference {
            statistic,
            p_value: 2.0 * tail,
            lower: coefficient - margin,
            upper: coefficient + margin,
        })
    }
}

pub(super) fn columns_of(data: &Dataset, terms: &[usize]) -> Vec<usize> {
    terms.iter().flat_map(|&term| data.terms()[term].columns.clone()).collect()
}

/// The maximum-likelihood model of these terms, which are ascending.
pub fn fit_terms(sample: &Sample, terms: &[usize]) -> Result<Model> {
    if is_least_squares(sample) { fit_ridge(sample, terms, 0.0) } else { Ok(estimate(sample, terms)?.model) }
}

/// The maximum-likelihood model of these terms, which are ascending, with standard errors.
///
/// Only a degenerate response is an error. Separation, aliasing and non-convergence are named in the result.
pub fn estimate(sample: &Sample, terms: &[usize]) -> Result<Estimate> {
    estimate_columns(sample, &columns_of(sample.data(), terms))
}

/// The same for ascending columns, which need not make whole terms.
pub fn estimate_columns(sample: &Sample, columns: &[usize]) -> Result<Estimate> {
    check_response(sample)?;
    let mut terms: Vec<usize> = columns.iter().map(|&j| sample.data().term_of(j)).collect();
    terms.dedup();
    if is_least_squares(sample) {
        least_squares(sample, terms, columns)
    } else {
        by_newton(sample, terms, columns)
    }
}

/// The sound model of `near`'s columns on a sample much like its own, from which Newton's method needs few steps.
pub(crate) fn refit_near(sample: &Sample, near: &Model) -> Result<Model> {
    if !is_least_squares(sample) {
        let likelihood = Likelihood::unpenalised(sample)?;
        let fit = likelihood.fit(&near.columns, Some(&likelihood.rescale(near)), &mut Derivatives::default());
        if fit.degeneracy.is_none() && fit.aliased.is_empty() {
            return Ok(likelihood.model(sample, near.terms.clone(), &near.columns, &fit));
        }
    }
    Ok(estimate_columns(sample, &near.columns)?.into_sound()?.model)
}

fn least_squares(sample: &Sample, terms: Vec<usize>, columns: &[usize]) -> Result<Estimate> {
    let fits = LeastSquares::new(sample)?;
    let refit = Refit::new(fits.data, columns, 0.0);
    let mut model = fits.refitted(sample, terms, columns.to_vec(), &refit);
    let freedom = sample.n() as f64 - model.degrees_of_freedom - f64::from(model.intercept.is_some());
    if freedom < 1.0 {
        model.degeneracy = Some(Degeneracy::TooFewRows);
    }
    let variance = refit.rss * fits.data.total_sum_of_squares() / freedom;
    let factor = Cholesky::of_triangle(&refit.triangle);
    let scales: Vec<Scale> = columns.iter().map(|&j| fits.data.scales()[j]).collect();
    let total_weight = sample.total_weight();
    let variance_of = |at_mean: f64, mut contrast: Vec<f64>| {
        factor.forward(&mut contrast);
        variance * (at_mean * at_mean / total_weight + dot(&contrast, &contrast))
    };
    let at_fault: Vec<usize> = refit.dependent.iter().map(|&position| columns[position]).collect();
    let estimate = complete(sample.data(), model, &scales, &at_fault, variance_of);
    Ok(Estimate { residual_degrees_of_freedom: Some(freedom), ..estimate })
}

/// Newton's method runs in an orthonormal basis of the columns, so collinearity costs it no accuracy.
fn by_newton(sample: &Sample, terms: Vec<usize>, columns: &[usize]) -> Result<Estimate> {
    let data = sample.data();
    let x: Vec<f64> = columns.iter().flat_map(|&j| data.column(j)).copied().collect();
    let likelihood = Likelihood::on_columns(sample, &x)?;
    let mut basis = Basis::default();
    for j in 0..columns.len() {
        basis.push(likelihood.design().column(j).to_vec());
    }
    let vectors = likelihood.with_intercept(basis.directions.iter().map(Vec::as_slice));
    let mut fit = likelihood.fit_vectors(&vectors, None, f64::INFINITY, &mut Derivatives::default());
    let (leading, triangle) = (likelihood.leading(), Cholesky::of_triangle(&basis.triangle));
    triangle.backward(&mut fit.coefficients[leading..]);
    let at_fault: Vec<usize> = if fit.degeneracy == Some(Degeneracy::Separation) {
        let mut drift = fit.drift.get(leading..).unwrap_or_default().to_vec();
        triangle.backward(&mut drift);
        fastest_first(&drift, columns)
    } else {
        fit.aliased_among(columns)
    };
    let (intercept, coefficients) = likelihood.unscale(&Vec::from_iter(0..columns.len()), &fit.coefficients);
    let model = Model { terms, coefficients, intercept, ..fit.summary(sample, columns) };
    let variance_of = |at_mean: f64, mut contrast: Vec<f64>| {
        triangle.forward(&mut contrast);
        contrast.splice(0..0, std::iter::repeat_n(at_mean / (sample.n() as f64).sqrt(), leading));
        fit.information.forward(&mut contrast);
        dot(&contrast, &contrast)
    };
    Ok(complete(data, model, likelihood.design().scales(), &at_fault, variance_of))
}

/// The columns whose coefficients diverge. Under complete separation all do, but the cause leads the list.
fn fastest_first(drift: &[f64], columns: &[usize]) -> Vec<usize> {
    let mut speeds: Vec<(f64, usize)> =
        drift.iter().map(|value| value.abs()).zip(columns.iter().copied()).collect();
    speeds.sort_by(|a, b| b.0.total_cmp(&a.0));
    speeds.iter().filter(|speed| speed.0 >= DIVERGING_SHARE * speeds[0].0).map(|speed| speed.1).collect()
}

/// Adds standard errors, given the variance of `a` times the predictor at the means plus a contrast of the unit
/// coefficients.
fn complete(
    data: &Dataset,
    model: Model,
    scales: &[Scale],
    at_fault: &[usize],
    variance_of: impl Fn(f64, Vec<f64>) -> f64,
) -> Estimate {
    let finite = matches!(model.degeneracy, None | Some(Degeneracy::Aliased | Degeneracy::MissingLevel));
    let of_coefficient = |(position, column): (usize, &usize)| {
        let mut contrast = vec![0.0; scales.len()];
        contrast[position] = 1.0;
        (finite && !at_fault.contains(column))
            .then(|| variance_of(0.0, contrast).sqrt() / scales[position].length)
    };
    let of_intercept = |_| {
        let origin = |scale: &Scale| if scale.length > 0.0 { -scale.mean / scale.length } else { 0.0 };
        variance_of(1.0, scales.iter().map(origin).collect()).sqrt()
    };
    Estimate {
        standard_errors: model.columns.iter().enumerate().map(of_coefficient).collect(),
        intercept_standard_error: model.intercept.filter(|_| finite).map(of_intercept),
        residual_degrees_of_freedom: None,
        trouble: model.degeneracy.map(|cause| describe(data, cause, at_fault)),
        model,
    }
}
