//! Shares the limits between looking for better subsets and proving them, and between the sizes.
//!
//! Every decision rests on counted effort, unless the caller has set a limit by the clock.

use std::time::Instant;

use rayon::prelude::*;

use super::tree::{Node, SubsetTree};
use crate::heuristic::LocalSearch;
use crate::search::{Budget, Contest, Entry, run_round};
use crate::{Problem, Progress, Status};

/// The local search's effort for each unit of the proofs', where proofs are mostly out of reach and where not.
const WIDE_SEARCH_RATIO: f64 = 4.0;
const NARROW_SEARCH_RATIO: f64 = 0.04;
/// The effort of one pass of the local search at one size.
const PASS_WORK: std::ops::RangeInclusive<u64> = 200_000..=20_000_000;

pub(super) struct Schedule<'a> {
    pub(super) problem: &'a Problem<'a>,
    pub(super) tree: SubsetTree<'a>,
    pub(super) local: LocalSearch<'a>,
    /// One for each size, or one for all of them under a criterion.
    pub(super) contests: Vec<Contest<'a, Node>>,
    pub(super) budget: Budget<'a>,
    /// The effort that the local search has had at each size.
    pub(super) searched: Vec<u64>,
}

impl Schedule<'_> {
    /// Works until every contest is settled or stopped.
    pub(super) fn run(&mut self) {
        let ratio = if self.tree.is_wide() { WIDE_SEARCH_RATIO } else { NARROW_SEARCH_RATIO };
        let mut proof_work = 0;
        loop {
            self.apply_limits();
            let proving = self.contests.iter().any(Contest::is_running);
            let search_is_due = !proving || (self.local.work as f64) < ratio * proof_work as f64;
            if search_is_due && self.search_locally() {
                continue;
            }
            if !proving {
                return;
            }
            self.start_roots();
            proof_work += run_round(&self.tree, &mut self.contests, &mut self.budget);
        }
    }

    /// Shows the ledgers what the local search holds for these sizes, and charges them the time since `started`.
    pub(super) fn collect(&mut self, indices: &[usize], started: Instant) {
        let fresh = |&index: &usize| {
            let ledger = &self.contests[self.contest_of(index)].ledger;
            self.local.subsets(index).filter(|terms| !ledger.holds(terms)).map(move |terms| (index, terms))
        };
        let subsets: Vec<(usize, Vec<usize>)> = indices.iter().flat_map(fresh).collect();
        let entries: Vec<Entry> =
            subsets.par_iter().map(|(_, terms)| Entry::least_squares(self.problem, terms.clone())).collect();
        for ((index, _), entry) in subsets.iter().zip(entries) {
            let contest = self.contest_of(*index);
            self.contests[contest].ledger.offer(entry);
        }
        let seconds = started.elapsed().as_secs_f64() / indices.len().max(1) as f64;
        for &index in indices {
            let contest = self.contest_of(index);
            self.contests[contest].record.seconds += seconds;
            self.contests[contest].update();
        }
    }

    fn contest_of(&self, size_index: usize) -> usize {
        size_index.min(self.contests.len() - 1)
    }

    fn apply_limits(&mut self) {
        let (wide, mut hopeless) = (self.tree.is_wide(), false);
        for contest in self.contests.iter_mut().filter(|contest| !contest.is_settled()) {
            if contest.stopped.is_none() {
                contest.stopped = self.budget.exhausted(contest.record.seconds);
            }
            // Where one size is out of reach, so are all larger ones.
            if wide && contest.stopped.is_none() && (hopeless || contest.is_out_of_reach(&self.budget)) {
                contest.stopped = Some(Status::Unproved);
            }
            hopeless |= contest.stopped == Some(Status::Unproved);
            if contest.stopped.is_some() {
                contest.release();
            }
        }
        let done = self.contests.iter().filter(|contest| !contest.is_running()).count();
        self.budget.control().report(Progress { unit: "sizes", done, total: self.contests.len() });
    }

    fn start_roots(&mut self) {
        let wide = self.tree.is_wide();
        let running = self.contests.iter_mut().filter(|contest| contest.is_running());
        for contest in
            running.take(if wide { 1 } else { usize::MAX }).filter(|contest| contest.open.is_empty())
        {
            contest.start(if wide { 1 } else { usize::MAX });
        }
    }

    /// One pass of the local search over the unsettled sizes. False if each has had its fill.
    fn search_locally(&mut self) -> bool {
        let started = Instant::now();
        let sizes = &self.problem.candidates.sizes;
        let is_open = |&index: &usize| {
            let contest = &self.contests[self.contest_of(index)];
            !contest.is_settled()
                && self.budget.exhausted(contest.record.seconds).is_none()
                && self.searched[index] < self.quota(index)
        };
        let indices: Vec<usize> = (0..sizes.len()).filter(is_open).collect();
        if indices.is_empty() {
            return false;
        }
        let most = (self.budget.work_left() / indices.len() as f64) as u64;
        let effort = |&index: &usize| {
            let effort = (self.searched[index] / 2).clamp(*PASS_WORK.start(), *PASS_WORK.end());
            (index, effort.min(self.quota(index) / 8).min(most) + 1)
        };
        let efforts: Vec<(usize, u64)> = indices.iter().map(effort).collect();
        let total = self.problem.data.total_sum_of_squares();
        for entry in self.contests.iter().filter_map(|contest| contest.ledger.entries().first()) {
            self.local.adopt(&entry.subset.terms, entry.subset.objective / total);
        }
        let spent = indices
            .iter()
            .map(|&index| self.contests[self.contest_of(index)].record.seconds)
            .fold(f64::INFINITY, f64::min);
        let before = self.local.work;
        self.local.improve(&efforts, &self.budget.halt(spent));
        self.budget.charge(self.local.work - before + 1);
        efforts.iter().for_each(|&(index, effort)| self.searched[index] += effort);
        self.collect(&indices, started);
        true
    }

    /// The effort beyond which a local search at this size seldom finds anything better.
    fn quota(&self, index: usize) -> u64 {
        let candidates = &self.problem.candidates;
        let chosen = candidates.sizes[index] - candidates.forced.len();
        let each_term = 40.0 * candidates.terms.len().min(1000) as f64 * 2.8_f64.powi(chosen as i32);
        // Many sizes share what fifteen would have had.
        (each_term.min(1e9) * (15.0 / candidates.sizes.len() as f64).min(1.0)) as u64
    }
}
