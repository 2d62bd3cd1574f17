//! Where results go, and in which format.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::{Session, as_flag};
use crate::report::{self, Report, check_output, resolve, write_atomically};
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Table,
    Json,
    Csv,
}

impl Format {
    pub fn write(self, out: &mut dyn Write, result: &impl Report) -> io::Result<()> {
        match self {
            Self::Table => out.write_all(result.summary().spelled(as_flag).to_text().as_bytes()),
            Self::Json => report::write_json(out, result),
            Self::Csv => result.records().write_csv(out),
        }
    }
}

/// `--out` alone, for commands that write one format.
#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutFlag {
    /// Write the result to this file, not to standard output
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl OutFlag {
    /// The file, unless the result goes to standard output.
    pub fn path(&self) -> Option<&Path> {
        self.out.as_deref().filter(|path| *path != Path::new("-"))
    }

    /// The format that the file's name implies.
    pub fn format(&self) -> Option<Format> {
        match self.path()?.extension()?.to_ascii_lowercase().to_str()? {
            "json" => Some(Format::Json),
            "csv" => Some(Format::Csv),
            _ => None,
        }
    }

    /// Refuses a path that cannot be written or is one of the inputs. Call it before the work.
    pub fn check(&self, inputs: &[&Path]) -> Result<()> {
        self.path().map_or(Ok(()), |path| check_output(path, inputs))
    }

    pub fn write(
        &self,
        session: &Session,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        match self.path() {
            Some(path) => write_atomically(path, write),
            None => session.print(write),
        }
    }
}

/// The outputs of a command that has a [`Report`].
#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputFlags {
    /// The form of the result [default: table, or what the name given to --out implies]
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    out: OutFlag,
    /// Also write a self-contained page with figures
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Also save the report's figures in this folder, as SVG
    #[arg(long, value_name = "DIR")]
    figures: Option<PathBuf>,
}

impl OutputFlags {
    /// Refuses paths that cannot be written or are among the inputs. Call it before the work.
    pub fn check(&self, inputs: &[&Path]) -> Result<()> {
        if let Some(folder) = &self.figures {
            std::fs::create_dir_all(folder).map_err(|error| {
                Error::input(format!("cannot make the folder {}: {error}", folder.display()))
            })?;
            check_output(&folder.join("figure.svg"), &[])?;
            // The figures' names come with the result, so any SVG file there may be replaced.
            let others = inputs.iter().copied().chain(self.out.path()).chain(self.report.as_deref());
            for other in others.map(resolve).filter(|other| other.extension() == Some("svg".as_ref())) {
                check_output(&folder.join(other.file_name().unwrap_or_default()), &[&other])?;
            }
        }
        self.out.check(inputs)?;
        let taken = [inputs, self.out.path().as_slice()].concat();
        self.report.iter().try_for_each(|report| check_output(report, &taken))
    }

    /// The same for a command that also writes these `others`.
    pub fn check_with<'a>(
        &self,
        mut taken: Vec<&'a Path>,
        others: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<()> {
        for path in others {
            check_output(path, &taken)?;
            taken.push(path);
        }
        self.check(&taken)
    }

    /// Whether the result goes to a JSON file, which for a fit is what `predict` reads.
    pub fn is_saved(&self) -> bool {
        self.out.path().is_some() && self.format.or(self.out.format()) == Some(Format::Json)
    }

    /// Whether a page or its figures are wanted.
    pub fn has_figures(&self) -> bool {
        self.report.is_some() || self.figures.is_some()
    }

    /// Writes the result, then any page and figures.
    pub fn deliver(&self, session: &Session, result: &impl Report) -> Result<()> {
        self.out.write(session, |out| {
            self.format.or(self.out.format()).unwrap_or(Format::Table).write(out, result)
        })?;
        if !self.has_figures() {
            return Ok(());
        }
        let page = result.page().spelled(as_flag);
        if let Some(path) = &self.report {
            page.save_html(path)?;
        }
        self.figures.as_ref().map_or(Ok(()), |folder| page.save_figures(folder))
    }
}
