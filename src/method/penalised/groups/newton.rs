//! Newton's step among the blocks that are not 0, by conjugate gradients.
//!
//! The penalty's curvature changes with every step, so a Cholesky factor is soon out of date. It still makes a good
//! preconditioner: it is updated as blocks come and go, and renewed once the extra iterations have cost as much.

use std::ops::Range;

use bestsub_solver::algebra::{UpdatableCholesky, add_combination, add_scaled, dot};

use super::profile::Profile;
use crate::method::penalised::kernels::length;
use crate::method::penalised::secants::Secants;

const MOST_ITERATIONS: usize = 50;
/// The share of the gradient that a step may leave, since the curvature changes on the way.
const FORCING: f64 = 1e-2;

/// The ridge on each diagonal of the system. Dependent columns then give a long step along their null direction where
/// the penalty falls that way, which ends where one of them leaves, and a short one where only rounding does.
fn least_ridge(diagonal: f64, least_curvature: f64) -> f64 {
    1e-11 * diagonal + 2.0 * least_curvature
}

/// A change in the coefficients, and the quadratic's Hessian times it.
#[derive(Default)]
pub(super) struct Direction {
    pub step: Vec<f64>,
    pub curved: Vec<f64>,
}

/// The penalty's Hessian in the block of one place: `across I + radial b b'`, less `concavity` along `b`.
#[derive(Clone, Default)]
struct Bend {
    /// Empty where the block is held at 0.
    block: Range<usize>,
    across: f64,
    radial: f64,
    concavity: f64,
}

#[derive(Default)]
pub(super) struct Newton {
    /// Below this, a curvature is rounding.
    pub least_curvature: f64,
    /// Minus the objective's gradient.
    pub gradient: Vec<f64>,
    /// The step, and the last of the directions that make it up.
    pub step: Direction,
    pub direction: Direction,
    factor: UpdatableCholesky,
    /// The places in the factor, in its order.
    members: Vec<usize>,
    /// Whether the factor has the penalty's concave part.
    is_concave: bool,
    /// What steps have shown of the true curvature in those places, and the last point and gradient there.
    secants: Secants,
    observed: [Vec<f64>; 2],
    extra_iterations: usize,
    bends: Vec<Bend>,
    /// The blocks of several columns, each with the whole factor on `b b'`.
    wide: Vec<(Range<usize>, f64)>,
    work: [Vec<f64>; 4],
}

impl Newton {
    /// Drops the factor, for a Hessian that is not the one behind it.
    pub fn forget(&mut self) {
        self.members.clear();
    }

    /// Learns from the gradient at a point of the true objective, with this many places that are not held at 0. Says
    /// whether the factor is for those places.
    pub fn observe(&mut self, b: &[f64], smooth: usize, is_same_penalty: bool) -> bool {
        let (members, [point, gradient]) = (&self.members, &mut self.observed);
        let has_factor = members.len() == smooth && members.iter().all(|&j| b[j] != 0.0);
        if has_factor && is_same_penalty && !point.is_empty() {
            let step = members.iter().zip(&*point).map(|(&j, before)| b[j] - before);
            let rise = members.iter().zip(&*gradient).map(|(&j, before)| before - self.gradient[j]);
            self.secants.learn(step.collect(), rise.collect());
        }
        for (observed, values) in [(point, b), (gradient, &self.gradient)] {
            observed.clear();
            if has_factor {
                observed.extend(members.iter().map(|&j| values[j]));
            }
        }
        has_factor
    }

    /// Adds to the point just observed a quasi-Newton step, which needs only the factor.
    pub fn step_by_factor(&mut self, b: &mut [f64]) {
        let step = &mut self.work[0];
        step.clone_from(&self.observed[1]);
        self.secants.solve(step, |values| self.factor.solve(values));
        self.members.iter().zip(&*step).for_each(|(&j, step)| b[j] += step);
    }

    /// Finds the step. Says whether it was cut short, at a direction of negative curvature.
    pub fn find_step(
        &mut self,
        hessian: &[Vec<f64>],
        blocks: &[Range<usize>],
        profiles: &[Profile],
        b: &[f64],
        enough: f64,
    ) -> bool {
        self.bends.resize(b.len(), Bend::default());
        self.wide.clear();
        for (block, profile) in blocks.iter().zip(profiles) {
            let t = length(&b[block.clone()]);
            let mut bend = Bend {
                block: block.clone(),
                across: profile.ridge,
                radial: 0.0,
                concavity: profile.concavity(t),
            };
            if profile.lambda > 0.0 && t == 0.0 {
                bend = Bend::default();
            } else if profile.lambda > 0.0 && block.len() > 1 {
                bend.across = profile.slope(t) / t;
                bend.radial = (profile.ridge - bend.across) / (t * t);
                self.wide.push((block.clone(), bend.radial - bend.concavity / (t * t)));
            }
            self.bends[block.clone()].fill(bend);
        }
        self.update_factor(hessian, b);
        self.conjugate_gradients(hessian, b, enough)
    }

    fn conjugate_gradients(&mut self, hessian: &[Vec<f64>], b: &[f64], enough: f64) -> bool {
        let Self { members, step: total, direction: next, work: [left, solved, search, bent], wide, .. } =
            self;
        for values in [&mut total.step, &mut total.curved, &mut next.step, &mut next.curved, bent, search] {
            values.clear();
            values.resize(b.len(), 0.0);
        }
        search.truncate(members.len());
        left.clear();
        left.extend(members.iter().map(|&j| self.gradient[j]));
        let (enough, mut last) = ((FORCING * FORCING * dot(left, left)).max(enough * enough), f64::INFINITY);
        for iteration in 0..MOST_ITERATIONS {
            solved.clone_from(left);
            self.factor.solve(solved);
            let gain = dot(left, solved);
            for ((search, solved), &j) in search.iter_mut().zip(&*solved).zip(&*members) {
                let Bend { block, across, concavity, .. } = &self.bends[j];
                *search = solved + gain / last * *search;
                let own = if block.len() > 1 { *across } else { across - concavity };
                (next.step[j], bent[j]) =
                    (*search, *search * (own + least_ridge(hessian[j][j], self.least_curvature)));
            }
            for (block, radial) in &*wide {
                let along = radial * block.clone().map(|j| b[j] * next.step[j]).sum::<f64>();
                block.clone().for_each(|j| bent[j] += along * b[j]);
            }
            next.curved.fill(0.0);
            add_combination(|place| &hessian[members[place]], search, 1.0, &mut next.curved);
            let of_loss = dot(&next.step, &next.curved);
            let curvature = of_loss + dot(&next.step, bent);
            self.extra_iterations += usize::from(iteration > 0);
            if curvature <= 0.0 {
                let share = gain / of_loss.max(f64::MIN_POSITIVE);
                next.step.iter_mut().chain(&mut next.curved).for_each(|value| *value *= share);
                return true;
            }
            let share = gain / curvature;
            add_scaled(&mut total.step, share, &next.step);
            add_scaled(&mut total.curved, share, &next.curved);
            left.iter_mut().zip(&*members).for_each(|(left, &j)| *left -= share * (next.curved[j] + bent[j]));
            if dot(left, left) <= enough {
                break;
            }
            last = gain;
        }
        false
    }

    fn update_factor(&mut self, hessian: &[Vec<f64>], b: &[f64]) {
        let (bends, floor, entries) = (&self.bends, self.least_curvature, &mut self.work[1]);
        let is_smooth = |j: usize| !bends[j].block.is_empty();
        let mut new = Vec::from_iter((0..b.len()).map(|j| is_smooth(j).then_some(j)));
        self.members.iter().for_each(|&j| new[j] = None);
        let new = Vec::from_iter(new.into_iter().flatten());
        let gone =
            Vec::from_iter((0..self.members.len()).rev().filter(|&place| !is_smooth(self.members[place])));
        // The entries of a member against the others before it. A block's places join together, and stay in order.
        let write_row = |members: &[usize], is_concave: bool, entries: &mut Vec<f64>| {
            let own = members[members.len() - 1];
            let Bend { block, across, radial, concavity } = &bends[own];
            entries.extend(members.iter().map(|&j| hessian[own][j]));
            let square = length(&b[block.clone()]).powi(2).max(f64::MIN_POSITIVE);
            let radial = radial - if is_concave { concavity / square } else { 0.0 };
            let diagonal = across + least_ridge(hessian[own][own], floor);
            for (entry, j) in entries.iter_mut().rev().zip((block.start..=own).rev()) {
                *entry += radial * b[own] * b[j] + f64::from(j == own) * diagonal;
            }
        };
        let is_definite = |factor: &UpdatableCholesky| factor.smallest_pivot() > (1.01 * floor).sqrt();
        // A factor costs m^3 / 6 from cache, an iteration 2 m^2, and a change of one place about half of that.
        let size = self.members.len();
        let is_aged = self.extra_iterations + (new.len() + gone.len()) / 2 > 2 + size / 30;
        let is_kept = size > 0 && !is_aged && self.factor.holes() <= 8 + size / 8;
        if !(is_kept && new.is_empty() && gone.is_empty()) {
            self.secants.clear();
            self.observed[0].clear();
        }
        if is_kept {
            for &place in &gone {
                self.factor.remove(place);
                self.members.remove(place);
            }
            for &j in &new {
                self.members.push(j);
                let last = self.members.len() - 1;
                entries.clear();
                write_row(&self.members, self.is_concave, entries);
                self.factor.push(&entries[..last], entries[last], floor);
            }
            if new.is_empty() || !self.is_concave || is_definite(&self.factor) {
                return;
            }
        }
        (self.members, self.extra_iterations) = ((0..b.len()).filter(|&j| is_smooth(j)).collect(), 0);
        self.is_concave = bends.iter().any(|bend| bend.concavity > 0.0);
        loop {
            entries.clear();
            (0..self.members.len()).for_each(|i| write_row(&self.members[..=i], self.is_concave, entries));
            let rows = |i: usize| entries[i * (i + 1) / 2..].iter().copied();
            self.factor.factorise(&vec![0.0; self.members.len()], floor, rows);
            if !self.is_concave || is_definite(&self.factor) {
                return;
            }
            self.is_concave = false;
        }
    }
}
