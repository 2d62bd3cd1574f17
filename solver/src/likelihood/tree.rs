//! Branch and bound on terms. A node takes the perspective bound where that applies, and otherwise the fit of all
//! its terms. The subsets with the branching term are searched before those without it.

use std::sync::Arc;

use super::design::Design;
use super::fit::Fitter;
use super::newton::Regression;
use super::node::{Node, Verdict};
use super::perspective::{FirstStep, Perspective};
use super::rough_fit::RoughFit;
use crate::ranks::RankRange;
use crate::search::{Entry, Open, SolutionPool, TOLERANCE, Tree, Visit};
use crate::{Question, effort};

pub(super) struct LikelihoodTree<'a> {
    design: &'a Design<'a>,
    /// The node with every term.
    root: Node,
    perspective: Perspective,
}

impl<'a> LikelihoodTree<'a> {
    pub fn new(fitter: &mut Fitter<'a>) -> Self {
        let (design, terms) = (fitter.design, 0..fitter.design.candidates.terms.len());
        // Until some fit orders them better, the terms go by their scores at 0.
        fitter.newton.move_to(Regression::default(), &[]);
        let scores = design.data.products_with(fitter.newton.expansion.residuals());
        let promise = |term: usize| design.live_columns(term).map(|j| scores[j] * scores[j]).sum::<f64>();
        let mut free: Vec<usize> = terms.filter(|term| !design.candidates.forced.contains(term)).collect();
        free.sort_by(|&a, &b| promise(b).total_cmp(&promise(a)));
        let mut root = Node { chosen: design.candidates.forced.clone(), free, ..Node::default() };
        if design.can_bound(design.data.p()) {
            root.fit_in_full(fitter, f64::INFINITY);
        }
        let perspective = Perspective::default();
        perspective.prepare(&mut root, fitter);
        Self { design, root, perspective }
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
        (visit.nodes, visit.work) =
            (visit.nodes + 1, visit.work + effort::likelihood_node(self.design.data.n()));
        let Some(node) = node.admissible(&self.design.candidates.constraints) else { return };
        let fitter = &mut Fitter::new(self.design, visit.halt);
        match node.only_subset() {
            _ if node.bound > self.cutoff(&node, visit) => {}
            Some(terms) => self.examine(node, terms, fitter, visit),
            None if node.most == 1 => self.choose_last(node, fitter, visit),
            None => self.branch(node, fitter, visit),
        }
        visit.work += fitter.newton.work;
    }
}

impl LikelihoodTree<'_> {
    fn cutoff(&self, node: &Node, visit: &Visit<Node>) -> f64 {
        visit.pool.cutoff(node.ranks(self.design, visit.pool.question()))
    }

    /// Leaves the node for later, if there is one, with `share` of the effort below its parent.
    fn defer(&self, node: Option<Node>, share: f64, visit: &mut Visit<Node>) {
        if let Some(node) = node {
            let overall = (node.bound, node.ranks(self.design, visit.pool.question()));
            let key = |(bound, ranks): &(f64, RankRange)| visit.pool.lowest_key(*bound, ranks.clone());
            let (bound, ranks) =
                node.weakest.clone().filter(|weakest| key(weakest) > key(&overall)).unwrap_or(overall);
            visit.defer(node, bound, ranks, share);
        }
    }

    fn branch(&self, node: Node, fitter: &mut Fitter, visit: &mut Visit<Node>) {
        let cutoff = self.cutoff(&node, visit);
        let (node, term) = match self.perspective.bound(node, fitter, &visit.pool) {
            Verdict::Closed => return,
            Verdict::Again(node) => return self.defer(Some(node), 1.0, visit),
            Verdict::SplitSizes(node) => {
                let middle = (node.fewest + node.most) / 2;
                self.defer(Some(Node { fewest: middle + 1, ..node.clone() }), 0.5, visit);
                return self.defer(Some(Node { most: middle, ..node }), 0.5, visit);
            }
            Verdict::Branch(node, term) => (node, term),
            Verdict::NoBound(mut node) => {
                if node.deserves_full_fit(self.design, cutoff) {
                    node.fit_in_full(fitter, cutoff);
                }
                if node.bound > cutoff {
                    return;
                }
                let term = node.free[0];
                (node, term)
            }
        };
        let share = node.share_with_one();
        self.defer(node.excluding_by_fit(term, fitter, cutoff), 1.0 - share, visit);
        self.defer(node.including(&[term]), share, visit);
    }

    /// Leaves a node for each subset that a first Newton step does not rule out.
    fn choose_last(&self, node: Node, fitter: &mut Fitter, visit: &mut Visit<Node>) {
        let leaf =
            |terms: &[usize]| Node { chosen: node.subset_with(terms), bound: node.bound, ..Node::default() };
        let base =
            RoughFit::new(fitter, node.start(self.design.columns_of(&node.chosen)), (0.0, f64::INFINITY));
        let share = 1.0 / (node.free.len() + 1) as f64;
        let start = base.as_ref().map(|base| Arc::new(base.coefficients()));
        if node.fewest == 0 {
            let bound = base.as_ref().map_or(0.0, RoughFit::bound);
            self.defer(Some(Node { bound, start: start.clone(), ..leaf(&[]) }), share, visit);
        }
        let Some(mut steps) = base.and_then(|base| self.perspective.first_steps(&node, &base, fitter)) else {
            let leaves = node.free.iter().rev().map(|&term| Node { start: start.clone(), ..leaf(&[term]) });
            return leaves.for_each(|leaf| self.defer(Some(leaf), share, visit));
        };
        let cutoff = self.cutoff(&Node { fewest: 1, ..node.clone() }, visit);
        steps.retain(|step| step.bound <= cutoff);
        steps.sort_by(|a, b| b.estimate.total_cmp(&a.estimate));
        for FirstStep { term, bound, start, .. } in steps {
            self.defer(
                Some(Node { bound: bound.max(node.bound), start: Some(Arc::new(start)), ..leaf(&[term]) }),
                share,
                visit,
            );
        }
    }

    /// Rules out the node's one subset, or else fits it accurately for the pool.
    fn examine(&self, node: Node, terms: Vec<usize>, fitter: &mut Fitter, visit: &mut Visit<Node>) {
        if !visit.pool.wants(&terms) {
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
