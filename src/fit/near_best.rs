//! The models that score nearly as well as the best, with their weights and averages (Burnham and Anderson 2002).

use std::collections::BTreeMap;

use indexmap::IndexMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::data::Sample;
use crate::family::{self, Estimate, Model};
use crate::method::{Path, Procedure};
use crate::{Degeneracy, Result, Status};

/// Every model whose criterion is within some distance of the best.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NearBest {
    /// Whether it is proved that none is missing.
    pub complete: bool,
    /// The models, best first.
    pub models: Vec<NearModel>,
    /// The terms that some model has, by falling weight.
    pub terms: Vec<TermWeight>,
    /// The weighted mean of the intercepts, where models have one.
    pub intercept: Option<f64>,
    /// The weighted mean of each column's coefficient, which is 0 where a model lacks it.
    pub coefficients: IndexMap<String, f64>,
    /// The root of the weighted mean of each coefficient's variance plus its squared distance from the average.
    pub standard_errors: IndexMap<String, Option<f64>>,
}

/// One of the near-best models.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NearModel {
    /// The number of terms.
    pub k: usize,
    /// The terms, in the data's order.
    pub terms: Vec<String>,
    /// The criterion.
    pub score: f64,
    /// How far that is above the best.
    pub delta: f64,
    /// `exp(-score / 2)`, as a share of its sum over the models.
    pub weight: f64,
    /// The intercept, where the model has one.
    pub intercept: Option<f64>,
    /// The coefficient of each column, in the data's units.
    pub coefficients: IndexMap<String, f64>,
    /// What is wrong with the fit, if anything is.
    pub degeneracy: Option<Degeneracy>,
}

/// How much of the evidence holds a term.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TermWeight {
    /// The term.
    pub name: String,
    /// The summed weight of the models that have it.
    pub weight: f64,
    /// Their number.
    pub models: usize,
}

/// A model's fit, score and weight.
struct Weighed {
    fit: Estimate,
    score: f64,
    weight: f64,
}

impl NearBest {
    /// The set that a search found around its choice, if it was asked for one.
    pub(super) fn around(path: &Path, sample: &Sample, procedure: &Procedure) -> Result<Option<Self>> {
        let (Some(best @ Model { near_best: Some(found), .. }), Some(criterion)) =
            (&path.selected, procedure.criterion())
        else {
            return Ok(None);
        };
        let scorer = criterion.on(sample)?;
        let refit = |(place, subset): (usize, &bestsub_solver::Subset)| {
            let mut fit = family::estimate(sample, &subset.terms)?;
            // Without a finite maximum, the search follows the likelihood further than the refit does.
            if fit.model.degeneracy == Some(Degeneracy::Separation) {
                fit.model.log_likelihood = fit.model.log_likelihood.max(-0.5 * subset.objective);
            }
            // The choice stays first among those that tie with it to rounding.
            let score = if place == 0 {
                scorer.score(best)
            } else {
                scorer.score(&fit.model).max(scorer.score(best))
            };
            Ok(Weighed { fit, score, weight: (0.5 * (scorer.score(best) - score)).exp() })
        };
        let mut all = found.subsets.par_iter().enumerate().map(refit).collect::<Result<Vec<_>>>()?;
        all.sort_by(|a, b| a.score.total_cmp(&b.score));
        let total: f64 = all.iter().map(|model| model.weight).sum();
        all.iter_mut().for_each(|model| model.weight /= total);
        let is_proved = best.certificate.as_ref().is_some_and(|proof| proof.status == Status::Optimal);
        Ok(Some(Self::named(&all, sample, found.is_complete && is_proved)))
    }

    /// A reason to distrust the averages, if there is one.
    pub(super) fn warning(&self) -> Option<String> {
        let count = self
            .models
            .iter()
            .filter_map(|model| model.degeneracy)
            .filter(|cause| !cause.is_redundancy())
            .count();
        (count > 0).then(|| {
            format!("The averaged coefficients cannot be trusted: there are no finite estimates in {count} of the near-best models.")
        })
    }

    fn named(all: &[Weighed], sample: &Sample, complete: bool) -> Self {
        let (columns, terms) = (sample.data().column_names(), sample.data().terms());
        let model = |&Weighed { fit: Estimate { ref model, .. }, score, weight }: &Weighed| NearModel {
            k: model.terms.len(),
            terms: model.terms.iter().map(|&term| terms[term].name.clone()).collect(),
            score,
            delta: score - all[0].score,
            weight,
            intercept: model.intercept,
            coefficients: model
                .columns
                .iter()
                .map(|&j| columns[j].clone())
                .zip(model.coefficients.clone())
                .collect(),
            degeneracy: model.degeneracy,
        };
        let averages = averages(all);
        Self {
            complete,
            models: all.iter().map(model).collect(),
            terms: term_weights(all, sample),
            intercept: all.iter().map(|model| Some(model.weight * model.fit.model.intercept?)).sum(),
            coefficients: averages.iter().map(|(&j, average)| (columns[j].clone(), average.0)).collect(),
            standard_errors: averages.iter().map(|(&j, average)| (columns[j].clone(), average.1)).collect(),
        }
    }
}

fn term_weights(all: &[Weighed], sample: &Sample) -> Vec<TermWeight> {
    let mut sums = BTreeMap::<usize, (f64, usize)>::new();
    for model in all {
        for &term in &model.fit.model.terms {
            let sum = sums.entry(term).or_default();
            *sum = (sum.0 + model.weight, sum.1 + 1);
        }
    }
    let named = |(term, (weight, models)): (usize, (f64, usize))| TermWeight {
        name: sample.data().terms()[term].name.clone(),
        weight: if models == all.len() { 1.0 } else { weight.min(1.0) },
        models,
    };
    let mut terms = Vec::from_iter(sums.into_iter().map(named));
    terms.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    terms
}

/// By column, the averaged coefficient and its standard error.
fn averages(all: &[Weighed]) -> BTreeMap<usize, (f64, Option<f64>)> {
    // A weight, a coefficient and its standard error, from each model that has the column.
    let mut estimates = BTreeMap::<usize, Vec<(f64, f64, Option<f64>)>>::new();
    for Weighed { fit, weight, .. } in all {
        let fixed_at_zero = fit.model.degeneracy.filter(|cause| cause.is_redundancy()).map(|_| 0.0);
        for ((&column, &value), error) in
            fit.model.columns.iter().zip(&fit.model.coefficients).zip(&fit.standard_errors)
        {
            estimates.entry(column).or_default().push((*weight, value, error.or(fixed_at_zero)));
        }
    }
    let average = |own: Vec<(f64, f64, Option<f64>)>| {
        let mean: f64 = own.iter().map(|(weight, value, _)| weight * value).sum();
        let absent =
            if own.len() == all.len() { 0.0 } else { 1.0 - own.iter().map(|own| own.0).sum::<f64>() };
        let part = |&(weight, value, error): &(f64, f64, Option<f64>)| {
            Some(weight * (error?.powi(2) + (value - mean).powi(2)))
        };
        (
            mean,
            own.iter().map(part).sum::<Option<f64>>().map(|sum| (sum + absent.max(0.0) * mean * mean).sqrt()),
        )
    };
    estimates.into_iter().map(|(column, own)| (column, average(own))).collect()
}
