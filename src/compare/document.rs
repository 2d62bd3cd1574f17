//! The result of a comparison, as its JSON has it.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Choosing, Quartiles, Settings};
use crate::method::Method;
use crate::replicate::{Design, Lead};

/// The result of a comparison.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The settings used, with the sizes and the limit filled in.
    pub settings: Settings,
    /// The design, with its defaults filled in.
    pub design: Design,
    /// The seed of the replicates.
    pub seed: u64,
    /// The replicates that were run: fewer than were asked for after an interruption.
    pub replicates: usize,
    /// A row for each rule and method.
    pub summary: Vec<SummaryRow>,
    /// For each rule that several methods share, whether one of them leads on F1.
    #[serde(default)]
    pub leads: Vec<RuleLead>,
    /// A row for each method and size.
    pub by_k: Vec<SizeRow>,
    /// The first complaint about each of the user's own methods that failed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub complaints: Vec<String>,
    /// Each method's CPU time, where it was asked for. Nothing else here differs from run to run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub timings: Vec<Timing>,
}

/// The CPU time of one method on a replicate, for its path and all its rules.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Timing {
    /// The method.
    pub method: Method,
    /// The mean, in seconds.
    pub mean_cpu_seconds: f64,
    /// Its Monte Carlo error.
    pub se_cpu_seconds: Option<f64>,
}

/// One method under one rule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SummaryRow {
    /// The method.
    pub method: Method,
    /// How its model was chosen.
    pub rule: Choosing,
    /// The replicates behind the figures.
    pub replicates: usize,
    /// Further replicates, on which the method could not be run.
    pub failed: usize,
    /// The mean F1.
    pub mean_f1: Option<f64>,
    /// Its standard deviation over replicates.
    pub sd_f1: Option<f64>,
    /// The Monte Carlo error of the mean F1.
    pub se_f1: Option<f64>,
    /// The mean precision of the selections that are not empty.
    pub mean_precision: Option<f64>,
    /// Its Monte Carlo error.
    pub se_precision: Option<f64>,
    /// The mean recall.
    pub mean_recall: Option<f64>,
    /// Its Monte Carlo error.
    pub se_recall: Option<f64>,
    /// The mean F2. The rule `best` maximises it apart from F1.
    pub mean_f2: Option<f64>,
    /// Its Monte Carlo error.
    pub se_f2: Option<f64>,
    /// The mean of Matthews' correlation. The rule `best` maximises it apart from F1.
    pub mean_mcc: Option<f64>,
    /// Its Monte Carlo error.
    pub se_mcc: Option<f64>,
    /// The mean number of selected terms.
    pub mean_size: Option<f64>,
    /// The number of empty selections.
    pub empty: usize,
    /// The number of selections as large as the rule was allowed to choose.
    pub at_cap: usize,
    /// The mean of F1 minus that of the first method under this rule, replicate by replicate.
    pub f1_difference: Option<f64>,
    /// Its Monte Carlo error.
    pub se_f1_difference: Option<f64>,
    /// For best subset, the share of sizes proved optimal; under a rule, the share of choices.
    pub share_certified: Option<f64>,
    /// The spread of F1.
    pub f1_quartiles: Option<Quartiles>,
    /// The spread of precision.
    pub precision_quartiles: Option<Quartiles>,
    /// The spread of recall.
    pub recall_quartiles: Option<Quartiles>,
    /// `mean_` and `se_` of `relative_risk`, `relative_test_error` and `variance_explained` in linear models, and of
    /// `test_deviance` and `auc` or `concordance` in the others.
    #[serde(flatten)]
    pub prediction: IndexMap<String, Option<f64>>,
}

impl SummaryRow {
    /// The mean and the Monte Carlo error of a measure of prediction.
    pub fn predicted(&self, measure: &str) -> (Option<f64>, Option<f64>) {
        ["mean", "se"].map(|part| *self.prediction.get(&format!("{part}_{measure}"))?).into()
    }
}

/// One method at one size. A penalised method is represented by its first model of that size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SizeRow {
    /// The method.
    pub method: Method,
    /// The number of terms.
    pub k: usize,
    /// The replicates in which the method had a model of this size.
    pub replicates: usize,
    /// The mean number of true positives.
    pub mean_tp: Option<f64>,
    /// Its standard deviation over replicates.
    pub sd_tp: Option<f64>,
    /// The mean F1.
    pub mean_f1: Option<f64>,
    /// Its Monte Carlo error.
    pub se_f1: Option<f64>,
    /// For best subset, the share of replicates in which this size was proved optimal.
    pub share_certified: Option<f64>,
}

/// The method with the highest mean F1 under one rule, against its closest rival.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RuleLead {
    /// The rule.
    pub rule: Choosing,
    /// The methods and their difference in F1.
    #[serde(flatten)]
    pub lead: Lead<Method>,
}
