//! What the first lines say about a table: its delimiter, header and decimal mark.

use std::collections::HashSet;

use super::decimal;
use super::options::ReadOptions;
use super::records::Dialect;
use super::sample::{Row, Sample, is_number};
use super::source::Source;
use crate::Result;
use crate::error::{option, option_set};
use crate::table::cell::{Decimal, is_missing};
use crate::table::limits::MOST_COLUMNS;
use crate::wording::counted;

/// How to read the rows of a table.
pub(super) struct Layout {
    pub dialect: Dialect,
    /// A name for each column, not yet decoded.
    pub names: Vec<Vec<u8>>,
    /// The decimal mark, where the file or the user settles it.
    pub decimal: Option<Decimal>,
    /// Whether the text comes from a workbook, whose rows leave out their last, empty cells.
    pub is_workbook: bool,
    /// Whether the first column holds labels, which may start with `#`.
    pub starts_with_label: bool,
    /// The line at which the unread text starts, and the first that can hold a row.
    pub line: u32,
    pub first_row_line: u32,
    /// The number of comment lines above that.
    pub comments: usize,
}

impl Layout {
    /// Finds the layout, and leaves the source at the first row.
    pub fn find(source: &mut Source, options: &ReadOptions, notes: &mut Vec<String>) -> Result<Self> {
        if options.header_rows.is_some() && (options.no_header || options.transpose) {
            return Err(source.fault(
                None,
                format!(
                    "{} goes with neither {} nor {}",
                    option("header_rows"),
                    option("no_header"),
                    option("transpose")
                ),
            ));
        }
        let sample = Sample::take(source, options)?;
        if sample.width > MOST_COLUMNS {
            return Err(source.fault(None, format!("the table exceeds the limit of {MOST_COLUMNS} columns")));
        }
        let top = if options.skip.is_some() {
            sample.rows.iter().position(|row| !row.is_comment)
        } else {
            sample.top(options.header_rows.is_none())
        };
        let top = top.ok_or_else(|| source.fault(None, "there is no table in it"))?;
        let titles = sample.rows[..top].iter().filter(|row| !row.is_comment).count();
        if titles > 0 {
            let (titles, line) = (counted(titles, "line"), sample.rows[top].start.1);
            notes.push(format!(
                "Skipped {titles} above the table, which starts at line {line}; {} overrides this.",
                option("skip")
            ));
        }
        let (names, first) =
            sample.header(top, options).map_err(|why| source.fault(Some(sample.rows[top].start.1), why))?;
        if first > sample.rows.len() {
            return Err(source
                .fault(None, format!("{} leaves none of the table's first rows", option("header_rows"))));
        }
        let decimal = match options.decimal {
            None if !source.is_workbook => {
                let rows = sample.regular(first).map(|row| (row.start.1, &row.fields[..]));
                decimal::find(rows, sample.dialect.delimiter)
                    .map_err(|(line, why)| source.fault(Some(line), &why))?
            }
            given => given,
        };
        let (offset, line) = if first > top { sample.rows[first - 1].end } else { sample.rows[top].start };
        source.pending.drain(..offset);
        let starts_with_label =
            sample.dialect.delimiter != b' ' && !sample.regular(first).any(|row| is_number(&row.fields[0]));
        Ok(Self {
            dialect: sample.dialect,
            names,
            decimal,
            is_workbook: source.is_workbook,
            starts_with_label,
            line,
            first_row_line: if first > top { sample.rows[first - 1].start.1.saturating_add(1) } else { line },
            comments: sample.rows[..first].iter().filter(|row| row.is_comment).map(|row| row.records).sum(),
        })
    }
}

impl Row {
    /// Whether this is a row of data with the same kinds of values as the other.
    fn resembles(&self, other: &Self) -> bool {
        let text_over_number = |(a, b): (&Vec<u8>, &Vec<u8>)| !is_number(a) && !is_missing(a) && is_number(b);
        // pandas numbers its columns, and genes have numeric identifiers.
        let mut seen = HashSet::new();
        let numbered =
            self.fields.iter().all(|field| field.iter().all(u8::is_ascii_digit) && seen.insert(field))
                && (self
                    .fields
                    .iter()
                    .filter(|field| !field.is_empty())
                    .is_sorted_by_key(|field| (field.len(), field))
                    || other.fields.iter().any(|field| field.contains(&b'.')));
        self.numbers > 0
            && !numbered
            && !self.fields.iter().rev().zip(other.fields.iter().rev()).any(text_over_number)
    }
}

impl Sample {
    /// The names of the columns, and the index of the first row of data.
    fn header(&self, top: usize, options: &ReadOptions) -> Result<(Vec<Vec<u8>>, usize), String> {
        let row = &self.rows[top];
        let first = top.saturating_add(options.header_rows.map_or(1, usize::from));
        let below = || self.regular(first.min(self.rows.len()));
        if options.no_header || options.transpose {
            // The first row of a transposed table is a variable like any other, unless it lacks a name.
            let is_short = options.transpose && row.fields.len() + 1 == self.width;
            let names = (1..=self.width).map(|number| format!("V{number}").into_bytes());
            return Ok((names.collect(), top + usize::from(is_short)));
        }
        if options.skip.is_none()
            && options.header_rows.is_none()
            && below().next().is_some_and(|next| row.resembles(next))
        {
            let names = top.checked_sub(1).and_then(|above| self.names_in_comment(&self.rows[above]));
            let advice = format!(
                "these are values, not names; add a header, or use {} ({} takes them as names)",
                option("no_header"),
                option_set("skip", 0)
            );
            return names.map(|names| (names, top)).ok_or(advice);
        }
        let mut names = row.fields.clone();
        let ends_in_delimiter = below().all(|row| row.fields.last().is_some_and(Vec::is_empty));
        if names.len() + 1 == self.width && !ends_in_delimiter {
            self.check_row_names(top, options)?;
            names.insert(0, Vec::new());
        }
        while names.len() > self.width && names.last().is_some_and(Vec::is_empty) {
            names.pop();
        }
        Ok((names, first))
    }

    /// NumPy writes the header as a comment.
    fn names_in_comment(&self, comment: &Row) -> Option<Vec<Vec<u8>>> {
        let mut names = comment.fields.clone();
        names[0] = names[0].strip_prefix(b"#")?.trim_ascii().to_vec();
        if names[0].is_empty() && names.len() > self.width {
            names.remove(0);
        }
        (comment.is_comment && names.len() == self.width).then_some(names)
    }

    /// R's `write.table` gives no name to its row names, which are distinct, and are quoted, text or counting up.
    fn check_row_names(&self, top: usize, options: &ReadOptions) -> Result<(), String> {
        let mut seen = HashSet::new();
        let rows = || self.regular(top + 1);
        let is_counter = |row: &Row| row.fields[0].iter().all(u8::is_ascii_digit);
        let counts_up =
            rows().all(is_counter) && rows().is_sorted_by_key(|row| (row.fields[0].len(), &row.fields[0]));
        let is_name = |row: &Row| counts_up || row.opening == b'"' || !is_number(&row.fields[0]);
        let distinct = rows().all(|row| is_name(row) && seen.insert(&row.fields[0]));
        if self.width == 2 && self.dialect.delimiter == b',' && options.delimiter.is_none() {
            Err(format!(
                "one name stands over two values; use {} for row names, or semicolon for decimal commas",
                option_set("delimiter", "comma")
            ))
        } else if distinct {
            Ok(())
        } else {
            Err(
                "the header has one name fewer than the rows have values, and they do not start with row names".into(),
            )
        }
    }
}
