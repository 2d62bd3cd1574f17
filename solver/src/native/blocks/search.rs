//! Branch and bound on the block bound, for one size or for all the sizes of a criterion at once.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::block::{Block, members};
use super::bound::BlockBound;
use super::goal::{Goal, Quota};
use super::split::BlockSplitter;
use crate::algebra::dot;
use crate::effort;
use crate::native::enumerate::{Enumerator, MOST_ENUMERATED};
use crate::native::minors::Minors;
use crate::native::node::{Bound, Continuation, Explorer, Node, Region};
use crate::native::reduced::Reduced;

/// Beyond this many columns a node takes too long, and its matrices too much memory.
const MOST_COLUMNS: usize = 400;

// The constants below gave the least time over sizes of four real data sets with 60 to 274 columns. None of them
// affects what is proved, and the time changes slowly with each.

/// The weight of the barrier that keeps Q positive definite, over the mean claim of a column.
const BARRIER: f64 = 0.15;
/// The fits of a first D, each after a solve that tells it the claims.
const FIRST_ROUNDS: usize = 5;
/// Newton steps from a parent's shares, and from none.
const STEPS: usize = 8;
const FIRST_STEPS: usize = 30;
/// Every subset is tried where that costs no more than this many nodes.
const NODES_WORTH_SAVING: u64 = 5;
/// The terms that are looked at closely for branching, and the preference among them for one that is hardly in.
const CONTENDERS: usize = 8;
const PREFERENCE: f64 = 2.0;
/// A node that has settled this share of its terms is solved again before it branches.
const MUCH_SETTLED: f64 = 0.15;
/// A range of ranks is split where what is needed lies above its chord by this share of the excess.
const SAG: f64 = 0.3;

pub(in crate::native) struct Blocks;

impl Bound for Blocks {
    fn search(&self, base: &Arc<Reduced>, count: usize, explorer: &mut Explorer) -> bool {
        let suits = Self::suit(base, explorer.problem.data.n()) && explorer.needed(base, count) > 0.0;
        if suits {
            Box::new(BlockNode::fresh(base.clone(), Quota::Terms(base.fixed.len() + count))).resume(explorer);
        }
        suits
    }
}

impl Blocks {
    /// Whether the columns are few enough, and leave rows to spare.
    pub(in crate::native) fn suit(base: &Reduced, n: usize) -> bool {
        base.size() <= MOST_COLUMNS && base.size() + base.fixed_rank + 2 < n && !base.lacks_rows(n)
    }
}

/// The root of one tree for every size that a criterion allows.
pub(in crate::native) fn any_size(base: Arc<Reduced>) -> Node {
    Node::Deferred(Box::new(BlockNode::fresh(base, Quota::Rank(0..=usize::MAX))))
}

/// The subsets that hold `included` and some of `free`, all of them ascending terms of `base`.
#[derive(Clone)]
struct BlockNode {
    base: Arc<Reduced>,
    /// The split of `base`, if it has one.
    blocks: Option<Arc<Vec<Block>>>,
    included: Vec<usize>,
    free: Vec<usize>,
    quota: Quota,
    /// What a unit of cost was worth in the parent.
    price: f64,
    /// No subset has a lower objective: that of an ancestor with all its terms.
    floor: f64,
}

#[derive(Default)]
struct Workspace {
    bound: BlockBound,
    splitter: BlockSplitter,
    enumerator: Enumerator,
}

impl Continuation for BlockNode {
    fn resume(self: Box<Self>, explorer: &mut Explorer) {
        explorer.visit.nodes += 1;
        explorer.with_scratch(|space: &mut Workspace, explorer| {
            self.search(space, explorer);
            explorer.visit.work +=
                std::mem::take(&mut space.bound.work) + std::mem::take(&mut space.splitter.work);
        });
    }
}

impl BlockNode {
    fn fresh(base: Arc<Reduced>, quota: Quota) -> Self {
        let free = Vec::from_iter(0..base.terms.len());
        Self { base, blocks: None, included: Vec::new(), free, quota, price: 0.0, floor: 0.0 }
    }

    fn search(mut self, space: &mut Workspace, explorer: &mut Explorer) {
        if !self.propagate(explorer) || self.finish_if_tiny(space, explorer) {
            return;
        }
        self.narrow(explorer);
        if self.finish_if_tiny(space, explorer) || self.finish_if_small(explorer) {
            return;
        }
        match self.relax(space, explorer) {
            Ok(Some((blocks, goal))) => self.divide(blocks, &goal, &mut space.bound, explorer),
            Ok(None) => {}
            Err(term) => {
                let nodes = Self { blocks: None, ..self }.children(term);
                nodes
                    .into_iter()
                    .for_each(|node| explorer.visit.defer_unbounded(Node::Deferred(Box::new(node)), 0.0));
            }
        }
    }

    /// The numbers of free terms that a subset can hold.
    fn counts(&self, explorer: &Explorer) -> Option<RangeInclusive<usize>> {
        let size = self.base.fixed.len() + self.included.len();
        match &self.quota {
            Quota::Terms(wanted) => {
                wanted.checked_sub(size).filter(|&count| count <= self.free.len()).map(|count| count..=count)
            }
            Quota::Rank(ranks) => {
                let most =
                    explorer.visit.pool.question().sizes.last()?.checked_sub(size)?.min(self.free.len());
                // Where a term that adds nothing need not be tried, each takes a degree of freedom.
                let room = ranks.end().checked_sub(self.base.fixed_rank)?;
                Some(0..=if self.skips_redundant(explorer) { most.min(room) } else { most })
            }
        }
    }

    fn skips_redundant(&self, explorer: &Explorer) -> bool {
        let (question, size) =
            (explorer.visit.pool.question(), self.base.fixed.len() + self.included.len() + 1);
        matches!(self.quota, Quota::Rank(_)) && question.skips_redundant(size, &explorer.problem.candidates)
    }

    /// Settles what the constraints decide. False if they leave no subset.
    fn propagate(&mut self, explorer: &mut Explorer) -> bool {
        if self.skips_redundant(explorer) {
            self.free.retain(|&term| self.base.term_ranks[term] > 0);
        }
        let Some(counts) = self.counts(explorer) else { return false };
        let count = matches!(self.quota, Quota::Terms(_)).then_some(*counts.start());
        let is_possible = explorer.propagate(&self.base, &mut self.included, &mut self.free, count);
        self.included.sort_unstable();
        is_possible
    }

    /// Deals with a node that has little or nothing left to choose, and says whether it was one.
    fn finish_if_tiny(&self, space: &mut Workspace, explorer: &mut Explorer) -> bool {
        let Some(counts) = self.counts(explorer) else { return true };
        if *counts.start() == self.free.len() {
            explorer.offer_all(&self.base, &self.included, &self.free, self.free.len());
        } else if *counts.end() <= MOST_ENUMERATED {
            space.enumerator.restart(&self.base);
            counts.for_each(|count| {
                space.enumerator.run(&self.base, &self.included, &self.free, count, explorer)
            });
        } else {
            return false;
        }
        true
    }

    /// Hands a narrowed node over if trying every subset is quicker than a few more nodes, and says whether it did.
    fn finish_if_small(&self, explorer: &mut Explorer) -> bool {
        let (base, Some(counts)) = (&self.base, self.counts(explorer)) else { return true };
        // No subset has more degrees of freedom than it has single columns.
        let fewest = if let Quota::Rank(ranks) = &self.quota {
            ranks.start().saturating_sub(base.fixed_rank)
        } else {
            *counts.start()
        };
        let (counts, minors) =
            (fewest..=*counts.end(), Minors::within(NODES_WORTH_SAVING * effort::block_node(base.size())));
        if !minors.suit(base, &self.free, counts.clone(), explorer) {
            return false;
        }
        for count in counts {
            let is_wanted = explorer.visit.pool.question().allows(base.fixed.len() + count);
            if is_wanted && !(count < base.size() && minors.search(base, count, explorer)) {
                let region =
                    Region { base: base.clone(), included: Vec::new(), free: self.free.clone(), count };
                explorer.visit.defer_unbounded(Node::Region(region), 0.0);
            }
        }
        true
    }

    /// Moves to a problem of the node's own, with nothing included and every term free.
    fn narrow(&mut self, explorer: &mut Explorer) {
        if self.included.is_empty() && self.free.len() == self.base.terms.len() {
            return;
        }
        let (parent, mut first) = (&*self.base, 0);
        let child = explorer.narrowed(parent, &self.included, &self.free);
        self.blocks = self.blocks.take().zip(child.as_ref()).map(|(blocks, child)| {
            let narrow = |block: &Block| {
                let own =
                    &self.free[first..][..self.free[first..].partition_point(|&term| term < block.terms.end)];
                first += own.len();
                (!own.is_empty())
                    .then(|| block.narrowed(parent, child, &self.included, own, first - own.len()))
            };
            Arc::new(blocks.iter().filter_map(narrow).collect())
        });
        self.base =
            Arc::new(child.unwrap_or_else(|| explorer.recomputed(parent, &self.included, &self.free)));
        (self.included, self.free) = (Vec::new(), Vec::from_iter(0..self.free.len()));
    }

    /// Fits D and solves the relaxation. `None` if that closes the node; an error names a term whose gain has no bound.
    fn relax(
        &mut self,
        space: &mut Workspace,
        explorer: &mut Explorer,
    ) -> Result<Option<(Vec<Block>, Goal)>, usize> {
        let inherited = self.blocks.take().map(Arc::unwrap_or_clone);
        if inherited.is_none() {
            (self.price, self.floor) = (0.0, self.floor.max(explorer.full_fit(&self.base)));
        }
        let Some(goal) = Goal::new(&self.base, &self.quota, self.floor, explorer) else { return Ok(None) };
        // Each block takes a share of the room that the earlier ones left, so the first shares must be small.
        let first_barrier = 1.0 + self.base.size() as f64 / 16.0;
        let (rounds, steps) = if inherited.is_some() { (0, STEPS) } else { (FIRST_ROUNDS, FIRST_STEPS) };
        let mut blocks = match inherited {
            Some(blocks) => blocks,
            None => {
                let (base, blocks) = space.splitter.first(&self.base, first_barrier)?;
                self.base = Arc::new(base);
                blocks
            }
        };
        for round in (0..=rounds).rev() {
            if self.price > 0.0 {
                let barrier = BARRIER * (first_barrier / BARRIER).powf(round as f64 / FIRST_ROUNDS as f64);
                space.splitter.improve(&self.base, &mut blocks, barrier);
            }
            let is_aliased = |block: &Block, mask, term, offset| {
                let others = Vec::from_iter(members(mask).map(|i| block.terms.start + i));
                explorer.is_aliased(&self.base, &others, term, offset)
            };
            space.bound.prepare(&self.base, &blocks, is_aliased)?;
            let excess = space.bound.solve(&self.base, &mut blocks, &goal, &mut self.price, steps);
            if !excess.is_finite() {
                return Err(self.base.strongest());
            } else if excess < 0.0 {
                return Ok(None);
            } else if (explorer.visit.halt)() {
                break;
            }
        }
        Ok(Some((blocks, goal)))
    }

    /// Settles the terms and costs that the bound decides, and branches on what is left.
    fn divide(mut self, blocks: Vec<Block>, goal: &Goal, bound: &mut BlockBound, explorer: &mut Explorer) {
        let (terms, excess_at) =
            (0..self.base.terms.len(), |cost: usize| bound.values[cost] - goal.needed[cost]);
        let open = || (0..=goal.most()).filter(|&cost| excess_at(cost) >= 0.0);
        let (first, last) = (open().next().unwrap_or(0), open().next_back().unwrap_or(0));
        let excess = open().map(excess_at).fold(0.5 * self.price, f64::max);
        self.included = terms.clone().filter(|&term| bound.excesses[term][0] < 0.0).collect();
        self.free =
            terms.clone().filter(|&term| bound.excesses[term].iter().all(|&excess| excess >= 0.0)).collect();

        let middle = (bound.cost as usize).min(last.saturating_sub(1)).max(first);
        let parts = if first < last && goal.needed[middle] - goal.chord(middle as f64) > SAG * excess {
            vec![(self.clone(), middle + 1..=last), (self.clone(), first..=middle)]
        } else if self.free.len() as f64 <= (1.0 - MUCH_SETTLED) * terms.len() as f64 {
            vec![(self.clone(), first..=last)]
        } else {
            let term = self.most_needed(&blocks, bound, explorer);
            self.clone().children(term).map(|child| (child, first..=last)).into()
        };
        let blocks = Some(Arc::new(blocks));
        for (mut node, costs) in parts {
            let key = goal.lowest_key(&self.base, costs.clone(), (&bound.values, self.floor), explorer);
            if let Quota::Rank(ranks) = &mut node.quota {
                *ranks = self.base.fixed_rank + costs.start()..=self.base.fixed_rank + costs.end();
            }
            explorer.visit.push(Node::Deferred(Box::new(Self { blocks: blocks.clone(), ..node })), key, 0.0);
        }
    }

    /// The free term that the relaxation would miss most. One that others cannot do without is missed for them too.
    fn most_needed(&self, blocks: &[Block], bound: &mut BlockBound, explorer: &Explorer) -> usize {
        let (base, x) = (&self.base, &bound.x);
        let square = |term: usize| -> f64 {
            let span = base.columns(term);
            span.clone().map(|j| x[j] * dot(&x[span.clone()], &base.gram.column(j)[span.clone()])).sum()
        };
        let mut contenders: Vec<(f64, usize)> = self.free.iter().map(|&term| (square(term), term)).collect();
        contenders.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let mut scores = vec![0.0; base.terms.len()];
        for &(_, term) in contenders.iter().take(CONTENDERS).filter(|(square, _)| *square > 0.0) {
            let block = &blocks[blocks.partition_point(|block| block.terms.end <= term)];
            let preference = 1.0 + PREFERENCE * (1.0 - block.share(term - block.terms.start));
            let score = preference * bound.shares.loss_without(x, base.columns(term));
            scores[term] += score;
            explorer
                .prerequisites(base, term, &self.free)
                .for_each(|other| scores[other] += score * (1.0 + 1e-9));
        }
        contenders
            .iter()
            .map(|&(_, term)| term)
            .rev()
            .max_by(|&a, &b| scores[a].total_cmp(&scores[b]))
            .unwrap_or(0)
    }

    /// The subsets without a term, and those with it.
    fn children(mut self, term: usize) -> [Self; 2] {
        self.free.retain(|&other| other != term);
        [self.clone(), Self { included: [&self.included[..], &[term]].concat(), ..self }]
    }
}
