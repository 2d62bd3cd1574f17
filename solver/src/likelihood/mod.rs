//! Best subset for likelihoods that no cross-products can sum up, such as the logistic and Cox's.
//!
//! Every bound comes from a feasible point of the dual problem, built from one Newton step (`newton`), so an
//! unconverged or separated fit gives a weak bound or none, never a false one. `tree` is the search, `guide` its
//! bounds, `fit` the accurate word on a subset, and `exchange` the source of good subsets.

mod design;
mod exchange;
mod fit;
mod guide;
mod leaders;
mod newton;
mod node;
mod relaxation;
mod tree;

use self::design::Design;

use crate::search::Budget;
use crate::{Candidates, Control, Criterion, Error, Limits, Solution, Standardised};

/// Minus twice a log-likelihood, as a function of a linear predictor with one entry for each row.
///
/// The bounds are valid for a sum, with positive weights, of terms `log sum_i a_i exp(l_i)` that are never
/// negative, where each `a_i` is positive and each `l_i` is linear in the predictor.
pub trait Deviance: Sync {
    /// The candidate columns, unweighted, in the order of the predictor's rows. Their response is not read.
    fn design(&self) -> &Standardised;

    /// Whether every model also has a constant column.
    fn has_intercept(&self) -> bool;

    /// The value at `predictor`. Writes the derivative by each of its entries to `slopes`, and the second
    /// derivatives along the given columns to `hessian`.
    fn expand(&self, predictor: &[f64], columns: &[&[f64]], slopes: &mut [f64], hessian: &mut [f64]) -> f64;

    /// The most that this change in the predictor moves two of one term's exponents apart.
    fn spread(&self, change: &[f64]) -> f64;

    /// The most spread of any change that moves no row by more than 1.
    fn widest_spread(&self) -> f64;
}

/// Best subset by maximum likelihood. Its methods answer as those of [`Backend`](crate::Backend) do.
///
/// Where terms separate the rows, a subset's objective is the infimum that its coefficients approach.
pub struct LikelihoodSearch<'a> {
    deviance: &'a dyn Deviance,
    candidates: Candidates,
}

impl<'a> LikelihoodSearch<'a> {
    /// Checks the candidates against the design.
    pub fn new(deviance: &'a dyn Deviance, candidates: Candidates) -> Result<Self, Error> {
        candidates.check(deviance.design().p())?;
        Ok(Self { deviance, candidates })
    }

    /// The best subset of each size, in the order of the sizes.
    pub fn solve(&self, limits: &Limits, control: &Control) -> Result<Vec<Solution>, Error> {
        self.search(None, limits, control)
    }

    /// The subset with the lowest score over all the sizes.
    pub fn choose(
        &self,
        criterion: &Criterion,
        limits: &Limits,
        control: &Control,
    ) -> Result<Solution, Error> {
        let solution = self.search(Some(criterion), limits, control)?.pop();
        solution.ok_or_else(|| Error::invalid("there are no sizes to choose among"))
    }

    fn search(
        &self,
        criterion: Option<&Criterion>,
        limits: &Limits,
        control: &Control,
    ) -> Result<Vec<Solution>, Error> {
        if self.candidates.sizes.is_empty() {
            return Ok(Vec::new());
        }
        let (budget, design) = (Budget::start(limits, control), Design::new(self.deviance, &self.candidates));
        // Inside the pool, a round with one lane costs no hand-over between threads.
        let solutions = rayon::scope(|_| leaders::search(&design, criterion, budget));
        solutions.ok_or_else(|| Error::Backend("the search found no subset".into()))
    }
}
