//! The rows of a table, parsed a chunk at a time on all threads.

use rayon::prelude::*;

use super::layout::Layout;
use super::records::Records;
use super::source::Source;
use super::{LONGEST_LINE, MOST_CELLS, ReadOptions};
use crate::Result;
use crate::data::cell::{Cell, Decimal, Interner, is_missing};
use crate::data::wording::counted;

/// The text that one task parses. It and its cells fit in a core's cache.
const CHUNK_BYTES: usize = 1 << 18;
const CHUNKS_AT_ONCE: usize = 16;

/// Packed cells, row after row.
#[derive(Default)]
pub(super) struct Grid {
    pub cells: Vec<f64>,
    pub width: usize,
    /// The line of each row.
    pub lines: Vec<u32>,
    pub texts: Interner,
    /// The line and width of the first short record of prose since the last row. At the end it is a footnote.
    remark: Option<(u32, usize)>,
}

/// A line and what is wrong with it.
type Fault = (u32, String);

/// Whole records, and the line at which they start.
type Chunk = (Vec<u8>, u32);

pub(super) fn read(
    source: &mut Source,
    layout: &Layout,
    options: &ReadOptions,
    notes: &mut Vec<String>,
) -> Result<Grid> {
    let parser = Parser::new(layout, options);
    let mut grid = Grid { width: layout.names.len(), ..Grid::default() };
    let mut line = layout.line;
    let mut chunks = next_chunks(source, layout, &mut line)?;
    if let ([only], true) = (&chunks[..], source.finished) {
        // A small file is read before threads would have started.
        grid = parser.parse(only).map_err(|(line, why)| source.fault(Some(line), &why))?;
        chunks.clear();
    }
    let mut parsed = Vec::new();
    while !(chunks.is_empty() && parsed.is_empty()) {
        // While one batch is parsed, the one before it is stored and the one after it is read.
        let (next, newly_parsed) = rayon::join(
            || {
                let stored = parsed.drain(..).try_for_each(|part: Result<Grid, Fault>| grid.append(part?));
                stored.map_err(|(line, why)| source.fault(Some(line), &why))?;
                next_chunks(source, layout, &mut line)
            },
            || chunks.par_iter().map(|chunk| parser.parse(chunk)).collect(),
        );
        (chunks, parsed) = (next?, newly_parsed);
    }
    let footnote = grid.drop_footnotes();
    if grid.lines.is_empty() {
        return Err(source.fault(None, "the table has no rows"));
    }
    notes.extend(footnote.map(|line| format!("Skipped the text under the table, from line {line}.")));
    Ok(grid)
}

fn next_chunks(source: &mut Source, layout: &Layout, line: &mut u32) -> Result<Vec<Chunk>> {
    let (mut chunks, mut wanted) = (Vec::new(), CHUNK_BYTES);
    while chunks.len() < CHUNKS_AT_ONCE && !(source.finished && source.pending.is_empty()) {
        source.fill(wanted)?;
        let (whole, open_quote) = layout.dialect.whole_records(&source.pending);
        let too_long = whole == 0 && source.pending.len() > LONGEST_LINE;
        if let Some(quote) = open_quote.filter(|_| source.finished || too_long) {
            let line = line.saturating_add(layout.dialect.lines_in(&source.pending[..quote]));
            return Err(source.fault(Some(line), "a quote is opened and never closed"));
        } else if too_long {
            return Err(source
                .fault(Some(*line), &format!("the line exceeds the limit of {} MB", LONGEST_LINE >> 20)));
        } else if whole == 0 && !source.finished {
            wanted = (2 * source.pending.len()).min(LONGEST_LINE + 1);
            continue;
        }
        let rest = source.pending.split_off(if source.finished { source.pending.len() } else { whole });
        let text = std::mem::replace(&mut source.pending, rest);
        let next_line = line.saturating_add(layout.dialect.lines_in(&text));
        chunks.push((text, std::mem::replace(line, next_line)));
    }
    Ok(chunks)
}

impl Grid {
    fn append(&mut self, mut part: Self) -> Result<(), Fault> {
        if let Some(&line) = part.lines.first() {
            self.refuse_remark()?;
            if self.cells.len() + part.cells.len() > MOST_CELLS {
                return Err((line, format!("the table exceeds the limit of {MOST_CELLS} values")));
            }
            self.cells
                .try_reserve(part.cells.len())
                .map_err(|_| (line, "the table does not fit in memory".into()))?;
        }
        let renumbered: Vec<_> = part.texts.into_texts().iter().map(|text| self.texts.cell(text)).collect();
        replace_texts(&mut part.cells, &renumbered);
        self.cells.extend_from_slice(&part.cells);
        self.lines.extend_from_slice(&part.lines);
        self.remark = self.remark.or(part.remark);
        Ok(())
    }

    /// Drops the last rows while they hold one text alone under a first column of numbers, and gives the line of
    /// the first footnote. Under a column of text they are incomplete rows like any other.
    fn drop_footnotes(&mut self) -> Option<u32> {
        let leading = |row: &[f64]| {
            let cells = row.iter().map(|&cell| Cell::unpack(cell)).enumerate();
            cells.filter(|(_, cell)| *cell != Cell::Missing).take(2).collect::<Vec<_>>()
        };
        let mut first = self.remark.map(|(line, _)| line);
        while let Some(start) = self.cells.len().checked_sub(self.width)
            && let [(column, Cell::Text(_))] = leading(&self.cells[start..])[..]
            && matches!(leading(&self.cells[..self.width])[..], [(at, Cell::Number(_)), _] if at == column)
        {
            self.cells.truncate(start);
            first = self.lines.pop();
        }
        first
    }

    /// Text between rows may be a damaged row, so it is not skipped.
    fn refuse_remark(&self) -> Result<(), Fault> {
        self.remark.map_or(Ok(()), |(line, found)| Err(self.wrong_width(line, found)))
    }

    fn wrong_width(&self, line: u32, found: usize) -> Fault {
        let advice =
            if found > self.width { "; put quotes around a value that holds the delimiter" } else { "" };
        (
            line,
            format!(
                "the row has {}, but the table has {}{advice}",
                counted(found, "value"),
                counted(self.width, "column")
            ),
        )
    }
}

/// Replaces each text by the cell at its index.
pub(super) fn replace_texts(cells: &mut [f64], replacements: &[Cell]) {
    if replacements.iter().zip(0..).all(|(cell, index)| *cell == Cell::Text(index)) {
        return;
    }
    for cell in cells {
        if let Cell::Text(index) = Cell::unpack(*cell) {
            *cell = replacements[index as usize].pack();
        }
    }
}

struct Parser<'a> {
    layout: &'a Layout,
    decimal: Decimal,
    /// The numbers that the user calls missing.
    missing_codes: Vec<f64>,
    keep_empty_rows: bool,
}

impl<'a> Parser<'a> {
    fn new(layout: &'a Layout, options: &ReadOptions) -> Self {
        let missing_codes =
            options.na.iter().filter_map(|code| Decimal::Point.parse(code.trim().as_bytes())).collect();
        Self {
            layout,
            decimal: layout.decimal.unwrap_or(Decimal::Point),
            missing_codes,
            keep_empty_rows: options.keep_empty_rows,
        }
    }

    fn parse(&self, (text, line): &Chunk) -> Result<Grid, Fault> {
        let width = self.layout.names.len();
        let mut grid = Grid { width, cells: Vec::with_capacity(text.len() / 6), ..Grid::default() };
        let mut records = Records::new(text, self.layout.dialect, *line);
        while let Some(rest) = records.rest() {
            let (line, start) = (records.line, grid.cells.len());
            if let Some(length) = self.plain_row(rest, &mut grid) {
                records.offset += length;
            } else {
                grid.cells.truncate(start);
                records.read(Some(width));
                if records.is_comment(rest, width) || !self.any_row(&records, line, &mut grid)? {
                    continue;
                }
            }
            grid.refuse_remark()?;
            grid.lines.push(line);
        }
        for code in &self.missing_codes {
            grid.cells.iter_mut().filter(|cell| *cell == code).for_each(|cell| *cell = Cell::Missing.pack());
        }
        Ok(grid)
    }

    /// Reads a row that is mostly bare numbers straight from the text, and gives its length.
    ///
    /// This is twice as fast as splitting it first. Anything unusual is left to [`any_row`](Self::any_row).
    fn plain_row(&self, text: &[u8], grid: &mut Grid) -> Option<usize> {
        let delimiter = self.layout.dialect.delimiter;
        let ends_field =
            |byte: Option<&u8>| byte.is_none_or(|&byte| byte == delimiter || byte == b'\n' || byte == b'\r');
        let (mut at, mut has_number) = (0, false);
        if self.decimal != Decimal::Point || text[0] == b'#' {
            return None;
        }
        for left in (0..grid.width).rev() {
            let rest = &text[at..];
            match fast_float2::parse_partial::<f64, _>(rest) {
                Ok((number, length)) if number.is_finite() && ends_field(rest.get(length)) => {
                    grid.cells.push(number);
                    (at, has_number) = (at + length, true);
                }
                _ => {
                    let length = memchr::memchr3(delimiter, b'\n', b'\r', rest).unwrap_or(rest.len());
                    let field = match &rest[..length] {
                        [] if delimiter == b' ' => return None,
                        [b'"', inner @ .., b'"'] => inner,
                        field => field,
                    };
                    if field.contains(&b'"') {
                        return None;
                    }
                    grid.cells.push(self.cell(field.trim_ascii(), &mut grid.texts).pack());
                    at += length;
                }
            }
            if (text.get(at) == Some(&delimiter)) != (left > 0) {
                return None;
            }
            at += usize::from(left > 0);
        }
        has_number.then_some(at)
    }

    /// Adds the record last read to the grid, and says whether it was a row.
    fn any_row(&self, records: &Records, line: u32, grid: &mut Grid) -> Result<bool, Fault> {
        let (found, width) = (records.fields().len(), grid.width);
        let filled = records.fields().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1);
        if filled == 0 && !(self.keep_empty_rows && found == width) {
            return Ok(false);
        }
        if filled > width || (found < width && !self.layout.ragged) {
            let is_prose = |text: &[u8]| self.decimal.parse(text).is_none() && !is_missing(text);
            if found < width && records.fields().take(filled).all(is_prose) {
                grid.remark.get_or_insert((line, found));
                return Ok(false);
            }
            return Err(grid.wrong_width(line, found));
        }
        let fields = records.fields().chain(std::iter::repeat(&[][..])).take(width);
        grid.cells.extend(fields.map(|field| self.cell(field, &mut grid.texts).pack()));
        Ok(true)
    }

    fn cell(&self, field: &[u8], texts: &mut Interner) -> Cell {
        match self.decimal.parse(field) {
            Some(number) => Cell::Number(number),
            None if is_missing(field) => Cell::Missing,
            None => texts.cell(field),
        }
    }
}
