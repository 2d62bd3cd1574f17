//! What the user says about a file.

use std::num::NonZeroUsize;

use serde::{Deserialize, Serialize};

use crate::table::cell::Decimal;

/// What to assume about a file. Whatever is not given is found from the file itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
#[command(next_help_heading = "Reading the file")]
pub struct ReadOptions {
    /// The sheet of a workbook, by name or by number from 1; the first with a table unless given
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
    /// The number of rows in the header: the first gives the names, and the others are skipped
    #[arg(long, value_name = "ROWS")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub header_rows: Option<NonZeroUsize>,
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
