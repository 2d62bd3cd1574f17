//! Least squares on a few columns by QR: the accurate word on every subset that a search proposes.

use crate::Standardised;
use crate::algebra::{Basis, compress, dot, magnification};
use crate::standardised::TALL;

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
        if data.repays_compressing(k) {
            let all = data.short_columns();
            sources = columns.iter().chain([&data.p()]).map(|&j| all[j]).collect();
        } else if data.n() > TALL.max(8 * k) {
            compressed = compress(&sources);
            sources = compressed.chunks(k + 1).collect();
        }
        let n = sources[k].len();
        // The penalty is k more rows, sqrt(ridge) I.
        let height = if ridge > 0.0 { n + k } else { n };
        let load = |j: usize| with_penalty_rows(sources[j], height, j, ridge);
        let mut basis = Basis::default();
        for j in 0..k {
            basis.push(load(j));
        }
        let mut residual = load(k);
        let coefficients = basis.coefficients(&basis.remove_from(&mut residual));
        let (objective, rss) = (dot(&residual, &residual), dot(&residual[..n], &residual[..n]));
        let dependent = (0..k).filter(|&j| basis.is_dependent(j)).collect();
        Self { coefficients, objective, rss, dependent, triangle: basis.triangle }
    }

    /// A bound on the rounding error in the square root of the objective: `4 eps (1 + |b|_1)`.
    pub fn residual_error(&self) -> f64 {
        4.0 * f64::EPSILON * magnification(&self.coefficients)
    }
}

/// A column lengthened to `height` by the rows of a ridge penalty, with `sqrt(ridge)` in its own, if there is one.
pub(crate) fn with_penalty_rows(column: &[f64], height: usize, own_row: usize, ridge: f64) -> Vec<f64> {
    let mut values = column.to_vec();
    values.resize(height, 0.0);
    if let Some(entry) = values.get_mut(column.len() + own_row) {
        *entry = ridge.sqrt();
    }
    values
}
