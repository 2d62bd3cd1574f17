//! Good subsets of each size, from forward selection and exchanges.

use std::ops::RangeInclusive;
use std::time::Instant;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::design::Design;
use super::exchange::Candidate;
use super::fit::{Coefficients, Fitter};
use crate::search::{Budget, Entry, Halt, Heuristic, Request};
use crate::{Question, Subset, effort};

/// The shaken starts in a row that must fail before a size is left alone.
const PATIENCE: u32 = 30;
/// Under a criterion, the sizes within this many terms of the best are searched too.
const NEAR: usize = 5;
/// With more terms than this, a poor first subset costs the proof more than a few passes of exchanges do.
const FEW_TERMS: usize = 16;
const FIRST_PASSES: usize = 2;
/// The share of the limits that the first subsets may take, and the seconds that they get in any case.
const FIRST_SHARE: f64 = 0.25;
const LEAST_SECONDS: f64 = 0.02;

pub(super) struct Incumbents<'a> {
    design: &'a Design<'a>,
    /// By size, from the forced terms alone up: the best subset, and the starts that have failed to beat it.
    best: Vec<(Candidate, u32)>,
    work: u64,
}

impl<'a> Incumbents<'a> {
    /// Forward selection from the forced terms, for as long as some question could use a larger subset. If proofs may
    /// be slow, exchanges follow at once.
    pub fn start(design: &'a Design<'a>, questions: &[Question], budget: &Budget) -> Self {
        let (started, control) = (Instant::now(), budget.control());
        let (seconds, work) = (FIRST_SHARE * budget.seconds_left(0.0), FIRST_SHARE * budget.work_left());
        let halt =
            || control.is_interrupted() || started.elapsed().as_secs_f64() > seconds.max(LEAST_SECONDS);
        let (fitter, forced) = (&mut Fitter::new(design, &halt), design.candidates.forced.clone());
        let first = Candidate::new(fitter, forced, &Coefficients::default(), f64::INFINITY);
        let mut incumbents = Self { design, best: vec![(first, 0)], work: 0 };
        let questions = Vec::from_iter(questions);
        incumbents.extend(&questions, work.max(LEAST_SECONDS * effort::UNIT), fitter);
        incumbents.work = fitter.newton.work;
        for _ in (0..FIRST_PASSES).filter(|_| design.candidates.terms.len() > FEW_TERMS) {
            incumbents.descend(&questions, 1, work - incumbents.work as f64, &halt);
        }
        incumbents
    }

    /// The sizes, as places in `best`, that could answer the question: its own, or those near the best by its score.
    fn wanted_by(&self, question: &Question) -> RangeInclusive<usize> {
        let forced = self.design.candidates.forced.len();
        let score = |(candidate, _): &(Candidate, u32)| {
            let (criterion, rank) = (question.criterion.as_ref(), self.design.width(&candidate.terms));
            criterion.map_or(candidate.objective, |criterion| criterion.score(candidate.objective, rank))
        };
        let allowed = self
            .best
            .iter()
            .filter(|(candidate, _)| candidate.broken == 0 && question.allows(candidate.terms.len()));
        let best = allowed
            .min_by(|a, b| score(a).total_cmp(&score(b)))
            .map_or(question.sizes[0], |best| best.0.terms.len());
        let (fewest, most) = (
            question.sizes[0].max(best.saturating_sub(NEAR)),
            question.sizes[question.sizes.len() - 1].min(best + NEAR),
        );
        fewest - forced..=most - forced
    }

    /// Adds the sizes that are wanted. Once the time or `work` is spent, terms are added without a fit.
    fn extend(&mut self, questions: &[&Question], work: f64, fitter: &mut Fitter) {
        let mut unfitted = Vec::new();
        while questions.iter().any(|question| *self.wanted_by(question).end() >= self.best.len()) {
            let (last, is_spent) = (
                &self.best[self.best.len() - 1].0,
                (fitter.newton.halt)() || fitter.newton.work as f64 > work,
            );
            if is_spent && unfitted.is_empty() {
                unfitted = last.entrants(fitter).into_iter().rev().collect();
            }
            let next = if is_spent {
                unfitted.pop().map(|term| last.padded(term))
            } else {
                last.grown(fitter, &[], f64::INFINITY)
            };
            let Some(next) = next else { return };
            self.best.push((next, 0));
        }
    }

    /// One descent for each size that is wanted, and has failed less often than this. False if there is none.
    fn descend(&mut self, questions: &[&Question], patience: u32, work_left: f64, halt: &Halt) -> bool {
        let wanted: Vec<_> = questions.iter().map(|question| self.wanted_by(question)).collect();
        let is_open = |index: &usize| {
            self.best[*index].1 < patience && wanted.iter().any(|sizes| sizes.contains(index))
        };
        let open: Vec<usize> = (0..self.best.len()).filter(is_open).collect();
        let allowance = (work_left / (2 * open.len()) as f64) as u64;
        let descend = |&index: &usize| {
            let (mut fitter, own) = (Fitter::new(self.design, halt), &self.best[index].0);
            let iteration = effort::information(self.design.data.n(), self.design.width(&own.terms));
            let is_affordable = !halt() && iteration * own.terms.len() as u64 <= allowance;
            let found =
                is_affordable.then(|| self.next_start(index, &mut fitter).descended(&mut fitter, allowance));
            (found, fitter.newton.work + 1)
        };
        let results: Vec<_> = open.par_iter().with_max_len(1).map(descend).collect();
        for (&index, (found, work)) in open.iter().zip(results) {
            let (own, failures) = &mut self.best[index];
            (self.work, *failures) = (self.work + work, *failures + 1);
            if let Some(better) = found.filter(|found| found.beats(own)) {
                (*own, *failures) = (better, 0);
            }
        }
        !open.is_empty()
    }

    /// A neighbouring size's subset if that gives a better one, otherwise the size's own, shaken if it has failed.
    fn next_start(&self, index: usize, fitter: &mut Fitter) -> Candidate {
        let (own, failures) = &self.best[index];
        let from_below =
            index.checked_sub(1).and_then(|below| self.best[below].0.grown(fitter, &[], own.objective));
        let from_above = self.best.get(index + 1).and_then(|above| above.0.shrunk(fitter));
        let borrowed = from_below.into_iter().chain(from_above).find(|other| other.beats(own));
        let mut random = ChaCha8Rng::seed_from_u64(self.work + index as u64);
        let shaken = || if *failures > 0 { own.shaken(fitter, &mut random) } else { None };
        borrowed.or_else(shaken).unwrap_or_else(|| own.clone())
    }
}

impl Heuristic for Incumbents<'_> {
    /// Each exchange takes a fit, so a small share would leave the largest sizes unsearched for many seconds.
    const LATE_RATIO: f64 = 0.2;

    fn work(&self) -> u64 {
        self.work
    }

    fn improve(&mut self, requests: &[Request], work_left: f64, halt: &Halt) -> bool {
        let (questions, fitter) = (
            Vec::from_iter(requests.iter().map(|request| request.question)),
            &mut Fitter::new(self.design, halt),
        );
        self.extend(&questions, work_left, fitter);
        // The tree may have found better ones.
        for Subset { terms, objective } in requests.iter().map(|request| &request.best.subset) {
            let own = self.best.get_mut(terms.len() - self.design.candidates.forced.len());
            if let Some(own) =
                own.filter(|own| own.0.terms != *terms && (own.0.broken > 0 || *objective < own.0.objective))
            {
                let found = Candidate::new(fitter, terms.clone(), &own.0.coefficients, f64::INFINITY);
                *own = (Candidate { objective: *objective, ..found }, 0);
            }
        }
        self.work += fitter.newton.work;
        self.descend(&questions, PATIENCE, work_left, halt)
    }

    fn subsets(&self) -> Vec<Vec<usize>> {
        self.best.iter().map(|(candidate, _)| candidate.terms.clone()).collect()
    }

    fn fit(&self, terms: Vec<usize>) -> Entry {
        let known = self.best.iter().find(|(candidate, _)| candidate.terms == terms);
        let near = known.map(|(candidate, _)| candidate.coefficients.clone());
        let start = near.unwrap_or_default().on(self.design.columns_of(&terms));
        // An answer is owed for each size, so these few fits run to their end whatever the limits.
        Fitter::new(self.design, &|| false).entry(terms, start)
    }
}
