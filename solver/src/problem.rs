//! What is to be solved.

use std::ops::Range;

use crate::algebra::padded::Padded;
use crate::{Constraints, Error, Standardised};

/// The subsets to search among, whatever the objective.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidates {
    /// The columns of each term. A term's columns enter and leave together.
    pub terms: Vec<Range<usize>>,
    /// Terms that every subset holds. They count towards its size.
    pub forced: Vec<usize>,
    /// The numbers of terms to solve for, ascending.
    pub sizes: Vec<usize>,
    /// How many of the best subsets of each size to find.
    pub nbest: usize,
    /// Which subsets are admissible.
    pub constraints: Constraints,
}

impl Candidates {
    /// Each of `p` columns as a term of its own.
    pub fn columns(p: usize, sizes: impl IntoIterator<Item = usize>) -> Self {
        let terms = (0..p).map(|j| j..j + 1).collect();
        Self {
            terms,
            forced: Vec::new(),
            sizes: sizes.into_iter().collect(),
            nbest: 1,
            constraints: Constraints::default(),
        }
    }

    /// The columns of these terms, in the terms' order.
    pub fn columns_of(&self, terms: &[usize]) -> Vec<usize> {
        terms.iter().flat_map(|&term| self.terms[term].clone()).collect()
    }

    /// Checks that the candidates make sense for data with `p` columns.
    pub fn check(&self, p: usize) -> Result<(), Error> {
        let count = self.terms.len();
        let ordered = self.terms.is_sorted_by(|a, b| a.end <= b.start);
        if !ordered || self.terms.iter().any(|term| term.is_empty() || term.end > p) {
            return Err(Error::invalid("terms must be ascending, separate ranges of the columns"));
        }
        if !self.forced.is_sorted_by(|a, b| a < b) || self.forced.iter().any(|&term| term >= count) {
            return Err(Error::invalid("forced terms must be ascending indices of terms"));
        }
        if !self.constraints.are_about(count) {
            return Err(Error::invalid("the constraints are about another number of terms"));
        }
        if self.nbest == 0 {
            return Err(Error::invalid("the number of best subsets must be at least 1"));
        }
        self.check_sizes(&self.sizes)
    }

    pub(crate) fn check_sizes(&self, sizes: &[usize]) -> Result<(), Error> {
        if !sizes.is_sorted_by(|a, b| a < b) {
            return Err(Error::invalid("sizes must be ascending"));
        }
        let (least, most) = (self.forced.len(), self.terms.len());
        match sizes.iter().find(|size| !(least..=most).contains(size)) {
            Some(size) => {
                Err(Error::invalid(format!("no subset has size {size}: sizes run from {least} to {most}")))
            }
            None => Ok(()),
        }
    }

    /// Whether these ascending terms are a subset that may be chosen, whatever its size.
    pub(crate) fn admits(&self, terms: &[usize]) -> bool {
        terms.is_sorted_by(|a, b| a < b)
            && terms.last().is_none_or(|&last| last < self.terms.len())
            && self.forced.iter().all(|term| terms.binary_search(term).is_ok())
            && self.constraints.admits(terms)
    }
}

/// Least-squares best subset: minimise `RSS + ridge |b|^2`, with `b` on unit-length columns.
#[derive(Clone, Debug)]
pub struct Problem<'a> {
    pub(crate) data: &'a Standardised,
    pub(crate) candidates: Candidates,
    pub(crate) ridge: f64,
}

impl<'a> Problem<'a> {
    /// Checks the parts against each other. `ridge` is 0 for plain least squares.
    pub fn new(data: &'a Standardised, candidates: Candidates, ridge: f64) -> Result<Self, Error> {
        candidates.check(data.p())?;
        if !(ridge.is_finite() && ridge >= 0.0) {
            return Err(Error::invalid("the ridge penalty must be finite and not negative"));
        }
        Ok(Self { data, candidates, ridge })
    }

    /// `X'X + shift I` and `X'y` for the given columns.
    pub(crate) fn cross_products(&self, columns: &[usize], shift: f64) -> (Padded, Padded) {
        let mut gram = if self.data.has_small_gram() {
            Padded::submatrix(columns, |j| self.data.gram_column(j))
        } else {
            Padded::gram(&columns.iter().map(|&j| self.data.column(j)).collect::<Vec<_>>())
        };
        (0..columns.len()).for_each(|j| gram.column_mut(j)[j] += shift);
        (gram, Padded::vector(columns.iter().map(|&j| self.data.correlations()[j])))
    }
}
