//! What is left of a problem once some terms are in and others out: cross-products with the former projected away.
//!
//! Every diagonal entry, the RSS included, has been lowered by a guard that exceeds the rounding in the whole
//! matrix. The objective that these numbers give any subset is therefore never above its true one.

use std::ops::Range;

use super::projection::Projection;
use crate::Problem;
use crate::algebra::padded::Padded;
use crate::search::Widths;

/// Below this squared length, the guard is no longer negligible beside what projection left of a column.
pub(super) const SMALL_PIVOT: f64 = 1e-7;

/// A problem in its free terms alone. They are numbered from 0 here, and so are their columns.
pub(crate) struct Reduced {
    /// The terms that are in, by their indices in the whole problem.
    pub(super) fixed: Vec<usize>,
    pub(super) fixed_columns: usize,
    /// Each free term's index in the whole problem.
    pub(super) terms: Vec<usize>,
    /// Each free term's first column, and then the number of columns.
    pub(super) starts: Vec<usize>,
    pub(crate) gram: Padded,
    pub(crate) correlations: Padded,
    /// The objective with no free term.
    pub(crate) rss: f64,
    /// The RSS when the cross-products were last computed from the data, which sets the scale of its rounding.
    pub(super) rss_scale: f64,
    /// The guard on a unit diagonal entry.
    pub(super) guard: f64,
}

impl Reduced {
    /// The cross-products of the given terms, with nothing fixed.
    pub(crate) fn of_terms(problem: &Problem, terms: Vec<usize>) -> Self {
        let columns = problem.candidates.columns_of(&terms);
        let guard = guard(problem.data.n(), columns.len());
        let (mut gram, mut correlations) = problem.cross_products(&columns, problem.ridge);
        // With the ridge term the columns are brought back to unit length, which the guard assumes.
        if problem.ridge > 0.0 {
            gram.iter_mut().for_each(|entry| *entry /= 1.0 + problem.ridge);
            correlations.iter_mut().for_each(|entry| *entry /= (1.0 + problem.ridge).sqrt());
        }
        (0..columns.len()).for_each(|j| gram.column_mut(j)[j] -= guard);
        let starts = starts(terms.iter().map(|&term| problem.candidates.terms[term].len()));
        Self {
            fixed: Vec::new(),
            fixed_columns: 0,
            terms,
            starts,
            gram,
            correlations,
            rss: 1.0 - guard,
            rss_scale: 1.0,
            guard,
        }
    }

    /// Fixes `included` in and keeps only `free`. `None` if that would leave too few accurate digits.
    pub(super) fn narrowed(&self, included: &[usize], free: &[usize]) -> Option<Self> {
        let mut projection = Projection::new(self);
        included.iter().for_each(|&term| projection.push(self, term));
        let columns: Vec<usize> = free.iter().flat_map(|&term| self.columns(term)).collect();
        if projection.smallest_pivot() < SMALL_PIVOT
            || projection.rss() < SMALL_PIVOT * self.rss_scale
            || columns.iter().any(|&j| projection.lengths()[j] < SMALL_PIVOT)
        {
            return None;
        }
        Some(Self {
            fixed: self.with_fixed(included),
            fixed_columns: self.fixed_columns + self.width(included),
            terms: free.iter().map(|&term| self.terms[term]).collect(),
            starts: starts(free.iter().map(|&term| self.columns(term).len())),
            gram: projection.gram(self, &columns),
            correlations: Padded::vector(columns.iter().map(|&j| projection.correlations()[j])),
            rss: projection.rss(),
            ..*self
        })
    }

    #[inline(always)]
    pub(super) fn columns(&self, term: usize) -> Range<usize> {
        self.starts[term]..self.starts[term + 1]
    }

    /// The number of free columns.
    pub(super) fn size(&self) -> usize {
        self.gram.count()
    }

    pub(super) fn has_groups(&self) -> bool {
        self.size() > self.terms.len()
    }

    /// The fixed terms and these free ones, by their indices in the whole problem.
    pub(super) fn with_fixed(&self, terms: &[usize]) -> Vec<usize> {
        self.fixed.iter().copied().chain(terms.iter().map(|&term| self.terms[term])).collect()
    }

    /// The widths of the subsets that hold `included` and `count` of `free`.
    pub(super) fn widths(&self, included: &[usize], free: &[usize], count: usize) -> Widths {
        if !self.has_groups() {
            let width = self.fixed_columns + included.len() + count;
            return width..=width;
        }
        widths(
            self.fixed_columns + self.width(included),
            free.iter().map(|&term| self.columns(term).len()),
            count,
        )
    }

    fn width(&self, terms: &[usize]) -> usize {
        terms.iter().map(|&term| self.columns(term).len()).sum()
    }
}

/// The least and the most that `fixed` and `count` of the `free` widths add up to.
pub(crate) fn widths(fixed: usize, free: impl Iterator<Item = usize>, count: usize) -> Widths {
    let mut free: Vec<usize> = free.collect();
    free.sort_unstable();
    fixed + free.iter().take(count).sum::<usize>()..=fixed + free.iter().rev().take(count).sum::<usize>()
}

/// A bound on the norm of the rounding in the cross-products of unit columns and in factorising them. Sums
/// run over stripes of rows, so their rounding grows with the length of a stripe and the number of stripes.
pub(super) fn guard(rows: usize, columns: usize) -> f64 {
    (rows.min(1024) + rows / 64 + columns + 16) as f64 * f64::EPSILON
}

pub(super) fn starts(widths: impl Iterator<Item = usize>) -> Vec<usize> {
    let ends = widths.scan(0, |end, width| {
        *end += width;
        Some(*end)
    });
    std::iter::once(0).chain(ends).collect()
}
