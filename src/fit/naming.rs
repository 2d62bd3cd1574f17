//! From models by index to models by name, with their criteria and standard errors.

use std::collections::BTreeSet;

use bestsub_solver::Subset;
use indexmap::IndexMap;

use super::survival::Baselines;
use super::uncertainty::standard_deviation;
use super::{FittedModel, Uncertainty};
use crate::data::Sample;
use crate::family;
use crate::method::{Criterion, Model, Path, Procedure, Scorer};
use crate::{Control, Result};

pub(super) struct Namer<'a> {
    sample: &'a Sample<'a>,
    procedure: &'a Procedure,
    control: &'a Control,
    scorers: Vec<(String, Scorer)>,
    /// The RSS of the empty linear model.
    total_sum_of_squares: Option<f64>,
    pub baselines: Option<Baselines<'a>>,
}

impl<'a> Namer<'a> {
    pub fn new(sample: &'a Sample<'a>, procedure: &'a Procedure, control: &'a Control) -> Result<Self> {
        let ebic = Criterion::Ebic { gamma: procedure.tuning.gamma };
        // Cp costs a fit of the full model.
        let cp = procedure.criterion().filter(|&criterion| criterion == Criterion::Cp);
        let criteria =
            [Criterion::Aic, Criterion::Aicc, Criterion::Bic, Criterion::Hqc, ebic, Criterion::Mbic2]
                .into_iter()
                .chain(cp);
        let scorers = criteria.map(|criterion| Ok((criterion.label().to_lowercase(), criterion.on(sample)?)));
        let standardised = family::is_least_squares(sample).then(|| sample.standardised()).transpose()?;
        let total_sum_of_squares = standardised.map(|data| data.total_sum_of_squares());
        Ok(Self {
            sample,
            procedure,
            control,
            baselines: Baselines::new(sample),
            scorers: scorers.collect::<Result<_>>()?,
            total_sum_of_squares,
        })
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
            criteria: self
                .scorers
                .iter()
                .map(|(name, scorer)| (name.clone(), scorer.score(model)))
                .filter(|(name, score)| name != "aicc" || score.is_finite())
                .collect(),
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
            baseline: None,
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
        let refitted = self.procedure.shrinks(model.lambda, model.variant);
        let uncertainty = Uncertainty::new(self.sample, self.procedure, model, refitted, self.control)?;
        let baseline =
            self.baselines.as_ref().and_then(|all| all.of(model, uncertainty.covariance.is_some()));
        Ok(FittedModel { uncertainty: Some(uncertainty), baseline, ..self.named(model)? })
    }

    /// One of a path of this many models, with all that predictions need if there is room.
    pub fn on_path(&self, model: &Model, length: usize) -> Result<FittedModel> {
        let baseline =
            self.baselines.iter().find(|all| all.has_room_for(length)).and_then(|all| all.of(model, false));
        Ok(FittedModel { baseline, ..self.named(model)? })
    }

    pub fn standard_deviations(&self, path: &Path) -> IndexMap<String, f64> {
        let data = self.sample.data();
        let used: BTreeSet<usize> =
            path.models.iter().chain(&path.selected).flat_map(|model| &model.columns).copied().collect();
        used.into_iter()
            .map(|j| (data.column_names()[j].clone(), standard_deviation(data.column(j))))
            .collect()
    }
}
