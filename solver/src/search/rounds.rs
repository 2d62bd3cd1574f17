//! Parallel tree search whose course does not depend on the number of threads.
//!
//! Work goes in rounds. The open nodes are dealt to a fixed number of workers; each worker searches its own
//! nodes depth first, against its own copy of the pool, until it has spent a counted effort; then the
//! workers are merged in order. Threads only decide which worker runs when.

use std::time::Instant;

use rayon::prelude::*;

use super::state::SearchState;
use super::{Budget, Halt, Open, SolutionPool};
use crate::Question;
use crate::ranks::RankRange;

/// Enough to keep the threads of a large machine busy, and few enough that merging them stays cheap.
const WORKERS: usize = 48;
/// The workers of a round that a criterion's choice leaves to the sizes, so that a hard one does not starve them.
const SPARED_WORKERS: usize = 6;
/// A worker's effort in one round: little at first, to spread the tree, and then enough to hide the merging.
const WORKER_EFFORT: std::ops::RangeInclusive<u64> = 100_000..=2_000_000;

/// A way of searching below a node.
pub(crate) trait Tree: Sync {
    /// A part of the search space.
    type Node: Send;
    /// Memory that a worker reuses from node to node.
    type Scratch: Default;

    /// Whether each size costs many times the last, so that sizes are best proved one after another.
    fn is_wide(&self) -> bool;

    /// Nodes that together hold every subset that could answer the question, the easiest first.
    fn roots(&self, question: &Question, pool: &SolutionPool) -> Vec<Open<Self::Node>>;

    /// Does a bounded amount of work. Every subset below the node must end up offered to the pool, ruled
    /// out by it, or below a deferred node.
    fn expand(&self, node: Self::Node, scratch: &mut Self::Scratch, visit: &mut Visit<Self::Node>);

    /// Before the certificate is written, tells the pool of rivals that the tree never showed it.
    fn review(&self, _pool: &mut SolutionPool) {}
}

/// A worker's side of the search while it expands a node.
pub(crate) struct Visit<'a, 'h, N> {
    pub(crate) pool: SolutionPool<'a>,
    /// Effort spent in this round, in rough nanoseconds.
    pub(crate) work: u64,
    pub(crate) nodes: u64,
    /// True once the time is up. Only steps that can take many milliseconds need to ask.
    pub(crate) halt: &'h Halt<'h>,
    stack: Vec<Open<N>>,
    parent: Open<()>,
}

impl<N> Visit<'_, '_, N> {
    /// Leaves a node for later. `bound` is a lower bound on its objectives, and `fraction` its estimated part
    /// of the effort below the node being expanded. The node deferred last is taken up first.
    pub(crate) fn defer(&mut self, node: N, bound: f64, ranks: RankRange, fraction: f64) {
        self.push(node, self.pool.lowest_key(bound, ranks), fraction);
    }

    /// The same, for a node of which no more is known than of the one being expanded.
    pub(crate) fn defer_unbounded(&mut self, node: N, fraction: f64) {
        self.push(node, self.parent.bound, fraction);
    }

    /// The same, with a bound on the keys themselves.
    pub(crate) fn push(&mut self, node: N, bound: f64, fraction: f64) {
        let bound = bound.max(self.parent.bound);
        self.stack.push(Open {
            node,
            bound,
            share: self.parent.share * fraction,
            depth: self.parent.depth + 1,
        });
    }

    fn run<T: Tree<Node = N>>(&mut self, tree: &T, scratch: &mut T::Scratch, allowance: u64) {
        while self.work < allowance
            && !(self.halt)()
            && let Some(Open { node, bound, share, depth }) = self.stack.pop()
        {
            if !self.pool.rules_out(bound) {
                self.parent = Open { node: (), bound, share, depth };
                tree.expand(node, scratch, self);
            }
        }
    }
}

/// Runs one round on the states that have open nodes, earlier ones first, and returns the effort spent.
pub(super) fn run_round<T: Tree>(tree: &T, states: &mut [SearchState<T::Node>], budget: &mut Budget) -> u64 {
    let started = Instant::now();
    let halts: Vec<_> = states.iter().map(|state| budget.halt(state.record.seconds)).collect();
    let mut workers = Vec::new();
    let has_sizes = states.iter().any(|state| state.is_running() && !state.is_choice());
    for (index, state) in states.iter_mut().enumerate().filter(|(_, state)| state.is_running()) {
        // A root is never kept waiting, so that even a short limit gives every size a bound.
        let spared = if has_sizes && state.is_choice() { SPARED_WORKERS } else { 0 };
        let room = (WORKERS.saturating_sub(workers.len() + spared)).max(usize::from(state.proof_work == 0));
        let count = state.open.len().min(room);
        if count == 0 {
            continue;
        }
        let allowance =
            (state.proof_work / (2 * WORKERS as u64)).clamp(*WORKER_EFFORT.start(), *WORKER_EFFORT.end());
        let allowance = allowance.min((budget.work_left() / WORKERS as f64) as u64).max(1);
        let mut stacks: Vec<Vec<_>> = (0..count).map(|_| Vec::new()).collect();
        state.open.drain(..).enumerate().for_each(|(place, open)| stacks[place % count].push(open));
        workers.extend(stacks.into_iter().map(|stack| {
            let (pool, parent) = (state.pool.fork(), Open::root((), 0.0));
            (index, allowance, Visit { pool, work: 0, nodes: 0, halt: &halts[index], stack, parent })
        }));
    }
    workers
        .par_iter_mut()
        .with_max_len(1)
        .for_each(|(_, allowance, visit)| visit.run(tree, &mut T::Scratch::default(), *allowance));

    let work: u64 = workers.iter().map(|(_, _, visit)| visit.work + 1).sum();
    let seconds_per_work = started.elapsed().as_secs_f64() / work.max(1) as f64;
    let mut touched = vec![false; states.len()];
    for (index, _, visit) in workers {
        let (state, seconds) = (&mut states[index], (visit.work + 1) as f64 * seconds_per_work);
        state.pool.merge(visit.pool);
        state.open.extend(visit.stack);
        state.work += visit.work + 1;
        state.proof_work += visit.work + 1;
        state.proof_seconds += seconds;
        state.record.seconds += seconds;
        state.record.nodes += visit.nodes;
        touched[index] = true;
    }
    for (state, _) in states.iter_mut().zip(touched).filter(|(_, touched)| *touched) {
        state.open.sort_by_key(|open| open.depth);
        state.update();
    }
    budget.charge(work);
    work
}
