//! From models by index to models by name, with their criteria and standard errors.

use std::collections::BTreeSet;

use bestsub_solver::Subset;
use indexmap::IndexMap;

use super::{Coefficient, FittedModel, Ratio, Uncertainty};
use crate::Result;
use crate::data::Sample;
use crate::family::{self, Estimate};
use crate::method::{Criterion, Model, Path, Procedure, Scorer};
use crate::wording::INTERCEPT;

/// A shrunken model with more columns is not refitted: nobody reads such a table, and it can take minutes.
const MOST_REFITTED: usize = 200;

pub(super) struct Namer<'a> {
    sample: &'a Sample<'a>,
    procedure: &'a Procedure,
    scorers: Vec<(String, Scorer)>,
    /// The RSS of the empty linear model.
    total_sum_of_squares: Option<f64>,
}

impl<'a> Namer<'a> {
    pub fn new(sample: &'a Sample<'a>, procedure: &'a Procedure) -> Result<Self> {
        let ebic = Criterion::Ebic { gamma: procedure.tuning.gamma };
        // Cp costs a fit of the full model.
        let cp = procedure.criterion().filter(|&criterion| criterion == Criterion::Cp);
        let criteria =
            [Criterion::Aic, Criterion::Bic, Criterion::Hqc, ebic, Criterion::Mbic2].into_iter().chain(cp);
        let scorers = criteria.map(|criterion| Ok((criterion.label().to_lowercase(), criterion.on(sample)?)));
        let standardised = family::is_least_squares(sample).then(|| sample.standardised()).transpose()?;
        let total_sum_of_squares = standardised.map(|data| data.total_sum_of_squares());
        Ok(Self { sample, procedure, scorers: scorers.collect::<Result<_>>()?, total_sum_of_squares })
    }

    fn term_name(&self, term: usize) -> String {
        self.sample.data().terms()[term].name.clone()
    }

    fn column_names(&self, model: &'a Model) -> impl Iterator<Item = String> {
        model.columns.iter().map(|&j| self.sample.data().column_names()[j].clone())
    }

    pub fn named(&self, model: &Model) -> Result<FittedModel> {
        let unexplained = model.rss.zip(self.total_sum_of_squares).map(|(rss, total)| rss / total);
        let freedom = self.sample.n() as f64 - f64::from(model.intercept.is_some());
        let inflation =
            Some(freedom - model.degrees_of_freedom).filter(|&left| left > 0.0).map(|left| freedom / left);
        Ok(FittedModel {
            k: model.terms.len(),
            terms: model.terms.iter().map(|&term| self.term_name(term)).collect(),
            intercept: model.intercept,
            coefficients: self.column_names(model).zip(model.coefficients.iter().copied()).collect(),
            rss: model.rss,
            r_squared: unexplained.map(|share| 1.0 - share),
            adjusted_r_squared: unexplained.zip(inflation).map(|(share, inflation)| 1.0 - share * inflation),
            log_likelihood: model.log_likelihood,
            objective: self.procedure.method.is_search().then(|| self.objective(model)).transpose()?,
            degrees_of_freedom: model.degrees_of_freedom,
            criteria: self.scorers.iter().map(|(name, scorer)| (name.clone(), scorer.score(model))).collect(),
            lambda: model.lambda,
            variant: model.variant,
            degeneracy: model.degeneracy,
            certificate: model
                .certificate
                .as_deref()
                .map(|proof| proof.map_terms(|term| self.term_name(term))),
            runners_up: model
                .runners_up
                .iter()
                .map(|subset| self.runner_up(subset))
                .collect::<Result<_>>()?,
            uncertainty: None,
        })
    }

    fn objective(&self, model: &Model) -> Result<f64> {
        let loss = model.rss.unwrap_or(-2.0 * model.log_likelihood);
        let ridge = self.procedure.ridge_of(model.variant);
        if ridge == 0.0 {
            return Ok(loss);
        }
        let scales = self.sample.standardised()?.scales();
        let unit = model
            .columns
            .iter()
            .zip(&model.coefficients)
            .map(|(&j, coefficient)| coefficient * scales[j].length);
        Ok(loss + ridge * unit.map(|coefficient| coefficient * coefficient).sum::<f64>())
    }

    fn runner_up(&self, subset: &Subset) -> Result<FittedModel> {
        self.named(&if self.procedure.ridge > 0.0 {
            family::fit_ridge(self.sample, &subset.terms, self.procedure.ridge)?
        } else {
            family::fit_terms(self.sample, &subset.terms)?
        })
    }

    /// The model with its table of coefficients.
    pub fn in_full(&self, model: &Model) -> Result<FittedModel> {
        let refitted = model.lambda.is_some() || self.procedure.ridge_of(model.variant) > 0.0;
        let can_fit = !refitted || model.columns.len() < self.sample.n().saturating_sub(1).min(MOST_REFITTED);
        let estimate = can_fit.then(|| family::estimate_columns(self.sample, &model.columns)).transpose()?;
        let estimate = estimate.filter(|estimate| !refitted || estimate.model.degeneracy.is_none());
        let own_errors =
            estimate.iter().filter(|_| !refitted).flat_map(|estimate| estimate.standard_errors.clone());
        let uncertainty = Uncertainty {
            standard_errors: self
                .column_names(model)
                .zip(own_errors.chain(std::iter::repeat(None)))
                .collect(),
            refitted,
            estimates: estimate.map(|estimate| self.table(&estimate)).unwrap_or_default(),
        };
        Ok(FittedModel { uncertainty: Some(uncertainty), ..self.named(model)? })
    }

    fn table(&self, fit: &Estimate) -> Vec<Coefficient> {
        let row = |name: String, estimate: f64, standard_error: Option<f64>, has_ratio: bool| {
            let inference = standard_error.and_then(|error| fit.inference(estimate, error));
            let exp = |value: f64| Some(value.exp()).filter(|ratio| ratio.is_finite());
            let ratio = inference.filter(|_| has_ratio).map(|interval| Ratio {
                estimate: exp(estimate),
                lower: exp(interval.lower),
                upper: exp(interval.upper),
            });
            Coefficient { name, estimate, standard_error, inference, ratio }
        };
        let intercept = fit
            .model
            .intercept
            .map(|value| row(INTERCEPT.into(), value, fit.intercept_standard_error, false));
        let slopes = self.column_names(&fit.model).zip(&fit.model.coefficients).zip(&fit.standard_errors);
        let slopes = slopes.map(|((name, &value), &error)| row(name, value, error, fit.model.rss.is_none()));
        intercept.into_iter().chain(slopes).collect()
    }

    pub fn standard_deviations(&self, path: &Path) -> IndexMap<String, f64> {
        let data = self.sample.data();
        let used: BTreeSet<usize> =
            path.models.iter().chain(&path.selected).flat_map(|model| &model.columns).copied().collect();
        let deviation = |column: &[f64]| {
            let mean = column.iter().sum::<f64>() / column.len() as f64;
            (column.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (column.len() - 1) as f64)
                .sqrt()
        };
        used.into_iter()
            .map(|j| (data.column_names()[j].clone(), deviation(data.column(j)).min(f64::MAX)))
            .collect()
    }
}
