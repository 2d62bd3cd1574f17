//! The tabu searches of several sizes, which start from forward selection and borrow from each other.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::shortlist::Shortlist;
use super::tabu::{Found, Walk, keep_best};
use crate::presolve::FreeTerms;
use crate::search::Halt;
use crate::{Problem, effort};

/// Steps without improvement after which the first descent at a size ends.
const FIRST_PATIENCE: usize = 3;
/// The most effort that the first descents take together.
const FIRST_WORK: u64 = 20_000_000;
/// On wide simulated data, the effort at which a size reached its best known subset was at most about this for
/// each candidate term, times the second for each term chosen.
const QUOTA_PER_TERM: f64 = 40.0;
const QUOTA_GROWTH: f64 = 2.8;
/// More sizes than this share the effort that so many would have had.
const USUAL_SIZES: f64 = 15.0;

/// The best subsets found so far for some sizes of a problem.
pub(super) struct SizeSearch<'a> {
    problem: &'a Problem<'a>,
    free: &'a FreeTerms,
    pub(super) shortlist: Shortlist,
    pub(super) sizes: Vec<usize>,
    /// For each size, the best subsets by their free terms' indices in the problem, and the effort that it has had.
    pub(super) found: Vec<Vec<Found>>,
    pub(super) searched: Vec<u64>,
    passes: u64,
    pub(super) work: u64,
}

impl<'a> SizeSearch<'a> {
    /// Forward selection, then exchanges at each size for as long as they help. The shortlist has room for subsets
    /// of the `largest` size.
    pub(super) fn start(
        problem: &'a Problem<'a>,
        free: &'a FreeTerms,
        sizes: Vec<usize>,
        largest: usize,
        halt: &Halt,
    ) -> Self {
        let (count, forced) = (sizes.len(), problem.candidates.forced.len());
        let shortlist = if problem.data.has_small_gram() {
            Shortlist::new(problem, free.useful().to_vec())
        } else {
            Shortlist::around(problem, free.useful(), &[Vec::new()], largest - forced)
        };
        let mut forward = Walk::new(&shortlist, sizes.last().map_or(0, |size| size - forced), 1);
        forward.grow_from_nothing();
        let starts: Vec<Found> = sizes.iter().map(|size| forward.grow_to(size - forced)).collect();
        let (work, found, searched) = (forward.work, vec![Vec::new(); count], vec![0; count]);
        let mut search = Self { problem, free, shortlist, sizes, found, searched, passes: 0, work };
        let patience = FIRST_PATIENCE + 2 * (problem.candidates.nbest - 1);
        search.walk_each(&Vec::from_iter(0..count), |search, index, walk, random| {
            if walk.start_work() > FIRST_WORK / count as u64 || halt() {
                let (rss, mut terms) = starts[index].clone();
                terms.sort_unstable();
                let all = [
                    &problem.candidates.forced[..],
                    &Vec::from_iter(terms.iter().map(|&term| search.shortlist.terms[term])),
                ]
                .concat();
                return walk
                    .found
                    .extend(problem.candidates.constraints.admits(&all).then_some((rss, terms)));
            }
            walk.start_from(&starts[index].1, &[]);
            walk.descend(patience, FIRST_WORK / count as u64, random);
        });
        search
    }

    /// The effort beyond which the search at this size seldom finds anything better.
    pub(super) fn quota(&self, index: usize) -> u64 {
        if !(1..self.free.useful().len()).contains(&self.free_size(index)) {
            return 0;
        }
        let terms = self.problem.candidates.terms.len().min(super::shortlist::PROMISING_TERMS) as f64;
        let wanted = QUOTA_PER_TERM * terms * QUOTA_GROWTH.powi(self.free_size(index) as i32);
        (wanted.min(effort::UNIT) * (USUAL_SIZES / self.sizes.len() as f64).min(1.0)) as u64
    }

    /// Searches on, with the given effort for each listed size. Sizes borrow from their neighbours.
    pub(super) fn improve(&mut self, efforts: &[(usize, u64)], halt: &Halt) {
        let indices: Vec<usize> = efforts.iter().map(|&(index, _)| index).collect();
        efforts.iter().for_each(|&(index, effort)| self.searched[index] += effort);
        if !self.problem.data.has_small_gram() {
            self.renew_shortlist(&indices);
        }
        self.walk_each(&indices, |search, index, walk, random| {
            let neighbours =
                search.found[index.saturating_sub(1)..].iter().take(if index == 0 { 2 } else { 3 });
            let starts: Vec<Vec<usize>> = neighbours
                .map(|found| {
                    found.first().map_or_else(Vec::new, |found| search.shortlist.places_of(&found.1))
                })
                .filter(|start| start.len() <= search.free_size(index) + 2)
                .collect();
            let effort = efforts.iter().find(|effort| effort.0 == index).map_or(0, |effort| effort.1);
            walk.explore(&starts.iter().map(Vec::as_slice).collect::<Vec<_>>(), effort, random, halt);
        });
    }

    /// Takes in a subset that was found by other means, with its objective on the unit scale.
    pub(super) fn adopt(&mut self, terms: &[usize], objective: f64) {
        let free: Vec<usize> =
            terms.iter().copied().filter(|term| self.free.useful().binary_search(term).is_ok()).collect();
        if let Ok(index) = self.sizes.binary_search(&terms.len())
            && free.len() == self.free_size(index)
        {
            keep_best(&mut self.found[index], (objective, free), self.problem.candidates.nbest);
        }
    }

    /// How many terms the search chooses at a size.
    fn free_size(&self, index: usize) -> usize {
        self.sizes[index] - self.problem.candidates.forced.len()
    }

    fn walk_each(&mut self, indices: &[usize], go: impl Fn(&Self, usize, &mut Walk, &mut ChaCha8Rng) + Sync) {
        self.passes += 1;
        let walk = |&index: &usize| {
            let mut walk = Walk::new(&self.shortlist, self.free_size(index), self.problem.candidates.nbest);
            let mut random = ChaCha8Rng::seed_from_u64(self.passes << 32 | self.free_size(index) as u64);
            go(self, index, &mut walk, &mut random);
            (walk.work, walk.found)
        };
        let results: Vec<_> = indices.par_iter().with_max_len(1).map(walk).collect();
        for (&index, (work, found)) in indices.iter().zip(results) {
            self.work += work;
            for (rss, places) in found {
                let terms = places.iter().map(|&place| self.shortlist.terms[place]).collect();
                keep_best(&mut self.found[index], (rss, terms), self.problem.candidates.nbest);
            }
        }
    }

    /// Draws a new shortlist around the best subsets, and around parts of them so that rivals to a member get in.
    fn renew_shortlist(&mut self, indices: &[usize]) {
        let best = |found: &Vec<Found>| found.first().map_or_else(Vec::new, |found| found.1.clone());
        let mut subsets: Vec<Vec<usize>> = self.found.iter().map(best).collect();
        let mut random = ChaCha8Rng::seed_from_u64(self.passes);
        for &index in indices {
            subsets.push(best(&self.found[index]).into_iter().filter(|_| random.random_bool(0.7)).collect());
        }
        self.shortlist = Shortlist::around(self.problem, self.free.useful(), &subsets, 0);
        let (data, columns) = (self.problem.data, self.shortlist.products.gram.count());
        self.work += effort::cross_products(data.n(), data.p(), subsets.len() + 16)
            + effort::cross_products(data.n(), columns, columns / 2);
    }
}
