//! A likelihood together with the columns that its linear predictor is made of.

use super::Deviance;
use crate::algebra::padded::Padded;
use crate::algebra::{Cholesky, dot};
use crate::ranks::TermRanks;
use crate::{Candidates, Standardised};

/// Multiply-adds that cost as much as one row's exponential and logarithm, with their bookkeeping.
const ROW_COST: f64 = 60.0;

/// With more columns, a fit of all of them costs more than its bound can save.
const MOST_BOUNDED_COLUMNS: usize = 300;
/// Unit columns count as independent if no eigenvalue of their cross-products is below this.
const LEAST_EIGENVALUE: f64 = 1e-7;

/// What every fit shares. The intercept is one more unit column, with index p.
pub(super) struct Design<'a> {
    pub deviance: &'a dyn Deviance,
    pub data: &'a Standardised,
    pub candidates: &'a Candidates,
    pub ranks: TermRanks,
    constant: Vec<f64>,
    /// The objective where every coefficient is 0.
    pub origin: f64,
    /// The length of the slopes there, which sets the scale of rounding errors in a gradient.
    pub slope_length: f64,
    /// Whether all the columns together are known to be independent.
    pub is_independent: bool,
}

impl<'a> Design<'a> {
    pub fn new(deviance: &'a dyn Deviance, candidates: &'a Candidates) -> Self {
        let data = deviance.design();
        let n = data.n();
        let mut slopes = vec![0.0; n];
        let origin = deviance.expand(&vec![0.0; n], &[], &mut slopes, &mut []);
        let constant = vec![(n as f64).sqrt().recip(); n];
        let slope_length = dot(&slopes, &slopes).sqrt();
        let mut design = Self {
            deviance,
            data,
            candidates,
            ranks: TermRanks::new(data, candidates),
            constant,
            origin,
            slope_length,
            is_independent: false,
        };
        let columns = design.columns_of(&Vec::from_iter(0..candidates.terms.len()));
        design.is_independent =
            design.can_bound(data.p()) && design.are_independent(&design.values(&columns));
        design
    }

    pub fn column(&self, j: usize) -> &[f64] {
        if j == self.data.p() { &self.constant } else { self.data.column(j) }
    }

    pub fn values(&self, columns: &[usize]) -> Vec<&[f64]> {
        columns.iter().map(|&j| self.column(j)).collect()
    }

    /// The columns of a term that are not constant.
    pub fn live_columns(&self, term: usize) -> impl Iterator<Item = usize> + '_ {
        self.candidates.terms[term].clone().filter(|&j| self.data.scales()[j].length > 0.0)
    }

    /// The columns of a model with these terms: the intercept, then each term's in turn.
    pub fn columns_of<'t>(&self, terms: impl IntoIterator<Item = &'t usize>) -> Vec<usize> {
        let intercept = self.deviance.has_intercept().then_some(self.data.p());
        intercept.into_iter().chain(terms.into_iter().flat_map(|&term| self.live_columns(term))).collect()
    }

    /// The number of columns of these terms, which their rank cannot exceed.
    pub fn width(&self, terms: &[usize]) -> usize {
        terms.iter().map(|&term| self.candidates.terms[term].len()).sum()
    }

    /// Whether these columns are far enough from dependent for a rough fit's bounds to hold.
    pub fn are_independent(&self, columns: &[&[f64]]) -> bool {
        let shift = vec![LEAST_EIGENVALUE; columns.len()];
        self.is_independent || Cholesky::default().factor(&Padded::gram(columns), &shift, &|| false)
    }

    /// The number of columns that this many terms have on average.
    pub fn typical_width(&self, terms: usize) -> usize {
        terms * self.data.p() / self.candidates.terms.len().max(1)
    }

    /// Whether a fit of this many columns is of use as a bound. With half as many as there are rows, they can
    /// usually separate them.
    pub fn can_bound(&self, columns: usize) -> bool {
        columns <= MOST_BOUNDED_COLUMNS.min(self.data.n() / 2)
    }

    /// The multiply-adds of one Newton iteration on this many columns.
    pub fn iteration_cost(&self, columns: usize) -> f64 {
        let (n, m) = (self.data.n() as f64, columns as f64);
        n * (ROW_COST + 10.0 * m + 0.5 * m * m) + 4.0 * m * m * m
    }
}
