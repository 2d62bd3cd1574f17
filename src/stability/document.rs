//! The result of a stability analysis. Shares are fractions, and an undefined value is `None`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Draws, Resampling};
use crate::data::{Description, Roles};
use crate::method::Procedure;
use crate::{Degeneracy, Status};

/// How a procedure's selections and estimates vary over resamples of one data set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stability {
    /// What was asked for, defaults included.
    pub settings: Settings,
    /// The seed of the resamples, and of any tuning inside them.
    pub seed: u64,
    /// The rows and columns that were used.
    #[serde(flatten)]
    pub description: Description,
    /// The n of BIC and its relatives on the whole data: the events of a Cox model, and otherwise the rows.
    pub criterion_sample_size: usize,
    /// Whether the work was stopped early by the caller.
    pub interrupted: bool,
    /// What is missing from the result or not to be trusted, and why.
    pub notes: Vec<String>,
    /// The resamples behind the frequencies.
    pub frequency_resamples: Account,
    /// The resamples behind bias, variance and percentiles. There are none without a global model.
    pub bias_resamples: Option<Account>,
    /// The model selected on the whole data.
    pub selected: Selected,
    /// The intercept, where models have one.
    pub intercept: Option<Coefficient>,
    /// A row for each column, in the data's order.
    pub coefficients: Vec<Coefficient>,
    /// One leave-one-out shrinkage factor for the whole selected model.
    pub global_shrinkage: Option<Factor>,
    /// A row for each term, in the data's order.
    pub terms: Vec<TermFrequency>,
    /// The models by falling frequency, at most 1,000 of them.
    pub models: Vec<ModelFrequency>,
    /// How many different models were selected.
    pub distinct_models: usize,
    /// The pairs of the 50 most frequent terms among those that were neither always nor never selected.
    pub pairs: Vec<Pair>,
}

/// What a stability analysis was asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The roles of the columns.
    pub data: Roles,
    /// The method and its rule.
    pub procedure: Procedure,
    /// The resamples.
    pub resampling: Resampling,
}

/// What became of the resamples of one kind.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Account {
    /// The kind.
    pub draws: Draws,
    /// The mean number of rows in those that gave a model.
    pub rows: Option<f64>,
    /// How many were analysed.
    pub resamples: usize,
    /// How many gave a model: the denominator of frequencies.
    pub with_model: usize,
    /// How many of those gave sound estimates: the denominator of bias and variance.
    pub with_estimates: usize,
    /// Those that gave no model, by cause.
    pub failed: BTreeMap<Degeneracy, usize>,
    /// Those that gave a model but no sound estimates, by cause.
    pub without_estimates: BTreeMap<Degeneracy, usize>,
    /// For best subset, the share of the models that were proved optimal.
    pub share_certified: Option<f64>,
}

/// The model selected on the whole data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Selected {
    /// Its terms.
    pub terms: Vec<String>,
    /// The share of resamples that selected exactly these.
    pub frequency: f64,
    /// The Monte Carlo error of that share.
    pub frequency_mc_error: f64,
    /// One more than the number of models that were more frequent; none if no resample selected it.
    pub rank: Option<usize>,
    /// The penalty of a Lasso or elastic-net model.
    pub lambda: Option<f64>,
    /// What best subset proved.
    pub status: Option<Status>,
    /// Why its coefficients are not to be trusted, if they are not.
    pub degeneracy: Option<Degeneracy>,
}

/// One coefficient's estimates and their stability.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Coefficient {
    /// The column.
    pub name: String,
    /// The term that it belongs to.
    pub term: String,
    /// The estimate in the model of all terms.
    pub global_estimate: Option<f64>,
    /// Its standard error.
    pub global_se: Option<f64>,
    /// The estimate in the selected model, if it is there.
    pub selected_estimate: Option<f64>,
    /// Its standard error, which ignores selection.
    pub selected_se: Option<f64>,
    /// The share of resamples that selected it.
    pub inclusion_frequency: f64,
    /// The Monte Carlo error of that share.
    pub inclusion_frequency_mc_error: f64,
    /// The same share among the resamples behind bias and variance.
    pub bias_inclusion_frequency: Option<f64>,
    /// The root mean squared difference from the global estimate, over the global standard error.
    pub rmsdr: Option<f64>,
    /// Its Monte Carlo error.
    pub rmsdr_mc_error: Option<f64>,
    /// The relative conditional bias: the mean estimate where selected, over the global estimate, less 1.
    pub rcb: Option<f64>,
    /// Its Monte Carlo error.
    pub rcb_mc_error: Option<f64>,
    /// Whether the global estimate is within one standard error of 0, so that a ratio to it says little.
    pub rcb_unreliable: bool,
    /// `1 / (1 + rcb)`.
    pub shrinkage_factor: Option<f64>,
    /// Its standard error.
    pub shrinkage_factor_se: Option<f64>,
    /// The leave-one-out shrinkage factor of a selected coefficient.
    pub parameterwise_shrinkage: Option<f64>,
    /// Its standard error.
    pub parameterwise_shrinkage_se: Option<f64>,
    /// The 2.5th percentile of the estimate over resamples, with 0 where it was not selected.
    pub percentile_2_5: Option<f64>,
    /// The 25th.
    pub percentile_25: Option<f64>,
    /// The 50th.
    pub median: Option<f64>,
    /// The 75th.
    pub percentile_75: Option<f64>,
    /// The 97.5th.
    pub percentile_97_5: Option<f64>,
}

/// A leave-one-out shrinkage factor.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Factor {
    /// The factor.
    pub estimate: f64,
    /// Its standard error.
    pub standard_error: f64,
}

/// How often one term was selected.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TermFrequency {
    /// The term.
    pub name: String,
    /// Whether the model selected on the whole data has it.
    pub selected: bool,
    /// The share of resamples that selected any of its columns.
    pub inclusion_frequency: f64,
    /// The Monte Carlo error of that share.
    pub inclusion_frequency_mc_error: f64,
}

/// How often one model was selected.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ModelFrequency {
    /// Its terms.
    pub terms: Vec<String>,
    /// The resamples that selected exactly these.
    pub count: usize,
    /// Their share.
    pub frequency: f64,
    /// The Monte Carlo error of that share.
    pub frequency_mc_error: f64,
    /// Whether it is the model selected on the whole data.
    pub is_selected: bool,
}

/// How often two terms were selected together.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pair {
    /// The terms, the more frequent first.
    pub terms: [String; 2],
    /// The share of resamples that selected both.
    pub frequency: f64,
    /// The Monte Carlo error of that share.
    pub frequency_mc_error: f64,
    /// The product of their own shares.
    pub expected: f64,
    /// The correlation of their being selected.
    pub correlation: f64,
    /// The relation, where the correlation is beyond Monte Carlo error and at least 0.1 in size.
    pub relation: Option<Relation>,
}

/// How the selection of one term bears on that of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Relation {
    /// Each tends to stand in for the other.
    Compete,
    /// Each tends to need the other.
    TravelTogether,
}
