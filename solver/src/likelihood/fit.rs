//! The accurate word on a subset: a converged fit, between rigorous bounds.

use nalgebra::DVector;

use super::newton::{Iterate, Newton};
use crate::Subset;
use crate::algebra::{Basis, dot};
use crate::search::Entry;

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
    /// The rank of the columns, any intercept among them.
    pub rank: usize,
}

impl Newton<'_> {
    /// The pool's entry for these ascending terms, whose columns `start` has.
    pub fn entry(&mut self, terms: Vec<usize>, start: Coefficients) -> Entry {
        let Fit { objective, lower, upper, rank } = self.fit(start);
        let (low, high) = if objective <= PERFECT * self.design.origin { (0.0, 0.0) } else { (lower, upper) };
        Entry {
            rank: rank - usize::from(self.design.deviance.has_intercept()),
            subset: Subset { terms, objective: objective.max(0.0) },
            low,
            high,
        }
    }

    /// Fits the columns in an orthonormal basis, where collinearity costs the iterations no accuracy.
    pub fn fit(&mut self, start: Coefficients) -> Fit {
        let (design, columns) = (self.design, start.columns);
        let values = design.values(&columns);
        let mut basis = Basis::default();
        for column in &values {
            basis.push(column.to_vec());
        }
        let kept: Vec<usize> = (0..columns.len()).filter(|&position| !basis.is_dependent(position)).collect();
        self.work += 6.0 * design.iteration_cost(columns.len());
        let directions: Vec<&[f64]> = kept.iter().map(|&position| &basis.directions[position][..]).collect();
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
        let mut coordinates = vec![0.0; columns.len()];
        kept.iter().zip(&point).for_each(|(&position, &along)| coordinates[position] = along);
        let coefficients = basis.coefficients(&coordinates);
        // Rounding moves each column by a few eps, and so the objective by that times coefficient and slopes.
        let slopes = self.slopes(&directions, point.as_slice());
        let length: f64 = coefficients.iter().map(|b| b.abs()).sum();
        let error = 4.0 * f64::EPSILON * length * dot(slopes, slopes).sqrt();
        Fit { objective, lower: (lower - error).max(0.0), upper: objective + error, rank: kept.len() }
    }
}
