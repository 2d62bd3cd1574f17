//! Feeds the ledgers from the local search, giving each size the effort that it is likely to repay.

use std::time::Instant;

use rayon::prelude::*;

use crate::Problem;
use crate::heuristic::LocalSearch;
use crate::search::{Budget, Contest, Entry, Heuristic};

/// The effort of one pass of the local search at one size.
const PASS_WORK: std::ops::RangeInclusive<u64> = 200_000..=20_000_000;

pub(super) struct Incumbents<'a> {
    problem: &'a Problem<'a>,
    local: LocalSearch<'a>,
    /// The effort that the local search has had at each size.
    searched: Vec<u64>,
}

/// Each size has its own contest, unless a criterion puts them all in one.
fn contest_of<N>(contests: &[Contest<N>], size_index: usize) -> usize {
    size_index.min(contests.len() - 1)
}

impl<'a> Incumbents<'a> {
    pub(super) fn new(problem: &'a Problem<'a>, local: LocalSearch<'a>) -> Self {
        Self { problem, local, searched: vec![0; problem.candidates.sizes.len()] }
    }

    /// Shows the ledgers what the local search holds for these sizes, and charges them the time since `started`.
    pub(super) fn submit<N>(&self, indices: &[usize], contests: &mut [Contest<N>], started: Instant) {
        let fresh = |&index: &usize| {
            let ledger = &contests[contest_of(contests, index)].ledger;
            self.local.subsets(index).filter(|terms| !ledger.holds(terms)).map(move |terms| (index, terms))
        };
        let subsets: Vec<(usize, Vec<usize>)> = indices.iter().flat_map(fresh).collect();
        let refit = |(index, terms)| (index, Entry::least_squares(self.problem, terms));
        for (index, entry) in subsets.into_par_iter().map(refit).collect::<Vec<_>>() {
            contests[contest_of(contests, index)].ledger.offer(entry);
        }
        let seconds = started.elapsed().as_secs_f64() / indices.len().max(1) as f64;
        for &index in indices {
            let contest = &mut contests[contest_of(contests, index)];
            contest.record.seconds += seconds;
            contest.update();
        }
    }

    /// The effort beyond which a local search at this size seldom finds anything better.
    fn quota(&self, index: usize) -> u64 {
        let candidates = &self.problem.candidates;
        let chosen = candidates.sizes[index] - candidates.forced.len();
        let wanted = 40.0 * candidates.terms.len().min(1000) as f64 * 2.8_f64.powi(chosen as i32);
        // Many sizes share what fifteen would have had.
        (wanted.min(1e9) * (15.0 / candidates.sizes.len() as f64).min(1.0)) as u64
    }
}

impl Heuristic for Incumbents<'_> {
    fn work(&self) -> u64 {
        self.local.work
    }

    fn improve<N>(&mut self, contests: &mut [Contest<N>], budget: &mut Budget) -> bool {
        let started = Instant::now();
        let spent = |&index: &usize| contests[contest_of(contests, index)].record.seconds;
        let is_open = |index: &usize| {
            !contests[contest_of(contests, *index)].is_settled()
                && budget.exhausted(spent(index)).is_none()
                && self.searched[*index] < self.quota(*index)
        };
        let indices: Vec<usize> = (0..self.searched.len()).filter(is_open).collect();
        if indices.is_empty() {
            return false;
        }
        let most = (budget.work_left() / indices.len() as f64) as u64;
        let effort = |&index: &usize| {
            let effort = (self.searched[index] / 2).clamp(*PASS_WORK.start(), *PASS_WORK.end());
            (index, effort.min(self.quota(index) / 8).min(most) + 1)
        };
        let efforts: Vec<(usize, u64)> = indices.iter().map(effort).collect();
        let total = self.problem.data.total_sum_of_squares();
        for entry in contests.iter().filter_map(|contest| contest.ledger.entries().first()) {
            self.local.adopt(&entry.subset.terms, entry.subset.objective / total);
        }
        let before = self.local.work;
        self.local.improve(&efforts, &budget.halt(indices.iter().map(spent).fold(f64::INFINITY, f64::min)));
        budget.charge(self.local.work - before + 1);
        efforts.iter().for_each(|&(index, effort)| self.searched[index] += effort);
        self.submit(&indices, contests, started);
        true
    }
}
