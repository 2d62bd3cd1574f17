//! The nodes of the native search, and what a bound is given to work with.

use std::any::Any;
use std::sync::Arc;

use super::chunks::Chunks;
use super::reduced::Reduced;
use crate::ranks::RankRange;
use crate::search::{Entry, Visit};
use crate::{Problem, effort};

/// A way of searching a node: it closes what it can, screens, branches, and defers what is left.
pub(super) trait Bound: Sync {
    /// Searches for `count` of all the terms of `base`, which has more than that. False if the node does not suit
    /// this bound, and nothing was done.
    fn search(&self, base: &Arc<Reduced>, count: usize, explorer: &mut Explorer) -> bool;
}

/// Work that a bound deferred, with whatever it needs to go on.
pub(super) trait Continuation: Send {
    fn resume(self: Box<Self>, explorer: &mut Explorer);
}

pub(super) enum Node {
    /// Choose this many of the free terms.
    Root(usize),
    Chunks(Chunks),
    /// For whichever bound suits it.
    Region(Region),
    Deferred(Box<dyn Continuation>),
}

/// The subsets that hold `included` and `count` of `free`, all of them terms of `base`.
pub(super) struct Region {
    pub(super) base: Arc<Reduced>,
    pub(super) included: Vec<usize>,
    pub(super) free: Vec<usize>,
    pub(super) count: usize,
}

/// Working memory that a worker's bounds reuse from node to node, one value of each type.
#[derive(Default)]
pub(super) struct Scratch(Vec<Box<dyn Any>>);

/// A worker's visit, seen on the unit scale of the standardised data.
pub(super) struct Explorer<'e, 'a, 'h> {
    pub(super) problem: &'e Problem<'e>,
    pub(super) visit: &'e mut Visit<'a, 'h, Node>,
    pub(super) scratch: &'e mut Scratch,
}

impl Explorer<'_, '_, '_> {
    /// Runs `work` with this worker's memory of the type that it asks for.
    pub(super) fn with_scratch<S: Any + Default, T>(
        &mut self,
        work: impl FnOnce(&mut S, &mut Self) -> T,
    ) -> T {
        let held = self.scratch.0.iter().position(|memory| memory.is::<S>());
        let memory = held.and_then(|place| self.scratch.0.swap_remove(place).downcast::<S>().ok());
        let mut memory = memory.unwrap_or_default();
        let result = work(&mut memory, self);
        self.scratch.0.push(memory);
        result
    }

    /// Subsets of these ranks matter only if their objective is at most this.
    pub(super) fn cutoff(&self, ranks: RankRange) -> f64 {
        self.visit.pool.cutoff(ranks) / self.problem.data.total_sum_of_squares()
    }

    /// What `count` of all the terms of `base` must gain to matter, if their columns are independent.
    pub(super) fn needed(&self, base: &Reduced, count: usize) -> f64 {
        base.rss - self.cutoff(base.ranks(&[], &Vec::from_iter(0..base.terms.len()), count))
    }

    /// Leaves a node for later, with a bound on the objective of its subsets and the ranks that they have.
    pub(super) fn defer(&mut self, node: Node, bound: f64, ranks: RankRange) {
        self.visit.defer(node, bound * self.problem.data.total_sum_of_squares(), ranks, 0.0);
    }

    /// Refits a subset and shows it to the pool.
    pub(super) fn offer(&mut self, mut terms: Vec<usize>) {
        terms.sort_unstable();
        if self.visit.pool.question().allows(terms.len()) && !self.visit.pool.holds(&terms) {
            let entry = Entry::least_squares(self.problem, terms);
            self.visit.work += effort::refit(self.problem.data.n(), entry.rank);
            self.visit.pool.offer(entry);
        }
    }

    /// Offers the one subset, if any, of a node that has no choice left.
    pub(super) fn offer_all(&mut self, base: &Reduced, included: &[usize], free: &[usize], count: usize) {
        if free.len() == count {
            self.offer(base.with_fixed(&[included, free].concat()));
        }
    }

    /// The problem in `free` once `included` are in, from the cross-products. `None` if too few digits are left.
    pub(super) fn narrowed(&mut self, base: &Reduced, included: &[usize], free: &[usize]) -> Option<Reduced> {
        self.visit.work += effort::narrowing(free.len(), included.len());
        super::projection::narrowed(base, included, free)
    }

    /// The same from the data, which always serves.
    pub(super) fn recomputed(&mut self, base: &Reduced, included: &[usize], free: &[usize]) -> Reduced {
        let (data, fixed) = (self.problem.data, base.with_fixed(included));
        let rows = if data.is_compressible() { data.p() } else { data.n() };
        self.visit.work += effort::residuals(rows, free.len(), fixed.len());
        Reduced::from_data(self.problem, fixed, free.iter().map(|&term| base.terms[term]).collect())
    }

    /// Splits the search into the subsets with a term and those without, with no bound on either.
    pub(super) fn branch(&mut self, base: &Arc<Reduced>, term: usize, count: usize) {
        let free: Vec<usize> = (0..base.terms.len()).filter(|&other| other != term).collect();
        let share = count as f64 / base.terms.len() as f64;
        self.visit.nodes += 1;
        for (included, fraction) in [(vec![], 1.0 - share), (vec![term], share)] {
            let region =
                Region { base: base.clone(), count: count - included.len(), included, free: free.clone() };
            self.visit.defer_unbounded(Node::Region(region), fraction);
        }
    }
}
