//! Names for the ways in which a model cannot be estimated.

use crate::data::{Dataset, Sample, Term, TermKind};
use crate::wording::{listed, quoted};
use crate::{Degeneracy, Error, Result};

/// Refuses a response that no model can be fitted to: constant, of one class, or without events.
pub fn check_response(sample: &Sample) -> Result<()> {
    Degeneracy::TooFewRows.unless(sample.n() > 0, "there are no rows")?;
    (sample.data().family().check)(&sample.response())
}

pub(super) fn degenerate(cause: Degeneracy, message: impl Into<crate::Message>) -> Error {
    Error::Degenerate { cause, message: message.into() }
}

/// Refuses a model with so many columns that no residual degree of freedom is left.
pub(crate) fn check_rows(sample: &Sample, columns: usize, purpose: &str) -> Result<()> {
    let (n, coefficients) = (sample.n(), columns + usize::from(sample.data().has_intercept()));
    if n > coefficients {
        return Ok(());
    }
    let message = format!("{purpose} needs more rows than coefficients, but has {n} rows for {coefficients}");
    Err(degenerate(Degeneracy::TooFewRows, message))
}

/// Whether the term is a factor of which the sample lacks a level.
pub(crate) fn lacks_level(sample: &Sample, term: &Term) -> bool {
    let dummies = || term.columns.clone().map(|j| sample.data().column(j));
    matches!(term.kind, TermKind::Factor { .. })
        && (dummies().any(|dummy| sample.rows().all(|row| dummy[row] == 0.0))
            || sample.rows().all(|row| dummies().any(|dummy| dummy[row] != 0.0)))
}

/// The cause of an aliased column.
pub(super) fn aliasing(sample: &Sample, column: usize) -> Degeneracy {
    let term = &sample.data().terms()[sample.data().term_of(column)];
    if lacks_level(sample, term) { Degeneracy::MissingLevel } else { Degeneracy::Aliased }
}

/// The trouble with a fit in words, given the columns at fault.
pub(super) fn describe(data: &Dataset, cause: Degeneracy, columns: &[usize]) -> String {
    let names = listed(columns.iter().map(|&j| quoted(&data.column_names()[j])));
    match cause {
        Degeneracy::Separation => {
            format!("{}, so there is no finite estimate for {names}", data.family().divergence)
        }
        Degeneracy::MissingLevel => {
            format!("a factor level has no rows, so there is no estimate for {names}")
        }
        Degeneracy::Aliased => format!(
            "there is no estimate for {names} (aliased: constant, or a combination of earlier columns)"
        ),
        Degeneracy::TooFewRows => "the model has as many coefficients as there are rows".into(),
        _ => "the fit did not converge".into(),
    }
}
