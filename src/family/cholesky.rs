//! A Cholesky factor that passes over dependent columns instead of failing.

use bestsub_solver::algebra::lanes;
use bestsub_solver::vectorised;

/// `A = L L'` on the columns that are kept. Solutions are 0 in the others.
#[derive(Clone, Debug, Default)]
pub(super) struct Cholesky {
    /// The rows of `L`, packed, without the diagonal.
    rows: Vec<f64>,
    /// One over the diagonal of `L`; 0 for a column passed over.
    inverse_pivots: Vec<f64>,
}

/// Rows shorter than this are quicker without vector instructions.
const SHORT: usize = 24;

#[inline(always)]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    if a.len() < SHORT {
        a.iter().zip(b).map(|(a, b)| a * b).sum()
    } else {
        vectorised!(|simd| lanes::dot(simd, a, b))
    }
}

impl Cholesky {
    /// Factors a symmetric matrix, passing over each column `j` whose squared pivot is at most `least(j)`.
    pub fn new(matrix: &[f64], size: usize, least: impl Fn(usize) -> f64) -> Self {
        let mut factor =
            Self { rows: Vec::with_capacity(size * size / 2), inverse_pivots: Vec::with_capacity(size) };
        let mut row = Vec::with_capacity(size);
        for j in 0..size {
            row.clear();
            row.extend_from_slice(&matrix[j * size..][..j]);
            factor.forward(&mut row);
            let square = matrix[j * size + j] - dot(&row, &row);
            factor.rows.extend_from_slice(&row);
            factor.inverse_pivots.push(if square > least(j).max(0.0) { 1.0 / square.sqrt() } else { 0.0 });
        }
        factor
    }

    /// The factor `R'` of a QR decomposition, given the columns of `R` down to its diagonal.
    pub fn of_triangle(columns: &[Vec<f64>]) -> Self {
        let mut factor = Self::default();
        for (j, column) in columns.iter().enumerate() {
            factor.rows.extend_from_slice(&column[..j]);
            factor.inverse_pivots.push(if column[j] > 0.0 { 1.0 / column[j] } else { 0.0 });
        }
        factor
    }

    fn row(&self, j: usize) -> &[f64] {
        &self.rows[j * j.saturating_sub(1) / 2..][..j]
    }

    /// The columns that were passed over.
    pub fn dependent(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.inverse_pivots.len()).filter(|&j| self.inverse_pivots[j] == 0.0)
    }

    /// `v = L^-1 v`.
    pub fn forward(&self, v: &mut [f64]) {
        for j in 0..v.len() {
            v[j] = (v[j] - dot(self.row(j), v)) * self.inverse_pivots[j];
        }
    }

    /// `v = L'^-1 v`.
    pub fn backward(&self, v: &mut [f64]) {
        for j in (0..v.len()).rev() {
            let solved = v[j] * self.inverse_pivots[j];
            v[j] = solved;
            v.iter_mut().zip(self.row(j)).for_each(|(v, entry)| *v -= solved * entry);
        }
    }

    /// `v = A^-1 v`.
    pub fn solve(&self, v: &mut [f64]) {
        self.forward(v);
        self.backward(v);
    }

    /// `A^-1`.
    pub fn inverse(&self) -> Vec<f64> {
        let size = self.inverse_pivots.len();
        let mut inverse = vec![0.0; size * size];
        for (j, column) in inverse.chunks_mut(size.max(1)).enumerate() {
            column[j] = 1.0;
            self.solve(column);
        }
        inverse
    }
}
