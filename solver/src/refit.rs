//! Least squares on a few columns by QR: the accurate word on every subset that a search proposes.

use crate::Standardised;
use crate::algebra::{add_scaled, compress, dot};

/// A unit column whose distance from the span of those before it is at most this adds nothing.
pub const DEPENDENT_PIVOT: f64 = 1e-11;
/// Rows beyond which the columns are compressed first, so that the work stays in cache.
const TALL: usize = 8192;

/// A least-squares fit on the unit scale of [`Standardised`].
#[derive(Clone, Debug)]
pub struct Refit {
    /// A coefficient for each column; 0 for a dependent one.
    pub coefficients: Vec<f64>,
    /// The RSS plus the ridge penalty.
    pub objective: f64,
    /// The RSS alone.
    pub rss: f64,
    /// Positions of the columns that depend on earlier ones.
    pub dependent: Vec<usize>,
    /// The triangular factor: entry `j` holds rows `0..=j` of its column, all 0 in the row of a dependent one.
    pub triangle: Vec<Vec<f64>>,
}

impl Refit {
    /// Minimises `|y - X b|^2 + ridge |b|^2` over the given columns.
    ///
    /// Modified Gram-Schmidt on `[X y]` is backward stable for least squares, as Householder's method is.
    pub fn new(data: &Standardised, columns: &[usize], ridge: f64) -> Self {
        let k = columns.len();
        let mut sources: Vec<&[f64]> = columns.iter().map(|&j| data.column(j)).chain([data.y()]).collect();
        let compressed;
        // Wide fits come in series, which soon repay compressing all the columns once.
        if data.n() > TALL && data.is_compressible() && 6 * k > data.p() {
            let all = data.short_columns();
            sources = columns.iter().chain([&data.p()]).map(|&j| all[j]).collect();
        } else if data.n() > TALL.max(8 * k) {
            compressed = compress(&sources);
            sources = compressed.chunks(k + 1).collect();
        }
        let n = sources[k].len();
        // The penalty is k more rows, sqrt(ridge) I.
        let height = if ridge > 0.0 { n + k } else { n };
        let mut basis = vec![0.0; height * (k + 1)];
        let mut triangle: Vec<Vec<f64>> = Vec::with_capacity(k + 1);
        let mut dependent = Vec::new();
        for (j, source) in sources.iter().enumerate() {
            let (earlier, rest) = basis.split_at_mut(j * height);
            let vector = &mut rest[..height];
            vector[..n].copy_from_slice(source);
            if ridge > 0.0 && j < k {
                vector[n + j] = ridge.sqrt();
            }
            let mut entries = Vec::with_capacity(j + 1);
            for direction in earlier.chunks(height) {
                let along = dot(direction, vector);
                add_scaled(vector, -along, direction);
                entries.push(along);
            }
            let mut pivot = dot(vector, vector).sqrt();
            if j < k {
                if pivot <= DEPENDENT_PIVOT {
                    dependent.push(j);
                    pivot = 0.0;
                }
                let inverse = if pivot > 0.0 { 1.0 / pivot } else { 0.0 };
                vector.iter_mut().for_each(|value| *value *= inverse);
            }
            entries.push(pivot);
            triangle.push(entries);
        }
        let mut coefficients = triangle.pop().unwrap_or_default();
        let objective = coefficients.pop().map_or(0.0, |length| length * length);
        for (j, entries) in triangle.iter().enumerate().rev() {
            let coefficient = if entries[j] > 0.0 { coefficients[j] / entries[j] } else { 0.0 };
            coefficients[j] = coefficient;
            add_scaled(&mut coefficients[..j], -coefficient, entries);
        }
        let residual = &basis[k * height..][..n];
        let rss = if ridge > 0.0 { dot(residual, residual) } else { objective };
        Self { coefficients, objective, rss, dependent, triangle }
    }

    /// A bound on the rounding error in the square root of the objective: `4 eps (1 + |b|_1)`.
    pub fn residual_error(&self) -> f64 {
        4.0 * f64::EPSILON * (1.0 + self.coefficients.iter().map(|b| b.abs()).sum::<f64>())
    }
}
