//! The file and the roles of its columns, for `fit` and `stability`.

use std::path::PathBuf;

use clap::ValueHint;

use super::Session;
use super::flags::{Flags, keyword};
use super::table_flags::TableFlags;
use crate::Result;
use crate::data::{Constraints, FamilyName, Group, Prepared, Roles, Ties};

#[derive(clap::Args)]
#[command(next_help_heading = "Data")]
pub struct DataFlags {
    /// Delimited text, plain or gzipped, or an .xlsx workbook; - reads standard input
    #[arg(value_name = "DATA", help_heading = None::<&str>, value_hint = ValueHint::FilePath)]
    pub path: PathBuf,
    /// The response; for Cox, the time
    #[arg(short = 'y', long, value_name = "COLUMN", required_unless_present = "formula")]
    response: Option<String>,
    /// The model in R's notation, in place of -y, -x and --event: 'log(y) ~ ns(age, 3) + sex * dose'
    #[arg(long)]
    formula: Option<String>,
    /// The kind of model
    #[arg(long, default_value = "linear", ignore_case = true, value_parser = keyword::<FamilyName>())]
    family: FamilyName,
    /// For Cox, the status that tells events from censored times
    #[arg(long, value_name = "COLUMN")]
    event: Option<String>,
    /// The labels that mark an event [default: the second of 0/1, 1/2, -1/1, false/true or no/yes]
    #[arg(long, value_name = "LABEL,...", allow_hyphen_values = true)]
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
    /// A factor's reference level; repeat for more factors
    #[arg(long, value_name = "COLUMN=LEVEL", value_parser = reference)]
    reference: Vec<(String, String)>,
    /// Take the missing values of a factor as a level of their own
    #[arg(long)]
    missing_level: bool,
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
    /// Your own folds for cross-validation
    #[arg(long, value_name = "COLUMN")]
    fold_column: Option<String>,
    /// The number of candidates before you screened them, for EBIC and mBIC2
    #[arg(long, value_name = "P")]
    screened_from: Option<usize>,
    #[command(flatten)]
    constraints: Flags<Constraints>,
    #[command(flatten)]
    pub table: TableFlags,
}

fn reference(text: &str) -> Result<(String, String), &'static str> {
    let (column, level) = text.split_once('=').ok_or("write COLUMN=LEVEL")?;
    Ok((column.trim().into(), level.trim().into()))
}

impl DataFlags {
    /// The files that are read.
    pub fn inputs(&self) -> Vec<&std::path::Path> {
        self.table.inputs(&self.path)
    }

    /// Reads the data, and tells the user what was dropped or set aside.
    pub fn read(&self, session: &Session) -> Result<Prepared> {
        let roles = Roles {
            formula: self.formula.clone(),
            response: self.response.clone().unwrap_or_default(),
            references: self.reference.iter().cloned().collect(),
            missing_level: self.missing_level,
            fold_column: self.fold_column.clone(),
            screened_from: self.screened_from,
            products: Default::default(),
            constraints: self.constraints.0.clone(),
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
        let prepared = self.table.read(&self.path, false)?.prepare(&roles)?;
        prepared.description.notes().iter().for_each(|note| session.note(note));
        Ok(prepared)
    }
}
