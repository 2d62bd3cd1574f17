//! Parallel tree search whose course does not depend on the number of threads.
//!
//! Work goes in rounds. The open nodes are dealt to a fixed number of lanes; each lane searches its own
//! nodes depth first, against its own copy of the ledger, until it has spent a counted effort; then the
//! lanes are merged in order. Threads only decide which lane runs when.

use std::time::Instant;

use rayon::prelude::*;

use super::{Budget, Contest, Ledger, Open, Widths};

const LANES: usize = 48;
/// A lane's effort in one round: little at first, to spread the tree, and then enough to hide the merging.
const LANE_WORK: std::ops::RangeInclusive<u64> = 100_000..=2_000_000;

/// A way of searching below a node.
pub(crate) trait Tree: Sync {
    /// A part of the search space.
    type Node: Send;
    /// Memory that a lane reuses from node to node.
    type Scratch: Default;

    /// Whether each size costs many times the last, so that sizes are best proved one after another.
    fn is_wide(&self) -> bool;

    /// Does a bounded amount of work. Every subset below the node must end up offered to the ledger, ruled
    /// out by it, or below a deferred node.
    fn expand(&self, node: Self::Node, scratch: &mut Self::Scratch, visit: &mut Visit<Self::Node>);
}

/// A lane's side of the search while it expands a node.
pub(crate) struct Visit<'a, 'h, N> {
    pub(crate) ledger: Ledger<'a>,
    /// Effort spent in this round, in rough nanoseconds.
    pub(crate) work: u64,
    pub(crate) nodes: u64,
    /// True once the time is up. Only steps that can take many milliseconds need to ask.
    pub(crate) halt: &'h (dyn Fn() -> bool + Sync),
    stack: Vec<Open<N>>,
    parent: Open<()>,
}

impl<N> Visit<'_, '_, N> {
    /// Leaves a node for later. `bound` is a lower bound on its objectives, and `fraction` its estimated part
    /// of the effort below the node being expanded. The node deferred last is taken up first.
    pub(crate) fn defer(&mut self, node: N, bound: f64, widths: Widths, fraction: f64) {
        self.push(node, self.ledger.floor(bound, widths).max(self.parent.floor), fraction);
    }

    /// The same, for a node of which no more is known than of the one being expanded.
    pub(crate) fn defer_unbounded(&mut self, node: N, fraction: f64) {
        self.push(node, self.parent.floor, fraction);
    }

    fn push(&mut self, node: N, floor: f64, fraction: f64) {
        self.stack.push(Open {
            node,
            floor,
            share: self.parent.share * fraction,
            depth: self.parent.depth + 1,
        });
    }

    fn run<T: Tree<Node = N>>(&mut self, tree: &T, scratch: &mut T::Scratch, allowance: u64) {
        while self.work < allowance
            && !(self.halt)()
            && let Some(Open { node, floor, share, depth }) = self.stack.pop()
        {
            if !self.ledger.rules_out(floor) {
                self.parent = Open { node: (), floor, share, depth };
                tree.expand(node, scratch, self);
            }
        }
    }
}

/// Runs one round on the contests that have open nodes, earlier ones first, and returns the effort spent.
pub(super) fn run_round<T: Tree>(tree: &T, contests: &mut [Contest<T::Node>], budget: &mut Budget) -> u64 {
    let started = Instant::now();
    let halts: Vec<_> = contests.iter().map(|contest| budget.halt(contest.record.seconds)).collect();
    let mut lanes = Vec::new();
    for (index, contest) in contests.iter_mut().enumerate().filter(|(_, contest)| contest.is_running()) {
        // A root is never kept waiting, so that even a short limit gives every size a bound.
        let room = (LANES.saturating_sub(lanes.len())).max(usize::from(contest.proof_work == 0));
        let count = contest.open.len().min(room);
        if count == 0 {
            continue;
        }
        let allowance = (contest.proof_work / (2 * LANES as u64)).clamp(*LANE_WORK.start(), *LANE_WORK.end());
        let allowance = allowance.min((budget.work_left() / LANES as f64) as u64).max(1);
        let mut stacks: Vec<Vec<_>> = (0..count).map(|_| Vec::new()).collect();
        contest.open.drain(..).enumerate().for_each(|(place, open)| stacks[place % count].push(open));
        lanes.extend(stacks.into_iter().map(|stack| {
            let (ledger, parent) = (contest.ledger.clone(), Open::root((), 0.0));
            (index, allowance, Visit { ledger, work: 0, nodes: 0, halt: &halts[index], stack, parent })
        }));
    }
    lanes
        .par_iter_mut()
        .with_max_len(1)
        .for_each(|(_, allowance, visit)| visit.run(tree, &mut T::Scratch::default(), *allowance));

    let work: u64 = lanes.iter().map(|(_, _, visit)| visit.work + 1).sum();
    let seconds_per_work = started.elapsed().as_secs_f64() / work.max(1) as f64;
    let mut touched = vec![false; contests.len()];
    for (index, _, visit) in lanes {
        let (contest, seconds) = (&mut contests[index], (visit.work + 1) as f64 * seconds_per_work);
        contest.ledger.merge(visit.ledger);
        contest.open.extend(visit.stack);
        contest.proof_work += visit.work + 1;
        contest.proof_seconds += seconds;
        contest.record.seconds += seconds;
        contest.record.nodes += visit.nodes;
        touched[index] = true;
    }
    for (contest, _) in contests.iter_mut().zip(touched).filter(|(_, touched)| *touched) {
        contest.open.sort_by_key(|open| open.depth);
        contest.update();
    }
    budget.charge(work);
    work
}
