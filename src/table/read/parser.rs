//! One chunk of text, parsed into cells.

use super::layout::Layout;
use super::options::ReadOptions;
use super::records::Records;
use crate::table::cell::{Cell, Decimal, Interner, is_missing};
use crate::wording::counted;

/// A line and what is wrong with it.
pub(super) type Fault = (u32, String);

/// Some text and its rows. Chunks are used again and again, since fresh memory costs more than parsing.
#[derive(Default)]
pub(super) struct Chunk {
    /// Whole records.
    pub text: Vec<u8>,
    /// The line at which they start.
    pub line: u32,
    pointed: Vec<u8>,
    pub part: Part,
    pub fault: Option<Fault>,
}

/// The rows of a chunk.
#[derive(Default)]
pub(super) struct Part {
    /// Packed cells, row after row.
    pub cells: Vec<f64>,
    /// The line of each row.
    pub lines: Vec<u32>,
    pub texts: Interner,
    /// The first short record of prose after the last row. It is a footnote if no row follows; otherwise it may be
    /// a damaged row, and is this fault.
    pub remark: Option<Fault>,
    pub skipped: Skipped,
}

/// How many records are not rows, by their kind.
#[derive(Default)]
pub(super) struct Skipped {
    pub comments: usize,
    /// Those with nothing but delimiters.
    pub empty: usize,
    pub footnotes: usize,
}

pub(super) struct Parser<'a> {
    layout: &'a Layout,
    width: usize,
    decimal: Decimal,
    /// The numbers that the user calls missing.
    missing_codes: Vec<f64>,
    keep_empty_rows: bool,
}

impl<'a> Parser<'a> {
    pub fn new(layout: &'a Layout, options: &ReadOptions) -> Self {
        let missing_codes =
            options.na.iter().filter_map(|code| Decimal::Point.parse(code.trim().as_bytes())).collect();
        Self {
            layout,
            width: layout.names.len(),
            decimal: layout.decimal.filter(|_| !layout.is_workbook).unwrap_or(Decimal::Point),
            missing_codes,
            keep_empty_rows: options.keep_empty_rows,
        }
    }

    pub fn parse(&self, chunk: &mut Chunk) {
        let Chunk { text, line, pointed, part, fault } = chunk;
        part.cells.clear();
        part.lines.clear();
        part.skipped = Skipped::default();
        let records = Records::new(text, self.layout.dialect, *line);
        *fault = self.rows(records, self.pointed(text, pointed), part).err();
    }

    fn rows(&self, mut records: Records, pointed: &[u8], part: &mut Part) -> Result<(), Fault> {
        while let Some(rest) = records.rest() {
            let (line, start) = (records.line, part.cells.len());
            if let Some(length) = self.plain_row(rest, &pointed[records.offset..], part) {
                records.offset += length;
            } else {
                part.cells.truncate(start);
                records.read(Some(self.width));
                if records.is_comment(rest, self.width, self.layout.starts_with_label) {
                    part.skipped.comments += 1;
                    continue;
                } else if !self.any_row(&records, line, part)? {
                    continue;
                }
            }
            part.remark.take().map_or(Ok(()), Err)?;
            part.lines.push(line);
        }
        for code in &self.missing_codes {
            part.cells.iter_mut().filter(|cell| *cell == code).for_each(|cell| *cell = Cell::Missing.pack());
        }
        Ok(())
    }

    /// The text with decimal points, and with anything else that the parser of numbers would take for one spoilt.
    fn pointed<'t>(&self, text: &'t [u8], copy: &'t mut Vec<u8>) -> &'t [u8] {
        if self.decimal == Decimal::Point {
            return text;
        }
        let point = if self.layout.dialect.delimiter == b',' { b',' } else { b'.' };
        let swap = |&byte: &u8| {
            if byte == b',' {
                point
            } else if byte == b'.' {
                b'?'
            } else {
                byte
            }
        };
        copy.clear();
        copy.extend(text.iter().map(swap));
        copy
    }

    /// Reads a row that is mostly bare numbers straight from the text, and gives its length.
    ///
    /// That spares splitting it first. Anything unusual is left to [`any_row`](Self::any_row).
    fn plain_row(&self, text: &[u8], pointed: &[u8], part: &mut Part) -> Option<usize> {
        let delimiter = self.layout.dialect.delimiter;
        let ends_field =
            |byte: Option<&u8>| byte.is_none_or(|&byte| byte == delimiter || byte == b'\n' || byte == b'\r');
        let (mut at, mut has_number) = (0, false);
        if text[0] == b'#' {
            return None;
        }
        for left in (0..self.width).rev() {
            let rest = &text[at..];
            match leading_number(&pointed[at..]) {
                Some((number, length)) if number.is_finite() && ends_field(rest.get(length)) => {
                    part.cells.push(number);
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
                    part.cells.push(self.cell(field.trim_ascii(), &mut part.texts).pack());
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

    /// Adds the record last read to the part, and says whether it was a row.
    fn any_row(&self, records: &Records, line: u32, part: &mut Part) -> Result<bool, Fault> {
        let (found, width) = (records.fields().len(), self.width);
        let filled = records.fields().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1);
        if filled == 0 && !(self.keep_empty_rows && found == width) {
            part.skipped.empty += usize::from(found > 1);
            return Ok(false);
        }
        if filled > width || (found < width && !self.layout.is_workbook) {
            let is_prose = |text: &[u8]| self.decimal.parse(text).is_none() && !is_missing(text);
            if found < width && records.fields().take(filled).all(is_prose) {
                part.remark.get_or_insert_with(|| self.wrong_width(line, found));
                part.skipped.footnotes += 1;
                return Ok(false);
            }
            return Err(self.wrong_width(line, found));
        }
        let fields = records.fields().chain(std::iter::repeat(&[][..])).take(width);
        part.cells.extend(fields.map(|field| self.cell(field, &mut part.texts).pack()));
        Ok(true)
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

    fn cell(&self, field: &[u8], texts: &mut Interner) -> Cell {
        match self.decimal.parse(field) {
            Some(number) => Cell::Number(number),
            None if is_missing(field) => Cell::Missing,
            None => texts.cell(field),
        }
    }
}

/// The number at the start of a text, and its length. Codes and genotypes are single digits, which need no parser.
#[inline(always)]
fn leading_number(text: &[u8]) -> Option<(f64, usize)> {
    match *text {
        [digit @ b'0'..=b'9', b',' | b'\t' | b';', ..] => Some((f64::from(digit - b'0'), 1)),
        _ => fast_float2::parse_partial(text).ok(),
    }
}
