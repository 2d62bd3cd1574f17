//! H conditioned on the pairs chosen so far, and the search for the strong pairs that remain.

use pulp::Simd;

use super::matrix::{DOUBTFUL, PairMatrix};
use crate::algebra::lanes;
use crate::algebra::padded::{Padded, vectors, vectors_mut};
use crate::{effort, vectorised};

/// A pair is skipped only if it is stronger than a chosen one by this share, which rounding cannot explain.
const CLEARLY: f64 = 1.0 + 1e-6;
/// The squared length of a column that is out. No pair with it is strong.
const OUT: f64 = 1e100;

/// Two columns, and their squared correlation in H given the pairs before them.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub(super) columns: [u32; 2],
    pub(super) strength: f64,
}

#[derive(Default)]
pub(super) struct Path {
    pub(super) pairs: Vec<Pair>,
    /// The coordinates of every column along each chosen one.
    coordinates: Padded,
    /// Squared residual lengths, before any pair and after each.
    lengths: Padded,
    marks: Vec<usize>,
    pub(super) work: u64,
}

impl Path {
    /// Empties the path, for a search of `count` columns.
    pub(super) fn restart(&mut self, matrix: &PairMatrix, count: usize) {
        let m = matrix.base.size();
        self.pairs.clear();
        self.coordinates.reshape(m, count);
        self.lengths.reshape(m, count / 2 + 1);
        self.lengths.column_mut(0).fill(OUT);
        self.lengths.column_mut(0)[..m].fill(1.0);
    }

    pub(super) fn columns(&self) -> Vec<usize> {
        self.pairs.iter().flat_map(|pair| pair.columns).map(|column| column as usize).collect()
    }

    /// The columns that a subset below this path may still hold.
    pub(super) fn remaining(&self) -> Vec<usize> {
        self.lengths().iter().enumerate().filter(|(_, length)| **length <= 1.0).map(|(j, _)| j).collect()
    }

    /// Takes out, and returns, a column that may be singular together with the path.
    pub(super) fn take_doubtful(&mut self) -> Option<usize> {
        let lengths = self.lengths.column_mut(self.pairs.len());
        let column = lengths.iter().position(|&length| length.is_nan() || length <= DOUBTFUL)?;
        lengths[column] = OUT;
        Some(column)
    }

    /// Conditions on a pair whose strength is clear of 1, and says whether any column is then doubtful.
    pub(super) fn push(&mut self, matrix: &PairMatrix, pair: Pair) -> bool {
        self.pairs.push(pair);
        self.work += effort::pair_pass(self.lengths.stride(), self.pairs.len());
        vectorised!(|simd| match self.pairs.len() {
            1 => self.condition(simd, matrix, []),
            2 => self.condition(simd, matrix, [Step::default(); 1]),
            3 => self.condition(simd, matrix, [Step::default(); 2]),
            depth => self.condition(simd, matrix, vec![Step::default(); depth - 1]),
        })
    }

    /// Lists the pairs of correlation above `threshold`, bar those that an earlier choice has dealt with.
    pub(super) fn strong_pairs(&mut self, matrix: &PairMatrix, threshold: f64, found: &mut Vec<Pair>) {
        found.clear();
        // Of a pair, let i have the smaller length e. Conditioning moves H_ij by at most 1 - e, so a strong pair
        // has |H_ij| > threshold e - (1 - e).
        let level = |length: f64| (1.0 + threshold) * length - 1.0 - 1e-12;
        let cap = self.pairs.first().map_or(f64::INFINITY, |pair| (pair.strength * CLEARLY).sqrt());
        let (lengths, mut marks) = (self.lengths.column(self.pairs.len()), std::mem::take(&mut self.marks));
        marks.resize(lengths.len() + 1, 0);
        let mut marked = 0;
        for (i, (&length, &largest)) in lengths.iter().zip(matrix.largest.iter()).enumerate() {
            marks[marked] = i;
            marked += usize::from(level(length) <= if largest < cap { largest } else { cap });
        }
        let (mut looked_at, mut scans) = (0, 0);
        for &i in marks[..marked].iter().filter(|&&i| lengths[i] <= 1.0) {
            let mut consider = |j: usize, entry: f64| {
                if (lengths[i], i) < (lengths[j], j) {
                    found.extend(
                        self.strength(i, j, entry).filter(|pair| pair.strength > threshold * threshold),
                    );
                }
            };
            if let Some(neighbours) = matrix.neighbours(i, level(lengths[i])) {
                for &(entry, j) in neighbours.iter().take_while(|(entry, _)| entry.abs() >= level(lengths[i]))
                {
                    looked_at += 1;
                    if entry.abs() <= cap {
                        consider(j, entry);
                    }
                }
            } else {
                scans += 1;
                vectorised!(|simd| self.scan_column(simd, matrix, i, threshold, &mut consider));
            }
        }
        self.work += effort::pair_listing(lengths.len(), looked_at, found.len());
        self.work += scans * effort::pair_scan(lengths.len(), self.pairs.len());
        self.marks = marks;
    }

    fn lengths(&self) -> &[f64] {
        self.lengths.column(self.pairs.len())
    }

    /// The pair at the end of the path, unless it is stronger than a chosen pair was at its own step.
    #[inline(always)]
    fn strength(&self, i: usize, j: usize, mut entry: f64) -> Option<Pair> {
        let (stride, lengths, coordinates): (_, &[f64], &[f64]) =
            (self.lengths.stride(), &self.lengths, &self.coordinates);
        let product =
            |values: &[f64], column: usize| values[column * stride + i] * values[column * stride + j];
        for (step, pair) in self.pairs.iter().enumerate() {
            if entry * entry > CLEARLY * pair.strength * product(lengths, step) {
                return None;
            }
            entry -= product(coordinates, 2 * step) + product(coordinates, 2 * step + 1);
        }
        Some(Pair {
            columns: [i as u32, j as u32],
            strength: entry * entry / product(lengths, self.pairs.len()),
        })
    }

    /// Passes on each row of column `i` that might make a strong pair.
    #[inline(always)]
    fn scan_column<S: Simd>(
        &self,
        simd: S,
        matrix: &PairMatrix,
        i: usize,
        threshold: f64,
        consider: &mut impl FnMut(usize, f64),
    ) {
        const TILE: usize = 64;
        let (entries, lengths, stride) = (matrix.entries.column(i), self.lengths(), self.lengths.stride());
        let coordinates: &[f64] = &self.coordinates;
        let scale = -threshold * threshold * lengths[i] / CLEARLY;
        let mut tile = [0.0; TILE];
        for top in (0..stride).step_by(TILE) {
            let tile = &mut tile[..TILE.min(stride - top)];
            lanes::copy(simd, tile, &entries[top..]);
            let parts =
                (0..2 * self.pairs.len()).map(|step| (step * stride + top, -coordinates[step * stride + i]));
            crate::algebra::padded::combine(simd, tile, coordinates, parts);
            if (top..top + TILE).contains(&i) {
                tile[i - top] = 0.0;
            }
            let mut most = simd.splat_f64s(0.0);
            for (entry, &length) in vectors_mut::<S>(tile).iter_mut().zip(vectors::<S>(&lengths[top..])) {
                *entry = simd.mul_add_e_f64s(simd.splat_f64s(scale), length, simd.mul_f64s(*entry, *entry));
                most = simd.max_f64s(most, *entry);
            }
            if simd.reduce_max_f64s(most) > 0.0 {
                (top..)
                    .zip(tile.iter())
                    .filter(|(_, excess)| **excess > 0.0)
                    .for_each(|(j, _)| consider(j, entries[j]));
            }
        }
    }

    /// Two Cholesky steps in one pass. On the way it takes out each column that makes, with either new one, a
    /// pair stronger than the one chosen at some step. `steps` has room for the earlier pairs.
    #[inline(always)]
    fn condition<S: Simd>(&mut self, simd: S, matrix: &PairMatrix, mut steps: impl AsMut<[Step]>) -> bool {
        let (steps, stride) = (steps.as_mut(), self.lengths.stride());
        let depth = steps.len();
        let [a, b] = self.pairs[depth].columns.map(|column| column as usize);
        let (earlier, new) = self.coordinates.split_at_mut(2 * depth * stride);
        let (along_a, along_b) = new[..2 * stride].split_at_mut(stride);
        let (lengths, new_lengths) = self.lengths.split_at_column(depth + 1);
        let limits =
            |step: usize| [a, b].map(|j| CLEARLY * self.pairs[step].strength * lengths[step * stride + j]);
        let mut between = matrix.entries.column(a)[b];
        for (index, step) in steps.iter_mut().enumerate() {
            let shifts = [2 * index, 2 * index + 1].map(|along| [a, b].map(|j| -earlier[along * stride + j]));
            between -= shifts[0][0] * shifts[0][1] + shifts[1][0] * shifts[1][1];
            *step = Step { limits: limits(index), shifts };
        }
        let (scale_a, last_limits) = (1.0 / lengths[depth * stride + a].sqrt(), limits(depth));
        let b_along_a = between * scale_a;
        let scale_b = 1.0 / (lengths[depth * stride + b] - b_along_a * b_along_a).sqrt();

        let (count, splat) = (stride / S::F64_LANES, |value: f64| simd.splat_f64s(value));
        let (earlier, old) = (vectors::<S>(earlier), vectors::<S>(lengths));
        let rows = vectors::<S>(matrix.entries.column(a)).iter().zip(vectors::<S>(matrix.entries.column(b)));
        let outputs = vectors_mut::<S>(along_a)
            .iter_mut()
            .zip(vectors_mut::<S>(along_b))
            .zip(vectors_mut::<S>(new_lengths));
        let mut doubts = splat(0.0);
        for (place, ((&with_a, &with_b), ((along_a, along_b), new_length))) in rows.zip(outputs).enumerate() {
            let (mut with, mut excess) = ([with_a, with_b], splat(0.0));
            for (index, step) in steps.iter().enumerate() {
                excess = exceed(simd, excess, with, step.limits, old[index * count + place]);
                for (along, shifts) in (2 * index..).zip(step.shifts) {
                    let along = earlier[along * count + place];
                    with[0] = simd.mul_add_e_f64s(splat(shifts[0]), along, with[0]);
                    with[1] = simd.mul_add_e_f64s(splat(shifts[1]), along, with[1]);
                }
            }
            let length = old[depth * count + place];
            excess = exceed(simd, excess, with, last_limits, length);
            *along_a = simd.mul_f64s(with[0], splat(scale_a));
            *along_b =
                simd.mul_f64s(simd.mul_add_e_f64s(splat(-b_along_a), *along_a, with[1]), splat(scale_b));
            let length = simd
                .sub_f64s(length, simd.mul_add_e_f64s(*along_a, *along_a, simd.mul_f64s(*along_b, *along_b)));
            *new_length = simd.select_f64s(simd.greater_than_f64s(excess, splat(0.0)), splat(OUT), length);
            doubts = simd.add_f64s(
                doubts,
                simd.select_f64s(
                    simd.greater_than_f64s(*new_length, splat(DOUBTFUL)),
                    splat(0.0),
                    splat(1.0),
                ),
            );
        }
        // The pair's own columns may be among the doubts.
        let own = [a, b].iter().filter(|&&j| new_lengths[j].is_nan() || new_lengths[j] <= DOUBTFUL).count();
        (new_lengths[a], new_lengths[b]) = (OUT, OUT);
        simd.reduce_sum_f64s(doubts) > own as f64
    }
}

/// What an earlier pair means for the two new columns.
#[derive(Clone, Copy, Default)]
struct Step {
    /// The squared entry, over the other column's squared length, above which a pair is too strong.
    limits: [f64; 2],
    /// Minus the new columns' coordinates along each of the pair.
    shifts: [[f64; 2]; 2],
}

/// Raises `excess` above 0 where either entry is too strong.
#[inline(always)]
fn exceed<S: Simd>(
    simd: S,
    mut excess: S::f64s,
    with: [S::f64s; 2],
    limits: [f64; 2],
    length: S::f64s,
) -> S::f64s {
    for side in 0..2 {
        let square = simd.mul_f64s(with[side], with[side]);
        excess = simd.max_f64s(excess, simd.mul_add_e_f64s(simd.splat_f64s(-limits[side]), length, square));
    }
    excess
}
