//! Names for the ways in which a model cannot be estimated.

use crate::data::{Dataset, Response, Sample, Term, TermKind};
use crate::wording::{listed, quoted};
use crate::{Degeneracy, Error, Result};

/// Refuses a response that no model can be fitted to: constant, of one class, or without events.
pub fn check_response(sample: &Sample) -> Result<()> {
    let data = sample.data();
    let Some(first) = sample.rows().next() else {
        return Err(degenerate(Degeneracy::TooFewRows, "there are no rows"));
    };
    match data.response() {
        Response::Linear(y) => {
            let constant = if data.has_intercept() { y[first] } else { 0.0 };
            if sample.rows().all(|row| y[row] == constant) {
                return Err(degenerate(Degeneracy::ConstantResponse, "the response is constant"));
            }
        }
        Response::Logistic(event) if sample.rows().all(|row| event[row] == event[first]) => {
            return Err(degenerate(Degeneracy::OneClass, "the response has only one class"));
        }
        Response::Cox { event, .. } if !sample.rows().any(|row| event[row]) => {
            return Err(degenerate(Degeneracy::NoEvents, "there are no events: every time is censored"));
        }
        _ => {}
    }
    Ok(())
}

pub(super) fn degenerate(cause: Degeneracy, message: impl Into<String>) -> Error {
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
    match (cause, data.response()) {
        (Degeneracy::Separation, Response::Cox { .. }) => {
            format!("the likelihood is monotone, so there is no finite estimate for {names}")
        }
        (Degeneracy::Separation, _) => {
            format!("the classes are separated, so there is no finite estimate for {names}")
        }
        (Degeneracy::MissingLevel, _) => {
            format!("a factor level has no rows, so there is no estimate for {names}")
        }
        (Degeneracy::Aliased, _) => format!(
            "there is no estimate for {names} (aliased: constant, or a combination of earlier columns)"
        ),
        (Degeneracy::TooFewRows, _) => "the model has as many coefficients as there are rows".into(),
        _ => "the fit did not converge".into(),
    }
}
