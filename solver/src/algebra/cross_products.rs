//! Inner products between sets of columns.
//!
//! Tiles of 4 x 4 products stay in registers and stripes of rows stay in cache. The order of every sum
//! depends on the shape alone, so results do not vary with the number of threads.

use pulp::Simd;
use rayon::prelude::*;

use crate::vectorised;

const TILE: usize = 4;
const STRIPE_ROWS: usize = 1024;
/// Right columns that meet each left tile while it is in the first cache. Their stripes fit in the second.
const BAND: usize = 6 * TILE;
/// Multiply-adds below which handing work to another thread costs more than it saves.
const PARALLEL_WORK: usize = 1 << 22;

/// `out[j * left.len() + i] = left[i] . right[j]`.
pub fn cross_products(left: &[&[f64]], right: &[&[f64]], out: &mut [f64]) {
    accumulate(left, right, false, out);
}

/// `out[j * p + i] = columns[i] . columns[j]`, exactly symmetric.
pub fn gram(columns: &[&[f64]], out: &mut [f64]) {
    accumulate(columns, columns, true, out);
    let p = columns.len();
    for j in 0..p {
        for i in j + 1..p {
            out[j * p + i] = out[i * p + j];
        }
    }
}

fn accumulate(left: &[&[f64]], right: &[&[f64]], triangle: bool, out: &mut [f64]) {
    out.fill(0.0);
    let Some(n) = left.first().map(|column| column.len()) else { return };
    let height = left.len();
    for start in (0..n).step_by(STRIPE_ROWS) {
        let rows = start..n.min(start + STRIPE_ROWS);
        let band = |(index, out): (usize, &mut [f64])| {
            let first = index * BAND;
            let right = &right[first..right.len().min(first + BAND)];
            let reach = if triangle { first } else { height };
            vectorised!(|simd| add_band(simd, (left, right), reach, rows.clone(), out));
        };
        if rows.len() * height * right.len() < PARALLEL_WORK {
            out.chunks_mut(BAND * height).enumerate().for_each(band);
        } else {
            out.par_chunks_mut(BAND * height).with_max_len(1).enumerate().for_each(band);
        }
    }
}

/// Right column `j` is wanted with the left ones up to `reach + j`.
#[inline(always)]
fn add_band<S: Simd>(
    simd: S,
    (left, right): (&[&[f64]], &[&[f64]]),
    reach: usize,
    rows: std::ops::Range<usize>,
    out: &mut [f64],
) {
    let height = left.len();
    for (top, left) in (0..reach + right.len()).step_by(TILE).zip(left.chunks(TILE)) {
        // A short tile repeats its last column, so that one kernel serves every shape.
        let left_tile: [_; TILE] = std::array::from_fn(|i| &left[i.min(left.len() - 1)][rows.clone()]);
        let skipped = top.saturating_sub(reach);
        for (first, right) in (skipped..).step_by(TILE).zip(right[skipped..].chunks(TILE)) {
            let right_tile = std::array::from_fn(|j| &right[j.min(right.len() - 1)][rows.clone()]);
            let sums = tile(simd, left_tile, right_tile);
            for j in 0..right.len() {
                for i in 0..left.len() {
                    out[(first + j) * height + top + i] += simd.reduce_sum_f64s(sums[j][i]);
                }
            }
        }
    }
}

#[inline(always)]
#[allow(clippy::needless_range_loop)]
fn tile<S: Simd>(simd: S, left: [&[f64]; TILE], right: [&[f64]; TILE]) -> [[S::f64s; TILE]; TILE] {
    let zero = simd.splat_f64s(0.0);
    let vectors = S::as_simd_f64s(left[0]).0.len();
    let none: &[S::f64s] = &[];
    let (mut a, mut b) = ([none; TILE], [none; TILE]);
    let (mut a_tail, mut b_tail) = ([zero; TILE], [zero; TILE]);
    for i in 0..TILE {
        let ((a_head, a_rest), (b_head, b_rest)) = (S::as_simd_f64s(left[i]), S::as_simd_f64s(right[i]));
        (a[i], b[i]) = (&a_head[..vectors], &b_head[..vectors]);
        (a_tail[i], b_tail[i]) = (simd.partial_load_f64s(a_rest), simd.partial_load_f64s(b_rest));
    }
    let mut sums = [[zero; TILE]; TILE];
    for j in 0..TILE {
        for i in 0..TILE {
            sums[j][i] = simd.mul_f64s(a_tail[i], b_tail[j]);
        }
    }
    for row in 0..vectors {
        for j in 0..TILE {
            for i in 0..TILE {
                sums[j][i] = simd.mul_add_e_f64s(a[i][row], b[j][row], sums[j][i]);
            }
        }
    }
    sums
}
