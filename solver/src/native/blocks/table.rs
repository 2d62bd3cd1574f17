//! `g_T' (D_TT)^-1 g_T` for every set T of a small block's terms.
//!
//! The sets that hold the k-th term are those of the first k - 1 with one more elimination each, as in Furnival and
//! Wilson (1974). The same step serves all of them at once, so both the factoring and each evaluation take a few
//! vector operations for every eight sets.

use super::block::{Block, Mask, members};
use crate::native::reduced::Reduced;
use crate::vectorised;

#[derive(Default)]
pub(super) struct Table {
    /// For each column, its term's position and where its factors begin. Those are, for each set of earlier terms,
    /// one over its pivot (0 if it is aliased), and then the multipliers for each later column.
    columns: Vec<(usize, usize)>,
    factors: Vec<f64>,
    /// By mask: the rank, and the gain at the last evaluation.
    pub ranks: Vec<u16>,
    pub gains: Vec<f64>,
    /// The aliased columns met so far, each with the earlier terms that it depends on.
    aliases: Vec<(usize, Mask)>,
    scratch: Vec<f64>,
}

/// The numbers that a table holds for terms of these widths.
pub(super) fn entries(widths: impl Iterator<Item = usize> + Clone) -> usize {
    let mut left: usize = widths.clone().sum();
    let level = |(k, width): (usize, usize)| {
        left -= width;
        (width * left + width * (width + 1) / 2).saturating_mul(1 << k.min(40))
    };
    widths.enumerate().map(level).fold(0, usize::saturating_add)
}

impl Table {
    /// Factors `D_TT` for every T. Where one is not positive definite, `is_aliased` must vouch that a column (by its
    /// term and offset) depends on some earlier terms; otherwise there is no bound, and that term is returned.
    pub fn factor(
        &mut self,
        base: &Reduced,
        block: &Block,
        is_aliased: &mut dyn FnMut(Mask, usize, usize) -> bool,
    ) -> Result<(), usize> {
        let (w, sets) = (block.width(), 1usize << block.terms.len());
        self.columns.clear();
        self.factors.clear();
        self.aliases.clear();
        self.ranks.clear();
        self.ranks.push(0);
        // Entry (i, j), i >= j, of the Schur complements is a run by mask, as long as column j will need.
        let mut runs = Vec::with_capacity(w);
        let mut total = 0;
        for (k, term) in block.terms.clone().enumerate() {
            for _ in base.columns(term) {
                runs.push((total, 1usize << k));
                self.columns.push((k, total));
                total += (w + 1 - runs.len()) << k;
            }
        }
        self.factors.resize(total, 0.0);
        for (j, &(start, length)) in runs.iter().enumerate() {
            (j..w).for_each(|i| self.factors[start + (i - j) * length] = block.matrix[j * w + i]);
        }
        for (k, term) in block.terms.clone().enumerate() {
            let (half, span) = (1usize << k, base.columns(term));
            let (first, end) = (span.start - block.columns.start, span.end - block.columns.start);
            self.ranks.extend_from_within(..);
            for j in first..end {
                let (own, later) = self.factors[runs[j].0..].split_at_mut((w - j) * half);
                for (mask, pivot) in own[..half].iter_mut().enumerate() {
                    let mask = mask as Mask;
                    if *pivot > 0.0 {
                        *pivot = 1.0 / *pivot;
                        self.ranks[half + mask as usize] += u16::from(!base.aliased[block.columns.start + j]);
                        continue;
                    }
                    *pivot = 0.0;
                    if !self.aliases.iter().any(|&(column, needs)| column == j && mask & needs == needs) {
                        if !is_aliased(mask, term, j - first) {
                            return Err(term);
                        }
                        self.aliases.push((j, mask));
                    }
                }
                let (reciprocals, entries) = own.split_at_mut(half);
                self.scratch.clear();
                self.scratch.extend_from_slice(entries);
                let (scratch, offset) = (&self.scratch, runs[j].0 + (w - j) * half);
                vectorised!(|_simd| {
                    for (l, multipliers) in (j + 1..w).zip(entries.chunks_exact_mut(half)) {
                        multipliers
                            .iter_mut()
                            .zip(&*reciprocals)
                            .for_each(|(entry, reciprocal)| *entry *= reciprocal);
                        let (start, length) = runs[l];
                        let targets = later[start - offset..].chunks_exact_mut(length);
                        for (run, along) in targets.zip(scratch[(l - j - 1) * half..].chunks_exact(half)) {
                            eliminate(run, multipliers, along, l < end, j == first);
                        }
                    }
                });
            }
        }
        self.gains.resize(sets, 0.0);
        Ok(())
    }

    /// Computes the gains for the block's part of g.
    #[inline(always)]
    pub fn evaluate(&mut self, g: &[f64]) {
        let (w, stride) = (g.len(), self.gains.len() / 2);
        if w == 1 {
            return self.gains[1] = g[0] * g[0] * self.factors[0];
        }
        self.scratch.resize(w * stride, 0.0);
        g.iter().enumerate().for_each(|(j, &g)| self.scratch[j * stride] = g);
        self.gains[0] = 0.0;
        for (j, &(k, start)) in self.columns.iter().enumerate() {
            let (half, is_first) = (1 << k, j == 0 || self.columns[j - 1].0 != k);
            let (reciprocals, multipliers) = self.factors[start..].split_at(half);
            let (own, later) = self.scratch[j * stride..].split_at_mut(stride);
            let (own, (without, with)) = (&own[..half], self.gains.split_at_mut(half));
            for (((with, without), own), reciprocal) in
                with.iter_mut().zip(&*without).zip(own).zip(reciprocals)
            {
                *with = if is_first { *without } else { *with } + own * own * reciprocal;
            }
            let targets = later.chunks_exact_mut(stride).zip(&self.columns[j + 1..]);
            for ((run, &(term, _)), multipliers) in targets.zip(multipliers.chunks_exact(half)) {
                eliminate(run, multipliers, own, term == k, is_first);
            }
        }
    }

    /// The block's columns that count in this set.
    pub fn support(&self, mask: Mask) -> impl Iterator<Item = usize> + Clone {
        let counts = move |&j: &usize| {
            let (k, start) = self.columns[j];
            mask >> k & 1 == 1 && self.factors[start + (mask as usize & ((1 << k) - 1))] > 0.0
        };
        (0..self.columns.len()).filter(counts)
    }

    /// Overwrites the entries of g on this support of a set with `(D_TT)^-1 g_T`.
    pub fn solve(&self, mask: Mask, support: &[usize], values: &mut [f64]) {
        let factor = |j: usize, i: usize| {
            let (k, start) = self.columns[j];
            self.factors[start + ((i - j) << k) + (mask as usize & ((1 << k) - 1))]
        };
        for (at, &j) in support.iter().enumerate() {
            (at + 1..support.len()).for_each(|later| values[later] -= factor(j, support[later]) * values[at]);
        }
        for (at, &j) in support.iter().enumerate().rev() {
            let known: f64 =
                (at + 1..support.len()).map(|later| factor(j, support[later]) * values[later]).sum();
            values[at] = values[at] * factor(j, j) - known;
        }
    }

    /// For each term, the greatest value among the sets without it and among those with it.
    pub fn best_by_term(&mut self, value: impl Fn(Mask, f64, usize) -> f64, out: &mut [[f64; 2]]) {
        self.scratch.clear();
        let sets = self.gains.iter().zip(&self.ranks).zip(0..);
        self.scratch.extend(sets.map(|((&gain, &rank), mask)| value(mask, gain, rank.into())));
        for k in members(self.gains.len() as Mask - 1).collect::<Vec<_>>().into_iter().rev() {
            let (without, with) = self.scratch[..2 << k].split_at_mut(1 << k);
            let greater = |a: f64, b: f64| if a > b { a } else { b };
            out[k] = [&*without, &*with].map(|values| values.iter().copied().fold(f64::MIN, greater));
            without.iter_mut().zip(with).for_each(|(a, b)| *a = greater(*a, *b));
        }
    }
}

/// One elimination, in a run of values by mask. A later column of the same term has only sets that hold the term. Any
/// other keeps those in the upper half of the run, which starts from the lower one.
#[inline(always)]
fn eliminate(run: &mut [f64], multipliers: &[f64], along: &[f64], is_same_term: bool, is_first: bool) {
    let (lower, upper) = run.split_at_mut(multipliers.len());
    let steps = multipliers.iter().zip(along);
    if is_first && !is_same_term {
        upper.iter_mut().zip(&*lower).zip(steps).for_each(|((new, old), (a, b))| *new = old - a * b);
    } else {
        let values = if is_same_term { lower } else { upper };
        values.iter_mut().zip(steps).for_each(|(value, (a, b))| *value -= a * b);
    }
}
