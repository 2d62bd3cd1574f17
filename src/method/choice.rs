//! The evidence behind a chosen model.

use serde::{Deserialize, Serialize};

use crate::family::{Model, Variant};

/// How a rule came to its model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Choice {
    /// The criterion or cross-validated loss of each candidate, where the rule scores them.
    pub scores: Vec<Score>,
    /// Whether the model is as large as the rule was allowed to choose, though larger ones exist.
    pub at_cap: bool,
    /// What stability selection saw.
    pub stability: Option<StableTerms>,
    /// The share of the folds' or half-samples' best subsets that were proved optimal.
    pub share_certified: Option<f64>,
    /// The folds or half-samples on which the method could not be run, and which were left out.
    pub failed_resamples: usize,
}

/// One candidate's score. Lower is better.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Score {
    /// The candidate's number of terms.
    pub k: usize,
    /// Its degrees of freedom, where the candidates were the best models for each number of those.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub degrees_of_freedom: Option<usize>,
    /// Its penalty, on a penalised path.
    pub lambda: Option<f64>,
    /// Its second parameter, where the method has one.
    #[serde(flatten)]
    pub variant: Option<Variant>,
    /// The criterion, or the cross-validated deviance for each row.
    pub value: f64,
    /// The standard error of a cross-validated deviance.
    pub standard_error: Option<f64>,
}

impl Score {
    /// A model's score, without a standard error.
    pub fn new(model: &Model, value: f64) -> Self {
        Self {
            k: model.terms.len(),
            degrees_of_freedom: None,
            lambda: model.lambda,
            variant: model.variant,
            value,
            standard_error: None,
        }
    }

    /// The place of the lowest score, and of equal ones the first. Candidates without a score are passed over.
    pub fn lowest(scores: &[Option<Self>]) -> Option<usize> {
        let scored =
            scores.iter().enumerate().filter_map(|(place, score)| Some((place, score.as_ref()?.value)));
        scored.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(place, _)| place)
    }
}

/// The frequencies and the error bound of stability selection.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StableTerms {
    /// The share of half-samples that selected each term, in the order of the data's terms.
    pub frequencies: Vec<f64>,
    /// The share that a term had to reach.
    pub tau: f64,
    /// The most terms, forced ones apart, that a half-sample could select.
    pub q: usize,
    /// The bound `q^2 / ((2 tau - 1) p)` on the expected number of false selections.
    pub false_selections_bound: f64,
}
