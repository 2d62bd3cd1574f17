//! The constants of the rules.

use serde::{Deserialize, Serialize};

use crate::options::{not_negative, options, positive};

/// With this many, a frequency's Monte Carlo error is below 0.0005.
const MOST_HALF_SAMPLES: usize = 1_000_000;

options! {
    /// The constants of the rules. Each is read only by the rule that it belongs to.
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    pub struct Tuning {
        "Rules" {
            /// The folds of cross-validation.
            folds: usize = 10, "N", |&folds| folds >= 2 => "at least 2";
            /// EBIC's weight on the number of models of a size.
            gamma: f64 = 1.0, "GAMMA", not_negative => "finite and not negative";
            /// The share of half-samples that must select a term in stability selection.
            tau: f64 = 0.6, "TAU", |&tau| tau > 0.5 && tau <= 1.0 => "above 0.5 and at most 1";
            /// The expected number of false selections that stability selection may make.
            false_selections: f64 = 1.0, "N", positive => "finite and positive";
            /// The half-samples of stability selection.
            half_samples: usize = 100, "N", |n| (2..=MOST_HALF_SAMPLES).contains(n) => "from 2 to {MOST_HALF_SAMPLES}";
            /// With `p=LEVEL`, use Wald tests in place of F or likelihood-ratio tests.
            wald: bool = false;
            /// The most terms that a rule considers where no sizes are listed: n/2 unless given, or about n / ln p
            /// where p >= n.
            #[serde(skip_serializing_if = "Option::is_none")]
            max_terms: Option<usize> = None, "N";
        }
    }
}
