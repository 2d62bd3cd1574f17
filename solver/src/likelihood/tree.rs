//! Branch and bound on terms. A node takes the perspective bound where that applies, and otherwise the fit of all
//! its terms. The subsets with the branching term are searched before those without it.

use std::sync::Arc;

use super::design::Design;
use super::fit::Fitter;
use super::last_term::{Survivor, survivors};
use super::node::Node;
use super::rough_fit::RoughFit;
use crate::search::{Entry, Open, SolutionPool, TOLERANCE, Tree, Visit};
use crate::{Question, effort};

pub(super) struct LikelihoodTree<'a> {
    design: &'a Design<'a>,
    /// The node with every term.
    root: Node,
}

impl<'a> LikelihoodTree<'a> {
    /// `free` is in order of promise.
    pub fn new(fitter: &mut Fitter<'a>, free: Vec<usize>) -> Self {
        let design = fitter.design;
        let mut root = Node { chosen: design.candidates.forced.clone(), free, ..Node::default() };
        if design.can_bound(design.data.p()) {
            root.fit_in_full(fitter, f64::INFINITY);
        }
        Self { design, root }
    }
}

impl Tree for LikelihoodTree<'_> {
    type Node = Node;
    type Scratch = ();

    /// Without bounds the search enumerates.
    fn is_wide(&self) -> bool {
        !self.design.can_bound(self.design.data.p())
    }

    /// One root for each run of sizes, where the perspective bound can serve many sizes at once.
    fn roots(&self, question: &Question, pool: &SolutionPool) -> Vec<Open<Node>> {
        let (shares_sizes, forced) = (self.design.has_splits && !self.is_wide(), self.root.chosen.len());
        let runs = question.sizes.chunk_by(|&a, &b| shares_sizes && a + 1 == b);
        let node = |run: &[usize]| Node {
            fewest: run[0] - forced,
            most: run[run.len() - 1] - forced,
            ..self.root.clone()
        };
        let mut nodes: Vec<Node> = runs.map(node).collect();
        nodes.sort_by(|a, b| a.subsets().total_cmp(&b.subsets()));
        let root = |node: Node| {
            let bound = pool.lowest_key(node.bound, node.ranks(self.design, question));
            Open::root(node, bound)
        };
        nodes.into_iter().map(root).collect()
    }

    /// A subset may beat others while its own infimum is in doubt. It is then its own rival.
    fn review(&self, pool: &mut SolutionPool) {
        let is_in_doubt =
            |entry: &&Entry| entry.low < (1.0 - TOLERANCE) * entry.subset.objective.min(entry.high);
        let doubtful: Vec<Entry> = pool.entries().iter().filter(is_in_doubt).cloned().collect();
        doubtful.iter().for_each(|entry| pool.reject(entry));
    }

    fn expand(&self, node: Node, _: &mut (), visit: &mut Visit<Node>) {
        let fitter = &mut Fitter::new(self.design, visit.halt);
        match node.only_subset() {
            _ if node.bound > self.cutoff(&node, visit) => {}
            Some(terms) => self.examine(node, terms, fitter, visit),
            None if node.most == 1 => self.choose_last(node, fitter, visit),
            None => self.branch(node, fitter, visit),
        }
        visit.nodes += 1;
        visit.work += effort::likelihood_node(self.design.data.n()) + fitter.newton.work;
    }
}

impl LikelihoodTree<'_> {
    fn cutoff(&self, node: &Node, visit: &Visit<Node>) -> f64 {
        visit.pool.cutoff(node.ranks(self.design, visit.pool.question()))
    }

    /// Leaves the node for later, if there is one, with `share` of the effort below its parent.
    fn defer(&self, node: Option<Node>, share: f64, visit: &mut Visit<Node>) {
        if let Some(node) = node {
            let (bound, ranks) = (node.bound, node.ranks(self.design, visit.pool.question()));
            visit.defer(node, bound, ranks, share);
        }
    }

    fn branch(&self, mut node: Node, fitter: &mut Fitter, visit: &mut Visit<Node>) {
        let cutoff = self.cutoff(&node, visit);
        if node.deserves_full_fit(self.design, cutoff) {
            node.fit_in_full(fitter, cutoff);
        }
        if node.bound > cutoff {
            return;
        }
        let term = node.free[0];
        let share = node.share_with_one();
        self.defer(node.excluding_by_fit(term, fitter, cutoff), 1.0 - share, visit);
        self.defer(node.including(&[term]), share, visit);
    }

    /// Leaves a node for each subset that a first Newton step does not rule out.
    fn choose_last(&self, node: Node, fitter: &mut Fitter, visit: &mut Visit<Node>) {
        let leaf =
            |terms: &[usize]| Node { chosen: node.subset_with(terms), bound: node.bound, ..Node::default() };
        let Some((base, survivors)) = survivors(&node, fitter, |term| self.cutoff(&leaf(&[term]), visit))
        else {
            let share = node.share_with_one();
            self.defer(node.clone().excluding(&node.free[..1]), 1.0 - share, visit);
            return self.defer(Some(leaf(&node.free[..1])), share, visit);
        };
        let share = 1.0 / (node.free.len() + 1) as f64;
        if node.fewest == 0 {
            let (bound, start) = (base.bound(), Some(Arc::new(base.coefficients())));
            self.defer(Some(Node { bound, start, ..leaf(&[]) }), share, visit);
        }
        for Survivor { term, start, .. } in survivors.into_iter().rev() {
            self.defer(Some(Node { start: Some(Arc::new(start)), ..leaf(&[term]) }), share, visit);
        }
    }

    /// Rules out the node's one subset, or else fits it accurately for the pool.
    fn examine(&self, node: Node, terms: Vec<usize>, fitter: &mut Fitter, visit: &mut Visit<Node>) {
        if visit.pool.holds(&terms) {
            return;
        }
        let (start, cutoff) = (node.start(self.design.columns_of(&terms)), self.cutoff(&node, visit));
        let rough = RoughFit::new(fitter, start.clone(), (cutoff, cutoff));
        if rough.as_ref().is_some_and(|rough| rough.bound() > cutoff) {
            return;
        }
        let entry = fitter.entry(terms, rough.map_or(start, |rough| rough.coefficients()));
        // A fit that the clock cut short says little, so the subset stays open.
        if (visit.halt)() {
            return self.defer(Some(Node { bound: entry.low, ..node }), 1.0, visit);
        }
        visit.pool.offer(entry);
    }
}
