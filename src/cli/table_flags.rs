//! How a table is read, and which others are joined to it.

use std::path::{Path, PathBuf};

use clap::ValueHint;

use super::flags::Flags;
use crate::Result;
use crate::data::{Frame, ReadOptions};

#[derive(clap::Args)]
pub struct TableFlags {
    /// Add the columns of another table to the rows with the same key; may be repeated
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Joining")]
    join: Vec<PathBuf>,
    /// The key: a column of both tables, or OURS=THEIRS; an empty name is a first column without one
    #[arg(
        long,
        value_name = "COLUMN,...",
        value_delimiter = ',',
        requires = "join",
        help_heading = "Joining"
    )]
    by: Vec<String>,
    /// Join without a key: the tables have the same rows in the same order
    #[arg(long, requires = "join", conflicts_with = "by", help_heading = "Joining")]
    by_row: bool,
    /// The joined table has its variables in rows
    #[arg(long, requires = "join", help_heading = "Joining")]
    join_transpose: bool,
    /// The sheet of a joined workbook
    #[arg(long, value_name = "NAME", requires = "join", help_heading = "Joining")]
    join_sheet: Option<String>,
    #[command(flatten)]
    reading: Flags<ReadOptions>,
}

impl TableFlags {
    /// The files that are read along with this one.
    pub fn inputs<'a>(&'a self, path: &'a Path) -> Vec<&'a Path> {
        [path].into_iter().chain(self.join.iter().map(PathBuf::as_path)).collect()
    }

    /// The layout of a joined file is found from that file. Only the codes for missing values are shared.
    pub fn read(&self, path: &Path, keep_empty_rows: bool) -> Result<Frame> {
        // Without a key, an empty row holds the place of a row of the other table.
        let keep_empty_rows = keep_empty_rows || self.by_row;
        let frame = Frame::read(path, &ReadOptions { keep_empty_rows, ..self.reading.0.clone() })?;
        let (na, sheet) = (self.reading.0.na.clone(), self.join_sheet.clone());
        let keep_empty_rows = self.by_row;
        let options = ReadOptions {
            na,
            sheet,
            keep_empty_rows,
            transpose: self.join_transpose,
            ..ReadOptions::default()
        };
        self.join.iter().try_fold(frame, |frame, other| {
            let other = Frame::read(other, &options)?;
            if self.by_row { frame.join_by_row(&other) } else { frame.join(&other, &self.by) }
        })
    }
}
