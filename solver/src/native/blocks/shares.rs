//! Newton's method on the shares of the relaxation, which finds the x that the bound is evaluated at.
//!
//! Give each set T of a block a share z_T and coefficients of its own, with the penalty `b_T' D_TT b_T / z_T`. The
//! best gain F(z) is concave, and x is the sum of those coefficients. Its slope by z_T is the gain of T at
//! `g = c - Q x`, and with `u_T = (D_TT)^-1 g_T` and K the matrix of the fit, its curvature is `-2 U'(Q - Q K^-1 Q) U`.
//! Nothing here has to be accurate: any x gives a valid bound.

use std::ops::Range;

use super::block::{Block, Mask};
use super::menu::{Menu, Tariff};
use crate::algebra::padded::{Padded, combine};
use crate::algebra::{Cholesky, lanes};
use crate::{effort, vectorised};

/// A smaller share is dropped.
const LEAST_SHARE: f64 = 1e-4;
/// The most sets that enter in one step.
const MOST_ENTERING: usize = 12;
/// The quadratic model is maximised until its slopes agree to this share of the price, or for this many sweeps.
const SETTLED: f64 = 0.03;
const MOST_SWEEPS: usize = 10;
/// The penalty on exceeding the cost, over the curvature of the gain by cost. Each sweep leaves a third of the excess.
const STIFFNESS: f64 = 2.0;

/// What the total cost may be, and what each unit of it is charged anyway.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    pub least: f64,
    pub most: f64,
    pub slope: f64,
}

/// A set whose share may change in a step. Directions are relative to the block's set with the largest share.
struct Candidate {
    block: usize,
    mask: Mask,
    share: f64,
    cost: f64,
    /// Its row of the curvature; the reference has the row of zeros that ends it.
    row: usize,
}

#[derive(Default)]
pub(super) struct Shares {
    /// The column of each coefficient in the fit.
    lifted: Vec<usize>,
    matrix: Padded,
    factor: Cholesky,
    values: Vec<f64>,
    support: Vec<usize>,
    candidates: Vec<Candidate>,
    /// Sparse directions, and where each begins.
    entries: Vec<(usize, f64)>,
    spans: Vec<Range<usize>>,
    images: Padded,
    crossed: Padded,
    curvature: Padded,
    slopes: Padded,
    pub work: u64,
}

impl Shares {
    /// Writes the x of the blocks' shares. False if rounding has left no fit.
    pub fn fit(
        &mut self,
        quadratic: &Padded,
        linear: &[f64],
        blocks: &[Block],
        menus: &[Menu],
        x: &mut [f64],
    ) -> bool {
        self.lifted.clear();
        self.spans.clear();
        for (block, menu) in blocks.iter().zip(menus) {
            for &(mask, _) in block.shares.iter().filter(|share| share.0 != 0) {
                let start = self.lifted.len();
                menu.support(mask, &mut self.lifted);
                self.lifted[start..].iter_mut().for_each(|j| *j += block.columns.start);
                self.spans.push(start..self.lifted.len());
            }
        }
        let (lifted, count) = (&self.lifted, self.lifted.len());
        self.matrix.reset(count, count);
        for (place, &j) in lifted.iter().enumerate() {
            let source = quadratic.column(j);
            self.matrix.column_mut(place)[place..]
                .iter_mut()
                .zip(&lifted[place..])
                .for_each(|(entry, &i)| *entry = source[i]);
        }
        let chosen = blocks.iter().flat_map(|block| {
            block.shares.iter().filter(|share| share.0 != 0).map(move |share| (block, share.1))
        });
        for ((block, share), span) in chosen.zip(&self.spans) {
            let (first, scale) = (block.columns.start, 1.0 / share);
            for place in span.clone() {
                let (source, column) =
                    (&block.matrix[(lifted[place] - first) * block.width()..], self.matrix.column_mut(place));
                (place..span.end).for_each(|row| column[row] += scale * source[lifted[row] - first]);
            }
        }
        self.values.clear();
        self.values.resize(count, 0.0);
        self.work += effort::cholesky(count) + 3 * effort::matrix_pass(count);
        if !self.factor.factor(&self.matrix, &self.values, &|| false) {
            return false;
        }
        self.values.iter_mut().zip(lifted).for_each(|(value, &j)| *value = linear[j]);
        self.factor.solve(&mut self.values);
        x.fill(0.0);
        self.values.iter().zip(lifted).for_each(|(value, &j)| x[j] += value);
        true
    }

    /// How much the gain would fall if x had to be 0 along itself on these columns, the rest being refitted.
    pub fn loss_without(&mut self, x: &[f64], columns: Range<usize>) -> f64 {
        self.values.clear();
        self.values.extend(self.lifted.iter().map(|j| if columns.contains(j) { x[*j] } else { 0.0 }));
        self.factor.forward(&mut self.values);
        self.work += effort::matrix_pass(self.lifted.len());
        let square = |values: &[f64]| values.iter().map(|value| value * value).sum::<f64>();
        square(&x[columns]).powi(2) / square(&self.values)
    }

    /// One step from the shares that were last fitted, with the menus evaluated at their g. Updates the price of cost.
    pub fn step(
        &mut self,
        quadratic: &Padded,
        g: &[f64],
        (blocks, menus): (&mut [Block], &[Menu]),
        (tariff, allowance): (Tariff, Allowance),
        price: &mut f64,
    ) {
        self.list_candidates(g, blocks, menus, tariff, *price);
        self.form_curvature(quadratic);
        let cost = |(block, menu): (&Block, &Menu)| -> f64 {
            block
                .shares
                .iter()
                .map(|&(mask, share)| share * tariff.of(mask, 0.0, menu.rank(mask)).0 as f64)
                .sum()
        };
        let cost = blocks.iter().zip(menus).map(cost).sum();
        vectorised!(|simd| self.maximise(simd, cost, allowance, price));
        for candidates in self.candidates.chunk_by(|a, b| a.block == b.block) {
            let (shares, kept) = (
                &mut blocks[candidates[0].block].shares,
                candidates.iter().filter(|own| own.share > LEAST_SHARE),
            );
            let total: f64 = kept.clone().map(|own| own.share).sum();
            if total > 0.0 {
                shares.clear();
                shares.extend(kept.map(|own| (own.mask, own.share / total)));
            }
        }
    }

    /// Appends the set's `sign u_T` to the directions, and gives its cost and value.
    fn push_direction(
        &mut self,
        g: &[f64],
        (block, menu): (&Block, &Menu),
        mask: Mask,
        tariff: Tariff,
    ) -> (f64, f64) {
        self.support.clear();
        menu.support(mask, &mut self.support);
        let (g, start) = (&g[block.columns.clone()], self.entries.len());
        self.values.clear();
        self.values.extend(self.support.iter().map(|&j| g[j]));
        menu.solve(mask, &self.support, &mut self.values);
        self.entries
            .extend(self.support.iter().zip(&self.values).map(|(&j, &u)| (block.columns.start + j, u)));
        let gain = self.entries[start..].iter().zip(&self.support).map(|((_, u), &j)| u * g[j]).sum();
        let (cost, value) = tariff.of(mask, gain, menu.rank(mask));
        (cost as f64, value)
    }

    /// The sets that have a share, and the best of those that deserve one, with their directions and slopes.
    fn list_candidates(&mut self, g: &[f64], blocks: &[Block], menus: &[Menu], tariff: Tariff, price: f64) {
        let surplus = |menu: &Menu, mask: Mask| {
            let cost = tariff.of(mask, 0.0, menu.rank(mask)).0;
            menu.values[cost] - price * cost as f64
        };
        let is_new = |&at: &usize| blocks[at].shares.iter().all(|share| share.0 != menus[at].best);
        let mut entering: Vec<(f64, usize)> = (0..blocks.len())
            .filter(is_new)
            .map(|at| (surplus(&menus[at], menus[at].best) - surplus(&menus[at], blocks[at].shares[0].0), at))
            .collect();
        if entering.len() > MOST_ENTERING {
            entering.select_nth_unstable_by(MOST_ENTERING, |a, b| b.0.total_cmp(&a.0));
            entering.truncate(MOST_ENTERING);
        }
        self.candidates.clear();
        self.entries.clear();
        self.spans.clear();
        let mut slopes = Vec::new();
        for (at, (block, menu)) in blocks.iter().zip(menus).enumerate() {
            let new = entering.iter().any(|entry| entry.1 == at).then_some((menu.best, 0.0));
            if block.shares.len() == 1 && new.is_none() {
                continue;
            }
            let &(reference, share) =
                block.shares.iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or(&(0, 1.0));
            let start = self.entries.len();
            let (base_cost, base_value) = self.push_direction(g, (block, menu), reference, tariff);
            let base = start..self.entries.len();
            self.candidates.push(Candidate { block: at, mask: reference, share, cost: 0.0, row: usize::MAX });
            for (mask, share) in block.shares.iter().copied().chain(new).filter(|other| other.0 != reference)
            {
                let start = self.entries.len();
                let (cost, value) = self.push_direction(g, (block, menu), mask, tariff);
                for from in base.clone() {
                    let (j, u) = self.entries[from];
                    match self.entries[start..].iter_mut().find(|entry| entry.0 == j) {
                        Some(entry) => entry.1 -= u,
                        None => self.entries.push((j, -u)),
                    }
                }
                // A gain falls as 1 / (1 + h z)^2, so the step is exact for its root, not for the gain itself.
                let ratio = (value - base_value) / (price * (cost - base_cost));
                let root = if ratio.is_finite() && ratio > 0.0 { ratio.sqrt().clamp(0.5, 5.0) } else { 1.0 };
                let scale = ((1.0 + root) / 2.0).sqrt() / root;
                self.entries[start..].iter_mut().for_each(|entry| entry.1 *= scale);
                self.candidates.push(Candidate {
                    block: at,
                    mask,
                    share,
                    cost: cost - base_cost,
                    row: self.spans.len(),
                });
                self.spans.push(start..self.entries.len());
                slopes.push(value - base_value);
            }
        }
        self.candidates.iter_mut().for_each(|candidate| candidate.row = candidate.row.min(slopes.len()));
        self.slopes.reset(slopes.len() + 1, 1);
        self.slopes[..slopes.len()].copy_from_slice(&slopes);
    }

    /// `2 U'(Q - Q K^-1 Q) U`, and a last row and column of zeros.
    fn form_curvature(&mut self, quadratic: &Padded) {
        let (m, count, lifted) = (quadratic.count(), self.spans.len(), self.lifted.len());
        self.images.reset(m, count);
        self.crossed.reset(count + 1, lifted);
        self.curvature.reset(count + 1, count + 1);
        let stride = self.crossed.stride();
        vectorised!(|simd| for (row, span) in self.spans.iter().enumerate() {
            let (image, parts) = (self.images.column_mut(row), self.entries[span.clone()].iter());
            combine(simd, image, quadratic, parts.map(|&(j, u)| (j * quadratic.stride(), u)));
            self.crossed
                .iter_mut()
                .skip(row)
                .step_by(stride)
                .zip(&self.lifted)
                .for_each(|(entry, &j)| *entry = image[j]);
            for (other, span) in self.spans[..=row].iter().enumerate() {
                let product: f64 = self.entries[span.clone()].iter().map(|&(j, u)| u * image[j]).sum();
                (self.curvature.column_mut(row)[other], self.curvature.column_mut(other)[row]) =
                    (product, product);
            }
        });
        self.factor.forward_rows(&mut self.crossed);
        let crossed: &[f64] = &self.crossed;
        vectorised!(|simd| for row in 0..count {
            let column = self.curvature.column_mut(row);
            combine(simd, column, crossed, (0..lifted).map(|i| (i * stride, -crossed[i * stride + row])));
            lanes::scale(simd, column, 2.0);
        });
        self.work += effort::block_step(m, lifted, count, self.entries.len());
    }

    /// Maximises the quadratic model by moving share between two sets of a block at a time. The limits on the cost
    /// are kept by an augmented Lagrangian.
    #[inline(always)]
    fn maximise<S: pulp::Simd>(&mut self, simd: S, mut cost: f64, allowance: Allowance, price: &mut f64) {
        let (curvature, slopes) = (&self.curvature, &mut self.slopes[..]);
        let response = |own: &Candidate| {
            if own.cost == 0.0 {
                0.0
            } else {
                own.cost * own.cost / curvature.column(own.row)[own.row].max(1e-300)
            }
        };
        let stiffness = STIFFNESS / self.candidates.iter().map(response).sum::<f64>().max(1e-300);
        let price_at = |price: f64, cost: f64| {
            let above = (price - allowance.slope + stiffness * (cost - allowance.most)).max(0.0);
            let below = (price - allowance.slope + stiffness * (cost - allowance.least)).min(0.0);
            (allowance.slope + above + below).max(0.0)
        };
        if stiffness > 1e100 {
            // Nothing that could move changes the cost, so the price has to find something that does.
            *price *= if cost < allowance.least || (cost < allowance.most && *price > allowance.slope) {
                0.5
            } else {
                1.0
            };
        }
        let stiffness = if stiffness > 1e100 { 0.0 } else { stiffness };
        for _ in 0..MOST_SWEEPS {
            let mut worst: f64 = 0.0;
            for candidates in self.candidates.chunk_by_mut(|a, b| a.block == b.block) {
                let now = if stiffness > 0.0 { price_at(*price, cost) } else { *price };
                let (mut up, mut down) = ((f64::MIN, 0), (f64::MAX, 0));
                for (at, own) in candidates.iter().enumerate() {
                    let slope = slopes[own.row] - now * own.cost;
                    up = if slope > up.0 { (slope, at) } else { up };
                    down = if slope < down.0 && own.share > 0.0 { (slope, at) } else { down };
                }
                if up.0 <= down.0 {
                    continue;
                }
                worst = worst.max(up.0 - down.0);
                let (to, from) = (&candidates[up.1], &candidates[down.1]);
                let (rising, falling, change) =
                    (curvature.column(to.row), curvature.column(from.row), to.cost - from.cost);
                let penalty = if now == allowance.slope { 0.0 } else { stiffness * change * change };
                let bend = rising[to.row] + falling[from.row] - 2.0 * rising[from.row] + penalty;
                let length = ((up.0 - down.0) / bend.max(1e-300)).min(from.share);
                lanes::add_scaled(simd, slopes, -length, rising);
                lanes::add_scaled(simd, slopes, length, falling);
                candidates[up.1].share += length;
                candidates[down.1].share -= length;
                cost += length * change;
            }
            self.work += self.candidates.len() as u64 * effort::scan(0);
            let before = *price;
            if stiffness > 0.0 {
                *price = price_at(*price, cost)
                    .clamp(0.7 * before, if before > 0.0 { 1.5 * before } else { f64::MAX });
            }
            if worst + (*price - before).abs() < SETTLED * *price {
                break;
            }
        }
    }
}
