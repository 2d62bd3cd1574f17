//! Cholesky factors and inverses of the small symmetric matrices met at every node of a search.

use super::lanes;
use super::padded::{BLOCK, Padded, combine};
use crate::vectorised;

/// Columns factored between two questions to the caller whether to go on.
const COLUMNS_PER_CHECK: usize = 128;

/// `A = L L'`, in storage that is reused.
#[derive(Debug, Default)]
pub(crate) struct Cholesky {
    lower: Padded,
    inverse_transpose: Padded,
}

impl Cholesky {
    /// Factors `matrix - diag(shift)`. False if it is not positive definite, or if `halt` said to stop.
    pub(crate) fn factor(&mut self, matrix: &Padded, shift: &[f64], halt: &dyn Fn() -> bool) -> bool {
        self.lower.reshape(matrix.count(), matrix.count());
        (0..matrix.count()).step_by(COLUMNS_PER_CHECK).all(|start| {
            let columns = start..matrix.count().min(start + COLUMNS_PER_CHECK);
            (start == 0 || !halt()) && self.factor_columns(matrix, shift, 0.0, columns).is_none()
        })
    }

    /// Lists columns to leave out so that the rest have no eigenvalue below `least`. It stops at the `most`-th.
    pub(crate) fn dependent_columns(&mut self, matrix: &Padded, least: f64, most: usize) -> Vec<usize> {
        let m = matrix.count();
        self.lower.reshape(m, m);
        let (shift, mut dependent, mut start) = (vec![least; m], Vec::new(), 0);
        while dependent.len() < most
            && let Some(column) = self.factor_columns(matrix, &shift, least, start..m)
        {
            self.lower.column_mut(column).fill(0.0);
            dependent.push(column);
            start = column + 1;
        }
        dependent
    }

    /// Returns the first column whose pivot is not above `floor`.
    fn factor_columns(
        &mut self,
        matrix: &Padded,
        shift: &[f64],
        floor: f64,
        columns: std::ops::Range<usize>,
    ) -> Option<usize> {
        let (lower, stride) = (&mut self.lower, matrix.stride());
        vectorised!(|simd| {
            for j in columns {
                let top = j / BLOCK * BLOCK;
                let (before, column) = lower.split_at_column(j);
                let column = &mut column[top..];
                lanes::copy(simd, column, &matrix.column(j)[top..]);
                combine(simd, column, before, (0..j).map(|i| (i * stride + top, -before[i * stride + j])));
                let pivot = column[j - top] - shift[j];
                if pivot.is_nan() || pivot <= floor {
                    return Some(j);
                }
                let root = pivot.sqrt();
                lanes::scale(simd, column, 1.0 / root);
                column[j - top] = root;
            }
            None
        })
    }

    /// Overwrites `b` with the solution of `A x = b`.
    pub(crate) fn solve(&self, b: &mut [f64]) {
        let m = self.lower.count();
        vectorised!(|simd| {
            for j in 0..m {
                let column = self.lower.column(j);
                b[j] /= column[j];
                let along = -b[j];
                lanes::add_scaled(simd, &mut b[j + 1..m], along, &column[j + 1..]);
            }
            for j in (0..m).rev() {
                let column = self.lower.column(j);
                b[j] = (b[j] - lanes::dot(simd, &column[j + 1..m], &b[j + 1..])) / column[j];
            }
        });
    }

    /// Writes the inverse of `A`.
    pub(crate) fn invert(&mut self, inverse: &mut Padded) {
        let (m, stride) = (self.lower.count(), self.lower.stride());
        let (lower, upper) = (&self.lower, &mut self.inverse_transpose);
        upper.reset(m, m);
        inverse.reset(m, m);
        vectorised!(|simd| {
            // U = L^-T column by column from U L' = I. A tile of rows skips the columns that are zero there.
            for j in 0..m {
                let (before, column) = upper.split_at_column(j);
                let (column, reciprocal) =
                    (&mut column[..(j + 1).next_multiple_of(BLOCK)], 1.0 / lower.column(j)[j]);
                for (index, rows) in column.chunks_mut(8 * BLOCK).enumerate() {
                    let top = index * 8 * BLOCK;
                    combine(
                        simd,
                        rows,
                        before,
                        (top..j).map(|i| (i * stride + top, -lower[i * stride + j] * reciprocal)),
                    );
                }
                column[j] = reciprocal;
            }
            let upper: &[f64] = upper;
            for j in 0..m {
                let column = &mut inverse.column_mut(j)[..(j + 1).next_multiple_of(BLOCK)];
                combine(simd, column, upper, (j..m).map(|i| (i * stride, upper[i * stride + j])));
            }
        });
        let inverse: &mut [f64] = inverse;
        for j in 0..m {
            for i in (j + 1).next_multiple_of(BLOCK)..m {
                inverse[j * stride + i] = inverse[i * stride + j];
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};

    use super::*;

    #[test]
    fn inverse_and_solution_match_nalgebra() {
        for m in [1, 7, 8, 9, 70, 131] {
            let root = DMatrix::from_fn(m, m, |i, j| ((i * 31 + j * j * 17) % 23) as f64 / 23.0 - 0.5);
            let matrix = &root * root.transpose() + DMatrix::identity(m, m);
            let mut padded = Padded::zeros(m, m);
            (0..m).for_each(|j| padded.column_mut(j)[..m].copy_from_slice(matrix.column(j).as_slice()));
            let mut cholesky = Cholesky::default();
            assert!(!cholesky.factor(&padded, &vec![matrix.trace(); m], &|| false));
            assert!(cholesky.factor(&padded, &vec![0.5; m], &|| false));
            let expected = (matrix - DMatrix::identity(m, m) * 0.5).try_inverse().unwrap();
            let (mut inverse, mut solution) = (Padded::default(), vec![1.0; m]);
            cholesky.invert(&mut inverse);
            cholesky.solve(&mut solution);
            assert!((DMatrix::from_fn(m, m, |i, j| inverse.column(j)[i]) - &expected).amax() < 1e-10);
            assert!((DVector::from_vec(solution) - expected.column_sum()).amax() < 1e-10);
        }
    }
}
