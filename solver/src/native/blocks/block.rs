//! One block of D, with the relaxed choice among its terms, and what becomes of both as the search narrows.

use std::ops::Range;

use crate::algebra::padded::Padded;
use crate::native::reduced::Reduced;

/// Some of a block's terms: bit i stands for its i-th.
pub(super) type Mask = u64;

/// What D has for a column that is known to be aliased, where G has 1.
const DEAD_ENTRY: f64 = 0.5;

#[derive(Clone)]
pub(super) struct Block {
    pub terms: Range<usize>,
    pub columns: Range<usize>,
    /// `D_B`, column after column.
    pub matrix: Vec<f64>,
    /// For a block with too many terms to enumerate, the w of `D_B = diag(d) - w w'`.
    pub axis: Option<Vec<f64>>,
    /// The relaxed solution: weights that sum to 1 on sets of its terms.
    pub shares: Vec<(Mask, f64)>,
    /// Each term's claim to room in D.
    pub claims: Vec<f64>,
}

/// The positions of the bits that are set, ascending.
pub(super) fn members(mut mask: Mask) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}

impl Block {
    /// These terms of `base`, with `D_B = 0` and none of them chosen.
    pub fn new(base: &Reduced, terms: Range<usize>) -> Self {
        let columns = base.starts[terms.start]..base.starts[terms.end];
        let (matrix, claims) = (
            vec![0.0; columns.len().pow(2)],
            terms.clone().map(|term| base.columns(term).len() as f64).collect(),
        );
        Self { terms, columns, matrix, axis: None, shares: vec![(0, 1.0)], claims }
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// The weight of the sets that hold the block's i-th term.
    pub fn share(&self, i: usize) -> f64 {
        self.shares.iter().filter(|(mask, _)| mask >> i & 1 == 1).map(|(_, weight)| weight).sum()
    }

    /// The block in `child`, which is `parent` with `included` projected out and only the `kept` terms, in their
    /// order. Its own terms there begin at `first`.
    ///
    /// Schur complements are superadditive, so that of D still fits under that of G.
    pub fn narrowed(
        &self,
        parent: &Reduced,
        child: &Reduced,
        included: &[usize],
        kept: &[usize],
        first: usize,
    ) -> Self {
        let (w, terms) = (self.width(), first..first + kept.len());
        let (mut matrix, mut axis) = (self.matrix.clone(), self.axis.clone());
        let local = |&term: &usize| parent.columns(term).map(|j| j - self.columns.start);
        for j in included.iter().filter(|term| self.terms.contains(term)).flat_map(local) {
            // A pivot that is not positive belongs to an aliased column, which the projection passed over too.
            let pivot = matrix[j * w + j];
            if pivot > 0.0 {
                let along = matrix[j * w..][..w].to_vec();
                add_square(&mut matrix, w, &along, -1.0 / pivot);
                if let Some(axis) = &mut axis {
                    let growth = (1.0 + axis[j] * axis[j] / pivot).sqrt();
                    axis.iter_mut().for_each(|entry| *entry *= growth);
                }
            }
        }
        let columns = child.starts[terms.start]..child.starts[terms.end];
        let sources: Vec<Option<usize>> = kept
            .iter()
            .flat_map(local)
            .zip(columns.clone())
            .map(|(j, new)| (!child.aliased[new]).then_some(j))
            .collect();
        let mut narrow = Vec::with_capacity(sources.len().pow(2));
        for (own, source) in sources.iter().enumerate() {
            narrow.extend(sources.iter().enumerate().map(|(row, other)| match (source, other) {
                (Some(j), Some(i)) => matrix[j * w + i],
                _ => DEAD_ENTRY * f64::from(row == own),
            }));
        }
        let mut shares: Vec<(Mask, f64)> = Vec::with_capacity(self.shares.len() + 2);
        for &(mask, weight) in &self.shares {
            let mask =
                kept.iter().enumerate().map(|(i, term)| (mask >> (term - self.terms.start) & 1) << i).sum();
            match shares.iter_mut().find(|share| share.0 == mask) {
                Some(share) => share.1 += weight,
                None => shares.push((mask, weight)),
            }
        }
        Self {
            terms,
            columns,
            matrix: narrow,
            axis: axis.map(|axis| sources.iter().map(|source| source.map_or(0.0, |j| axis[j])).collect()),
            shares,
            claims: kept.iter().map(|term| self.claims[term - self.terms.start]).collect(),
        }
    }
}

/// Forms `Q = G - D`.
pub(super) fn subtract(quadratic: &mut Padded, gram: &Padded, blocks: &[Block]) {
    quadratic.copy_from(gram);
    for block in blocks {
        for (j, column) in block.columns.clone().zip(block.matrix.chunks(block.width())) {
            let part = &mut quadratic.column_mut(j)[block.columns.clone()];
            part.iter_mut().zip(column).for_each(|(entry, own)| *entry -= own);
        }
    }
}

/// `matrix += weight vector vector'`, where the matrix's columns lie `stride` apart.
pub(super) fn add_square(matrix: &mut [f64], stride: usize, vector: &[f64], weight: f64) {
    for (column, along) in matrix.chunks_mut(stride).zip(vector) {
        column.iter_mut().zip(vector).for_each(|(entry, other)| *entry += weight * along * other);
    }
}
