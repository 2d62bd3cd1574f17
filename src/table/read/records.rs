//! Splitting text into records and fields, knowing the line of each.

use std::ops::Range;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};
use memchr::{memchr, memchr_iter, memchr2, memrchr};

use super::options::Delimiter;
use crate::table::cell::is_missing;

/// The characters that give a text its structure.
#[derive(Clone, Copy, Debug)]
pub(super) struct Dialect {
    pub delimiter: u8,
    /// The byte that ends every line: a line feed, or in old Mac files a carriage return.
    pub newline: u8,
}

impl Dialect {
    pub fn new(delimiter: Delimiter, text: &[u8]) -> Self {
        let delimiter = match delimiter {
            Delimiter::Tab => b'\t',
            Delimiter::Semicolon => b';',
            Delimiter::Bar => b'|',
            Delimiter::Comma => b',',
            Delimiter::Space => b' ',
        };
        let count = |byte| memchr_iter(byte, &text[..text.len().min(1 << 16)]).count();
        Self { delimiter, newline: if count(b'\r') > 2 * count(b'\n') + 1 { b'\r' } else { b'\n' } }
    }

    /// Makes spaces of tabs where spaces are the delimiter, as R's `read.table` takes any white space.
    pub fn blank_tabs(self, text: &mut [u8]) {
        if self.delimiter == b' ' {
            text.iter_mut().for_each(|byte| *byte = if *byte == b'\t' { b' ' } else { *byte });
        }
    }

    pub fn lines_in(self, text: &[u8]) -> u32 {
        memchr_iter(self.newline, text).count() as u32
    }

    /// The length of the whole records at the start of the text, and the place of a quote that it leaves open.
    pub fn whole_records(self, text: &[u8]) -> (usize, Option<usize>) {
        let (mut length, mut from) = (0, 0);
        let opens = |at: &usize| *at == 0 || [self.delimiter, b'\n', b'\r'].contains(&text[at - 1]);
        loop {
            let opening = memchr_iter(b'"', &text[from..]).map(|at| from + at).find(opens);
            let unquoted = &text[from..opening.unwrap_or(text.len())];
            length = memrchr(self.newline, unquoted).map_or(length, |at| from + at + 1);
            let Some(opening) = opening else { return (length, None) };
            from = opening;
            // A doubled quote closes the field and opens it again.
            while text.get(from) == Some(&b'"') {
                let Some(closing) = memchr(b'"', &text[from + 1..]) else { return (length, Some(opening)) };
                from += closing + 2;
            }
        }
    }
}

/// The records of a text, one at a time.
pub(super) struct Records<'a> {
    text: &'a [u8],
    dialect: Dialect,
    /// Built when first needed, since most chunks have only plain rows.
    parser: Option<Reader>,
    unquoted: Vec<u8>,
    ends: Vec<usize>,
    fields: Vec<Range<usize>>,
    /// Where the unread text starts.
    pub offset: usize,
    /// The line at that offset.
    pub line: u32,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a [u8], dialect: Dialect, line: u32) -> Self {
        Self {
            text,
            dialect,
            parser: None,
            unquoted: vec![0; 1024],
            ends: vec![0; 64],
            fields: Vec::new(),
            offset: 0,
            line,
        }
    }

    /// Moves to the start of the next record, and gives the text from there unless it has ended.
    pub fn rest(&mut self) -> Option<&'a [u8]> {
        while let Some(&byte @ (b'\r' | b'\n')) = self.text.get(self.offset) {
            self.line = self.line.saturating_add(u32::from(byte == self.dialect.newline));
            self.offset += 1;
        }
        Some(&self.text[self.offset..]).filter(|rest| !rest.is_empty())
    }

    /// Moves to the end of the line without reading it.
    pub fn skip_line(&mut self) {
        let rest = &self.text[self.offset..];
        self.offset += memchr2(b'\r', b'\n', rest).unwrap_or(rest.len());
    }

    /// Reads the record at the offset. Runs of spaces are one delimiter, unless single ones give `width` fields.
    pub fn read(&mut self, width: Option<usize>) {
        let (start, mut written, mut count) = (self.offset, 0, 0);
        let parser =
            self.parser.get_or_insert_with(|| ReaderBuilder::new().delimiter(self.dialect.delimiter).build());
        loop {
            let (result, read, wrote, ended) = parser.read_record(
                &self.text[self.offset..],
                &mut self.unquoted[written..],
                &mut self.ends[count..],
            );
            (self.offset, written, count) = (self.offset + read, written + wrote, count + ended);
            match result {
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::OutputFull => self.unquoted.resize(2 * self.unquoted.len(), 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len(), 0),
                ReadRecordResult::Record | ReadRecordResult::End => break,
            }
        }
        self.line = self.line.saturating_add(self.dialect.lines_in(&self.text[start..self.offset]));
        self.fields.clear();
        let mut from = 0;
        self.fields.extend(self.ends[..count].iter().map(|&end| std::mem::replace(&mut from, end)..end));
        if self.dialect.delimiter == b' ' {
            // Quoted empty fields and unquoted ones look alike by now, but two spaces in a row tell them apart.
            let raw = &self.text[start..self.offset];
            let filled = self.fields.iter().filter(|field| field.start < field.end).count();
            let quoted_empties = memchr::memmem::find_iter(raw, b"\"\"").count();
            if width != Some(count) && filled + quoted_empties != count {
                self.fields.retain(|field| field.start < field.end);
            }
        }
    }

    /// The fields of the record last read, without the spaces around them.
    pub fn fields(&self) -> impl ExactSizeIterator<Item = &[u8]> + DoubleEndedIterator + Clone {
        self.fields.iter().map(|field| match self.unquoted[field.clone()].trim_ascii() {
            // After a delimiter and a space, the parser leaves quotes in place.
            [b'"', inner @ .., b'"'] if self.unquoted[field.start] == b' ' => inner,
            trimmed => trimmed,
        })
    }

    /// Whether the record last read, whose text starts so, is a comment in a table of this width.
    ///
    /// A record that fills the table is a row, as `#N/A,1,2` and `#12,1,2` are. So is `# 12,1,2` where the first
    /// column holds labels; anywhere else it was commented out.
    pub fn is_comment(&self, start: &[u8], width: usize, starts_with_label: bool) -> bool {
        let Some(after) = start.strip_prefix(b"#") else { return false };
        let is_row = self.fields().len() == width && self.fields().skip(1).any(|field| !field.is_empty());
        (after.starts_with(b" ") && !starts_with_label)
            || !(is_row || self.fields().next().is_some_and(is_missing))
    }
}
