//! Exact dependence among columns, which only the data can vouch for: in cross-products it looks like near dependence.

use std::sync::RwLock;

use crate::Problem;
use crate::algebra::Basis;

/// A column with a smaller share of the largest coefficient is first assumed to have no part in a dependence.
const NEGLIGIBLE: f64 = 1e-8;

/// With a smaller share, rounding turns the span of the other columns by more than a claim's tolerance, so that it matters
/// which column is left out. A start, an end and the short time between them are such a dependence.
const BALANCED: f64 = 1e-4;
/// How far the rounding in a column that was left out as dependent may shorten a subset's unit residual.
pub(crate) const DEPENDENT_GAIN: f64 = 1e-7;

/// If the last of these columns depends on the others, each one's share of the largest coefficient in that dependence.
fn shares(problem: &Problem, columns: &[usize]) -> Option<Vec<f64>> {
    let (sources, mut basis) = (problem.data.short_columns(), Basis::default());
    let last = columns.iter().map(|&j| basis.push(sources[j].to_vec())).fold(1.0, |_, last| last);
    let mut coefficients = (last == 0.0).then(|| basis.coefficients(&basis.triangle[columns.len() - 1]))?;
    coefficients[columns.len() - 1] = 1.0;
    let largest = coefficients.iter().fold(0.0, |most: f64, b| most.max(b.abs()));
    Some(coefficients.iter().map(|b| b.abs() / largest).collect())
}

/// If the last of these columns depends on the others: those that it needs, and then itself.
pub(crate) fn circuit(problem: &Problem, columns: &[usize]) -> Option<Vec<usize>> {
    let own = shares(problem, columns)?;
    let is_needed = |&at: &usize| at + 1 == columns.len() || own[at] > NEGLIGIBLE;
    let few: Vec<usize> = (0..columns.len()).filter(is_needed).map(|at| columns[at]).collect();
    Some(if shares(problem, &few).is_some() { few } else { columns.to_vec() })
}

/// The balanced dependences met so far in one search, each a set of columns.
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
        let is_balanced = |found: &Vec<usize>| {
            shares(problem, found).is_some_and(|shares| shares.iter().all(|&share| share >= BALANCED))
        };
        let found = circuit(problem, &columns).filter(is_balanced);
        if let (Some(found), Ok(mut known)) = (&found, self.0.write()) {
            known.push(found.clone());
        }
        found.is_some()
    }
}
