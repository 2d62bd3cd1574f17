//! Reading a table as people save it.
//!
//! `source` opens the bytes, and `workbook` turns a sheet into delimited text. In the first lines `sample` finds the
//! delimiter, and `layout` the header and the decimal mark; `body` parses the rest in parallel. Only the cells that are
//! not numbers are ever decoded, once each, in `texts`.

mod archive;
mod body;
mod decimal;
mod layout;
mod options;
mod parser;
mod records;
mod sample;
mod source;
mod texts;
mod workbook;

use std::fs::File;
use std::io::Read;
use std::path::Path;

pub use options::{Delimiter, ReadOptions};

use super::cell::Cell;
use super::frame::{Frame, Origin};
use super::limits::MOST_BYTES;
use crate::{Error, Result};
use body::Body;
use layout::Layout;
use source::{Source, Stream};

const TOTALS: [&str; 6] = ["total", "totals", "grand total", "sum", "mean", "average"];

impl Frame {
    /// Reads delimited text, plain or gzipped, or an `.xlsx` workbook. The path `-` is standard input.
    pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        let (input, name) = open(path.as_ref())?;
        let size = std::fs::metadata(path).ok().map(|file| file.len());
        Self::parse(input, &name, size, options)
    }

    /// Reads a table from any stream of bytes. Messages call it `name`.
    pub fn from_reader(input: impl Read + Send, name: &str, options: &ReadOptions) -> Result<Self> {
        Self::parse(Box::new(input), name, None, options)
    }

    fn parse<'a>(input: Stream<'a>, name: &'a str, size: Option<u64>, options: &ReadOptions) -> Result<Self> {
        let mut frame = Self::default();
        let mut source = Source::open(input, name, size, options, &mut frame.notes)?;
        let layout = Layout::find(&mut source, options, &mut frame.notes)?;
        let mut body = body::read(&mut source, &layout, options, &mut frame.notes)?;
        let mut names;
        (names, frame.texts) = texts::decode(&mut body, &layout, source.encoding, options, &mut frame.notes);
        if options.transpose {
            let name =
                |cell| if cell == Cell::Missing { String::new() } else { frame.label(cell).into_owned() };
            names = body.grid.column(0).iter().map(|&cell| name(Cell::unpack(cell))).collect();
            (frame.grid, frame.origin) =
                (body.grid.transposed_after_first_column(), Origin::Transposed(body.lines));
        } else {
            frame.drop_total(&mut body);
            (frame.grid, frame.origin) = (body.grid, Origin::Lines(body.lines));
        }
        frame.source = name.into();
        frame.may_hide_missing = options.na.is_empty();
        frame.name_columns(names);
        Ok(frame)
    }

    /// Drops a last row that a spreadsheet's author labelled as a total, unless that label is a level.
    fn drop_total(&mut self, body: &mut Body) {
        let last = body.lines.len() - 1;
        let Some((column, cell)) = body.present(last).next().filter(|_| last > 0) else { return };
        let is_total = TOTALS.contains(&self.label(cell).trim_end_matches(':').to_lowercase().as_str());
        if is_total && body.grid.column(column)[..last].iter().all(|&above| Cell::unpack(above) != cell) {
            self.notes.extend(
                body.pop().map(|line| format!("Skipped line {line}, which sums up the rows above it.")),
            );
        }
    }
}

/// Opens a file, or standard input for `-`, and gives the name by which messages call it.
pub(crate) fn open(path: &Path) -> Result<(Stream<'static>, String)> {
    if path == Path::new("-") {
        return Ok((Box::new(std::io::stdin()), "standard input".into()));
    }
    let name = path.display().to_string();
    let refuse = |why: &str| Error::input(format!("cannot read {name}: {why}"));
    let file = File::open(path).map_err(|error| match error.kind() {
        std::io::ErrorKind::NotFound => refuse("no such file"),
        kind => refuse(&kind.to_string()),
    })?;
    match file.metadata() {
        Ok(about) if about.is_dir() => Err(refuse("it is a folder")),
        Ok(about) if about.len() > MOST_BYTES => {
            Err(refuse(&format!("it exceeds the limit of {} GB", MOST_BYTES >> 30)))
        }
        _ => Ok((Box::new(file), name)),
    }
}
