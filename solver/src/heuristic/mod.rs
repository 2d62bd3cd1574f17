//! Good least-squares subsets without proof: the warm start of both back ends, and the whole answer where a proof
//! is out of reach. Effort is counted and random choices are seeded, so the same problem gives the same subsets.

mod by_score;
mod by_size;
mod shortlist;
mod tableau;
mod tabu;

use rayon::prelude::*;

use self::by_score::ScoreSearch;
use self::by_size::SizeSearch;
use crate::presolve::FreeTerms;
use crate::search::{Entry, Halt, Heuristic, Request};
use crate::{Problem, Question};

/// The effort of one pass for one size or criterion: enough to hide the refits, and short beside any limit.
const PASS_WORK: std::ops::RangeInclusive<u64> = 200_000..=20_000_000;

/// A local search for each question, given the effort that it is likely to repay.
pub(crate) struct Incumbents<'a> {
    problem: &'a Problem<'a>,
    by_size: SizeSearch<'a>,
    by_score: Vec<ScoreSearch<'a>>,
}

impl<'a> Incumbents<'a> {
    /// Finds a first subset for each question. On wide data a criterion is served size by size as well, since
    /// good subsets of neighbouring sizes then have little in common.
    pub(crate) fn start(
        problem: &'a Problem<'a>,
        free: &'a FreeTerms,
        questions: &'a [Question<'a>],
        is_wide: bool,
        halt: &Halt,
    ) -> Self {
        let by_size = questions.iter().filter(|question| is_wide || question.criterion.is_none());
        let mut sizes: Vec<usize> = by_size.flat_map(|question| question.sizes.clone()).collect();
        sizes.sort_unstable();
        sizes.dedup();
        sizes.retain(|size| size - problem.candidates.forced.len() <= free.useful().len());
        let largest = questions.iter().filter_map(|question| question.sizes.last()).max();
        let by_size = SizeSearch::start(problem, free, sizes, largest.copied().unwrap_or(0), halt);
        let start = |question| ScoreSearch::start(problem, question, &by_size.shortlist, halt);
        Self { problem, by_score: questions.par_iter().filter_map(start).collect(), by_size }
    }
}

impl Heuristic for Incumbents<'_> {
    fn work(&self) -> u64 {
        self.by_size.work + self.by_score.iter().map(|search| search.work).sum::<u64>()
    }

    fn improve(&mut self, requests: &[Request], work_left: f64, halt: &Halt) -> bool {
        let total = self.problem.data.total_sum_of_squares();
        for Request { best, .. } in requests {
            self.by_size.adopt(&best.subset.terms, best.subset.objective / total);
        }
        let is_wanted =
            |&(_, size): &(usize, &usize)| requests.iter().any(|request| request.question.allows(*size));
        let wanted: Vec<usize> =
            self.by_size.sizes.iter().enumerate().filter(is_wanted).map(|(at, _)| at).collect();
        let most = (work_left / (wanted.len() + self.by_score.len()) as f64) as u64;
        let pass = |spent: u64, quota: u64| {
            let effort = (spent / 2).clamp(*PASS_WORK.start(), *PASS_WORK.end());
            (spent < quota).then_some(effort.min(quota / 8).min(most) + 1)
        };
        let effort = |&at: &usize| Some((at, pass(self.by_size.searched[at], self.by_size.quota(at))?));
        let efforts: Vec<(usize, u64)> = wanted.iter().filter_map(effort).collect();
        if !efforts.is_empty() {
            self.by_size.improve(&efforts, halt);
        }
        let shortlist = &self.by_size.shortlist;
        let improve = |search: &mut ScoreSearch| {
            let request =
                requests.iter().find(|request| std::ptr::addr_eq(request.question, search.question))?;
            search.improve(shortlist, request.best, pass(search.work, search.quota(shortlist))?, halt);
            Some(())
        };
        self.by_score.par_iter_mut().filter_map(improve).count() + efforts.len() > 0
    }

    fn subsets(&self) -> Vec<Vec<usize>> {
        let by_score = self.by_score.iter().flat_map(|search| &search.found);
        let with_forced = |(_, free): &(f64, Vec<usize>)| {
            let mut terms = [self.problem.candidates.forced.as_slice(), free].concat();
            terms.sort_unstable();
            terms
        };
        by_score.chain(self.by_size.found.iter().flatten()).map(with_forced).collect()
    }

    fn fit(&self, terms: Vec<usize>) -> Entry {
        Entry::least_squares(self.problem, terms)
    }
}
