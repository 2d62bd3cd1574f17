//! Best subset as a mixed-integer model, proved by HiGHS.
//!
//! HiGHS has neither a quadratic objective with integers nor SOS-1 constraints. So `formulation` makes the RSS
//! linear and `model` lowers the SOS-1 pairs to big-M rows, with values that `ellipsoid` proves. For each size a
//! `proof` runs `round`s of `screening` and solving. `export` writes the models for other solvers.
#![cfg_attr(not(feature = "highs"), allow(dead_code))]

#[cfg(feature = "highs")]
mod callback;
mod ellipsoid;
#[cfg(feature = "highs")]
mod engine;
mod export;
mod formulation;
mod model;
mod parabola;
mod perspective;
mod proof;
mod quadratic;
mod round;
mod screening;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use rayon::prelude::*;

use self::ellipsoid::Interval;
pub use self::export::{ExportedModel, FileFormat, Formulation};
use self::proof::{Proof, Question, Setting};
use self::quadratic::Quadratic;
use crate::heuristic::LocalSearch;
use crate::presolve::FreeTerms;
use crate::search::{Budget, Entry, Ledger, Record};
use crate::{
    Backend, Candidates, CoefficientBounds, Control, Criterion, Error, Limits, Problem, Progress, Scale,
    Solution, Standardised, Status,
};

/// `optimal` promises that no subset has an objective below `1 - TOLERANCE` times the reported one.
const TOLERANCE: f64 = 1e-6;
/// The nodes of HiGHS in one unit of a work limit.
const NODES_PER_UNIT: f64 = 1000.0;
/// The models are dense, so their size grows with the square of this.
const MOST_COLUMNS: usize = 2048;
/// The warm start's effort for each candidate term and each term chosen, in rough nanoseconds.
const WARM_START_WORK: usize = 2000;
/// The most multiply-adds spent on the fit of all columns, which is the only bound that needs no box.
const FULL_FIT_WORK: usize = 200_000_000;
/// That fit leaves out dependent columns, whose rounding may shorten a subset's unit residual by this much.
const DEPENDENT_GAIN: f64 = 1e-7;

/// The mixed-integer back end. Without the feature `highs` it can export models but not solve them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Highs {
    /// A bound on the size of every coefficient, in the caller's units, to assume in place of proved bounds.
    pub big_m: Option<f64>,
    /// Whether the perspective bound may fix terms in or out before HiGHS starts.
    pub screening: bool,
}

impl Default for Highs {
    fn default() -> Self {
        Self { big_m: None, screening: true }
    }
}

impl Backend for Highs {
    fn solve(&self, problem: &Problem, limits: &Limits, control: &Control) -> Result<Vec<Solution>, Error> {
        self.check_solvable(problem)?;
        let (started, budget) = (Instant::now(), Budget::start(limits, control));
        let start = |(&size, entries): (&usize, Vec<Entry>)| {
            let mut ledger = Ledger::new(problem.candidates.nbest, TOLERANCE, None);
            entries.into_iter().for_each(|entry| ledger.offer(entry));
            (Question { size, width: None }, ledger)
        };
        let starts: Vec<_> =
            problem.candidates.sizes.iter().zip(warm_start(problem, &budget)).map(start).collect();
        let mut record = Record::default();
        record.seconds = started.elapsed().as_secs_f64() / starts.len().max(1) as f64;
        self.prove_all(problem, limits, &budget, starts, &record)?.into_iter().map(solution).collect()
    }

    fn choose(
        &self,
        problem: &Problem,
        criterion: &Criterion,
        limits: &Limits,
        control: &Control,
    ) -> Result<Solution, Error> {
        self.check_solvable(problem)?;
        let (started, budget) = (Instant::now(), Budget::start(limits, control));
        let mut ledger = Ledger::new(problem.candidates.nbest, TOLERANCE, Some(criterion));
        warm_start(problem, &budget).into_iter().flatten().for_each(|entry| ledger.offer(entry));
        let mut record = Record::default();
        record.seconds = started.elapsed().as_secs_f64();
        record.observe(&ledger, f64::NEG_INFINITY);
        let starts =
            questions_by_width(&problem.candidates).map(|question| (question, ledger.clone())).collect();
        let proofs = self.prove_all(problem, limits, &budget, starts, &record)?;
        record.nodes = proofs.iter().map(|proof| proof.record.nodes).sum();
        record.seconds = started.elapsed().as_secs_f64();
        let joined = proofs.into_iter().reduce(Proof::joined);
        let mut proof = joined.ok_or_else(|| Error::invalid("there are no sizes to choose among"))?;
        proof.record = record;
        solution(proof)
    }
}

impl Highs {
    fn check(&self, problem: &Problem) -> Result<(), Error> {
        let p = problem.data.p();
        if p > MOST_COLUMNS {
            let message =
                format!("the mixed-integer model is dense and takes at most {MOST_COLUMNS} columns, not {p}");
            return Err(Error::invalid(message));
        }
        match self.big_m {
            Some(bound) if !(bound.is_finite() && bound > 0.0) => {
                Err(Error::invalid("big-M must be finite and positive"))
            }
            _ => Ok(()),
        }
    }

    fn check_solvable(&self, problem: &Problem) -> Result<(), Error> {
        if cfg!(not(feature = "highs")) {
            return Err(Error::invalid(
                "this build has no HiGHS: build with the feature `highs`, which is a default",
            ));
        }
        self.check(problem)
    }

    /// Runs the proofs in parallel, starting them in order so that a limit goes to the easiest first.
    fn prove_all<'a>(
        &self,
        problem: &Problem,
        limits: &Limits,
        budget: &Budget,
        starts: Vec<(Question, Ledger<'a>)>,
        record: &Record,
    ) -> Result<Vec<Proof<'a>>, Error> {
        let (total, done) = (starts.len(), AtomicUsize::new(0));
        let most_nodes =
            limits.work.map_or(u64::MAX, |units| (units * NODES_PER_UNIT / total as f64).ceil() as u64);
        let (setting, bound) =
            (Setting { highs: self, problem, budget, most_nodes }, full_fit(problem, budget));
        let prove = |(index, (question, ledger))| {
            let proof = Proof::run(&setting, question, ledger, record.clone(), bound);
            budget.control().report(Progress {
                unit: "sizes",
                done: done.fetch_add(1, Ordering::Relaxed) + 1,
                total,
            });
            (index, proof)
        };
        let mut proofs: Vec<(usize, _)> = starts.into_iter().enumerate().par_bridge().map(prove).collect();
        proofs.sort_unstable_by_key(|&(index, _)| index);
        proofs.into_iter().map(|(_, proof)| proof).collect()
    }

    /// The bound to assume on each column's coefficient, on the quadratic's scale: the caller's, or else twice
    /// the largest coefficient at the centre.
    fn assumed_bounds(&self, data: &Standardised, quadratic: &Quadratic, scale: f64) -> Vec<f64> {
        let default = 2.0 * quadratic.centre.iter().fold(0.0, |most: f64, b| most.max(b.abs()));
        let bound = |own: &Scale| {
            self.big_m.map_or(default, |bound| bound * (own.length / data.y_scale().length) * scale)
        };
        data.scales().iter().map(bound).collect()
    }
}

/// Good subsets of each size, refitted.
fn warm_start(problem: &Problem, budget: &Budget) -> Vec<Vec<Entry>> {
    let Candidates { terms, forced, sizes, .. } = &problem.candidates;
    if sizes.is_empty() {
        return Vec::new();
    }
    let free = FreeTerms::new(problem, false);
    let mut search = LocalSearch::start(problem, &free);
    let effort =
        |(index, size): (usize, &usize)| (index, (WARM_START_WORK * terms.len() * size.min(&15)) as u64);
    let has_choice = |&(_, size): &(usize, &usize)| (1..free.useful().len()).contains(&(size - forced.len()));
    let efforts: Vec<_> = sizes.iter().enumerate().filter(has_choice).map(effort).collect();
    search.improve(&efforts, &budget.halt(0.0));
    let refitted = |index| search.subsets(index).map(|terms| Entry::least_squares(problem, terms)).collect();
    (0..sizes.len()).into_par_iter().map(refitted).collect()
}

/// The objective with every column in, which no subset is below, or 0 where that would take long.
fn full_fit(problem: &Problem, budget: &Budget) -> f64 {
    let (n, p) = (problem.data.n(), problem.data.p());
    if (n + p) * p * p > FULL_FIT_WORK || budget.exhausted(0.0).is_some() {
        return 0.0;
    }
    let full = Entry::least_squares(problem, (0..problem.candidates.terms.len()).collect());
    (full.low.sqrt() - DEPENDENT_GAIN * problem.data.y_scale().length).max(0.0).powi(2)
}

/// Every pair of a size and a number of columns that some subset has.
fn questions_by_width(candidates: &Candidates) -> impl Iterator<Item = Question> {
    let Candidates { terms, forced, sizes, .. } = candidates;
    let mut reached = BTreeSet::from([(forced.len(), candidates.columns_of(forced).len())]);
    let largest = sizes.last().copied().unwrap_or(0);
    for (_, term) in terms.iter().enumerate().filter(|(index, _)| !forced.contains(index)) {
        let grown = reached
            .iter()
            .filter(|(size, _)| *size < largest)
            .map(|(size, width)| (size + 1, width + term.len()));
        reached.extend(grown.collect::<Vec<_>>());
    }
    reached
        .into_iter()
        .filter(|(size, _)| sizes.contains(size))
        .map(|(size, width)| Question { size, width: Some(width) })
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

fn solution(proof: Proof) -> Result<Solution, Error> {
    let Proof { ledger, record, floor, floor_within_bounds, bounds, status, .. } = proof;
    let rounding_decides = status == Some(Status::OptimalWithinBounds) && !ledger.is_decisive();
    let status = if rounding_decides { Some(Status::Imprecise) } else { status };
    let solution = record.conclude(&ledger, floor, status);
    let mut solution = solution.ok_or_else(|| Error::Backend("the search found no subset".into()))?;
    let certificate = &mut solution.certificate;
    certificate.coefficient_bounds = bounds;
    certificate.lower_bound_within_bounds = floor_within_bounds.map(|floor| ledger.lower_bound(floor));
    if status == Some(Status::OptimalWithinBounds) {
        certificate.seconds_to_proof = Some(certificate.seconds);
    }
    Ok(solution)
}
