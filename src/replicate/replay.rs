//! Resamples in a file: one a line, as comma-separated 1-based rows.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::{Draw, Resamples, Source};
use crate::data::Dataset;
use crate::{Error, Result};

/// Given resamples. Only the place of each line is held in memory.
#[derive(Debug)]
pub struct Replay<'a> {
    data: &'a Dataset,
    path: PathBuf,
    /// The offset and the line number of each resample.
    lines: Vec<(u64, usize)>,
}

impl<'a> Replay<'a> {
    /// Checks every line of the file against the data. Empty lines are skipped.
    pub fn open(data: &'a Dataset, path: &Path) -> Result<Self> {
        let mut replay = Self { data, path: path.to_owned(), lines: Vec::new() };
        let mut reader = replay.reader_at(0)?;
        let (mut line, mut offset) = (String::new(), 0);
        for number in 1.. {
            line.clear();
            let length = reader.read_line(&mut line).map_err(|error| replay.unreadable(&error))?;
            if length == 0 {
                break;
            }
            if !line.trim().is_empty() {
                replay.parse(&line, number)?;
                replay.lines.push((offset, number));
            }
            offset += length as u64;
        }
        if replay.lines.is_empty() {
            return Err(Error::input(format!("{} holds no resamples", path.display())));
        }
        Ok(replay)
    }

    fn reader_at(&self, offset: u64) -> Result<BufReader<File>> {
        let mut file = File::open(&self.path).map_err(|error| self.unreadable(&error))?;
        file.seek(SeekFrom::Start(offset)).map_err(|error| self.unreadable(&error))?;
        Ok(BufReader::new(file))
    }

    fn unreadable(&self, error: &io::Error) -> Error {
        Error::input(format!("cannot read {}: {error}", self.path.display()))
    }

    fn parse(&self, line: &str, number: usize) -> Result<Vec<u32>> {
        let n = self.data.n();
        let row = |field: &str| match field.trim().parse::<u32>() {
            Ok(row) if (1..=n).contains(&(row as usize)) => Ok(row - 1),
            _ => Err(Error::input(format!(
                "{}, line {number}: {:?} is not a row number from 1 to {n}",
                self.path.display(),
                field.trim().chars().take(30).collect::<String>()
            ))),
        };
        line.split(',').map(row).collect()
    }
}

impl Source for Replay<'_> {
    fn count(&self) -> usize {
        self.lines.len()
    }

    fn draw(&self, index: usize) -> Result<Draw<'_>> {
        let (offset, number) = self.lines[index];
        let mut line = String::new();
        self.reader_at(offset)?.read_line(&mut line).map_err(|error| self.unreadable(&error))?;
        Ok(Draw::Rows(self.data, self.parse(&line, number)?))
    }
}

/// Writes resamples in the form that [`Replay`] reads.
pub fn write_rows(resamples: &Resamples, out: &mut dyn Write) -> io::Result<()> {
    for index in 0..resamples.count() {
        let rows: Vec<_> = resamples.rows(index).iter().map(|row| (row + 1).to_string()).collect();
        writeln!(out, "{}", rows.join(","))?;
    }
    Ok(())
}
