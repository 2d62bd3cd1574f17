//! Reading a table as people save it.
//!
//! `source` opens the bytes, and `workbook` turns a sheet into delimited text. `layout` finds the delimiter, the
//! header and the decimal mark in the first lines; `body` parses the rest in parallel. Only the cells that are not
//! numbers are ever decoded, once each, in `texts`.

mod body;
mod decimal;
mod layout;
mod records;
mod source;
mod texts;
mod workbook;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::cell::{Cell, Decimal};
use super::frame::{Frame, Origin};
use crate::{Error, Result};
use body::Grid;
use layout::Layout;
use source::Source;

/// The most values in a table: 16 GB of numbers.
pub(super) const MOST_CELLS: usize = 2_000_000_000;
/// The most columns in a table.
const MOST_COLUMNS: usize = 2_000_000;
/// The most bytes of text, once unpacked.
const MOST_BYTES: u64 = 64 << 30;
/// The most bytes in a line.
const LONGEST_LINE: usize = 64 << 20;

const TOTALS: [&str; 6] = ["total", "totals", "grand total", "sum", "mean", "average"];

/// What to assume about a file. Whatever is not given is found from the file itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
#[command(next_help_heading = "Reading the file")]
pub struct ReadOptions {
    /// The sheet of a workbook, by name or by number from 1; the first with data unless given
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
    /// Variables are in rows, each after its name
    #[arg(long)]
    pub transpose: bool,
    /// What separates values
    #[arg(long)]
    pub delimiter: Option<Delimiter>,
    /// The decimal mark
    #[arg(long)]
    pub decimal: Option<Decimal>,
    /// More ways of writing a missing value, such as -99 or ?
    #[arg(long, value_name = "VALUE,...", value_delimiter = ',', allow_hyphen_values = true)]
    pub na: Vec<String>,
    /// The number of lines above the header
    #[arg(long, value_name = "LINES")]
    pub skip: Option<u32>,
    /// There is no header: call the columns V1, V2 and so on
    #[arg(long)]
    pub no_header: bool,
    /// The text encoding, such as windows-1252
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// Whether a row of empty cells counts as a row, so that results line up with the file.
    #[arg(skip)]
    pub keep_empty_rows: bool,
}

/// What separates the values in a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names say it all, and would be repeated in --help")]
pub enum Delimiter {
    #[value(alias = "\t", alias = "\\t")]
    Tab,
    #[value(alias = ";")]
    Semicolon,
    #[value(alias = "|")]
    Bar,
    #[value(alias = ",")]
    Comma,
    #[value(alias = " ")]
    Space,
}

impl Frame {
    /// Reads delimited text, plain or gzipped, or an `.xlsx` workbook. The path `-` is standard input.
    pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        let (input, name) = open(path.as_ref())?;
        Self::from_reader(input, &name, options)
    }

    /// Reads a table from any stream of bytes. Messages call it `name`.
    pub fn from_reader(input: impl Read + Send, name: &str, options: &ReadOptions) -> Result<Self> {
        let mut frame = Self::default();
        let mut source = Source::open(input, name, options, &mut frame.notes)?;
        let layout = Layout::find(&mut source, options, &mut frame.notes)?;
        let mut grid = body::read(&mut source, &layout, options, &mut frame.notes)?;
        let names;
        (names, frame.texts) = texts::decode(&mut grid, &layout, source.encoding, options, &mut frame.notes);
        frame.source = name.into();
        if options.transpose {
            frame.take_rows(grid)
        } else {
            frame.take_columns(grid, names)
        }
        Ok(frame)
    }

    /// Drops a last row that a spreadsheet's author labelled as a total, unless that label is a level.
    fn drop_total(&mut self, grid: &mut Grid) {
        let (above, last) = grid.cells.split_at(grid.cells.len() - grid.width);
        let is_total = |cell: f64| {
            TOTALS.contains(&self.label(Cell::unpack(cell)).trim_end_matches(':').to_lowercase().as_str())
        };
        let Some(column) = last.iter().position(|&cell| Cell::unpack(cell) != Cell::Missing) else { return };
        let is_level = || above.chunks(grid.width).any(|row| row[column].to_bits() == last[column].to_bits());
        if !above.is_empty() && is_total(last[column]) && !is_level() {
            grid.cells.truncate(above.len());
            self.notes.extend(
                grid.lines.pop().map(|line| format!("Skipped line {line}, which sums up the rows above it.")),
            );
        }
    }

    fn take_columns(&mut self, mut grid: Grid, names: Vec<String>) {
        self.drop_total(&mut grid);
        self.rows = grid.lines.len();
        self.cells = transposed(&grid.cells, self.rows, grid.width);
        self.origin = Origin::Lines(grid.lines);
        self.name_columns(names);
    }

    /// Each row of the file is a column, whose first cell is its name.
    fn take_rows(&mut self, Grid { mut cells, width, lines, .. }: Grid) {
        let name = |row: &[f64]| match Cell::unpack(row[0]) {
            Cell::Missing => String::new(),
            cell => self.label(cell).into_owned(),
        };
        let names = cells.chunks(width).map(name).collect();
        self.rows = width - 1;
        for column in 0..lines.len() {
            cells.copy_within(column * width + 1..(column + 1) * width, column * self.rows);
        }
        cells.truncate(self.rows * lines.len());
        (self.cells, self.origin) = (cells, Origin::Transposed(lines));
        self.name_columns(names);
    }
}

/// Opens a file, or standard input for `-`, and gives the name by which messages call it.
pub(crate) fn open(path: &Path) -> Result<(Box<dyn Read + Send>, String)> {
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

/// Cells that lie row after row, laid column after column.
fn transposed(cells: &[f64], rows: usize, width: usize) -> Vec<f64> {
    // A tile's rows stay in the cache while its columns are filled.
    const TILE: (usize, usize) = (256, 16);
    let mut columns = vec![0.0; cells.len()];
    let fill = |(strip, columns): (usize, &mut [f64])| {
        for top in (0..rows).step_by(TILE.0) {
            for (offset, column) in columns.chunks_mut(rows).enumerate() {
                let from = cells[top * width + strip * TILE.1 + offset..].iter().step_by(width);
                column[top..rows.min(top + TILE.0)].iter_mut().zip(from).for_each(|(to, from)| *to = *from);
            }
        }
    };
    if cells.len() < super::PARALLEL_CELLS {
        columns.chunks_mut(rows * TILE.1).enumerate().for_each(fill);
    } else {
        columns.par_chunks_mut(rows * TILE.1).enumerate().for_each(fill);
    }
    columns
}
