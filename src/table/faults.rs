//! Cells that cannot be used, and errors that name them.

use super::cell::{Cell, Decimal, unsettled_mark};
use super::frame::{Frame, Origin};
use crate::error::option_set;
use crate::wording::quoted;
use crate::{Error, Result};

/// Numbers that surveys and PLINK write for a missing value.
const MISSING_CODES: [f64; 4] = [-9.0, -99.0, -999.0, -9999.0];
/// The most rows without a number that are taken for the rest of a header, in advice.
const MOST_HEADER_ROWS: usize = 8;

impl Frame {
    /// An error that names a cell: `data.csv, line 5, column 'dose': '<0.1' COMPLAINT`.
    pub(crate) fn fault(&self, row: usize, column: usize, complaint: impl std::fmt::Display) -> Error {
        let (name, value) = (quoted(&self.names[column]), quoted(&self.label(self.cell(row, column))));
        let joined = self.joined.iter().find_map(|joined| joined.place(row, column, &name));
        let place = joined.unwrap_or_else(|| self.origin.place(&self.source, row, column, &name));
        let advice = self.header_rows().filter(|rows| row + 1 < *rows).map_or(String::new(), |rows| {
            format!(
                "; if the header has {rows} rows, {} keeps the names in the first",
                option_set("header_rows", rows)
            )
        });
        Error::input(format!("{place}: {value} {complaint}{advice}"))
    }

    /// How many rows the header has, if the rows above the first number belong to it.
    fn header_rows(&self) -> Option<usize> {
        let has_number = |&row: &usize| self.grid.row(row).any(|cell| matches!(cell, Cell::Number(_)));
        let first = (0..self.rows().min(MOST_HEADER_ROWS)).find(has_number);
        first.filter(|_| matches!(self.origin, Origin::Lines(_))).map(|above| above + 1)
    }

    /// Asks about a column whose only negative value is a usual code for a missing one.
    pub(crate) fn refuse_missing_code(&self, column: usize) -> Result<()> {
        let cells = if self.may_hide_missing { self.packed(column) } else { &[] };
        let Some(row) = cells.iter().position(|&cell| cell < 0.0) else { return Ok(()) };
        let code = cells[row];
        let is_code = MISSING_CODES.contains(&code)
            && !cells.iter().any(|&cell| cell < 0.0 && cell != code)
            && cells.iter().any(|&cell| cell >= 0.0);
        if !is_code {
            return Ok(());
        }
        let complaint = format!(
            "is the column's only negative value, and likely a code for missing; use {} if it is, and \
            {} if it is not",
            option_set("na", code),
            option_set("na", "NA")
        );
        Err(self.fault(row, column, complaint))
    }

    /// Checks that a column holds only finite numbers and missing values. `advice` follows a complaint about text.
    pub(crate) fn require_numbers(&self, column: usize, advice: &str) -> Result<()> {
        let is_bad = |value: &f64| !value.is_finite() && Cell::unpack(*value) != Cell::Missing;
        let Some(row) = self.packed(column).iter().position(is_bad) else { return Ok(()) };
        let text = self.label(self.cell(row, column));
        let complaint = if text.parse().is_ok_and(f64::is_infinite) || text.ends_with('∞') {
            "is infinite; correct it, or mark it as missing".into()
        } else if [Decimal::Point, Decimal::Comma].iter().any(|mark| mark.parse_typeset(&text).is_some()) {
            unsettled_mark()
        } else {
            format!("is not a number; {advice}")
        };
        Err(self.fault(row, column, complaint))
    }
}
