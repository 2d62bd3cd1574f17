//! Good subsets without proof: forward selection, then exchanges of one term for another, from shaken starts.
//!
//! Candidates to enter are ranked by a score test that ignores the rows' weights, so that all terms together
//! cost one pass over the data. Only the first few are fitted.

use rand::Rng;
use rand::seq::IndexedRandom;

use super::design::Design;
use super::fit::{Coefficients, Fitter};
use super::newton::Regression;
use super::rough_fit::RoughFit;
use crate::algebra::add_scaled;
use crate::effort;

/// The candidates fitted for each term that enters.
const FITTED: usize = 2;
/// A column with less than this of its squared length outside a subset is taken to add nothing.
const LEAST_REMAINDER: f64 = 1e-9;
/// The least relative gain that counts, being more than a rough fit's error.
const LEAST_GAIN: f64 = 1e-6;

/// A subset with a rough fit.
#[derive(Clone)]
pub(super) struct Candidate {
    /// Ascending, forced terms included.
    pub terms: Vec<usize>,
    /// The number of constraints that it breaks, which counts before the objective.
    pub broken: usize,
    pub objective: f64,
    pub coefficients: Coefficients,
}

impl Candidate {
    /// Fits the terms, giving up once they cannot reach `rival`.
    pub fn new(fitter: &mut Fitter, mut terms: Vec<usize>, near: &Coefficients, rival: f64) -> Self {
        terms.sort_unstable();
        let (columns, broken) =
            (fitter.design.columns_of(&terms), fitter.design.candidates.constraints.broken(&terms).len());
        match RoughFit::new(fitter, near.on(columns.clone()), (0.0, rival)) {
            Some(fit) => Self { terms, broken, objective: fit.estimate(), coefficients: fit.coefficients() },
            None => Self {
                terms,
                broken,
                objective: fitter.design.origin,
                coefficients: Coefficients::default().on(columns),
            },
        }
    }

    /// The terms outside the subset, most promising first among those that break the fewest constraints.
    pub fn entrants(&self, fitter: &mut Fitter) -> Vec<usize> {
        let (design, Coefficients { columns, values }) = (fitter.design, &self.coefficients);
        fitter
            .newton
            .move_to(Regression { columns: &design.values(columns), ..Regression::default() }, values);
        let products = design.data.products_with(fitter.newton.expansion.residuals());
        let remainders = remainders(design, columns);
        fitter.newton.work +=
            effort::data_pass(design.data.n() + columns.len().pow(2) + 200, design.data.p());
        let score = |j: usize| {
            if remainders[j] > LEAST_REMAINDER { products[j].powi(2) / remainders[j] } else { 0.0 }
        };
        let outside =
            (0..design.candidates.terms.len()).filter(|term| self.terms.binary_search(term).is_err());
        let mut ranked: Vec<(f64, usize)> =
            outside.map(|term| (design.live_columns(term).map(score).sum(), term)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut tracker = design.candidates.constraints.tracker();
        self.terms.iter().for_each(|&term| tracker.add(term));
        ranked.sort_by_cached_key(|&(_, term)| tracker.violation_after(None, Some(term)));
        ranked.into_iter().map(|(_, term)| term).collect()
    }

    /// With the best term added that is not barred, if there is one.
    pub fn grown(&self, fitter: &mut Fitter, barred: &[usize], mut rival: f64) -> Option<Self> {
        let mut best: Option<Self> = None;
        for term in self.entrants(fitter).into_iter().filter(|term| !barred.contains(term)).take(FITTED) {
            let next = Self::new(fitter, [&self.terms[..], &[term]].concat(), &self.coefficients, rival);
            rival = rival.min(next.objective);
            best = best.filter(|best| best.key() <= next.key()).or(Some(next));
        }
        best
    }

    /// With this term added at a coefficient of 0.
    pub fn padded(&self, term: usize) -> Self {
        let mut terms = self.terms.clone();
        terms.insert(terms.partition_point(|&other| other < term), term);
        Self { terms, ..self.clone() }
    }

    /// With the least needed term left out, unless all are forced.
    pub fn shrunk(&self, fitter: &mut Fitter) -> Option<Self> {
        let smaller = self.unforced(fitter.design).into_iter().map(|term| self.without(fitter, &[term]));
        smaller.min_by(|a, b| a.broken.cmp(&b.broken).then(a.objective.total_cmp(&b.objective)))
    }

    /// With a random part replaced by the best of the other terms.
    pub fn shaken(&self, fitter: &mut Fitter, random: &mut impl Rng) -> Option<Self> {
        let unforced = self.unforced(fitter.design);
        let count = random.random_range(1..=unforced.len().max(1));
        let barred: Vec<usize> = unforced.choose_multiple(random, count).copied().collect();
        let rest = self.without(fitter, &barred);
        barred.iter().try_fold(rest, |subset, _| subset.grown(fitter, &barred, f64::INFINITY))
    }

    /// Exchanges terms one at a time until none helps or `fitter` has done `allowance` nanoseconds of work.
    pub fn descended(mut self, fitter: &mut Fitter, allowance: u64) -> Self {
        let (mut place, mut failures) = (0, 0);
        loop {
            let unforced = self.unforced(fitter.design);
            if failures >= unforced.len() || fitter.newton.work > allowance || (fitter.newton.halt)() {
                return self;
            }
            let leaving = [unforced[place % unforced.len()]];
            (place, failures) = (place + 1, failures + 1);
            let exchanged = self.without(fitter, &leaving).grown(fitter, &leaving, self.objective);
            if let Some(better) = exchanged.filter(|other| other.beats(&self)) {
                (self, failures) = (better, 0);
            }
        }
    }

    /// Whether this is another subset, and a better one.
    pub fn beats(&self, other: &Self) -> bool {
        self.terms != other.terms && self.key() < (other.broken, (1.0 - LEAST_GAIN) * other.objective)
    }

    fn key(&self) -> (usize, f64) {
        (self.broken, self.objective)
    }

    fn unforced(&self, design: &Design) -> Vec<usize> {
        self.terms.iter().copied().filter(|term| !design.candidates.forced.contains(term)).collect()
    }

    fn without(&self, fitter: &mut Fitter, leaving: &[usize]) -> Self {
        let terms = self.terms.iter().copied().filter(|term| !leaving.contains(term)).collect();
        Self::new(fitter, terms, &self.coefficients, f64::INFINITY)
    }
}

/// The squared length of each column outside the span of these.
fn remainders(design: &Design, columns: &[usize]) -> Vec<f64> {
    let mut remainders = vec![1.0; design.data.p()];
    let mut coordinates: Vec<Vec<f64>> = Vec::new();
    for &j in columns.iter().filter(|&&j| j < design.data.p()) {
        if remainders[j] > LEAST_REMAINDER {
            let mut along = design.data.gram_column(j).to_vec();
            coordinates.iter().for_each(|earlier| add_scaled(&mut along, -earlier[j], earlier));
            let scale = remainders[j].sqrt().recip();
            for (along, remainder) in along.iter_mut().zip(&mut remainders) {
                *along *= scale;
                *remainder -= *along * *along;
            }
            coordinates.push(along);
        }
    }
    remainders
}
