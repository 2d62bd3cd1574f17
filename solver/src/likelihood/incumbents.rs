//! Good subsets of each size, from forward selection and exchanges.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::design::Design;
use super::exchange::Candidate;
use super::fit::{Coefficients, Fitter};
use crate::Question;
use crate::search::{Entry, Halt, Heuristic, Request};

/// The shaken starts in a row that must fail before a size is left alone.
const PATIENCE: u32 = 12;
/// Under a criterion, forward selection stops this many terms after its best score.
const OVERSHOOT: usize = 5;

pub(super) struct Incumbents<'a> {
    design: &'a Design<'a>,
    /// By size, from the forced terms alone up: the best subset, and the starts that have failed to beat it.
    best: Vec<(Candidate, u32)>,
    work: u64,
}

impl<'a> Incumbents<'a> {
    /// Forward selection from the forced terms, for as long as some question could use a larger subset.
    pub fn start(design: &'a Design<'a>, questions: &[Question], halt: &Halt) -> Self {
        let (fitter, forced) = (&mut Fitter::new(design, halt), design.candidates.forced.clone());
        let mut path = vec![Candidate::new(fitter, forced, &Coefficients::default(), f64::INFINITY)];
        let wants_more = |question: &Question, path: &[Candidate]| {
            let score = |candidate: &Candidate| {
                let (criterion, rank) = (question.criterion.as_ref(), design.width(&candidate.terms));
                criterion.map_or(candidate.objective, |criterion| criterion.score(candidate.objective, rank))
            };
            let allowed = path.iter().filter(|candidate| question.allows(candidate.terms.len()));
            let (best, size) =
                (allowed.min_by(|a, b| score(a).total_cmp(&score(b))), path[path.len() - 1].terms.len());
            Some(&size) < question.sizes.last() && best.is_none_or(|best| size < best.terms.len() + OVERSHOOT)
        };
        while questions.iter().any(|question| wants_more(question, &path))
            && let Some(next) = path[path.len() - 1].grown(fitter, &[], f64::INFINITY)
        {
            path.push(next);
        }
        Self {
            design,
            best: path.into_iter().map(|candidate| (candidate, 0)).collect(),
            work: fitter.newton.work,
        }
    }

    /// The free terms, those that would add most to the forced ones first.
    pub fn most_promising(&self, fitter: &mut Fitter) -> Vec<usize> {
        self.best[0].0.entrants(fitter)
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
    fn work(&self) -> u64 {
        self.work
    }

    /// One descent for each size that is wanted.
    fn improve(&mut self, requests: &[Request], work_left: f64, halt: &Halt) -> bool {
        let is_open = |&index: &usize| {
            let (candidate, failures) = &self.best[index];
            *failures < PATIENCE
                && requests.iter().any(|request| request.question.allows(candidate.terms.len()))
        };
        let open: Vec<usize> = (0..self.best.len()).filter(is_open).collect();
        let allowance = (work_left / (2 * open.len()) as f64) as u64;
        let descend = |&index: &usize| {
            let mut fitter = Fitter::new(self.design, halt);
            let found = self.next_start(index, &mut fitter).descended(&mut fitter, allowance);
            (found, fitter.newton.work + 1)
        };
        let results: Vec<(Candidate, u64)> = open.par_iter().with_max_len(1).map(descend).collect();
        for (&index, (found, work)) in open.iter().zip(results) {
            self.work += work;
            let (own, failures) = &mut self.best[index];
            *failures += 1;
            if found.beats(own) {
                (*own, *failures) = (found, 0);
            }
        }
        !open.is_empty()
    }

    fn subsets(&self) -> Vec<Vec<usize>> {
        self.best.iter().map(|(candidate, _)| candidate.terms.clone()).collect()
    }

    fn fit(&self, terms: Vec<usize>) -> Entry {
        let known = self.best.iter().find(|(candidate, _)| candidate.terms == terms);
        let zeros = || Coefficients::default().on(self.design.columns_of(&terms));
        let start = known.map_or_else(zeros, |(candidate, _)| candidate.coefficients.clone());
        // An answer is owed for each size, so these few fits run to their end whatever the limits.
        Fitter::new(self.design, &|| false).entry(terms, start)
    }
}
