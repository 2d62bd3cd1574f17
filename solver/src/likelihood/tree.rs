//! Branch and bound on terms: no subset fits better than all the terms that it is drawn from.
//!
//! A node that is worth it gets one rough fit of all its terms. That orders the free terms, the most needed
//! first, and bounds every child that leaves one of them out. Most children end there, without a fit.

use super::design::Design;
use super::fit::Coefficients;
use super::newton::Newton;
use super::node::{Node, binomial};
use super::relaxation::Relaxation;
use crate::Question;
use crate::search::{Entry, Open, SolutionPool, TOLERANCE, Tree, Visit};

/// The effort of a node apart from its fits, in rough nanoseconds.
const NODE_WORK: u64 = 500;

pub(super) struct LikelihoodTree<'a> {
    pub design: &'a Design<'a>,
    /// The node with every term, and a bound on its objectives.
    pub root: Node,
    pub bound: f64,
}

impl Tree for LikelihoodTree<'_> {
    type Node = Node;
    type Scratch = ();

    /// Without bounds the search enumerates.
    fn is_wide(&self) -> bool {
        !self.design.can_bound(self.design.data.p())
    }

    fn roots(&self, question: &Question, pool: &SolutionPool) -> Vec<Open<Node>> {
        let (terms, forced) = (self.design.candidates.terms.len(), self.design.candidates.forced.len());
        let mut counts: Vec<usize> = question.sizes.iter().map(|size| size - forced).collect();
        counts.sort_by(|&a, &b| binomial(terms - forced, a).total_cmp(&binomial(terms - forced, b)));
        let root = |count: usize| {
            let node = self.root.choosing(count);
            let bound = pool.lowest_key(self.bound, node.ranks(self.design, question));
            Open::root(node, bound)
        };
        counts.into_iter().map(root).collect()
    }

    /// A subset may beat all others while its own infimum is in doubt. It is then its own rival.
    fn review(&self, pool: &mut SolutionPool) {
        let is_in_doubt = |best: &&Entry| best.low < (1.0 - TOLERANCE) * best.subset.objective.min(best.high);
        if let Some(best) = pool.best().filter(is_in_doubt).cloned() {
            pool.reject(&best);
        }
    }

    fn expand(&self, node: Node, _: &mut (), visit: &mut Visit<Node>) {
        let (mut newton, cutoff) = (
            Newton::new(self.design, visit.halt),
            visit.pool.cutoff(node.ranks(self.design, visit.pool.question())),
        );
        match node.only_subset() {
            Some(terms) => self.examine(node, terms, cutoff, &mut newton, visit),
            None => self.branch(node, cutoff, &mut newton, visit),
        }
        visit.nodes += 1;
        visit.work += NODE_WORK + newton.nanoseconds();
    }
}

impl LikelihoodTree<'_> {
    /// Splits the node on its first free term: the subsets with it are searched before those without.
    fn branch(&self, mut node: Node, cutoff: f64, newton: &mut Newton, visit: &mut Visit<Node>) {
        let bound = node.prepare(newton, cutoff);
        if bound > cutoff {
            return;
        }
        let (share, (without, own_bound)) = (node.share_with_first(), node.without_first(newton, cutoff));
        for (child, bound, share) in
            [(without, bound.max(own_bound), 1.0 - share), (node.with_first(), bound, share)]
        {
            let ranks = child.ranks(self.design, visit.pool.question());
            visit.defer(child, bound, ranks, share);
        }
    }

    /// Rules out the node's one subset, or else fits it accurately for the pool.
    fn examine(
        &self,
        node: Node,
        terms: Vec<usize>,
        cutoff: f64,
        newton: &mut Newton,
        visit: &mut Visit<Node>,
    ) {
        if visit.pool.holds(&terms) || node.bound_as_leaf(newton) > cutoff {
            return;
        }
        let columns = self.design.columns_of(&terms);
        let rough = Relaxation::new(newton, columns.clone(), node.start(&columns), (cutoff, cutoff));
        if rough.as_ref().is_some_and(|rough| rough.bound() > cutoff) {
            return;
        }
        let entry = newton
            .entry(terms, rough.map_or_else(|| Coefficients::zeros(columns), |rough| rough.coefficients()));
        // A fit that the clock cut short says little, so the subset stays open.
        if (visit.halt)() {
            let ranks = node.ranks(self.design, visit.pool.question());
            return visit.defer(node, entry.low, ranks, 1.0);
        }
        visit.pool.offer(entry);
    }
}
