//! Tabu search (Glover 1989) among the subsets of one size.
//!
//! Each step makes the best exchange of a term, even a worsening one; a term that has just moved may not move
//! back for a few steps. When that stalls, the walk starts again from a damaged copy of its best subset.

use std::ops::Range;

use rand::Rng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::shortlist::Shortlist;
use super::tableau::{BARRED, Tableau};
use crate::algebra::padded::Padded;
use crate::{Tracker, effort};

/// Steps without a new best for the current start, for each term, before starting again.
const PATIENCE: usize = 6;
/// A new start takes in this many random terms, and bans at most this many old ones for these steps a term.
const STRANGERS: usize = 8;
const MOST_BANNED: usize = 4;
const BAN_STEPS: usize = 4;

/// A subset, by its free terms in the shortlist, and its RSS as cross-products give it.
pub(super) type Found = (f64, Vec<usize>);

pub(super) struct Walk<'a> {
    shortlist: &'a Shortlist,
    tableau: Tableau<'a>,
    /// How many free terms a subset has.
    size: usize,
    members: Vec<usize>,
    tracker: Tracker<'a>,
    barred: Padded,
    /// The step until which each term must stay where it is.
    frozen_until: Vec<usize>,
    /// Terms that have left and are still barred.
    resting: Vec<usize>,
    step: usize,
    keep: usize,
    /// The best subsets seen, best first.
    pub(super) found: Vec<Found>,
    pub(super) work: u64,
}

impl<'a> Walk<'a> {
    /// A walk among subsets of `size` free terms that remembers the `keep` best.
    pub(super) fn new(shortlist: &'a Shortlist, size: usize, keep: usize) -> Self {
        Self {
            shortlist,
            tableau: Tableau::new(&shortlist.products, shortlist.most_columns(size).min(32)),
            size,
            members: Vec::new(),
            tracker: shortlist.tracker(),
            barred: Padded::zeros(shortlist.products.gram.count(), 1),
            frozen_until: vec![0; shortlist.terms.len()],
            resting: Vec::new(),
            step: 0,
            keep,
            found: Vec::new(),
            work: 0,
        }
    }

    /// Moves to the given terms, then greedily to the right size. The `banned` terms stay out for a while.
    pub(super) fn start_from(&mut self, terms: &[usize], banned: &[usize]) {
        self.tableau.clear();
        self.members.clear();
        self.tracker = self.shortlist.tracker();
        self.resting.clear();
        self.frozen_until.fill(0);
        self.barred.fill(BARRED);
        self.shortlist
            .spans
            .iter()
            .filter(|span| span.len() == 1)
            .for_each(|span| self.barred[span.start] = 0.0);
        self.add_columns(0..self.shortlist.forced_columns);
        terms.iter().for_each(|&term| self.enter(term));
        for &term in banned {
            self.set_barred(term, true);
            self.rest(term, BAN_STEPS * self.size);
        }
        while self.members.len() > self.size {
            let members = self.members.clone();
            let losses: Vec<f64> = members.iter().map(|&term| self.rss_without(term)).collect();
            let cheapest = (0..members.len()).min_by(|&a, &b| losses[a].total_cmp(&losses[b]));
            self.leave(members[cheapest.unwrap_or(0)], 0);
        }
        self.fill();
    }

    /// About the effort of that move.
    pub(super) fn start_work(&self) -> u64 {
        self.size as u64 * effort::tableau_step(self.barred.len(), self.size)
    }

    /// Moves to the subset with no free terms.
    pub(super) fn grow_from_nothing(&mut self) {
        self.size = 0;
        self.start_from(&[], &[]);
    }

    /// Takes the subset in hand to a larger size by greedy steps, as forward selection does.
    pub(super) fn grow_to(&mut self, size: usize) -> Found {
        self.size = size;
        self.fill();
        (self.tableau.rss(), self.members.clone())
    }

    /// Walks until `patience` steps in a row bring no improvement, or `work` reaches `allowance`.
    pub(super) fn descend(&mut self, patience: usize, allowance: u64, random: &mut ChaCha8Rng) {
        let (mut best, mut stalled) = (self.tableau.rss(), 0);
        while stalled < patience && self.work < allowance && self.exchange(random) {
            self.remember();
            stalled += 1;
            if self.tableau.rss() < best * (1.0 - 1e-12) {
                (best, stalled) = (self.tableau.rss(), 0);
            }
        }
    }

    /// Walks from each start in turn, and then from damaged copies of them, until the allowance is spent.
    pub(super) fn explore(
        &mut self,
        starts: &[&[usize]],
        allowance: u64,
        random: &mut ChaCha8Rng,
        halt: &dyn Fn() -> bool,
    ) {
        let mut fresh = starts.iter();
        while self.work < allowance && !halt() {
            if let Some(start) = fresh.next() {
                self.start_from(start, &[]);
            } else {
                let own =
                    self.found.first().map(|(_, terms)| terms.as_slice()).filter(|_| random.random_bool(0.5));
                let mut terms = own.unwrap_or(starts[random.random_range(0..starts.len())]).to_vec();
                terms.shuffle(random);
                let kept = random.random_range(0..=terms.len().min(self.size) * 2 / 3);
                // Banning some of what was dropped keeps the walk from sliding back into the valley it left.
                let mut banned = terms.split_off(kept);
                banned.truncate(
                    random.random_range(0..=MOST_BANNED).min(self.shortlist.terms.len() - self.size),
                );
                for _ in 0..STRANGERS {
                    let stranger = random.random_range(0..self.shortlist.terms.len());
                    if terms.len() < self.size && !terms.contains(&stranger) && !banned.contains(&stranger) {
                        terms.push(stranger);
                    }
                }
                self.start_from(&terms, &banned);
            }
            self.descend(PATIENCE * self.size, allowance, random);
            self.work += self.tableau.step_work();
        }
    }

    /// One step of the walk. False if no move is left.
    fn exchange(&mut self, random: &mut ChaCha8Rng) -> bool {
        self.step += 1;
        while let Some(place) = self.resting.iter().position(|&term| self.frozen_until[term] <= self.step) {
            let term = self.resting.swap_remove(place);
            self.set_barred(term, false);
        }
        let outside = self.shortlist.terms.len() - self.size;
        if self.size == 0 || outside <= self.resting.len() {
            return false;
        }
        let rest = random.random_range(2..=self.size + 6).min(outside);
        // Exchanges of whole groups cannot be priced at once, so they are drawn at random, as are repairs.
        if (self.shortlist.has_groups && random.random_bool(0.5)) || self.tracker.violation() > 0 {
            self.leave(self.members[random.random_range(0..self.size)], rest);
            self.fill();
            return true;
        }
        let (mut best, mut ceiling) = (None, f64::INFINITY);
        for slot in 0..self.tableau.columns().len() {
            let Some(term) = self.shortlist.single_term_at[self.tableau.columns()[slot]] else { continue };
            if self.frozen_until[term] <= self.step
                && let Some((entering, rss)) = self.shortlist.best_exchange(
                    &mut self.tableau,
                    &mut self.tracker,
                    slot,
                    &mut self.barred,
                    ceiling,
                )
            {
                (best, ceiling) = (Some((term, entering)), rss);
            }
        }
        self.work += 2 * self.tableau.step_work();
        let Some((leaving, entering)) = best else { return self.shortlist.has_groups };
        self.leave(leaving, rest);
        self.enter(entering);
        self.frozen_until[entering] = self.step + 1 + random.random_range(0..=self.size / 3);
        true
    }

    /// Adds the terms that break the fewest rules and lower the RSS most, until the subset is full.
    fn fill(&mut self) {
        while self.members.len() < self.size {
            let mut best = (usize::MAX, f64::NEG_INFINITY, 0);
            for (term, span) in self.shortlist.spans.iter().enumerate() {
                let gain = if span.len() == 1 {
                    if self.barred[span.start] == 0.0 { self.tableau.gain(span.start) } else { continue }
                } else if self.members.contains(&term) || self.resting.contains(&term) {
                    continue;
                } else {
                    self.group_gain(term)
                };
                // A gain that rounding has spoilt still leaves its term eligible.
                let violation = self.shortlist.violation_after(&mut self.tracker, None, Some(term));
                if violation < best.0 || (violation == best.0 && gain.max(0.0) > best.1) {
                    best = (violation, gain.max(0.0), term);
                }
            }
            self.work += 2 * self.shortlist.spans.len() as u64;
            self.enter(best.2);
        }
        self.remember();
    }

    fn group_gain(&mut self, term: usize) -> f64 {
        let span = self.shortlist.spans[term].clone();
        self.work += effort::rank_one(self.tableau.columns().len(), span.len().pow(2));
        self.tableau.gain_of(span).0
    }

    fn rss_without(&mut self, term: usize) -> f64 {
        self.remove_columns(self.shortlist.spans[term].clone());
        let rss = self.tableau.rss();
        self.add_columns(self.shortlist.spans[term].clone());
        rss
    }

    fn enter(&mut self, term: usize) {
        self.members.push(term);
        self.tracker.add(self.shortlist.terms[term]);
        self.set_barred(term, true);
        self.add_columns(self.shortlist.spans[term].clone());
    }

    /// Takes a term out, and keeps it out for `rest` steps.
    fn leave(&mut self, term: usize, rest: usize) {
        self.members.retain(|&member| member != term);
        self.tracker.remove(self.shortlist.terms[term]);
        self.remove_columns(self.shortlist.spans[term].clone());
        if rest > 0 { self.rest(term, rest) } else { self.set_barred(term, false) }
    }

    fn rest(&mut self, term: usize, steps: usize) {
        self.frozen_until[term] = self.step + steps;
        self.resting.push(term);
    }

    fn set_barred(&mut self, term: usize, barred: bool) {
        let span = &self.shortlist.spans[term];
        self.barred[span.start] = if barred || span.len() > 1 { BARRED } else { 0.0 };
    }

    fn add_columns(&mut self, columns: Range<usize>) {
        self.work += 2 * self.tableau.step_work() * columns.len() as u64;
        columns.for_each(|column| self.tableau.add(column));
    }

    fn remove_columns(&mut self, columns: Range<usize>) {
        self.work += self.tableau.step_work() * columns.len() as u64;
        columns.for_each(|column| self.tableau.remove(column));
    }

    fn remember(&mut self) {
        let rss = self.tableau.rss();
        if self.tracker.violation() > 0
            || self.found.get(self.keep - 1).is_some_and(|(worst, _)| rss.is_nan() || rss >= *worst)
        {
            return;
        }
        let mut terms = self.members.clone();
        terms.sort_unstable();
        keep_best(&mut self.found, (rss, terms), self.keep);
    }
}

/// Puts a subset in its place in a list of the `keep` best, unless it is there already.
pub(super) fn keep_best(list: &mut Vec<Found>, (rss, terms): Found, keep: usize) {
    if list.iter().all(|(_, known)| *known != terms) {
        list.insert(list.partition_point(|(known, _)| *known <= rss), (rss, terms));
        list.truncate(keep);
    }
}
