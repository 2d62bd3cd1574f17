//! Best subset as a mixed-integer model, proved by HiGHS.
//!
//! HiGHS has neither a quadratic objective with integers nor SOS-1 constraints. So `formulation` makes the RSS
//! linear and `model` lowers the SOS-1 pairs to big-M rows, with values that `ellipsoid` proves. For each size,
//! and each of the `cases` of full rank, a `proof` runs `round`s of `screening` and solving. `export` writes the models for other solvers.
#![cfg_attr(not(feature = "highs"), allow(dead_code))]

#[cfg(feature = "highs")]
mod callback;
mod cases;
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
mod settings;

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use self::cases::{Case, Slice};
pub use self::export::{ExportedModel, FileFormat, Formulation};
use self::proof::{Proof, Setting};
pub use self::settings::Highs;
use self::settings::TOLERANCE;
use crate::heuristic::Incumbents;
use crate::presolve::FreeTerms;
use crate::search::{Budget, Entry, Heuristic, Record, Request, SolutionPool};
use crate::{Answer, Backend, Control, Error, Limits, Problem, Progress, Question};

/// The nodes of HiGHS in one unit of a work limit.
const NODES_PER_UNIT: f64 = 1000.0;
/// The warm start's effort for each candidate term and each question: a small part of what HiGHS will take.
const WARM_START_WORK: u64 = 20_000;

impl Backend for Highs {
    fn answer(
        &self,
        problem: &Problem,
        questions: &[Question],
        limits: &Limits,
        control: &Control,
    ) -> Result<Vec<Answer>, Error> {
        self.check_solvable(problem)?;
        Question::put(questions, &problem.candidates, || self.prove(problem, questions, limits, control))
    }
}

impl Highs {
    /// The proofs run in parallel, and start in order so that a limit goes to the first.
    fn prove(
        &self,
        problem: &Problem,
        questions: &[Question],
        limits: &Limits,
        control: &Control,
    ) -> Result<Vec<Answer>, Error> {
        let (candidates, budget) = (&problem.candidates, Budget::start(limits, control));
        let cases = Case::all(problem, self.big_m.is_none(), &budget.halt(0.0));
        let mut entries = warm_start(problem, questions, &budget);
        for question in questions {
            let rivals = question.rivals(candidates, budget.seconds_left(0.0));
            entries.extend(rivals.into_iter().map(|terms| Entry::least_squares(problem, terms)));
        }
        let mut record = Record::default();
        record.seconds = budget.started().elapsed().as_secs_f64() / questions.len() as f64;
        let parts = |(index, question)| {
            cases.iter().flat_map(move |case| case.slices(problem, question)).map(move |slice| (index, slice))
        };
        let parts: Vec<(usize, Slice)> = questions.iter().enumerate().flat_map(parts).collect();
        let (total, done) = (parts.len(), AtomicUsize::new(0));
        let most_nodes =
            limits.work.map_or(u64::MAX, |units| (units * NODES_PER_UNIT / total as f64).ceil() as u64);
        let setting = Setting { highs: self, problem, budget: &budget, most_nodes };
        let prove = |(place, (index, slice)): (usize, (usize, Slice))| {
            let proof =
                Proof::run(&setting, slice, pool(problem, &questions[index], &entries), record.clone())?;
            control.report(Progress { unit: "sizes", done: done.fetch_add(1, Ordering::Relaxed) + 1, total });
            Ok((place, index, proof))
        };
        let mut proofs =
            parts.into_iter().enumerate().par_bridge().map(prove).collect::<Result<Vec<_>, Error>>()?;
        proofs.sort_unstable_by_key(|&(place, ..)| place);
        let mut joined: Vec<Option<Proof>> = questions.iter().map(|_| None).collect();
        for (_, index, proof) in proofs {
            joined[index] = Some(match joined[index].take() {
                Some(earlier) => earlier.joined(proof),
                None => proof,
            });
        }
        let conclude = |proof: Option<Proof>| {
            let Some(mut proof) = proof else { return Answer::Infeasible };
            proof.pool.drop_redundant_terms(|terms| Entry::least_squares(problem, terms));
            proof.answer()
        };
        Ok(joined.into_iter().map(conclude).collect())
    }
}

/// Good subsets for the questions, refitted.
fn warm_start(problem: &Problem, questions: &[Question], budget: &Budget) -> Vec<Entry> {
    let (free, halt) = (FreeTerms::new(problem, questions), budget.halt(0.0));
    let mut search = Incumbents::start(problem, &free, questions, false, &budget.overrun());
    let (mut entries, enough) =
        (Vec::<Entry>::new(), WARM_START_WORK * (problem.candidates.terms.len() * questions.len()) as u64);
    loop {
        let mut fresh = search.subsets();
        fresh.sort_unstable();
        fresh.dedup();
        fresh.retain(|terms| entries.iter().all(|entry| entry.subset.terms != *terms));
        entries.par_extend(fresh.into_par_iter().map(|terms| search.fit(terms)));
        let pools: Vec<_> = questions.iter().map(|question| pool(problem, question, &entries)).collect();
        let requests: Vec<_> = pools
            .iter()
            .filter_map(|pool| Some(Request { question: pool.question(), best: pool.best()? }))
            .collect();
        if search.work() > enough || halt() || !search.improve(&requests, f64::INFINITY, &halt) {
            return entries;
        }
    }
}

/// The best of these subsets by a question.
fn pool<'q>(problem: &'q Problem, question: &'q Question<'q>, entries: &[Entry]) -> SolutionPool<'q> {
    let mut pool = SolutionPool::new(question, &problem.candidates, TOLERANCE);
    entries.iter().for_each(|entry| pool.offer(entry.clone()));
    pool
}
