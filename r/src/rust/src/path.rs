//! A fit's models for R, which makes one matrix far sooner than a named vector for each model of a long path.

use std::collections::HashSet;
use std::mem::take;

use bestsub::data::Predictor;
use bestsub::fit::{Fit, FittedModel};
use indexmap::IndexSet;
use serde_json::json;

use crate::to_r::Output;

/// The matrix, with a column for each model and runner-up, and the rank of each within its size.
pub fn coefficients(fit: &Fit) -> Vec<(&'static str, Output)> {
    let ranked = fit.models.iter().flat_map(|best| (1..).zip([best].into_iter().chain(&best.runners_up)));
    let (ranks, models): (Vec<usize>, Vec<&FittedModel>) = ranked.unzip();
    let used: HashSet<&String> = models.iter().flat_map(|model| model.coefficients.keys()).collect();
    let columns = fit.description.predictors.iter().flat_map(Predictor::columns);
    let columns: IndexSet<&String> = columns.filter(|column| used.contains(column)).collect();
    let mut values = vec![f64::NAN; columns.len() * models.len()];
    for (place, model) in models.iter().enumerate() {
        for (name, &value) in &model.coefficients {
            values[place * columns.len() + columns.get_index_of(name).expect("it is in use")] = value;
        }
    }
    let columns = json!(Vec::from_iter(columns));
    vec![
        ("ranks", json!(ranks).into()),
        ("columns", columns.into()),
        ("coefficients", Output::Numbers(values)),
    ]
}

/// Puts runners-up on the path, and takes out what R has already or never reads. There can be so much of it that
/// another thread should free it.
pub fn take_bulk(fit: &mut Fit) -> impl Send + use<> {
    for mut best in take(&mut fit.models) {
        let others = take(&mut best.runners_up);
        fit.models.extend([best].into_iter().chain(others));
    }
    let of_model = |model: &mut FittedModel| {
        (
            take(&mut model.terms),
            take(&mut model.coefficients),
            model.uncertainty.take(),
            model.baseline.take(),
        )
    };
    let of_models = Vec::from_iter(fit.models.iter_mut().map(of_model));
    let columns = take(&mut fit.settings.data.predictors);
    let terms = (fit.terms == columns).then(|| take(&mut fit.terms));
    (of_models, columns, terms, take(&mut fit.description.predictors), take(&mut fit.standard_deviations))
}
