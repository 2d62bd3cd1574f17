//! The result of a validation.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Degeneracy;
use crate::data::{Description, Roles};
use crate::evaluation::{CalibrationPoint, Measure};
use crate::method::{Method, Procedure, Rule};
use crate::replicate::{Lead, Quartiles};

/// How well several procedures predict rows that they have not seen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Validation {
    /// What was asked for, defaults included.
    pub settings: Asked,
    /// The seed of the folds and resamples.
    pub seed: u64,
    /// The rows and columns that were used.
    #[serde(flatten)]
    pub description: Description,
    /// The candidate terms.
    pub terms: Vec<String>,
    /// The n of BIC and its relatives: the events of a Cox model, and otherwise the rows.
    pub criterion_sample_size: usize,
    /// The rows of any test data that were used.
    pub test: Option<Description>,
    /// How many folds or bootstrap samples the figures rest on.
    pub resamples: usize,
    /// Whether the work was stopped early by the caller.
    pub interrupted: bool,
    /// The measure that ranks the methods.
    pub measure: Measure,
    /// The best by that measure against its closest rival, as places in `methods`.
    pub lead: Option<Lead<usize>>,
    /// A row for each method, rule and measure.
    pub summary: Vec<SummaryRow>,
    /// Each method with its rule.
    pub methods: Vec<Contender>,
    /// A row for each method, number of terms and measure, where they were asked for.
    pub by_size: Vec<SizeRow>,
    /// Reasons for care, and for what is missing.
    pub notes: Vec<String>,
}

/// What a validation was asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Asked {
    /// The roles of the columns.
    pub data: Roles,
    /// The methods and the scheme.
    #[serde(flatten)]
    pub validation: super::Settings,
}

/// One measure of one method with its rule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SummaryRow {
    /// The method.
    pub method: Method,
    /// Its rule, unless it was given one size or penalty.
    pub rule: Option<Rule>,
    /// The measure.
    pub measure: Measure,
    /// Its value for the model of all the data, on those same data.
    pub apparent: Option<f64>,
    /// Its validated value.
    pub estimate: Option<f64>,
    /// How much that would vary with other folds or resamples of the same data.
    pub mc_error: Option<f64>,
    /// How much it would vary with other data.
    pub standard_error: Option<f64>,
    /// The estimate less the first method's, on the resamples in which both have one.
    pub difference: Option<f64>,
    /// The standard error of that paired difference.
    pub se_difference: Option<f64>,
    /// The mean number of terms in the models that were validated.
    pub mean_terms: Option<f64>,
}

/// One method with its rule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Contender {
    /// The method, the rule and their options.
    pub procedure: Procedure,
    /// The terms that it selects from all the data.
    pub terms: Vec<String>,
    /// The mean number of terms in the models that were validated.
    pub mean_terms: Option<f64>,
    /// The spread of that number.
    pub terms_quartiles: Option<Quartiles>,
    /// The share of those models that best subset proved optimal.
    pub share_certified: Option<f64>,
    /// The resamples that gave no model, by cause. They are left out.
    pub failed: BTreeMap<Degeneracy, usize>,
    /// The models without finite estimates. They are scored as they are.
    pub diverged: usize,
    /// Observed against predicted, on rows that the models had not seen.
    pub calibration: Vec<CalibrationPoint>,
}

/// One measure of a method's largest model with at most `k` terms.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SizeRow {
    /// The method.
    pub method: Method,
    /// The number of terms.
    pub k: usize,
    /// The measure.
    pub measure: Measure,
    /// Its value for the model of all the data, on those same data.
    pub apparent: Option<f64>,
    /// Its validated value.
    pub estimate: Option<f64>,
}

impl Contender {
    /// The method and its rule, as in `lasso by cv`.
    pub fn title(&self) -> String {
        super::settings::title(&self.procedure)
    }
}

impl Validation {
    /// One measure of one of the `methods`.
    pub fn row(&self, contender: &Contender, measure: Measure) -> Option<&SummaryRow> {
        let Procedure { method, select, .. } = contender.procedure;
        self.summary.iter().find(|row| (row.method, row.rule, row.measure) == (method, select, measure))
    }
}
