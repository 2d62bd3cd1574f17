//! The Newton system `(X'HX + ridge W^2) d = r` on the active columns, factorised and kept up to date.
//!
//! Once the columns far outnumber the rows, Woodbury's identity turns it into a system of the rows' size. With
//! `D = ridge W^2` and `Z = diag(H)^1/2 X`, it is `d = D^-1 (r - Z'u)` where `(I + Z D^-1 Z') u = Z D^-1 r`.

use bestsub_solver::algebra::{self, dot};

use super::active::Active;
use super::cholesky::Cholesky;
use super::kernels::Columns;
use crate::family::{Derivatives, Family};

/// The least ridge on any diagonal. A dependent set of columns then gives a long step along its null direction,
/// which ends where one of them leaves.
const LEAST_RIDGE: f64 = 1e-11;
/// Below this ridge, Woodbury's identity loses too many digits.
const LEAST_RIDGE_BY_ROWS: f64 = 1e-6;
/// There, an unpenalised column needs some ridge too: this share of the others'.
const UNPENALISED_SHARE: f64 = 1e-3;

/// The second derivatives of a loss in the coefficients of the columns `x`.
#[derive(Clone, Copy)]
pub(super) struct Curvature<'a> {
    pub x: Columns<'a>,
    pub hessian: Hessian<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Hessian<'a> {
    /// Least squares.
    Identity,
    /// Least squares, with `X'X` at hand.
    Gram(Columns<'a>),
    /// A family's Hessian at one point, times a scale.
    Of { family: &'a dyn Family, at: &'a Derivatives, scale: f64 },
}

/// The diagonal matrices of Woodbury's identity.
struct ByRows {
    inverse_ridges: Vec<f64>,
    root_weights: Vec<f64>,
}

#[derive(Default)]
pub(super) struct System {
    factor: Cholesky,
    ridge: f64,
    by_rows: Option<ByRows>,
    per_column: Vec<f64>,
    per_row: Vec<f64>,
    matrix: Vec<f64>,
}

fn multiply(values: &mut [f64], factors: &[f64]) {
    values.iter_mut().zip(factors).for_each(|(value, factor)| *value *= factor);
}

impl System {
    /// The ridge that was factorised.
    pub fn ridge(&self) -> f64 {
        self.ridge
    }

    /// Whether the factor has grown into a wasteful shape.
    pub fn is_misshapen(&self, curvature: Curvature, active: &Active) -> bool {
        let crowded = active.len() > 2 * curvature.x.rows && self.ridge >= LEAST_RIDGE_BY_ROWS;
        self.factor.holes() > 8 + active.len() / 8 || (crowded && self.by_rows.is_none())
    }

    pub fn factorise(&mut self, curvature: Curvature, active: &Active, ridge: f64) {
        (self.ridge, self.by_rows) = (ridge.max(LEAST_RIDGE), None);
        let (columns, m) = (&active.columns, active.len());
        if 2 * m > 3 * curvature.x.rows && ridge >= LEAST_RIDGE_BY_ROWS {
            return self.factorise_by_rows(curvature, active);
        }
        let ridges: Vec<f64> = active.signed_weights.iter().map(|&weight| self.ridge_on(weight)).collect();
        if let Hessian::Gram(gram) = curvature.hessian {
            let entry = |i: usize, k: usize| gram.get(columns[i])[columns[k]];
            return self.factor.factorise(&ridges, LEAST_RIDGE, entry);
        }
        let vectors: Vec<&[f64]> = columns.iter().map(|&j| curvature.x.get(j)).collect();
        self.matrix.resize(m * m, 0.0);
        let mut factor = 1.0;
        match curvature.hessian {
            Hessian::Of { family, at, scale } if m > 0 => {
                family.information(at, &vectors, &mut self.matrix);
                factor = scale;
            }
            _ => algebra::gram(&vectors, &mut self.matrix),
        }
        self.factor.factorise(&ridges, LEAST_RIDGE, |i, k| factor * self.matrix[i * m + k]);
    }

    fn factorise_by_rows(&mut self, curvature: Curvature, active: &Active) {
        let (m, n) = (active.len(), curvature.x.rows);
        let inverse_ridges: Vec<f64> = active.signed_weights.iter().map(|&w| self.inverse_ridge(w)).collect();
        let root_weights = match curvature.hessian {
            Hessian::Of { at, scale, .. } => {
                at.weights.iter().map(|weight| (scale * weight).sqrt()).collect()
            }
            _ => vec![1.0; n],
        };
        let mut transposed = vec![0.0; m * n];
        for (place, (&j, inverse)) in active.columns.iter().zip(&inverse_ridges).enumerate() {
            let (rows, scale) = (transposed.chunks_exact_mut(m), inverse.sqrt());
            rows.zip(curvature.x.get(j)).for_each(|(row, value)| row[place] = scale * value);
        }
        self.matrix.resize(n * n, 0.0);
        algebra::gram(&transposed.chunks(m).collect::<Vec<_>>(), &mut self.matrix);
        let entry = |i: usize, k: usize| root_weights[i] * root_weights[k] * self.matrix[i * n + k];
        self.factor.factorise(&vec![1.0; n], 1.0, entry);
        self.by_rows = Some(ByRows { inverse_ridges, root_weights });
    }

    fn ridge_on(&self, weight: f64) -> f64 {
        if weight == 0.0 { LEAST_RIDGE } else { self.ridge * weight * weight }
    }

    fn inverse_ridge(&self, weight: f64) -> f64 {
        1.0 / (self.ridge * if weight == 0.0 { UNPENALISED_SHARE } else { weight * weight })
    }

    /// Makes a column active at 0, with the sign of `direction`.
    pub fn admit(&mut self, curvature: Curvature, active: &mut Active, column: usize, direction: f64) {
        let weight = active.thresholds()[column];
        let inverse_ridge = self.inverse_ridge(weight);
        if let Some(by_rows) = &mut self.by_rows {
            by_rows.inverse_ridges.push(inverse_ridge);
            self.update_by_rows(curvature.x.get(column), inverse_ridge, 1.0);
        } else {
            let diagonal =
                self.second_derivatives(curvature, &active.columns, column) + self.ridge_on(weight);
            self.factor.push(&self.per_column, diagonal, LEAST_RIDGE);
        }
        active.push(column, direction);
    }

    /// Leaves a column's entries against the others in `per_column`, and gives its own.
    fn second_derivatives(&mut self, curvature: Curvature, others: &[usize], column: usize) -> f64 {
        let own = curvature.x.get(column);
        let curved = match curvature.hessian {
            Hessian::Gram(gram) => {
                let products = gram.get(column);
                self.per_column.clear();
                self.per_column.extend(others.iter().map(|&j| products[j]));
                return products[column];
            }
            Hessian::Identity => own,
            Hessian::Of { family, at, scale } => {
                self.per_row.resize(own.len(), 0.0);
                family.curvature_times(at, own, &mut self.per_row);
                self.per_row.iter_mut().for_each(|value| *value *= scale);
                &self.per_row
            }
        };
        curvature.x.products(others, curved, &mut self.per_column);
        dot(own, curved)
    }

    /// Makes the column at this place inactive.
    pub fn dismiss(&mut self, curvature: Curvature, active: &mut Active, place: usize) {
        match self.by_rows.as_mut().map(|by_rows| by_rows.inverse_ridges.remove(place)) {
            Some(inverse) => self.update_by_rows(curvature.x.get(active.columns[place]), inverse, -1.0),
            None => self.factor.remove(place),
        }
        active.remove(place);
    }

    fn update_by_rows(&mut self, column: &[f64], inverse_ridge: f64, sign: f64) {
        let Some(ByRows { root_weights, .. }) = &self.by_rows else { return };
        let scale = inverse_ridge.sqrt();
        self.per_row.clear();
        self.per_row.extend(column.iter().zip(root_weights).map(|(value, root)| scale * value * root));
        self.factor.update(&self.per_row, sign);
    }

    /// Replaces the right-hand side by the solution.
    pub fn solve(&mut self, x: Columns, active: &Active, values: &mut [f64]) {
        let Some(ByRows { inverse_ridges, root_weights }) = &self.by_rows else {
            return self.factor.solve(values);
        };
        multiply(values, inverse_ridges);
        self.per_row.clear();
        self.per_row.resize(x.rows, 0.0);
        x.add_combination(&active.columns, values, 1.0, &mut self.per_row);
        multiply(&mut self.per_row, root_weights);
        self.factor.solve(&mut self.per_row);
        multiply(&mut self.per_row, root_weights);
        x.products(&active.columns, &self.per_row, &mut self.per_column);
        multiply(&mut self.per_column, inverse_ridges);
        algebra::add_scaled(values, -1.0, &self.per_column);
    }
}
