//! The result of a fit, with names in place of indices. Its JSON is the saved fit.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::data::{Description, Roles};
use crate::family::Inference;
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
    /// Reasons to distrust some of the models.
    pub warnings: Vec<String>,
    /// Whether the work was stopped early by the caller.
    pub interrupted: bool,
    /// A model for each size or penalty.
    pub models: Vec<FittedModel>,
    /// The model that the rule chose, if there was a rule.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selected: Option<FittedModel>,
    /// How the rule came to it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub choice: Option<Choice>,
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
    /// `aic`, `bic`, `hqc`, `ebic` and `mbic2`, and `cp` where it is the rule.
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
    /// Standard errors and intervals, for a model that was chosen or is the only one.
    #[serde(flatten)]
    pub uncertainty: Option<Uncertainty>,
}

/// How precise a model's coefficients would be, had it been fixed in advance. Selection is ignored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Uncertainty {
    /// The standard error of each of the model's coefficients. Shrunken coefficients have none.
    pub standard_errors: IndexMap<String, Option<f64>>,
    /// Whether `estimates` come from a refit without the model's penalty.
    pub refitted: bool,
    /// The table of coefficients, the intercept first. It is empty where a refit is not possible.
    pub estimates: Vec<Coefficient>,
}

/// A row in the table of coefficients.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Coefficient {
    /// The column, or `(intercept)`.
    pub name: String,
    /// The estimate.
    pub estimate: f64,
    /// Its standard error.
    pub standard_error: Option<f64>,
    /// Its Wald test and 95% interval.
    #[serde(flatten)]
    pub inference: Option<Inference>,
    /// The odds ratio of a logistic model, or the hazard ratio of a Cox model.
    pub ratio: Option<Ratio>,
}

/// An odds or hazard ratio with its 95% interval. An end that overflows is missing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ratio {
    /// The exponential of the coefficient.
    pub estimate: Option<f64>,
    /// The lower end.
    pub lower: Option<f64>,
    /// The upper end.
    pub upper: Option<f64>,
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
