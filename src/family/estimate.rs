//! The accurate fit of one given model, with standard errors and the name of any degeneracy.

use bestsub_solver::algebra::{Cholesky, dot, gram};
use bestsub_solver::{Refit, Scale};
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use super::coordinates::{Contrast, Coordinates};
use super::degeneracy::{check_response, degenerate, describe};
use super::least_squares::{LeastSquares, fit_ridge};
use super::model::{columns_of, terms_of};
use super::{Derivatives, Model, is_least_squares};
use crate::data::{Dataset, Sample};
use crate::{Degeneracy, Result};

/// A larger model's covariances would be most of a saved fit.
const MOST_COVARIED: usize = 300;
/// A coefficient diverges if it drifts at least this share as fast as the fastest.
const DIVERGING_SHARE: f64 = 1e-3;

/// A model fitted as if it had been fixed in advance.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The fit. Its `degeneracy` names any trouble.
    pub model: Model,
    /// The standard error of each coefficient; none for one that is aliased or has no finite estimate.
    pub standard_errors: Vec<Option<f64>>,
    /// The standard error of the intercept.
    pub intercept_standard_error: Option<f64>,
    /// The degrees of freedom of a linear model's t statistics. The other families use the normal distribution.
    pub residual_degrees_of_freedom: Option<f64>,
    /// The model's degeneracy in words, with the columns at fault.
    pub trouble: Option<String>,
    /// The covariances of a finite fit, of at most 300 columns.
    pub covariance: Option<Covariance>,
    /// Tests and intervals that take the place of Wald's, any intercept's first.
    pub(crate) profiled: Vec<Option<Inference>>,
}

/// How a model's estimates vary together, in a form that loses no digits far from the origin.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Covariance {
    /// A value for each column: its mean, or 0 where there is no intercept.
    pub centres: Vec<f64>,
    /// The covariances of the linear predictor at those values, and then of the coefficients.
    pub matrix: Vec<Vec<f64>>,
    /// A linear model's estimate of the variance of an error of weight 1.
    pub residual_variance: Option<f64>,
    /// The degrees of freedom of its t distribution.
    pub degrees_of_freedom: Option<f64>,
}

/// The normal distribution, or t on these degrees of freedom.
pub(crate) fn law(freedom: Option<f64>) -> Option<Box<dyn ContinuousCDF<f64, f64>>> {
    Some(match freedom {
        Some(freedom) => Box::new(StudentsT::new(0.0, 1.0, freedom).ok()?),
        None => Box::new(Normal::standard()),
    })
}

/// A test and 95% interval for one coefficient.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Inference {
    /// The estimate over its standard error, or for Firth's estimates the signed root of the likelihood ratio.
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

    /// Wald's test and interval of one of this model's coefficients, unless its standard error is 0.
    pub fn inference(&self, coefficient: f64, standard_error: f64) -> Option<Inference> {
        let statistic = Some(coefficient / standard_error).filter(|statistic| statistic.is_finite())?;
        let law = law(self.residual_degrees_of_freedom)?;
        let (tail, quantile) = (law.sf(statistic.abs()), law.inverse_cdf(0.975));
        let margin = quantile * standard_error;
        Some(Inference {
            statistic,
            p_value: 2.0 * tail,
            lower: coefficient - margin,
            upper: coefficient + margin,
        })
    }
}

/// The maximum-likelihood model of these terms, which are ascending.
pub fn fit_terms(sample: &Sample, terms: &[usize]) -> Result<Model> {
    if is_least_squares(sample) {
        return fit_ridge(sample, terms, 0.0);
    }
    let columns = columns_of(sample.data(), terms);
    let coordinates = Coordinates::new(sample, &columns)?;
    let fit = coordinates.maximise(&mut Derivatives::default());
    Ok(coordinates.model(&fit.coefficients, &fit))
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
    if is_least_squares(sample) {
        least_squares(sample, columns)
    } else {
        by_newton(&Coordinates::new(sample, columns)?)
    }
}

fn least_squares(sample: &Sample, columns: &[usize]) -> Result<Estimate> {
    let (data, fits) = (sample.data(), LeastSquares::new(sample)?);
    let refit = Refit::new(fits.data, columns, 0.0);
    let mut model = fits.refitted(sample, terms_of(data, columns), columns.to_vec(), &refit);
    let mut freedom = sample.n() as f64 - model.degrees_of_freedom - f64::from(model.intercept.is_some());
    if freedom < 1.0 {
        model.degeneracy = Some(Degeneracy::TooFewRows);
    }
    let variance = refit.rss * fits.data.total_sum_of_squares() / freedom;
    let aliased: Vec<usize> = refit.dependent.iter().map(|&position| columns[position]).collect();
    let mut estimate = if data.clusters().is_some() {
        // The small-sample factor and the degrees of freedom of Cameron and Miller (2015).
        let inflation = ((sample.n() as f64 - 1.0) / freedom).sqrt();
        freedom = sample.cluster_count() as f64 - 1.0;
        let (coordinates, mut at) = (Coordinates::new(sample, columns)?, Derivatives::default());
        let family = coordinates.likelihood.family();
        family.evaluate(&model.linear_predictor(data, family.rows()), &mut at);
        let root = coordinates.covariance_root(&at, coordinates.information(&at, 0.0));
        let inflated = |contrast| Some(root(contrast).iter().map(|part| inflation * part).collect());
        complete(data, model, coordinates.likelihood.design().scales(), (&aliased, &aliased), inflated)
    } else {
        let (factor, total_weight) = (Cholesky::of_triangle(&refit.triangle), sample.total_weight());
        let root = |Contrast { at_means, mut slopes }| {
            factor.forward(&mut slopes);
            Some(
                slopes
                    .iter()
                    .chain([&(at_means / total_weight.sqrt())])
                    .map(|part| variance.sqrt() * part)
                    .collect(),
            )
        };
        let scales: Vec<Scale> = columns.iter().map(|&j| fits.data.scales()[j]).collect();
        complete(data, model, &scales, (&aliased, &aliased), root)
    };
    if let Some(covariance) = &mut estimate.covariance {
        (covariance.residual_variance, covariance.degrees_of_freedom) = (Some(variance), Some(freedom));
    }
    Ok(Estimate { residual_degrees_of_freedom: Some(freedom), ..estimate })
}

fn by_newton(coordinates: &Coordinates) -> Result<Estimate> {
    let (data, columns, mut at) = (coordinates.sample.data(), coordinates.columns, Derivatives::default());
    let fit = coordinates.maximise(&mut at);
    let (model, aliased) = (coordinates.model(&fit.coefficients, &fit), fit.aliased_among(columns));
    let exists = (fit.degeneracy == Some(Degeneracy::Separation)).then(|| coordinates.test_of_existence(&at));
    let at_fault = if exists.is_some() {
        let drift = coordinates.on_columns(&fit.drift);
        fastest_first(drift.get(coordinates.likelihood.leading()..).unwrap_or_default(), columns)
    } else {
        aliased.clone()
    };
    let root = coordinates.covariance_root(&at, fit.information);
    let finite_root = |contrast: Contrast| {
        exists
            .as_ref()
            .is_none_or(|exists| exists(&coordinates.functional(contrast.clone())))
            .then(|| root(contrast))
    };
    Ok(complete(data, model, coordinates.likelihood.design().scales(), (&aliased, &at_fault), finite_root))
}

/// The columns whose coefficients diverge. Under complete separation all do, but the cause leads the list.
fn fastest_first(drift: &[f64], columns: &[usize]) -> Vec<usize> {
    let mut speeds: Vec<(f64, usize)> =
        drift.iter().map(|value| value.abs()).zip(columns.iter().copied()).collect();
    speeds.sort_by(|a, b| b.0.total_cmp(&a.0));
    speeds.iter().filter(|speed| speed.0 >= DIVERGING_SHARE * speeds[0].0).map(|speed| speed.1).collect()
}

/// The contrast that is each coefficient of a model, any intercept first, with the length that it must be divided by.
pub(super) fn contrasts(scales: &[Scale], has_intercept: bool) -> impl Iterator<Item = (Contrast, f64)> {
    let origin = |scale: &Scale| if scale.length > 0.0 { -scale.mean / scale.length } else { 0.0 };
    let intercept =
        has_intercept.then(|| (Contrast { at_means: 1.0, slopes: scales.iter().map(origin).collect() }, 1.0));
    intercept.into_iter().chain(scales.iter().enumerate().map(|(position, scale)| {
        let slopes = (0..scales.len()).map(|other| f64::from(other == position)).collect();
        (Contrast { at_means: 0.0, slopes }, scale.length)
    }))
}

/// Adds standard errors and covariances. `root_of` turns each contrast that has a finite estimate into a vector whose
/// inner products are its covariances.
pub(super) fn complete(
    data: &Dataset,
    model: Model,
    scales: &[Scale],
    (aliased, at_fault): (&[usize], &[usize]),
    root_of: impl Fn(Contrast) -> Option<Vec<f64>>,
) -> Estimate {
    let has_intercept = model.intercept.is_some();
    let is_sound = matches!(model.degeneracy, None | Some(Degeneracy::Aliased | Degeneracy::MissingLevel));
    let root_of = |contrast| {
        (is_sound || model.degeneracy == Some(Degeneracy::Separation)).then(|| root_of(contrast))?
    };
    let mut roots = Vec::from_iter(
        contrasts(scales, has_intercept).map(|(contrast, length)| (root_of(contrast), length)),
    );
    let error =
        |(root, length): &(Option<Vec<f64>>, f64)| root.as_ref().map(|root| dot(root, root).sqrt() / length);
    let intercept_standard_error = has_intercept.then(|| error(&roots.remove(0))).flatten();
    let own_error = |(root, column)| error(root).filter(|_| !aliased.contains(column));
    let standard_errors = roots.iter().zip(&model.columns).map(own_error).collect();
    let covariance = (is_sound && scales.len() <= MOST_COVARIED).then(|| {
        roots.insert(
            0,
            (root_of(Contrast { at_means: f64::from(has_intercept), slopes: vec![0.0; scales.len()] }), 1.0),
        );
        covariance(&roots, scales.iter().map(|scale| if has_intercept { scale.mean } else { 0.0 }).collect())
    });
    Estimate {
        standard_errors,
        intercept_standard_error,
        residual_degrees_of_freedom: None,
        trouble: model.degeneracy.map(|cause| describe(data, cause, at_fault)),
        covariance: covariance.flatten(),
        profiled: Vec::new(),
        model,
    }
}

/// `None` where the data's units put a variance beyond the range of numbers.
fn covariance(roots: &[(Option<Vec<f64>>, f64)], centres: Vec<f64>) -> Option<Covariance> {
    let (size, mut products) = (roots.len(), vec![0.0; roots.len().pow(2)]);
    gram(&roots.iter().map(|(root, _)| root.as_deref()).collect::<Option<Vec<_>>>()?, &mut products);
    let entry = |i: usize, j: usize| match products[i * size + j] {
        0.0 => Some(0.0),
        product => Some(product / roots[i].1 / roots[j].1).filter(|entry| i != j || entry.is_normal()),
    };
    let matrix = (0..size).map(|i| (0..size).map(|j| entry(i, j)).collect()).collect::<Option<_>>()?;
    Some(Covariance { centres, matrix, residual_variance: None, degrees_of_freedom: None })
}
