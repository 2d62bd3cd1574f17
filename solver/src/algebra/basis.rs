//! Modified Gram-Schmidt, and the one rule for when a column depends on others.

use super::{add_scaled, dot};

/// Unit columns are dependent if one of them lies within this of the span of the rest.
const DEPENDENT_PIVOT: f64 = 1e-11;

/// An orthonormal basis for unit columns, built one column at a time.
#[derive(Clone, Debug, Default)]
pub struct Basis {
    /// One for each column; all zeros for a dependent one.
    pub directions: Vec<Vec<f64>>,
    /// Each column's coordinates along the directions up to its own. The last is 0 for a dependent one.
    pub triangle: Vec<Vec<f64>>,
}

impl Basis {
    /// Adds a column. Returns how many times its direction magnifies the rounding in the columns, or 0 if the
    /// column is dependent.
    pub fn push(&mut self, mut column: Vec<f64>) -> f64 {
        let mut coordinates = self.remove_from(&mut column);
        // A second pass restores the orthogonality that cancellation cost the first.
        if dot(&column, &column) < 0.25 {
            add_scaled(&mut coordinates, 1.0, &self.remove_from(&mut column));
        }
        let (pivot, coefficients) = (dot(&column, &column).sqrt(), self.coefficients(&coordinates));
        // An earlier column with a large coefficient is that much nearer to the span of the rest. So the pivot
        // alone would take the rounding left of a small difference of two large columns for information.
        let largest = coefficients.iter().fold(1.0, |largest: f64, b| largest.max(b.abs()));
        let is_independent = pivot > DEPENDENT_PIVOT * largest;
        let scale = if is_independent { 1.0 / pivot } else { 0.0 };
        column.iter_mut().for_each(|value| *value *= scale);
        coordinates.push(if is_independent { pivot } else { 0.0 });
        self.directions.push(column);
        self.triangle.push(coordinates);
        magnification(&coefficients) * scale
    }

    /// Takes off the columns from `start` on, and gives their directions.
    pub fn split_off(&mut self, start: usize) -> Vec<Vec<f64>> {
        self.triangle.truncate(start);
        self.directions.split_off(start)
    }

    /// Replaces a vector by its residual, and gives its coefficients on the columns. Two passes make both accurate.
    pub fn regress_out(&self, vector: &mut [f64]) -> Vec<f64> {
        let mut coordinates = self.remove_from(vector);
        add_scaled(&mut coordinates, 1.0, &self.remove_from(vector));
        self.coefficients(&coordinates)
    }

    /// Leaves the residual in `vector`, and returns the coordinates of what was removed.
    pub(crate) fn remove_from(&self, vector: &mut [f64]) -> Vec<f64> {
        let remove = |direction: &Vec<f64>| {
            let along = dot(direction, vector);
            add_scaled(vector, -along, direction);
            along
        };
        self.directions.iter().map(remove).collect()
    }

    /// The coefficients of the columns that give the vector with these coordinates; 0 for a dependent column.
    pub fn coefficients(&self, coordinates: &[f64]) -> Vec<f64> {
        let mut coefficients = coordinates.to_vec();
        for (j, entries) in self.triangle.iter().enumerate().rev() {
            let coefficient = if entries[j] > 0.0 { coefficients[j] / entries[j] } else { 0.0 };
            coefficients[j] = coefficient;
            add_scaled(&mut coefficients[..j], -coefficient, entries);
        }
        coefficients
    }

    /// The number of columns that are not dependent.
    pub fn rank(&self) -> usize {
        (0..self.triangle.len()).filter(|&position| !self.is_dependent(position)).count()
    }

    /// Whether the column at this position is dependent.
    pub(crate) fn is_dependent(&self, position: usize) -> bool {
        self.triangle[position][position] == 0.0
    }
}

/// How many times a residual with these coefficients magnifies the rounding in unit columns: `1 + |b|_1`.
pub(crate) fn magnification(coefficients: &[f64]) -> f64 {
    1.0 + coefficients.iter().map(|b| b.abs()).sum::<f64>()
}
