//! Predictions that are averaged over the near-best models.

use indexmap::IndexMap;
use serde::Deserialize;

use super::NearBest;
use crate::error::require_all;
use crate::{Degeneracy, Result};

/// The near-best models of a saved fit, as far as predictions need them.
#[derive(Clone, Debug, Deserialize)]
pub(super) struct Ensemble {
    models: Vec<Member>,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Member {
    pub weight: f64,
    // Naming the function makes the field required: a lost intercept must not pass for none.
    #[serde(deserialize_with = "Option::deserialize")]
    pub intercept: Option<f64>,
    pub coefficients: IndexMap<String, f64>,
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
    pub fn members(&self) -> &[Member] {
        &self.models
    }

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
