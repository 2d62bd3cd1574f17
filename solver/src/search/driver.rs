//! The one driver of a search. It shares the limits between finding better subsets and proving them, and between
//! the questions. Every decision rests on counted effort, unless the caller has set a limit by the clock.

use std::collections::HashSet;
use std::time::Instant;

use rayon::prelude::*;

use super::rounds::run_round;
use super::state::SearchState;
use super::{Budget, Entry, Halt, SolutionPool, TOLERANCE, Tree};
use crate::{Answer, Candidates, Progress, Question, Status};

/// A heuristic's effort for each unit of the proofs', where proofs are mostly out of reach and where not. With
/// more than the latter, quick proofs are measurably slowed.
const WIDE_RATIO: f64 = 4.0;
const NARROW_RATIO: f64 = 0.04;
/// The same for a criterion, whose one tree is slowed far more by a poor incumbent.
const CHOICE_RATIO: f64 = 0.2;
/// The effort, two CPU seconds, from which a proof is slow, and other sources of subsets cost little beside it.
const SLOW_PROOF: u64 = 2_000_000_000;

/// A question that is still open.
pub(crate) struct Request<'r> {
    pub(crate) question: &'r Question<'r>,
    /// The best subset known, perhaps from the tree.
    pub(crate) best: &'r Entry,
}

/// A source of good subsets. When it is handed to the driver, it has one for each question, constraints permitting.
pub(crate) trait Heuristic: Sync {
    /// Its least effort for each unit of the proofs', once those are slow.
    const LATE_RATIO: f64 = NARROW_RATIO;

    /// The effort spent so far.
    fn work(&self) -> u64;

    /// Makes one pass for these questions, within `work_left`. False if each has had its fill.
    fn improve(&mut self, requests: &[Request], work_left: f64, halt: &Halt) -> bool;

    /// The best subsets found, each with its terms ascending, those that are owed first coming first.
    fn subsets(&self) -> Vec<Vec<usize>>;

    /// The accurate word on a subset, whether or not it is one of those.
    fn fit(&self, terms: Vec<usize>) -> Entry;
}

/// An answer to each question.
///
/// Earlier questions have the first call on the limits, so those with a criterion go first and then the easiest.
pub(crate) fn answer<T: Tree, H: Heuristic>(
    candidates: &Candidates,
    questions: &[Question],
    (tree, heuristic): (&T, H),
    mut budget: Budget,
) -> Vec<Answer> {
    let state = |question| {
        let pool = SolutionPool::new(question, candidates, TOLERANCE);
        SearchState::new(question, tree.roots(question, &pool), pool)
    };
    budget.charge(heuristic.work());
    let states = questions.iter().map(state).collect();
    let mut driver = Driver { candidates, states, heuristic, budget, fitted: HashSet::new() };
    driver.submit_first();
    driver.settle(tree);
    driver.consult_rivals(0);
    let Driver { states, heuristic, .. } = driver;
    let conclude = |mut state: SearchState<T::Node>| {
        state.pool.drop_redundant_terms(|terms| heuristic.fit(terms));
        tree.review(&mut state.pool);
        state.conclude()
    };
    states.into_iter().map(conclude).collect()
}

struct Driver<'a, N, H> {
    candidates: &'a Candidates,
    states: Vec<SearchState<'a, N>>,
    heuristic: H,
    budget: Budget<'a>,
    /// The subsets that the pools have been shown, from outside the tree.
    fitted: HashSet<Vec<usize>>,
}

impl<N: Send, H: Heuristic> Driver<'_, N, H> {
    /// Works until every question is settled or stopped.
    fn settle<T: Tree<Node = N>>(&mut self, tree: &T) {
        let (ratio, at_once) = if tree.is_wide() { (WIDE_RATIO, 1) } else { (NARROW_RATIO, usize::MAX) };
        let mut proof_work = 0;
        loop {
            self.consult_rivals(SLOW_PROOF);
            self.apply_limits(tree.is_wide());
            let proving = self.states.iter().any(SearchState::is_running);
            let is_choosing = self.states.iter().any(|state| state.is_choice() && state.is_running());
            let ratio = if is_choosing { ratio.max(CHOICE_RATIO) } else { ratio };
            let ratio = if proof_work >= SLOW_PROOF { ratio.max(H::LATE_RATIO) } else { ratio };
            let heuristic_is_due = !proving || (self.heuristic.work() as f64) < ratio * proof_work as f64;
            if heuristic_is_due && self.improve() {
                continue;
            }
            if !proving {
                return;
            }
            // Where proofs go one at a time, a criterion's does not hold up those of the sizes.
            for by_criterion in [true, false] {
                let kind = self.states.iter_mut().filter(|state| state.is_choice() == by_criterion);
                let running = kind.filter(|state| state.is_running()).take(at_once);
                running.filter(|state| state.open.is_empty()).for_each(|state| state.start(at_once));
            }
            proof_work += run_round(tree, &mut self.states, &mut self.budget);
        }
    }

    /// Stops the questions whose limits are spent, or whose proofs are out of reach.
    fn apply_limits(&mut self, wide: bool) {
        let mut smaller_is_hopeless = false;
        for state in self.states.iter_mut().filter(|state| !state.is_settled()) {
            let mut hopeless =
                wide && (state.stopped == Some(Status::Unproved) || state.is_out_of_reach(&self.budget));
            if !state.is_choice() {
                smaller_is_hopeless |= hopeless;
                hopeless = smaller_is_hopeless;
            }
            let limit = self.budget.exhausted(state.record.seconds);
            state.stop(limit.or(hopeless.then_some(Status::Unproved)));
        }
        let done = self.states.iter().filter(|state| !state.is_running()).count();
        self.budget.control().report(Progress { unit: "sizes", done, total: self.states.len() });
    }

    /// One pass of the heuristic, for the questions that are neither proved nor out of time.
    fn improve(&mut self) -> bool {
        let (started, before) = (Instant::now(), self.heuristic.work());
        let is_open = |state: &&SearchState<N>| {
            !state.is_settled() && self.budget.exhausted(state.record.seconds).is_none()
        };
        let open = || self.states.iter().filter(is_open);
        let requests: Vec<Request> = open()
            .filter_map(|state| Some(Request { question: state.question, best: state.pool.best()? }))
            .collect();
        let halt = self.budget.halt(open().map(|state| state.record.seconds).fold(f64::INFINITY, f64::min));
        if requests.is_empty() || !self.heuristic.improve(&requests, self.budget.work_left(), &halt) {
            return false;
        }
        self.budget.charge(self.heuristic.work() - before + 1);
        self.submit(self.heuristic.subsets(), started, &halt);
        true
    }

    /// Gives each question its first subset. The caller will fit each answer once more, so that time is set aside.
    fn submit_first(&mut self) {
        let (started, overrun) = (Instant::now(), self.budget.overrun());
        self.submit(self.heuristic.subsets(), self.budget.started(), &overrun);
        self.budget.set_aside(started.elapsed());
        for state in self.states.iter_mut().filter(|state| state.pool.best().is_none() && overrun()) {
            state.stop(self.budget.exhausted(0.0).or(Some(Status::TimeLimit)));
        }
    }

    /// Asks for the rivals of the unproved questions that have had this much effort, or half their time.
    fn consult_rivals(&mut self, work: u64) {
        for index in 0..self.states.len() {
            let state = &mut self.states[index];
            let left = self.budget.seconds_left(state.record.seconds);
            let is_late = state.work >= work || left < self.budget.started().elapsed().as_secs_f64();
            let is_due = !state.is_settled() && is_late && !self.budget.control().is_interrupted();
            if is_due && !std::mem::replace(&mut state.has_met_rivals, true) {
                let (started, rivals) = (Instant::now(), state.question.rivals(self.candidates, left));
                self.submit(rivals, started, &|| false);
            }
        }
    }

    /// Fits the subsets that are new, the first of them whatever `halt` says, and shows them to the questions that
    /// are not settled. Those share the time since `started`.
    fn submit(&mut self, mut subsets: Vec<Vec<usize>>, started: Instant, halt: &Halt) {
        let is_open = |state: &SearchState<N>| !state.is_settled() || state.pool.best().is_none();
        let mut open: Vec<_> = self.states.iter_mut().filter(|state| is_open(state)).collect();
        subsets.retain(|terms| {
            open.iter().any(|state| state.pool.wants(terms)) && self.fitted.insert(terms.clone())
        });
        let heuristic = &self.heuristic;
        let fit = |(index, terms)| (index == 0 || !halt()).then(|| (index, heuristic.fit(terms)));
        let mut entries: Vec<(usize, Entry)> =
            subsets.into_iter().enumerate().par_bridge().filter_map(fit).collect();
        entries.sort_unstable_by_key(|&(index, _)| index);
        let seconds = started.elapsed().as_secs_f64() / open.len().max(1) as f64;
        for state in &mut open {
            entries.iter().for_each(|(_, entry)| state.pool.offer(entry.clone()));
            state.record.seconds += seconds;
            state.update();
        }
    }
}
