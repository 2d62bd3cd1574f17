//! A stack of terms projected out of a [`Reduced`] problem, one Cholesky step for each column.

use pulp::Simd;

use super::reduced::{self, Reduced, SMALL_PIVOT};
use crate::algebra::lanes;
use crate::algebra::padded::{Padded, combine, vectors, vectors_mut};
use crate::{effort, vectorised};

#[derive(Default)]
pub(super) struct Projection {
    terms: Vec<usize>,
    /// For each pushed column, the coordinates of all columns along it.
    coordinates: Padded,
    /// Squared residual lengths and residual products with y, before any column and after each.
    lengths: Padded,
    correlations: Padded,
    /// The RSS, likewise. After a pivot that is not positive it is unknown, which is written as minus infinity.
    steps: Vec<f64>,
}

impl Projection {
    pub(super) fn new(base: &Reduced) -> Self {
        let mut projection = Self::default();
        projection.restart(base);
        projection
    }

    /// Empties the stack, for use on `base`.
    pub(super) fn restart(&mut self, base: &Reduced) {
        for matrix in [&mut self.coordinates, &mut self.lengths, &mut self.correlations] {
            matrix.reshape(base.size(), 8);
        }
        let diagonal = self.lengths.column_mut(0);
        diagonal.fill(1.0);
        (0..base.size()).for_each(|j| diagonal[j] = base.gram.column(j)[j]);
        self.correlations.column_mut(0).copy_from_slice(&base.correlations);
        self.terms.clear();
        self.steps.clear();
        self.steps.push(base.rss);
    }

    pub(super) fn terms(&self) -> &[usize] {
        &self.terms
    }

    /// A lower bound on the objective of the pushed terms.
    pub(super) fn rss(&self) -> f64 {
        self.steps[self.depth()]
    }

    pub(super) fn lengths(&self) -> &[f64] {
        self.lengths.column(self.depth())
    }

    pub(super) fn correlations(&self) -> &[f64] {
        self.correlations.column(self.depth())
    }

    /// The effort of pushing one more column.
    pub(super) fn push_work(&self) -> u64 {
        effort::combination(self.lengths.stride(), self.depth())
    }

    /// Makes the stack hold exactly these terms, keeping what it has in common with them.
    pub(super) fn move_to(&mut self, base: &Reduced, terms: &[usize]) {
        while !terms.starts_with(&self.terms) {
            self.pop(base);
        }
        terms[self.terms.len()..].iter().for_each(|&term| self.push(base, term));
    }

    pub(super) fn push(&mut self, base: &Reduced, term: usize) {
        self.terms.push(term);
        base.columns(term).for_each(|column| self.push_column(base, column));
    }

    pub(super) fn pop(&mut self, base: &Reduced) {
        let width = self.terms.pop().map_or(0, |term| base.columns(term).len());
        self.steps.truncate(self.steps.len() - width);
    }

    /// Whether adding this one column might bring the objective down to `cutoff`.
    #[inline(always)]
    pub(super) fn might_reach(&self, column: usize, cutoff: f64) -> bool {
        let (needed, length) = (self.rss() - cutoff, self.lengths()[column]);
        !(needed > 0.0 && self.correlations()[column].powi(2) < needed * length)
    }

    /// Whether that is so for any column whose entry of `barred` is 0 rather than huge.
    pub(super) fn any_might_reach(&self, barred: &[f64], cutoff: f64) -> bool {
        let needed = self.rss() - cutoff;
        let (lengths, correlations) = (self.lengths(), self.correlations());
        !(needed > 0.0 && vectorised!(|simd| all_fall_short(simd, lengths, correlations, barred, needed)))
    }

    /// The cross-products of the given columns' residuals.
    pub(super) fn gram(&self, base: &Reduced, columns: &[usize]) -> Padded {
        let (mut gram, mut coordinates) =
            (Padded::zeros(columns.len(), columns.len()), Padded::zeros(columns.len(), self.depth()));
        let gather =
            |to: &mut [f64], from: &[f64]| to.iter_mut().zip(columns).for_each(|(to, &j)| *to = from[j]);
        (0..self.depth())
            .for_each(|step| gather(coordinates.column_mut(step), self.coordinates.column(step)));
        let (stride, coordinates): (_, &[f64]) = (coordinates.stride(), &coordinates);
        vectorised!(|simd| {
            for (place, &j) in columns.iter().enumerate() {
                let column = gram.column_mut(place);
                gather(column, base.gram.column(j));
                let parts =
                    (0..self.depth()).map(|step| (step * stride, -coordinates[step * stride + place]));
                combine(simd, column, coordinates, parts);
            }
        });
        gram
    }

    fn depth(&self) -> usize {
        self.steps.len() - 1
    }

    fn push_column(&mut self, base: &Reduced, column: usize) {
        let (depth, pivot, rss) = (self.depth(), self.lengths()[column], self.steps[self.depth()]);
        if depth + 1 == self.lengths.count() {
            for matrix in [&mut self.coordinates, &mut self.lengths, &mut self.correlations] {
                matrix.grow(matrix.stride(), 2 * (depth + 1));
            }
        }
        if !(pivot > 0.0 && rss.is_finite()) {
            return self.steps.push(f64::NEG_INFINITY);
        }
        let scale = 1.0 / pivot.sqrt();
        let (along_y, stride) = (self.correlations()[column] * scale, self.lengths.stride());
        self.steps.push(rss - along_y * along_y);
        let (earlier, direction) = self.coordinates.split_at_column(depth);
        let (lengths, new_lengths) = self.lengths.split_at_column(depth + 1);
        let (correlations, new_correlations) = self.correlations.split_at_column(depth + 1);
        vectorised!(|simd| {
            lanes::copy(simd, direction, base.gram.column(column));
            combine(
                simd,
                direction,
                earlier,
                (0..depth).map(|step| (step * stride, -earlier[step * stride + column])),
            );
            let (old, new) = (
                [&lengths[depth * stride..], &correlations[depth * stride..]],
                [new_lengths, new_correlations],
            );
            finish_step(simd, direction, old, new, scale, along_y);
        });
    }
}

/// Fixes `included` in and keeps only `free`. `None` if that would leave too few accurate digits.
///
/// `is_aliased` says whether a column, by its term and offset, truly adds nothing to the fixed terms and some others.
pub(super) fn narrowed(
    base: &Reduced,
    included: &[usize],
    free: &[usize],
    is_aliased: impl Fn(&[usize], usize, usize) -> bool,
) -> Option<Reduced> {
    let (mut projection, mut fixed_rank) = (Projection::new(base), base.fixed_rank);
    // The guard makes the length of a dependent column negative.
    let adds_nothing =
        |projection: &Projection, others: &[usize], term: usize, j: usize| match projection.lengths()[j] {
            length if length >= SMALL_PIVOT => Some(base.aliased[j]),
            length => (length <= 0.0 && is_aliased(others, term, j - base.starts[term])).then_some(true),
        };
    for (place, &term) in included.iter().enumerate() {
        for j in base.columns(term) {
            if !adds_nothing(&projection, &included[..place], term, j)? {
                projection.push_column(base, j);
                fixed_rank += 1;
            }
        }
    }
    if projection.rss() < SMALL_PIVOT * base.rss_scale {
        return None;
    }
    let (mut columns, mut aliased, mut term_ranks) = (Vec::new(), Vec::new(), Vec::with_capacity(free.len()));
    for &term in free {
        let start = columns.len();
        for j in base.columns(term) {
            aliased.push(adds_nothing(&projection, included, term, j)?);
            columns.push(j);
        }
        term_ranks.push(aliased[start..].iter().filter(|&&aliased| !aliased).count());
    }
    let mut gram = projection.gram(base, &columns);
    let mut correlations = Padded::vector(columns.iter().map(|&j| projection.correlations()[j]));
    for j in (0..columns.len()).filter(|&j| aliased[j]) {
        (0..columns.len()).for_each(|i| (gram.column_mut(j)[i], gram.column_mut(i)[j]) = (0.0, 0.0));
        (gram.column_mut(j)[j], correlations[j]) = (1.0, 0.0);
    }
    Some(Reduced {
        fixed: base.with_fixed(included),
        fixed_rank,
        terms: free.iter().map(|&term| base.terms[term]).collect(),
        starts: reduced::starts(free.iter().map(|&term| base.columns(term).len())),
        term_ranks,
        aliased,
        gram,
        correlations,
        rss: projection.rss(),
        ..*base
    })
}

/// Scales the direction, and removes it from the lengths and the products with y.
#[inline(always)]
fn finish_step<S: Simd>(
    simd: S,
    direction: &mut [f64],
    old: [&[f64]; 2],
    new: [&mut [f64]; 2],
    scale: f64,
    along_y: f64,
) {
    let [new_lengths, new_correlations] = new;
    let old = vectors::<S>(old[0]).iter().zip(vectors::<S>(old[1]));
    let new = vectors_mut::<S>(new_lengths).iter_mut().zip(vectors_mut::<S>(new_correlations));
    for ((along, (&length, &correlation)), (new_length, new_correlation)) in
        vectors_mut::<S>(direction).iter_mut().zip(old).zip(new)
    {
        *along = simd.mul_f64s(*along, simd.splat_f64s(scale));
        *new_length = simd.mul_add_e_f64s(simd.neg_f64s(*along), *along, length);
        *new_correlation = simd.mul_add_e_f64s(simd.splat_f64s(-along_y), *along, correlation);
    }
}

#[inline(always)]
fn all_fall_short<S: Simd>(
    simd: S,
    lengths: &[f64],
    correlations: &[f64],
    barred: &[f64],
    needed: f64,
) -> bool {
    let (zero, one) = (simd.splat_f64s(0.0), simd.splat_f64s(1.0));
    let mut doubts = zero;
    for ((&length, &correlation), &barred) in
        vectors::<S>(lengths).iter().zip(vectors::<S>(correlations)).zip(vectors::<S>(barred))
    {
        let room = simd.mul_add_e_f64s(simd.splat_f64s(needed), length, barred);
        // A NaN compares false, and so counts as a doubt.
        doubts =
            simd.select_f64s(simd.less_than_f64s(simd.mul_f64s(correlation, correlation), room), doubts, one);
    }
    simd.reduce_max_f64s(doubts) == 0.0
}
