//! One table, for the terminal, CSV and HTML alike.

use std::io::{self, Write};

use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, TableComponent, presets};

use super::text::WIDTH;
use super::{Cell, CsvWriter, printable};

/// Rows of cells under a header.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    pub(super) header: Vec<String>,
    pub(super) rows: Vec<Vec<Cell>>,
}

impl Table {
    /// A table with these columns and no rows.
    pub(crate) fn new(header: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { header: header.into_iter().map(Into::into).collect(), rows: Vec::new() }
    }

    /// Adds a row. One that is too short ends in missing values.
    pub(crate) fn push(&mut self, cells: impl IntoIterator<Item = Cell>) {
        let padded = cells.into_iter().chain(std::iter::repeat(Cell::Missing));
        self.rows.push(padded.take(self.header.len()).collect());
    }

    /// Drops the columns in which every value is missing.
    pub(crate) fn without_empty_columns(mut self) -> Self {
        for column in (0..self.header.len()).rev() {
            if self.rows.iter().all(|row| row[column] == Cell::Missing) {
                self.header.remove(column);
                self.rows.iter_mut().for_each(|row| drop(row.remove(column)));
            }
        }
        self
    }

    /// Writes the table as CSV.
    pub fn write_csv(&self, out: impl Write) -> io::Result<()> {
        let mut writer = CsvWriter::new(out, &self.header)?;
        self.rows.iter().try_for_each(|row| writer.row(row))?;
        writer.finish()
    }

    /// Whether a column holds words, and so is aligned on the left.
    pub(super) fn is_text(&self, column: usize) -> bool {
        self.rows.iter().any(|row| matches!(row[column], Cell::Text(_)))
    }

    /// The table for a terminal. Words wrap to fit the width; numbers never do.
    pub(super) fn to_text(&self) -> String {
        let mut table = comfy_table::Table::new();
        table.load_preset(presets::NOTHING).set_style(TableComponent::HeaderLines, '-');
        table.set_content_arrangement(ContentArrangement::Dynamic).set_width(WIDTH as u16);
        table.set_header(self.header.iter().map(|name| printable(name)));
        table.add_rows(self.rows.iter().map(|row| row.iter().map(Cell::shown)));
        for (index, column) in table.column_iter_mut().enumerate() {
            column.set_padding((if index == 0 { 0 } else { 2 }, 0));
            if !self.is_text(index) {
                let values = self.rows.iter().map(|row| row[index].shown().chars().count());
                let words = self.header[index].split(' ').map(|word| word.chars().count());
                let least = values.chain(words).max().unwrap_or(0).min(WIDTH) as u16 + column.padding_width();
                column.set_constraint(ColumnConstraint::LowerBoundary(comfy_table::Width::Fixed(least)));
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        table.trim_fmt()
    }
}
