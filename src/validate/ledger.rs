//! What the resamples showed of each entrant.

use std::collections::BTreeMap;

use super::estimate::{Estimate, Inflation};
use crate::data::Sample;
use crate::evaluation::{Forecast, Mean, Measure};
use crate::family::Model;
use crate::replicate::{Distribution, share_proved};
use crate::{Degeneracy, Status};

/// A calibration curve pools the held-out predictions of resamples until each row has about this many.
const PREDICTIONS_OF_A_ROW: usize = 10;
const MOST_PREDICTIONS: usize = 1 << 20;

/// One entrant in one resample.
pub(super) struct Trial {
    terms: usize,
    status: Option<Status>,
    has_diverged: bool,
    /// By measure.
    pub scores: Vec<Option<Mean>>,
    /// Predictions of rows that the model has not seen, each with its row.
    pub predictions: Vec<(f64, u32)>,
}

impl Trial {
    pub fn new(model: &Model, scores: Vec<Option<Mean>>) -> Self {
        Self {
            terms: model.terms.len(),
            status: model.certificate.as_ref().map(|certificate| certificate.status),
            has_diverged: matches!(model.degeneracy, Some(Degeneracy::Separation | Degeneracy::NotConverged)),
            scores,
            predictions: Vec::new(),
        }
    }

    /// Adds the predictions of other rows of the training set's data.
    pub fn predict(&mut self, training: &Sample, eta: &[f64], rows: &[u32], horizon: Option<f64>) {
        let (data, forecast) = (training.data(), Forecast::new(training, eta, horizon));
        let stratum = |row: usize| data.strata().map_or(0, |strata| strata[row] as usize);
        let predict = |&row: &u32| (forecast.of(data, eta, row as usize, stratum(row as usize)), row);
        self.predictions = rows.iter().map(predict).collect();
    }
}

/// How many times over a calibration curve of n rows predicts each.
pub(super) fn passes_for_calibration(n: usize) -> usize {
    (MOST_PREDICTIONS / n).clamp(1, PREDICTIONS_OF_A_ROW)
}

/// One entrant in all resamples.
#[derive(Default)]
pub(super) struct Ledger {
    /// By measure, and then by resample.
    pub scores: Vec<Vec<Option<Mean>>>,
    pub terms: Distribution,
    pub proved: Distribution,
    pub failed: BTreeMap<Degeneracy, usize>,
    pub diverged: usize,
    pub predictions: Vec<(f64, u32)>,
}

impl Ledger {
    pub fn new(measures: &[Measure]) -> Self {
        Self { scores: vec![Vec::new(); measures.len()], ..Self::default() }
    }

    pub fn add(&mut self, trial: Result<Trial, Degeneracy>) {
        for (place, scores) in self.scores.iter_mut().enumerate() {
            scores.push(trial.as_ref().ok().and_then(|trial| trial.scores[place]));
        }
        match trial {
            Ok(trial) => {
                self.terms.add(trial.terms as f64);
                self.proved.add(share_proved(trial.status));
                self.diverged += usize::from(trial.has_diverged);
                self.predictions.extend(trial.predictions);
            }
            Err(cause) => *self.failed.entry(cause).or_default() += 1,
        }
    }
}

/// What a scheme finds.
pub(super) struct Findings {
    /// By entrant, with an estimate for each of its measures.
    pub entrants: Vec<(Ledger, Vec<Estimate>)>,
    pub inflation: Inflation,
    pub resamples: usize,
}
