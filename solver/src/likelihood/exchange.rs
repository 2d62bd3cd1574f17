//! Good subsets without proof: forward selection, then exchanges of one term for another, from shaken starts.
//!
//! Candidates to enter are ranked by a score test that ignores the rows' weights, so that all terms together
//! cost one pass over the data. Only the first few are fitted.

use rand::Rng;
use rand::seq::IndexedRandom;

use super::design::Design;
use super::fit::Coefficients;
use super::newton::Newton;
use super::relaxation::Relaxation;
use crate::algebra::add_scaled;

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
    pub objective: f64,
    pub coefficients: Coefficients,
}

impl Candidate {
    /// Fits the terms, giving up once they cannot reach `rival`.
    pub fn new(newton: &mut Newton, mut terms: Vec<usize>, near: &Coefficients, rival: f64) -> Self {
        terms.sort_unstable();
        let columns = newton.design.columns_of(&terms);
        match Relaxation::new(newton, columns.clone(), near.on(&columns), (0.0, rival)) {
            Some(fit) => Self { terms, objective: fit.estimate(), coefficients: fit.coefficients() },
            None => {
                Self { terms, objective: newton.design.origin, coefficients: Coefficients::zeros(columns) }
            }
        }
    }

    /// The terms outside the subset, most promising first.
    pub fn entrants(&self, newton: &mut Newton) -> Vec<usize> {
        let (design, Coefficients { columns, values }) = (newton.design, &self.coefficients);
        let products = design.data.products_with(newton.slopes(&design.values(columns), values));
        let remainders = remainders(design, columns);
        newton.work += (design.data.p() * (3 * design.data.n() + 2 * columns.len().pow(2) + 500)) as f64;
        let score = |j: usize| {
            if remainders[j] > LEAST_REMAINDER { products[j].powi(2) / remainders[j] } else { 0.0 }
        };
        let outside =
            (0..design.candidates.terms.len()).filter(|term| self.terms.binary_search(term).is_err());
        let mut ranked: Vec<(f64, usize)> =
            outside.map(|term| (design.live_columns(term).map(score).sum(), term)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        ranked.into_iter().map(|(_, term)| term).collect()
    }

    /// With the best term added that is not barred, if there is one.
    pub fn grown(&self, newton: &mut Newton, barred: &[usize], mut rival: f64) -> Option<Self> {
        let mut best: Option<Self> = None;
        for term in self.entrants(newton).into_iter().filter(|term| !barred.contains(term)).take(FITTED) {
            let next = Self::new(newton, [&self.terms[..], &[term]].concat(), &self.coefficients, rival);
            rival = rival.min(next.objective);
            best = best.filter(|best| best.objective <= next.objective).or(Some(next));
        }
        best
    }

    /// With the least needed term left out, unless all are forced.
    pub fn shrunk(&self, newton: &mut Newton) -> Option<Self> {
        let smaller = self.unforced(newton.design).into_iter().map(|term| self.without(newton, &[term]));
        smaller.min_by(|a, b| a.objective.total_cmp(&b.objective))
    }

    /// With a random part replaced by the best of the other terms.
    pub fn shaken(&self, newton: &mut Newton, random: &mut impl Rng) -> Option<Self> {
        let unforced = self.unforced(newton.design);
        let count = random.random_range(1..=unforced.len().max(1));
        let barred: Vec<usize> = unforced.choose_multiple(random, count).copied().collect();
        let rest = self.without(newton, &barred);
        barred.iter().try_fold(rest, |subset, _| subset.grown(newton, &barred, f64::INFINITY))
    }

    /// Exchanges terms one at a time until none helps or `newton` has done `allowance` nanoseconds of work.
    pub fn descended(mut self, newton: &mut Newton, allowance: u64) -> Self {
        let (mut place, mut failures) = (0, 0);
        loop {
            let unforced = self.unforced(newton.design);
            if failures >= unforced.len() || newton.nanoseconds() > allowance || newton.has_expired() {
                return self;
            }
            let leaving = [unforced[place % unforced.len()]];
            (place, failures) = (place + 1, failures + 1);
            let exchanged = self.without(newton, &leaving).grown(newton, &leaving, self.objective);
            if let Some(better) = exchanged.filter(|other| other.beats(&self)) {
                (self, failures) = (better, 0);
            }
        }
    }

    /// Whether this is another subset, and a better one.
    pub fn beats(&self, other: &Self) -> bool {
        self.terms != other.terms && self.objective < (1.0 - LEAST_GAIN) * other.objective
    }

    fn unforced(&self, design: &Design) -> Vec<usize> {
        self.terms.iter().copied().filter(|term| !design.candidates.forced.contains(term)).collect()
    }

    fn without(&self, newton: &mut Newton, leaving: &[usize]) -> Self {
        let terms = self.terms.iter().copied().filter(|term| !leaving.contains(term)).collect();
        Self::new(newton, terms, &self.coefficients, f64::INFINITY)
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
