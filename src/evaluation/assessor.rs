//! The measures on one set of rows.

use std::sync::OnceLock;

use super::concordance::{Pairs, area_under_curve};
use super::{Mean, Measure, outcome, with_offset};
use crate::data::{Dataset, Sample};
use crate::family::{self, Derivatives, Family};

/// Scores predictions of a sample's rows, with their weights, offsets and strata.
///
/// Each `eta` is a [`linear_predictor`](super::linear_predictor), with an entry for every row of the data set.
pub struct Assessor<'a> {
    sample: Sample<'a>,
    weight: f64,
    /// Each is made by the first measure that needs it.
    family: OnceLock<Box<dyn Family>>,
    pairs: OnceLock<Pairs>,
    null_deviance: OnceLock<f64>,
}

impl<'a> Assessor<'a> {
    /// For these rows.
    pub fn new(sample: &Sample<'a>) -> Self {
        Self {
            sample: Sample::of_rows(sample.data(), sample.row_indices()),
            weight: sample.total_weight(),
            family: OnceLock::new(),
            pairs: OnceLock::new(),
            null_deviance: OnceLock::new(),
        }
    }

    /// The measure, unless the family lacks it or these rows leave it undefined, as one class does an AUC.
    pub fn measure(&self, measure: Measure, eta: &[f64]) -> Option<f64> {
        Some(self.finish(measure, self.mean(measure, eta)?.value).0).filter(|value| !value.is_nan())
    }

    /// The mean behind a measure: for RMSE and R², the squared error.
    pub(crate) fn mean(&self, measure: Measure, eta: &[f64]) -> Option<Mean> {
        let family = self.data().response().family();
        if measure != Measure::Deviance && !Measure::of(family).contains(&measure) {
            return None;
        }
        let total = match measure {
            Measure::Rmse | Measure::RSquared | Measure::Brier => self.squared_error(eta),
            Measure::Deviance => self.deviance(eta),
            Measure::Auc => return area_under_curve(self.sample.rows().map(|row| self.ranked(eta, row))),
            Measure::Concordance => {
                let pairs = self.pairs.get_or_init(|| Pairs::of(&self.sample));
                return pairs.concordance(|row| with_offset(self.data(), eta, row));
            }
            Measure::CalibrationSlope => self.weight * super::slope(&self.sample, eta)?,
        };
        // A prediction that overflows is as bad as can be, and must not pass for a missing one.
        let value = if total.is_nan() { f64::INFINITY } else { total / self.weight };
        (self.weight > 0.0).then_some(Mean { value, weight: self.weight })
    }

    /// The measure at such a mean, and its derivative by the mean. R² is taken of these rows' variance.
    pub(crate) fn finish(&self, measure: Measure, mean: f64) -> (f64, f64) {
        match measure {
            Measure::Rmse => (mean.sqrt(), 0.5 / mean.sqrt().max(f64::MIN_POSITIVE)),
            Measure::RSquared => {
                let variance = Some(self.null_deviance() / self.weight).filter(|&variance| variance > 0.0);
                variance.map_or((f64::NAN, f64::NAN), |variance| (1.0 - mean / variance, -1.0 / variance))
            }
            _ => (mean, 1.0),
        }
    }

    /// The deviance of the rows that are here but not in `training`, from a partial likelihood.
    ///
    /// That is no sum over rows, so the rows are charged what they add to the training rows' deviance (Verweij and van
    /// Houwelingen 1993). They also enlarge every risk set, which costs any model alike: so the charge is taken less
    /// the empty model's, and added to the empty model's deviance here. It is then on the scale of the apparent one.
    pub(crate) fn added_deviance(&self, training: &Self, eta: &[f64]) -> Mean {
        let gain = |rows: &Self| rows.deviance(eta) - rows.null_deviance();
        let weight = self.weight - training.weight;
        let value = self.null_deviance() / self.weight + (gain(self) - gain(training)) / weight;
        Mean { value: if value.is_nan() { f64::INFINITY } else { value }, weight }
    }

    fn data(&self) -> &'a Dataset {
        self.sample.data()
    }

    fn family(&self) -> &dyn Family {
        &**self.family.get_or_init(|| family::of(&self.sample))
    }

    fn deviance_at(&self, eta: impl Fn(usize) -> f64) -> f64 {
        let family = self.family();
        let own = Vec::from_iter(family.rows().iter().map(|&row| eta(row as usize)));
        let saturated = if self.data().family().has_baseline { 0.0 } else { family.least_loss() };
        2.0 * (family.evaluate(&own, &mut Derivatives::default()) - saturated)
    }

    fn deviance(&self, eta: &[f64]) -> f64 {
        self.deviance_at(|row| eta[row])
    }

    fn null_deviance(&self) -> f64 {
        *self.null_deviance.get_or_init(|| {
            let constant = if self.data().has_intercept() { self.family().null_intercept() } else { 0.0 };
            self.deviance_at(|_| constant)
        })
    }

    fn squared_error(&self, eta: &[f64]) -> f64 {
        let (data, expected) = (self.data(), self.data().family().inverse_link);
        let error = |row| outcome(data, row) - expected(with_offset(data, eta, row));
        self.sample.rows().map(|row| self.sample.weight_of(row) * error(row).powi(2)).sum()
    }

    fn ranked(&self, eta: &[f64], row: usize) -> (f64, bool, f64) {
        let data = self.data();
        (with_offset(data, eta, row), data.response().observed().event[row], self.sample.weight_of(row))
    }
}
