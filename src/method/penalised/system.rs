//! The Newton system `(X'HX + ridge W^2) d = r` on the active columns, factorised and kept up to date.

use std::rc::Rc;

use bestsub_solver::algebra::UpdatableCholesky;

use super::active::{Active, Violator};
use super::by_rows::ByRows;
use super::curvature::{Curvature, Hessian};
use super::kernels::Columns;
use super::rounded::Rounded;

/// The least ridge on any diagonal. A dependent set of columns then gives a long step along its null direction,
/// which ends where one of them leaves.
const LEAST_RIDGE: f64 = 1e-11;
/// Below this ridge, solving by rows loses too many digits.
const LEAST_RIDGE_BY_ROWS: f64 = 1e-6;

#[derive(Default)]
pub(super) struct System {
    factor: UpdatableCholesky,
    ridge: f64,
    /// Takes over once the columns far outnumber the rows.
    by_rows: Option<ByRows>,
    entries: Vec<f64>,
    /// Given where a solution need only be rough.
    rounded: Option<Rc<Rounded>>,
}

impl System {
    /// A system for quasi-Newton steps, which may read these columns in place of the exact ones.
    pub fn rough(rounded: Rc<Rounded>) -> Self {
        Self { rounded: Some(rounded), ..Self::default() }
    }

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
        curvature.write(columns, 0, &mut self.entries);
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
        curvature.write(&active.columns, first, &mut self.entries);
        for place in first..active.len() {
            let entries = &self.entries[(place - first) * active.len()..];
            let diagonal = entries[place] + self.ridge_on(active.signed_weights[place]);
            self.factor.push(&entries[..place], diagonal, LEAST_RIDGE);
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
            Some(by_rows) => by_rows.solve(x, self.rounded.as_deref(), active, values),
            None => self.factor.solve(values),
        }
    }
}
