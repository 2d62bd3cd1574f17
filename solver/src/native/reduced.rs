//! What is left of a problem once some terms are in and others out: cross-products with the former projected away.
//!
//! Every diagonal entry, the RSS included, has been lowered by a guard that exceeds the rounding in the whole
//! matrix. The objective that these numbers give any subset is therefore never above its true one.

use std::ops::Range;

use crate::Problem;
use crate::algebra::padded::Padded;
use crate::ranks::{RankRange, sums};

/// Below this squared length, the guard is no longer negligible beside what projection left of a column.
pub(super) const SMALL_PIVOT: f64 = 1e-7;

/// A problem in its free terms alone. They are numbered from 0 here, and so are their columns.
pub(crate) struct Reduced {
    /// The terms that are in, by their indices in the whole problem.
    pub(super) fixed: Vec<usize>,
    pub(super) fixed_rank: usize,
    /// Each free term's index in the whole problem.
    pub(super) terms: Vec<usize>,
    /// Each free term's first column, and then the number of columns.
    pub(super) starts: Vec<usize>,
    /// The rank that each free term adds to the fixed ones: its columns, less those that were found aliased.
    pub(super) term_ranks: Vec<usize>,
    /// Whether each column was. It then stays as a unit column that is orthogonal to everything and gains nothing.
    pub(super) aliased: Vec<bool>,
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
            fixed_rank: 0,
            aliased: vec![false; columns.len()],
            term_ranks: terms.iter().map(|&term| problem.candidates.terms[term].len()).collect(),
            terms,
            starts,
            gram,
            correlations,
            rss: 1.0 - guard,
            rss_scale: 1.0,
            guard,
        }
    }

    /// The same problem with its terms in this order.
    pub(super) fn reordered(&self, order: &[usize]) -> Self {
        let columns: Vec<usize> = order.iter().flat_map(|&term| self.columns(term)).collect();
        Self {
            fixed: self.fixed.clone(),
            terms: order.iter().map(|&term| self.terms[term]).collect(),
            starts: starts(order.iter().map(|&term| self.columns(term).len())),
            term_ranks: order.iter().map(|&term| self.term_ranks[term]).collect(),
            aliased: columns.iter().map(|&j| self.aliased[j]).collect(),
            gram: Padded::submatrix(&columns, |j| self.gram.column(j)),
            correlations: Padded::vector(columns.iter().map(|&j| self.correlations[j])),
            ..*self
        }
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

    /// The ranks of the subsets that hold `included` and `count` of `free`, **if** their columns here are
    /// independent. A bound may use these only where it shows that, or treats dependent subsets apart.
    pub(super) fn ranks(&self, included: &[usize], free: &[usize], count: usize) -> RankRange {
        let (fixed, ranks) = (self.rank_with(included), free.iter().map(|&term| self.term_ranks[term]));
        if ranks.clone().all(|rank| rank == 1) {
            fixed + count..=fixed + count
        } else {
            sums(fixed, ranks, count)
        }
    }

    /// The rank of the fixed terms with these, on the same condition.
    pub(super) fn rank_with(&self, terms: &[usize]) -> usize {
        self.fixed_rank + terms.iter().map(|&term| self.term_ranks[term]).sum::<usize>()
    }

    /// The term that a column belongs to.
    pub(super) fn owner(&self, column: usize) -> usize {
        self.starts.partition_point(|&start| start <= column) - 1
    }

    /// The term that is most correlated with the residual.
    pub(super) fn strongest(&self) -> usize {
        let gain = |term: usize| -> f64 {
            self.columns(term).map(|j| self.correlations[j].powi(2) / self.gram.column(j)[j]).sum()
        };
        (0..self.terms.len()).max_by(|&a, &b| gain(a).total_cmp(&gain(b))).unwrap_or(0)
    }

    /// Whether the rows are too few for a diagonal to be of use, ridge apart. The least eigenvalue of m independent
    /// columns is about `(1 - sqrt(m / rows))^2`: under 2% from three quarters on, where only small trees get by.
    pub(super) fn lacks_rows(&self, n: usize) -> bool {
        const MOST_SQUARE_COLUMNS: usize = 150;
        let (m, rows) = (self.size(), n.saturating_sub(self.fixed_rank + 1));
        m > rows + 2 || (m > MOST_SQUARE_COLUMNS && 4 * m > 3 * rows)
    }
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
