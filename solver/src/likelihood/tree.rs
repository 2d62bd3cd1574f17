//! Branch and bound on terms: no subset fits better than all the terms that it is drawn from.
//!
//! A node that is worth it gets one rough fit of all its terms. That orders the free terms, the most needed
//! first, and bounds every child that leaves one of them out. Most children end there, without a fit.

use super::design::Design;
use super::fit::Coefficients;
use super::newton::Newton;
use super::node::Node;
use super::relaxation::Relaxation;
use crate::search::{Tree, Visit};

/// The effort of a node apart from its fits, in rough nanoseconds.
const NODE_WORK: u64 = 500;

pub(super) struct LikelihoodTree<'a> {
    pub design: &'a Design<'a>,
}

impl Tree for LikelihoodTree<'_> {
    type Node = Node;
    type Scratch = ();

    /// Without bounds the search enumerates.
    fn is_wide(&self) -> bool {
        !self.design.can_bound(self.design.data.p())
    }

    fn expand(&self, node: Node, _: &mut (), visit: &mut Visit<Node>) {
        let (mut newton, cutoff) =
            (Newton::new(self.design, visit.halt), visit.ledger.cutoff(node.widths(self.design)));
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
            let widths = child.widths(self.design);
            visit.defer(child, bound, widths, share);
        }
    }

    /// Rules out the node's one subset, or else fits it accurately for the ledger.
    fn examine(
        &self,
        node: Node,
        terms: Vec<usize>,
        cutoff: f64,
        newton: &mut Newton,
        visit: &mut Visit<Node>,
    ) {
        if visit.ledger.holds(&terms) || node.bound_as_leaf(newton) > cutoff {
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
            let widths = node.widths(self.design);
            return visit.defer(node, entry.low, widths, 1.0);
        }
        visit.ledger.offer(entry);
    }
}
