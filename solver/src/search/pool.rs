//! The best subsets so far, and what a rival must reach to join them.
//!
//! Subsets are ranked by a *key*: the objective itself, or a criterion's score where sizes compete.

use std::collections::BTreeSet;

use crate::ranks::RankRange;
use crate::{Candidates, Problem, Question, Refit, Subset};

/// The share of the tolerance given up so that ties close a node. The rest is left for rounding.
const TIE_SHARE: f64 = 0.1;
/// However much huge coefficients magnify rounding, a longer residual of the unit response is no exact fit.
const LONGEST_EXACT_RESIDUAL: f64 = 1e-9;

/// Copying a longer list for every worker of every round would cost more than it tells them.
const MOST_COPIED: usize = 32;

/// A subset with its accurately computed objective, in the caller's units.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Entry {
    pub(crate) subset: Subset,
    /// The degrees of freedom that a criterion charges.
    pub(crate) rank: usize,
    /// The true objective is at least this.
    pub(crate) low: f64,
    /// The true objective is at most this; 0 for a fit that is exact to rounding.
    pub(crate) high: f64,
}

impl Entry {
    /// Refits the terms by QR.
    pub(crate) fn least_squares(problem: &Problem, mut terms: Vec<usize>) -> Self {
        terms.sort_unstable();
        let columns = problem.candidates.columns_of(&terms);
        let refit = Refit::new(problem.data, &columns, problem.ridge);
        let (length, error) = (refit.objective.sqrt(), refit.residual_error());
        let is_exact = length <= error.min(LONGEST_EXACT_RESIDUAL);
        let (low, high) = if is_exact { (0.0, 0.0) } else { ((length - error).max(0.0), length + error) };
        let total = problem.data.total_sum_of_squares();
        let subset = Subset { terms, objective: refit.objective * total };
        Self {
            subset,
            rank: columns.len() - refit.dependent.len(),
            low: low * low * total,
            high: high * high * total,
        }
    }
}

/// The leading subsets, best first.
#[derive(Clone)]
pub(crate) struct SolutionPool<'a> {
    question: &'a Question<'a>,
    candidates: &'a Candidates,
    /// With a margin, one more than is wanted, which shows whether the list is cut short.
    capacity: usize,
    tolerance: f64,
    entries: Vec<Entry>,
    listed: BTreeSet<Vec<usize>>,
    /// The lowest key that a subset which was turned away might truly have.
    best_rejected: f64,
    threshold: f64,
}

impl<'a> SolutionPool<'a> {
    pub(crate) fn new(question: &'a Question<'a>, candidates: &'a Candidates, tolerance: f64) -> Self {
        let capacity = question.margin.map_or(candidates.nbest, |(_, most)| most.saturating_add(1));
        let (entries, listed, best_rejected, threshold) =
            (Vec::new(), BTreeSet::new(), f64::INFINITY, f64::INFINITY);
        Self { question, candidates, capacity, tolerance, entries, listed, best_rejected, threshold }
    }

    /// A copy for a worker, which [`Self::merge`] takes back. Of a long list it has only the threshold.
    pub(crate) fn fork(&self) -> Self {
        if self.entries.len() <= MOST_COPIED {
            return self.clone();
        }
        Self { entries: Vec::new(), listed: BTreeSet::new(), ..*self }
    }

    pub(crate) fn question(&self) -> &'a Question<'a> {
        self.question
    }

    pub(crate) fn best(&self) -> Option<&Entry> {
        self.entries.first()
    }

    pub(crate) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub(crate) fn tolerance(&self) -> f64 {
        self.tolerance
    }

    /// Whether the subset with these ascending terms is listed.
    pub(crate) fn holds(&self, terms: &[usize]) -> bool {
        self.listed.contains(terms)
    }

    /// Whether that subset could answer the question, and is not listed yet.
    pub(crate) fn wants(&self, terms: &[usize]) -> bool {
        self.question.allows(terms.len()) && !self.holds(terms) && self.candidates.constraints.admits(terms)
    }

    /// Lists the entry if it is wanted and among the best. Equal keys go to the earlier terms.
    pub(crate) fn offer(&mut self, entry: Entry) {
        if !self.wants(&entry.subset.terms) {
            return;
        }
        let key = |entry: &Entry| self.key(entry.high, entry.rank);
        let place = self
            .entries
            .partition_point(|other| (key(other), &other.subset.terms) < (key(&entry), &entry.subset.terms));
        let best = key(self.entries.first().filter(|_| place > 0).unwrap_or(&entry));
        let limit = self.question.margin.map_or(f64::INFINITY, |(delta, _)| best + delta);
        self.listed.insert(entry.subset.terms.clone());
        self.entries.insert(place, entry);
        while let Some(last) = self.entries.last()
            && (self.entries.len() > self.capacity || self.key(last.high, last.rank) > limit)
            && let Some(last) = self.entries.pop()
        {
            self.listed.remove(&last.subset.terms);
            self.reject(&last);
        }
        let last = self.entries.get(self.capacity - 1);
        let last = last.map_or(f64::INFINITY, |last| {
            self.key(last.high * (1.0 - TIE_SHARE * self.tolerance), last.rank)
        });
        // A subset that scores exactly at the limit is wanted.
        self.threshold = self.threshold.min(last).min((limit + self.tolerance * limit.abs()).next_up());
    }

    /// The subsets to report, and whether they are all that a margin asks for, if the search has ended.
    pub(crate) fn reported(&self) -> (&[Entry], bool) {
        let most = self.question.margin.map_or(usize::MAX, |(_, most)| most);
        (&self.entries[..self.entries.len().min(most)], self.entries.len() <= most)
    }

    /// Notes a subset that is not listed, so that the certificate allows for its rounding.
    pub(crate) fn reject(&mut self, entry: &Entry) {
        self.best_rejected = self.best_rejected.min(self.key(entry.low, entry.rank));
    }

    /// Takes out of the winner any term that adds nothing, where the question allows the smaller subset.
    pub(crate) fn drop_redundant_terms(&mut self, fit: impl Fn(Vec<usize>) -> Entry) {
        let candidates = self.candidates;
        let Some(first) = self.best().map(|best| best.subset.terms.clone()) else { return };
        for term in first.into_iter().rev().filter(|term| !candidates.forced.contains(term)) {
            let (best, terms) = (&self.entries[0], &self.entries[0].subset.terms);
            if best.rank == candidates.columns_of(terms).len()
                || !self.question.skips_redundant(terms.len(), candidates)
            {
                return;
            }
            let smaller = fit(terms.iter().copied().filter(|&other| other != term).collect());
            if smaller.rank == best.rank && smaller.high * (1.0 - TIE_SHARE * self.tolerance) <= best.high {
                self.listed = BTreeSet::from([smaller.subset.terms.clone()]);
                self.entries[0] = smaller;
            }
        }
    }

    /// Takes in what a copy of this pool has learnt.
    pub(crate) fn merge(&mut self, copy: Self) {
        self.best_rejected = self.best_rejected.min(copy.best_rejected);
        copy.entries.into_iter().for_each(|entry| self.offer(entry));
    }

    /// The lowest key of any subset of these ranks whose objective is at least `bound`.
    pub(crate) fn lowest_key(&self, bound: f64, ranks: RankRange) -> f64 {
        ranks.map(|rank| self.key(bound.max(0.0), rank)).fold(f64::INFINITY, f64::min)
    }

    /// Whether no subset with a key of at least `bound` can matter.
    pub(crate) fn rules_out(&self, bound: f64) -> bool {
        bound >= self.threshold
    }

    /// Subsets of these ranks matter only if their objective is at most this.
    pub(crate) fn cutoff(&self, ranks: RankRange) -> f64 {
        // Nothing beats an exact fit, so where even an objective of 0 is ruled out every node closes.
        let at = |rank| {
            let hopeless = self.rules_out(self.key(0.0, rank));
            if hopeless { f64::NEG_INFINITY } else { self.objective_at(self.threshold, rank) }
        };
        match self.question.criterion.as_ref() {
            Some(_) => ranks.map(at).fold(f64::NEG_INFINITY, f64::max),
            None => at(0),
        }
    }

    /// The lower bound to report, given the lowest key among the subsets that were never examined.
    pub(crate) fn lower_bound(&self, bound: f64) -> f64 {
        let Some(best) = self.entries.first() else { return 0.0 };
        let examined = self.entries[1..].iter().map(|entry| self.key(entry.low, entry.rank));
        let bound = examined.fold(bound.min(self.best_rejected), f64::min);
        self.objective_at(bound, best.rank).min(best.low).min(best.subset.objective).max(0.0)
    }

    /// How far the best score could still fall, if its objective could fall to `lower_bound`.
    pub(crate) fn score_gap(&self, lower_bound: f64) -> Option<f64> {
        let (best, criterion) = (self.best()?, self.question.criterion.as_ref()?);
        // A bound of 0 has come through the logarithm as the least positive number.
        let is_bounded = lower_bound > 1e-100 * best.subset.objective || lower_bound == best.subset.objective;
        let score = |objective: f64| criterion.score(objective, best.rank);
        Some(score(best.subset.objective) - score(lower_bound)).filter(|gap| is_bounded && gap.is_finite())
    }

    /// Whether rounding leaves each listed subset within the tolerance of all that are ranked below it.
    pub(crate) fn is_decisive(&self) -> bool {
        let mut rival = self.best_rejected;
        self.entries.iter().rev().all(|entry| {
            let clear = rival >= self.key(entry.high * (1.0 - self.tolerance), entry.rank);
            rival = rival.min(self.key(entry.low, entry.rank));
            clear
        })
    }

    fn key(&self, objective: f64, rank: usize) -> f64 {
        self.question.criterion.as_ref().map_or(objective, |criterion| criterion.score(objective, rank))
    }

    fn objective_at(&self, key: f64, rank: usize) -> f64 {
        self.question.criterion.as_ref().map_or(key, |criterion| criterion.objective_at(key, rank))
    }
}
