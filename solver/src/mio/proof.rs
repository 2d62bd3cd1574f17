//! The proof for one size: rounds of HiGHS, until its bound meets the best subsets known.
//!
//! Every subset that HiGHS finds is refitted, shown to the ledger and cut off from later rounds. One known subset
//! stays in the model, the one that sets the target. It is a witness: if HiGHS ends with a bound above that
//! subset's objective, HiGHS has gone wrong, and nothing is claimed.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::quadratic::Quadratic;
use super::round::{End, Event, Round, TARGET};
use super::{Highs, TOLERANCE};
use crate::search::{Budget, Entry, Ledger, Record};
use crate::{CoefficientBounds, Control, Error, Problem, Status};

/// How often the limits are looked at while HiGHS is silent.
const POLL: Duration = Duration::from_millis(5);
/// HiGHS recurses, and was written for a main thread's stack.
const STACK_BYTES: usize = 16 << 20;
/// The share of the tolerance that the rounding in a refit may take.
const REFIT_SHARE: f64 = 0.1;

/// The subsets that a proof is about.
#[derive(Clone, Copy)]
pub(super) struct Question {
    pub size: usize,
    /// Their number of columns, where a criterion charges for it.
    pub width: Option<usize>,
}

impl Question {
    fn covers(&self, entry: &Entry) -> bool {
        entry.subset.terms.len() == self.size && self.width.is_none_or(|width| width == entry.columns)
    }
}

/// What all the proofs of one solve share.
pub(super) struct Setting<'a> {
    pub highs: &'a Highs,
    pub problem: &'a Problem<'a>,
    pub budget: &'a Budget<'a>,
    /// The nodes that each proof may take.
    pub most_nodes: u64,
}

/// The state of a proof. Floors are the lowest keys that subsets outside the ledger can have.
pub(super) struct Proof<'a> {
    pub ledger: Ledger<'a>,
    pub record: Record,
    pub floor: f64,
    /// The floor among coefficients inside the assumed box, where there is one.
    pub floor_within_bounds: Option<f64>,
    pub bounds: Option<CoefficientBounds>,
    /// `None` once the proof is complete without assumptions.
    pub status: Option<Status>,
    question: Question,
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
    floor_before: f64,
}

impl<'a> Proof<'a> {
    /// Proves as much as the limits allow. `bound` is known to hold for every subset.
    pub fn run(
        setting: &Setting,
        question: Question,
        ledger: Ledger<'a>,
        record: Record,
        bound: f64,
    ) -> Result<Self, Error> {
        let refitted = ledger.entries().iter().map(|entry| entry.subset.terms.clone());
        let refitted = refitted.filter(|terms| terms.len() == question.size).collect();
        let (floor, floor_within_bounds, bounds, status, dismissed) =
            (f64::NEG_INFINITY, None, None, None, None);
        let mut proof = Self {
            ledger,
            record,
            floor,
            floor_within_bounds,
            bounds,
            status,
            question,
            refitted,
            dismissed,
        };
        let (started, earlier) = (Instant::now(), proof.record.seconds);
        let clock = || earlier + started.elapsed().as_secs_f64();
        proof.floor = proof.key(bound);
        proof.record.observe(&proof.ledger, proof.floor);
        while proof.next_round(setting, &clock)? {}
        proof.record.seconds = clock();
        Ok(proof)
    }

    /// The proof about the subsets of both, which is as far along as the lesser of the two.
    pub fn joined(mut self, other: Self) -> Self {
        let within = |proof: &Self| proof.floor_within_bounds.unwrap_or(proof.floor);
        let boxed = self.floor_within_bounds.or(other.floor_within_bounds);
        self.floor_within_bounds = boxed.map(|_| within(&self).min(within(&other)));
        self.floor = self.floor.min(other.floor);
        let unfinished = self.status.filter(|&status| status != Status::OptimalWithinBounds);
        self.status = unfinished.or(other.status).or(self.status);
        self.ledger.merge(other.ledger);
        // The bounds to report are those of the model that holds the winner.
        if self.ledger.entries().first().is_some_and(|best| other.question.covers(best)) {
            self.bounds = other.bounds;
        }
        self
    }

    /// Runs a round if one is needed and allowed, and says whether another should follow.
    fn next_round(&mut self, setting: &Setting, clock: &dyn Fn() -> f64) -> Result<bool, Error> {
        let total = setting.problem.data.total_sum_of_squares();
        // No subset is worse than the empty one, which gives a target while the ledger has room.
        let target = self.ledger.cutoff(self.widths()).min(total * (1.0 + TOLERANCE));
        let best = &self.ledger.entries()[0];
        // Under a criterion, most sizes lose on their penalty alone.
        let is_outscored = self.question.width.is_some() && self.ledger.rules_out(self.floor);
        if target <= 0.0 || (is_outscored && self.witness(target).is_none()) {
            self.floor = f64::INFINITY;
            return Ok(false);
        }
        self.status = setting.budget.exhausted(clock());
        self.status = self.status.or((self.record.nodes >= setting.most_nodes).then_some(Status::WorkLimit));
        self.status = self
            .status
            .or((best.high - best.low > REFIT_SHARE * TOLERANCE * target).then_some(Status::Imprecise));
        if self.status.is_some() {
            return Ok(false);
        }
        let (unit, witness) = (target / TARGET, self.witness(target));
        let mut frame = Frame {
            unit,
            scale: (total / unit).sqrt(),
            witness,
            nodes_before: self.record.nodes,
            floor_before: self.floor,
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
        let last = self.ledger.entries().last().filter(|last| self.question.covers(last))?;
        let sets_target = (last.subset.objective / target - 1.0).abs() <= TOLERANCE;
        Some(last.subset.terms.clone()).filter(|terms| sets_target && self.dismissed.as_ref() != Some(terms))
    }

    fn round(&self, setting: &Setting, frame: &Frame, spent: f64) -> Round {
        let Setting { highs, problem, budget, most_nodes } = setting;
        let centre = frame.witness.as_ref().unwrap_or(&self.ledger.entries()[0].subset.terms);
        let quadratic = Quadratic::around(problem, centre, frame.scale);
        Round {
            big_m: highs.assumed_bounds(problem.data, &quadratic, frame.scale),
            quadratic,
            forced: problem.candidates.forced.clone(),
            size: self.question.size,
            width: self.question.width,
            widths: problem.candidates.terms.iter().map(|term| term.len()).collect(),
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
                    self.floor = self.floor.max(self.key(bound * frame.unit * (1.0 - TOLERANCE)))
                }
                Ok(Event::Box { intervals, proved, holds_centre }) => {
                    self.bounds =
                        Some(super::in_callers_units(setting.problem.data, &intervals, frame.scale, proved));
                    self.floor_within_bounds = (!proved).then_some(self.floor);
                    frame.witness.take_if(|_| !(proved || holds_centre));
                }
                Ok(Event::Progress(bound, nodes)) => {
                    let key = self.key(bound * frame.unit * (1.0 - TOLERANCE));
                    let floor = self.floor_within_bounds.as_mut().unwrap_or(&mut self.floor);
                    *floor = floor.max(key);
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
            self.record.observe(&self.ledger, self.floor);
            self.status = setting.budget.exhausted(self.record.seconds);
            if self.status.is_some() {
                return Ok(false);
            }
        }
    }

    /// Shows the ledger a subset, and gives it back with whether it was new.
    fn refit(&mut self, problem: &Problem, terms: Vec<usize>) -> (Vec<usize>, bool) {
        let is_new = !self.refitted.contains(&terms);
        if is_new && terms.len() == self.question.size {
            self.ledger.offer(Entry::least_squares(problem, terms.clone()));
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
            (End::Improved, Some((terms, true))) if terms.len() == self.question.size => return true,
            (End::Improved, Some((terms, false))) if self.dismissed.as_ref() != Some(&terms) => {
                self.dismissed = Some(terms);
                return true;
            }
            (End::Solved(bound), _) if agrees(bound) => {
                *self.floor_within_bounds.as_mut().unwrap_or(&mut self.floor) = f64::INFINITY;
                self.status = self.floor_within_bounds.map(|_| Status::OptimalWithinBounds);
            }
            (End::Limit, _) => self.status = limit.or(Some(Status::WorkLimit)),
            _ => {
                (self.floor, self.status) = (frame.floor_before, Some(Status::Imprecise));
                self.floor_within_bounds = self.floor_within_bounds.map(|_| self.floor);
            }
        }
        false
    }

    fn widths(&self) -> crate::search::Widths {
        let width = self.question.width.unwrap_or(0);
        width..=width
    }

    fn key(&self, objective: f64) -> f64 {
        self.ledger.floor(objective, self.widths())
    }
}
