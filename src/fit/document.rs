//! The result of a fit, with names in place of indices. Its JSON is the saved fit.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Baseline, FollowUp, Uncertainty};
use crate::data::{Description, Roles};
use crate::method::{Choice, Procedure, Variant};
use crate::{Certificate, Degeneracy};

/// The models that one method found on one data set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fit {
    /// What was asked for, defaults included.
    pub settings: Settings,
    /// The seed of folds and half-samples.
    pub seed: u64,
    /// The rows and columns that were used.
    #[serde(flatten)]
    pub description: Description,
    /// The candidate terms.
    pub terms: Vec<String>,
    /// The n of BIC and its relatives: the events of a Cox model, and otherwise the rows.
    pub criterion_sample_size: usize,
    /// The standard deviation of each column that some model uses, in the design's order.
    pub standard_deviations: IndexMap<String, f64>,
    /// For Cox, the times of each stratum, at which baselines are given.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub follow_up: Vec<FollowUp>,
    /// Reasons to distrust some of the models.
    pub warnings: Vec<String>,
    /// Whether the work was stopped early by the caller.
    pub interrupted: bool,
    /// A model for each size or penalty.
    pub models: Vec<FittedModel>,
    /// The sizes that were asked for, at which the constraints admit no subset.
    #[serde(default)]
    pub infeasible_sizes: Vec<usize>,
    /// The model that the rule chose, if there was a rule.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selected: Option<FittedModel>,
    /// How the rule came to it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub choice: Option<Choice>,
    /// The models that score nearly as well as the chosen one, where they were asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub near_best: Option<super::NearBest>,
    /// What the other back end said, if it was asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verification: Option<super::Verification>,
}

/// What a fit was asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The roles of the columns.
    pub data: Roles,
    /// The method and its rule.
    pub procedure: Procedure,
}

/// One model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FittedModel {
    /// The number of terms.
    pub k: usize,
    /// The terms, in the data's order.
    pub terms: Vec<String>,
    /// The intercept, where the model has one.
    pub intercept: Option<f64>,
    /// The coefficient of each column, in the data's units.
    pub coefficients: IndexMap<String, f64>,
    /// The residual sum of squares of a linear model.
    pub rss: Option<f64>,
    /// The share of the sum of squares that a linear model explains. Without an intercept it is not centred.
    pub r_squared: Option<f64>,
    /// The same, adjusted for the degrees of freedom.
    pub adjusted_r_squared: Option<f64>,
    /// The log-likelihood, partial for Cox.
    pub log_likelihood: f64,
    /// What best subset minimises: the RSS plus any ridge penalty, or minus twice the log-likelihood.
    pub objective: Option<f64>,
    /// The degrees of freedom that criteria charge, the intercept not counted.
    pub degrees_of_freedom: f64,
    /// `aic`, `bic`, `hqc`, `ebic` and `mbic2`; `aicc` where it is defined; and `cp` where it is the rule.
    pub criteria: IndexMap<String, f64>,
    /// The penalty of a penalised model.
    pub lambda: Option<f64>,
    /// `gamma` of a relaxed Lasso, or `ridge` of a best subset whose ridge was tuned.
    #[serde(flatten)]
    pub variant: Option<Variant>,
    /// Why the coefficients are not to be trusted, if they are not.
    pub degeneracy: Option<Degeneracy>,
    /// What best subset proved.
    pub certificate: Option<Certificate<String>>,
    /// The next best subsets of this size, where they were asked for. The certificate covers their order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub runners_up: Vec<FittedModel>,
    /// For Cox, the baseline hazard. A long path on many events has it for the chosen model alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Baseline>,
    /// Standard errors and intervals, for a model that was chosen or is the only one.
    #[serde(flatten)]
    pub uncertainty: Option<Uncertainty>,
}

impl Fit {
    /// The model that the rule chose, or the only one.
    pub fn chosen(&self) -> Option<&FittedModel> {
        self.selected.as_ref().or(self.models.first().filter(|_| self.models.len() == 1))
    }

    /// Whether a model of the path is the one that the rule chose.
    pub fn is_selected(&self, model: &FittedModel) -> bool {
        self.selected
            .as_ref()
            .is_some_and(|selected| selected.terms == model.terms && selected.lambda == model.lambda)
    }
}
