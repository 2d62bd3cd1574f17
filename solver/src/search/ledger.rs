//! The best subsets so far, and what a rival must reach to join them.
//!
//! Subsets are ranked by a *key*: the objective itself, or a criterion's score where sizes compete.

use std::ops::RangeInclusive;

use crate::{Criterion, Problem, Refit, Subset};

/// The least and the most columns that the subsets below a node can have.
pub(crate) type Widths = RangeInclusive<usize>;

/// The share of the tolerance given up so that ties close a node. The rest is left for rounding.
const TIE_SHARE: f64 = 0.1;
/// However much huge coefficients magnify rounding, a longer residual of the unit response is no exact fit.
const LONGEST_EXACT_RESIDUAL: f64 = 1e-9;

/// A subset with its accurately computed objective, in the caller's units.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Entry {
    pub(crate) subset: Subset,
    pub(crate) columns: usize,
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
        Self { subset, columns: columns.len(), low: low * low * total, high: high * high * total }
    }
}

/// The leading subsets, best first.
#[derive(Clone, Debug)]
pub(crate) struct Ledger<'a> {
    criterion: Option<&'a Criterion>,
    capacity: usize,
    tolerance: f64,
    entries: Vec<Entry>,
    /// The lowest key that a subset which was turned away might truly have.
    best_rejected: f64,
    threshold: f64,
}

impl<'a> Ledger<'a> {
    pub(crate) fn new(capacity: usize, tolerance: f64, criterion: Option<&'a Criterion>) -> Self {
        let (best_rejected, threshold) = (f64::INFINITY, f64::INFINITY);
        Self { criterion, capacity, tolerance, entries: Vec::new(), best_rejected, threshold }
    }

    pub(crate) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub(crate) fn tolerance(&self) -> f64 {
        self.tolerance
    }

    /// Whether the subset with these ascending terms is listed.
    pub(crate) fn holds(&self, terms: &[usize]) -> bool {
        self.entries.iter().any(|entry| entry.subset.terms == terms)
    }

    /// Lists the entry if it is among the best. Equal keys go to the earlier terms.
    pub(crate) fn offer(&mut self, entry: Entry) {
        if self.holds(&entry.subset.terms) {
            return;
        }
        let key = self.key(entry.high, entry.columns);
        let place = self.entries.partition_point(|other| {
            (self.key(other.high, other.columns), &other.subset.terms) < (key, &entry.subset.terms)
        });
        self.entries.insert(place, entry);
        if self.entries.len() > self.capacity
            && let Some(last) = self.entries.pop()
        {
            self.reject(&last);
        }
        if let Some(last) = self.entries.get(self.capacity - 1) {
            self.threshold = self.key(last.high * (1.0 - TIE_SHARE * self.tolerance), last.columns);
        }
    }

    /// Notes a subset that is not listed, so that the certificate allows for its rounding.
    pub(crate) fn reject(&mut self, entry: &Entry) {
        self.best_rejected = self.best_rejected.min(self.key(entry.low, entry.columns));
    }

    /// Takes in what a copy of this ledger has learnt.
    pub(crate) fn merge(&mut self, copy: Self) {
        self.best_rejected = self.best_rejected.min(copy.best_rejected);
        copy.entries.into_iter().for_each(|entry| self.offer(entry));
    }

    /// The lowest key of any subset of these widths whose objective is at least `bound`.
    pub(crate) fn floor(&self, bound: f64, widths: Widths) -> f64 {
        widths.map(|columns| self.key(bound.max(0.0), columns)).fold(f64::INFINITY, f64::min)
    }

    /// Whether no subset with a key of at least `floor` can matter.
    pub(crate) fn rules_out(&self, floor: f64) -> bool {
        floor >= self.threshold
    }

    /// Subsets of these widths matter only if their objective is at most this.
    pub(crate) fn cutoff(&self, widths: Widths) -> f64 {
        // Nothing beats an exact fit, so where even an objective of 0 is ruled out every node closes.
        let at = |columns| {
            let hopeless = self.rules_out(self.key(0.0, columns));
            if hopeless { f64::NEG_INFINITY } else { self.objective_at(self.threshold, columns) }
        };
        match self.criterion {
            Some(_) => widths.map(at).fold(f64::NEG_INFINITY, f64::max),
            None => at(0),
        }
    }

    /// The lower bound to report, given the lowest key among the subsets that were never examined.
    pub(crate) fn lower_bound(&self, floor: f64) -> f64 {
        let Some(best) = self.entries.first() else { return 0.0 };
        let examined = self.entries[1..].iter().map(|entry| self.key(entry.low, entry.columns));
        let floor = examined.fold(floor.min(self.best_rejected), f64::min);
        self.objective_at(floor, best.columns).min(best.low).min(best.subset.objective).max(0.0)
    }

    /// Whether rounding leaves each listed subset within the tolerance of all that are ranked below it.
    pub(crate) fn is_decisive(&self) -> bool {
        let mut rival = self.best_rejected;
        self.entries.iter().rev().all(|entry| {
            let clear = rival >= self.key(entry.high * (1.0 - self.tolerance), entry.columns);
            rival = rival.min(self.key(entry.low, entry.columns));
            clear
        })
    }

    fn key(&self, objective: f64, columns: usize) -> f64 {
        self.criterion.map_or(objective, |criterion| criterion.score(objective, columns))
    }

    fn objective_at(&self, key: f64, columns: usize) -> f64 {
        self.criterion.map_or(key, |criterion| criterion.objective_at(key, columns))
    }
}
