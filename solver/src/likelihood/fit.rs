//! The accurate word on a subset: a converged fit, between rigorous bounds.

use nalgebra::DVector;

use super::newton::{Iterate, Newton};
use crate::algebra::{add_scaled, dot};
use crate::search::Entry;
use crate::{DEPENDENT_PIVOT, Subset};

/// Iterations stop once the objective and its bound agree to this.
const CONVERGED: f64 = 1e-12;
/// An objective below this share of the origin's is 0 to rounding: the subset separates the rows completely.
const PERFECT: f64 = 1e-12;

/// Coefficients for some unit columns. Every other column has 0.
#[derive(Clone, Debug, Default)]
pub(super) struct Coefficients {
    pub columns: Vec<usize>,
    pub values: Vec<f64>,
}

impl Coefficients {
    pub fn zeros(columns: Vec<usize>) -> Self {
        Self { values: vec![0.0; columns.len()], columns }
    }

    /// A starting point for other columns.
    pub fn on(&self, columns: &[usize]) -> DVector<f64> {
        let value = |j| self.columns.iter().position(|own| own == j).map_or(0.0, |at| self.values[at]);
        DVector::from_iterator(columns.len(), columns.iter().map(value))
    }
}

/// A fit, with the interval that holds the infimum of the objective over its columns.
#[derive(Clone, Debug)]
pub(super) struct Fit {
    pub objective: f64,
    pub lower: f64,
    pub upper: f64,
}

impl Newton<'_> {
    /// The ledger's entry for these ascending terms, whose columns `start` has.
    pub fn entry(&mut self, terms: Vec<usize>, start: Coefficients) -> Entry {
        let Fit { objective, lower, upper } = self.fit(start);
        let (low, high) = if objective <= PERFECT * self.design.origin { (0.0, 0.0) } else { (lower, upper) };
        Entry {
            columns: self.design.width(&terms),
            subset: Subset { terms, objective: objective.max(0.0) },
            low,
            high,
        }
    }

    /// Fits the columns in an orthonormal basis, where collinearity costs the iterations no accuracy.
    pub fn fit(&mut self, start: Coefficients) -> Fit {
        let (design, columns) = (self.design, start.columns);
        let values = design.values(&columns);
        let basis = Basis::new(&values);
        self.work += 6.0 * design.iteration_cost(columns.len());
        let directions: Vec<&[f64]> = basis.directions.iter().map(Vec::as_slice).collect();
        let predictor = self.combine(&values, &start.values);
        let start = DVector::from_iterator(directions.len(), directions.iter().map(|q| dot(q, predictor)));
        let converged = |iterate: &Iterate| {
            iterate.lower >= (1.0 - CONVERGED) * iterate.objective
                || iterate.objective <= PERFECT * design.origin
        };
        let (point, objective, lower) = match self.minimise(&directions, start, converged) {
            Some(iterate) => (iterate.point, iterate.objective, iterate.lower),
            None => (DVector::zeros(directions.len()), design.origin, 0.0),
        };
        let coefficients = basis.coefficients(point.as_slice(), columns.len());
        // Rounding moves each column by a few eps, and so the objective by that times coefficient and slopes.
        let slopes = self.slopes(&directions, point.as_slice());
        let length: f64 = coefficients.iter().map(|b| b.abs()).sum();
        let error = 4.0 * f64::EPSILON * length * dot(slopes, slopes).sqrt();
        Fit { objective, lower: (lower - error).max(0.0), upper: objective + error }
    }
}

/// An orthonormal basis of some unit columns, leaving out those that depend on earlier ones.
struct Basis {
    directions: Vec<Vec<f64>>,
    /// For each direction, the position of its column and that column's coordinates, its own last.
    triangle: Vec<(usize, Vec<f64>)>,
}

impl Basis {
    fn new(columns: &[&[f64]]) -> Self {
        let (mut directions, mut triangle) = (Vec::<Vec<f64>>::new(), Vec::new());
        for (position, column) in columns.iter().enumerate() {
            let mut rest = column.to_vec();
            let mut coordinates = Vec::with_capacity(directions.len() + 1);
            for direction in &directions {
                let along = dot(direction, &rest);
                add_scaled(&mut rest, -along, direction);
                coordinates.push(along);
            }
            let pivot = dot(&rest, &rest).sqrt();
            if pivot > DEPENDENT_PIVOT {
                rest.iter_mut().for_each(|value| *value /= pivot);
                coordinates.push(pivot);
                directions.push(rest);
                triangle.push((position, coordinates));
            }
        }
        Self { directions, triangle }
    }

    /// The coefficients of the columns that give the same linear predictor as `point` in this basis.
    fn coefficients(&self, point: &[f64], columns: usize) -> Vec<f64> {
        let (mut rest, mut coefficients) = (point.to_vec(), vec![0.0; columns]);
        for (j, (position, coordinates)) in self.triangle.iter().enumerate().rev() {
            coefficients[*position] = rest[j] / coordinates[j];
            add_scaled(&mut rest[..j], -coefficients[*position], coordinates);
        }
        coefficients
    }
}
