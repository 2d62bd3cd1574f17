//! Branch and bound on terms: no subset fits better than all the terms that it is drawn from.
//!
//! A node that is worth it gets one rough fit of all its terms. That orders the free terms, the most needed
//! first, and bounds every child that leaves one of them out. Most children end there, without a fit.

use std::sync::Arc;

use nalgebra::DVector;

use super::design::Design;
use super::fit::Coefficients;
use super::newton::Newton;
use super::relaxation::Relaxation;
use crate::native::widths;
use crate::search::{Tree, Visit, Widths};

/// A node gets a fit of its own when enumerating its first child would cost this many times as much.
const FIT_PAYS: f64 = 2.0;
/// The fewest leaves for which their common terms are fitted first, as a start.
const LEAVES_FOR_BASE: usize = 4;
/// The effort of a node apart from its fits, in rough nanoseconds.
const NODE_WORK: u64 = 300;

/// The subsets that hold `chosen` and `count` of the free terms.
#[derive(Clone)]
pub(super) struct Node {
    chosen: Vec<usize>,
    count: usize,
    /// The free terms are `order[next..]`.
    order: Arc<[usize]>,
    next: usize,
    /// The fit of this node's terms or of an ancestor's, and whether it is this node's.
    guide: Option<Arc<Relaxation>>,
    is_fitted: bool,
    /// A guess at the objective with all the node's terms.
    estimate: f64,
    /// The fit of `chosen` alone, once only one term is left to choose.
    base: Option<Arc<Coefficients>>,
}

impl Node {
    /// The node with every term, and a bound for it. `free` is in order of promise; `count` is set later.
    pub fn root(newton: &mut Newton, free: Vec<usize>) -> (Self, f64) {
        let chosen = newton.design.candidates.forced.clone();
        let mut root = Self {
            chosen,
            count: 0,
            order: free.into(),
            next: 0,
            guide: None,
            is_fitted: false,
            estimate: 0.0,
            base: None,
        };
        let can_bound = newton.design.can_bound(newton.design.data.p());
        let bound = if can_bound { root.fit(newton, f64::INFINITY) } else { 0.0 };
        (root, bound)
    }

    /// The same node, to choose this many of its free terms.
    pub fn choosing(&self, count: usize) -> Self {
        Self { count, ..self.clone() }
    }

    pub fn widths(&self, design: &Design) -> Widths {
        if design.has_groups() {
            widths(
                design.width(&self.chosen),
                self.free().iter().map(|&term| design.width(&[term])),
                self.count,
            )
        } else {
            self.chosen.len() + self.count..=self.chosen.len() + self.count
        }
    }

    fn free(&self) -> &[usize] {
        &self.order[self.next..]
    }

    fn start(&self, columns: &[usize]) -> DVector<f64> {
        self.guide.as_ref().map_or_else(|| DVector::zeros(columns.len()), |guide| guide.minimiser_on(columns))
    }

    /// Whether a fit is likely to close the node, or to repay itself by a better order and bounds below.
    fn deserves_fit(&self, design: &Design, cutoff: f64) -> bool {
        let (free, size) = (self.free().len(), self.chosen.len() + self.count);
        let all = design.typical_width(self.chosen.len() + free);
        let leaves = binomial(free, self.count) * design.iteration_cost(design.typical_width(size));
        let saved =
            if self.estimate > cutoff { leaves } else { leaves * self.count as f64 / free as f64 / FIT_PAYS };
        !self.is_fitted && design.can_bound(all) && saved > design.iteration_cost(all)
    }

    /// Fits all the node's terms, puts the free ones in order, and returns a bound.
    fn fit(&mut self, newton: &mut Newton, cutoff: f64) -> f64 {
        let design = newton.design;
        let columns = design.columns_of(self.chosen.iter().chain(self.free()));
        let start = self.start(&columns);
        let Some(relaxation) = Relaxation::new(newton, columns, start, (0.0, cutoff)) else { return 0.0 };
        let mut bound = relaxation.bound();
        if !relaxation.trusted && relaxation.estimate() > cutoff {
            bound = newton.fit(relaxation.coefficients()).lower;
        }
        if bound <= cutoff {
            let cost = |&term: &usize| (relaxation.cost_of_leaving(design.live_columns(term)), term);
            let mut ranked: Vec<(f64, usize)> = self.free().iter().map(cost).collect();
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
            (self.order, self.next) = (ranked.into_iter().map(|(_, term)| term).collect(), 0);
        }
        (self.estimate, self.is_fitted, self.guide) =
            (relaxation.estimate(), true, Some(Arc::new(relaxation)));
        bound
    }

    /// A bound on the subsets that hold none of these terms, from a fit already made.
    fn bound_without(&self, newton: &mut Newton, terms: &[usize]) -> f64 {
        let design = newton.design;
        let columns = terms.iter().flat_map(|&term| design.live_columns(term));
        self.guide.as_ref().filter(|_| self.is_fitted).map_or(0.0, |own| own.bound_without(newton, columns))
    }
}

pub(super) struct LikelihoodTree<'a> {
    pub design: &'a Design<'a>,
}

impl Tree for LikelihoodTree<'_> {
    type Node = Node;
    type Scratch = ();

    fn expand(&self, node: Node, _: &mut (), visit: &mut Visit<Node>) {
        let mut newton = Newton::new(self.design, visit.halt);
        if node.count == 0 || node.count == node.free().len() {
            self.examine(node, &mut newton, visit);
        } else {
            self.branch(node, &mut newton, visit);
        }
        visit.nodes += 1;
        visit.work += NODE_WORK + newton.nanoseconds();
    }
}

impl LikelihoodTree<'_> {
    /// Splits the node on its first free term: the subsets with it are searched before those without.
    fn branch(&self, mut node: Node, newton: &mut Newton, visit: &mut Visit<Node>) {
        let (design, cutoff) = (self.design, visit.ledger.cutoff(node.widths(self.design)));
        let bound = if node.deserves_fit(design, cutoff) { node.fit(newton, cutoff) } else { 0.0 };
        if bound > cutoff {
            return;
        }
        if node.count == 1 && node.base.is_none() && !node.is_fitted && node.free().len() >= LEAVES_FOR_BASE {
            let columns = design.columns_of(&node.chosen);
            let start = node.start(&columns);
            node.base = Relaxation::new(newton, columns, start, (0.0, f64::INFINITY))
                .map(|own| Arc::new(own.coefficients()));
        }
        let (term, share) = (node.free()[0], node.count as f64 / node.free().len() as f64);
        let rise = node.guide.as_ref().map_or(0.0, |guide| guide.cost_of_leaving(design.live_columns(term)));
        let without =
            Node { next: node.next + 1, is_fitted: false, estimate: node.estimate + rise, ..node.clone() };
        let is_close = without.estimate > cutoff;
        let bound_without = if is_close { node.bound_without(newton, &[term]) } else { 0.0 };
        let without_widths = without.widths(design);
        visit.defer(without, bound.max(bound_without), without_widths, 1.0 - share);

        node.chosen.push(term);
        (node.next, node.count) = (node.next + 1, node.count - 1);
        let with_widths = node.widths(design);
        visit.defer(node, bound, with_widths, share);
    }

    /// Rules out the node's one subset, or else fits it accurately for the ledger.
    fn examine(&self, node: Node, newton: &mut Newton, visit: &mut Visit<Node>) {
        let mut terms = [&node.chosen, &node.free()[..node.count]].concat();
        terms.sort_unstable();
        let cutoff = visit.ledger.cutoff(node.widths(self.design));
        if visit.ledger.holds(&terms) || (node.count == 0 && node.bound_without(newton, node.free()) > cutoff)
        {
            return;
        }
        let columns = self.design.columns_of(&terms);
        let start = node.base.as_ref().map_or_else(|| node.start(&columns), |base| base.on(&columns));
        let rough = Relaxation::new(newton, columns.clone(), start, (cutoff, cutoff));
        if rough.as_ref().is_some_and(|rough| rough.bound() > cutoff) {
            return;
        }
        let start = rough.map_or_else(|| Coefficients::zeros(columns), |rough| rough.coefficients());
        let entry = newton.entry(terms, start);
        // A fit that the clock cut short says little, so the subset stays open.
        if (visit.halt)() {
            let widths = node.widths(self.design);
            return visit.defer(node, entry.low, widths, 1.0);
        }
        visit.ledger.offer(entry);
    }
}

/// The number of ways to choose, or a number too large to matter.
pub(super) fn binomial(among: usize, count: usize) -> f64 {
    (0..count.min(among - count).min(16)).map(|i| (among - i) as f64 / (i + 1) as f64).product()
}
