//! A [`Reduced`] problem computed from the data, for where projecting cross-products would lose every digit.
//!
//! The fixed columns are removed from the free ones and from y by Gram-Schmidt, and what is left is scaled
//! back to unit length. Near-duplicate columns and nearly exact fits then become well-conditioned problems.

use super::reduced::{self, Reduced};
use crate::Problem;
use crate::algebra::padded::Padded;
use crate::algebra::{Basis, dot, magnification};
use crate::refit::with_penalty_rows;

impl Reduced {
    /// The problem in the `free` terms, each made orthonormal, once `fixed` are in.
    pub(super) fn from_data(problem: &Problem, fixed: Vec<usize>, free: Vec<usize>) -> Self {
        let (data, candidates, sources) = (problem.data, &problem.candidates, problem.data.short_columns());
        let (rows, fixed_columns) = (sources[0].len(), candidates.columns_of(&fixed));
        let starts = reduced::starts(free.iter().map(|&term| candidates.terms[term].len()));
        let (f, m) = (fixed_columns.len(), starts[free.len()]);
        // The ridge penalty is one more row for each column.
        let height = if problem.ridge > 0.0 { rows + f + m } else { rows };
        let load = |j: usize, own_row: usize| with_penalty_rows(sources[j], height, own_row, problem.ridge);
        let rounding = 4.0 * f64::EPSILON * (1.0 + data.n() as f64 / 1024.0).sqrt();

        let mut basis = Basis::default();
        for (position, &j) in fixed_columns.iter().enumerate() {
            basis.push(load(j, position));
        }
        let mut y = load(data.p(), height);
        let y_error = rounding * magnification(&basis.coefficients(&basis.remove_from(&mut y)));
        let (mut columns, mut errors) = (Vec::with_capacity(m), Vec::with_capacity(m));
        let (fixed_rank, mut term_ranks) = (basis.rank(), Vec::with_capacity(free.len()));
        for &term in &free {
            for j in candidates.terms[term].clone() {
                errors.push(rounding * (1.0 + problem.ridge).sqrt() * basis.push(load(j, f + errors.len())));
            }
            term_ranks.push(basis.rank() - fixed_rank);
            columns.extend(basis.split_off(f));
        }

        // Errors e_j in the columns move a residual of length at most r by E = e_y + sum |b_j| e_j, and its square
        // by 2 r E + E^2, where 2 r |b_j| <= r^2 + b_j^2. Those are the guards on the diagonal and on the RSS.
        let guard = reduced::guard(height, m);
        let mut gram = Padded::gram(&columns.iter().map(Vec::as_slice).collect::<Vec<_>>());
        let aliased = errors.iter().map(|&error| error == 0.0).collect();
        errors.iter().enumerate().for_each(|(j, error)| gram.column_mut(j)[j] = 1.0 - guard - 3.0 * error);
        let correlations = Padded::vector(columns.iter().map(|column| dot(column, &y)));
        let rss_scale = dot(&y, &y);
        let rss = rss_scale * (1.0 - guard - errors.iter().sum::<f64>())
            - 2.0 * y_error * (rss_scale.sqrt() + y_error);
        Self {
            fixed,
            fixed_rank,
            terms: free,
            starts,
            term_ranks,
            aliased,
            gram,
            correlations,
            rss,
            rss_scale,
            guard,
        }
    }
}
