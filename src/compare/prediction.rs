//! How well a chosen model predicts new rows of its replicate's population.

use indexmap::IndexMap;

use crate::data::Sample;
use crate::evaluation::{Assessor, Measure, linear_predictor};
use crate::family::Model;
use crate::replicate::Simulated;

/// The measures, each with its name in a sentence. The first three are exact, and for linear models (Hastie, Tibshirani
/// and Tibshirani 2020). The others come from a test set.
pub(crate) const PREDICTION: [(&str, &str); 6] = [
    ("relative_risk", "relative risk"),
    ("relative_test_error", "relative test error"),
    ("variance_explained", "variance explained"),
    ("test_deviance", "test deviance"),
    ("auc", "AUC"),
    ("concordance", "concordance"),
];

/// The measures that a model has, by name.
pub(crate) type Prediction = IndexMap<String, f64>;

/// `test` holds the test rows of a family that is not linear.
pub(super) fn prediction(model: &Model, simulated: &Simulated, test: Option<&Sample>) -> Prediction {
    let values = match test {
        _ if model.columns.is_empty() && !model.terms.is_empty() => [None; 6],
        None => {
            let (risk, population) = (simulated.risk(model), &simulated.population);
            let (signal, noise) = (population.signal_variance, population.noise_variance());
            let explained = 1.0 - (risk + noise) / (signal + noise);
            [Some(risk / signal), Some(1.0 + risk / noise), Some(explained), None, None, None]
        }
        Some(test) => {
            let (assessor, eta) = (Assessor::new(test), linear_predictor(test.data(), model));
            let of = |measure| assessor.measure(measure, &eta);
            [None, None, None, of(Measure::Deviance), of(Measure::Auc), of(Measure::Concordance)]
        }
    };
    // An overflow stays the worst of values, where JSON would make it a missing one.
    let named =
        |((name, _), value): (&(&str, _), Option<f64>)| Some((name.to_string(), value?.clamp(-1e100, 1e100)));
    PREDICTION.iter().zip(values).filter_map(named).filter(|(_, value)| !value.is_nan()).collect()
}
