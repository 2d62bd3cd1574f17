//! Exact dependence among columns, which only the data can vouch for: in cross-products it looks like near dependence.

use std::sync::RwLock;

use crate::Problem;
use crate::algebra::Basis;

/// A column with a smaller share of the largest coefficient is first assumed to have no part in a dependence.
const NEGLIGIBLE: f64 = 1e-8;

/// If the last of these columns depends on the others: those that it needs, and then itself.
pub(crate) fn circuit(problem: &Problem, columns: &[usize]) -> Option<Vec<usize>> {
    let sources = problem.data.short_columns();
    let regression = |columns: &[usize]| {
        let mut basis = Basis::default();
        let last = columns.iter().map(|&j| basis.push(sources[j].to_vec())).fold(1.0, |_, last| last);
        (last == 0.0).then(|| basis.coefficients(&basis.triangle[columns.len() - 1]))
    };
    let coefficients = regression(columns)?;
    let least = NEGLIGIBLE * coefficients.iter().fold(0.0, |most: f64, b| most.max(b.abs()));
    let is_needed = |&at: &usize| at + 1 == columns.len() || coefficients[at].abs() > least;
    let few: Vec<usize> = (0..columns.len()).filter(is_needed).map(|at| columns[at]).collect();
    Some(if regression(&few).is_some() { few } else { columns.to_vec() })
}

/// The dependences met so far in one search, each a set of columns.
#[derive(Default)]
pub(crate) struct Dependences(RwLock<Vec<Vec<usize>>>);

impl Dependences {
    /// Whether the column at `offset` in `term` adds nothing to those before it there and the `others`.
    pub(crate) fn is_aliased(&self, problem: &Problem, others: &[usize], term: usize, offset: usize) -> bool {
        let (mut columns, start) =
            (problem.candidates.columns_of(others), problem.candidates.terms[term].start);
        columns.extend(start..=start + offset);
        let explains = |known: &Vec<usize>| {
            known.contains(&(start + offset)) && known.iter().all(|j| columns.contains(j))
        };
        if problem.ridge > 0.0 || self.0.read().is_ok_and(|known| known.iter().any(explains)) {
            return problem.ridge == 0.0;
        }
        let found = circuit(problem, &columns);
        if let (Some(found), Ok(mut known)) = (&found, self.0.write()) {
            known.push(found.clone());
        }
        found.is_some()
    }
}
