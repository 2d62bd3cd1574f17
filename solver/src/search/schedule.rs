//! Shares the limits between looking for better subsets and proving them, and between the contests.
//!
//! Every decision rests on counted effort, unless the caller has set a limit by the clock.

use super::rounds::run_round;
use super::{Budget, Contest, Tree};
use crate::{Progress, Status};

/// A heuristic's effort for each unit of the proofs', where proofs are mostly out of reach and where not.
const WIDE_RATIO: f64 = 4.0;
const NARROW_RATIO: f64 = 0.04;

/// A source of good subsets.
pub(crate) trait Heuristic {
    /// The effort spent so far.
    fn work(&self) -> u64;

    /// Makes one pass over the unsettled contests, and charges the budget. False if each has had its fill.
    fn improve<N>(&mut self, contests: &mut [Contest<N>], budget: &mut Budget) -> bool;
}

/// Works until every contest is settled or stopped. They must be in order, the easiest first.
pub(crate) fn settle<T: Tree>(
    tree: &T,
    heuristic: &mut impl Heuristic,
    contests: &mut [Contest<T::Node>],
    budget: &mut Budget,
) {
    let (ratio, at_once) = if tree.is_wide() { (WIDE_RATIO, 1) } else { (NARROW_RATIO, usize::MAX) };
    let mut proof_work = 0;
    loop {
        apply_limits(contests, budget, tree.is_wide());
        let proving = contests.iter().any(Contest::is_running);
        let heuristic_is_due = !proving || (heuristic.work() as f64) < ratio * proof_work as f64;
        if heuristic_is_due && heuristic.improve(contests, budget) {
            continue;
        }
        if !proving {
            return;
        }
        let running = contests.iter_mut().filter(|contest| contest.is_running()).take(at_once);
        running.filter(|contest| contest.open.is_empty()).for_each(|contest| contest.start(at_once));
        proof_work += run_round(tree, contests, budget);
    }
}

fn apply_limits<N>(contests: &mut [Contest<N>], budget: &Budget, wide: bool) {
    let mut hopeless = false;
    for contest in contests.iter_mut().filter(|contest| !contest.is_settled()) {
        // Where one contest is out of reach, so are all later ones.
        hopeless = wide
            && (hopeless || contest.stopped == Some(Status::Unproved) || contest.is_out_of_reach(budget));
        let limit = budget.exhausted(contest.record.seconds);
        contest.stopped = contest.stopped.or(limit).or(hopeless.then_some(Status::Unproved));
        if contest.stopped.is_some() {
            contest.release();
        }
    }
    let done = contests.iter().filter(|contest| !contest.is_running()).count();
    budget.control().report(Progress { unit: "sizes", done, total: contests.len() });
}
