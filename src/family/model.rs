//! What every fit and every method returns.

use bestsub_solver::{Certificate, Subset};

use crate::Degeneracy;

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
    /// The penalty of a Lasso or elastic-net model.
    pub lambda: Option<f64>,
    /// What best subset proved.
    pub certificate: Option<Box<Certificate>>,
    /// The next best subsets of this size, where they were asked for.
    pub runners_up: Vec<Subset>,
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
