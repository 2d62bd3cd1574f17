//! What every fit and every method returns.

use bestsub_solver::algebra::add_combination;
use bestsub_solver::{Certificate, Subset};
use serde::{Deserialize, Serialize};

use crate::Degeneracy;
use crate::data::Dataset;

/// The value of a second parameter that a rule tunes, beside the penalty or the size.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Variant {
    /// The Lasso's share in a relaxed Lasso.
    Gamma(f64),
    /// Best subset's ridge penalty.
    Ridge(f64),
}

impl Variant {
    /// The number.
    pub fn value(self) -> f64 {
        let (Self::Gamma(value) | Self::Ridge(value)) = self;
        value
    }

    /// The ridge penalty, if it is one.
    pub fn ridge(self) -> Option<f64> {
        matches!(self, Self::Ridge(_)).then(|| self.value())
    }
}

/// The subsets that score within some distance of a criterion's choice.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NearSubsets {
    /// The choice, and then the others by their scores.
    pub subsets: Vec<Subset>,
    /// Whether it is proved that none is missing.
    pub is_complete: bool,
}

/// One fitted model, by index into its data set.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    /// The selected terms, ascending, forced ones included.
    pub terms: Vec<usize>,
    /// The columns that have a coefficient, ascending.
    pub columns: Vec<usize>,
    /// The coefficient of each of those columns, in the data's units.
    pub coefficients: Vec<f64>,
    /// The intercept, where the model has one.
    pub intercept: Option<f64>,
    /// The log-likelihood at these coefficients.
    pub log_likelihood: f64,
    /// The residual sum of squares of a linear model.
    pub rss: Option<f64>,
    /// The degrees of freedom that criteria charge, the intercept not counted.
    pub degrees_of_freedom: f64,
    /// The penalty of a penalised model.
    pub lambda: Option<f64>,
    /// The second parameter of a method that has one.
    pub variant: Option<Variant>,
    /// What best subset proved.
    pub certificate: Option<Box<Certificate>>,
    /// The next best subsets of this size, where they were asked for.
    pub runners_up: Vec<Subset>,
    /// The subsets of any size that are nearly as good as this choice, where they were asked for.
    pub near_best: Option<NearSubsets>,
    /// Why the coefficients are not to be trusted, if they are not.
    pub degeneracy: Option<Degeneracy>,
}

impl Model {
    /// The same model with its terms and columns put in ascending order.
    pub(crate) fn sorted(mut self) -> Self {
        self.terms.sort_unstable();
        let mut pairs: Vec<_> = self.columns.into_iter().zip(self.coefficients).collect();
        pairs.sort_unstable_by_key(|pair| pair.0);
        (self.columns, self.coefficients) = pairs.into_iter().unzip();
        self
    }
}

pub(super) fn columns_of(data: &Dataset, terms: &[usize]) -> Vec<usize> {
    terms.iter().flat_map(|&term| data.terms()[term].columns.clone()).collect()
}

/// The terms that these ascending columns belong to.
pub(crate) fn terms_of(data: &Dataset, columns: &[usize]) -> Vec<usize> {
    let mut terms = Vec::from_iter(columns.iter().map(|&j| data.term_of(j)));
    terms.dedup();
    terms
}

impl Model {
    /// The intercept plus the sum of coefficient times value, in these rows of the data. Offsets are left to the loss.
    pub(crate) fn linear_predictor(&self, data: &Dataset, rows: &[u32]) -> Vec<f64> {
        let mut all = vec![self.intercept.unwrap_or(0.0); data.n()];
        add_combination(|j| data.column(self.columns[j]), &self.coefficients, 1.0, &mut all);
        rows.iter().map(|&row| all[row as usize]).collect()
    }
}
