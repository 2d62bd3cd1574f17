//! Good subsets without proof: the warm start of every back end, and the whole answer where a proof is out
//! of reach. Effort is counted and random choices are seeded, so the same problem gives the same subsets.

mod pool;
mod tableau;
mod tabu;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use self::pool::Pool;
use self::tabu::{Found, Walk, keep_best};
use crate::Problem;
use crate::presolve::FreeTerms;

/// Steps without improvement after which the first descent at a size ends.
const FIRST_PATIENCE: usize = 3;
/// The most effort that the first descents take together.
const FIRST_WORK: u64 = 20_000_000;

/// The best subsets found so far for each size of a problem.
pub(crate) struct LocalSearch<'a> {
    problem: &'a Problem<'a>,
    free: &'a FreeTerms,
    pool: Pool,
    /// For each size, the best subsets by their free terms' indices in the problem.
    found: Vec<Vec<Found>>,
    passes: u64,
    /// Effort spent so far, in rough nanoseconds.
    pub(crate) work: u64,
}

impl<'a> LocalSearch<'a> {
    /// Forward selection, then exchanges at each size for as long as they help.
    pub(crate) fn start(problem: &'a Problem<'a>, free: &'a FreeTerms) -> Self {
        let sizes = problem.candidates.sizes.len();
        let largest =
            problem.candidates.sizes.last().map_or(0, |size| size - problem.candidates.forced.len());
        let pool = if problem.data.has_small_gram() {
            Pool::new(problem, free.useful().to_vec())
        } else {
            Pool::around(problem, free.useful(), &[Vec::new()], largest)
        };
        let mut search = Self { problem, free, pool, found: vec![Vec::new(); sizes], passes: 0, work: 0 };
        let mut forward = Walk::new(&search.pool, largest, 1);
        forward.grow_from_nothing();
        let starts: Vec<Found> = (0..sizes).map(|index| forward.grow_to(search.free_size(index))).collect();
        search.work += forward.work;
        let patience = FIRST_PATIENCE + 2 * (problem.candidates.nbest - 1);
        search.walk_each(&(0..sizes).collect::<Vec<_>>(), |_, index, walk, random| {
            walk.start_from(&starts[index].1, &[]);
            walk.descend(patience, FIRST_WORK / sizes as u64, random);
        });
        search
    }

    /// Searches on, with the given effort for each listed size. Sizes borrow from their neighbours.
    pub(crate) fn improve(&mut self, efforts: &[(usize, u64)], halt: &(dyn Fn() -> bool + Sync)) {
        let indices: Vec<usize> = efforts.iter().map(|&(index, _)| index).collect();
        if !self.problem.data.has_small_gram() {
            self.renew_pool(&indices);
        }
        self.walk_each(&indices, |search, index, walk, random| {
            let neighbours =
                search.found[index.saturating_sub(1)..].iter().take(if index == 0 { 2 } else { 3 });
            let starts: Vec<Vec<usize>> = neighbours
                .map(|found| search.pool.places_of(&found[0].1))
                .filter(|start| start.len() <= search.free_size(index) + 2)
                .collect();
            let effort = efforts.iter().find(|effort| effort.0 == index).map_or(0, |effort| effort.1);
            walk.explore(&starts.iter().map(Vec::as_slice).collect::<Vec<_>>(), effort, random, halt);
        });
    }

    /// The best subsets of the size at `index`, each with all its terms in ascending order.
    pub(crate) fn subsets(&self, index: usize) -> impl Iterator<Item = Vec<usize>> {
        self.found[index].iter().map(move |(_, free)| {
            let mut terms: Vec<usize> = self.problem.candidates.forced.iter().chain(free).copied().collect();
            terms.sort_unstable();
            terms
        })
    }

    /// Takes in a subset that was found by other means, with its objective on the unit scale.
    pub(crate) fn adopt(&mut self, terms: &[usize], objective: f64) {
        let free: Vec<usize> =
            terms.iter().copied().filter(|term| self.free.useful().binary_search(term).is_ok()).collect();
        if let Ok(index) = self.problem.candidates.sizes.binary_search(&terms.len())
            && free.len() == self.free_size(index)
        {
            keep_best(&mut self.found[index], (objective, free), self.problem.candidates.nbest);
        }
    }

    /// How many terms the search chooses at a size.
    fn free_size(&self, index: usize) -> usize {
        self.problem.candidates.sizes[index] - self.problem.candidates.forced.len()
    }

    fn walk_each(&mut self, indices: &[usize], go: impl Fn(&Self, usize, &mut Walk, &mut ChaCha8Rng) + Sync) {
        self.passes += 1;
        let walk = |&index: &usize| {
            let mut walk = Walk::new(&self.pool, self.free_size(index), self.problem.candidates.nbest);
            let mut random = ChaCha8Rng::seed_from_u64(self.passes << 32 | self.free_size(index) as u64);
            go(self, index, &mut walk, &mut random);
            (walk.work, walk.found)
        };
        let results: Vec<_> = indices.par_iter().with_max_len(1).map(walk).collect();
        for (&index, (work, found)) in indices.iter().zip(results) {
            self.work += work;
            for (rss, places) in found {
                let terms = places.iter().map(|&place| self.pool.terms[place]).collect();
                keep_best(&mut self.found[index], (rss, terms), self.problem.candidates.nbest);
            }
        }
    }

    /// Draws a new pool around the best subsets, and around parts of them so that rivals to a member get in.
    fn renew_pool(&mut self, indices: &[usize]) {
        let mut subsets: Vec<Vec<usize>> = self.found.iter().map(|found| found[0].1.clone()).collect();
        let mut random = ChaCha8Rng::seed_from_u64(self.passes);
        for &index in indices {
            let part = self.found[index][0].1.iter().filter(|_| random.random_bool(0.7));
            subsets.push(part.copied().collect());
        }
        self.pool = Pool::around(self.problem, self.free.useful(), &subsets, 0);
        let (data, columns) = (self.problem.data, self.pool.products.gram.count());
        self.work += (data.n() * (data.p() * (subsets.len() + 16) + columns * columns / 2) / 20) as u64;
    }
}
