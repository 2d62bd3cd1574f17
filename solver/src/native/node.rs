//! The nodes of the native search, and what a bound is given to work with.

use std::any::Any;
use std::sync::Arc;

use super::chunks::Chunks;
use super::projection::Projection;
use super::reduced::Reduced;
use crate::native::dependence::{DEPENDENT_GAIN, Dependences};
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

/// Which bounds the native search prefers. Problems that brute force can check are too small to need the strong ones,
/// so tests ask for them.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// Whatever suits each node.
    Quickest,
    /// The diagonal, and pairs, wherever they apply.
    Diagonal,
    /// Blocks wherever they apply.
    Blocks,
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
    pub(super) strategy: Strategy,
    pub(super) dependences: &'e Dependences,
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

    /// The lowest key of a subset of this rank whose objective is at least `bound`.
    pub(super) fn lowest_key(&self, bound: f64, rank: usize) -> f64 {
        self.visit.pool.lowest_key(bound * self.problem.data.total_sum_of_squares(), rank..=rank)
    }

    /// Leaves a node for later, with a bound on the objective of its subsets and the ranks that they have.
    pub(super) fn defer(&mut self, node: Node, bound: f64, ranks: RankRange) {
        self.visit.defer(node, bound * self.problem.data.total_sum_of_squares(), ranks, 0.0);
    }

    /// [`Constraints::propagate`](crate::Constraints::propagate), on terms of `base`.
    pub(super) fn propagate(
        &mut self,
        base: &Reduced,
        included: &mut Vec<usize>,
        free: &mut Vec<usize>,
        count: Option<usize>,
    ) -> bool {
        let constraints = &self.problem.candidates.constraints;
        if constraints.is_empty() {
            return true;
        }
        let (mut demanded, mut left) =
            (Vec::new(), Vec::from_iter(free.iter().map(|&term| base.terms[term])));
        self.visit.work += 4 * effort::scan(free.len() + constraints.rules().len());
        let is_possible = constraints.propagate(&mut demanded, &mut left, &base.with_fixed(included), count);
        included.extend(free.iter().filter(|&&term| demanded.contains(&base.terms[term])));
        let mut left = left.into_iter().peekable();
        free.retain(|&term| left.next_if_eq(&base.terms[term]).is_some());
        is_possible
    }

    pub(super) fn is_constrained(&self, base: &Reduced, term: usize) -> bool {
        self.problem.candidates.constraints.concern(base.terms[term])
    }

    /// Those of `free` that a term of `base` may need beside it.
    pub(super) fn prerequisites(
        &self,
        base: &Reduced,
        term: usize,
        free: &[usize],
    ) -> impl Iterator<Item = usize> {
        let needed = self.problem.candidates.constraints.prerequisites(base.terms[term]);
        needed.filter_map(|other| free.iter().copied().find(|&term| base.terms[term] == other))
    }

    /// Refits a subset and shows it to the pool.
    pub(super) fn offer(&mut self, mut terms: Vec<usize>) {
        terms.sort_unstable();
        if self.visit.pool.wants(&terms) {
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
        super::projection::narrowed(base, included, free, |others, term, offset| {
            self.is_aliased(base, others, term, offset)
        })
    }

    /// A bound on the objective with all the terms of `base`, or 0.
    pub(super) fn full_fit(&mut self, base: &Reduced) -> f64 {
        self.visit.work += 3 * effort::cholesky(base.size());
        full_fit(self.problem, self.dependences, base)
    }

    /// Whether a column of `base`, by its term and offset, adds nothing to the fixed terms and these others.
    pub(super) fn is_aliased(&self, base: &Reduced, others: &[usize], term: usize, offset: usize) -> bool {
        self.dependences.is_aliased(self.problem, &base.with_fixed(others), base.terms[term], offset)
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

/// A bound on the objective with all the terms of `base`, or 0.
pub(super) fn full_fit(problem: &Problem, dependences: &Dependences, base: &Reduced) -> f64 {
    let (all, mut projection) = (Vec::from_iter(0..base.terms.len()), Projection::new(base));
    projection.move_to(base, &all);
    let is_aliased = |others: &[usize], term: usize, offset| {
        dependences.is_aliased(problem, &base.with_fixed(others), base.terms[term], offset)
    };
    let rss = Some(projection.rss()).filter(|rss| rss.is_finite());
    let rss =
        rss.or_else(|| Some(super::projection::narrowed(base, &all, &[], is_aliased)?.rss)).unwrap_or(0.0);
    (rss.max(0.0).sqrt() - DEPENDENT_GAIN).max(0.0).powi(2)
}
