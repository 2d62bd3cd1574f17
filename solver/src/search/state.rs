//! How far the search for one answer has come.

use std::collections::VecDeque;

use super::{Budget, Record, SolutionPool};
use crate::{Answer, Question, Status};

/// A proof is given up when it is on course to need this many times what is left of the limit.
const OUT_OF_REACH: f64 = 8.0;
/// The share of the limit after which the pace of a proof is taken at its word.
const TRIAL_SHARE: f64 = 0.01;
/// The least effort from which a course can be judged.
const TRIAL_WORK: u64 = 20_000_000;

/// A part of the tree that has yet to be searched.
pub(crate) struct Open<N> {
    pub(crate) node: N,
    /// No subset below the node has a lower key.
    pub(crate) bound: f64,
    /// An estimate of the node's share of the effort on its root; 0 where there is none.
    pub(crate) share: f64,
    /// Steps from the root. The deepest nodes go first, which keeps few open.
    pub(crate) depth: u32,
}

impl<N> Open<N> {
    pub(crate) fn root(node: N, bound: f64) -> Self {
        Self { node, bound, share: 1.0, depth: 0 }
    }
}

/// The best subsets so far, and everything that could still beat them.
pub(crate) struct SearchState<'a, N> {
    pub(crate) question: &'a Question<'a>,
    pub(crate) has_met_rivals: bool,
    pub(crate) pool: SolutionPool<'a>,
    pub(crate) record: Record,
    /// The nodes being worked on, shallowest first.
    pub(crate) open: Vec<Open<N>>,
    /// Roots that have not been started.
    pub(crate) waiting: VecDeque<Open<N>>,
    /// The effort of the whole proof.
    pub(crate) work: u64,
    /// Effort and seconds spent on the roots started last.
    pub(crate) proof_work: u64,
    pub(crate) proof_seconds: f64,
    /// Why the proof was left unfinished.
    pub(crate) stopped: Option<Status>,
    /// The lowest key among the nodes that were given up.
    abandoned: Option<f64>,
}

impl<'a, N> SearchState<'a, N> {
    pub(crate) fn new(question: &'a Question<'a>, roots: Vec<Open<N>>, pool: SolutionPool<'a>) -> Self {
        let (record, waiting) = (Record::default(), roots.into());
        Self {
            question,
            has_met_rivals: false,
            work: 0,
            pool,
            record,
            open: Vec::new(),
            waiting,
            proof_work: 0,
            proof_seconds: 0.0,
            stopped: None,
            abandoned: None,
        }
    }

    /// Whether nothing is left that could beat the pool.
    pub(crate) fn is_settled(&self) -> bool {
        self.open.is_empty() && self.waiting.is_empty() && self.abandoned.is_none()
    }

    /// Whether sizes compete in it.
    pub(crate) fn is_choice(&self) -> bool {
        self.question.criterion.is_some()
    }

    /// Whether the proof goes on.
    pub(crate) fn is_running(&self) -> bool {
        self.stopped.is_none() && !self.is_settled()
    }

    /// Starts up to `count` waiting roots.
    pub(crate) fn start(&mut self, count: usize) {
        self.open.extend(self.waiting.drain(..count.min(self.waiting.len())).rev());
        (self.proof_work, self.proof_seconds) = (0, 0.0);
    }

    /// Stops the proof if there is a reason, and frees its nodes, keeping only their bound.
    pub(crate) fn stop(&mut self, reason: Option<Status>) {
        self.stopped = self.stopped.or(reason);
        if self.stopped.is_some() {
            self.abandoned = Some(self.bound());
            (self.open, self.waiting) = Default::default();
        }
    }

    /// Drops the nodes that the pool now rules out, and notes the state on the trace.
    pub(crate) fn update(&mut self) {
        self.open.retain(|open| !self.pool.rules_out(open.bound));
        self.waiting.retain(|open| !self.pool.rules_out(open.bound));
        self.abandoned.take_if(|bound| self.pool.rules_out(*bound));
        self.record.observe(&self.pool, self.bound());
    }

    /// Whether, at the pace so far, the root in hand plainly cannot be finished within the limits.
    pub(crate) fn is_out_of_reach(&self, budget: &Budget) -> bool {
        let left: f64 = self.open.iter().map(|open| open.share).sum();
        let ratio = left / (1.0 - left).max(f64::EPSILON);
        let hopeless = |spent: f64, allowed: f64| {
            // The shorter the trial, the less its pace is trusted.
            let doubt = (TRIAL_SHARE * allowed / spent).max(1.0).powi(2);
            spent * ratio > OUT_OF_REACH * doubt * allowed
        };
        self.proof_work >= TRIAL_WORK
            && (hopeless(self.proof_work as f64, budget.work_left())
                || hopeless(self.proof_seconds, budget.seconds_left(self.record.seconds)))
    }

    /// The lowest key among the subsets not yet examined.
    pub(crate) fn bound(&self) -> f64 {
        self.open
            .iter()
            .chain(&self.waiting)
            .map(|open| open.bound)
            .chain(self.abandoned)
            .fold(f64::INFINITY, f64::min)
    }

    /// The answer, which is `optimal` only if no node is left.
    pub(crate) fn conclude(self) -> Answer {
        let (bound, stopped) = (
            self.bound(),
            (!self.is_settled() || (self.stopped.is_some() && self.pool.best().is_none()))
                .then(|| self.stopped.unwrap_or(Status::Unproved)),
        );
        self.record.conclude(&self.pool, bound, stopped)
    }
}
