//! The file and the roles of its columns, for `fit` and `stability`.

use std::path::PathBuf;

use clap::ValueHint;

use super::Session;
use super::flags::{Flags, keyword};
use crate::Result;
use crate::data::{FamilyName, Frame, Group, Prepared, ReadOptions, Roles, Ties};

#[derive(clap::Args)]
#[command(next_help_heading = "Data")]
pub struct DataFlags {
    /// Delimited text, plain or gzipped, or an .xlsx workbook; - reads standard input
    #[arg(value_name = "DATA", help_heading = None::<&str>, value_hint = ValueHint::FilePath)]
    pub path: PathBuf,
    /// The response; for Cox, the time
    #[arg(short = 'y', long, value_name = "COLUMN")]
    response: String,
    /// The kind of model
    #[arg(long, default_value = "linear", ignore_case = true, value_parser = keyword::<FamilyName>())]
    family: FamilyName,
    /// For Cox, the status that tells events from censored times
    #[arg(long, value_name = "COLUMN")]
    event: Option<String>,
    /// The label that marks an event [default: the second of 0/1, 1/2, -1/1, false/true or no/yes]
    #[arg(long, value_name = "LABEL", allow_negative_numbers = true)]
    positive: Option<String>,
    /// For Cox, the rule for events at the same time
    #[arg(long, default_value = "efron", ignore_case = true, value_parser = keyword::<Ties>())]
    ties: Ties,
    /// For Cox, columns whose values each have their own baseline hazard
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    strata: Vec<String>,
    /// For Cox, the time after which each row is at risk; the response is then its stop
    #[arg(long, value_name = "COLUMN")]
    start: Option<String>,
    /// The candidates [default: all other columns]
    #[arg(short = 'x', long, value_name = "COLUMN,...", value_delimiter = ',')]
    predictors: Vec<String>,
    /// Terms that every model holds; they count towards k
    #[arg(long, value_name = "TERM,...", value_delimiter = ',')]
    include: Vec<String>,
    /// Columns to ignore altogether
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    exclude: Vec<String>,
    /// Columns whose numbers are levels; text columns are factors anyway
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    factor: Vec<String>,
    /// Select the dummy columns of factors singly
    #[arg(long)]
    split_factors: bool,
    /// Columns that enter and leave as one term; repeat for more groups
    #[arg(long, value_name = "NAME=COLUMN,...")]
    group: Vec<Group>,
    /// A weight for each row, as in R's lm, glm and coxph
    #[arg(long, value_name = "COLUMN")]
    weights: Option<String>,
    /// How many rows each stands for: the result is that of the rows written out
    #[arg(long, value_name = "COLUMN")]
    counts: Option<String>,
    /// A known part of the linear predictor, such as the log of an exposure
    #[arg(long, value_name = "COLUMN")]
    offset: Option<String>,
    /// The subject: its rows stay together in folds and resamples, and standard errors are robust
    #[arg(long, value_name = "COLUMN")]
    cluster: Option<String>,
    /// Fit through the origin
    #[arg(long)]
    no_intercept: bool,
    #[command(flatten)]
    reading: Flags<ReadOptions>,
}

impl DataFlags {
    /// Reads the data, and tells the user what was dropped or set aside.
    pub fn read(&self, session: &Session) -> Result<Prepared> {
        let roles = Roles {
            response: self.response.clone(),
            family: self.family,
            event: self.event.clone(),
            positive: self.positive.clone(),
            ties: self.ties,
            weights: self.weights.clone(),
            offset: self.offset.clone(),
            strata: self.strata.clone(),
            start: self.start.clone(),
            cluster: self.cluster.clone(),
            counts: self.counts.clone(),
            predictors: self.predictors.clone(),
            include: self.include.clone(),
            exclude: self.exclude.clone(),
            factors: self.factor.clone(),
            split_factors: self.split_factors,
            groups: self.group.clone(),
            no_intercept: self.no_intercept,
        };
        roles.check()?;
        let prepared = Frame::read(&self.path, &self.reading.0)?.prepare(&roles)?;
        prepared.description.notes().iter().for_each(|note| session.note(note));
        Ok(prepared)
    }
}
