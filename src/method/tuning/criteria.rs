//! Information criteria over a path.

use super::Score;
use crate::data::Sample;
use crate::method::{Model, Scorer};
use crate::{Control, Degeneracy, Error, Result, family};

/// The unpenalised fit of each model that is the last, and so the least shrunk, of a run with the same columns.
///
/// A criterion compares maximised likelihoods. A penalised fit's own likelihood would charge its columns twice,
/// once by shrinkage and once by count. Columns that separate the classes have no maximum, and get no refit.
pub fn refits(sample: &Sample, models: &[Model], control: &Control) -> Result<Vec<Option<Model>>> {
    let refit = |(place, model): (usize, &Model)| {
        if control.is_interrupted() {
            return Err(Error::Interrupted);
        }
        if models.get(place + 1).is_some_and(|next| next.columns == model.columns) {
            return Ok(None);
        }
        let refit = family::estimate_columns(sample, &model.columns)?.model;
        let unbounded = matches!(refit.degeneracy, Some(Degeneracy::Separation | Degeneracy::TooFewRows));
        let is_smallest = model.columns == models[0].columns;
        Ok((!unbounded || is_smallest).then_some(Model { lambda: model.lambda, ..refit }))
    };
    models.iter().enumerate().map(refit).collect()
}

pub fn score_by(scorer: &Scorer, model: &Model) -> Score {
    Score { k: model.terms.len(), lambda: model.lambda, value: scorer.score(model), standard_error: None }
}
