//! The proof for one size: rounds of HiGHS, until its bound meets the best subsets known.
//!
//! Every subset that HiGHS finds is refitted, shown to the pool and cut off from later rounds. One known subset
//! stays in the model, the one that sets the target. It is a witness: if HiGHS ends with a bound above that
//! subset's objective, HiGHS has gone wrong, and nothing is claimed.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::cases::Slice;
use super::ellipsoid::Interval;
use super::quadratic::Quadratic;
use super::round::{End, Event, Round, TARGET};
use super::settings::{Highs, TOLERANCE};
use crate::search::{Boxed, Budget, Entry, Record, SolutionPool};
use crate::{Answer, CoefficientBounds, Control, Error, Problem, Standardised, Status};

/// How often the limits are looked at while HiGHS is silent.
const POLL: Duration = Duration::from_millis(5);
/// HiGHS recurses, and was written for a main thread's stack.
const STACK_BYTES: usize = 16 << 20;
/// The share of the tolerance that the rounding in a refit may take.
const REFIT_SHARE: f64 = 0.1;

/// What all the proofs of one solve share.
pub(super) struct Setting<'a> {
    pub highs: &'a Highs,
    pub problem: &'a Problem<'a>,
    pub budget: &'a Budget<'a>,
    /// The nodes that each proof may take.
    pub most_nodes: u64,
}

/// The state of a proof. Bounds are the lowest keys that subsets outside the pool can have.
pub(super) struct Proof<'a> {
    pub pool: SolutionPool<'a>,
    pub record: Record,
    pub bound: f64,
    /// The bound among coefficients inside the assumed box, where there is one.
    pub boxed_bound: Option<f64>,
    pub coefficients: Option<CoefficientBounds>,
    /// `None` once the proof is complete without assumptions.
    pub status: Option<Status>,
    slice: Slice,
    /// The seconds that its own rounds took.
    spent: f64,
    refitted: Vec<Vec<usize>>,
    /// A witness that the model undervalues, through HiGHS's tolerances, and that had to be cut off too.
    dismissed: Option<Vec<usize>>,
}

/// What a round's events are read against.
struct Frame {
    /// The caller's objective for each unit of the model's.
    unit: f64,
    /// The factor on the unit response.
    scale: f64,
    witness: Option<Vec<usize>>,
    nodes_before: u64,
    bound_before: f64,
}

impl<'a> Proof<'a> {
    /// Proves as much as the limits allow.
    pub fn run(
        setting: &Setting,
        slice: Slice,
        pool: SolutionPool<'a>,
        record: Record,
    ) -> Result<Self, Error> {
        let refitted = pool.entries().iter().map(|entry| entry.subset.terms.clone());
        let refitted = refitted.filter(|terms| terms.len() == slice.size).collect();
        let (bound, boxed_bound, coefficients, status, dismissed) =
            (f64::NEG_INFINITY, None, None, None, None);
        let mut proof = Self {
            pool,
            record,
            bound,
            boxed_bound,
            coefficients,
            status,
            slice,
            spent: 0.0,
            refitted,
            dismissed,
        };
        let (started, earlier) = (Instant::now(), proof.record.seconds);
        let clock = || earlier + started.elapsed().as_secs_f64();
        proof.bound = proof.key(proof.slice.case.bound);
        proof.record.observe(&proof.pool, proof.bound);
        while proof.next_round(setting, &clock)? {}
        proof.record.seconds = clock();
        proof.spent = proof.record.seconds - earlier;
        Ok(proof)
    }

    /// The proof about the subsets of both, which is as far along as the lesser of the two.
    pub fn joined(mut self, other: Self) -> Self {
        let within = |proof: &Self| proof.boxed_bound.unwrap_or(proof.bound);
        let boxed = self.boxed_bound.or(other.boxed_bound);
        self.boxed_bound = boxed.map(|_| within(&self).min(within(&other)));
        self.bound = self.bound.min(other.bound);
        let unfinished = self.status.filter(|&status| status != Status::OptimalWithinBounds);
        self.status = unfinished.or(other.status).or(self.status);
        self.pool.merge(other.pool);
        self.record.nodes += other.record.nodes;
        self.record.seconds += other.spent;
        self.coefficients = match (self.coefficients, other.coefficients) {
            (Some(mut own), Some(other)) if own.proved == other.proved => {
                // Every good subset lies in one of the proved boxes, but only what is in all assumed ones was searched.
                let [lower, upper] = if own.proved { [f64::min, f64::max] } else { [f64::max, f64::min] };
                own.lower.iter_mut().zip(other.lower).for_each(|(own, other)| *own = lower(*own, other));
                own.upper.iter_mut().zip(other.upper).for_each(|(own, other)| *own = upper(*own, other));
                Some(own)
            }
            (Some(own), Some(other)) => Some(if own.proved { other } else { own }),
            (own, other) => own.or(other),
        };
        self
    }

    pub fn answer(mut self) -> Answer {
        self.record.boxed = Boxed { coefficients: self.coefficients, bound: self.boxed_bound };
        self.record.conclude(&self.pool, self.bound, self.status)
    }

    /// Runs a round if one is needed and allowed, and says whether another should follow.
    fn next_round(&mut self, setting: &Setting, clock: &dyn Fn() -> f64) -> Result<bool, Error> {
        let total = setting.problem.data.total_sum_of_squares();
        // No subset is worse than the empty one, which gives a target while the pool has room.
        let target = self.pool.cutoff(self.slice.ranks.clone()).min(total * (1.0 + TOLERANCE));
        let rounding = self.pool.best().map_or(0.0, |best| best.high - best.low);
        // Most cases lose on their full model, and under a criterion most sizes on their penalty.
        let is_part = self.slice.width.is_some() || !self.slice.case.banned.is_empty();
        let is_outscored = is_part && self.pool.rules_out(self.bound);
        if target <= 0.0 || (is_outscored && self.witness(target).is_none()) {
            self.bound = f64::INFINITY;
            return Ok(false);
        }
        self.status = setting.budget.exhausted(clock());
        self.status = self.status.or((self.record.nodes >= setting.most_nodes).then_some(Status::WorkLimit));
        self.status =
            self.status.or((rounding > REFIT_SHARE * TOLERANCE * target).then_some(Status::Imprecise));
        if self.status.is_some() {
            return Ok(false);
        }
        let (unit, witness) = (target / TARGET, self.witness(target));
        let mut frame = Frame {
            unit,
            scale: (total / unit).sqrt(),
            witness,
            nodes_before: self.record.nodes,
            bound_before: self.bound,
        };
        let (round, (sender, events)) = (self.round(setting, &frame, clock()), mpsc::channel());
        let stop = round.stop.clone();
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || round.run(&sender));
        thread.map_err(|error| Error::Backend(format!("cannot start a thread for HiGHS: {error}")))?;
        let again = self.listen(setting, &mut frame, &events, clock);
        stop.interrupt();
        again
    }

    /// The listed subset that sets the target, if it is one of this proof's.
    fn witness(&self, target: f64) -> Option<Vec<usize>> {
        let last = self.pool.entries().last().filter(|last| self.slice.covers(last))?;
        let sets_target = (last.subset.objective / target - 1.0).abs() <= TOLERANCE;
        Some(last.subset.terms.clone()).filter(|terms| sets_target && self.dismissed.as_ref() != Some(terms))
    }

    fn round(&self, setting: &Setting, frame: &Frame, spent: f64) -> Round {
        let Setting { highs, problem, budget, most_nodes } = setting;
        // The best subset may lie outside a case, whose full model is then the accurate fit that is known to be good.
        let case = &self.slice.case;
        let best = self
            .pool
            .best()
            .map(|best| &best.subset.terms)
            .filter(|best| !best.iter().any(|term| case.banned.contains(term)));
        let centre = frame
            .witness
            .as_ref()
            .or(best)
            .cloned()
            .unwrap_or_else(|| (0..problem.candidates.terms.len()).collect());
        let quadratic = Quadratic::around(problem, case, &centre, frame.scale);
        Round {
            big_m: highs.assumed_bounds(problem.data, &quadratic, frame.scale),
            quadratic,
            forced: case.chosen.clone(),
            constraints: problem.candidates.constraints.clone(),
            size: self.slice.size,
            width: self.slice.width,
            widths: case.ranks.least.clone(),
            excluded: self
                .refitted
                .iter()
                .filter(|&terms| Some(terms) != frame.witness.as_ref())
                .cloned()
                .collect(),
            assume: highs.big_m.is_some(),
            screen: highs.screening,
            most_nodes: most_nodes - self.record.nodes,
            seconds: budget.seconds_left(spent),
            stop: Control::default(),
        }
    }

    /// Takes in a round's events until it ends or a limit is reached.
    fn listen(
        &mut self,
        setting: &Setting,
        frame: &mut Frame,
        events: &Receiver<Event>,
        clock: &dyn Fn() -> f64,
    ) -> Result<bool, Error> {
        let mut last_subset = None;
        loop {
            match events.recv_timeout(POLL) {
                Ok(Event::Root(bound)) => {
                    self.bound = self.bound.max(self.key(bound * frame.unit * (1.0 - TOLERANCE)))
                }
                Ok(Event::Box { intervals, proved, holds_centre }) => {
                    self.coefficients =
                        Some(in_callers_units(setting.problem.data, &intervals, frame.scale, proved));
                    self.boxed_bound = (!proved).then_some(self.bound);
                    frame.witness.take_if(|_| !(proved || holds_centre));
                }
                Ok(Event::Progress(dual, nodes)) => {
                    let key = self.key(dual * frame.unit * (1.0 - TOLERANCE));
                    let bound = self.boxed_bound.as_mut().unwrap_or(&mut self.bound);
                    *bound = bound.max(key);
                    self.record.nodes = frame.nodes_before + nodes;
                }
                Ok(Event::Subset(terms)) => last_subset = Some(self.refit(setting.problem, terms)),
                Ok(Event::End(end)) => {
                    return Ok(self.conclude(end, frame, last_subset, setting.budget.exhausted(clock())));
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Error::Backend("HiGHS stopped without an answer".into()));
                }
            }
            self.record.seconds = clock();
            self.record.observe(&self.pool, self.bound);
            self.status = setting.budget.exhausted(self.record.seconds);
            if self.status.is_some() {
                return Ok(false);
            }
        }
    }

    /// Shows the pool a subset, and gives it back with whether it was new.
    fn refit(&mut self, problem: &Problem, terms: Vec<usize>) -> (Vec<usize>, bool) {
        let is_new = !self.refitted.contains(&terms);
        if is_new && terms.len() == self.slice.size {
            self.pool.offer(Entry::least_squares(problem, terms.clone()));
            self.refitted.push(terms.clone());
        }
        (terms, is_new)
    }

    fn conclude(
        &mut self,
        end: End,
        frame: &Frame,
        last_subset: Option<(Vec<usize>, bool)>,
        limit: Option<Status>,
    ) -> bool {
        // Even a round that needs no node counts as one, so that a work limit bounds the rounds.
        self.record.nodes = self.record.nodes.max(frame.nodes_before + 1);
        let agrees = |bound: f64| {
            bound >= TARGET * (1.0 - 0.8 * TOLERANCE)
                && (frame.witness.is_none() || bound <= TARGET * (1.0 + TOLERANCE))
        };
        match (end, last_subset) {
            (End::Improved, Some((terms, true))) if terms.len() == self.slice.size => return true,
            (End::Improved, Some((terms, false))) if self.dismissed.as_ref() != Some(&terms) => {
                self.dismissed = Some(terms);
                return true;
            }
            (End::Solved(bound), _) if agrees(bound) => {
                *self.boxed_bound.as_mut().unwrap_or(&mut self.bound) = f64::INFINITY;
                self.status = self.boxed_bound.map(|_| Status::OptimalWithinBounds);
            }
            (End::Limit, _) => self.status = limit.or(Some(Status::WorkLimit)),
            _ => {
                (self.bound, self.status) = (frame.bound_before, Some(Status::Imprecise));
                self.boxed_bound = self.boxed_bound.map(|_| self.bound);
            }
        }
        false
    }

    fn key(&self, objective: f64) -> f64 {
        self.pool.lowest_key(objective, self.slice.ranks.clone())
    }
}

fn in_callers_units(
    data: &Standardised,
    intervals: &[Interval],
    scale: f64,
    proved: bool,
) -> CoefficientBounds {
    let columns = Vec::from_iter(0..data.p());
    let ends = |end: fn(&Interval) -> f64| {
        data.unscale(&columns, &intervals.iter().map(|interval| end(interval) / scale).collect::<Vec<_>>()).1
    };
    CoefficientBounds { proved, lower: ends(|interval| interval.0), upper: ends(|interval| interval.1) }
}
