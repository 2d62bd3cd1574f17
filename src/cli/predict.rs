//! `bestsub predict`.

use std::path::{Path, PathBuf};

use clap::ValueHint;
use serde::Serialize;

use super::Session;
use super::flags::Flags;
use super::output::{Format, OutFlag};
use crate::data::{Frame, ReadOptions};
use crate::fit::{Pick, SavedFit};
use crate::report::{Cell, CsvWriter, Page, Table, write_json};
use crate::wording::counted;
use crate::{Error, Result};

const EXAMPLES: &str =
    "The result has a row for each row of the data: the expected response, the probability of the \
event, or for Cox the risk score, which is the linear predictor. An incomplete row gets NA.

Example:
  bestsub fit data/diabetes.csv -y y --select bic --out fit.json
  bestsub predict fit.json data/diabetes.csv";

/// Apply a saved fit to new data
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The JSON that `bestsub fit` wrote
    #[arg(value_name = "RESULT.json", value_hint = ValueHint::FilePath)]
    fit: PathBuf,
    /// Rows with the columns that the model uses, in any order; - reads standard input
    #[arg(value_hint = ValueHint::FilePath)]
    data: PathBuf,
    /// Use the model of this size [default: the selected model]
    #[arg(long, short, value_name = "SIZE")]
    k: Option<usize>,
    /// Use the model with this penalty
    #[arg(long, value_name = "L", conflicts_with = "k")]
    lambda: Option<f64>,
    /// Give the linear predictor: log odds in place of probabilities
    #[arg(long)]
    link: bool,
    /// The form of the result [default: csv, or what the name given to --out implies]
    #[arg(long, help_heading = "Output")]
    format: Option<Format>,
    #[command(flatten)]
    out: OutFlag,
    #[command(flatten)]
    reading: Flags<ReadOptions>,
}

#[derive(Serialize)]
struct Predictions<'a> {
    settings: serde_json::Value,
    predictions: &'a [f64],
}

impl Arguments {
    pub fn run(self, session: &Session) -> Result<()> {
        if self.fit == Path::new("-") && self.data == self.fit {
            return Err(Error::input("the fit and the data cannot both come from standard input"));
        }
        self.out.check(&[&self.fit, &self.data])?;
        let pick = self.k.map(Pick::Size).or(self.lambda.map(Pick::Lambda)).unwrap_or_default();
        let equation = SavedFit::read(&self.fit)?.equation(pick)?;
        let frame =
            Frame::read(&self.data, &ReadOptions { keep_empty_rows: true, ..self.reading.0.clone() })?;
        frame.notes().iter().for_each(|note| session.note(note));
        let predictions =
            if self.link { equation.linear_predictor(&frame) } else { equation.predict(&frame) }?;
        if equation.degeneracy().is_some() {
            session.note("The fit warned that this model's coefficients cannot be trusted.");
        }
        let incomplete = predictions.iter().filter(|prediction| prediction.is_nan()).count();
        if incomplete > 0 {
            session.note(format!("No prediction for {} with a missing value.", counted(incomplete, "row")));
        }
        self.out.write(session, |out| self.write(out, &predictions))
    }

    fn write(&self, out: &mut dyn std::io::Write, predictions: &[f64]) -> std::io::Result<()> {
        match self.format.or(self.out.format()).unwrap_or(Format::Csv) {
            Format::Csv => {
                let mut writer = CsvWriter::new(out, ["prediction"])?;
                predictions.iter().try_for_each(|&prediction| writer.row([Cell::from(prediction)]))?;
                writer.finish()
            }
            Format::Json => {
                let settings = serde_json::json!({ "k": self.k, "lambda": self.lambda, "link": self.link });
                write_json(out, &Predictions { settings, predictions })
            }
            Format::Table => {
                let mut table = Table::new(["row", "prediction"]);
                (1usize..)
                    .zip(predictions)
                    .for_each(|(row, &prediction)| table.push([row.into(), prediction.into()]));
                out.write_all(Page::new("Predictions").table(table).to_text().as_bytes())
            }
        }
    }
}
