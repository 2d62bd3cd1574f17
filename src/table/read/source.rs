//! The bytes of a table, unpacked and in an encoding that agrees with ASCII.

use std::io::{self, Cursor, Read};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::options::ReadOptions;
use super::workbook;
use crate::error::option;
use crate::table::limits::{LONGEST_LINE, MOST_BYTES};
use crate::{Error, Result};

/// The first bytes of formats that are not read, and what to call them.
const OTHER_FORMATS: [(&[u8], &str); 8] = [
    (b"\xd0\xcf\x11\xe0", "an old or encrypted Excel workbook"),
    (b"$FL2", "an SPSS file"),
    (b"<stata", "a Stata file"),
    (b"PAR1", "a Parquet file"),
    (b"X\n\0\0", "an R data file"),
    (b"RDX3\n", "an R data file"),
    (b"\xfd7zXZ", "compressed with xz"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd"),
];

pub(crate) type Stream<'a> = Box<dyn Read + Send + 'a>;

/// Delimited text, read a part at a time.
pub(super) struct Source<'a> {
    stream: Stream<'a>,
    name: &'a str,
    total: u64,
    /// About how many bytes there are in all, where that is known.
    pub size: Option<u64>,
    /// Bytes that were read and not yet parsed.
    pub pending: Vec<u8>,
    /// Whether `pending` holds all that is left.
    pub finished: bool,
    /// The encoding of the bytes, where it is known.
    pub encoding: Option<&'static Encoding>,
    /// Whether the text was made from a workbook, with tabs and decimal points.
    pub is_workbook: bool,
}

impl<'a> Source<'a> {
    pub fn open(
        stream: Stream<'a>,
        name: &'a str,
        size: Option<u64>,
        options: &ReadOptions,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let pending = Vec::new();
        let mut source = Self {
            stream,
            name,
            size,
            total: 0,
            pending,
            finished: false,
            encoding: None,
            is_workbook: false,
        };
        source.fill(8)?;
        if source.pending.starts_with(b"\x1f\x8b") {
            source.wrap(|packed| Box::new(flate2::read::MultiGzDecoder::new(packed)));
            source.size = None;
            source.fill(8)?;
        }
        if let Some((_, format)) = OTHER_FORMATS.iter().find(|(start, _)| source.pending.starts_with(start)) {
            return Err(source.fault(None, format!("this is {format}; save it as CSV or .xlsx")));
        }
        if source.pending.starts_with(b"PK\x03\x04") {
            source.fill(usize::MAX)?;
            let text = workbook::sheet_as_text(&source.pending, options, notes);
            source.stream = Box::new(Cursor::new(text.map_err(|why| source.fault(None, &why))?));
            (source.pending, source.finished, source.is_workbook) = (Vec::new(), false, true);
            (source.encoding, source.size) = (Some(UTF_8), None);
        } else if options.sheet.is_some() {
            return Err(source
                .fault(None, format!("{} is for .xlsx workbooks, and this is not one", option("sheet"))));
        } else {
            source.decode(options.encoding.as_deref())?;
        }
        Ok(source)
    }

    /// Converts to UTF-8 where a byte-order mark or the user names the encoding.
    fn decode(&mut self, label: Option<&str>) -> Result<()> {
        let unknown =
            |label| Error::input(format!("{}: no encoding is called '{label}'", option("encoding")));
        let given = label
            .map(|label| Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| unknown(label)));
        if let Some(encoding) =
            Encoding::for_bom(&self.pending).map(|(marked, _)| marked).or(given.transpose()?)
        {
            let mut decoder = DecodeReaderBytesBuilder::new();
            decoder.encoding(Some(encoding)).strip_bom(true);
            self.wrap(|bytes| Box::new(decoder.build(bytes)));
            self.encoding = Some(UTF_8);
        }
        Ok(())
    }

    /// Passes everything, what is pending included, through a decoder.
    fn wrap(&mut self, decoder: impl FnOnce(Stream<'a>) -> Stream<'a>) {
        let rest = std::mem::replace(&mut self.stream, Box::new(io::empty()));
        self.stream = decoder(Box::new(Cursor::new(std::mem::take(&mut self.pending)).chain(rest)));
        self.finished = false;
    }

    /// Reads until this many bytes are pending, or the input ends.
    pub fn fill(&mut self, length: usize) -> Result<()> {
        let wanted = length.saturating_sub(self.pending.len());
        if self.finished || wanted == 0 {
            return Ok(());
        }
        self.pending.reserve(wanted.min(LONGEST_LINE));
        let read =
            (&mut self.stream).take((wanted as u64).min(MOST_BYTES + 1)).read_to_end(&mut self.pending);
        let read =
            read.map_err(|error| self.fault(None, format!("the file is damaged or cut short ({error})")))?;
        (self.total, self.finished) = (self.total + read as u64, read < wanted);
        if self.total > MOST_BYTES {
            return Err(self.fault(None, format!("the text exceeds the limit of {} GB", MOST_BYTES >> 30)));
        }
        Ok(())
    }

    /// An error at a line, or in the file as a whole.
    pub fn fault(&self, line: Option<u32>, complaint: impl std::fmt::Display) -> Error {
        let line = line.map(|line| format!(", line {line}")).unwrap_or_default();
        Error::input(format!("{}{line}: {complaint}", self.name))
    }
}
