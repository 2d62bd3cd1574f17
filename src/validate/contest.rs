//! What every scheme starts from: the entrants, and their models of all the data.

use super::Settings;
use super::entrants::{Entrants, Fitted};
use super::ledger::Ledger;
use crate::data::{Dataset, Prepared, Sample};
use crate::error::{option, option_set, require_all};
use crate::evaluation::{Assessor, Measure, linear_predictor, usual_horizon};
use crate::family::Model;
use crate::{Control, Result};

pub(super) struct Contest<'a> {
    pub data: &'a Prepared,
    pub entrants: Entrants,
    /// By entrant.
    pub models: Vec<Option<Model>>,
    /// Of all the data.
    pub assessor: Assessor<'a>,
    pub horizon: Option<f64>,
}

impl<'a> Contest<'a> {
    pub fn new(data: &'a Prepared, settings: &Settings, control: &Control) -> Result<Self> {
        let dataset = &data.dataset;
        let misplaced = format!("{} is for {}", option("horizon"), option_set("family", "cox"));
        require_all([(settings.horizon.is_none() || dataset.family().has_baseline, misplaced)])?;
        let procedures = settings.procedures_for(dataset)?;
        let (entrants, fitted) = Entrants::new(dataset, procedures, settings.by_size, &control.silent())?;
        Ok(Self {
            data,
            entrants,
            models: fitted.into_iter().map(|model| model.ok().as_deref().cloned()).collect(),
            assessor: Assessor::new(&Sample::whole(dataset)),
            horizon: settings.horizon.or_else(|| usual_horizon(dataset)),
        })
    }

    /// Whether an entrant is a procedure, and not one size of a method.
    pub fn is_procedure(&self, entrant: usize) -> bool {
        entrant < self.entrants.procedures.len()
    }

    /// An entrant's measures. Sizes go without the slope, which costs a fit.
    pub fn measures(&self, entrant: usize) -> &'static [Measure] {
        let all = Measure::of(self.data.dataset.response().family());
        all.strip_suffix(&[Measure::CalibrationSlope]).filter(|_| !self.is_procedure(entrant)).unwrap_or(all)
    }

    pub fn ledgers(&self) -> Vec<Ledger> {
        (0..self.models.len()).map(|entrant| Ledger::new(self.measures(entrant))).collect()
    }

    /// Each measure of an entrant's model of all the data, on the rows of an assessor of `data`.
    pub fn scores_on(&self, entrant: usize, data: &Dataset, assessor: &Assessor) -> Vec<Option<f64>> {
        let eta = self.models[entrant].as_ref().map(|model| linear_predictor(data, model));
        self.measures(entrant).iter().map(|&measure| assessor.measure(measure, eta.as_ref()?)).collect()
    }

    pub fn apparent(&self, entrant: usize) -> Vec<Option<f64>> {
        self.scores_on(entrant, &self.data.dataset, &self.assessor)
    }

    /// Fits every entrant to some rows, and hands over those rows with the models. Their data set has all the rows, in
    /// columns that were made with knowledge of the training rows alone.
    pub fn train<T>(
        &self,
        rows: Vec<u32>,
        control: &Control,
        score: impl FnOnce(&Sample, Vec<Fitted>) -> T,
    ) -> Result<T> {
        let relearnt = self.data.trained_on(&rows)?;
        let training = Sample::of_rows(relearnt.as_ref().unwrap_or(&self.data.dataset), rows);
        Ok(score(&training, self.entrants.fit(&training, control)?))
    }
}
