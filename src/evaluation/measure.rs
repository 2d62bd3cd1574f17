//! The measures of prediction, and which family has which.

use crate::data::FamilyName;
use crate::options::keywords;

keywords! {
    /// A measure of how well some rows are predicted.
    pub enum Measure {
        /// The root of the mean squared error
        Rmse = "rmse",
        /// The share of the response's variance that is explained
        RSquared = "r_squared",
        /// The deviance for each row
        Deviance = "deviance",
        /// The chance that a row with the event is ranked above one without
        Auc = "auc",
        /// The mean squared error of the probabilities
        Brier = "brier",
        /// Harrell's concordance of risks and times
        Concordance = "concordance",
        /// The coefficient of the linear predictor: below 1 where predictions are too extreme
        CalibrationSlope = "calibration_slope",
    }
}

impl Measure {
    /// The measures of a family. The first is the loss that its models minimise.
    pub fn of(family: FamilyName) -> &'static [Self] {
        match family.definition() {
            family if family.is_least_squares => &[Self::Rmse, Self::RSquared, Self::CalibrationSlope],
            family if family.has_baseline => &[Self::Deviance, Self::Concordance, Self::CalibrationSlope],
            family if family.has_labels => &[Self::Deviance, Self::Auc, Self::Brier, Self::CalibrationSlope],
            _ => &[Self::Deviance, Self::Rmse, Self::CalibrationSlope],
        }
    }

    /// Its name in options and JSON.
    pub fn name(self) -> &'static str {
        Self::KEYWORDS[self as usize].name
    }

    /// Its name in a sentence.
    pub fn label(self) -> &'static str {
        match self {
            Self::Rmse => "RMSE",
            Self::RSquared => "R²",
            Self::Auc => "AUC",
            Self::Brier => "Brier score",
            Self::CalibrationSlope => "calibration slope",
            Self::Deviance | Self::Concordance => self.name(),
        }
    }

    /// 1 if higher is better, and -1 if lower is. A slope is best at 1, and has neither.
    pub fn direction(self) -> Option<f64> {
        match self {
            Self::Rmse | Self::Deviance | Self::Brier => Some(-1.0),
            Self::RSquared | Self::Auc | Self::Concordance => Some(1.0),
            Self::CalibrationSlope => None,
        }
    }
}

/// A mean over rows, or over pairs of them, with their weight: means of disjoint rows can be pooled.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mean {
    pub value: f64,
    pub weight: f64,
}
