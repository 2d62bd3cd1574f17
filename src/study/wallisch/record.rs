//! What one replicate computes and stores.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::design::{self, COVARIATES, TRUE_TERMS};
use crate::data::{Dataset, FamilyName, Sample};
use crate::error::excused;
use crate::family::Estimate;
use crate::method::{Model, Procedure, Selector};
use crate::replicate::{Resamples, Scheme, random_stream};
use crate::stability::{Deviations, Draws, Resampled, Supply, global_model};
use crate::{Control, Result};

#[derive(Serialize, Deserialize)]
pub(in crate::study) struct Record {
    pub(super) estimands: Estimands,
    /// One for each scheme, and last the data set's own selection taken as the estimate.
    pub(super) estimates: Vec<Estimates>,
}

/// Sums over new data sets.
#[derive(Serialize, Deserialize)]
pub(super) struct Estimands {
    /// The data sets that gave a model, those that gave the true one, and those that gave each covariate.
    pub with_model: usize,
    pub true_model: usize,
    pub inclusions: Vec<usize>,
    /// The errors of the selected and the global estimates, where both are sound.
    pub selected: Vec<Deviations>,
    pub global: Vec<Deviations>,
}

/// One scheme's estimates from one data set. A list is empty where the data allow no such estimate.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Estimates {
    pub with_model: usize,
    pub with_estimates: usize,
    pub model_frequency: Option<f64>,
    pub inclusion_frequency: Vec<Option<f64>>,
    pub rcb: Vec<Option<f64>>,
    pub rmsdr: Vec<Option<f64>>,
}

impl Estimands {
    pub fn new() -> Self {
        let errors: Vec<_> = (0..COVARIATES).map(|j| Deviations::new(design::effect(j))).collect();
        Self {
            with_model: 0,
            true_model: 0,
            inclusions: vec![0; COVARIATES],
            selected: errors.clone(),
            global: errors,
        }
    }

    fn add(&mut self, model: &Model, global: Option<&Estimate>) {
        self.with_model += 1;
        self.true_model += usize::from(model.terms == TRUE_TERMS);
        model.terms.iter().for_each(|&term| self.inclusions[term] += 1);
        if let (None, Some(global)) = (model.degeneracy, global) {
            for j in 0..COVARIATES {
                self.selected[j]
                    .add(model.columns.binary_search(&j).ok().map(|place| model.coefficients[place]));
                self.global[j].add(Some(global.model.coefficients[j]));
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.with_model += other.with_model;
        self.true_model += other.true_model;
        self.inclusions.iter_mut().zip(&other.inclusions).for_each(|(own, other)| *own += other);
        let own = self.selected.iter_mut().chain(&mut self.global);
        own.zip(other.selected.iter().chain(&other.global)).for_each(|(own, other)| own.merge(other));
    }
}

impl Estimates {
    fn by_resampling(resampled: &Resampled, global: Option<&Estimate>) -> Self {
        let (with_model, with_estimates) = (resampled.account.with_model, resampled.account.with_estimates);
        if with_model == 0 {
            return Self::default();
        }
        let bias_and_variance = |global: &Estimate, j: usize| {
            let deviations = resampled.deviations(j, global.model.coefficients[j]);
            let rmsdr = global.standard_errors[j]
                .and_then(|error| deviations.ratio_to(error / resampled.spread_factor()));
            (deviations.relative_bias(), rmsdr)
        };
        let (rcb, rmsdr) =
            global.iter().flat_map(|global| (0..COVARIATES).map(|j| bias_and_variance(global, j))).unzip();
        Self {
            with_model,
            with_estimates,
            model_frequency: Some(resampled.model_frequency(&TRUE_TERMS)),
            inclusion_frequency: (0..COVARIATES).map(|j| Some(resampled.inclusion_frequency(j))).collect(),
            rcb,
            rmsdr,
        }
    }

    fn by_omission(model: &Model) -> Self {
        Self {
            with_model: 1,
            model_frequency: Some(f64::from(model.terms == TRUE_TERMS)),
            inclusion_frequency: (0..COVARIATES).map(|j| Some(f64::from(model.terms.contains(&j)))).collect(),
            ..Self::default()
        }
    }

    /// Each covariate's inclusion frequency, RCB and RMSDR.
    pub fn measures(&self, covariate: usize) -> [Option<f64>; 3] {
        [&self.inclusion_frequency, &self.rcb, &self.rmsdr]
            .map(|values| values.get(covariate).copied().flatten())
    }

    /// Adds the columns of `records.csv`.
    pub fn add_to(&self, row: &mut Value) {
        (row["with_model"], row["with_estimates"]) = (json!(self.with_model), json!(self.with_estimates));
        row["model_frequency"] = json!(self.model_frequency);
        for (place, name) in ["inclusion_frequency", "rcb", "rmsdr"].into_iter().enumerate() {
            (0..COVARIATES)
                .for_each(|j| row[format!("{name}_{}", design::name(j))] = json!(self.measures(j)[place]));
        }
    }
}

/// One replicate of one scenario.
pub(super) struct Trial<'a> {
    pub n: usize,
    pub family: FamilyName,
    pub procedure: &'a Procedure,
    pub seed: u64,
    pub control: &'a Control,
}

impl Trial<'_> {
    fn draw(&self, purpose: &str, index: usize) -> Result<Dataset> {
        design::draw(self.family, self.n, &mut random_stream(self.seed, purpose, index))
    }

    pub fn record(&self, schemes: &[Scheme], resamples: usize, estimand_draws: usize) -> Result<Record> {
        let data = self.draw("data", 0)?;
        let selector = Procedure { seed: self.seed, ..self.procedure.clone() }.selector(&data)?;
        let whole = Sample::whole(&data);
        let global = excused(global_model(&whole))?.ok();
        let mut estimates = Vec::new();
        for &scheme in schemes {
            let draws = if scheme == Scheme::Bootstrap { Draws::Bootstrap } else { Draws::Subsample };
            let supply =
                Supply { draws, source: Box::new(Resamples::new(&whole, scheme, resamples, self.seed)?) };
            let resampled = Resampled::collect(&whole, &supply, &*selector, self.control)?;
            estimates.push(Estimates::by_resampling(&resampled, global.as_ref()));
        }
        let own = excused(selector.choose(&whole, self.control))?;
        estimates.push(own.as_ref().map(Estimates::by_omission).unwrap_or_default());
        Ok(Record { estimands: self.estimands(&*selector, estimand_draws)?, estimates })
    }

    fn estimands(&self, selector: &dyn Selector, draws: usize) -> Result<Estimands> {
        let mut estimands = Estimands::new();
        for index in (0..draws).take_while(|_| !self.control.is_interrupted()) {
            let data = self.draw("estimands", index)?;
            let whole = Sample::whole(&data);
            if let Ok(model) = excused(selector.choose(&whole, self.control))? {
                estimands.add(&model, excused(global_model(&whole))?.ok().as_ref());
            }
        }
        Ok(estimands)
    }
}
