//! The perspective relaxation at the root: the diagonal D that the model is built on, and a bound.
//!
//! With `G = Q + D`, any b and `g = c - Q b`, no r terms reach an objective below
//! `a - b'Qb - (the sum of the r largest worths)`, a term's worth being its sum of `g_j^2 / d_j`.

use nalgebra::DVector;

use super::quadratic::Quadratic;
use crate::algebra::Cholesky;
use crate::algebra::padded::Padded;
use crate::native::relaxation::{Splitter, claim};

/// Newton steps on the diagonal, and their number where each costs a noticeable part of a second.
const DIAGONAL_STEPS: usize = 20;
const DIAGONAL_STEPS_WHEN_WIDE: usize = 4;
const WIDE: usize = 400;
/// The weight of the barrier that keeps `G - D` positive definite, relative to the mean claim, step by step.
const FIRST_BARRIER: f64 = 0.3;
const BARRIER_DECAY: f64 = 0.7;
const LAST_BARRIER: f64 = 0.01;
/// Reweightings for each diagonal, and for the last.
const REWEIGHTINGS: usize = 3;
const LAST_REWEIGHTINGS: usize = 20;
/// A share never reaches 0, from where it could not return.
const LEAST_SHARE: f64 = 1e-4;

/// A nearly optimal point of the relaxation in which `count` terms are shared out.
pub(super) struct Perspective {
    pub diagonal: Vec<f64>,
    /// The coefficients b.
    pub point: DVector<f64>,
    /// `g_j / d_j`: the coefficient that each column would take if its term were chosen.
    pub pulls: DVector<f64>,
    /// The worth of each block.
    pub worths: Vec<f64>,
    /// The least worth among the `count` largest, and the largest among the rest.
    pub margin: (f64, f64),
    /// No subset has a lower objective.
    pub bound: f64,
}

impl Perspective {
    /// `count` is positive and less than the number of blocks. `None` if no diagonal is found.
    pub fn new(quadratic: &Quadratic, count: usize, halt: &dyn Fn() -> bool) -> Option<Self> {
        let (gram, mut splitter) = (quadratic.padded_gram(), Splitter::default());
        let mut diagonal = splitter.first(&gram, halt)?;
        let shares = vec![count as f64 / quadratic.blocks.len() as f64; quadratic.blocks.len()];
        let mut solver =
            Reweighting { quadratic, gram: &gram, count, shares, factor: Cholesky::default(), halt };
        let steps = if quadratic.len() > WIDE { DIAGONAL_STEPS_WHEN_WIDE } else { DIAGONAL_STEPS };
        for step in 0..steps {
            let claims = solver.solve(&diagonal, REWEIGHTINGS)?.claims(quadratic, &solver.shares);
            let mean_claim = claims.iter().sum::<f64>() / claims.len() as f64;
            let barrier = mean_claim * (FIRST_BARRIER * BARRIER_DECAY.powi(step as i32)).max(LAST_BARRIER);
            let Some(better) = splitter.improve(&gram, &diagonal, &claims, barrier) else { break };
            diagonal = better;
        }
        solver.solve(&diagonal, LAST_REWEIGHTINGS)
    }

    /// Each column's part of its term's claim to a large diagonal entry.
    fn claims(&self, quadratic: &Quadratic, shares: &[f64]) -> Vec<f64> {
        let mut claims = Vec::with_capacity(quadratic.len());
        for ((block, share), worth) in quadratic.blocks.iter().zip(shares).zip(&self.worths) {
            let claim = claim(*share, worth / self.margin.0);
            claims.extend(block.positions.clone().map(|_| claim / block.positions.len() as f64));
        }
        claims
    }
}

/// Alternates between the best b for given shares z, from `(Q + D / z) b = c`, and better shares for that b.
struct Reweighting<'a> {
    quadratic: &'a Quadratic,
    gram: &'a Padded,
    count: usize,
    shares: Vec<f64>,
    factor: Cholesky,
    halt: &'a dyn Fn() -> bool,
}

impl Reweighting<'_> {
    /// The point with the best bound among so many steps.
    fn solve(&mut self, diagonal: &[f64], steps: usize) -> Option<Perspective> {
        let (constant, linear) = self.quadratic.at_origin();
        let mut best: Option<Perspective> = None;
        for _ in 0..steps {
            let blocks = self.quadratic.blocks.iter().zip(&self.shares);
            let shift = blocks
                .flat_map(|(block, z)| block.positions.clone().map(move |j| diagonal[j] * (1.0 - 1.0 / z)));
            if (self.halt)() || !self.factor.factor(self.gram, &shift.collect::<Vec<_>>(), self.halt) {
                break;
            }
            let mut point = linear.clone();
            self.factor.solve(point.as_mut_slice());
            let next = self.evaluate(diagonal, constant, &linear, point);
            self.reweight(&next.worths);
            best = best.filter(|best| best.bound > next.bound).or(Some(next));
        }
        best
    }

    fn evaluate(
        &self,
        diagonal: &[f64],
        constant: f64,
        linear: &DVector<f64>,
        point: DVector<f64>,
    ) -> Perspective {
        let weights = DVector::from_column_slice(diagonal);
        let image = &self.quadratic.gram * &point - weights.component_mul(&point);
        let pulls = (linear - &image).component_div(&weights);
        let worth =
            |positions: std::ops::Range<usize>| positions.map(|j| diagonal[j] * pulls[j] * pulls[j]).sum();
        let worths: Vec<f64> =
            self.quadratic.blocks.iter().map(|block| worth(block.positions.clone())).collect();
        let ranked = descending(&worths);
        let bound = constant - point.dot(&image) - ranked[..self.count].iter().sum::<f64>();
        let margin = (ranked[self.count - 1], ranked[self.count]);
        Perspective { diagonal: diagonal.to_vec(), point, pulls, worths, margin, bound }
    }

    /// Shares in proportion to `z worth^0.7`, at most 1 and summing to the count. The exponent 1/2 would be exact
    /// minimisation; going further saves about half the steps.
    fn reweight(&mut self, worths: &[f64]) {
        self.shares
            .iter_mut()
            .zip(worths)
            .for_each(|(z, worth)| *z = *z * worth.powf(0.7) + f64::MIN_POSITIVE);
        let ranked = descending(&self.shares);
        let divisor = |whole: usize| ranked[whole..].iter().sum::<f64>() / (self.count - whole) as f64;
        let divisor = (0..self.count).map(divisor).fold(f64::INFINITY, f64::min);
        self.shares.iter_mut().for_each(|z| *z = (*z / divisor).clamp(LEAST_SHARE, 1.0));
    }
}

fn descending(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(|a, b| b.total_cmp(a));
    sorted
}
