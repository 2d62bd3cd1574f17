//! How many degrees of freedom a set of terms can have, when some of their columns may be aliased.
//!
//! A criterion charges a subset the rank of its columns. A search must therefore not give a subset up for a
//! penalty that it would pay only if all its columns were independent.

use std::ops::RangeInclusive;

use crate::algebra::Cholesky;
use crate::algebra::padded::Padded;
use crate::{Candidates, Standardised};

/// The least and the greatest rank of the subsets below a node.
pub(crate) type RankRange = RangeInclusive<usize>;

/// Unit columns are plainly independent if no eigenvalue of their cross-products is below this, which is far
/// above both their rounding and the distance at which a fit calls a column dependent.
const LEAST_EIGENVALUE: f64 = 1e-10;

/// For each term, the least and the most that it adds to the rank of any subset.
#[derive(Clone, Default)]
pub(crate) struct TermRanks {
    pub(crate) least: Vec<usize>,
    pub(crate) most: Vec<usize>,
}

impl TermRanks {
    /// Finds a large set of independent columns. A term is sure of a degree of freedom for each that it has in it.
    pub(crate) fn new(data: &Standardised, candidates: &Candidates) -> Self {
        let most: Vec<usize> = candidates.terms.iter().map(|term| term.len()).collect();
        if data.p() > data.n() {
            return Self { least: vec![0; most.len()], most };
        }
        let columns = candidates.columns_of(&Vec::from_iter(0..most.len()));
        let gram = Padded::submatrix(&columns, |j| data.gram_column(j));
        let mut least = most.clone();
        for place in Cholesky::default().dependent_columns(&gram, LEAST_EIGENVALUE, usize::MAX) {
            least[candidates.terms.partition_point(|term| term.end <= columns[place])] -= 1;
        }
        Self { least, most }
    }

    /// The ranks of the subsets that hold `chosen` and `count` of `free`.
    pub(crate) fn range(&self, chosen: &[usize], free: &[usize], count: usize) -> RankRange {
        let sums = |ranks: &[usize]| {
            sums(chosen.iter().map(|&term| ranks[term]).sum(), free.iter().map(|&term| ranks[term]), count)
        };
        *sums(&self.least).start()..=*sums(&self.most).end()
    }
}

/// The least and the most that `fixed` and `count` of `free` add up to.
pub(crate) fn sums(fixed: usize, free: impl Iterator<Item = usize>, count: usize) -> RankRange {
    let mut free: Vec<usize> = free.collect();
    free.sort_unstable();
    fixed + free.iter().take(count).sum::<usize>()..=fixed + free.iter().rev().take(count).sum::<usize>()
}
