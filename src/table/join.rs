//! Another table's columns, added by key.

use std::collections::{HashMap, HashSet};

use super::cell::{Cell, Decimal, label_of};
use super::frame::{Frame, Joined};
use crate::error::option;
use crate::wording::{counted, listed, quoted};
use crate::{Error, Result};

/// From here on, different whole numbers can be the same `f64`.
const INEXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

impl Frame {
    /// Adds the other table's columns to the rows that have the same key. Each of `by` names a key column of both, or
    /// is `OURS=THEIRS`. Rows without a match get missing values, and a key that the other table repeats is an error.
    pub fn join(mut self, other: &Self, by: &[impl AsRef<str>]) -> Result<Self> {
        let pair = |key: &str| {
            let (ours, theirs) = key
                .split_once('=')
                .filter(|_| !self.names.iter().any(|name| name == key))
                .unwrap_or((key, key));
            Ok((self.key_column(ours)?, other.key_column(theirs)?))
        };
        let (ours, theirs): (Vec<_>, Vec<_>) =
            by.iter().map(|key| pair(key.as_ref())).collect::<Result<_>>()?;
        if ours.is_empty() {
            let [join, by, by_row] = ["join", "by", "by_row"].map(option);
            return Err(Error::input(format!(
                "{join} needs {by}, the column that both tables share; or {by_row}, if they have the same rows in the same order"
            )));
        }
        let places = other.rows_by_key(&theirs)?;
        let keys = (0..self.rows()).map(|row| self.key(row, &ours)).collect::<Result<Vec<_>>>()?;
        let rows = Vec::from_iter(keys.iter().map(|key| places.get(key.as_ref()?).copied()));
        self.count_unmatched(other, &keys, &rows, places.keys())?;
        self.keys.extend(ours);
        self.with_columns_of(other, &theirs, rows)
    }

    /// Adds the columns of a table that has the same rows in the same order. A column that both have must agree.
    pub fn join_by_row(mut self, other: &Self) -> Result<Self> {
        let (by_row, ours, theirs) = (option("by_row"), &self.source, &other.source);
        let (own, others) = (self.filled_rows(), other.filled_rows());
        if own.max(others) > self.rows().min(other.rows()) {
            let own = counted(own, "row");
            return Err(Error::input(format!("{by_row}: {ours} has {own}, but {theirs} has {others}")));
        }
        let rows = Vec::from_iter((0..self.rows()).map(|row| (row < other.rows()).then_some(row as u32)));
        let differs = |&column: &usize| {
            self.position(&other.names[column]).is_some() && !self.has_copy(other, column, &rows)
        };
        if let Some(column) = (0..other.names.len()).find(differs) {
            let (name, by) = (quoted(&other.names[column]), option("by"));
            return Err(Error::input(format!(
                "{by_row}: the column {name} differs between {ours} and {theirs}; if it is their key, give it to {by}"
            )));
        }
        self.notes.push(format!("Joined {theirs} row by row, with no key to check the order."));
        self.with_columns_of(other, &[], rows)
    }

    /// The number of rows, without any empty ones at the end.
    fn filled_rows(&self) -> usize {
        let is_filled =
            |row| (0..self.names.len()).any(|column| !matches!(self.cell(row, column), Cell::Missing));
        (0..self.rows()).rposition(is_filled).map_or(0, |last| last + 1)
    }

    /// Adds all but the other table's `keys` and copies, given its row for each of ours.
    fn with_columns_of(mut self, other: &Self, keys: &[usize], rows: Vec<Option<u32>>) -> Result<Self> {
        let is_new = |&column: &usize| !keys.contains(&column) && !self.has_copy(other, column, &rows);
        let (first, columns) = (self.names.len(), Vec::from_iter((0..other.names.len()).filter(is_new)));
        super::limits::require_cells(self.rows(), first + columns.len(), "the joined table")?;
        self.append(other, &columns, &rows);
        self.repeated.extend(other.repeated.iter().cloned());
        self.notes.extend(other.notes.iter().map(|note| format!("{}: {note}", other.source)));
        self.joined.push(Joined {
            source: other.source.clone(),
            origin: other.origin.clone(),
            first,
            columns,
            rows,
        });
        Ok(self)
    }

    /// R's row names and pandas' index are a first column without a name, which an empty name stands for.
    fn key_column(&self, name: &str) -> Result<usize> {
        let is_index = name.trim().is_empty() && self.names.first().is_some_and(String::is_empty);
        if is_index { Ok(0) } else { self.find_single(name, &option("by")) }
    }

    /// A row's labels in these columns, unless one is missing.
    fn key(&self, row: usize, columns: &[usize]) -> Result<Option<Vec<String>>> {
        let part = |&column: &usize| match self.cell(row, column) {
            Cell::Missing => Ok(None),
            Cell::Number(number) if number.abs() >= INEXACT => Err(self.fault(
                row,
                column,
                "has too many digits to be matched as a number; put a letter before each key",
            )),
            cell => {
                let label = self.label(cell);
                // Elsewhere 1,234 could have decimals, but a key is whole.
                let number = Decimal::Point.parse_typeset(&label).filter(|number| number.abs() < INEXACT);
                Ok(Some(number.map_or_else(|| label.into_owned(), label_of)))
            }
        };
        columns.iter().map(part).collect()
    }

    fn rows_by_key(&self, columns: &[usize]) -> Result<HashMap<Vec<String>, u32>> {
        let mut rows = HashMap::with_capacity(self.rows());
        for row in 0..self.rows() {
            if self.key(row, columns)?.is_some_and(|key| rows.insert(key, row as u32).is_some()) {
                let complaint = format!(
                    "is the key of an earlier row too, and {} needs one row for each",
                    option("join")
                );
                return Err(self.fault(row, columns[0], complaint));
            }
        }
        Ok(rows)
    }

    fn count_unmatched<'a>(
        &mut self,
        other: &Self,
        keys: &[Option<Vec<String>>],
        rows: &[Option<u32>],
        their_keys: impl Iterator<Item = &'a Vec<String>>,
    ) -> Result<()> {
        let shown = |key: &Vec<String>| quoted(&key.join(", "));
        let lacking =
            keys.iter().zip(rows).filter(|(_, row)| row.is_none()).filter_map(|(key, _)| key.as_ref());
        let (examples, matched) = (listed(lacking.map(shown)), rows.iter().flatten().count());
        let (ours, theirs) = (&self.source, &other.source);
        if matched == 0 {
            let example = their_keys.min().map_or("none".into(), shown);
            let keys = format!("{ours} has {examples}, and the first of {theirs} is {example}");
            return Err(Error::input(format!("{}: no key is in both tables: {keys}", option("by"))));
        }
        let mut note = format!("Joined {theirs} to {matched} of {}", counted(rows.len(), "row"));
        if !examples.is_empty() {
            note += &format!("; it lacks {examples}");
        }
        let unused = other.rows() - HashSet::<&u32>::from_iter(rows.iter().flatten()).len();
        self.notes.push(if unused > 0 {
            format!("{note}. {} of it matched none.", counted(unused, "row"))
        } else {
            note + "."
        });
        Ok(())
    }

    /// Whether a column of the other table is here already, by name and in every matched row.
    fn has_copy(&self, other: &Self, column: usize, rows: &[Option<u32>]) -> bool {
        let is_copy = |own: usize| {
            let matched =
                rows.iter().enumerate().filter_map(|(row, theirs)| Some((row, (*theirs)? as usize)));
            matched.into_iter().all(|(row, theirs)| {
                self.label(self.cell(row, own)) == other.label(other.cell(theirs, column))
            })
        };
        self.position(&other.names[column]).is_some_and(is_copy)
    }
}
