//! `X b`, `X'v` and `X'WX` for columns that lie anywhere.

use std::cell::Cell;

use pulp::Simd;
use rayon::prelude::*;

use super::padded::{Padded, vectors, vectors_mut};
use super::{add_scaled, gram, lanes};
use crate::vectorised;

/// Rows that are weighted at a time, so that the copy stays in cache.
const STRIPE_ROWS: usize = 1024;
/// Values from which a pass over the columns leaves the cache, and takes long enough to share between threads.
const PARALLEL_VALUES: usize = 1 << 19;
/// With more columns than this, threads share the products of a stripe. With fewer, they take whole stripes.
const FEW_COLUMNS: usize = 64;
/// Rows that are multiplied at a time: four of the widest vectors.
pub(crate) const PANEL_ROWS: usize = 32;

thread_local! {
    /// A stripe of weighted columns. Clearing fresh memory for it would take a fifth as long as the products.
    static STRIPE: Cell<Padded> = Cell::default();
}

/// `out = X b`, over as many columns as there are coefficients.
pub fn combine(columns: &[&[f64]], coefficients: &[f64], out: &mut [f64]) {
    let write = |first: usize, out: &mut [f64]| {
        let rows = first..first + out.len();
        out.fill(0.0);
        add_combination(|j| &columns[j][rows.clone()], coefficients, 1.0, out);
    };
    if out.len() * coefficients.len() < PARALLEL_VALUES {
        return write(0, out);
    }
    out.par_chunks_mut(STRIPE_ROWS).enumerate().for_each(|(index, out)| write(index * STRIPE_ROWS, out));
}

/// `X'v`.
pub fn products(columns: &[&[f64]], v: &[f64]) -> Vec<f64> {
    let mut out = vec![0.0; columns.len()];
    if v.len() * columns.len() < PARALLEL_VALUES {
        write_products(|j| columns[j], v, &mut out);
    } else {
        out.par_chunks_mut(4)
            .zip(columns.par_chunks(4))
            .for_each(|(out, four)| write_products(|j| four[j], v, out));
    }
    out
}

/// `out += sign X b`.
pub fn add_combination<'a>(column: impl Fn(usize) -> &'a [f64], b: &[f64], sign: f64, out: &mut [f64]) {
    let (fours, rest) = b.as_chunks::<4>();
    vectorised!(|simd| {
        for (j, b) in (0..).step_by(4).zip(fours) {
            add_four(
                simd,
                [column(j), column(j + 1), column(j + 2), column(j + 3)],
                b.map(|b| sign * b),
                out,
            );
        }
        for (j, b) in (4 * fours.len()..).zip(rest) {
            lanes::add_scaled(simd, out, sign * b, column(j));
        }
    });
}

/// `out = X'v`.
pub fn write_products<'a>(column: impl Fn(usize) -> &'a [f64], v: &[f64], out: &mut [f64]) {
    let (fours, rest) = out.as_chunks_mut::<4>();
    vectorised!(|simd| {
        // Backwards, since the columns that a combination read last are those still in the cache.
        for (j, out) in (4 * fours.len()..).zip(rest) {
            *out = lanes::dot(simd, column(j), v);
        }
        for (four, out) in fours.iter_mut().enumerate().rev() {
            let j = 4 * four;
            *out = four_products(simd, [column(j), column(j + 1), column(j + 2), column(j + 3)], v);
        }
    });
}

#[inline(always)]
fn four_products<S: Simd>(simd: S, columns: [&[f64]; 4], v: &[f64]) -> [f64; 4] {
    let ((v, v_tail), mut products) = (S::as_simd_f64s(v), [0.0; 4]);
    let (mut heads, mut sums): ([&[S::f64s]; 4], _) = ([&[]; 4], [simd.splat_f64s(0.0); 4]);
    for k in 0..4 {
        let (head, rest) = S::as_simd_f64s(columns[k]);
        heads[k] = &head[..v.len()];
        products[k] = rest.iter().zip(v_tail).map(|(x, v)| x * v).sum();
    }
    for (i, &v) in v.iter().enumerate() {
        for k in 0..4 {
            sums[k] = simd.mul_add_e_f64s(heads[k][i], v, sums[k]);
        }
    }

    for k in 0..4 {
        products[k] += simd.reduce_sum_f64s(sums[k]);
    }
    products
}

#[inline(always)]
fn add_four<S: Simd>(simd: S, columns: [&[f64]; 4], scales: [f64; 4], out: &mut [f64]) {
    let length = out.len();
    let (out, out_tail) = S::as_mut_simd_f64s(out);
    let (mut heads, mut splats): ([&[S::f64s]; 4], _) = ([&[]; 4], [simd.splat_f64s(0.0); 4]);

    for k in 0..4 {
        (heads[k], splats[k]) = (&S::as_simd_f64s(columns[k]).0[..out.len()], simd.splat_f64s(scales[k]));
    }
    for (i, out) in out.iter_mut().enumerate() {
        for k in 0..4 {
            *out = simd.mul_add_e_f64s(splats[k], heads[k][i], *out);
        }
    }
    for (out, i) in out_tail.iter_mut().rev().zip((0..length).rev()) {
        *out += (scales[0] * columns[0][i] + scales[1] * columns[1][i])
            + (scales[2] * columns[2][i] + scales[3] * columns[3][i]);
    }
}

/// `out = X' diag(weights) X`, for weights that are not negative.
pub fn weighted_gram(weights: &[f64], columns: &[&[f64]], out: &mut [f64]) {
    if columns.len() <= FEW_COLUMNS && weights.len() * columns.len() >= PARALLEL_VALUES {
        let (middle, mut later) = ((weights.len() / 2).next_multiple_of(STRIPE_ROWS), vec![0.0; out.len()]);
        let (tops, bottoms): (Vec<_>, Vec<_>) = columns.iter().map(|column| column.split_at(middle)).unzip();
        rayon::join(
            || weighted_gram(&weights[..middle], &tops, out),
            || weighted_gram(&weights[middle..], &bottoms, &mut later),
        );
        return add_scaled(out, 1.0, &later);
    }
    let (mut scaled, mut roots, mut part) = (STRIPE.take(), Vec::new(), vec![0.0; out.len()]);
    out.fill(0.0);
    for (index, weights) in weights.chunks(STRIPE_ROWS).enumerate() {
        scaled.reshape(weights.len(), columns.len());
        roots.resize(weights.len(), 0.0);
        vectorised!(|_simd| {
            roots.iter_mut().zip(weights).for_each(|(root, weight)| *root = weight.sqrt());
            for (j, column) in columns.iter().enumerate() {
                let (rows, padding) = scaled.column_mut(j).split_at_mut(weights.len());
                let values = column[index * STRIPE_ROWS..].iter().zip(&roots);
                rows.iter_mut().zip(values).for_each(|(scaled, (x, root))| *scaled = x * root);
                padding.fill(0.0);
            }
        });
        gram(&Vec::from_iter((0..columns.len()).map(|j| scaled.column(j))), &mut part);
        add_scaled(out, 1.0, &part);
    }
    if columns.len() <= 2 * FEW_COLUMNS {
        STRIPE.set(scaled);
    }
}

/// `out = X A`, for the first rows of each column of A.
pub(crate) fn multiply(columns: &[&[f64]], coefficients: &Padded, out: &mut Padded) {
    let rows = columns.first().map_or(0, |column| column.len());
    out.reshape(rows.next_multiple_of(PANEL_ROWS), coefficients.count());
    let mut panel = Padded::zeros(PANEL_ROWS, columns.len());
    vectorised!(|simd| for first in (0..rows).step_by(PANEL_ROWS) {
        for (packed, column) in panel.as_chunks_mut::<PANEL_ROWS>().0.iter_mut().zip(columns) {
            match column[first..].first_chunk() {
                Some(whole) => *packed = *whole,
                None => *packed = std::array::from_fn(|i| column.get(first + i).copied().unwrap_or(0.0)),
            }
        }
        for j in (0..coefficients.count()).step_by(4) {
            // A short tile repeats its last column, so that one kernel serves every shape.
            let targets: [usize; 4] = std::array::from_fn(|k| (j + k).min(coefficients.count() - 1));
            multiply_panel(simd, &panel, coefficients, targets, (out, first));
        }
    });
}

#[inline(always)]
#[allow(clippy::needless_range_loop)]
fn multiply_panel<S: Simd>(
    simd: S,
    panel: &Padded,
    coefficients: &Padded,
    targets: [usize; 4],
    (out, first): (&mut Padded, usize),
) {
    let (packed, mut weights): (_, [&[f64]; 4]) = (panel.as_chunks::<PANEL_ROWS>().0, [&[]; 4]);
    for k in 0..4 {
        weights[k] = &coefficients.column(targets[k])[..packed.len()];
    }
    for top in (0..PANEL_ROWS).step_by(4 * S::F64_LANES) {
        let mut sums = [[simd.splat_f64s(0.0); 4]; 4];
        for (j, column) in packed.iter().enumerate() {
            let column = &vectors::<S>(&column[top..])[..4];
            for k in 0..4 {
                let weight = simd.splat_f64s(weights[k][j]);
                for i in 0..4 {
                    sums[k][i] = simd.mul_add_e_f64s(weight, column[i], sums[k][i]);
                }
            }
        }
        for k in 0..4 {
            vectors_mut::<S>(&mut out.column_mut(targets[k])[first + top..])[..4].copy_from_slice(&sums[k]);
        }
    }
}
