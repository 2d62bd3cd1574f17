//! Cholesky factors and inverses of small symmetric matrices.

use super::lanes;
use super::padded::{BLOCK, Padded, combine};
use crate::vectorised;

/// Columns factored between two questions to the caller whether to go on.
const COLUMNS_PER_CHECK: usize = 128;
/// Sums shorter than this are quicker without vector instructions.
const SHORT: usize = 24;

/// `A = L L'`, in storage that is reused. A column that was passed over as dependent is 0 in `L` and in solutions.
#[derive(Clone, Debug, Default)]
pub struct Cholesky {
    lower: Padded,
    inverse_transpose: Padded,
}

impl Cholesky {
    /// Factors a symmetric matrix, passing over each column `j` whose squared pivot is at most `least(j)`.
    pub fn new(matrix: &[f64], size: usize, least: impl Fn(usize) -> f64) -> Self {
        let mut factor = Self::from_entries(size, |i, j| matrix[j * size + i]);
        let mut start = 0;
        while let Some(dependent) = factor.eliminate(start..size, |_| 0.0, |j| least(j).max(0.0)) {
            start = dependent + 1;
        }
        factor
    }

    /// The factor of a symmetric matrix plus `damping` times the identity, if that is positive definite.
    pub(crate) fn damped(matrix: &[f64], size: usize, damping: f64) -> Option<Self> {
        let mut factor = Self::from_entries(size, |i, j| matrix[j * size + i]);
        factor.eliminate(0..size, |_| -damping, |_| 0.0).is_none().then_some(factor)
    }

    /// The least squared pivot.
    pub(crate) fn least_pivot(&self) -> f64 {
        (0..self.lower.count()).map(|j| self.lower.column(j)[j].powi(2)).fold(f64::INFINITY, f64::min)
    }

    /// The factor `R'` of a QR decomposition, given the columns of `R` down to its diagonal.
    pub fn of_triangle(columns: &[Vec<f64>]) -> Self {
        Self::from_entries(columns.len(), |i, j| columns[i][j])
    }

    /// The same factor with columns that are passed over put in at these positions.
    pub fn with_dependent(&self, positions: &[usize]) -> Self {
        let size = self.lower.count() + positions.len();
        let old = |j| (!positions.contains(&j)).then(|| j - positions.iter().filter(|&&new| new < j).count());
        Self::from_entries(size, |i, j| old(i).zip(old(j)).map_or(0.0, |(i, j)| self.lower.column(j)[i]))
    }

    fn from_entries(size: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        let mut lower = Padded::default();
        lower.reshape(size, size);
        for j in 0..size {
            (j..size).zip(&mut lower.column_mut(j)[j..]).for_each(|(i, slot)| *slot = entry(i, j));
        }
        Self { lower, ..Self::default() }
    }

    /// Factors `matrix - diag(shift)`. False if it is not positive definite, or if `halt` said to stop.
    pub(crate) fn factor(&mut self, matrix: &Padded, shift: &[f64], halt: &dyn Fn() -> bool) -> bool {
        self.lower.copy_from(matrix);
        (0..matrix.count()).step_by(COLUMNS_PER_CHECK).all(|start| {
            let columns = start..matrix.count().min(start + COLUMNS_PER_CHECK);
            (start == 0 || !halt()) && self.eliminate(columns, |j| shift[j], |_| 0.0).is_none()
        })
    }

    /// The first `most` columns to leave out of `matrix` so that the rest have no eigenvalue below `least`.
    pub(crate) fn dependent_columns(&mut self, matrix: &Padded, least: f64, most: usize) -> Vec<usize> {
        self.lower.copy_from(matrix);
        let mut start = 0;
        let next = || self.eliminate(start..matrix.count(), |_| least, |_| 0.0).inspect(|j| start = j + 1);
        std::iter::from_fn(next).take(most).collect()
    }

    /// Turns these columns of the matrix into those of the factor, as far as the first whose squared pivot is not above
    /// its floor. That one is zeroed and returned.
    fn eliminate(
        &mut self,
        columns: std::ops::Range<usize>,
        shift: impl Fn(usize) -> f64,
        floor: impl Fn(usize) -> f64,
    ) -> Option<usize> {
        let (stride, lower) = (self.lower.stride(), &mut self.lower);
        vectorised!(|simd| {
            for j in columns {
                let top = j / BLOCK * BLOCK;
                let (before, column) = lower.split_at_column(j);
                let column = &mut column[top..];
                combine(simd, column, before, (0..j).map(|i| (i * stride + top, -before[i * stride + j])));
                let pivot = column[j - top] - shift(j);
                if pivot.is_nan() || pivot <= floor(j) {
                    column.fill(0.0);
                    return Some(j);
                }
                let root = pivot.sqrt();
                lanes::scale(simd, column, 1.0 / root);
                column[j - top] = root;
            }
            None
        })
    }

    /// The columns that were passed over.
    pub fn dependent(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.lower.count()).filter(|&j| self.lower.column(j)[j] == 0.0)
    }

    /// `v = L^-1 v`, in as many leading rows as `v` has.
    pub fn forward(&self, v: &mut [f64]) {
        vectorised!(|_simd| for j in 0..v.len() {
            let (column, solved) = (&self.lower.column(j)[j + 1..], v[j] * reciprocal(&self.lower, j));
            v[j] = solved;
            v[j + 1..].iter_mut().zip(column).for_each(|(v, entry)| *v -= solved * entry);
        });
    }

    /// The same for each row of a matrix, of which only the leading columns count.
    pub(crate) fn forward_rows(&self, rows: &mut Padded) {
        let (stride, lower, own_stride): (_, &[f64], _) = (rows.stride(), &self.lower, self.lower.stride());
        vectorised!(|simd| for j in 0..self.lower.count() {
            let (solved, column) = rows.split_at_column(j);
            combine(simd, column, solved, (0..j).map(|i| (i * stride, -lower[i * own_stride + j])));
            lanes::scale(simd, column, reciprocal(&self.lower, j));
        });
    }

    /// `v = L'^-1 v` for each row of a matrix, of which only the leading columns count.
    pub(crate) fn backward_rows(&self, rows: &mut Padded) {
        let (stride, size) = (rows.stride(), self.lower.count());
        vectorised!(|simd| for j in (0..size).rev() {
            let (column, solved) = rows[j * stride..].split_at_mut(stride);
            let later = self.lower.column(j)[j + 1..size].iter().enumerate();
            combine(simd, column, solved, later.map(|(i, entry)| (i * stride, -entry)));
            lanes::scale(simd, column, reciprocal(&self.lower, j));
        });
    }

    /// `v = L'^-1 v`, likewise.
    pub fn backward(&self, v: &mut [f64]) {
        vectorised!(|simd| for j in (0..v.len()).rev() {
            let (later, column) = (&v[j + 1..], &self.lower.column(j)[j + 1..]);
            // The last entry written is added last, so that only one product waits for it.
            let known = match later.len() {
                ..SHORT => later.iter().zip(column).rev().map(|(v, entry)| v * entry).sum(),
                _ => lanes::dot(simd, later, column),
            };
            v[j] = (v[j] - known) * reciprocal(&self.lower, j);
        });
    }

    /// Overwrites `b` with the solution of `A x = b`.
    pub fn solve(&self, b: &mut [f64]) {
        let b = &mut b[..self.lower.count()];
        self.forward(b);
        self.backward(b);
    }

    /// `A^-1`, column after column.
    pub fn inverse(&self) -> Vec<f64> {
        let (size, mut inverse) = (self.lower.count(), Padded::default());
        Self::write_inverse(&self.lower, &mut Padded::default(), &mut inverse);
        Vec::from_iter((0..size).map(|j| &inverse.column(j)[..size])).concat()
    }

    /// Writes the inverse of `A`, without allocating.
    pub(crate) fn invert(&mut self, inverse: &mut Padded) {
        Self::write_inverse(&self.lower, &mut self.inverse_transpose, inverse);
    }

    fn write_inverse(lower: &Padded, upper: &mut Padded, inverse: &mut Padded) {
        let (m, stride) = (lower.count(), lower.stride());
        upper.reset(m, m);
        inverse.reset(m, m);
        vectorised!(|simd| {
            // U = L^-T column by column from U L' = I. A tile of rows skips the columns that are zero there.
            for j in 0..m {
                let (before, column) = upper.split_at_column(j);
                let (column, reciprocal) =
                    (&mut column[..(j + 1).next_multiple_of(BLOCK)], reciprocal(lower, j));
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

#[inline(always)]
fn reciprocal(lower: &Padded, j: usize) -> f64 {
    let pivot = lower.column(j)[j];
    if pivot > 0.0 { 1.0 / pivot } else { 0.0 }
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
