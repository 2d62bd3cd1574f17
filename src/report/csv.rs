//! CSV that keeps full precision, and in which a spreadsheet finds no formula.

use std::borrow::Borrow;
use std::io::{self, Write};

use super::Cell;

/// Writes rows as they come, for output too large to hold in a [`Table`](super::Table).
pub struct CsvWriter<W: Write>(csv::Writer<W>);

impl<W: Write> CsvWriter<W> {
    /// Writes the header.
    pub fn new(out: W, header: impl IntoIterator<Item = impl AsRef<str>>) -> io::Result<Self> {
        let mut writer = Self(csv::Writer::from_writer(out));
        writer.row(header.into_iter().map(|name| Cell::from(name.as_ref())))?;
        Ok(writer)
    }

    /// Writes a row as wide as the header. A missing value is `NA`.
    pub fn row(&mut self, cells: impl IntoIterator<Item = impl Borrow<Cell>>) -> io::Result<()> {
        for cell in cells {
            match cell.borrow() {
                Cell::Missing => self.0.write_field("NA"),
                Cell::Integer(value) => self.0.write_field(value.to_string()),
                Cell::Number(value) | Cell::Rounded(value, _) => {
                    self.0.write_field(ryu::Buffer::new().format(*value).trim_end_matches(".0"))
                }
                Cell::Text(text) if is_formula(text) => self.0.write_field(format!("'{text}")),
                Cell::Text(text) => self.0.write_field(text),
            }
            .map_err(cause)?;
        }
        self.0.write_record(None::<&[u8]>).map_err(cause)
    }

    /// Writes whatever is still held back.
    pub fn finish(mut self) -> io::Result<()> {
        self.0.flush()
    }
}

fn is_formula(text: &str) -> bool {
    text.trim_start().starts_with(['=', '+', '-', '@'])
}

/// Keeps the kind of an I/O error, by which a closed pipe is told from a full disk.
fn cause(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(source) => io::Error::new(source.kind(), error),
        _ => error.into(),
    }
}
