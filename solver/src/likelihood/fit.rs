//! The accurate word on a subset: a converged fit, between rigorous bounds.

use super::design::{Design, LARGEST_MAGNIFICATION};
use super::newton::{Iterate, Newton, Regression};
use crate::algebra::{Basis, combine, dot, products};
use crate::search::{Entry, Halt};
use crate::{Subset, effort};

/// Iterations stop once the objective and its bound agree to this, a thousandth of the tolerance.
const CONVERGED: f64 = 1e-12;
/// An objective below this share of the origin's is 0 to rounding: the subset separates the rows completely.
const PERFECT: f64 = 1e-12;
/// So few columns are made orthogonal without a look at the clock.
const UNINTERRUPTED_COLUMNS: usize = 32;

/// Coefficients for some unit columns. Every other column has 0.
#[derive(Clone, Debug, Default)]
pub(super) struct Coefficients {
    pub columns: Vec<usize>,
    pub values: Vec<f64>,
}

impl Coefficients {
    /// A starting point for other columns.
    pub fn on(&self, columns: Vec<usize>) -> Self {
        let value = |j| self.columns.iter().position(|own| own == j).map_or(0.0, |at| self.values[at]);
        Self { values: columns.iter().map(value).collect(), columns }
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

/// Newton's method on a design's columns.
pub(super) struct Fitter<'a> {
    pub design: &'a Design<'a>,
    pub newton: Newton<'a>,
}

impl<'a> Fitter<'a> {
    pub fn new(design: &'a Design, halt: &'a Halt<'a>) -> Self {
        Self {
            design,
            newton: Newton::new(design.deviance.expansion(), design.data.n(), design.magnitudes, halt),
        }
    }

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

    /// Fits the columns in an orthonormal basis, where collinearity costs the iterations no accuracy. A ridge penalty
    /// does as much for the columns as they are.
    pub fn fit(&mut self, start: Coefficients) -> Fit {
        let (design, n) = (self.design, self.design.data.n());
        let values = design.values(&start.columns);
        if design.ridge > 0.0 {
            let regression =
                Regression { columns: &values, ridge: &design.ridges(&start.columns), offset: &[] };
            return self.converge(regression, &start.values, |point| point.to_vec());
        }
        let (mut basis, mut predictor) = (Basis::default(), vec![0.0; n]);
        for column in &values {
            if basis.directions.len() >= UNINTERRUPTED_COLUMNS && (self.newton.halt)() {
                return Fit {
                    objective: design.origin,
                    lower: 0.0,
                    upper: design.origin,
                    rank: values.len(),
                };
            }
            basis.push(column.to_vec());
        }
        self.newton.work += effort::refit(n, values.len());
        let kept: Vec<usize> = (0..values.len()).filter(|&position| !basis.is_dependent(position)).collect();
        let directions: Vec<&[f64]> = kept.iter().map(|&position| &basis.directions[position][..]).collect();
        combine(&values, &start.values, &mut predictor);
        let coefficients = |point: &[f64]| {
            let mut coordinates = vec![0.0; values.len()];
            kept.iter().zip(point).for_each(|(&position, &along)| coordinates[position] = along);
            basis.coefficients(&coordinates)
        };
        let regression = Regression { columns: &directions, ..Regression::default() };
        self.converge(regression, &products(&directions, &predictor), coefficients)
    }

    /// `coefficients` turns a point into those of the design's columns.
    fn converge(
        &mut self,
        regression: Regression,
        start: &[f64],
        coefficients: impl Fn(&[f64]) -> Vec<f64>,
    ) -> Fit {
        let (origin, rank) = (self.design.origin, start.len());
        let converged = |iterate: &Iterate| {
            iterate.lower >= (1.0 - CONVERGED) * iterate.objective || iterate.objective <= PERFECT * origin
        };
        let Some(Iterate { point, objective, lower, .. }) =
            self.newton.minimise(regression, (start, origin), converged)
        else {
            return Fit { objective: origin, lower: 0.0, upper: origin, rank };
        };
        // Rounding moves each column by a few eps, and so the objective by that times coefficient and slopes.
        let length: f64 = coefficients(point.as_slice()).iter().map(|b| b.abs()).sum();
        let residuals = self.newton.expansion.residuals();
        let error = 8.0 * f64::EPSILON * length * dot(residuals, residuals).sqrt();
        // Between narrowly separated rows the gradient vanishes before the objective does. Twice the coefficients
        // then square what is left of it.
        if (PERFECT..PERFECT.sqrt()).contains(&(objective / origin)) {
            let further = self.newton.move_to(regression, (2.0 * &point).as_slice());
            if further <= PERFECT * origin {
                return Fit { objective: further, lower: 0.0, upper: further.max(0.0) + error, rank };
            }
            self.newton.move_to(regression, point.as_slice());
        }
        Fit { objective, lower: (lower - error).max(0.0), upper: objective + error, rank }
    }

    /// Whether each column is a combination of the earlier ones. `None` if one is too nearly so to be either.
    pub fn aliased(&mut self, columns: impl ExactSizeIterator<Item = usize>) -> Option<Vec<bool>> {
        if self.design.is_independent {
            return Some(vec![false; columns.len()]);
        }
        let mut basis = Basis::default();
        self.newton.work += effort::refit(self.design.short_column(0).len(), columns.len());
        let magnifications = columns.map(|j| basis.push(self.design.short_column(j).to_vec()));
        magnifications.map(|size| (size < LARGEST_MAGNIFICATION).then_some(size == 0.0)).collect()
    }
}
