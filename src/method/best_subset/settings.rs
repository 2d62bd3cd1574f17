//! What a best-subset search is asked for.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::method::criterion::Criterion;
use crate::{Error, Limits, Result};

/// Who solves linear best subset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Backend {
    /// Our own branch and bound.
    #[default]
    Native,
    /// A mixed-integer model, solved by HiGHS.
    Highs,
}

impl fmt::Display for Backend {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Native => "native",
            Self::Highs => "highs",
        })
    }
}

impl FromStr for Backend {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "native" => Ok(Self::Native),
            "highs" => Ok(Self::Highs),
            _ => Err(Error::input(format!("no back end is called '{name}': use native or highs"))),
        }
    }
}

/// Exact best subset, in any family.
#[derive(Clone, Debug, PartialEq)]
pub struct BestSubset {
    /// The ascending numbers of terms on the path, forced ones included. Those that a sample does not allow
    /// are left out.
    pub sizes: Vec<usize>,
    /// Whether `sizes` count degrees of freedom instead. Each model is then the best with at most so many, and those
    /// below what the forced terms take are left out.
    pub sizes_count_rank: bool,
    /// The criterion that chooses one model. It charges a subset the rank of its columns, and the choice has a certificate
    /// of its own. With a ridge term it chooses among the best subsets of each size, by effective degrees of
    /// freedom.
    pub criterion: Option<Criterion>,
    /// The ascending sizes that the criterion chooses among, where they are not those of the path.
    pub criterion_sizes: Option<Vec<usize>>,
    /// The most degrees of freedom that the criterion may choose.
    pub most_freedom: Option<usize>,
    /// How many of the best subsets of each size to find.
    pub nbest: usize,
    /// With a criterion and no ridge: a distance from the best score within which to find every subset, and the most
    /// of them to keep.
    pub within: Option<(f64, usize)>,
    /// The penalty on the squared coefficients of unit-length columns.
    pub ridge: f64,
    /// Who solves a linear model.
    pub backend: Backend,
    /// A bound on the size of every coefficient, in the data's units, for HiGHS to assume.
    pub big_m: Option<f64>,
    /// When to stop. The criterion's choice has the first call on them, and then the path.
    pub limits: Limits,
}

impl Default for BestSubset {
    fn default() -> Self {
        Self {
            sizes: (1..=15).collect(),
            sizes_count_rank: false,
            criterion: None,
            criterion_sizes: None,
            most_freedom: None,
            nbest: 1,
            within: None,
            ridge: 0.0,
            backend: Backend::Native,
            big_m: None,
            limits: Limits::default(),
        }
    }
}
