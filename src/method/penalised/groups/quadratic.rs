//! A quadratic plus a penalty on the length of each block.
//!
//! Block coordinate descent finds which blocks are 0. Among the others the objective is smooth, so Newton's method
//! finishes what descent would need hundreds of sweeps for where columns are correlated. Every move lowers the
//! objective. Throughout, `slopes` are minus the quadratic's gradient at the coefficients `b`.

use std::ops::Range;

use bestsub_solver::algebra::{Cholesky, add_combination, add_scaled, dot};

use super::profile::Profile;

const MOST_SWEEPS: usize = 2000;
const MOST_HALVINGS: usize = 8;
/// A column with less than this share of its curvature to itself depends on others, and Newton's step leaves it alone.
const DEPENDENT: f64 = 1e-12;

#[derive(Default)]
pub(super) struct Quadratic {
    /// The places of each block's coefficients.
    pub blocks: Vec<Range<usize>>,
    pub hessian: Vec<Vec<f64>>,
}

#[inline]
pub(super) fn length(values: &[f64]) -> f64 {
    match values {
        [only] => only.abs(),
        _ => values.iter().map(|value| value * value).sum::<f64>().sqrt(),
    }
}

impl Quadratic {
    /// Adds a last column of the Hessian.
    pub fn push(&mut self, entries: Vec<f64>) {
        self.hessian.iter_mut().zip(&entries).for_each(|(column, &entry)| column.push(entry));
        self.hessian.push(entries);
    }

    pub fn replace(&mut self, hessian: &[f64], size: usize) {
        self.hessian = hessian.chunks(size.max(1)).map(<[f64]>::to_vec).collect();
    }

    pub fn penalty(&self, profiles: &[Profile], b: &[f64]) -> f64 {
        self.blocks
            .iter()
            .zip(profiles)
            .map(|(block, profile)| profile.value(length(&b[block.clone()])))
            .sum()
    }

    /// The largest distance of a block's slopes from the penalty's subgradients.
    pub fn violation(&self, profiles: &[Profile], b: &[f64], slopes: &[f64]) -> f64 {
        let of_block = |(block, profile): (&Range<usize>, &Profile)| {
            let (b, slopes) = (&b[block.clone()], &slopes[block.clone()]);
            let t = length(b);
            if t == 0.0 {
                return length(slopes) - profile.lambda;
            }
            let pull = profile.slope(t) / t;
            b.iter().zip(slopes).map(|(b, slope)| (slope - pull * b).powi(2)).sum::<f64>().sqrt()
        };
        self.blocks.iter().zip(profiles).map(of_block).fold(0.0, f64::max)
    }

    /// A point whose violation is at most `enough`, or the best that the sweeps allow.
    pub fn minimise(
        &self,
        profiles: &[Profile],
        mut b: Vec<f64>,
        mut slopes: Vec<f64>,
        enough: f64,
    ) -> Vec<f64> {
        // No eigenvalue exceeds their mean by more than the norm of the rest, in whatever basis the block is.
        let bound = |(block, profile): (&Range<usize>, &Profile)| {
            let mean = block.clone().map(|j| self.hessian[j][j]).sum::<f64>() / block.len() as f64;
            let pairs = block.clone().flat_map(|i| block.clone().map(move |j| (i, j)));
            let rest: f64 = pairs.map(|(i, j)| (self.hessian[i][j] - mean * f64::from(i == j)).powi(2)).sum();
            profile.least_curvature.max(mean + rest.sqrt())
        };
        let curvatures = Vec::from_iter(self.blocks.iter().zip(profiles).map(bound));
        let (mut last, mut since_newton) = (f64::INFINITY, 0);
        for _ in 0..MOST_SWEEPS {
            let is_settled = self.sweep(profiles, &curvatures, &mut b, &mut slopes);
            let violation = self.violation(profiles, &b, &slopes);
            if violation <= enough {
                break;
            }
            // A factor costs m^3 / 6, with less overhead than a sweep's m^2.
            let cost = 2.0 + b.iter().filter(|b| **b != 0.0).count() as f64 / 12.0;
            let is_slow = violation * (violation / last).min(1.0).powf(cost) > enough;
            since_newton += 1;
            if is_slow && (is_settled || since_newton as f64 > cost) {
                _ = self.newton(profiles, true, &mut b, &mut slopes)
                    || self.newton(profiles, false, &mut b, &mut slopes);
                since_newton = 0;
            }
            last = violation;
        }
        b
    }

    /// One proximal step in each block. Says whether the same blocks are 0 as before.
    fn sweep(&self, profiles: &[Profile], curvatures: &[f64], b: &mut [f64], slopes: &mut [f64]) -> bool {
        let (mut pulls, mut is_settled) = (Vec::new(), true);
        for ((block, profile), &curvature) in self.blocks.iter().zip(profiles).zip(curvatures) {
            pulls.clear();
            pulls.extend(block.clone().map(|j| slopes[j] + curvature * b[j]));
            let pull = length(&pulls);
            let t = profile.threshold(pull, curvature);
            is_settled &= (t == 0.0) == (length(&b[block.clone()]) == 0.0);
            for (j, part) in block.clone().zip(&pulls) {
                let next = if t > 0.0 { t * part / pull } else { 0.0 };
                if next != b[j] {
                    add_scaled(slopes, b[j] - next, &self.hessian[j]);
                    b[j] = next;
                }
            }
        }
        is_settled
    }

    /// A Newton step on the blocks that are not 0, which ends where one of them would turn round. Says whether it
    /// lowered the objective.
    fn newton(&self, profiles: &[Profile], concave: bool, b: &mut [f64], slopes: &mut [f64]) -> bool {
        let is_smooth = |(block, profile): &(&Range<usize>, &Profile)| {
            profile.lambda == 0.0 || length(&b[(*block).clone()]) > 0.0
        };
        let smooth = Vec::from_iter(self.blocks.iter().zip(profiles).filter(is_smooth));
        let places = Vec::from_iter(smooth.iter().flat_map(|(block, _)| (*block).clone()));
        let (size, mut step) = (places.len(), Vec::new());
        let mut matrix = Vec::with_capacity(size * size);
        places.iter().for_each(|&i| matrix.extend(places.iter().map(|&j| self.hessian[i][j])));
        for &(block, profile) in &smooth {
            let (own, start) = (&b[block.clone()], step.len());
            let t = length(own).max(f64::MIN_POSITIVE);
            let across = if profile.lambda == 0.0 { profile.ridge } else { profile.slope(t) / t };
            let along = profile.curvature(t, concave);
            for (i, first) in own.iter().enumerate() {
                step.push(slopes[block.start + i] - across * first);
                for (j, second) in own.iter().enumerate() {
                    let radial = (first / t) * (second / t);
                    matrix[(start + i) * size + start + j] +=
                        across * (f64::from(i == j) - radial) + along * radial;
                }
            }
        }
        let factor = Cholesky::new(&matrix, size, |j| DEPENDENT * self.hessian[places[j]][places[j]]);
        if concave && factor.dependent().next().is_some() {
            return false;
        }
        factor.solve(&mut step);
        let mut direction = vec![0.0; b.len()];
        places.iter().zip(&step).for_each(|(&j, &value)| direction[j] = value);
        let turn = |&(block, profile): &(&Range<usize>, &Profile)| {
            let (own, way) = (&b[block.clone()], &direction[block.clone()]);
            let share = -dot(own, own) / dot(own, way);
            (profile.lambda > 0.0 && share > 0.0 && share < 1.0).then(|| (share, block.clone()))
        };
        let (mut share, mut leaving) =
            smooth.iter().filter_map(turn).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((1.0, 0..0));
        let before = self.penalty(profiles, b);
        for _ in 0..MOST_HALVINGS {
            let mut next = b.to_vec();
            add_scaled(&mut next, share, &direction);
            next[std::mem::take(&mut leaving)].fill(0.0);
            let change = Vec::from_iter(next.iter().zip(&*b).map(|(next, b)| next - b));
            let mut curved = vec![0.0; b.len()];
            add_combination(|j| &self.hessian[j], &change, 1.0, &mut curved);
            let rise =
                0.5 * dot(&change, &curved) - dot(&change, slopes) + self.penalty(profiles, &next) - before;
            if rise <= 1e-14 * before {
                b.copy_from_slice(&next);
                add_scaled(slopes, -1.0, &curved);
                return true;
            }
            share *= 0.5;
        }
        false
    }
}
