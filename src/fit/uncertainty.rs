//! The table of a chosen model's coefficients, and the checks of its assumptions.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::survival::{MOST_REFITTED, ProportionalHazards};
use crate::data::{Dataset, Sample, TermKind};
use crate::family::{self, Covariance, Estimate, Inference, Model};
use crate::method::Procedure;
use crate::wording::INTERCEPT;
use crate::{Control, Degeneracy, Result};

/// How precise a model's coefficients would be, had it been fixed in advance. Selection is ignored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Uncertainty {
    /// The standard error of each of the model's coefficients. Shrunken coefficients have none.
    pub standard_errors: IndexMap<String, Option<f64>>,
    /// Whether `estimates` come from a refit without the model's penalty.
    pub refitted: bool,
    /// The table of coefficients, the intercept first. It is empty where a refit is not possible, and for a
    /// model that was not chosen.
    pub estimates: Vec<Coefficient>,
    /// The covariances of the model's own coefficients, in their order, from which predictions get intervals.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub covariance: Option<Covariance>,
    /// For counts, Pearson's statistic over its degrees of freedom. It is about 1 unless they are overdispersed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dispersion: Option<f64>,
    /// For Cox, tests of whether the hazard ratios of `estimates` are constant in time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proportional_hazards: Option<ProportionalHazards>,
}

/// A row in the table of coefficients.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Coefficient {
    /// The column, or `(intercept)`.
    pub name: String,
    /// The estimate.
    pub estimate: f64,
    /// Its standard error.
    pub standard_error: Option<f64>,
    /// Its test and 95% interval: Wald's, or from the profile of Firth's penalised likelihood.
    #[serde(flatten)]
    pub inference: Option<Inference>,
    /// The odds, rate or hazard ratio for one unit.
    pub ratio: Option<Ratio>,
    /// The same for one standard deviation of a column that has more than two values, and is no part of a basis.
    #[serde(default)]
    pub ratio_per_sd: Option<Ratio>,
}

/// An odds, rate or hazard ratio with its 95% interval. An end that overflows is missing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ratio {
    /// The exponential of the coefficient.
    pub estimate: Option<f64>,
    /// The lower end.
    pub lower: Option<f64>,
    /// The upper end.
    pub upper: Option<f64>,
}

impl Uncertainty {
    /// A model that is `shrunken` gets the table of a refit without its penalty.
    pub(super) fn new(
        sample: &Sample,
        procedure: &Procedure,
        model: &Model,
        shrunken: bool,
        control: &Control,
    ) -> Result<Self> {
        let (data, columns) = (sample.data(), &model.columns);
        let can_fit = !shrunken || columns.len() < sample.n().saturating_sub(1).min(MOST_REFITTED);
        let fit = || {
            if procedure.firth {
                family::firth(sample, columns, Some(control))
            } else {
                family::estimate_columns(sample, columns)
            }
        };
        let is_usable = |refit: &Estimate| match refit.model.degeneracy {
            Some(Degeneracy::Separation) => refit.standard_errors.iter().any(Option::is_some),
            other => other.is_none(),
        };
        let estimate = can_fit.then(fit).transpose()?.filter(|estimate| !shrunken || is_usable(estimate));
        let own = estimate.as_ref().filter(|_| !shrunken);
        let error = |position: usize| own.and_then(|own| own.standard_errors[position]);
        let names = columns.iter().map(|&j| data.column_names()[j].clone());
        Ok(Self {
            standard_errors: names.zip((0..).map(error)).collect(),
            refitted: shrunken,
            estimates: estimate.as_ref().map(|estimate| table(data, estimate)).unwrap_or_default(),
            covariance: own.and_then(|own| own.covariance.clone()),
            dispersion: estimate.as_ref().and_then(|estimate| family::dispersion(sample, &estimate.model)),
            proportional_hazards: estimate.and_then(|estimate| ProportionalHazards::new(sample, &estimate)),
        })
    }

    /// Standard errors and covariances, without the table and the checks.
    pub(super) fn for_predictions(sample: &Sample, estimate: Estimate) -> Self {
        let names = estimate.model.columns.iter().map(|&j| sample.data().column_names()[j].clone());
        Self {
            standard_errors: names.zip(estimate.standard_errors).collect(),
            refitted: false,
            estimates: Vec::new(),
            covariance: estimate.covariance,
            dispersion: None,
            proportional_hazards: None,
        }
    }
}

fn table(data: &Dataset, fit: &Estimate) -> Vec<Coefficient> {
    let intercept = fit.model.intercept.map(|value| (None, value, fit.intercept_standard_error));
    let slopes = fit.model.columns.iter().zip(&fit.model.coefficients).zip(&fit.standard_errors);
    let row = |(place, (column, estimate, standard_error)): (usize, (Option<usize>, f64, Option<f64>))| {
        let wald = || fit.inference(estimate, standard_error?);
        let inference = fit.profiled.get(place).map_or_else(wald, |profiled| *profiled);
        let ratio = |unit: f64| {
            let exp = |value: f64| Some((unit * value).exp()).filter(|ratio| ratio.is_finite());
            let interval = inference.filter(|_| data.family().ratio.is_some())?;
            Some(Ratio { estimate: exp(estimate), lower: exp(interval.lower), upper: exp(interval.upper) })
        };
        // A spline's columns cannot change one at a time.
        let is_measured = |&j: &usize| data.terms()[data.term_of(j)].kind != TermKind::Basis;
        let measured =
            column.filter(is_measured).map(|j| data.column(j)).filter(|values| has_three_values(values));
        Coefficient {
            name: column.map_or(INTERCEPT.into(), |j| data.column_names()[j].clone()),
            estimate,
            standard_error,
            inference,
            ratio: column.and_then(|_| ratio(1.0)),
            ratio_per_sd: measured.and_then(|values| ratio(standard_deviation(values))),
        }
    };
    intercept
        .into_iter()
        .chain(slopes.map(|((&j, &value), &error)| (Some(j), value, error)))
        .enumerate()
        .map(row)
        .collect()
}

fn has_three_values(values: &[f64]) -> bool {
    let mut others = values.iter().filter(|&&value| value != values[0]);
    others.next().is_some_and(|second| others.any(|other| other != second))
}

pub(super) fn standard_deviation(values: &[f64]) -> f64 {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (squares / (values.len() - 1) as f64).sqrt().min(f64::MAX)
}
