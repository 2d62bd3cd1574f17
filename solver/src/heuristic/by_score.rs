//! Tabu search on a criterion itself: each step adds, drops or exchanges the term that gives the best score.
//!
//! From the empty model that is two-way stepwise selection, and from the full one backward elimination, until no
//! move helps. The walk then goes on through worse subsets, and starts again from damaged copies of the best.

use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::shortlist::Shortlist;
use super::tableau::{BARRED, Tableau};
use super::tabu::{Found, keep_best};
use crate::algebra::padded::Padded;
use crate::search::{Entry, Halt};
use crate::{Criterion, Problem, Question, Tracker};

/// Steps without a better score after which the first walk ends, and any later one.
const FIRST_PATIENCE: usize = 4;
const PATIENCE: usize = 40;
/// The steps for which a term that has moved must stay.
const TENURE: std::ops::RangeInclusive<usize> = 2..=9;
/// Walks in one pass. The number is fixed, so that threads do not change the result.
const WALKS: u64 = 2;
/// The effort for each pair of columns after which the search seldom finds more, and the most in all.
const QUOTA_PER_PAIR: u64 = 50_000;
const MOST_QUOTA: u64 = 4_000_000_000;

/// The best subsets found by one question's criterion.
pub(super) struct ScoreSearch<'a> {
    problem: &'a Problem<'a>,
    pub(super) question: &'a Question<'a>,
    criterion: &'a Criterion,
    /// Scores, and free terms by their indices in the problem.
    pub(super) found: Vec<Found>,
    passes: u64,
    pub(super) work: u64,
}

impl<'a> ScoreSearch<'a> {
    /// Walks from the forced terms alone. `None` if the question has no criterion.
    pub(super) fn start(
        problem: &'a Problem<'a>,
        question: &'a Question<'a>,
        shortlist: &Shortlist,
        halt: &Halt,
    ) -> Option<Self> {
        let criterion = question.criterion.as_ref()?;
        let mut search = Self { problem, question, criterion, found: Vec::new(), passes: 0, work: 0 };
        let mut walk = Walk::new(&search, shortlist, 0);
        walk.run(&[], &[], FIRST_PATIENCE, halt);
        let outcome = (walk.work, walk.found);
        search.take_in(shortlist, outcome);
        Some(search)
    }

    pub(super) fn quota(&self, shortlist: &Shortlist) -> u64 {
        (QUOTA_PER_PAIR * shortlist.products.gram.count().pow(2) as u64).min(MOST_QUOTA)
    }

    /// Walks on around `best`, the best subset known, for about this much effort.
    pub(super) fn improve(&mut self, shortlist: &Shortlist, best: &Entry, effort: u64, halt: &Halt) {
        let (best, every) =
            (shortlist.places_of(&best.subset.terms), Vec::from_iter(0..shortlist.terms.len()));
        let has_full_model = shortlist.products.gram.count() + 1 < self.problem.data.n();
        let walk = |index: u64| {
            let mut walk = Walk::new(self, shortlist, 1 + self.passes * WALKS + index);
            if self.passes == 0 {
                walk.run(if index == 0 && has_full_model { &every } else { &best }, &[], PATIENCE, halt);
            }
            while walk.work <= effort / WALKS && !halt() {
                let mut start = best.clone();
                start.shuffle(&mut walk.random);
                let banned = start.split_off(walk.random.random_range(0..=best.len()));
                let strangers = walk.random.random_range(0..=every.len().min(best.len() + 2));
                let strangers = rand::seq::index::sample(&mut walk.random, every.len(), strangers);
                start.extend(strangers.iter().filter(|term| !best.contains(term)));
                walk.run(&start, &banned, PATIENCE, halt);
            }
            (walk.work, walk.found)
        };
        let outcomes: Vec<_> = (0..WALKS).into_par_iter().map(walk).collect();
        outcomes.into_iter().for_each(|outcome| self.take_in(shortlist, outcome));
        self.passes += 1;
    }

    fn take_in(&mut self, shortlist: &Shortlist, (work, found): (u64, Vec<Found>)) {
        self.work += work;
        for (score, places) in found {
            let terms = places.iter().map(|&place| shortlist.terms[place]).collect();
            keep_best(&mut self.found, (score, terms), self.problem.candidates.nbest);
        }
    }
}

/// A term to leave and a term to enter, either of which may be absent.
type Move = (Option<usize>, Option<usize>);

struct Walk<'a> {
    search: &'a ScoreSearch<'a>,
    shortlist: &'a Shortlist,
    tableau: Tableau<'a>,
    members: Vec<usize>,
    tracker: Tracker<'a>,
    /// The step until which each term must stay where it is.
    frozen_until: Vec<usize>,
    step: usize,
    barred: Padded,
    random: ChaCha8Rng,
    found: Vec<Found>,
    work: u64,
}

impl<'a> Walk<'a> {
    fn new(search: &'a ScoreSearch<'a>, shortlist: &'a Shortlist, seed: u64) -> Self {
        let columns = shortlist.products.gram.count();
        Self {
            search,
            shortlist,
            tableau: Tableau::new(&shortlist.products, columns.min(32) + 1),
            members: Vec::new(),
            tracker: shortlist.tracker(),
            frozen_until: vec![0; shortlist.terms.len()],
            step: 0,
            barred: Padded::zeros(columns, 1),
            random: ChaCha8Rng::seed_from_u64(seed),
            found: Vec::new(),
            work: 0,
        }
    }

    /// Walks from `start`, with `banned` kept out at first, until `patience` steps in a row bring no better score.
    fn run(&mut self, start: &[usize], banned: &[usize], patience: usize, halt: &Halt) {
        self.tableau.clear();
        self.members.clear();
        self.tracker = self.shortlist.tracker();
        (0..self.shortlist.forced_columns).for_each(|column| self.tableau.add(column));
        start.iter().take_while(|_| !halt()).for_each(|&term| self.make((None, Some(term))));
        self.frozen_until.fill(0);
        banned
            .iter()
            .for_each(|&term| self.frozen_until[term] = self.step + self.random.random_range(0..PATIENCE));
        // A start that is not allowed gets the steps to become so, and a first subset is owed whatever the time.
        let (mut best, mut stalled, mut repairs) = (f64::INFINITY, 0, 0..self.shortlist.terms.len());
        loop {
            let score = self.remember();
            (best, stalled) =
                if score < best - 1e-9 * score.abs() { (score, 0) } else { (best, stalled + 1) };
            let is_repairing = best == f64::INFINITY && repairs.next().is_some();
            let is_owed = is_repairing && self.found.is_empty() && self.search.found.is_empty();
            if !is_owed && (halt() || (stalled > patience && !is_repairing)) {
                return;
            }
            self.step += 1;
            let Some(step) = self.best_move(is_owed && self.tracker.violation() == 0) else { return };
            self.make(step);
        }
    }

    fn size(&self) -> usize {
        self.members.len() + self.search.problem.candidates.forced.len()
    }

    fn largest(&self) -> usize {
        self.search.question.sizes[self.search.question.sizes.len() - 1]
    }

    /// The score once the RSS and the rank have changed by so much.
    fn score(&self, change: f64, rank_change: isize) -> f64 {
        let objective =
            (self.tableau.rss() + change).max(f64::EPSILON) * self.search.problem.data.total_sum_of_squares();
        self.search
            .criterion
            .score(objective, self.tableau.columns().len().saturating_add_signed(rank_change))
    }

    /// The move with the best score. Below the sizes allowed a term must enter, and above them one must leave.
    fn best_move(&mut self, must_grow: bool) -> Option<Move> {
        let (spans, size) = (&self.shortlist.spans, self.size());
        let must_grow = must_grow || size < self.search.question.sizes[0];
        let must_shrink = !must_grow && (size > self.largest() || self.score(0.0, 0) == f64::INFINITY);
        // Fewer broken rules come first. Of moves that all exceed the ranks allowed, the lowest RSS is best.
        let mut moves: Vec<((usize, f64, f64), Move)> = Vec::new();
        let is_free = |term: usize| must_grow || must_shrink || self.frozen_until[term] <= self.step;
        let mut is_member = vec![false; spans.len()];
        self.members.iter().for_each(|&term| is_member[term] = true);
        self.barred.fill(BARRED);
        // A logarithm is dear, and among single columns the greatest gain has the best score.
        let (mut greatest, now) = (f64::MIN, self.tracker.violation());
        for term in (0..spans.len()).filter(|&term| is_free(term)) {
            let span = spans[term].clone();
            if is_member[term] && !must_grow && size > self.search.question.sizes[0] {
                let (loss, rank) = self.tableau.loss_of(span);
                let violation = self.shortlist.violation_after(&mut self.tracker, Some(term), None);
                moves.push(((violation, self.score(loss, -(rank as isize)), loss), (Some(term), None)));
            } else if !is_member[term] && !must_shrink {
                self.barred[span.start] = if span.len() == 1 { 0.0 } else { BARRED };
                let (gain, rank) = self.tableau.gain_of(span);
                let violation = self.shortlist.violation_after(&mut self.tracker, None, Some(term));
                let is_ordinary = rank == 1 && violation == now;
                let is_of_use =
                    if is_ordinary { gain > greatest } else { rank > 0 || must_grow || violation < now };
                if size < self.largest() && is_of_use {
                    greatest = if is_ordinary { gain } else { greatest };
                    moves.push(((violation, self.score(-gain, rank as isize), -gain), (None, Some(term))));
                }
            }
        }
        let mut ceiling = f64::INFINITY;
        for slot in (0..self.tableau.columns().len()).filter(|_| !must_grow && !must_shrink) {
            let leaving =
                self.shortlist.single_term_at[self.tableau.columns()[slot]].filter(|&term| is_free(term));
            if leaving.is_some()
                && let Some((entering, rss)) = self.shortlist.best_exchange(
                    &mut self.tableau,
                    &mut self.tracker,
                    slot,
                    &mut self.barred,
                    ceiling,
                )
            {
                let (violation, change) = (
                    self.shortlist.violation_after(&mut self.tracker, leaving, Some(entering)),
                    rss - self.tableau.rss(),
                );
                moves.push(((violation, self.score(change, 0), change), (leaving, Some(entering))));
                ceiling = rss;
            }
        }
        self.work += self.tableau.step_work() * if self.shortlist.has_groups { 20 } else { 4 };
        moves
            .into_iter()
            .reduce(|best, other| if other.0 < best.0 { other } else { best })
            .map(|(_, step)| step)
    }

    fn make(&mut self, (leaving, entering): Move) {
        let spans = &self.shortlist.spans;
        if let Some(term) = leaving {
            self.members.retain(|&member| member != term);
            self.tracker.remove(self.shortlist.terms[term]);
            spans[term].clone().for_each(|column| self.tableau.remove(column));
            // Columns that were aliased with the term may count now.
            let columns = || self.members.iter().flat_map(|&member| spans[member].clone());
            if columns().count() + self.shortlist.forced_columns > self.tableau.columns().len() {
                columns().for_each(|column| self.tableau.add(column));
            }
        }
        if let Some(term) = entering {
            self.members.push(term);
            self.tracker.add(self.shortlist.terms[term]);
            spans[term].clone().for_each(|column| self.tableau.add(column));
        }
        for term in leaving.into_iter().chain(entering) {
            self.frozen_until[term] = self.step + self.random.random_range(TENURE);
            self.work += 2 * self.tableau.step_work() * spans[term].len() as u64;
        }
    }

    /// Notes the subset in hand, and gives its score: infinite if it is not allowed.
    fn remember(&mut self) -> f64 {
        if !self.search.question.allows(self.size()) || self.tracker.violation() > 0 {
            return f64::INFINITY;
        }
        let (score, keep) = (self.score(0.0, 0), self.search.problem.candidates.nbest);
        if self.found.get(keep - 1).is_none_or(|(worst, _)| score < *worst) {
            let mut terms = self.members.clone();
            terms.sort_unstable();
            keep_best(&mut self.found, (score, terms), keep);
        }
        score
    }
}
