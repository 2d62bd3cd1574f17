//! One model applied to new rows.

use std::borrow::Cow;

use bestsub_solver::algebra::add_scaled;

use super::averaged::Ensemble;
use super::{Baseline, FollowUp};
use crate::data::{FamilyName, Frame, Predictor};
use crate::family::Covariance;
use crate::formula::Formula;
use crate::{Degeneracy, Result};

/// What a saved fit holds beyond a model's coefficients.
#[derive(Clone, Debug, Default)]
pub(super) struct Extras {
    /// The model's columns, in the order of its covariances.
    pub columns: Vec<String>,
    pub covariance: Option<Covariance>,
    /// The models that this one is the average of, if it is an average.
    pub ensemble: Option<Ensemble>,
    pub is_penalised: bool,
    pub weights: Option<String>,
    /// The columns that define strata, and each stratum's labels in them.
    pub strata: (Vec<String>, Vec<Vec<String>>),
    pub follow_up: Vec<FollowUp>,
    pub baseline: Option<Baseline>,
}

/// A model that can be applied to any frame with its columns, in any order.
#[derive(Clone, Debug)]
pub struct Equation {
    pub(super) family: FamilyName,
    pub(super) extras: Extras,
    intercept: f64,
    degeneracy: Option<Degeneracy>,
    /// The column that is added to the linear predictor.
    pub(super) offset: Option<String>,
    /// The formula of the fit, which may compute the offset and the strata.
    pub(super) formula: Option<Formula>,
    /// Each predictor in the model, with a coefficient for each of its columns.
    effects: Vec<(Predictor, Vec<f64>)>,
}

impl Equation {
    pub(super) fn new(family: FamilyName, intercept: Option<f64>, degeneracy: Option<Degeneracy>) -> Self {
        Self {
            family,
            extras: Extras::default(),
            intercept: intercept.unwrap_or(0.0),
            degeneracy,
            offset: None,
            formula: None,
            effects: Vec::new(),
        }
    }

    pub(super) fn add(&mut self, predictor: Predictor, coefficients: Vec<f64>) {
        self.effects.push((predictor, coefficients));
    }

    /// A frame with the column of the offset or of a stratum: this one, unless the formula computes that column.
    pub(super) fn holding<'a>(&self, frame: &'a Frame, name: &str) -> Result<Cow<'a, Frame>> {
        self.formula.as_ref().map_or(Ok(Cow::Borrowed(frame)), |formula| formula.holding(frame, name))
    }

    /// Why the coefficients are not to be trusted, if they are not.
    pub fn degeneracy(&self) -> Option<Degeneracy> {
        self.degeneracy
    }

    /// For each row, the expected response or count, the probability of the event, or the Cox risk score.
    ///
    /// The risk score is the linear predictor. A row that lacks a value which the model needs gets NaN.
    pub fn predict(&self, frame: &Frame) -> Result<Vec<f64>> {
        self.responses(frame, &self.linear_predictor(frame)?)
    }

    /// The responses at this model's linear predictors. Where the model is an average, it is the members' responses that
    /// are averaged, which under a link is not the response at the average.
    pub(super) fn responses(&self, frame: &Frame, eta: &[f64]) -> Result<Vec<f64>> {
        let expected = self.family.definition().inverse_link;
        let Some(ensemble) = &self.extras.ensemble else {
            return Ok(eta.iter().copied().map(expected).collect());
        };
        let (intercept, averages) = ensemble.average()?;
        let columns = averages.keys().map(|name| self.column(frame, name)).collect::<Result<Vec<_>>>()?;
        let mut means = vec![0.0; eta.len()];
        for model in ensemble.members() {
            // Starting from the average brings any offset along.
            let shift = model.intercept.unwrap_or(0.0) - intercept.unwrap_or(0.0);
            let mut own = Vec::from_iter(eta.iter().map(|eta| eta + shift));
            for ((name, average), column) in averages.iter().zip(&columns) {
                add_scaled(&mut own, model.coefficients.get(name).unwrap_or(&0.0) - average, column);
            }
            means.iter_mut().zip(own).for_each(|(mean, eta)| *mean += model.weight * expected(eta));
        }
        Ok(means)
    }

    /// One of the model's columns in new rows.
    pub(super) fn column(&self, frame: &Frame, name: &str) -> Result<Vec<f64>> {
        let alone = |(predictor, _): &(Predictor, _)| {
            let coefficients =
                Vec::from_iter(predictor.columns().iter().map(|column| f64::from(column == name)));
            coefficients.contains(&1.0).then(|| (predictor.clone(), coefficients))
        };
        Self {
            effects: self.effects.iter().filter_map(alone).collect(),
            ..Self::new(self.family, None, None)
        }
        .linear_predictor(frame)
    }

    /// For each row, the intercept and any offset plus the sum of coefficient times value.
    pub fn linear_predictor(&self, frame: &Frame) -> Result<Vec<f64>> {
        let mut sums = vec![self.intercept; frame.rows()];
        if let Some(column) = &self.offset {
            add_scaled(&mut sums, 1.0, self.holding(frame, column)?.numbers_named(column)?);
        }
        for (predictor, coefficients) in &self.effects {
            if predictor.recipe.is_some() || predictor.levels.is_empty() {
                for (column, &coefficient) in predictor.columns_for(frame)?.zip(coefficients) {
                    add_scaled(&mut sums, coefficient, &column);
                }
            } else {
                let effect = |level: usize| level.checked_sub(1).map_or(0.0, |dummy| coefficients[dummy]);
                let levels = frame.levels_named(&predictor.name, &predictor.levels)?;
                sums.iter_mut().zip(levels).for_each(|(sum, level)| *sum += level.map_or(f64::NAN, effect));
            }
        }
        Ok(sums)
    }
}
