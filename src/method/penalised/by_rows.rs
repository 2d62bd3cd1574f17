//! The Newton system at the size of the rows, for active columns that outnumber them.
//!
//! With `H = R'R`, `D = ridge W^2` and `K = X W^-2 X'`, Woodbury's identity solves `(X'HX + D) d = r` as
//! `d = D^-1 (r - X'R'u)`, where `(I + R K R' / ridge) u = R X D^-1 r`.

use std::collections::BTreeMap;

use bestsub_solver::algebra::{self, UpdatableCholesky};
use bestsub_solver::vectorised;

use super::active::Active;
use super::curvature::{Curvature, Hessian};
use super::kernels::Columns;
use super::rounded::Rounded;

/// An unpenalised column needs some ridge too: this share of the others'.
const UNPENALISED_SHARE: f64 = 1e-3;
/// Woodbury's identity magnifies the error in rounded columns, to at most 2e-5 of the solution for each unit of
/// `trace R K R' / ridge`. Below this trace, that is less than what an aged Hessian costs.
const MOST_ROUGH_TRACE: f64 = 1e4;

/// `R`: each entry of `R v` is a scale times the distance of `v` there from a running mean of the earlier ones.
#[derive(Default)]
struct Root {
    /// Empty for the identity.
    scales: Vec<f64>,
    /// Each row's share in the running mean. Empty where `R` is diagonal.
    shares: Vec<f64>,
}

impl Root {
    fn of(hessian: Hessian) -> Self {
        let Hessian::Of { family, at, scale } = hessian else { return Self::default() };
        let shares = family.running_shares(at);
        let rests = shares.iter().map(|share| 1.0 - share).chain(std::iter::repeat(1.0));
        Self {
            scales: at.weights.iter().zip(rests).map(|(w, rest)| (scale * w * rest).sqrt()).collect(),
            shares,
        }
    }

    fn centre(&self, v: &mut [f64]) {
        let mut mean = 0.0;
        for (value, share) in v.iter_mut().zip(&self.shares) {
            (*value, mean) = (*value - mean, (1.0 - share) * mean + share * *value);
        }
    }

    /// Centres a symmetric matrix, given by its lower triangle, along its rows and then across them.
    fn centre_both_ways(&self, matrix: &mut [f64], n: usize) {
        let mut mean = vec![0.0; n];
        for (i, &share) in self.shares.iter().enumerate() {
            (i + 1..n).for_each(|k| matrix[i * n + k] = matrix[k * n + i]);
            let row = &mut matrix[i * n..][..n];
            self.centre(row);
            algebra::add_scaled(row, -1.0, &mean);
            algebra::add_scaled(&mut mean, share, row);
        }
    }

    fn times(&self, v: &mut [f64]) {
        self.centre(v);
        multiply(v, &self.scales);
    }

    fn transposed_times(&self, v: &mut [f64]) {
        multiply(v, &self.scales);
        let mut later = 0.0;
        for (value, share) in v.iter_mut().zip(&self.shares).rev() {
            (*value, later) = (*value - share * later, (1.0 - share) * later + *value);
        }
    }
}

fn multiply(values: &mut [f64], factors: &[f64]) {
    vectorised!(|_simd| values.iter_mut().zip(factors).for_each(|(value, factor)| *value *= factor));
}

fn inverse_square(weight: f64) -> f64 {
    1.0 / if weight == 0.0 { UNPENALISED_SHARE } else { weight * weight }
}

#[derive(Default)]
pub(super) struct ByRows {
    factor: UpdatableCholesky,
    root: Root,
    ridge: f64,
    is_well_conditioned: bool,
    /// `D^-1`.
    inverse_ridges: Vec<f64>,
    /// The lower triangle of `K` at the last factorisation, and the columns in it with their `1 / w^2`.
    kernel: Vec<f64>,
    in_kernel: BTreeMap<usize, f64>,
    matrix: Vec<f64>,
    per_column: Vec<f64>,
    per_row: Vec<f64>,
}

impl ByRows {
    pub fn factorise(&mut self, curvature: Curvature, active: &Active, ridge: f64) {
        let n = curvature.x.rows;
        let inverses = active.signed_weights.iter().map(|&weight| inverse_square(weight));
        self.update_kernel(curvature.x, active.columns.iter().copied().zip(inverses.clone()).collect());
        (self.root, self.ridge) = (Root::of(curvature.hessian), ridge);
        self.inverse_ridges = inverses.map(|inverse| inverse / ridge).collect();
        let penalised =
            self.inverse_ridges.iter().zip(&active.signed_weights).filter(|(_, weight)| **weight != 0.0);
        let curvature = algebra::dot(&self.root.scales, &self.root.scales) / n as f64;
        self.is_well_conditioned =
            curvature * penalised.map(|(inverse, _)| inverse).sum::<f64>() < MOST_ROUGH_TRACE;
        self.matrix.clone_from(&self.kernel);
        self.root.centre_both_ways(&mut self.matrix, n);
        let row = |i: usize| {
            let scale = self.root.scales.get(i).unwrap_or(&1.0) / ridge;
            let scales = self.root.scales.iter().chain(std::iter::repeat(&1.0));
            self.matrix[i * n..].iter().zip(scales).map(move |(entry, other)| scale * other * entry)
        };
        self.factor.factorise(&vec![1.0; n], 1.0, row);
    }

    /// Adds to `K` the columns that came since it was made, and takes out those that went.
    fn update_kernel(&mut self, x: Columns, wanted: BTreeMap<usize, f64>) {
        let n = x.rows;
        self.kernel.resize(n * n, 0.0);
        let came =
            wanted.iter().filter(|(j, _)| !self.in_kernel.contains_key(j)).map(|(&j, &inverse)| (j, inverse));
        let went =
            self.in_kernel.iter().filter(|(j, _)| !wanted.contains_key(j)).map(|(&j, inverse)| (j, -inverse));
        // A few columns at a time, so that they stay in the cache for all the rows.
        for changed in Vec::from_iter(came.chain(went)).chunks(8) {
            let (columns, mut scales): (Vec<usize>, Vec<f64>) = changed.iter().copied().unzip();
            for (i, row) in self.kernel.chunks_mut(n).enumerate() {
                scales
                    .iter_mut()
                    .zip(changed)
                    .for_each(|(scale, &(j, inverse))| *scale = inverse * x.get(j)[i]);
                x.add_combination(&columns, &scales, 1.0, &mut row[..=i]);
            }
        }
        self.in_kernel = wanted;
    }

    pub fn activate(&mut self, x: Columns, active: &Active, place: usize) {
        self.inverse_ridges.push(inverse_square(active.signed_weights[place]) / self.ridge);
        self.update(x.get(active.columns[place]), self.inverse_ridges[place], 1.0);
    }

    pub fn deactivate(&mut self, x: Columns, active: &Active, place: usize) {
        let inverse_ridge = self.inverse_ridges.remove(place);
        self.update(x.get(active.columns[place]), inverse_ridge, -1.0);
    }

    fn update(&mut self, column: &[f64], inverse_ridge: f64, sign: f64) {
        let scale = inverse_ridge.sqrt();
        self.per_row.clear();
        self.per_row.extend(column.iter().map(|value| scale * value));
        self.root.times(&mut self.per_row);
        self.factor.update(&self.per_row, sign);
    }

    /// Replaces the right-hand side by the solution.
    pub fn solve(&mut self, x: Columns, rounded: Option<&Rounded>, active: &Active, values: &mut [f64]) {
        let (rounded, columns) = (rounded.filter(|_| self.is_well_conditioned), &active.columns);
        // Their far smaller ridge would magnify the error in unpenalised columns further.
        let exact = || (0..columns.len()).filter(|&place| active.signed_weights[place] == 0.0);
        multiply(values, &self.inverse_ridges);
        self.per_row.clear();
        self.per_row.resize(x.rows, 0.0);
        if let Some(rounded) = rounded {
            values.clone_into(&mut self.per_column);
            for place in exact() {
                let scale = std::mem::take(&mut self.per_column[place]);
                algebra::add_scaled(&mut self.per_row, scale, x.get(columns[place]));
            }
            rounded.add_combination(columns, &self.per_column, &mut self.per_row);
        } else {
            x.add_combination(columns, values, 1.0, &mut self.per_row);
        }
        self.root.times(&mut self.per_row);
        self.factor.solve(&mut self.per_row);
        self.root.transposed_times(&mut self.per_row);
        if let Some(rounded) = rounded {
            rounded.products(columns.iter().copied(), &self.per_row, &mut self.per_column);
            exact().for_each(|place| {
                self.per_column[place] = algebra::dot(x.get(columns[place]), &self.per_row)
            });
        } else {
            x.products(columns, &self.per_row, &mut self.per_column);
        }
        multiply(&mut self.per_column, &self.inverse_ridges);
        algebra::add_scaled(values, -1.0, &self.per_column);
    }
}
