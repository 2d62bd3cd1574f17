//! `bestsub predict`.

use std::path::{Path, PathBuf};

use clap::ValueHint;
use indexmap::IndexMap;
use serde::Serialize;

use super::Session;
use super::flags::Flags;
use super::output::{Format, OutFlag};
use super::table_flags::TableFlags;
use crate::fit::{Forecast, Pick, SavedFit};
use crate::report::{Cell, CsvWriter, Page, Table, write_json};
use crate::wording::counted;
use crate::{Error, Result};

const EXAMPLES: &str =
    "The result has a row for each row of the data: the expected response or count, the probability of the \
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
    /// Average the predictions of the near-best models of a fit with --within, by their weights
    #[arg(long, conflicts_with_all = ["k", "lambda"])]
    averaged: bool,
    #[command(flatten)]
    forecast: Flags<Forecast>,
    /// The form of the result [default: csv, or what the name given to --out implies]
    #[arg(long, help_heading = "Output")]
    format: Option<Format>,
    #[command(flatten)]
    out: OutFlag,
    #[command(flatten)]
    table: TableFlags,
}

#[derive(Serialize)]
struct Predictions<'a> {
    settings: serde_json::Value,
    predictions: &'a [f64],
    #[serde(flatten)]
    others: IndexMap<&'a String, &'a Vec<f64>>,
}

impl Arguments {
    pub fn run(self, session: &Session) -> Result<()> {
        if self.fit == Path::new("-") && self.data == self.fit {
            return Err(Error::input("the fit and the data cannot both come from standard input"));
        }
        self.out.check(&[self.table.inputs(&self.data), vec![&self.fit]].concat())?;
        let pick = self.k.map(Pick::Size).or(self.lambda.map(Pick::Lambda));
        let pick = pick.or(self.averaged.then_some(Pick::Averaged)).unwrap_or_default();
        let equation = SavedFit::read(&self.fit)?.equation(pick)?;
        let frame = self.table.read(&self.data, true)?;
        frame.notes().iter().for_each(|note| session.note(note));
        let columns = equation.forecast(&frame, &self.forecast.0)?;
        if let Some(cause) = equation.degeneracy() {
            session.note(if cause.is_redundancy() {
                "A column of this model was redundant in the fit, and counts as 0: predictions hold for rows in which it still is."
            } else {
                "The fit warned that this model's coefficients cannot be trusted."
            });
        }
        let incomplete =
            (0..frame.rows()).filter(|&row| columns.values().any(|column| column[row].is_nan())).count();
        if incomplete > 0 {
            session.note(format!("No prediction for {} with a missing value.", counted(incomplete, "row")));
        }
        self.out.write(session, |out| self.write(out, &columns))
    }

    fn write(
        &self,
        out: &mut dyn std::io::Write,
        columns: &IndexMap<String, Vec<f64>>,
    ) -> std::io::Result<()> {
        let (predictions, cells) =
            (&columns[0], |row: usize| columns.values().map(move |column| Cell::from(column[row])));
        match self.format.or(self.out.format()).unwrap_or(Format::Csv) {
            Format::Csv => {
                let mut writer = CsvWriter::new(out, columns.keys())?;
                (0..predictions.len()).try_for_each(|row| writer.row(cells(row)))?;
                writer.finish()
            }
            Format::Json => {
                let mut settings = serde_json::json!(self.forecast.0);
                (settings["k"], settings["lambda"]) = (self.k.into(), self.lambda.into());
                settings["averaged"] = self.averaged.into();
                write_json(
                    out,
                    &Predictions { settings, predictions, others: columns.iter().skip(1).collect() },
                )
            }
            Format::Table => {
                let mut table = Table::new(["row"].into_iter().chain(columns.keys().map(String::as_str)));
                (0..predictions.len())
                    .for_each(|row| table.push([(row + 1).into()].into_iter().chain(cells(row))));
                out.write_all(Page::new("Predictions").table(table).to_text().as_bytes())
            }
        }
    }
}
