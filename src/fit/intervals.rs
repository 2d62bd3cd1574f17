//! Covariances for the models that no rule chose, so that a saved fit gives intervals at any size.

use std::collections::HashMap;

use rayon::prelude::*;

use super::survival::Baselines;
use super::{Fit, FittedModel, Uncertainty};
use crate::data::{Prepared, Sample};
use crate::{Control, Result, family};

/// Each model costs a fit and a square matrix, so larger ones are passed over.
const MOST_COLUMNS: usize = 50;

impl Fit {
    /// Gives each model of up to 50 columns that has no penalty its standard errors and covariances, as the chosen
    /// one has. These must be the data of the fit. An interruption leaves the other models as they were.
    pub fn add_intervals(&mut self, data: &Prepared, control: &Control) -> Result<()> {
        let (sample, procedure) = (Sample::whole(&data.dataset), &self.settings.procedure);
        let places = HashMap::<_, _>::from_iter(data.dataset.column_names().iter().zip(0..));
        let is_due = |model: &FittedModel| {
            let is_shrunken = procedure.shrinks(model.lambda, model.variant);
            model.uncertainty.is_none() && !is_shrunken && model.coefficients.len() <= MOST_COLUMNS
        };
        let numbers =
            self.models.iter().filter(|model| is_due(model)).map(|model| 2 + model.coefficients.len());
        // Under a rule, only the chosen model has Firth's coefficients.
        let is_firth = procedure.firth && self.selected.is_none();
        let baselines = Baselines::new(&sample).filter(|all| all.has_room_for(numbers.sum()));
        self.models.par_iter_mut().filter(|model| is_due(model) && !control.is_interrupted()).try_for_each(
            |model| {
                let columns = Vec::from_iter(model.coefficients.keys().map(|name| places[name]));
                // Predictions need no profiles.
                let estimate = if is_firth {
                    family::firth(&sample, &columns, None)
                } else {
                    family::estimate_columns(&sample, &columns)
                }?;
                if let Some(all) = baselines.as_ref().filter(|_| estimate.covariance.is_some()) {
                    model.baseline = all.of(&estimate.model, true);
                }
                model.uncertainty = Some(Uncertainty::for_predictions(&sample, estimate));
                Ok(())
            },
        )
    }
}
