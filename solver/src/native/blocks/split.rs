//! How D is chosen. Any D that leaves `Q = G - D` positive definite gives a valid bound, and a Cholesky factorisation
//! vouches for each. A larger D gives a tighter one, but the blocks compete for the room.
//!
//! A sweep gives each block in turn its best D_B for the Schur complement `S = L L'` that the others leave it, with the
//! terms that are most surely in coming first in L. To maximise `sum a_j ln(pivot j of D_B) + mu ln det Q`, where a_j is
//! a column's claim, `D_B = L diag(a_j / (a_j + mu)) L'`.

use super::block::{Block, add_square, subtract};
use super::partition::{self, SINGULAR};
use crate::algebra::padded::{BLOCK, Padded, combine};
use crate::algebra::{Cholesky, dot};
use crate::native::reduced::Reduced;
use crate::{effort, vectorised};

/// On dependent columns G is singular, so D is lowered by this to leave Q positive definite.
const CUSHION: f64 = 1e-8;
/// Enough for an eigenvalue that is then only a first try.
const POWER_STEPS: usize = 8;

#[derive(Default)]
pub(super) struct BlockSplitter {
    quadratic: Padded,
    factor: Cholesky,
    /// `Q^-1`. A sweep keeps only the part for the blocks that are still to come.
    inverse: Padded,
    widest: usize,
    small_factor: Cholesky,
    small: [Padded; 4],
    pub work: u64,
}

impl BlockSplitter {
    /// The problem with its terms in blocks, and a first D. It fails with a term to branch on.
    pub fn first(&mut self, base: &Reduced, barrier: f64) -> Result<(Reduced, Vec<Block>), usize> {
        self.work += 2 * effort::cholesky(base.size()) + 4 * effort::matrix_pass(base.size());
        let groups = partition::by_dependence(base)?;
        let cushioned = Vec::from_iter(
            groups.iter().filter(|group| group.1).flat_map(|group| &group.0).map(|&term| base.terms[term]),
        );
        let arrange = |base: &Reduced, groups: Vec<Vec<usize>>| {
            let (base, mut first) = (base.reordered(&groups.concat()), 0);
            let block = |terms: &Vec<usize>| {
                first += terms.len();
                let mut block = Block::new(&base, first - terms.len()..first);
                let is_cushioned =
                    |&j: &usize| cushioned.contains(&base.terms[base.owner(block.columns.start + j)]);
                let width = block.width();
                (0..width).filter(is_cushioned).for_each(|j| block.matrix[j * (width + 1)] = -CUSHION);
                block
            };
            let blocks: Vec<Block> = groups.iter().map(block).collect();
            (base, blocks)
        };
        let (apart, blocks) = arrange(base, groups.into_iter().map(|group| group.0).collect());
        if self.invert(&apart, &blocks) {
            let (joined, mut blocks) =
                arrange(&apart, partition::by_correlation(&apart, &blocks, &self.inverse));
            if self.improve(&joined, &mut blocks, barrier) {
                return Ok((joined, blocks));
            }
        }
        Err(base.strongest())
    }

    /// One sweep, with `barrier` as mu over the mean claim of a column. False, and nothing changes, if rounding spoils it.
    pub fn improve(&mut self, base: &Reduced, blocks: &mut Vec<Block>, barrier: f64) -> bool {
        let barrier =
            barrier * blocks.iter().flat_map(|block| &block.claims).sum::<f64>() / base.size() as f64;
        let mut next = blocks.clone();
        self.widest = blocks.iter().map(Block::width).max().unwrap_or(0);
        let is_valid = self.invert(base, blocks)
            && next.iter_mut().all(|block| self.reshape(base, block, barrier).is_some())
            && self.fits(base, &next);
        if is_valid {
            *blocks = next;
        }
        is_valid
    }

    /// Whether Q is positive definite, with a margin that later projections cannot round away.
    fn fits(&mut self, base: &Reduced, blocks: &[Block]) -> bool {
        subtract(&mut self.quadratic, &base.gram, blocks);
        self.work += effort::cholesky(base.size());
        self.factor.factor(&self.quadratic, &vec![base.guard; base.size()], &|| false)
    }

    fn invert(&mut self, base: &Reduced, blocks: &[Block]) -> bool {
        self.work += 2 * effort::cholesky(base.size());
        self.fits(base, blocks).then(|| self.factor.invert(&mut self.inverse)).is_some()
    }

    /// Gives the block its best matrix for what the others leave, and updates the inverse.
    fn reshape(&mut self, base: &Reduced, block: &mut Block, barrier: f64) -> Option<()> {
        let (w, m, first) = (block.width(), base.size(), block.columns.start);
        let ([room, work, change, images], zeros) = (&mut self.small, vec![0.0; w]);
        // R = S - D_B is the inverse of this block of Q^-1.
        load(work, w, |i, j| self.inverse.column(first + j)[first + i]);
        invert(&mut self.small_factor, work, &zeros, room)?;
        load(work, w, |i, j| room.column(j)[i] + block.matrix[j * w + i]);
        if partition::is_enumerable(base, block.terms.clone(), partition::MOST_ENTRIES) {
            change.copy_from(work);
            shape_table(base, change, block, barrier);
        } else {
            let cushion =
                if self.small_factor.factor(work, &vec![SINGULAR; w], &|| false) { 0.0 } else { CUSHION };
            let kept = barrier / (barrier + block.claims.iter().sum::<f64>() / w as f64);
            shape_levels(&mut self.small_factor, work, block, kept, cushion)?;
        }
        // With R' the new room, Q^-1 loses V (R - R R'^-1 R) V', V being its columns for the block.
        load(images, w, |i, j| work.column(j)[i] - block.matrix[j * w + i]);
        invert(&mut self.small_factor, images, &zeros, work)?;
        multiply(work, room, images);
        multiply(room, images, change);
        load(work, w, |i, j| 0.5 * (change.column(j)[i] + change.column(i)[j]) - room.column(j)[i]);
        room.reshape(m, w);
        room.copy_from_slice(&self.inverse[first * self.inverse.stride()..][..w * self.inverse.stride()]);
        multiply(room, work, images);
        let stride = room.stride();
        vectorised!(|simd| for j in first + w..m {
            // Later blocks read their own square of the inverse and what lies below it.
            let top = j.saturating_sub(self.widest).max(first + w) / BLOCK * BLOCK;
            combine(
                simd,
                &mut self.inverse.column_mut(j)[top..],
                images,
                (0..w).map(|k| (k * stride + top, room[k * stride + j])),
            );
        });
        self.work += w as u64 * effort::rank_one(m - first, m - first) / 3 + 8 * effort::cholesky(w);
        Some(())
    }
}

/// `D_B = L diag(a_j / (a_j + mu)) L'`, by eliminating the Schur complement in place.
fn shape_table(base: &Reduced, schur: &mut Padded, block: &mut Block, barrier: f64) {
    let (w, stride, mut cushion) = (block.width(), schur.stride(), 0.0);
    let mut order = Vec::from_iter((0..block.terms.len()).map(|i| (block.share(i), block.claims[i], i)));
    order.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(b.1.total_cmp(&a.1)));
    block.axis = None;
    block.matrix.fill(0.0);
    let mut along = vec![0.0; w];
    for (_, claim, i) in order {
        let span = base.columns(block.terms.start + i);
        let claim = claim / span.len() as f64;
        for j in span.map(|j| j - block.columns.start) {
            along.copy_from_slice(&schur.column(j)[..w]);
            if along[j] > SINGULAR {
                add_square(schur, stride, &along, -1.0 / along[j]);
                add_square(&mut block.matrix, w, &along, claim / (claim + barrier) / along[j]);
            } else {
                cushion = CUSHION;
            }
        }
    }
    block.matrix.iter_mut().step_by(w + 1).for_each(|entry| *entry -= cushion);
}

/// Fits `diag(d) - w w'` under the Schur complement, with w along the direction in which that is least.
fn shape_levels(
    factor: &mut Cholesky,
    schur: &Padded,
    block: &mut Block,
    kept: f64,
    cushion: f64,
) -> Option<()> {
    let (w, mut work, mut inverse) = (block.width(), Padded::default(), Padded::default());
    let (own, lift) = (Vec::from_iter((0..w).map(|j| schur.column(j)[j])), vec![-cushion; w]);
    factor.factor(schur, &lift, &|| false).then_some(())?;
    let least =
        power_iteration(factor, w, |vector| vector.iter().zip(&own).map(|(v, own)| v * own).collect()).0;
    load(&mut work, w, |i, j| schur.column(j)[i] + own[i] * least[i] * own[j] * least[j]);
    let mut other = Cholesky::default();
    invert(&mut other, &work, &lift, &mut inverse)?;
    let diagonal: Vec<f64> = (0..w).map(|j| 1.0 / inverse.column(j)[j]).collect();
    let along: f64 = least.iter().zip(&diagonal).map(|(v, d)| v * v * d).sum();
    let left: f64 =
        if cushion > 0.0 { 0.0 } else { (0..w).map(|j| least[j] * dot(&least, schur.column(j))).sum() };
    let axis: Vec<f64> =
        least.iter().zip(&diagonal).map(|(v, d)| v * d * (along - left).max(0.0).sqrt() / along).collect();
    let times_shape =
        |vector: &[f64]| (0..w).map(|j| diagonal[j] * vector[j] - axis[j] * dot(&axis, vector)).collect();
    let mut scale = (1.0 - kept.max(0.05)) / power_iteration(factor, w, times_shape).1;
    for _ in 0..6 {
        let entry = |i: usize, j: usize| {
            f64::from(i == j) * (scale * diagonal[j] - cushion) - scale * axis[i] * axis[j]
        };
        load(&mut work, w, |i, j| (1.0 - kept / 2.0) * schur.column(j)[i] - entry(i, j));
        if other.factor(&work, &vec![0.0; w], &|| false) {
            block.matrix = (0..w * w).map(|at| entry(at % w, at / w)).collect();
            block.axis = Some(axis.iter().map(|entry| entry * scale.sqrt()).collect());
            return Some(());
        }
        scale *= 0.85;
    }
    None
}

/// The greatest eigenvalue of `A^-1 B`, and its vector with unit length in B, given A's factor and the product with B.
fn power_iteration(factor: &Cholesky, w: usize, times: impl Fn(&[f64]) -> Vec<f64>) -> (Vec<f64>, f64) {
    let (mut vector, mut value) = (Vec::from_iter((0..w).map(|j| (1.0 + (j * j) as f64).sin())), 1.0);
    for _ in 0..POWER_STEPS {
        vector = times(&vector);
        factor.solve(&mut vector);
        value = dot(&vector, &times(&vector)).sqrt();
        vector.iter_mut().for_each(|entry| *entry /= value);
    }
    (vector, value)
}

fn load(matrix: &mut Padded, w: usize, entry: impl Fn(usize, usize) -> f64) {
    matrix.reset(w, w);
    (0..w).for_each(|j| (0..w).for_each(|i| matrix.column_mut(j)[i] = entry(i, j)));
}

fn invert(factor: &mut Cholesky, matrix: &Padded, shift: &[f64], inverse: &mut Padded) -> Option<()> {
    factor.factor(matrix, shift, &|| false).then(|| factor.invert(inverse))
}

fn multiply(left: &Padded, right: &Padded, product: &mut Padded) {
    product.reset(left.stride(), right.count());
    vectorised!(|simd| for j in 0..right.count() {
        let parts =
            right.column(j)[..left.count()].iter().enumerate().map(|(k, &entry)| (k * left.stride(), entry));
        combine(simd, product.column_mut(j), left, parts);
    });
}
