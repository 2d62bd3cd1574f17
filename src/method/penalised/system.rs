//! The Newton system `(X'HX + ridge W^2) d = r` on the active columns, factorised and kept up to date.

use bestsub_solver::algebra;
use bestsub_solver::algebra::UpdatableCholesky;

use super::active::{Active, Violator};
use super::by_rows::ByRows;
use super::kernels::Columns;
use crate::family::{Derivatives, Family};

/// The least ridge on any diagonal. A dependent set of columns then gives a long step along its null direction,
/// which ends where one of them leaves.
const LEAST_RIDGE: f64 = 1e-11;
/// Below this ridge, solving by rows loses too many digits.
const LEAST_RIDGE_BY_ROWS: f64 = 1e-6;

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

#[derive(Default)]
pub(super) struct System {
    factor: UpdatableCholesky,
    ridge: f64,
    /// Takes over once the columns far outnumber the rows.
    by_rows: Option<ByRows>,
    entries: Vec<f64>,
    curved: Vec<f64>,
}

impl System {
    /// The ridge that was factorised.
    pub fn ridge(&self) -> f64 {
        self.ridge
    }

    /// The least distance of a column from the span of those before it, in a system that is not by rows.
    pub fn smallest_pivot(&self) -> f64 {
        self.factor.smallest_pivot()
    }

    pub fn is_by_rows(&self) -> bool {
        self.by_rows.is_some()
    }

    /// Whether the factor has grown into a wasteful shape.
    pub fn is_misshapen(&self, curvature: Curvature, active: &Active) -> bool {
        let crowded = active.len() > 2 * curvature.x.rows && self.ridge >= LEAST_RIDGE_BY_ROWS;
        self.by_rows.is_none() && (crowded || self.factor.holes() > 8 + active.len() / 8)
    }

    pub fn factorise(&mut self, curvature: Curvature, active: &Active, ridge: f64) {
        self.ridge = ridge.max(LEAST_RIDGE);
        let (columns, m) = (&active.columns, active.len());
        // Between this and `is_misshapen` lies a margin, so that a path does not switch back and forth.
        if 4 * m > 5 * curvature.x.rows && ridge >= LEAST_RIDGE_BY_ROWS {
            return self.by_rows.get_or_insert_default().factorise(curvature, active, ridge);
        }
        self.by_rows = None;
        let ridges: Vec<f64> = active.signed_weights.iter().map(|&weight| self.ridge_on(weight)).collect();
        if let Hessian::Gram(gram) = curvature.hessian {
            let row = |i: usize| {
                let products = gram.get(columns[i]);
                columns.iter().map(move |&j| products[j])
            };
            return self.factor.factorise(&ridges, LEAST_RIDGE, row);
        }
        let vectors: Vec<&[f64]> = columns.iter().map(|&j| curvature.x.get(j)).collect();
        self.entries.resize(m * m, 0.0);
        match curvature.hessian {
            Hessian::Of { family, at, scale } if m > 0 => {
                family.information(at, &vectors, &mut self.entries);
                self.entries.iter_mut().for_each(|entry| *entry *= scale);
            }
            _ => algebra::gram(&vectors, &mut self.entries),
        }
        self.factor.factorise(&ridges, LEAST_RIDGE, |i| self.entries[i * m..].iter().copied());
    }

    fn ridge_on(&self, weight: f64) -> f64 {
        if weight == 0.0 { LEAST_RIDGE } else { self.ridge * weight * weight }
    }

    /// Makes the violators active at 0, each with the sign of its gradient.
    pub fn activate(&mut self, curvature: Curvature, active: &mut Active, violators: &[Violator]) {
        let first = active.len();
        violators.iter().for_each(|violator| active.push(violator.column, violator.gradient));
        if let Some(by_rows) = &mut self.by_rows {
            return (first..active.len()).for_each(|place| by_rows.activate(curvature.x, active, place));
        }
        self.second_derivatives(curvature, &active.columns, first);
        for place in first..active.len() {
            let entries = &self.entries[(place - first) * active.len()..];
            let diagonal = entries[place] + self.ridge_on(active.signed_weights[place]);
            self.factor.push(&entries[..place], diagonal, LEAST_RIDGE);
        }
    }

    /// Leaves in `entries` the second derivatives of each column from `first` on, against all the columns.
    fn second_derivatives(&mut self, Curvature { x, hessian }: Curvature, columns: &[usize], first: usize) {
        let new = columns[first..].iter().map(|&j| x.get(j));
        let curved: Vec<&[f64]> = match hessian {
            Hessian::Gram(gram) => {
                self.entries.clear();
                for products in columns[first..].iter().map(|&j| gram.get(j)) {
                    self.entries.extend(columns.iter().map(|&j| products[j]));
                }
                return;
            }
            Hessian::Identity => new.collect(),
            Hessian::Of { family, at, scale } => {
                self.curved.resize(new.len() * x.rows, 0.0);
                new.zip(self.curved.chunks_mut(x.rows))
                    .for_each(|(v, out)| family.curvature_times(at, v, out));
                self.curved.iter_mut().for_each(|value| *value *= scale);
                self.curved.chunks(x.rows).collect()
            }
        };
        match curved[..] {
            [] => {}
            [only] => x.products(columns, only, &mut self.entries),
            _ => {
                self.entries.resize(columns.len() * curved.len(), 0.0);
                let all: Vec<&[f64]> = columns.iter().map(|&j| x.get(j)).collect();
                algebra::cross_products(&all, &curved, &mut self.entries);
            }
        }
    }

    /// Makes the column at this place inactive.
    pub fn deactivate(&mut self, x: Columns, active: &mut Active, place: usize) {
        match &mut self.by_rows {
            Some(by_rows) => by_rows.deactivate(x, active, place),
            None => self.factor.remove(place),
        }
        active.remove(place);
    }

    /// Replaces the right-hand side by the solution.
    pub fn solve(&mut self, x: Columns, active: &Active, values: &mut [f64]) {
        match &mut self.by_rows {
            Some(by_rows) => by_rows.solve(x, active, values),
            None => self.factor.solve(values),
        }
    }
}
