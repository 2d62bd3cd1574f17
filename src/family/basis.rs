//! An orthonormal basis that grows a column at a time.

use bestsub_solver::DEPENDENT_PIVOT;
use bestsub_solver::algebra::{add_scaled, dot};

/// `X = Q R` for the unit columns pushed so far. A dependent column has a zero direction.
#[derive(Debug, Default)]
pub(super) struct Basis {
    pub directions: Vec<Vec<f64>>,
    /// The columns of `R`, down to the diagonal.
    pub triangle: Vec<Vec<f64>>,
}

impl Basis {
    /// What remains of a unit column outside the basis and `more` directions: its direction, and its column of `R`.
    pub fn remainder(&self, more: &[Vec<f64>], column: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let mut rest = column.to_vec();
        let mut entries = vec![0.0; self.directions.len() + more.len()];
        // A second pass restores the orthogonality that cancellation cost the first.
        for _ in 0..2 {
            for (entry, direction) in entries.iter_mut().zip(self.directions.iter().chain(more)) {
                let along = dot(direction, &rest);
                add_scaled(&mut rest, -along, direction);
                *entry += along;
            }
            if dot(&rest, &rest) > 0.25 {
                break;
            }
        }
        let length = dot(&rest, &rest).sqrt();
        let (length, scale) = if length > DEPENDENT_PIVOT { (length, 1.0 / length) } else { (0.0, 0.0) };
        rest.iter_mut().for_each(|value| *value *= scale);
        entries.push(length);
        (rest, entries)
    }

    /// Adds a unit column, and says whether it was independent of the others.
    pub fn push(&mut self, column: &[f64]) -> bool {
        let (direction, entries) = self.remainder(&[], column);
        let independent = entries[self.directions.len()] > 0.0;
        self.directions.push(direction);
        self.triangle.push(entries);
        independent
    }
}
