//! A part of the search space, with what is known of it from its own bounds or an ancestor's.

use std::sync::Arc;

use super::design::Design;
use super::fit::Coefficients;
use super::inheritance::{FullFit, Inheritance};
use crate::ranks::RankRange;
use crate::{Constraints, Question};

/// The subsets that hold `chosen`, and from `fewest` to `most` of the free terms.
#[derive(Clone, Default)]
pub(super) struct Node {
    pub chosen: Vec<usize>,
    /// In order of promise, as far as that is known.
    pub free: Vec<usize>,
    pub fewest: usize,
    pub most: usize,
    /// Free terms that the perspective bound cannot price, since they all but separate some rows, and so grants to all.
    pub unpriced: Vec<usize>,
    /// No subset has a lower objective.
    pub bound: f64,
    /// Where a criterion has been bounded size by size: the bound and the ranks at which its score could be lowest.
    pub weakest: Option<(f64, RankRange)>,
    pub perspective: Inheritance,
    pub full_fit: FullFit,
    /// Coefficients near those of the node's subsets, if better ones than the full fit gives are known.
    pub start: Option<Arc<Coefficients>>,
}

/// What is to become of a node, which may have lost subsets that cannot matter.
pub(super) enum Verdict {
    Closed,
    /// It is to be taken up once more.
    Again(Node),
    SplitSizes(Node),
    Branch(Node, usize),
    /// It needs another kind of bound.
    NoBound(Node),
}

impl Node {
    /// The ascending terms of the node's subset, if it has only one.
    pub fn only_subset(&self) -> Option<Vec<usize>> {
        (self.most == 0 || self.fewest == self.free.len())
            .then(|| self.subset_with(&self.free[..self.fewest]))
    }

    /// The chosen terms and these, ascending.
    pub fn subset_with(&self, terms: &[usize]) -> Vec<usize> {
        let mut terms = [&self.chosen, terms].concat();
        terms.sort_unstable();
        terms
    }

    /// The ranks of those of its subsets that could answer the question.
    pub fn ranks(&self, design: &Design, question: &Question) -> RankRange {
        if question.criterion.is_none() {
            return 0..=0;
        }
        let (range, size) =
            (|count| design.ranks.range(&self.chosen, &self.free, count), self.chosen.len() + self.fewest);
        let skips_redundant = question.skips_redundant(size, design.candidates);
        let least = if skips_redundant { size - design.candidates.forced.len() } else { 0 };
        least.max(*range(self.fewest).start())..=*range(self.most).end()
    }

    /// About how many subsets there are of the commonest size.
    pub fn subsets(&self) -> f64 {
        binomial(self.free.len(), self.typical_count())
    }

    /// About what share of the subsets hold a given free term.
    pub fn share_with_one(&self) -> f64 {
        self.typical_count() as f64 / self.free.len() as f64
    }

    pub fn typical_count(&self) -> usize {
        (self.free.len() / 2).clamp(self.fewest, self.most)
    }

    /// A starting point for a fit of some of the node's columns.
    pub fn start(&self, columns: Vec<usize>) -> Coefficients {
        match (&self.start, &self.full_fit.model) {
            (Some(start), _) => start.on(columns),
            (_, Some(model)) => model.minimiser_on(columns),
            _ => Coefficients::default().on(columns),
        }
    }

    /// The subsets that hold these free terms, if there are any.
    pub fn including(mut self, terms: &[usize]) -> Option<Self> {
        self.chosen.extend(terms);
        (self.fewest, self.most) =
            (self.fewest.saturating_sub(terms.len()), self.most.checked_sub(terms.len())?);
        self.without_free(terms)
    }

    /// The subsets that lack these free terms, if there are any.
    pub fn excluding(mut self, terms: &[usize]) -> Option<Self> {
        self.full_fit.is_own &= terms.is_empty();
        self.without_free(terms)
    }

    /// What the constraints leave of the node, if anything.
    pub fn admissible(self, constraints: &Constraints) -> Option<Self> {
        if constraints.is_empty() {
            return Some(self);
        }
        let (mut demanded, mut free) = (Vec::new(), self.free.clone());
        let count = (self.fewest == self.most).then_some(self.most);
        constraints.propagate(&mut demanded, &mut free, &self.chosen, count).then_some(())?;
        free.extend(&demanded);
        free.sort_unstable();
        let barred =
            Vec::from_iter(self.free.iter().copied().filter(|term| free.binary_search(term).is_err()));
        self.excluding(&barred)?.including(&demanded)
    }

    fn without_free(mut self, terms: &[usize]) -> Option<Self> {
        let mut terms = terms.to_vec();
        terms.sort_unstable();
        self.free.retain(|term| terms.binary_search(term).is_err());
        self.unpriced.retain(|term| !terms.contains(term));
        self.most = self.most.min(self.free.len());
        (self.fewest <= self.most).then_some(self)
    }
}

/// The number of ways to choose, or a number too large to matter.
pub(super) fn binomial(among: usize, count: usize) -> f64 {
    (0..count.min(among - count).min(16)).map(|i| (among - i) as f64 / (i + 1) as f64).product()
}
