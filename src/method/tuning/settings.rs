//! The constants of the rules.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::{option, require_all};

/// With this many, a frequency's Monte Carlo error is below 0.0005.
const MOST_HALF_SAMPLES: usize = 1_000_000;

/// The constants of the rules. Each is read only by the rule that it belongs to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tuning {
    /// The number of folds in cross-validation.
    pub folds: usize,
    /// EBIC's weight on the number of models of a size.
    pub gamma: f64,
    /// The share of half-samples that must select a term in stability selection.
    pub tau: f64,
    /// The expected number of false selections that stability selection may make.
    pub false_selections: f64,
    /// The number of half-samples in stability selection.
    pub half_samples: usize,
    /// Whether `p=` uses Wald tests in place of F or likelihood-ratio tests.
    pub wald: bool,
    /// The most terms that a rule considers where it is given no sizes, in place of the usual cap.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_terms: Option<usize>,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            folds: 10,
            gamma: 1.0,
            tau: 0.6,
            false_selections: 1.0,
            half_samples: 100,
            wald: false,
            max_terms: None,
        }
    }
}

impl Tuning {
    pub(crate) fn check(&self) -> Result<()> {
        let half_samples = format!("{} must be from 2 to {MOST_HALF_SAMPLES}", option("half_samples"));
        let demands = [
            (self.folds >= 2, format!("{} must be at least 2", option("folds"))),
            (
                self.gamma.is_finite() && self.gamma >= 0.0,
                format!("{} must be finite and not negative", option("gamma")),
            ),
            (self.tau > 0.5 && self.tau <= 1.0, format!("{} must be above 0.5 and at most 1", option("tau"))),
            (
                self.false_selections.is_finite() && self.false_selections > 0.0,
                format!("{} must be finite and positive", option("false_selections")),
            ),
            ((2..=MOST_HALF_SAMPLES).contains(&self.half_samples), half_samples),
        ];
        require_all(demands)
    }
}
