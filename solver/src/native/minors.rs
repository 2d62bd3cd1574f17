//! Tries every set of a few single columns, at a fraction of a nanosecond each.
//!
//! A set gains less than is needed exactly if `H = G - c c' / needed` is positive definite on it. All sets that share
//! their highest columns share those steps of a Cholesky factorisation, and the last two steps are one comparison.

use std::ops::RangeInclusive;
use std::sync::Arc;

use pulp::Simd;

use super::enumerate::{Enumerator, MOST_ENUMERATED};
use super::node::{Bound, Explorer, Node, Region, Strategy};
use super::reduced::Reduced;
use crate::algebra::padded::{BLOCK, Padded, vectors, vectors_mut};
use crate::{effort, vectorised};

/// The effort after which what is left of a node is deferred.
const STRETCH_WORK: u64 = 1_000_000;
/// Added to a squared length, so that the pair passes.
const PASS: f64 = 1e100;
/// From position `BLOCK - j` on: a vector that lets the lanes from j on pass.
const PASSES: [f64; 2 * BLOCK] =
    [0., 0., 0., 0., 0., 0., 0., 0., PASS, PASS, PASS, PASS, PASS, PASS, PASS, PASS];

/// Takes on a node if that needs at most a given effort.
pub(super) struct Minors(u64);

impl Minors {
    pub(super) fn within(effort: u64) -> Self {
        Self(effort)
    }

    /// Whether it would take on all these counts of `free`. It is blind to constraints, so few of the terms may still
    /// be waiting on others.
    pub(super) fn suit(
        &self,
        base: &Reduced,
        free: &[usize],
        mut counts: RangeInclusive<usize>,
        explorer: &Explorer,
    ) -> bool {
        let (m, mut left) = (free.len(), self.0.checked_sub(effort::matrix_pass(free.len())));
        let is_affordable = counts.all(|count| {
            left = left.and_then(|left| left.checked_sub(effort::minors(m, count)));
            left.is_some()
        });
        let waiting =
            || free.iter().filter(|&&term| explorer.prerequisites(base, term, free).next().is_some()).count();
        explorer.strategy == Strategy::Quickest
            && is_affordable
            && free.iter().all(|&term| base.columns(term).len() == 1)
            && 4 * waiting() <= m
    }
}

impl Bound for Minors {
    fn search(&self, base: &Arc<Reduced>, count: usize, explorer: &mut Explorer) -> bool {
        count > MOST_ENUMERATED
            && self.suit(base, &Vec::from_iter(0..base.terms.len()), count..=count, explorer)
            && explorer.with_scratch(|search: &mut MinorSearch, explorer| search.run(base, count, explorer))
    }
}

#[derive(Default)]
struct MinorSearch {
    /// H given each length of path: its upper triangle, and its diagonal apart.
    levels: Vec<(Padded, Padded)>,
    path: Vec<usize>,
    /// The sets on which H may not be positive definite. They, and their supersets among lower columns, need a look.
    doubts: Vec<Vec<usize>>,
    enumerator: Enumerator,
}

impl MinorSearch {
    fn run(&mut self, base: &Arc<Reduced>, count: usize, explorer: &mut Explorer) -> bool {
        let (m, needed) = (base.size(), explorer.needed(base, count));
        if needed.is_nan() || needed <= 0.0 {
            return false;
        }
        self.levels.resize_with(self.levels.len().max(count), Default::default);
        for (matrix, diagonal) in &mut self.levels[..count - 1] {
            matrix.reshape(m, m);
            diagonal.reshape(m, 1);
        }
        let (matrix, diagonal) = &mut self.levels[0];
        (0..m).for_each(|j| diagonal[j] = base.gram.column(j)[j] - base.correlations[j].powi(2) / needed);
        vectorised!(|simd| eliminate(simd, &base.gram, &base.correlations, 1.0 / needed, m, matrix));
        self.enumerator.restart(base);
        explorer.visit.nodes += 1;
        explorer.visit.work += effort::matrix_pass(m);
        let deadline = explorer.visit.work + STRETCH_WORK;
        for highest in (count - 1..m).rev() {
            // A better subset changes what is needed.
            if highest + 1 < m && (explorer.visit.work > deadline || explorer.needed(base, count) > needed) {
                let rest = Region {
                    base: base.clone(),
                    included: Vec::new(),
                    free: Vec::from_iter(0..=highest),
                    count,
                };
                explorer.visit.defer_unbounded(Node::Region(rest), 0.0);
                break;
            }
            self.extend(highest, count);
            explorer.visit.work += effort::minors(highest, count - 1);
            for included in std::mem::take(&mut self.doubts) {
                let (free, count) = (Vec::from_iter(0..included[included.len() - 1]), count - included.len());
                if count <= MOST_ENUMERATED {
                    self.enumerator.run(base, &included, &free, count, explorer);
                } else {
                    explorer.visit.defer_unbounded(
                        Node::Region(Region { base: base.clone(), included, free, count }),
                        0.0,
                    );
                }
            }
        }
        true
    }

    /// Tries the sets of `count >= 3` more columns, of which this is the highest.
    fn extend(&mut self, column: usize, count: usize) {
        let (above, below) = self.levels.split_at_mut(self.path.len() + 1);
        let ((matrix, diagonal), (next, next_diagonal)) = (&above[above.len() - 1], &mut below[0]);
        let (along, scale) = (matrix.column(column), 1.0 / diagonal[column]);
        self.path.push(column);
        if !(scale > 0.0 && scale < PASS) {
            self.doubts.push(self.path.clone());
        } else if count > 3 {
            vectorised!(|simd| {
                lower_diagonal(
                    simd,
                    diagonal,
                    &along[..column.next_multiple_of(BLOCK)],
                    scale,
                    next_diagonal,
                );
                eliminate(simd, matrix, along, scale, column, next);
            });
            (count - 2..column).for_each(|lower| self.extend(lower, count - 1));
        } else if !vectorised!(|simd| {
            lower_diagonal(simd, diagonal, &along[..column.next_multiple_of(BLOCK)], scale, next_diagonal);
            all_pairs_pass(
                simd,
                matrix,
                &next_diagonal[..column.next_multiple_of(BLOCK)],
                &along[..column],
                scale,
            )
        }) {
            for j in 1..column {
                let passes = |k: usize| {
                    (matrix.column(j)[k] - along[k] * along[j] * scale).powi(2)
                        < next_diagonal[j] * next_diagonal[k]
                };
                if !(next_diagonal[j] > 0.0 && (0..j).all(passes)) {
                    self.doubts.push([&self.path[..], &[j]].concat());
                }
            }
        }
        self.path.pop();
    }
}

#[inline(always)]
fn lower_diagonal<S: Simd>(simd: S, diagonal: &[f64], along: &[f64], scale: f64, out: &mut [f64]) {
    for ((out, &entry), &along) in
        vectors_mut::<S>(out).iter_mut().zip(vectors::<S>(diagonal)).zip(vectors::<S>(along))
    {
        *out = simd.mul_add_e_f64s(simd.mul_f64s(along, simd.splat_f64s(-scale)), along, entry);
    }
}

/// The upper triangle of `matrix - scale along along'`, on the first `size` columns.
#[inline(always)]
fn eliminate<S: Simd>(simd: S, matrix: &Padded, along: &[f64], scale: f64, size: usize, out: &mut Padded) {
    let stride = matrix.stride() / S::F64_LANES;
    let columns =
        vectors_mut::<S>(out).chunks_exact_mut(stride).zip(vectors::<S>(matrix).chunks_exact(stride));
    for (j, ((out, column), &weight)) in columns.zip(&along[..size]).enumerate() {
        let weight = simd.splat_f64s(-scale * weight);
        let rows = out[..=j / S::F64_LANES].iter_mut().zip(column).zip(vectors::<S>(along));
        rows.for_each(
            #[inline(always)]
            |((out, &entry), &along)| *out = simd.mul_add_e_f64s(weight, along, entry),
        );
    }
}

/// Whether `matrix - scale along along'`, which has this diagonal, is positive definite on every pair of columns.
#[inline(always)]
fn all_pairs_pass<S: Simd>(simd: S, matrix: &Padded, diagonal: &[f64], along: &[f64], scale: f64) -> bool {
    let (size, stride, entries) = (along.len(), matrix.stride() / S::F64_LANES, vectors::<S>(matrix));
    let mut worst = [simd.splat_f64s(-1.0); 2];
    let mut padded = [0.0; BLOCK];
    for (band, &own) in vectors::<S>(diagonal).iter().enumerate().take(size.div_ceil(S::F64_LANES)) {
        let (top, end) = (band * S::F64_LANES, size.min((band + 1) * S::F64_LANES));
        let weights = match along.get(top..top + S::F64_LANES) {
            Some(whole) => vectors::<S>(whole)[0],
            None => {
                padded.iter_mut().zip(&along[top..]).for_each(|(slot, value)| *slot = *value);
                vectors::<S>(&padded)[0]
            }
        };
        let weights = simd.mul_f64s(weights, simd.splat_f64s(-scale));
        let excess = |entry: S::f64s, own: S::f64s, along: f64, length: f64| {
            let entry = simd.mul_add_e_f64s(weights, simd.splat_f64s(along), entry);
            simd.mul_add_e_f64s(entry, entry, simd.mul_f64s(own, simd.splat_f64s(-length)))
        };
        for j in top + 1..end {
            let own = simd.add_f64s(own, vectors::<S>(&PASSES[BLOCK + top - j..])[0]);
            worst[0] =
                simd.max_f64s(worst[0], excess(entries[j * stride + band], own, along[j], diagonal[j]));
        }
        let columns = entries[(end * stride + band).min(entries.len())..].iter().step_by(stride);
        for ((&entry, &along), &length) in columns.zip(&along[end..]).zip(&diagonal[end..]) {
            worst = [worst[1], simd.max_f64s(worst[0], excess(entry, own, along, length))];
        }
    }
    // With the first length positive, a pair with any that is not has failed.
    diagonal[0] > 0.0 && simd.reduce_max_f64s(simd.max_f64s(worst[0], worst[1])) < 0.0
}
