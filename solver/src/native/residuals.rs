//! A [`Reduced`] problem computed from the data, for where projecting cross-products would lose every digit.
//!
//! The fixed columns are removed from the free ones and from y by Gram-Schmidt, and what is left is scaled
//! back to unit length. Near-duplicate columns and nearly exact fits then become well-conditioned problems.

use super::reduced::{self, Reduced};
use crate::algebra::padded::Padded;
use crate::algebra::{add_scaled, dot};
use crate::{DEPENDENT_PIVOT, Problem};

/// A vector with a bound on the length of its error.
struct Uncertain {
    values: Vec<f64>,
    error: f64,
}

impl Uncertain {
    fn remove(&mut self, directions: &[Self]) {
        for direction in directions {
            let along = dot(&direction.values, &self.values);
            add_scaled(&mut self.values, -along, &direction.values);
            self.error += along.abs() * direction.error;
        }
    }

    /// Scales to unit length; a dependent column becomes exactly zero.
    fn normalise(&mut self) {
        let length = dot(&self.values, &self.values).sqrt();
        let scale = if length > DEPENDENT_PIVOT { 1.0 / length } else { 0.0 };
        self.values.iter_mut().for_each(|value| *value *= scale);
        self.error *= scale;
    }
}

impl Reduced {
    /// The problem in the `free` terms, each made orthonormal, once `fixed` are in.
    pub(super) fn from_data(problem: &Problem, fixed: Vec<usize>, free: Vec<usize>) -> Self {
        let (data, candidates, sources) = (problem.data, &problem.candidates, problem.data.short_columns());
        let (rows, fixed_columns) = (sources[0].len(), candidates.columns_of(&fixed));
        let starts = reduced::starts(free.iter().map(|&term| candidates.terms[term].len()));
        let m = starts[free.len()];
        // The ridge penalty is one more row for each column.
        let height = if problem.ridge > 0.0 { rows + fixed_columns.len() + m } else { rows };
        let error = 4.0 * f64::EPSILON * (1.0 + data.n() as f64 / 1024.0).sqrt();
        let load = |j: usize, penalty_row: usize| {
            let mut values = sources[j].to_vec();
            values.resize(height, 0.0);
            if let Some(entry) = values.get_mut(rows + penalty_row) {
                *entry = problem.ridge.sqrt();
            }
            Uncertain { values, error: error * (1.0 + problem.ridge).sqrt() }
        };

        let mut basis: Vec<Uncertain> = Vec::new();
        for &j in &fixed_columns {
            let mut column = load(j, basis.len());
            column.remove(&basis);
            column.normalise();
            basis.push(column);
        }
        let mut y = Uncertain { error, ..load(data.p(), height) };
        y.remove(&basis);
        let mut columns: Vec<Uncertain> = Vec::with_capacity(m);
        for (&term, &start) in free.iter().zip(&starts) {
            for j in candidates.terms[term].clone() {
                let mut column = load(j, basis.len() + columns.len());
                column.remove(&basis);
                column.remove(&columns[start..]);
                column.normalise();
                columns.push(column);
            }
        }

        // Errors e_j in the columns move a residual of length at most r by E = e_y + sum |b_j| e_j, and its square
        // by 2 r E + E^2, where 2 r |b_j| <= r^2 + b_j^2. Those are the guards on the diagonal and on the RSS.
        let guard = reduced::guard(height, m);
        let mut gram =
            Padded::gram(&columns.iter().map(|column| column.values.as_slice()).collect::<Vec<_>>());
        // A dependent column stays, as a unit column that is orthogonal to everything and gains nothing.
        columns
            .iter()
            .enumerate()
            .for_each(|(j, column)| gram.column_mut(j)[j] = 1.0 - guard - 3.0 * column.error);
        let correlations = Padded::vector(columns.iter().map(|column| dot(&column.values, &y.values)));
        let rss_scale = dot(&y.values, &y.values);
        let column_errors: f64 = columns.iter().map(|column| column.error).sum();
        let rss = rss_scale * (1.0 - guard - column_errors) - 2.0 * y.error * (rss_scale.sqrt() + y.error);
        Self {
            fixed,
            fixed_columns: basis.len(),
            terms: free,
            starts,
            gram,
            correlations,
            rss,
            rss_scale,
            guard,
        }
    }
}
