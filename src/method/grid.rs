//! The grid of a penalised method.

use super::procedure::Procedure;
use crate::Result;
use crate::data::Sample;
use crate::error::{option, require_all};

/// The length of the automatic grid, and its last penalty over its first on tall and on wide data: all glmnet's.
const GRID_LENGTH: usize = 100;
const LAST_SHARES: [f64; 2] = [1e-4, 1e-2];
/// The coefficients that the models of a path may hold, a model's other fields counting as 20. Named, they take 1 GB.
const MOST_PATH_VALUES: usize = 10_000_000;
/// A grid of the length that `compare` uses is never refused.
const ALWAYS_ALLOWED: usize = 1000;

/// The penalties of a path.
pub(super) enum Grid {
    /// Log-spaced from the least penalty that selects nothing down to `last_share` of it, or else to `reach` times the
    /// usual share.
    Automatic { length: usize, last_share: Option<f64>, reach: f64 },
    /// Exactly these, in any order.
    Listed(Vec<f64>),
}

impl Grid {
    pub fn new(procedure: &Procedure, reach: f64) -> Result<Self> {
        let Procedure { lambdas, lambda_min_ratio: last_share, ref lambda, ref k, .. } = *procedure;
        let Some(listed) = lambda else {
            return Ok(Self::Automatic { length: lambdas.unwrap_or(GRID_LENGTH), last_share, reach });
        };
        let [own, sizes, length, ratio] = ["lambda", "k", "lambdas", "lambda_min_ratio"].map(option);
        let is_alone = k.is_none() && lambdas.is_none() && last_share.is_none();
        require_all([
            (
                is_alone,
                format!("{own} gives the penalties, so it cannot go with {sizes}, {length} or {ratio}"),
            ),
            (!listed.is_empty(), format!("{own} needs at least one penalty")),
        ])?;
        Ok(Self::Listed(listed.clone()))
    }

    /// Refuses a path whose models, `each` for a penalty and of up to `widest` coefficients, would not fit in memory.
    pub fn check(&self, widest: usize, each: usize) -> Result<()> {
        let (name, length) = match self {
            Self::Automatic { length, .. } => ("lambdas", *length),
            Self::Listed(penalties) => ("lambda", penalties.len()),
        };
        let longest = ALWAYS_ALLOWED.max(MOST_PATH_VALUES / (each * (widest + 20)));
        require_all([(
            length <= longest,
            format!("{}: a path on these data can hold at most {longest} penalties", option(name)),
        )])
    }

    /// The penalties, descending, given the least that selects nothing.
    pub fn penalties(&self, largest: f64, sample: &Sample) -> Vec<f64> {
        let mut penalties = match *self {
            Self::Listed(ref listed) => listed.clone(),
            Self::Automatic { length, last_share, reach } => {
                let last_share =
                    last_share.unwrap_or(reach * LAST_SHARES[usize::from(sample.n() < sample.data().p())]);
                let step = last_share.ln() / (length - 1) as f64;
                (0..length).map(|i| largest * (step * i as f64).exp()).collect()
            }
        };
        penalties.sort_by(|a, b| b.total_cmp(a));
        penalties.dedup();
        penalties
    }
}
