//! The first records of a file, split by the delimiter that explains them best, and where among them the table starts.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::options::{Delimiter, ReadOptions};
use super::records::{Dialect, Records};
use super::source::Source;
use crate::Result;
use crate::error::option;
use crate::table::cell::{Decimal, is_missing};
use crate::table::limits::{LONGEST_LINE, MOST_COLUMNS};

/// How many records are looked at, and how few are enough once they fill this many bytes.
const MOST_RECORDS: usize = 200;
const FEWEST_RECORDS: usize = 8;
const SAMPLE_BYTES: usize = 1 << 16;

/// In order of preference where they explain the text equally well.
const DELIMITERS: [Delimiter; 5] =
    [Delimiter::Tab, Delimiter::Semicolon, Delimiter::Bar, Delimiter::Comma, Delimiter::Space];

/// One of the first records.
pub(super) struct Row {
    pub fields: Vec<Vec<u8>>,
    pub numbers: usize,
    texts: usize,
    pub is_comment: bool,
    /// The number of records that it stands for: of a run of comments, only the last is kept.
    pub records: usize,
    /// Its first byte.
    pub opening: u8,
    /// The offset and the line at which it starts, and those at which it ends.
    pub start: (usize, u32),
    pub end: (usize, u32),
}

/// The first records as one delimiter splits them.
pub(super) struct Sample {
    pub dialect: Dialect,
    pub rows: Vec<Row>,
    /// The number of fields that holds most of the numbers.
    pub width: usize,
}

impl Row {
    fn filled(&self) -> usize {
        self.fields.iter().filter(|field| !field.is_empty()).count()
    }
}

pub(super) fn is_number(field: &[u8]) -> bool {
    Decimal::Point.parse(field).or_else(|| Decimal::Comma.parse(field)).is_some()
}

/// Makes comments of the `#` lines above the header, however many fields they have.
///
/// The header is the first line after them if that has no numbers, and otherwise the last of them that has none.
fn mark_preamble(rows: &mut [Row]) {
    let marked = rows.iter().take_while(|row| row.is_comment || row.opening == b'#').count();
    let has_numbers = rows[marked..].iter().any(|row| row.numbers > 0);
    let header = rows[..marked + usize::from(has_numbers)].iter().rposition(|row| row.numbers == 0);
    rows[..header.unwrap_or(0)].iter_mut().for_each(|row| row.is_comment = true);
}

impl Sample {
    /// Reads enough of the source, and splits it with the delimiter that explains it best.
    pub fn take(source: &mut Source, options: &ReadOptions) -> Result<Self> {
        let skip = options.skip.unwrap_or(0);
        let mut length = 2 * SAMPLE_BYTES;
        loop {
            source.fill(length)?;
            let text = &source.pending;
            if text[..text.len().min(SAMPLE_BYTES)].contains(&0) {
                return Err(source.fault(
                    None,
                    format!(
                        "this is not text; save it as CSV, or name its encoding with {}",
                        option("encoding")
                    ),
                ));
            }
            let dialect = Dialect::new(Delimiter::Comma, text);
            let lines = text.split(|&byte| byte == dialect.newline).skip(skip as usize);
            let enough = 3 * FEWEST_RECORDS / 2;
            if source.finished
                || length >= LONGEST_LINE
                || lines.filter(|line| line.len() > 1 && !b"#!".contains(&line[0])).nth(enough).is_some()
            {
                break;
            }
            length *= 2;
        }
        let text = match memchr::memrchr2(b'\n', b'\r', &source.pending) {
            _ if source.finished => &source.pending,
            Some(end) => &source.pending[..=end],
            None => {
                return Err(
                    source.fault(Some(1), format!("the line exceeds the limit of {} MB", LONGEST_LINE >> 20))
                );
            }
        };
        let split = |delimiter| {
            let (dialect, mut text) = (Dialect::new(delimiter, text), Cow::from(text));
            if delimiter == Delimiter::Space {
                dialect.blank_tabs(text.to_mut());
            }
            Self::split(&text, dialect, skip, source.is_workbook)
        };
        if let Some(delimiter) = source.is_workbook.then_some(Delimiter::Tab).or(options.delimiter) {
            return Ok(split(delimiter));
        }
        // The first is always tried, and stands for a single column where it does not occur.
        let occurs =
            |delimiter: &Delimiter| memchr::memchr(Dialect::new(*delimiter, &[]).delimiter, text).is_some();
        let has_names = !(options.no_header || options.transpose);
        let tabbed = split(DELIMITERS[0]);
        // Spaces split whatever tabs do and more, so they are tried only where tabs leave something unexplained.
        let tabs_explain = tabbed.merit(has_names).0 || tabbed.is_rectangle(has_names);
        let is_rival = |delimiter: &Delimiter| !(tabs_explain && *delimiter == Delimiter::Space);
        let samples = DELIMITERS[1..].iter().copied().filter(occurs).filter(is_rival).map(split);
        let better = |best: Self, other: Self| {
            if other.merit(has_names) > best.merit(has_names) { other } else { best }
        };
        Ok(samples.fold(tabbed, better))
    }

    fn split(text: &[u8], dialect: Dialect, skip: u32, ragged: bool) -> Self {
        let mut records = Records::new(text, dialect, 1);
        let (mut rows, mut taken, mut bytes) = (Vec::new(), 0, 0);
        while taken < MOST_RECORDS
            && (taken < FEWEST_RECORDS || bytes < SAMPLE_BYTES)
            && let Some(rest) = records.rest()
        {
            let start = (records.offset, records.line);
            if start.1 <= skip {
                records.skip_line();
                continue;
            }
            records.read(None);
            if records.fields().all(<[u8]>::is_empty) {
                continue;
            }
            let fields: Vec<_> = records.fields().take(MOST_COLUMNS + 1).map(<[u8]>::to_vec).collect();
            let numbers = fields.iter().filter(|field| is_number(field)).count();
            let texts = fields.iter().filter(|field| !is_missing(field)).count() - numbers;
            // Until the width is known, a record is judged as if it had it.
            let width = if numbers > 0 || fields.len() > 1 { fields.len() } else { 0 };
            // GEO's series matrices mark the lines above their table with `!`.
            let is_comment = records.is_comment(rest, width, false) || (taken == 0 && rest[0] == b'!');
            if !is_comment {
                (taken, bytes) = (taken + 1, bytes + records.offset - start.0);
            }
            let earlier = rows.pop_if(|row: &mut Row| is_comment && row.is_comment);
            rows.push(Row {
                fields,
                numbers,
                texts,
                is_comment,
                records: 1 + earlier.map_or(0, |row| row.records),
                opening: rest[0],
                start,
                end: (records.offset, records.line),
            });
        }
        mark_preamble(&mut rows);
        let mut weights: BTreeMap<usize, usize> = BTreeMap::new();
        for row in rows.iter().filter(|row| !row.is_comment) {
            *weights.entry(row.fields.len()).or_default() += 1 + row.numbers;
        }
        let widest = weights.into_iter().max_by_key(|&(width, weight)| if ragged { width } else { weight });
        let width = widest.map_or(1, |(width, _)| width);
        if ragged {
            rows.iter_mut().for_each(|row| row.fields.resize(width, Vec::new()));
        }
        Self { dialect, rows, width }
    }

    /// The rows from this one on that have the table's width.
    pub fn regular(&self, from: usize) -> impl Iterator<Item = &Row> + Clone {
        self.rows[from..].iter().filter(|row| !row.is_comment && row.fields.len() == self.width)
    }

    /// Whether all rows have the same several columns, with names or numbers to show that they are columns.
    fn is_rectangle(&self, has_names: bool) -> bool {
        let mut rows = self.rows.iter().filter(|row| !row.is_comment);
        rows.all(|row| row.fields.len() == self.width)
            && self.regular(0).any(|row| row.filled() > 1 && (has_names || row.numbers > 0))
    }

    /// Whether a header stands over rows with numbers, how many numbers there are, and how many rows agree.
    ///
    /// The header comes first because a wrong delimiter can find numbers too, in "decile 1 of 10" or in 1,5.
    fn merit(&self, has_names: bool) -> (bool, usize, usize) {
        let (rows, numbers) = (self.regular(0).count(), self.regular(0).map(|row| row.numbers).sum());
        let splits = self.width > 1 && 2 * rows >= self.rows.iter().filter(|row| !row.is_comment).count();
        let is_header = |top: usize| {
            let row = &self.rows[top];
            let is_wide_enough = row.fields.len() >= (self.width - 1).max(2);
            is_wide_enough && row.numbers == 0
        };
        (
            has_names && splits && numbers > 0 && self.top(true).is_some_and(is_header),
            numbers,
            if splits { rows } else { 0 },
        )
    }

    fn median(&self, of: impl Fn(&Row) -> usize) -> usize {
        let mut values: Vec<_> = self.regular(0).map(of).collect();
        values.sort_unstable();
        values.get(values.len() / 2).copied().unwrap_or(0)
    }

    /// The first row of the table: titles fill few cells, and a row of group labels fewer than the names under it.
    pub fn top(&self, skips_group_labels: bool) -> Option<usize> {
        let (filled, numbers, texts) =
            (self.median(Row::filled), self.median(|row| row.numbers), self.median(|row| row.texts));
        let spans = |row: &Row| {
            let lacks_row_names = row.filled() + 1 >= filled && row.fields[0].is_empty();
            2 * row.filled() > filled
                || lacks_row_names
                || row.numbers > 0 && row.fields.len() == self.width && row.texts == 0
        };
        let mut rows = self.rows.iter().enumerate().filter(|(_, row)| !row.is_comment).peekable();
        let first = rows.peek().map(|(index, _)| *index);
        while let Some((index, row)) = rows.next() {
            let names_below = rows.peek().is_some_and(|(_, next)| {
                let fuller =
                    next.texts > row.texts.max(texts) || row.fields.len() > self.width && next.texts > texts;
                numbers > 0 && next.numbers == 0 && fuller
            });
            let leads_into_rows = row.fields.len() >= self.width
                || rows.peek().is_some_and(|(_, next)| next.fields.len() == self.width);
            if spans(row) && leads_into_rows && !(names_below && skips_group_labels) {
                return Some(index);
            }
        }
        first
    }
}
