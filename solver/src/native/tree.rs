//! The roots of the native search, and which bound takes on each node.

use std::sync::{Arc, OnceLock};

use super::blocks::{self, Blocks};
use super::chunks::Chunks;
use super::enumerate::Enumeration;
use super::minors::Minors;
use super::node::{Bound, Explorer, Node, Region, Scratch, Strategy, full_fit};
use super::pairs::{self, StrongPairs};
use super::projection::narrowed;
use super::reduced::{Reduced, SMALL_PIVOT};
use super::relaxation::Perspective;
use crate::native::dependence::Dependences;
use crate::presolve::FreeTerms;
use crate::ranks::sums;
use crate::search::{Halt, Open, SolutionPool, Tree, Visit};
use crate::{Problem, Question, effort};

/// With more columns than this, 128 MB of cross-products, they are only ever formed for a few chunks at a time.
const MOST_DENSE_COLUMNS: usize = 4096;
/// The full model of more columns than this takes long enough to overrun a short limit.
const MOST_FITTED_COLUMNS: usize = 1000;
/// Trying every subset within this effort is quicker than setting up any bound.
const QUICK_MINORS: u64 = 30_000;

pub(super) struct SubsetTree<'a> {
    problem: &'a Problem<'a>,
    free: &'a FreeTerms,
    /// What all sizes share: the problem with the forced terms in.
    root: Option<Arc<Reduced>>,
    /// A bound on the objective of the root with all its terms.
    floor: OnceLock<f64>,
    strategy: Strategy,
    dependences: Dependences,
    /// In order of preference.
    bounds: Vec<Box<dyn Bound>>,
}

impl<'a> SubsetTree<'a> {
    pub(super) fn new(
        problem: &'a Problem<'a>,
        free: &'a FreeTerms,
        strategy: Strategy,
        halt: &Halt,
    ) -> Self {
        let is_dense = problem.data.p() <= MOST_DENSE_COLUMNS.max(problem.data.n()) && !halt();
        let root = is_dense.then(|| Arc::new(reduce_from_scratch(problem, free.useful().to_vec())));
        let mut bounds: Vec<Box<dyn Bound>> = vec![Box::new(Enumeration), Box::new(StrongPairs::ForWideData)];
        let diagonal = Box::new(Perspective::new(root.clone(), Blocks::suit));
        bounds.extend(match strategy {
            Strategy::Quickest => {
                vec![Box::new(Minors::within(QUICK_MINORS)) as Box<dyn Bound>, diagonal, Box::new(Blocks)]
            }
            Strategy::Diagonal => vec![diagonal as _],
            Strategy::Blocks => vec![Box::new(Blocks) as _],
        });
        bounds.push(Box::new(StrongPairs::ForDependentColumns));
        Self {
            problem,
            free,
            root,
            floor: OnceLock::new(),
            strategy,
            dependences: Dependences::default(),
            bounds,
        }
    }

    /// Whether one tree should serve all the sizes of a question. Its bound knows ranks but not numbers of terms, so
    /// the sizes must be a run that starts low and, where terms have several columns, does not end early.
    fn takes_one_tree(&self, question: &Question, root: &Reduced) -> bool {
        const AMPLE_TERMS: usize = 15;
        // With no more columns than this, a diagonal closes every size sooner than blocks are set up.
        const FEW_COLUMNS: usize = 20;
        let is_preferred = match self.strategy {
            Strategy::Quickest => root.size() > FEW_COLUMNS,
            other => other == Strategy::Blocks,
        };
        let Some(criterion) = &question.criterion else { return false };
        let (first, last, forced) =
            (question.sizes[0], question.sizes[question.sizes.len() - 1], root.fixed.len());
        let is_ample = !root.has_groups()
            || last - forced >= root.terms.len().min(AMPLE_TERMS).min(criterion.penalties.len() - 1);
        is_preferred
            && first <= forced + 1
            && last - first + 1 == question.sizes.len()
            && is_ample
            && Blocks::suit(root, self.problem.data.n())
    }

    fn expand_chunks(&self, chunks: Chunks, explorer: &mut Explorer) {
        let Some(terms) = chunks.terms(self.free.useful()) else {
            let parts = chunks.split().into_iter();
            return parts.for_each(|(part, share)| explorer.visit.defer_unbounded(Node::Chunks(part), share));
        };
        explorer.visit.work += effort::cross_products(self.problem.data.n(), terms.len(), terms.len() / 2);
        self.search(&Arc::new(reduce_from_scratch(self.problem, terms)), chunks.count, explorer);
    }

    fn expand_region(&self, Region { base, mut included, mut free, count }: Region, explorer: &mut Explorer) {
        let size = included.len() + count;
        if !explorer.propagate(&base, &mut included, &mut free, Some(count)) {
            return;
        }
        let count = size - included.len();
        if included.is_empty() && free.len() == base.terms.len() {
            return self.search(&base, count, explorer);
        }
        if free.len() <= count {
            return explorer.offer_all(&base, &included, &free, count);
        }
        let reduced = explorer.narrowed(&base, &included, &free);
        let reduced = reduced.unwrap_or_else(|| explorer.recomputed(&base, &included, &free));
        self.search(&Arc::new(reduced), count, explorer);
    }

    /// Searches for `count` of all the terms of `base`, by the first bound that suits it.
    fn search(&self, base: &Arc<Reduced>, count: usize, explorer: &mut Explorer) {
        if base.terms.len() <= count {
            explorer.offer_all(base, &[], &Vec::from_iter(0..base.terms.len()), count);
        } else if !self.bounds.iter().any(|bound| bound.search(base, count, explorer)) {
            explorer.branch(base, base.strongest(), count);
        }
    }
}

impl Tree for SubsetTree<'_> {
    type Node = Node;
    type Scratch = Scratch;

    fn is_wide(&self) -> bool {
        self.root.as_ref().is_none_or(|root| pairs::is_wide(self.problem, root))
    }

    fn roots(&self, question: &Question, pool: &SolutionPool) -> Vec<Open<Node>> {
        let (candidates, free) = (&self.problem.candidates, self.free.useful());
        // The full model tells how far a score could fall, however soon a limit comes.
        let is_bounded = |root: &&Arc<Reduced>| {
            question.criterion.is_some()
                && root.size() <= MOST_FITTED_COLUMNS
                && !root.lacks_rows(self.problem.data.n())
        };
        let floor = self.root.as_ref().filter(is_bounded).map_or(0.0, |root| {
            self.floor.get_or_init(|| full_fit(self.problem, &self.dependences, root))
                * self.problem.data.total_sum_of_squares()
        });
        if let Some(root) = self.root.as_ref().filter(|root| self.takes_one_tree(question, root)) {
            return vec![Open::root(
                blocks::any_size(root.clone()),
                pool.lowest_key(floor, root.fixed_rank..=root.fixed_rank + root.size()),
            )];
        }
        let width = |&term: &usize| candidates.terms[term].len();
        let root = |&size: &usize| {
            let count = size - candidates.forced.len();
            let most = *sums(candidates.forced.iter().map(width).sum(), free.iter().map(width), count).end();
            let fixed = self.root.as_ref().map_or(0, |root| root.fixed_rank);
            let least = fixed + if question.skips_redundant(size, candidates) { count } else { 0 };
            // With no choice to make, the first subset of a size is the only one.
            let has_choice = if question.criterion.is_some() || !candidates.constraints.is_empty() {
                count <= free.len()
            } else {
                0 < count && count < free.len()
            };
            has_choice.then(|| Open::root(Node::Root(count), pool.lowest_key(floor, least..=most)))
        };
        question.sizes.iter().filter_map(root).collect()
    }

    fn expand(&self, node: Node, scratch: &mut Scratch, visit: &mut Visit<Node>) {
        let (explorer, free) = (
            &mut Explorer {
                problem: self.problem,
                visit,
                strategy: self.strategy,
                dependences: &self.dependences,
                scratch,
            },
            self.free.useful(),
        );
        explorer.visit.work += effort::NODE;
        match (node, &self.root) {
            (Node::Root(count), _) if count == 0 || count == free.len() => {
                explorer.offer([&self.problem.candidates.forced, &free[..count]].concat())
            }
            (Node::Root(count), Some(root)) => {
                let free = Vec::from_iter(0..free.len());
                self.expand_region(Region { base: root.clone(), included: Vec::new(), free, count }, explorer)
            }
            (Node::Root(count), None) => self.expand_chunks(Chunks::all(count, free.len()), explorer),
            (Node::Chunks(chunks), _) => self.expand_chunks(chunks, explorer),
            (Node::Region(region), _) => self.expand_region(region, explorer),
            (Node::Deferred(continuation), _) => continuation.resume(explorer),
        }
    }

    fn review(&self, pool: &mut SolutionPool) {
        self.free.account_for_copies(pool);
    }
}

/// The problem in these free terms, with the forced ones in.
fn reduce_from_scratch(problem: &Problem, free: Vec<usize>) -> Reduced {
    let forced = &problem.candidates.forced;
    // Groups go through the data, where each is made orthonormal.
    if free.iter().all(|&term| problem.candidates.terms[term].len() == 1) {
        let all = Reduced::of_terms(problem, [forced.as_slice(), &free].concat());
        if forced.is_empty() && (0..all.size()).all(|j| all.gram.column(j)[j] > SMALL_PIVOT) {
            return all;
        }
        let places: Vec<usize> = (0..all.terms.len()).collect();
        if let Some(reduced) =
            narrowed(&all, &places[..forced.len()], &places[forced.len()..], |_, _, _| false)
        {
            return reduced;
        }
    }
    Reduced::from_data(problem, forced.clone(), free)
}
