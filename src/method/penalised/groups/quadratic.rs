//! A quadratic plus a penalty on the length of each block.
//!
//! Block coordinate descent finds which blocks are 0. Among the others the objective is smooth, so Newton's method
//! finishes what descent would need hundreds of sweeps for where columns are correlated. Every move lowers the
//! objective. Throughout, `slopes` are minus the quadratic's gradient at the coefficients `b`.

use std::ops::Range;

use bestsub_solver::algebra::{add_scaled, dot, lanes};
use bestsub_solver::vectorised;

use super::newton::{Direction, Newton};
use super::profile::Profile;
use crate::method::penalised::kernels::length;

/// A model that needs more has led far from where it was made.
const MOST_SWEEPS: usize = 20;
/// Of a step's length, in either direction.
const MOST_TRIALS: usize = 30;
/// Halvings of a step that takes blocks through 0, after which it ends at the first of those.
const BOLD_TRIALS: usize = 3;

#[derive(Default)]
pub(super) struct Quadratic {
    /// The places of each block's coefficients.
    pub blocks: Vec<Range<usize>>,
    pub hessian: Vec<Vec<f64>>,
    pub newton: Newton,
    /// The largest violation, when last measured, among the blocks that a penalty holds at 0.
    pub at_zero: f64,
    /// The places of the other blocks.
    pub smooth: usize,
}

/// Where a step ends, the fall in the slopes on the way, and the rise in the objective.
struct Trial {
    b: Vec<f64>,
    curved: Vec<f64>,
    rise: f64,
}

impl Quadratic {
    /// Takes the columns of the Hessian from `first` on.
    pub fn extend(&mut self, first: usize, entries: &[f64]) {
        let size = self.blocks.last().map_or(0, |block| block.end);
        self.hessian.resize(size, Vec::new());
        let (known, new) = self.hessian.split_at_mut(first);
        for (column, entries) in new.iter_mut().zip(entries.chunks(size.max(1))) {
            known.iter_mut().zip(entries).for_each(|(column, &entry)| column.push(entry));
            entries.clone_into(column);
        }
        if first == 0 {
            self.newton.forget();
        }
    }

    pub fn penalty(&self, profiles: &[Profile], b: &[f64]) -> f64 {
        self.blocks
            .iter()
            .zip(profiles)
            .map(|(block, profile)| profile.value(length(&b[block.clone()])))
            .sum()
    }

    /// The largest distance of a block's slopes from the penalty's subgradients. Minus the objective's gradient is left
    /// with Newton's method.
    pub fn measure(&mut self, profiles: &[Profile], b: &[f64], slopes: &[f64]) -> f64 {
        let (gradient, mut square, mut at_zero) = (&mut self.newton.gradient, 0.0, 0.0);
        slopes.clone_into(gradient);
        self.smooth = b.len();
        for (block, profile) in self.blocks.iter().zip(profiles) {
            let (b, gradient) = (&b[block.clone()], &mut gradient[block.clone()]);
            let (t, mut own) = (length(b), 0.0);
            if t == 0.0 && profile.lambda > 0.0 {
                at_zero = f64::max(at_zero, length(gradient) - profile.lambda);
                self.smooth -= b.len();
                continue;
            }
            let pull = profile.slope(t) / t.max(f64::MIN_POSITIVE);
            for (gradient, b) in gradient.iter_mut().zip(b) {
                *gradient -= pull * b;
                own += *gradient * *gradient;
            }
            square = f64::max(square, own);
        }
        self.at_zero = at_zero;
        square.sqrt().max(at_zero)
    }

    /// Moves from the point last measured to one whose violation is at most `enough`, or the best that the sweeps allow.
    pub fn minimise(&mut self, profiles: &[Profile], b: &mut Vec<f64>, slopes: &mut [f64], enough: f64) {
        let mut is_stuck = false;
        for _ in 0..MOST_SWEEPS {
            if is_stuck || self.at_zero > enough {
                self.sweep(profiles, b, slopes);
                if self.measure(profiles, b, slopes) <= enough {
                    break;
                }
            }
            let must_escape = self.newton.find_step(&self.hessian, &self.blocks, profiles, b, enough);
            is_stuck = !self.search(profiles, &self.newton.step, false, b, slopes)
                || (must_escape && !self.search(profiles, &self.newton.direction, true, b, slopes));
            if self.measure(profiles, b, slopes) <= enough {
                break;
            }
        }
    }

    /// One proximal step in each block.
    fn sweep(&self, profiles: &[Profile], b: &mut [f64], slopes: &mut [f64]) {
        let mut pulls = Vec::new();
        vectorised!(|simd| for (block, profile) in self.blocks.iter().zip(profiles) {
            let curvature = self.bound(block).max(profile.least_curvature).max(self.newton.least_curvature);
            pulls.clear();
            pulls.extend(block.clone().map(|j| slopes[j] + curvature * b[j]));
            let pull = length(&pulls);
            let t = profile.threshold(pull, curvature);
            for (j, part) in block.clone().zip(&pulls) {
                let next = if t > 0.0 { t * part / pull } else { 0.0 };
                if next != b[j] {
                    lanes::add_scaled(simd, slopes, b[j] - next, &self.hessian[j]);
                    b[j] = next;
                }
            }
        });
    }

    /// No eigenvalue in a block exceeds their mean by more than the norm of the rest, in whatever basis it is.
    fn bound(&self, block: &Range<usize>) -> f64 {
        let mean = block.clone().map(|j| self.hessian[j][j]).sum::<f64>() / block.len() as f64;
        let pairs = block.clone().flat_map(|i| block.clone().map(move |j| (i, j)));
        mean + pairs.map(|(i, j)| (self.hessian[i][j] - mean * f64::from(i == j)).powi(2)).sum::<f64>().sqrt()
    }

    /// Takes as much of a step as lowers the objective, or with `may_grow` a multiple of it. A block that would turn
    /// round stays at 0. Says whether the whole step was good.
    fn search(
        &self,
        profiles: &[Profile],
        Direction { step, curved }: &Direction,
        may_grow: bool,
        b: &mut Vec<f64>,
        slopes: &mut [f64],
    ) -> bool {
        let turn = |(block, profile): (&Range<usize>, &Profile)| {
            let own = b[block.clone()].iter().zip(&step[block.clone()]);
            let (square, along) = own.fold((0.0, 0.0), |sums, (b, step)| (sums.0 + b * b, sums.1 + b * step));
            (profile.lambda > 0.0 && along < 0.0 && (may_grow || square <= -along))
                .then(|| (-square / along, block.clone()))
        };
        // Most steps turn no coefficient's sign, and so no block.
        let may_turn = may_grow
            || b.iter().zip(step).fold(false, |any, (b, step)| any | (b * b + b * step < b * b * 1e-9));
        let turns =
            Vec::from_iter(self.blocks.iter().zip(profiles).take_while(|_| may_turn).filter_map(turn));
        let before = self.penalty(profiles, b);
        let trial = |share: f64| {
            let mut change = Vec::from_iter(step.iter().map(|step| share * step));
            let mut curved = Vec::from_iter(curved.iter().map(|curved| share * curved));
            for j in turns.iter().filter(|turn| turn.0 <= share).flat_map(|turn| turn.1.clone()) {
                add_scaled(&mut curved, -b[j] - change[j], &self.hessian[j]);
                change[j] = -b[j];
            }
            let rise = 0.5 * dot(&change, &curved) - dot(&change, slopes);
            add_scaled(&mut change, 1.0, b);
            Trial { rise: rise + self.penalty(profiles, &change) - before, b: change, curved }
        };
        let first_turn = turns.iter().map(|turn| turn.0).fold(f64::INFINITY, f64::min);
        let (mut share, mut best) = (1.0, trial(1.0));
        for trials in 1..=MOST_TRIALS {
            if best.rise > 1e-14 * before || best.rise.is_nan() {
                let passes_turn = share > first_turn && (trials > BOLD_TRIALS || 0.5 * share < first_turn);
                share = if passes_turn { first_turn } else { 0.5 * share };
                best = trial(share);
            } else if let Some(longer) = (may_grow && trials < MOST_TRIALS)
                .then(|| trial(2.0 * share))
                .filter(|longer| longer.rise < best.rise)
            {
                (share, best) = (2.0 * share, longer);
            } else {
                *b = best.b;
                add_scaled(slopes, -1.0, &best.curved);
                return share >= 1.0;
            }
        }
        false
    }
}
