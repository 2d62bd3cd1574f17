//! Predictions that are averaged over the near-best models.

use bestsub_solver::algebra::add_scaled;
use indexmap::IndexMap;
use serde::Deserialize;

use super::{Equation, NearBest};
use crate::data::Frame;
use crate::error::require_all;
use crate::{Degeneracy, Result};

/// The near-best models of a saved fit, as far as predictions need them.
#[derive(Clone, Debug, Deserialize)]
pub(super) struct Ensemble {
    models: Vec<Member>,
}

#[derive(Clone, Debug, Deserialize)]
struct Member {
    weight: f64,
    // Naming the function makes the field required: a lost intercept must not pass for none.
    #[serde(deserialize_with = "Option::deserialize")]
    intercept: Option<f64>,
    coefficients: IndexMap<String, f64>,
    degeneracy: Option<Degeneracy>,
}

impl From<&NearBest> for Ensemble {
    fn from(near: &NearBest) -> Self {
        let members = near.models.iter().map(|model| Member {
            weight: model.weight,
            intercept: model.intercept,
            coefficients: model.coefficients.clone(),
            degeneracy: model.degeneracy,
        });
        Self { models: members.collect() }
    }
}

impl Ensemble {
    /// The averaged intercept and coefficients.
    pub fn average(&self) -> Result<(Option<f64>, IndexMap<String, f64>)> {
        let total: f64 = self.models.iter().map(|model| model.weight).sum();
        let damaged = "the saved fit is damaged: the weights of its near-best models do not add up to 1";
        require_all([((total - 1.0).abs() < 1e-6, damaged)])?;
        let mut coefficients = IndexMap::<String, f64>::new();
        for model in &self.models {
            for (name, value) in &model.coefficients {
                *coefficients.entry(name.clone()).or_default() += model.weight * value;
            }
        }
        Ok((self.models.iter().map(|model| Some(model.weight * model.intercept?)).sum(), coefficients))
    }

    /// The first trouble in any of the models that is more than a redundant column.
    pub fn degeneracy(&self) -> Option<Degeneracy> {
        self.models.iter().filter_map(|model| model.degeneracy).find(|cause| !cause.is_redundancy())
    }
}

impl Equation {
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
        for model in &ensemble.models {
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
}
